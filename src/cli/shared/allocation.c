#include "cli/shared/allocation.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "cli/shared/client.h"
#include "cli/shared/interrupts.h"
#include "cli/shared/submission.h"
#include "command/report.h"

enum { LONGEST_PAUSE_MS = 500 };

static void hear_reply(struct tie *tie, struct reply *reply)
{
    struct allocation *allocation = CONTAINER_OF(tie, struct allocation, tie);
    const struct job *job = reply->jobs.items;
    if (job) {
        object_free(&job_schema, &allocation->job);
        object_copy(&job_schema, &allocation->job, job);
    }
    allocation->error = reply->error;
    allocation->state = job && job->state == JOB_RUNNING ? ALLOCATION_GRANTED : ALLOCATION_OVER;
    if (allocation->state == ALLOCATION_OVER)
        tie_close(tie);
}

bool allocation_submit(struct allocation *allocation, struct request *request,
                       const struct context *context)
{
    struct reply reply;
    *allocation = (struct allocation){.tie.on_reply = hear_reply, .state = ALLOCATION_OVER};
    request_init(&allocation->tie.request, REQUEST_ATTEND);
    object_init(&job_schema, &allocation->job);
    request->job.no_script = true;
    request->job.rerunnable = false;
    bool ok = submission_send(request, context, &reply);
    allocation->error = reply.error;
    if (ok) {
        allocation->id = VEC_ADD(&allocation->tie.request.targets)->id = reply.job_id;
        allocation->server = text_copy(reply.server);
        allocation->cluster = text_copy(reply.cluster);
        allocation->state = ALLOCATION_WAITING;
    }
    if (ok && request->job.attended)
        tie_ask(&allocation->tie);
    reply_free(&reply);
    return ok;
}

/* The server tells nobody of the start of a job that is not attended. */
static int64_t look(struct allocation *allocation, int64_t began)
{
    struct reply reply;
    bool ok = client_get_job(allocation->id, &reply);
    if (ok ? reply.jobs.items[0].state != JOB_PENDING : reply.error.code != ERR_UNREACHABLE)
        hear_reply(&allocation->tie, &reply);
    reply_free(&reply);
    int64_t now = clock_steady_ms();
    return allocation->state == ALLOCATION_WAITING ? now + MIN_OF(1 + now - began, LONGEST_PAUSE_MS)
                                                   : now;
}

int allocation_await(struct allocation *allocation, int64_t deadline)
{
    int64_t began = clock_steady_ms();
    int number = 0;
    while (allocation->state == ALLOCATION_WAITING && clock_steady_ms() < deadline &&
           !(number = interrupts_take())) {
        int64_t look_at = allocation->tie.is_open ? NEVER : look(allocation, began);
        ties_wait(NULL, 0, MIN_OF(deadline, look_at));
    }
    return number;
}

bool allocation_is_queued(const struct allocation *allocation)
{
    struct reply reply;
    if (allocation->state != ALLOCATION_WAITING)
        return false;
    bool queued =
        !client_get_job(allocation->id, &reply) || reply.jobs.items[0].state == JOB_PENDING;
    reply_free(&reply);
    return queued;
}

/* Hanging up would cancel it too, but perhaps only after the user's next command. */
static void end(struct allocation *allocation, struct request *request)
{
    struct reply reply;
    if (allocation->state != ALLOCATION_OVER) {
        VEC_ADD(&request->targets)->id = allocation->id;
        if (!client_call(request, &reply) && reply.error.code == ERR_UNREACHABLE)
            report("%s: job %" PRId64 " could not be ended: %s", program_invocation_short_name,
                   allocation->id, reply.error.text);
        reply_free(&reply);
    }
    request_free(request);
    allocation->state = ALLOCATION_OVER;
    tie_close(&allocation->tie);
}

void allocation_cancel(struct allocation *allocation)
{
    struct request request;
    request_init(&request, REQUEST_CANCEL);
    /* Whoever cancels wants to be gone. The server ends a job that nobody comes back to. */
    if (tie_is_lost(&allocation->tie))
        allocation->state = ALLOCATION_OVER;
    end(allocation, &request);
}

void allocation_release(struct allocation *allocation, const struct step *result)
{
    struct request request;
    request_init(&request, REQUEST_RELINQUISH);
    request.step.exit_code = result->exit_code;
    request.step.exit_signal = result->exit_signal;
    request.step.outcome = result->outcome;
    end(allocation, &request);
}

void allocation_free(struct allocation *allocation)
{
    tie_free(&allocation->tie);
    object_free(&job_schema, &allocation->job);
    free(allocation->server);
    free(allocation->cluster);
}
