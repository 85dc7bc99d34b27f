/* qsub: submits a script or a command. Directives are applied first, so the command line wins. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/depend.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/group.h"
#include "cli/pbs/interactive.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/job_options.h"
#include "cli/pbs/job_status.h"
#include "cli/pbs/qsub.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/stored_values.h"
#include "cli/pbs/usage.h"
#include "cli/shared/blame.h"
#include "cli/shared/client.h"
#include "cli/shared/script.h"
#include "cli/shared/step_client.h"
#include "cli/shared/submission.h"
#include "command/report.h"

enum { EXIT_NEVER_RAN = 3 };

static int take_group(struct qsub *qsub)
{
    struct draft *draft = &qsub->draft;
    struct error err;
    if (draft->group && !group_enter(draft->group, qsub->argv, &qsub->request.files.script, &err))
        return pbs_report(&err, NULL);
    strings_remove(&draft->job.no_effect, "-W group_list");
    return 0;
}

static int set_resources(struct qsub *qsub)
{
    struct draft *draft = &qsub->draft;
    struct error err;
    if (draft->must_be_rerunnable && !draft->job.rerunnable) {
        report("qsub:  cannot submit non-rerunable Array Job");
        return usage_fail(&qsub_syntax, "remove -r n, or -J");
    }
    if (draft->job.array_limit && !draft->job.array_indices)
        return usage_fail(&qsub_syntax, "max_run_subjobs is for arrays: add -J");
    if (resource_list_submit(&draft->resources, &draft->job, &qsub->context, &err))
        return 0;
    int status = pbs_report(&err, NULL);
    qsub_point_at_resource(qsub, err.subject);
    return status;
}

static int set_names(struct qsub *qsub)
{
    struct job *job = &qsub->draft.job;
    struct buf command = {0};
    if (qsub->line.saw_dashes) {
        strings_free(&qsub->context.args);
        VEC_EACH (word, &qsub->line.operands)
            strings_add(&qsub->context.args, *word);
        strings_join(&qsub->context.args, " ", &command);
        job->command = buf_take(&command);
    } else if (qsub->path) {
        job->command = path_absolute(job->submit_dir, qsub->path);
    }
    if (!job->name)
        job->name = text_copy(qsub->path ? basename(qsub->path) : "STDIN");
    pairs_set(&job->spellings, "PBS_O_QUEUE", job->queue);
    if (qsub->draft.folder)
        job->workdir = path_absolute(job->submit_dir, qsub->draft.folder);
    draft_set_paths(&qsub->draft, text_or(job->workdir, job->submit_dir));
    return 0;
}

static int set_environment(struct qsub *qsub)
{
    return draft_set_variables(&qsub->draft) ? 0 : EXIT_FAILURE;
}

static int check_terminal(struct qsub *qsub)
{
    if (!qsub_is_interactive(qsub))
        return 0;
    pairs_set(&qsub->context.env, "TERM", getenv("TERM"));
    return interactive_check(&qsub->draft.job);
}

static int check_server(struct qsub *qsub)
{
    const struct draft *draft = &qsub->draft;
    if (!draft->server && draft->depend_servers.count == 0)
        return 0;
    struct reply reply;
    bool ok = client_list_cluster(false, &reply) &&
              server_check(text_or(draft->server, "default"), reply.server, &reply.error) &&
              depend_check_servers(&draft->depend_servers, reply.server, &reply.error);
    int status = ok ? 0 : pbs_report(&reply.error, NULL);
    reply_free(&reply);
    return status;
}

static int exit_status_of(const struct job *job, const char *id)
{
    int64_t status;
    if (job_exit_status(job, &status) && status >= 0)
        return (int)(status % 256);
    struct buf comment = {0};
    job_comment(job, &comment);
    report("qsub: %s: %s", id, buf_text(&comment));
    buf_free(&comment);
    return EXIT_NEVER_RAN;
}

static int await_end(int64_t number, const char *id)
{
    struct reply reply;
    fflush(stdout);
    int status = client_wait_job(number, &reply) ? exit_status_of(&reply.jobs.items[0], id)
                                                 : pbs_report(&reply.error, id);
    reply_free(&reply);
    return status;
}

static int refuse(const struct qsub *qsub, const struct error *refusal)
{
    static const struct suspect suspects[] = {
        {ERR_UNKNOWN_QUEUE, NULL, "-q"},
        {ERR_QUEUE_DISABLED, NULL, "-q"},
        {ERR_NO_ROUTE, NULL, "-q"},
        {ERR_DENIED, "", "-q"},
        {ERR_ARRAY_TOO_LARGE, NULL, "-J"},
        {ERR_ARRAY_TOO_LARGE, NULL, "-t"},
        {ERR_BAD_DEPENDENCY, NULL, "-W", "depend"},
        {ERR_OVER_LIMIT, NULL, "-l", ""},
        {ERR_OVER_LIMIT, NULL, "-l", "select"},
        {ERR_OVER_LIMIT, NULL, "-l", "nodes"},
        {ERR_BAD_VALUE, NULL, "-l", ""},
        {ERR_READ_ONLY, NULL, "-l", ""},
        {ERR_UNKNOWN_RESOURCE, NULL, "-l", ""},
        {ERR_MISPLACED_RESOURCE, NULL, "-l", ""},
        {ERR_UNKNOWN_FEATURE, NULL, "-l", ""},
        {0},
    };
    const struct directive_syntax directives = {qsub->prefix, true, &qsub_options};
    struct error named = *refusal;
    pbs_name_subject(&named);
    int status = pbs_report(&named, NULL);
    blame_directive(&qsub->request.files.script, &directives, &qsub->line, suspects, refusal);
    return status;
}

/* Of a script, only the directives count. */
static int submit_interactive(struct qsub *qsub)
{
    struct job *job = &qsub->request.job;
    struct buf script = qsub->request.files.script;
    struct allocation allocation;
    job->attended = true;
    qsub->request.files.script = (struct buf){0};
    step_catch_signals();
    bool ok = allocation_submit(&allocation, &qsub->request, &qsub->context);
    qsub->request.files.script = script;
    if (ok)
        submission_warn("qsub", &job->no_effect);
    int status = ok ? interactive_run(&allocation, &qsub->context, qsub->draft.block)
                    : refuse(qsub, &allocation.error);
    allocation_free(&allocation);
    return status;
}

