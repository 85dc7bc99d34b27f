/* The names of callers' users and groups. A name service can be slow, so they are looked up off the
 * loop, and remembered for a while. */
#pragma once

#include <uv.h>

#include "base/tree.h"
#include "model/job.h"

struct names {
    uv_loop_t *loop;
    const char *host;
    bool forks; /* see link/aside.h */
    struct tree known;
};

/* A connection that waits to learn whose it is. */
struct asker {
    void (*on_named)(void *context, int fd, const struct identity *identity);
    void *context;
    int fd;
    void (*on_turned_away)(void *context); /* in place of on_named; may be NULL */
};

void names_init(struct names *names);
/* Call once the loop has ended. */
void names_free(struct names *names);

/* Answers at once if it can. An id with no name is given its number as one. While the name service
 * is slow or fails, its last answer stands, and a stranger is told to try again. */
void names_ask(struct names *names, int64_t uid, int64_t gid, struct asker asker);
/* For an identity that on_named is given: its gid if its user is in that group here, and otherwise
 * the user's primary one. */
int64_t names_rightful_gid(const struct identity *named);
