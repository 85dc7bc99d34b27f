#include "web/views.h"

#include <stdlib.h>

#include "base/hostlist.h"
#include "cli/berth/job_name.h"
#include "cli/shared/json.h"
#include "model/request.h"

static json_t *take_text(char *text)
{
    json_t *value = json_from_text(text);
    free(text);
    return value;
}

static json_t *take_hosts(struct strings *hosts)
{
    struct buf list = {0};
    hostlist_format(hosts, &list);
    strings_free(hosts);
    return take_text(buf_take(&list));
}

static const struct parts *parts_of(const struct job *job)
{
    if (job->state != JOB_PENDING)
        return &job->run.parts;
    return job->claim.parts.count ? &job->claim.parts : &job->estimate.parts;
}

static json_t *job_label(const void *job)
{
    return take_text(job_name(job));
}

static json_t *job_user(const void *job)
{
    return json_from_text(((const struct job *)job)->owner.user);
}

static json_t *job_cpus(const void *job)
{
    return json_integer(job_amount(job, "ncpus"));
}

static json_t *job_hosts(const void *job)
{
    struct strings hosts = {0};
    run_hosts(&(struct run){.parts = *parts_of(job)}, &hosts);
    return take_hosts(&hosts);
}

static json_t *job_placement(const void *object)
{
    const struct job *job = object;
    json_t *placement = json_object();
    VEC_EACH (part, parts_of(job))
        json_object_set_new(placement, part->node,
                            json_integer(part->slots.count ? spans_size(&part->slots)
                                                           : part_asked_cpus(part, &job->demand)));
    return placement;
}

static json_t *time_or_null(int64_t time)
{
    return time ? json_integer(time) : json_null();
}

static int64_t start_of(const struct job *job)
{
    return job->state == JOB_PENDING ? job->estimate.start : job->run.started;
}

static json_t *job_start(const void *job)
{
    return time_or_null(start_of(job));
}

static json_t *job_end(const void *object)
{
    const struct job *job = object;
    if (job->state == JOB_FINISHED)
        return time_or_null(job->run.ended);
    const struct yielding *yielding = &job->run.yielding;
    int64_t start = start_of(job);
    bool is_paused = job->state == JOB_RUNNING && yielding->restraint >= METHOD_LOWER;
    if (!start || !job->walltime || (is_paused && !yielding->returns))
        return json_null();
    int64_t pause = is_paused ? MAX_OF(yielding->returns - yielding->restrained_at, 0) : 0;
    return json_integer(start + job->walltime + yielding->paused + pause);
}

static json_t *job_status(const void *object)
{
    const struct job *job = object;
    if (job->state == JOB_FINISHED)
        return json_string(outcome_words[job->run.outcome]);
    if (job_is_suspended(job))
        return json_string("suspended");
    if (job->state == JOB_PENDING && job->holds)
        return json_string("held");
    if (job_is_array(job) && !job->array.waiting.count)
        return json_string("begun");
    return json_from_attr(schema_find(&job_schema, "state"), job);
}

static const struct extra job_extras[] = {
    {"label", "string", "As commands name it: 12, or 12_3 for a task.", job_label},
    {"user", "string", "Its owner's name.", job_user},
    {"status", "string",
     "Its state; or held, or suspended; or begun, for an array with no task left to start; or once "
     "it has finished, its outcome.",
     job_status},
    {"cpus", "integer", "The CPUs that it has, or asks for.", job_cpus},
    {"hosts", "string", "Where it runs, ran or is planned to run, as a host list.", job_hosts},
    {"placement", "object", "Its CPUs on each of those nodes, by name.", job_placement},
    {"start", "integer", "When it started, or is planned to.", job_start},
    {"end", "integer",
     "When it ended, or its walltime will. That clock stops while it is lowered or suspended.",
     job_end},
    {0},
};
const struct view job_view = {"Job", &job_schema, job_extras};

static const struct extra why_extras[] = {
    {"id", "integer", "The job's."},
    {"state", "string", "The job's."},
    {"reason", "string", "Why it waits, in one word."},
    {"reason_text", "string", "The same, in a sentence."},
    {"reason_limit", "string", "Which limit, if that is the reason."},
    {"estimate", "object", "When and where it should start.", NULL, &estimate_schema},
    {"victims", "array", "The jobs that yield to it, or would: job, method and core_hours_lost."},
    {"core_hours_lost", "number", "By all of those."},
    {"displaced", "object", "How it yields itself: by, method, keeper, returns and deadline."},
    {"history", "array", "Who preempted whom, and failures.", NULL, &incident_schema},
    {0},
};
const struct view why_view = {"Why", &why_schema, why_extras};

