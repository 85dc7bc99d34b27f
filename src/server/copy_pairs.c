#include "server/copy_pairs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/limits.h"
#include "core/stage.h"
#include "model/trust.h"
#include "model/value.h"
#include "server/chore.h"
#include "server/peers.h"

/* Each is a process on the far host. Those past the limit are told to call again. */
enum { MOST_COPIES = 256 };

struct pair {
    int64_t ticket;
    int64_t near;
    int64_t far; /* 0 until it answers */
    int64_t uid;
    struct buf call;
};

struct exchange {
    VEC_FIELDS(struct pair);
    struct chores far_ends; /* those on this host */
    int64_t last_ticket;    /* starts from the time, so that no answer to an earlier server fits */
};

static struct pair *pair_of(const struct exchange *exchange, int64_t peer)
{
    VEC_EACH (pair, exchange)
        if (peer && (pair->near == peer || pair->far == peer))
            return pair;
    return NULL;
}

static void send_message(struct daemon *daemon, int64_t peer, enum frame_type type,
                         const void *message)
{
    struct buf frame = {0};
    frame_encode(type, message, &frame);
    peers_send(daemon, peer, &frame);
}

static void refuse(struct daemon *daemon, int64_t peer, const struct error *err)
{
    send_message(daemon, peer, FRAME_COPY, &(struct copy_message){COPY_BROKEN, .error = *err});
}

static bool has_room(const struct exchange *exchange, int64_t uid, struct error *err)
{
    size_t own = 0;
    VEC_EACH (pair, exchange)
        own += pair->uid == uid;
    return (exchange->count < MOST_COPIES && own < MOST_USER_COPIES) ||
           FAIL(err, ERR_NO_ROOM, "the server is passing on too many copies");
}

/* As `berthd copy TICKET SECONDS UID GID USER HOME`. */
static bool start_here(struct daemon *daemon, const struct order *order, struct error *err)
{
    const struct identity *owner = &order->job.owner;
    const int64_t numbers[] = {order->ticket, order->copying.timeout, owner->uid, owner->gid};
    struct strings words = {0};
    strings_split(&words, "/proc/self/exe copy", " ");
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        strings_give(&words, text_format("%" PRId64, numbers[i]));
    strings_add(&words, owner->user);
    strings_add(&words, daemon->home);
    strings_give(&words, NULL);
    bool ok = chores_start(&daemon->exchange->far_ends, (const char *const *)words.items, NULL,
                           order->copying.timeout, err);
    strings_free(&words);
    return ok;
}

/* A system server cannot become the job's owner, so any agent on its host does. */
static bool find_agent_here(const struct daemon *daemon, int64_t *agent, struct error *err)
{
    for (struct tree_link *each = tree_first(&daemon->peers); each; each = tree_next(each)) {
        const struct peer *peer = PEER_OF(each);
        if (peer->is_agent && !peer->host && peer->identity.uid == 0) {
            *agent = peer->id;
            return true;
        }
    }
    return FAIL(err, ERR_UNKNOWN_NODE,
                "%s has no agent to copy users' files; ask a manager to start one there, with "
                "--login if it is to run no jobs",
                daemon->host);
}

/* Or to be root on one host would be to write any file on every other. */
static bool check_not_root(const struct identity *caller, bool is_far, struct error *err)
{
    return (caller->uid != UID_NODE_ROOT && (caller->uid != 0 || !is_far)) ||
           FAIL(err, ERR_DENIED,
                "root's files are not copied between hosts; submit as another user");
}

