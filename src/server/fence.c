#include "server/fence.h"

#include <stdlib.h>

#include "hooks/probe.h"
#include "server/daemon.h"

struct fence {
    struct daemon *daemon;
    char *node;
    struct probe *probe;
};

static struct {
    VEC_FIELDS(struct fence *);
} fences;

static void drop(struct fence *fence)
{
    size_t index = 0;
    while (fences.items[index] != fence)
        index++;
    VEC_REMOVE(&fences, index);
    free(fence->node);
    free(fence);
}

static void on_done(void *owner, const char *fault)
{
    struct fence *fence = owner;
    engine_step(fence->daemon->engine,
                (struct event){EVENT_FENCED, daemon_now(), .node = fence->node, .fault = fault});
    drop(fence);
}

void fence_start(void *context, const char *node)
{
    struct daemon *daemon = context;
    const struct node_policy *policy = &core_settings(engine_core(daemon->engine))->nodes;
    struct fence *fence = *VEC_ADD(&fences) = mem_alloc(1, sizeof *fence);
    struct probe_plan plan = {policy->node_fence_program, node,    true,
                              policy->node_fence_timeout, on_done, fence};
    *fence = (struct fence){daemon, text_copy(node)};
    if (plan.program)
        fence->probe = probe_start(&daemon->loop, &plan);
    else
        on_done(fence, "node_fence_program has just been unset");
}

void fences_cancel(void)
{
    while (fences.count) {
        probe_cancel(fences.items[0]->probe);
        drop(fences.items[0]);
    }
    VEC_FREE(&fences);
}
