#include "cli/pbs/job_status.h"

#include <inttypes.h>
#include <signal.h>

#include "base/units.h"
#include "cli/pbs/depend.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/values.h"
#include "cli/shared/yielding.h"

enum { SIGNALLED = 256 };

/* PBS has negative exit statuses for the ends that it causes itself. */
static const struct ending {
    const char *words;
    int substate;
    int status;
} endings[] = {
    [OUTCOME_NONE] = {"finished", 92},
    [OUTCOME_COMPLETED] = {"finished", 92},
    [OUTCOME_FAILED] = {"failed", 93},
    [OUTCOME_CANCELLED] = {"terminated", 91},
    [OUTCOME_TIMEOUT] = {"exceeded resource walltime", 93, -29},
    [OUTCOME_OUT_OF_MEMORY] = {"exceeded resource mem", 93, -27},
    [OUTCOME_LAUNCH_FAILED] = {"could not be started", 93, -1},
    [OUTCOME_NODE_FAILED] = {"lost a node", 93, -20},
    [OUTCOME_REQUEUED] = {"terminated", 91, -11},
    [OUTCOME_PREEMPTED] = {"terminated", 91},
    [OUTCOME_START_FAILED] = {"could not be started", 93, -3},
};

static const struct ending *ending_of(const struct job *job)
{
    return &endings[job->run.outcome < COUNT_OF(endings) ? job->run.outcome : OUTCOME_FAILED];
}

unsigned job_holds(const struct job *job)
{
    return job->holds | (depend_holds(job) ? HOLD_SYSTEM : 0U);
}

static char waiting_letter(const struct job *job, int64_t now)
{
    if (job_holds(job))
        return 'H';
    if (job_is_array(job) && job->run.started)
        return 'B';
    return (char)(job->begin > now ? 'W' : 'Q');
}

char job_letter(const struct job *job, int64_t now)
{
    switch (job->state) {
    case JOB_PENDING: return waiting_letter(job, now);
    case JOB_RUNNING: return job_is_suspended(job) ? 'S' : 'R';
    /* Clients take E as the end, so a job that will run again never shows it. */
    case JOB_ENDING: return job->run.requeue ? 'R' : 'E';
    default: return job->array.id && job->array.live ? 'X' : 'F';
    }
}

/* A task of which only its array has a record. */
static bool is_made_up(const struct job *job)
{
    return job->id == job->array.id;
}

int job_substate(const struct job *job, int64_t now)
{
    switch (job_letter(job, now)) {
    case 'Q': return 10;
    case 'H': return depend_holds(job) ? 22 : 20;
    case 'B': return 70;
    case 'W': return 30;
    case 'R': return 42;
    case 'S': return job->run.yielding.keeper == KEEPER_NONE ? 45 : 43;
    case 'E': return 51;
    default: return ending_of(job)->substate;
    }
}

bool job_exit_status(const struct job *job, int64_t *status)
{
    const struct run *run = &job->run;
    bool summary = job_is_array(job) ? run->started != 0 : is_made_up(job);
    if (job->state != JOB_FINISHED || (run->parts.count == 0 && !summary))
        return false;
    if (summary)
        *status = run->outcome != OUTCOME_COMPLETED;
    else if (ending_of(job)->status)
        *status = ending_of(job)->status;
    else if (run->exit_signal)
        *status = SIGNALLED + run->exit_signal;
    else if (run->outcome == OUTCOME_CANCELLED || run->outcome == OUTCOME_PREEMPTED)
        /* even if the script caught TERM and exited 0 */
        *status = SIGNALLED + (run->has_status ? SIGTERM : SIGKILL);
    else
        *status = run->exit_code;
    return true;
}

static void describe_wait(const struct job *job, struct buf *out)
{
    if (job->reason == REASON_NONE || job->reason == REASON_HELD)
        return;
    bool never = job->reason == REASON_TOO_FEW_NODES || job->reason == REASON_TOO_LARGE ||
                 job->reason == REASON_DEPENDENCY_FAILED;
    if (job->reason_text)
        buf_printf(out, "%s: %s", never ? "Can Never Run" : "Not Running", job->reason_text);
}

static void describe_yielding(const struct job *job, const char *lead, struct buf *out)
{
    struct buf words = {0};
    yielding_format(&job->run, &words);
    if (words.size)
        buf_printf(out, "%s%s", lead, words.data);
    buf_free(&words);
}

static void describe_end(const struct job *job, struct buf *out)
{
    const struct run *run = &job->run;
    buf_printf(out, "%s %s", run->started ? " and" : "Job never ran and was",
               ending_of(job)->words);
    if (run->stopped_by.user &&
        (run->outcome == OUTCOME_CANCELLED || run->outcome == OUTCOME_PREEMPTED))
        buf_printf(out, " by %s@%s", run->stopped_by.user, text_or(run->stopped_by.host, ""));
    if (run->outcome == OUTCOME_PREEMPTED)
        describe_yielding(job, ": ", out);
    else if (run->note)
        buf_printf(out, ": %s", run->note);
}

