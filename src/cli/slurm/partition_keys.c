#include "cli/slurm/partition_keys.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/slurm/billing.h"
#include "cli/slurm/configure.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/times.h"

/* Each turns a partition's value into edits to the attribute, or is false. */
typedef bool converter(const char *attribute, const char *value, struct edits *edits);

static bool is_unlimited(const char *value)
{
    return !strcasecmp(value, "unlimited") || !strcasecmp(value, "infinite") ||
           !strcasecmp(value, "none");
}

/* 0 unsets it. */
static bool set_amount(const char *attribute, int64_t amount, const char *unit, struct edits *edits)
{
    char *text = text_format("%" PRId64 "%s", amount, unit);
    edits_add(edits, attribute, amount ? EDIT_SET : EDIT_UNSET, amount ? text : NULL);
    free(text);
    return true;
}

static bool convert_time(const char *attribute, const char *value, struct edits *edits)
{
    int64_t seconds = 0;
    return (is_unlimited(value) || time_limit_parse(value, &seconds)) &&
           set_amount(attribute, seconds, "", edits);
}

static bool convert_number(const char *attribute, const char *value, struct edits *edits)
{
    int64_t number = 0;
    return (is_unlimited(value) || number_parse(value, &number)) &&
           set_amount(attribute, number, "", edits);
}

static bool convert_memory(const char *attribute, const char *value, struct edits *edits)
{
    int64_t bytes = 0;
    return (is_unlimited(value) || memory_parse(value, MOST_MEM_PER_CPU, &bytes)) &&
           set_amount(attribute, bytes, "b", edits);
}

/* A tier orders waiting jobs too. */
static bool convert_tier(const char *attribute, const char *value, struct edits *edits)
{
    int64_t tier;
    edits_add(edits, "preempt_tier", EDIT_SET, value);
    return number_parse(value, &tier) && set_amount(attribute, tier, "", edits);
}

static bool convert_mode(const char *attribute, const char *value, struct edits *edits)
{
    struct buf order = {0};
    bool ok = preempt_mode_parse(value, &order);
    edits_add(edits, attribute, order.size ? EDIT_SET : EDIT_UNSET, order.data);
    buf_free(&order);
    return ok;
}

/* 0 is a value of its own; -1 and NONE leave it to the cluster. */
static bool convert_exempt_time(const char *attribute, const char *value, struct edits *edits)
{
    int64_t seconds;
    if (text_equal(value, "-1") || is_unlimited(value))
        return set_amount(attribute, 0, "", edits);
    if (!span_parse(value, &seconds))
        return false;
    char *text = text_format("%" PRId64, seconds);
    edits_add(edits, attribute, EDIT_SET, text);
    free(text);
    return true;
}

static bool convert_text(const char *attribute, const char *value, struct edits *edits)
{
    edits_add(edits, attribute, *value ? EDIT_SET : EDIT_UNSET, *value ? value : NULL);
    return true;
}

static bool convert_qos(const char *attribute, const char *value, struct edits *edits)
{
    return convert_text(attribute, text_equal(value, "N/A") ? "" : value, edits);
}

static bool convert_billing(const char *attribute, const char *value, struct edits *edits)
{
    struct buf weights = {0};
    bool ok = billing_weights_parse(value, &weights) &&
              convert_text(attribute, buf_text(&weights), edits);
    buf_free(&weights);
    return ok;
}

static bool convert_state(const char *attribute, const char *value, struct edits *edits)
{
    bool up = word_starts(value, "UP");
    bool down = word_starts(value, "DOWN");
    bool drain = !down && word_starts(value, "DRAIN");
    edits_set_flag(edits, "enabled", up || down);
    edits_set_flag(edits, "started", up || drain);
    return up || down || drain || word_starts(value, "INACTIVE");
}

