#include "web/answers.h"

#include <inttypes.h>

#include "base/units.h"
#include "cli/berth/job_name.h"
#include "cli/berth/why.h"
#include "cli/shared/json.h"
#include "model/value.h"
#include "web/users.h"

/* A listing of jobs stops at either, and says where to go on. */
enum { MOST_PAGES = 40, MOST_BYTES = 8 << 20 };

static bool show(struct exchange *exchange, const void *object)
{
    json_append(selection_apply(&exchange->selection, object), &exchange->body);
    return true;
}

/* A list is written an item at a time, since Jansson's trees take many times the room of text. */
static void list_begin(struct exchange *exchange)
{
    buf_printf(&exchange->body, "{\"%s\":[", exchange->route->list);
}

static void list_add(struct exchange *exchange, const void *object)
{
    if (exchange->body.data[exchange->body.size - 1] != '[')
        buf_add_char(&exchange->body, ',');
    show(exchange, object);
}

static bool list_end(struct exchange *exchange, json_t *next)
{
    buf_printf(&exchange->body, "],\"now\":%" PRId64 ",\"next\":", exchange->reply.now);
    json_append(next, &exchange->body);
    buf_add_char(&exchange->body, '}');
    return true;
}

/* A bit for each of `words` that the query names; with none, for all. */
static bool read_states(const struct query *query, const char *const *words, unsigned *states,
                        struct error *err)
{
    *states = query->states.count ? 0 : ~0U;
    const struct attr state = {.name = "state", .type = ATTR_ENUM, .words = words};
    VEC_EACH (name, &query->states) {
        int64_t number;
        if (!scalar_parse(&state, *name, &number, err))
            return false;
        *states |= 1U << number;
    }
    return true;
}

bool answer_token(struct exchange *exchange, struct error *err)
{
    exchange->request.api_token.verb = API_TOKEN_SHOW;
    return exchange_ask(exchange, REQUEST_API_TOKEN, err) &&
           show(exchange, exchange->reply.api_tokens.items);
}

bool answer_cluster(struct exchange *exchange, struct error *err)
{
    exchange->request.skip_nodes = true;
    return exchange_ask(exchange, REQUEST_LIST_CLUSTER, err) && show(exchange, &exchange->reply);
}

static bool job_is_wanted(const struct query *query, unsigned states, const struct job *job)
{
    return states >> job->state & 1 && (!query->user || text_equal(query->user, job->owner.user)) &&
           (!query->queue || text_equal(query->queue, job->queue)) &&
           (!query->account || text_equal(query->account, job->account));
}

/* The server can find one user's jobs by number without looking at the rest. */
static void narrow_to_user(const char *name, struct job_filter *filter)
{
    turn_give_up();
    int64_t uid = users_find(name);
    turn_take();
    if (uid >= 0)
        *VEC_ADD(&filter->uids) = uid;
}

/* Returns where to go on, or 0. */
static int64_t add_jobs(struct exchange *exchange, unsigned states, int64_t *room)
{
    const struct jobs *jobs = &exchange->reply.jobs;
    VEC_EACH (job, jobs) {
        if (!job_is_wanted(&exchange->query, states, job))
            continue;
        list_add(exchange, job);
        if (exchange->body.size > MOST_BYTES)
            *room = 1;
        if (--*room == 0 && job + 1 < jobs->items + jobs->count)
            return job->id;
    }
    return exchange->reply.next;
}

bool answer_jobs(struct exchange *exchange, struct error *err)
{
    const struct query *query = &exchange->query;
    struct job_filter *filter = &exchange->request.filter;
    int64_t room = query->limit;
    unsigned states;
    if (!read_states(query, schema_find(&job_schema, "state")->words, &states, err) ||
        !query_after(query, 0, &filter->after, err))
        return false;
    bool names_finished = query->states.count && states >> JOB_FINISHED & 1;
    filter->finished_since = MAX_OF(query->finished_since, names_finished ? 0 : UNSET);
    if (query->user)
        narrow_to_user(query->user, filter);
    filter->array_id = query->array;
    exchange->request.with_estimates = query->estimates;
    list_begin(exchange);
    for (int pages = 0; pages == 0 || (filter->after && room && pages < MOST_PAGES); pages++) {
        if (!exchange_ask(exchange, REQUEST_LIST_JOBS, err))
            return false;
        filter->after = add_jobs(exchange, states, &room);
    }
    return list_end(exchange, filter->after ? json_integer(filter->after) : json_null());
}

static bool ask_about_id(struct exchange *exchange, enum request_kind kind, int64_t id,
                         struct error *err)
{
    VEC_ADD(&exchange->request.targets)->id = id;
    bool ok = exchange_ask(exchange, kind, err);
    VEC_FREE(&exchange->request.targets);
    return ok && (exchange->reply.jobs.count || FAIL(err, ERR_UNKNOWN_JOB, "there is no such job"));
}

