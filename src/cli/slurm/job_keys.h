/* The keys of scontrol update JobId=. */
#pragma once

#include "cli/slurm/reshape.h"
#include "cli/slurm/unkept.h"

struct job_edit {
    struct job job;
    struct shape shape;
    bool is_whole_array;
    bool is_reshaped; /* its demand must be made anew from `shape` */
    unsigned named;   /* see enum named */
};

struct job_key {
    const char *name;
    const char *attribute;
    bool (*apply)(void *target, const char *value, struct error *err);
    size_t offset;    /* in struct job_edit */
    const char *also; /* another attribute that it sets */
    const char *help;
};

/* The first that starts with the user's word, or NULL. */
const struct job_key *job_key_find(const char *word);
/* Which of the counts of nodes, tasks, CPUs and GPUs it names, if any. */
unsigned job_key_names(const struct job_key *key);

extern const struct unkept unkept_job_keys[];
