#include "cli/berth/local.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/home.h"
#include "base/hostlist.h"
#include "base/system_user.h"
#include "base/units.h"
#include "cli/berth/local_daemon.h"
#include "cli/berth/web_wish.h"
#include "cli/shared/client.h"

#define SIZE_FILE "size"
#define MOCK_SIZE_FILE "mock.size"

enum { LOOK_EVERY_MS = 5, NODES_PER_MS = 50, START_SECONDS = 600, SOCKET_MS = 1000 };

static char *node_file(const char *node, const char *file)
{
    return text_format(HOME_NODES "/%s/%s", node, file);
}

static bool load_size(const char *path, int64_t *const fields[3], struct error *err)
{
    struct buf text = {0};
    bool ok = file_read(path, KIB, &text, err);
    const char *c = buf_text(&text);
    for (size_t i = 0; ok && i < 3; i++) {
        ok = number_scan(&c, fields[i]) ||
             FAIL(err, ERR_BAD_VALUE, "%s is damaged: remove it, and give 'berth up' the size",
                  path);
        c += *c == ' ';
    }
    buf_free(&text);
    return ok;
}

static bool save_size(const char *path, int64_t cpus, int64_t mem, int64_t third, struct error *err)
{
    char *text = text_format("%" PRId64 " %" PRId64 " %" PRId64 "\n", cpus, mem, third);
    bool ok = file_replace(path, 0644, text, strlen(text), err);
    free(text);
    return ok;
}

static bool load_node(const char *path, struct local_node *node, struct error *err)
{
    const char *name = path + strlen(HOME_NODES "/");
    node->name = mem_copy(name, strcspn(name, "/"));
    return load_size(path, (int64_t *[]){&node->cpus, &node->mem, &node->first_core}, err);
}

static bool load_mocks(struct local_mocks *mocks, struct error *err)
{
    return access(MOCK_SIZE_FILE, F_OK) != 0 ||
           load_size(MOCK_SIZE_FILE, (int64_t *[]){&mocks->cpus, &mocks->mem, &mocks->count}, err);
}

bool local_save_mocks(const struct local_mocks *mocks, struct error *err)
{
    return save_size(MOCK_SIZE_FILE, mocks->cpus, mocks->mem, mocks->count, err);
}

bool local_save_node(const struct local_node *node, struct error *err)
{
    char *folder = node_file(node->name, "");
    char *path = node_file(node->name, SIZE_FILE);
    bool ok = folder_make(folder, 0755, err) &&
              save_size(path, node->cpus, node->mem, node->first_core, err);
    free(folder);
    free(path);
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
    if (system_user_of(home))
        return geteuid() == 0 ||
               FAIL(err, ERR_DENIED,
                    "the cluster in %s is the system's: run this as root, or set BERTH_HOME to "
                    "another folder",
                    home);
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
    if (!check_owner(home, err) || !check_not_joined(home, err) ||
        !system_user_shut_out(home, HOME_NODES, 0755, err))
        return false;
    /* The lock lasts until this process ends. */
    int lock = open("up.lock", O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (lock < 0 || flock(lock, LOCK_EX) != 0)
        return FAIL_ERRNO(err, "cannot lock %s", home);
    glob_t found = {0};
    bool ok = load_mocks(&local->mocks, err);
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
        if (!daemon_check_alive(&local->server_started, "the server", HOME_SERVER_LOG, err))
            return false;
        if (local->server_started || pidfile_holder(HOME_SERVER_PID))
            continue;
        struct strings args = {0};
        strings_split(&args, closing ? "server --closing" : "server", " ");
        if (!closing)
            web_wish_add_kept(&args);
        if (!daemon_spawn(&args, HOME_SERVER_LOG, &local->server_started, err))
            return false;
    }
    return FAIL(err, ERR_UNREACHABLE, "the server does not answer: see %s/" HOME_SERVER_LOG,
                local->home);
}

static bool start_agent(struct local_node *node, struct error *err)
{
    char *log = node_file(node->name, HOME_AGENT_LOG);
    char *what = text_format("the agent of %s", node->name);
    bool ok = daemon_check_alive(&node->started, what, log, err);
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
        ok = daemon_spawn(&args, log, &node->started, err);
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
    return local_start_mocks(&local->mocks, err);
}

void local_stop_server(const struct local *local)
{
    daemon_await_stop(daemon_ask_to_stop(pidfile_holder(HOME_SERVER_PID)));
}

void local_stop_agents(const struct local_node *nodes, size_t count)
{
    enum { AT_ONCE = 64 };
    for (size_t first = 0; first < count; first += AT_ONCE) {
        int processes[AT_ONCE];
        size_t some = MIN_OF(count - first, AT_ONCE);
        for (size_t i = 0; i < some; i++)
            processes[i] = daemon_ask_to_stop(agent_of(&nodes[first + i]));
        for (size_t i = 0; i < some; i++)
            daemon_await_stop(processes[i]);
    }
}

bool local_await(struct local *local, bool (*is_done)(const struct local *, const struct reply *),
                 int64_t seconds, const char *late, struct error *err)
{
    for (int64_t deadline = clock_steady_ms() + 1000 * seconds; clock_steady_ms() < deadline;) {
        struct reply reply;
        bool ok = client_list_cluster(true, &reply);
        bool done = ok && is_done(local, &reply);
        int pause_ms = LOOK_EVERY_MS + (int)(reply.nodes.count / NODES_PER_MS);
        *err = reply.error;
        reply_free(&reply);
        if (!ok || !local_start_agents(local, err) || done)
            return done && err->code == ERR_NONE;
        poll(NULL, 0, pause_ms);
    }
    return FAIL(err, ERR_UNREACHABLE, "%s: see the logs in %s", late, local->home);
}
