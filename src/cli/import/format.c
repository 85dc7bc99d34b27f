#include "cli/import/format.h"

#include <regex.h>
#include <stdlib.h>

#include "cli/import/source.h"

#define GAP "[[:space:]]"
#define WORD "[^[:space:]]+"

/* The first that fits is taken. */
static const struct {
    enum format format;
    const char *pattern;
} signs[] = {
    {FORMAT_SSHARE, "^([a-z]+[| \t]+)+Raw ?Usage"},
    {FORMAT_PBS_SHARES, "^Fairshare usage units|Grp:.*cgrp:"},
    {FORMAT_SACCTMGR, "^(Cluster|Machine|Parent|Account|Project|User|QOS)" GAP "*-"},
    {FORMAT_QMGR, "^(c|s|cr[a-z]*|set|unset|delete|import)" GAP
                  "+(q|s|n|r|que|se|no|res|sch|hook|pbshook|account|user|qos)[a-z]*" GAP},
    {FORMAT_SLURM, "^([a-z][][a-z0-9_]*" GAP "*=|(include|optional|required)" GAP ")"},
    {FORMAT_SCHED_CONFIG, "^[a-z_]+" GAP "*:"},
    {FORMAT_DEDICATED_TIME, "^[0-9]+/[0-9]+/"},
    {FORMAT_PBS_SHARES, "^" WORD GAP "+[0-9]+" GAP "+" WORD GAP "+[0-9]+" GAP "*(#.*)?$"},
};

enum format format_of(const char *text)
{
    regex_t compiled[COUNT_OF(signs)];
    struct lines lines = {0};
    lines_split(text, COMMENTS_WHOLE_LINES, &lines);
    enum format format = lines.count ? FORMAT_UNKNOWN : FORMAT_EMPTY;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (regcomp(&compiled[i], signs[i].pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
            abort(); /* out of memory, as in base/mem.h */
    VEC_EACH (line, &lines) {
        enum { TELLING = 200 }; /* bytes, which bounds the cost of a match */
        char *start = text_format("%.*s", TELLING, line->text);
        for (size_t i = 0; format == FORMAT_UNKNOWN && i < COUNT_OF(signs); i++)
            if (regexec(&compiled[i], start, 0, NULL, 0) == 0)
                format = signs[i].format;
        free(start);
    }
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        regfree(&compiled[i]);
    lines_free(&lines);
    return format;
}
