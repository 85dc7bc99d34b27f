/* pbs_tmrsh: runs a command line on one of the job's nodes, for launchers that expect rsh. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/pbsdsh_tasks.h"
#include "cli/pbs/usage.h"
#include "cli/shared/client.h"
#include "command/report.h"

enum { EXIT_NOT_RUN = 255 };

struct tmrsh {
    bool no_input;
    char *user;
    struct command_line line;  /* up to the host, */
    struct command_line after; /* and the options that follow it, with the command */
};

static const struct option_def defs[] = {
    {'n', NULL, OPTION_SETS_FLAG(struct tmrsh, no_input), NULL, "give the command no input"},
    {'l', NULL, OPTION_SETS_TEXT(struct tmrsh, user), "ada",
     "the user, who must be the job's owner"},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual pbs_tmrsh_manual = {
    "[-n] [-l user] host [-n] [-l user] command [arg...]",
    "Inside a job, runs a command line on one of its nodes, for launchers that expect rsh or ssh.",
    "pbs_tmrsh node2 uptime",
    &options,
};
static const struct syntax syntax = {&pbs_tmrsh_manual, OPTIONS_FIRST, EXIT_NOT_RUN,
                                     .is_local = true};

/* Launchers add and drop the domain as they please. */
static const char *find_node(const struct job *job, const char *host)
{
    const char *near = NULL;
    size_t size = strcspn(host, ".");
    VEC_EACH (part, &job->run.parts) {
        if (text_equal(part->node, host))
            return part->node;
        if (!near && strcspn(part->node, ".") == size && strncmp(part->node, host, size) == 0)
            near = part->node;
    }
    return near;
}

static int run_on(const struct tmrsh *tmrsh, const struct job *job, const char *node)
{
    struct step_client client;
    struct context context;
    struct strings hosts = {0};
    struct buf command = {0};
    tasks_context(&context);
    strings_join(&tmrsh->after.operands, " ", &command);
    strings_add(&context.args, "/bin/sh");
    strings_add(&context.args, "-c");
    strings_give(&context.args, buf_take(&command));
    strings_add(&hosts, node);
    tasks_init(&client, job, &context, &hosts);
    text_set(&client.step.name, "pbs_tmrsh");
    client.plan.workdir = get_current_dir_name();
    client.plan.input.kind = tmrsh->no_input ? ROUTE_NONE : ROUTE_CLIENT;
    int status = tasks_launch(&client) ? EXIT_NOT_RUN : tasks_finish(&client);
    step_client_free(&client);
    object_free(&context_schema, &context);
    strings_free(&hosts);
    return status;
}

static int run(const struct tmrsh *tmrsh, const char *host)
{
    struct reply reply;
    int status = EXIT_NOT_RUN;
    const struct job *job = tasks_find_job(&reply) ? reply.jobs.items : NULL;
    if (!job)
        report("pbs_tmrsh: %s", reply.error.text);
    else if (tmrsh->user && !text_equal(tmrsh->user, job->owner.user))
        report("pbs_tmrsh: bad user \"%s\": tasks run as the job's owner", tmrsh->user);
    else if (!find_node(job, host))
        report("pbs_tmrsh: host \"%s\" is not a node in job <%s>", host, getenv("PBS_JOBID"));
    else
        status = run_on(tmrsh, job, find_node(job, host));
    reply_free(&reply);
    return status;
}

static int parse_and_run(struct tmrsh *tmrsh, int argc, char **argv)
{
    const struct strings *words = &tmrsh->line.operands;
    int status;
    if (!usage_parse(&syntax, argc, argv, tmrsh, &tmrsh->line, &status))
        return status;
    if (words->count &&
        !usage_parse(&syntax, (int)words->count, words->items, tmrsh, &tmrsh->after, &status))
        return status;
    if (!words->count || !tmrsh->after.operands.count)
        return usage_fail(&syntax, "name a host, and then a command");
    return run(tmrsh, words->items[0]);
}

int pbs_tmrsh_main(int argc, char **argv)
{
    struct tmrsh tmrsh = {0};
    step_fill_streams();
    int status = parse_and_run(&tmrsh, argc, argv);
    command_line_free(&tmrsh.line);
    command_line_free(&tmrsh.after);
    free(tmrsh.user);
    return status;
}
