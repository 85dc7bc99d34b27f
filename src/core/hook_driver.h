/* What a driver needs of the core to run the server's hooks.
 *
 * Hooks that judge a request run before the core sees it, and the request then comes with their
 * verdicts. For any other event the core emits an EFFECT_HOOK, and the driver answers with an
 * EVENT_HOOK_RAN after each hook and an EVENT_HOOKS_DONE after the last. */
#pragma once

#include "core/core.h"
#include "model/reservation.h"

/* An event on the server, with only what it has. Except for runjob, whose verdict is itself stored
 * in order, it is true only once its batch is stored. */
struct occasion {
    enum hook_event event;
    const char *hook; /* periodic: the one to run */
    const struct identity *requestor;
    const struct job *job;
    struct nodes nodes; /* periodic: all; modifyvnode: the node, and then as it was */
    const struct reservation *reservation;
    const struct config_change *change;
};

struct verdicts {
    /* A submit has one, whose edits are already in the request, and `asked` is the job without
     * them. Other requests have one for each target. */
    struct hook_results results;
    const struct job *asked;
    struct ints spared; /* in a cancel: the jobs and tasks whose preterm hooks refused */
};

const struct hooks *core_hooks(const struct core *core);
const struct settings *core_settings(const struct core *core);
const struct resource_defs *core_resources(const struct core *core);
/* Appends shallow copies of the nodes: all, or the one of that name. */
void core_nodes(const struct core *core, const char *name, struct nodes *nodes);
/* NULL unless it is unfinished and the caller may change it. An array stands for its tasks, unless
 * the target names just one, which is a job by now. */
const struct job *core_job_of(const struct core *core, const struct identity *caller,
                              const struct job_ref *target);
/* By its queue or its label; NULL if there is none. */
const struct reservation *core_reservation(const struct core *core, const char *name);
/* Whether the request has been carried out before. */
bool core_has_receipt(const struct core *core, const struct identity *caller,
                      const struct request *request);
/* Root and the cluster's owner, who alone manage hooks. */
bool core_is_admin(const struct core *core, const struct identity *caller);

/* If so, the event that brings it needs its job in `history`, should that have finished. */
bool hook_result_makes_history(const struct hook_result *result);
/* How the requestor is told of a result that does not accept. False. */
bool hook_refusal(const struct hook_result *result, struct error *err);
