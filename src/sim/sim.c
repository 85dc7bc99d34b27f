#include "sim/sim.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/units.h"
#include "cli/berth/commands.h"
#include "model/value.h"
#include "sim/export.h"
#include "sim/figures.h"
#include "sim/history.h"
#include "sim/maintenance.h"
#include "sim/swf.h"
#include "sim/urgency.h"

enum { USUAL_CHECKPOINT_TIME = 60, USUAL_DATES = 20, USUAL_AT_ONCE = 10, MOST_COUNT = 100000 };

struct choices {
    struct strings traces;
    bool history;
    int64_t since;
    int64_t procs;
    struct strings policies;
    double urgent; /* below 0: not given */
    int64_t seed;
    struct strings orders;
    int64_t checkpoint_time;
    int64_t nodes;
    struct maintenance_terms maintenance; /* 0: not given */
    struct changes changes;
    char *schedule;
    char *html;
    bool json;
};

static bool set_procs(void *procs, const char *value, struct error *err)
{
    int64_t *number = procs;
    return (number_parse(value, number) && *number >= 1 && *number <= MOST_NODE_CPUS) ||
           FAIL(err, ERR_USAGE, "--procs is '%.80s': give a number from 1 to %" PRId64, value,
                MOST_NODE_CPUS);
}

static bool set_since(void *since, const char *value, struct error *err)
{
    int64_t *seconds = since;
    return (duration_parse(value, seconds) && *seconds > 0) ||
           FAIL(err, ERR_USAGE, "--since is '%.80s': give [[[days:]hours:]minutes:]seconds", value);
}

static bool add_policies(void *list, const char *value, struct error *err)
{
    struct strings *policies = list;
    int64_t number;
    if (*value)
        strings_split(policies, value, ",");
    else
        strings_add(policies, value);
    VEC_EACH (policy, policies)
        if (!scalar_parse(schema_find(&sched_settings_schema, "policy"), *policy, &number, err))
            return false;
    return true;
}

static bool set_fraction(void *target, const char *value, struct error *err)
{
    double *fraction = target;
    char *end;
    *fraction = strtod(value, &end);
    return (end > value && !*end && *fraction >= 0 && *fraction <= 1) ||
           FAIL(err, ERR_USAGE, "--urgent is '%.80s': give a fraction from 0 to 1", value);
}

static bool set_seed(void *seed, const char *value, struct error *err)
{
    return (number_parse(value, seed) && *(int64_t *)seed >= 0) ||
           FAIL(err, ERR_USAGE, "--seed is '%.80s': give a whole number, 0 or more", value);
}

static bool set_seconds(void *target, const char *value, struct error *err)
{
    int64_t *seconds = target;
    return (duration_parse(value, seconds) && *seconds > 0 && *seconds <= MOST_SECONDS) ||
           FAIL(err, ERR_USAGE, "'%.80s' is not a length of time: give seconds, 1 or more", value);
}

static bool set_count(void *target, const char *value, struct error *err)
{
    int64_t *count = target;
    return (number_parse(value, count) && *count >= 1 && *count <= MOST_COUNT) ||
           FAIL(err, ERR_USAGE, "'%.80s' is not a number from 1 to %d", value, MOST_COUNT);
}

static bool add_orders(void *list, const char *value, struct error *err)
{
    struct strings *orders = list;
    struct methods methods;
    int64_t next_percent;
    strings_split(orders, *value ? value : " ", ",");
    VEC_EACH (order, orders)
        if (!preempt_order_parse(*order, 100, &methods, &next_percent, err))
            return false;
    return true;
}

static bool add_changes(void *changes, const char *value, struct error *err)
{
    return changes_parse(changes, value, err);
}

#define READ_BY(function, field) OPTION_VALUE, function, offsetof(struct choices, field)

