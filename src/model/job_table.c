/* The attributes of jobs and of their runs. */

#include <signal.h>

#include "base/limits.h"
#include "model/job.h"

enum { HIGHEST_SIGNAL = _NSIG - 1 };

const char *const hold_words[] = {"user", "operator", "system", NULL};
const char *const outcome_words[] = {
    "none",          "completed",   "failed",   "cancelled", "timeout",      "out_of_memory",
    "launch_failed", "node_failed", "requeued", "preempted", "start_failed", NULL,
};
const char *const dialect_words[] = {"pbs", "slurm", NULL};
static const char *const state_words[] = {"pending", "running", "ending", "finished", NULL};
static const char *const join_words[] = {"n", "oe", "eo", NULL};
static const char *const open_mode_words[] = {"truncate_once", "append", "truncate", NULL};
static const char *const scope_words[] = {"all", "script", "steps", NULL};
static const char *const checkpoint_words[] = {"allowed", "never", "by_wall", "by_cpu", NULL};
static const char *const intrusion_words[] = {"none", "share", "lower", "suspend", NULL};
static const char *const incident_words[] = {
    "yielded",   "displaced", "notice",    "failed", "spared", "restored", "claim_lost",
    "suspended", "hook",      "of_victim", "copy",   "shrunk", NULL,
};
static const char *const reason_words[] = {
    "none",
    "held",
    "begin_time",
    "queue_stopped",
    "scheduling_off",
    "time_limit",
    "size_limit",
    "too_few_nodes",
    "too_large",
    "nodes_unavailable",
    "resources",
    "priority",
    "array",
    "dependency",
    "dependency_failed",
    "pool",
    "unrouted",
    "preempting",
    "limit",
    "reservation",
    "reserved",
    "maintenance",
    "hook",
    NULL,
};
const char *const mail_words[] = {
    "begin",          "end",           "fail",        "requeue",
    "invalid_depend", "stage_out",     "time_limit",  "time_limit_90",
    "time_limit_80",  "time_limit_50", "array_tasks", "bad_exit",
    "abort",          "run_end",       "whole_array", NULL,
};

static const struct attr signal_attrs[] = {
    {ATTR(struct job_signal, 1, number, INT), .max = HIGHEST_SIGNAL},
    {ATTR(struct job_signal, 2, scope, ENUM), .words = scope_words},
};
const struct schema job_signal_schema = SCHEMA("signal", struct job_signal, signal_attrs);

static const struct attr identity_attrs[] = {
    {ATTR(struct identity, 1, uid, INT)},   {ATTR(struct identity, 2, gid, INT)},
    {ATTR(struct identity, 3, user, TEXT)}, {ATTR(struct identity, 4, group, TEXT)},
    {ATTR(struct identity, 5, host, TEXT)}, {ATTR(struct identity, 6, remote, BOOL)},
};
const struct schema identity_schema = SCHEMA("identity", struct identity, identity_attrs);

static const struct attr usage_attrs[] = {
    {ATTR(struct usage, 1, user_ms, INT)},
    {ATTR(struct usage, 2, system_ms, INT)},
    {ATTR(struct usage, 3, peak_mem, SIZE)},
};
const struct schema usage_schema = SCHEMA("usage", struct usage, usage_attrs);

static const struct attr part_attrs[] = {
    {ATTR(struct part, 1, node, TEXT)},
    {ATTR(struct part, 2, chunks, INTS)},
    {ATTR(struct part, 3, slots, OBJECTS), .schema = &span_schema},
    {ATTR(struct part, 4, mem, SIZE)},
    {ATTR(struct part, 5, released, BOOL)},
    {ATTR(struct part, 6, usage, OBJECT), .schema = &usage_schema},
    {ATTR(struct part, 7, resources, RESOURCES), .schema = &resource_schema},
    {ATTR(struct part, 8, yielded, INT)},
    {ATTR(struct part, 9, hooks, OBJECT), .schema = &part_hooks_schema},
    {ATTR(struct part, 20, gpus, OBJECTS), .schema = &span_schema},
};
const struct schema part_schema = SCHEMA("part", struct part, part_attrs);

