#include "server/lane.h"

#include <stdlib.h>

enum {
    QUIET_US = 50000, /* with no change for this long, there is nothing to give way to */
    REST_FACTOR = 15,
    LONGEST_REST_US = 250000,
    HISTORY_PAGE_US = 2000, /* which the store's thread spends */
};

bool lane_wants(const struct request *request)
{
    if (request->kind == REQUEST_LIST_CLUSTER)
        return !request->skip_nodes;
    return request->kind == REQUEST_LIST_JOBS && request->targets.count == 0;
}

static bool reads_history(const struct request *request)
{
    return request->kind == REQUEST_LIST_JOBS && request->filter.finished_since != UNSET;
}

bool lane_offer(struct lane *lane, int64_t peer, size_t *held, struct request *request, int64_t now)
{
    if (request_is_change(request->kind))
        lane->changed_at = now;
    if (!lane_wants(request))
        return false;
    struct lane_entry *entry = mem_alloc(1, sizeof *entry);
    fair_join(&lane->line, &entry->place, held);
    entry->peer = peer;
    entry->request = *request;
    object_init(&request_schema, request);
    return true;
}

int64_t lane_next_time(const struct lane *lane)
{
    return lane->line.places.count ? MIN_OF(lane->rests_until, lane->changed_at + QUIET_US)
                                   : INT64_MAX;
}

struct lane_entry *lane_take(struct lane *lane)
{
    return CONTAINER_OF(fair_take(&lane->line), struct lane_entry, place);
}

static void entry_free(struct lane_entry *entry)
{
    object_free(&request_schema, &entry->request);
    free(entry);
}

void lane_served(struct lane *lane, struct lane_entry *entry, int64_t began, int64_t now)
{
    int64_t cost = now - began + (reads_history(&entry->request) ? HISTORY_PAGE_US : 0);
    lane->rests_until = now + MIN_OF(REST_FACTOR * cost, LONGEST_REST_US);
    /* No change could come meanwhile, so that time does not count as quiet. */
    if (lane->changed_at + QUIET_US > began)
        lane->changed_at += now - began;
    entry_free(entry);
}

void lane_free(struct lane *lane)
{
    while (lane->line.places.count)
        entry_free(lane_take(lane));
}
