#include "agent/leaf.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/cgroup.h"
#include "base/file.h"

#define LEAF "/berth-daemons"

/* `berth up` may start another daemon between a move and the write that follows it. */
enum { MOST_TRIES = 20 };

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

/* Moves all of the processes or, if any is not Berth's, none. */
static bool move_daemons(const char *from, const char *to, struct error *err)
{
    char *our_folder = program_folder();
    struct ints pids = {0};
    bool ok = true;
    cgroup_processes(from, &pids);
    VEC_EACH (pid, &pids)
        if (ok && is_foreign(*pid, our_folder))
            ok = FAIL(err, ERR_BUSY,
                      "other programs share the cgroup %s; start Berth in one of its own, as with "
                      "`systemd-run --scope -p Delegate=yes berth up`",
                      from);
    if (ok && mkdir(to, 0755) != 0 && errno != EEXIST)
        ok = FAIL_ERRNO(err, "cannot make the cgroup %s", to);
    VEC_EACH (pid, &pids)
        ok = ok && (cgroup_write_number(to, "cgroup.procs", *pid, err) || errno == ESRCH);
    VEC_FREE(&pids);
    free(our_folder);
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
    }
    free(wish);
    free(leaf);
    return ok;
}

void leaf_dissolve(const char *base)
{
    char *leaf = text_format("%s" LEAF, base);
    struct strings children = {0};
    struct error ignored;
    cgroup_children(base, &children);
    if (children.count == 1 && text_equal(children.items[0], leaf) &&
        cgroup_write(base, "cgroup.subtree_control", "-memory -cpuset -cpu", &ignored) &&
        move_daemons(leaf, base, &ignored))
        rmdir(leaf);
    strings_free(&children);
    free(leaf);
}
