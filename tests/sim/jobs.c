/* The jobs that people submit, and what they then ask to be done to them. */

#include <inttypes.h>
#include <signal.h>

#include "world.h"

static const struct identity people[] = {
    {0, 0, (char *)"root", (char *)"root", (char *)"head"},
    {11, 11, (char *)"ada", (char *)"staff", (char *)"head"},
    {12, 12, (char *)"bob", (char *)"staff", (char *)"head"},
};

static bool one_in(struct world *world, int64_t odds)
{
    return world_pick(world, odds) == 0;
}

static void draw_demand(struct world *world, struct demand *demand)
{
    struct chunk *chunk = objects_add(&chunk_schema, &demand->chunks);
    chunk->count = 1 + world_pick(world, NODES);
    chunk->cpus = 1 + world_pick(world, NODE_CPUS);
    chunk->mem = one_in(world, 2) ? world_pick(world, NODE_MEM + 1) : 0;
    demand->per_node = world_pick(world, 2);
    demand->exclusive = one_in(world, 8);
    if (one_in(world, 4))
        resources_ask(&demand->resources, "licence", "1");
    if (world->has[WITH_GPUS] && one_in(world, 2))
        resources_ask(&demand->node_resources, "ngpus", one_in(world, 2) ? "1" : "2");
}

static int64_t pick_recent(struct world *world)
{
    int64_t back = world_pick(world, 8);
    return MAX_OF(world->last_id + 1 - back, 1);
}

/* One that can never be met cancels its job, so that the cluster can empty. */
static void draw_dependency(struct world *world, struct dependencies *depend)
{
    enum dependency_kind kind = (enum dependency_kind)world_pick(world, DEPEND_SINGLETON + 1);
    int64_t id = kind == DEPEND_SINGLETON ? 0 : pick_recent(world);
    bool by_task = id && job_is_array(&world->jobs[id].stored) && one_in(world, 3);
    int64_t task = by_task ? world_pick(world, ARRAY_TASKS) : UNSET;
    *VEC_ADD(&depend->list) = (struct dependency){kind, id, task};
    depend->cancel_on_failure = true;
}

static void draw_standing(struct world *world, struct job *job)
{
    static const char *const queues[] = {"workq", "workq", "workq", "middle", "express", "express"};
    const struct core *core = world_core(world);
    job->queue = text_copy(PICK(world, queues));
    job->rerunnable = !one_in(world, 4);
    job->suspendable = !one_in(world, 5);
    job->outlives_nodes = one_in(world, 4);
    job->checkpoint = one_in(world, 5) ? CHECKPOINT_NEVER : CHECKPOINT_ALLOWED;
    job->preempt_signal = one_in(world, 4) ? SIGUSR2 : 0;
    if (world->has[WITH_ACCOUNTS] && one_in(world, 3))
        job->qos = text_copy("high");
    if (core && one_in(world, 2))
        windows_draw_own(world, core, job);
}

static void draw_files(struct world *world, struct job *job)
{
    job->stagein = one_in(world, 3) ? text_copy("in@head:/in") : NULL;
    job->stageout = one_in(world, 3) ? text_copy("out@head:/out") : NULL;
    job->mail_events = one_in(world, 2) ? MAIL_END : MAIL_BEGIN | MAIL_ABORT | MAIL_TIME_LIMIT_50;
    job->mail_users = text_format("%s@example.org", job->comment);
}

static void draw_times(struct world *world, struct job *job)
{
    job->deadline = one_in(world, 6) ? world->now + 10 + world_pick(world, 60) : 0;
    job->attended = one_in(world, 16);
    if (job->walltime && one_in(world, 3))
        *(one_in(world, 2) ? &job->min_walltime : &job->soft_walltime) = 1;
    if (job->walltime && one_in(world, 4)) {
        job->warning.number = SIGUSR1;
        job->warning_lead = 2;
    }
}

static void draw_job(struct world *world, struct job *job)
{
    static const int64_t walltimes[] = {0, 0, 3, 10, 40, 60};
    job->holds = one_in(world, 8) ? HOLD_USER : 0;
    job->begin = one_in(world, 8) ? world->now + world_pick(world, 9) : 0;
    job->priority = world_pick(world, 3);
    job->walltime = PICK(world, walltimes);
    if (one_in(world, 6)) {
        job->array_indices = text_format("0-%d", ARRAY_TASKS - 1);
        job->array_limit = world_pick(world, 3);
    }
    while (one_in(world, 5))
        draw_dependency(world, &job->depend);
    draw_demand(world, &job->demand);
    draw_standing(world, job);
    if (world->has[WITH_TIMES])
        draw_times(world, job);
}

static void make_allocation(struct request *request)
{
    struct job *job = &request->job;
    job->no_script = true;
    text_set(&job->array_indices, NULL);
    job->array_limit = 0;
    buf_clear(&request->files.script);
}

void step_try(struct world *world)
{
    struct request *request = user_begin(world, REQUEST_TRY, &PICK(world, people));
    if (request)
        draw_job(world, &request->job);
}

