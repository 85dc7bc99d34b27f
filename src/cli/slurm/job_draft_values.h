/* How sbatch, srun and salloc read their options' values. Each is an option's `apply` function, and
 * its first parameter is named for what it points to. Those that scontrol has too are in setters.h.
 */
#pragma once

#include "base/error.h"

bool clear_flag(void *flag, const char *value, struct error *err);
bool set_begin(void *when, const char *value, struct error *err);
bool set_deadline(void *when, const char *value, struct error *err);
bool set_distribution(void *draft, const char *value, struct error *err);
bool set_exclusive(void *draft, const char *value, struct error *err);
bool set_hold(void *holds, const char *value, struct error *err);
bool set_host_file(void *hosts, const char *value, struct error *err);
bool set_immediate(void *seconds, const char *value, struct error *err);
bool set_no_kill(void *flag, const char *value, struct error *err);
bool check_wait_all_nodes(void *unused, const char *value, struct error *err);
bool set_open_mode(void *mode, const char *value, struct error *err);
bool set_oversubscribe(void *draft, const char *value, struct error *err);
bool set_priority(void *job, const char *value, struct error *err);
bool set_propagate(void *limits, const char *value, struct error *err);
bool set_warning(void *target, const char *value, struct error *err);

/* job_draft_counts.c */
bool set_least_count(void *count, const char *value, struct error *err);
bool set_node_form(void *form, const char *value, struct error *err);
bool set_tasks_per_gpu(void *count, const char *value, struct error *err);
bool set_tres_per_task(void *draft, const char *value, struct error *err);
