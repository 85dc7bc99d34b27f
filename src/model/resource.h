/* Resources: the named, typed things that nodes, queues and the server offer, and that jobs ask
 * for. A few are built in, and a site defines the rest while the server runs. */
#pragma once

#include "base/limits.h"
#include "base/spans.h"
#include "model/attr.h"

/* A float's amount is in millionths, so that counting it is exact. */
#define FLOAT_UNIT INT64_C(1000000)

/* The values of these enums are stored: add new ones at the end. */

enum resource_type {
    RESOURCE_STRING,
    RESOURCE_LONG,
    RESOURCE_FLOAT,
    RESOURCE_SIZE,
    RESOURCE_STRING_ARRAY,
    RESOURCE_BOOLEAN,
    RESOURCE_DURATION,
};

enum resource_flag {
    RESOURCE_HOST = 1 << 0,       /* h: nodes offer it, and chunks ask for it */
    RESOURCE_POOLED = 1 << 1,     /* q: counted at the queue and the server */
    RESOURCE_EACH_NODE = 1 << 2,  /* n: counted there, and on every node of a job */
    RESOURCE_FIRST_NODE = 1 << 3, /* f: counted there, and on a job's first node only */
    RESOURCE_TO_HOOKS = 1 << 4,   /* m */
    RESOURCE_INVISIBLE = 1 << 5,  /* i: only operators and managers set or see it */
    RESOURCE_READ_ONLY = 1 << 6,  /* r: only they set it */
    RESOURCE_COUNTED = RESOURCE_POOLED | RESOURCE_EACH_NODE | RESOURCE_FIRST_NODE,
};

/* Which resources a list takes. */
enum resource_level {
    RESOURCE_OF_NODE = 1 << 0,    /* those with flag h */
    RESOURCE_OF_JOB = 1 << 1,     /* any that a job has one total of */
    RESOURCE_BY_DEFAULT = 1 << 2, /* those that a site can give to jobs that do not ask */
    RESOURCE_OF_POOL = 1 << 3,    /* those that a queue or the server can offer */
};

struct resource_def {
    char *name;
    enum resource_type type;
    unsigned flag;
    int64_t number; /* they are listed in the order that they were made */
    bool built_in;
    int64_t index;   /* in the server's arrays of amounts; never given to another while it runs */
    int64_t by_name; /* in the Nth of a list: where the Nth in order of name is */
};

struct resource_defs {
    VEC_FIELDS(struct resource_def);
};

/* The first definitions, in this order. ncpus, mem and walltime have fields of their own in a job.
 */
enum { RESOURCE_CPUS, RESOURCE_MEM, RESOURCE_NODES, RESOURCE_WALLTIME, RESOURCE_FEATURES };

/* A command sets the name and the text; the server checks them and fills in the rest. */
struct resource {
    char *name;
    int64_t amount; /* a number, or 1 for True; 0 for a string */
    char *text;     /* a string, a string array joined by commas, or a number as it is shown */
    enum resource_type type;
};

/* Sorted by name. */
struct resources {
    VEC_FIELDS(struct resource);
};

/* A job's long or numerous strings are kept out of its record, as one set. See docs/values.md. */
struct stored_values {
    char *set;         /* its hash; NULL if there are none */
    struct spans defs; /* the numbers of their definitions */
    int64_t bytes;
    bool given;     /* in a request: the server's intake has made these, */
    char *replaces; /* from this set of the job's */
    /* In a launch order: the stored ones that have flag m, and all of the job's that lack it. */
    struct strings shown;
    struct strings withheld;
};

enum { SHORT_VALUE = 256 }; /* a longer string is stored apart, if the scheduler can spare it */

extern const struct schema span_schema;
extern const struct schema stored_values_schema;
extern const struct schema resource_schema;
extern const struct schema resource_def_schema;

void resource_defs_add_built_in(struct resource_defs *defs);
/* Takes over what `def` owns. Both keep the list in order of number, and searchable by name. */
struct resource_def *resource_defs_add(struct resource_defs *defs, const struct resource_def *def);
void resource_defs_remove(struct resource_defs *defs, struct resource_def *def);
const struct resource_def *resource_def_named(const struct resource_defs *defs, const char *name);
/* Whether commands give the name a meaning of their own, as they do `select` and `place`. */
bool resource_name_is_taken(const char *name);
/* ERR_UNKNOWN_RESOURCE, or ERR_MISPLACED_RESOURCE if it exists but not at that level. */
const struct resource_def *resource_def_find(const struct resource_defs *defs, const char *name,
                                             enum resource_level level, struct error *err);
/* Refuses flags that contradict each other or the type. */
bool resource_def_check(const struct resource_def *def, struct error *err);
/* Whether a caller may ask for it. */
bool resource_def_permits(const struct resource_def *def, bool is_operator, struct error *err);
bool resource_type_is_number(enum resource_type type);
/* Whether its values may be stored apart: it is a site's string, and nodes do not offer it. */
bool resource_def_is_storable(const struct resource_def *def);
bool stored_values_have(const struct stored_values *values, const struct resource_def *def);
/* Refuses a value of this size, or a job with so many resources and bytes. */
bool value_size_check(const char *name, size_t size, struct error *err);
bool values_total_check(size_t count, size_t bytes, struct error *err);
/* Refuses a string that is too long for the scheduler to keep at hand. */
bool record_value_check(const char *name, const char *text, struct error *err);
bool record_value_refuse(const char *name, struct error *err);

/* Fills the empty `resource`, which stays empty after a failure. */
bool resource_parse(const struct resource_def *def, const char *text, struct resource *resource,
                    struct error *err);
void resource_format_amount(enum resource_type type, int64_t amount, struct buf *out);
void resource_format(const struct resource *resource, struct buf *out);
/* For what is not counted: whether what is offered, which may be NULL, meets what is asked. A
 * number must be as high, and a string array must have every string. */
bool resource_satisfies(const struct resource *offered, const struct resource *asked);

const struct resource *resources_find(const struct resources *list, const char *name);
/* UNSET if absent. */
int64_t resources_get(const struct resources *list, const char *name);
/* Takes over what `resource` owns, in place of any of its name. */
void resources_put(struct resources *list, struct resource resource);
/* For a command: the server will parse the text. */
void resources_ask(struct resources *list, const char *name, const char *text);
void resources_set_amount(struct resources *list, const struct resource_def *def, int64_t amount);
void resources_remove(struct resources *list, const char *name);
