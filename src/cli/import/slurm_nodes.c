/* NodeName, NodeSet and DownNodes. */

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/import/slurm.h"

json_t *slurm_node(struct slurm_site *site, const char *name)
{
    if (!json_object_get(site->nodes, name))
        json_object_set_new_nocheck(site->nodes, name, json_object());
    return json_object_get(site->nodes, name);
}

static bool expand(struct import *import, const char *text, struct strings *hosts)
{
    struct error err;
    bool ok = hostlist_expand(text, hosts, &err);
    if (!ok)
        import_fault(import, "%s", err.text);
    return ok;
}

/* With a NULL feature, all. */
static void add_having(const struct slurm_site *site, const char *feature, struct strings *hosts)
{
    const char *name;
    json_t *node;
    char *wanted = text_format(",%s,", text_or(feature, ""));
    json_object_foreach (site->nodes, name, node)
        if (!feature ||
            strstr(text_or(json_string_value(json_object_get(node, "features")), ""), wanted))
            strings_add(hosts, name);
    free(wanted);
}

static bool add_set(struct import *import, const struct slurm_site *site, const char *name,
                    struct strings *hosts)
{
    VEC_EACH (record, site) {
        if (!record_is(record, "NodeSet") || !text_equal(record->pairs.items[0].value, name))
            continue;
        const char *list = text_or(record_value(record, "Nodes"), "");
        const char *feature = record_value(record, "Feature");
        if (feature)
            add_having(site, feature, hosts);
        if (pattern_fits("ALL", list))
            add_having(site, NULL, hosts);
        else
            expand(import, list, hosts);
        return true;
    }
    return false;
}

bool slurm_hosts(struct import *import, const struct slurm_site *site, const char *text,
                 struct strings *hosts)
{
    struct strings names = {0};
    bool ok = expand(import, text, &names);
    VEC_EACH (name, &names) {
        if (pattern_fits("ALL", *name))
            add_having(site, NULL, hosts);
        else if (json_object_get(site->nodes, *name) || !add_set(import, site, *name, hosts))
            strings_add(hosts, *name);
    }
    hostlist_sort_unique(hosts);
    strings_free(&names);
    return ok;
}

struct node_line {
    struct slurm_site *site;
    const struct founds *settings;
};

static int64_t count_of(const struct node_line *line, const char *keys)
{
    int64_t count = 1;
    bool ok = number_parse(text_or(founds_value(line->settings, keys), "1"), &count);
    return ok && count > 0 && count <= MOST_NODE_CPUS ? count : 1;
}

/* Any one of these keys may be all that is given. */
static void layout(struct import *import, const struct given *given)
{
    const struct node_line *line = given->context;
    int64_t number;
    if (import_number(import, given->value, &number) && founds_value(line->settings, "CPUs Procs"))
        import_note(import, NOT_NEEDED, "each node finds its own sockets, cores and threads");
    else
        import_note(import, TRANSLATED, "node resources_available.ncpus");
}

static void imply_cpus(struct import *import, const struct node_line *line, const char *names)
{
    if (founds_value(line->settings, "CPUs Procs") ||
        !founds_value(line->settings, "Sockets* CoresPerSocket ThreadsPerCore"))
        return;
    int64_t sockets = founds_value(line->settings, "SocketsPerBoard")
                          ? count_of(line, "Boards") * count_of(line, "SocketsPerBoard")
                          : count_of(line, "Sockets");
    int64_t threads = count_of(line, "CoresPerSocket") * count_of(line, "ThreadsPerCore");
    import_set(import, CONFIG_NODE, names, "resources_available.ncpus", "%" PRId64,
               MIN_OF(sockets, MOST_NODE_CPUS) * threads);
}

static void megabytes(struct import *import, const struct given *given)
{
    int64_t number;
    if (import_number(import, given->value, &number))
        import_set(import, CONFIG_NODE, given->names, given->rule->text, "%" PRId64 "mb", number);
}

/* Slurm fills the lightest first, and its default is 1. */
static void weight(struct import *import, const struct given *given)
{
    int64_t number = UINT32_MAX;
    if (pattern_fits("INFINITE UNLIMITED", given->value) ||
        import_number(import, given->value, &number))
        import_set(import, CONFIG_NODE, given->names, "Priority", "%" PRId64,
                   1 - MIN_OF(number, INT32_MAX));
}

