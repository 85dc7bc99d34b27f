/* scontrol update, create and delete PartitionName=. */

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/report.h"
#include "cli/slurm/billing.h"
#include "cli/slurm/configure.h"
#include "cli/slurm/names.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/program.h"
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
    return *value && *value != '+' && *value != '-';
}

/* The default partition is a setting of the server, which takes a request of its own. */
static bool accept_yes(const char *attribute, const char *value, struct edits *edits)
{
    return word_starts(value, "YES");
}

static const struct partition_key {
    const char *name;
    const char *attribute;
    converter *convert;
    const char *remedy;
} partition_keys[] = {
    {"Default", NULL, accept_yes, "set Default=YES on the partition that is to be the default"},
    {"DefaultTime", "resources_default.walltime", convert_time, "give a time such as 1-12:00:00"},
    {"DefMemPerCPU", "default_mem_per_cpu", convert_memory, "give a number of megabytes"},
    {"GraceTime", "preempt_grace", convert_number, "give a number of seconds"},
    {"MaxTime", "resources_max.walltime", convert_time, "give a time such as 1-12:00:00"},
    {"MaxNodes", "resources_max.nodect", convert_number, "give a number, or UNLIMITED"},
    {"MinNodes", "resources_min.nodect", convert_number, "give a number"},
    {"Nodes", "nodes", convert_nodes, "give the whole list of its nodes, or ALL"},
    {"PriorityTier", "priority", convert_tier, "give a number"},
    {"PreemptMode", "preempt_order", convert_mode, PREEMPT_MODES},
    {"PreemptExemptTime", "preempt_exempt_time", convert_exempt_time, "give a time such as 5:00"},
    {"QoS", "qos", convert_text},
    {"TRESBillingWeights", "billing_weights", convert_billing,
     "give weights such as CPU=1,Mem=0.25G,GRES/gpu=2"},
    {"State", NULL, convert_state, "Valid states are: UP DOWN DRAIN INACTIVE"},
};

bool partition_key_edits(const char *name, const char *value, struct edits *edits,
                         struct error *err)
{
    for (const struct partition_key *key = partition_keys;
         key < partition_keys + COUNT_OF(partition_keys); key++)
        if (strcasecmp(name, key->name) == 0)
            return key->convert(key->attribute, value, edits) ||
                   FAIL(err, ERR_BAD_VALUE, "%s", key->remedy);
    return FAIL(err, ERR_UNKNOWN_ATTRIBUTE, "a partition has no such setting");
}

static int edit_partition(const struct assignment *change, struct edits *edits, bool *is_default)
{
    for (size_t i = 0; i < COUNT_OF(partition_keys); i++) {
        const struct partition_key *key = &partition_keys[i];
        if (!word_starts(change->name, key->name))
            continue;
        *is_default = *is_default || key->convert == accept_yes;
        return key->convert(key->attribute, change->value, edits)
                   ? GO_ON
                   : complain_of_value(change, key->remedy);
    }
    return complain_of_name(change);
}

/* The server lets a queue name nodes that are yet to join. In Slurm that is a mistake. */
static int check_nodes(const char *list)
{
    struct strings hosts = {0};
    struct reply reply;
    struct error err;
    client_list_cluster(true, &reply);
    int status = reply.error.code ? complain_of_refusal(UPDATE_REFUSED, &reply.error) : GO_ON;
    if (status == GO_ON && !hostlist_expand(list, &hosts, &err))
        status = complain_of(&err);
    struct strings known = {0};
    VEC_EACH (node, &reply.nodes)
        strings_add(&known, node->name);
    VEC_EACH (host, &hosts) {
        if (status != GO_ON || hostlist_sorted_has(&known, *host))
            continue;
        report(UPDATE_REFUSED "Invalid node name specified");
        status = complain("there is no node '%.80s': 'sinfo -N' lists them", *host);
    }
    strings_free(&known);
    strings_free(&hosts);
    reply_free(&reply);
    return status;
}

static int make_default(const char *name)
{
    struct request request;
    start_change(&request, CONFIG_SET, CONFIG_SERVER);
    edits_add(&request.change.edits, "default_queue", EDIT_SET, name);
    int status = send_change(&request);
    request_free(&request);
    return status;
}

static int change_partition(enum config_verb verb, const char *name,
                            const struct assignments *changes)
{
    struct request request;
    struct edits *edits = &request.change.edits;
    bool is_default = false;
    int status = GO_ON;
    start_change(&request, verb, CONFIG_QUEUE);
    strings_add(&request.change.names, name);
    if (verb == CONFIG_CREATE) {
        edits_add(edits, "queue_type", EDIT_SET, "Execution");
        convert_state(NULL, "UP", edits);
    }
    for (size_t i = 0; status == GO_ON && i < changes->count; i++)
        status = edit_partition(&changes->items[i], edits, &is_default);
    VEC_EACH (edit, edits)
        if (status == GO_ON && text_equal(edit->name, "nodes") && edit->op == EDIT_SET)
            status = check_nodes(edit->value);
    if (status == GO_ON)
        status = send_change(&request);
    request_free(&request);
    return status == 0 && is_default ? make_default(name) : status;
}

int update_partition(const char *target, const struct assignments *changes)
{
    return changes->count ? change_partition(CONFIG_SET, target, changes)
                          : complain("No changes specified");
}

int create_partition(const char *target, const struct assignments *changes)
{
    return change_partition(CONFIG_CREATE, target, changes);
}

int delete_partition(const char *target, const struct assignments *changes)
{
    return changes->count ? complain_of_value(changes->items, "name only the partition")
                          : change_partition(CONFIG_DELETE, target, changes);
}
