/* How Slurm's commands name jobs and users. */
#pragma once

#include "base/limits.h"
#include "model/request.h"

/* 12, 12_3 or 12_[1-4,7], perhaps with a step: 12.0 or 12.batch. */
struct job_name {
    struct job_ref ref;
    char *step;
};

struct job_names {
    VEC_FIELDS(struct job_name);
};

/* Appends those in a list that commas or spaces separate. The error's text is the bad word. */
bool job_names_parse(const char *text, struct job_names *names, struct error *err);
/* Whether the id is there with no tasks after it. */
bool job_names_have_whole(const struct job_names *names, int64_t id);
void job_names_free(struct job_names *names);
void job_name_format(const struct job_name *name, struct buf *out);
void targets_add(struct job_refs *targets, const struct job_ref *ref);

/* Appends the ids of a list of names or numbers. The error's text is the last unknown name. */
bool users_parse(const char *text, struct ints *uids, struct error *err);
bool option_add_me(void *uids, const char *value, struct error *err);
bool uids_contain(const struct ints *uids, int64_t uid);

/* Whether `word` is `name` or its start, in any case. */
bool word_starts(const char *word, const char *name);
