/* What people ask of the cluster, and what they may conclude from its answers. */

#include <inttypes.h>

#include "core/state.h"
#include "world.h"

enum { MOST_SUBMITS = 100 };

void users_init(struct world *world)
{
    for (size_t i = 0; i < USERS; i++)
        object_init(&request_schema, &world->users[i].request);
}

static void finish_command(struct user *user)
{
    object_free(&request_schema, &user->request);
    network_hang_up(&user->connection);
    VEC_FREE(&user->listed);
}

void users_free(struct world *world)
{
    for (size_t i = 0; i < USERS; i++)
        finish_command(&world->users[i]);
}

/* The request of a user who is free, to fill in; else NULL. */
static struct request *begin(struct world *world, enum request_kind kind)
{
    struct user *user = &world->users[world_pick(world, USERS)];
    if (user->request.kind != REQUEST_NONE)
        return NULL;
    user->request.kind = kind;
    user->request.key = text_format("key%" PRId64, ++world->commands);
    for (int64_t id = 1; id < MOST_JOBS; id++)
        if (world->jobs[id].acknowledged)
            user->last_acknowledged = id;
    return &user->request;
}

void step_retry(struct world *world)
{
    struct user *user = &world->users[world_pick(world, USERS)];
    if (user->request.kind == REQUEST_NONE || user->connection || !world->engine)
        return;
    user->connection = network_connect(world);
    user->connection->user = user;
    network_send(user->connection, FRAME_REQUEST, &user->request);
}

static void draw_demand(struct world *world, struct demand *demand)
{
    struct chunk *chunk = objects_add(&chunk_schema, &demand->chunks);
    chunk->count = 1 + world_pick(world, NODES);
    chunk->cpus = 1 + world_pick(world, NODE_CPUS);
    chunk->mem = world_pick(world, 2) ? world_pick(world, NODE_MEM + 1) : 0;
    demand->per_node = world_pick(world, 2);
    demand->exclusive = world_pick(world, 8) == 0;
    if (world_pick(world, 4) == 0)
        resources_ask(&demand->resources, "licence", "1");
}

static int64_t pick_recent(struct world *world)
{
    int64_t back = world_pick(world, 12);
    return MAX_OF(world->last_id + 1 - back, 1);
}

/* One that can never be met cancels its job, so that the cluster can empty. */
static void draw_dependency(struct world *world, struct dependencies *depend)
{
    enum dependency_kind kind = (enum dependency_kind)world_pick(world, DEPEND_SINGLETON + 1);
    int64_t id = kind == DEPEND_SINGLETON ? 0 : pick_recent(world);
    bool by_task = id && job_is_array(&world->jobs[id].stored) && world_pick(world, 3) == 0;
    int64_t task = by_task ? world_pick(world, ARRAY_TASKS) : UNSET;
    *VEC_ADD(&depend->list) = (struct dependency){kind, id, task};
    depend->cancel_on_failure = true;
}

/* Scripts are shared, to test the counting of blobs. A job's name is its script. */
void step_submit(struct world *world)
{
    struct request *request = world->submits < MOST_SUBMITS ? begin(world, REQUEST_SUBMIT) : NULL;
    if (!request)
        return;
    world->submits++;
    request->job.name = text_format("script%" PRId64, world_pick(world, 20));
    request->job.comment = text_copy(request->key);
    request->job.holds = world_pick(world, 8) == 0 ? HOLD_USER : 0;
    request->job.begin = world_pick(world, 8) == 0 ? world->now + world_pick(world, 9) : 0;
    request->job.priority = world_pick(world, 3);
    request->job.rerunnable = world_pick(world, 4) != 0;
    request->job.walltime = world_pick(world, 4) * 20;
    if (world_pick(world, 5) == 0) {
        request->job.array_indices = text_format("0-%d", ARRAY_TASKS - 1);
        request->job.array_limit = world_pick(world, 3);
    }
    while (world_pick(world, 4) == 0)
        draw_dependency(world, &request->job.depend);
    buf_add_text(&request->files.script, request->job.name);
    draw_demand(world, &request->job.demand);
    yielding_draw_job(world, &request->job);
}

void step_list(struct world *world)
{
    struct request *request = begin(world, REQUEST_LIST_JOBS);
    if (request) {
        request->filter.finished_since = 0;
        request->with_estimates = true;
    }
}

static void set_node(struct request *request, const char *node, const char *attr, bool value)
{
    request->change.kind = CONFIG_NODE;
    strings_add(&request->change.names, node);
    edits_add(&request->change.edits, attr, EDIT_SET, value ? "true" : "false");
}

static void meddle_with_scheduler(struct world *world, struct request *request)
{
    static const char *const policies[] = {"easy", "fcfs", "responsive"};
    request->change.kind = world_pick(world, 2) ? CONFIG_SCHED : CONFIG_SERVER;
    if (request->change.kind == CONFIG_SCHED)
        edits_add(&request->change.edits, "policy", EDIT_SET, policies[world_pick(world, 3)]);
    else
        edits_add(&request->change.edits, "backfill_depth", EDIT_SET,
                  world_pick(world, 2) ? "1" : "3");
}

