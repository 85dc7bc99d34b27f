/* The options of pbs_rsub and pbs_ralter. Each notes the attribute that it changes. */

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/units.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/reservation.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/select.h"
#include "cli/pbs/values.h"
#include "cli/shared/client.h"
#include "model/value.h"

/* Returns the reservation, having noted that the attribute changes. */
static struct reservation *change(void *target, const char *attribute)
{
    struct request *request = &((struct reservation_draft *)target)->request;
    if (!strings_contain(&request->changed, attribute))
        strings_add(&request->changed, attribute);
    return &request->reservation;
}

/* 2030-01-02T09:00[:00], with a space for the T if need be, in local time unless an offset or Z
 * follows. */
static bool iso_date_parse(const char *text, int64_t *when)
{
    static const char *const forms[] = {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M",
                                        "%Y-%m-%d %H:%M",    "%Y%m%dT%H%M%S",     "%Y-%m-%d"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm date = {.tm_isdst = -1};
        const char *rest = strptime(text, forms[i], &date);
        const char *end = rest && *rest ? strptime(rest, "%z", &date) : rest;
        if (!end || *end)
            continue;
        int day = date.tm_mday;
        int64_t offset = date.tm_gmtoff;
        *when = *rest ? timegm(&date) - offset : mktime(&date);
        return date.tm_mday == day && *when > 0;
    }
    return false;
}

/* A time of day that has just gone by means tomorrow. */
static bool moment_parse(const char *text, int64_t *when, struct error *err)
{
    int64_t now = time(NULL);
    *when = now;
    if (text_equal(text, "now") || iso_date_parse(text, when))
        return true;
    if (pbs_date_parse(text, now, when, err) &&
        (*when >= now || pbs_date_parse(text, now + 60, when, err)))
        return true;
    return FAIL(err, ERR_USAGE,
                "'%.80s' is not a time such as 0930, 12250930.15 or 2030-12-25T09:30:15", text);
}

static bool set_start(void *draft, const char *value, struct error *err)
{
    return moment_parse(value, &change(draft, "start")->start, err);
}

static bool set_end(void *draft, const char *value, struct error *err)
{
    return moment_parse(value, &change(draft, "end")->end, err);
}

/* PT2H30M or P1D. Months and years have no one length. */
static bool iso_length_parse(const char *text, int64_t *seconds)
{
    static const struct {
        char letter;
        int64_t seconds; /* 0 for the mark that the time of day follows */
    } units[] = {{'W', 604800}, {'D', 86400}, {'T', 0}, {'H', 3600}, {'M', 60}, {'S', 1}};
    *seconds = 0;
    if (*text++ != 'P')
        return false;
    for (size_t i = 0; i < COUNT_OF(units) && *text; i++) {
        const char *rest = text;
        int64_t count = 0;
        if (!units[i].seconds && *text++ != 'T')
            return false;
        if (units[i].seconds && number_scan(&rest, &count) && *rest == units[i].letter) {
            *seconds += MIN_OF(count, MOST_SECONDS + 1) * units[i].seconds;
            text = rest + 1;
        }
    }
    return !*text;
}

static bool length_parse(const char *value, int64_t *seconds, struct error *err)
{
    return ((duration_parse(value, seconds) || iso_length_parse(value, seconds)) && *seconds > 0 &&
            *seconds <= MOST_SECONDS) ||
           FAIL(err, ERR_USAGE, "'%.80s' is not a length of time such as 600, 2:00:00 or PT2H",
                value);
}

static bool set_duration(void *draft, const char *value, struct error *err)
{
    return length_parse(value, &change(draft, "duration")->duration, err);
}

static bool set_name(void *draft, const char *value, struct error *err)
{
    text_set(&change(draft, "title")->name, value);
    return true;
}

static bool set_comment(void *draft, const char *value, struct error *err)
{
    text_set(&change(draft, "comment")->comment, *value ? value : NULL);
    return true;
}

static bool set_rule(void *draft, const char *value, struct error *err)
{
    text_set(&change(draft, "rule")->rule, value);
    return true;
}

static bool set_users(void *draft, const char *value, struct error *err)
{
    return list_split(value, ",", &change(draft, "users")->users, err);
}