void job_comment(const struct job *job, struct buf *out)
{
    if (job->state != JOB_FINISHED && job->holds && job->held_by) {
        buf_printf(out, "Job held by %s on ", job->held_by);
        pbs_date_format(job->held_at, out);
        return;
    }
    if (job->state == JOB_FINISHED && is_made_up(job)) {
        buf_add_text(out, "Subjob finished");
        return;
    }
    if (job_is_array(job) && job->run.started) {
        buf_add_text(out, "Job Array Began at ");
        pbs_date_format_brief(job->run.started, out);
    } else if (job->state == JOB_PENDING) {
        describe_wait(job, out);
    } else if (job_is_suspended(job) && job->run.yielding.keeper == KEEPER_NONE) {
        describe_yielding(job, "Not Running: ", out);
    } else if (job->run.parts.count) {
        buf_add_text(out, "Job run at ");
        pbs_date_format_brief(job->run.started, out);
        buf_add_text(out, " on ");
        job_exec_vnode(job, out);
        if (job->state != JOB_FINISHED && !job_is_suspended(job))
            describe_yielding(job, " and is ", out);
    }
    if (job->state == JOB_FINISHED)
        describe_end(job, out);
}

/* One item of exec_host or exec_vnode. */
struct share {
    const char *node;
    int64_t slot; /* its first CPU */
    int64_t cpus;
    int64_t mem;
    const struct resources *asked;
    const struct resources *held; /* on its node, which tells which of them are counted */
};

typedef void share_writer(const struct share *share, struct buf *out);

static void write_share(const struct share *share, share_writer *write, struct buf *list)
{
    buf_separate(list, "+");
    write(share, list);
}

static void write_chunks(const struct job *job, const struct part *part, share_writer *write,
                         struct buf *list)
{
    struct ints slots = {0};
    size_t used = 0;
    spans_expand(&part->slots, &slots);
    for (size_t group = 0; group < MIN_OF(part->chunks.count, job->demand.chunks.count); group++) {
        const struct chunk *chunk = &job->demand.chunks.items[group];
        struct share share = {part->node, .cpus = chunk->cpus,
                              .mem = chunk->mem + chunk->cpus * job->demand.mem_per_cpu,
                              .asked = &chunk->resources, .held = &part->resources};
        for (int64_t i = 0; i < part->chunks.items[group]; i++, used += (size_t)chunk->cpus) {
            share.slot = used < slots.count ? slots.items[used] : 0;
            write_share(&share, write, list);
        }
    }
    VEC_FREE(&slots);
}

/* Slurm's tasks have no memory of their own, so such a job has one item for each node. */
static void write_shares(const struct job *job, const struct parts *parts, share_writer *write,
                         struct buf *out)
{
    struct buf list = {0};
    VEC_EACH (part, parts) {
        struct share whole = {part->node,
                              part->slots.count ? part->slots.items[0].first : 0,
                              part->slots.count ? spans_size(&part->slots)
                                                : part_asked_cpus(part, &job->demand),
                              part->mem,
                              &part->resources,
                              &part->resources};
        if (job->dialect == DIALECT_PBS)
            write_chunks(job, part, write, &list);
        else
            write_share(&whole, write, &list);
    }
    buf_add_text(out, buf_text(&list));
    buf_free(&list);
}

static void write_host(const struct share *share, struct buf *out)
{
    buf_printf(out, "%s/%" PRId64, share->node, share->slot);
    if (share->cpus > 1)
        buf_printf(out, "*%" PRId64, share->cpus);
}

static void write_vnode(const struct share *share, struct buf *out)
{
    buf_printf(out, "(%s:ncpus=%" PRId64, share->node, share->cpus);
    if (share->mem)
        buf_printf(out, ":mem=%" PRId64 "kb", (share->mem + KIB - 1) / KIB);
    VEC_EACH (resource, share->asked) {
        if (!resources_find(share->held, resource->name))
            continue;
        buf_printf(out, ":%s=", resource->name);
        resource_format(resource, out);
    }
    buf_add_char(out, ')');
}

void job_exec_host(const struct job *job, struct buf *out)
{
    write_shares(job, &job->run.parts, write_host, out);
}

void job_exec_vnode(const struct job *job, struct buf *out)
{
    write_shares(job, &job->run.parts, write_vnode, out);
}

void job_estimated_vnode(const struct job *job, struct buf *out)
{
    write_shares(job, &job->estimate.parts, write_vnode, out);
}

int64_t job_asked_mem(const struct job *job)
{
    /* Dividing a total among chunks can lose a few bytes. */
    const char *written = resource_spelling(job, "mem");
    int64_t mem;
    return written && size_parse(written, 1, &mem) && mem ? mem : demand_mem(&job->demand);
}

int64_t job_node_count(const struct job *job)
{
    return job->dialect == DIALECT_PBS ? demand_chunks(&job->demand) : job_amount(job, "nodect");
}

int64_t job_cpu_seconds(const struct job *job)
{
    struct usage usage = run_usage(&job->run);
    return (usage.user_ms + usage.system_ms) / 1000;
}

int64_t array_ended(const struct job *job)
{
    return spans_size(&job->array.all) - spans_size(&job->array.waiting) - job->array.live;
}
