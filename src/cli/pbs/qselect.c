/* qselect: prints the ids of the jobs that meet every condition. */

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/tree.h"
#include "base/units.h"
#include "cli/pbs/checkpoint.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/condition.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_resources.h"
#include "cli/pbs/job_status.h"
#include "cli/pbs/job_walk.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/site.h"
#include "cli/pbs/usage.h"
#include "cli/pbs/values.h"
#include "cli/shared/client.h"
#include "command/report.h"

/* About a number in the job, or with a name about a resource. */
struct condition {
    struct comparison comparison;
    size_t offset;
    int64_t (*measure)(const struct job *job, int64_t now); /* if not NULL, in place of that */
    int64_t number;
    char *name;
    char *value;
};

struct qselect {
    bool history, finished, arrays, tasks;
    char *name, *account, *project, *destination, *states, *holds, *rerunnable;
    struct strings users;
    struct {
        VEC_FIELDS(struct condition);
    } conditions;
};

static struct condition *add_condition(struct qselect *q, size_t offset, const char **value)
{
    struct condition *condition = VEC_ADD(&q->conditions);
    condition->offset = offset;
    comparison_scan(value, &condition->comparison);
    return condition;
}

static bool add_priority(void *state, const char *value, struct error *err)
{
    struct condition *condition = add_condition(state, offsetof(struct job, priority), &value);
    return number_parse(value, &condition->number) || FAIL(err, ERR_USAGE, "give a whole number");
}

/* A time without its day is today's, even if that is past. */
static bool add_date(struct qselect *q, size_t offset, const char *value, struct error *err)
{
    struct condition *condition = add_condition(q, offset, &value);
    struct tm today;
    char whole[64] = "";
    size_t digits = strcspn(value, ".");
    if (digits >= 4 && digits <= 8 && localtime_r(&(time_t){time(NULL)}, &today)) {
        strftime(whole, sizeof whole, "%Y%m%d", &today);
        whole[12 - digits] = '\0';
    }
    char *text = text_format("%s%s", whole, value);
    bool ok = pbs_date_parse(text, 0, &condition->number, err);
    free(text);
    return ok;
}

static bool add_begin(void *state, const char *value, struct error *err)
{
    return add_date(state, offsetof(struct job, begin), value, err);
}

static int64_t eligible_time(const struct job *job, int64_t now)
{
    int64_t until = job->run.started ? job->run.started : job->run.ended ? job->run.ended : now;
    return job->eligible ? MAX_OF(until - job->eligible, 0) : 0;
}

static bool add_eligible_time(struct qselect *q, const char *value, struct error *err)
{
    struct condition *condition = add_condition(q, 0, &value);
    condition->measure = eligible_time;
    return duration_parse(value, &condition->number) ||
           FAIL(err, ERR_USAGE, "give a length of time, as in g.gt.01:00:00");
}

static bool add_time(void *state, const char *value, struct error *err)
{
    static const struct {
        char letter;
        size_t offset;
    } times[] = {
        {'a', offsetof(struct job, begin)},          {'c', offsetof(struct job, submitted)},
        {'e', offsetof(struct job, eligible)},       {'m', offsetof(struct job, modified)},
        {'q', offsetof(struct job, submitted)},      {'s', offsetof(struct job, run.started)},
        {'t', offsetof(struct job, estimate.start)},
    };
    if (*value == 'g')
        return add_eligible_time(state, value + 1, err);
    for (size_t i = 0; i < COUNT_OF(times); i++)
        if (times[i].letter == *value)
            return add_date(state, times[i].offset, value + 1, err);
    return FAIL(err, ERR_USAGE, "start with a, c, e, g, m, q, s or t to say which time");
}

static bool add_resource(struct qselect *q, const char *text, struct error *err)
{
    size_t size = strcspn(text, ".=");
    const char *value = text + size;
    struct condition *condition = add_condition(q, 0, &value);
    condition->name = mem_copy(text, size);
    condition->value = text_copy(value);
    if (value == text + size || !*value)
        return FAIL(err, ERR_USAGE, "write NAME.OP.VALUE, where OP is eq, ne, lt, le, gt or ge");
    return resource_is_built_in(condition->name) || site_resource(condition->name, err) ||
           (err->code == ERR_UNKNOWN_RESOURCE &&
            FAIL_ABOUT(err, err->code, condition->name,
                       "qmgr -c 'list resource' shows the resources that exist"));
}