static const struct option_def options[] = {
    {0, "procs", READ_BY(set_procs, procs), "1024", "the machine's size, in place of the trace's"},
    {0, "nodes", READ_BY(set_count, nodes), "100", "split it into this many near-equal nodes"},
    {0, "policy", READ_BY(add_policies, policies), "easy,responsive",
     "fcfs, easy or responsive; several are compared"},
    {0, "urgent", READ_BY(set_fraction, urgent), "0.05",
     "make this share of the jobs that run an hour or less urgent"},
    {0, "seed", READ_BY(set_seed, seed), "2", "which ones, or which dates; the default is 1"},
    {0, "preempt-order", READ_BY(add_orders, orders), "none,S,R",
     "how to make room for them; several are compared"},
    {0, "checkpoint-time", READ_BY(set_seconds, checkpoint_time), "120",
     "seconds to save a job, and again to restore it; the default is 60"},
    {0, "maintenance", READ_BY(set_seconds, maintenance.duration), "1:00:00",
     "give every node this long, and compare a roll with one window for all"},
    {0, "dates", READ_BY(set_count, maintenance.dates), "5", "how often; the default is 20"},
    {0, "at-once", READ_BY(set_count, maintenance.at_once), "5",
     "how many nodes the roll may have together; the default is 10"},
    {0, "set", READ_BY(add_changes, changes), "'server backfill_depth=4'",
     "change the configuration, in qmgr's words"},
    {0, "history", OPTION_SETS_FLAG(struct choices, history),
     .help = "replay this cluster's finished jobs"},
    {0, "since", READ_BY(set_since, since), "7:00:00:00", "only those that ended this recently"},
    {0, "schedule", OPTION_SETS_TEXT(struct choices, schedule), "out.csv",
     "write each job's start and end as CSV"},
    {0, "html", OPTION_SETS_TEXT(struct choices, html), "out.html",
     "draw the schedule and the waits as a page"},
    {0, "json", OPTION_SETS_FLAG(struct choices, json), .help = "print the figures as JSON"},
};

const struct manual berth_sim_manual = {
    .usage = "TRACE|--history [OPTION]...",
    .about = "Replays an SWF trace, plain or gzipped, or this cluster's history, through the "
             "scheduler. It changes nothing on the cluster.",
    .example = "berth sim --history",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static bool is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return other && (text_equal(path, other) || (stat(path, &a) == 0 && stat(other, &b) == 0 &&
                                                 a.st_dev == b.st_dev && a.st_ino == b.st_ino));
}

static bool check_output(const struct choices *choices, const char *path, const char *other,
                         struct error *err)
{
    if (!path)
        return true;
    if (text_equal(path, "-"))
        return FAIL(err, ERR_USAGE, "the figures go to standard output: name a file instead of -");
    if (choices->traces.count && is_same_file(path, choices->traces.items[0]))
        return FAIL(err, ERR_USAGE, "%s is the trace: write to another file", path);
    return !is_same_file(path, other) ||
           FAIL(err, ERR_USAGE, "%s cannot hold both the schedule and the page: name two", path);
}

static bool check_maintenance(const struct choices *choices, struct error *err)
{
    const struct maintenance_terms *terms = &choices->maintenance;
    if (!terms->duration)
        return !(terms->dates || terms->at_once) ||
               FAIL(err, ERR_USAGE, "--dates and --at-once are for --maintenance: give that too");
    if (choices->history || choices->urgent >= 0 || choices->schedule || choices->html ||
        choices->policies.count > 1)
        return FAIL(err, ERR_USAGE,
                    "--maintenance takes a trace and one policy: leave out --history, --urgent, "
                    "--schedule and --html");
    return true;
}

static bool check_choices(const struct choices *choices, struct error *err)
{
    if (choices->traces.count + choices->history != 1)
        return FAIL(err, ERR_USAGE, "name one trace, or give --history: see 'berth sim --help'");
    if (choices->history && (choices->procs || choices->nodes))
        return FAIL(err, ERR_USAGE, "--%s is for a trace: change the nodes with --set",
                    choices->procs ? "procs" : "nodes");
    if (!choices->history && choices->since)
        return FAIL(err, ERR_USAGE, "--since is for --history: leave it out");
    if (choices->history && choices->urgent >= 0)
        return FAIL(err, ERR_USAGE, "--urgent is for a trace: raise a queue's priority with --set");
    if (choices->urgent < 0 && ((choices->seed != UNSET && !choices->maintenance.duration) ||
                                (!choices->history && choices->orders.count)))
        return FAIL(err, ERR_USAGE, "no job is urgent: give --urgent too, such as --urgent 0.05");
    if (choices->schedule && choices->orders.count > 1)
        return FAIL(err, ERR_USAGE, "--schedule holds one schedule: name one order");
    if (choices->schedule && choices->policies.count > 1)
        return FAIL(err, ERR_USAGE, "--schedule holds one schedule: name one policy");
    return check_maintenance(choices, err) &&
           check_output(choices, choices->schedule, choices->html, err) &&
           check_output(choices, choices->html, NULL, err);
}