/* Turns an array's id into its task's, unless that is not a job yet. */
static bool find_task(struct exchange *exchange, int64_t index, int64_t *id, struct error *err)
{
    const struct jobs *jobs = &exchange->reply.jobs;
    struct job_filter *filter = &exchange->request.filter;
    const struct job_filter before = *filter;
    if (!ask_about_id(exchange, REQUEST_LIST_JOBS, *id, err) ||
        !job_check_task(jobs->items, index, err))
        return false;
    if (spans_contain(&jobs->items->array.waiting, index))
        return true;
    *filter = (struct job_filter){.finished_since = 0, .array_id = *id};
    do {
        if (!exchange_ask(exchange, REQUEST_LIST_JOBS, err))
            return false;
        jobs_pick_task(jobs, index, id);
        filter->after = exchange->reply.next;
    } while (filter->after);
    *filter = before;
    return true;
}

static bool ask_about_job(struct exchange *exchange, enum request_kind kind, struct error *err)
{
    int64_t id;
    int64_t index;
    if (!job_name_parse(exchange->subject, &id, &index) || id < 1)
        return FAIL(err, ERR_BAD_VALUE, "'%.40s' is not a job's id, such as 12 or 12_3",
                    exchange->subject);
    if (index != UNSET && !find_task(exchange, index, &id, err))
        return false;
    exchange->request.with_estimates = exchange->query.estimates;
    return ask_about_id(exchange, kind, id, err);
}

bool answer_job(struct exchange *exchange, struct error *err)
{
    return ask_about_job(exchange, REQUEST_LIST_JOBS, err) &&
           show(exchange, exchange->reply.jobs.items);
}

bool answer_why(struct exchange *exchange, struct error *err)
{
    if (!ask_about_job(exchange, REQUEST_WHY, err))
        return false;
    why_complete(&exchange->reply);
    json_append(why_json(&exchange->reply), &exchange->body);
    return true;
}

bool answer_nodes(struct exchange *exchange, struct error *err)
{
    unsigned states;
    if (!read_states(&exchange->query, node_condition_words, &states, err))
        return false;
    list_begin(exchange);
    do {
        if (!exchange_ask(exchange, REQUEST_LIST_CLUSTER, err))
            return false;
        VEC_EACH (node, &exchange->reply.nodes)
            if (states >> node_condition(node) & 1)
                list_add(exchange, node);
        text_set(&exchange->request.first_node, exchange->reply.next_node);
    } while (exchange->request.first_node);
    return list_end(exchange, json_null());
}

bool answer_node(struct exchange *exchange, struct error *err)
{
    text_set(&exchange->request.first_node, exchange->subject);
    if (!exchange_ask(exchange, REQUEST_LIST_CLUSTER, err))
        return false;
    VEC_EACH (node, &exchange->reply.nodes)
        if (text_equal(node->name, exchange->subject))
            return show(exchange, node);
    return FAIL(err, ERR_UNKNOWN_NODE, "there is no such node");
}

bool answer_reservations(struct exchange *exchange, struct error *err)
{
    if (!exchange_ask(exchange, REQUEST_LIST_RESERVATIONS, err))
        return false;
    list_begin(exchange);
    VEC_EACH (reservation, &exchange->reply.reservations)
        list_add(exchange, reservation);
    return list_end(exchange, json_null());
}

bool answer_reservation(struct exchange *exchange, struct error *err)
{
    if (!exchange_ask(exchange, REQUEST_LIST_RESERVATIONS, err))
        return false;
    VEC_EACH (reservation, &exchange->reply.reservations)
        if (reservation_is_called(reservation, exchange->subject))
            return show(exchange, reservation);
    return FAIL(err, ERR_UNKNOWN_RESERVATION, "there is no such reservation");
}

bool answer_accounts(struct exchange *exchange, struct error *err)
{
    const struct account_page *page = &exchange->reply.account_page;
    exchange->request.account_query = (struct account_query){
        TOPIC_ASSOCIATIONS, text_copy(exchange->query.after), .with_usage = true};
    if (!exchange_ask(exchange, REQUEST_LIST_ACCOUNTS, err))
        return false;
    list_begin(exchange);
    VEC_EACH (account, &page->accounts)
        list_add(exchange, account);
    return list_end(exchange, json_from_text(page->next));
}

bool events_prepare(struct exchange *exchange, int64_t usual_after, struct error *err)
{
    struct feed_query *feed = &exchange->request.feed;
    VEC_EACH (id, &exchange->query.jobs)
        *VEC_ADD(&feed->jobs) = *id;
    feed->wait = exchange->query.wait;
    return query_after(&exchange->query, usual_after, &feed->after, err);
}

bool answer_events(struct exchange *exchange, struct error *err)
{
    const struct feed_page *page = &exchange->reply.feed;
    if (!events_prepare(exchange, 0, err) || !exchange_ask(exchange, REQUEST_READ_FEED, err))
        return false;
    exchange->request.feed.wait = false;
    if (!page->last && !exchange_ask(exchange, REQUEST_READ_FEED, err))
        return false;
    list_begin(exchange);
    VEC_EACH (item, &page->items)
        list_add(exchange, item);
    return list_end(exchange, json_integer(page->last));
}
