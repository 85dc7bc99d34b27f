/* `berth up`: makes the cluster what was asked for, starting only what is not running. */

#include <inttypes.h>
#include <stdlib.h>

#include "base/home.h"
#include "base/units.h"
#include "cli/berth/commands.h"
#include "cli/berth/local.h"
#include "cli/berth/web_wish.h"
#include "cli/shared/client.h"
#include "model/mock.h"

enum { MOST_NODES = 4096, JOIN_SECONDS = 60 };

/* 0 leaves it as it is. */
struct wish {
    int64_t nodes;
    int64_t cpus;
    int64_t mem;
    int64_t mock_nodes; /* here, UNSET does */
    struct web_wish web;
};

static bool read_count(const char *option, int64_t most, const char *value, int64_t *count,
                       struct error *err)
{
    return (number_parse(value, count) && *count >= 1 && *count <= most) ||
           FAIL(err, ERR_USAGE, "%s cannot be '%.80s': give a number from 1 to %" PRId64, option,
                value, most);
}

static bool set_nodes(void *wish, const char *value, struct error *err)
{
    return read_count("--nodes", MOST_NODES, value, &((struct wish *)wish)->nodes, err);
}

static bool set_cpus(void *wish, const char *value, struct error *err)
{
    return read_count("--cpus", MOST_NODE_CPUS, value, &((struct wish *)wish)->cpus, err);
}

static bool set_mem(void *wish, const char *value, struct error *err)
{
    int64_t *mem = &((struct wish *)wish)->mem;
    return (size_parse(value, MIB, mem) && *mem >= MIB && *mem <= MOST_MEM) ||
           FAIL(err, ERR_USAGE, "--mem cannot be '%.80s': give a whole size such as 512M or 8G",
                value);
}

static bool set_mock_nodes(void *wish, const char *value, struct error *err)
{
    int64_t *count = &((struct wish *)wish)->mock_nodes;
    return (number_parse(value, count) && *count >= 0 && *count <= MOST_MOCK_NODES) ||
           FAIL(err, ERR_USAGE, "--mock-nodes cannot be '%.80s': give a number from 0 to %d", value,
                MOST_MOCK_NODES);
}

static const struct option_def options[] = {
    {0, "nodes", OPTION_VALUE, set_nodes, 0, "4", "have nodes node1 to nodeN (at first, 1)"},
    {0, "cpus", OPTION_VALUE, set_cpus, 0, "8",
     "CPUs that each declares (at first, this machine's)"},
    {0, "mem", OPTION_VALUE, set_mem, 0, "16G", "memory that each declares; a bare number is MiB"},
    {0, "mock-nodes", OPTION_VALUE, set_mock_nodes, 0, "1000",
     "also have nodes mock1 to mockN, which run nothing; 0 removes them"},
    {0, "http", OPTION_SETS_TEXT(struct wish, web.address), "127.0.0.1:8080",
     "serve the page, the API and /metrics there, until --http off"},
    {0, "http-cert", OPTION_VALUE, web_wish_set_file, offsetof(struct wish, web.certificate),
     "cert.pem", "with TLS, which any address but loopback needs"},
    {0, "http-key", OPTION_VALUE, web_wish_set_file, offsetof(struct wish, web.key), "key.pem",
     "that certificate's private key"},
};

