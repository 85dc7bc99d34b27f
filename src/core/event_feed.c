#include "core/event_feed.h"

#include <stdlib.h>

#include "core/access.h"
#include "core/account_privacy.h"
#include "core/jobs.h"
#include "sched/reserved.h"

enum { PAGE_SCAN = 4 * FEED_PAGE };

struct feed {
    struct feed_items ring;
    int64_t first; /* the id before the first that it ever had */
    int64_t last;
    int64_t last_read;
    struct ints waiters; /* links */
    int64_t waiting_after;
    int64_t waiting_since;
};

static struct feed *feed_of(struct core *core)
{
    if (!core->feed) {
        core->feed = mem_alloc(1, sizeof *core->feed);
        core->feed->first = core->feed->last = core->options.feed_from;
    }
    return core->feed;
}

void feed_free(struct core *core)
{
    struct feed *feed = feed_of(core);
    object_free(&feed_page_schema, &(struct feed_page){feed->ring});
    VEC_FREE(&feed->waiters);
    free(feed);
}

static struct feed_item *item_at(const struct feed *feed, int64_t id)
{
    return &feed->ring.items[(id - feed->first - 1) % FEED_LENGTH];
}

static struct feed_item *add(struct core *core, enum feed_kind kind, const char *name)
{
    struct feed *feed = feed_of(core);
    if (feed->ring.count < FEED_LENGTH)
        objects_add(&feed_item_schema, &feed->ring);
    struct feed_item *item = item_at(feed, ++feed->last);
    object_free(&feed_item_schema, item);
    item->id = feed->last;
    item->time = core->now;
    item->kind = kind;
    item->name = text_copy(name);
    return item;
}

static struct feed_item *add_job(struct core *core, const struct job *job, enum feed_kind kind)
{
    struct feed_item *item = add(core, kind, job->name);
    const struct run *run = &job->run;
    item->uid = job->owner.uid;
    item->user = text_copy(job->owner.user);
    item->queue = text_copy(job->queue);
    item->account = text_copy(job->account);
    item->job = job->id;
    item->array_id = job->array.id;
    item->array_index = job->array.id ? job->array.index : UNSET;
    item->run = run->number;
    if (kind == FEED_JOB_FINISHED || kind == FEED_JOB_REQUEUED) {
        item->outcome = run->outcome;
        item->exit_code = run->has_status ? run->exit_code : UNSET;
        item->exit_signal = run->exit_signal;
    }
    return item;
}

void feed_note_job(struct core *core, const struct job *job, enum feed_kind kind)
{
    if (core->options.feed_from)
        add_job(core, job, kind);
}

/* One change can come here by several ways, which need be told only once. */
void feed_note_node(struct core *core, const struct node *node)
{
    const struct feed *feed = feed_of(core);
    const char *state = node_condition_words[node_condition(node)];
    const struct feed_item *unread =
        feed->last > MAX_OF(feed->first, feed->last_read) ? item_at(feed, feed->last) : NULL;
    if (core->options.feed_from &&
        !(unread && unread->time == core->now && text_equal(unread->name, node->name) &&
          text_equal(unread->state, state)))
        add(core, FEED_NODE_CHANGED, node->name)->state = text_copy(state);
}

/* A job's history is private, but what these say of it is in its `yielding` too. */
static void note_incident(struct core *core, const struct job *job)
{
    static const enum feed_kind kinds[] = {
        [INCIDENT_YIELDED] = FEED_JOB_PREEMPTED,
        [INCIDENT_RESTORED] = FEED_JOB_RESUMED,
        [INCIDENT_SUSPENDED] = FEED_JOB_SUSPENDED,
    };
    const struct incident *incident = &job->incidents.items[job->incidents.count - 1];
    if (incident->kind >= COUNT_OF(kinds) || !kinds[incident->kind])
        return;
    struct feed_item *item = add_job(core, job, kinds[incident->kind]);
    item->method = incident->method;
    item->for_job = incident->job;
}

static void note_news(struct core *core, const struct job *job, enum news news)
{
    static const enum feed_kind kinds[] = {
        [NEWS_QUEUED] = FEED_JOB_QUEUED,     [NEWS_STARTED] = FEED_JOB_STARTED,
        [NEWS_FINISHED] = FEED_JOB_FINISHED, [NEWS_CANCELLING] = FEED_JOB_CANCELLING,
        [NEWS_ALTERED] = FEED_JOB_ALTERED,
    };
    if (news == NEWS_INCIDENT)
        note_incident(core, job);
    else if (news == NEWS_RUN_ENDED && job->run.requeue)
        add_job(core, job, FEED_JOB_REQUEUED);
    else if (news < COUNT_OF(kinds) && kinds[news])
        add_job(core, job, kinds[news]);
}

