/* qdel, qhold, qrls, qsig and qrerun: one request about the jobs that are named. */

#include <signal.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/depend.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_walk.h"
#include "cli/pbs/targets.h"
#include "cli/pbs/values.h"
#include "cli/shared/client.h"
#include "cli/shared/interrupts.h"
#include "cli/shared/signals.h"

#define USAGE "[OPTION...] job_identifier..."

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

static int control(enum request_kind kind, struct option_table options, int argc, char **argv)
{
    const struct syntax syntax = {USAGE, &options, OPTIONS_ANYWHERE, EXIT_USAGE};
    struct request request;
    struct command_line line = {0};
    struct targets targets = {0};
    request_init(&request, kind);
    request.holds = kind == REQUEST_HOLD || kind == REQUEST_RELEASE ? HOLD_USER : 0;
    request.signal.number = kind == REQUEST_SIGNAL ? SIGTERM : 0;
    if (usage_parse(&syntax, argc, argv, &request, &line, &targets.status))
        targets_find(&syntax, &line.operands, &targets);
    if (needs_care(&request, &targets))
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
    return signal_parse(value, &request->signal.number) ||
           FAIL(err, ERR_UNKNOWN_SIGNAL, "'%.80s' is not a signal: kill -l lists them", value);
}

#define ON(field, function) NULL, OPTION_VALUE, function, offsetof(struct request, field)

static const struct option_def delete_defs[] = {
    {'W', NULL, OPTION_VALUE, set_deletion, 0, "force",
     "kill at once, and do not wait for the nodes; or suppress_email=1, to send no mail"},
    {'x', NULL, OPTION_SETS_FLAG(struct request, purge), NULL, "remove it from history too"},
};
static const struct option_def hold_defs[] = {
    {'h', ON(holds, set_holds), "u", "which holds: any of u (the default), o and s"},
};
static const struct option_def signal_defs[] = {
    {'s', NULL, OPTION_VALUE, set_signal, 0, "USR1",
     "the signal (default TERM); or suspend, resume, admin-suspend or admin-resume"},
};
static const struct option_def rerun_defs[] = {
    {'W', ON(force, set_force), "force", "even if it is not rerunnable, or its nodes are away"},
};

int qdel_main(int argc, char **argv)
{
    return control(REQUEST_CANCEL, (struct option_table)OPTION_TABLE(delete_defs), argc, argv);
}

int qhold_main(int argc, char **argv)
{
    return control(REQUEST_HOLD, (struct option_table)OPTION_TABLE(hold_defs), argc, argv);
}

int qrls_main(int argc, char **argv)
{
    return control(REQUEST_RELEASE, (struct option_table)OPTION_TABLE(hold_defs), argc, argv);
}

int qsig_main(int argc, char **argv)
{
    return control(REQUEST_SIGNAL, (struct option_table)OPTION_TABLE(signal_defs), argc, argv);
}

int qrerun_main(int argc, char **argv)
{
    interrupts_outlive_own_job();
    return control(REQUEST_REQUEUE, (struct option_table)OPTION_TABLE(rerun_defs), argc, argv);
}