static bool convert_nodes(const char *attribute, const char *value, struct edits *edits)
{
    bool all = strcasecmp(value, "ALL") == 0;
    edits_add(edits, attribute, all ? EDIT_UNSET : EDIT_SET, all ? NULL : value);
    return *value;
}

static bool is_everyone(const char *value)
{
    return !*value || strcasecmp(value, "ALL") == 0;
}

/* A sign is from += or -=, which these lists do not take. */
static bool convert_allowed(const char *attribute, const char *value, struct edits *edits)
{
    return convert_text(attribute, is_everyone(value) ? "" : value, edits) && *value != '+' &&
           *value != '-';
}

static bool convert_denied(const char *attribute, const char *value, struct edits *edits)
{
    struct strings names = {0};
    struct buf list = {0};
    strings_split(&names, value, ",");
    VEC_EACH (name, &names)
        buf_printf(&list, "-%s,", *name);
    buf_add_text(&list, names.count ? "*" : NULL);
    convert_text(attribute, buf_text(&list), edits);
    strings_free(&names);
    buf_free(&list);
    return *value != '+' && *value != '-';
}

/* `attribute` is acl_user, acl_group or acl_host. */
static bool convert_access(const char *attribute, const char *value, struct edits *edits)
{
    char *list = text_format("%ss", attribute);
    char *enable = text_format("%s_enable", attribute);
    bool ok = convert_allowed(list, value, edits);
    edits_set_flag(edits, enable, !is_everyone(value));
    free(list);
    free(enable);
    return ok;
}

static bool convert_submit_hosts(const char *attribute, const char *value, struct edits *edits)
{
    struct strings hosts = {0};
    struct buf list = {0};
    struct error err;
    bool ok = hostlist_expand(value, &hosts, &err);
    strings_join(&hosts, ",", &list);
    ok = ok && convert_access(attribute, buf_text(&list), edits);
    strings_free(&hosts);
    buf_free(&list);
    return ok;
}

static bool convert_root_only(const char *attribute, const char *value, struct edits *edits)
{
    bool yes;
    return boolean_parse(value, &yes) && convert_access(attribute, yes ? ROOT_USER : "", edits);
}

/* The default partition is a setting of the server, which takes a request of its own. */
static bool check_boolean(const char *attribute, const char *value, struct edits *edits)
{
    bool yes;
    return boolean_parse(value, &yes);
}

#define A_TIME "give a time such as 1-12:00:00"
#define A_SIZE "give a number of megabytes"
#define A_LIST "give the whole list, between commas"