static void spare_cores(struct import *import, const struct given *given)
{
    int64_t cores;
    if (import_number(import, given->value, &cores))
        import_set(import, CONFIG_NODE, given->names, "reserved_cpus", "%" PRId64,
                   cores * count_of(given->context, "ThreadsPerCore"));
}

static void state(struct import *import, const struct given *given)
{
    if (pattern_fits("DOWN DRAIN* FAIL* FUTURE", given->value))
        import_set(import, CONFIG_NODE, given->names, "offline", "True");
    else if (pattern_fits("CLOUD", given->value))
        import_note(import, NOT_SUPPORTED, "Berth does not start nodes: each serves once it joins");
    else
        import_fault(import, "'%.80s' is not a state: try UNKNOWN, DRAIN or DOWN", given->value);
}

static void gres(struct import *import, const struct given *given)
{
    struct given of_site = *given;
    of_site.context = ((const struct node_line *)given->context)->site;
    slurm_node_gres(import, &of_site);
}

static const struct rule rules[] = {
    {"CPUs Procs", TRANSLATED, "resources_available.ncpus"},
    {"RealMemory", TRANSLATED, "resources_available.mem", megabytes},
    {"MemSpecLimit", TRANSLATED, "reserved_mem", megabytes, "0"},
    {"Boards Sockets SocketsPerBoard CoresPerSocket ThreadsPerCore", TRANSLATED, NULL, layout},
    {"CoreSpecCount", TRANSLATED, NULL, spare_cores, "0"},
    {"Features Feature", TRANSLATED, "resources_available.features", NULL, ""},
    {"Gres", TRANSLATED, NULL, gres, "none"},
    {"Weight", TRANSLATED, NULL, weight},
    {"State", TRANSLATED, NULL, state, "UNKNOWN IDLE UP"},
    {"Reason Comment", TRANSLATED, "comment", NULL, ""},
    {"NodeAddr NodeHostname BcastAddr Port", NOT_NEEDED,
     "each node calls the server: have it join under its NodeName"},
    {"CpuSpecList", NOT_SUPPORTED, "node reserved_cpus keeps the lowest CPUs, and no chosen ones"},
    {"TmpDisk", NOT_SUPPORTED, "disk is not counted: define a resource for it", NULL, "0"},
    {"CpuBind", NOT_SUPPORTED, "each srun chooses, with --cpu-bind", NULL, "none"},
    {"RestrictedCoresPerGPU", NOT_SUPPORTED, "the nearest is node cpus_per_idle_gpu", NULL, "0"},
    {0},
};

static void follow_rules(struct import *import, struct node_line *line, const char *prefix,
                         const char *names)
{
    VEC_EACH (found, line->settings) {
        import->place = found->place;
        rules_demand(import, rules, prefix, found->key,
                     (struct given){NULL, CONFIG_NODE, names, found->value, .context = line});
    }
}

static void translate_nodes(struct import *import, struct slurm_site *site, const char *names,
                            const struct founds *settings)
{
    struct node_line line = {site, settings};
    struct strings hosts = {0};
    char *features = text_format(",%s,", text_or(founds_value(settings, "Feature Features"), ""));
    if (expand(import, names, &hosts)) {
        VEC_EACH (host, &hosts) {
            if (json_object_get(site->nodes, *host))
                import_note(import, NOT_NEEDED, "a node is defined twice, and the later line wins");
            json_object_set_new(slurm_node(site, *host), "features", json_string(features));
        }
        import_create(import, CONFIG_NODE, names);
        imply_cpus(import, &line, names);
        follow_rules(import, &line, "NodeName ", names);
    }
    free(features);
    strings_free(&hosts);
}

static void translate_down(struct import *import, struct slurm_site *site, const char *names,
                           const struct founds *settings)
{
    struct strings hosts = {0};
    struct buf list = {0};
    if (slurm_hosts(import, site, names, &hosts)) {
        hostlist_format(&hosts, &list);
        import_create(import, CONFIG_NODE, buf_text(&list));
        if (!founds_value(settings, "State"))
            import_set(import, CONFIG_NODE, buf_text(&list), "offline", "True");
        follow_rules(import, &(struct node_line){site, settings}, "DownNodes ", buf_text(&list));
    }
    buf_free(&list);
    strings_free(&hosts);
}

void slurm_nodes(struct import *import, struct slurm_site *site)
{
    slurm_each(import, site, "NodeName", translate_nodes);
    slurm_gres(import, site);
    slurm_each(import, site, "DownNodes", translate_down);
}