static bool add_resources(void *state, const char *value, struct error *err)
{
    struct strings items = {0};
    bool ok = list_split(value, ",", &items, err);
    VEC_EACH (item, &items)
        ok = ok && add_resource(state, *item, err);
    strings_free(&items);
    return ok;
}

static int64_t checkpoint_of(const struct job *job, int64_t now)
{
    return checkpoint_rank(job);
}

static bool add_checkpoint(void *state, const char *value, struct error *err)
{
    struct condition *condition = add_condition(state, 0, &value);
    struct job like;
    object_init(&job_schema, &like);
    bool ok = checkpoint_parse(value, &like, err);
    condition->measure = checkpoint_of;
    condition->number = checkpoint_rank(&like);
    object_free(&job_schema, &like);
    return ok;
}

static bool set_states(void *field, const char *value, struct error *err)
{
    text_set(field, value);
    return (*value && !value[strspn(value, "BEFHMQRSTUWX")]) ||
           FAIL(err, ERR_USAGE, "give letters from qstat's S column: B, E, F, H, Q, R, S, W or X");
}

static bool set_holds(void *field, const char *value, struct error *err)
{
    unsigned holds;
    text_set(field, value);
    return holds_parse(value, &holds, err);
}

static bool set_rerunnable(void *field, const char *value, struct error *err)
{
    bool wanted;
    text_set(field, value);
    return boolean_parse(value, &wanted) || FAIL(err, ERR_USAGE, "give y or n");
}

#define FLAG(field) NULL, OPTION_SETS_FLAG(struct qselect, field), NULL
#define TEXT(field) NULL, OPTION_SETS_TEXT(struct qselect, field)
#define ON(field, function) NULL, OPTION_VALUE, function, offsetof(struct qselect, field)
#define ADDS(function) NULL, OPTION_VALUE, function, 0

