/* Finding the jobs in memory, awake or dormant: by id, by owner, and by owner and name. Nothing
 * here wakes a job. A name is known by its 64-bit hash. */
#pragma once

#include "base/id_list.h"
#include "sched/cohort.h"

struct job_index {
    struct id_list by_id;
    struct id_list by_owner;    /* for each uid, an id_list */
    struct job_entry **by_name; /* the last of each bucket, whose entries are linked by id */
};

void index_init(struct job_index *index);
/* Once it is empty. */
void index_free(struct job_index *index);

struct job_entry *index_add(struct job_index *index, int64_t id, int64_t uid, uint64_t name_hash);
/* Frees the entry. */
void index_remove(struct job_index *index, struct job_entry *entry);
/* Does nothing if that is its name already. */
void index_rename(struct job_index *index, struct job_entry *entry, uint64_t name_hash);
/* `name` may be NULL. */
uint64_t index_name_hash(const char *name);

struct job_entry *index_find(const struct job_index *index, int64_t id);
/* The next by id, of any of those owners; with none, of anyone. */
struct job_entry *index_after(const struct job_index *index, int64_t id, const struct ints *uids);

/* The last job that has this owner and name; NULL if there is none. */
struct job_entry *index_last_named(const struct job_index *index, int64_t uid, uint64_t name_hash);
/* The one before it that has the same. */
struct job_entry *index_namesake_before(const struct job_entry *entry);
