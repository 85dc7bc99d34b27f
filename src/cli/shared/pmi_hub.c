#include "cli/shared/pmi_hub.h"

#include <stdlib.h>

enum { LONGEST_REASON = 1000 };

/* An encoded message, shared by the nodes that are yet to get it. */
struct parcel {
    struct buf bytes;
    size_t holders;
};

struct spoke {
    struct buf heard;
    struct {
        VEC_FIELDS(struct parcel *);
    } due;
    size_t sent; /* of the first that is due */
};

struct fence {
    uint64_t subject;
    bool *arrived; /* by node */
    size_t count;
    struct buf data;
};

/* A task may run several MPI programs, one after another. */
struct rank {
    uint32_t joins;
    uint32_t leaves;
    bool ended;
    int status;
};

struct pmi_hub {
    size_t node_count;
    size_t task_count;
    struct spoke *spokes;
    struct rank *ranks;
    struct {
        VEC_FIELDS(struct fence);
    } fences;
    uint32_t most_joins;
    const struct rank *quitter; /* of those that have ended, the first with the fewest leaves */
    struct pmi_verdict verdict;
};

struct pmi_hub *pmi_hub_new(size_t node_count, size_t task_count)
{
    struct pmi_hub *hub = mem_alloc(1, sizeof *hub);
    *hub = (struct pmi_hub){node_count, task_count, mem_alloc(node_count, sizeof *hub->spokes),
                            mem_alloc(task_count, sizeof *hub->ranks)};
    return hub;
}

static void fence_free(struct fence *fence)
{
    free(fence->arrived);
    buf_free(&fence->data);
}

void pmi_hub_free(struct pmi_hub *hub)
{
    if (!hub)
        return;
    for (size_t node = 0; node < hub->node_count; node++) {
        const char *bytes = NULL;
        for (size_t size; (size = pmi_hub_output(hub, node, &bytes));)
            pmi_hub_sent(hub, node, size);
        VEC_FREE(&hub->spokes[node].due);
        buf_free(&hub->spokes[node].heard);
    }
    VEC_EACH (fence, &hub->fences)
        fence_free(fence);
    VEC_FREE(&hub->fences);
    free(hub->verdict.text);
    free(hub->spokes);
    free(hub->ranks);
    free(hub);
}

size_t pmi_hub_output(const struct pmi_hub *hub, size_t node, const char **bytes)
{
    const struct spoke *spoke = &hub->spokes[node];
    if (!spoke->due.count)
        return 0;
    *bytes = spoke->due.items[0]->bytes.data + spoke->sent;
    return spoke->due.items[0]->bytes.size - spoke->sent;
}

void pmi_hub_sent(struct pmi_hub *hub, size_t node, size_t size)
{
    struct spoke *spoke = &hub->spokes[node];
    if (!size || (spoke->sent += size) < spoke->due.items[0]->bytes.size)
        return;
    struct parcel *parcel = spoke->due.items[0];
    spoke->sent = 0;
    VEC_REMOVE(&spoke->due, 0);
    if (--parcel->holders)
        return;
    buf_free(&parcel->bytes);
    free(parcel);
}

static struct parcel *wrap(const struct pmi_message *message, size_t holders)
{
    struct parcel *parcel = mem_alloc(1, sizeof *parcel);
    pmi_encode(message, &parcel->bytes);
    parcel->holders = holders;
    return parcel;
}

/* The first verdict stands. Takes `text`. */
static void condemn(struct pmi_hub *hub, int status, char *text)
{
    if (hub->verdict.text)
        free(text);
    else
        hub->verdict = (struct pmi_verdict){text, status & 0xff ? status & 0xff : 1};
}

static void condemn_with_reason(struct pmi_hub *hub, int status, char *what,
                                const struct pmi_message *message)
{
    struct buf text = {0};
    char *reason = mem_copy(message->data, MIN_OF(message->size, LONGEST_REASON));
    buf_printf(&text, "%s%s", what, *reason ? ": " : "");
    buf_add_printable(&text, reason);
    condemn(hub, status, buf_take(&text));
    free(reason);
    free(what);
}

static void look_for_quitter(struct pmi_hub *hub)
{
    const struct rank *rank = hub->quitter;
    if (rank && rank->leaves < hub->most_joins && hub->task_count > 1)
        condemn(hub, rank->status,
                text_format("MPI rank %td ended with status %d before %s, so the step is ended",
                            rank - hub->ranks, rank->status,
                            rank->joins > rank->leaves ? "MPI_Finalize" : "MPI_Init"));
}

