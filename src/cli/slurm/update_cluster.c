/* scontrol's changes to nodes and partitions, as edits to the attributes that qmgr knows. */

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/report.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/names.h"
#include "cli/slurm/node_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/times.h"

#define REFUSED "slurm_update error: "

static void start_change(struct request *request, enum config_verb verb, enum config_kind kind)
{
    request_init(request, REQUEST_CONFIGURE);
    request->change.verb = verb;
    request->change.kind = kind;
}

static int send_change(struct request *request)
{
    struct reply reply;
    bool ok = client_call(request, &reply);
    if (reply.error.code == ERR_DENIED)
        report(REFUSED "Invalid user id");
    else if (!ok)
        complain_of_refusal(REFUSED, &reply.error);
    reply_free(&reply);
    return !ok;
}

static void set_flag(struct edits *edits, const char *name, bool value)
{
    edits_add(edits, name, EDIT_SET, value ? "true" : "false");
}

static const struct node_move {
    const char *name;
    bool takes_out; /* and so needs a reason */
    bool offline;   /* which of the two flags it sets or clears */
    bool halted;
} node_moves[] = {
    {"DRAIN", true, .offline = true},    {"DOWN", true, .halted = true},
    {"UNDRAIN", false, .offline = true}, {"RESUME", false, true, true},
    {"IDLE", false, true, true},
};

static const struct node_move *find_move(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(node_moves); i++)
        if (word_starts(word, node_moves[i].name))
            return &node_moves[i];
    return NULL;
}

/* Slurm refuses to resume a node that was not taken out. Here one such node among many is no bar.
 */
static int check_resume(const struct strings *hosts)
{
    struct reply reply;
    size_t in_use = 0;
    int status =
        client_list_cluster(true, &reply) ? GO_ON : complain_of_refusal(REFUSED, &reply.error);
    VEC_EACH (node, &reply.nodes)
        in_use += node_takes_jobs(node) && strings_contain(hosts, node->name);
    if (status == GO_ON && in_use == hosts->count && reply.role >= ROLE_OPERATOR) {
        report(REFUSED "Invalid node state specified");
        status = 1;
    }
    reply_free(&reply);
    return status;
}

/* Each turns a node's value into edits. */
typedef bool node_converter(const char *value, struct edits *edits, struct error *err);

static bool convert_features(const char *value, struct edits *edits, struct error *err)
{
    static const char attribute[] = "resources_available.features";
    if (*value == '+' || *value == '-') {
        edits_add(edits, attribute, *value == '+' ? EDIT_ADD : EDIT_REMOVE, value + 1);
        return true;
    }
    VEC_EACH (edit, edits)
        if (text_equal(edit->name, attribute) && !text_equal(text_or(edit->value, ""), value))
            return FAIL(err, ERR_BAD_VALUE, "a node's features are always active: give one list");
    edits_add(edits, attribute, *value ? EDIT_SET : EDIT_UNSET, *value ? value : NULL);
    return true;
}

/* Only the named ones change, since qmgr may have given the node others. */
static bool convert_gres(const char *value, struct edits *edits, struct error *err)
{
    struct resources list = {0};
    bool ok = gres_parse(value, &list, err) &&
              (list.count || FAIL(err, ERR_BAD_VALUE, "give NAME:COUNT; a count of 0 removes one"));
    VEC_EACH (resource, &list) {
        char *attribute = text_format("resources_available.%s", resource->name);
        bool none = text_equal(resource->text, "0");
        edits_add(edits, attribute, none ? EDIT_UNSET : EDIT_SET, none ? NULL : resource->text);
        free(attribute);
        object_free(&resource_schema, resource);
    }
    VEC_FREE(&list);
    return ok;
}

static bool convert_weight(const char *value, struct edits *edits, struct error *err)
{
    int64_t weight;
    if (!number_parse(value, &weight) || weight < 0 || weight > INT32_MAX)
        return FAIL(err, ERR_BAD_VALUE, "give a number from 0 to %d", INT32_MAX);
    char *priority = text_format("%" PRId64, USUAL_WEIGHT - weight);
    edits_add(edits, "priority", EDIT_SET, priority);
    free(priority);
    return true;
}

static const struct {
    const char *name;
    node_converter *convert;
} node_keys[] = {
    {"ActiveFeatures", convert_features}, {"AvailableFeatures", convert_features},
    {"Features", convert_features},       {"Gres", convert_gres},
    {"Weight", convert_weight},
};

static int edit_node(const struct assignment *change, struct edits *edits)
{
    struct error err;
    for (size_t i = 0; i < COUNT_OF(node_keys); i++)
        if (word_starts(change->name, node_keys[i].name))
            return node_keys[i].convert(change->value, edits, &err)
                       ? GO_ON
                       : complain_of_value(change, err.text);
    return complain_of_name(change);
}

static int edit_nodes(const struct assignments *changes, struct config_change *config)
{
    const struct node_move *move = NULL;
    const char *reason = NULL;
    VEC_EACH (change, changes) {
        int status = GO_ON;
        if (word_starts(change->name, "Reason") || word_starts(change->name, "Comment"))
            reason = change->value;
        else if (!word_starts(change->name, "State"))
            status = edit_node(change, &config->edits);
        else if (move = find_move(change->value), !move)
            status = complain_of_value(change, "Valid states are: DOWN DRAIN IDLE RESUME UNDRAIN");
        if (status != GO_ON)
            return status;
    }
    if (move && move->takes_out && !(reason && *reason)) {
        report("You must specify a reason when DOWNING or DRAINING a node. Request denied");
        return 1;
    }
    if (!move && !reason)
        return config->edits.count ? GO_ON : complain("No changes specified");
    edits_add(&config->edits, "comment", reason ? EDIT_SET : EDIT_UNSET, reason);
    if (move && move->offline)
        set_flag(&config->edits, "offline", move->takes_out);
    if (move && move->halted)
        set_flag(&config->edits, "halted", move->takes_out);
    return move && text_equal(move->name, "RESUME") ? check_resume(&config->names) : GO_ON;
}

int update_node(const char *target, const struct assignments *changes)
{
    struct request request;
    struct error err;
    start_change(&request, CONFIG_SET, CONFIG_NODE);
    int status = set_hosts(&request.change.names, target, &err) ? GO_ON : complain_of(&err);
    if (status == GO_ON && !request.change.names.count)
        status = complain("Invalid node name specified");
    if (status == GO_ON)
        status = edit_nodes(changes, &request.change);
    if (status == GO_ON)
        status = send_change(&request);
    request_free(&request);
    return status;
}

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

static bool convert_state(const char *attribute, const char *value, struct edits *edits)
{
    bool up = word_starts(value, "UP");
    bool down = word_starts(value, "DOWN");
    bool drain = !down && word_starts(value, "DRAIN");
    set_flag(edits, "enabled", up || down);
    set_flag(edits, "started", up || drain);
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
    {"MaxTime", "resources_max.walltime", convert_time, "give a time such as 1-12:00:00"},
    {"MaxNodes", "resources_max.nodect", convert_number, "give a number, or UNLIMITED"},
    {"MinNodes", "resources_min.nodect", convert_number, "give a number"},
    {"Nodes", "nodes", convert_nodes, "give the whole list of its nodes, or ALL"},
    {"PriorityTier", "priority", convert_number, "give a number"},
    {"State", NULL, convert_state, "Valid states are: UP DOWN DRAIN INACTIVE"},
};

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
