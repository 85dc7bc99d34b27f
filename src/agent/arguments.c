#include "agent/arguments.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "command/subcommand.h"
#include "link/address.h"

struct arguments {
    struct site site;
    struct joining joining;
};

static bool set_count(const char *option, int64_t *count, const char *value, struct error *err)
{
    return (number_parse(value, count) && *count >= 0 && *count <= MOST_NODE_CPUS) ||
           FAIL(err, ERR_USAGE, "%s takes a number from 0 to %" PRId64 ", not \"%s\"", option,
                MOST_NODE_CPUS, value);
}

static bool set_cpus(void *count, const char *value, struct error *err)
{
    return set_count("--cpus", count, value, err);
}

static bool set_first_core(void *count, const char *value, struct error *err)
{
    return set_count("--first-core", count, value, err);
}

static bool set_mem(void *target, const char *value, struct error *err)
{
    int64_t *mem = target;
    return (size_parse(value, 1, mem) && *mem <= MOST_MEM) ||
           FAIL(err, ERR_USAGE, "--mem takes a size such as 8gb, not \"%s\"", value);
}

static bool set_name(void *name, const char *value, struct error *err)
{
    text_set(name, value);
    return host_name_is_valid(value) ||
           FAIL(err, ERR_USAGE, "\"%s\" is not a host name, such as node1", value);
}

static bool set_cgroup(void *path, const char *value, struct error *err)
{
    text_set(path, value);
    return (*value == '/' && !strchr(value, '\n')) ||
           FAIL(err, ERR_USAGE, "--cgroup takes a path as /proc/PID/cgroup shows it, not \"%s\"",
                value);
}

static bool add_servers(void *target, const char *value, struct error *err)
{
    struct strings *servers = target;
    int port;
    strings_split(servers, value, ",");
    VEC_EACH (server, servers) {
        if (!address_split(*server, NULL, &port, err))
            return false;
        if (**server == ':')
            return FAIL(err, ERR_USAGE, "--server needs an address before \"%s\"", *server);
    }
    return servers->count || FAIL(err, ERR_USAGE, "--server needs a value");
}

#define AT(field) offsetof(struct arguments, field)

static const struct option_def options[] = {
    {0, "server", OPTION_VALUE, add_servers, AT(joining.servers), "head:7000",
     "every server, as ADDR:PORT[,ADDR:PORT]"},
    {0, "token", OPTION_SETS_TEXT(struct arguments, joining.token), "TOKEN",
     "from 'berth token'; needed to join, and if the certificate is lost"},
    {0, "token-file", OPTION_SETS_TEXT(struct arguments, joining.token_file), "FILE",
     "the same from a file, where other users cannot see it"},
    {0, "name", OPTION_VALUE, set_name, AT(site.name), "n1",
     "the default is the host's name, up to its first dot"},
    {0, "login", OPTION_SETS_FLAG(struct arguments, site.facts.login), NULL,
     "take commands, and run no jobs"},
    {0, "cpus", OPTION_VALUE, set_cpus, AT(site.facts.cpus), "8", "offer so many CPUs"},
    {0, "mem", OPTION_VALUE, set_mem, AT(site.facts.mem), "16gb", "offer so much memory"},
    {0, "first-core", OPTION_VALUE, set_first_core, AT(site.first_core), "4",
     "the core that its CPUs begin at, where agents share a machine"},
    {0, "cgroup", OPTION_VALUE, set_cgroup, AT(site.containment.given), "/jobs",
     "in cgroup v2, keep jobs beneath this one, and not the agent's own"},
    {0, "no-gpus", OPTION_SETS_FLAG(struct arguments, site.no_discovery), NULL,
     "do not look for GPUs"},
};

const struct manual agent_manual = {
    .usage = "--server ADDR:PORT [--token-file FILE] [OPTION]...\n--name NAME [OPTION]...",
    .about =
        "Runs jobs on this host, and relays its commands. Without --server, it serves the server "
        "that shares its BERTH_HOME.\n"
        "It stays in the foreground and logs to standard error. Its jobs run on when it stops.",
    .example = "berthd agent --server head:7000 --token-file /etc/berth/token",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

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
    if (!joining->servers.count &&
        (joining->token || joining->token_file || (facts->login && !site->name)))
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

void arguments_parse(int argc, char **argv, struct site *site, struct joining *joining)
{
    struct arguments arguments = {.site.facts = {.cpus = UNSET, .mem = UNSET}};
    struct error err;
    berth_parse(&agent_manual, argc, argv, &arguments, NULL);
    berth_hide_secrets(argc, argv);
    if (!complete(&arguments.site, &arguments.joining, &err))
        berth_fail_usage(&agent_manual, &err);
    *site = arguments.site;
    *joining = arguments.joining;
}
