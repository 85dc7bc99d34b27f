/* `berth each`: one command on every node at once, beside whatever runs there. */

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"
#include "cli/berth/commands.h"
#include "cli/berth/each_tasks.h"
#include "cli/berth/option_values.h"
#include "cli/berth/table.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "cli/shared/submission.h"

enum { LONGEST_PAUSE_MS = 200, NODE_CHECK_MS = 2000 };

/* A job falls back on another folder, where a maintenance command could do harm. */
#define SCRIPT "#!/bin/sh\ncd -- \"$1\" && shift && exec \"$@\"\n"

struct choices {
    char *hosts;
    enum method method;
    int64_t timeout;
    char *folder;
    bool json;
};

static bool set_method(void *target, const char *value, struct error *err)
{
    enum method *method = target;
    for (*method = METHOD_SHARE; *method <= METHOD_SUSPEND; ++*method)
        if (text_equal(value, method_words[*method]))
            return true;
    return FAIL(err, ERR_USAGE, "--method is '%.80s': give share, lower or suspend", value);
}

static const struct option_def options[] = {
    {0, "hosts", OPTION_SETS_TEXT(struct choices, hosts), "node[1-4]", "only these nodes"},
    {0, "method", OPTION_VALUE, set_method, offsetof(struct choices, method), "lower",
     "how a busy node's jobs make way: share (the default), lower or suspend"},
    {0, "timeout", OPTION_VALUE, option_set_span, offsetof(struct choices, timeout), "10:00",
     "stop the command after this long"},
    {0, "chdir", OPTION_SETS_TEXT(struct choices, folder), "/",
     "run in this folder, not the present one"},
    {0, "json", OPTION_SETS_FLAG(struct choices, json), .help = "print the results as JSON"},
};

const struct manual berth_each_manual = {
    .usage = "[OPTION]... -- COMMAND [ARGUMENT]...",
    .about = "Runs a command on every node at once, however busy, as you. For operators.",
    .example = "berth each -- uptime",
    .options = &(const struct option_table)OPTION_TABLE(options),
    .order = OPTIONS_FIRST,
};

static volatile sig_atomic_t interruption;

static void note_signal(int number)
{
    interruption = number;
}

/* A second signal ends the command at once. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    struct sigaction action = {.sa_handler = note_signal};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        action.sa_flags = numbers[i] == SIGPIPE ? 0 : (int)SA_RESETHAND;
        sigaction(numbers[i], &action, NULL);
    }
}

static void describe_job(const struct choices *choices, const struct strings *command,
                         struct request *request, struct context *context)
{
    struct job *job = &request->job;
    struct buf line = {0};
    strings_join(command, " ", &line);
    buf_resize(&line, MIN_OF(line.size, 1024));
    job->command = buf_take(&line);
    job->name = text_copy("each");
    job->workdir = text_copy("/");
    job->intrudes = choices->method;
    job->capture = true;
    job->rerunnable = false;
    job->walltime = choices->timeout;
    job->demand.chunks.items[0].cpus = 1;
    buf_add_text(&request->files.script, SCRIPT);
    strings_give(&context->args, path_absolute(job->submit_dir, text_or(choices->folder, ".")));
    VEC_EACH (word, command)
        strings_add(&context->args, *word);
    submission_add_variables(context);
}

static bool submit_all(const struct choices *choices, const struct strings *command, char **argv,
                       struct tasks *tasks, struct error *err)
{
    struct request request;
    struct context context;
    bool ok = submission_start(&request, &context, DIALECT_SLURM, argv, err);
    if (ok)
        describe_job(choices, command, &request, &context);
    VEC_EACH (task, tasks)
        if (ok && !interruption && !task->result)
            ok = task_submit(task, &request, &context, err);
    request_free(&request);
    object_free(&context_schema, &context);
    return ok;
}

static void print_line(const char *node, const char *line)
{
    struct strings cells = {0};
    struct buf safe = {0};
    strings_split(&cells, line, "\t");
    VEC_EACH (cell, &cells) {
        buf_add_text(&safe, cell == cells.items ? "" : "\t");
        buf_add_printable(&safe, *cell);
    }
    printf("%s: %s\n", node, buf_text(&safe));
    buf_free(&safe);
    strings_free(&cells);
}

static void print_output(const struct task *task)
{
    struct strings lines = {0};
    strings_split(&lines, text_or(task->output, ""), "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (*lines.items[i] || i + 1 < lines.count)
            print_line(task->node, lines.items[i]);
    strings_free(&lines);
    fflush(stdout);
}

/* Output comes in the order of the nodes. Returns how many are done with, from the first. */
static size_t pass_finished(const struct choices *choices, const struct tasks *tasks, size_t done)
{
    for (; done < tasks->count && tasks->items[done].result; done++)
        if (!choices->json)
            print_output(&tasks->items[done]);
    return done;
}

