/* #PBS lines in a script for sbatch. They are read by qsub's own parsers, and each is then said
 * again as options of sbatch, so that variables and the command line override it as usual. What
 * has no such option is named as having no effect: a script may be written for both systems. */
#pragma once

#include "cli/pbs/job_options.h"
#include "cli/slurm/sbatch_options.h"

/* Applies the script's #PBS lines. */
int sbatch_apply_pbs(struct sbatch *sbatch);
/* False unless a #PBS line is the cause of the refusal; it has then said so. */
bool sbatch_blame_pbs(const struct sbatch *sbatch, const struct error *refusal);

/* The rest is for the two files that do it. */

struct translation {
    struct sbatch *sbatch;
    const char *value;  /* of the present option, */
    struct draft pbs;   /* and what qsub made of those so far */
    struct error fault; /* the first */
    bool is_joined;
};

/* Applies an option of sbatch. An empty value is none. */
PRINTF_LIKE(3) void pbs_say(struct translation *t, const char *name, const char *format, ...);
/* Names an option of qsub, or a part of its value, as having no effect. */
void pbs_pass_over(struct translation *t, char letter, const char *part);
/* For -l. */
void pbs_say_resources(struct translation *t);
