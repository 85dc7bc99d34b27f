#include "cli/slurm/job_status.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <strings.h>

#include "cli/shared/yielding.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/limit_words.h"
#include "model/deadline.h"

static const struct {
    const char *name;
    const char *letters;
} statuses[] = {
    [STATUS_PENDING] = {"PENDING", "PD"},
    [STATUS_RUNNING] = {"RUNNING", "R"},
    [STATUS_SUSPENDED] = {"SUSPENDED", "S"},
    [STATUS_COMPLETED] = {"COMPLETED", "CD"},
    [STATUS_CANCELLED] = {"CANCELLED", "CA"},
    [STATUS_FAILED] = {"FAILED", "F"},
    [STATUS_TIMEOUT] = {"TIMEOUT", "TO"},
    [STATUS_NODE_FAIL] = {"NODE_FAIL", "NF"},
    [STATUS_PREEMPTED] = {"PREEMPTED", "PR"},
    [STATUS_BOOT_FAIL] = {"BOOT_FAIL", "BF"},
    [STATUS_DEADLINE] = {"DEADLINE", "DL"},
    [STATUS_OUT_OF_MEMORY] = {"OUT_OF_MEMORY", "OOM"},
    [STATUS_COMPLETING] = {"COMPLETING", "CG"},
    [STATUS_CONFIGURING] = {"CONFIGURING", "CF"},
    [STATUS_RESIZING] = {"RESIZING", "RS"},
    [STATUS_RESV_DEL_HOLD] = {"RESV_DEL_HOLD", "RD"},
    [STATUS_REQUEUED] = {"REQUEUED", "RQ"},
    {"REQUEUE_FED", "RF"},
    {"REQUEUE_HOLD", "RH"},
    {"REVOKED", "RV"},
    {"SIGNALING", "SI"},
    {"SPECIAL_EXIT", "SE"},
    {"STAGE_OUT", "SO"},
    {"STOPPED", "ST"},
};

/* The signal is shown where a run that was cut short has no status of its own, or exited with 0:
 * programs read 0:0 as success. 53 and 125 are Slurm's marks and not real signals. */
static const struct {
    enum status status;
    const char *reason;
    int64_t signal;
} outcomes[] = {
    [OUTCOME_NONE] = {STATUS_FAILED, "None", 0},
    [OUTCOME_COMPLETED] = {STATUS_COMPLETED, "None", 0},
    [OUTCOME_FAILED] = {STATUS_FAILED, "NonZeroExitCode", SIGKILL},
    [OUTCOME_CANCELLED] = {STATUS_CANCELLED, "None", SIGTERM},
    [OUTCOME_TIMEOUT] = {STATUS_TIMEOUT, "TimeLimit", SIGTERM},
    [OUTCOME_OUT_OF_MEMORY] = {STATUS_OUT_OF_MEMORY, "OutOfMemory", 125},
    [OUTCOME_LAUNCH_FAILED] = {STATUS_FAILED, "JobLaunchFailure", 53},
    [OUTCOME_NODE_FAILED] = {STATUS_NODE_FAIL, "NodeDown", SIGKILL},
    [OUTCOME_REQUEUED] = {STATUS_REQUEUED, "None", SIGTERM},
    [OUTCOME_PREEMPTED] = {STATUS_PREEMPTED, "None", SIGTERM},
    [OUTCOME_START_FAILED] = {STATUS_REQUEUED, "JobLaunchFailure", 53},
};

