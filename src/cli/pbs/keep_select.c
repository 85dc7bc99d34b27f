#include "cli/pbs/keep_select.h"

#include "cli/pbs/qmgr_show.h"
#include "cli/shared/client.h"
#include "cli/shared/nodes.h"

/* What the job has on one node, less the chunks that are kept there so far. */
struct holding {
    struct part left;
    int64_t chunks;
    int64_t cpus;
    const struct node *node;
    bool is_kept;
};

struct holdings {
    VEC_FIELDS(struct holding);
};

/* With `takes`, it has been found to have it, and gives it up. */
static bool has_resource(struct holding *holding, const struct resource *asked,
                         const struct resource_defs *defs, bool takes)
{
    const struct resource_def *def = resource_def_named(defs, asked->name);
    struct resource wanted = {0};
    struct error unused;
    if (!def || !resource_parse(def, asked->text, &wanted, &unused))
        return false;
    int64_t held = MAX_OF(resources_get(&holding->left.resources, def->name), 0);
    bool is_counted = def->flag & RESOURCE_COUNTED;
    bool has = is_counted
                   ? held >= wanted.amount
                   : resource_satisfies(
                         resources_find(&holding->node->resources_available, def->name), &wanted);
    if (takes && is_counted)
        resources_set_amount(&holding->left.resources, def, held - wanted.amount);
    object_free(&resource_schema, &wanted);
    return has;
}

static bool take_chunk(struct holding *holding, const struct chunk *chunk,
                       const struct resource_defs *defs)
{
    bool fits = holding->node && !holding->left.released && holding->chunks > 0 &&
                holding->cpus >= chunk->cpus && holding->left.mem >= chunk->mem &&
                (!chunk->host || text_equal(chunk->host, holding->left.node));
    VEC_EACH (asked, &chunk->resources)
        fits = fits && has_resource(holding, asked, defs, false);
    if (!fits)
        return false;
    VEC_EACH (asked, &chunk->resources)
        has_resource(holding, asked, defs, true);
    holding->chunks--;
    holding->cpus -= MAX_OF(chunk->cpus, 0);
    holding->left.mem -= chunk->mem;
    holding->is_kept = true;
    return true;
}

static bool take_group(struct holdings *holdings, const struct chunk *chunk,
                       const struct resource_defs *defs)
{
    int64_t wanted = chunk->count;
    VEC_EACH (holding, holdings)
        while (wanted && take_chunk(holding, chunk, defs))
            wanted--;
    return wanted == 0;
}

static int fussiness(const struct chunk *chunk)
{
    return chunk->host ? 2 : chunk->resources.count != 0;
}

/* The fussiest choose first, so that a chunk which any node would suit does not take theirs. */
static bool take_all(struct holdings *holdings, const struct demand *select,
                     const struct resource_defs *defs, struct error *err)
{
    for (int level = 2; level >= 0; level--)
        VEC_EACH (chunk, &select->chunks)
            if (fussiness(chunk) == level && !take_group(holdings, chunk, defs))
                return FAIL(err, ERR_BAD_VALUE,
                            "the job's other nodes do not hold all of those chunks: compare with "
                            "its exec_vnode, or name the nodes to give up");
    return true;
}

bool keep_select(const struct demand *select, const struct job *job, struct strings *spare,
                 struct error *err)
{
    struct reply cluster;
    struct holdings holdings = {0};
    bool ok = client_list_cluster(true, &cluster);
    *err = cluster.error;
    for (size_t i = 1; ok && i < job->run.parts.count; i++) {
        const struct part *part = &job->run.parts.items[i];
        struct holding *holding = VEC_ADD(&holdings);
        object_copy(&part_schema, &holding->left, part);
        holding->chunks = part_chunks(part);
        holding->cpus = part_asked_cpus(part, &job->demand);
        holding->node = node_named(&cluster, part->node);
    }
    ok = ok && (job->state != JOB_RUNNING || take_all(&holdings, select, &cluster.resources, err));
    VEC_EACH (holding, &holdings) {
        if (!holding->is_kept)
            strings_add(spare, holding->left.node);
        object_free(&part_schema, &holding->left);
    }
    VEC_FREE(&holdings);
    reply_free(&cluster);
    return ok;
}
