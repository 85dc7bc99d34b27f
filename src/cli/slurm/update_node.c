/* scontrol update NodeName=. */

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/nodes.h"
#include "cli/slurm/configure.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/names.h"
#include "cli/slurm/node_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/setters.h"
#include "command/report.h"

static const struct node_move {
    const char *name;
    bool takes_out; /* and so needs a reason */
    bool offline;   /* which of the two flags it sets or clears */
    bool halted;
} node_moves[] = {
    {"DRAIN", true, .offline = true},    {"DOWN", true, .halted = true},
    {"UNDRAIN", false, .offline = true}, {"RESUME", false, true, true},
    {"IDLE", false, true, true},         {"FAIL", true, .offline = true},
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
    int status = client_list_cluster(false, &reply) && nodes_fetch(hosts, &reply)
                     ? GO_ON
                     : complain_of_refusal(UPDATE_REFUSED, &reply.error);
    VEC_EACH (node, &reply.nodes)
        in_use += node_takes_jobs(node) && hostlist_sorted_has(hosts, node->name);
    if (status == GO_ON && in_use == hosts->count && reply.role >= ROLE_OPERATOR) {
        report(UPDATE_REFUSED "Invalid node state specified");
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
    gres_declare_gpus(&list, edits);
    VEC_EACH (resource, &list) {
        char *attribute = text_format("resources_available.%s", resource->name);
        bool none = text_equal(resource->text, "0");
        if (none || !gpu_is_resource(resource->name))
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
    const char *help;
} node_keys[] = {
    {"ActiveFeatures", convert_features, "as Features, since all are active"},
    {"AvailableFeatures", convert_features, "as Features"},
    {"Features", convert_features, "its features; also with += and -="},
    {"Gres", convert_gres, "NAME:COUNT or gpu:TYPE:COUNT; 0 removes one, and the others stay"},
    {"Weight", convert_weight, "nodes of less weight are filled first"},
};

static const struct unkept other_keys[] = {
    {"CpuBind", "each srun chooses, with --cpu-bind", "none off"},
    {"Extra", "a node has one note: use Comment"},
    {"NodeAddr NodeHostname", "agents connect to the server, so it needs no address", ANY_VALUE},
    {"ResumeAfter", "a node stays out until it is resumed: for a period, make a reservation"},
    {0},
};

void describe_node_keys(struct entries *entries)
{
    entries_add(entries, "State",
                "DRAIN, or FAIL, which is the same; DOWN, which takes its jobs off it too; RESUME, "
                "IDLE or UNDRAIN; or CANCEL_REBOOT",
                WORKS);
    entries_add(entries, "Reason, Comment", "its one note, which DRAIN and DOWN need", WORKS);
    for (size_t i = 0; i < COUNT_OF(node_keys); i++)
        entries_add(entries, node_keys[i].name, node_keys[i].help, WORKS);
    entries_add(entries, "State=FUTURE, NoResp, POWER_DOWN, POWER_UP",
                "a node is up while its agent answers, and is never switched off: use DRAIN",
                IS_REFUSED);
    unkept_describe(other_keys, entries);
}

static int edit_node(const struct assignment *change, struct edits *edits)
{
    struct error err;
    for (size_t i = 0; i < COUNT_OF(node_keys); i++)
        if (word_starts(change->name, node_keys[i].name))
            return node_keys[i].convert(change->value, edits, &err)
                       ? GO_ON
                       : complain_of_value(change, err.text);
    return answer_other_key(other_keys, change);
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
            status = complain_of_value(
                change, "Valid states are: CANCEL_REBOOT DOWN DRAIN FAIL IDLE RESUME UNDRAIN");
        if (status != GO_ON)
            return status;
    }
    if (move && move->takes_out && !(reason && *reason)) {
        report("You must specify a reason when DOWNING or DRAINING a node. Request denied");
        return 1;
    }
    if (!move && !reason)
        return config->edits.count ? GO_ON : changes->count ? 0 : complain("No changes specified");
    edits_add(&config->edits, "comment", reason ? EDIT_SET : EDIT_UNSET, reason);
    if (move && move->offline)
        edits_set_flag(&config->edits, "offline", move->takes_out);
    if (move && move->halted)
        edits_set_flag(&config->edits, "halted", move->takes_out);
    return move && text_equal(move->name, "RESUME") ? check_resume(&config->names) : GO_ON;
}

int find_nodes(const char *list, struct strings *hosts)
{
    struct reply reply;
    int status = GO_ON;
    if (strcasecmp(list, "ALL") != 0) {
        status = set_hosts(hosts, list, &reply.error) ? GO_ON : complain_of(&reply.error);
    } else {
        if (!client_list_cluster(true, &reply))
            status = complain_of_refusal(UPDATE_REFUSED, &reply.error);
        VEC_EACH (node, &reply.nodes)
            strings_add(hosts, node->name);
        reply_free(&reply);
    }
    return status == GO_ON && !hosts->count ? complain("Invalid node name specified") : status;
}

static bool cancels_reboot(const struct assignments *changes)
{
    return changes->count == 1 && word_starts(changes->items->name, "State") &&
           word_starts(changes->items->value, "CANCEL_REBOOT");
}

int update_node(const char *target, const struct assignments *changes)
{
    struct request request;
    start_change(&request, CONFIG_SET, CONFIG_NODE);
    int status = find_nodes(target, &request.change.names);
    if (status == GO_ON)
        status = cancels_reboot(changes) ? cancel_reboots(&request.change.names)
                                         : edit_nodes(changes, &request.change);
    if (status == GO_ON)
        status = send_change(&request);
    request_free(&request);
    return status;
}

int delete_node(const char *target, const struct assignments *changes)
{
    struct request request;
    start_change(&request, CONFIG_DELETE, CONFIG_NODE);
    int status = changes->count ? complain_of_value(changes->items, "name only the nodes")
                                : find_nodes(target, &request.change.names);
    if (status == GO_ON)
        status = send_change(&request);
    request_free(&request);
    return status;
}