const struct manual berth_up_manual = {
    .usage = "[--nodes N] [--cpus N] [--mem SIZE] [--mock-nodes N] [--http ADDR:PORT]",
    .about = "Starts a cluster in $BERTH_HOME. Run again, it restarts whatever has died, and keeps "
             "every job.",
    .example = "berth up --nodes 4 --cpus 2",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static bool has_node(const struct local *local, const char *name)
{
    VEC_EACH (node, &local->nodes)
        if (text_equal(node->name, name))
            return true;
    return false;
}

/* A new node is the size of the last one. */
static bool add_nodes(struct local *local, int64_t count, struct error *err)
{
    struct local_node like = {.first_core = UNSET};
    if (local->nodes.count) {
        like.cpus = local->nodes.items[local->nodes.count - 1].cpus;
        like.mem = local->nodes.items[local->nodes.count - 1].mem;
    }
    for (int64_t number = 1; number <= count; number++) {
        like.name = text_format("node%" PRId64, number);
        if (has_node(local, like.name))
            free(like.name);
        else
            *VEC_INSERT(&local->nodes, MIN_OF((size_t)number - 1, local->nodes.count)) = like;
    }
    if (count && local->nodes.count > (size_t)count)
        return FAIL(err, ERR_USAGE,
                    "the cluster in %s already has %s: leave out --nodes, or first remove the "
                    "extra nodes with qmgr -c 'delete node NAME'",
                    local->home, local->nodes.items[local->nodes.count - 1].name);
    return true;
}

/* Each node's CPUs start on the core after its neighbour's last, which spreads them round-robin. An
 * agent whose size changes is restarted; its jobs run on. */
static bool resize_nodes(struct local *local, const struct wish *wish, struct error *err)
{
    int64_t next_core = 0;
    VEC_EACH (node, &local->nodes) {
        struct local_node wanted = {node->name, wish->cpus ? wish->cpus : node->cpus,
                                    wish->mem ? wish->mem : node->mem, next_core};
        next_core += wanted.cpus;
        if (wanted.cpus == node->cpus && wanted.mem == node->mem && node->first_core != UNSET)
            continue;
        *node = wanted;
        if (!local_save_node(node, err))
            return false;
        local_stop_agents(node, 1);
    }
    return true;
}

/* The first mock nodes are the size of the last real one. */
static bool resize_mocks(struct local *local, const struct wish *wish, struct error *err)
{
    struct local_mocks *mocks = &local->mocks;
    const struct local_node *like = &local->nodes.items[local->nodes.count - 1];
    struct local_mocks wanted = {wish->mock_nodes == UNSET ? mocks->count : wish->mock_nodes,
                                 wish->cpus || !mocks->count ? like->cpus : mocks->cpus,
                                 wish->mem || !mocks->count ? like->mem : mocks->mem};
    if (wanted.count == mocks->count &&
        (!wanted.count || (wanted.cpus == mocks->cpus && wanted.mem == mocks->mem)))
        return true;
    if (!local_prepare_mocks(mocks, wanted.count, err) || !local_save_mocks(&wanted, err))
        return false;
    local_stop_mocks();
    *mocks = wanted;
    return true;
}

/* A `berth down` that was interrupted leaves a server that starts no job. */
static bool start_open_server(struct local *local, struct error *err)
{
    struct reply reply;
    if (!local_start_server(local, false, err))
        return false;
    bool usable = client_list_cluster(false, &reply) && !reply.settings.closing;
    reply_free(&reply);
    if (usable)
        return true;
    local_stop_server(local);
    local->server_started = 0;
    return local_start_server(local, false, err);
}

static bool is_up(const struct local_node *local, const struct node *node)
{
    return text_equal(node->name, local->name) && node->connected &&
           (!local->cpus || node->facts.cpus == local->cpus) &&
           (!local->mem || node->facts.mem == local->mem);
}

static bool all_are_up(const struct local *local, const struct reply *reply)
{
    size_t up = 0;
    VEC_EACH (node, &reply->nodes)
        up += up < local->nodes.count && is_up(&local->nodes.items[up], node);
    return up == local->nodes.count && local_mocks_are_up(&local->mocks, &reply->nodes);
}

static bool bring_up(struct local *local, const struct wish *wish, struct error *err)
{
    if (!web_wish_grant(&wish->web, local, err) || !start_open_server(local, err))
        return false;
    int64_t count = wish->nodes || local->nodes.count ? wish->nodes : 1;
    return add_nodes(local, count, err) && resize_nodes(local, wish, err) &&
           resize_mocks(local, wish, err) && local_start_agents(local, err) &&
           local_await(local, all_are_up,
                       JOIN_SECONDS + (int64_t)local->nodes.count + local->mocks.count / 100,
                       "some nodes did not come up", err);
}

static void announce(const struct local *local)
{
    printf("Berth is up in %s, with %zu node%s", local->home, local->nodes.count,
           local->nodes.count == 1 ? "" : "s");
    if (local->mocks.count)
        printf(" and %" PRId64 " mock node%s", local->mocks.count,
               local->mocks.count == 1 ? "" : "s");
    puts(".");
    web_wish_announce();
}

int berth_up(int argc, char **argv)
{
    struct wish wish = {.mock_nodes = UNSET};
    struct local local = {0};
    struct error err;
    berth_parse(&berth_up_manual, argc, argv, &wish, NULL);
    char *home = home_make(&err);
    bool ok = home && local_open(&local, home, &err) && bring_up(&local, &wish, &err);
    if (ok)
        announce(&local);
    web_wish_free(&wish.web);
    local_free(&local);
    return ok ? 0 : berth_fail(&err);
}