static void note_reservation(struct core *core, const struct reservation *reservation,
                             enum reservation_news news)
{
    static const enum feed_kind kinds[] = {
        [RESERVATION_CONFIRMED] = FEED_RESERVATION_CONFIRMED,
        [RESERVATION_DEGRADED] = FEED_RESERVATION_DEGRADED,
        [RESERVATION_BEGAN] = FEED_RESERVATION_BEGAN,
        [RESERVATION_ENDED] = FEED_RESERVATION_ENDED,
        [RESERVATION_DELETED] = FEED_RESERVATION_DELETED,
    };
    if (news >= COUNT_OF(kinds) || !kinds[news])
        return;
    struct feed_item *item = add(core, kinds[news], reservation_label(reservation));
    item->uid = reservation->owner.uid;
    item->user = text_copy(reservation->owner.user);
    item->queue = text_copy(reservation->queue);
    item->reservation = reservation->id;
    item->maintenance = reservation->maintenance;
}

void feed_note(struct core *core, const struct effect *effect)
{
    if (!core->options.feed_from)
        return;
    if (effect->kind == EFFECT_NEWS)
        note_news(core, effect->object, effect->news);
    else if (effect->kind == EFFECT_RESERVATION)
        note_reservation(core, effect->object, effect->reservation_news);
    else if (effect->kind == EFFECT_SAVE && effect->record == RECORD_NODE)
        feed_note_node(core, effect->object);
    else if (effect->kind == EFFECT_DELETE && effect->record == RECORD_NODE)
        add(core, FEED_NODE_DELETED, ((const struct node *)effect->object)->name);
}

static bool sees_reservation(const struct call *call, const struct feed_item *item)
{
    const struct live_reservation *live = reserved_by_id(&call->core->cluster, item->reservation);
    return live ? privacy_sees_reservation(call, live)
                : item->maintenance || item->uid == call->caller->uid;
}

/* The job may have left memory, so it is judged by what the event has of it. */
static bool may_see(const struct call *call, const struct feed_item *item)
{
    if (privacy_sees_all(call))
        return true;
    if (item->reservation)
        return sees_reservation(call, item);
    return !item->job ||
           access_may_see(call, &(struct job){.owner.uid = item->uid, .account = item->account});
}

static bool is_wanted(const struct feed_query *query, const struct feed_item *item)
{
    VEC_EACH (id, &query->jobs)
        if (*id && (*id == item->job || *id == item->array_id))
            return true;
    return query->jobs.count == 0;
}

static void show(struct call *call, const struct feed_item *item)
{
    struct feed_item *shown = VEC_ADD(&call->reply.feed.items);
    object_copy(&feed_item_schema, shown, item);
    if (!item->for_job || privacy_sees_all(call))
        return;
    const struct job *urgent = call_find_job(call, item->for_job);
    if (!urgent || !access_may_see(call, urgent))
        shown->for_job = 0;
}

/* Its id is the one before the oldest, so that a reader who resumes from it is not told twice. */
static void show_gap(struct call *call, int64_t id)
{
    struct feed_item *gap = objects_add(&feed_item_schema, &call->reply.feed.items);
    gap->id = id;
    gap->time = call->core->now;
}

static void defer(struct call *call, struct feed *feed)
{
    if (!feed->waiters.count) {
        feed->waiting_after = feed->last;
        feed->waiting_since = call->core->now;
    }
    *VEC_ADD(&feed->waiters) = call->event->link;
    call->deferred = true;
}

bool on_read_feed(struct call *call, struct error *err)
{
    const struct feed_query *query = &call->request->feed;
    struct feed_page *page = &call->reply.feed;
    struct feed *feed = feed_of(call->core);
    int64_t forgotten = feed->last - (int64_t)feed->ring.count;
    int64_t after = query->after == UNSET ? feed->last : query->after ? query->after : forgotten;
    if (query->jobs.count > FEED_PAGE)
        return FAIL(err, ERR_TOO_LARGE, "name at most %d jobs", FEED_PAGE);
    if (after < forgotten || after > feed->last) {
        after = forgotten;
        show_gap(call, after);
    } else if (query->wait && query->after == feed->last) {
        defer(call, feed);
        return true;
    }
    int64_t end = MIN_OF(feed->last, after + PAGE_SCAN);
    while (after < end && page->items.count < FEED_PAGE) {
        const struct feed_item *item = item_at(feed, ++after);
        if (is_wanted(query, item) && may_see(call, item))
            show(call, item);
    }
    page->last = after;
    feed->last_read = feed->last;
    page->more = after < feed->last;
    return true;
}

void feed_turn(struct core *core)
{
    struct feed *feed = core->feed;
    if (!feed || !feed->waiters.count ||
        (feed->last == feed->waiting_after && core->now >= feed->waiting_since &&
         core->now < feed->waiting_since + FEED_LONGEST_WAIT))
        return;
    struct reply reply;
    object_init(&reply_schema, &reply);
    reply.feed.more = feed->last != feed->waiting_after;
    VEC_EACH (link, &feed->waiters)
        core_reply(core, *link, &reply, NULL);
    VEC_FREE(&feed->waiters);
}
