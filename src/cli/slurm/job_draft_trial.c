/* --test-only: when and where a job would start, and whom it would preempt. */

#include <inttypes.h>

#include "cli/shared/client.h"
#include "cli/shared/submission.h"
#include "cli/shared/yielding.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_draft.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/times.h"
#include "command/report.h"

#define NO_ALLOCATION "allocation failure: "

static void report_victims(const struct job *job)
{
    const struct claim *claim = &job->claim;
    struct buf text = {0};
    bool must_leave = false;
    VEC_EACH (victim, &claim->victims) {
        buf_separate(&text, ",");
        buf_printf(&text, "%" PRId64, victim->job);
    }
    if (text.size)
        inform("  Preempts: %s", text.data);
    VEC_EACH (victim, &claim->victims) {
        buf_clear(&text);
        victim_format(victim, &text);
        inform("    %s", text.data);
        must_leave |= victim->method == METHOD_GRACEFUL || victim->method == METHOD_CHECKPOINT;
    }
    if (claim->victims.count > 1) {
        buf_clear(&text);
        core_hours_format(claim_lost(claim), &text);
        inform("  Lost in all: %s", text.data);
    }
    if (must_leave)
        inform("  It starts only when they have finished or been saved, which takes time");
    if (claim->victims.count && job_is_array(job))
        inform("  That is for its first task, and others may preempt more");
    buf_free(&text);
}

/* Without an estimate, there is only the server's word on what the job would wait for. */
static int report_trial(const struct reply *reply)
{
    const struct job *job = reply->jobs.items;
    const struct row row = job_row(reply, job);
    struct buf text = {0};
    bool never = job->reason == REASON_TOO_LARGE || job->reason == REASON_TOO_FEW_NODES;
    int64_t cpus = 0;
    VEC_EACH (part, &job->estimate.parts)
        cpus += part_asked_cpus(part, &job->demand);
    if (never) {
        report(NO_ALLOCATION "Requested node configuration is not available");
        return complain("%s", text_or(job->reason_text, ""));
    }
    if (!job->estimate.start) {
        inform("Job %" PRId64 " has no start time yet: %s", job->id, text_or(job->reason_text, ""));
        return 0;
    }
    date_format(job->estimate.start, &text);
    buf_printf(&text, " using %" PRId64 " processors on nodes ", cpus);
    job_planned_nodes(&row, &text);
    buf_add_text(&text, " in partition ");
    job_partition(&row, &text);
    inform("Job %" PRId64 " to start at %s", job->id, buf_text(&text));
    buf_free(&text);
    return 0;
}

int job_draft_try(struct job_draft *draft)
{
    struct reply reply;
    draft->request.kind = REQUEST_TRY;
    bool ok = submission_send(&draft->request, &draft->context, &reply) && reply.jobs.count;
    const char *words = demand_refusal_words(&draft->request.job.demand, &reply.error);
    if (!ok) {
        report(NO_ALLOCATION "%s", text_or(words, refusal_words(&reply.error)));
        refusal_explain(&reply.error);
    }
    int status = ok ? report_trial(&reply) : 1;
    if (status == 0)
        report_victims(reply.jobs.items);
    reply_free(&reply);
    return status;
}
