#include "agent/resize.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/environment.h"
#include "agent/hook_event.h"
#include "agent/watch.h"

#define NEW_NODES SPOOL_NODES ".new"

/* `hosts` is in the order of the parts. */
static void keep_only(struct order *order, const struct strings *hosts)
{
    struct run *run = &order->job.run;
    struct parts *parts = &run->parts;
    const struct part *own = order_part(order);
    size_t kept = 0;
    VEC_EACH (part, parts) {
        if (part == own)
            order->rank = (int64_t)kept;
        if (kept < hosts->count && text_equal(part->node, hosts->items[kept]))
            parts->items[kept++] = *part;
        else
            *VEC_ADD(&run->given_up) = *part;
    }
    parts->count = kept;
}

static bool rewrite_node_file(const char *folder, const struct job *job, struct error *err)
{
    char *fresh = text_format("%s/" NEW_NODES, folder);
    char *path = text_format("%s/" SPOOL_NODES, folder);
    struct buf nodes = {0};
    bool ok = environment_node_file(job, &nodes, err) &&
              spool_give(folder, NEW_NODES, &nodes, &job->owner, err) &&
              (rename(fresh, path) == 0 || FAIL_ERRNO(err, "cannot replace %s", path));
    buf_free(&nodes);
    free(path);
    free(fresh);
    return ok;
}

static void end_job(struct shepherd *self, const char *cause)
{
    text_set(&self->status.note, cause);
    stopping_begin(self, OUTCOME_FAILED);
}

/* The remembered job is found by the rank that it was launched with, which only the first keeps. */
static bool take_new_size(struct shepherd *self, struct error *err)
{
    struct order *order = &self->order;
    event_hooks_remember(self);
    keep_only(order, &self->steering.hosts);
    if (order->rank != 0)
        return true;
    hook_event_remember(self->launch.folder, order); /* periodic hooks read that copy */
    return order->job.dialect != DIALECT_PBS ||
           rewrite_node_file(self->launch.folder, &order->job, err);
}

void resize_advance(struct shepherd *self)
{
    const struct strings *hosts = &self->steering.hosts;
    struct job *job = &self->order.job;
    struct error err;
    if (hosts->count == 0 || (int64_t)hosts->count == self->status.listed_nodes ||
        self->phase != PHASE_RUNNING || stopping_has_begun(&self->stop))
        return;
    /* While hooks run, they have the job, and will give it back. */
    if (job->run.parts.count > hosts->count && !self->hooks.call && !take_new_size(self, &err)) {
        end_job(self, err.text);
        return;
    }
    if (job->run.parts.count > hosts->count)
        return;
    enum opinion opinion = event_hooks_ask(self, HOOK_EXECJOB_RESIZE);
    if (opinion == OPINION_REFUSED) {
        end_job(self, self->hooks.refusals[HOOK_EXECJOB_RESIZE]);
    } else if (opinion == OPINION_ACCEPTED) {
        self->status.listed_nodes = (int64_t)hosts->count;
        watch_tell_agent(self, OUTCOME_NONE);
    }
}