static const struct attr run_attrs[] = {
    {ATTR(struct run, 1, number, INT)},
    {ATTR(struct run, 2, started, TIME)},
    {ATTR(struct run, 3, ended, TIME)},
    {ATTR(struct run, 4, parts, OBJECTS), .schema = &part_schema},
    {ATTR(struct run, 5, pid, INT)},
    {ATTR(struct run, 6, outcome, ENUM), .words = outcome_words},
    {ATTR(struct run, 7, has_status, BOOL)},
    {ATTR(struct run, 8, exit_code, INT)},
    {ATTR(struct run, 9, exit_signal, INT)},
    {ATTR(struct run, 10, stopped_by, OBJECT), .schema = &identity_schema},
    {ATTR(struct run, 11, note, TEXT)},
    {ATTR(struct run, 12, requeue, BOOL)},
    {ATTR(struct run, 13, signal, OBJECT), .schema = &job_signal_schema},
    {ATTR(struct run, 14, signal_serial, INT)},
    {ATTR(struct run, 15, signal_time, TIME)},
    {ATTR(struct run, 16, stopped_at, TIME)},
    {ATTR(struct run, 17, yielding, OBJECT), .schema = &yielding_schema},
    {ATTR(struct run, 18, checkpointed, BOOL)},
    {ATTR(struct run, 19, output, TEXT), .flags = ATTR_PRIVATE},
    {ATTR(struct run, 20, charged, INT), .initial = UNSET},
    {ATTR(struct run, 41, billing, INT), .initial = UNSET},
    {ATTR(struct run, 21, hooks, OBJECT), .schema = &run_hooks_schema},
    {ATTR(struct run, 50, mailed, FLAGS), .words = mail_words},
    {ATTR(struct run, 51, copy_failed, BOOL)},
    {ATTR(struct run, 70, given_up, OBJECTS), .schema = &part_schema},
    {ATTR(struct run, 71, listed_nodes, INT)},
};
const struct schema run_schema = SCHEMA("run", struct run, run_attrs);

static const struct attr array_attrs[] = {
    {ATTR(struct array, 1, all, OBJECTS), .schema = &span_schema},
    {ATTR(struct array, 2, waiting, OBJECTS), .schema = &span_schema},
    {ATTR(struct array, 3, failed, OBJECTS), .schema = &span_schema},
    {ATTR(struct array, 8, released, OBJECTS), .schema = &span_schema},
    {ATTR(struct array, 9, released_all, BOOL)},
    {ATTR(struct array, 20, cancelled, OBJECTS), .schema = &span_schema},
    {ATTR(struct array, 21, cancelled_at, TIME)},
    {ATTR(struct array, 4, id, INT)},
    {ATTR(struct array, 5, index, INT)},
    {ATTR(struct array, 6, live, INT), .flags = ATTR_DERIVED},
    {ATTR(struct array, 7, started, INT), .flags = ATTR_DERIVED},
};
static const struct schema array_schema = SCHEMA("array", struct array, array_attrs);

static const struct attr estimate_attrs[] = {
    {ATTR(struct estimate, 1, start, TIME)},
    {ATTR(struct estimate, 2, parts, OBJECTS), .schema = &part_schema},
};
const struct schema estimate_schema = SCHEMA("estimate", struct estimate, estimate_attrs);

static const struct attr victim_attrs[] = {
    {ATTR(struct victim, 1, job, INT)},
    {ATTR(struct victim, 2, run, INT)},
    {ATTR(struct victim, 3, method, ENUM), .words = method_words},
    {ATTR(struct victim, 4, lost, INT)},
};
static const struct schema victim_schema = SCHEMA("victim", struct victim, victim_attrs);

static const struct attr claim_attrs[] = {
    {ATTR(struct claim, 1, parts, OBJECTS), .schema = &part_schema},
    {ATTR(struct claim, 2, queue, TEXT)},
    {ATTR(struct claim, 3, victims, OBJECTS), .schema = &victim_schema},
    {ATTR(struct claim, 4, walltime, DURATION)},
    {ATTR(struct claim, 5, made, TIME)},
    {ATTR(struct claim, 6, is_stale, BOOL)},
    {ATTR(struct claim, 7, was_tried, BOOL)},
};
const struct schema claim_schema = SCHEMA("claim", struct claim, claim_attrs);

static const struct attr incident_attrs[] = {
    {ATTR(struct incident, 1, time, TIME)},
    {ATTR(struct incident, 2, kind, ENUM), .words = incident_words},
    {ATTR(struct incident, 3, job, INT)},
    {ATTR(struct incident, 4, method, ENUM), .words = method_words},
    {ATTR(struct incident, 5, lost, INT)},
    {ATTR(struct incident, 6, text, TEXT)},
};
const struct schema incident_schema = SCHEMA("incident", struct incident, incident_attrs);

