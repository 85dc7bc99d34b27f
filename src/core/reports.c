#include "core/reports.h"
#include "core/access.h"

#include <inttypes.h>

#include "base/hostlist.h"
#include "core/clock.h"
#include "core/gpus.h"
#include "core/health.h"
#include "core/hook.h"
#include "core/jobs.h"
#include "core/nodes.h"
#include "core/run.h"
#include "core/shun.h"
#include "core/silence.h"
#include "core/stage.h"
#include "core/steps.h"
#include "core/tenants.h"
#include "core/yield.h"
#include "model/value.h"

void agent_dismiss(struct core *core, int64_t link, const char *why)
{
    struct order order;
    object_init(&order_schema, &order);
    order.kind = ORDER_LEAVE;
    order.text = (char *)why;
    core_emit(core, (struct effect){EFFECT_ORDER, .object = &order, .link = link});
}

static bool ended_by_itself(enum outcome outcome)
{
    return outcome != OUTCOME_CANCELLED && outcome != OUTCOME_REQUEUED &&
           outcome != OUTCOME_NODE_FAILED && outcome != OUTCOME_PREEMPTED &&
           outcome != OUTCOME_START_FAILED;
}

static void record_script_end(struct core *core, struct run *run, const struct part_status *status)
{
    run->ended = MAX_OF(MIN_OF(status->ended ? status->ended : core->now, core->now), run->started);
    /* A job with no script has its status from its client. */
    if (status->has_status) {
        run->has_status = true;
        run->exit_code = status->exit_code;
        run->exit_signal = status->exit_signal;
    }
    text_set(&run->output, status->output);
    /* The job was over before the order to stop it came, so its own result stands. */
    bool stopped = run->outcome == OUTCOME_CANCELLED || run->outcome == OUTCOME_NODE_FAILED ||
                   (run->outcome == OUTCOME_PREEMPTED && !run->checkpointed &&
                    !status->yield_fault && status->yielded < run->yielding.serial);
    if (stopped && ended_by_itself(status->outcome) && !steps_felt_stop(core, status->job_id)) {
        text_set(&run->note, NULL);
        run->outcome = status->outcome;
        run->requeue = false;
        object_free(&identity_schema, &run->stopped_by);
    }
}

static void end_part(struct core *core, struct live_job *job, struct part *part,
                     const struct part_status *status)
{
    struct run *run = &job->job.run;
    if (status->outcome == OUTCOME_NODE_FAILED && part_is_dispensable(&job->job, part)) {
        core_log(core, "job %" PRId64 " runs on without %s", job->job.id, part->node);
        run_release(core, job, part);
        return;
    }
    if (part == run->parts.items)
        record_script_end(core, run, status);
    if (status->note && !run->note)
        text_set(&run->note, status->note);
    part->released = true;
    if (part == run->parts.items)
        yield_hear_end(core, job, status);
    if (job->job.state == JOB_RUNNING && status->outcome == OUTCOME_NODE_FAILED)
        run_fail(core, job, text_or(status->note, "its shepherd was lost"));
    else if (job->job.state == JOB_RUNNING)
        run_stop(core, job, status->outcome, NULL);
    stage_hear_end(core, job, status);
    run_release(core, job, part);
}

/* A job that has failed elsewhere too may itself be the cause. */
static void judge_start(struct core *core, struct live_node *node, struct live_job *job,
                        struct part_status *status)
{
    bool is_nodes_fault = status->outcome == OUTCOME_LAUNCH_FAILED && status->node_fault;
    if (is_nodes_fault && !shuns_other_than(core, job, node->node.name))
        health_launch_failed(core, node, status->note);
    else if (status->pid && !job->job.run.pid && status->outcome != OUTCOME_LAUNCH_FAILED)
        health_launch_worked(node);
    if (is_nodes_fault && !job->job.intrudes)
        status->outcome = OUTCOME_START_FAILED;
    if (status->outcome == OUTCOME_START_FAILED && job->job.state == JOB_RUNNING)
        shun_node(core, job, node->node.name);
}

