#include "cli/pbs/interactive.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/pbs/errors.h"
#include "cli/pbs/pbsdsh_tasks.h"
#include "cli/shared/terminal.h"
#include "command/report.h"

int interactive_check(const struct job *job)
{
    if (job->array_indices) {
        report("qsub: interactive job can not be array job\nqsub: remove -I, or -J");
        return EXIT_USAGE;
    }
    if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
        return 0;
    report("qsub:\tstandard input and output must be a terminal for\n\tinteractive job submission");
    return EXIT_FAILURE;
}

PRINTF_LIKE(1) static void say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vprintf(format, args);
    va_end(args);
    fflush(stdout);
}

static int await_start(struct allocation *allocation, const char *id)
{
    say("qsub: waiting for job %s to start\n", id);
    if (allocation_await(allocation, NEVER)) {
        allocation_cancel(allocation);
        say("\nJob %s is being deleted\n", id);
        return EXIT_FAILURE;
    }
    if (allocation->state == ALLOCATION_GRANTED)
        return 0;
    if (allocation->error.code)
        return pbs_report(&allocation->error, id);
    report("qsub: job %s apparently deleted", id);
    if (allocation->job.run.note)
        report("qsub: %s", allocation->job.run.note);
    return EXIT_FAILURE;
}

static int converse(struct allocation *allocation, const struct context *context, const char *id,
                    bool block)
{
    struct step_client client;
    struct strings first = {&allocation->job.run.parts.items[0].node, 1};
    tasks_init(&client, &allocation->job, context, &first);
    step_client_use_terminal(&client);
    say("qsub: job %s ready\n\n", id);
    int failure = tasks_launch(&client);
    int status = failure ? failure : tasks_finish(&client);
    bool is_whole = !failure && !client.is_stopped && !step_client_fault(&client);
    terminal_restore();
    if (is_whole)
        allocation_release(allocation, &client.step);
    else
        allocation_cancel(allocation);
    say("\nqsub: job %s completed\n", id);
    step_client_free(&client);
    return is_whole && !block ? 0 : status;
}

int interactive_run(struct allocation *allocation, const struct context *context, bool block)
{
    char *id = text_format("%" PRId64 ".%s", allocation->id, allocation->server);
    int status = await_start(allocation, id);
    if (!status)
        status = converse(allocation, context, id, block);
    free(id);
    return status;
}
