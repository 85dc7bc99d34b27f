/* The node as its agent found it at start-up. Shepherds inherit this and only read it. */
#pragma once

#include "agent/containment.h"
#include "agent/hook_set.h"

enum { TOKEN_SIZE = 32 };

struct site {
    char *name;
    char *home;
    char *folder;             /* the node's state */
    char *parts_folder;       /* holds a folder for each remembered run */
    char *commands;           /* the folder of Berth's programs */
    struct ints cores;        /* those that the agent may use, in the order of the slots */
    struct ints memory_nodes; /* the NUMA node of each; none if that is not known */
    bool no_discovery;        /* the machine's GPUs are another node's */
    int64_t first_core;
    struct containment containment;
    struct host_facts facts;
    struct hook_set *hooks; /* which each process keeps up to date for itself */
};

/* Claims the node's folder and surveys the host. The caller has set name and first_core, and
 * facts.cpus and facts.mem to what is declared, or to UNSET for the machine's own size. */
bool site_open(struct site *site, struct error *err);
/* Removes the node's cgroups, and if it is leaving for good its folder. No part may be live. */
void site_vacate(const struct site *site, bool for_good);
void site_free(struct site *site);

/* Fills the empty `cores` with those behind the slots, or with all if there are no slots. */
void site_cores(const struct site *site, const struct spans *slots, struct ints *cores);
void site_load(int64_t *load_percent, int64_t *free_mem);

/* TOKEN_SIZE random hexadecimal digits. */
char *site_token(void);
