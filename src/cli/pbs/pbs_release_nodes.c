/* pbs_release_nodes: a running job gives up nodes that it no longer needs. */

#include <poll.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_walk.h"
#include "cli/pbs/targets.h"
#include "cli/shared/client.h"

enum { FIRST_PAUSE_MS = 2, LONGEST_PAUSE_MS = 500 };

struct wish {
    char *job;
    bool all;
    int64_t keep; /* how many besides the first; UNSET: not given */
};

static bool set_job(void *job, const char *value, struct error *err)
{
    text_set(job, value);
    return true;
}

static bool set_keep(void *keep, const char *value, struct error *err)
{
    return (number_parse(value, keep) && *(int64_t *)keep >= 0) ||
           FAIL(err, ERR_USAGE,
                "-k takes a number of nodes, and no select: name the nodes to give up instead");
}

static const struct option_def defs[] = {
    {'j', NULL, OPTION_VALUE, set_job, offsetof(struct wish, job), "JOB",
     "which job (default: the one that this runs in)"},
    {'a', NULL, OPTION_SETS_FLAG(struct wish, all), NULL, "give up all nodes but the first"},
    {'k', NULL, OPTION_VALUE, set_keep, offsetof(struct wish, keep), "N",
     "keep the first node and the next N"},
};
static const struct option_table options = OPTION_TABLE(defs);
static const struct syntax syntax = {"[-j job_identifier] -a | -k N | host...", &options,
                                     OPTIONS_ANYWHERE, EXIT_USAGE};

static bool fetch(const struct targets *targets, struct job *job, struct error *err)
{
    object_free(&job_schema, job);
    object_init(&job_schema, job);
    return walk_fetch(targets->refs.items, job, err);
}

/* A job that is not running is the server's to refuse. */
static bool choose_hosts(const struct wish *wish, const struct strings *operands,
                         const struct job *job, struct strings *hosts, struct error *err)
{
    VEC_EACH (operand, operands)
        if (!hostlist_expand(*operand, hosts, err))
            return false;
    int64_t to_keep = wish->keep;
    for (size_t i = 1; operands->count == 0 && i < job->run.parts.count; i++) {
        const struct part *part = &job->run.parts.items[i];
        bool is_lost = part->released;
        if (is_lost || to_keep-- <= 0)
            strings_add(hosts, part->node);
    }
    hostlist_sort_unique(hosts);
    return true;
}

/* So that a script can read PBS_NODEFILE as soon as this returns. */
static bool await_first_node(const struct targets *targets, struct job *job, struct error *err)
{
    int64_t run = job->run.number;
    int64_t waited = 0;
    for (int pause = FIRST_PAUSE_MS; waited / 1000 < RETRY_LIMIT;
         waited += pause, pause = MIN_OF(2 * pause, LONGEST_PAUSE_MS)) {
        poll(NULL, 0, pause);
        if (!fetch(targets, job, err))
            return false;
        if (job->state != JOB_RUNNING || job->run.number != run)
            return FAIL(err, ERR_JOB_STATE, "the job has ended%s%s", job->run.note ? ": " : "",
                        text_or(job->run.note, ""));
        if (job->run.listed_nodes == (int64_t)job->run.parts.count)
            return true;
    }
    return FAIL(err, ERR_JOB_STATE,
                "the nodes are given up, but %s has not answered, so PBS_NODEFILE may list them",
                job->run.parts.items->node);
}

static void release(const struct wish *wish, const struct strings *operands,
                    struct targets *targets)
{
    struct request request;
    struct job job;
    struct error err;
    request_init(&request, REQUEST_SHRINK);
    object_init(&job_schema, &job);
    struct strings *hosts = &request.job.demand.excluded_hosts;
    bool ok = fetch(targets, &job, &err) && choose_hosts(wish, operands, &job, hosts, &err);
    if (ok && (hosts->count || job.state != JOB_RUNNING) && targets_send(&request, targets, 0, 1))
        ok = await_first_node(targets, &job, &err);
    if (!ok)
        targets_fail(targets, 0, &err);
    object_free(&job_schema, &job);
    request_free(&request);
}

int pbs_release_nodes_main(int argc, char **argv)
{
    struct wish wish = {text_copy(getenv("PBS_JOBID")), .keep = UNSET};
    struct command_line line = {0};
    struct targets targets = {0};
    if (usage_parse(&syntax, argc, argv, &wish, &line, &targets.status)) {
        if (wish.all + (wish.keep != UNSET) + (line.operands.count > 0) != 1)
            targets.status = usage_fail(&syntax, "give one of -a, -k and the hosts");
        else if (!wish.job)
            targets.status = usage_fail(&syntax, "outside a job, name one with -j");
        else
            targets_find(&syntax, &(struct strings){&wish.job, 1}, &targets);
    }
    if (targets.refs.count)
        release(&wish, &line.operands, &targets);
    free(wish.job);
    targets_free(&targets);
    command_line_free(&line);
    return targets.status;
}
