/* A child of an usher becoming one task. All that can hang, or that touches the owner's files, is
 * done here and as the owner. */
#pragma once

#include "agent/pmi.h"

struct task_start {
    const struct launch *launch;
    const struct step_order *order;
    const struct step_plan *plan;
    const struct strings *variables; /* the step's */
    const struct pmi *pmi;
    int64_t number;
    int64_t index; /* among the node's */
    bool has_terminal;
    int streams[3]; /* -1: it has none from the usher */
    /* A pipe, or -1s. Tasks may share a file, so the first truncates it while the rest wait. */
    int turn[2];
    pid_t usher;
    bool placed; /* see enclosure_fork() */
};

/* A program that cannot be run exits with errno, as Slurm's tasks do. */
_Noreturn void task_become(const struct task_start *start);

/* agent/task_files.c: points the three streams where their routes lead. */
bool task_open_files(const struct task_start *start, struct error *err);
/* agent/task_binding.c */
bool task_bind(const struct task_start *start, struct error *err);
/* Fills the empty `own` with those of the step's slots that it is bound to, but for a list. */
void task_slots(const struct task_start *start, struct spans *own);

/* agent/task_gpus.c */
/* Fills the empty `own` with those of the part's GPUs that it sees, counting from 0. */
bool task_gpus(const struct task_start *start, struct spans *own, struct error *err);
/* Says which, if the plan asks for that. */
void task_show_gpus(const struct task_start *start, const struct strings *env);

/* agent/task_wrapper.c */
/* Runs the task prolog, and applies what it prints: "export NAME=VALUE", "unset NAME" and "print
 * TEXT". */
bool task_run_prolog(const struct task_start *start, struct strings *env, struct error *err);
/* If the task has an epilog, or lines to label in files, this process stays to see to that and
 * ends as the task does. Only a child of it then returns. */
bool task_wrap(const struct task_start *start, const struct strings *env, struct error *err);
