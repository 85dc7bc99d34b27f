/* The requests that many commands make. */

#include <inttypes.h>

#include "cli/shared/client.h"
#include "model/codec.h"

void request_init(struct request *request, enum request_kind kind)
{
    object_init(&request_schema, request);
    request->kind = kind;
}

void request_free(struct request *request)
{
    object_free(&request_schema, request);
}

void reply_free(struct reply *reply)
{
    object_free(&reply_schema, reply);
}

void client_keep_job(void *state, const struct job *job, const struct reply *reply)
{
    object_copy(&job_schema, VEC_ADD((struct jobs *)state), job);
}

bool client_list_jobs(struct request *request, struct reply *reply)
{
    struct jobs all = {0};
    bool ok = client_each_job(request, client_keep_job, &all, reply);
    reply->jobs = all;
    return ok;
}

bool client_add_tasks(int64_t array_id, int64_t finished_since, struct reply *listing)
{
    struct request request;
    struct reply tasks;
    struct jobs merged = {0};
    struct jobs *old = &listing->jobs;
    size_t kept = 0;
    request_init(&request, REQUEST_LIST_JOBS);
    request.filter = (struct job_filter){.finished_since = finished_since, .array_id = array_id};
    bool ok = client_list_jobs(&request, &tasks);
    VEC_EACH (task, &tasks.jobs) {
        for (; kept < old->count && old->items[kept].id < task->id; kept++)
            *VEC_ADD(&merged) = old->items[kept];
        if (kept < old->count && old->items[kept].id == task->id)
            object_free(&job_schema, task);
        else
            *VEC_ADD(&merged) = *task;
    }
    for (; kept < old->count; kept++)
        *VEC_ADD(&merged) = old->items[kept];
    VEC_FREE(&tasks.jobs);
    VEC_FREE(old);
    *old = merged;
    listing->error = tasks.error;
    reply_free(&tasks);
    request_free(&request);
    return ok;
}

static bool call_about(enum request_kind kind, int64_t id, struct reply *reply)
{
    struct request request;
    request_init(&request, kind);
    VEC_ADD(&request.targets)->id = id;
    bool ok = client_call(&request, reply);
    request_free(&request);
    return ok;
}

static bool has_job(int64_t id, struct reply *reply)
{
    return reply->jobs.count ||
           FAIL(&reply->error, ERR_UNKNOWN_JOB, "there is no job %" PRId64, id);
}

bool client_get_job(int64_t id, struct reply *reply)
{
    return call_about(REQUEST_LIST_JOBS, id, reply) && has_job(id, reply);
}

bool client_wait_job(int64_t id, struct reply *reply)
{
    return call_about(REQUEST_WAIT, id, reply) && has_job(id, reply);
}

bool client_list_cluster(bool with_nodes, struct reply *reply)
{
    struct request request;
    request_init(&request, REQUEST_LIST_CLUSTER);
    request.skip_nodes = !with_nodes;
    bool ok = client_call(&request, reply);
    while (ok && reply->next_node) {
        struct reply page;
        text_set(&request.first_node, reply->next_node);
        ok = client_call(&request, &page);
        reply_add_nodes(reply, &page);
    }
    request_free(&request);
    return ok;
}

bool client_read_files(int64_t id, struct reply *reply, struct context *context)
{
    const struct buf *blob = &reply->files.context;
    object_init(&context_schema, context);
    return call_about(REQUEST_READ_FILES, id, reply) &&
           codec_decode(&context_schema, context, blob->data, blob->size, &reply->error);
}
