/* An agent whose server is on another host: its key and certificate, and its link. */
#pragma once

#include "agent/epoch.h"
#include "agent/relay.h"
#include "link/uplink.h"

/* Set the first group; the rest starts as zeros. */
struct joining {
    struct strings servers;
    char *token;
    char *token_file;
    const struct site *site;
    void (*on_up)(struct link *link);
    /* Gets the link's frames, and hears when it has gone. The link's owner is not the agent. */
    const struct link_handler *handler;
    /* The agent should exit. */
    void (*on_refused)(uv_loop_t *loop, const struct error *why);

    char *folder;
    struct keypair own;
    char *pin;
    bool certified;     /* by the pinned authority, though perhaps no longer */
    uint64_t misled_at; /* when it first met a server of another */
    struct epoch epoch; /* of a server on this host too */
    struct uplink uplink;
    struct relay relay;
};

/* Reads or makes its key, and opens the host's socket. */
bool join_open(struct joining *joining, uv_loop_t *loop, struct error *err);
void join_connect(struct joining *joining);
/* The loop must then run once more, before join_free(). */
void join_close(struct joining *joining);
void join_free(struct joining *joining);
