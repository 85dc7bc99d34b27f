/* What the files of qsub share. A function that returns an int gives 0 to go on, or the exit status
 * once it has reported a failure. */
#pragma once

#include "cli/pbs/job_options.h"
#include "cli/pbs/usage.h"
#include "model/request.h"

struct qsub {
    struct command_line line;
    struct command_line defaults;
    struct command_line directives;
    const char *path; /* NULL: standard input, or no script */
    const char *prefix;
    char **argv;
    struct strings handed_args; /* these two: see group_resume() */
    struct buf handed_script;
    struct request request;
    struct context context;
    struct draft draft;
};

extern const struct syntax qsub_syntax;

bool qsub_is_interactive(const struct qsub *qsub);
int qsub_scan_defaults(struct qsub *qsub);
int qsub_read_script(struct qsub *qsub);
int qsub_scan_directives(struct qsub *qsub);
/* The defaults, then the directives, then the command line. */
int qsub_apply_options(struct qsub *qsub);
/* Names the directives that hold a resource which cannot go with the others. */
void qsub_point_at_resource(const struct qsub *qsub, const char *name);
