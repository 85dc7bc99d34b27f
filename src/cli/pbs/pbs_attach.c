/* pbs_attach: puts a process that Berth did not start into a job on this host. */

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/home.h"
#include "base/units.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/usage.h"
#include "command/report.h"
#include "pam/doors.h"

enum { PATIENCE_SECONDS = 600, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

struct attach {
    char *job;
    pid_t pid;
    bool with_parent;
    bool new_session;
};

static bool set_job(void *state, const char *value, struct error *err)
{
    struct job_id id;
    bool ok = (job_id_parse(value, &id) && (id.tasks || !id.brackets)) ||
              FAIL(err, ERR_USAGE, "\"%.80s\" does not name one job or task", value);
    if (ok)
        text_give(&((struct attach *)state)->job,
                  id.tasks ? text_format("%" PRId64 "[%s]", id.number, id.tasks)
                           : text_format("%" PRId64, id.number));
    job_id_free(&id);
    return ok;
}

static bool set_pid(void *state, const char *value, struct error *err)
{
    int64_t pid = 0;
    if (!number_parse(value, &pid) || pid <= 0 || pid > INT32_MAX)
        return FAIL(err, ERR_USAGE, "\"%.80s\" is not a process id", value);
    ((struct attach *)state)->pid = (pid_t)pid;
    return true;
}

static const struct option_def defs[] = {
    {'j', NULL, OPTION_VALUE, set_job, 0, "12.server",
     "the job; by default $PBS_JOBID, or your only job on this host"},
    {'p', NULL, OPTION_VALUE, set_pid, 0, "4321", "attach this process and its descendants"},
    {'P', NULL, OPTION_SETS_FLAG(struct attach, with_parent), .help = "attach the parent too"},
    {'s', NULL, OPTION_SETS_FLAG(struct attach, new_session),
     .help = "run the command in a new session"},
    {'m', NULL, OPTION_VALUE,
     OPTION_NO_EFFECT("a node is reached by a socket in BERTH_HOME, and has no port")},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual pbs_attach_manual = {
    "[-j job_identifier] -p pid\n[-j job_identifier] [-P] [-s] command [args...]",
    "Puts a process that Berth did not start into a job on this host, so that it is counted, "
    "limited and ended with the job.",
    "pbs_attach -j 12 -p 4321",
    &options,
    .differences = (const char *const[]){"It takes the process and its descendants, and not its "
                                         "whole session, since jobs are kept by cgroup.",
                                         NULL},
};
static const struct syntax syntax = {&pbs_attach_manual, OPTIONS_FIRST, EXIT_USAGE,
                                     .is_local = true};

/* Root may offer anyone's process, and speaks for that user. */
static bool find_user(struct visit *visit, struct error *err)
{
    struct stat process;
    char *path = text_format("/proc/%d", visit->pid);
    bool ok = stat(path, &process) == 0 || FAIL(err, ERR_USAGE, "no process has id %d", visit->pid);
    visit->uid = ok && getuid() == 0 ? process.st_uid : getuid();
    free(path);
    return ok;
}

static bool offer(struct visit *visit, struct answer *answer, struct error *err)
{
    if (!find_user(visit, err))
        return false;
    size_t open = doors_choose(visit, answer);
    if (answer->verdict == VERDICT_NO_JOB)
        return FAIL(err, ERR_UNKNOWN_JOB, "uid %u has no job %s%srunning on this host", visit->uid,
                    text_or(visit->job, ""), visit->job ? " " : "");
    if (answer->verdict == VERDICT_OPEN && open > 1)
        return FAIL(err, ERR_USAGE, "several of your jobs run on this host; name one with -j");
    if (answer->verdict != VERDICT_SHUT)
        doors_call(visit, LOGIN_ATTACH, answer);
    return answer->verdict == VERDICT_INSIDE || FAIL(err, ERR_DENIED, "%s", answer->detail);
}

/* A group's leader cannot start a session, so it leaves that to a child, and ends as that does. */
static void start_session(void)
{
    if (setsid() >= 0)
        return;
    int how = 0;
    pid_t child = fork();
    if (child == 0 && setsid() >= 0)
        return;
    if (child <= 0 || waitpid(child, &how, 0) != child)
        _exit(EXIT_FAILURE);
    _exit(WIFEXITED(how) ? WEXITSTATUS(how) : EXIT_SIGNALLED + WTERMSIG(how));
}

static int become(const struct attach *attach, struct answer *answer, struct strings *words)
{
    for (char *variable = answer->variables; *variable; variable += strlen(variable) + 1)
        putenv(variable);
    if (attach->new_session)
        start_session();
    strings_give(words, NULL);
    execvp(words->items[0], words->items);
    report("pbs_attach: cannot run %s: %s", words->items[0], strerror(errno));
    return EXIT_NOT_FOUND;
}

static int run(struct attach *attach, struct strings *words)
{
    static struct answer answer;
    const char *inherited = getenv("PBS_JOBID");
    struct error err;
    if (!attach->pid == !words->count)
        return usage_fail(&syntax, "give either -p or a command");
    if (attach->pid && (attach->with_parent || attach->new_session))
        return usage_fail(&syntax, "-P and -s go with a command, and not with -p");
    char *home = home_find();
    pid_t own = attach->with_parent ? getppid() : getpid();
    bool ok = attach->job || !inherited || set_job(attach, inherited, &err);
    struct visit visit = {
        home, NULL, attach->job, 0, attach->pid ? attach->pid : own, PATIENCE_SECONDS};
    ok = ok && offer(&visit, &answer, &err);
    free(home);
    if (!ok)
        report("pbs_attach: %s", err.text);
    return !ok ? EXIT_FAILURE : attach->pid ? EXIT_SUCCESS : become(attach, &answer, words);
}

int pbs_attach_main(int argc, char **argv)
{
    struct attach attach = {0};
    struct command_line line = {0};
    int status = 0;
    if (usage_parse(&syntax, argc, argv, &attach, &line, &status))
        status = run(&attach, &line.operands);
    command_line_free(&line);
    free(attach.job);
    return status;
}