static const struct partition_key {
    const char *name;
    const char *attribute;
    converter *convert;
    const char *remedy;
    const char *help;
} keys[] = {
    {"AllocNodes", "acl_host", convert_submit_hosts, A_LIST, "the hosts that may submit, or ALL"},
    {"AllowAccounts", "acl_accounts", convert_allowed, A_LIST,
     "the accounts that may use it, with those beneath them; or ALL. Without the server's "
     "require_association, a user with no account may name any"},
    {"AllowGroups", "acl_group", convert_access, A_LIST,
     "the groups that a job may run as, or ALL"},
    {"AllowQos", "acl_qos", convert_allowed, A_LIST, "the QoS that may use it, or ALL"},
    {"Default", NULL, check_boolean, "give YES or NO", "whether jobs that name none go there"},
    {"DefaultTime", "resources_default.walltime", convert_time, A_TIME,
     "the time limit of a job that gives none"},
    {"DefMemPerCPU", "default_mem_per_cpu", convert_memory, A_SIZE,
     "the memory for each CPU of a job that asks for none"},
    {"DefMemPerNode", "resources_default.mem", convert_memory, A_SIZE,
     "the memory of such a job in all, however many nodes it has"},
    {"DenyAccounts", "acl_accounts", convert_denied, A_LIST,
     "in place of AllowAccounts: all but these"},
    {"DenyQos", "acl_qos", convert_denied, A_LIST, "in place of AllowQos: all but these"},
    {"GraceTime", "preempt_grace", convert_number, "give a number of seconds",
     "seconds of notice before its jobs are requeued or cancelled for others"},
    {"MaxTime", "resources_max.walltime", convert_time, A_TIME, "the longest time limit"},
    {"MaxNodes", "resources_max.nodect", convert_number, "give a number, or UNLIMITED",
     "the most nodes for a job"},
    {"MinNodes", "resources_min.nodect", convert_number, "give a number", "the fewest"},
    {"Nodes", "nodes", convert_nodes, "it needs a node; to close it, give State=INACTIVE",
     "a host list, or ALL; also with += and -="},
    {"PriorityTier", "priority", convert_tier, "give a number",
     "its jobs go before those of a lower tier, and may preempt them; also Priority"},
    {"PreemptMode", "preempt_order", convert_mode, PREEMPT_MODES,
     "how its jobs make room, tried in turn: " PREEMPT_MODES},
    {"PreemptExemptTime", "preempt_exempt_time", convert_exempt_time, "give a time such as 5:00",
     "how long its jobs run before they can be preempted; -1 leaves it to the cluster"},
    {"QoS", "qos", convert_qos, NULL, "a QoS whose limits hold for all its jobs"},
    {"RootOnly", "acl_user", convert_root_only, "give YES or NO", "whether only root may submit"},
    {"TRESBillingWeights", "billing_weights", convert_billing,
     "give weights such as CPU=1,Mem=0.25G,GRES/gpu=2", "the price of each resource"},
    {"State", NULL, convert_state, "Valid states are: UP DOWN DRAIN INACTIVE",
     "UP, DOWN, DRAIN or INACTIVE"},
};

const struct unkept unkept_partition_keys[] = {
    {"Alternate", "the nearest is a routing queue, which qmgr can make", "NONE"},
    {"CpuBind", "each srun chooses, with --cpu-bind", "none off"},
    {"DisableRootJobs", "no list can keep out root on the server's host", "NO"},
    {"ExclusiveUser", "nodes are not kept for one user: jobs can ask for --exclusive", "NO"},
    {"Hidden", "every partition is listed: AllowGroups keeps others out", "NO"},
    {"JobDefaults", "a queuejob hook can give jobs their defaults", "(null)"},
    {"LLN", "the fullest node is filled first: Weight changes the order", "NO"},
    {"MaxCPUsPerNode MaxMemPerNode", "give the partition a QoS with MaxTRESPerNode", "UNLIMITED 0"},
    {"MaxMemPerCPU", "a queuejob hook can bound what a job asks for", "UNLIMITED 0"},
    {"OverSubscribe Shared", "CPUs are shared only by preemption: see PreemptMode=SHARE",
     "NO FORCE:1"},
    {"OverTimeLimit", "a job ends when its time is up: use sbatch --signal to warn it", "NONE 0"},
    {"PriorityJobFactor", "a partition brings no points: use PriorityTier", "1"},
    {"ReqResv", "a queuejob hook can refuse jobs that name no reservation", "NO"},
    {0},
};

const char *partition_key_name(const char *word)
{
    for (const struct partition_key *key = keys; key < keys + COUNT_OF(keys); key++)
        if (word_starts(word, key->name))
            return key->name;
    return NULL;
}

bool partition_key_edits(const char *name, const char *value, struct edits *edits,
                         struct error *err)
{
    for (const struct partition_key *key = keys; key < keys + COUNT_OF(keys); key++)
        if (strcasecmp(name, key->name) == 0)
            return key->convert(key->attribute, value, edits) ||
                   FAIL(err, ERR_BAD_VALUE, "%s", key->remedy);
    return FAIL(err, ERR_UNKNOWN_ATTRIBUTE, "a partition has no such setting");
}

void describe_partition_keys(struct entries *entries)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        entries_add(entries, keys[i].name, keys[i].help, WORKS);
    unkept_describe(unkept_partition_keys, entries);
}
