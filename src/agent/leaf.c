#include "agent/leaf.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/cgroup.h"
#include "base/file.h"

#define LEAF "/berth-daemons"

/* `berth up` may start another daemon between a move and the write that follows it, and a
 * process that is exiting cannot be moved but is still in the way. */
enum { MOST_TRIES = 300, PAUSE_MS = 10 };

void leaf_strip(char *own)
{
    char *last = strrchr(own, '/');
    if (text_equal(last, LEAF))
        *last = '\0';
}

/* A process that is exiting has no program, and will soon be out of the way. */
static bool is_foreign(int64_t pid, const char *our_folder)
{
    char *link = text_format("/proc/%" PRId64 "/exe", pid);
    char program[PATH_MAX] = "";
    bool known = readlink(link, program, sizeof program - 1) > 0;
    bool exiting = !known && errno == ENOENT;
    free(link);
    if (!known)
        return !exiting;
    const char *name = text_after(program, our_folder);
    return !name || !text_after(name, "/berth") || strchr(name + 1, '/');
}

static bool is_all_ours(const char *path, const struct ints *pids, struct error *err)
{
    char *our_folder = program_folder();
    bool ok = true;
    VEC_EACH (pid, pids)
        ok = ok && !is_foreign(*pid, our_folder);
    free(our_folder);
    return ok || FAIL(err, ERR_BUSY,
                      "other programs share the cgroup %s; start Berth in one of its own, as with "
                      "`systemd-run --scope -p Delegate=yes berth up`",
                      path);
}

static bool move(const struct ints *pids, const char *to, struct error *err)
{
    if (mkdir(to, 0755) != 0 && errno != EEXIST)
        return FAIL_ERRNO(err, "cannot make the cgroup %s", to);
    VEC_EACH (pid, pids)
        if (!cgroup_write_number(to, "cgroup.procs", *pid, err) && errno != ESRCH)
            return false;
    return true;
}

/* Moves all of the processes or, if any is not Berth's, none. */
static bool move_daemons(const char *from, const char *to, struct error *err)
{
    struct ints pids = {0};
    cgroup_processes(from, &pids);
    bool ok = is_all_ours(from, &pids, err) && move(&pids, to, err);
    VEC_FREE(&pids);
    return ok;
}

/* Only the true root lacks cgroup.type. */
static bool is_root(const char *base)
{
    char *type = cgroup_read(base, "cgroup.type");
    bool root = *type == '\0';
    free(type);
    return root;
}

/* The daemons move first: the kernel would accept cpu or cpuset beside processes, by making the
 * cgroup threaded, and its children could then hold no job. */
bool leaf_enable(const char *base, const char *controller, struct error *err)
{
    char *leaf = text_format("%s" LEAF, base);
    char *wish = text_format("+%s", controller);
    bool ok = false;
    for (int try = 0; try < MOST_TRIES && (is_root(base) || move_daemons(base, leaf, err)); try++) {
        ok = cgroup_write(base, "cgroup.subtree_control", wish, err);
        if (ok || errno != EBUSY)
            break;
        poll(NULL, 0, PAUSE_MS);
    }
    free(wish);
    free(leaf);
    return ok;
}

char *leaf_take_over(const char *base, struct error *err)
{
    char *leaf = text_format("%s" LEAF, base);
    struct ints pids = {0};
    if (!is_root(base))
        cgroup_processes(base, &pids);
    if (!move(&pids, leaf, err))
        text_set(&leaf, NULL);
    VEC_FREE(&pids);
    return leaf;
}

int leaf_lock(const char *base)
{
    int fd = open(base, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int try = 0; try < MOST_TRIES && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
         try++)
        poll(NULL, 0, PAUSE_MS);
    return fd;
}

/* A cgroup that hands any controller down can take no process back. */
static bool disable_all(const char *base)
{
    char *enabled = cgroup_read(base, "cgroup.subtree_control");
    struct strings names = {0};
    struct buf wish = {0};
    struct error ignored;
    strings_split(&names, enabled, " \n");
    VEC_EACH (name, &names)
        if (**name)
            buf_printf(&wish, "-%s ", *name);
    bool ok = cgroup_write(base, "cgroup.subtree_control", buf_text(&wish), &ignored);
    buf_free(&wish);
    strings_free(&names);
    free(enabled);
    return ok;
}

static bool is_only_child(const char *base, const char *leaf)
{
    struct strings children = {0};
    cgroup_children(base, &children);
    bool is_only = children.count == 1 && text_equal(children.items[0], leaf);
    strings_free(&children);
    return is_only;
}

void leaf_dissolve(const char *base)
{
    char *leaf = text_format("%s" LEAF, base);
    int lock = access(leaf, F_OK) == 0 && !is_root(base) ? leaf_lock(base) : -1;
    struct ints pids = {0};
    struct error ignored;
    cgroup_processes(leaf, &pids);
    bool ok = lock >= 0 && is_only_child(base, leaf) && is_all_ours(leaf, &pids, &ignored) &&
              disable_all(base);
    for (int try = 0; ok && try < MOST_TRIES; try++) {
        ok = move_daemons(leaf, base, &ignored) && rmdir(leaf) != 0 && errno == EBUSY;
        poll(NULL, 0, ok ? PAUSE_MS : 0);
    }
    if (lock >= 0)
        close(lock);
    VEC_FREE(&pids);
    free(leaf);
}
