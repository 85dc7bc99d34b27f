/* Deciding, on the loop, which of a request's values are stored and who may give them. */

#include <stdlib.h>
#include <string.h>

#include "base/ranges.h"
#include "base/units.h"
#include "core/access.h"
#include "core/array.h"
#include "core/jobs.h"
#include "server/value_state.h"

/* The memory that a job's short strings may take, and what each costs besides its characters. */
enum { RECORD_BUDGET = 4096, OVERHEAD = 96 };

static const struct core *core_of(const struct values *values)
{
    return engine_core(values->daemon->engine);
}

static bool rules_compare(const struct job_rules *rules, const char *name)
{
    return resources_find(&rules->resources_max, name) ||
           resources_find(&rules->resources_min, name) ||
           resources_find(&rules->resources_available, name);
}

/* Whether the scheduler can do without the resource's values. */
static bool can_store(const struct cluster *cluster, const struct resource_def *def)
{
    bool compared = rules_compare(&cluster->settings.rules, def->name);
    VEC_EACH (queue, &cluster->queues)
        compared = compared || rules_compare(&(*queue)->queue.rules, def->name);
    return resource_def_is_storable(def) && !compared;
}

static struct upload *find_upload(struct values *values, int64_t link, bool take)
{
    VEC_EACH (each, &values->uploads) {
        struct upload *upload = *each;
        if (upload->link != link)
            continue;
        if (take)
            VEC_REMOVE(&values->uploads, (size_t)(each - values->uploads.items));
        return upload;
    }
    return NULL;
}

static void start(struct upload *upload, void (*work)(struct task *), void (*done)(struct task *))
{
    upload->task.work = work;
    upload->task.done = done;
    upload->busy = true;
    task_start(&upload->values->tasks, &upload->task);
}

static void on_stored(struct task *task)
{
    struct upload *upload = CONTAINER_OF(task, struct upload, task);
    upload->busy = false;
    if (upload->orphaned)
        upload_free(upload);
    else
        peers_resume(upload->values->daemon, upload->link);
}

static bool check_room(const struct values *values, size_t size, struct error *err)
{
    return !daemon_disk_is_full(values->daemon, size) ||
           FAIL(err, ERR_STORE,
                "the server's disk is nearly full, so it takes no large value: tell its admin");
}

static bool take_arrived(struct upload *upload, const struct identity *caller, const char *name)
{
    const struct core *core = core_of(upload->values);
    struct error *err = &upload->task.error;
    const struct resource_def *def =
        resource_def_find(&core->cluster.resources, name, RESOURCE_OF_JOB, err);
    if (!def || !resource_def_permits(def, access_role(core, caller) >= ROLE_OPERATOR, err) ||
        !check_room(upload->values, upload->arriving.size, err))
        return false;
    if (!can_store(&core->cluster, def))
        return record_value_refuse(name, err);
    /* Not buf_take(), which would copy it all on the loop. */
    *VEC_ADD(&upload->texts) =
        (struct resource){text_copy(name), 0, upload->arriving.data, def->type};
    upload->arriving = (struct buf){0};
    return true;
}

bool values_receive(struct values *values, int64_t link, const struct identity *caller,
                    const struct piece *piece)
{
    struct upload *upload = find_upload(values, link, false);
    const struct buf *bytes = &piece->bytes;
    const char *name = text_or(piece->name, "");
    if (!upload)
        upload = *VEC_ADD(&values->uploads) = upload_new(values, link);
    struct error *err = &upload->task.error;
    bool ok = err->code == ERR_NONE &&
              value_size_check(name, upload->arriving.size + bytes->size, err) &&
              (strlen(buf_text(bytes)) == bytes->size ||
               FAIL_ABOUT(err, ERR_BAD_VALUE, name, "a value cannot hold a NUL: encode it"));
    if (ok)
        buf_add(&upload->arriving, buf_text(bytes), bytes->size);
    if (!ok || !piece->last || !take_arrived(upload, caller, name))
        return false;
    start(upload, upload_store, on_stored);
    return true;
}

