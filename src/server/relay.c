/* The server's end of a relayed command. The host says who is calling; the server believes it only
 * if it knows that uid and gid by the same names, so that no user gets another's rights. */

#include <inttypes.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "link/door.h"
#include "server/join.h"

struct arrival {
    struct daemon *daemon;
    int64_t host;
    struct identity caller;
};

static bool check_name(const char *noun, int64_t id, const char *there, const char *here,
                       const char *host, struct error *err)
{
    char *number = text_format("%" PRId64, id);
    bool same = text_equal(there, here);
    if (!same)
        error_set(err, ERR_BAD_USER, "",
                  "%s %s is %.64s on %s but %.64s on the server's host: give each user and group "
                  "the same name and number on every host",
                  noun, number, text_equal(there, number) ? "unknown" : text_or(there, ""), host,
                  text_equal(here, number) ? "unknown" : here);
    free(number);
    return same;
}

static bool host_is_there(const struct arrival *arrival)
{
    const struct peer *host = peer_find(arrival->daemon, arrival->host);
    return host && !link_is_closing(host->link);
}

static void arrival_free(struct arrival *arrival)
{
    object_free(&identity_schema, &arrival->caller);
    free(arrival);
}

static void forget_arrival(void *arrival)
{
    arrival_free(arrival);
}

static void let_in(void *context, int fd, const struct identity *known)
{
    struct arrival *arrival = context;
    struct identity *caller = &arrival->caller;
    caller->gid = known->gid;
    text_set(&caller->group, known->group);
    if (caller->remote && caller->uid == 0)
        caller->uid = UID_NODE_ROOT;
    if (host_is_there(arrival))
        peers_adopt(arrival->daemon, fd, caller, arrival->host);
    else
        close(fd);
    arrival_free(arrival);
}

/* A job has its caller's gid, so a host that could choose one, such as disk's, would be root on
 * every other. */
static void on_named(void *context, int fd, const struct identity *known)
{
    struct arrival *arrival = context;
    const struct identity *caller = &arrival->caller;
    struct error err;
    if (!check_name("uid", caller->uid, caller->user, known->user, caller->host, &err) ||
        !check_name("gid", caller->gid, caller->group, known->group, caller->host, &err)) {
        door_turn_away(fd, &err);
        arrival_free(arrival);
    } else if (caller->remote && names_rightful_gid(known) != caller->gid) {
        names_ask(&arrival->daemon->names, caller->uid, names_rightful_gid(known),
                  (struct asker){let_in, arrival, fd, forget_arrival});
    } else {
        let_in(arrival, fd, known);
    }
}

int relay_accept(struct tunnel *tunnel, const struct identity *caller)
{
    static const struct identity root = {0, 0, (char *)"root", (char *)"root"};
    const struct host *host = CONTAINER_OF(tunnel, struct host, tunnel);
    struct daemon *daemon = host->peer->daemon;
    int ends[2];
    if ((caller && MAX_OF(caller->uid, caller->gid) >= UID_NODE_ROOT) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
        return -1;
    struct identity said = caller ? *caller : root;
    said.host = host->peer->identity.host;
    said.remote = host->stage != HOST_STANDBY;
    struct arrival *arrival = mem_alloc(1, sizeof *arrival);
    *arrival = (struct arrival){daemon, host->peer->id};
    object_copy(&identity_schema, &arrival->caller, &said);
    if (caller)
        names_ask(&daemon->names, said.uid, said.gid,
                  (struct asker){on_named, arrival, ends[1], forget_arrival});
    else
        let_in(arrival, ends[1], &root);
    return ends[0];
}
