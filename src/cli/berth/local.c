#include "cli/berth/local.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "cli/shared/client.h"

#define SIZE_FILE "size"

enum { LOOK_EVERY_MS = 5, START_SECONDS = 600, SOCKET_MS = 1000, STOP_MS = 20000, LOG_TAIL = 1024 };

static char *node_file(const char *node, const char *file)
{
    return text_format(HOME_NODES "/%s/%s", node, file);
}

static bool load_node(const char *path, struct local_node *node, struct error *err)
{
    const char *name = path + strlen(HOME_NODES "/");
    int64_t *fields[] = {&node->cpus, &node->mem, &node->first_core};
    struct buf text = {0};
    node->name = mem_copy(name, strcspn(name, "/"));
    bool ok = file_read(path, LOG_TAIL, &text, err);
    const char *c = buf_text(&text);
    for (size_t i = 0; ok && i < COUNT_OF(fields); i++) {
        ok = number_scan(&c, fields[i]) ||
             FAIL(err, ERR_BAD_VALUE, "%s is damaged: remove it, and give 'berth up' the size",
                  path);
        c += *c == ' ';
    }
    buf_free(&text);
    return ok;
}

bool local_save_node(const struct local_node *node, struct error *err)
{
    char *folder = node_file(node->name, "");
    char *path = node_file(node->name, SIZE_FILE);
    char *text = text_format("%" PRId64 " %" PRId64 " %" PRId64 "\n", node->cpus, node->mem,
                             node->first_core);
    bool ok = folder_make(folder, 0755, err) && file_replace(path, 0644, text, strlen(text), err);
    free(folder);
    free(path);
    free(text);
    return ok;
}

static int compare_names(const void *a, const void *b)
{
    return host_compare(((const struct local_node *)a)->name, ((const struct local_node *)b)->name);
}

/* Daemons started by anyone but the owner would leave files that the owner cannot use. */
static bool check_owner(const char *home, struct error *err)
{
    struct stat store;
    if (stat(HOME_STORE, &store) != 0 || store.st_uid == geteuid())
        return true;
    return FAIL(err, ERR_DENIED,
                "the cluster in %s belongs to user %u: run this as that user, or set BERTH_HOME to "
                "another folder",
                home, store.st_uid);
}

/* Its socket leads to another host's server, which these commands can neither start nor stop. */
static bool check_not_joined(const char *home, struct error *err)
{
    return access(HOME_RELAY_PID, F_OK) != 0 || access(HOME_STORE, F_OK) == 0 ||
           FAIL(err, ERR_BUSY,
                "%s belongs to a host that has joined a cluster: start or stop its 'berthd agent' "
                "instead, or set BERTH_HOME to another folder",
                home);
}

