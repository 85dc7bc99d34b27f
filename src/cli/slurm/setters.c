#include "cli/slurm/setters.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/limits.h"
#include "base/text_sets.h"
#include "base/units.h"
#include "cli/shared/submission.h"
#include "cli/slurm/program.h"
#include "cli/slurm/shape.h"
#include "cli/slurm/times.h"
#include "model/pattern.h"

enum { DEFAULT_NICE = 100 };

/* In the order that Slurm lists them. */
static const struct {
    const char *name;
    unsigned event;
    bool in_all;
} mail_types[] = {
    {"INVALID_DEPEND", MAIL_INVALID_DEPEND, true},
    {"BEGIN", MAIL_BEGIN, true},
    {"END", MAIL_END, true},
    {"FAIL", MAIL_FAIL, true},
    {"REQUEUE", MAIL_REQUEUE, true},
    {"STAGE_OUT", MAIL_STAGE_OUT, true},
    {"TIME_LIMIT_50", MAIL_TIME_LIMIT_50},
    {"TIME_LIMIT_80", MAIL_TIME_LIMIT_80},
    {"TIME_LIMIT_90", MAIL_TIME_LIMIT_90},
    {"TIME_LIMIT", MAIL_TIME_LIMIT},
    {"ARRAY_TASKS", MAIL_ARRAY_TASKS},
};

bool set_text(void *text, const char *value, struct error *err)
{
    text_set(text, *value ? value : NULL);
    return true;
}

static bool set_time(int64_t *seconds, const char *option, const char *value, struct error *err)
{
    return time_limit_parse(value, seconds) ||
           FAIL(err, ERR_USAGE,
                "Invalid %s specification\n"
                "'%.80s' is not MINUTES, HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]]",
                option, value);
}

bool set_time_limit(void *seconds, const char *value, struct error *err)
{
    return set_time(seconds, "--time", value, err);
}

bool set_time_min(void *seconds, const char *value, struct error *err)
{
    return set_time(seconds, "--time-min", value, err);
}

bool set_nice(void *nice, const char *value, struct error *err)
{
    int64_t number = DEFAULT_NICE;
    if (value && (!number_parse(value, &number) || imaxabs(number) > INT32_MAX))
        return FAIL(err, ERR_USAGE, "Invalid --nice value\n'%.80s' is not a number within +/-%d",
                    value, INT32_MAX);
    *(int64_t *)nice = number;
    return true;
}

bool set_partitions(void *job, const char *value, struct error *err)
{
    struct job *asked = job;
    struct strings names = {0};
    strings_free(&asked->queues);
    strings_split(&names, value, ",");
    VEC_EACH (name, &names)
        if (**name)
            strings_add(&asked->queues, *name);
    strings_drop_repeats(&asked->queues);
    text_set(&asked->queue, asked->queues.count ? asked->queues.items[0] : NULL);
    if (asked->queues.count == 1)
        strings_free(&asked->queues);
    strings_free(&names);
    return true;
}

bool set_constraint(void *text, const char *value, struct error *err)
{
    return set_text(text, strcasecmp(value, "none") == 0 ? "" : value, err);
}

bool set_hosts_in_order(void *strings, const char *value, struct error *err)
{
    struct buf file = {0};
    bool is_file = strchr(value, '/');
    strings_free(strings);
    bool ok = (!is_file || file_read(value, LIST_FILE_LIMIT, &file, err)) &&
              hostlist_expand(is_file ? buf_text(&file) : value, strings, err);
    buf_free(&file);
    return ok || FAIL(err, ERR_BAD_VALUE, "Invalid node name specified\n%s", err->text);
}

bool set_hosts(void *strings, const char *value, struct error *err)
{
    bool ok = set_hosts_in_order(strings, value, err);
    hostlist_sort_unique(strings);
    return ok;
}

static bool add_mail_type(const char *name, unsigned *events)
{
    bool all = strcasecmp(name, "ALL") == 0;
    unsigned found = 0;
    if (strcasecmp(name, "NONE") == 0) {
        *events = 0;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(mail_types); i++)
        if (all ? mail_types[i].in_all : strcasecmp(name, mail_types[i].name) == 0)
            found |= mail_types[i].event;
    *events |= found;
    return found;
}

/* Repeats of the option add up. As in Slurm, one known word in a list is enough. */
bool set_mail_events(void *events, const char *value, struct error *err)
{
    struct strings names = {0};
    bool known = false;
    strings_split(&names, value, ",");
    VEC_EACH (name, &names)
        known = add_mail_type(*name, events) || known;
    strings_free(&names);
    return known || FAIL(err, ERR_USAGE,
                         "Invalid --mail-type specification\n"
                         "'%.80s' is not NONE, BEGIN, END, FAIL, REQUEUE, TIME_LIMIT or ALL",
                         value);
}

