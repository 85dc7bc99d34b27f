/* qdel, qhold, qrls, qsig, qrerun and qalter: one request about the jobs that are named. */

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/job_options.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/usage.h"
#include "cli/pbs/values.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "cli/shared/report.h"
#include "cli/shared/signals.h"

#define USAGE "[OPTION...] job_identifier..."

struct targets {
    struct job_refs refs;
    struct strings names; /* one for each, for messages */
    int status;
};

static void add_target(struct targets *targets, const char *operand, const char *server)
{
    struct job_id id;
    bool formed = job_id_parse(operand, &id);
    char *name = job_id_text(&id, server);
    if (!formed) {
        report("%s: illegally formed job identifier: %s", program_invocation_short_name, operand);
        targets->status = EXIT_FAILURE;
    } else if (!job_id_is_local(&id, server)) {
        targets->status = pbs_report(&(struct error){ERR_UNKNOWN_JOB}, name);
    } else if (!strings_contain(&targets->names, name)) {
        *VEC_ADD(&targets->refs) = (struct job_ref){id.number, text_copy(id.tasks)};
        strings_add(&targets->names, name);
    }
    free(name);
    job_id_free(&id);
}

static void find_targets(const struct syntax *syntax, const struct strings *operands,
                         struct targets *targets)
{
    struct reply reply;
    if (operands->count == 0) {
        targets->status = usage_fail(syntax, NULL);
        return;
    }
    if (client_list_cluster(false, &reply))
        VEC_EACH (operand, operands)
            add_target(targets, *operand, reply.server);
    else
        targets->status = pbs_report(&reply.error, NULL);
    reply_free(&reply);
}

static void targets_free(struct targets *targets)
{
    VEC_EACH (ref, &targets->refs)
        free(ref->tasks);
    VEC_FREE(&targets->refs);
    strings_free(&targets->names);
}

/* Sends the request about `count` targets from `first`, and reports those that failed. */
static bool send_about(struct request *request, struct targets *targets, size_t first, size_t count)
{
    struct reply reply;
    request->targets = (struct job_refs){targets->refs.items + first, count};
    bool ok = client_call(request, &reply);
    request->targets = (struct job_refs){0};
    if (!ok)
        targets->status = pbs_report(&reply.error, NULL);
    VEC_EACH (failure, &reply.failures) {
        struct error *err = &failure->error;
        if (text_equal(err->subject, "demand"))
            error_set(err, err->code, "Resource_List.select", "%s", err->text);
        if ((size_t)failure->target < count)
            targets->status = pbs_report(err, targets->names.items[first + failure->target]);
        ok = false;
    }
    reply_free(&reply);
    return ok;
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
        find_targets(&syntax, &line.operands, &targets);
    if (targets.refs.count)
        send_about(&request, &targets, 0, targets.refs.count);
    targets_free(&targets);
    command_line_free(&line);
    request_free(&request);
    return targets.status;
}

static bool set_force(void *force, const char *value, struct error *err)
{
    if (text_after(value, "suppress_email=")) /* no mail is sent */
        return true;
    *(bool *)force = true;
    return text_equal(value, "force") || FAIL(err, ERR_USAGE, "-W takes the word force");
}

static bool set_holds(void *holds, const char *value, struct error *err)
{
    return holds_parse(value, holds, err);
}

static bool set_signal(void *number, const char *value, struct error *err)
{
    const char *word = text_or(text_after(value, "admin-"), value);
    if (text_equal(word, "suspend") || text_equal(word, "resume"))
        return pbs_unsupported(err, "suspension", "send STOP or CONT, which free no resources");
    return signal_parse(value, number) ||
           FAIL(err, ERR_UNKNOWN_SIGNAL, "'%.80s' is not a signal: kill -l lists them", value);
}

#define ON(field, function) NULL, OPTION_VALUE, function, offsetof(struct request, field)

static const struct option_def delete_defs[] = {
    {'W', ON(force, set_force), "force", "kill at once, and do not wait for the nodes"},
    {'x', NULL, OPTION_SETS_FLAG(struct request, purge), NULL, "remove it from history too"},
};
static const struct option_def hold_defs[] = {
    {'h', ON(holds, set_holds), "u", "which holds: any of u (the default), o and s"},
};
static const struct option_def signal_defs[] = {
    {'s', ON(signal.number, set_signal), "USR1", "the signal, by name or number (default TERM)"},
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
    return control(REQUEST_REQUEUE, (struct option_table)OPTION_TABLE(rerun_defs), argc, argv);
}

static void name_changes(const struct job *old, const struct job *new, struct strings *changed)
{
    json_t *before = json_from_object(&job_schema, old);
    json_t *after = json_from_object(&job_schema, new);
    ATTR_EACH (attr, &job_schema)
        if (!json_equal(json_object_get(before, attr->name), json_object_get(after, attr->name)))
            strings_add(changed, attr->name);
    strings_remove(changed, "holds");
    json_decref(before);
    json_decref(after);
}

/* Holds have requests of their own, since who may set one depends on its kind. */
static void send_changes(const struct job *old, const struct job *new, struct targets *targets,
                         size_t index)
{
    struct request request;
    request_init(&request, REQUEST_ALTER);
    object_copy(&job_schema, &request.job, new);
    name_changes(old, new, &request.changed);
    bool ok = send_about(&request, targets, index, 1);
    request.kind = REQUEST_HOLD;
    request.holds = new->holds & ~old->holds;
    ok = ok && (!request.holds || send_about(&request, targets, index, 1));
    request.kind = REQUEST_RELEASE;
    request.holds = old->holds & ~new->holds;
    if (ok && request.holds)
        send_about(&request, targets, index, 1);
    request_free(&request);
}

static void alter(const struct syntax *syntax, const struct command_line *line,
                  const struct job *job, struct targets *targets, size_t index)
{
    struct draft draft = {0};
    struct error err;
    char *folder = get_current_dir_name();
    object_copy(&job_schema, &draft.job, job);
    const struct option_use *failed = options_apply(line, &draft, &draft.job.no_effect, &err);
    if (failed && err.code == ERR_USAGE) {
        targets->status = usage_fail_option(syntax, failed->def, &err, NULL);
    } else if (failed || !resource_list_alter(&draft.resources, &draft.job, &err)) {
        targets->status = pbs_report(&err, targets->names.items[index]);
    } else {
        draft_set_paths(&draft, text_or(folder, text_or(job->submit_dir, "/")));
        send_changes(job, &draft.job, targets, index);
    }
    draft_free(&draft);
    free(folder);
}

int qalter_main(int argc, char **argv)
{
    static const struct syntax syntax = {USAGE, &qalter_options, OPTIONS_ANYWHERE, EXIT_USAGE};
    struct command_line line = {0};
    struct targets targets = {0};
    if (usage_scan(&syntax, argc, argv, &line, &targets.status))
        find_targets(&syntax, &line.operands, &targets);
    for (size_t i = 0; i < targets.refs.count; i++) {
        struct reply reply;
        if (client_get_job(targets.refs.items[i].id, &reply))
            alter(&syntax, &line, &reply.jobs.items[0], &targets, i);
        else
            targets.status = pbs_report(&reply.error, targets.names.items[i]);
        reply_free(&reply);
    }
    targets_free(&targets);
    command_line_free(&line);
    return targets.status;
}
