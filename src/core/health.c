#include "core/health.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/units.h"
#include "core/nodes.h"

/* Firmware and kernels keep a little more or less memory for themselves. */
enum { MEM_SLACK_PERCENT = 3, MOST_LAUNCH_FAILURES = 3 };

static const char *program_for(const struct core *core, const struct node *node)
{
    return node && node->facts.login ? NULL : core->cluster.settings.nodes.health_check_program;
}

/* Shallow. With NULL, what is the same for every node. */
static struct checkup checkup_for(const struct core *core, const struct node *node)
{
    const struct node_policy *policy = &core->cluster.settings.nodes;
    int64_t timeout = node_policy_timeout(policy);
    struct checkup checkup = {timeout == USUAL_NODE_TIMEOUT ? 0 : timeout,
                              (char *)program_for(core, node), .gpus = node ? node->gpus : NULL};
    if (checkup.program) {
        checkup.interval = policy->health_check_interval;
        checkup.limit = policy->health_check_timeout;
    }
    return checkup;
}

static void brief(struct core *core, const struct live_node *node, bool again)
{
    struct order order;
    object_init(&order_schema, &order);
    order.kind = ORDER_CHECKUP;
    order.checkup = checkup_for(core, &node->node);
    order.checkup.again = again;
    node_order(core, node, &order, NULL);
}

/* An agent cannot be late for a beat that it has not yet been asked for. */
void health_follow_settings(struct core *core)
{
    struct checkup checkup = checkup_for(core, NULL);
    if (object_compare(&checkup_schema, &checkup, &core->checkup) == 0)
        return;
    bool has_new_pace = checkup.timeout != core->checkup.timeout;
    object_free(&checkup_schema, &core->checkup);
    object_copy(&checkup_schema, &core->checkup, &checkup);
    VEC_EACH (node, &core->cluster.nodes) {
        if (has_new_pace && (*node)->link)
            (*node)->node.seen.silence = 0;
        brief(core, *node, false);
    }
}

static void drain(struct core *core, struct live_node *live, enum drainer by, const char *why)
{
    struct node *node = &live->node;
    bool is_own = node_drainer(node) == by;
    if (is_own ? text_equal(node->comment, why) : node->offline || node->halted)
        return;
    core_log(core, "node %s is drained by %s: %s", node->name, drainer_phrases[by], why);
    if (!is_own) {
        text_set(&node->former_comment, node->comment);
        text_set(&node->changed_by, drainer_words[by]);
        node->changed_at = node->state_changed = core->now;
    }
    node->offline = true;
    node->drainer = by;
    text_set(&node->comment, why);
    node_changed(core, live);
}

static void undrain(struct core *core, struct live_node *live, enum drainer by)
{
    struct node *node = &live->node;
    if (node_drainer(node) != by)
        return;
    core_log(core, "node %s passes %s again", node->name, drainer_phrases[by]);
    text_set(&node->comment, node->former_comment);
    text_set(&node->former_comment, NULL);
    node->offline = false;
    node->drainer = DRAINER_NONE;
    node->changed_at = node->state_changed = core->now;
    node_changed(core, live);
}

static void learn_hardware(struct core *core, struct node *node, const struct vitals *vitals)
{
    int64_t gpus = (int64_t)node->facts.topology.gpus.count;
    if (vitals->mem <= node->known_mem && gpus <= node->known_gpus)
        return;
    node->known_mem = MAX_OF(node->known_mem, vitals->mem);
    node->known_gpus = MAX_OF(node->known_gpus, gpus);
    core_save(core, RECORD_NODE, node);
}

/* Memory that the node does not offer to jobs is not missed. */
static char *find_missing(const struct node *node, const struct vitals *vitals)
{
    int64_t gpus = (int64_t)node->facts.topology.gpus.count;
    int64_t slack = node->known_mem / 100 * MEM_SLACK_PERCENT;
    if (node->facts.login || !vitals->mem)
        return NULL;
    if (vitals->mem < node->known_mem - slack && vitals->mem < node_total_mem(node) + slack)
        return text_format("Low memory: %" PRId64 " MiB, where it had %" PRId64, vitals->mem / MIB,
                           node->known_mem / MIB);
    if (vitals->gpu_fault && text_equal(node->gpus, vitals->checkup.gpus))
        return text_format("Missing GPU: %s", vitals->gpu_fault);
    if (!node->gpus && gpus < node->known_gpus)
        return text_format("Missing GPU: %" PRId64 " found, where it had %" PRId64, gpus,
                           node->known_gpus);
    return NULL;
}

void health_greet(const struct core *core, struct live_node *node)
{
    node->node.seen.unproven = program_for(core, &node->node) != NULL;
}

