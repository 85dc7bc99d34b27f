/* What one user holds of a daemon, from all hosts together, so that none can use up its
 * descriptors, memory or time. Root and the daemon's own user have no ration, and so no limits:
 * each function takes NULL for theirs. */
#pragma once

#include "base/tree.h"
#include "model/job.h"

struct ration {
    struct tree_link link;
    int64_t uid;
    int64_t host;
    size_t references;

    size_t descriptors;
    size_t bytes;
    size_t changes; /* that are not answered yet */
    size_t frames;  /* these three count its places in fair lines */
    size_t channels;
    size_t listings;
    uint64_t turn;     /* the loop's time, */
    uint64_t spent_ns; /* and what its frames have taken in that turn */
    int64_t second;    /* likewise, for its requests */
    int64_t requests;
};

bool ration_is_exempt(int64_t uid);
/* `host` tells apart those who have one uid but are not one user; otherwise it is 0. */
struct ration *ration_get(int64_t uid, int64_t host);
struct ration *ration_keep(struct ration *ration);
void ration_release(struct ration *ration);

/* Changes one holding from `*held` bytes to `size`. False if it grew, and the ration is overfull.
 */
bool ration_hold(struct ration *ration, size_t *held, size_t size);

/* Counts a request in that second. False if there have been too many. */
bool ration_count_request(struct ration *ration, int64_t second, struct error *err);

/* How many more descriptors others than root may have, given one that has just been made. The
 * daemon has `most`, or its limit if that is lower. */
int64_t descriptors_spare(int newest, int64_t most);
/* A user may hold as many descriptors as are left, so there are always some for the next. */
bool ration_admits(const struct ration *ration, const char *user, int64_t spare, struct error *err);
