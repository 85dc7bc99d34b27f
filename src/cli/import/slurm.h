/* Translating slurm.conf and gres.conf. One setting's meaning often depends on another, which may
 * come later or in another file, so all their lines are gathered first. */
#pragma once

#include "cli/import/import.h"
#include "cli/import/parse_slurm.h"

struct record {
    struct place place;
    struct pairs pairs; /* never empty */
};

struct slurm_site {
    VEC_FIELDS(struct record);
    struct json_t *nodes; /* by name: "features" as ",a,b,", and what slurm_gres.c keeps */
};

void import_slurm(struct import *import, struct slurm_site *site);
void slurm_site_free(struct slurm_site *site);

/* A setting, and where it was written. */
struct found {
    const char *key;
    const char *value;
    struct place place;
};

struct founds {
    VEC_FIELDS(struct found);
};

/* The last of the cluster's settings with that key. Its value is NULL if there is none. */
struct found slurm_setting(const struct slurm_site *site, const char *key);
/* The last value of a key that fits the patterns; NULL if there is none. */
const char *record_value(const struct record *record, const char *patterns);
const char *founds_value(const struct founds *founds, const char *patterns);
/* Whether its first key is this one, and it is no line of gres.conf. */
bool record_is(const struct record *record, const char *key);
bool record_is_gres(const struct record *record);

/* Calls `translate` for each NodeName or PartitionName line, with the settings that it has or that
 * lines named DEFAULT gave it. */
void slurm_each(struct import *import, struct slurm_site *site, const char *key,
                void (*translate)(struct import *, struct slurm_site *, const char *name,
                                  const struct founds *));

extern const struct rule slurm_rules[];
void slurm_nodes(struct import *import, struct slurm_site *site);
void slurm_partitions(struct import *import, struct slurm_site *site);
/* A node's Gres, and then, after all nodes, gres.conf. */
void slurm_node_gres(struct import *import, const struct given *given);
void slurm_gres(struct import *import, struct slurm_site *site);
/* What is known of the node, which is added if it is new. */
struct json_t *slurm_node(struct slurm_site *site, const char *name);
/* A host list that may name a NodeSet, or ALL. */
bool slurm_hosts(struct import *import, const struct slurm_site *site, const char *text,
                 struct strings *hosts);
/* Creates the resources that a list of TRES names, and returns those items that Berth can count. */
char *slurm_known_tres(struct import *import, const char *list);

/* Rules' functions for both the cluster and a partition. */
void slurm_mem_per_cpu(struct import *import, const struct given *given);
void slurm_mem_per_node(struct import *import, const struct given *given);
bool slurm_preempts(const struct slurm_site *site);
/* Fills the empty `order`, unless the mode is CLUSTER. */
bool slurm_preempt_order(struct import *import, const char *mode, struct buf *order);
