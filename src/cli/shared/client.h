/* A command's connection to the server. A lost connection is retried for a bounded time, and a
 * change carries a key, so it happens once however often it is sent.
 *
 * Each call initialises `reply`, which the caller frees with reply_free() whatever the result, and
 * is false if reply->error is set. ERR_UNREACHABLE's text says what is known of the request. */
#pragma once

#include "model/request.h"

struct fetch;

void request_init(struct request *request, enum request_kind kind);
void request_free(struct request *request);
void reply_free(struct reply *reply);

bool client_call(struct request *request, struct reply *reply);

/* The next call makes a new connection, on which the kernel names the caller afresh. */
void client_hang_up(void);

/* Whether the server answers one attempt. */
bool client_ping(void);

/* The job lasts only for the visit. */
typedef void job_visit(void *state, const struct job *job, const struct reply *reply);
/* Visits the jobs of every page of a REQUEST_LIST_JOBS as they come, in order of id, and so needs
 * little memory. `reply` has all else of the latest page. */
bool client_each_job(struct request *request, job_visit *visit, void *state, struct reply *reply);
/* A visit that copies each job to the end of a struct jobs. */
job_visit client_keep_job;
/* Gathers every page of a REQUEST_LIST_JOBS into reply->jobs, in order of id. */
bool client_list_jobs(struct request *request, struct reply *reply);
/* Adds the tasks of an array that are jobs to a listing, which stays in order of id with no job
 * twice. `finished_since` is as in a filter. */
bool client_add_tasks(int64_t array_id, int64_t finished_since, struct reply *listing);
/* One job, finished or not, as reply->jobs.items[0]; else ERR_UNKNOWN_JOB. */
bool client_get_job(int64_t id, struct reply *reply);
/* The same once it has finished, however long that takes. */
bool client_wait_job(int64_t id, struct reply *reply);
bool client_list_cluster(bool with_nodes, struct reply *reply);
/* A job's script, and its context decoded into the uninitialised `context`. */
bool client_read_files(int64_t id, struct reply *reply, struct context *context);
/* Appends a job's stored value, or their summary. It is tried once, and has no reply. */
bool client_fetch(const struct fetch *fetch, struct buf *answer, struct error *err);
