/* sacctmgr: one command, as it was written, and the parts that carry it out. */
#pragma once

#include "cli/slurm/prompt.h"
#include "cli/slurm/sacct_sheet.h"
#include "cli/slurm/sacctmgr_terms.h"
#include "command/manual.h"

enum entity {
    ENTITY_ACCOUNT,
    ENTITY_ASSOCIATION,
    ENTITY_CLUSTER,
    ENTITY_COORDINATOR,
    ENTITY_QOS,
    ENTITY_TRES,
    ENTITY_USER,
    ENTITIES,
    ENTITY_FILE = ENTITIES, /* of dump and load */
};

enum keyword {
    WITH_ASSOCIATIONS = 1 << 0,
    WITH_COORDINATORS = 1 << 1,
    WITH_SUBACCOUNTS = 1 << 2,
    WITH_RAW_QOS = 1 << 3,
    WITHOUT_LIMITS = 1 << 4,
    WITHOUT_INHERITED = 1 << 5,
    ONLY_DEFAULTS = 1 << 6,
    AS_TREE = 1 << 7,
    CLEAN = 1 << 8,
};

struct sacctmgr {
    struct sheet_style style;
    bool immediate, quiet, read_only, with_associations;
};

/* The words after a verb, and the tree that they are about. An empty list of names means any. */
struct wish {
    const struct sacctmgr *options;
    enum entity entity;
    struct strings accounts, users, qos, clusters;
    char *operand; /* the bare word of dump and load */
    struct settings_list where, set;
    unsigned keywords;
    char *format;
    char *file;
    struct directory directory;
};

/* What a bare NAME=VALUE is, and whether `set` may change that. */
enum reading { READ_CONDITIONS, READ_SETTINGS, READ_EITHER };

bool wish_parse(struct wish *wish, char *const *words, size_t count, enum reading reading,
                struct error *err);
/* Once the directory is read. */
bool wish_check_clusters(const struct wish *wish, struct error *err);
void wish_free(struct wish *wish);
/* Cuts NAME=VALUE in place, and leaves the name. False if it has no value. */
bool setting_cut(char *word, struct setting *setting);

/* Whether the conditions hold of an account or an association; of a user; of a QoS. */
bool wish_covers(const struct wish *wish, const struct account_def *account);
bool wish_covers_user(const struct wish *wish, const struct user_def *user);
bool wish_covers_qos(const struct wish *wish, const struct qos *qos);
/* A shallow copy, with the description and organization that stand for unset ones. */
struct account_def account_described(const struct account_def *account);

/* Changes that are made together or not at all, and the words that tell of them. */
struct proposal {
    struct config_changes changes;
    struct buf summary;
};

struct config_change *proposal_add(struct proposal *proposal, enum config_verb verb,
                                   enum config_kind kind, const char *name);
/* Appends the edits for those of the settings that belong to `owners`. */
bool settings_edits(const struct settings_list *settings, unsigned owners, struct edits *edits,
                    struct error *err);
/* Prints the summary, asks unless -i was given, and sends the changes. The caller frees the
 * reply, which after a refusal says which change was at fault. */
bool proposal_commit(const struct wish *wish, struct proposal *proposal, struct reply *reply);
/* The same, but reports a refusal, and returns an exit status. `doing` is "adding" or the like. */
int proposal_settle(const struct wish *wish, struct proposal *proposal, const char *doing);
void proposal_free(struct proposal *proposal);

/* Each returns an exit status. */
typedef int verb_function(const struct wish *wish);
verb_function sacctmgr_add, sacctmgr_modify, sacctmgr_delete, sacctmgr_show, sacctmgr_dump,
    sacctmgr_load;
/* `words` follow "show transactions". */
int sacctmgr_show_transactions(struct sheet_style style, char *const *words, size_t count);

/* Ends in {0}. */
extern const struct sheet_field sacctmgr_fields[];

/* For the manual. */
void sacctmgr_describe_others(struct entries *entries);
void sacctmgr_describe_fields(struct entries *entries);
