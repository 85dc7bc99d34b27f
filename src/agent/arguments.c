#include "agent/arguments.h"

#include <getopt.h>
#include <inttypes.h>

#include "base/hostlist.h"
#include "base/units.h"

static bool take_count(const char *option, int64_t *count, struct error *err)
{
    return (number_parse(optarg, count) && *count >= 0 && *count <= MOST_NODE_CPUS) ||
           FAIL(err, ERR_USAGE, "%s takes a number from 0 to %" PRId64 ", not \"%s\"", option,
                MOST_NODE_CPUS, optarg);
}

static bool take_option(int letter, const char *word, struct site *site, struct error *err)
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
    case ':': return FAIL(err, ERR_USAGE, "%s needs a value", word);
    default: return FAIL(err, ERR_USAGE, "unknown argument %s", word);
    }
}

bool arguments_parse(int argc, char **argv, struct site *site, struct error *err)
{
    static const struct option options[] = {
        {"name", required_argument, NULL, 'n'},
        {"cpus", required_argument, NULL, 'c'},
        {"mem", required_argument, NULL, 'm'},
        {"first-core", required_argument, NULL, 'f'},
        {0},
    };
    site->facts.cpus = site->facts.mem = UNSET;
    for (optind = 1; optind < argc;) {
        const char *word = argv[optind];
        if (!take_option(getopt_long(argc, argv, "+:", options, NULL), word, site, err))
            return false;
    }
    return site->name || FAIL(err, ERR_USAGE, "the node needs a name");
}
