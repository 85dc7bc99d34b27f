#include "cli/berth/events.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/berth/commands.h"
#include "cli/berth/job_name.h"
#include "cli/berth/say.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "cli/shared/patience.h"
#include "model/value.h"

/* A busy server is asked for a batch this often, and not for each event. */
enum { PAUSE_MS = 20 };

struct choices {
    int64_t after;
    bool follow;
    bool json;
};

static bool set_id(void *id, const char *value, struct error *err)
{
    return (number_parse(value, id) && *(int64_t *)id >= 0) ||
           FAIL(err, ERR_USAGE, "'%.80s' is not an event's id", value);
}

static const struct option_def options[] = {
    {'f', "follow", OPTION_SETS_FLAG(struct choices, follow),
     .help = "print new events as they happen, until interrupted"},
    {0, "after", OPTION_VALUE, set_id, offsetof(struct choices, after), "0",
     "go on from the event of that id; 0 is the oldest"},
    {0, "json", OPTION_SETS_FLAG(struct choices, json), .help = "print a line of JSON for each"},
};

const struct manual berth_events_manual = {
    .usage = "[--follow] [--after ID] [--json] [JOB]...",
    .about =
        "Shows what has lately happened to jobs, nodes and reservations, or to the named jobs and "
        "their tasks. With --follow it starts from now, unless --after says otherwise.\n"
        "Each line starts with the event's id. Going on from an id loses and repeats nothing; or "
        "else, if the server has restarted or forgotten that far back, the first event is "
        "'missed'.",
    .example = "berth events --follow --json",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static void add_job(const struct feed_item *item, struct buf *line)
{
    if (item->array_id)
        buf_printf(line, " %" PRId64 "_%" PRId64, item->array_id, item->array_index);
    else
        buf_printf(line, " %" PRId64, item->job);
    buf_printf(line, " (%s) of %s in %s", text_or(item->name, ""), text_or(item->user, ""),
               text_or(item->queue, "no queue"));
    if (item->outcome != OUTCOME_NONE)
        buf_printf(line, ": %s", outcome_words[item->outcome]);
    if (item->exit_signal)
        buf_printf(line, ", signal %" PRId64, item->exit_signal);
    else if (item->exit_code != UNSET)
        buf_printf(line, ", exit %" PRId64, item->exit_code);
    if (item->kind == FEED_JOB_PREEMPTED)
        buf_printf(line, ": by %s", method_words[item->method]);
    if (item->kind == FEED_JOB_PREEMPTED && item->for_job)
        buf_printf(line, ", for job %" PRId64, item->for_job);
}

static void print_text(const struct feed_item *item)
{
    struct buf line = {0};
    buf_printf(&line, "%" PRId64 " ", item->id);
    say_add_time(item->time, &line);
    buf_add_char(&line, ' ');
    attr_format(schema_find(&feed_item_schema, "kind"), item, &line);
    if (item->kind == FEED_MISSED)
        buf_add_text(&line, " events: the server has restarted, or has forgotten them");
    else if (item->job)
        add_job(item, &line);
    else
        buf_printf(&line, " %s%s%s", text_or(item->name, ""), item->state ? ": " : "",
                   text_or(item->state, ""));
    say(NULL, &line);
    buf_free(&line);
}

static void print_json(const struct feed_item *item)
{
    json_print_line(json_from_object(&feed_item_schema, item));
}

/* Reads one page, and moves the request on past it. */
static bool read_on(struct request *request, struct reply *reply)
{
    if (!client_call(request, reply))
        return false;
    request->feed.after = reply->feed.last ? reply->feed.last : request->feed.after;
    return true;
}

bool events_await(int64_t job, int64_t *after, struct error *err)
{
    struct request request;
    struct reply reply;
    bool ok = true;
    request_init(&request, REQUEST_READ_FEED);
    request.feed = (struct feed_query){*after, .wait = true};
    *VEC_ADD(&request.feed.jobs) = job;
    for (bool done = false; ok && !done;) {
        ok = read_on(&request, &reply);
        bool timed_out = !reply.feed.last && !reply.feed.more;
        done = *after == UNSET || reply.feed.items.count || timed_out;
        if (!done && !reply.feed.more)
            poll(NULL, 0, PAUSE_MS);
        *err = reply.error;
        reply_free(&reply);
    }
    *after = request.feed.after;
    request_free(&request);
    return ok;
}

/* UNSET if the word names none. */
static int64_t task_named(const char *word)
{
    int64_t index = UNSET;
    word += strspn(word, "0123456789");
    if (*word == '_' || *word == '[') {
        word += strspn(word, "_[");
        if (!number_scan(&word, &index))
            index = UNSET;
    }
    return index;
}

/* For a word that names a task. It stands for its array until it is a job. */
static bool check_task(const char *word, int64_t id, bool *is_job, struct error *err)
{
    struct reply reply;
    bool ok = client_get_job(id, &reply);
    *err = reply.error;
    *is_job = ok && !job_is_array(reply.jobs.items);
    if (ok && !*is_job &&
        (reply.jobs.items->state == JOB_FINISHED ||
         spans_contain(&reply.jobs.items->array.cancelled, task_named(word))) &&
        spans_contain(&reply.jobs.items->array.failed, task_named(word)))
        ok = FAIL(err, ERR_JOB_FINISHED, "task %.80s was cancelled before it started", word);
    else if (ok && !*is_job && reply.jobs.items->state == JOB_FINISHED)
        ok = FAIL(err, ERR_UNKNOWN_JOB, "task %.80s has left the history", word);
    reply_free(&reply);
    return ok;
}

bool events_await_task(const char *word, int64_t *id, struct error *err)
{
    int64_t after = UNSET;
    if (task_named(word) == UNSET)
        return job_name_resolve(word, id, err);
    for (bool is_job = false; job_name_resolve(word, id, err);) {
        int64_t again;
        bool ok = check_task(word, *id, &is_job, err);
        /* It may have come and gone since it was looked for. */
        if (!ok && job_name_resolve(word, &again, &(struct error){0}) && again != *id)
            continue;
        if (!ok || is_job || !events_await(*id, &after, err))
            return is_job;
    }
    return false;
}

static bool print_all(const struct choices *choices, struct request *request, struct error *err)
{
    for (bool more = true; more || choices->follow;) {
        struct reply reply;
        bool ok = read_on(request, &reply);
        VEC_EACH (item, &reply.feed.items)
            (choices->json ? print_json : print_text)(item);
        more = reply.feed.more;
        *err = reply.error;
        reply_free(&reply);
        if (!ok)
            return false;
        if (fflush(stdout) != 0)
            return FAIL_ERRNO(err, "cannot write");
        if (!more && choices->follow)
            poll(NULL, 0, PAUSE_MS);
    }
    return true;
}

int berth_events(int argc, char **argv)
{
    struct choices choices = {UNSET};
    struct strings words = {0};
    struct request request;
    struct error err;
    bool ok = true;
    berth_parse(&berth_events_manual, argc, argv, &choices, &words);
    request_init(&request, REQUEST_READ_FEED);
    request.feed.wait = choices.follow;
    request.feed.after = choices.after == UNSET && !choices.follow ? 0 : choices.after;
    VEC_EACH (word, &words)
        ok = ok && job_name_resolve(*word, VEC_ADD(&request.feed.jobs), &err);
    if (choices.follow)
        patience_extend();
    ok = ok && print_all(&choices, &request, &err);
    request_free(&request);
    strings_free(&words);
    return ok ? 0 : berth_fail(&err);
}
