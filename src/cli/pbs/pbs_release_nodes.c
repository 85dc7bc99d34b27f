/* pbs_release_nodes: a running job gives up nodes that it no longer needs. */

#include <poll.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_walk.h"
#include "cli/pbs/keep_select.h"
#include "cli/pbs/select.h"
#include "cli/pbs/targets.h"
#include "cli/shared/client.h"
#include "command/report.h"

enum { FIRST_PAUSE_MS = 2, LONGEST_PAUSE_MS = 500 };

struct wish {
    char *job;
    bool all;
    int64_t keep;         /* how many besides the first; UNSET: not given */
    struct demand select; /* or the chunks that they must hold */
};

static bool set_keep(void *state, const char *value, struct error *err)
{
    struct wish *wish = state;
    const char *select = text_after(value, "select=");
    object_free(&demand_schema, &wish->select);
    wish->keep = 0;
    if (!select)
        return (number_parse(value, &wish->keep) && wish->keep >= 0) ||
               FAIL(err, ERR_USAGE, "give a number of nodes, or select= and the chunks to keep");
    struct strings no_effect = {0};
    bool ok = select_parse(select, &wish->select, &no_effect, err);
    report_no_effect("pbs_release_nodes", &no_effect);
    strings_free(&no_effect);
    return ok;
}

static const struct option_def defs[] = {
    {'j', NULL, OPTION_SETS_TEXT(struct wish, job), "JOB",
     "which job (default: the one that this runs in)"},
    {'a', NULL, OPTION_SETS_FLAG(struct wish, all), NULL, "give up all nodes but the first"},
    {'k', NULL, OPTION_VALUE, set_keep, 0, "N",
     "keep the first node and the next N; or with select=2:bigmem=true, the first node and others "
     "that hold those chunks"},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual pbs_release_nodes_manual = {
    "[-j job_identifier] {-a | -k N | -k select=... | host...}",
    "Gives up nodes of a running job, any but its first.\nIt returns once PBS_NODEFILE is "
    "rewritten.",
    "pbs_release_nodes -k 1",
    &options,
    .differences =
        (const char *const[]){"A node on which a step still runs is refused, where OpenPBS kills "
                              "the step, so that no work is lost by a slip.",
                              NULL},
};
static const struct syntax syntax = {&pbs_release_nodes_manual, OPTIONS_ANYWHERE, EXIT_USAGE};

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
    if (wish->select.chunks.count)
        return keep_select(&wish->select, job, hosts, err);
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
    object_free(&demand_schema, &wish.select);
    targets_free(&targets);
    command_line_free(&line);
    return targets.status;
}
