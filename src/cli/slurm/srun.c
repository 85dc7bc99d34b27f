/* srun: runs tasks as a step of the job that it is in, or of one that it asks for. */

#include "cli/slurm/srun.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hostlist.h"
#include "cli/shared/client.h"
#include "cli/shared/terminal.h"
#include "cli/slurm/allocation_request.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/srun_binding.h"
#include "command/report.h"
#include "notation/slurm_variables.h"

#define UNCREATED "Unable to create step for job %" PRId64 ": "

/* These choose a job, so a step in one that exists has no use for them. */
static const char *const only_for_jobs[] = {
    "account",      "begin",         "comment",    "constraint",       "cores-per-socket",
    "cpus-per-gpu", "deadline",      "dependency", "extra-node-info",  "gpus-per-socket",
    "hold",         "licenses",      "mail-type",  "mail-user",        "mem-per-gpu",
    "mincpus",      "nice",          "no-suspend", "partition",        "priority",
    "qos",          "reservation",   "signal",     "sockets-per-node", "spread-job",
    "time-min",     "use-min-nodes", "wckey",
};

static int answer_questions(const struct srun *srun)
{
    VEC_EACH (use, &srun->draft.line.uses) {
        if (text_equal(use->def->name, "mpi") && text_equal(use->value, "list"))
            return fputs(pmi_kind_list, stdout) < 0;
        if (use->def->apply == set_cpu_bind && text_equal(use->value, "help"))
            return fputs(cpu_bind_help, stdout) < 0;
    }
    return GO_ON;
}

static int check(const struct srun *srun)
{
    const struct strings *words = &srun->draft.line.operands;
    const char *fault = NULL;
    if (!words->count)
        fault = "No command given to execute.";
    else if (strings_contain(words, ":"))
        fault = "Berth does not support heterogeneous jobs: " NO_HETEROGENEOUS;
    else if (srun->bcast && srun->multi_prog)
        fault = "--bcast copies one program: with --multi-prog, copy each with sbcast";
    else if (srun->relative != UNSET && !srun->job_id)
        fault = "--relative option invalid for job allocation request";
    else if (srun->relative != UNSET && (srun->hosts.count || srun_was_given(srun, "exclude")))
        fault = "-r,--relative not allowed with -w,--nodelist or -x,--exclude.";
    else if (srun->pty && (srun->streams[0] || srun->streams[1] || srun->streams[2]))
        fault = "--pty is incompatible with --input, --output and --error: leave them out";
    if (fault)
        report("srun: fatal: %s", fault);
    return fault ? 1 : GO_ON;
}

/* A list of hosts with no count of tasks gives the count, and a count cuts the list short. */
static int settle_arbitrary(struct srun *srun)
{
    struct job_draft *draft = &srun->draft;
    int64_t named = (int64_t)srun->hosts.count;
    if (getenv("SLURM_HOSTFILE") && !srun_was_given(srun, "nodelist") &&
        !srun_was_given(srun, "nodefile"))
        draft->distribution = DISTRIBUTE_ARBITRARY;
    if (draft->distribution == DISTRIBUTE_ARBITRARY && !named)
        draft->distribution = DISTRIBUTE_BLOCK;
    if (draft->distribution != DISTRIBUTE_ARBITRARY)
        return GO_ON;
    int64_t tasks = srun_was_given(srun, "ntasks") ? draft->shape.tasks : named;
    if (tasks > named)
        return complain("You asked for %" PRId64 " tasks, but the list of hosts has only %" PRId64,
                        tasks, named);
    while ((int64_t)srun->hosts.count > tasks)
        free(srun->hosts.items[--srun->hosts.count]);
    draft->shape.tasks = tasks;
    return GO_ON;
}

static int prepare(struct srun *srun)
{
    struct job_draft *draft = &srun->draft;
    struct job *job = &draft->request.job;
    const struct strings *words = &draft->line.operands;
    struct buf command = {0};
    struct error err;
    if (srun->multi_prog && !srun_read_programs(words, &srun->plan.programs, &err))
        return complain_of(&err);
    if (!job->name || (srun->job_id && !srun_was_given(srun, "job-name")))
        text_set(&job->name, basename(words->items[0]));
    strings_join(words, " ", &command);
    job->command = buf_take(&command);
    for (size_t i = 0; srun->job_id && !srun->test_only && i < COUNT_OF(only_for_jobs); i++)
        if (srun_was_given(srun, only_for_jobs[i]))
            strings_give(&job->no_effect, text_format("--%s", only_for_jobs[i]));
    if (srun->job_id && job->demand.chunks.items[0].resources.count)
        draft_note_no_effect(draft, "--tres-per-task's gres, but for GPUs,");
    return settle_arbitrary(srun);
}

