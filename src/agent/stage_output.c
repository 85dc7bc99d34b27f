#include "agent/stage_output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/copy.h"
#include "agent/environment.h"
#include "agent/errand.h"
#include "agent/scratch.h"

static const char *host_of(const struct job *job, int stream)
{
    bool is_error = job->join == JOIN_TO_ERROR ||
                    (stream == STDERR_FILENO && job->join == JOIN_NONE && job->error_path);
    return text_or(is_error ? job->error_host : job->output_host, text_or(job->owner.host, ""));
}

static bool is_elsewhere(const struct launch *launch, int stream)
{
    char own[HOST_NAME_MAX + 1] = "";
    const char *host = host_of(&launch->order->job, stream);
    gethostname(own, sizeof own - 1);
    return *host && !copy_same_host(host, own) && !copy_same_host(host, launch->site->name);
}

/* Users of PBS expect a job to run even if its node lacks the folder. Those of Slurm do not. */
static bool may_spool(const struct launch *launch, int stream)
{
    const struct order *order = launch->order;
    if (order->rank != 0 || order->job.capture || !launch->record->token ||
        text_equal(host_of(&order->job, stream), "localhost"))
        return false;
    return order->copying.unshared ||
           (order->job.dialect == DIALECT_PBS && is_elsewhere(launch, stream));
}

bool stage_output_may_spool(const struct launch *launch)
{
    return may_spool(launch, STDOUT_FILENO) || may_spool(launch, STDERR_FILENO);
}

static bool streams_are_joined(const struct order *order)
{
    char *output = environment_stream_path(order, STDOUT_FILENO);
    char *error = environment_stream_path(order, STDERR_FILENO);
    bool joined = text_equal(output, error);
    free(output);
    free(error);
    return joined;
}

static char *spool_path(const struct launch *launch, int stream)
{
    char *stem = scratch_path(SCRATCH_ROOT, launch->record);
    bool is_output = stream == STDOUT_FILENO || streams_are_joined(launch->order);
    char *path = text_format("%s.%s", stem, is_output ? "OU" : "ER");
    free(stem);
    return path;
}

/* NULL if there is none. Anyone can make a file in that folder. */
static char *find_spool(const struct launch *launch, int stream)
{
    struct stat status;
    char *path = may_spool(launch, stream) ? spool_path(launch, stream) : NULL;
    if (path && (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
                 status.st_uid != launch->order->job.owner.uid))
        text_set(&path, NULL);
    return path;
}

static bool needs_spool(const struct launch *launch, int stream)
{
    char *path = environment_stream_path(launch->order, stream);
    char *folder = copy_beside(path, ".");
    bool needed =
        may_spool(launch, stream) && !text_equal(path, "/dev/null") &&
        (launch->order->copying.unshared || (access(path, W_OK) != 0 && access(folder, W_OK) != 0));
    free(folder);
    free(path);
    return needed;
}

static bool make_spool(const struct launch *launch, int stream, struct error *err)
{
    char *path = spool_path(launch, stream);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool ok = (fd >= 0 && close(fd) == 0) || FAIL_ERRNO(err, "cannot spool output in %s", path);
    free(path);
    return ok;
}

static int last_stream(const struct order *order)
{
    return streams_are_joined(order) ? STDOUT_FILENO : STDERR_FILENO;
}

bool stage_output_prepare(const struct launch *launch, struct error *err)
{
    int last = stage_output_may_spool(launch) ? last_stream(launch->order) : STDIN_FILENO;
    for (int stream = STDOUT_FILENO; stream <= last; stream++)
        if (needs_spool(launch, stream) && !make_spool(launch, stream, err))
            return false;
    return true;
}

char *stage_output_path(const struct launch *launch, int stream)
{
    char *spool = find_spool(launch, stream);
    return spool ? spool : environment_stream_path(launch->order, stream);
}

void stage_output_copies(const struct launch *launch, struct copies *copies)
{
    const struct order *order = launch->order;
    int last = stage_output_may_spool(launch) ? last_stream(order) : STDIN_FILENO;
    for (int stream = STDOUT_FILENO; stream <= last; stream++) {
        char *spool = find_spool(launch, stream);
        if (spool)
            *VEC_ADD(copies) = (struct copy){spool, text_copy(host_of(&order->job, stream)),
                                             environment_stream_path(order, stream)};
    }
}

void stage_output_discard(const struct launch *launch)
{
    const struct context *context = &launch->context;
    const struct job *job = &launch->order->job;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        bool is_error =
            job->join == JOIN_NONE ? stream == STDERR_FILENO : job->join == JOIN_TO_ERROR;
        if (launch->order->rank != 0 ||
            !(is_error ? context->discard_error : context->discard_output))
            continue;
        char *path = stage_output_path(launch, stream);
        errand_remove_file(launch, path);
        free(path);
    }
}

bool stage_output_appends(const struct order *order)
{
    enum open_mode mode = order->job.open_mode;
    return mode == OPEN_APPEND || (mode == OPEN_TRUNCATE_ONCE && order->run > 1);
}
