/* Other hosts' links. Each starts as a stranger, which may send one greeting and nothing else. It
 * is admitted by its certificate or by a token, and stays while its key is good and it is heard. */
#pragma once

#include "link/tunnel.h"
#include "server/peers.h"

enum { HOST_TICK_MS = 250 };

enum host_stage {
    HOST_STRANGER,
    HOST_CLAIMANT, /* it has a good token, but another host is connected under its name */
    HOST_REFUSED,
    HOST_AGENT,
    HOST_STANDBY,
};

struct host {
    struct peer *peer;
    enum host_stage stage;
    char address[INET6_ADDRSTRLEN];
    int fellows;                /* the strangers from its address; 0 once it is none itself */
    struct trust_request claim; /* who it is, or says that it is */
    struct tunnel tunnel;
    int ticks; /* since it came, or once it is admitted since it was last heard */
    size_t received;
    int64_t rival;         /* a claimant's: the link that has its name, */
    size_t rival_received; /* and how much had come from that */
};

void host_new(struct peer *peer, const char *address);
void host_close_channels(struct host *host);
void host_free(struct host *host);

/* Whether the frame is for host_take(), and is not one that an agent on this host might send. */
bool host_wants(const struct host *host, const struct frame *frame);
bool host_take(struct host *host, const struct frame *frame, struct error *err);
/* `renewals` is how many more certificates may be signed in this tick. */
void host_tick(struct host *host, int *renewals);

/* Closes each link whose key has been revoked or replaced. */
void join_cut_disowned(const struct daemon *daemon);
/* Handles a command's REQUEST_TRUST. */
void join_request(struct peer *peer, struct request *request);
/* Puts a request of the server's own to the core. The reply goes to `link`. */
void join_ask_core(struct daemon *daemon, int64_t link, const struct trust_request *ask);

/* A tunnel's `accept`. */
int relay_accept(struct tunnel *tunnel, const struct identity *caller);
