/* pbsdsh: runs a program once for each line of the job's node file, or on some of those lines. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/pbsdsh_tasks.h"
#include "cli/pbs/usage.h"
#include "cli/shared/client.h"
#include "command/report.h"

enum { NODE_FILE_LIMIT = 256 << 20 };

struct pbsdsh {
    int64_t copies; /* these two: UNSET if not given */
    int64_t line;
    char *host;
    bool once_each;
    bool in_turn;
    bool detached;
    bool verbose;
    struct context context;
    struct strings hosts; /* one for each task */
    int started_fd;       /* for -o: where to say that the tasks have started; else -1 */
};

static bool set_count(void *count, const char *value, struct error *err)
{
    int64_t *number = count;
    return (number_parse(value, number) && *number >= 0 && *number <= MOST_STEP_TASKS) ||
           FAIL(err, ERR_USAGE, "'%.80s' is not a number from 0 to %d", value, MOST_STEP_TASKS);
}

static const struct option_def defs[] = {
    {'c', NULL, OPTION_VALUE, set_count, offsetof(struct pbsdsh, copies), "4",
     "so many copies, on the lines in turn"},
    {'n', NULL, OPTION_VALUE, set_count, offsetof(struct pbsdsh, line), "0",
     "one copy, on this line, counting from 0"},
    {'h', NULL, OPTION_SETS_TEXT(struct pbsdsh, host), "node2", "one copy, on this node"},
    {'u', NULL, OPTION_SETS_FLAG(struct pbsdsh, once_each), NULL, "one copy on each node"},
    {'s', NULL, OPTION_SETS_FLAG(struct pbsdsh, in_turn), NULL, "one after another"},
    {'o', NULL, OPTION_SETS_FLAG(struct pbsdsh, detached), NULL, "do not wait for them to end"},
    {'v', NULL, OPTION_SETS_FLAG(struct pbsdsh, verbose), NULL, "tell of each start and end"},
    {'E', NULL, OPTION_FLAG, option_already_so, 0, NULL,
     "Torque's: hand on all variables, as by default"},
    {'e', NULL, OPTION_VALUE,
     OPTION_REFUSED("tasks get all of the caller's variables: export those, and leave out -e")},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual pbsdsh_manual = {
    "[-c copies | -n line] [-s] [-v] [-o] [--] program [arg...]",
    "Inside a job, runs a program once for each line of PBS_NODEFILE, or on some of those lines.",
    "pbsdsh -u -- hostname",
    &options,
    .differences =
        (const char *const[]){"Tasks start in the caller's folder with its variables, and it exits "
                              "with the worst of their statuses, so that a script sees a failure.",
                              NULL},
};
static const struct syntax syntax = {&pbsdsh_manual, OPTIONS_FIRST, EXIT_FAILURE, .is_local = true};

static bool read_lines(struct strings *lines, struct error *err)
{
    struct buf file = {0};
    const char *path = getenv("PBS_NODEFILE");
    bool ok = path ? file_read(path, NODE_FILE_LIMIT, &file, err)
                   : FAIL(err, ERR_USAGE, "PBS_NODEFILE is not set, so no nodes are known");
    strings_split(lines, buf_text(&file), "\n");
    strings_remove(lines, "");
    buf_free(&file);
    return ok && (lines->count ||
                  FAIL(err, ERR_BAD_VALUE, "%.200s names no node: ask for some mpiprocs", path));
}

static bool choose_hosts(struct pbsdsh *pbsdsh, const struct job *job, struct error *err)
{
    struct strings lines = {0};
    if (pbsdsh->once_each)
        run_hosts(&job->run, &lines);
    if (pbsdsh->host)
        strings_add(&lines, pbsdsh->host);
    bool ok = lines.count || read_lines(&lines, err);
    size_t first = (size_t)MAX_OF(pbsdsh->line, 0);
    size_t count = pbsdsh->copies != UNSET ? (size_t)pbsdsh->copies
                   : pbsdsh->line != UNSET ? 1
                                           : lines.count;
    for (size_t i = 0; ok && lines.count && i < count; i++)
        strings_add(&pbsdsh->hosts, lines.items[(first + i) % lines.count]);
    strings_free(&lines);
    return ok;
}

static void say_started(struct pbsdsh *pbsdsh, unsigned char status)
{
    if (pbsdsh->started_fd < 0)
        return;
    fd_write_all(pbsdsh->started_fd, &status, 1);
    close(pbsdsh->started_fd);
    pbsdsh->started_fd = -1;
}

/* Runs `count` of the tasks together, from `first` on. */
static int run_tasks(struct pbsdsh *pbsdsh, const struct job *job, size_t first, size_t count)
{
    struct step_client client;
    struct step_event event;
    struct strings hosts = {pbsdsh->hosts.items + first, count};
    int64_t number = pbsdsh->line != UNSET ? pbsdsh->line : (int64_t)first;
    tasks_init(&client, job, &pbsdsh->context, &hosts);
    client.plan.workdir = get_current_dir_name();
    client.plan.input.kind = ROUTE_NONE;
    if (count == 1)
        strings_give(&client.plan.variables, text_format("PBS_VNODENUM=%" PRId64, number));
    int status = tasks_launch(&client);
    for (size_t i = 0; !status && pbsdsh->verbose && i < count; i++)
        step_client_note(&client, "pbsdsh: spawned task %" PRId64 " on %s", number + (int64_t)i,
                         hosts.items[i]);
    while (!status && tasks_next(&client, &event)) {
        int64_t result = step_exit_status(event.exit_code, event.signal);
        if (client.nodes_started == (int64_t)client.node_count)
            say_started(pbsdsh, 0);
        if (event.kind == EVENT_EXIT && (result || pbsdsh->verbose))
            step_client_note(&client, "pbsdsh: task %" PRId64 " exit status %" PRId64,
                             number + event.task, result);
    }
    status = status ? status : tasks_finish(&client);
    pbsdsh->in_turn &= client.phase == STEP_OVER && !client.error.code && !client.is_stopped;
    step_client_free(&client);
    return status;
}

static int run_all(struct pbsdsh *pbsdsh, const struct job *job)
{
    size_t count = pbsdsh->hosts.count;
    int worst = count && !pbsdsh->in_turn ? run_tasks(pbsdsh, job, 0, count) : 0;
    for (size_t i = 0; pbsdsh->in_turn && i < count; i++) {
        int status = run_tasks(pbsdsh, job, i, 1);
        worst = MAX_OF(worst, status);
    }
    say_started(pbsdsh, (unsigned char)worst);
    return worst;
}

/* Tasks need their client, so a child stays behind as that. It ends with them, or with the job. */
static int run_detached(struct pbsdsh *pbsdsh, const struct job *job)
{
    int ends[2];
    unsigned char status = EXIT_FAILURE;
    pid_t pid = pipe(ends) == 0 ? fork() : -1;
    if (pid < 0) {
        report("pbsdsh: cannot start a process: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    close(ends[pid ? 1 : 0]);
    if (pid == 0) {
        pbsdsh->started_fd = ends[1];
        return run_all(pbsdsh, job);
    }
    bool heard = read(ends[0], &status, 1) == 1;
    close(ends[0]);
    return heard ? status : EXIT_FAILURE;
}

static int run(struct pbsdsh *pbsdsh, const struct strings *words)
{
    struct reply reply;
    int status = EXIT_FAILURE;
    if (!words->count)
        return usage_fail(&syntax, "name a program");
    if (pbsdsh->line != UNSET && pbsdsh->copies != UNSET)
        return usage_fail(&syntax, "give -c or -n, and not both");
    tasks_context(&pbsdsh->context);
    VEC_EACH (word, words)
        strings_add(&pbsdsh->context.args, *word);
    if (!tasks_find_job(&reply) || !choose_hosts(pbsdsh, reply.jobs.items, &reply.error))
        report("pbsdsh: %s", reply.error.text);
    else
        status = (pbsdsh->detached ? run_detached : run_all)(pbsdsh, reply.jobs.items);
    reply_free(&reply);
    object_free(&context_schema, &pbsdsh->context);
    return status;
}

int pbsdsh_main(int argc, char **argv)
{
    struct pbsdsh pbsdsh = {.copies = UNSET, .line = UNSET, .started_fd = -1};
    struct command_line line = {0};
    int status;
    step_fill_streams();
    if (usage_parse(&syntax, argc, argv, &pbsdsh, &line, &status))
        status = run(&pbsdsh, &line.operands);
    command_line_free(&line);
    strings_free(&pbsdsh.hosts);
    free(pbsdsh.host);
    return status;
}
