#include "model/event_feed.h"

static const char *const feed_kind_words[] = {
    "missed",
    "job_queued",
    "job_started",
    "job_requeued",
    "job_finished",
    "job_cancelling",
    "job_altered",
    "job_held",
    "job_released",
    "job_preempted",
    "job_suspended",
    "job_resumed",
    "node_changed",
    "node_deleted",
    "reservation_confirmed",
    "reservation_degraded",
    "reservation_began",
    "reservation_ended",
    "reservation_deleted",
    NULL,
};

#define ITEM(number, field, kind) ATTR(struct feed_item, number, field, kind)

static const struct attr item_attrs[] = {
    {ITEM(1, id, INT)},
    {ITEM(2, time, TIME)},
    {ITEM(3, kind, ENUM), .words = feed_kind_words},
    {ITEM(4, name, TEXT)},
    {ITEM(5, uid, INT), .initial = UNSET},
    {ITEM(6, user, TEXT)},
    {ITEM(7, queue, TEXT)},
    {ITEM(8, job, INT)},
    {ITEM(9, array_id, INT)},
    {ITEM(10, array_index, INT), .initial = UNSET},
    {ITEM(11, run, INT)},
    {ITEM(12, account, TEXT)},
    {ITEM(13, outcome, ENUM), .words = outcome_words},
    {ITEM(14, exit_code, INT), .initial = UNSET},
    {ITEM(15, exit_signal, INT)},
    {ITEM(16, method, ENUM), .words = method_words},
    {ITEM(17, for_job, INT)},
    {ITEM(18, state, TEXT)},
    {ITEM(19, reservation, INT)},
    {ITEM(20, maintenance, BOOL)},
};
const struct schema feed_item_schema = SCHEMA("event", struct feed_item, item_attrs);

static const struct attr query_attrs[] = {
    {ATTR(struct feed_query, 1, after, INT), .initial = UNSET},
    {ATTR(struct feed_query, 2, jobs, INTS)},
    {ATTR(struct feed_query, 3, wait, BOOL)},
};
const struct schema feed_query_schema = SCHEMA("feed", struct feed_query, query_attrs);

static const struct attr page_attrs[] = {
    {ATTR(struct feed_page, 1, items, OBJECTS), .schema = &feed_item_schema},
    {ATTR(struct feed_page, 2, last, INT)},
    {ATTR(struct feed_page, 3, more, BOOL)},
};
const struct schema feed_page_schema = SCHEMA("feed", struct feed_page, page_attrs);
