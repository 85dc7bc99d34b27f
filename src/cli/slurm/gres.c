#include "cli/slurm/gres.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "cli/slurm/program.h"

static void add_name(const struct resource *resource, struct buf *out)
{
    const char *type = gpu_resource_type(resource->name);
    buf_add_text(out, gpu_is_resource(resource->name) ? "gpu" : resource->name);
    if (type)
        buf_printf(out, ":%s", type);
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

static char *resource_named(const char *gres)
{
    const char *type = text_after(gres, "gpu:");
    return type ? gpu_type_resource(type) : text_copy(text_equal(gres, "gpu") ? GPUS : gres);
}

/* In gpu:2080ti, what follows the colon is a type. */
static bool add_item(char *item, bool is_gres, struct resources *list, struct error *err)
{
    const char *type = is_gres ? text_after(item, "gpu:") : NULL;
    bool is_typed = type && type[strspn(type, "0123456789")] && !is_count(type);
    char *colon = strchr(is_typed ? type : item, ':');
    const char *count = colon ? colon + 1 : "1";
    if (!*item || colon == item || (colon && colon == type) || !is_count(count))
        return FAIL(err, ERR_BAD_VALUE, "'%.80s' is not NAME[:COUNT]%s", item,
                    is_gres ? " or gpu:TYPE[:COUNT]" : "");
    if (colon)
        *colon = '\0';
    char *name = is_gres ? resource_named(item) : text_copy(item);
    bool ok = !resources_find(list, name) ||
              FAIL(err, ERR_BAD_VALUE, "%.80s is named twice: give one count", item);
    resources_ask(list, name, count);
    free(name);
    return ok;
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

void gres_declare_gpus(const struct resources *list, struct edits *edits)
{
    struct buf text = {0};
    bool is_named = false;
    VEC_EACH (resource, list) {
        const char *type = gpu_resource_type(resource->name);
        is_named |= gpu_is_resource(resource->name);
        if (!gpu_is_resource(resource->name) || text_equal(resource->text, "0"))
            continue;
        buf_separate(&text, ",");
        buf_printf(&text, "%s%s%s", text_or(type, ""), type ? ":" : "", resource->text);
    }
    if (is_named)
        edits_add(edits, "gpus", text.size ? EDIT_SET : EDIT_UNSET, text.data);
    buf_free(&text);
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
               : FAIL(err, ERR_BAD_VALUE, BATCH_REFUSED INVALID_LICENSE "\n%s", err->text);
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

/* GPUs that are listed by type are left out of the plain count. */
static void add_list(const struct resources *list, const char *label, const struct spans *gpus,
                     struct buf *out)
{
    const char *separator = "";
    VEC_EACH (resource, list) {
        bool is_last =
            resource + 1 == list->items + list->count || !gpu_is_resource(resource[1].name);
        int64_t typed = text_equal(resource->name, GPUS) ? gpus_typed_in(list) : 0;
        if (!is_countable(resource) ||
            (text_equal(resource->name, GPUS) && !is_last && typed >= resource->amount))
            continue;
        buf_printf(out, "%s%s", separator, label);
        add_name(resource, out);
        buf_add_char(out, ':');
        add_amount(resource, resource->amount - typed, out);
        separator = ",";
        if (gpus && gpus->count && gpu_is_resource(resource->name) && is_last) {
            buf_add_text(out, "(IDX:");
            spans_format(gpus, out);
            buf_add_char(out, ')');
        }
    }
}

/* gpu:a100:2. */
static void gres_format(const struct resources *resources, struct buf *out)
{
    add_list(resources, "", NULL, out);
}

void gres_format_part(const struct part *part, struct buf *out)
{
    add_list(&part->resources, "", &part->gpus, out);
}

void job_gres_per_node(const struct row *row, struct buf *out)
{
    add_list(&row->job->demand.node_resources, "gres:", NULL, out);
}

void job_gres_per_task(const struct row *row, struct buf *out)
{
    const struct chunks *chunks = &row->job->demand.chunks;
    if (chunks->count == 1)
        add_list(&chunks->items[0].resources, "gres:", NULL, out);
}

void job_licenses(const struct row *row, struct buf *out)
{
    add_list(&row->job->demand.resources, "", NULL, out);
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
            if (!row->step || part == row->run->parts.items)
                add_to_total(totals, resource, resource->amount);
}

static void add_tres(const struct resources *list, const char *kind, struct buf *out)
{
    VEC_EACH (resource, list) {
        if (is_countable(resource) && resource->amount) {
            buf_printf(out, ",%s/", kind);
            add_name(resource, out);
            buf_add_char(out, '=');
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
    if (!row->step)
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
    struct spans gpus = {0};
    VEC_EACH (tenant, &row->node->tenants)
        if (tenant->run)
            spans_unite(&gpus, &tenant->gpus);
    add_list(&row->node->resources_assigned, "", &gpus, out);
    VEC_FREE(&gpus);
}