void pmi_hub_task_ended(struct pmi_hub *hub, size_t rank, int status)
{
    if (rank >= hub->task_count || hub->ranks[rank].ended)
        return;
    struct rank *ended = &hub->ranks[rank];
    ended->ended = true;
    ended->status = status;
    if (!hub->quitter || ended->leaves < hub->quitter->leaves)
        hub->quitter = ended;
    look_for_quitter(hub);
}

static bool hear_join(struct pmi_hub *hub, size_t node, const struct pmi_message *message)
{
    uint32_t joins = ++hub->ranks[message->rank].joins;
    hub->most_joins = MAX_OF(hub->most_joins, joins);
    look_for_quitter(hub);
    return true;
}

static bool hear_leave(struct pmi_hub *hub, size_t node, const struct pmi_message *message)
{
    hub->ranks[message->rank].leaves = hub->ranks[message->rank].joins;
    *VEC_ADD(&hub->spokes[node].due) = wrap(message, 1);
    return true;
}

static bool hear_abort(struct pmi_hub *hub, size_t node, const struct pmi_message *message)
{
    int code = (int)message->number;
    condemn_with_reason(
        hub, code, text_format("MPI rank %u aborted with code %d", message->rank, code), message);
    return true;
}

static bool hear_fault(struct pmi_hub *hub, size_t node, const struct pmi_message *message)
{
    condemn_with_reason(hub, 1, text_copy("MPI cannot go on"), message);
    return true;
}

/* A node that is already at one fence of these ranks has come to the next. */
static struct fence *find_fence(struct pmi_hub *hub, size_t node, uint64_t subject)
{
    VEC_EACH (fence, &hub->fences)
        if (fence->subject == subject && !fence->arrived[node])
            return fence;
    struct fence *fence = VEC_ADD(&hub->fences);
    *fence = (struct fence){subject, mem_alloc(hub->node_count, sizeof(bool))};
    return fence;
}

static bool hear_fence(struct pmi_hub *hub, size_t node, const struct pmi_message *message)
{
    struct fence *fence = find_fence(hub, node, message->subject);
    if (message->number > hub->node_count || fence->data.size + message->size > PMI_DATA_LIMIT)
        return false;
    fence->arrived[node] = true;
    buf_add(&fence->data, message->data, message->size);
    if (++fence->count < message->number)
        return true;
    struct pmi_message whole = {PMI_FENCE, .subject = fence->subject, fence->data.data,
                                fence->data.size};
    struct parcel *parcel = wrap(&whole, fence->count);
    for (size_t i = 0; i < hub->node_count; i++)
        if (fence->arrived[i])
            *VEC_ADD(&hub->spokes[i].due) = parcel;
    fence_free(fence); // NOLINT(clang-analyzer-unix.Malloc): this node has the parcel
    VEC_REMOVE(&hub->fences, (size_t)(fence - hub->fences.items));
    return true;
}

static bool pass_on(struct pmi_hub *hub, size_t node, const struct pmi_message *message)
{
    if (message->number >= hub->node_count)
        return false;
    struct pmi_message passed = *message;
    passed.number = (uint32_t)node;
    *VEC_ADD(&hub->spokes[message->number].due) = wrap(&passed, 1);
    return true;
}

static bool obey(struct pmi_hub *hub, size_t node, const struct pmi_message *message)
{
    static bool (*const hearers[])(struct pmi_hub *, size_t, const struct pmi_message *) = {
        [PMI_JOIN] = hear_join,   [PMI_LEAVE] = hear_leave, [PMI_ABORT] = hear_abort,
        [PMI_FENCE] = hear_fence, [PMI_ASK] = pass_on,      [PMI_ANSWER] = pass_on,
        [PMI_FAULT] = hear_fault,
    };
    return message->verb < COUNT_OF(hearers) && hearers[message->verb] &&
           message->rank < hub->task_count && hearers[message->verb](hub, node, message);
}

void pmi_hub_hear(struct pmi_hub *hub, size_t node, const void *bytes, size_t size)
{
    if (node >= hub->node_count || !size || hub->verdict.text)
        return;
    struct buf *heard = &hub->spokes[node].heard;
    struct pmi_message message;
    enum pmi_scan found;
    size_t used = 0;
    buf_add(heard, bytes, size);
    while ((found = pmi_scan(heard->data + used, heard->size - used, &message)) == PMI_WHOLE &&
           obey(hub, node, &message))
        used += PMI_HEADER + message.size;
    buf_drop_front(heard, used);
    if (found != PMI_PARTIAL)
        condemn(hub, 1, text_format("node %zu of the step sent a bad MPI message", node));
}

const struct pmi_verdict *pmi_hub_verdict(const struct pmi_hub *hub)
{
    return hub->verdict.text ? &hub->verdict : NULL;
}
