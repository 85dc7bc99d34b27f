/* qrun: starts jobs out of their turn, and with -H on the nodes that it names. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_walk.h"
#include "cli/pbs/select.h"
#include "cli/pbs/targets.h"
#include "cli/pbs/values.h"
#include "cli/shared/client.h"
#include "command/report.h"

enum { EXIT_NOT_RUN = 2 };

struct qrun {
    struct demand given; /* one chunk for each item of -H */
    bool sized;          /* they name resources, and not only hosts */
};

/* HOST[:RESOURCE=VALUE...], perhaps in brackets. */
static bool add_item(struct qrun *qrun, char *item, struct error *err)
{
    struct strings fields = {0};
    struct strings no_effect = {0};
    struct chunk *chunk = objects_add(&chunk_schema, &qrun->given.chunks);
    size_t size = strlen(item);
    if (*item == '(' && item[size - 1] == ')') {
        item[size - 1] = '\0';
        item++;
    }
    strings_split(&fields, item, ":");
    bool ok = chunk_set(chunk, "host", fields.count ? fields.items[0] : "", &no_effect, err);
    for (size_t i = 1; ok && i < fields.count; i++) {
        const char *value = text_or(pair_cut(fields.items[i]), "");
        ok = chunk_set(chunk, fields.items[i], value, &no_effect, err);
        qrun->sized = true;
    }
    report_no_effect("qrun", &no_effect);
    strings_free(&no_effect);
    strings_free(&fields);
    return ok;
}

static bool set_hosts(void *state, const char *value, struct error *err)
{
    struct qrun *qrun = state;
    struct strings items = {0};
    object_free(&demand_schema, &qrun->given);
    qrun->sized = false;
    if (text_equal(value, "-"))
        return pbs_unsupported(err, "-H -",
                               "qsig -s resume lets a suspended job go on where it is");
    strings_split(&items, value, "+");
    bool ok = items.count || FAIL(err, ERR_USAGE, "name a node");
    VEC_EACH (item, &items)
        ok = ok && add_item(qrun, *item, err);
    strings_free(&items);
    return ok;
}

static const struct option_def defs[] = {
    {'H', NULL, OPTION_VALUE, set_hosts, 0, "'(node1:ncpus=2)+(node2:ncpus=2)'",
     "run there even if the nodes are busy; bare names keep the job's own chunks"},
    {'a', NULL, OPTION_FLAG, option_already_so, 0, NULL,
     "do not wait for the nodes, which it never does"},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual qrun_manual = {
    "[-a] [-H hosts] job_identifier...",
    "Starts jobs out of their turn, whatever the state of their queues. It is for operators.",
    "qrun 12\nqrun -H node3+node4 12",
    &options,
    .differences =
        (const char *const[]){
            "When a job cannot start, the first line is the general error with its id, and the "
            "next names the resource or the node.",
            "exec_vnode has brackets even if -H had none, so that programs meet one form.",
            "-H - is refused, and a chunk cannot span hosts, since a host is one node.", NULL},
};
static const struct syntax syntax = {&qrun_manual, OPTIONS_ANYWHERE, EXIT_USAGE};

/* The job's own chunks: dealt to the hosts in turn. */
static bool assign_hosts(const struct demand *own, const struct chunks *hosts, struct chunks *out,
                         struct error *err)
{
    if (hosts->count > 1 && (int64_t)hosts->count > demand_chunks(own))
        return FAIL(err, ERR_BAD_VALUE,
                    "the job has %" PRId64 " chunks: name no more nodes than that",
                    demand_chunks(own));
    VEC_EACH (chunk, &own->chunks) {
        int64_t count = chunk->count ? chunk->count : demand_chunks(own);
        for (int64_t i = 0; i < (hosts->count > 1 ? count : 1); i++) {
            const char *host = hosts->items[out->count % hosts->count].host;
            struct chunk *placed = VEC_ADD(out);
            object_copy(&chunk_schema, placed, chunk);
            placed->count = hosts->count > 1 ? 1 : count;
            text_set(&placed->host, host);
        }
    }
    return true;
}

/* What the job asked of its nodes gives way to -H, and the rest stays. */
static bool make_demand(const struct qrun *qrun, const struct demand *own, struct demand *demand,
                        struct error *err)
{
    static const char *const kept[] = {"exclusive", "resources", "node_resources"};
    static const char *const kept_if_bare[] = {"mem_per_node", "mem_per_cpu", "all_mem"};
    for (size_t i = 0; i < COUNT_OF(kept); i++)
        attr_copy(schema_find(&demand_schema, kept[i]), demand, own);
    if (qrun->sized) {
        attr_copy(schema_find(&demand_schema, "chunks"), demand, &qrun->given);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(kept_if_bare); i++)
        attr_copy(schema_find(&demand_schema, kept_if_bare[i]), demand, own);
    return assign_hosts(own, &qrun->given.chunks, &demand->chunks, err);
}

static void run(const struct qrun *qrun, struct targets *targets, size_t index)
{
    struct request request;
    struct job job;
    struct error err;
    request_init(&request, REQUEST_RUN);
    object_init(&job_schema, &job);
    request.force = qrun->given.chunks.count > 0;
    if (!request.force || (walk_fetch(&targets->refs.items[index], &job, &err) &&
                           make_demand(qrun, &job.demand, &request.job.demand, &err)))
        targets_send(&request, targets, index, 1);
    else
        targets_fail(targets, index, &err);
    object_free(&job_schema, &job);
    request_free(&request);
}

int qrun_main(int argc, char **argv)
{
    struct qrun qrun = {0};
    struct command_line line = {0};
    struct targets targets = {0};
    if (usage_parse(&syntax, argc, argv, &qrun, &line, &targets.status))
        targets_find(&syntax, &line.operands, &targets);
    for (size_t i = 0; i < targets.refs.count; i++)
        run(&qrun, &targets, i);
    object_free(&demand_schema, &qrun.given);
    targets_free(&targets);
    command_line_free(&line);
    return targets.status ? EXIT_NOT_RUN : 0;
}
