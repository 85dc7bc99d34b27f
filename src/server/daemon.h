/* The running server's parts, and its connections: commands and agents. */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <uv.h>

#include "link/names.h"
#include "server/engine.h"
#include "server/lane.h"

struct daemon {
    char *home;
    char *store_folder;
    char *location; /* of the store; it may hold a password */
    char host[HOST_NAME_MAX + 1];
    const char *listen; /* ADDR:PORT, or NULL */
    bool is_system;     /* it runs as the folder's system user: see base/system_user.h */
    bool closing;
    bool has_failed;

    uv_loop_t loop;
    uv_prepare_t turn;
    uv_timer_t wake;
    int64_t held_at; /* since when the engine has been holding, on the steady clock; or 0 */
    uv_signal_t signals[2];

    struct term *term;
    _Atomic int64_t epoch; /* 0 between terms */
    struct engine *engine; /* NULL between terms */
    struct error absence;  /* what commands are told meanwhile, unless there is a leader */
    struct network *network;
    struct names names;
    struct values *values;
    struct server_hooks *hooks;
    struct post *post;         /* see server/mail.h */
    struct exchange *exchange; /* see server/copy_pairs.h */
    struct tree peers;         /* by id */
    int64_t last_peer;
    struct lane lane;
};

int64_t daemon_now(void);
/* Whether taking in this much would eat into the reserve. */
bool daemon_disk_is_full(const struct daemon *daemon, size_t needed);

bool peers_listen(struct daemon *daemon, struct error *err);
/* An engine_driver's `send`. */
void peers_send(void *daemon, int64_t link, struct buf *frame);
/* Serves a page if one is due, and returns the milliseconds until the next is. */
int64_t peers_serve_listing(struct daemon *daemon);
/* Reads on from a command that was paused, if it is still there. */
void peers_resume(struct daemon *daemon, int64_t link);
void peers_close_all(struct daemon *daemon);
