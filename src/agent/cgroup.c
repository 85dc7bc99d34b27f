#include "agent/cgroup.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/hierarchy.h"
#include "base/file.h"
#include "base/units.h"

static const struct attr cgroup_attrs[] = {
    {ATTR(struct cgroup, 1, path, TEXT)},
    {ATTR(struct cgroup, 2, unified, BOOL)},
    {ATTR(struct cgroup, 3, abilities, FLAGS), .words = ability_words},
};
const struct schema cgroup_schema = SCHEMA("cgroup", struct cgroup, cgroup_attrs);

const struct cgroup *cgroups_find(const struct cgroups *cgroups, enum ability ability)
{
    VEC_EACH (cgroup, cgroups)
        if (cgroup->abilities & ability)
            return cgroup;
    return NULL;
}

void cgroups_free(struct cgroups *cgroups)
{
    VEC_EACH (cgroup, cgroups)
        object_free(&cgroup_schema, cgroup);
    VEC_FREE(cgroups);
}

bool cgroup_write(const char *path, const char *file, const char *text, struct error *err)
{
    char *name = text_format("%s/%s", path, file);
    int fd = open(name, O_WRONLY | O_CLOEXEC);
    bool ok = fd >= 0 && fd_write_all(fd, text, strlen(text));
    int cause = errno;
    if (!ok)
        error_set_errno(err, "cannot write \"%s\" to %s", text, name);
    if (fd >= 0)
        close(fd);
    free(name);
    errno = cause;
    return ok;
}

bool cgroup_write_number(const char *path, const char *file, int64_t number, struct error *err)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    return cgroup_write(path, file, text, err);
}

char *cgroup_read(const char *path, const char *file)
{
    char *name = text_format("%s/%s", path, file);
    struct buf text = {0};
    struct error ignored;
    file_read(name, 64 * MIB, &text, &ignored);
    free(name);
    return buf_take(&text);
}

int64_t cgroup_number(const char *path, const char *file, const char *key)
{
    char *text = cgroup_read(path, file);
    int64_t number = key ? hierarchy_counter(text, key) : strtoll(text, NULL, 10);
    free(text);
    return number;
}

void cgroup_children(const char *path, struct strings *children)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_type == DT_DIR && !text_equal(entry->d_name, ".") &&
            !text_equal(entry->d_name, ".."))
            strings_give(children, text_format("%s/%s", path, entry->d_name));
    closedir(folder);
}

void cgroup_processes(const char *path, struct ints *pids)
{
    char *text = cgroup_read(path, "cgroup.procs");
    int64_t pid = 0;
    /* One in another pid namespace shows as 0, which kill() would take for our own group. */
    for (const char *c = text; number_scan(&c, &pid); c += strspn(c, "\n"))
        if (pid > 0)
            *VEC_ADD(pids) = pid;
    free(text);
}

static void kill_each(const char *path)
{
    struct ints pids = {0};
    struct strings children = {0};
    cgroup_processes(path, &pids);
    VEC_EACH (pid, &pids)
        kill((pid_t)*pid, SIGKILL);
    cgroup_children(path, &children);
    VEC_EACH (child, &children)
        kill_each(*child);
    strings_free(&children);
    VEC_FREE(&pids);
}

/* cgroup.kill came with Linux 5.14. Without it, a fork bomb would fill each place that was freed.
 */
void cgroup_kill(const struct cgroup *cgroup)
{
    struct error ignored;
    if (cgroup->unified && cgroup_write(cgroup->path, "cgroup.kill", "1", &ignored))
        return;
    if (cgroup->abilities & ABILITY_PROCESS_LIMIT)
        cgroup_write(cgroup->path, "pids.max", "0", &ignored);
    kill_each(cgroup->path);
}

bool cgroup_remove(const char *path)
{
    if (rmdir(path) == 0 || errno == ENOENT)
        return true;
    struct strings children = {0};
    cgroup_children(path, &children);
    VEC_EACH (child, &children)
        cgroup_remove(*child);
    strings_free(&children);
    return rmdir(path) == 0 || errno == ENOENT;
}
