/* One connection to the server: a command, here or relayed, or another daemon. */
#pragma once

#include "link/link.h"
#include "server/daemon.h"

struct peer {
    struct tree_link by_id;
    int64_t id;
    struct daemon *daemon;
    struct link *link;
    struct identity identity;
    bool is_agent;
    bool may_be_tied;  /* to a step or a job, so the core must hear of its end */
    int64_t awaited;   /* the job that it last waited for */
    int64_t relay;     /* the peer whose link carries it; 0 if it is on this host */
    struct host *host; /* if it came to the port: see server/join.h */
};

#define PEER_OF(link) CONTAINER_OF(link, struct peer, by_id)

extern const struct link_handler peer_handler;

void peers_init(struct daemon *daemon);
/* The caller gives it a link that has `peer_handler`, and the peer as its owner. */
struct peer *peer_new(struct daemon *daemon);
/* NULL if it has gone. */
struct peer *peer_find(const struct daemon *daemon, int64_t id);
/* Takes over a command's connection. */
void peers_adopt(struct daemon *daemon, int fd, const struct identity *caller, int64_t relay);
