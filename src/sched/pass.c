#include "sched/pass.h"

static bool any_cpu_is_open(const struct cluster *cluster, size_t *cursor)
{
    while (*cursor < cluster->nodes.count &&
           room_free(cluster, cluster->nodes.items[*cursor], VIEW_PASS).cpus == 0)
        ++*cursor;
    return *cursor < cluster->nodes.count;
}

void pass_run(struct cluster *cluster, start_fn *start, void *context)
{
    struct tree_link *next = tree_first(&cluster->ready);
    size_t first_open = 0;
    cluster->passes++;
    while (next && any_cpu_is_open(cluster, &first_open)) {
        struct live_job *job = CONTAINER_OF(next, struct live_job, in_line);
        struct placement placement = {0};
        next = tree_next(next);
        if (place(cluster, &job->job.demand, VIEW_PASS, &placement)) {
            start(context, job, &placement);
        } else if (place(cluster, &job->job.demand, VIEW_EMPTY, &placement)) {
            VEC_EACH (share, &placement)
                share->node->kept_in_pass = cluster->passes;
        }
        placement_free(&placement);
    }
}
