#include "cli/pbs/select.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/site.h"
#include "cli/pbs/values.h"
#include "model/value.h"

static const struct chunk_resource {
    const char *name;
    const char *field; /* of struct chunk; NULL if it has no effect */
} chunk_resources[] = {
    {"ncpus", "cpus"}, {"mem", "mem"},    {"mpiprocs", "procs"}, {"ompthreads", "threads"},
    {"host", "host"},  {"vnode", "host"}, {"vmem", NULL},        {"arch", NULL},
};

void no_effect_add(struct strings *no_effect, const char *option, const char *name)
{
    char *text = name ? text_format("%s %s", option, name) : text_copy(option);
    strings_remove(no_effect, text);
    strings_give(no_effect, text);
}

static const struct chunk_resource *find_chunk_resource(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(chunk_resources); i++)
        if (strcasecmp(chunk_resources[i].name, name) == 0)
            return &chunk_resources[i];
    return NULL;
}

bool chunk_takes(const char *name)
{
    return find_chunk_resource(name) != NULL;
}

static bool is_job_wide(const char *name)
{
    static const char *const job_wide[] = {
        "walltime", "min_walltime", "max_walltime", "soft_walltime", "cput",  "pcput",
        "pmem",     "pvmem",        "file",         "place",         "nodes", "nodect"};
    for (size_t i = 0; i < COUNT_OF(job_wide); i++)
        if (strcasecmp(job_wide[i], name) == 0)
            return true;
    return false;
}

static bool refuse_unknown(const char *name, struct error *err)
{
    struct suggestion near = {.word = name};
    for (size_t i = 0; i < COUNT_OF(chunk_resources); i++)
        suggestion_offer(&near, chunk_resources[i].name);
    site_offer_resources(&near);
    return FAIL_ABOUT(
        err, ERR_UNKNOWN_IN_CHUNK, name, "a chunk has no resource '%.80s': try %s", name,
        text_or(near.best,
                "ncpus, mem, mpiprocs, ompthreads, host, or one from qmgr -c 'list resource'"));
}

static bool set_custom(struct chunk *chunk, const char *name, const char *value, struct error *err)
{
    const struct resource_def *def = is_job_wide(name) ? NULL : site_resource(name, err);
    if (!def && !is_job_wide(name))
        return err->code == ERR_UNKNOWN_RESOURCE && refuse_unknown(name, err);
    if (!def || !(def->flag & RESOURCE_HOST))
        return FAIL_ABOUT(err, ERR_NOT_FOR_CHUNK, name,
                          "%s is for the whole job: put a comma before it, not a colon", name);
    resources_ask(&chunk->resources, def->name, value);
    return site_check_value(def, value, err);
}

static bool set_host(struct chunk *chunk, const char *host, struct error *err)
{
    if (!host_name_is_valid(host))
        return FAIL(err, ERR_BAD_VALUE, "'%.80s' is not a host's name: see pbsnodes -a", host);
    text_set(&chunk->host, host);
    return true;
}

/* A number from 1 up, under the name that the user gave it. */
static bool parse_count(const char *name, const char *text, int64_t most, int64_t *count,
                        struct error *err)
{
    const struct attr form = {.name = name, .type = ATTR_INT, .min = 1, .max = most};
    return scalar_parse(&form, text, count, err) || FAIL(err, ERR_BAD_VALUE, "%s", err->text);
}

bool chunk_set(struct chunk *chunk, const char *name, const char *value, struct strings *no_effect,
               struct error *err)
{
    const struct chunk_resource *resource = find_chunk_resource(name);
    if (!resource)
        return set_custom(chunk, name, value, err);
    if (!resource->field) {
        no_effect_add(no_effect, "-l", resource->name);
        return true;
    }
    struct attr form = *schema_find(&chunk_schema, resource->field);
    if (form.type == ATTR_TEXT)
        return set_host(chunk, value, err);
    form.name = resource->name;
    char *whole = form.type == ATTR_SIZE ? size_made_whole(value) : NULL;
    bool ok = scalar_parse(&form, text_or(whole, value), attr_field(&form, chunk), err);
    free(whole);
    return ok || FAIL(err, ERR_BAD_VALUE, "%s", err->text);
}

/* What is being read, and into which group of chunks. */
struct reading {
    struct chunk *chunk;
    struct strings *no_effect;
    int64_t cpus_per_process;
    struct chunk swappable; /* has vmem as its mem */
};

typedef bool field_reader(struct reading *reading, const char *name, const char *value, bool first,
                          struct error *err);

/* A job gets no swap, so vmem is all the memory that it may have. */
static void settle_vmem(const struct reading *reading)
{
    if (reading->chunk->mem == 0)
        reading->chunk->mem = reading->swappable.mem;
    else if (reading->swappable.mem)
        no_effect_add(reading->no_effect, "-l", "vmem");
}

/* Both notations are groups between plus signs, made of fields between colons. */
static bool read_groups(const char *text, field_reader *read, struct demand *demand,
                        struct strings *no_effect, struct error *err)
{
    struct strings groups = {0};
    strings_split(&groups, text, "+");
    bool ok = groups.count || FAIL(err, ERR_BAD_VALUE, "the list of nodes is empty");
    for (size_t g = 0; ok && g < groups.count; g++) {
        struct reading reading = {objects_add(&chunk_schema, &demand->chunks), no_effect, 1};
        struct strings fields = {0};
        strings_split(&fields, groups.items[g], ":");
        ok = fields.count || FAIL(err, ERR_BAD_VALUE, "a + must have a chunk on each side");
        for (size_t i = 0; ok && i < fields.count; i++) {
            const char *value = pair_cut(fields.items[i]);
            ok = read(&reading, fields.items[i], value, i == 0, err);
        }
        settle_vmem(&reading);
        strings_free(&fields);
    }
    strings_free(&groups);
    return ok;
}

