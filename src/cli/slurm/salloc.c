/* salloc: holds an allocation while a command runs on this host, by default the user's shell. */

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/shared/interrupts.h"
#include "cli/shared/signals.h"
#include "cli/shared/step_client.h"
#include "cli/shared/terminal.h"
#include "cli/slurm/allocation_request.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_draft_values.h"
#include "command/report.h"
#include "notation/slurm_variables.h"

enum { LONG_WAIT_MS = 10000 };

struct salloc {
    struct job_draft draft;
    bool no_shell;
    bool bell;
    bool no_bell;
    int64_t kill_signal; /* for the command, if the allocation is revoked; 0: none */
    struct allocation allocation;
};

static bool set_kill_signal(void *number, const char *value, struct error *err)
{
    const char *usual = isatty(STDIN_FILENO) ? "HUP" : "TERM";
    return signal_parse(text_or(value, usual), number) ||
           FAIL(err, ERR_USAGE, "Invalid --kill-command specification\n'%.80s' is not a signal",
                value);
}

#define OWN(field) offsetof(struct salloc, field)

static const struct option_def defs[] = {
    {0, "bell", ROW_FLAG(OWN(bell)), NULL, "ring the terminal's bell once it is granted",
     "SALLOC_BELL"},
    {'I', "immediate", OPTION_OPTIONAL_VALUE, set_immediate, OWN(draft.immediate), "60",
     "give up unless it starts within so many seconds", "SALLOC_IMMEDIATE"},
    {'K', "kill-command", OPTION_OPTIONAL_VALUE, set_kill_signal, OWN(kill_signal), "TERM",
     "signal the command if the allocation is revoked", "SALLOC_KILL_CMD"},
    {0, "no-bell", ROW_FLAG(OWN(no_bell)), NULL, "do not ring it, even after a long wait",
     "SALLOC_NO_BELL"},
    {0, "no-shell", ROW_FLAG(OWN(no_shell)), NULL, "run nothing, and leave the job for scancel"},
    {0, "wait-all-nodes", ROW_WAIT_ALL_NODES, "SALLOC_WAIT_ALL_NODES"},
    {0, "x11", OPTION_OPTIONAL_VALUE, OPTION_REFUSED(NO_X11)},
    {0, "get-user-env", OPTION_OPTIONAL_VALUE,
     OPTION_NO_EFFECT("the command runs on this host, with this shell's variables")},
};

static const struct option_table options = OPTION_TABLE(defs);

static const struct entry input_variables[] = {
    {"SLURM_CLUSTERS, SLURM_HINT", "as SALLOC_CLUSTERS and SALLOC_HINT, if those are not set"},
    {"SLURM_EXIT_ERROR", "the exit status of salloc's own failures"},
    {"SLURM_EXIT_IMMEDIATE", "the exit status when --immediate gives up"},
    {"SALLOC_WAIT4SWITCH", "the scheduler knows nothing of the network", HAS_NO_EFFECT},
    {"SLURM_CONF, SLURM_DEBUG_FLAGS", "BERTH_HOME names the cluster", HAS_NO_EFFECT},
    {0},
};

const struct manual salloc_manual = {
    .usage = "[OPTION...] [COMMAND [ARGUMENT...]]",
    .about = "Holds a job while a command, or your shell, runs on this host.\n"
             "The command has the job's variables, so srun within it starts steps on the job's "
             "nodes. The job ends with the command, and salloc exits with its status.\n"
             "TERM is passed on to the command, and HUP ends the job. If the job is cancelled or "
             "runs out of time, the command goes on unless -K was given.",
    .example = "salloc -N 2 -t 30 sh -c 'srun ./prepare && srun ./solve'\n"
               "salloc --no-shell -J kept --exclusive",
    .options = &options,
    .shared_options = &job_draft_options,
    .variable_prefix = "SALLOC_",
    .common = "account cpus-per-task gpus immediate job-name mem no-shell nodes ntasks partition "
              "time",
    .topics =
        (const struct topic[]){
            {"Other input variables", NULL, input_variables},
            {"Variables of the job", NULL, job_variables},
            {0},
        },
    .differences =
        (const char *const[]){
            "The line about a revoked allocation is printed only if the job ended before the "
            "command did. Slurm also prints it now and then after a normal end.",
            "Heterogeneous jobs are refused: " NO_HETEROGENEOUS ".",
            NULL,
        },
};

static const struct draft_command salloc_command = {
    .manual = &salloc_manual,
    .other_variables = site_variables,
    .refused = "Job submit/allocate failed: ",
};