/* What happened; and if anything is changed, a replay without the change, which shows how much of
 * a difference is only the simulator's. */
static bool add_baselines(const struct choices *choices, const struct workload *workload,
                          struct schedules *schedules, struct error *err)
{
    history_add_actual(workload, schedules);
    if (choices->changes.count == 0 && choices->policies.count == 0 && choices->orders.count == 0)
        return true;
    struct schedule *unchanged = schedules_add(schedules, workload);
    struct variant variant = {&(struct changes){0}, .checkpoint_time = choices->checkpoint_time};
    bool ok = replay_run(workload, &variant, unchanged, err);
    text_set(&unchanged->label, "unchanged");
    return ok;
}

static bool add_replays(const struct choices *choices, const struct workload *workload,
                        struct schedules *schedules, struct error *err)
{
    size_t orders = MAX_OF(choices->orders.count, 1);
    for (size_t i = 0; i < MAX_OF(choices->policies.count, 1) * orders; i++) {
        struct variant variant = {
            &choices->changes,
            choices->policies.count ? choices->policies.items[i / orders] : NULL,
            choices->orders.count ? choices->orders.items[i % orders] : NULL,
            choices->checkpoint_time,
        };
        if (!replay_run(workload, &variant, schedules_add(schedules, workload), err))
            return false;
    }
    return true;
}

static bool compare_maintenance(const struct choices *choices, const struct workload *workload,
                                struct error *err)
{
    struct maintenance_terms terms = choices->maintenance;
    struct variant variant = {&choices->changes,
                              choices->policies.count ? choices->policies.items[0] : NULL,
                              .checkpoint_time = choices->checkpoint_time};
    terms.dates = terms.dates ? terms.dates : USUAL_DATES;
    terms.at_once = terms.at_once ? terms.at_once : USUAL_AT_ONCE;
    terms.seed = choices->seed == UNSET ? 1 : choices->seed;
    return maintenance_compare(workload, variant, &terms, choices->json, err) &&
           (fflush(stdout) == 0 || FAIL_ERRNO(err, "cannot write the figures"));
}

static bool simulate(const struct choices *choices, struct workload *workload,
                     struct schedules *schedules, struct error *err)
{
    bool ok = choices->history ? history_read(choices->since, workload, err) &&
                                     add_baselines(choices, workload, schedules, err)
                               : swf_read(choices->traces.items[0], choices->procs, workload, err);
    ok = ok && (!choices->nodes || workload_split(workload, choices->nodes, err));
    if (choices->maintenance.duration)
        return ok && compare_maintenance(choices, workload, err);
    if (choices->urgent >= 0)
        urgency_mark(workload, choices->urgent, choices->seed == UNSET ? 1 : choices->seed);
    size_t baselines = schedules->count;
    if (!ok || !add_replays(choices, workload, schedules, err))
        return false;
    if (choices->json)
        figures_print_json(workload, schedules, baselines);
    else
        figures_print_table(workload, schedules);
    if (fflush(stdout) != 0)
        return FAIL_ERRNO(err, "cannot write the figures");
    return (!choices->schedule ||
            export_csv(choices->schedule, workload, &schedules->items[baselines], err)) &&
           (!choices->html || export_page(choices->html, workload, schedules, err));
}

int sim_main(int argc, char **argv)
{
    struct choices choices = {
        .urgent = -1, .seed = UNSET, .checkpoint_time = USUAL_CHECKPOINT_TIME};
    struct workload workload;
    struct schedules schedules = {0};
    struct error err;
    berth_parse(&berth_sim_manual, argc, argv, &choices, &choices.traces);
    workload_init(&workload);
    bool ok = check_choices(&choices, &err) && simulate(&choices, &workload, &schedules, &err);
    schedules_free(&schedules);
    workload_free(&workload);
    strings_free(&choices.traces);
    strings_free(&choices.policies);
    strings_free(&choices.orders);
    changes_free(&choices.changes);
    free(choices.schedule);
    free(choices.html);
    return ok ? 0 : berth_fail(&err);
}
