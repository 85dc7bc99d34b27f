/* scancel: ends jobs or steps, or sends them a signal. */

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "base/line.h"
#include "cli/shared/client.h"
#include "cli/slurm/arrays.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scancel.h"
#include "cli/slurm/step_rows.h"
#include "command/report.h"

/* The low bytes of Slurm's error numbers. */
enum { EXIT_DENIED = 210, EXIT_NO_STEP = 225 };

enum { JOBS_AT_ONCE = 250 };

static bool has_filters(const struct selection *selection)
{
    return selection->uids.count || selection->accounts.count || selection->names.count ||
           selection->partitions.count || selection->qos.count || selection->reservations.count ||
           selection->wckeys.count || selection->hosts.count || selection->statuses;
}

static bool is_confirmed(const struct scancel *scancel, const struct row *row)
{
    struct buf about = {0};
    struct buf answer = {0};
    struct error err;
    job_id(row, &about);
    buf_add_text(&about, " name=");
    buf_add_printable(&about, row->job->name);
    buf_add_text(&about, " partition=");
    job_partition(row, &about);
    printf("%s job_id=%s [y/n]? ", scancel->signal == UNSET ? "Cancel" : "Signal", about.data);
    fflush(stdout);
    bool yes = line_read(stdin, &answer, &err) && (*answer.data == 'y' || *answer.data == 'Y');
    if (err.code != ERR_NONE)
        exit(complain_of(&err));
    buf_free(&answer);
    buf_free(&about);
    return yes;
}

/* A signal to an array is for those of its tasks that run, if any do. */
static bool is_chosen(const struct scancel *scancel, enum request_kind kind, const struct row *row)
{
    const struct job *job = row->job;
    return job->state != JOB_FINISHED && !(kind == REQUEST_SIGNAL && job->array.started) &&
           selection_has(&scancel->selection, row) &&
           (!scancel->interactive || is_confirmed(scancel, row));
}

/* Of the jobs outside arrays, of which there may be a million, it keeps only the ids. */
struct choice {
    const struct scancel *scancel;
    enum request_kind kind;
    struct ints ids;
};

static void take_job(void *state, const struct job *job, const struct reply *reply)
{
    struct choice *choice = state;
    struct row row = job_row(reply, job);
    if (is_chosen(choice->scancel, choice->kind, &row))
        *VEC_ADD(&choice->ids) = job->id;
}

/* Oldest first, with each array's tasks together. */
static void add_chosen(const struct choice *choice, const struct reply *reply,
                       struct job_refs *targets)
{
    size_t next = 0;
    VEC_EACH (job, &reply->jobs) {
        struct row row = job_row(reply, job);
        while (next < choice->ids.count && choice->ids.items[next] < array_or_job_id(job))
            VEC_ADD(targets)->id = choice->ids.items[next++];
        if (is_chosen(choice->scancel, choice->kind, &row))
            targets_add_listed(targets, job);
    }
    while (next < choice->ids.count)
        VEC_ADD(targets)->id = choice->ids.items[next++];
}

static int choose_targets(const struct scancel *scancel, struct request *request)
{
    struct selection selection = scancel->selection;
    struct choice choice = {scancel, request->kind};
    struct reply reply;
    int status = GO_ON;
    if (!has_filters(&selection) && !scancel->interactive) {
        VEC_EACH (name, &selection.jobs)
            targets_add(&request->targets, &name->ref);
        return status;
    }
    selection.take = scancel->interactive ? NULL : take_job;
    selection.taker = &choice;
    if (selection_fetch(&selection, UNSET, &reply))
        add_chosen(&choice, &reply, &request->targets);
    else
        status = complain_of_refusal("slurm_load_jobs error: ", &reply.error);
    VEC_FREE(&choice.ids);
    reply_free(&reply);
    return status;
}

/* Ending a job that is already gone is no failure. */
static int report_failure(const struct scancel *scancel, const struct request *request,
                          const struct failure *failure)
{
    const struct error *err = &failure->error;
    bool gone = err->code == ERR_UNKNOWN_JOB || err->code == ERR_JOB_FINISHED;
    bool ending = request->kind == REQUEST_CANCEL;
    bool harmless = gone && (ending || scancel->quiet);
    if (harmless && !scancel->verbose)
        return 0;
    const char *words = refusal_words(err);
    if (err->code == ERR_JOB_FINISHED)
        words = ending ? "Job/step already completing or completed" : "Invalid job id specified";
    complain("Kill job error on job id %" PRId64 ": %s", request->targets.items[failure->target].id,
             words);
    refusal_explain(err);
    return harmless ? 0 : err->code == ERR_DENIED ? EXIT_DENIED : 1;
}

/* Sets `refused` if the whole request was. */
static int send_request(const struct scancel *scancel, struct request *request, bool *refused)
{
    struct reply reply;
    int status = 0;
    for (size_t i = 0; scancel->verbose && i < request->targets.count; i++)
        report("scancel: %s job %" PRId64,
               request->kind == REQUEST_CANCEL ? "Terminating" : "Signalling",
               request->targets.items[i].id);
    *refused = !client_call(request, &reply);
    if (*refused)
        status = complain_of_refusal("scancel: error: ", &reply.error);
    VEC_EACH (failure, &reply.failures) {
        int own = report_failure(scancel, request, failure);
        status = MAX_OF(status, own);
    }
    reply_free(&reply);
    return status;
}

/* The server answers one request at a time, so it gets a million jobs in many. The newest go first,
 * or they would start in the place of those that ran. */
