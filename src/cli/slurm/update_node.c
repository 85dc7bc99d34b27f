/* scontrol update NodeName=. */

#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/shared/report.h"
#include "cli/slurm/configure.h"
#include "cli/slurm/gres.h"
#include "cli/slurm/names.h"
#include "cli/slurm/node_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/setters.h"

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
    int status = client_list_cluster(true, &reply)
                     ? GO_ON
                     : complain_of_refusal(UPDATE_REFUSED, &reply.error);
    VEC_EACH (node, &reply.nodes)
        in_use += node_takes_jobs(node) && strings_contain(hosts, node->name);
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
        edits_set_flag(&config->edits, "offline", move->takes_out);
    if (move && move->halted)
        edits_set_flag(&config->edits, "halted", move->takes_out);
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
