#include "cli/pbs/resource_table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

#include "cli/pbs/errors.h"
#include "cli/pbs/select.h"
#include "cli/pbs/site.h"
#include "cli/pbs/stored_values.h"
#include "cli/pbs/values.h"
#include "model/value.h"

#define NUMBER(text, kind, least, most) \
    { \
        .name = (text), .type = ATTR_##kind, .min = (least), .max = (most) \
    }
#define WORDS(text) \
    { \
        .name = (text), .type = ATTR_TEXT \
    }

#define BYTES(text, most) NUMBER(text, SIZE, 0, most)
#define SECONDS(text) NUMBER(text, DURATION, 0, MOST_SECONDS)
#define SPARE .is_spare = true

static const struct job_resource resources[] = {
    {WORDS("select"), USE_DEMAND,
     "chunks, each on one node: 2:ncpus=4:mem=8gb+1:host=node3. A chunk takes ncpus, mem, vmem, "
     "mpiprocs, ompthreads, host, vnode and the site's resources with flag h"},
    {WORDS("place"), USE_DEMAND,
     "free, pack, scatter or vscatter; shared, excl or exclhost; and group=RESOURCE, which keeps "
     "to nodes with one value of it"},
    {WORDS("nodes"), USE_DEMAND,
     "Torque's separate nodes: 2:ppn=4:gpus=1:ssd+node7. A property is a boolean resource, or else "
     "one of the nodes' features; gpus is ngpus, unless the site defines it"},
    {NUMBER("procs", INT, 1, MOST_CHUNKS), USE_DEMAND, "Torque's single CPUs, on any nodes"},
    {NUMBER("ncpus", INT, 1, MOST_CHUNKS), USE_DEMAND, "CPUs in all; refused beside select"},
    {BYTES("mem", MOST_MEM), USE_DEMAND, "memory in all, such as 1.5gb; refused beside select"},
    {BYTES("pmem", MOST_MEM_PER_CPU), USE_DEMAND, "memory for each CPU, unless mem is given"},
    {BYTES("vmem", MOST_MEM), USE_DEMAND,
     "memory and swap. A job gets no swap, so this is mem, unless mem or pmem is given"},
    {NUMBER("mpiprocs", INT, 0, MOST_NODE_CPUS), USE_DEMAND, "a chunk's lines in PBS_NODEFILE"},
    {NUMBER("ompthreads", INT, 0, MOST_NODE_CPUS), USE_DEMAND, "OMP_NUM_THREADS and NCPUS"},
    {WORDS("host"), USE_DEMAND, "the node to run on"},
    {WORDS("vnode"), USE_DEMAND, "the same as host"},
    {WORDS("feature"), USE_DEMAND, "Torque's: properties of every node, between colons", SPARE},
    {WORDS("naccesspolicy"), USE_DEMAND,
     "Torque's: shared, or for whole nodes singlejob, singletask or singleuser", SPARE},
    {SECONDS("walltime"), USE_ATTRIBUTE, "the longest that it may run: [[[DD:]HH:]MM:]SS"},
    {SECONDS("min_walltime"), USE_ATTRIBUTE, "the walltime may shrink to this, to start sooner"},
    {SECONDS("max_walltime"), USE_WALLTIME, "with min_walltime: what it shrinks from"},
    {SECONDS("soft_walltime"), USE_ATTRIBUTE,
     "what the scheduler plans with; only operators and managers set it"},
    {WORDS("qos"), USE_ATTRIBUTE, "the quality of service"},
    {WORDS("preempt_targets"), USE_ATTRIBUTE,
     "the only jobs that it may preempt: \"queue=low,Resource_List.kind=test\", or NONE"},
    {WORDS("advres"), USE_RESERVATION, "Torque's: the reservation to run in", SPARE},
    {SECONDS("cput"), USE_CPU_TIME, "the most CPU time of all its processes on its first node"},
    {SECONDS("pcput"), USE_LIMIT, "the most CPU time of each process", RLIMIT_CPU},
    {BYTES("pvmem", MOST_MEM), USE_LIMIT, "the largest address space of each process", RLIMIT_AS},
    {BYTES("file", MOST_MEM), USE_LIMIT, "the largest file that it may write", RLIMIT_FSIZE},
    {NUMBER("nice", INT, -20, 20), USE_NONE, "a job's share of a node follows its CPUs"},
    {WORDS("arch"), USE_NONE, "every node is linux; tell others apart by features"},
    {WORDS("software"), USE_NONE, "licences are counted as the site's own resources"},
    {WORDS("opsys"), USE_NONE, "every node runs Linux", SPARE},
    {WORDS("site"), USE_NONE, "it is only a label in PBS too", SPARE},
    {WORDS("gres"), USE_REFUSED, "ask for the site's resource by name, as in matlab=2", SPARE},
    {WORDS("prologue"), USE_REFUSED, "run it as the first line of the script", SPARE},
    {WORDS("epilogue"), USE_REFUSED, "run it from the script, with trap ... EXIT", SPARE},
    {WORDS("aoe"), USE_REFUSED, "nodes are not provisioned for jobs: ask for a feature", SPARE},
    {WORDS("eoe"), USE_REFUSED, "Berth does not manage power: leave it out", SPARE},
};