static const struct option_def defs[] = {
    {'u', NULL, OPTION_SETS_LIST(struct qselect, users), "ada,bob", "of these users"},
    {'s', ON(states, set_states), "QH", "in these states"},
    {'q', TEXT(destination), "workq", "in this queue"},
    {'N', TEXT(name), "solver", "with this name"},
    {'A', TEXT(account), "physics", "of this account"},
    {'P', TEXT(project), "survey", "of this project"},
    {'h', ON(holds, set_holds), "u", "with exactly these holds"},
    {'r', ON(rerunnable, set_rerunnable), "n", "that may, or may not, be run again"},
    {'l', ADDS(add_resources), "ncpus.gt.4", "by resources: eq, ne, lt, le, gt or ge"},
    {'c', ADDS(add_checkpoint), ".eq.n", "by the value given to qsub -c; the rarer, the greater"},
    {'p', ADDS(add_priority), ".ge.10", "by priority"},
    {'a', ADDS(add_begin), ".lt.12312359", "by the time given to qsub -a"},
    {'t', ADDS(add_time), "s.gt.0900",
     "by time: created (c), queued (q), eligible (e), modified (m), started (s), estimated (t), or "
     "how long it was eligible (g)"},
    {'J', FLAG(arrays), "only arrays"},
    {'T', FLAG(tasks), "tasks in place of their arrays"},
    {'x', FLAG(history), "finished jobs too"},
    {'H', FLAG(finished), "only finished jobs"},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual qselect_manual = {
    "[OPTION...]",
    "Prints the ids of the jobs that meet every condition.\nA comparison is .eq., .ne., .lt., "
    ".le., .gt. or .ge., and with none it is .eq.",
    "qdel $(qselect -u $USER -s QH)\nqselect -l ncpus.gt.4 -ts.gt.0900",
    &options,
    .common = "u s q N A l t J T x H",
    .differences =
        (const char *const[]){
            "The host in -u USER@HOST is not compared, since a user is the same on every host.",
            NULL},
};
static const struct syntax syntax = {&qselect_manual, OPTIONS_ANYWHERE, EXIT_USAGE};

static bool resource_meets(const struct condition *condition, const struct job *job)
{
    json_t *record = json_object();
    char *key = text_format(SPELT_RESOURCE "%s", condition->name);
    record_job_resources(record, job);
    json_t *value = json_object_get(record, key);
    char *text = value ? record_value_text(value) : NULL;
    bool met = text && comparison_holds(condition->comparison,
                                        resource_text_compare(key, text, condition->value));
    free(text);
    free(key);
    json_decref(record);
    return met;
}

static bool meets(const struct condition *condition, const struct job *job, int64_t now)
{
    if (condition->name)
        return resource_meets(condition, job);
    if (condition->measure)
        return comparison_holds(condition->comparison,
                                compare_ints(condition->measure(job, now), condition->number));
    int64_t number = *(const int64_t *)((const char *)job + condition->offset);
    bool is_set = number || condition->offset == offsetof(struct job, priority);
    return is_set &&
           comparison_holds(condition->comparison, compare_ints(number, condition->number));
}

static bool is_or_any(const char *wanted, const char *text)
{
    return !wanted || text_equal(wanted, text);
}

static bool is_wanted(const struct qselect *q, const struct job *job, char letter)
{
    struct error unused;
    unsigned holds = job_holds(job);
    bool rerunnable = job->rerunnable;
    if (q->holds)
        holds_parse(q->holds, &holds, &unused);
    if (q->rerunnable)
        boolean_parse(q->rerunnable, &rerunnable);
    bool in_array = job_is_array(job) || job->array.id;
    return (!q->tasks || !job_is_array(job)) && (!q->arrays || in_array) &&
           (!q->finished || letter == 'F') && (!q->states || strchr(q->states, letter)) &&
           holds == job_holds(job) && rerunnable == job->rerunnable &&
           (!q->users.count || strings_contain(&q->users, job->owner.user)) &&
           is_or_any(q->name, job->name) && is_or_any(q->account, job->account) &&
           is_or_any(q->project, text_or(job->project, DEFAULT_PROJECT)) &&
           is_or_any(q->destination, job->queue);
}

static void print_if_wanted(void *state, const struct job *job, const struct reply *reply)
{
    const struct qselect *q = state;
    bool wanted = is_wanted(q, job, job_letter(job, reply->now));
    VEC_EACH (condition, &q->conditions)
        wanted = wanted && meets(condition, job, reply->now);
    char *id = wanted ? pbs_job_id(job, reply->server) : NULL;
    if (id)
        puts(id);
    free(id);
}

/* Cuts [QUEUE][@SERVER] down to the queue, or to NULL. Returns the exit status so far. */
static int check_destination(char **destination)
{
    struct reply cluster;
    char *at = strchr(*destination, '@');
    if (at)
        *at = '\0';
    bool ok = client_list_cluster(false, &cluster) &&
              server_check(at ? at + 1 : "default", cluster.server, &cluster.error);
    int status = ok ? 0 : pbs_report(&cluster.error, NULL);
    bool known = !ok || !**destination;
    VEC_EACH (queue, &cluster.queues)
        known = known || text_equal(queue->name, *destination);
    if (!known) {
        report("qselect: Unknown queue destination\nqselect: qstat -Q lists the queues");
        status = pbs_exit_status(&(struct error){ERR_UNKNOWN_QUEUE});
    }
    if (!**destination)
        text_set(destination, NULL);
    reply_free(&cluster);
    return status;
}

static int select_jobs(struct qselect *q)
{
    struct error err;
    struct walk walk = {print_if_wanted, q, q->tasks, q->history || q->finished};
    VEC_EACH (condition, &q->conditions)
        walk.estimates |= condition->offset == offsetof(struct job, estimate.start);
    /* A name is the user's own, wherever they submitted from. */
    VEC_EACH (user, &q->users)
        *strchrnul(*user, '@') = '\0';
    int status = q->destination ? check_destination(&q->destination) : 0;
    walk_narrow(&walk, &q->users);
    if (!status && !walk_all(&walk, &err))
        status = pbs_report(&err, NULL);
    VEC_FREE(&walk.uids);
    return status;
}

int qselect_main(int argc, char **argv)
{
    struct qselect q = {0};
    struct command_line line = {0};
    int status;
    if (usage_parse(&syntax, argc, argv, &q, &line, &status))
        status = line.operands.count ? usage_fail(&syntax, "every condition is an option")
                                     : select_jobs(&q);
    VEC_EACH (condition, &q.conditions) {
        free(condition->name);
        free(condition->value);
    }
    char *texts[] = {q.name, q.account, q.project, q.destination, q.states, q.holds, q.rerunnable};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        free(texts[i]);
    VEC_FREE(&q.conditions);
    strings_free(&q.users);
    command_line_free(&line);
    return status;
}
