/* For tests of preemption: an express queue, and nodes that do as they are told. */
#pragma once

#include "rig.h"

static inline int urgent_set_up(void **state)
{
    rig_set_up(state);
    struct rig *rig = *state;
    VEC_EACH (node, &rig->core->cluster.nodes)
        (*node)->node.facts.abilities = ABILITY_LOWER;
    assert_created(rig, CONFIG_QUEUE, "express",
                   "queue_type=execution priority=200 enabled=true started=true");
    return 0;
}

#define URGENT_TEST(test) cmocka_unit_test_setup_teardown(test, urgent_set_up, rig_tear_down)

static inline void only_one_node(struct rig *rig)
{
    assert_set(rig, CONFIG_NODE, "n2,n3,n4", "offline", "true");
}

static inline void set_order(struct rig *rig, const char *order)
{
    assert_set(rig, CONFIG_SCHED, "", "preempt_order", order);
}

static inline int64_t submit_urgent(struct rig *rig, struct request request)
{
    request.job.queue = text_copy("express");
    return rig_submit(rig, request);
}

/* Each of the run's nodes gives that answer to its latest yield order. */
static inline void answer(struct rig *rig, int64_t id, struct part_status status)
{
    const struct run *run = &rig_job(rig, id)->run;
    struct strings hosts = {0};
    status.job_id = id;
    status.run = run->number;
    status.yielded = run->yielding.serial;
    run_hosts(run, &hosts);
    VEC_EACH (host, &hosts)
        rig_report(rig, *host, status);
    strings_free(&hosts);
}

static inline void obey(struct rig *rig, int64_t id)
{
    answer(rig, id, (struct part_status){.outcome = rig_job(rig, id)->run.outcome});
}

/* One letter for each job from `first` on: q, r, e or f by its state, or the letter of its method.
 */
static inline void describe_jobs(const struct rig *rig, int64_t first, struct buf *out)
{
    for (int64_t id = first; id <= rig->core->last_job_id; id++) {
        const struct job *job = rig_job(rig, id);
        const struct yielding *yielding = &job->run.yielding;
        enum method method = yielding->eviction ? yielding->eviction : yielding->restraint;
        if (job->state == JOB_RUNNING && method)
            buf_add_char(out, method_letter(method));
        else
            buf_add_char(out, "qref"[job->state]);
    }
}

#define assert_jobs(rig, expected) \
    do { \
        struct buf letters = {0}; \
        describe_jobs(rig, 1, &letters); \
        assert_built(&letters, expected); \
    } while (0)
