/* The agent's side of its shepherds: starting them, finding them again after a restart, steering
 * them, and telling the ledger what they say and when they go. */
#pragma once

#include <uv.h>

#include "agent/ledger.h"
#include "agent/site.h"
#include "agent/spare.h"

struct herd {
    uv_loop_t *loop;
    const struct site *site;
    struct ledger *ledger;
    struct {
        VEC_FIELDS(struct leash *);
    } leashes;
    struct spares spares;
};

/* Gives the ledger every part that an earlier agent left. */
bool herd_recover(struct herd *herd, struct error *err);
/* Lets go of the shepherds, which carry on. The loop must then run once more. */
void herd_release(struct herd *herd);

/* After a change to the hooks: no shepherd that was forked before it takes another part. */
void herd_renew(struct herd *herd);

/* At each heartbeat. Returns a job whose shepherd has read nothing for four node_timeouts, or
 * 0. A shepherd gives its own waits a deadline, but cannot give one to a system call. */
int64_t herd_call_roll(struct herd *herd);

/* Removes a job's checkpoints, in the background. */
void herd_discard(const struct herd *herd, const struct job *job);

/* These do what struct ledger_actions describes. */
bool herd_launch(struct herd *herd, const struct order *order, struct error *err);
void herd_steer(struct herd *herd, const struct part_status *part, const struct steering *steering);
void herd_order_step(struct herd *herd, const struct part_status *part,
                     const struct step_order *step);
bool herd_sweep(struct herd *herd, const struct part_status *part, struct error *err);
