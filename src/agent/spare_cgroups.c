#include "agent/spare_cgroups.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* They outlast each part, as the shepherd's process does. */
static struct cgroups spares;

static bool is_reusable(const struct cgroup *cgroup)
{
    return !cgroup->unified && !(cgroup->abilities & ~(ABILITY_CPU_SET | ABILITY_CPU_WEIGHT));
}

/* Its links count the cgroups beneath it. */
static bool is_empty(const char *path)
{
    struct stat folder;
    char *tasks = cgroup_read(path, "tasks");
    bool empty = *tasks == '\0' && stat(path, &folder) == 0 && folder.st_nlink == 2;
    free(tasks);
    return empty;
}

void spare_cgroups_take(const struct cgroups *part)
{
    VEC_EACH (cgroup, part) {
        if (!is_reusable(cgroup) || !is_empty(cgroup->path))
            continue;
        int parent_size = (int)(strrchr(cgroup->path, '/') - cgroup->path);
        char *path = text_format("%.*s/spare.%d", parent_size, cgroup->path, getpid());
        if (rename(cgroup->path, path) == 0)
            *VEC_ADD(&spares) = (struct cgroup){path, false, cgroup->abilities};
        else
            free(path);
    }
}

/* Many hosts mount cpuacct with cpu, and a site's own monitor may read it. */
void spare_cgroups_give(const struct cgroups *part)
{
    struct error ignored;
    VEC_EACH (spare, &spares) {
        const struct cgroup *wanted = cgroups_find(part, spare->abilities);
        if (spare->abilities & ABILITY_CPU_WEIGHT)
            cgroup_write(spare->path, "cpuacct.usage", "0", &ignored);
        if (!wanted || rename(spare->path, wanted->path) != 0)
            cgroup_remove(spare->path);
    }
    cgroups_free(&spares);
}

void spare_cgroups_remove(void)
{
    VEC_EACH (spare, &spares)
        cgroup_remove(spare->path);
    cgroups_free(&spares);
}
