/* The server's driver. Its disk is a store in memory: a batch is on it once it has been written,
 * and a crash may come before that, or after it and before the engine is told. */

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "core/state.h"
#include "wire/codec.h"
#include "world.h"

static const struct identity root = {0, 0, (char *)"root", (char *)"root", (char *)"head"};

static void start_write(void *context, struct batch *batch)
{
    struct world *world = context;
    CHECK(world, !world->writing);
    /* Another thread would have it now, so the engine must not look at it. */
    world->writing = batch;
    world->taken = *batch;
    memset(batch, 0xff, sizeof *batch);
}

static void log_line(void *context, const char *line)
{
    if (((struct world *)context)->verbose)
        printf("    log: %s\n", line);
}

struct engine *server_rebuild(struct world *world, const struct engine_driver *driver)
{
    struct error err;
    struct engine *engine =
        engine_open((struct core_options){.host = "head"}, driver, world->disk, world->now, &err);
    CHECK(world, engine);
    return engine;
}

/* `edits` is like "type=long flag=q". */
static void configure(struct world *world, enum config_verb verb, enum config_kind kind,
                      const char *name, const char *edits)
{
    struct request request;
    struct strings words = {0};
    object_init(&request_schema, &request);
    request.kind = REQUEST_CONFIGURE;
    request.change = (struct config_change){verb, kind};
    strings_add(&request.change.names, name);
    strings_split(&words, edits, " ");
    VEC_EACH (word, &words) {
        char *equals = strchr(*word, '=');
        *equals = '\0';
        edits_add(&request.change.edits, *word, EDIT_SET, equals + 1);
    }
    engine_request(world->engine,
                   (struct event){.now = world->now, .link = INT64_MAX, .caller = &root}, &request);
    object_free(&request_schema, &request);
    strings_free(&words);
}

/* These go into the first batch together, so no job can come between them. */
static void set_up_site(struct world *world)
{
    static const char *const policies[] = {
        [PATIENT] = "node_fail_requeue=0",
        [IMPATIENT] = "node_timeout=2 node_fail_requeue=4",
        [FENCING] = ("node_timeout=2 node_fail_requeue=4 node_fence_program=/off "
                     "node_fence_required=true"),
    };
    static_assert(LICENCES == 2, "it is spelt out below");
    configure(world, CONFIG_CREATE, CONFIG_RESOURCE, "licence", "type=long flag=q");
    configure(world, CONFIG_SET, CONFIG_SERVER, "", "resources_available.licence=2");
    configure(world, CONFIG_SET, CONFIG_SCHED, "",
              "checkpoint_action=signal preempt_timeout=L=3,S=3,G=3,C=3,R=9 "
              "preempt_prio=express_queue,normal_jobs,server_softlimits");
    static_assert(FAIL_REQUEUE == 4, "so is this");
    configure(world, CONFIG_SET, CONFIG_SERVER, "", policies[world->patience]);
    configure(world, CONFIG_CREATE, CONFIG_QUEUE, "middle",
              "queue_type=execution enabled=1 started=1 preempt_tier=2");
    configure(world, CONFIG_CREATE, CONFIG_QUEUE, "express",
              "queue_type=execution enabled=1 started=1 preempt_tier=2 priority=150");
}

void step_start_server(struct world *world)
{
    struct engine_driver driver = {world, network_from_server, start_write, log_line,
                                   .fence = fence_asked};
    if (world->engine)
        return;
    world->engine = server_rebuild(world, &driver);
    for (size_t i = 0; i < NODES; i++)
        world->hosts[i].unheard = 0;
    world->turn_due = true;
    if (!resource_def_named(&engine_core(world->engine)->cluster.resources, "licence"))
        set_up_site(world);
}

void server_receive(struct world *world, const struct connection *from, const struct frame *frame)
{
    struct event event = {EVENT_REPORT, world->now, from->id, &root};
    struct error err;
    world->turn_due = true;
    if (from->host) {
        struct report report;
        CHECK(world, frame_decode(frame, FRAME_REPORT, &report, &err));
        event.report = &report;
        engine_step(world->engine, event);
        const struct live_node *node =
            cluster_node(&engine_core(world->engine)->cluster, from->host->name);
        if (node && node->link == from->id)
            from->host->unheard = 0;
        object_free(&report_schema, &report);
    } else {
        struct request request;
        CHECK(world, frame_decode(frame, FRAME_REQUEST, &request, &err));
        engine_request(world->engine, event, &request);
        object_free(&request_schema, &request);
    }
}

void server_hang_up(struct world *world, const struct connection *from)
{
    if (from->host)
        engine_step(world->engine, (struct event){EVENT_HANGUP, world->now, from->id});
    world->turn_due = true;
}

void step_turn(struct world *world)
{
    if (!world->engine)
        return;
    engine_turn(world->engine, world->now);
    /* Changes made during a write are still to be handed over. */
    world->turn_due = world->writing != NULL;
}

static void write_to_disk(struct world *world)
{
    CHECK(world, store_write(world->disk, world->writing));
    VEC_EACH (change, world->writing) {
        if (change->record != RECORD_JOB)
            continue;
        CHECK(world, change->id > 0 && change->id < MOST_JOBS);
        struct truth *job = &world->jobs[change->id];
        world->last_id = MAX_OF(world->last_id, change->id);
        struct error err;
        job->purged = change->kind == CHANGE_DELETE;
        if (job->purged)
            continue;
        object_free(&job_schema, &job->stored);
        CHECK(world,
              codec_decode(&job_schema, &job->stored, change->body.data, change->body.size, &err));
        job->had_dependencies |= job->stored.depend.cancel_on_failure;
    }
}

void step_finish_write(struct world *world)
{
    if (!world->writing)
        return;
    *world->writing = world->taken;
    write_to_disk(world);
    world->writing = NULL;
    engine_written(world->engine, world->now);
    world->turn_due = true;
}

/* A commit that fails has the same sequel, so this stands for that too. */
void fault_kill_server(struct world *world)
{
    if (world->writing)
        *world->writing = world->taken;
    if (world->writing && world_pick(world, 2))
        write_to_disk(world);
    engine_close(world->engine);
    world->engine = NULL;
    for (size_t i = 0; i < NODES; i++)
        world->hosts[i].fence = FENCING_NONE;
    world->writing = NULL;
    network_server_died(world);
}
