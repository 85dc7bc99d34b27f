/* qdel, qhold, qrls, qsig and qrerun: one request about the jobs that are named. */

#include <signal.h>
#include <strings.h>
#include <unistd.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/depend.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_walk.h"
#include "cli/pbs/targets.h"
#include "cli/pbs/values.h"
#include "cli/shared/client.h"
#include "cli/shared/interrupts.h"
#include "cli/shared/signals.h"

/* A dependency shows as a system hold, so lifting that hold drops it. */
static bool drop_dependencies(struct targets *targets, size_t index)
{
    struct request request;
    struct error err;
    request_init(&request, REQUEST_ALTER);
    bool held =
        walk_fetch(&targets->refs.items[index], &request.job, &err) && depend_holds(&request.job);
    bool ok = !held || targets->role >= ROLE_MANAGER ||
              FAIL(&err, ERR_DENIED,
                   "only a manager may lift a system hold: change the dependency with qalter");
    object_free(&job_schema, &request.job);
    strings_add(&request.changed, "depend");
    if (!ok)
        targets_fail(targets, index, &err);
    else if (held)
        ok = targets_send(&request, targets, index, 1);
    request_free(&request);
    return ok;
}

static void send_holds(struct request *request, struct targets *targets)
{
    bool releases = request->kind == REQUEST_RELEASE;
    for (size_t i = 0; i < targets->refs.count; i++) {
        struct error err;
        error_set(&err, ERR_JOB_STATE, "", "a task cannot be held alone: hold its whole array");
        if (!releases && targets->refs.items[i].tasks)
            targets_fail(targets, i, &err);
        else if (!releases || !(request->holds & HOLD_SYSTEM) || drop_dependencies(targets, i))
            targets_send(request, targets, i, 1);
    }
}

/* Whether each target needs a look of its own, and one request for all will not do. */
static bool needs_care(const struct request *request, const struct targets *targets)
{
    VEC_EACH (ref, &targets->refs)
        if (request->kind == REQUEST_HOLD && ref->tasks)
            return true;
    return request->kind == REQUEST_RELEASE && request->holds & HOLD_SYSTEM;
}

static void add_id(void *operands, const struct job *job, const struct reply *reply)
{
    strings_give(operands, pbs_job_id(job, reply->server));
}

/* Torque's `qdel all`. False if that leaves nothing to do. */
static bool expand_all(struct strings *operands, int *status)
{
    struct error err;
    int64_t uid = getuid();
    if (operands->count != 1 || strcasecmp(operands->items[0], "all") != 0)
        return true;
    strings_free(operands);
    if (!walk_all(&(struct walk){add_id, operands, .uids = {&uid, 1}}, &err))
        *status = pbs_report(&err, NULL);
    return *status == 0 && operands->count;
}

/* -t with only a limit names no task, and must not be taken for all of them. */
static bool deletes_no_task(enum request_kind kind, const struct command_line *line)
{
    return kind == REQUEST_CANCEL && *text_or(usage_value(line, 't'), "") == '%';
}

static int control(enum request_kind kind, const struct manual *manual, int argc, char **argv)
{
    const struct syntax syntax = {manual, OPTIONS_ANYWHERE, EXIT_USAGE};
    struct request request;
    struct command_line line = {0};
    struct targets targets = {0};
    request_init(&request, kind);
    request.holds = kind == REQUEST_HOLD || kind == REQUEST_RELEASE ? HOLD_USER : 0;
    request.signal.number = kind == REQUEST_SIGNAL ? SIGTERM : 0;
    bool parsed = usage_parse(&syntax, argc, argv, &request, &line, &targets.status);
    if (parsed && deletes_no_task(kind, &line))
        targets.status =
            usage_fail(&syntax, "name the tasks before the %; qalter -t sets a limit alone");
    else if (parsed && (kind != REQUEST_CANCEL || expand_all(&line.operands, &targets.status)))
        targets_find_tasks(&syntax, &line, &targets);
    /* OpenPBS holds only whole arrays, and Torque's -t some tasks. */
    if (needs_care(&request, &targets) && (kind != REQUEST_HOLD || !usage_value(&line, 't')))
        send_holds(&request, &targets);
    else if (targets.refs.count)
        targets_send(&request, &targets, 0, targets.refs.count);
    targets_free(&targets);
    command_line_free(&line);
    request_free(&request);
    return targets.status;
}

static bool set_force(void *force, const char *value, struct error *err)
{
    *(bool *)force = true;
    return text_equal(value, "force") || FAIL(err, ERR_USAGE, "-W takes the word force");
}

static bool set_deletion(void *target, const char *value, struct error *err)
{
    struct request *request = target;
    const char *most = text_after(value, "suppress_email=");
    request->no_mail |= most && !text_equal(most, "0");
    return most || set_force(&request->force, value, err);
}

static bool set_holds(void *holds, const char *value, struct error *err)
{
    return holds_parse(value, holds, err);
}

static bool set_signal(void *target, const char *value, struct error *err)
{
    static const struct {
        const char *name;
        enum request_kind kind;
        enum keeper keeper;
    } requests[] = {
        {"suspend", REQUEST_SUSPEND, KEEPER_OPERATOR},
        {"resume", REQUEST_RESUME, KEEPER_OPERATOR},
        {"admin-suspend", REQUEST_SUSPEND, KEEPER_MAINTENANCE},
        {"admin-resume", REQUEST_RESUME, KEEPER_MAINTENANCE},
    };
    struct request *request = target;
    request->kind = REQUEST_SIGNAL;
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        if (text_equal(value, requests[i].name)) {
            request->kind = requests[i].kind;
            request->keeper = requests[i].keeper;
            return true;
        }
    }
    if (strcasecmp(text_or(text_after(value, "SIG"), value), "NULL") == 0)
        value = "0";
    return signal_parse(value, &request->signal.number) ||
           FAIL(err, ERR_UNKNOWN_SIGNAL, "'%.80s' is not a signal: kill -l lists them", value);
}

