/* What the files of srun share. A function that returns an int gives GO_ON, or else an exit status
 * after a message. */
#pragma once

#include "cli/shared/step_client.h"
#include "cli/slurm/job_draft.h"

struct srun {
    struct job_draft draft;
    int64_t job_id; /* 0: it asks for a job of its own */
    char *cluster;  /* the name of that job's */
    int64_t relative;
    struct strings hosts; /* in the order given, with repeats */
    bool exact;
    bool whole; /* even with -c */
    bool overlap;
    bool test_only;

    char *export;
    char *streams[3]; /* --input, --output and --error */
    bool label;
    bool unbuffered;
    bool pty;
    bool multi_prog;
    char *bcast;           /* where the program is copied to; empty for the usual place */
    struct step_plan plan; /* what options set in it directly */

    char *prolog;
    char *epilog;
    bool kill_on_bad_exit;
    int64_t wait; /* seconds that tasks get after the first has ended; 0: no limit */
    bool disable_status;
    bool quit_on_interrupt;
};

extern const struct option_table srun_options;
extern const struct draft_command srun_command;

void srun_free(struct srun *srun);
/* Whether the command line has the option, as against a variable. */
bool srun_was_given(const struct srun *srun, const char *name);

/* Reads --multi-prog's file, the first of `words`. The rest follow each program's own. */
bool srun_read_programs(const struct strings *words, struct step_programs *programs,
                        struct error *err);
/* Gives '*' its tasks, and checks that each task has one program. */
bool srun_assign_programs(struct step_programs *programs, int64_t tasks, struct error *err);

/* Under --bcast, copies the program to the placed step's nodes, and has the plan run the copy. */
int srun_broadcast(const struct srun *srun, const struct job *job, struct step_client *client);
/* Under SLURM_TEST_EXEC, refuses a program that could not be run on this host. */
int srun_test_programs(const struct srun *srun);

/* Fills in what the step asks of the job, which is srun's own if it has no `job_id`. */
int srun_shape_step(const struct srun *srun, const struct job *job, struct step *step);
/* Completes the plan of a step that has been placed, and opens its files on this host. */
int srun_plan_step(const struct srun *srun, const struct job *job, struct step_client *client);
/* Sees a launched step to its end, and returns the exit status. */
int srun_watch(const struct srun *srun, struct step_client *client);
