#include "cli/slurm/job_values.h"

#include <inttypes.h>

#include "base/hostlist.h"
#include "base/text_sets.h"
#include "cli/slurm/program.h"
#include "cli/slurm/setters.h"
#include "model/pattern.h"

static int64_t unless_zero(int64_t number)
{
    return number ? number : UNSET;
}

int64_t job_array_limit(const struct row *row)
{
    return unless_zero(row->job->array_limit);
}

void job_title(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->job->name);
}

void row_cluster(const struct row *row, struct buf *out)
{
    buf_add_text(out, cluster_name(row->reply));
}

int64_t job_has_script(const struct row *row)
{
    return !row->job->no_script;
}

void job_partition(const struct row *row, struct buf *out)
{
    if (row->partition || row->run->started || row->job->queues.count == 0)
        buf_add_text(out, text_or(row->partition, row->job->queue));
    else
        strings_join(&row->job->queues, ",", out);
}

int64_t job_uid(const struct row *row)
{
    return row->job->owner.uid;
}

int64_t job_gid(const struct row *row)
{
    return row->job->owner.gid;
}

void job_user_and_uid(const struct row *row, struct buf *out)
{
    buf_printf(out, "%s(%" PRId64 ")", text_or(row->job->owner.user, ""), job_uid(row));
}

void job_group_and_gid(const struct row *row, struct buf *out)
{
    buf_printf(out, "%s(%" PRId64 ")", text_or(row->job->owner.group, ""), job_gid(row));
}

void job_nice(const struct row *row, struct buf *out)
{
    style_decimal(row->job->nice, out);
}

int64_t priority_before_nice(const struct job *job)
{
    const struct factors *factors = &job->factors;
    return USUAL_PRIORITY + job->priority + factors->fair_share + factors->qos + factors->account;
}

int64_t job_priority(const struct row *row)
{
    const struct job *job = row->job;
    return job->holds ? 0 : MAX_OF(priority_before_nice(job) - job->nice, 1);
}

int64_t job_position(const struct row *row)
{
    return row->job->position;
}

void job_priority_fraction(const struct row *row, struct buf *out)
{
    buf_printf(out, "%.14f", (double)job_priority(row) / UINT32_MAX);
}

int64_t job_rerunnable(const struct row *row)
{
    return row->job->rerunnable;
}

int64_t job_restarts(const struct row *row)
{
    return row->job->run.number - (row->run->started != 0);
}

int64_t job_deadline(const struct row *row)
{
    return unless_zero(row->job->deadline);
}

int64_t job_submit_time(const struct row *row)
{
    return row->job->submitted;
}

int64_t job_eligible_time(const struct row *row)
{
    const struct job *job = row->job;
    return unless_zero(job->eligible || job->holds ? job->eligible : job->begin);
}

/* A job that was cancelled while it waited starts as it ends. */
int64_t job_start_time(const struct row *row)
{
    return unless_zero(row->run->started ? row->run->started : row->run->ended);
}

int64_t job_end_time(const struct row *row)
{
    return unless_zero(row->run->ended);
}

int64_t job_planned_start(const struct row *row)
{
    const struct job *job = row->job;
    if (job_start_time(row) != UNSET)
        return job_start_time(row);
    if (job->estimate.start)
        return MAX_OF(job->estimate.start, job->begin);
    return job->begin > row->reply->now ? job->begin : UNSET;
}

int64_t job_planned_end(const struct row *row)
{
    if (row->run->ended || !row->job->walltime || job_planned_start(row) == UNSET)
        return job_end_time(row);
    if (row->run->yielding.paused || row->run->yielding.restraint >= METHOD_LOWER)
        return row->reply->now + job_time_left(row);
    return job_planned_start(row) + row->job->walltime;
}

int64_t job_elapsed(const struct row *row)
{
    return run_elapsed(row->run, row->reply->now);
}

int64_t job_time_limit(const struct row *row)
{
    return unless_zero(row->job->walltime);
}

int64_t job_time_min(const struct row *row)
{
    return unless_zero(row->job->min_walltime);
}

