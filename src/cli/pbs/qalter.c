/* qalter: applies the options to a copy of each job, and sends what changed. */

#include <stdlib.h>
#include <unistd.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/depend.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_options.h"
#include "cli/pbs/job_walk.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/targets.h"
#include "cli/shared/client.h"
#include "command/report.h"

static void name_changes(const struct job *old, const struct job *new, struct strings *changed)
{
    ATTR_EACH (attr, &job_schema)
        if (attr_compare(attr, old, new) != 0)
            strings_add(changed, attr->name);
    strings_remove(changed, "holds");
}

/* Holds have requests of their own, since who may set one depends on its kind. */
static void send_changes(const struct job *old, const struct job *new, struct targets *targets,
                         size_t index)
{
    struct request request;
    request_init(&request, REQUEST_ALTER);
    object_copy(&job_schema, &request.job, new);
    name_changes(old, new, &request.changed);
    bool ok = targets_send(&request, targets, index, 1);
    request.kind = REQUEST_HOLD;
    request.holds = new->holds & ~old->holds;
    ok = ok && (!request.holds || targets_send(&request, targets, index, 1));
    request.kind = REQUEST_RELEASE;
    request.holds = old->holds & ~new->holds;
    if (ok && request.holds)
        targets_send(&request, targets, index, 1);
    request_free(&request);
}

static void warn_of_new(const struct job *old, const struct job *new)
{
    VEC_EACH (option, &new->no_effect)
        if (!strings_contain(&old->no_effect, *option))
            report_no_effect("qalter", &(struct strings){option, 1});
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
    } else if (failed || !resource_list_alter(&draft.resources, &draft.job, &err) ||
               !depend_check_servers(&draft.depend_servers, targets->server, &err)) {
        targets_fail(targets, index, &err);
    } else {
        draft_set_paths(&draft, text_or(folder, text_or(job->submit_dir, "/")));
        warn_of_new(job, &draft.job);
        send_changes(job, &draft.job, targets, index);
    }
    draft_free(&draft);
    free(folder);
}

int qalter_main(int argc, char **argv)
{
    static const struct syntax syntax = {&qalter_manual, OPTIONS_ANYWHERE, EXIT_USAGE};
    struct command_line line = {0};
    struct targets targets = {0};
    if (usage_scan(&syntax, argc, argv, &line, &targets.status))
        targets_find_tasks(&syntax, &line, &targets);
    for (size_t i = 0; i < targets.refs.count; i++) {
        struct job job;
        struct error err;
        object_init(&job_schema, &job);
        bool found = walk_fetch(&targets.refs.items[i], &job, &err);
        VEC_FREE(&job.depend.dependents);
        if (found)
            alter(&syntax, &line, &job, &targets, i);
        else
            targets_fail(&targets, i, &err);
        object_free(&job_schema, &job);
    }
    targets_free(&targets);
    command_line_free(&line);
    return targets.status;
}
