/* What has been used, and what it costs. A run is charged for what it was given, while it is not
 * suspended. */
#pragma once

#include "model/resource.h"

/* Stands beside the resources for their price: the queue's billing_weights, or else the CPUs. */
#define BILLING "billing"

enum { USAGE_PERIOD = 3600 };

/* An amount of a resource or of billing. Where it is multiplied by seconds, a size is in mb, a
 * float is in whole units, and `walltime` is the seconds alone. */
struct figure {
    char *name;
    int64_t amount;
};

struct figure_list {
    VEC_FIELDS(struct figure);
};

/* Some of one period's usage. Several rows may have the same labels: add them up. A row that takes
 * back what was charged while a run's end was not yet known is negative. */
struct usage_row {
    char *name;    /* unique, and in the order of `start` */
    int64_t start; /* a multiple of USAGE_PERIOD */
    char *account; /* NULL if the job had none */
    char *user;
    char *queue;
    char *qos;
    int64_t runs;               /* that began */
    struct figure_list seconds; /* only billing is times the QoS's usage_factor */
};

struct usage_rows {
    VEC_FIELDS(struct usage_row);
};

/* The decayed usage of an association, or of a QoS, as it is stored. */
struct balance {
    char *name; /* a QoS's has no '/' */
    int64_t at;
    struct figure_list milliseconds;
};

/* What one unit of a resource costs; a byte is the unit of a size. */
struct price {
    int64_t resource; /* a definition's index */
    double weight;
};

struct prices {
    VEC_FIELDS(struct price);
};

extern const struct schema figure_schema;
extern const struct schema usage_row_schema;
extern const struct schema balance_schema;

/* 0 if absent. */
int64_t figures_get(const struct figure_list *figures, const char *name);
void figures_add(struct figure_list *figures, const char *name, int64_t amount);

/* Appends a name that comes after those of all rows that start earlier, and before the rest. */
void usage_name_at(int64_t time, struct buf *name);

bool decimal_parse(const char *name, const char *text, double *number, struct error *err);
/* "ncpus=1,mem=0.25gb,ngpus=2", where that is 0.25 for each gb; with no unit, for each mb. `text`
 * may be NULL. */
bool prices_parse(const char *text, const struct resource_defs *defs, struct prices *prices,
                  struct error *err);
