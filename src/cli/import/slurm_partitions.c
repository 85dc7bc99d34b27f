/* PartitionName. The keys that scontrol can set mean the same here. */

#include <inttypes.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "cli/import/slurm.h"
#include "cli/slurm/configure.h"

#define TIER_KEYS "PriorityTier Priority"
#define NO_LIMIT "0 UNLIMITED INFINITE NONE"

static void by_key(struct import *import, const struct given *given, const char *key,
                   const char *value)
{
    struct edits edits = {0};
    struct error err;
    if (!partition_key_edits(key, value, &edits, &err))
        import_fault(import, "'%.80s' will not do: %s", given->value, err.text);
    import_edits(import, CONFIG_QUEUE, given->names, &edits);
}

static void as_scontrol(struct import *import, const struct given *given)
{
    by_key(import, given, given->rule->keys, given->value);
}

static void state(struct import *import, const struct given *given)
{
    import_note(import, TRANSLATED, "queue enabled");
    if (!pattern_fits("UP", given->value))
        as_scontrol(import, given);
}

static void nodes(struct import *import, const struct given *given)
{
    struct strings hosts = {0};
    struct buf list = {0};
    if (!pattern_fits("ALL", given->value) &&
        slurm_hosts(import, given->context, given->value, &hosts))
        hostlist_format(&hosts, &list);
    import_set(import, CONFIG_QUEUE, given->names, "nodes", "%s", buf_text(&list));
    buf_free(&list);
    strings_free(&hosts);
}

static void make_default(struct import *import, const struct given *given)
{
    bool is_default;
    if (import_boolean(import, given->value, &is_default) && is_default)
        import_set(import, CONFIG_SERVER, NULL, "default_queue", "%s", given->names);
}

static void tier(struct import *import, const struct given *given)
{
    const char *type = text_or(slurm_setting(given->context, "PreemptType").value, "");
    int64_t number;
    if (!import_number(import, given->value, &number))
        return;
    import_set(import, CONFIG_QUEUE, given->names, "Priority", "%" PRId64, number);
    if (pattern_fits("*partition_prio", type))
        import_set(import, CONFIG_QUEUE, given->names, "preempt_tier", "%" PRId64, number);
}

static void mode(struct import *import, const struct given *given)
{
    struct buf order = {0};
    if (slurm_preempt_order(import, given->value, &order) && slurm_preempts(given->context))
        import_set(import, CONFIG_QUEUE, given->names, "preempt_order", "%s", buf_text(&order));
    else
        import_note(import, NOT_NEEDED, "PreemptType lets no job be preempted");
    buf_free(&order);
}

/* Slurm takes these names in any case, and its dump has them in lower case. */
static char *as_dumped(const struct import *import, enum config_kind kind, const char *list)
{
    struct strings names = {0};
    struct buf known = {0};
    words_split(list, ", ", &names);
    VEC_EACH (name, &names) {
        char *lower = text_lower(text_copy(*name));
        bool is_lower = !import_has(import, kind, *name) && import_has(import, kind, lower);
        buf_separate(&known, ",");
        buf_add_text(&known, is_lower ? lower : *name);
        free(lower);
    }
    strings_free(&names);
    return buf_take(&known);
}

static void access_list(struct import *import, const struct given *given)
{
    const char *key = given->rule->keys;
    char *list =
        as_dumped(import, pattern_fits("*Qos", key) ? CONFIG_QOS : CONFIG_ACCOUNT, given->value);
    by_key(import, given, key, list);
    free(list);
}

static void qos(struct import *import, const struct given *given)
{
    char *name = as_dumped(import, CONFIG_QOS, given->value);
    if (import_create(import, CONFIG_QOS, name))
        import_note(import, TRANSLATED, "no file defines the QoS: set its limits with sacctmgr");
    by_key(import, given, given->rule->keys, name);
    free(name);
}

static void billing(struct import *import, const struct given *given)
{
    char *known = slurm_known_tres(import, given->value);
    by_key(import, given, given->rule->keys, known);
    free(known);
}

