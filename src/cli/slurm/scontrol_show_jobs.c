/* What scontrol tells of jobs: show job, show step, completing and wait_job. */

#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/shared/account_directory.h"
#include "cli/shared/client.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/json_rows.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/step_rows.h"
#include "cli/slurm/tables.h"
#include "cli/slurm/times.h"
#include "command/report.h"

static void print_job(const struct scontrol *scontrol, const struct row *row)
{
    const char *line = scontrol->style.one_line ? " " : "\n   ";
    struct buf text = {0};
    record_format(&scontrol_job_record, row, scontrol->style, &text);
    for (size_t i = 0; scontrol->style.details && i < row->run->parts.count; i++) {
        const struct part *part = &row->run->parts.items[i];
        if (i == 0) {
            buf_printf(&text, "%sJOB_GRES=", line);
            field_value(&(struct field){.text = job_gres, .absent = "(null)"}, row, &text);
        }
        buf_printf(&text, "%s  Nodes=%s CPU_IDs=", line, part->node);
        spans_format(&part->slots, &text);
        buf_printf(&text, " Mem=%" PRId64 " GRES=", part->mem / MIB);
        gres_format_part(part, &text);
    }
    printf("%s%s\n%s", buf_text(&text), line, scontrol->style.one_line ? "" : "\n");
    buf_free(&text);
}

/* The first of the job's QoS, its queue and the scheduler that sets one. */
static int64_t exempt_time(const struct directory *site, const struct job *job)
{
    const struct qos *qos = directory_qos(site, job->qos);
    int64_t seconds = qos ? qos->preempt_exempt_time : UNSET;
    VEC_EACH (queue, &site->cluster.queues)
        if (seconds == UNSET && text_equal(queue->name, job->queue))
            seconds = queue->preempt_exempt_time;
    return seconds == UNSET ? site->cluster.settings.sched.preempt_exempt_time : seconds;
}

struct showing {
    const struct scontrol *scontrol;
    struct selection selection;
    struct shelf shelf;
    bool any_started;
    struct directory site; /* read only if so */
};

static void print_rows(void *state, struct rows *rows)
{
    const struct showing *showing = state;
    VEC_EACH (row, rows) {
        const struct queue own = {.preempt_exempt_time = exempt_time(&showing->site, row->job)};
        struct row shown = *row;
        shown.queue = &own;
        print_job(showing->scontrol, &shown);
    }
}

static bool print_jobs(struct showing *showing, const struct reply *reply, struct error *err)
{
    bool ok = !showing->any_started || directory_read(&showing->site, TOPIC_BIT(TOPIC_QOS), NULL);
    if (!ok)
        *err = showing->site.cluster.error;
    ok = ok && shelf_visit(&showing->shelf, reply, print_rows, showing, err);
    if (showing->any_started)
        directory_free(&showing->site);
    return ok;
}

static void shelve(struct showing *showing, struct row row,
                   void (*add)(struct shelf *, const struct rows *))
{
    struct rows rows = {0};
    selection_add_rows(&showing->selection, row, false, &rows);
    showing->any_started = showing->any_started || (rows.count && row.run->started);
    add(&showing->shelf, &rows);
    VEC_FREE(&rows);
}

static void take_job(void *showing, const struct job *job, const struct reply *reply)
{
    shelve(showing, job_row(reply, job), shelf_add);
}

static int show_shelved(struct showing *showing, struct reply *reply)
{
    const struct scontrol *scontrol = showing->scontrol;
    bool is_empty = showing->shelf.ranking.count == 0;
    if (!reply->error.code && showing->selection.jobs.count && is_empty)
        reply->error.code = ERR_UNKNOWN_JOB;
    if (!reply->error.code && is_empty && !scontrol->json)
        return say_none(scontrol, "jobs");
    bool ok = !reply->error.code &&
              (scontrol->json ? json_jobs_print(&showing->shelf, reply, &reply->error)
                              : print_jobs(showing, reply, &reply->error));
    return ok ? 0 : complain_of_refusal("slurm_load_jobs error: ", &reply->error);
}

