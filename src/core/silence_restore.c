/* After a restore, agents may know jobs and runs that the store does not. So no id is given out and
 * no job starts until they have all said what they have. A restore marks the nodes by removing
 * their incarnations. */

#include "core/silence.h"

#include "core/jobs.h"
#include "core/nodes.h"

/* Agents dial at least every 3 seconds, and commands retry for 15. */
enum { LONGEST_WAIT = 10 };
/* So that one node's word cannot use up the ids. */
enum { LONGEST_SKIP = 10000000 };

#define GIVEN_UP "unknown"

bool node_is_awaited(const struct node *node)
{
    return node->facts.cpus && !node->facts.incarnation;
}

static bool awaits_any(const struct core *core)
{
    VEC_EACH (node, &core->cluster.nodes)
        if (node_is_awaited(&(*node)->node))
            return true;
    return false;
}

static void skip_known(struct core *core, int64_t id, int64_t run)
{
    struct live_job *job = job_find(core, id);
    if (id > core->last_job_id && id - core->last_job_id <= LONGEST_SKIP)
        core->last_job_id = id;
    if (job && job->job.state == JOB_PENDING && job->job.run.number < run && run <= LONGEST_SKIP) {
        job->job.run.number = run;
        job_changed(core, job);
    }
}

/* A node that joined after the backup is new to the store. */
void silence_skip_known(struct core *core, const struct node *node, const struct report *hello)
{
    if (node->facts.incarnation && !text_equal(node->facts.incarnation, GIVEN_UP))
        return;
    VEC_EACH (status, &hello->parts)
        skip_known(core, status->job_id, status->run);
}

/* Or every later server would wait for it too. */
static void stop_awaiting(struct core *core, struct node *node)
{
    core_log(core, "node %s has not reported since the restore; going on without it", node->name);
    node->facts.incarnation = text_copy(GIVEN_UP);
    core_save(core, RECORD_NODE, node);
}

void silence_review_restore(struct core *core)
{
    if (!core->awaits_agents ||
        (core->now < core->cluster.settings.started + LONGEST_WAIT && awaits_any(core)))
        return;
    VEC_EACH (each, &core->cluster.nodes) {
        struct node *node = &(*each)->node;
        if (node_is_awaited(node))
            stop_awaiting(core, node);
        /* A job may have been requeued since a later run of it was reported. */
        VEC_EACH (tenant, &node->tenants)
            skip_known(core, tenant->job, tenant->run);
    }
    core->awaits_agents = false;
    core->needs_pass = true;
}