static bool set_groups(void *draft, const char *value, struct error *err)
{
    return list_split(value, ",", &change(draft, "groups")->groups, err);
}

static bool set_origins(void *draft, const char *value, struct error *err)
{
    return list_split(value, ",", &change(draft, "origins")->origins, err);
}

static bool set_running(void *draft, const char *value, struct error *err)
{
    const struct attr *attr = schema_find(&reservation_schema, "running");
    int64_t choice;
    if (!scalar_parse(attr, value, &choice, err))
        return FAIL(err, ERR_USAGE, "give leave, requeue, preempt, requeue-now or refuse");
    attr_set_number(attr, change(draft, "running"), choice);
    return true;
}

static bool add_resources(void *target, const char *value, struct error *err)
{
    return resource_list_add(&((struct reservation_draft *)target)->resources, value, err);
}

/* The answer comes at once, so there is never a wait. */
static bool set_wait(void *target, const char *value, struct error *err)
{
    int64_t seconds;
    ((struct reservation_draft *)target)->waits = true;
    return number_parse(value, &seconds) || FAIL(err, ERR_USAGE, "give a number of seconds");
}

static bool set_job(void *target, const char *value, struct error *err)
{
    struct reservation_draft *draft = target;
    struct job_id id = {0};
    bool ok = (job_id_parse(value, &id) && !id.brackets && id.number) ||
              FAIL(err, ERR_USAGE, "'%.80s' is not the id of a job outside an array", value);
    draft->request.reservation.from_job = id.number;
    if (id.server)
        text_set(&draft->server, id.server);
    job_id_free(&id);
    return ok;
}

static bool set_destination(void *target, const char *value, struct error *err)
{
    struct reservation_draft *draft = target;
    text_set(&draft->server, value + (*value == '@'));
    return *value == '@' || FAIL(err, ERR_USAGE, "a reservation has its own queue: give @SERVER");
}

static bool set_other(void *draft, char *pair, struct error *err)
{
    const char *value = text_or(pair_cut(pair), "");
    if (text_equal(pair, "delete_idle_time"))
        return length_parse(value, &change(draft, "idle_limit")->idle_limit, err);
    if (text_equal(pair, "qmove"))
        return set_job(draft, value, err);
    if (text_equal(pair, "force")) {
        no_effect_add(&((struct reservation_draft *)draft)->no_effect, "-W", "force");
        return true;
    }
    return FAIL_ABOUT(err, ERR_UNKNOWN_ATTRIBUTE, pair, "-W takes delete_idle_time and qmove");
}

static bool set_others(void *draft, const char *value, struct error *err)
{
    struct strings pairs = {0};
    bool ok = list_split(value, ",", &pairs, err);
    VEC_EACH (pair, &pairs)
        ok = ok && set_other(draft, *pair, err);
    strings_free(&pairs);
    return ok;
}

/* Written in full and alone, these options are followed by words, which pbs_rsub reads itself. */
static bool add_hosts(void *list, const char *value, struct error *err)
{
    if (value)
        strings_add(list, value);
    return value || FAIL(err, ERR_USAGE, "write --hosts and --except in full");
}

#define TAKES(apply) OPTION_VALUE, apply, 0
#define FLAG(field) OPTION_SETS_FLAG(struct reservation_draft, field), NULL
#define HOSTS(field) OPTION_OPTIONAL_VALUE, add_hosts, offsetof(struct reservation_draft, field)
#define NO_MAIL \
    "no mail is sent about reservations: the answer comes at once, and hooks hear of the rest"