/* Scripts are shared, to test the counting of blobs. A job's name is its script, and its comment
 * the key of its command. Twins are drawn from the same numbers, so that they can be dormant. */
void step_submit(struct world *world)
{
    bool is_twin = world->has[WITH_TWINS] && !one_in(world, 4);
    uint64_t random = world->random;
    if (is_twin)
        world->random = 2 * world->seed + (uint64_t)one_in(world, 4);
    const struct identity *owner = &PICK(world, people);
    uint64_t of_twins = world->random;
    world->random = is_twin ? random : of_twins;
    struct request *request = world->submits_left ? user_begin(world, REQUEST_SUBMIT, owner) : NULL;
    if (!request)
        return;
    struct job *job = &request->job;
    world->submits_left--;
    job->name = text_format("script%" PRId64, world_pick(world, 8));
    job->comment = text_copy(request->key);
    buf_add_text(&request->files.script, job->name);
    random = world->random;
    world->random = is_twin ? of_twins : random;
    draw_job(world, job);
    if (is_twin)
        world->random = random;
    else if (owner->uid == 0 && one_in(world, 8))
        job->intrudes = (enum method)(METHOD_SHARE + world_pick(world, 3));
    else if (one_in(world, 12))
        make_allocation(request);
    else if (world->has[WITH_FILES])
        draw_files(world, job);
}

static void draw_alter(struct world *world, struct request *request)
{
    static const char *const changes[] = {"demand", "demand", "walltime", "queue", "priority"};
    strings_add(&request->changed, PICK(world, changes));
    draw_job(world, &request->job);
}

static void draw_run(struct world *world, struct request *request)
{
    world_excuse(world, request->targets.items->id, OUT_OF_TURN | (request->force ? FORCED : 0));
    struct chunk *chunk = objects_add(&chunk_schema, &request->job.demand.chunks);
    chunk->cpus = 1 + world_pick(world, NODE_CPUS);
    chunk->host = text_copy(world_pick_host(world)->name);
}

static void draw_end(struct world *world, struct request *request)
{
    request->purge = request->revive = one_in(world, 3);
    world_excuse(world, request->targets.items->id, DISTURBED | (request->purge ? PURGED : 0));
}

static void draw_hold(struct world *world, struct request *request)
{
    request->holds = HOLD_USER;
}

static void draw_signal(struct world *world, struct request *request)
{
    request->signal = (struct job_signal){SIGUSR1, (enum signal_scope)world_pick(world, 3)};
}

static void draw_shrink(struct world *world, struct request *request)
{
    strings_add(&request->job.demand.excluded_hosts, world_pick_host(world)->name);
}

static void draw_swap(struct world *world, struct request *request)
{
    VEC_ADD(&request->targets)->id = pick_recent(world);
}

/* Half the time the job runs, if any does. */
static int64_t pick_target(struct world *world)
{
    int64_t target = pick_recent(world);
    int64_t seen = 0;
    for (int64_t id = one_in(world, 2) ? world->last_id : 0; id > 0; id--)
        if (world->jobs[id].stored.state == JOB_RUNNING && one_in(world, ++seen))
            target = id;
    return target;
}

/* Only its owner's cancel waits for a job's preterm hooks. */
static const struct identity *pick_caller(struct world *world, enum request_kind kind, int64_t id)
{
    for (size_t i = 0; kind == REQUEST_CANCEL && i < COUNT_OF(people); i++)
        if (people[i].uid == world->jobs[id].stored.owner.uid && !one_in(world, 4))
            return &people[i];
    return &as_root;
}

void step_meddle(struct world *world)
{
    static const struct meddling {
        enum request_kind kind;
        void (*draw)(struct world *, struct request *);
    } meddlings[] = {
        {REQUEST_CANCEL, draw_end},
        {REQUEST_REQUEUE, draw_end},
        {REQUEST_HOLD, draw_hold},
        {REQUEST_RELEASE, draw_hold},
        {REQUEST_ALTER, draw_alter},
        {REQUEST_RUN, draw_run},
        {REQUEST_SWAP, draw_swap},
        {REQUEST_SIGNAL, draw_signal},
        {REQUEST_SHRINK, draw_shrink},
        {REQUEST_SUSPEND},
        {REQUEST_RESUME},
        {REQUEST_WHY},
        {REQUEST_READ_FILES},
        {REQUEST_RELINQUISH},
    };
    const struct meddling *meddling = &PICK(world, meddlings);
    int64_t id = pick_target(world);
    struct request *request =
        user_begin(world, meddling->kind, pick_caller(world, meddling->kind, id));
    if (!request)
        return;
    VEC_ADD(&request->targets)->id = id;
    if (job_is_array(&world->jobs[id].stored) && one_in(world, 2))
        request->targets.items[0].tasks = text_format("%d-2", (int)world_pick(world, 3));
    request->force = one_in(world, 3);
    if (meddling->draw)
        meddling->draw(world, request);
    world_say(world, "about job %d[%s]%s%s %s", (int)id, text_or(request->targets.items->tasks, ""),
              request->force ? ", by force" : "", request->purge ? ", even if finished" : "",
              request->changed.count ? request->changed.items[0] : "");
}