static int prepare(struct salloc *salloc)
{
    struct job_draft *draft = &salloc->draft;
    struct job *job = &draft->request.job;
    struct strings *words = &draft->line.operands;
    struct buf command = {0};
    if (salloc->no_shell && words->count)
        return complain("--no-shell runs no command: leave out one or the other");
    if (!job->name)
        text_set(&job->name, salloc->no_shell ? "no-shell" : "interactive");
    if (!words->count && !salloc->no_shell)
        strings_add(words, text_or(getenv("SHELL"), "/bin/sh"));
    strings_join(words, " ", &command);
    job->command = buf_take(&command);
    job->attended = !salloc->no_shell;
    int status = allocation_settle(draft);
    if (!draft->quiet)
        report_no_effect("salloc", &job->no_effect);
    if (status == GO_ON && chdir(job->workdir) != 0)
        return complain("chdir(%s): %s", job->workdir, strerror(errno));
    return status;
}

static void gather_variables(const struct salloc *salloc, struct strings *env)
{
    const struct job_draft *draft = &salloc->draft;
    for (char **pair = environ; *pair; pair++)
        if (!job_variable_is_stale(*pair))
            strings_add(env, *pair);
    slurm_job_variables(&salloc->allocation.job, env);
    slurm_cluster_variable(salloc->allocation.cluster, env);
    pairs_set(env, "PWD", draft->request.job.workdir);
    if (draft->distribution != DISTRIBUTE_BLOCK)
        job_draft_step_variables(draft, env);
}

static void tell_of_revoking(const struct allocation *allocation)
{
    const char *cause = allocation_end_cause(allocation);
    if (allocation->error.code)
        complain_of(&allocation->error);
    else if (cause)
        inform("Job %" PRId64 " has %s and its allocation has been revoked.", allocation->id,
               cause);
    else
        inform("Job allocation %" PRId64 " has been revoked.", allocation->id);
}

/* Returns a wait status. The command shares this process's group until it makes its own, as a shell
 * does, so the terminal's signals reach it without help. */
static int await_command(struct salloc *salloc, pid_t pid)
{
    int status = 0;
    for (bool told = false; waitpid(pid, &status, WNOHANG) == 0;) {
        ties_wait(NULL, 0, NEVER);
        for (int number; (number = interrupts_take());) {
            if (number == SIGTERM || number == SIGHUP)
                kill(pid, number);
            if (number == SIGHUP)
                return W_EXITCODE(0, SIGHUP);
        }
        if (told || salloc->allocation.state != ALLOCATION_OVER)
            continue;
        told = true;
        tell_of_revoking(&salloc->allocation);
        if (salloc->kill_signal)
            kill(pid, (int)salloc->kill_signal);
    }
    return status;
}

static int run_command(struct salloc *salloc)
{
    struct strings env = {0};
    bool has_terminal = isatty(STDIN_FILENO) && !terminal_is_elsewhere();
    if (has_terminal)
        terminal_save();
    gather_variables(salloc, &env);
    pid_t pid = command_start(&salloc->draft.line.operands, &env);
    strings_free(&env);
    signal(SIGPIPE, SIG_IGN);
    int status = pid < 0 ? W_EXITCODE(1, 0) : await_command(salloc, pid);
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    /* A shell that was killed has not given the terminal back. */
    if (has_terminal && number)
        terminal_reclaim(pid);
    terminal_restore();
    if (salloc->allocation.state != ALLOCATION_OVER && !salloc->draft.quiet)
        inform("Relinquishing job allocation %" PRId64, salloc->allocation.id);
    struct step result = {.exit_code = number ? 0 : WEXITSTATUS(status), .exit_signal = number};
    allocation_release(&salloc->allocation, &result);
    /* Slurm takes these for the user's own way of leaving. */
    bool is_leaving =
        number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGKILL;
    return number ? !is_leaving : WEXITSTATUS(status);
}

static int allocate(struct salloc *salloc)
{
    int64_t began = clock_steady_ms();
    int status = allocation_request(&salloc->allocation, &salloc->draft, true);
    bool rings = salloc->bell || (!salloc->no_bell && clock_steady_ms() - began > LONG_WAIT_MS);
    if (status == GO_ON && !salloc->draft.quiet)
        inform("Granted job allocation %" PRId64, salloc->allocation.id);
    if (status == GO_ON && rings && isatty(STDOUT_FILENO)) {
        putchar('\a');
        fflush(stdout);
    }
    if (status == GO_ON)
        status = salloc->no_shell ? 0 : run_command(salloc);
    allocation_free(&salloc->allocation);
    return status;
}

int salloc_main(int argc, char **argv)
{
    struct salloc salloc = {0};
    step_fill_streams();
    int status = job_draft_start(&salloc.draft, &salloc_command, argv);
    if (status == GO_ON)
        status = job_draft_apply_all(&salloc.draft);
    if (status == GO_ON)
        status = prepare(&salloc);
    if (status == GO_ON)
        status = allocate(&salloc);
    else if (status)
        status = chosen_status(EXIT_ERROR, status);
    job_draft_free(&salloc.draft);
    return status;
}