#define EACH_RESOURCE(row) \
    for (const struct job_resource *(row) = resources; (row) < resources + COUNT_OF(resources); \
         (row)++)

void resource_list_describe(struct entries *entries)
{
    EACH_RESOURCE (row)
        entries_add(entries, row->form.name, row->text,
                    row->use == USE_NONE      ? HAS_NO_EFFECT
                    : row->use == USE_REFUSED ? IS_REFUSED
                                              : WORKS);
}

static const struct job_resource *row_named(const char *name)
{
    EACH_RESOURCE (row)
        if (strcasecmp(row->form.name, name) == 0)
            return row;
    return NULL;
}

const struct job_resource *job_resource_find(const char *name)
{
    const struct job_resource *row = row_named(name);
    struct error unused;
    return row && row->is_spare && site_resource(name, &unused) ? NULL : row;
}

bool resource_is_built_in(const char *name)
{
    const struct job_resource *row = row_named(name);
    return (row && !row->is_spare) || text_equal(name, "nodect");
}

static bool check_custom(const char *name, const char *value, struct error *err)
{
    const struct resource_def *def = site_resource(name, err);
    struct suggestion near = {.word = name};
    if (def || err->code != ERR_UNKNOWN_RESOURCE)
        return def && value_size_check(name, strlen(value), err) &&
               site_check_value(def, value, err);
    EACH_RESOURCE (row)
        suggestion_offer(&near, row->form.name);
    site_offer_resources(&near);
    return FAIL(
        err, ERR_UNKNOWN_RESOURCE, "there is no resource '%.80s' here: try %s", name,
        text_or(near.best,
                "select, place, walltime, ncpus, mem, nodes, or one from qmgr -c 'list resource'"));
}

bool resource_shapes_demand(const char *name)
{
    const struct job_resource *row = job_resource_find(name);
    return row ? row->use == USE_DEMAND : site_resource_has(name, RESOURCE_HOST);
}

static bool check_value(const struct attr *form, const char *value, struct error *err)
{
    int64_t number;
    if (form->type != ATTR_TEXT)
        return scalar_parse(form, value, &number, err);
    struct demand demand = {0};
    struct strings no_effect = {0};
    bool ok = *value || FAIL(err, ERR_BAD_VALUE, "%s needs a value after =", form->name);
    if (ok && text_equal(form->name, "select"))
        ok = select_parse(value, &demand, &no_effect, err);
    else if (ok && text_equal(form->name, "nodes"))
        ok = nodes_parse(value, &demand, &no_effect, err);
    else if (ok && text_equal(form->name, "place"))
        ok = place_parse(value, &demand, err);
    else if (ok && text_equal(form->name, "naccesspolicy"))
        ok = access_policy_parse(value, &demand, err);
    object_free(&demand_schema, &demand);
    strings_free(&no_effect);
    return ok;
}

static bool add_value(struct strings *asked, const char *name, const char *value, struct error *err)
{
    const struct job_resource *resource = job_resource_find(name);
    if (resource && resource->use == USE_REFUSED)
        return pbs_unsupported(err, name, resource->text);
    char *whole = resource && resource->form.type == ATTR_SIZE ? size_made_whole(value) : NULL;
    value = text_or(whole, value);
    bool ok = resource ? check_value(&resource->form, value, err) : check_custom(name, value, err);
    if (ok)
        pairs_set(asked, resource ? resource->form.name : name, value);
    free(whole);
    if (ok)
        return true;
    /* PBS names a chunk's resource, or nothing, for a mistake inside select. */
    if (!resource || (err->code == ERR_BAD_VALUE && !text_equal(resource->form.name, "select")))
        snprintf(err->subject, sizeof err->subject, SPELT_RESOURCE "%.80s", name);
    return false;
}

/* NAME=VALUE, or NAME@=FILE. */
static bool add_one(struct strings *asked, char *pair, struct error *err)
{
    const char *value = text_or(pair_cut(pair), "");
    char *at = strchr(pair, '@');
    if (!at || at[1])
        return add_value(asked, torque_resource_name(pair), value, err);
    struct buf contents = {0};
    *at = '\0';
    bool ok = value_file_read(pair, value, &contents, err) &&
              add_value(asked, pair, buf_text(&contents), err);
    buf_free(&contents);
    return ok;
}

bool resource_list_add(struct strings *asked, const char *text, struct error *err)
{
    struct strings pairs = {0};
    bool ok = list_split(text, ",", &pairs, err) &&
              (pairs.count || FAIL(err, ERR_USAGE, "name a resource and its value"));
    VEC_EACH (pair, &pairs)
        ok = ok && add_one(asked, *pair, err);
    strings_free(&pairs);
    return ok;
}

int64_t resource_amount(const struct strings *asked, const char *name)
{
    struct error unused;
    const char *value = pairs_get(asked, name);
    const struct job_resource *resource = job_resource_find(name);
    int64_t amount = 0;
    if (value && resource)
        scalar_parse(&resource->form, value, &amount, &unused);
    return amount;
}
