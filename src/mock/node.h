/* One mock node: an agent's ledger between a connection and some actors. */
#pragma once

#include "link/link.h"
#include "mock/actor.h"

/* What all the nodes share. */
struct mock_site {
    uv_loop_t loop;
    char *home;
    bool is_remote; /* then no values are fetched */
    struct host_facts facts;
};

struct mock_node {
    struct mock_site *site;
    char *name;
    int64_t phase; /* in thousandths: where its beat falls among those of the others */
    struct link *link;
    struct ledger ledger;
    struct actors actors;
    uv_timer_t beat;
    struct checkup checkup;
    char *hooks_hash;
    char *values;  /* the set that it fetched last */
    bool has_left; /* the server told it to */
};

void mock_node_open(struct mock_node *node, struct mock_site *site, int64_t number);
/* Its link must be closed, and the loop run once more before the node's memory goes. */
void mock_node_close(struct mock_node *node);

/* It says HELLO on a link that it is then lent, until mock_node_disconnect(). */
void mock_node_connect(struct mock_node *node, struct link *link);
void mock_node_hear(struct mock_node *node, const struct frame *frame);
void mock_node_disconnect(struct mock_node *node);
