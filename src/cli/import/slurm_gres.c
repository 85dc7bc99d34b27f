/* Generic resources: a node's Gres, gres.conf, and lists of TRES. */

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/import/slurm.h"
#include "cli/slurm/sacct_tres.h"
#include "model/gpu_declare.h"

#define SHARED_GPUS "mps shard"
#define NO_SHARING "a GPU is given whole, to one job at a time"

static const char *text_in(const json_t *node, const char *key)
{
    return json_string_value(json_object_get(node, key));
}

/* A node keeps what slurm.conf says of its GPUs, and what gres.conf does, under two keys. */
static void append_to(json_t *node, const char *key, const char *separator, const char *text)
{
    const char *old = text_in(node, key);
    char *joined = text_format("%s%s%s", text_or(old, ""), old ? separator : "", text);
    json_object_set_new(node, key, json_string_nocheck(joined));
    free(joined);
}

static void check_gpus(struct import *import, const char *text)
{
    struct gpus gpus = {0};
    struct error err;
    if (!gpus_parse(text, &(struct topology){0}, &gpus, &err))
        import_fault(import, "%s", err.text);
    gpus_free(&gpus);
    import_note(import, TRANSLATED, "node gpus");
}

static void count_gpus(struct import *import, const struct given *given, const char *type,
                       int64_t count)
{
    struct strings hosts = {0};
    struct error checked_already;
    char *entry = text_format("%s%s%" PRId64, text_or(type, ""), type ? ":" : "", count);
    check_gpus(import, entry);
    hostlist_expand(given->names, &hosts, &checked_already);
    VEC_EACH (host, &hosts) {
        json_t *node = slurm_node(given->context, *host);
        append_to(node, "counted", ",", entry);
        if (type && !text_in(node, "type"))
            append_to(node, "type", "", type);
    }
    strings_free(&hosts);
    free(entry);
}

static void count_other(struct import *import, const struct given *given, const char *name,
                        int64_t count, bool again)
{
    char *attribute = text_format("resources_available.%s", name);
    char *amount = text_format("%" PRId64, count);
    import_counted(import, name, true);
    import_edit(import, CONFIG_NODE, given->names,
                &(struct edit){attribute, again ? EDIT_ADD : EDIT_SET, amount});
    free(attribute);
    free(amount);
}

/* NAME[:TYPE][:no_consume][:COUNT[K|M|G]] */
static void translate_item(struct import *import, const struct given *given, const char *item,
                           struct strings *named)
{
    struct strings parts = {0};
    int64_t count = 1;
    words_split(item, ":", &parts);
    bool is_free = strings_contain(&parts, "no_consume");
    strings_remove(&parts, "no_consume");
    bool has_count = parts.count > 1 && size_parse(parts.items[parts.count - 1], 1, &count);
    const char *name = parts.count ? parts.items[0] : "";
    const char *type = parts.count - has_count > 1 ? parts.items[1] : NULL;
    if (!isalpha((unsigned char)*name) || parts.count - has_count > 2)
        import_fault(import, "'%.80s' is not NAME[:TYPE][:COUNT]", item);
    else if (pattern_fits(SHARED_GPUS, name))
        import_note(import, NOT_SUPPORTED, "%s: " NO_SHARING, name);
    else if (is_free)
        import_note(import, NOT_SUPPORTED, "%.80s is no_consume: make it a feature", name);
    else if (!pattern_fits("gpu", name))
        count_other(import, given, name, count, strings_contain(named, name));
    else if (count)
        count_gpus(import, given, type, count);
    if (type && !is_free && !pattern_fits("gpu " SHARED_GPUS, name))
        import_note(import, NOT_SUPPORTED, "only GPUs have types: %.80s is counted as one", name);
    strings_add(named, name);
    strings_free(&parts);
}

void slurm_node_gres(struct import *import, const struct given *given)
{
    struct strings items = {0};
    struct strings named = {0};
    struct buf plain = {0};
    /* Slurm's commands show which sockets each is on: gpu:2(S:0-1). */
    for (const char *c = given->value; *c; c += *c != '\0') {
        size_t size = strcspn(c, "(");
        buf_add(&plain, c, size);
        c = strchrnul(c + size, ')');
    }
    words_split(buf_text(&plain), ", ", &items);
    VEC_EACH (item, &items)
        translate_item(import, given, *item, &named);
    strings_free(&items);
    strings_free(&named);
    buf_free(&plain);
}

static const struct rule line_rules[] = {
    {"AutoDetect", NOT_NEEDED, "each agent discovers NVIDIA's and AMD's GPUs"},
    {"Flags", NOT_NEEDED, "jobs get both CUDA's and ROCm's variables"},
    {"Links Link", NOT_SUPPORTED, "GPUs are chosen by their neighbours and their cores"},
    {"CPUs", NOT_SUPPORTED, "write Cores, or leave the agent to discover them"},
    {"MultipleFiles", NOT_SUPPORTED, "a GPU has one device file; MIG instances are only counted"},
    {0},
};

