/* The lines of the smaller formats. Each parser fills what is empty, to be freed whatever the
 * result. */
#pragma once

#include "cli/import/source.h"

/* sched_config: KEY: VALUE [all|prime|non_prime|none] */
struct sched_line {
    char *key;
    char *value;
    char *period; /* NULL if it has none */
};

bool sched_line_parse(const char *text, struct sched_line *line, struct error *err);
void sched_line_free(struct sched_line *line);

/* dedicated_time: MM/DD/YYYY HH:MM MM/DD/YYYY HH:MM, in local time. A line of zeros gives 0. */
bool dedicated_line_parse(const char *text, int64_t times[2], struct error *err);

/* One entity of PBS's fair-share tree, as pbsfs prints it or resource_group has it. */
struct share_line {
    char *name;
    char *id;     /* by which its children name it */
    char *parent; /* the parent's id */
    int64_t shares;
    int64_t usage; /* -1 if it is not given */
};

bool share_line_parse(const char *text, struct share_line *line, struct error *err);
void share_line_free(struct share_line *line);

/* A row of sshare -P: its cells, without their blanks. */
void cells_parse(const char *text, struct strings *cells);
