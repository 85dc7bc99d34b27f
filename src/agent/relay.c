#include "agent/relay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/home.h"
#include "base/system_user.h"
#include "wire/socket.h"

enum { WATCH_MS = 1000 };

static void on_command(void *uplink, int fd, const struct identity *caller)
{
    uplink_relay(uplink, fd, caller);
}

static void on_own(void *uplink, int fd, const struct identity *caller)
{
    uplink_relay(uplink, fd, NULL);
}

/* The inode's number would not do, since a new socket may get the same one. */
static struct timespec socket_time(const char *home)
{
    char *path = text_format("%s/" HOME_SOCKET, home);
    struct stat status = {0};
    stat(path, &status);
    free(path);
    return status.st_mtim;
}

static bool may_serve(struct relay *relay)
{
    char *server = text_format("%s/" HOME_SERVER_PID, relay->site->home);
    char *claim = text_format("%s/" HOME_RELAY_PID, relay->site->home);
    struct error ignored;
    bool no_server = !pidfile_holder(server);
    if (no_server && !relay->has_claim)
        relay->has_claim = pidfile_claim(claim, &ignored);
    free(server);
    free(claim);
    return no_server && relay->has_claim;
}

/* A system server can replace only a socket that is its own. */
static bool offer_socket(const char *home, struct error *err)
{
    char *path = text_format("%s/" HOME_SOCKET, home);
    bool ok = !system_user_is_due(home) || lchown(path, system_user_of(home), (gid_t)-1) == 0 ||
              FAIL_ERRNO(err, "cannot give %s to the server's user", path);
    free(path);
    return ok;
}

/* A server or another agent may share the folder. The socket is a server's while one runs. */
static bool keep_socket(struct relay *relay, struct error *err)
{
    struct timespec made = socket_time(relay->site->home);
    bool is_own = relay->commands.listening && memcmp(&made, &relay->socket_made, sizeof made) == 0;
    if (is_own || !may_serve(relay))
        return true;
    if (!door_open(&relay->commands, relay->site->home, err))
        return false;
    relay->socket_made = socket_time(relay->site->home);
    return offer_socket(relay->site->home, err);
}

static void on_watch(uv_timer_t *watch)
{
    struct error ignored;
    keep_socket(CONTAINER_OF(watch, struct relay, watch), &ignored);
}

bool relay_open(struct relay *relay, struct uplink *uplink, const struct site *site,
                struct error *err)
{
    *relay = (struct relay){uplink,
                            site,
                            {uplink->loop, site->name, .forks = true},
                            .commands = {&relay->names, on_command, uplink},
                            .own = {&relay->names, on_own, uplink}};
    names_init(&relay->names);
    uv_timer_init(uplink->loop, &relay->watch);
    uv_timer_start(&relay->watch, on_watch, WATCH_MS, WATCH_MS);
    char *folder = text_format("%s/" TRUST_FOLDER, site->folder);
    bool ok = door_open(&relay->own, folder, err) && keep_socket(relay, err);
    free(folder);
    return ok;
}

/* The socket's file stays, so that commands wait for an agent that is being replaced. */
void relay_close(struct relay *relay)
{
    door_close(&relay->commands);
    door_close(&relay->own);
}

void relay_free(struct relay *relay)
{
    names_free(&relay->names);
}

int relay_connect_as_node(const struct site *site)
{
    char *folder = text_format("%s/" TRUST_FOLDER, site->folder);
    int fd = socket_connect(folder);
    free(folder);
    return fd >= 0 ? fd : socket_connect(site->home);
}
