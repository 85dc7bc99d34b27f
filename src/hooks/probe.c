/* A shell starts the program and writes its exit status to a pipe. So a program on a hung file
 * system holds up no exec here, and it does not matter who reaps the daemon's children. */
#include "hooks/probe.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/home.h"
#include "base/spawn.h"
#include "base/text.h"

#define SHELL "/bin/sh"
#define SCRIPT "\"$@\" 3>&-; echo $? >&3"
#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

enum { OUTPUT, STATUS, PIPES };
enum { STATUS_FD = 3, OUTPUT_KEPT = 400 };

struct probe {
    struct probe_plan plan; /* its texts are not kept */
    char *program;
    pid_t shell; /* 0 if it could not be started, */
    int failure; /* for this errno */
    int fds[PIPES];
    uv_poll_t polls[PIPES];
    size_t watched; /* how many of them */
    uv_timer_t limit;
    int handles;
    struct buf output;
};

static void on_closed(uv_handle_t *handle)
{
    struct probe *probe = handle->data;
    if (--probe->handles)
        return;
    buf_free(&probe->output);
    free(probe->program);
    free(probe);
}

/* The shell has said its last or has been killed, so the wait is short. */
static void release(struct probe *probe)
{
    for (size_t i = 0; i < probe->watched; i++) {
        uv_close((uv_handle_t *)&probe->polls[i], on_closed);
        close(probe->fds[i]);
    }
    uv_close((uv_handle_t *)&probe->limit, on_closed);
    if (probe->shell)
        waitpid(probe->shell, NULL, 0);
}

void probe_cancel(struct probe *probe)
{
    if (probe->shell)
        kill(-probe->shell, SIGKILL);
    release(probe);
}

static void read_output(struct probe *probe)
{
    char bytes[65536];
    ssize_t size = read(probe->fds[OUTPUT], bytes, sizeof bytes);
    if (size > 0)
        buf_add(&probe->output, bytes, MIN_OF((size_t)size, OUTPUT_KEPT - probe->output.size));
    else if (size == 0)
        uv_poll_stop(&probe->polls[OUTPUT]);
}

/* Takes over `ending`. What it printed comes first, since listings cut a reason short. */
static void tell_fault(struct probe *probe, char *ending)
{
    struct strings lines = {0};
    struct buf fault = {0};
    strings_split(&lines, buf_text(&probe->output), "\r\n");
    VEC_EACH (line, &lines) {
        if (**line)
            buf_separate(&fault, "; ");
        buf_add_printable(&fault, *line);
    }
    buf_printf(&fault, fault.size ? " (%s %s)" : "%s %s", basename(probe->program), ending);
    probe->plan.done(probe->plan.owner, buf_text(&fault));
    buf_free(&fault);
    strings_free(&lines);
    free(ending);
}

static void on_output(uv_poll_t *poll, int status, int events)
{
    read_output(poll->data);
}

static void on_status(uv_poll_t *poll, int status, int events)
{
    struct probe *probe = poll->data;
    char code[8] = "";
    ssize_t size = read(probe->fds[STATUS], code, sizeof code - 1);
    if (size < 0 && errno == EAGAIN)
        return;
    *strchrnul(code, '\n') = '\0';
    read_output(probe);
    release(probe);
    if (text_equal(code, "0"))
        probe->plan.done(probe->plan.owner, NULL);
    else
        tell_fault(probe, *code ? text_format("exited with %s", code) : text_copy("was killed"));
}

static void on_limit(uv_timer_t *timer)
{
    struct probe *probe = timer->data;
    probe_cancel(probe);
    tell_fault(probe, probe->failure ? text_format("cannot start: %s", strerror(probe->failure))
                                     : text_format("hung for %" PRId64 " s", probe->plan.seconds));
}

static struct strings environment_for(const struct probe_plan *plan)
{
    struct strings env = {0};
    char *commands = program_folder();
    char *home = home_find();
    strings_give(&env, text_format("PATH=%s:" SYSTEM_PATH, commands));
    strings_give(&env, text_format("BERTH_HOME=%s", home));
    strings_give(&env, text_format("BERTH_NODE=%s", plan->node));
    strings_give(&env, text_format("SLURMD_NODENAME=%s", plan->node));
    strings_give(&env, NULL);
    free(home);
    free(commands);
    return env;
}

/* Returns an errno. */
static int spawn(const struct probe_plan *plan, int output, int status, pid_t *pid)
{
    const char *args[] = {
        SHELL, "-c", SCRIPT, "sh", plan->program, plan->takes_node ? plan->node : NULL, NULL};
    struct strings env = environment_for(plan);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&files, status, STATUS_FD);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&files, STATUS_FD + 1);
    posix_spawn_file_actions_addchdir_np(&files, "/");
    int failure = spawn_in_session(pid, SHELL, &files, args, env.items);
    strings_free(&env);
    return failure;
}

struct probe *probe_start(uv_loop_t *loop, const struct probe_plan *plan)
{
    static const uv_poll_cb readers[] = {[OUTPUT] = on_output, [STATUS] = on_status};
    struct probe *probe = mem_alloc(1, sizeof *probe);
    int ends[PIPES][2] = {{-1, -1}, {-1, -1}};
    *probe = (struct probe){*plan, text_copy(plan->program), .handles = 1};
    bool has_pipes = pipe2(ends[OUTPUT], O_CLOEXEC) == 0 && pipe2(ends[STATUS], O_CLOEXEC) == 0;
    probe->failure =
        has_pipes ? spawn(plan, ends[OUTPUT][1], ends[STATUS][1], &probe->shell) : errno;
    for (size_t i = 0; i < PIPES; i++) {
        close(ends[i][1]);
        if (!probe->failure)
            probe->failure = -uv_poll_init(loop, &probe->polls[i], ends[i][0]);
        if (probe->failure) {
            close(ends[i][0]);
            continue;
        }
        probe->fds[i] = ends[i][0];
        probe->polls[i].data = probe;
        probe->handles++;
        probe->watched++;
        uv_poll_start(&probe->polls[i], UV_READABLE, readers[i]);
    }
    probe->limit.data = probe;
    uv_timer_init(loop, &probe->limit);
    uv_timer_start(&probe->limit, on_limit, probe->failure ? 0 : (uint64_t)plan->seconds * 1000, 0);
    return probe;
}
