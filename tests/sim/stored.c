/* With no write pending, a server that is loaded from the store must be the same as the leader. */

#include <stdlib.h>
#include <string.h>

#include "core/dormant.h"
#include "core/jobs.h"
#include "core/receipts.h"
#include "core/trust.h"
#include "model/codec.h"
#include "sched/account_tree.h"
#include "sched/reserved.h"
#include "world.h"

/* These are not worth a write of their own, since agents tell a new server of them. */
static void drop_hearsay(struct run *run)
{
    run->pid = run->listed_nodes = 0;
    run->hooks.vetting = run->hooks.asked = run->hooks.unsent = false;
    VEC_EACH (part, &run->parts)
        part->hooks.prepared = false;
}

static void describe_job(const struct job_entry *entry, struct buf *out)
{
    struct live_job copy;
    if (entry->awake)
        object_copy(&job_schema, &copy.job, &entry->awake->job);
    else
        dormant_peek(entry, &copy);
    drop_hearsay(&copy.job.run);
    VEC_EACH (run, &copy.job.earlier_runs)
        drop_hearsay(run);
    codec_encode(&job_schema, &copy.job, ATTR_DERIVED, out);
    object_free(&job_schema, &copy.job);
}

static void describe_jobs(const struct core *core, struct buf *out)
{
    for (const struct job_entry *entry = index_after(&core->index, 0, NULL); entry;
         entry = index_after(&core->index, entry->stamp.id, NULL))
        describe_job(entry, out);
    buf_printf(out, "%zu %d", receipts_count(core), (int)core->last_job_id);
}

static void describe_site(const struct core *core, struct buf *out)
{
    codec_encode(&settings_schema, &core->cluster.settings, ATTR_DERIVED, out);
    VEC_EACH (def, &core->cluster.resources)
        codec_encode(&resource_def_schema, def, ATTR_DERIVED, out);
    VEC_EACH (queue, &core->cluster.queues)
        codec_encode(&queue_schema, &(*queue)->queue, 0, out);
    VEC_EACH (hook, core_hooks(core))
        codec_encode(&hook_schema, hook, ATTR_DERIVED, out);
}

static void describe_people(const struct core *core, struct buf *out)
{
    const struct accounts *accounts = core->cluster.accounts;
    ENTRY_EACH (member, member, &accounts->members)
        if (member->entry.exists)
            codec_encode(&account_schema, &member->def, ATTR_DERIVED, out);
    ENTRY_EACH (person, person, &accounts->people)
        if (person->entry.exists)
            codec_encode(&user_schema, &person->def, ATTR_DERIVED, out);
    ENTRY_EACH (live_qos, qos, &accounts->qos)
        if (qos->entry.exists)
            codec_encode(&qos_schema, &qos->def, ATTR_DERIVED, out);
    VEC_EACH (token, &core->api_tokens)
        codec_encode(&api_token_schema, token, ATTR_DERIVED, out);
    buf_printf(out, "%zu", core->journal.count);
}

static void describe_trust(const struct core *core, struct buf *out)
{
    struct request request = {REQUEST_TRUST};
    struct call call = {.core = (struct core *)core, .request = &request, .role = ROLE_MANAGER};
    struct error err;
    on_trust(&call, &err);
    codec_encode(&trust_reply_schema, &call.reply.trust, 0, out);
    object_free(&trust_reply_schema, &call.reply.trust);
    if (trust_authority(core))
        codec_encode(&authority_schema, trust_authority(core), 0, out);
}

static void describe_nodes(const struct core *core, struct buf *out)
{
    VEC_EACH (node, &core->cluster.nodes)
        codec_encode(&node_schema, &(*node)->node, ATTR_DERIVED, out);
}

static void describe_windows(const struct core *core, struct buf *out)
{
    VEC_EACH (held, core->cluster.reservations)
        codec_encode(&reservation_schema, &(*held)->reservation, ATTR_DERIVED, out);
    VEC_EACH (roll, &core->rolls)
        codec_encode(&roll_schema, roll, ATTR_DERIVED, out);
}

