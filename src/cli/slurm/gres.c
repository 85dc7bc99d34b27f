#include "cli/slurm/gres.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/slurm/program.h"

#define REFUSED "Batch job submission failed: "

static const char *slurm_name(const struct resource *resource)
{
    return text_equal(resource->name, GPUS) ? "gpu" : resource->name;
}

static void clear(struct resources *list)
{
    VEC_EACH (resource, list)
        object_free(&resource_schema, resource);
    VEC_FREE(list);
}

/* Whether a unit suits the resource is for the server to say. */
static bool is_count(const char *text)
{
    int64_t ignored;
    return isdigit((unsigned char)*text) && size_parse(text, 1, &ignored);
}

static bool add_item(char *item, bool is_gres, struct resources *list, struct error *err)
{
    char *colon = strchr(item, ':');
    const char *count = colon ? colon + 1 : "1";
    if (is_gres && colon && *count && !is_count(count))
        return FAIL(err, ERR_BAD_VALUE,
                    "'%.80s' is not NAME[:COUNT]; Berth has no types of GPU: give a count, and "
                    "choose the nodes with --constraint",
                    item);
    if (!*item || colon == item || !is_count(count))
        return FAIL(err, ERR_BAD_VALUE, "'%.80s' is not NAME[:COUNT]", item);
    if (colon)
        *colon = '\0';
    const char *name = is_gres && text_equal(item, "gpu") ? GPUS : item;
    if (resources_find(list, name))
        return FAIL(err, ERR_BAD_VALUE, "%.80s is named twice: give one count", item);
    resources_ask(list, name, count);
    return true;
}

static bool parse(const char *text, bool is_gres, struct resources *list, struct error *err)
{
    struct strings items = {0};
    bool ok = true;
    clear(list);
    if (strcasecmp(text, "none") != 0)
        strings_split(&items, text, ",");
    VEC_EACH (item, &items) {
        size_t label = is_gres && text_after(*item, "gres:") ? strlen("gres:") : 0;
        ok = ok && add_item(*item + label, is_gres, list, err);
    }
    strings_free(&items);
    return ok;
}

/* Asking for none of a thing is no reason to refuse a job on a cluster that lacks it. */
static bool drop_zeros(struct resources *list)
{
    for (size_t i = list->count; i-- > 0;) {
        if (text_equal(list->items[i].text, "0")) {
            object_free(&resource_schema, &list->items[i]);
            VEC_REMOVE(list, i);
        }
    }
    return true;
}

bool gres_parse(const char *text, struct resources *list, struct error *err)
{
    return parse(text, true, list, err);
}

bool set_gres(void *resources, const char *value, struct error *err)
{
    return parse(value, true, resources, err)
               ? drop_zeros(resources)
               : FAIL(err, ERR_BAD_VALUE, INVALID_GRES "\n%s", err->text);
}

bool set_licenses(void *resources, const char *value, struct error *err)
{
    return parse(value, false, resources, err)
               ? drop_zeros(resources)
               : FAIL(err, ERR_BAD_VALUE, REFUSED INVALID_LICENSE "\n%s", err->text);
}

bool set_gpus(void *count, const char *value, struct error *err)
{
    int64_t *gpus = count;
    *gpus = 0;
    if (!*value || strcasecmp(value, "none") == 0 ||
        (number_parse(value, gpus) && *gpus >= 0 && *gpus <= MOST_CHUNKS))
        return true;
    return FAIL(err, ERR_BAD_VALUE,
                INVALID_GRES "\n'%.80s' is not a count; Berth has no types of GPU: give a count, "
                             "and choose the nodes with --constraint",
                value);
}

const char *demand_refusal_words(const struct demand *demand, const struct error *err)
{
    bool over_resource = err->code == ERR_UNKNOWN_RESOURCE || err->code == ERR_MISPLACED_RESOURCE ||
                         err->code == ERR_BAD_VALUE;
    if (over_resource && resources_find(&demand->resources, err->subject))
        return INVALID_LICENSE;
    if (over_resource && demand_find(demand, err->subject))
        return INVALID_GRES;
    return NULL;
}

static bool is_countable(const struct resource *resource)
{
    return resource->type == RESOURCE_LONG || resource->type == RESOURCE_SIZE ||
           resource->type == RESOURCE_FLOAT;
}

