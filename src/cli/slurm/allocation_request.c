#include "cli/slurm/allocation_request.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "cli/shared/interrupts.h"
#include "cli/shared/step_client.h"
#include "cli/shared/submission.h"

#define UNALLOCATED "Unable to allocate resources: "

enum { QUIET_WAIT_MS = 50 };

int chosen_status(const char *variable, int usual)
{
    int64_t status;
    bool is_chosen = number_parse(text_or(getenv(variable), ""), &status);
    return is_chosen && status > 0 && status <= UINT8_MAX ? (int)status : usual;
}

int allocation_settle(struct job_draft *draft)
{
    struct job *job = &draft->request.job;
    text_give(&job->workdir, path_absolute(job->submit_dir, text_or(job->workdir, ".")));
    if (!draft->quiet)
        job_draft_warn_of_nodes(&draft->shape);
    return job_draft_settle(draft);
}

static int give_up(struct allocation *allocation, int signal_number, bool is_salloc)
{
    allocation_cancel(allocation);
    if (!signal_number)
        complain(UNALLOCATED "Requested nodes are busy");
    if (signal_number || is_salloc)
        inform("Job allocation %" PRId64 " has been revoked.", allocation->id);
    if (signal_number)
        inform("Job aborted due to signal");
    return chosen_status(signal_number ? EXIT_ERROR : EXIT_IMMEDIATE, 1);
}

static int complain_of_end(const struct allocation *allocation)
{
    const struct run *run = &allocation->job.run;
    if (allocation->error.code) {
        complain(UNALLOCATED "%s", refusal_words(&allocation->error));
        refusal_explain(&allocation->error);
    } else {
        if (run->outcome == OUTCOME_CANCELLED)
            inform("Job has been cancelled");
        complain(UNALLOCATED "Job/step already completing or completed");
        if (run->note)
            complain("%s", run->note);
    }
    return chosen_status(EXIT_ERROR, 1);
}

int allocation_request(struct allocation *allocation, struct job_draft *draft, bool is_salloc)
{
    step_catch_signals();
    if (!allocation_submit(allocation, &draft->request, &draft->context))
        return chosen_status(EXIT_ERROR, job_draft_refused(draft, &allocation->error));
    int64_t began = clock_steady_ms();
    int number = allocation_await(allocation, began + QUIET_WAIT_MS);
    bool tells =
        !number && !draft->quiet && draft->immediate != 1 && allocation_is_queued(allocation);
    if (tells && is_salloc)
        inform("Pending job allocation %" PRId64, allocation->id);
    if (tells)
        inform("job %" PRId64 " queued and waiting for resources", allocation->id);
    if (!number)
        number = allocation_await(allocation,
                                  draft->immediate ? began + 1000 * draft->immediate : NEVER);
    if (number || allocation->state == ALLOCATION_WAITING)
        return give_up(allocation, number, is_salloc);
    if (allocation->state == ALLOCATION_OVER)
        return complain_of_end(allocation);
    if (tells)
        inform("job %" PRId64 " has been allocated resources", allocation->id);
    return GO_ON;
}

const char *allocation_end_cause(const struct allocation *allocation)
{
    switch (allocation->job.run.outcome) {
    case OUTCOME_TIMEOUT: return "exceeded its time limit";
    case OUTCOME_PREEMPTED: return "been preempted";
    case OUTCOME_NODE_FAILED: return "lost a node";
    default: return NULL;
    }
}

static char **ended_list(const struct strings *list)
{
    char **items = mem_alloc(list->count + 1, sizeof *items);
    for (size_t i = 0; i < list->count; i++)
        items[i] = list->items[i];
    return items;
}

/* As in Slurm, a name that is not on the PATH is looked for in the present folder. */
static void become(const struct strings *words, const struct strings *env)
{
    char **argv = ended_list(words);
    environ = ended_list(env);
    signal(SIGPIPE, SIG_DFL);
    execvp(argv[0], argv);
    if (errno == ENOENT && !strchr(argv[0], '/'))
        execvp(text_format("./%s", argv[0]), argv);
    if (errno == ENOENT)
        complain("_fork_command: Unable to find command \"%s\"", argv[0]);
    else
        complain("Unable to exec command \"%s\": %s", argv[0], strerror(errno));
    _exit(1);
}

int command_start(const struct strings *words, const struct strings *env)
{
    interrupts_catch((const int[]){SIGCHLD, 0});
    pid_t pid = fork();
    if (pid == 0)
        become(words, env);
    if (pid < 0)
        complain("cannot start %s: %s", words->items[0], strerror(errno));
    return pid;
}
