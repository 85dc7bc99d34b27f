#include "world.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/state.h"

const struct identity as_root = {0, 0, (char *)"root", (char *)"root", (char *)"head"};

void world_fail(const struct world *world, enum promise promise, const char *what, const char *file,
                int line)
{
    static const char *const names[] = {
        [KEPT] = "kept",        [ONCE] = "once",
        [WITHIN] = "within",    [EXCLUSIVE] = "exclusive",
        [STORED] = "stored",    [PROGRESS] = "progress",
        [TRUE_RESULT] = "true", [CONSISTENT] = "consistent",
    };
    fprintf(stderr, "seed %" PRIu64 " breaks '%s' at step %" PRId64 ": %s:%d: %s\n", world->seed,
            names[promise], world->steps, basename(file), line, what);
    abort();
}

int64_t world_pick(struct world *world, int64_t bound)
{
    return random_below(&world->random, bound);
}

bool world_mishap(struct world *world, int64_t odds)
{
    return world->is_stormy && world_pick(world, odds) == 0;
}

void world_say(const struct world *world, const char *format, ...)
{
    if (!world->verbose)
        return;
    va_list args;
    va_start(args, format);
    printf("%" PRId64 " @%" PRId64 " ", world->steps, world->steady);
    vprintf(format, args);
    putchar('\n');
    va_end(args);
}

const struct core *world_core(const struct world *world)
{
    return world->leader->engine ? engine_core(world->leader->engine) : NULL;
}

void world_excuse(struct world *world, int64_t id, unsigned excuses)
{
    world->jobs[id].excuses |= excuses;
    world->any_excuses |= excuses;
}

struct host *world_pick_host(struct world *world)
{
    return &world->hosts[world_pick(world, NODES)];
}

unsigned world_excuses(const struct world *world, int64_t id)
{
    const struct core *core = world_core(world);
    const struct job_entry *entry = core ? index_find(&core->index, id) : NULL;
    const struct job *job = entry && entry->awake ? &entry->awake->job : &world->jobs[id].stored;
    int64_t array = job->array.id ? job->array.id : id;
    return world->excuses | world->jobs[id].excuses | world->jobs[array].excuses;
}
