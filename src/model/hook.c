#include "model/hook.h"

enum { DAY = 86400 };

const char *const hook_event_words[] = {
    "queuejob",          "postqueuejob",
    "modifyjob",         "modifyvnode",
    "management",        "resvsub",
    "modifyresv",        "movejob",
    "jobobit",           "runjob",
    "periodic",          "resv_confirm",
    "resv_begin",        "resv_end",
    "execjob_begin",     "execjob_prologue",
    "execjob_epilogue",  "execjob_preterm",
    "execjob_end",       "exechost_periodic",
    "execjob_launch",    "exechost_startup",
    "execjob_attach",    "execjob_resize",
    "execjob_abort",     "execjob_postsuspend",
    "execjob_preresume", NULL,
};
const char *const hook_ending_words[] = {"accepted", "rejected", "failed", "timed_out", NULL};

const char *const hook_kind_words[] = {"python", "executable", "slurm", NULL};
static const char *const user_words[] = {"pbsadmin", "pbsuser", NULL};
static const char *const fail_action_words[] = {"offline_vnodes", "clear_vnodes_upon_recovery",
                                                "scheduler_restart_cycle", NULL};

static const struct attr file_attrs[] = {
    {ATTR(struct hook_file, 1, hash, TEXT)},
    {ATTR(struct hook_file, 2, bytes, BYTES)},
    {ATTR(struct hook_file, 3, suffix, TEXT)},
};
const struct schema hook_file_schema = SCHEMA("file", struct hook_file, file_attrs);

#define HOOK(number, field, kind) ATTR(struct hook, number, field, kind)
#define SETTABLE(number, field, kind) HOOK(number, field, kind), .setter = ROLE_MANAGER

static const struct attr hook_attrs[] = {
    {HOOK(1, name, TEXT)},
    {SETTABLE(2, enabled, BOOL), .initial = true},
    {SETTABLE(3, event, FLAGS), .words = hook_event_words},
    {SETTABLE(4, user, ENUM), .words = user_words},
    {SETTABLE(5, alarm, INT), .initial = 30, .min = 1, .max = INT64_C(30) * DAY},
    {SETTABLE(6, freq, INT), .initial = 120, .min = 1, .max = INT64_C(366) * DAY},
    {SETTABLE(7, order, INT), .initial = 1, .min = 1, .max = 1000},
    {SETTABLE(8, debug, BOOL)},
    {SETTABLE(9, fail_action, FLAGS), .words = fail_action_words},
    {HOOK(10, kind, ENUM), .words = hook_kind_words},
    {HOOK(11, script, OBJECT), .schema = &hook_file_schema},
    {HOOK(12, config, OBJECT), .schema = &hook_file_schema},
};
const struct schema hook_schema = SCHEMA("hook", struct hook, hook_attrs);

static const struct attr job_edits_attrs[] = {
    {ATTR(struct job_edits, 1, job, OBJECT), .schema = &job_schema},
    {ATTR(struct job_edits, 2, changed, STRINGS)},
    {ATTR(struct job_edits, 3, context, BYTES)},
    {ATTR(struct job_edits, 4, used, STRINGS)},
    {ATTR(struct job_edits, 5, rerun, BOOL)},
    {ATTR(struct job_edits, 6, remove, BOOL)},
};
const struct schema job_edits_schema = SCHEMA("job's edits", struct job_edits, job_edits_attrs);

static const struct attr node_edits_attrs[] = {
    {ATTR(struct node_edits, 1, node, TEXT)},
    {ATTR(struct node_edits, 2, edits, OBJECTS), .schema = &edit_schema},
};
const struct schema node_edits_schema = SCHEMA("node's edits", struct node_edits, node_edits_attrs);

#define RESULT(number, field, kind) ATTR(struct hook_result, number, field, kind)