bool local_open(struct local *local, char *home, struct error *err)
{
    *local = (struct local){.home = home};
    if (chdir(home) != 0 || setenv("BERTH_HOME", home, 1) != 0)
        return FAIL_ERRNO(err, "cannot enter %s", home);
    if (!check_owner(home, err) || !check_not_joined(home, err))
        return false;
    /* The lock lasts until this process ends. */
    int lock = open("up.lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (lock < 0 || flock(lock, LOCK_EX) != 0)
        return FAIL_ERRNO(err, "cannot lock %s", home);
    glob_t found = {0};
    bool ok = true;
    glob(HOME_NODES "/*/" SIZE_FILE, 0, NULL, &found);
    for (size_t i = 0; ok && i < found.gl_pathc; i++)
        ok = load_node(found.gl_pathv[i], VEC_ADD(&local->nodes), err);
    globfree(&found);
    if (local->nodes.count)
        qsort(local->nodes.items, local->nodes.count, sizeof(struct local_node), compare_names);
    return ok;
}

void local_free(struct local *local)
{
    VEC_EACH (node, &local->nodes)
        free(node->name);
    VEC_FREE(&local->nodes);
    free(local->home);
}

/* In a session of its own, with nothing of the caller's but its environment. */
static bool spawn_daemon(struct strings *args, const char *log, pid_t *pid, struct error *err)
{
    char *folder = program_folder();
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigset_t all;
    *VEC_INSERT(args, 0) = text_format("%s/berthd", folder);
    strings_add(args, NULL);
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log,
                                     O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600);
    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    errno = posix_spawn(pid, args->items[0], &files, &attributes, args->items, environ);
    bool ok = errno == 0 || FAIL_ERRNO(err, "cannot start %s", args->items[0]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    strings_free(args);
    free(folder);
    return ok;
}

/* A daemon that gives up says why on the last line of its log, after the time. */
static bool check_alive(pid_t *pid, const char *what, const char *log, struct error *err)
{
    if (*pid == 0 || waitpid(*pid, NULL, WNOHANG) == 0)
        return true;
    struct buf tail = {0};
    int fd = open(log, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        lseek(fd, -LOG_TAIL, SEEK_END);
        fd_read_all(fd, log, 2 * LOG_TAIL, &tail, err);
        close(fd);
    }
    buf_resize(&tail, tail.size - (tail.size > 0));
    const char *line = text_or(strrchr(buf_text(&tail), '\n'), buf_text(&tail));
    error_set(err, ERR_SYSTEM, "", "%s did not start:%s", what,
              text_or(strchr(line, ' '), " its log is empty"));
    buf_free(&tail);
    *pid = 0;
    return false;
}

static pid_t agent_of(const struct local_node *node)
{
    char *path = node_file(node->name, HOME_AGENT_PID);
    pid_t pid = pidfile_holder(path);
    free(path);
    return pid;
}

static bool is_known(const struct reply *reply, const char *name)
{
    VEC_EACH (node, &reply->nodes)
        if (text_equal(node->name, name))
            return true;
    return false;
}

/* An agent that is running removes its own folder when its node is deleted; a dead one cannot. */
static bool forget_deleted_nodes(struct local *local, struct error *err)
{
    struct reply reply;
    bool ok = client_list_cluster(true, &reply);
    for (size_t i = local->nodes.count; ok && i-- > 0;) {
        struct local_node *node = &local->nodes.items[i];
        if (is_known(&reply, node->name) || agent_of(node))
            continue;
        char *path = node_file(node->name, SIZE_FILE);
        unlink(path);
        free(path);
        free(node->name);
        VEC_REMOVE(&local->nodes, i);
    }
    *err = reply.error;
    reply_free(&reply);
    return ok;
}

/* A daemon that was just killed holds its pid file and its socket until the kernel has torn it
 * down, so only an answer tells. One whose socket has been removed is replaced. */
bool local_start_server(struct local *local, bool closing, struct error *err)
{
    for (int64_t began = clock_steady_ms(); clock_steady_ms() < began + 1000 * START_SECONDS;
         poll(NULL, 0, LOOK_EVERY_MS)) {
        if (client_ping())
            return forget_deleted_nodes(local, err);
        if (!local->server_started && clock_steady_ms() > began + SOCKET_MS &&
            access(HOME_SOCKET, F_OK) != 0)
            local_stop_server(local);
        if (!check_alive(&local->server_started, "the server", HOME_SERVER_LOG, err))
            return false;
        if (local->server_started || pidfile_holder(HOME_SERVER_PID))
            continue;
        struct strings args = {0};
        strings_split(&args, closing ? "server --closing" : "server", " ");
        if (!spawn_daemon(&args, HOME_SERVER_LOG, &local->server_started, err))
            return false;
    }
    return FAIL(err, ERR_UNREACHABLE, "the server does not answer: see %s/" HOME_SERVER_LOG,
                local->home);
}

static bool start_agent(struct local_node *node, struct error *err)
{
    char *log = node_file(node->name, HOME_AGENT_LOG);
    char *what = text_format("the agent of %s", node->name);
    bool ok = check_alive(&node->started, what, log, err);
    if (ok && !node->started && !agent_of(node)) {
        struct strings args = {0};
        strings_split(&args, "agent --name", " ");
        strings_add(&args, node->name);
        strings_give(&args, text_format("--first-core=%" PRId64, node->first_core));
        if (!text_equal(node->name, "node1")) /* only one can have the machine's GPUs */
            strings_add(&args, "--no-gpus");
        if (node->cpus)
            strings_give(&args, text_format("--cpus=%" PRId64, node->cpus));
        if (node->mem)
            strings_give(&args, text_format("--mem=%" PRId64 "b", node->mem));
        ok = spawn_daemon(&args, log, &node->started, err);
    }
    free(what);
    free(log);
    return ok;
}

bool local_start_agents(struct local *local, struct error *err)
{
    VEC_EACH (node, &local->nodes)
        if (!start_agent(node, err))
            return false;
    return true;
}

/* Through a descriptor, so that a reused process id cannot be hit. */
static int ask_to_stop(pid_t pid)
{
    int process = pid ? pidfd_open(pid, 0) : -1;
    if (process >= 0) {
        pidfd_send_signal(process, SIGTERM, NULL, 0);
        pidfd_send_signal(process, SIGCONT, NULL, 0);
    }
    return process;
}

static void await_stop(int process)
{
    struct pollfd exit = {.fd = process, .events = POLLIN};
    if (process < 0)
        return;
    if (poll(&exit, 1, STOP_MS) == 0 && pidfd_send_signal(process, SIGKILL, NULL, 0) == 0)
        poll(&exit, 1, STOP_MS);
    siginfo_t ignored;
    waitid(P_PIDFD, (id_t)process, &ignored, WEXITED | WNOHANG);
    close(process);
}

void local_stop_server(const struct local *local)
{
    await_stop(ask_to_stop(pidfile_holder(HOME_SERVER_PID)));
}

void local_stop_agents(const struct local_node *nodes, size_t count)
{
    enum { AT_ONCE = 64 };
    for (size_t first = 0; first < count; first += AT_ONCE) {
        int processes[AT_ONCE];
        size_t some = MIN_OF(count - first, AT_ONCE);
        for (size_t i = 0; i < some; i++)
            processes[i] = ask_to_stop(agent_of(&nodes[first + i]));
        for (size_t i = 0; i < some; i++)
            await_stop(processes[i]);
    }
}

bool local_await(struct local *local, bool (*is_done)(const struct local *, const struct reply *),
                 int64_t seconds, const char *late, struct error *err)
{
    for (int64_t deadline = clock_steady_ms() + 1000 * seconds; clock_steady_ms() < deadline;
         poll(NULL, 0, LOOK_EVERY_MS)) {
        struct reply reply;
        bool ok = client_list_cluster(true, &reply);
        bool done = ok && is_done(local, &reply);
        *err = reply.error;
        reply_free(&reply);
        if (!ok || !local_start_agents(local, err) || done)
            return done && err->code == ERR_NONE;
    }
    return FAIL(err, ERR_UNREACHABLE, "%s: see the logs in %s", late, local->home);
}