/* Launches that failed meanwhile are explained, and so are not held against the node. */
static void end_passing_drains(struct core *core, struct live_node *live,
                               const struct vitals *vitals)
{
    if (!vitals->disk_fault && node_drainer(&live->node) == DRAINER_DISK) {
        live->node.seen.launch_failures = 0;
        undrain(core, live, DRAINER_DISK);
    }
    if (!vitals->hung_job)
        undrain(core, live, DRAINER_HANGS);
}

static void begin_passing_drains(struct core *core, struct live_node *live,
                                 const struct vitals *vitals)
{
    if (vitals->disk_fault && !live->node.facts.login)
        drain(core, live, DRAINER_DISK, vitals->disk_fault);
    if (!vitals->hung_job)
        return;
    char *reason =
        text_format("Hung shepherd: job %" PRId64 "'s does not answer; look for a hung file system",
                    vitals->hung_job);
    drain(core, live, DRAINER_HANGS, reason);
    free(reason);
}

/* Drains end before others begin, so that one cause can take over from another. */
void health_take_vitals(struct core *core, struct live_node *live, const struct vitals *vitals)
{
    struct node *node = &live->node;
    struct checkup wanted = checkup_for(core, node);
    bool is_current = text_equal(wanted.program, vitals->checkup.program);
    bool has_verdict = !wanted.program || (is_current && vitals->checked);
    const char *fault = wanted.program && has_verdict ? vitals->fault : NULL;
    if (object_compare(&checkup_schema, &wanted, &vitals->checkup) != 0)
        brief(core, live, false);
    node->seen.clock_skew = vitals->date > 0 ? vitals->date - core->now : 0;
    node->seen.free_disk = vitals->free_disk;
    learn_hardware(core, node, vitals);
    char *missing = find_missing(node, vitals);
    if (!missing && text_equal(wanted.gpus, vitals->checkup.gpus))
        undrain(core, live, DRAINER_HARDWARE);
    if (has_verdict && !fault)
        undrain(core, live, DRAINER_HEALTH);
    end_passing_drains(core, live, vitals);
    if (missing)
        drain(core, live, DRAINER_HARDWARE, missing);
    if (fault)
        drain(core, live, DRAINER_HEALTH, fault);
    begin_passing_drains(core, live, vitals);
    if (has_verdict && node->seen.unproven != (fault || missing)) {
        node->seen.unproven = fault || missing;
        node_measure(core, live);
    }
    free(missing);
}

void health_launch_worked(struct live_node *node)
{
    node->node.seen.launch_failures = 0;
}

void health_launch_failed(struct core *core, struct live_node *node, const char *why)
{
    if (++node->node.seen.launch_failures < MOST_LAUNCH_FAILURES)
        return;
    char *reason = text_format("Launch failures: %.1000s", text_or(why, "no cause was given"));
    drain(core, node, DRAINER_LAUNCHES, reason);
    free(reason);
}

void health_kill_failed(struct core *core, struct live_node *node, int64_t job)
{
    char *reason =
        text_format("Kill task failed: the processes of job %" PRId64 " cannot be ended", job);
    undrain(core, node, DRAINER_HANGS);
    drain(core, node, DRAINER_KILLS, reason);
    free(reason);
}

static bool sets_offline(const struct config_change *change)
{
    VEC_EACH (edit, &change->edits)
        if (edit->name && strcasecmp(edit->name, "offline") == 0)
            return true;
    return false;
}

/* Whoever resumes a node that lacks hardware accepts it as it is. */
static void resume(struct core *core, const struct live_node *live, struct node *draft)
{
    enum drainer drainer = node_drainer(&live->node);
    if (drainer && text_equal(draft->comment, live->node.comment))
        text_set(&draft->comment, draft->former_comment);
    if (drainer == DRAINER_HARDWARE)
        draft->known_mem = draft->known_gpus = 0;
    draft->seen.launch_failures = 0;
    draft->seen.unproven |= program_for(core, draft) != NULL;
    if (draft->seen.unproven)
        brief(core, live, true);
}

bool health_review_draft(const struct call *call, const struct live_node *node, struct node *draft)
{
    const struct node *old = &node->node;
    bool is_resumed = (old->offline || old->halted) && !draft->offline && !draft->halted;
    bool has_say = sets_offline(&call->request->change) || draft->halted != old->halted ||
                   !text_equal(draft->comment, old->comment);
    if (is_resumed)
        resume(call->core, node, draft);
    if (!has_say)
        return false;
    draft->drainer = DRAINER_NONE;
    text_set(&draft->former_comment, NULL);
    return node_drainer(old) != DRAINER_NONE;
}