static bool await_all(const struct choices *choices, struct tasks *tasks, size_t *done,
                      struct error *err)
{
    int64_t checked = clock_steady_ms();
    for (int pause = 2; *done < tasks->count; pause = MIN_OF(2 * pause, LONGEST_PAUSE_MS)) {
        poll(NULL, 0, pause);
        if (interruption)
            return true;
        if (!tasks_poll(tasks, err))
            return false;
        if (clock_steady_ms() - checked >= NODE_CHECK_MS) {
            checked = clock_steady_ms();
            if (!tasks_check_nodes(tasks, err))
                return false;
        }
        *done = pass_finished(choices, tasks, *done);
    }
    return true;
}

static void print_table(const struct tasks *tasks)
{
    struct table table = table_new("NODE RESULT");
    bool has_output = false;
    VEC_EACH (task, tasks) {
        table_cell(&table, "%s", task->node);
        table_cell(&table, "%s", task->result);
        has_output = has_output || *text_or(task->output, "");
    }
    if (has_output)
        putchar('\n');
    table_print(&table);
}

static void print_json(const struct tasks *tasks)
{
    json_t *nodes = json_array();
    VEC_EACH (task, tasks) {
        json_t *status = task->exit_status == UNSET ? json_null() : json_integer(task->exit_status);
        json_array_append_new(
            nodes, json_pack("{so so so so so}", "node", json_from_text(task->node), "job",
                             task->job ? json_integer(task->job) : json_null(), "result",
                             json_from_text(task->result), "exit_status", status, "output",
                             json_from_text(text_or(task->output, ""))));
    }
    json_print(json_pack("{so}", "nodes", nodes));
}

static int run(const struct choices *choices, const struct strings *command, char **argv,
               struct tasks *tasks)
{
    struct error err;
    size_t done = 0;
    int status = 0;
    catch_signals();
    bool ok =
        submit_all(choices, command, argv, tasks, &err) && await_all(choices, tasks, &done, &err);
    VEC_EACH (task, tasks) {
        if (ok)
            task_abandon(task, "cancelled");
        else if (!task->result)
            task->result = task->job ? text_format("unknown: see job %" PRId64, task->job)
                                     : text_copy("not submitted");
        status = status || task->exit_status != 0;
    }
    pass_finished(choices, tasks, done);
    (choices->json ? print_json : print_table)(tasks);
    if (!ok)
        return berth_fail(&err);
    return interruption ? (int)step_exit_status(0, interruption) : status;
}

int berth_each(int argc, char **argv)
{
    struct choices choices = {.method = METHOD_SHARE};
    struct strings command = {0};
    struct tasks tasks = {0};
    struct error err;
    berth_parse(&berth_each_manual, argc, argv, &choices, &command);
    bool ok =
        (command.count || FAIL(&err, ERR_USAGE, "name a command, as in: berth each -- uptime")) &&
        tasks_make(choices.hosts, &tasks, &err);
    int status = ok ? run(&choices, &command, argv, &tasks) : berth_fail(&err);
    tasks_free(&tasks);
    strings_free(&command);
    free(choices.hosts);
    free(choices.folder);
    return status;
}
