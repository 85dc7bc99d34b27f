#include "core/claim.h"

#include <inttypes.h>

#include "core/array.h"
#include "core/jobs.h"
#include "core/restore.h"
#include "core/run.h"
#include "core/tenants.h"
#include "core/yield.h"
#include "sched/explain.h"
#include "sched/line.h"
#include "sched/policy.h"
#include "sched/reserved.h"
#include "sched/reserved_room.h"
#include "sched/standing.h"
#include "sched/victims.h"

/* A claim has got as far as the least of what it waits for. */
enum progress { LOST, WAITING, READY };

static void lift(struct core *core, struct live_job *job)
{
    if (!job->has_claim)
        return;
    job->has_claim = false;
    roster_set(&core->claimants, job, false);
    VEC_EACH (part, &job->job.claim.parts)
        node_vacate(core, cluster_node(&core->cluster, part->node), job->job.id, 0);
}

void claim_drop(struct core *core, struct live_job *job)
{
    lift(core, job);
    object_free(&claim_schema, &job->job.claim);
}

void claim_file(struct core *core, struct live_job *job)
{
    const struct job *record = &job->job;
    bool will_retry = record->state == JOB_ENDING && record->run.outcome == OUTCOME_START_FAILED;
    if (record->claim.parts.count == 0 || record->state == JOB_RUNNING)
        return;
    if (record->state != JOB_PENDING && !will_retry) {
        claim_drop(core, job);
    } else if (!job->has_claim) {
        int64_t end = core->now + policy_duration(&core->cluster, record);
        job->has_claim = true;
        roster_set(&core->claimants, job, true);
        VEC_EACH (part, &record->claim.parts)
            node_admit_part(core, job, 0, part, end);
    }
}

void claim_make(void *context, struct live_job *job, struct claim *claim)
{
    struct core *core = context;
    if (job_is_array(&job->job))
        job = array_split_next(core, job);
    job->job.claim = *claim;
    job->job.claim.made = core->now;
    job->claim_tried = core->releases;
    text_set(&job->job.queue, claim->queue);
    job_changed(core, job);
    core->claims_made++;
    VEC_EACH (victim, &claim->victims) {
        struct live_job *live = job_find(core, victim->job);
        bool is_leaving = method_evicts(victim->method) && live->job.run.yielding.eviction;
        if (live->job.state == JOB_RUNNING && !is_leaving)
            yield_to(core, live, victim->method, job);
    }
}

void claim_mark_stale(struct core *core, struct live_job *job)
{
    if (job->job.claim.parts.count == 0 || job->job.claim.is_stale)
        return;
    job->job.claim.is_stale = core->needs_pass = true;
    job_touch(core, job);
}

void claims_reconsider(struct core *core, const struct live_node *node)
{
    if (!node) {
        roster_each(core, &core->claimants, claim_mark_stale);
        return;
    }
    VEC_EACH (index, &node->tangled)
        if (node->node.tenants.items[*index].run == 0)
            claim_mark_stale(core, node->lodgers.items[*index].job);
}

/* NULL once that run is over. */
static struct live_job *find_run(const struct core *core, const struct victim *victim)
{
    struct live_job *job = job_find(core, victim->job);
    bool is_on = job && job->job.run.number == victim->run && job->job.run.parts.count &&
                 job->job.state != JOB_FINISHED;
    return is_on ? job : NULL;
}

static void mark_victims(struct core *core, struct live_job *job)
{
    VEC_EACH (victim, &job->job.claim.victims) {
        struct live_job *live = find_run(core, victim);
        if (!live)
            continue;
        live->must_leave =
            (live->awaited == core->round && live->must_leave) || method_evicts(victim->method);
        live->awaited = core->round;
        restore_rouse(core, live);
    }
}

void claims_mark_victims(struct core *core)
{
    core->round++;
    roster_each(core, &core->claimants, mark_victims);
}

/* The next of its own that frees as much. An operator's task must choose anew. */
static enum method next_method(const struct live_job *job, const struct live_job *victim,
                               enum method failed)
{
    if (job->job.intrudes)
        return METHOD_NONE;
    for (enum strength strength = method_strength(failed); strength < STRENGTHS; strength++)
        if (victim->exposure.method[strength])
            return victim->exposure.method[strength];
    return METHOD_NONE;
}

static enum progress press(struct core *core, struct live_job *job, struct victim *victim)
{
    struct live_job *live = find_run(core, victim);
    if (!live)
        return READY;
    /* An operator's task waits for nothing, but may have counted on what a suspension releases. */
    if (live->job.state == JOB_ENDING && job->job.intrudes)
        return victim->method < METHOD_SUSPEND ? READY : LOST;
    if (live->job.state == JOB_ENDING)
        return live->exposure.method[LEAVES] ? WAITING : LOST;
    const struct yielding *yielding = &live->job.run.yielding;
    if (yielding->failed & 1U << victim->method) {
        enum method next = next_method(job, live, victim->method);
        if (!next)
            return LOST;
        victim->method = next;
        victim->lost = victims_loss(&live->job, next, core->now);
        job_changed(core, job);
    }
    bool evicts = method_evicts(victim->method);
    if (evicts ? !yielding->eviction : yielding->restraint < victim->method)
        yield_to(core, live, victim->method, job);
    return !evicts && yielding->obeyed >= victim->method ? READY : WAITING;
}

