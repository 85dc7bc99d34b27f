/* What happened to a job, in the words of tracejob, from the server's record of it. */
#pragma once

#include "model/job.h"

/* The letters are those of the logs in which PBS would have had the line. */
enum source { FROM_SERVER = 'S', FROM_SCHEDULER = 'L', FROM_NODE = 'M', FROM_ACCOUNTING = 'A' };

struct story_line {
    int64_t time;
    enum source source;
    char *text;
};

/* In order of time, and then of adding. */
struct story {
    VEC_FIELDS(struct story_line);
};

PRINTF_LIKE(4)
void story_add(struct story *story, int64_t time, enum source source, const char *format, ...);
void story_add_job(struct story *story, const struct job *job, const char *server, int64_t now);
void story_free(struct story *story);
