/* A job's variables: those that it was submitted with, under Berth's own and its dialect's.
 * Nothing here does I/O, but for a look at the files of GPUs. */
#pragma once

#include "model/order.h"

/* Marks every process of a part, so that they can be found if its shepherd is lost. */
#define VARIABLE_MARK "BERTH_PART"
/* The folder of Berth's commands, for a login shell to put back on the PATH. */
#define VARIABLE_COMMANDS "BERTH_COMMANDS"

/* What the node adds to the order. */
struct setting {
    const struct order *order;
    const char *node;
    const char *berth_home;
    const char *commands;
    const char *token;
    const char *home;
    const char *shell;
    const char *workdir;
    const char *tmpdir;
    const char *node_file;
    int64_t pid;
    const char *notice_file;
    const char *checkpoint_dir;
    const char *restart_dir; /* NULL if no state was saved */
    const struct site *site;
};

/* Fills the empty `env`. */
void environment_build(const struct setting *setting, const struct context *context,
                       struct strings *env);

void environment_set_number(struct strings *env, const char *name, int64_t number);
void environment_add_pbs(const struct setting *setting, struct strings *env);
void environment_add_slurm(const struct setting *setting, struct strings *env);

/* For Slurm's Prolog or Epilog. Of the setting, only the order and the node matter. */
void environment_add_slurm_script(const struct setting *setting, bool is_epilog,
                                  struct strings *env);

/* The file behind STDIN_FILENO, STDOUT_FILENO or STDERR_FILENO. */
char *environment_stream_path(const struct order *order, int stream);

/* The text of PBS_NODEFILE: a line for each MPI process, in the order of the chunks. */
bool environment_node_file(const struct job *job, struct buf *out, struct error *err);
