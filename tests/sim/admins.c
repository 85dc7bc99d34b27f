/* The site's configuration: as it is set up, as it is changed under running jobs, and as it is put
 * right once the storm is over. */

#include <stdlib.h>
#include <string.h>

#include "../change_line.h"
#include "core/jobs.h"
#include "world.h"

#define MIDDLE \
    "create queue middle queue_type=execution enabled=1 started=1 preempt_tier=2 kill_delay=1"
#define LICENCE "create resource licence type=long flag=q"
#define LICENCES "set server resources_available.licence=2"
#define GPUS_OF_ALL "set node n1,n2,n3 gpus=2"

static const char *const site[] = {
    "set sched checkpoint_action=signal preempt_timeout=L=3,S=3,G=3,C=3,R=9",
    "set sched preempt_prio=express_queue,normal_jobs,server_softlimits",
    "set server stagein_retry=2",
    "set queue workq kill_delay=2",
    MIDDLE,
    "create queue express queue_type=execution enabled=1 started=1 preempt_tier=2 priority=150",
    LICENCE,
    LICENCES,
};

static const char *const accounts[] = {
    "create qos high priority=5 preempt=normal",
    "create account lab qos=normal,high",
    "create account sub parent=lab",
    "create account lab/root,lab/ada,sub/bob",
};

static const char *const patiences[] = {
    [PATIENT] = "set server node_fail_requeue=0",
    [IMPATIENT] = "set server node_timeout=2 node_fail_requeue=4",
    [FENCING] = ("set server node_timeout=2 node_fail_requeue=4 node_fence_program=/off "
                 "node_fence_required=true"),
};
_Static_assert(FAIL_REQUEUE == 4, "it is spelt out above");

static const char *const limits[] = {
    "set server max_run=[u:PBS_GENERIC=2]",      "set server max_run_res.ncpus=[o:PBS_ALL=8]",
    "set server max_run_soft=[u:PBS_GENERIC=1]", "set server max_run",
    "set queue workq max_run=[o:PBS_ALL=2]",     "set account lab grp_jobs=2",
    "set account lab grp_tres.ncpus=8",          "set account sub grp_jobs=1",
    "set account lab grp_jobs grp_tres.ncpus",   "set qos high max_jobs_per_user=1",
    "set qos normal grp_tres.ncpus=6",
};

static const char *const yieldings[] = {
    "set sched preempt_exempt_time=2",
    "set sched preempt_exempt_time=0",
    "set queue workq preempt_grace=2",
    "set queue workq preempt_grace=0",
    "set server restrict_res_to_release_on_suspend=ncpus",
    "set server restrict_res_to_release_on_suspend=mem",
    "set server restrict_res_to_release_on_suspend=licence",
    "set server restrict_res_to_release_on_suspend=mem,licence",
};

static const char *const tunings[] = {
    "set sched policy=easy",
    "set sched policy=fcfs",
    "set sched policy=responsive",
    "set sched fairshare_weight=100",
    "set sched max_starve=5",
    "set server backfill_depth=1",
    "set server backfill_depth=3",
    "set server job_sort_formula=ncpus",
    "set server scheduling=false",
    "set server scheduling=true",
    "set server scheduling=true",
    "set queue express started=false",
    "set queue express started=true",
    "set server health_check_program=/check",
    "set server health_check_program",
    "set node n1 offline=true",
    "set node n2 offline=true",
    "set node n3 halted=true",
    "set node n1,n2,n3 offline=false halted=false",
    "set node n1,n2,n3 offline=false halted=false",
};

static const char *const reshapings[] = {
    "delete node n2",
    "delete node n3",
    "delete queue middle",
    MIDDLE,
    "delete resource licence",
    LICENCE,
    LICENCES,
    "set server resources_available.licence=1",
    "set node n1 resources_available.ncpus=2",
    "set node n2 resources_available.mem=4b",
    "set node n3 reserved_cpus=1",
    "set node n1 resources_available.ncpus",
    "set node n1 gpus=1",
    "set node n2 gpus=none",
    GPUS_OF_ALL,
    "set queue middle nodes=n1,n2",
    "set queue middle preempt_tier=0",
    "delete account sub/bob",
    "create account sub/bob",
    "set account sub parent=root",
    "set account lab qos=normal",
    "delete qos high",
    "create qos high priority=5 preempt=normal",
};

static const char *const repairs[] = {
    "set server scheduling=true max_run max_run_res.ncpus max_run_soft",
    LICENCE,
    LICENCES,
    "set queue workq max_run",
    "set queue express started=true",
    "set queue middle nodes",
    "set node n1,n2,n3 resources_available.ncpus resources_available.mem reserved_cpus gpus=2",
    "set account lab,sub grp_jobs grp_tres.ncpus",
    "create qos high",
    "set account lab qos=normal,high",
    "set qos normal grp_tres.ncpus",
};

/* Past the network, so that nothing can come between two of them. Frees the request. */
static void ask_at_once(struct world *world, struct request *request)
{
    server_request(world->leader, (struct event){EVENT_REQUEST, world->now, INT64_MAX, &as_root},
                   request);
    object_free(&request_schema, request);
}

static struct request request_of(enum request_kind kind)
{
    struct request request;
    object_init(&request_schema, &request);
    request.kind = kind;
    return request;
}

static void configure_at_once(struct world *world, const char *line)
{
    struct request request = request_of(REQUEST_CONFIGURE);
    read_change(line, &request.change);
    ask_at_once(world, &request);
}

static void draw_hooks_at_once(struct world *world)
{
    for (int64_t count = world_pick(world, 8); count >= 0; count--) {
        struct request request = request_of(REQUEST_CHANGE_HOOK);
        hooking_draw_change(world, &request.hook);
        ask_at_once(world, &request);
    }
}