static void allow(struct import *import, const struct given *given, const char *list)
{
    char *attribute = text_format("acl_%ss", given->rule->text);
    char *enable = text_format("acl_%s_enable", given->rule->text);
    import_set(import, CONFIG_QUEUE, given->names, attribute, "%s", list);
    import_set(import, CONFIG_QUEUE, given->names, enable, "True");
    free(attribute);
    free(enable);
}

static void allow_groups(struct import *import, const struct given *given)
{
    allow(import, given, given->value);
    import_note(import, TRANSLATED, "only the group that a job runs as counts");
}

static void allow_root(struct import *import, const struct given *given)
{
    bool yes;
    if (import_boolean(import, given->value, &yes) && yes)
        allow(import, given, ROOT_USER);
}

static void allow_hosts(struct import *import, const struct given *given)
{
    struct strings hosts = {0};
    struct buf list = {0};
    slurm_hosts(import, given->context, given->value, &hosts);
    strings_join(&hosts, ",", &list);
    allow(import, given, buf_text(&list));
    buf_free(&list);
    strings_free(&hosts);
}

static void oversubscribe(struct import *import, const struct given *given)
{
    if (pattern_fits("EXCLUSIVE", given->value))
        import_note(import, NEEDS_HOOK,
                    "jobs share its nodes, until a queuejob hook sets "
                    "place=excl as examples/hooks/job_submit.py does");
    else
        import_note(import, NOT_SUPPORTED, "a core is shared only by preemption");
}

static const struct rule rules[] = {
    {"Nodes", TRANSLATED, NULL, nodes},
    {"Default", TRANSLATED, NULL, make_default, "no 0 false"},
    {"State", TRANSLATED, NULL, state},
    {"MaxTime", TRANSLATED, NULL, as_scontrol},
    {"DefaultTime", TRANSLATED, NULL, as_scontrol},
    {"MaxNodes", TRANSLATED, NULL, as_scontrol},
    {"MinNodes", TRANSLATED, NULL, as_scontrol, "0 1"},
    {"GraceTime", TRANSLATED, NULL, as_scontrol},
    {"PreemptExemptTime", TRANSLATED, NULL, as_scontrol},
    {"DefMemPerCPU", TRANSLATED, NULL, slurm_mem_per_cpu, NO_LIMIT},
    {"DefMemPerNode", TRANSLATED, NULL, slurm_mem_per_node, NO_LIMIT},
    {TIER_KEYS, TRANSLATED, NULL, tier},
    {"PreemptMode", TRANSLATED, NULL, mode},
    {"QOS", TRANSLATED, NULL, qos, "N/A"},
    {"TRESBillingWeights", TRANSLATED, NULL, billing, ""},
    {"AllowGroups", TRANSLATED, "group", allow_groups, "ALL"},
    {"AllocNodes", TRANSLATED, "host", allow_hosts, "ALL"},
    {"RootOnly", TRANSLATED, "user", allow_root, "no 0 false"},
    {"OverSubscribe Shared", NEEDS_HOOK, NULL, oversubscribe, "NO 0 FORCE:1 YES:1"},
    {"AllowAccounts", TRANSLATED, NULL, access_list, "ALL"},
    {"DenyAccounts", TRANSLATED, NULL, access_list, ""},
    {"AllowQos", TRANSLATED, NULL, access_list, "ALL"},
    {"DenyQos", TRANSLATED, NULL, access_list, ""},
    {"ReqResv", NEEDS_HOOK, "it takes jobs with no reservation, until a queuejob hook refuses them",
     NULL, "no"},
    {"MaxMemPerCPU MaxMemPerNode MaxCPUsPerNode MaxCPUsPerSocket DefCpuPerGPU DefMemPerGPU",
     NEEDS_HOOK, "a queuejob hook can set or bound what a job asks for", NULL, NO_LIMIT},
    {"Alternate", NOT_SUPPORTED, "the nearest is a routing queue", NULL, ""},
    {"PriorityJobFactor", NOT_SUPPORTED, "a queue's Priority goes before all other factors", NULL,
     "0 1"},
    {"DisableRootJobs", NOT_SUPPORTED, "root on the server's host passes every access list", NULL,
     "no"},
    {"ExclusiveUser ExclusiveTopo", NOT_SUPPORTED, "nodes are not kept for one user", NULL, "no"},
    {"Hidden", NOT_SUPPORTED, "every queue is listed", NULL, "no"},
    {"LLN", NOT_SUPPORTED, "the fullest node is filled first", NULL, "no"},
    {"OverTimeLimit", NOT_SUPPORTED, "a job is ended when its time is up", NULL, "0 none"},
    {"CpuBind", NOT_SUPPORTED, "each srun chooses, with --cpu-bind", NULL, "none"},
    {"Suspend* Resume* PowerDownOnIdle", NOT_SUPPORTED,
     "Berth does not switch nodes off to save power", NULL, "no -1 infinite"},
    {"SelectTypeParameters", NOT_NEEDED, "CPUs and memory are always counted"},
    {0},
};