/* Each is one word, since programs split squeue's lines at spaces. */
static const char *const reasons[] = {
    [REASON_NONE] = "None",
    [REASON_HELD] = "JobHeldUser",
    [REASON_BEGIN_TIME] = "BeginTime",
    [REASON_QUEUE_STOPPED] = "PartitionDown",
    [REASON_SCHEDULING_OFF] = "PartitionDown",
    [REASON_TIME_LIMIT] = "PartitionTimeLimit",
    [REASON_SIZE_LIMIT] = "PartitionNodeLimit",
    [REASON_TOO_FEW_NODES] = "PartitionNodeLimit",
    [REASON_TOO_LARGE] = "PartitionConfig",
    [REASON_NODES_UNAVAILABLE] = "ReqNodeNotAvail",
    [REASON_RESOURCES] = "Resources",
    [REASON_PRIORITY] = "Priority",
    [REASON_ARRAY] = "JobArrayTaskLimit",
    [REASON_DEPENDENCY] = "Dependency",
    [REASON_DEPENDENCY_FAILED] = "DependencyNeverSatisfied",
    [REASON_POOL] = "Licenses",
    [REASON_UNROUTED] = "PartitionInactive",
    [REASON_PREEMPTING] = "Resources",
    [REASON_LIMIT] = "AssociationResourceLimit",
    [REASON_RESERVATION] = "Reservation",
    [REASON_RESERVED] = "ReqNodeNotAvail, May be reserved for other job",
    [REASON_MAINTENANCE] = "ReqNodeNotAvail, Reserved for maintenance",
    [REASON_HOOK] = "Prolog",
};

static unsigned statuses_named(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        if (!strcasecmp(word, statuses[i].name) || !strcasecmp(word, statuses[i].letters))
            return STATUS_BIT(i);
    return strcasecmp(word, "all") == 0 ? ~0U : 0;
}

bool statuses_parse(const char *text, unsigned *set, struct error *err)
{
    struct strings words = {0};
    strings_split(&words, text, ",");
    bool ok = words.count || FAIL(err, ERR_BAD_VALUE, "%s", text);
    VEC_EACH (word, &words) {
        *set |= statuses_named(*word);
        ok = ok && (statuses_named(*word) || FAIL(err, ERR_BAD_VALUE, "%.80s", *word));
    }
    strings_free(&words);
    return ok;
}

void statuses_list(struct buf *out)
{
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        buf_printf(out, "%s%s", i ? "," : "", statuses[i].name);
}

static bool is_requeuing(const struct job *job)
{
    return job->state == JOB_ENDING && job->run.requeue;
}

struct row job_row(const struct reply *reply, const struct job *job)
{
    static const struct run next_run;
    const struct run *run = is_requeuing(job) ? &next_run : &job->run;
    return (struct row){.reply = reply, .job = job, .run = run, .task = UNSET};
}

/* A newer server may know of more outcomes. */
static enum outcome outcome_of(const struct row *row)
{
    return row->run->outcome < COUNT_OF(outcomes) ? row->run->outcome : OUTCOME_FAILED;
}

static bool is_over(const struct row *row)
{
    return row->earlier || row->job->state == JOB_FINISHED;
}

static enum status final_status(const struct row *row)
{
    enum outcome outcome = outcome_of(row);
    if (!row->earlier && !row->step && deadline_was_missed(row->job))
        return STATUS_DEADLINE;
    bool by_itself = outcome == OUTCOME_COMPLETED || outcome == OUTCOME_OUT_OF_MEMORY ||
                     outcome == OUTCOME_LAUNCH_FAILED ||
                     (outcome == OUTCOME_FAILED && !row->run->exit_signal);
    return row->step && !by_itself ? STATUS_CANCELLED : outcomes[outcome].status;
}

enum status row_status(const struct row *row)
{
    if (is_over(row))
        return final_status(row);
    if (row->job->state == JOB_PENDING || is_requeuing(row->job))
        return STATUS_PENDING;
    if (job_is_suspended(row->job))
        return STATUS_SUSPENDED;
    return row->job->state == JOB_RUNNING ? STATUS_RUNNING : STATUS_COMPLETING;
}

void job_state(const struct row *row, struct buf *out)
{
    buf_add_text(out, statuses[row_status(row)].name);
}

void job_state_short(const struct row *row, struct buf *out)
{
    buf_add_text(out, statuses[row_status(row)].letters);
}

