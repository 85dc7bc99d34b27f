/* The life of a part's folder, and the turns that its shepherd is given. */

#include <stdlib.h>

#include "agent/shepherd.h"
#include "folder.h"

void status_replace(struct part_status *to, const struct part_status *from)
{
    object_free(&part_status_schema, to);
    object_copy(&part_status_schema, to, from);
}

struct folder *folder_create(struct host *host, const struct order *order)
{
    const struct part *part = order_part(order);
    struct record record = {
        .status = {order->job_id, order->run, part->slots, part->mem, .rank = order->rank},
        .token = (char *)"token",
    };
    struct folder *folder = *VEC_ADD(&host->folders) = mem_alloc(1, sizeof *folder);
    folder->host = host;
    object_copy(&order_schema, &folder->order, order);
    object_copy(&record_schema, &folder->record, &record);
    return folder;
}

struct folder *folder_find(const struct host *host, int64_t job, int64_t run)
{
    VEC_EACH (folder, &host->folders)
        if ((*folder)->order.job_id == job && (*folder)->order.run == run)
            return *folder;
    return NULL;
}

struct folder *folder_pick(struct host *host)
{
    int64_t count = (int64_t)host->folders.count;
    return count ? host->folders.items[world_pick(host->world, count)] : NULL;
}

void folder_erase(struct folder *folder)
{
    struct host *host = folder->host;
    for (size_t i = host->folders.count; i-- > 0;)
        if (host->folders.items[i] == folder)
            VEC_REMOVE(&host->folders, i);
    folder_lose_shepherd(folder);
    folder_unleash(folder);
    object_free(&order_schema, &folder->order);
    object_free(&record_schema, &folder->record);
    object_free(&part_status_schema, &folder->outcome);
    object_free(&part_status_schema, &folder->result);
    VEC_EACH (posted, &folder->behests)
        object_free(&behest_schema, &posted->behest);
    VEC_FREE(&folder->behests);
    VEC_FREE(&folder->processes);
    VEC_FREE(&folder->steps_run);
    free(folder);
}

/* A fork has its own copy of the order. */
static void run_shepherd(void *argument)
{
    struct folder *folder = argument;
    struct order order;
    object_copy(&order_schema, &order, &folder->order);
    shepherd_run(&folder->host->site, &folder->record, folder->sweeps ? NULL : &order, FD_LISTENER);
}

void folder_start_shepherd(struct folder *folder, bool sweeps)
{
    folder->fiber = fiber_new(run_shepherd, folder);
    folder->sweeps = sweeps;
    folder_leash(folder);
}

void folder_lose_shepherd(struct folder *folder)
{
    fiber_free(folder->fiber);
    folder->fiber = NULL;
    folder->self = NULL;
    folder->awaited = NULL;
    folder->call = NULL;
    folder->accepted = 0;
    folder->has_sigchld = folder->has_sigterm = false;
    for (size_t i = folder->processes.count; i-- > 0;) {
        folder->processes.items[i].is_orphan = true;
        if (folder->processes.items[i].has_ended)
            VEC_REMOVE(&folder->processes, i);
    }
}

void folder_leash(struct folder *folder)
{
    folder->leashes++;
    folder->is_leashed = true;
    status_replace(&folder->told, &(struct part_status){folder->order.job_id, folder->order.run});
}

void folder_unleash(struct folder *folder)
{
    folder->is_leashed = false;
    VEC_EACH (news, &folder->news)
        object_free(&part_status_schema, news);
    VEC_FREE(&folder->news);
    object_free(&part_status_schema, &folder->told);
}

bool folder_is_readable(const struct folder *folder, int fd)
{
    bool has_agent = folder->is_leashed && folder->accepted == folder->leashes;
    switch (fd) {
    case FD_SIGNALS: return folder->has_sigchld || folder->has_sigterm;
    case FD_LISTENER: return folder->is_leashed && !has_agent;
    case FD_AGENT: return !has_agent || folder->behests.count;
    case FD_HOOK: return folder->call && folder->call->ends_at <= folder->host->world->steady;
    default: return false;
    }
}

static bool can_run(const struct folder *folder)
{
    for (nfds_t i = 0; folder->awaited && i < folder->awaited_count; i++)
        if (folder_is_readable(folder, folder->awaited[i].fd))
            return true;
    return folder->fiber &&
           (!folder->awaited || 1000 * folder->host->world->steady >= folder->wakes_at);
}

void step_shepherd(struct world *world)
{
    struct host *host = world_pick_host(world);
    size_t count = host->folders.count;
    size_t first = (size_t)world_pick(world, (int64_t)count);
    for (size_t i = first; i < first + count; i++) {
        struct folder *folder = host->folders.items[i % count];
        if (!can_run(folder))
            continue;
        if (!fiber_resume(folder->fiber))
            folder_lose_shepherd(folder);
        return;
    }
}

/* TERM is what a shutdown sends. */
void fault_kill_shepherd(struct world *world)
{
    struct folder *folder = folder_pick(world_pick_host(world));
    if (!folder || !folder->fiber)
        return;
    world_say(world, "that of %d.%d on %s", (int)folder->order.job_id, (int)folder->order.run,
              folder->host->name);
    world_excuse(world, folder->order.job_id, DISTURBED);
    if (world_pick(world, 4) == 0)
        folder->has_sigterm = true;
    else
        folder_lose_shepherd(folder);
}
