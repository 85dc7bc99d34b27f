#include "cli/slurm/job_values.h"

#include <inttypes.h>

#include "base/hostlist.h"
#include "cli/slurm/gres.h"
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
        if (chunk->host && !strings_contain(&hosts, chunk->host))
            strings_add(&hosts, chunk->host);
    hostlist_format(&hosts, out);
    strings_free(&hosts);
}

void job_excluded_nodes(const struct row *row, struct buf *out)
{
    hostlist_format(&row->job->demand.excluded_hosts, out);
}

int64_t job_nodes(const struct row *row)
{
    struct parts parts = row->run->parts;
    return parts.count ? (int64_t)parts.count : demand_nodes(&row->job->demand);
}

/* A waiting job counts the nodes of its estimate, which may be more than it has to ask for. */
int64_t job_planned_node_count(const struct row *row)
{
    size_t planned = row->job->state == JOB_PENDING ? row->job->estimate.parts.count : 0;
    return planned ? (int64_t)planned : job_nodes(row);
}

int64_t job_max_nodes(const struct row *row)
{
    return row->job->demand.max_nodes;
}

int64_t job_cpus(const struct row *row)
{
    struct parts parts = row->run->parts;
    int64_t total = 0;
    VEC_EACH (part, &parts)
        total += spans_size(&part->slots);
    return parts.count ? total : demand_cpus(&row->job->demand);
}

int64_t job_memory(const struct row *row)
{
    struct parts parts = row->run->parts;
    int64_t total = 0;
    VEC_EACH (part, &parts)
        total += part->mem;
    return parts.count ? total : demand_mem(&row->job->demand);
}

int64_t job_tasks(const struct row *row)
{
    int64_t total = 0;
    VEC_EACH (part, &row->run->parts)
        total += part_chunks(part);
    return row->step ? row->step->tasks : total ? total : demand_chunks(&row->job->demand);
}

int64_t job_cpus_per_task(const struct row *row)
{
    int64_t most = 1;
    VEC_EACH (chunk, &row->job->demand.chunks)
        most = MAX_OF(most, chunk->cpus);
    return most;
}

int64_t job_tasks_per_node(const struct row *row)
{
    const struct job *job = row->job;
    return pairs_get(&job->spellings, "demand.ntasks-per-node") ? job->demand.per_node : 0;
}

int64_t job_min_cpus(const struct row *row)
{
    int64_t for_tasks = job_cpus_per_task(row) * MAX_OF(job_tasks_per_node(row), 1);
    return MAX_OF(for_tasks, row->job->demand.min_node_cpus);
}

int64_t job_mem_per_cpu(const struct row *row)
{
    return unless_zero(row->job->demand.mem_per_cpu);
}

/* A PBS job asks by the chunk, and a node needs room for at least the largest. */
int64_t job_mem_per_node(const struct row *row)
{
    const struct demand *demand = &row->job->demand;
    int64_t most = demand->mem_per_node;
    VEC_EACH (chunk, &demand->chunks)
        most = MAX_OF(most, chunk->mem);
    return demand->mem_per_cpu ? UNSET : most;
}

int64_t job_min_memory(const struct row *row)
{
    return row->job->demand.mem_per_cpu ? job_mem_per_cpu(row) : job_mem_per_node(row);
}

void tres_format(int64_t cpus, int64_t mem, int64_t nodes, struct buf *out)
{
    buf_printf(out, "cpu=%" PRId64, cpus);
    if (mem) {
        buf_add_text(out, ",mem=");
        style_memory(mem, out);
    }
    if (nodes)
        buf_printf(out, ",node=%" PRId64, nodes);
}

void job_tres(const struct row *row, struct buf *out)
{
    tres_format(job_cpus(row), job_memory(row), job_nodes(row), out);
    int64_t price = row->run->parts.count ? row->run->billing : UNSET;
    buf_printf(out, ",billing=%" PRId64, price == UNSET ? job_cpus(row) : price / FLOAT_UNIT);
    job_tres_tail(row, out);
}

void job_sharing(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->job->demand.exclusive ? "NO" : "OK");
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
