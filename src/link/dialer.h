/* Tries one server again and again, for an uplink. */
#pragma once

#include "link/aside.h"
#include "link/uplink.h"
#include "model/request.h"

struct dialer {
    struct uplink *uplink; /* NULL once it is closed */
    char *address;
    char *host;
    int port;
    bool wanted;
    uv_timer_t timer; /* until the next try, or the end of this one */
    struct aside lookup;
    struct link *link;
    uint64_t tries;
    uint64_t pause_ms;
    char *fault; /* why the last try failed */
};

struct dialer *dialer_new(struct uplink *uplink, const char *address);
void dialer_close(struct dialer *dialer);

/* Starts or stops trying. */
void dialer_want(struct dialer *dialer, bool wanted);
/* Cuts a long pause short, since someone is waiting. */
void dialer_hurry(struct dialer *dialer);

/* The uplink's part: it takes over the link. */
void uplink_welcome(struct uplink *uplink, struct link *link, const char *address,
                    const struct reply *welcome);
