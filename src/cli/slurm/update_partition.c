/* scontrol update, create and delete PartitionName=. */

#include <stdlib.h>
#include <strings.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/configure.h"
#include "cli/slurm/partition_keys.h"
#include "cli/slurm/partition_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/setters.h"
#include "command/report.h"

struct draft {
    struct reply cluster;
    const struct queue *old; /* NULL if it is new */
    struct request request;
    bool is_default;
};

/* The server lets a queue name nodes that are yet to join. In Slurm that is a mistake. */
static int check_nodes(const struct nodes *nodes, const struct strings *hosts)
{
    struct strings known = {0};
    int status = GO_ON;
    VEC_EACH (node, nodes)
        strings_add(&known, node->name);
    VEC_EACH (host, hosts) {
        if (status != GO_ON || hostlist_sorted_has(&known, *host))
            continue;
        report(UPDATE_REFUSED "Invalid node name specified");
        status = complain("there is no node '%.80s': 'sinfo -N' lists them", *host);
    }
    strings_free(&known);
    return status;
}

static void add_present_nodes(const struct draft *draft, struct strings *hosts)
{
    VEC_EACH (name, &draft->old->node_names)
        strings_add(hosts, *name);
    VEC_EACH (node, &draft->cluster.nodes)
        if (!draft->old->nodes && queue_uses_node(draft->old, node))
            strings_add(hosts, node->name);
}

/* Gives the whole list that Nodes=, += or -= comes to. */
static int settle_nodes(const struct draft *draft, const char *value, struct buf *list)
{
    bool adds = *value == '+';
    bool removes = *value == '-';
    struct strings named = {0};
    struct strings present = {0};
    struct strings hosts = {0};
    struct error err;
    int status = set_hosts(&named, value + (adds || removes), &err) ? GO_ON : complain_of(&err);
    if ((adds || removes) && draft->old)
        add_present_nodes(draft, &present);
    VEC_EACH (name, &present)
        if (!hostlist_sorted_has(&named, *name))
            strings_add(&hosts, *name);
    for (size_t i = 0; !removes && i < named.count; i++)
        strings_add(&hosts, named.items[i]);
    hostlist_sort(&hosts);
    hostlist_format(&hosts, list);
    if (status == GO_ON && !(removes && draft->old && draft->old->nodes))
        status = check_nodes(&draft->cluster.nodes, &named);
    strings_free(&named);
    strings_free(&present);
    strings_free(&hosts);
    return status;
}

/* RootOnly=NO, as `show` has it, must not clear a list of users that qmgr has set. */
static bool changes_nothing(const struct draft *draft, const char *key, const char *value)
{
    bool yes;
    if (text_equal(key, "RootOnly") && boolean_parse(value, &yes))
        return !yes && !(draft->old && partition_is_for_root(draft->old));
    return text_equal(key, "Nodes") && *value == '+' && draft->old && !draft->old->nodes;
}

static int edit(struct draft *draft, const struct assignment *change)
{
    const char *key = partition_key_name(change->name);
    const char *value = change->value;
    struct buf list = {0};
    struct error err;
    int status = key ? GO_ON : answer_other_key(unkept_partition_keys, change);
    if (text_equal(key, "Default"))
        boolean_parse(value, &draft->is_default);
    if (text_equal(key, "Nodes") && strcasecmp(value, "ALL") != 0) {
        status = settle_nodes(draft, value, &list);
        value = buf_text(&list);
    }
    if (status == GO_ON && key && !changes_nothing(draft, key, change->value) &&
        !partition_key_edits(key, value, &draft->request.change.edits, &err))
        status = complain_of_value(change, err.text);
    buf_free(&list);
    return status;
}

static int set_default(const char *name)
{
    struct request request;
    start_change(&request, CONFIG_SET, CONFIG_SERVER);
    edits_add(&request.change.edits, "default_queue", name ? EDIT_SET : EDIT_UNSET, name);
    int status = send_change(&request);
    request_free(&request);
    return status;
}

static int change_partition(enum config_verb verb, const char *name,
                            const struct assignments *changes)
{
    struct draft draft = {0};
    struct error never;
    int status = client_list_cluster(true, &draft.cluster)
                     ? GO_ON
                     : complain_of_refusal(UPDATE_REFUSED, &draft.cluster.error);
    bool was_default = draft.is_default = text_equal(draft.cluster.settings.default_queue, name);
    VEC_EACH (queue, &draft.cluster.queues)
        draft.old = text_equal(queue->name, name) ? queue : draft.old;
    start_change(&draft.request, verb, CONFIG_QUEUE);
    strings_add(&draft.request.change.names, name);
    if (verb == CONFIG_CREATE) {
        edits_add(&draft.request.change.edits, "queue_type", EDIT_SET, "Execution");
        partition_key_edits("State", "UP", &draft.request.change.edits, &never);
    }
    for (size_t i = 0; status == GO_ON && i < changes->count; i++)
        status = edit(&draft, &changes->items[i]);
    if (status == GO_ON)
        status = send_change(&draft.request);
    if (status == 0 && draft.is_default != was_default)
        status = set_default(draft.is_default ? name : NULL);
    request_free(&draft.request);
    reply_free(&draft.cluster);
    return status;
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