static const struct attr result_attrs[] = {
    {RESULT(1, hook, TEXT)},
    {RESULT(2, event, ENUM), .words = hook_event_words},
    {RESULT(3, job_id, INT)},
    {RESULT(4, run, INT)},
    {RESULT(5, serial, INT)},
    {RESULT(6, ending, ENUM), .words = hook_ending_words},
    {RESULT(7, message, TEXT)},
    {RESULT(8, detail, TEXT)},
    {RESULT(9, log, STRINGS)},
    {RESULT(10, elapsed_us, INT), .max = INT64_C(1) << 42},
    {RESULT(11, edits, OBJECT), .schema = &job_edits_schema},
    {RESULT(12, jobs, OBJECTS), .schema = &job_edits_schema},
    {RESULT(13, nodes, OBJECTS), .schema = &node_edits_schema},
    {RESULT(14, reservation, OBJECTS), .schema = &edit_schema},
    {RESULT(15, relaunch, BOOL)},
    {RESULT(16, progname, TEXT)},
    {RESULT(17, argv, STRINGS)},
    {RESULT(18, env, STRINGS)},
    {RESULT(19, missing, STRINGS)},
    {RESULT(20, summary, STRINGS)},
};
const struct schema hook_result_schema = SCHEMA("hook's result", struct hook_result, result_attrs);

#define STAT(number, field, kind) ATTR(struct hook_stat, number, field, kind)

static const struct attr stat_attrs[] = {
    {STAT(1, hook, TEXT)},        {STAT(2, event, ENUM), .words = hook_event_words},
    {STAT(3, calls, INT)},        {STAT(4, rejects, INT)},
    {STAT(5, failures, INT)},     {STAT(6, timeouts, INT)},
    {STAT(7, total_micros, INT)}, {STAT(8, most_micros, INT)},
    {STAT(9, failed_at, TIME)},   {STAT(10, failure, TEXT)},
};
const struct schema hook_stat_schema = SCHEMA("hook's figures", struct hook_stat, stat_attrs);

bool hook_is_on(const struct hook *hook, unsigned events)
{
    return hook->enabled && hook->script.hash && (hook->event & events);
}

bool hooks_have(const struct hooks *hooks, unsigned events)
{
    VEC_EACH (hook, hooks)
        if (hook_is_on(hook, events))
            return true;
    return false;
}

struct hook *hook_named(const struct hooks *hooks, const char *name)
{
    VEC_EACH (hook, hooks)
        if (text_equal(hook->name, name))
            return hook;
    return NULL;
}

bool hook_suffix_is_valid(const char *suffix)
{
    static const char *const suffixes[] = {".json", ".ini", ".py", ".txt", ".xml"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (text_equal(suffix, suffixes[i]))
            return true;
    return false;
}

void hooks_free(struct hooks *hooks)
{
    VEC_EACH (hook, hooks)
        object_free(&hook_schema, hook);
    VEC_FREE(hooks);
}

static void add_used(struct resources *used, const struct resource *more)
{
    const struct resource *before = resources_find(used, more->name);
    struct resource sum;
    if (before && !resource_type_is_number(more->type))
        return;
    object_copy(&resource_schema, &sum, more);
    if (before) {
        struct buf text = {0};
        sum.amount = MIN_OF(sum.amount + before->amount, INT64_MAX / 2);
        resource_format_amount(sum.type, sum.amount, &text);
        text_give(&sum.text, buf_take(&text));
    }
    resources_put(used, sum);
}

void run_used_by_hooks(const struct run *run, struct resources *used)
{
    VEC_EACH (part, &run->parts)
        VEC_EACH (resource, &part->hooks.used)
            add_used(used, resource);
}

void hook_results_free(struct hook_results *results)
{
    VEC_EACH (result, results)
        object_free(&hook_result_schema, result);
    VEC_FREE(results);
}

bool hook_result_is_plain(const struct hook_result *result)
{
    return result->ending == ENDING_ACCEPTED && job_edits_are_empty(&result->edits) &&
           !result->jobs.count && !result->nodes.count && !result->reservation.count;
}

void job_edits_apply(const struct job_edits *edits, struct job *job)
{
    VEC_EACH (name, &edits->changed) {
        const struct attr *attr = schema_find(&job_schema, *name);
        if (attr)
            attr_copy(attr, job, &edits->job);
    }
    if (edits->job.values.given)
        attr_copy(schema_find(&job_schema, "values"), job, &edits->job);
}

bool job_edits_are_empty(const struct job_edits *edits)
{
    return !edits->changed.count && !edits->context.size && !edits->used.count && !edits->rerun &&
           !edits->remove;
}
