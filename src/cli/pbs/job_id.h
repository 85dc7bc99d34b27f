/* Job ids as PBS writes them: 12.server, 12[].server for an array, and 12[3].server for a task. */
#pragma once

#include "model/request.h"
#include "notation/pbs_job.h"

struct job_id {
    int64_t number;
    bool brackets;
    char *tasks;  /* what is between them; NULL if nothing */
    char *server; /* NULL if it was left out */
};

/* Free `id` whatever the result. */
bool job_id_parse(const char *text, struct job_id *id);
void job_id_free(struct job_id *id);
/* With `server` where none was written. The caller frees the result. */
char *job_id_text(const struct job_id *id, const char *server);
/* False for another cluster's job, which must not be taken for ours of the same number. */
bool job_id_is_local(const struct job_id *id, const char *server);

/* Whether `name` means this server. Domains are not compared, and "default" always does. */
bool server_is_named(const char *name, const char *server);
/* The same, as a refusal. */
bool server_check(const char *name, const char *server, struct error *err);