#define ON(field, function) NULL, OPTION_VALUE, function, offsetof(struct request, field)

#define TASKS(what) \
    NULL, OPTION_VALUE, option_already_so, 0, "1-5%2", \
        what " only these tasks; after %, set the most that run at once"
#define AT_ONCE \
    NULL, OPTION_FLAG, option_already_so, 0, NULL, "do not wait for the nodes, which it never does"
#define USAGE "[OPTION...] job_identifier..."

static const struct option_def delete_defs[] = {
    {'W', NULL, OPTION_VALUE, set_deletion, 0, "force",
     "kill at once, and do not wait for the nodes; or suppress_email=1, to send no mail"},
    {'x', NULL, OPTION_SETS_FLAG(struct request, purge), NULL, "remove it from history too"},
    {'t', TASKS("delete")},
    {'p', NULL, OPTION_SETS_FLAG(struct request, force), NULL, "Torque's name for -W force"},
    {'a', AT_ONCE},
    {'b', NULL, OPTION_VALUE,
     OPTION_NO_EFFECT("BERTH_RETRY_SECONDS is how long it waits for a server that is away")},
    {'m', NULL, OPTION_VALUE,
     OPTION_NO_EFFECT("mail about a deletion names who asked, and has no room for a message")},
    {'c', NULL, OPTION_FLAG,
     OPTION_REFUSED("history expires by itself: qdel -x $(qselect -H) empties it now")},
};
static const struct option_def hold_defs[] = {
    {'h', ON(holds, set_holds), "u", "which holds: any of u (the default), o and s",
     .note = "there is no hold p, since jobs need no password"},
    {'t', TASKS("take")},
};
static const struct option_def signal_defs[] = {
    {'s', NULL, OPTION_VALUE, set_signal, 0, "USR1",
     "the signal (default TERM); or suspend, resume, admin-suspend or admin-resume"},
    {'a', AT_ONCE},
};
static const struct option_def rerun_defs[] = {
    {'W', ON(force, set_force), "force", "even if it is not rerunnable, or its nodes are away"},
    {'f', NULL, OPTION_SETS_FLAG(struct request, force), NULL, "Torque's name for -W force"},
};
static const struct option_table delete_options = OPTION_TABLE(delete_defs);
static const struct option_table hold_options = OPTION_TABLE(hold_defs);
static const struct option_table signal_options = OPTION_TABLE(signal_defs);
static const struct option_table rerun_options = OPTION_TABLE(rerun_defs);

const struct manual qdel_manual = {
    USAGE "\n[OPTION...] all",
    "Deletes jobs, arrays or tasks. A running one gets TERM, and KILL after its queue's "
    "kill_delay.",
    "qdel 12 '13[1-9]'",
    &delete_options,
    .differences = (const char *const[]){"Torque's all means the caller's own jobs, even for a "
                                         "manager, so that one word cannot empty the cluster.",
                                         "suppress_email with any number but 0 sends no mail at "
                                         "all; the server's mail_limit bounds it otherwise.",
                                         NULL},
};
const struct manual qhold_manual = {
    USAGE,
    "Keeps jobs from starting until qrls.\n"
    "An owner may set hold u, an operator o, and a manager s. Only -t holds some tasks of an "
    "array.",
    "qhold 12",
    &hold_options,
    .differences = (const char *const[]){"A running job runs on with the hold recorded, and is not "
                                         "checkpointed, so that no work is lost by surprise; "
                                         "qrerun after qhold stops it.",
                                         NULL},
};
const struct manual qrls_manual = {
    USAGE,
    "Lifts holds from jobs.\nA dependency shows as hold s, so a manager's -h s drops it.",
    "qrls 12",
    &hold_options,
};
const struct manual qsig_manual = {
    USAGE,
    "Sends a signal to all of each job's processes, or suspends or resumes it.\n"
    "Only an operator may suspend. admin-suspend also keeps the job's nodes from starting others, "
    "until admin-resume.",
    "qsig -s USR1 12",
    &signal_options,
    .differences =
        (const char *const[]){
            "An unknown signal is reported once, with no job's id, since no job is asked.",
            "A suspended job keeps its memory and GPUs, since its processes still have them.",
            NULL},
};
const struct manual qrerun_manual = {
    USAGE,
    "Stops running jobs, and queues them again.\nGiven an array, it queues every task again, the "
    "ended and deleted ones too.",
    "qrerun 12",
    &rerun_options,
    .differences =
        (const char *const[]){
            "An owner may rerun their own job, which they could delete and submit again anyway.",
            NULL},
};

int qdel_main(int argc, char **argv)
{
    return control(REQUEST_CANCEL, &qdel_manual, argc, argv);
}

int qhold_main(int argc, char **argv)
{
    return control(REQUEST_HOLD, &qhold_manual, argc, argv);
}

int qrls_main(int argc, char **argv)
{
    return control(REQUEST_RELEASE, &qrls_manual, argc, argv);
}

int qsig_main(int argc, char **argv)
{
    return control(REQUEST_SIGNAL, &qsig_manual, argc, argv);
}

int qrerun_main(int argc, char **argv)
{
    interrupts_outlive_own_job();
    return control(REQUEST_REQUEUE, &qrerun_manual, argc, argv);
}