static bool has_victim(const struct claim *claim, int64_t job, int64_t run)
{
    VEC_EACH (victim, &claim->victims)
        if (victim->job == job && victim->run == run)
            return true;
    return false;
}

/* A victim that is deleted by force, or gives up a node, is there until that has cleaned up. What
 * it left before the claim was made was not counted on. */
static bool is_in_the_way(const struct job *job, const struct part *part,
                          const struct tenant *stray, int64_t since)
{
    return (since >= job->claim.made && has_victim(&job->claim, stray->job, stray->run)) ||
           spans_overlap(&stray->slots, &part->slots);
}

/* A claim is kept while its job starts, and the node may shrink before that start is tried again.
 */
static bool is_on_offer(const struct node *node, const struct part *part)
{
    struct span offered = {node->reserved_cpus, node_total_cpus(node) - 1, 1};
    return spans_within(&part->slots, &(struct spans){&offered, 1}) && part->mem <= node_mem(node);
}

static enum progress look_at_node(const struct core *core, const struct job *job,
                                  const struct part *part)
{
    const struct live_node *node = cluster_node(&core->cluster, part->node);
    enum progress progress = READY;
    if (!node->node.connected)
        return core->now < node->node.state_changed + ABSENCE_PATIENCE ? WAITING : LOST;
    if (job->intrudes)
        return READY;
    if (!node_takes_jobs(&node->node) || !is_on_offer(&node->node, part))
        return LOST;
    for (size_t i = 0; i < node->lodgers.count && progress != LOST; i++) {
        const struct lodger *lodger = &node->lodgers.items[i];
        if (!lodger->job &&
            is_in_the_way(job, part, &node->node.tenants.items[i], lodger->use->end))
            progress = core->now < lodger->use->end + core->cluster.timeouts[METHOD_DELETE]
                           ? WAITING
                           : LOST;
    }
    return progress;
}

static void give_up(struct core *core, struct live_job *job, int64_t victim, const char *why)
{
    if (why) {
        core_log(core, "job %" PRId64 " gives up its claim: %s", job->job.id, why);
        job_record(core, job,
                   (struct incident){0, INCIDENT_CLAIM_LOST, victim, .text = (char *)why});
    }
    claim_drop(core, job);
    job_changed(core, job);
}

/* For a job that has started in other room than it claimed. If that has cost work, the new room is
 * its claim, so that a start that fails is bounded and takes no more victims. Takes over `old`. */
static void move_claim(struct core *core, struct live_job *job, struct claim *old)
{
    struct claim *claim = &job->job.claim;
    VEC_EACH (victim, &old->victims) {
        const struct live_job *live = find_run(core, victim);
        if (method_evicts(victim->method) && (!live || live->job.state == JOB_ENDING))
            *VEC_ADD(&claim->victims) = *victim;
    }
    object_free(&claim_schema, old);
    if (claim->victims.count == 0)
        return;
    claim->made = core->now;
    claim->was_tried = true;
    claim->queue = text_copy(job->job.queue);
    claim->walltime = job->job.min_walltime ? job->job.walltime : 0;
    VEC_EACH (part, &job->job.run.parts)
        object_copy(&part_schema, VEC_ADD(&claim->parts), part);
    job_changed(core, job);
}

/* A claim takes free slots before its victims', so these have come free since it was made. */
static bool could_do_with_less(const struct core *core, const struct claim *claim)
{
    VEC_EACH (part, &claim->parts) {
        const struct live_node *node = cluster_node(&core->cluster, part->node);
        for (size_t i = 0; node->free_slots.count && i < node->lodgers.count; i++) {
            const struct exposure *exposure = &node->lodgers.items[i].exposure;
            if (exposure->has_notice && !exposure->is_ending &&
                spans_overlap(&node->node.tenants.items[i].slots, &part->slots))
                return true;
        }
    }
    return false;
}

/* Claims anew if that harms nobody further. Victims that it no longer names will be spared. */
static bool trim(struct core *core, struct live_job *job, const struct claim *old)
{
    struct claim claim = {0};
    bool ok =
        victims_choose(&core->cluster, job, job->shape, core->now, &claim) && claim.victims.count;
    VEC_EACH (victim, &claim.victims)
        ok = ok && (!victim->method || has_victim(old, victim->job, victim->run));
    if (ok)
        claim_make(core, job, &claim);
    else
        object_free(&claim_schema, &claim);
    return ok;
}

