#include "server/listen.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "core/trust.h"
#include "link/address.h"
#include "link/listener.h"
#include "server/join.h"
#include "server/listen_state.h"

enum { RENEWALS_A_TICK = 32 };

static void on_caller(void *context, int fd, const struct identity *caller)
{
    static const struct error unready = {ERR_UNREACHABLE, .text = "the server is not ready"};
    struct daemon *daemon = context;
    if (daemon->engine)
        peers_adopt(daemon, fd, caller, 0);
    else if (daemon->network->leader)
        uplink_relay(&daemon->network->uplink, fd, caller);
    else
        door_turn_away(fd, daemon->absence.code == ERR_NONE ? &unready : &daemon->absence);
}

static void on_connection(void *context, int fd)
{
    struct network *network = context;
    struct daemon *daemon = network->daemon;
    char address[INET6_ADDRSTRLEN];
    if (!daemon->engine || !network->context || descriptors_spare(fd, INT32_MAX) <= 0 ||
        !address_of_peer(fd, address) || !strangers_make_room(&network->strangers, address)) {
        close(fd);
        return;
    }
    struct link *link = link_new_tls(&daemon->loop, &peer_handler, NULL, NULL);
    if (uv_tcp_open(&link->tcp, fd) != 0) {
        close(fd);
        link_abandon(link);
        return;
    }
    struct peer *peer = link->owner = peer_new(daemon);
    peer->link = link;
    link->tls = tls_new(network->context, NULL);
    host_new(peer, address);
    link_resume(link);
}

static void on_tick(uv_timer_t *watch)
{
    struct network *network = CONTAINER_OF(watch, struct network, watch);
    const struct daemon *daemon = network->daemon;
    int renewals = RENEWALS_A_TICK;
    if (network->keys_changed)
        join_cut_disowned(daemon);
    network->keys_changed = false;
    network->complaints = 0;
    for (struct tree_link *each = tree_first(&daemon->peers); each && daemon->engine;
         each = tree_next(each))
        if (PEER_OF(each)->host)
            host_tick(PEER_OF(each)->host, &renewals);
}

/* In numbers, since other hosts may not know this one's name. */
static char *own_addresses(bool with_ipv6, int port)
{
    uv_interface_address_t *all = NULL;
    int count = 0;
    struct buf list = {0};
    uv_interface_addresses(&all, &count);
    for (int i = 0; i < count; i++) {
        const struct sockaddr_in6 *address = &all[i].address.address6;
        bool is_ipv6 = address->sin6_family == AF_INET6;
        char text[INET6_ADDRSTRLEN];
        if (all[i].is_internal || uv_ip_name((const struct sockaddr *)address, text, sizeof text) ||
            (is_ipv6 && (!with_ipv6 || IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr))))
            continue;
        buf_separate(&list, ",");
        buf_printf(&list, is_ipv6 ? "[%s]:%d" : "%s:%d", text, port);
    }
    uv_free_interface_addresses(all, count);
    return list.size ? buf_take(&list) : text_format("127.0.0.1:%d", port);
}

static bool bind_port(struct network *network, const char *host, int port, struct error *err)
{
    struct daemon *daemon = network->daemon;
    struct sockaddr_storage address;
    struct buf numbers = {0};
    address_resolve(*host ? host : "0.0.0.0", &numbers);
    char *first = mem_copy(buf_text(&numbers), strcspn(buf_text(&numbers), " "));
    bool is_known = address_make(first, port, &address);
    int fd = is_known ? address_listen(&address) : -1;
    network->port = fd < 0 ? NULL : listener_open(&daemon->loop, fd, on_connection, network);
    int status = network->port ? 0 : is_known ? uv_translate_sys_error(errno) : UV_EAI_NONAME;
    if (status == 0)
        log_line("listening on %s, port %d", first, port);
    bool everywhere = text_equal(first, "0.0.0.0") || text_equal(first, "::");
    network->address = everywhere ? own_addresses(*first == ':', port) : text_copy(daemon->listen);
    free(first);
    buf_free(&numbers);
    return status == 0 ||
           FAIL(err, ERR_SYSTEM, "cannot listen on %s: %s", daemon->listen, uv_strerror(status));
}

