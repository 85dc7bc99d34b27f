/* What a driver may read of the core, to tell hooks about it. */

#include "base/units.h"
#include "core/access.h"
#include "core/array.h"
#include "core/hook_state.h"
#include "core/jobs.h"
#include "core/receipts.h"
#include "sched/reserved.h"

const struct hooks *core_hooks(const struct core *core)
{
    return &core->hooking->hooks;
}

const struct settings *core_settings(const struct core *core)
{
    return &core->cluster.settings;
}

const struct resource_defs *core_resources(const struct core *core)
{
    return &core->cluster.resources;
}

void core_nodes(const struct core *core, const char *name, struct nodes *nodes)
{
    const struct live_node *named = name ? cluster_node(&core->cluster, name) : NULL;
    if (named)
        *VEC_ADD(nodes) = named->node;
    for (size_t i = 0; !name && i < core->cluster.nodes.count; i++)
        *VEC_ADD(nodes) = core->cluster.nodes.items[i]->node;
}

struct live_job *hooks_find_target(const struct core *core, const struct job_ref *target)
{
    struct live_job *job = job_find(core, target->id);
    int64_t index;
    bool names_one =
        job && job_is_array(&job->job) && target->tasks && number_parse(target->tasks, &index);
    struct live_job *task = names_one ? array_task(job, index) : NULL;
    return task ? task : job;
}

const struct job *core_job_of(const struct core *core, const struct identity *caller,
                              const struct job_ref *target)
{
    const struct live_job *live = hooks_find_target(core, target);
    const struct call call = {(struct core *)core, .caller = caller,
                              .role = access_role(core, caller)};
    struct error ignored;
    bool allowed =
        live && live->job.state != JOB_FINISHED && call_may_change(&call, &live->job, &ignored);
    return allowed ? &live->job : NULL;
}

const struct reservation *core_reservation(const struct core *core, const char *name)
{
    const struct live_reservation *live = name ? reserved_by_name(&core->cluster, name) : NULL;
    return live ? &live->reservation : NULL;
}

bool core_has_receipt(const struct core *core, const struct identity *caller,
                      const struct request *request)
{
    return request->key && receipt_find(core, caller->uid, request->key);
}

bool core_is_admin(const struct core *core, const struct identity *caller)
{
    return access_is_admin(core, caller);
}