/* `status` is a shallow copy, which is put in the server's terms. */
static void take_status(struct core *core, struct live_node *node, const struct vitals *vitals,
                        struct part_status *status)
{
    struct live_job *job = job_find(core, status->job_id);
    struct part *part = run_part(job, status->run, node);
    if (part) {
        if (part == job->job.run.parts.items)
            clock_translate(core, job, vitals, status);
        judge_start(core, node, job, status);
        /* Not worth a write of their own: the agent tells them again. */
        part->usage = status->usage;
        steps_take_status(core, job, part, status);
        hooks_take_status(core, job, part, status);
        if (status->pid && part == job->job.run.parts.items)
            job->job.run.pid = status->pid;
        node->lodgers.items[lodgers_find(node, job->job.id, status->run)].measured_mem =
            status->resident;
    }
    if (part && status->outcome == OUTCOME_NONE)
        yield_hear(core, job, part, status);
    if (status->outcome == OUTCOME_NONE && status->node_fault)
        health_kill_failed(core, node, status->job_id);
    if (status->outcome == OUTCOME_NONE)
        return;
    if (part)
        end_part(core, job, part, status);
    node_vacate(core, node, status->job_id, status->run);

    struct order order;
    object_init(&order_schema, &order);
    order.kind = ORDER_FORGET;
    order.job_id = status->job_id;
    order.run = status->run;
    node_order(core, node, &order, NULL);
}

static bool is_listed(const struct report *hello, const struct tenant *tenant)
{
    VEC_EACH (status, &hello->parts)
        if (status->job_id == tenant->job && status->run == tenant->run)
            return true;
    return false;
}

/* The server holds a place for a run that the agent does not know. */
static void settle_unknown(struct core *core, struct live_node *node, struct tenant tenant,
                           bool memory_lost)
{
    static const struct part_status lost = {
        .outcome = OUTCOME_NODE_FAILED,
        .note = (char *)"its node was restarted, or lost its state folder",
    };
    struct live_job *job = job_find(core, tenant.job);
    struct part *part = run_part(job, tenant.run, node);
    if (!part)
        node_vacate(core, node, tenant.job, tenant.run);
    else if (job->job.state == JOB_ENDING)
        run_release(core, job, part);
    else if (memory_lost)
        end_part(core, job, part, &lost);
    else if (hooks_allow_launch(core, job))
        run_order_launch(core, job, part);
}

/* Shallow copies. */
static struct resources site_counts(const struct core *core, const struct live_node *node)
{
    struct resources counts = {0};
    VEC_EACH (resource, &node->node.resources_available) {
        const struct resource_def *def =
            resource_def_named(&core->cluster.resources, resource->name);
        if (def && !def->built_in && def->flag & (RESOURCE_EACH_NODE | RESOURCE_FIRST_NODE))
            *VEC_ADD(&counts) = *resource;
    }
    return counts;
}

/* It must not end as a job's last run does, which stages files out over a later run's results. */
static void kill_superseded(struct core *core, const struct live_node *node,
                            const struct part_status *status)
{
    struct order order;
    core_log(core, "killing run %" PRId64 " of job %" PRId64 " on %s, which is no longer wanted",
             status->run, status->job_id, node->node.name);
    object_init(&order_schema, &order);
    order.kind = ORDER_STEER;
    order.job_id = status->job_id;
    order.run = status->run;
    order.steering.stop = OUTCOME_NODE_FAILED;
    node_order(core, node, &order, NULL);
}

static void settle_running(struct core *core, struct live_node *node,
                           const struct part_status *status)
{
    struct live_job *job = job_find(core, status->job_id);
    struct part *part = run_part(job, status->run, node);
    if (part) {
        run_order_steering(core, job, part);
        steps_remind(core, job, part);
        return;
    }
    if (!node_tenant(node, status->job_id, status->run)) {
        struct tenant stray = {status->job_id, status->run, status->slots,
                               spans_size(&status->slots), status->mem};
        /* Its share of the site's counted resources is not known, so none of them is free. */
        stray.resources = site_counts(core, node);
        stray.layer = MOST_NODE_CPUS; /* no run that is restrained resumes beside it */
        node_admit(core, node, &stray, NULL, core->now);
        VEC_FREE(&stray.resources);
    }
    kill_superseded(core, node, status);
}