bool values_are_storing(struct values *values, int64_t link)
{
    const struct upload *upload = find_upload(values, link, false);
    return upload && upload->busy;
}

void values_hang_up(struct values *values, int64_t link)
{
    struct upload *upload = find_upload(values, link, true);
    if (upload && upload->busy)
        upload->orphaned = true;
    else if (upload)
        upload_free(upload);
}

/* The job that an alter is for, if the caller may change it. The core refuses any other. */
static const struct job *altered_job(const struct core *core, const struct identity *caller,
                                     const struct request *request)
{
    const struct job_ref *target = request->targets.items;
    if (request->targets.count == 0 || target->id <= 0 || target->id == INT64_MAX)
        return NULL;
    const struct live_job *job = job_find(core, target->id);
    int64_t index;
    if (job && target->tasks && number_parse(target->tasks, &index) && array_task(job, index))
        job = array_task(job, index);
    bool allowed = job && access_to_job(access_role(core, caller), caller, &job->job) != ROLE_NONE;
    return allowed ? &job->job : NULL;
}

/* The core would ask this too, but does not see what is stored. */
static bool check_permitted(const struct core *core, const struct identity *caller,
                            const struct request *request, const struct job *old, struct error *err)
{
    bool is_operator = access_role(core, caller) >= ROLE_OPERATOR;
    VEC_EACH (given, &request->job.demand.resources) {
        const struct resource_def *def = resource_def_named(&core->cluster.resources, given->name);
        const struct resource *had = old ? demand_find(&old->demand, given->name) : NULL;
        if (def && resource_def_is_storable(def) && !(had && text_equal(had->text, given->text)) &&
            !resource_def_permits(def, is_operator, err))
            return false;
    }
    return true;
}

/* Moves what does not fit the record to the upload, and notes what takes a stored value's place. */
static size_t divide(const struct cluster *cluster, struct resources *list,
                     const struct stored_values *base, struct upload *upload)
{
    size_t kept = 0;
    size_t spent = 0;
    size_t moved = 0;
    VEC_EACH (given, list) {
        const struct resource_def *def = resource_def_named(&cluster->resources, given->name);
        size_t size = strlen(text_or(given->text, ""));
        bool fits = size == 0 || (size <= SHORT_VALUE && spent < RECORD_BUDGET);
        if (def && stored_values_have(base, def))
            strings_add(&upload->dropped, def->name);
        if (def && !fits && can_store(cluster, def)) {
            given->type = def->type;
            *VEC_ADD(&upload->texts) = *given;
            moved += size;
            continue;
        }
        spent += def && resource_def_is_storable(def) ? size + strlen(def->name) + OVERHEAD : 0;
        list->items[kept++] = *given;
    }
    list->count = kept;
    return moved;
}

static bool describe_set(struct upload *upload, struct error *err)
{
    struct stored_values *values = &upload->request.job.values;
    struct ints numbers = {0};
    if (!upload->values->daemon->engine)
        return FAIL(err, ERR_STORE, "the server lost its store for a moment: try again");
    const struct resource_defs *defs = &core_of(upload->values)->cluster.resources;
    bool ok = true;
    VEC_EACH (entry, &upload->set.entries) {
        const struct resource_def *def =
            ok ? resource_def_find(defs, entry->name, RESOURCE_OF_JOB, err) : NULL;
        ok = def;
        if (ok)
            *VEC_ADD(&numbers) = def->number;
        resources_remove(&upload->request.job.demand.resources, entry->name);
    }
    ranges_normalise(&numbers);
    spans_set(&values->defs, &numbers);
    VEC_FREE(&numbers);
    text_set(&values->set, upload->key);
    values->bytes = (int64_t)upload->bytes;
    values->given = true;
    return ok;
}