static int submit(struct qsub *qsub)
{
    struct job *job = &qsub->request.job;
    struct reply reply;
    int status = 0;
    object_copy(&job_schema, job, &qsub->draft.job);
    if (qsub_is_interactive(qsub))
        return submit_interactive(qsub);
    if (qsub->directives.uses.count)
        script_remove_values(&qsub->request.files.script, qsub->prefix, &qsub->directives);
    if (submission_send(&qsub->request, &qsub->context, &reply)) {
        job->id = reply.job_id;
        char *id = pbs_job_id(job, reply.server);
        submission_warn("qsub", &job->no_effect);
        if (!qsub->draft.quiet)
            puts(id);
        if (qsub->draft.block)
            status = await_end(job->id, id);
        free(id);
    } else {
        status = refuse(qsub, &reply.error);
    }
    reply_free(&reply);
    return status;
}

static int run_steps(struct qsub *qsub)
{
    static int (*const steps[])(struct qsub *) = {
        qsub_scan_defaults, qsub_read_script, qsub_scan_directives,
        qsub_apply_options, take_group,       set_resources,
        set_names,          set_environment,  check_terminal,
        check_server,       submit,
    };
    struct error err;
    bool started = submission_start(&qsub->request, &qsub->context, DIALECT_PBS, qsub->argv, &err);
    int status = started ? 0 : pbs_report(&err, NULL);
    qsub->draft = (struct draft){qsub->request.job, &qsub->context};
    object_init(&job_schema, &qsub->request.job);
    qsub->draft.job.mail_events = MAIL_ABORT;
    qsub->context.login = true;
    for (size_t i = 0; status == 0 && i < COUNT_OF(steps); i++)
        status = steps[i](qsub);
    draft_free(&qsub->draft);
    request_free(&qsub->request);
    object_free(&context_schema, &qsub->context);
    return status;
}

int qsub_main(int argc, char **argv)
{
    struct qsub qsub = {.argv = argv};
    int status;
    if (group_resume(&qsub.handed_args, &qsub.handed_script)) {
        argc = (int)qsub.handed_args.count;
        strings_give(&qsub.handed_args, NULL);
        qsub.argv = qsub.handed_args.items;
    }
    if (usage_scan(&qsub_syntax, argc, qsub.argv, &qsub.line, &status))
        status = run_steps(&qsub);
    strings_free(&qsub.handed_args);
    buf_free(&qsub.handed_script);
    command_line_free(&qsub.line);
    command_line_free(&qsub.defaults);
    command_line_free(&qsub.directives);
    return status;
}