static bool agree(const struct core *memory, const struct core *disk,
                  void (*describe)(const struct core *, struct buf *))
{
    struct buf a = {0};
    struct buf b = {0};
    describe(memory, &a);
    describe(disk, &b);
    bool same = a.size == b.size && memcmp(buf_text(&a), buf_text(&b), a.size) == 0;
    buf_free(&a);
    buf_free(&b);
    return same;
}

static void tell_differences(const struct world *world, const struct schema *schema, const void *a,
                             const void *b, const char *path)
{
    ATTR_EACH (attr, schema) {
        if (attr->flags & ATTR_DERIVED || attr_compare(attr, a, b) == 0)
            continue;
        char *name = text_format("%s.%s", path, attr->name);
        const struct vec *left = attr_field(attr, a);
        const struct vec *right = attr_field(attr, b);
        if (attr->type == ATTR_OBJECT)
            tell_differences(world, attr->schema, left, right, name);
        else if (attr->type != ATTR_OBJECTS || left->count != right->count)
            world_say(world, "memory and the store differ in %s", name);
        else
            for (size_t at = 0; at < left->count * attr->schema->size; at += attr->schema->size)
                tell_differences(world, attr->schema, (char *)left->items + at,
                                 (char *)right->items + at, name);
        free(name);
    }
}

static void ignore_line(void *context, const char *line)
{
}

static bool ignore_occasion(void *context, const struct occasion *occasion)
{
    return false;
}

static void tell_all_differences(const struct world *world, const struct core *memory,
                                 const struct core *disk)
{
    for (int64_t id = 1; id <= world->last_id; id++) {
        const struct job_entry *entry = index_find(&memory->index, id);
        const struct live_job *loaded = job_find(disk, id);
        if (entry && entry->awake && loaded)
            tell_differences(world, &job_schema, &entry->awake->job, &loaded->job, "job");
    }
    for (size_t i = 0; i < MIN_OF(memory->rolls.count, disk->rolls.count); i++)
        tell_differences(world, &roll_schema, &memory->rolls.items[i], &disk->rolls.items[i],
                         "roll");
    VEC_EACH (node, &memory->cluster.nodes) {
        const struct live_node *loaded = cluster_node(&disk->cluster, (*node)->node.name);
        if (loaded)
            tell_differences(world, &node_schema, &(*node)->node, &loaded->node, "node");
    }
    VEC_EACH (held, memory->cluster.reservations) {
        const struct live_reservation *loaded =
            reserved_by_id(&disk->cluster, (*held)->reservation.id);
        if (loaded)
            tell_differences(world, &reservation_schema, &(*held)->reservation,
                             &loaded->reservation, "reservation");
    }
}

void check_store_matches_memory(struct world *world)
{
    const struct core *memory = world_core(world);
    if (!memory || world->is_compared || world->leader->writing || world->leader->turn_due ||
        hooking_has_lapsed(world->leader))
        return;
    world->is_compared = true;
    world->met[MET_REBUILD]++;
    struct engine *rebuilt = server_rebuild(
        world, &(struct engine_driver){.log = ignore_line, .raise = ignore_occasion}, memory->now);
    engine_start(rebuilt, world->epoch);
    const struct core *disk = engine_core(rebuilt);
    bool jobs_agree = agree(memory, disk, describe_jobs);
    bool nodes_agree = agree(memory, disk, describe_nodes);
    bool windows_agree = agree(memory, disk, describe_windows);
    if (!jobs_agree || !nodes_agree || !windows_agree)
        tell_all_differences(world, memory, disk);
    CHECK(world, STORED, agree(memory, disk, describe_site));
    CHECK(world, STORED, agree(memory, disk, describe_people));
    CHECK(world, STORED, agree(memory, disk, describe_trust));
    CHECK(world, STORED, nodes_agree);
    CHECK(world, STORED, windows_agree);
    CHECK(world, STORED, jobs_agree);
    CHECK(world, STORED, agree(memory, disk, steps_describe));
    engine_close(rebuilt);
}

void step_compare_store(struct world *world)
{
    server_turn(world->leader);
    check_store_matches_memory(world);
}
