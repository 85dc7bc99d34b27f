#include "mock/options.h"

#include <inttypes.h>

#include "base/units.h"
#include "command/subcommand.h"
#include "link/address.h"
#include "model/mock.h"
#include "model/resource.h"

static bool read_count(const char *value, int64_t most, int64_t *count, struct error *err)
{
    return (number_parse(value, count) && *count >= 1 && *count <= most) ||
           FAIL(err, ERR_USAGE, "'%.80s' is not a number from 1 to %" PRId64, value, most);
}

static bool set_count(void *count, const char *value, struct error *err)
{
    return read_count(value, MOST_MOCK_NODES, count, err);
}

static bool set_cpus(void *cpus, const char *value, struct error *err)
{
    return read_count(value, MOST_NODE_CPUS, cpus, err);
}

static bool set_mem(void *mem, const char *value, struct error *err)
{
    return (size_parse(value, 1, mem) && *(int64_t *)mem <= MOST_MEM) ||
           FAIL(err, ERR_USAGE, "--mem takes a size such as 8gb, not '%.80s'", value);
}

static bool set_server(void *server, const char *value, struct error *err)
{
    int port;
    text_set(server, value);
    return address_split(value, NULL, &port, err) &&
           (*value != ':' || FAIL(err, ERR_USAGE, "--server needs an address before its port"));
}

#define AT(field) offsetof(struct mock_options, field)

static const struct option_def defs[] = {
    {0, "nodes", OPTION_VALUE, set_count, AT(count), "1000", "serve mock1 to mockN"},
    {0, "cpus", OPTION_VALUE, set_cpus, AT(cpus), "16", "CPUs that each declares"},
    {0, "mem", OPTION_VALUE, set_mem, AT(mem), "64gb", "memory that each declares"},
    {0, "server", OPTION_VALUE, set_server, AT(server), "127.0.0.1:7000",
     "join that server over TLS, each node with a key of its own"},
    {0, "token-file", OPTION_SETS_TEXT(struct mock_options, token_file), "token",
     "with --server: holds what 'berth token' printed"},
};

const struct manual mock_manual = {
    .usage = "--nodes N [OPTION]...",
    .about =
        "Stands in for the agents of many nodes, to rehearse a large site. They run nothing: a "
        "script that is one 'sleep S' ends after S seconds, and any other at once.\n"
        "'berth up --mock-nodes N' starts it for you. It keeps nothing, so starting it again "
        "is a reboot of every node.",
    .example = "berthd mock --nodes 1000 --cpus 16",
    .options = &(const struct option_table)OPTION_TABLE(defs),
};

void mock_options_parse(int argc, char **argv, struct mock_options *options)
{
    static const struct error no_count = {ERR_USAGE, .text = "say how many nodes, with --nodes"};
    static const struct error no_pair = {ERR_USAGE,
                                         .text = "--server and --token-file go together"};
    *options = (struct mock_options){0};
    berth_parse(&mock_manual, argc, argv, options, NULL);
    if (!options->count || !options->server != !options->token_file)
        berth_fail_usage(&mock_manual, options->count ? &no_pair : &no_count);
}