static char *draw_order(struct world *world)
{
    static const char *const orders[] = {"H",   "L",  "S",   "G",    "C",  "R",  "D",
                                         "LSR", "HC", "SCR", "GCRD", "CS", "LR", "LHSGCRD"};
    return text_format("set sched preempt_order=%s", PICK(world, orders));
}

void admins_set_up(struct world *world)
{
    for (size_t i = 0; i < COUNT_OF(site); i++)
        configure_at_once(world, site[i]);
    for (size_t i = 0; world->has[WITH_ACCOUNTS] && i < COUNT_OF(accounts); i++)
        configure_at_once(world, accounts[i]);
    char *order = draw_order(world);
    configure_at_once(world, order);
    free(order);
    configure_at_once(world, patiences[world->patience]);
    configure_at_once(world, PICK(world, yieldings));
    if (world_mishap(world, 2))
        configure_at_once(world, PICK(world, limits));
    if (world->has[WITH_GPUS])
        configure_at_once(world, "create node n1,n2,n3 gpus=2");
    if (world->has[WITH_HOOKS])
        draw_hooks_at_once(world);
}

/* Unless whoever was to make it is busy. */
static void configure(struct world *world, const char *line)
{
    struct request *request = user_begin(world, REQUEST_CONFIGURE, &as_root);
    if (!request)
        return;
    world_say(world, "%s", line);
    read_change(line, &request->change);
    if (strstr(line, "halted=true"))
        world->excuses |= DISTURBED;
}

void step_reorder_methods(struct world *world)
{
    char *line = world_pick(world, 2) ? draw_order(world) : text_copy(PICK(world, yieldings));
    configure(world, line);
    free(line);
}

void step_limit(struct world *world)
{
    configure(world, PICK(world, limits));
}

void step_retune(struct world *world)
{
    configure(world, PICK(world, tunings));
}

void step_reshape(struct world *world)
{
    configure(world, PICK(world, reshapings));
}

static const char *draw_change(struct world *world, bool of_accounts)
{
    const char *line = NULL;
    for (int tries = 0; tries < 8; tries++) {
        line = world_pick(world, 2) ? PICK(world, reshapings) : PICK(world, limits);
        if (!of_accounts || strstr(line, " account ") || strstr(line, " qos "))
            break;
    }
    return line;
}

/* All are made, or none. */
void step_configure_many(struct world *world)
{
    static const enum request_kind kinds[] = {REQUEST_CONFIGURE_ALL, REQUEST_CONFIGURE_ALL,
                                              REQUEST_CONFIGURE_ACCOUNTS, REQUEST_PREVIEW_CONFIG};
    struct request *request = user_begin(world, PICK(world, kinds), &as_root);
    if (!request)
        return;
    request->dry_run = world_pick(world, 4) == 0;
    request->lenient = world_pick(world, 2);
    for (int64_t count = 2 + world_pick(world, 2); count > 0; count--) {
        const char *line = draw_change(world, request->kind == REQUEST_CONFIGURE_ACCOUNTS);
        world_say(world, "%s", line);
        read_change(line, objects_add(&config_change_schema, &request->changes));
    }
}

/* It stays closed until its server is replaced, so few storms have this. */
void step_close(struct world *world)
{
    if (world_pick(world, 4) == 0 && user_begin(world, REQUEST_CLOSE, &as_root))
        world->excuses |= DISTURBED;
}

void step_change_hook(struct world *world)
{
    struct request *request = user_begin(world, REQUEST_CHANGE_HOOK, &as_root);
    if (request)
        hooking_draw_change(world, &request->hook);
}

/* Until then, a change from the storm could still undo a repair. */
static bool has_only_agents(const struct world *world, const struct core *core)
{
    VEC_EACH (connection, &world->connections)
        if ((*connection)->user)
            return false;
    for (size_t i = 0; i < USERS; i++)
        if (world->users[i].request.kind != REQUEST_NONE)
            return false;
    return core->agents.count == NODES;
}

static bool waits_for(const struct job *job, enum request_kind kind)
{
    if (kind == REQUEST_RELINQUISH)
        return job->no_script && !job->walltime;
    return kind == REQUEST_RELEASE ? job->holds : job->run.yielding.keeper;
}

static void free_jobs(struct world *world, const struct core *core, enum request_kind kind)
{
    struct request *request = NULL;
    for (int64_t id = 1; id <= world->last_id; id++) {
        const struct job *job = &world->jobs[id].stored;
        if (!waits_for(job, kind) || job->state == JOB_FINISHED ||
            (!request && !(request = user_begin(world, kind, &as_root))))
            continue;
        request->holds = HOLD_USER | HOLD_SYSTEM;
        VEC_ADD(&request->targets)->id = id;
    }
}

/* It asks for nothing that is not needed, since any change would wake a scheduler that had wrongly
 * gone to sleep. */
void step_clear_the_way(struct world *world)
{
    const struct core *core = world_core(world);
    if (!core || !has_only_agents(world, core))
        return;
    if (core->cluster.settings.closing) {
        fault_kill_server(world);
        return;
    }
    if (world->repairs < COUNT_OF(repairs)) {
        while (world->repairs < COUNT_OF(repairs))
            configure_at_once(world, repairs[world->repairs++]);
        return;
    }
    bool is_down = false;
    VEC_EACH (node, &core->cluster.nodes)
        is_down |= (*node)->node.offline || (*node)->node.halted;
    if (is_down)
        configure(world, "set node n1,n2,n3 offline=false halted=false");
    free_jobs(world, core, REQUEST_RELEASE);
    free_jobs(world, core, REQUEST_RESUME);
    free_jobs(world, core, REQUEST_RELINQUISH);
    windows_resume_rolls(world, core);
}
