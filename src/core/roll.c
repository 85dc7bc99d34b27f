#include "core/roll.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "core/access.h"
#include "core/nodes.h"
#include "core/reservations.h"

enum { ENDED_KEPT = 20 };

void rolls_free(struct core *core)
{
    VEC_EACH (roll, &core->rolls)
        object_free(&roll_schema, roll);
    VEC_FREE(&core->rolls);
}

void roll_changed(struct core *core, struct roll *roll)
{
    VEC_EACH (turn, &roll->turns) {
        if (roll->state == ROLL_ACTIVE || turn->state > TURN_BOOKED)
            continue;
        turn_let_go(core, turn);
        *turn =
            (struct turn){turn->node, roll->state == ROLL_CANCELLED ? TURN_SKIPPED : TURN_WAITING};
    }
    if (roll_count(roll, TURN_WAITING, TURN_CHECK) == 0) {
        if (roll->state != ROLL_CANCELLED)
            roll->state = roll_count(roll, TURN_FAILED, TURN_FAILED) ? ROLL_FAILED : ROLL_DONE;
        roll->ended = core->now;
        object_free(&job_files_schema, &roll->files);
    }
    core_save(core, RECORD_ROLL, roll);
    core->needs_pass = true;
}

static bool takes_nodes(const struct core *core, const struct roll *roll)
{
    const struct settings *settings = &core->cluster.settings;
    return roll->state == ROLL_ACTIVE && settings->scheduling && !settings->closing;
}

/* A deadline's bookings are made a batch each second. */
static int64_t next_booking(const struct core *core, const struct roll *roll)
{
    int64_t from = takes_nodes(core, roll) ? roll_books_from(roll) : INT64_MAX;
    if (from > core->now)
        return from;
    return roll->deadline ? core->now + 1 : INT64_MAX;
}

static bool follow(struct core *core, struct roll *roll)
{
    bool changed = false;
    VEC_EACH (turn, &roll->turns)
        changed |= turn_follow(core, roll, turn);
    return (takes_nodes(core, roll) && roll_take_drained(core, roll)) || changed;
}

static bool plan(struct core *core, struct roll *roll)
{
    bool changed = follow(core, roll);
    changed |= takes_nodes(core, roll) && roll_take_idle(core, roll);
    return (takes_nodes(core, roll) && roll_book(core, roll)) || changed;
}

static void step_all(struct core *core, bool (*step)(struct core *, struct roll *))
{
    VEC_EACH (roll, &core->rolls) {
        if (!roll->ended && step(core, roll)) {
            roll_changed(core, roll);
            reservations_review(core);
        }
    }
}

/* Most turns bring only a heartbeat or a query, and a roll may have thousands of nodes. */
void rolls_follow(struct core *core)
{
    struct reservations *all = core->cluster.reservations;
    if (all->followed == core->cluster.version && all->followed_at == core->now &&
        !core->needs_pass)
        return;
    all->followed = core->cluster.version;
    all->followed_at = core->now;
    step_all(core, follow);
    VEC_EACH (roll, &core->rolls)
        core->needs_pass |= takes_nodes(core, roll) && roll_books_from(roll) <= core->now;
}

void rolls_plan(struct core *core)
{
    step_all(core, plan);
}

int64_t rolls_next_wake(const struct core *core)
{
    int64_t wake = INT64_MAX;
    VEC_EACH (roll, &core->rolls) {
        int64_t booking = next_booking(core, roll);
        wake = MIN_OF(wake, booking);
        for (size_t i = 0; !roll->ended && i < roll->turns.count; i++)
            if (turn_is_under_way(&roll->turns.items[i]))
                wake = MIN_OF(wake, turn_limit(core, roll, &roll->turns.items[i]));
    }
    return wake;
}

/* ---- Requests ---- */

static bool check_caller(const struct call *call, struct error *err)
{
    return call->role >= ROLE_OPERATOR ||
           FAIL(err, ERR_DENIED, "only an operator or a manager may start or change a roll");
}

static bool check_free(const struct core *core, const struct strings *hosts, struct error *err)
{
    VEC_EACH (other, &core->rolls)
        VEC_EACH (turn, &other->turns)
            if (turn->state < TURN_DONE && hostlist_sorted_has(hosts, turn->node))
                return FAIL(err, ERR_BUSY,
                            "%s has yet to finish its turn in roll %" PRId64
                            ": wait for that, or run 'berth roll cancel %" PRId64 "'",
                            turn->node, other->id, other->id);
    return true;
}

static bool take_nodes(const struct call *call, struct roll *roll, struct error *err)
{
    struct strings hosts = {0};
    VEC_EACH (turn, &call->request->roll.turns)
        strings_add(&hosts, text_or(turn->node, ""));
    hostlist_sort_unique(&hosts);
    bool ok = hosts.count || FAIL(err, ERR_BAD_VALUE, "it would have no node: name at least one");
    VEC_EACH (host, &hosts) {
        ok = ok && node_check_known(&call->core->cluster, *host, err);
        VEC_ADD(&roll->turns)->node = text_copy(*host);
    }
    ok = ok && check_free(call->core, &hosts, err);
    strings_free(&hosts);
    return ok;
}