#define JOB(number, field, kind) ATTR(struct job, number, field, kind)
#define ANY_TIME .setter = ROLE_OWNER
#define BEFORE_START .setter = ROLE_OWNER, .flags = ATTR_BEFORE_START
#define AT_SUBMIT .setter = ROLE_OWNER, .flags = ATTR_SUBMIT_ONLY
#define PRIVATE_AT_SUBMIT .setter = ROLE_OWNER, .flags = ATTR_SUBMIT_ONLY | ATTR_PRIVATE

/* In the order of `qstat -f`, which shows the rows that have a label. */
static const struct attr job_attrs[] = {
    {JOB(1, id, INT)},
    {JOB(2, name, TEXT), .label = "Job_Name", ANY_TIME, .max = JOB_NAME_LIMIT},
    {JOB(3, owner, OBJECT), .label = "Job_Owner", .schema = &identity_schema},
    {JOB(4, state, ENUM), .label = "job_state", .words = state_words},
    {JOB(5, queue, TEXT), .label = "queue", BEFORE_START, .max = JOB_NAME_LIMIT},
    {JOB(6, account, TEXT), .label = "Account_Name", BEFORE_START, .max = JOB_NAME_LIMIT},
    {JOB(7, submitted, TIME), .label = "ctime"},
    {JOB(8, error_path, TEXT), .label = "Error_Path", BEFORE_START, .max = JOB_PATH_LIMIT},
    {JOB(9, begin, TIME), .label = "Execution_Time", BEFORE_START, .max = 10 * MOST_SECONDS},
    {JOB(10, holds, FLAGS), .label = "Hold_Types", AT_SUBMIT, .words = hold_words},
    {JOB(11, join, ENUM), .label = "Join_Path", BEFORE_START, .words = join_words},
    {JOB(12, mail_events, FLAGS), .label = "Mail_Points", ANY_TIME, .words = mail_words},
    {JOB(13, mail_users, TEXT), .label = "Mail_Users", ANY_TIME, .max = JOB_NAME_LIMIT},
    {JOB(14, modified, TIME), .label = "mtime"},
    {JOB(15, output_path, TEXT), .label = "Output_Path", BEFORE_START, .max = JOB_PATH_LIMIT},
    {JOB(16, priority, INT), .label = "Priority", ANY_TIME, .min = -1024, .max = 1023},
    {JOB(17, rerunnable, BOOL), .label = "Rerunable", ANY_TIME, .initial = true},
    {JOB(90, stagein, TEXT), .label = "stagein", BEFORE_START, .max = COMMAND_LINE_LIMIT},
    {JOB(91, stageout, TEXT), .label = "stageout", BEFORE_START, .max = COMMAND_LINE_LIMIT},
    {JOB(92, output_host, TEXT), BEFORE_START, .max = JOB_NAME_LIMIT},
    {JOB(93, error_host, TEXT), BEFORE_START, .max = JOB_NAME_LIMIT},
    {JOB(18, demand, OBJECT), .label = "Resource_List", BEFORE_START, .schema = &demand_schema},
    {JOB(19, walltime, DURATION), ANY_TIME, .max = MOST_SECONDS},
    {JOB(20, eligible, TIME), .label = "etime"},
    {JOB(21, submit_line, TEXT), .label = "Submit_arguments", PRIVATE_AT_SUBMIT,
     .max = COMMAND_LINE_LIMIT},
    {JOB(22, array_indices, TEXT), .label = "array_indices_submitted", AT_SUBMIT},
    {JOB(23, array_limit, INT), .label = "max_run_subjobs", ANY_TIME},
    {JOB(24, project, TEXT), .label = "project", BEFORE_START, .max = JOB_NAME_LIMIT},
    {JOB(25, qos, TEXT), .label = "qos", BEFORE_START, .max = JOB_NAME_LIMIT},
    {JOB(26, no_effect, STRINGS), .label = "no_effect", ANY_TIME},
    {JOB(27, dialect, ENUM), AT_SUBMIT, .words = dialect_words},
    {JOB(28, wckey, TEXT), BEFORE_START, .max = JOB_NAME_LIMIT},
    {JOB(29, comment, TEXT), ANY_TIME},
    {JOB(180, admin_comment, TEXT), .setter = ROLE_OPERATOR, .max = 4096},
    {JOB(30, held_by, TEXT)},
    {JOB(31, held_at, TIME)},
    {JOB(32, nice, INT), ANY_TIME, .min = -INT32_MAX, .max = INT32_MAX},
    {JOB(33, warning, OBJECT), AT_SUBMIT, .schema = &job_signal_schema},
    {JOB(34, warning_lead, DURATION), AT_SUBMIT, .max = MOST_SECONDS},
    {JOB(35, script_hash, TEXT), .flags = ATTR_PRIVATE},
    {JOB(36, context_hash, TEXT), .flags = ATTR_PRIVATE},
    {JOB(37, command, TEXT), PRIVATE_AT_SUBMIT, .max = COMMAND_LINE_LIMIT},
    {JOB(38, submit_dir, TEXT), AT_SUBMIT, .max = JOB_PATH_LIMIT},
    {JOB(39, workdir, TEXT), BEFORE_START, .max = JOB_PATH_LIMIT},
    {JOB(40, input_path, TEXT), BEFORE_START, .max = JOB_PATH_LIMIT},
    {JOB(41, open_mode, ENUM), BEFORE_START, .words = open_mode_words},
    {JOB(42, spellings, STRINGS), ANY_TIME},
    {JOB(43, run, OBJECT), .schema = &run_schema},
    {JOB(44, earlier_runs, OBJECTS), .schema = &run_schema},
    {JOB(45, reason, ENUM), .flags = ATTR_DERIVED, .words = reason_words},
    {JOB(46, reason_text, TEXT), .flags = ATTR_DERIVED},
    {JOB(47, queues, STRINGS), BEFORE_START},
    {JOB(48, position, INT)},
    {JOB(49, aged_from, TIME)},
    {JOB(50, depend, OBJECT), BEFORE_START, .schema = &dependencies_schema},
    {JOB(51, min_walltime, DURATION), BEFORE_START, .max = MOST_SECONDS},
    {JOB(52, max_walltime, DURATION)},
    {JOB(53, soft_walltime, DURATION), .setter = ROLE_OPERATOR, .max = MOST_SECONDS},
    {JOB(54, predicted, DURATION)},
    {JOB(55, array, OBJECT), .schema = &array_schema},
    {JOB(56, estimate, OBJECT), .flags = ATTR_DERIVED, .schema = &estimate_schema},
    {JOB(160, deadline, TIME), BEFORE_START, .max = 10 * MOST_SECONDS},
    {JOB(150, outlives_nodes, BOOL), ANY_TIME},
    {JOB(57, suspendable, BOOL), ANY_TIME, .initial = true},
    {JOB(58, checkpoint, ENUM), BEFORE_START, .words = checkpoint_words},
    {JOB(59, checkpoint_every, DURATION), BEFORE_START, .max = MOST_SECONDS},
    {JOB(60, preempt_signal, INT), BEFORE_START, .max = HIGHEST_SIGNAL},
    {JOB(61, preempt_targets, STRINGS), BEFORE_START},
    {JOB(62, intrudes, ENUM), .setter = ROLE_OPERATOR, .flags = ATTR_SUBMIT_ONLY,
     .words = intrusion_words},
    {JOB(63, capture, BOOL), AT_SUBMIT},
    {JOB(130, no_script, BOOL), AT_SUBMIT},
    {JOB(131, attended, BOOL), AT_SUBMIT},
    {JOB(64, reservation, TEXT), BEFORE_START, .max = JOB_NAME_LIMIT},
    {JOB(65, claim, OBJECT), .schema = &claim_schema},
    {JOB(66, start_failures, INT)},
    {JOB(67, claim_spent, BOOL)},
    {JOB(68, incidents, OBJECTS), .flags = ATTR_PRIVATE, .schema = &incident_schema},
    {JOB(72, factors, OBJECT), .flags = ATTR_DERIVED, .schema = &factors_schema},
    {JOB(69, reason_limit, TEXT), .flags = ATTR_DERIVED},
    {JOB(70, values, OBJECT), .flags = ATTR_PRIVATE, .schema = &stored_values_schema},
    {JOB(71, hooks, OBJECT), .schema = &job_hooks_schema},
    {JOB(119, checkpoint_dir, TEXT), .flags = ATTR_DERIVED},
};
const struct schema job_schema = SCHEMA("job", struct job, job_attrs);
