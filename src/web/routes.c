#include "web/routes.h"

#include <stdlib.h>
#include <string.h>

#include "web/answers.h"
#include "web/openapi.h"
#include "web/prometheus.h"

const struct web_route web_routes[] = {
    {"/metrics", "getMetrics", "Figures for Prometheus", answer_metrics,
     .media_type = "text/plain; version=0.0.4; charset=utf-8"},
    {API_ROOT "/openapi.json", "getDescription", "This description", answer_openapi},
    {API_ROOT "/token", "getToken", "Whose the token is, and when it expires", answer_token,
     &token_view},
    {API_ROOT "/cluster", "getCluster", "The server and its queues", answer_cluster, &cluster_view},
    {API_ROOT "/jobs", "listJobs", "The unfinished jobs, in order of id", answer_jobs, &job_view,
     "after limit fields state user queue account array finished_since estimates", "jobs"},
    {API_ROOT "/jobs/{id}", "getJob", "One job, finished or not", answer_job, &job_view,
     "fields estimates"},
    {API_ROOT "/jobs/{id}/why", "getWhy", "Why a job waits, who yields to it, and its history",
     answer_why, &why_view},
    {API_ROOT "/nodes", "listNodes", "The nodes", answer_nodes, &node_view, "fields state",
     "nodes"},
    {API_ROOT "/nodes/{name}", "getNode", "One node", answer_node, &node_view, "fields"},
    {API_ROOT "/reservations", "listReservations", "Reservations and maintenance",
     answer_reservations, &reservation_view, "fields", "reservations"},
    {API_ROOT "/reservations/{name}", "getReservation", "One reservation", answer_reservation,
     &reservation_view, "fields"},
    {API_ROOT "/accounts", "listAccounts", "Accounts and associations, with their limits and use",
     answer_accounts, &account_view, "after fields", "accounts"},
    {API_ROOT "/events", "listEvents",
     "Events, from the oldest that is remembered. `next` is always set: ask again with it",
     answer_events, &event_view, "after job wait", "events"},
    {API_ROOT "/events/stream", "streamEvents",
     "Server-sent events, from now on. Resume with `after` or a Last-Event-ID header", NULL,
     &event_view, "after job", .media_type = "text/event-stream"},
    {0},
};

static bool matches(const char *pattern, const char *path, char **subject)
{
    size_t fixed = strcspn(pattern, "{");
    if (!pattern[fixed])
        return text_equal(pattern, path);
    if (strncmp(pattern, path, fixed) != 0)
        return false;
    size_t size = strcspn(path + fixed, "/");
    if (!size || !text_equal(strchr(pattern, '}') + 1, path + fixed + size))
        return false;
    *subject = mem_copy(path + fixed, size);
    return true;
}

const struct web_route *route_find(const char *path, char **subject)
{
    for (const struct web_route *route = web_routes; route->path; route++)
        if (matches(route->path, path, subject))
            return route;
    return NULL;
}

void exchange_init(struct exchange *exchange)
{
    *exchange = (struct exchange){.upstream.fd = -1};
    object_init(&query_schema, &exchange->query);
    object_init(&request_schema, &exchange->request);
    object_init(&reply_schema, &exchange->reply);
}

void exchange_free(struct exchange *exchange)
{
    free(exchange->subject);
    object_free(&query_schema, &exchange->query);
    selection_free(&exchange->selection);
    upstream_close(&exchange->upstream);
    object_free(&request_schema, &exchange->request);
    object_free(&reply_schema, &exchange->reply);
    buf_free(&exchange->body);
}

bool exchange_ask(struct exchange *exchange, enum request_kind kind, struct error *err)
{
    exchange->request.kind = kind;
    object_free(&reply_schema, &exchange->reply);
    bool ok = upstream_call(&exchange->upstream, &exchange->request, &exchange->reply);
    *err = exchange->reply.error;
    return ok;
}