static int send_in_parts(const struct scancel *scancel, struct request *request)
{
    const struct job_refs all = request->targets;
    bool refused = false;
    int status = 0;
    for (size_t left = all.count; left > 0 && !refused; left -= request->targets.count) {
        request->targets.count = MIN_OF(left, JOBS_AT_ONCE);
        request->targets.items = all.items + left - request->targets.count;
        int own = send_request(scancel, request, &refused);
        status = MAX_OF(status, own);
    }
    request->targets = all;
    return status;
}

/* KILL with no scope ends the job in the usual way, as it does in Slurm. */
static int act(const struct scancel *scancel)
{
    bool scoped = scancel->script_only || scancel->everything;
    bool ending = scancel->signal == UNSET || (scancel->signal == SIGKILL && !scoped);
    struct request request;
    request_init(&request, ending ? REQUEST_CANCEL : REQUEST_SIGNAL);
    if (!ending) {
        request.signal.number = scancel->signal;
        request.signal.scope = scancel->everything ? SIGNAL_ALL
                               : scoped            ? SIGNAL_SCRIPT
                                                   : SIGNAL_STEPS;
    }
    int status = choose_targets(scancel, &request);
    if (status == GO_ON)
        status = send_in_parts(scancel, &request);
    request_free(&request);
    return status;
}

static int refuse_step(const struct scancel *scancel, int64_t job, const struct error *err)
{
    bool denied = err->code == ERR_DENIED;
    if (err->code == ERR_UNREACHABLE)
        return complain_of_refusal("scancel: error: ", err);
    if (!denied && scancel->quiet)
        return 0;
    complain("Kill job error on job step id %" PRId64 ": %s", job,
             denied ? refusal_words(err) : "Invalid job id specified");
    return denied ? EXIT_DENIED : EXIT_NO_STEP;
}

/* As in Slurm, a step is ended by KILL. To end the script is to end the job. */
static int act_on_step(const struct scancel *scancel, const struct step *step)
{
    struct request request;
    struct reply reply;
    bool ending = scancel->signal == UNSET;
    enum request_kind of_script = ending ? REQUEST_CANCEL : REQUEST_SIGNAL;
    request_init(&request, step->id == STEP_BATCH ? of_script : REQUEST_SIGNAL_STEP);
    request.signal = (struct job_signal){ending ? SIGKILL : scancel->signal, SIGNAL_SCRIPT};
    int status = 0;
    if (step->id == STEP_BATCH) {
        VEC_ADD(&request.targets)->id = step->job;
        status = send_in_parts(scancel, &request);
    } else if (scancel->signal != 0) { /* which only asks whether the step is there */
        request.step.job = step->job;
        request.step.id = step->id;
        if (scancel->verbose)
            report("scancel: %s step %" PRId64 ".%" PRId64, ending ? "Terminating" : "Signalling",
                   step->job, step->id);
        if (!client_call(&request, &reply))
            status = refuse_step(scancel, step->job, &reply.error);
        reply_free(&reply);
    }
    request_free(&request);
    return status;
}

static int act_on_name(const struct scancel *scancel, struct job_name *name)
{
    struct selection selection = scancel->selection;
    struct step_listing steps = {0};
    struct rows rows = {0};
    struct reply reply;
    int status = 0;
    selection.jobs = (struct job_names){name, 1};
    if (!step_rows_running(&selection, &reply, &steps, &rows) ||
        (!rows.count && !has_filters(&selection)))
        status = refuse_step(scancel, name->ref.id, &reply.error);
    VEC_EACH (row, &rows) {
        bool is_meant = !scancel->interactive || is_confirmed(scancel, row);
        int own = is_meant ? act_on_step(scancel, row->step) : 0;
        status = MAX_OF(status, own);
    }
    VEC_FREE(&rows);
    step_listing_free(&steps);
    reply_free(&reply);
    return status;
}

/* The steps are taken out of the list. If nothing else was in it, the filters choose no job. */
static int act_on_all(struct scancel *scancel)
{
    struct job_names *names = &scancel->selection.jobs;
    bool has_names = names->count;
    int status = 0;
    for (size_t i = 0; i < names->count;) {
        struct job_name *name = &names->items[i];
        if (!name->step) {
            i++;
            continue;
        }
        int own = act_on_name(scancel, name);
        status = MAX_OF(status, own);
        free(name->step);
        free(name->ref.tasks);
        VEC_REMOVE(names, i);
    }
    int of_jobs = has_names && !names->count ? 0 : act(scancel);
    return MAX_OF(status, of_jobs);
}

static int read_jobs(struct selection *selection, const struct strings *operands)
{
    struct error err;
    VEC_EACH (operand, operands)
        if (!job_names_parse(*operand, &selection->jobs, &err))
            return complain("Invalid job id %s", err.text);
    /* An empty operand, as from an unset variable, must not widen a filter to all of its jobs. */
    if (!selection->jobs.count && (operands->count || !has_filters(selection)))
        return complain("No job identification provided");
    return GO_ON;
}

int scancel_main(int argc, char **argv)
{
    struct scancel scancel = {.signal = UNSET};
    struct strings operands = {0};
    int status = program_start(&scancel_manual, argv, &scancel, &operands);
    if (status == GO_ON)
        status = read_jobs(&scancel.selection, &operands);
    if (status == GO_ON)
        status = act_on_all(&scancel);
    strings_free(&operands);
    selection_free(&scancel.selection);
    return status;
}
