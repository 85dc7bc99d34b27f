#include "server/peers_share.h"

#include <stdlib.h>

#include "base/limits.h"

struct holding {
    struct tree_link link;
    int64_t peer;
    struct ration *ration;
    enum holding_kind kind;
    size_t bytes;
};

#define HOLDING_OF(pointer) CONTAINER_OF(pointer, struct holding, link)

static int compare_peers(const struct tree_link *a, const struct tree_link *b)
{
    return compare_ints(HOLDING_OF(a)->peer, HOLDING_OF(b)->peer);
}

static struct tree holdings = {.compare = compare_peers};

static struct holding *find(int64_t peer)
{
    struct holding probe = {.peer = peer};
    struct tree_link *found = tree_find(&holdings, &probe.link);
    return found ? HOLDING_OF(found) : NULL;
}

static void set_kind(struct holding *holding, enum holding_kind kind)
{
    holding->ration->changes -= holding->kind == HOLDING_CHANGE;
    holding->ration->changes += kind == HOLDING_CHANGE;
    holding->kind = kind;
}

bool holding_add(int64_t peer, struct ration *ration, enum holding_kind kind, size_t bytes,
                 struct error *err)
{
    if (!ration)
        return true;
    if (kind == HOLDING_CHANGE && ration->changes >= MOST_USER_CHANGES)
        return FAIL(err, ERR_UNREACHABLE,
                    "you have %d changes under way, which is the most: make fewer at once",
                    MOST_USER_CHANGES);
    struct holding *holding = find(peer);
    if (!holding) {
        holding = mem_alloc(1, sizeof *holding);
        *holding = (struct holding){.peer = peer, .ration = ration_keep(ration)};
        tree_add(&holdings, &holding->link);
    }
    if (!ration_hold(ration, &holding->bytes, holding->bytes + bytes))
        return FAIL(err, ERR_UNREACHABLE,
                    "your commands hold %d MiB of the server's memory, which is the most: run "
                    "fewer at once",
                    USER_BYTES_LIMIT >> 20);
    set_kind(holding, kind);
    return true;
}

static void drop(struct holding *holding)
{
    set_kind(holding, HOLDING_BRIEF);
    ration_hold(holding->ration, &holding->bytes, 0);
    ration_release(holding->ration);
    tree_remove(&holdings, &holding->link);
    free(holding);
}

void holding_end(int64_t peer)
{
    struct holding *holding = find(peer);
    if (holding)
        drop(holding);
}

void holding_hang_up(int64_t peer)
{
    struct holding *holding = find(peer);
    if (holding && holding->kind == HOLDING_BRIEF)
        drop(holding);
}

void holdings_end_all(void)
{
    for (struct tree_link *first; (first = tree_first(&holdings));)
        drop(HOLDING_OF(first));
}
