/* A job's processes as /proc shows them, which needs no privilege. A shepherd is a subreaper, so
 * however they detach themselves they stay among its descendants. */
#pragma once

#include <sys/types.h>

#include "model/job.h"

/* A process that joined from outside. Its time of birth tells it from a later one with its id. */
struct guest {
    pid_t pid;
    int64_t born; /* 0: there is no such process */
};

struct guests {
    VEC_FIELDS(struct guest);
};

struct family {
    pid_t shepherd; /* or any other subreaper */
    pid_t group;    /* the script's process group; 0: none */
    pid_t spared;   /* a helper that is left out, with its descendants; 0: none */
    /* The folder of a cgroup that holds them all, which saves searching the whole host; or NULL. */
    const char *cgroup;
    const struct guests *guests; /* members too, with their descendants; or NULL */
    const struct ints *helpers;  /* left out, though their descendants are not; or NULL */
};

struct guest family_guest(pid_t pid);

/* Appends each process. */
void family_list(struct family family, struct ints *pids);

/* Signals each process once. The group gets it in one step, as does any that a child of the
 * shepherd or of a helper leads, so that no process being forked there is missed. */
void family_signal(struct family family, int number);
/* Signals only those that have a handler for it, so that none dies. False if there were none. */
bool family_signal_handlers(struct family family, int number);
/* Sends STOP until a search finds nobody new. */
void family_stop(struct family family);

/* CPU time of the caller's descendants, dead or (if `live`) alive, and the most memory that one of
 * the dead had or that the living have now. The latter alone goes in *resident. */
struct usage family_usage(bool live, int64_t *resident);
/* The same, seeking the living only in that cgroup, if it is not NULL. */
struct usage family_usage_within(const char *cgroup, bool live, int64_t *resident);

/* The memory of the caller's descendants that cannot be dropped as file cache can, with what they
 * share counted once. It is slow. */
int64_t family_anonymous_share(void);

struct family_size {
    size_t count;
    int64_t mem; /* resident */
};

/* Of the caller's living descendants. */
struct family_size family_size(void);

/* For when a shepherd or usher is lost: kills the user's processes that started with `mark` in
 * their environment, and their descendants. False if there were none. */
bool family_kill_marked(uid_t uid, const char *mark);
