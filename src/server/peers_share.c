#include "server/peers_share.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/tree.h"
#include "link/tunnel.h"

enum { MOST_BYTES = 4 * FRAME_LIMIT };

struct share {
    struct tree_link link;
    int64_t uid;
    int64_t relay;
    size_t connections;
    struct hoard hoard;
};

#define SHARE_OF(pointer, member) CONTAINER_OF(pointer, struct share, member)

static int compare_holders(const struct tree_link *left, const struct tree_link *right)
{
    const struct share *a = SHARE_OF(left, link);
    const struct share *b = SHARE_OF(right, link);
    return a->uid != b->uid ? compare_ints(a->uid, b->uid) : compare_ints(a->relay, b->relay);
}

static struct tree shares = {.compare = compare_holders};

/* A relayed connection takes two descriptors, and one of its host's channels. */
static size_t most_connections(bool is_relayed)
{
    struct rlimit files = {RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return is_relayed ? MIN_OF(files.rlim_cur / 4, MOST_CHANNELS / 2) : files.rlim_cur / 2;
}

struct hoard *share_take(const struct identity *caller, int64_t relay, struct error *err)
{
    struct share probe = {.uid = caller->uid, .relay = relay, .hoard.limit = MOST_BYTES};
    struct tree_link *found = tree_find(&shares, &probe.link);
    struct share *share = found ? SHARE_OF(found, link) : mem_copy(&probe, sizeof probe);
    if (!found) {
        tree_add(&shares, &share->link);
    } else if (share->connections >= most_connections(relay)) {
        error_set(err, ERR_UNREACHABLE, "",
                  "%.64s has %zu commands open on this host, which is the most: end some",
                  caller->user, share->connections);
        return NULL;
    }
    share->connections++;
    return &share->hoard;
}

void share_give_back(struct hoard *hoard)
{
    struct share *share = hoard ? SHARE_OF(hoard, hoard) : NULL;
    if (!share || --share->connections)
        return;
    tree_remove(&shares, &share->link);
    free(share);
}