static char *entry_of(const struct record *record, const char *type)
{
    const char *file = record_value(record, "File Files");
    const char *cores = record_value(record, "Cores");
    struct buf entry = {0};
    type = text_or(record_value(record, "Type"), type);
    if (type)
        buf_printf(&entry, "Type=%s ", type);
    buf_printf(&entry, "%s=%s", file ? "File" : "Count",
               text_or(file, text_or(record_value(record, "Count"), "1")));
    if (cores)
        buf_printf(&entry, " Cores=%s", cores);
    return buf_take(&entry);
}

/* A line with no NodeName is for every node that has GPUs. */
static void list_gpus(struct import *import, struct slurm_site *site, const struct record *record)
{
    struct strings hosts = {0};
    const char *names = record_value(record, "NodeName");
    char *entry = entry_of(record, NULL);
    size_t used = 0;
    check_gpus(import, entry);
    slurm_hosts(import, site, text_or(names, "ALL"), &hosts);
    VEC_EACH (host, &hosts) {
        json_t *node = slurm_node(site, *host);
        if (!names && !text_in(node, "counted"))
            continue;
        text_give(&entry, entry_of(record, text_in(node, "type")));
        append_to(node, "listed", "; ", entry);
        used++;
    }
    if (!used)
        import_note(import, NOT_SUPPORTED, "it is for no known node: import slurm.conf with it");
    free(entry);
    strings_free(&hosts);
}

static void translate_line(struct import *import, struct slurm_site *site,
                           const struct record *record)
{
    const char *name = record_value(record, "Name");
    import->place = record->place;
    import_about(import, "Name=%.80s", text_or(name, ""));
    if (name && pattern_fits("gpu", name))
        list_gpus(import, site, record);
    else if (name && pattern_fits(SHARED_GPUS, name))
        import_note(import, NOT_SUPPORTED, NO_SHARING);
    else if (name && record_value(record, "File Files"))
        import_note(import, NOT_SUPPORTED, "it is counted, but only GPUs' files are guarded");
    else if (name)
        import_note(import, NOT_NEEDED, "each node's Gres gives the count");
    VEC_EACH (pair, &record->pairs)
        if (!pattern_fits("NodeName Name Type File Files Count Cores", pair->key))
            rules_demand(import, line_rules, "", pair->key, (struct given){.value = pair->value});
}

/* The place of the line that defines the node, or else of one of gres.conf. */
static struct place place_of(const struct slurm_site *site, const char *host, struct place fallback)
{
    VEC_EACH (record, site) {
        struct strings hosts = {0};
        struct error checked_already;
        hostlist_expand(text_or(record_value(record, "NodeName"), ""), &hosts, &checked_already);
        if (strings_contain(&hosts, host) &&
            (record_is_gres(record) || record_is(record, "NodeName")))
            fallback = record->place;
        strings_free(&hosts);
    }
    return fallback;
}

static void declare(struct import *import, const struct slurm_site *site, const char *gpus,
                    const json_t *names)
{
    struct strings hosts = {0};
    struct buf list = {0};
    for (size_t i = 0; i < json_array_size(names); i++)
        strings_add(&hosts, json_string_value(json_array_get(names, i)));
    hostlist_sort(&hosts);
    hostlist_format(&hosts, &list);
    struct place place = place_of(site, json_string_value(json_array_get(names, 0)), import->place);
    if (!import_has(import, CONFIG_NODE, buf_text(&list)))
        plan_add(&import->plan, CONFIG_CREATE, CONFIG_NODE, buf_text(&list), place);
    plan_set(&import->plan, CONFIG_NODE, buf_text(&list),
             &(struct edit){(char *)"gpus", EDIT_SET, (char *)gpus}, place);
    buf_free(&list);
    strings_free(&hosts);
}

void slurm_gres(struct import *import, struct slurm_site *site)
{
    json_t *groups = json_object();
    const char *key;
    json_t *value;
    VEC_EACH (record, site)
        if (record_is_gres(record))
            translate_line(import, site, record);
    json_object_foreach (site->nodes, key, value) {
        const char *gpus = text_or(text_in(value, "listed"), text_in(value, "counted"));
        if (gpus && !json_object_get(groups, gpus))
            json_object_set_new_nocheck(groups, gpus, json_array());
        if (gpus)
            json_array_append_new(json_object_get(groups, gpus), json_string_nocheck(key));
    }
    json_object_foreach (groups, key, value)
        declare(import, site, key, value);
    json_decref(groups);
}

char *slurm_known_tres(struct import *import, const char *list)
{
    struct strings items = {0};
    struct buf known = {0};
    words_split(list, ", ", &items);
    VEC_EACH (item, &items) {
        char *tres = mem_copy(*item, strcspn(*item, "="));
        char *resource = text_copy(tres_resource(tres));
        bool is_odd = pattern_fits("energy vmem pages */* [0-9]*", tres);
        if (resource ? strpbrk(resource, ":@.") || pattern_fits(SHARED_GPUS, resource) : is_odd) {
            import_note(import, NOT_SUPPORTED, "Berth does not count %.80s", tres);
        } else {
            if (resource)
                import_counted(import, resource, !pattern_fits("license/*", tres));
            buf_separate(&known, ",");
            buf_add_text(&known, *item);
        }
        free(resource);
        free(tres);
    }
    strings_free(&items);
    return buf_take(&known);
}
