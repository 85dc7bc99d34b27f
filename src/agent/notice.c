#include "agent/notice.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/units.h"

void notice_file(const struct yield_order *wish, bool saving, struct buf *out)
{
    enum method method = wish->eviction ? wish->eviction : wish->restraint;
    if (saving && !wish->eviction)
        buf_add_text(out, "cause=periodic\nmethod=checkpoint\njob=0\ndeadline=0\n");
    else if (method)
        buf_printf(out, "cause=%s\nmethod=%s\njob=%" PRId64 "\ndeadline=%" PRId64 "\n",
                   wish->job ? "preemption" : "request", method_words[method], wish->job,
                   wish->eviction ? wish->deadline : 0);
}

static void begin(const struct job *job, const char *node, struct buf *out)
{
    if (job->dialect == DIALECT_SLURM)
        buf_printf(out, "slurmstepd-%s: error: ", node);
    else
        buf_add_text(out, "=>> PBS: ");
}

static const char *slurm_cause(enum outcome outcome)
{
    switch (outcome) {
    case OUTCOME_TIMEOUT: return " DUE TO TIME LIMIT";
    case OUTCOME_NODE_FAILED: return " DUE TO NODE FAILURE";
    case OUTCOME_REQUEUED: return " DUE TO JOB REQUEUE";
    case OUTCOME_PREEMPTED: return " DUE TO PREEMPTION";
    default: return "";
    }
}

static void slurm_stopped(const struct job *job, const char *what, const char *node,
                          const struct stop_notice *stop, struct buf *out)
{
    char when[32];
    strftime(when, sizeof when, "%FT%T", &stop->when);
    begin(job, node, out);
    buf_printf(out, "*** %s ON %s CANCELLED AT %s%s ***\n", what, node, when,
               slurm_cause(stop->outcome));
}

void notice_step_stopped(const struct job *job, int64_t step, const char *node,
                         const struct stop_notice *stop, struct buf *out)
{
    char what[64];
    snprintf(what, sizeof what, "STEP %" PRId64 ".%" PRId64, job->id, step);
    if (job->dialect == DIALECT_SLURM)
        slurm_stopped(job, what, node, stop, out);
    else if (job->no_script)
        notice_stopped(job, node, stop, out);
}

void notice_stopped(const struct job *job, const char *node, const struct stop_notice *stop,
                    struct buf *out)
{
    if (job->dialect == DIALECT_SLURM) {
        char what[32];
        snprintf(what, sizeof what, "JOB %" PRId64, job->id);
        slurm_stopped(job, what, node, stop, out);
    } else if (stop->outcome == OUTCOME_TIMEOUT) {
        begin(job, node, out);
        buf_printf(out, "job killed: %s %" PRId64 " exceeded limit %" PRId64 "\n",
                   stop->of_cpu ? "cput" : "walltime", stop->elapsed, stop->walltime);
    } else if (stop->outcome == OUTCOME_PREEMPTED) {
        begin(job, node, out);
        buf_add_text(out, "job killed: preempted");
        if (stop->yielded_to)
            buf_printf(out, " by job %" PRId64, stop->yielded_to);
        buf_add_char(out, '\n');
    }
}

void notice_out_of_memory(const struct job *job, const char *node, int64_t kills, int64_t limit,
                          struct buf *out)
{
    begin(job, node, out);
    if (job->dialect == DIALECT_SLURM)
        buf_printf(out,
                   "Detected %" PRId64 " oom-kill event(s) in StepId=%" PRId64 ".batch: ", kills,
                   job->id);
    else
        buf_add_text(out, "job killed: oom-kill: ");
    buf_add_text(out, "mem exceeded limit ");
    size_format(limit, out);
    buf_add_char(out, '\n');
}

void notice_problem(const struct job *job, const char *node, const char *text, struct buf *out)
{
    begin(job, node, out);
    buf_add_printable(out, text);
    buf_add_char(out, '\n');
}
