#include "cli/import/slurm.h"

#include <jansson.h>
#include <stdlib.h>
#include <strings.h>

#define OBJECT_KEYS "NodeName PartitionName NodeSet DownNodes FrontendName SwitchName BlockName"

const char *record_value(const struct record *record, const char *patterns)
{
    for (size_t i = record->pairs.count; i-- > 0;)
        if (pattern_fits(patterns, record->pairs.items[i].key))
            return record->pairs.items[i].value;
    return NULL;
}

const char *founds_value(const struct founds *founds, const char *patterns)
{
    for (size_t i = founds->count; i-- > 0;)
        if (pattern_fits(patterns, founds->items[i].key))
            return founds->items[i].value;
    return NULL;
}

bool record_is_gres(const struct record *record)
{
    return record_value(record, "Name AutoDetect");
}

bool record_is(const struct record *record, const char *key)
{
    return strcasecmp(record->pairs.items[0].key, key) == 0 && !record_is_gres(record);
}

static bool is_of_cluster(const struct record *record)
{
    return !pattern_fits(OBJECT_KEYS, record->pairs.items[0].key) && !record_is_gres(record);
}

struct found slurm_setting(const struct slurm_site *site, const char *key)
{
    for (size_t i = site->count; i-- > 0;) {
        const char *value = record_value(&site->items[i], key);
        if (value && is_of_cluster(&site->items[i]))
            return (struct found){key, value, site->items[i].place};
    }
    return (struct found){key};
}

/* A later setting takes the place of an earlier one. */
static void overlay(struct founds *founds, const struct record *record)
{
    for (size_t i = 1; i < record->pairs.count; i++) {
        const struct pair *pair = &record->pairs.items[i];
        for (size_t old = founds->count; old-- > 0;)
            if (strcasecmp(founds->items[old].key, pair->key) == 0)
                VEC_REMOVE(founds, old);
        *VEC_ADD(founds) = (struct found){pair->key, pair->value, record->place};
    }
}

void slurm_each(struct import *import, struct slurm_site *site, const char *key,
                void (*translate)(struct import *, struct slurm_site *, const char *,
                                  const struct founds *))
{
    struct founds defaults = {0};
    VEC_EACH (record, site) {
        struct founds own = {0};
        const char *name = record->pairs.items[0].value;
        if (!record_is(record, key))
            continue;
        import->place = record->place;
        import_about(import, "%s", key);
        if (strcasecmp(name, "DEFAULT") == 0) {
            overlay(&defaults, record);
            continue;
        }
        VEC_EACH (found, &defaults)
            *VEC_ADD(&own) = *found;
        overlay(&own, record);
        translate(import, site, name, &own);
        VEC_FREE(&own);
    }
    VEC_FREE(&defaults);
}

static void translate_settings(struct import *import, struct slurm_site *site,
                               const struct record *record)
{
    size_t count = is_of_cluster(record) ? record->pairs.count : 1;
    import->place = record->place;
    if (record_is_gres(record) ||
        pattern_fits("NodeName PartitionName DownNodes", record->pairs.items[0].key))
        return;
    for (const struct pair *pair = record->pairs.items; count--; pair++)
        rules_demand(import, slurm_rules, "", pair->key,
                     (struct given){.kind = CONFIG_SERVER, .value = pair->value, .context = site});
}

void import_slurm(struct import *import, struct slurm_site *site)
{
    site->nodes = json_object();
    slurm_nodes(import, site);
    slurm_partitions(import, site);
    VEC_EACH (record, site)
        translate_settings(import, site, record);
}

void slurm_site_free(struct slurm_site *site)
{
    VEC_EACH (record, site)
        slurm_pairs_free(&record->pairs);
    VEC_FREE(site);
    json_decref(site->nodes);
}