static const struct record *first_with_tier(const struct slurm_site *site)
{
    VEC_EACH (record, site)
        if (record_is(record, "PartitionName") && record_value(record, TIER_KEYS))
            return record;
    return NULL;
}

/* Slurm ignores DenyAccounts beside AllowAccounts, and so for QoS. */
static bool is_overruled(const struct founds *settings, const char *key)
{
    const char *allowed = pattern_fits("DenyAccounts", key)
                              ? founds_value(settings, "AllowAccounts")
                          : pattern_fits("DenyQos", key) ? founds_value(settings, "AllowQos")
                                                         : NULL;
    return allowed && *allowed && !pattern_fits("ALL", allowed);
}

static void translate_partition(struct import *import, struct slurm_site *site, const char *name,
                                const struct founds *settings)
{
    const char *kill_wait = slurm_setting(site, "KillWait").value;
    struct edit delay = {(char *)"kill_delay", EDIT_SET, (char *)kill_wait};
    struct error reported_with_its_own_line;
    import_create(import, CONFIG_QUEUE, name);
    import_set(import, CONFIG_QUEUE, name, "queue_type", "Execution");
    import_set(import, CONFIG_QUEUE, name, "enabled", "True");
    import_set(import, CONFIG_QUEUE, name, "started", "True");
    if (kill_wait)
        import_try(import, CONFIG_QUEUE, name, &delay, &reported_with_its_own_line);
    if (first_with_tier(site) && !founds_value(settings, TIER_KEYS))
        import_set(import, CONFIG_QUEUE, name, "Priority", "1");
    VEC_EACH (found, settings) {
        import->place = found->place;
        if (is_overruled(settings, found->key)) {
            import_about(import, "PartitionName %s", found->key);
            import_note(import, NOT_NEEDED, "the list of those that are allowed decides");
            continue;
        }
        rules_demand(import, rules, "PartitionName ", found->key,
                     (struct given){NULL, CONFIG_QUEUE, name, found->value, .context = site});
    }
    if (!*text_or(founds_value(settings, "Nodes"), "")) {
        import_about(import, "PartitionName");
        import_set(import, CONFIG_QUEUE, name, "started", "False");
        import_note(import, TRANSLATED, "one with no nodes is stopped");
    }
}

void slurm_partitions(struct import *import, struct slurm_site *site)
{
    const struct record *tiered = first_with_tier(site);
    slurm_each(import, site, "PartitionName", translate_partition);
    if (!tiered)
        return;
    /* Else a queue of a high priority would be express, and preempt for that alone. */
    import->place = tiered->place;
    import_about(import, "PartitionName PriorityTier");
    import_set(import, CONFIG_SCHED, NULL, "preempt_queue_prio", "%d", UINT16_MAX + 1);
}