void mail_events_format(int64_t events, struct buf *out)
{
    const char *separator = "";
    /* qsub's nearest to these two. */
    events |= (events & MAIL_ABORT ? MAIL_FAIL : 0) | (events & MAIL_RUN_END ? MAIL_END : 0);
    for (size_t i = 0; i < COUNT_OF(mail_types); i++) {
        if (events & mail_types[i].event) {
            buf_printf(out, "%s%s", separator, mail_types[i].name);
            separator = ",";
        }
    }
}

static bool scan_node_count(const char **text, int64_t *count)
{
    if (!number_scan(text, count) || *count > MOST_CHUNKS)
        return false;
    if (**text == 'k' || **text == 'K') {
        *count *= KIB;
        ++*text;
    }
    return true;
}

bool set_node_count(void *shape, const char *value, struct error *err)
{
    struct shape *counts = shape;
    const char *c = value;
    bool ok = scan_node_count(&c, &counts->min_nodes);
    counts->max_nodes = counts->min_nodes;
    if (ok && *c == '-') {
        c++;
        ok = scan_node_count(&c, &counts->max_nodes);
    }
    if (!ok || *c || counts->max_nodes < counts->min_nodes)
        return FAIL(err, ERR_USAGE,
                    "\"%.80s\" is not a valid node count\ngive a number, or a range such as 2-4",
                    value);
    return counts->min_nodes > 0 || FAIL(err, ERR_BAD_VALUE,
                                         BATCH_REFUSED "Node count specification invalid\n"
                                                       "a job needs at least one node");
}

static bool set_count(int64_t *count, int64_t most, const char *option, const char *value,
                      struct error *err)
{
    if (number_parse(value, count) && *count > 0 && *count <= most)
        return true;
    return FAIL(err, ERR_BAD_VALUE,
                "Invalid numeric value \"%.80s\" for %s.\ngive a whole number from 1 to %" PRId64
                "%s",
                value, option, most,
                strchr(value, '$') ? "; variables are not expanded in directives" : "");
}

bool set_tasks(void *shape, const char *value, struct error *err)
{
    return set_count(&((struct shape *)shape)->tasks, MOST_CHUNKS, "--ntasks", value, err);
}

bool set_tasks_per_node(void *shape, const char *value, struct error *err)
{
    return set_count(&((struct shape *)shape)->tasks_per_node, MOST_NODE_CPUS, "--ntasks-per-node",
                     value, err);
}

bool set_cpus_per_task(void *shape, const char *value, struct error *err)
{
    return set_count(&((struct shape *)shape)->cpus_per_task, MOST_NODE_CPUS, "--cpus-per-task",
                     value, err);
}

bool set_min_cpus(void *demand, const char *value, struct error *err)
{
    return set_count(&((struct demand *)demand)->min_node_cpus, MOST_NODE_CPUS, "--mincpus", value,
                     err);
}

bool memory_parse(const char *text, int64_t most, int64_t *bytes)
{
    if (!size_parse(text, MIB, bytes) || *bytes > most)
        return false;
    *bytes = (*bytes + MIB - 1) / MIB * MIB;
    return true;
}

static bool set_memory(struct demand *demand, int64_t *amount, int64_t most, const char *option,
                       const char *value, struct error *err)
{
    VEC_EACH (chunk, &demand->chunks)
        chunk->mem = 0;
    demand->mem_per_node = demand->mem_per_cpu = 0;
    if (!memory_parse(value, most, amount))
        return FAIL(err, ERR_USAGE,
                    "Invalid %s specification\n"
                    "'%.80s' is not a size: give a whole number, then K, M, G or T",
                    option, value);
    demand->all_mem = *amount == 0;
    return true;
}

bool set_mem_per_node(void *demand, const char *value, struct error *err)
{
    struct demand *asked = demand;
    return set_memory(asked, &asked->mem_per_node, MOST_MEM, "--mem", value, err);
}

bool set_mem_per_cpu(void *demand, const char *value, struct error *err)
{
    struct demand *asked = demand;
    return set_memory(asked, &asked->mem_per_cpu, MOST_MEM_PER_CPU, "--mem-per-cpu", value, err);
}

/* A backslash anywhere in the name turns the % codes off, and is itself dropped. */
static void add_file_name(const char *name, struct buf *pattern)
{
    struct strings pieces = {0};
    strings_split(&pieces, name, "\\");
    VEC_EACH (piece, &pieces) {
        if (pieces.count > 1)
            pattern_add_literal(pattern, *piece);
        else
            buf_add_text(pattern, *piece);
    }
    strings_free(&pieces);
}

char *file_pattern(const char *folder, const char *name)
{
    struct buf base = {0};
    struct buf rest = {0};
    pattern_add_literal(&base, folder);
    add_file_name(strcasecmp(name, "none") == 0 ? "/dev/null" : name, &rest);
    char *path = path_absolute(buf_text(&base), buf_text(&rest));
    buf_free(&base);
    buf_free(&rest);
    return path;
}