/* The last server's clock may have differed from this one's. */
static void align_runs(struct core *core, const struct live_node *node, const struct report *hello)
{
    VEC_EACH (status, &hello->parts) {
        struct live_job *job = job_find(core, status->job_id);
        struct part *part = run_part(job, status->run, node);
        if (part && part == job->job.run.parts.items)
            clock_align(core, job, &hello->vitals, status);
    }
}

static void reconcile(struct core *core, struct live_node *node, const struct report *hello,
                      bool memory_lost)
{
    /* Backwards, since settling a tenant may remove it. */
    for (size_t i = node->node.tenants.count; i-- > 0;)
        if (i < node->node.tenants.count && node->node.tenants.items[i].run &&
            !is_listed(hello, &node->node.tenants.items[i]))
            settle_unknown(core, node, node->node.tenants.items[i], memory_lost);
    VEC_EACH (status, &hello->parts)
        if (status->outcome == OUTCOME_NONE)
            settle_running(core, node, status);
}

static struct live_node *greet(struct core *core, const struct event *event)
{
    const struct report *hello = event->report;
    const char *refusal = NULL;
    if (!access_may_be_agent(core, event->caller))
        refusal = "only the cluster's owner may run an agent";
    else if (!host_name_is_valid(hello->node) || node_of_link(core, event->link))
        refusal = "a node has one name, of letters, digits, '-', '_' and '.'";
    if (refusal) {
        agent_dismiss(core, event->link, refusal);
        return NULL;
    }
    struct live_node *node = cluster_node(&core->cluster, hello->node);
    if (!node)
        node = node_create(core, hello->node);
    /* An agent that has since died, whose HELLO was overtaken by its successor's. */
    if (event->link < node->newest_link)
        return NULL;
    bool is_first = !node->newest_link;
    node->newest_link = event->link;
    bool memory_lost = !text_equal(node->node.facts.incarnation, hello->facts.incarnation);
    bool same_size =
        node->node.facts.cpus == hello->facts.cpus && node->node.facts.mem == hello->facts.mem;
    if (is_first)
        silence_skip_known(core, &node->node, hello);
    object_free(&host_facts_schema, &node->node.facts);
    object_copy(&host_facts_schema, &node->node.facts, &hello->facts);
    health_greet(core, node);
    node_set_link(core, node, event->link);
    if (same_size)
        core_save(core, RECORD_NODE, &node->node);
    else
        node_changed(core, node);
    core_log(core, "node %s is up", node->node.name);
    if (is_first && !memory_lost)
        align_runs(core, node, hello);
    hooks_greet(core, node, hello);
    reconcile(core, node, hello, memory_lost);
    return node;
}

void on_report(struct core *core, const struct event *event)
{
    const struct report *report = event->report;
    struct error err;
    if (!object_check(&report_schema, report, &err)) {
        agent_dismiss(core, event->link, err.text);
        return;
    }
    struct live_node *node =
        report->kind == REPORT_HELLO ? greet(core, event) : node_of_link(core, event->link);
    if (!node)
        return;
    silence_break(core, node);
    health_take_vitals(core, node, &report->vitals);
    if (report->free_mem) {
        node->node.load_percent = report->load_percent;
        node->node.free_mem = report->free_mem;
    }
    hooks_take_report(core, node, event);
    VEC_EACH (told, &report->parts) {
        struct part_status status = *told;
        take_status(core, node, &report->vitals, &status);
    }
    if (report->kind == REPORT_HELLO || node->node.devices_lag)
        gpus_review(core, node);
    if (report->kind == REPORT_HELLO)
        silence_review_restore(core);
}

static void forget_waiter(struct core *core, const struct event *event)
{
    bool is_id = event->awaited > 0 && event->awaited < INT64_MAX;
    struct live_job *job = is_id ? job_find(core, event->awaited) : NULL;
    for (size_t i = job ? job->waiters.count : 0; i-- > 0;)
        if (job->waiters.items[i] == event->link)
            VEC_REMOVE(&job->waiters, i);
}

void on_hangup(struct core *core, const struct event *event)
{
    struct live_node *node = node_of_link(core, event->link);
    steps_hang_up(core, event);
    forget_waiter(core, event);
    if (node) {
        core_log(core, "node %s is down: its agent's connection closed", node->node.name);
        node_set_link(core, node, 0);
    }
}
