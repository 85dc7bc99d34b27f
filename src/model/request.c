#include "model/request.h"

static const char *const kind_words[] = {
    "none",
    "submit",
    "cancel",
    "hold",
    "release",
    "alter",
    "signal",
    "requeue",
    "wait",
    "read_files",
    "list_jobs",
    "list_cluster",
    "configure",
    "close",
    "try",
    "why",
    "swap",
    "run",
    "suspend",
    "resume",
    "configure_accounts",
    "list_accounts",
    "change_hook",
    "read_hooks",
    "reserve",
    "reserve_alter",
    "unreserve",
    "list_reservations",
    "roll",
    "steer_roll",
    "list_rolls",
    "start_step",
    "rejoin_step",
    "signal_step",
    "list_steps",
    "attend",
    "relinquish",
    "trust",
    "shrink",
    "configure_all",
    "preview_config",
    "list_journal",
    "read_feed",
    "read_metrics",
    "api_token",
    NULL,
};
static const char *const verb_words[] = {"set", "create", "delete", NULL};
static const char *const object_words[] = {"server",  "queue", "node", "resource", "sched",
                                           "account", "user",  "qos",  "hook",     NULL};
static const char *const role_words[] = {"user", "owner", "operator", "manager", NULL};

static const struct attr ref_attrs[] = {
    {ATTR(struct job_ref, 1, id, INT)},
    {ATTR(struct job_ref, 2, tasks, TEXT)},
};
static const struct schema ref_schema = SCHEMA("target", struct job_ref, ref_attrs);

static const struct attr filter_attrs[] = {
    {ATTR(struct job_filter, 1, after, INT), .max = INT64_MAX / 2},
    {ATTR(struct job_filter, 2, uids, INTS)},
    {ATTR(struct job_filter, 3, finished_since, TIME), .initial = UNSET},
    {ATTR(struct job_filter, 4, array_id, INT)},
    {ATTR(struct job_filter, 5, brief, BOOL)},
};
static const struct schema filter_schema = SCHEMA("filter", struct job_filter, filter_attrs);

static const struct attr change_attrs[] = {
    {ATTR(struct config_change, 1, verb, ENUM), .words = verb_words},
    {ATTR(struct config_change, 2, kind, ENUM), .words = object_words},
    {ATTR(struct config_change, 3, names, STRINGS)},
    {ATTR(struct config_change, 4, edits, OBJECTS), .schema = &edit_schema},
};
const struct schema config_change_schema = SCHEMA("change", struct config_change, change_attrs);

static const struct attr journal_attrs[] = {
    {ATTR(struct journal_entry, 1, name, TEXT)},
    {ATTR(struct journal_entry, 2, number, INT)},
    {ATTR(struct journal_entry, 3, when, TIME)},
    {ATTR(struct journal_entry, 4, user, TEXT)},
    {ATTR(struct journal_entry, 5, host, TEXT)},
    {ATTR(struct journal_entry, 6, change, OBJECT), .schema = &config_change_schema},
};
const struct schema journal_entry_schema = SCHEMA("entry", struct journal_entry, journal_attrs);

#define REQUEST(number, field, kind) ATTR(struct request, number, field, kind)

static const struct attr request_attrs[] = {
    {REQUEST(1, kind, ENUM), .words = kind_words},
    {REQUEST(2, key, TEXT), .max = 64},
    {REQUEST(3, targets, OBJECTS), .schema = &ref_schema},
    {REQUEST(4, job, OBJECT), .schema = &job_schema},
    {REQUEST(5, files, OBJECT), .schema = &job_files_schema},
    {REQUEST(6, changed, STRINGS)},
    {REQUEST(7, refuse_unfit, BOOL)},
    {REQUEST(8, wait_over_limit, BOOL)},
    {REQUEST(9, force, BOOL)},
    {REQUEST(10, purge, BOOL)},
    {REQUEST(11, revive, BOOL)},
    {REQUEST(90, no_mail, BOOL)},
    {REQUEST(12, holds, FLAGS), .words = hold_words},
    {REQUEST(13, signal, OBJECT), .schema = &job_signal_schema},
    {REQUEST(14, filter, OBJECT), .schema = &filter_schema},
    {REQUEST(15, skip_nodes, BOOL)},
    {REQUEST(19, first_node, TEXT)},
    {REQUEST(16, change, OBJECT), .schema = &config_change_schema},
    {REQUEST(17, with_estimates, BOOL)},
    {REQUEST(18, keeper, ENUM), .words = keeper_words},
    {REQUEST(30, changes, OBJECTS), .schema = &config_change_schema},
    {REQUEST(31, dry_run, BOOL)},
    {REQUEST(32, account_query, OBJECT), .schema = &account_query_schema},
    {REQUEST(40, hook, OBJECT), .schema = &hook_request_schema},
    {REQUEST(50, reservation, OBJECT), .schema = &reservation_schema},
    {REQUEST(60, roll, OBJECT), .schema = &roll_schema},
    {REQUEST(70, step, OBJECT), .schema = &step_schema},
    {REQUEST(71, step_filter, OBJECT), .schema = &step_filter_schema},
    {REQUEST(72, immediate, BOOL)},
    {REQUEST(80, trust, OBJECT), .schema = &trust_request_schema},
    {REQUEST(100, windows, OBJECTS), .schema = &reservation_schema},
    {REQUEST(101, lenient, BOOL)},
    {REQUEST(102, hook_changes, OBJECTS), .schema = &hook_request_schema},
    {REQUEST(130, bearer, TEXT)},
    {REQUEST(131, feed, OBJECT), .schema = &feed_query_schema},
    {REQUEST(132, api_token, OBJECT), .schema = &api_token_request_schema},
};
const struct schema request_schema = SCHEMA("request", struct request, request_attrs);

