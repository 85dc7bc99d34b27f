#include "agent/arguments.h"

#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "link/address.h"

static bool take_count(const char *option, int64_t *count, struct error *err)
{
    return (number_parse(optarg, count) && *count >= 0 && *count <= MOST_NODE_CPUS) ||
           FAIL(err, ERR_USAGE, "%s takes a number from 0 to %" PRId64 ", not \"%s\"", option,
                MOST_NODE_CPUS, optarg);
}

static bool take_servers(struct strings *servers, struct error *err)
{
    int port;
    strings_split(servers, optarg, ",");
    VEC_EACH (server, servers) {
        if (!address_split(*server, NULL, &port, err))
            return false;
        if (**server == ':')
            return FAIL(err, ERR_USAGE, "--server needs an address before \"%s\"", *server);
    }
    return servers->count || FAIL(err, ERR_USAGE, "--server needs a value");
}

/* Every user can read a command line, and the agent's lasts. */
static bool take_token(struct joining *joining)
{
    text_set(&joining->token, optarg);
    memset(optarg, '*', strlen(optarg));
    return true;
}

static bool take_option(int letter, const char *word, struct site *site, struct joining *joining,
                        struct error *err)
{
    switch (letter) {
    case 'n':
        text_set(&site->name, optarg);
        return host_name_is_valid(optarg) ||
               FAIL(err, ERR_USAGE, "\"%s\" is not a host name, such as node1", optarg);
    case 'm':
        return (size_parse(optarg, 1, &site->facts.mem) && site->facts.mem <= MOST_MEM) ||
               FAIL(err, ERR_USAGE, "--mem takes a size such as 8gb, not \"%s\"", optarg);
    case 'c': return take_count("--cpus", &site->facts.cpus, err);
    case 'f': return take_count("--first-core", &site->first_core, err);
    case 'G': return site->no_discovery = true;
    case 's': return take_servers(&joining->servers, err);
    case 't': return take_token(joining);
    case 'T': text_set(&joining->token_file, optarg); return true;
    case 'l': site->facts.login = true; return true;
    case ':': return FAIL(err, ERR_USAGE, "%s needs a value", word);
    default: return FAIL(err, ERR_USAGE, "unknown argument %s", word);
    }
}

static bool name_after_host(struct site *site, struct error *err)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    site->name = mem_copy(host, strcspn(host, "."));
    return host_name_is_valid(site->name) ||
           FAIL(err, ERR_USAGE, "this host's name, \"%s\", cannot be a node's: give --name", host);
}

static bool complete(struct site *site, const struct joining *joining, struct error *err)
{
    struct host_facts *facts = &site->facts;
    if (!joining->servers.count && (joining->token || joining->token_file || facts->login))
        return FAIL(err, ERR_USAGE, "say which server to join, with --server ADDR:PORT");
    if (joining->token && joining->token_file)
        return FAIL(err, ERR_USAGE, "give --token or --token-file, but not both");
    if (facts->login && (facts->cpus != UNSET || facts->mem != UNSET || site->first_core))
        return FAIL(err, ERR_USAGE, "a --login host offers no resources, so it takes no size");
    if (facts->login)
        facts->cpus = facts->mem = 0;
    site->no_discovery = site->no_discovery || facts->login;
    if (!joining->servers.count)
        return site->name || FAIL(err, ERR_USAGE, "the node needs a name");
    return site->name || name_after_host(site, err);
}

bool arguments_parse(int argc, char **argv, struct site *site, struct joining *joining,
                     struct error *err)
{
    static const struct option options[] = {
        {"name", required_argument, NULL, 'n'},       {"cpus", required_argument, NULL, 'c'},
        {"mem", required_argument, NULL, 'm'},        {"first-core", required_argument, NULL, 'f'},
        {"server", required_argument, NULL, 's'},     {"token", required_argument, NULL, 't'},
        {"token-file", required_argument, NULL, 'T'}, {"login", no_argument, NULL, 'l'},
        {"no-gpus", no_argument, NULL, 'G'},          {0},
    };
    site->facts.cpus = site->facts.mem = UNSET;
    for (optind = 1; optind < argc;) {
        const char *word = argv[optind];
        if (!take_option(getopt_long(argc, argv, "+:", options, NULL), word, site, joining, err))
            return false;
    }
    return complete(site, joining, err);
}