int show_jobs(const struct scontrol *scontrol, const char *name)
{
    static const struct error unknown = {.code = ERR_UNKNOWN_JOB};
    struct showing showing = {scontrol,
                              {.with_estimates = true, .take = take_job, .taker = &showing},
                              {.with_steps = scontrol->style.details || scontrol->json}};
    struct selection *selection = &showing.selection;
    struct reply reply;
    struct error err;
    if (name && !(job_names_parse(name, &selection->jobs, &err) && selection->jobs.count)) {
        selection_free(selection);
        return complain_of_refusal("slurm_load_jobs error: ", &unknown);
    }
    ranking_start(&showing.shelf.ranking, &squeue_fields, "A");
    selection_fetch(selection, time(NULL) - MIN_JOB_AGE, &reply);
    VEC_EACH (job, &reply.jobs)
        shelve(&showing, job_row(&reply, job), shelf_add_lasting);
    int status = show_shelved(&showing, &reply);
    shelf_free(&showing.shelf);
    reply_free(&reply);
    selection_free(selection);
    return status;
}

int show_steps(const struct scontrol *scontrol, const char *name)
{
    struct selection selection = {0};
    struct step_listing steps = {0};
    struct rows rows = {0};
    struct reply reply;
    struct error err;
    if (name && !job_names_parse(name, &selection.jobs, &err)) {
        selection_free(&selection);
        return say_not_found("Job step", name);
    }
    int status = 0;
    if (!step_rows_running(&selection, &reply, &steps, &rows))
        status = complain_of_refusal("slurm_get_job_steps error: ", &reply.error);
    else if (!rows.count)
        status = name ? say_not_found("Job step", name) : say_none(scontrol, "job steps");
    VEC_EACH (row, &rows)
        show_record(scontrol, &step_record, row);
    VEC_FREE(&rows);
    step_listing_free(&steps);
    reply_free(&reply);
    selection_free(&selection);
    return status;
}

static void print_if_completing(void *state, const struct job *job, const struct reply *reply)
{
    if (job->state != JOB_ENDING)
        return;
    int64_t now = reply->now;
    struct strings hosts = {0};
    struct buf line = {0};
    int64_t since = job->run.stopped_at ? job->run.stopped_at : now;
    VEC_EACH (part, &job->run.parts)
        if (!part->released)
            strings_add(&hosts, part->node);
    buf_printf(&line, "JobId=%" PRId64 " EndTime=", job->id);
    date_format(since, &line);
    buf_add_text(&line, " CompletingTime=");
    span_format(MAX_OF(now - since, 0), &line);
    buf_add_text(&line, " Nodes(COMPLETING)=");
    hostlist_format(&hosts, &line);
    puts(line.data);
    buf_free(&line);
    strings_free(&hosts);
}

int scontrol_completing(const struct scontrol *scontrol)
{
    struct reply reply;
    int status = selection_fetch(&(struct selection){.take = print_if_completing}, UNSET, &reply)
                     ? 0
                     : complain_of_refusal("slurm_load_jobs error: ", &reply.error);
    VEC_EACH (job, &reply.jobs)
        print_if_completing(NULL, job, &reply);
    reply_free(&reply);
    return status;
}

/* A node is ready as soon as a job has it, so this waits only for the start. */
static int check_ready(const struct scontrol *scontrol, int64_t id)
{
    struct reply reply;
    int status = GO_ON;
    const struct job *job = client_get_job(id, &reply) ? reply.jobs.items : NULL;
    if (!job)
        status = complain_of_refusal("scontrol: error: ", &reply.error);
    else if (job_is_array(job))
        status = complain("job %" PRId64 " is an array: give one task's SLURM_JOB_ID", id);
    else if (job->state == JOB_RUNNING)
        status = 0;
    else if (job->state == JOB_FINISHED)
        status = complain("Job %" PRId64 " no longer running", id);
    if (status == 0 && !scontrol->quiet)
        report("scontrol: Nodes are ready for job %" PRId64, id);
    reply_free(&reply);
    return status;
}

int scontrol_wait_job(const struct scontrol *scontrol)
{
    int64_t id;
    int status;
    if (!number_parse(scontrol->words[0], &id) || id < 1)
        return complain("Invalid job_id %s", scontrol->words[0]);
    while ((status = check_ready(scontrol, id)) == GO_ON)
        sleep(1);
    return status;
}