void job_state_in_full(const struct row *row, struct buf *out)
{
    job_state(row, out);
    if (row_status(row) == STATUS_CANCELLED && !row->step && row->run->stopped_by.user)
        buf_printf(out, " by %" PRId64, row->run->stopped_by.uid);
}

static const char *reason_to_wait(const struct job *job)
{
    if (job->reason == REASON_TOO_LARGE && job->demand.constraint)
        return "BadConstraints";
    /* The server turns a dependency's delay into a start time. */
    VEC_EACH (dependency, &job->depend.list)
        if (dependency->delay && job->reason == REASON_BEGIN_TIME)
            return reasons[REASON_DEPENDENCY];
    /* A queue can also ration CPUs, memory and GPUs. */
    if (job->reason == REASON_POOL && job->demand.resources.count == 0)
        return reasons[REASON_RESOURCES];
    return job->reason < COUNT_OF(reasons) ? reasons[job->reason] : "None";
}

static const char *reason_of(const struct row *row)
{
    const struct job *job = row->job;
    if (!row->earlier && deadline_was_missed(job))
        return "DeadLine";
    if (job->holds && !row->run->started)
        return job->holds == HOLD_USER ? "JobHeldUser" : "JobHeldAdmin";
    if (is_over(row) && !row->run->started && dependencies_status(&job->depend) == DEPEND_FAILED)
        return reasons[REASON_DEPENDENCY_FAILED];
    if (is_over(row))
        return outcomes[outcome_of(row)].reason;
    if (is_requeuing(job))
        return "Cleaning";
    return job->state == JOB_PENDING ? reason_to_wait(job) : "None";
}

void job_reason_in_full(const struct row *row, struct buf *out)
{
    const char *reason = reason_of(row);
    if (reason == reasons[REASON_LIMIT])
        limit_word_format(row->job->reason_limit, out);
    else
        buf_add_text(out, reason);
}

/* Programs split listings at spaces. */
void job_reason(const struct row *row, struct buf *out)
{
    struct buf full = {0};
    job_reason_in_full(row, &full);
    buf_add(out, buf_text(&full), strcspn(buf_text(&full), ", "));
    buf_free(&full);
}

void job_nodes_or_reason(const struct row *row, struct buf *out)
{
    unsigned explained = STATUS_BIT(STATUS_PENDING) | STATUS_BIT(STATUS_FAILED) |
                         STATUS_BIT(STATUS_TIMEOUT) | STATUS_BIT(STATUS_OUT_OF_MEMORY);
    if (explained & STATUS_BIT(row_status(row))) {
        buf_add_char(out, '(');
        job_reason_in_full(row, out);
        buf_add_char(out, ')');
    } else {
        job_node_list(row, out);
    }
}

void job_explanation(const struct row *row, struct buf *out)
{
    bool obvious = row->job->reason == REASON_HELD || is_over(row);
    size_t start = out->size;
    yielding_format(row->run, out);
    if (out->size == start)
        buf_add_text(out, text_or(row->run->note, obvious ? NULL : row->job->reason_text));
}

int64_t job_wait_status(const struct row *row)
{
    const struct run *run = row->run;
    int64_t status = run->has_status ? run->exit_code << 8 | run->exit_signal : 0;
    return status || !run->started ? status : outcomes[outcome_of(row)].signal;
}

static void style_exit_code(int64_t status, struct buf *out)
{
    buf_printf(out, "%" PRId64 ":%" PRId64, status >> 8, status & 0xff);
}

void job_exit_code(const struct row *row, struct buf *out)
{
    style_exit_code(job_wait_status(row), out);
}

int64_t job_derived_status(const struct row *row)
{
    int64_t worst = 0;
    VEC_EACH (step, &row->steps)
        if (step->id != STEP_BATCH && step_exit_status(step->exit_code, step->exit_signal) >
                                          step_exit_status(worst >> 8, worst & 0xff))
            worst = step->exit_code << 8 | step->exit_signal;
    return worst;
}

void job_derived_exit_code(const struct row *row, struct buf *out)
{
    style_exit_code(job_derived_status(row), out);
}
