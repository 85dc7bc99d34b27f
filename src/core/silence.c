#include "core/silence.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/claim.h"
#include "core/clock.h"
#include "core/health.h"
#include "core/jobs.h"
#include "core/nodes.h"
#include "core/receipts.h"
#include "core/run.h"

enum { MOST_FENCES = 16, FENCE_PAUSE = 30, TIME_TO_REDIAL = 5 };

/* Of the nodes, at one tick. */
struct census {
    int64_t counted;
    int64_t silent;
    int64_t fences;
};

static const struct node_policy *policy_of(const struct core *core)
{
    return &core->cluster.settings.nodes;
}

void silence_break(const struct core *core, struct live_node *node)
{
    struct sighting *seen = &node->node.seen;
    seen->silence = 0;
    seen->heard_at = core->now;
    if (seen->fencing != FENCING_UNDER_WAY)
        seen->fencing = FENCING_NONE;
}

/* Until it has been launched and let start, it is waiting for every part. */
bool part_is_dispensable(const struct job *job, const struct part *part)
{
    const struct run *run = &job->run;
    return job->outlives_nodes && job->state == JOB_RUNNING && part != run->parts.items &&
           !run->hooks.vetting && !run->hooks.gated;
}

void silence_evict(struct core *core, struct live_node *node, const char *why)
{
    const struct tenants *tenants = &node->node.tenants;
    /* Backwards, since releasing a tenant removes it. */
    for (size_t i = tenants->count; i-- > 0;) {
        struct live_job *job = i < tenants->count ? job_find(core, tenants->items[i].job) : NULL;
        struct part *part = job ? run_part(job, tenants->items[i].run, node) : NULL;
        if (part && !node->link && part_is_dispensable(&job->job, part))
            core_log(core, "job %" PRId64 " runs on, though %s", job->job.id, why);
        else if (part && job->job.state == JOB_RUNNING)
            run_fail(core, job, why);
        if (!part || node->link)
            continue;
        struct run *run = &job->job.run;
        if (part == run->parts.items && node->node.seen.heard_at)
            run->ended = MAX_OF(node->node.seen.heard_at, run->started);
        run_release(core, job, part);
    }
}

static void give_up(struct core *core, struct live_node *node, const char *fence_note)
{
    char *why = text_format("node %s was silent for %" PRId64 " seconds%s", node->node.name,
                            node->node.seen.silence, fence_note);
    silence_evict(core, node, why);
    claims_reconsider(core, node);
    free(why);
}

/* An operator's task is no reason to fence, since it may be the one that rebooted the node. */
static bool has_runs(const struct live_node *node, bool with_tasks)
{
    for (size_t i = 0; i < node->lodgers.count; i++) {
        const struct live_job *job = node->lodgers.items[i].job;
        if (job && node->node.tenants.items[i].run && (with_tasks || !job->job.intrudes))
            return true;
    }
    return false;
}

/* The save keeps a server that has lost the lead, and so cannot write, from fencing anything. */
static void fence(struct core *core, struct live_node *node)
{
    core_log(core, "fencing node %s", node->node.name);
    node->node.seen.fencing = FENCING_UNDER_WAY;
    core_save(core, RECORD_NODE, &node->node);
    core_emit(core, (struct effect){EFFECT_FENCE, .object = node->node.name});
}

static void act_on_silence(struct core *core, struct live_node *node, struct census *census)
{
    const struct node_policy *policy = policy_of(core);
    const struct sighting *seen = &node->node.seen;
    /* However short the setting, a change of leader must cost no node its jobs. */
    int64_t patience = MAX_OF(policy->node_fail_requeue, seen->heard_at ? -1 : TIME_TO_REDIAL);
    if (!policy->node_fail_requeue || seen->silence <= patience ||
        seen->fencing == FENCING_UNDER_WAY || !has_runs(node, true))
        return;
    bool has_failed = seen->fencing == FENCING_FAILED;
    if (!policy->node_fence_program || !has_runs(node, false)) {
        give_up(core, node, "");
    } else if (has_failed && !policy->node_fence_required) {
        give_up(core, node, ", and could not be fenced");
    } else if (census->fences < MOST_FENCES &&
               (!has_failed || seen->silence >= seen->fence_after)) {
        census->fences++;
        fence(core, node);
    }
}

/* The use that its runs last reported is saved, since no more may come. */
static void mark_down(struct core *core, struct live_node *node)
{
    core_log(core, "node %s is down: it has been silent for %" PRId64 " seconds", node->node.name,
             node->node.seen.silence);
    node_hang_up(core, node);
    node_set_link(core, node, 0);
    for (size_t i = 0; i < node->lodgers.count; i++)
        if (node->lodgers.items[i].job)
            job_changed(core, node->lodgers.items[i].job);
}

/* Nobody expects to hear from a node that never joined, or that was emptied and taken out. */
static bool is_expected(const struct node *node)
{
    return node->tenants.count ||
           ((node->facts.cpus || node->facts.login) && !node->offline && !node->halted);
}

/* Nodes that are cut off together go down at different ticks, so a missed beat counts too. */
static struct census take_census(const struct core *core, int64_t timeout)
{
    struct census census = {0};
    VEC_EACH (each, &core->cluster.nodes) {
        const struct node *node = &(*each)->node;
        census.fences += node->seen.fencing == FENCING_UNDER_WAY;
        bool is_silent = !node->connected || 2 * node->seen.silence > timeout;
        if (is_silent && !is_expected(node))
            continue;
        census.counted++;
        census.silent += is_silent;
    }
    return census;
}

static void count_second(struct core *core)
{
    int64_t timeout = node_policy_timeout(policy_of(core));
    struct census census = take_census(core, timeout);
    bool is_paused = 2 * census.silent > census.counted;
    VEC_EACH (each, &core->cluster.nodes) {
        struct live_node *node = *each;
        node->node.seen.silence += node->link || !is_paused;
        if (node->link && node->node.seen.silence > timeout) {
            mark_down(core, node);
            if (is_paused)
                node->node.seen.silence = 0;
        } else if (!node->link && !is_paused) {
            act_on_silence(core, node, &census);
        }
    }
    if (is_paused != core->cluster.settings.nodes.mostly_silent && census.counted > 1)
        core_log(core, "%" PRId64 " of %" PRId64 " nodes are silent, so node_fail_requeue %s",
                 census.silent, census.counted, is_paused ? "is paused" : "counts again");
    core->cluster.settings.nodes.mostly_silent = is_paused;
}

void on_tick(struct core *core, const struct event *event)
{
    if (event->jump)
        clock_jump(core, event->jump);
    health_follow_settings(core);
    count_second(core);
    receipts_keep_up(core);
    silence_review_restore(core);
}

/* A node that came back meanwhile tells for itself what became of its runs. */
void on_fenced(struct core *core, const struct event *event)
{
    struct live_node *node = cluster_node(&core->cluster, event->node);
    if (!node || node->node.seen.fencing != FENCING_UNDER_WAY)
        return;
    struct sighting *seen = &node->node.seen;
    core_log(core, "node %s %s%s", event->node, event->fault ? "was not fenced: " : "is fenced",
             text_or(event->fault, ""));
    seen->fencing = node->link ? FENCING_NONE : event->fault ? FENCING_FAILED : FENCING_DONE;
    seen->fence_after = seen->silence + FENCE_PAUSE;
    node_measure(core, node);
    if (seen->fencing == FENCING_DONE)
        give_up(core, node, ", and was fenced");
}
