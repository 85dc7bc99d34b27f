/* Counting the runs of hooks, and putting their results in words. */

#include <stdlib.h>
#include <string.h>

#include "core/hook_state.h"
#include "core/jobs.h"

enum { MESSAGE_LIMIT = 1024, DETAIL_LIMIT = 4096 };

static bool failed(const struct hook_result *result)
{
    return result->ending == ENDING_FAILED || result->ending == ENDING_TIMED_OUT;
}

char *hook_describe(const struct hook_result *result)
{
    static const char *const verbs[] = {"accepted", "rejected", "failed", "timed out"};
    const char *message = text_or(result->message, "");
    return text_format("%s hook %s %s%s%.*s", hook_event_words[result->event],
                       text_or(result->hook, ""), verbs[result->ending], *message ? ": " : "",
                       MESSAGE_LIMIT, message);
}

/* With the end of the traceback, which has the cause. */
static char *describe_fully(const struct hook_result *result)
{
    const char *detail = text_or(result->detail, "");
    size_t size = strlen(detail);
    char *text = hook_describe(result);
    if (size && failed(result))
        text_give(&text, text_format("%s\n%s", text, detail + size - MIN_OF(size, DETAIL_LIMIT)));
    return text;
}

bool hook_refusal(const struct hook_result *result, struct error *err)
{
    const char *hook = text_or(result->hook, "");
    if (result->ending == ENDING_TIMED_OUT)
        return FAIL_ABOUT(err, ERR_HOOK_TIMED_OUT, hook,
                          "the site's hook %s took too long: tell the cluster's admin", hook);
    if (result->ending == ENDING_FAILED)
        return FAIL_ABOUT(err, ERR_HOOK_FAILED, hook,
                          "the site's hook %s failed: tell the cluster's admin", hook);
    enum error_code code = result->event == HOOK_EXECJOB_PRETERM ? ERR_STOP_REFUSED : ERR_HOOK;
    if (result->message && *result->message)
        return FAIL_ABOUT(err, code, hook, "%s", result->message);
    return FAIL_ABOUT(err, code, hook, "%s request rejected by '%s'",
                      hook_event_words[result->event], hook);
}

static struct hook_stat *stat_for(struct hooking *hooking, const struct hook_result *result)
{
    VEC_EACH (stat, &hooking->stats)
        if (stat->event == result->event && text_equal(stat->hook, result->hook))
            return stat;
    struct hook_stat *stat = objects_add(&hook_stat_schema, &hooking->stats);
    stat->hook = text_copy(result->hook);
    stat->event = result->event;
    return stat;
}

static void count(struct core *core, const struct hook_result *result)
{
    struct hook_stat *stat = stat_for(core->hooking, result);
    stat->calls++;
    stat->rejects += result->ending == ENDING_REJECTED;
    stat->failures += result->ending == ENDING_FAILED;
    stat->timeouts += result->ending == ENDING_TIMED_OUT;
    stat->total_micros += result->elapsed_us;
    stat->most_micros = MAX_OF(stat->most_micros, result->elapsed_us);
    if (failed(result)) {
        stat->failed_at = core->now;
        text_give(&stat->failure, describe_fully(result));
    }
}

void hook_forget_stats(struct core *core, const char *hook)
{
    struct hook_stats *stats = &core->hooking->stats;
    for (size_t i = stats->count; i-- > 0;) {
        if (!hook || text_equal(stats->items[i].hook, hook)) {
            object_free(&hook_stat_schema, &stats->items[i]);
            VEC_REMOVE(stats, i);
        }
    }
    if (!stats->count)
        VEC_FREE(stats);
}

/* A job that has finished returns to memory until that is stored. */
static struct live_job *recall(struct core *core, const struct job *job)
{
    struct live_job *live = job_find(core, job->id);
    struct job copy;
    if (live)
        return live;
    object_copy(&job_schema, &copy, job);
    return job_add(core, &copy);
}

/* A job that is refused again and again has it in its history once. */
static void record(struct core *core, const struct job *job, const struct hook_result *result)
{
    const struct incidents *past = &job->incidents;
    char *text = describe_fully(result);
    if (!past->count || !text_equal(past->items[past->count - 1].text, text)) {
        struct live_job *live = recall(core, job);
        job_record(core, live, (struct incident){.kind = INCIDENT_HOOK, .text = text});
        job_changed(core, live);
    }
    free(text);
}

bool hook_result_makes_history(const struct hook_result *result)
{
    /* A user's request that is refused is no event in the life of the job. */
    bool refused_request = result->ending == ENDING_REJECTED &&
                           (result->event == HOOK_MODIFYJOB || result->event == HOOK_MOVEJOB);
    return result->job_id && result->ending != ENDING_ACCEPTED && !refused_request;
}

void hook_note_result(struct core *core, const struct event *event,
                      const struct hook_result *result)
{
    if (hook_named(&core->hooking->hooks, result->hook))
        count(core, result);
    if (!hook_result_makes_history(result))
        return;
    const struct job *job = call_find_job(&(struct call){core, event}, result->job_id);
    if (job)
        record(core, job, result);
}
