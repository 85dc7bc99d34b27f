/* The options of qsub and qalter. Most go straight into the job; those whose meaning depends on
 * other options wait in the draft until all have been read. */
#pragma once

#include "command/options.h"
#include "model/context.h"
#include "model/job.h"

struct draft {
    struct job job;
    struct context *context;  /* NULL when the job has been submitted already */
    struct strings resources; /* see resource_list.h */
    char *output;
    char *error;
    char *keep;
    char *server;
    struct strings depend_servers; /* those that the ids in -W depend name */
    char *folder;                  /* -d or -w */
    struct strings variables;      /* NAME=VALUE, or NAME for this process's value */
    char *group;                   /* see group.h */
    bool interactive;
    bool export_all;
    bool must_be_rerunnable;
    bool block;
    bool quiet;
};

/* Both apply to a struct draft. */
extern const struct option_table qsub_options;
extern const struct option_table qalter_options;

/* Sets the paths that -o, -e and -k gave, and the default for one that the job lacks. */
void draft_set_paths(struct draft *draft, const char *folder);
/* Fills the context's variables. False after a message. */
bool draft_set_variables(struct draft *draft);
void draft_free(struct draft *draft);