static bool check_terms(const struct core *core, const struct roll *roll, struct error *err)
{
    int64_t rounds = ((int64_t)roll->turns.count + roll->at_once - 1) / roll->at_once;
    if (!roll->duration)
        return FAIL(err, ERR_BAD_TIME, "give the duration of each node's turn");
    if ((!roll->has_command && !roll->has_reboot) || (roll->has_reboot && !roll->reboot))
        return FAIL(err, ERR_BAD_VALUE, "it would run nothing: give a command");
    if (roll->deadline && roll->deadline <= core->now)
        return FAIL(err, ERR_BAD_TIME, "the deadline is in the past: give a later time");
    if (roll->deadline && core->now + rounds * roll->duration > roll->deadline)
        return FAIL(err, ERR_BAD_TIME,
                    "%" PRId64 " rounds of %" PRId64 " seconds would end after the deadline: "
                    "give a later one, or take more nodes at once",
                    rounds, roll->duration);
    if (roll->files.script.size > SCRIPT_LIMIT || roll->files.context.size > CONTEXT_LIMIT)
        return FAIL(err, ERR_TOO_LARGE, "its variables and arguments are too large: export fewer");
    return true;
}

/* The newest always stays, since the next id follows from it. */
static void forget_old(struct core *core)
{
    size_t ended = 0;
    for (size_t i = core->rolls.count; i-- > 0;) {
        struct roll *roll = &core->rolls.items[i];
        if (!roll->ended || ++ended <= ENDED_KEPT)
            continue;
        core_delete(core, RECORD_ROLL, roll);
        object_free(&roll_schema, roll);
        VEC_REMOVE(&core->rolls, i);
    }
}

void roll_load(struct core *core, const struct roll *roll)
{
    size_t at = core->rolls.count;
    while (at && core->rolls.items[at - 1].id > roll->id)
        at--;
    *VEC_INSERT(&core->rolls, at) = *roll;
}

bool on_roll(struct call *call, struct error *err)
{
    struct core *core = call->core;
    struct rolls *all = &core->rolls;
    struct roll roll;
    object_init(&roll_schema, &roll);
    ATTR_EACH (attr, &roll_schema)
        if (attr->setter != ROLE_NONE)
            attr_copy(attr, &roll, &call->request->roll);
    object_copy(&identity_schema, &roll.owner, call->caller);
    object_copy(&job_schema, &roll.job, &call->request->job);
    object_copy(&job_files_schema, &roll.files, &call->request->files);
    if (!check_caller(call, err) || !access_may_submit(core, call->caller, err) ||
        !take_nodes(call, &roll, err) || !check_terms(core, &roll, err) ||
        !turn_try(core, &roll, roll.turns.items, err)) {
        object_free(&roll_schema, &roll);
        return false;
    }
    call->reply.job_id = roll.id = all->count ? all->items[all->count - 1].id + 1 : 1;
    roll.created = core->now;
    roll_changed(core, &roll);
    roll_load(core, &roll);
    forget_old(core);
    return true;
}

static struct roll *named(const struct call *call, struct error *err)
{
    VEC_EACH (roll, &call->core->rolls)
        if (roll->id == call->request->roll.id)
            return roll;
    error_set(err, ERR_BAD_VALUE, "roll",
              "there is no roll %" PRId64 ": 'berth roll status' lists them",
              call->request->roll.id);
    return NULL;
}

/* A turn that has begun runs to its end. */
static void skip_turns(struct core *core, struct roll *roll, const struct turns *unwanted)
{
    struct strings hosts = {0};
    VEC_EACH (turn, unwanted)
        strings_add(&hosts, text_or(turn->node, ""));
    hostlist_sort(&hosts);
    VEC_EACH (turn, &roll->turns) {
        if (turn->state > TURN_BOOKED || !hostlist_sorted_has(&hosts, turn->node))
            continue;
        turn_let_go(core, turn);
        *turn = (struct turn){turn->node, TURN_SKIPPED};
    }
    strings_free(&hosts);
}

bool on_steer_roll(struct call *call, struct error *err)
{
    enum roll_state wanted = call->request->roll.state;
    struct roll *roll = check_caller(call, err) ? named(call, err) : NULL;
    if (!roll)
        return false;
    if (wanted == ROLL_STOPPED || wanted >= ROLL_DONE)
        return FAIL(err, ERR_BAD_VALUE, "a roll can be paused, resumed or cancelled");
    if (roll->state >= ROLL_CANCELLED)
        return FAIL(err, ERR_BAD_VALUE, "roll %" PRId64 " is over: start another", roll->id);
    if (wanted == ROLL_CANCELLED && call->request->roll.turns.count) {
        skip_turns(call->core, roll, &call->request->roll.turns); /* and the others go on */
    } else {
        roll->failures = roll->state == ROLL_STOPPED ? 0 : roll->failures;
        roll->state = wanted;
    }
    roll_changed(call->core, roll);
    return true;
}

static const char *hindrance(const struct core *core, const struct turn *turn)
{
    const struct live_node *node = cluster_node(&core->cluster, turn->node);
    if (!node || !node->link)
        return "the node is down";
    if (turn->state == TURN_BOOKED && !turn->start && node->node.tenants.count)
        return "a job there has no walltime";
    return core->cluster.settings.scheduling ? NULL : "scheduling is off";
}

/* The owner's environment stays on the server, and only admins see the command. */
static void show(struct call *call, const struct roll *roll)
{
    struct roll bare = *roll;
    struct roll *shown = VEC_ADD(&call->reply.rolls);
    object_init(&job_schema, &bare.job);
    bare.job.command = call->role >= ROLE_OPERATOR ? roll->job.command : NULL;
    bare.files = (struct job_files){0};
    object_copy(&roll_schema, shown, &bare);
    VEC_EACH (turn, &shown->turns)
        if (turn->state < TURN_DONE)
            text_set(&turn->note, hindrance(call->core, turn));
}

bool on_list_rolls(struct call *call, struct error *err)
{
    int64_t id = call->request->roll.id;
    VEC_EACH (roll, &call->core->rolls)
        if (!id || roll->id == id)
            show(call, roll);
    return !id || named(call, err);
}