/* Looks with the claim lifted, and puts it back if there is no room. */
static void try_elsewhere(struct core *core, struct live_job *job)
{
    struct claim claim = job->job.claim;
    struct plan plan = {0};
    bool may_trim = could_do_with_less(core, &claim);
    lift(core, job);
    job->job.claim = (struct claim){0};
    job->claim_tried = core->releases;
    job->claim_tried_at = core->now;
    job_file(core, job);
    if (job->shape && plan_now(&core->cluster, job->shape, core->now, &plan)) {
        run_start(core, job, &plan);
        move_claim(core, job, &claim);
    } else if (job->shape && may_trim && trim(core, job, &claim)) {
        object_free(&claim_schema, &claim);
    } else {
        job->job.claim = claim;
        job_file(core, job);
    }
    placement_free(&plan.placement);
}

static void start(struct core *core, struct live_job *job)
{
    struct parts parts = {0};
    VEC_EACH (part, &job->job.claim.parts)
        object_copy(&part_schema, VEC_ADD(&parts), part);
    lift(core, job);
    job->job.claim.was_tried = true;
    run_begin(core, job, parts, job->job.claim.walltime);
}

static enum progress look_at_all(struct core *core, struct live_job *job)
{
    enum progress least = READY;
    VEC_EACH (part, &job->job.claim.parts) {
        enum progress progress = look_at_node(core, &job->job, part);
        if (progress == LOST) {
            give_up(core, job, 0, "one of its nodes cannot take it");
            return LOST;
        }
        least = MIN_OF(least, progress);
    }
    VEC_EACH (victim, &job->job.claim.victims) {
        enum progress progress = press(core, job, victim);
        if (progress == LOST) {
            give_up(core, job, victim->job, "a victim did not yield, so victims are chosen anew");
            return LOST;
        }
        least = MIN_OF(least, progress);
    }
    return least;
}

/* It was clear of reservations when it claimed, but its end moves on while it waits. */
static bool has_drifted(const struct core *core, const struct live_job *job)
{
    int64_t walltime = job->job.claim.walltime ? job->job.claim.walltime : job->job.walltime;
    return walltime && !job->job.intrudes &&
           reserved_start_before(&core->cluster, core->now + walltime) >=
               job->job.claim.made + walltime;
}

/* A claim is off its nodes while its job starts, so a reservation made then did not see it. */
static bool has_been_overtaken(const struct core *core, const struct live_job *job)
{
    if (!job->job.claim.was_tried || job->job.intrudes)
        return false;
    int64_t walltime = job->job.claim.walltime ? job->job.claim.walltime : job->job.walltime;
    struct period period = {core->now, walltime ? core->now + walltime : FOREVER};
    VEC_EACH (part, &job->job.claim.parts) {
        const struct reservation *other =
            reserved_in_the_way(&cluster_node(&core->cluster, part->node)->stock, 0, period);
        if (other && (other->maintenance || other->modified >= job->job.claim.made))
            return true;
    }
    return false;
}

/* A job that could preempt this one has first pick, or this one would start only to yield. */
static bool is_outranked(struct core *core, struct live_job *job)
{
    const struct live_job *first = line_seek(&core->cluster, NULL);
    if (!first || first->job.id == job->outranked_by || job->job.claim_spent ||
        first->rank.urgency <= standing_urgency(&core->cluster, job))
        return false;
    job->outranked_by = first->job.id;
    return true;
}

/* Lifting a wide claim is dear, so that is done once a second at most. */
static bool is_wide(const struct claim *claim)
{
    enum { WIDE = 64 };
    return claim->parts.count >= WIDE;
}

int64_t claim_next_review(const struct claim *claim, int64_t now)
{
    enum { USUAL_REVIEW = 5 };
    return now + (is_wide(claim) ? 1 : USUAL_REVIEW);
}

static bool should_look_elsewhere(const struct core *core, const struct live_job *job)
{
    return job->claim_tried != core->releases && core->cluster.settings.scheduling &&
           (!is_wide(&job->job.claim) || core->now != job->claim_tried_at);
}

/* A refusal by a hook does not delay the next try, since victims are waiting. */
static void advance(struct core *core, struct live_job *job)
{
    const struct settings *settings = &core->cluster.settings;
    if (job->job.state != JOB_PENDING)
        return;
    enum reason reason = explain_not_ready(&core->cluster, job, core->now, NULL);
    if (job->job.claim.is_stale || settings->closing || has_drifted(core, job) ||
        has_been_overtaken(core, job) || is_outranked(core, job) ||
        (reason != REASON_PREEMPTING && reason != REASON_HOOK)) {
        give_up(core, job, 0, NULL);
        return;
    }
    enum progress progress = look_at_all(core, job);
    if (progress == READY)
        start(core, job);
    else if (progress == WAITING && should_look_elsewhere(core, job))
        try_elsewhere(core, job);
}

void claims_advance(struct core *core)
{
    roster_each(core, &core->claimants, advance);
}