static void meddle_with_node(struct world *world, struct request *request)
{
    bool halts = world_pick(world, 3) == 0;
    set_node(request, world->hosts[world_pick(world, NODES)].name, halts ? "halted" : "offline",
             world_pick(world, 3) == 0);
    for (size_t id = 0; halts && id < MOST_JOBS; id++)
        world->jobs[id].disturbed = true;
}

void step_meddle(struct world *world)
{
    static const enum request_kind kinds[] = {
        REQUEST_CANCEL, REQUEST_HOLD,    REQUEST_RELEASE,   REQUEST_ALTER,
        REQUEST_SIGNAL, REQUEST_REQUEUE, REQUEST_CONFIGURE, REQUEST_RUN,
        REQUEST_WHY,    REQUEST_SUSPEND, REQUEST_RESUME,
    };
    struct request *request = begin(world, kinds[world_pick(world, COUNT_OF(kinds))]);
    if (!request)
        return;
    if (request->kind == REQUEST_CONFIGURE) {
        (world_pick(world, 3) ? meddle_with_node : meddle_with_scheduler)(world, request);
        return;
    }
    int64_t id = pick_recent(world);
    VEC_ADD(&request->targets)->id = id;
    if (job_is_array(&world->jobs[id].stored) && world_pick(world, 2))
        request->targets.items[0].tasks = text_format("%d-2", (int)world_pick(world, 3));
    request->force = request->kind != REQUEST_RUN && world_pick(world, 3) == 0;
    request->purge = request->revive = world_pick(world, 3) == 0;
    if (request->kind == REQUEST_CANCEL || request->kind == REQUEST_REQUEUE)
        world->jobs[id].disturbed = true;
    else
        request->holds = HOLD_USER;
    strings_add(&request->changed, "demand");
    draw_demand(world, &request->job.demand);
}

void step_reorder_methods(struct world *world)
{
    struct request *request = begin(world, REQUEST_CONFIGURE);
    if (request)
        yielding_draw_change(world, &request->change);
}

void step_limit(struct world *world)
{
    struct request *request = begin(world, REQUEST_CONFIGURE);
    if (request)
        sharing_draw_limit(world, &request->change);
}

void step_reserve(struct world *world)
{
    struct request *request = begin(world, REQUEST_RESERVE);
    if (request)
        sharing_draw_reservation(world, &request->reservation);
}

static void name_all_jobs(const struct world *world, struct request *request)
{
    for (int64_t id = 1; id <= world->last_id; id++)
        VEC_ADD(&request->targets)->id = id;
}

void step_clear_the_way(struct world *world)
{
    const struct core *core = world->engine ? engine_core(world->engine) : NULL;
    struct request *request = NULL;
    if (!core)
        return;
    VEC_EACH (node, &core->cluster.nodes) {
        const struct node *n = &(*node)->node;
        if ((n->offline || n->halted) && (request = begin(world, REQUEST_CONFIGURE)))
            set_node(request, n->name, n->offline ? "offline" : "halted", false);
    }
    if (core->cluster.settings.tally.held && (request = begin(world, REQUEST_RELEASE))) {
        request->holds = HOLD_USER | HOLD_SYSTEM;
        name_all_jobs(world, request);
    }
    if (core->cluster.settings.rules.quotas.count && (request = begin(world, REQUEST_CONFIGURE)))
        sharing_lift_limits(&request->change);
    if (core->cluster.settings.tally.suspended && (request = begin(world, REQUEST_RESUME)))
        name_all_jobs(world, request);
}

/* Clients take a job that is missing from a listing to have finished, so none may be. */
static void check_listing(struct world *world, struct user *user, const struct reply *reply)
{
    VEC_EACH (job, &reply->jobs) {
        size_t count = user->listed.count;
        CHECK(world, count == 0 || user->listed.items[count - 1] < job->id);
        *VEC_ADD(&user->listed) = job->id;
    }
    size_t at = 0;
    for (int64_t id = 1; reply->next == 0 && id <= user->last_acknowledged; id++) {
        bool listed = at < user->listed.count && user->listed.items[at] == id;
        at += listed;
        CHECK(world, listed || world->jobs[id].purged);
    }
}

void user_receive(struct world *world, struct user *user, const struct frame *frame)
{
    struct reply reply;
    struct error err;
    CHECK(world, frame_decode(frame, FRAME_REPLY, &reply, &err));
    enum error_code code = reply.error.code;
    CHECK(world, !code || code == ERR_UNKNOWN_NODE || code == ERR_UNKNOWN_JOB ||
                     code == ERR_BAD_DEPENDENCY || user->request.kind == REQUEST_RESERVE);
    if (code == ERR_BAD_DEPENDENCY) {
        world->submits--;
    } else if (user->request.kind == REQUEST_SUBMIT) {
        struct truth *job = &world->jobs[reply.job_id];
        CHECK(world, !job->acknowledged);
        CHECK(world, text_equal(job->stored.comment, user->request.key));
        job->acknowledged = true;
    } else if (user->request.kind == REQUEST_LIST_JOBS) {
        check_listing(world, user, &reply);
    }
    user->request.filter.after = reply.next;
    if (reply.next)
        network_send(user->connection, FRAME_REQUEST, &user->request);
    else
        finish_command(user);
    object_free(&reply_schema, &reply);
}
