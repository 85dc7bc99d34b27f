/* The slow lane, in which listings wait so that they give way to changes.
 *
 * One page is served in a turn of the loop. While changes keep coming, the lane then rests for many
 * times as long as that page took. So however many listings there are, they have a small share of a
 * server that is busy, and all of one that is not. Users take turns in it. */
#pragma once

#include "base/fair_line.h"
#include "model/request.h"

struct lane_entry {
    struct fair_place place;
    int64_t peer;
    struct request request;
};

/* All zeros is an empty lane. Its times are on the steady clock, in microseconds. */
struct lane {
    struct fair_line line;
    int64_t changed_at;
    int64_t rests_until;
};

bool lane_wants(const struct request *request);
/* Hears of every request. If it is a listing, this takes over its contents and returns true.
 * `held` is as for fair_join(). */
bool lane_offer(struct lane *lane, int64_t peer, size_t *held, struct request *request,
                int64_t now);
/* When the next may be served; INT64_MAX if there is none. */
int64_t lane_next_time(const struct lane *lane);
/* Follow with lane_served(), which frees it. */
struct lane_entry *lane_take(struct lane *lane);
void lane_served(struct lane *lane, struct lane_entry *entry, int64_t began, int64_t now);
void lane_free(struct lane *lane);
