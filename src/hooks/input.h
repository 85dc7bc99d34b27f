/* What one run of a hook is given. It is made of model objects: only the worker knows how a hook
 * spells them. */
#pragma once

#include "model/hook.h"
#include "model/request.h"
#include "model/reservation.h"

/* Set only what the event has. Starting a call only reads it, so a shallow copy will do. */
struct hook_input {
    enum hook_event event;
    char *server; /* the cluster's name */
    char *node;   /* the local node; NULL on the server */
    struct identity requestor;
    /* In queuejob: as submitted, with no id. In modifyjob and movejob: as it would become. */
    struct job job;
    struct job old_job;  /* modifyjob and movejob: as it is */
    struct buf context;  /* the job's, encoded. If empty on the server, it is fetched when read. */
    char *values_path;   /* where the job's stored values are; NULL if it has none */
    struct strings used; /* NAME=VALUE, that earlier hooks set in resources_used */
    int64_t rank;        /* on a node: 0 if the script runs here */
    struct jobs jobs;    /* exechost_periodic */
    struct nodes nodes;  /* vnode_list; for modifyvnode, the node and then as it was */
    struct strings withheld;        /* on a node: its own resources that lack flag m */
    struct strings values_paths;    /* ID=PATH, for those of `jobs` that have stored values */
    struct reservation reservation; /* in modifyresv: as it would become */
    struct reservation old_reservation;
    struct resource_defs resources; /* the site's; a node need not have them */
    char *progname;                 /* these three: execjob_launch */
    struct strings argv;
    struct strings env;
    int64_t pid;                 /* execjob_attach */
    struct config_change change; /* management */
    struct strings variables;    /* NAME=VALUE, for a HOOK_SLURM */
};

/* What a call sends to a worker. */
struct hook_task {
    struct hook hook;
    bool check_only;
    struct hook_input input;
};

extern const struct schema hook_input_schema;
extern const struct schema hook_task_schema;
