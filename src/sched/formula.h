/* job_sort_formula: arithmetic over a job's numbers. It has + - * / ** and brackets, min, max, pow,
 * sqrt and log, and as variables any numeric resource, queue_priority, job_priority,
 * eligible_time, fairshare_factor, qos_factor and account_priority. Sizes count in kb and times in
 * seconds. */
#pragma once

#include "sched/cluster.h"

struct formula_input {
    const struct cluster *cluster;
    const struct job *job; /* NULL while a formula is only checked */
    int64_t queue_priority;
    int64_t now;
    struct factors factors;
    bool used_time; /* set if the result depends on `now` */
};

bool formula_check(const char *text, const struct cluster *cluster, struct error *err);
/* Whether `name` is one of its words. */
bool formula_names(const char *text, const char *name);
/* 0 where the arithmetic has no answer, as after a division by zero. */
double formula_value(const char *text, struct formula_input *input);
