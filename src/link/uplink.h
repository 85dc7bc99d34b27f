/* A host's one link to the leading server, kept up for as long as the daemon runs.
 *
 * Each server is dialled on its own schedule, so one that hangs delays no other, and only the
 * leader answers a greeting. A link that falls silent is kept while the servers are dialled again:
 * a leader that is merely busy then loses no host, and one that has been replaced loses them all.
 */
#pragma once

#include "link/tls.h"
#include "link/tunnel.h"
#include "model/trust.h"

struct uplink;

struct uplink_handler {
    /* `link` is the uplink's, until on_down. Any of these may be NULL. */
    void (*on_up)(struct uplink *uplink, struct link *link);
    void (*on_frame)(struct link *link, const struct frame *frame);
    void (*on_down)(struct uplink *uplink, struct link *link);
    void (*on_certificate)(struct uplink *uplink, const char *text, X509 *authority);
    /* Dialling goes on regardless. A server of another authority is ERR_PROTOCOL. */
    void (*on_refused)(struct uplink *uplink, const struct error *why);
};

/* Set the first group, which is only lent and may change at any time; the rest starts as zeros. */
struct uplink {
    uv_loop_t *loop;
    const struct uplink_handler *handler;
    bool forks; /* see link/aside.h */
    SSL_CTX *context;
    const char *pin;
    struct greeting greeting;

    struct {
        VEC_FIELDS(struct dialer *);
    } dialers;
    struct link *link; /* NULL while no server is reached */
    struct tunnel tunnel;
    uv_timer_t watch;
    size_t received;
    int quiet_ticks;
    int pinged_at; /* the quiet tick; 0 if no ping is unanswered */
    uint64_t changed_at;
};

/* Each address has passed address_split(). It may follow uplink_stop(). */
void uplink_start(struct uplink *uplink, const struct strings *servers);
void uplink_stop(struct uplink *uplink);

/* Takes over a command's connection: relays it, or turns it away if no server is reached. */
void uplink_relay(struct uplink *uplink, int fd, const struct identity *caller);
