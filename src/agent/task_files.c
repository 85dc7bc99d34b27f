/* A task's standard streams, where they lead to files on its node. */

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/task.h"

static char *path_for(const struct task_start *start, const struct route *route, int64_t task,
                      int64_t index, const char *node)
{
    struct buf path = {0};
    route_expand(route->pattern, &start->launch->order->job,
                 (struct task_place){start->order->id, task, index, node}, &path);
    return buf_take(&path);
}

/* The first task to which the pattern gives this name, as far as this node can tell. */
static bool is_first_user(const struct task_start *start, const struct route *route,
                          const char *path)
{
    const struct step_order *order = start->order;
    if (route->task != UNSET || start->number == 0)
        return true;
    char *other = start->index ? path_for(start, route, order->part.tasks.items[0].first,
                                          order->index, order->part.node)
                               : path_for(start, route, 0, 0, "");
    bool is_first = !text_equal(path, other);
    free(other);
    return is_first;
}

static bool redirect(const struct task_start *start, const struct route *route, int target,
                     struct error *err)
{
    enum route_kind kind = route_for(route, start->number);
    if (kind == ROUTE_CLIENT)
        return true;
    char *path = kind == ROUTE_FILE ? path_for(start, route, start->number, start->order->index,
                                               start->order->part.node)
                                    : text_copy("/dev/null");
    bool truncates = !start->plan->append && is_first_user(start, route, path);
    int flags = O_WRONLY | O_CREAT | O_APPEND | (truncates ? O_TRUNC : 0);
    int fd = open(path, (target == STDIN_FILENO ? O_RDONLY : flags) | O_NOCTTY, 0666);
    bool ok = (fd >= 0 && dup2(fd, target) >= 0) ||
              FAIL(err, ERR_SYSTEM, "cannot open %s: %s; name a file that you can %s on the node",
                   path, strerror(errno), target == STDIN_FILENO ? "read" : "write");
    if (fd >= 0)
        close(fd);
    free(path);
    return ok;
}

bool task_open_files(const struct task_start *start, struct error *err)
{
    const struct step_plan *plan = start->plan;
    char nothing;
    while (start->index && start->turn[0] >= 0 && read(start->turn[0], &nothing, 1) < 0 &&
           errno == EINTR)
        continue;
    return redirect(start, &plan->input, STDIN_FILENO, err) &&
           redirect(start, &plan->output, STDOUT_FILENO, err) &&
           redirect(start, &plan->error, STDERR_FILENO, err);
}
