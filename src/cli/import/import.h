/* One import under way: the plan that other systems' files come to, what became of each of their
 * settings, and their bad lines. Translation does no I/O, and asks no server. */
#pragma once

#include "cli/import/plan.h"

enum verdict { TRANSLATED, NOT_NEEDED, NOT_SUPPORTED, NEEDS_HOOK, VERDICTS };

/* What became of a setting, on all the lines of one file where that was the same. */
struct note {
    enum verdict verdict;
    const char *file;
    struct ints lines;
    char *setting;
    struct strings reasons; /* if it was translated, into what */
};

struct import {
    struct plan plan;
    struct windows windows;
    struct {
        VEC_FIELDS(struct note);
    } notes;
    struct strings faults;
    struct strings files;      /* which places borrow */
    struct resource_defs defs; /* the built-in resources, and those of the plan */
    struct json_t *seen;       /* the objects that the plan creates, and the index of notes */
    int64_t now;
    bool has_associations;

    /* What is being translated. */
    struct place place;
    char *setting;
};

void import_init(struct import *import, int64_t now);
void import_free(struct import *import);

PRINTF_LIKE(2) void import_about(struct import *import, const char *format, ...);
/* These are about the present line and setting. */
PRINTF_LIKE(3)
void import_note(struct import *import, enum verdict verdict, const char *format, ...);
PRINTF_LIKE(2) void import_fault(struct import *import, const char *format, ...);

/* False if the plan creates it already, or every cluster has it. */
bool import_create(struct import *import, enum config_kind kind, const char *names);
bool import_has(const struct import *import, enum config_kind kind, const char *names);
/* Creates a counted resource, of nodes or else of the whole job, unless it is known. */
void import_counted(struct import *import, const char *name, bool of_nodes);
/* Checks the edit against the attribute's table, and adds it to the plan in its plainest form. */
bool import_try(struct import *import, enum config_kind kind, const char *names,
                const struct edit *edit, struct error *err);
/* The same, and a failure is a fault. */
void import_edit(struct import *import, enum config_kind kind, const char *names,
                 const struct edit *edit);
PRINTF_LIKE(5)
void import_set(struct import *import, enum config_kind kind, const char *names,
                const char *attribute, const char *format, ...);
/* Each of them, which it frees. */
void import_edits(struct import *import, enum config_kind kind, const char *names,
                  struct edits *edits);
/* Each is a fault if the text is no such thing. A number is 0 or more. */
bool import_number(struct import *import, const char *text, int64_t *number);
bool import_boolean(struct import *import, const char *text, bool *value);

/* A setting in hand, and the object that it is about. */
struct given {
    const struct rule *rule;
    enum config_kind kind;
    const char *names;
    const char *value;
    enum edit_op op;
    void *context; /* the translator's own */
};

/* A row of a table of another system's settings. Tables end in {0}, and the first fit is taken. */
struct rule {
    const char *keys; /* patterns, between spaces */
    enum verdict verdict;
    const char *text; /* the attribute that it becomes, or else the reason */
    void (*translate)(struct import *import, const struct given *given); /* NULL: as it is */
    const char *idle; /* patterns of the values with which it does nothing that Berth lacks */
};

/* Names the setting, after `prefix`, and follows its rule. False if it has none. */
bool rules_follow(struct import *import, const struct rule *rules, const char *prefix,
                  const char *key, struct given given);
/* The same, and one with no rule is listed as unknown. */
void rules_demand(struct import *import, const struct rule *rules, const char *prefix,
                  const char *key, struct given given);

/* Each translates the whole of import->place.file. Slurm's own files are in slurm.h. */
typedef void translator(struct import *import, const char *text);
translator import_qmgr, import_sched_config, import_dedicated_time, import_sacctmgr, import_sshare,
    import_pbs_shares;