/* It holds the authority's key, and an admin may have made it first, to mount a disk on. */
static bool hide_store(const char *folder, struct error *err)
{
    return chmod(folder, 0700) == 0 || errno == ENOENT ||
           FAIL_ERRNO(err, "cannot close %s to other users", folder);
}

static bool open_port(struct network *network, struct error *err)
{
    char *host = NULL;
    int port;
    bool ok = address_split(network->daemon->listen, &host, &port, err) &&
              bind_port(network, host, port, err);
    uv_timer_init(&network->daemon->loop, &network->watch);
    uv_timer_start(&network->watch, on_tick, HOST_TICK_MS, HOST_TICK_MS);
    free(host);
    return ok;
}

bool peers_listen(struct daemon *daemon, struct error *err)
{
    static const struct uplink_handler relay_only = {0};
    struct network *network = daemon->network = mem_alloc(1, sizeof *network);
    network->daemon = daemon;
    network->door = (struct door){&daemon->names, on_caller, daemon};
    network->uplink = (struct uplink){&daemon->loop, &relay_only, .greeting.name = daemon->host};
    daemon->names = (struct names){&daemon->loop, daemon->host};
    names_init(&daemon->names);
    peers_init(daemon);
    return hide_store(daemon->store_folder, err) && (!daemon->listen || open_port(network, err)) &&
           door_open(&network->door, daemon->home, err);
}

/* A server's own key is made afresh, and is kept only in memory. */
static void take_authority(struct network *network, const struct authority *stored)
{
    struct keypair authority = {key_from_text(stored->key),
                                certificate_from_text(stored->certificate)};
    char *pin = authority_is_whole(&authority) ? certificate_hash(authority.certificate) : NULL;
    if (!pin)
        log_line("the authority in the store is damaged, so no host can connect");
    if (!pin || text_equal(pin, network->pin)) {
        keypair_free(&authority);
        free(pin);
        return;
    }
    struct keypair own = {key_new()};
    own.certificate = certificate_issue(CERTIFY_SERVER, network->daemon->host, own.key,
                                        NEVER_EXPIRES, &authority);
    keypair_free(&network->authority);
    tls_context_free(network->context);
    text_give(&network->pin, pin);
    network->authority = authority;
    network->uplink.context = network->context = tls_context_new(&own, authority.certificate);
    network->uplink.pin = pin;
    keypair_free(&own);
}

static void found_authority(struct daemon *daemon)
{
    struct keypair pair = {key_new()};
    pair.certificate =
        certificate_issue(CERTIFY_AUTHORITY, "Berth authority", pair.key, NEVER_EXPIRES, NULL);
    struct trust_request ask = {TRUST_FOUND,
                                .authority = {text_copy("authority"), key_to_text(pair.key),
                                              certificate_to_text(pair.certificate)}};
    join_ask_core(daemon, 0, &ask);
    object_free(&trust_request_schema, &ask);
    keypair_free(&pair);
}

void peers_lead(struct daemon *daemon)
{
    const struct core *core = engine_core(daemon->engine);
    peers_follow(daemon, NULL, NULL);
    if (!daemon->listen)
        return;
    if (!trust_authority(core))
        found_authority(daemon);
    take_authority(daemon->network, trust_authority(core));
}

void peers_follow(struct daemon *daemon, const char *leader, const struct authority *authority)
{
    struct network *network = daemon->network;
    const char *wanted = authority ? leader : NULL;
    if (text_equal(wanted, network->leader))
        return;
    uplink_stop(&network->uplink);
    if (wanted)
        take_authority(network, authority);
    text_set(&network->leader, network->context ? wanted : NULL);
    struct strings addresses = {0};
    strings_split(&addresses, text_or(network->leader, ""), ",");
    if (addresses.count)
        uplink_start(&network->uplink, &addresses);
    strings_free(&addresses);
}

bool peers_is_following(const struct daemon *daemon)
{
    return daemon->network->uplink.link;
}

const char *peers_address(const struct daemon *daemon)
{
    return daemon->network->address;
}