// clang-format off
#define SHARED_ROWS \
    {'R', NULL, TAKES(set_start), "0930", "the start: [[[[CC]YY]MM]DD]hhmm[.SS], ISO 8601 or now"}, \
    {'E', NULL, TAKES(set_end), "2030-01-02T17:00", "the end"}, \
    {'D', NULL, TAKES(set_duration), "2:00:00", "the duration"}, \
    {'l', NULL, TAKES(add_resources), "select=2:ncpus=4", "resources, as for a job"}, \
    {'N', NULL, TAKES(set_name), "class", "its name"}, \
    {'U', NULL, TAKES(set_users), "ada,bob", "other users who may send it jobs"}, \
    {'G', NULL, TAKES(set_groups), "physics", "the groups that may"}, \
    {'H', NULL, TAKES(set_origins), "login1", "the hosts that jobs may come from"}, \
    {'W', NULL, TAKES(set_others), "delete_idle_time=600", "end it once it has had no job for so long; qmove=JOB reserves for a waiting job"}, \
    {'I', NULL, TAKES(set_wait), "10", "print DENIED without failing"}, \
    {'c', "comment", TAKES(set_comment), "'new firmware'", "say what it is for"}, \
    {0, "running", TAKES(set_running), "requeue", "for maintenance: leave, requeue, preempt, requeue-now or refuse"}, \
    {0, "dry-run", FLAG(request.dry_run), "change nothing, and say what would happen"}, \
    {'m', NULL, OPTION_VALUE, OPTION_NO_EFFECT(NO_MAIL)}, \
    {'M', NULL, OPTION_VALUE, OPTION_NO_EFFECT(NO_MAIL)}
// clang-format on

static const struct option_def rsub_defs[] = {
    SHARED_ROWS,
    {'r', NULL, TAKES(set_rule), "'FREQ=WEEKLY;COUNT=4'", "repeat it, by an iCalendar rule"},
    {0, "hosts", HOSTS(hosts), "node1", "maintenance, of the hosts that follow"},
    {0, "except", HOSTS(except), "node1", "but not of the hosts that follow this"},
    {0, "job", TAKES(set_job), "12", "reserve what a job has, or asks for, and move it in"},
    {'q', NULL, TAKES(set_destination), "@head", "the server, which must be this cluster's"},
    {'u', NULL, OPTION_VALUE, OPTION_NO_EFFECT("its owner is whoever makes it: -U admits others")},
    {'g', NULL, OPTION_VALUE, OPTION_NO_EFFECT("its group is its owner's: -G admits others")},
};
const struct option_table rsub_options = OPTION_TABLE(rsub_defs);

static const struct option_def ralter_defs[] = {SHARED_ROWS};
const struct option_table ralter_options = OPTION_TABLE(ralter_defs);

/* They are read as a job's are, by way of a job. */
bool reservation_draft_resources(struct reservation_draft *draft, const struct reservation *old,
                                 struct error *err)
{
    struct reservation *reservation = &draft->request.reservation;
    struct context context;
    struct job job;
    if (draft->resources.count == 0)
        return true;
    object_init(&job_schema, &job);
    object_init(&context_schema, &context);
    if (old)
        object_copy(&demand_schema, &job.demand, &old->demand);
    for (size_t i = 0; old && i < old->spellings.count; i++)
        strings_add(&job.spellings, old->spellings.items[i]);
    bool ok = old ? resource_list_alter(&draft->resources, &job, err)
                  : resource_list_submit(&draft->resources, &job, &context, err);
    if (job.walltime && reservation->duration && job.walltime != reservation->duration)
        ok = FAIL(err, ERR_BAD_TIME, "-D and walltime disagree: give just one");
    if (job.walltime)
        change(draft, "duration")->duration = job.walltime;
    if (job.min_walltime || job.soft_walltime || job.preempt_targets.count ||
        context.limits.count || context.cpu_limit)
        ok = FAIL(err, ERR_BAD_VALUE, "limits and other kinds of walltime are for jobs: drop them");
    if (!old || object_compare(&demand_schema, &job.demand, &old->demand) != 0) {
        object_copy(&demand_schema, &change(draft, "demand")->demand, &job.demand);
        VEC_EACH (spelling, &job.spellings)
            strings_add(&change(draft, "spellings")->spellings, *spelling);
    }
    VEC_EACH (option, &job.no_effect)
        strings_add(&draft->no_effect, *option);
    object_free(&context_schema, &context);
    object_free(&job_schema, &job);
    return ok;
}

void reservation_draft_free(struct reservation_draft *draft)
{
    request_free(&draft->request);
    strings_free(&draft->resources);
    strings_free(&draft->no_effect);
    strings_free(&draft->hosts);
    strings_free(&draft->except);
    free(draft->server);
}
