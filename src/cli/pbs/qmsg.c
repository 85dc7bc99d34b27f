/* qmsg: adds a line to running jobs' output. A task on the job's first node writes it, since only
 * there is the file sure to be, and only the job's owner sure to have the right. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_walk.h"
#include "cli/pbs/pbsdsh_tasks.h"
#include "cli/pbs/targets.h"
#include "model/pattern.h"

/* A file that is spooled, or was renamed, is found by way of the script's descriptor. */
#define APPEND "[ -f \"$2\" ] || set -- \"$1\" \"$3\"; printf %s \"$1\" >>\"$2\""

struct qmsg {
    bool to_output, to_error;
    char *line;
};

static const struct option_def defs[] = {
    {'E', NULL, OPTION_SETS_FLAG(struct qmsg, to_error), NULL,
     "to its standard error, as by default"},
    {'O', NULL, OPTION_SETS_FLAG(struct qmsg, to_output), NULL, "to its standard output"},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual qmsg_manual = {
    "[-E] [-O] message job_identifier...",
    "Adds a line to the output of running jobs or tasks.",
    "qmsg 'the file system is slow today' 12",
    &options,
    .differences =
        (const char *const[]){"The line is written by a short step in the job, so only its owner "
                              "or root may send one, and a suspended job takes none.",
                              NULL},
};
static const struct syntax syntax = {&qmsg_manual, OPTIONS_FIRST, EXIT_USAGE};

static const char *pattern_of(const struct job *job, int stream)
{
    bool is_error = job->join == JOIN_NONE ? stream == STDERR_FILENO : job->join == JOIN_TO_ERROR;
    return is_error && job->error_path ? job->error_path : job->output_path;
}

static int append(const char *line, const struct job *job, int stream, const char *server)
{
    static const char *const shell[] = {"/bin/sh", "-c", APPEND, "qmsg"};
    struct step_client client;
    struct context context;
    struct buf path = {0};
    object_init(&context_schema, &context);
    for (size_t i = 0; i < COUNT_OF(shell); i++)
        strings_add(&context.args, shell[i]);
    pattern_expand(text_or(pattern_of(job, stream), ""), job, server, &path);
    strings_add(&context.args, line);
    strings_give(&context.args, buf_take(&path));
    strings_give(&context.args, text_format("/proc/%" PRId64 "/fd/%d", job->run.pid, stream));
    tasks_init(&client, job, &context, &(struct strings){&job->run.parts.items[0].node, 1});
    text_set(&client.step.name, "qmsg");
    client.plan.workdir = text_copy("/");
    client.plan.input.kind = ROUTE_NONE;
    int status = tasks_launch(&client);
    status = status ? status : tasks_finish(&client);
    step_client_free(&client);
    object_free(&context_schema, &context);
    return status;
}

static bool check_job(const struct job_ref *ref, const struct job *job, struct error *err)
{
    if (job_is_array(job) || (ref->tasks && strpbrk(ref->tasks, ",-")))
        return FAIL(err, ERR_IS_ARRAY, "name one task of the array, as 12[3]");
    if (job->state == JOB_FINISHED)
        return FAIL(err, ERR_JOB_FINISHED, "the job has finished");
    return (job->state == JOB_RUNNING && !job_is_suspended(job) && !job->no_script) ||
           FAIL(err, ERR_JOB_STATE, "only a batch job that is running has output to add to");
}

static void tell(const struct qmsg *qmsg, struct targets *targets, size_t index)
{
    const struct job_ref *ref = &targets->refs.items[index];
    struct job job;
    struct error err;
    int status = 0;
    object_init(&job_schema, &job);
    if (!walk_fetch(ref, &job, &err) || !check_job(ref, &job, &err)) {
        targets_fail(targets, index, &err);
    } else {
        bool joined = text_equal(pattern_of(&job, STDOUT_FILENO), pattern_of(&job, STDERR_FILENO));
        if (qmsg->to_output)
            status = append(qmsg->line, &job, STDOUT_FILENO, targets->server);
        if (!status && (!qmsg->to_output || (qmsg->to_error && !joined)))
            status = append(qmsg->line, &job, STDERR_FILENO, targets->server);
    }
    targets->status = status ? status : targets->status;
    object_free(&job_schema, &job);
}

int qmsg_main(int argc, char **argv)
{
    struct qmsg qmsg = {0};
    struct command_line line = {0};
    struct targets targets = {0};
    step_fill_streams();
    if (usage_parse(&syntax, argc, argv, &qmsg, &line, &targets.status)) {
        const char *text = line.operands.count ? line.operands.items[0] : "";
        qmsg.line = text_format("%s%s", text, *text && text[strlen(text) - 1] == '\n' ? "" : "\n");
        targets_find_after_first(&syntax, &line.operands, &targets);
    }
    for (size_t i = 0; i < targets.refs.count; i++)
        tell(&qmsg, &targets, i);
    free(qmsg.line);
    targets_free(&targets);
    command_line_free(&line);
    return targets.status;
}
