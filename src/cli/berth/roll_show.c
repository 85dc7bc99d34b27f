#include "cli/berth/roll_show.h"

#include <inttypes.h>
#include <poll.h>

#include "cli/berth/commands.h"
#include "cli/berth/say.h"
#include "cli/berth/table.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"

enum { LONGEST_PAUSE_MS = 1000 };

bool roll_fetch(int64_t id, struct reply *reply)
{
    struct request request;
    request_init(&request, REQUEST_LIST_ROLLS);
    request.roll.id = id;
    bool ok = client_call(&request, reply);
    request_free(&request);
    return ok;
}

static json_t *number_or_null(int64_t number)
{
    return number ? json_integer(number) : json_null();
}

static json_t *roll_json(const struct roll *roll)
{
    json_t *nodes = json_array();
    VEC_EACH (turn, &roll->turns)
        json_array_append_new(
            nodes, json_pack("{so ss so so so so}", "node", json_from_text(turn->node), "state",
                             turn_state_words[turn->state], "start", number_or_null(turn->start),
                             "end", number_or_null(turn->end), "job", number_or_null(turn->job),
                             "note", json_from_text(turn->note)));
    return json_pack("{sI ss so so so sI sI so sI sb sI so sI sI so}", "id", (json_int_t)roll->id,
                     "state", roll_state_words[roll->state], "owner",
                     json_from_text(roll->owner.user), "command", json_from_text(roll->job.command),
                     "comment", json_from_text(roll->comment), "at_once", (json_int_t)roll->at_once,
                     "duration", (json_int_t)roll->duration, "by", number_or_null(roll->deadline),
                     "max_failures", (json_int_t)roll->most_failures, "reboot", roll->reboot,
                     "created", (json_int_t)roll->created, "ended", number_or_null(roll->ended),
                     "done", (json_int_t)roll_count(roll, TURN_DONE, TURN_DONE), "failed",
                     (json_int_t)roll_count(roll, TURN_FAILED, TURN_FAILED), "nodes", nodes);
}

static void time_cell(struct table *table, int64_t when)
{
    struct buf text = {0};
    if (when)
        say_add_time(when, &text);
    table_cell(table, "%s", when ? buf_text(&text) : "-");
    buf_free(&text);
}

static void print_rolls(const struct rolls *rolls)
{
    struct table table = table_new("ROLL STATE DONE FAILED WORKING BY OWNER COMMAND");
    VEC_EACH (roll, rolls) {
        table_cell(&table, "%" PRId64, roll->id);
        table_cell(&table, "%s", roll_state_words[roll->state]);
        table_cell(&table, "%" PRId64 "/%zu", roll_count(roll, TURN_DONE, TURN_DONE),
                   roll->turns.count);
        table_cell(&table, "%" PRId64, roll_count(roll, TURN_FAILED, TURN_FAILED));
        table_cell(&table, "%" PRId64, roll_count(roll, TURN_COMMAND, TURN_CHECK));
        time_cell(&table, roll->deadline);
        table_cell(&table, "%s", roll->owner.user);
        table_cell(&table, "%s", text_or(roll->job.command, "-"));
    }
    table_print(&table);
}

static void print_turns(const struct roll *roll)
{
    struct table table = table_new("NODE STATE START END JOB NOTE");
    VEC_EACH (turn, &roll->turns) {
        table_cell(&table, "%s", turn->node);
        table_cell(&table, "%s", turn_state_words[turn->state]);
        time_cell(&table, turn->start);
        time_cell(&table, turn->end);
        if (turn->job)
            table_cell(&table, "%" PRId64, turn->job);
        else
            table_cell(&table, "-");
        table_cell(&table, "%s", text_or(turn->note, "-"));
    }
    putchar('\n');
    table_print(&table);
    if (roll->state == ROLL_STOPPED)
        printf("\nIt has stopped after failures: 'berth roll resume %" PRId64 "' goes on.\n",
               roll->id);
}

static void print_one(const struct rolls *one, bool json)
{
    if (json) {
        json_print(roll_json(one->items));
    } else {
        print_rolls(one);
        print_turns(one->items);
    }
}

static void print_all(const struct rolls *rolls, bool json)
{
    if (!json) {
        print_rolls(rolls);
        return;
    }
    json_t *list = json_array();
    VEC_EACH (roll, rolls)
        json_array_append_new(list, roll_json(roll));
    json_print(json_pack("{so}", "rolls", list));
}

int roll_show(int64_t id, bool json)
{
    struct reply reply;
    int status = roll_fetch(id, &reply) ? 0 : berth_fail(&reply.error);
    if (status == 0)
        (id ? print_one : print_all)(&reply.rolls, json);
    reply_free(&reply);
    return status;
}

/* `seen` has each turn's state as it was last printed. */
static void print_news(const struct roll *roll, struct ints *seen)
{
    for (size_t i = 0; i < roll->turns.count; i++) {
        const struct turn *turn = &roll->turns.items[i];
        int64_t *last = i < seen->count ? &seen->items[i] : VEC_ADD(seen);
        if (*last != turn->state)
            printf("%s: %s\n", turn->node, turn_state_words[turn->state]);
        *last = turn->state;
    }
    fflush(stdout);
}

static bool is_at_rest(const struct roll *roll)
{
    return roll->ended ||
           (roll->state == ROLL_STOPPED && roll_count(roll, TURN_COMMAND, TURN_CHECK) == 0);
}

int roll_await(int64_t id, bool json)
{
    struct ints seen = {0};
    struct reply reply;
    for (int pause = 10; roll_fetch(id, &reply) && !is_at_rest(reply.rolls.items);
         pause = MIN_OF(2 * pause, LONGEST_PAUSE_MS)) {
        if (!json)
            print_news(reply.rolls.items, &seen);
        reply_free(&reply);
        poll(NULL, 0, pause);
    }
    const struct roll *roll = reply.rolls.items;
    int status = roll ? roll_count(roll, TURN_DONE, TURN_DONE) != (int64_t)roll->turns.count
                      : berth_fail(&reply.error);
    if (roll)
        print_one(&reply.rolls, json);
    reply_free(&reply);
    VEC_FREE(&seen);
    return status;
}