static void add_amount(const struct resource *resource, int64_t amount, struct buf *out)
{
    if (resource->type == RESOURCE_SIZE && amount % MIB == 0)
        style_memory(amount, out);
    else if (resource->type == RESOURCE_SIZE)
        style_decimal(amount, out);
    else
        resource_format_amount(resource->type, amount, out);
}

static void add_list(const struct resources *list, const char *label, struct buf *out)
{
    const char *separator = "";
    VEC_EACH (resource, list) {
        if (is_countable(resource)) {
            buf_printf(out, "%s%s%s:", separator, label, slurm_name(resource));
            add_amount(resource, resource->amount, out);
            separator = ",";
        }
    }
}

void gres_format(const struct resources *resources, struct buf *out)
{
    add_list(resources, "", out);
}

void job_gres_per_node(const struct row *row, struct buf *out)
{
    add_list(&row->job->demand.node_resources, "gres:", out);
}

void job_gres_per_task(const struct row *row, struct buf *out)
{
    const struct chunks *chunks = &row->job->demand.chunks;
    if (chunks->count == 1)
        add_list(&chunks->items[0].resources, "gres:", out);
}

void job_licenses(const struct row *row, struct buf *out)
{
    add_list(&row->job->demand.resources, "", out);
}

/* The totals borrow their names, so VEC_FREE is enough for them. */
static void add_to_total(struct resources *totals, const struct resource *resource, int64_t amount)
{
    VEC_EACH (total, totals) {
        if (text_equal(total->name, resource->name)) {
            total->amount += amount;
            return;
        }
    }
    *VEC_ADD(totals) = (struct resource){resource->name, amount, NULL, resource->type};
}

static void total_asked(const struct demand *demand, const struct resources *list,
                        struct resources *totals)
{
    VEC_EACH (resource, list) {
        bool known = false;
        VEC_EACH (total, totals)
            known = known || text_equal(total->name, resource->name);
        if (!known)
            add_to_total(totals, resource, demand_amount(demand, resource->name));
    }
}

static void total_held(const struct row *row, struct resources *totals)
{
    VEC_EACH (part, &row->run->parts)
        VEC_EACH (resource, &part->resources)
            if (!row->batch || part == row->run->parts.items)
                add_to_total(totals, resource, resource->amount);
}

static void add_tres(const struct resources *list, const char *kind, struct buf *out)
{
    VEC_EACH (resource, list) {
        if (is_countable(resource) && resource->amount) {
            buf_printf(out, ",%s/%s=", kind, slurm_name(resource));
            add_amount(resource, resource->amount, out);
        }
    }
}

void job_asked_tres_tail(const struct row *row, struct buf *out)
{
    const struct demand *demand = &row->job->demand;
    struct resources totals = {0};
    total_asked(demand, &demand->node_resources, &totals);
    VEC_EACH (chunk, &demand->chunks)
        total_asked(demand, &chunk->resources, &totals);
    add_tres(&totals, "gres", out);
    add_tres(&demand->resources, "license", out);
    VEC_FREE(&totals);
}

void job_tres_tail(const struct row *row, struct buf *out)
{
    struct resources totals = {0};
    if (row->run->parts.count == 0) {
        job_asked_tres_tail(row, out);
        return;
    }
    total_held(row, &totals);
    add_tres(&totals, "gres", out);
    if (!row->batch)
        add_tres(&row->job->demand.resources, "license", out);
    VEC_FREE(&totals);
}

void job_gres(const struct row *row, struct buf *out)
{
    struct resources totals = {0};
    total_held(row, &totals);
    gres_format(&totals, out);
    VEC_FREE(&totals);
}

/* A listing gives the use of exactly those resources that are the site's own and counted. */
static void total_on_node(const struct node *node, bool in_use, struct resources *totals)
{
    VEC_EACH (used, &node->resources_assigned)
        add_to_total(totals, used,
                     in_use ? used->amount : resources_get(&node->resources_available, used->name));
}

void nodes_tres_tail(const struct node_group *nodes, bool in_use, struct buf *out)
{
    struct resources totals = {0};
    VEC_EACH (node, nodes)
        total_on_node(*node, in_use, &totals);
    add_tres(&totals, "gres", out);
    VEC_FREE(&totals);
}

void node_gres(const struct row *row, struct buf *out)
{
    struct resources totals = {0};
    total_on_node(row->node, false, &totals);
    gres_format(&totals, out);
    VEC_FREE(&totals);
}

void node_gres_used(const struct row *row, struct buf *out)
{
    gres_format(&row->node->resources_assigned, out);
}