int64_t job_time_left(const struct row *row)
{
    int64_t left = row->job->walltime - job_elapsed(row);
    return row->job->walltime ? MAX_OF(left, 0) : UNSET;
}

int64_t job_time_queued(const struct row *row)
{
    int64_t until = job_start_time(row) == UNSET ? row->reply->now : job_start_time(row);
    return row->job->eligible ? MAX_OF(until - row->job->eligible, 0) : 0;
}

int64_t job_preempt_time(const struct row *row)
{
    const struct run *run = row->run;
    int64_t when = run->stopped_at;
    if (run->yielding.eviction == METHOD_NONE)
        return UNSET;
    VEC_EACH (incident, &row->job->incidents)
        if (incident->kind == INCIDENT_NOTICE && incident->job == run->yielding.job &&
            incident->time >= run->started && (!when || incident->time < when))
            when = incident->time;
    return unless_zero(when);
}

int64_t job_shrink_time(const struct row *row)
{
    int64_t last = UNSET;
    VEC_EACH (incident, &row->job->incidents)
        last = incident->kind == INCIDENT_SHRUNK ? incident->time : last;
    return last;
}

int64_t job_suspend_time(const struct row *row)
{
    const struct yielding *yielding = &row->run->yielding;
    return yielding->restraint == METHOD_SUSPEND ? yielding->restrained_at : UNSET;
}

int64_t job_time_before_suspend(const struct row *row)
{
    return job_suspend_time(row) == UNSET ? 0 : job_elapsed(row);
}

int64_t job_time_suspended(const struct row *row)
{
    return run_suspended(row->run, row->reply->now);
}

void job_node_list(const struct row *row, struct buf *out)
{
    struct strings hosts = {0};
    if (row->run->parts.count < 2) {
        job_batch_host(row, out);
        return;
    }
    run_hosts(row->run, &hosts);
    hostlist_format(&hosts, out);
    strings_free(&hosts);
}

void job_planned_nodes(const struct row *row, struct buf *out)
{
    struct strings hosts = {0};
    VEC_EACH (part, &row->job->estimate.parts)
        strings_add(&hosts, part->node);
    hostlist_sort(&hosts);
    if (row->job->state == JOB_PENDING)
        hostlist_format(&hosts, out);
    strings_free(&hosts);
}

void job_batch_host(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->run->parts.count ? row->run->parts.items[0].node : NULL);
}

void job_required_nodes(const struct row *row, struct buf *out)
{
    const struct demand *demand = &row->job->demand;
    struct strings hosts = {0};
    VEC_EACH (host, &demand->required_hosts)
        strings_add(&hosts, *host);
    VEC_EACH (chunk, &demand->chunks)
        if (chunk->host)
            strings_add(&hosts, chunk->host);
    strings_drop_repeats(&hosts);
    hostlist_format(&hosts, out);
    strings_free(&hosts);
}

void job_excluded_nodes(const struct row *row, struct buf *out)
{
    hostlist_format(&row->job->demand.excluded_hosts, out);
}

static void add_path(const struct row *row, const char *pattern, struct buf *out)
{
    pattern_expand(pattern, row->job, row->reply->server, out);
}

void job_stdin(const struct row *row, struct buf *out)
{
    add_path(row, text_or(row->job->input_path, "/dev/null"), out);
}

void job_stdout(const struct row *row, struct buf *out)
{
    const struct job *job = row->job;
    add_path(row, job->join == JOIN_TO_ERROR ? job->error_path : job->output_path, out);
}

void job_stderr(const struct row *row, struct buf *out)
{
    const struct job *job = row->job;
    add_path(row, job->join == JOIN_TO_OUTPUT ? job->output_path : job->error_path, out);
}

void job_mail_types(const struct row *row, struct buf *out)
{
    mail_events_format(row->job->mail_events, out);
}

void job_mail_user(const struct row *row, struct buf *out)
{
    const struct job *job = row->job;
    buf_add_text(out, job->mail_events ? text_or(job->mail_users, job->owner.user) : NULL);
}

void job_no_effect(const struct row *row, struct buf *out)
{
    strings_join(&row->job->no_effect, ",", out);
}
