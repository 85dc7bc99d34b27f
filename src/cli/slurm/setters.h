/* Values that both sbatch and `scontrol update` read into a job. Each setter is an option's `apply`
 * function, and its first parameter is named for what it points to. Slurm exits with 255 after the
 * errors that are ERR_USAGE here, and with 1 after the others. */
#pragma once

#include "model/job.h"

/* An empty value asks for the default, so that a command line can undo a directive. */
bool set_text(void *text, const char *value, struct error *err);
bool set_time_limit(void *seconds, const char *value, struct error *err);
bool set_time_min(void *seconds, const char *value, struct error *err);
bool set_nice(void *nice, const char *value, struct error *err);
bool set_partitions(void *job, const char *value, struct error *err);
bool set_constraint(void *text, const char *value, struct error *err);
/* A value with a slash names a file of hosts. The first sorts them, and drops repeats. */
bool set_hosts(void *strings, const char *value, struct error *err);
bool set_hosts_in_order(void *strings, const char *value, struct error *err);
bool set_mail_events(void *events, const char *value, struct error *err);

bool set_node_count(void *shape, const char *value, struct error *err);
bool set_tasks(void *shape, const char *value, struct error *err);
bool set_tasks_per_node(void *shape, const char *value, struct error *err);
bool set_cpus_per_task(void *shape, const char *value, struct error *err);

bool set_min_cpus(void *demand, const char *value, struct error *err);
/* Each replaces whatever memory the demand asked for. */
bool set_mem_per_node(void *demand, const char *value, struct error *err);
bool set_mem_per_cpu(void *demand, const char *value, struct error *err);

/* Megabytes unless it has a unit, and rounded up to one. */
bool memory_parse(const char *text, int64_t most, int64_t *bytes);
void mail_events_format(int64_t events, struct buf *out);
/* The absolute pattern for a file name that a user gave; see model/pattern.h. */
char *file_pattern(const char *folder, const char *name);