/* The code is a plain number, since a newer server may send one that is unknown here. */
static const struct attr error_attrs[] = {
    {.tag = 1, .name = "code", .type = ATTR_INT, .size = sizeof(enum error_code)},
    {ATTR(struct error, 2, subject, CHARS)},
    {ATTR(struct error, 3, text, CHARS)},
};
const struct schema error_schema = SCHEMA("error", struct error, error_attrs);

static const struct attr failure_attrs[] = {
    {ATTR(struct failure, 1, target, INT)},
    {ATTR(struct failure, 2, error, OBJECT), .schema = &error_schema},
};
const struct schema failure_schema = SCHEMA("failure", struct failure, failure_attrs);

static const struct attr echo_attrs[] = {
    {ATTR(struct echo, 1, id, INT)},
    {ATTR(struct echo, 2, position, INT)},
    {ATTR(struct echo, 3, name, TEXT)},
    {ATTR(struct echo, 4, after, INT)},
};
static const struct schema echo_schema = SCHEMA("echo", struct echo, echo_attrs);

#define REPLY(number, field, kind) ATTR(struct reply, number, field, kind)

static const struct attr reply_attrs[] = {
    {REPLY(1, error, OBJECT), .schema = &error_schema},
    {REPLY(2, object, TEXT)},
    {REPLY(3, server, TEXT)},
    {REPLY(16, cluster, TEXT)},
    {REPLY(4, now, TIME)},
    {REPLY(5, role, ENUM), .words = role_words},
    {REPLY(6, job_id, INT)},
    {REPLY(7, failures, OBJECTS), .schema = &failure_schema},
    {REPLY(8, jobs, OBJECTS), .schema = &job_schema},
    {REPLY(140, echoes, OBJECTS), .schema = &echo_schema},
    {REPLY(9, next, INT)},
    {REPLY(10, files, OBJECT), .schema = &job_files_schema},
    {REPLY(11, settings, OBJECT), .schema = &settings_schema},
    {REPLY(12, queues, OBJECTS), .schema = &queue_schema},
    {REPLY(13, nodes, OBJECTS), .schema = &node_schema},
    {REPLY(17, next_node, TEXT)},
    {REPLY(14, resources, OBJECTS), .schema = &resource_def_schema},
    {REPLY(15, why, OBJECT), .schema = &why_schema},
    {REPLY(30, failed_change, INT)},
    {REPLY(31, account_page, OBJECT), .schema = &account_page_schema},
    {REPLY(40, hook, OBJECT), .schema = &hook_reply_schema},
    {REPLY(50, reservations, OBJECTS), .schema = &reservation_schema},
    {REPLY(51, impact, OBJECT), .schema = &impact_schema},
    {REPLY(60, rolls, OBJECTS), .schema = &roll_schema},
    {REPLY(70, steps, OBJECTS), .schema = &step_schema},
    {REPLY(71, more_steps, BOOL)},
    {REPLY(80, trust, OBJECT), .schema = &trust_reply_schema},
    {REPLY(100, journal, OBJECTS), .schema = &journal_entry_schema},
    {REPLY(130, feed, OBJECT), .schema = &feed_page_schema},
    {REPLY(131, metrics, OBJECT), .schema = &metrics_schema},
    {REPLY(132, api_tokens, OBJECTS), .schema = &api_token_schema},
};
const struct schema reply_schema = SCHEMA("reply", struct reply, reply_attrs);

bool request_is_change(enum request_kind kind)
{
    return kind != REQUEST_WAIT && kind != REQUEST_READ_FILES && kind != REQUEST_LIST_JOBS &&
           kind != REQUEST_LIST_CLUSTER && kind != REQUEST_CLOSE && kind != REQUEST_TRY &&
           kind != REQUEST_WHY && kind != REQUEST_LIST_ACCOUNTS && kind != REQUEST_READ_HOOKS &&
           kind != REQUEST_LIST_RESERVATIONS && kind != REQUEST_LIST_ROLLS &&
           kind != REQUEST_START_STEP && kind != REQUEST_REJOIN_STEP &&
           kind != REQUEST_LIST_STEPS && kind != REQUEST_ATTEND && kind != REQUEST_TRUST &&
           kind != REQUEST_PREVIEW_CONFIG && kind != REQUEST_LIST_JOURNAL &&
           kind != REQUEST_READ_FEED && kind != REQUEST_READ_METRICS && kind != REQUEST_API_TOKEN;
}

void reply_add_nodes(struct reply *listing, struct reply *page)
{
    VEC_EACH (node, &page->nodes)
        *VEC_ADD(&listing->nodes) = *node;
    VEC_FREE(&page->nodes);
    listing->error = page->error;
    text_set(&listing->next_node, page->next_node);
    object_free(&reply_schema, page);
}

bool job_filter_wants_owner(const struct job_filter *filter, int64_t uid)
{
    VEC_EACH (wanted, &filter->uids)
        if (*wanted == uid)
            return true;
    return filter->uids.count == 0;
}

bool job_filter_matches(const struct job_filter *filter, const struct job *job)
{
    bool recent = filter->finished_since != UNSET && job->run.ended >= filter->finished_since;
    return (job->state != JOB_FINISHED || recent) &&
           (!filter->array_id || job->array.id == filter->array_id) &&
           job_filter_wants_owner(filter, job->owner.uid);
}