static void finish(struct upload *upload)
{
    const struct error *err = &upload->task.error;
    upload->done(upload->context, &upload->request, err->code == ERR_NONE ? NULL : err);
    upload_free(upload);
}

static void on_published(struct task *task)
{
    struct upload *upload = CONTAINER_OF(task, struct upload, task);
    if (task->error.code == ERR_NONE)
        describe_set(upload, &task->error);
    finish(upload);
}

/* Whether the request needs a new set. `base` may be its own. */
static bool plan_set(struct upload *upload, const struct stored_values *base)
{
    struct job *job = &upload->request.job;
    size_t moved = divide(&core_of(upload->values)->cluster, &job->demand.resources, base, upload);
    if (!moved && !upload->dropped.count && !upload->set.entries.count)
        return false;
    upload->base = text_copy(base->set);
    text_give(&job->values.replaces, text_copy(base->given ? base->replaces : base->set));
    return check_room(upload->values, moved, &upload->task.error);
}

static bool prepare(struct upload *upload, const struct identity *caller, bool from_command)
{
    const struct core *core = core_of(upload->values);
    const struct request *request = &upload->request;
    const struct stored_values *given = &request->job.values;
    struct error *err = &upload->task.error;
    bool is_alter = request->kind == REQUEST_ALTER;
    const struct job *old = is_alter ? altered_job(core, caller, request) : NULL;
    if (is_alter ? !old || !strings_contain(&request->changed, "demand")
                 : request->kind != REQUEST_SUBMIT && request->kind != REQUEST_TRY)
        return false;
    return err->code == ERR_NONE &&
           (!from_command || check_permitted(core, caller, request, old, err)) &&
           plan_set(upload, old && !given->given ? &old->values : given);
}

static void take_in(struct values *values, int64_t link, const struct identity *caller,
                    struct request *request, bool from_command, values_done *done, void *context)
{
    struct upload *upload = find_upload(values, link, true);
    if (!upload)
        upload = upload_new(values, link);
    upload->request = *request;
    upload->done = done;
    upload->context = context;
    object_init(&request_schema, request);
    if (prepare(upload, caller, from_command))
        start(upload, upload_publish, on_published);
    else
        finish(upload);
}

/* Naming a hash gives no one the values behind it. */
void values_admit(struct values *values, int64_t link, const struct identity *caller,
                  struct request *request, values_done *done, void *context)
{
    object_free(&stored_values_schema, &request->job.values);
    take_in(values, link, caller, request, true, done, context);
}

void values_intake(struct values *values, int64_t link, const struct identity *caller,
                   struct request *request, values_done *done, void *context)
{
    take_in(values, link, caller, request, false, done, context);
}

struct edit_intake {
    struct job_edits *edits;
    edits_done *done;
    void *context;
};

static void on_edits_taken(void *context, struct request *request, const struct error *err)
{
    struct edit_intake intake = *(struct edit_intake *)context;
    free(context);
    if (!err && request->job.values.given) {
        attr_copy(schema_find(&job_schema, "demand"), &intake.edits->job, &request->job);
        attr_copy(schema_find(&job_schema, "values"), &intake.edits->job, &request->job);
    }
    intake.done(intake.context, err);
}

void values_intake_edits(struct values *values, const struct stored_values *base,
                         struct job_edits *edits, edits_done *done, void *context)
{
    object_free(&stored_values_schema, &edits->job.values);
    if (!strings_contain(&edits->changed, "demand")) {
        done(context, NULL);
        return;
    }
    struct edit_intake intake = {edits, done, context};
    struct upload *upload = upload_new(values, NO_LINK);
    upload->done = on_edits_taken;
    upload->context = mem_copy(&intake, sizeof intake);
    attr_copy(schema_find(&job_schema, "demand"), &upload->request.job, &edits->job);
    if (plan_set(upload, base))
        start(upload, upload_publish, on_published);
    else
        finish(upload);
}