/* A step has no record to name them in. But a variable that a site sets for all must not add a line
 * to the output of every step. */
static void warn(const struct srun *srun)
{
    const struct strings *options = &srun->draft.request.job.no_effect;
    for (size_t i = 0; !srun->draft.quiet && i < options->count; i++) {
        const char *name = options->items[i] + strlen("--");
        bool is_inherited = pairs_get(&srun->draft.given, name) && !srun_was_given(srun, name);
        if (!is_inherited || (!srun->job_id && isatty(STDERR_FILENO)))
            report_no_effect("srun", &(struct strings){&options->items[i], 1});
    }
}

static const char *step_refusal_words(const struct error *err)
{
    static const char *const unfit[][2] = {
        {"ncpus", "More processors requested than permitted"},
        {"mem", "Memory required by task is not available"},
        {"ngpus", INVALID_GRES},
    };
    for (size_t i = 0; err->code == ERR_UNFIT && i < COUNT_OF(unfit); i++)
        if (text_equal(err->subject, unfit[i][0]))
            return unfit[i][1];
    bool is_over = err->code == ERR_JOB_FINISHED || err->code == ERR_JOB_STATE;
    return is_over ? "Job/step already completing or completed" : refusal_words(err);
}

/* It asks twice if it must wait, so that it can say so. */
static int place(const struct srun *srun, struct step_client *client)
{
    const struct job_draft *draft = &srun->draft;
    int64_t id = client->step.job;
    int64_t deadline = draft->immediate ? clock_steady_ms() + 1000 * draft->immediate : NEVER;
    step_client_ask(client, true);
    int number = step_client_await(client, NEVER);
    bool waits = !number && client->error.code == ERR_NO_ROOM && draft->immediate != 1;
    if (waits) {
        if (!draft->quiet)
            inform("Job %" PRId64
                   " step creation temporarily disabled, retrying (Requested nodes are busy)",
                   id);
        if (!draft->quiet && text_equal(client->error.subject, "job"))
            inform("%s", client->error.text);
        step_client_ask(client, false);
        /* These are for the tasks, and there are none yet. */
        while ((number = step_client_await(client, deadline)) == SIGUSR1 || number == SIGUSR2)
            continue;
    }
    if (number) {
        inform("Cancelled pending job step with signal %d", number);
        return complain(UNCREATED "Job/step already completing or completed", id);
    }
    if (client->phase == STEP_ASKED || client->error.code == ERR_NO_ROOM)
        return chosen_status(EXIT_IMMEDIATE, complain(UNCREATED "Requested nodes are busy", id));
    if (client->error.code)
        return complain(UNCREATED "%s\n%s", id, step_refusal_words(&client->error),
                        client->error.text);
    if (waits && !draft->quiet)
        inform("Step created for job %" PRId64, id);
    for (size_t i = 0; draft->verbose && i < client->step.parts.count; i++)
        inform("StepId=%" PRId64 ".%" PRId64 " has %" PRId64 " tasks on %s", id, client->step.id,
               spans_size(&client->step.parts.items[i].tasks), client->step.parts.items[i].node);
    return GO_ON;
}

