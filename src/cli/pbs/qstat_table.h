/* qstat's tables. The heading comes with the first row, so an empty table prints nothing. */
#pragma once

#include "model/request.h"

struct table {
    bool wide, nodes, comments, one_line;
    bool estimates; /* the last column is for start times */
    bool percent, gigabytes, megawords;
    bool headed;
    struct tally total;
};

void table_add_brief(struct table *table, const struct job *job, const char *id, int64_t now);
void table_add_detailed(struct table *table, const struct job *job, const char *id,
                        const struct reply *reply);
void table_add_queue(struct table *table, const struct queue *queue);
void table_add_server(const struct settings *settings);
void table_add_limits(struct table *table, const struct queue *queue, const char *server);
void table_end_limits(const struct table *table);
