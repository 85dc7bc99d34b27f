#include "cli/pbs/job_status.h"

#include <inttypes.h>

#include "base/units.h"
#include "cli/pbs/depend.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/values.h"
#include "cli/shared/yielding.h"

static const struct ending {
    const char *words;
    int substate;
} endings[] = {
    [OUTCOME_NONE] = {"finished", 92},
    [OUTCOME_COMPLETED] = {"finished", 92},
    [OUTCOME_FAILED] = {"failed", 93},
    [OUTCOME_CANCELLED] = {"terminated", 91},
    [OUTCOME_TIMEOUT] = {"exceeded resource walltime", 93},
    [OUTCOME_OUT_OF_MEMORY] = {"exceeded resource mem", 93},
    [OUTCOME_LAUNCH_FAILED] = {"could not be started", 93},
    [OUTCOME_NODE_FAILED] = {"lost a node", 93},
    [OUTCOME_REQUEUED] = {"terminated", 91},
    [OUTCOME_PREEMPTED] = {"terminated", 91},
    [OUTCOME_START_FAILED] = {"could not be started", 93},
};

static const struct ending *ending_of(const struct job *job)
{
    static const struct ending out_of_cput = {"exceeded resource cput", 93};
    if (pbs_ran_out_of_cput(job, &job->run))
        return &out_of_cput;
    return &endings[job->run.outcome < COUNT_OF(endings) ? job->run.outcome : OUTCOME_FAILED];
}

unsigned job_holds(const struct job *job)
{
    return job->holds | (depend_holds(job) ? HOLD_SYSTEM : 0U);
}

static char waiting_letter(const struct job *job, int64_t now)
{
    if (job_holds(job))
        return 'H';
    if (job_is_array(job) && job->run.started)
        return 'B';
    return (char)(job->begin > now ? 'W' : 'Q');
}

char job_letter(const struct job *job, int64_t now)
{
    switch (job->state) {
    case JOB_PENDING: return waiting_letter(job, now);
    case JOB_RUNNING: return job_is_suspended(job) ? 'S' : 'R';
    /* Clients take E as the end, so a job that will run again never shows it. */
    case JOB_ENDING: return job->run.requeue ? 'R' : 'E';
    default: return job->array.id && job->array.live ? 'X' : 'F';
    }
}

/* A task of which only its array has a record. */
static bool is_made_up(const struct job *job)
{
    return job->id == job->array.id;
}

int job_substate(const struct job *job, int64_t now)
{
    switch (job_letter(job, now)) {
    case 'Q': return 10;
    case 'H': return depend_holds(job) ? 22 : 20;
    case 'B': return 70;
    case 'W': return 30;
    case 'R': return 42;
    case 'S': return job->run.yielding.keeper == KEEPER_NONE ? 45 : 43;
    case 'E': return 51;
    default: return ending_of(job)->substate;
    }
}

bool job_exit_status(const struct job *job, int64_t *status)
{
    const struct run *run = &job->run;
    bool summary = job_is_array(job) ? run->started != 0 : is_made_up(job);
    if (job->state != JOB_FINISHED || (run->parts.count == 0 && !summary))
        return false;
    *status = summary ? run->outcome != OUTCOME_COMPLETED : pbs_exit_of(job, run);
    return true;
}

static void describe_wait(const struct job *job, struct buf *out)
{
    if (job->reason == REASON_NONE || job->reason == REASON_HELD)
        return;
    bool never = job->reason == REASON_TOO_FEW_NODES || job->reason == REASON_TOO_LARGE ||
                 job->reason == REASON_DEPENDENCY_FAILED;
    bool refused = job->reason == REASON_HOOK && !job->hooks.screening;
    if (job->reason_text)
        buf_printf(out, "%s: %s%s", never ? "Can Never Run" : "Not Running",
                   refused ? "PBS Error: " : "", job->reason_text);
    const struct runs *earlier = &job->earlier_runs;
    if (job->start_failures && earlier->count && earlier->items[earlier->count - 1].copy_failed)
        buf_printf(out, "; %s", text_or(earlier->items[earlier->count - 1].note, ""));
}

static void describe_yielding(const struct job *job, const char *lead, struct buf *out)
{
    struct buf words = {0};
    yielding_format(&job->run, &words);
    if (words.size)
        buf_printf(out, "%s%s", lead, words.data);
    buf_free(&words);
}

static void describe_end(const struct job *job, struct buf *out)
{
    const struct run *run = &job->run;
    buf_printf(out, "%s %s", run->started ? " and" : "Job never ran and was",
               ending_of(job)->words);
    if (run->stopped_by.user &&
        (run->outcome == OUTCOME_CANCELLED || run->outcome == OUTCOME_PREEMPTED))
        buf_printf(out, " by %s@%s", run->stopped_by.user, text_or(run->stopped_by.host, ""));
    if (run->outcome == OUTCOME_PREEMPTED)
        describe_yielding(job, ": ", out);
    else if (run->note)
        buf_printf(out, ": %s", run->note);
}

void job_comment(const struct job *job, struct buf *out)
{
    if (job->state != JOB_FINISHED && job->holds && job->held_by) {
        if (job->holds & HOLD_SYSTEM && job->start_failures > 1)
            buf_add_text(out, "job held, too many failed attempts to run. ");
        buf_printf(out, "Job held by %s on ", job->held_by);
        pbs_date_format(job->held_at, out);
        return;
    }
    if (job->state == JOB_FINISHED && is_made_up(job)) {
        buf_add_text(out, "Subjob finished");
        return;
    }
    if (job_is_array(job) && job->run.started) {
        buf_add_text(out, "Job Array Began at ");
        pbs_date_format_brief(job->run.started, out);
    } else if (job->state == JOB_PENDING) {
        describe_wait(job, out);
    } else if (job_is_suspended(job) && job->run.yielding.keeper == KEEPER_NONE) {
        describe_yielding(job, "Not Running: ", out);
    } else if (job->run.parts.count) {
        buf_add_text(out, "Job run at ");
        pbs_date_format_brief(job->run.started, out);
        buf_add_text(out, " on ");
        pbs_exec_vnode(job, &job->run.parts, out);
        if (job->state != JOB_FINISHED && !job_is_suspended(job))
            describe_yielding(job, " and is ", out);
    }
    if (job->state == JOB_FINISHED)
        describe_end(job, out);
}

int64_t job_cpu_seconds(const struct job *job)
{
    struct usage usage = run_usage(&job->run);
    return (usage.user_ms + usage.system_ms) / 1000;
}

int64_t array_ended_count(const struct job *job)
{
    return spans_size(&job->array.all) - spans_size(&job->array.waiting) - job->array.live;
}