static json_t *node_state(const void *node)
{
    return json_string(node_condition_words[node_condition(node)]);
}

static json_t *node_cpu_count(const void *node)
{
    return json_integer(node_cpus(node));
}

static json_t *node_mem_size(const void *node)
{
    return json_integer(node_mem(node));
}

static const struct extra node_extras[] = {
    {"state", "string", "idle, mixed, full, maintenance, offline, down or login.", node_state},
    {"cpus", "integer", "The CPUs that jobs can have.", node_cpu_count},
    {"mem", "integer", "The bytes that jobs can have.", node_mem_size},
    {0},
};
const struct view node_view = {"Node", &node_schema, node_extras};

static json_t *reservation_name(const void *reservation)
{
    return json_from_text(reservation_label(reservation));
}

static json_t *reservation_placement(const void *reservation)
{
    json_t *placement = json_object();
    VEC_EACH (part, &((const struct reservation *)reservation)->parts)
        json_object_set_new(placement, part->node, json_integer(part->cpus));
    return placement;
}

static const struct extra reservation_extras[] = {
    {"label", "string", "What jobs call it.", reservation_name},
    {"placement", "object", "Its CPUs on each node, by name.", reservation_placement},
    {0},
};
const struct view reservation_view = {"Reservation", &reservation_schema, reservation_extras};

static json_t *account_user(const void *account)
{
    return json_from_text(association_user(((const struct account_def *)account)->name));
}

static const struct extra account_extras[] = {
    {"user", "string", "Set if it is one user's association with the parent.", account_user},
    {0},
};
const struct view account_view = {"Account", &account_schema, account_extras};

static json_t *reply_now(const void *reply)
{
    return json_integer(((const struct reply *)reply)->now);
}

static json_t *reply_role(const void *reply)
{
    return json_from_attr(schema_find(&reply_schema, "role"), reply);
}

static json_t *reply_settings(const void *reply)
{
    return json_from_attr(schema_find(&reply_schema, "settings"), reply);
}

static json_t *reply_queues(const void *reply)
{
    return json_from_attr(schema_find(&reply_schema, "queues"), reply);
}

static const struct extra cluster_extras[] = {
    {"now", "integer", "The server's time.", reply_now},
    {"role", "string", "The caller's: user, operator or manager.", reply_role},
    {"server", "object", "Its settings, and its tally of jobs.", reply_settings, &settings_schema},
    {"queues", "array", "Likewise.", reply_queues, &queue_schema},
    {0},
};
const struct view cluster_view = {"Cluster", NULL, cluster_extras};

const struct view token_view = {"Token", &api_token_schema, .omitted = "hash"};
const struct view event_view = {"Event", &feed_item_schema};

static bool has_field(const struct selection *selection, const char *name)
{
    bool found = false;
    VEC_EACH (attr, &selection->attrs)
        found = found || text_equal((*attr)->name, name);
    VEC_EACH (extra, &selection->extras)
        found = found || text_equal((*extra)->name, name);
    return found;
}

bool selection_make(struct selection *selection, const struct view *view,
                    const struct strings *names, struct error *err)
{
    *selection = (struct selection){0};
    for (size_t i = 0; view->schema && i < view->schema->count; i++) {
        const struct attr *attr = &view->schema->attrs[i];
        if (names->count ? strings_contain(names, attr->name)
                         : !text_equal(attr->name, view->omitted))
            *VEC_ADD(&selection->attrs) = attr;
    }
    for (const struct extra *extra = view->extras; extra && extra->name; extra++)
        if (extra->get && (!names->count || strings_contain(names, extra->name)))
            *VEC_ADD(&selection->extras) = extra;
    VEC_EACH (name, names)
        if (!has_field(selection, *name))
            return FAIL(err, ERR_USAGE, "%s has no field '%.40s': see /api/v1/openapi.json",
                        view->name, *name);
    return true;
}

void selection_free(struct selection *selection)
{
    VEC_FREE(&selection->attrs);
    VEC_FREE(&selection->extras);
}

json_t *selection_apply(const struct selection *selection, const void *object)
{
    json_t *value = json_object();
    VEC_EACH (attr, &selection->attrs)
        json_object_set_new_nocheck(value, (*attr)->name, json_from_attr(*attr, object));
    VEC_EACH (extra, &selection->extras)
        json_object_set_new_nocheck(value, (*extra)->name, (*extra)->get(object));
    return value;
}
