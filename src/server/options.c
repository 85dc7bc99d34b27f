#include "server/options.h"

#include <getopt.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

enum { USUAL_LEASE = 3, LONGEST_LEASE = 3600 };

char *option_take_secret(char *argument)
{
    char *copy = text_copy(argument);
    if (strchr(argument, '@') || strstr(argument, "password"))
        memset(argument, '*', strlen(argument));
    return copy;
}

static bool take_lease(struct server_options *options, struct error *err)
{
    int64_t seconds;
    if (!number_parse(optarg, &seconds) || seconds < 1 || seconds > LONGEST_LEASE)
        return FAIL(err, ERR_USAGE, "--lease takes seconds, from 1 to %d", LONGEST_LEASE);
    options->lease_ms = 1000 * seconds;
    return true;
}

/* A word is quoted only up to where a password could begin. */
bool option_refuse(int letter, const char *word, struct error *err)
{
    if (letter == ':')
        return FAIL(err, ERR_USAGE, "%s needs a value", word);
    return FAIL(err, ERR_USAGE, "unknown argument %.*s", (int)strcspn(word, ":="), word);
}

static bool take_option(int letter, const char *word, struct server_options *options,
                        struct error *err)
{
    switch (letter) {
    case 'l': options->listen = optarg; return true;
    case 's': text_give(&options->store, option_take_secret(optarg)); return true;
    case 'c': options->closing = true; return true;
    case 't': return take_lease(options, err);
    default: return option_refuse(letter, word, err);
    }
}

bool server_options_parse(int argc, char **argv, struct server_options *options, struct error *err)
{
    static const struct option known[] = {
        {"listen", required_argument, NULL, 'l'},
        {"store", required_argument, NULL, 's'},
        {"lease", required_argument, NULL, 't'},
        {"closing", no_argument, NULL, 'c'},
        {0},
    };
    *options = (struct server_options){.lease_ms = INT64_C(1000) * USUAL_LEASE};
    for (optind = 1; optind < argc;) {
        const char *word = argv[optind];
        if (!take_option(getopt_long(argc, argv, "+:", known, NULL), word, options, err))
            return false;
    }
    return true;
}