static bool read_select_field(struct reading *reading, const char *name, const char *value,
                              bool first, struct error *err)
{
    if (first && !value)
        return parse_count("the number of chunks", name, MOST_CHUNKS, &reading->chunk->count, err);
    if (!*name)
        return FAIL(err, ERR_BAD_VALUE, "a colon must have NAME=VALUE after it");
    bool is_vmem = strcasecmp(name, "vmem") == 0;
    if (chunk_set(is_vmem ? &reading->swappable : reading->chunk, is_vmem ? "mem" : name,
                  text_or(value, ""), reading->no_effect, err))
        return true;
    if (err->code == ERR_BAD_VALUE)
        snprintf(err->subject, sizeof err->subject, "select.%.80s", name);
    return false;
}

bool select_parse(const char *text, struct demand *demand, struct strings *no_effect,
                  struct error *err)
{
    return read_groups(text, read_select_field, demand, no_effect, err);
}

/* One of Torque's properties: a boolean resource, or else one of the nodes' features. */
static bool add_property(struct chunk *chunk, const char *name, struct error *err)
{
    const struct resource_def *def = site_resource(name, err);
    if (def && def->type == RESOURCE_BOOLEAN)
        return set_custom(chunk, name, "True", err);
    if (!def && err->code != ERR_UNKNOWN_RESOURCE)
        return false;
    if (!*name || !site_has_feature(name))
        return FAIL_ABOUT(err, ERR_UNKNOWN_IN_CHUNK, name,
                          "no node has the property '%.80s': pbsnodes -a lists their features "
                          "and resources",
                          name);
    const struct resource *others = resources_find(&chunk->resources, "features");
    char *all = others ? text_format("%s,%s", others->text, name) : text_copy(name);
    resources_ask(&chunk->resources, "features", all);
    free(all);
    return true;
}

bool properties_parse(const char *text, struct demand *demand, struct error *err)
{
    struct strings names = {0};
    bool ok = true;
    strings_split(&names, text, ":");
    VEC_EACH (chunk, &demand->chunks)
        VEC_EACH (name, &names)
            ok = ok && add_property(chunk, *name, err);
    strings_free(&names);
    return ok;
}

const char *torque_resource_name(const char *name)
{
    bool renamed = text_equal(name, "gpus") && !site_resource_has(name, RESOURCE_HOST) &&
                   site_resource_has("ngpus", RESOURCE_HOST);
    return renamed ? "ngpus" : name;
}

/* Torque's gpus is what PBS sites call ngpus. */
static bool set_node_resource(struct chunk *chunk, const char *name, const char *value,
                              struct error *err)
{
    if (set_custom(chunk, torque_resource_name(name), value, err))
        return true;
    if (err->code == ERR_UNKNOWN_IN_CHUNK)
        error_set(err, err->code, name,
                  "nodes have no resource '%.80s': write nodes=COUNT:ppn=CPUS, and put a comma "
                  "before any resource of the whole job",
                  name);
    return false;
}

/* Torque's, after gpus=N. A GPU is given to one job, and left in the mode that the site chose. */
static bool is_gpu_mode(const char *name)
{
    static const char *const modes[] = {
        "exclusive_process", "exclusive_thread", "exclusive", "shared", "default", "reseterr"};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (text_equal(name, modes[i]))
            return !site_has_feature(name);
    return false;
}

static bool read_nodes_field(struct reading *reading, const char *name, const char *value,
                             bool first, struct error *err)
{
    struct chunk *chunk = reading->chunk;
    int64_t number;
    bool ok = true;
    if (first && !value && (number_parse(name, &number) || !*name))
        ok = parse_count("the number of nodes", name, MOST_CHUNKS, &chunk->count, err);
    else if (first && !value)
        ok = set_host(chunk, name, err);
    else if (strcasecmp(name, "ppn") == 0)
        ok = parse_count("ppn", text_or(value, ""), MOST_NODE_CPUS, &chunk->procs, err);
    else if (strcasecmp(name, "cpp") == 0 || strcasecmp(name, "ncpus") == 0)
        ok = parse_count(name, text_or(value, ""), MOST_NODE_CPUS, &reading->cpus_per_process, err);
    else if (strcasecmp(name, "mem") == 0)
        ok = chunk_set(chunk, name, text_or(value, ""), NULL, err);
    else if (!value && is_gpu_mode(name))
        no_effect_add(reading->no_effect, "-l", name);
    else
        ok = value ? set_node_resource(chunk, name, value, err) : add_property(chunk, name, err);
    chunk->cpus = MAX_OF(chunk->procs, 1) * reading->cpus_per_process;
    return ok;
}

bool nodes_parse(const char *text, struct demand *demand, struct strings *no_effect,
                 struct error *err)
{
    const char *sharing = strchrnul(text, '#');
    if (*sharing && !text_equal(sharing, "#excl") && !text_equal(sharing, "#shared"))
        return FAIL(err, ERR_BAD_VALUE, "only #excl or #shared may end a list of nodes");
    char *groups = mem_copy(text, (size_t)(sharing - text));
    bool ok = read_groups(groups, read_nodes_field, demand, no_effect, err);
    free(groups);
    demand->per_node = 1;
    demand->exclusive = demand->exclusive || text_equal(sharing, "#excl");
    return ok;
}
