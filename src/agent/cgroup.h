/* One cgroup, of either version, and its files. */
#pragma once

#include "model/node.h"

struct cgroup {
    char *path;
    bool unified;       /* v2 */
    unsigned abilities; /* what it is used for: enum ability */
};

/* At most one from each hierarchy. */
struct cgroups {
    VEC_FIELDS(struct cgroup);
};

extern const struct schema cgroup_schema;

/* The one that is used for `ability`, or NULL. */
const struct cgroup *cgroups_find(const struct cgroups *cgroups, enum ability ability);
void cgroups_free(struct cgroups *cgroups);

/* After a failure errno holds the cause. */
bool cgroup_write(const char *path, const char *file, const char *text, struct error *err);
bool cgroup_write_number(const char *path, const char *file, int64_t number, struct error *err);
/* Empty if the file cannot be read. The caller frees it. */
char *cgroup_read(const char *path, const char *file);
/* The file's only number, or with a key, the one on that line; 0 if there is none. */
int64_t cgroup_number(const char *path, const char *file, const char *key);

/* Appends the paths of the cgroups directly beneath it. */
void cgroup_children(const char *path, struct strings *children);
/* Appends the processes in it, and not those beneath it. */
void cgroup_processes(const char *path, struct ints *pids);
/* Sends KILL to all that is in it or beneath it. Without cgroup.kill, its process limit is
 * left at 0. */
void cgroup_kill(const struct cgroup *cgroup);
/* Removes it and all beneath it. True if it is gone; errno is EBUSY while it holds a process. */
bool cgroup_remove(const char *path);