/* --prolog or --epilog, which gets the step's command as its arguments. */
static void run_here(const char *script, const struct srun *srun, const struct step_plan *plan)
{
    struct strings words = {0};
    struct strings env = {0};
    if (!script)
        return;
    strings_add(&words, script);
    VEC_EACH (word, &srun->draft.line.operands)
        strings_add(&words, *word);
    VEC_EACH (pair, &plan->variables)
        strings_add(&env, *pair);
    for (char **pair = environ; *pair; pair++)
        if (!job_variable_is_stale(*pair))
            strings_add(&env, *pair);
    pid_t pid = command_start(&words, &env);
    while (pid > 0 && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    strings_free(&env);
    strings_free(&words);
}

static void end_job(struct allocation *allocation, const struct step_client *client, int status)
{
    const struct step *step = &client->step;
    bool is_the_tasks = step->outcome == OUTCOME_OUT_OF_MEMORY ||
                        status == step_exit_status(step->exit_code, step->exit_signal);
    if (allocation->job.run.note && step_client_fault(client))
        complain("%s", allocation->job.run.note);
    if (client->is_hurried)
        allocation_cancel(allocation);
    else
        allocation_release(allocation, is_the_tasks ? step : &(struct step){.exit_code = status});
}

/* `allocation` is NULL unless the job is srun's own. */
static int run_step(struct srun *srun, const struct job *job, struct allocation *allocation)
{
    struct step_client client;
    step_client_init(&client, job, &srun->draft.context);
    srun->plan.core_threads = job_draft_core_threads(&srun->draft, job);
    int status = srun_shape_step(srun, job, &client.step);
    status = status == GO_ON ? place(srun, &client) : status;
    status = status == GO_ON ? srun_plan_step(srun, job, &client) : status;
    status = status == GO_ON ? srun_broadcast(srun, job, &client) : status;
    if (status == GO_ON) {
        run_here(srun->prolog, srun, &client.plan);
        step_client_launch(&client);
        status = srun_watch(srun, &client);
        terminal_restore();
        run_here(srun->epilog, srun, &client.plan);
    } else if (status == 1) {
        status = chosen_status(EXIT_ERROR, status);
    }
    if (allocation)
        end_job(allocation, &client, status);
    step_client_free(&client);
    return status;
}

static int run_alone(struct srun *srun)
{
    struct job_draft *draft = &srun->draft;
    struct job *job = &draft->request.job;
    struct strings *required = &job->demand.required_hosts;
    struct allocation allocation;
    VEC_EACH (host, &srun->hosts)
        strings_add(required, *host);
    hostlist_sort_unique(required);
    job->attended = true;
    int status = allocation_settle(draft);
    warn(srun);
    if (status != GO_ON || srun->test_only)
        return status == GO_ON ? job_draft_try(draft) : status;
    status = allocation_request(&allocation, draft, false);
    if (status == GO_ON) {
        /* The allocation's own record changes when the job ends. */
        struct job granted;
        text_set(&srun->cluster, allocation.cluster);
        object_copy(&job_schema, &granted, &allocation.job);
        status = run_step(srun, &granted, &allocation);
        object_free(&job_schema, &granted);
    }
    allocation_free(&allocation);
    return status;
}

static int run_in_job(struct srun *srun)
{
    struct reply reply;
    int64_t id = srun->job_id;
    const struct job *job = step_find_job(id, &reply) ? reply.jobs.items : NULL;
    int status = chosen_status(EXIT_ERROR, 1);
    /* The server must know of a step that a requeue has cost the script. */
    bool asks =
        job && (job->state == JOB_RUNNING || (job->state == JOB_ENDING && job->run.requeue));
    warn(srun);
    if (asks) {
        text_set(&srun->cluster, reply.cluster);
        status = run_step(srun, job, NULL);
    } else if (job && job->state != JOB_PENDING) {
        complain("Slurm job %" PRId64 " has expired", id);
    } else {
        complain("Unable to confirm allocation for job %" PRId64 ": %s", id,
                 job ? "Job is pending execution" : refusal_words(&reply.error));
        if (!job)
            refusal_explain(&reply.error);
    }
    if (job ? !asks : reply.error.code == ERR_UNKNOWN_JOB)
        inform("Check SLURM_JOB_ID environment variable. Expired or invalid job %" PRId64, id);
    reply_free(&reply);
    return status;
}

void srun_free(struct srun *srun)
{
    job_draft_free(&srun->draft);
    object_free(&step_plan_schema, &srun->plan);
    strings_free(&srun->hosts);
    for (size_t i = 0; i < COUNT_OF(srun->streams); i++)
        free(srun->streams[i]);
    free(srun->cluster);
    free(srun->bcast);
    free(srun->export);
    free(srun->prolog);
    free(srun->epilog);
}

int srun_main(int argc, char **argv)
{
    struct srun srun = {.relative = UNSET};
    step_fill_streams();
    object_init(&step_plan_schema, &srun.plan);
    srun.plan.mpi = PMI_AUTO;
    int status = job_draft_start(&srun.draft, &srun_command, argv);
    status = status == GO_ON ? job_draft_apply_all(&srun.draft) : status;
    status = status == GO_ON ? answer_questions(&srun) : status;
    status = status == GO_ON ? check(&srun) : status;
    status = status == GO_ON ? prepare(&srun) : status;
    status = status == GO_ON ? srun_test_programs(&srun) : status;
    if (status == GO_ON)
        status = srun.job_id && !srun.test_only ? run_in_job(&srun) : run_alone(&srun);
    else if (status)
        status = chosen_status(EXIT_ERROR, status);
    srun_free(&srun);
    return status;
}