static bool take_call(struct daemon *daemon, int64_t peer, const struct identity *caller,
                      const struct copy_message *call, struct error *err)
{
    struct order order;
    int64_t agent;
    const struct core *core = engine_core(daemon->engine);
    if (!check_not_root(caller, false, err) ||
        !stage_permit(core, caller, call, &order, &agent, err))
        return false;
    const struct peer *far_agent = peer_find(daemon, agent);
    bool is_far = far_agent && far_agent->identity.remote;
    if (!check_not_root(caller, is_far, err) || !stage_check_host(core, call, is_far, err) ||
        !has_room(daemon->exchange, caller->uid, err) ||
        (!agent && daemon->is_system && !find_agent_here(daemon, &agent, err)))
        return false;
    order.ticket = ++daemon->exchange->last_ticket;
    order.epoch = daemon->epoch;
    if (!agent && !start_here(daemon, &order, err))
        return false;
    struct pair *pair = VEC_ADD(daemon->exchange);
    *pair = (struct pair){order.ticket, peer, .uid = caller->uid};
    frame_encode(FRAME_COPY, call, &pair->call);
    if (agent)
        send_message(daemon, agent, FRAME_ORDER, &order);
    return true;
}

static void drop(struct exchange *exchange, struct pair *pair)
{
    buf_free(&pair->call);
    VEC_REMOVE(exchange, (size_t)(pair - exchange->items));
}

/* A far end that could not become the user is still its daemon, and may only say so. */
static bool take_answer(struct daemon *daemon, int64_t peer, const struct identity *caller,
                        const struct copy_message *answer, struct error *err)
{
    struct pair *pair = NULL;
    VEC_EACH (waiting, daemon->exchange)
        pair = waiting->ticket == answer->ticket ? waiting : pair;
    bool has_failed = answer->error.code != ERR_NONE;
    bool is_daemon = caller->uid == 0 || caller->uid == UID_NODE_ROOT ||
                     caller->uid == engine_core(daemon->engine)->options.owner;
    if (!pair || pair->far || !(caller->uid == pair->uid || (has_failed && is_daemon)))
        return FAIL(err, ERR_DENIED, "no copy of this user's waits for that answer");
    if (has_failed) {
        int64_t near = pair->near;
        drop(daemon->exchange, pair);
        refuse(daemon, near, &answer->error);
        *err = answer->error;
        return false;
    }
    struct buf call = pair->call;
    pair->call = (struct buf){0};
    pair->far = peer;
    peers_send(daemon, peer, &call);
    return true;
}

bool copies_take(struct daemon *daemon, int64_t peer, const struct identity *caller,
                 const struct frame *frame, struct error *err)
{
    const struct pair *pair = pair_of(daemon->exchange, peer);
    struct copy_message message;
    struct error refusal;
    bool ok = frame_decode(frame, FRAME_COPY, &message, err) &&
              object_check(&copy_message_schema, &message, err) &&
              (frame->size <= 2 * (size_t)COPY_PIECE ||
               FAIL(err, ERR_PROTOCOL, "a piece of a copy is too large"));
    if (ok && pair)
        send_message(daemon, pair->near == peer ? pair->far : pair->near, FRAME_COPY, &message);
    else if (ok && !(message.kind == COPY_ANSWER ? take_answer : take_call)(daemon, peer, caller,
                                                                            &message, &refusal))
        refuse(daemon, peer, &refusal);
    object_free(&copy_message_schema, &message);
    return ok;
}

void copies_hang_up(struct daemon *daemon, int64_t peer)
{
    struct pair *pair = pair_of(daemon->exchange, peer);
    struct error err;
    if (!pair)
        return;
    int64_t other = pair->near == peer ? pair->far : pair->near;
    drop(daemon->exchange, pair);
    error_set(&err, ERR_BUSY, "", "the other end of the copy has gone");
    if (other)
        refuse(daemon, other, &err);
}

void copies_open(struct daemon *daemon)
{
    static struct exchange exchange;
    daemon->exchange = &exchange;
    exchange.last_ticket = 1000 * clock_wall_ms();
    chores_init(&exchange.far_ends, &daemon->loop, NULL);
}

void copies_close(struct daemon *daemon)
{
    chores_close(&daemon->exchange->far_ends);
}
