/* An agent's decisions: which runs it remembers, what each order and each shepherd's news leads to,
 * and what it reports. It does no I/O, so that a simulation can drive it with fake shepherds.
 *
 *   LAUNCH -> running -> ended -> FORGET
 *                 \-> being swept -/          (its shepherd died without a result)
 *
 * A run starts at most once, provided that the driver keeps two promises: a shepherd marks its part
 * as started before the script can run, and the mark stays until `erase`. */
#pragma once

#include "model/order.h"

/* What the driver finds when it looks at a part. */
enum finding {
    FOUND_UNSTARTED, /* no shepherd and no mark: nothing ran, and nothing will */
    FOUND_LIVE,      /* a shepherd is at work */
    FOUND_ENDED,     /* no shepherd, and a result */
    FOUND_ABANDONED, /* no shepherd, a mark, and no result */
};

/* None of these may call back into the ledger. Of `part`, only job_id and run matter. */
struct ledger_actions {
    /* Starts a shepherd. After a failure, nothing of the job has run. */
    bool (*launch)(void *driver, const struct order *order, struct error *err);
    void (*steer)(void *driver, const struct part_status *part, const struct steering *steering);
    /* Starts a shepherd that only clears away what a lost one left, and ends with NODE_FAILED. */
    bool (*sweep)(void *driver, const struct part_status *part, struct error *err);
    /* Makes a result survive a power cut. */
    void (*sync)(void *driver, const struct part_status *part);
    void (*erase)(void *driver, const struct part_status *part);
    /* The report has its kind and parts; the driver adds the rest. */
    void (*send)(void *driver, struct report *report);
    /* Drops the connection, so that the next one opens with a new HELLO. */
    void (*hang_up)(void *driver);
    void (*order_step)(void *driver, const struct part_status *part, const struct step_order *step);
};

struct ledger_entry {
    struct part_status status;
    bool adopted; /* launched by an earlier agent */
    bool news;    /* changed since it was last reported */
    bool synced;
    int sweeps;
    bool is_sweep_owed; /* the last could not be started, or many have died */
};

/* Set `actions` and `driver`; the rest starts as zeros. */
struct ledger {
    const struct ledger_actions *actions;
    void *driver;
    bool connected;
    struct {
        VEC_FIELDS(struct ledger_entry);
    } entries;
    struct hook_results unsent; /* for the next report; only the latest while the server is away */
};

void ledger_free(struct ledger *ledger);

/* Before the first connection, once for each part that an earlier agent left. `status` is the
 * result if there is one, and otherwise has job_id, run, slots and mem. */
void ledger_recover(struct ledger *ledger, const struct part_status *status, enum finding finding);

/* Sends the HELLO. */
void ledger_connect(struct ledger *ledger);
void ledger_disconnect(struct ledger *ledger);
/* LAUNCH, STEER, STEP, FORGET and HANG_UP. LEAVE is for the driver. */
void ledger_obey(struct ledger *ledger, const struct order *order);

/* A live shepherd has told its status, as each must to every new agent. Whatever the server may be
 * waiting for is reported at once, and usage with the next report. */
void ledger_progress(struct ledger *ledger, const struct part_status *status);
/* A shepherd has gone. `status` is as for ledger_recover(). */
void ledger_part_over(struct ledger *ledger, const struct part_status *status,
                      enum finding finding);
/* A hook with no job has run. The result goes with the next report. */
void ledger_add_result(struct ledger *ledger, const struct hook_result *result);
/* Sends a STATUS with whatever is new. Call it now and then while parts are live: it also retries
 * sweepers that are owed. */
void ledger_report(struct ledger *ledger);

/* How many parts have not ended. */
size_t ledger_live(const struct ledger *ledger);
