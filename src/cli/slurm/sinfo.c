/* sinfo: lists partitions and nodes. Nodes share a line when all that it prints of them agrees. */

#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/tree.h"
#include "cli/shared/client.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/json_rows.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/node_states.h"
#include "cli/slurm/node_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/reservation.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/tables.h"

struct sinfo {
    struct listing listing;
    struct strings partitions;
    struct strings hosts; /* sorted */
    struct strings states;
    bool by_node;
    bool reasons;
    bool summary;
    bool exact;
    bool dead;
    bool responding;
    bool reservations;
    bool json;
};

#define FLAG(field) OPTION_SETS_FLAG(struct sinfo, field), NULL

static const struct option_def defs[] = {
    {'d', "dead", FLAG(dead), "nodes that do not respond"},
    {'e', "exact", FLAG(exact), "never put nodes of different sizes on one line"},
    {'R', "list-reasons", FLAG(reasons), "why nodes are down or drained"},
    {'N', "Node", FLAG(by_node), "a line for each node in each partition"},
    {'n', "nodes", OPTION_VALUE, set_hosts, offsetof(struct sinfo, hosts), "node[1-2]",
     "these nodes"},
    {'p', "partition", OPTION_SETS_LIST(struct sinfo, partitions), "workq", "these partitions",
     "SINFO_PARTITION"},
    {'r', "responding", FLAG(responding), "nodes that respond"},
    {'t', "states", OPTION_VALUE, node_states_add, offsetof(struct sinfo, states), "idle,mix",
     "nodes in these states"},
    {'s', "summarize", FLAG(summary), "a line for each partition"},
    LISTING_ROWS(struct sinfo, "SINFO"),
    JSON_ROWS(struct sinfo, json),
    {'F', "future", ALREADY_SO("nodes that are yet to be set up too: there are none", NULL),
     .whole_name = true},
    PROGRAM_ROWS(0),
    {'T', "reservation", FLAG(reservations), "reservations, in place of partitions"},
};

const struct option_table sinfo_options = OPTION_TABLE(defs);

static const char *usual_format(const struct sinfo *sinfo)
{
    bool more = sinfo->listing.long_form;
    if (sinfo->summary)
        return "%#9P %.5a %.10l %.16F %N";
    if (sinfo->by_node)
        return more ? "%#9N %.6D %.#9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
                    : "%#9N %.6D %.#9P %6t";
    if (sinfo->reasons)
        return more ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
    if (*text_or(getenv("SINFO_FORMAT"), ""))
        return getenv("SINFO_FORMAT");
    return more ? "%#9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N"
                : "%#9P %.5a %.10l %.6D %.6t %N";
}

static bool is_wanted(const struct sinfo *sinfo, const struct node *node)
{
    const struct strings *hosts = &sinfo->hosts;
    return !(node->connected ? sinfo->dead : sinfo->responding) &&
           !(sinfo->reasons && node_takes_jobs(node) && !node->reserved_note) &&
           node_states_have(&sinfo->states, node_state_of(node)) &&
           (!hosts->count || hostlist_sorted_has(hosts, node->name));
}

static bool is_listed(const struct sinfo *sinfo, const struct queue *queue)
{
    return !queue->reservation &&
           (!sinfo->partitions.count || strings_contain(&sinfo->partitions, queue->name));
}

/* A node in a partition, and the text that decides which line it goes on. */
struct member {
    char *key;
    const struct node *node;
    const struct queue *queue;
};

struct members {
    VEC_FIELDS(struct member);
};

static char *key_of(const struct sinfo *sinfo, const struct layout *layout, const struct row *row)
{
    unsigned shared = FIELD_SUMS | (sinfo->exact ? 0 : FIELD_VARIES);
    struct buf key = {0};
    if (sinfo->by_node)
        buf_printf(&key, "%s\n%s\n", row->node->name, row->queue->name);
    VEC_EACH (column, layout) {
        if (column->field && !(column->field->flags & shared))
            field_value(column->field, row, &key);
        buf_add_char(&key, '\n');
    }
    return buf_take(&key);
}

static int compare_members(const void *first, const void *second)
{
    const struct member *a = first;
    const struct member *b = second;
    int order = strcmp(a->key, b->key);
    if (order == 0)
        order = compare_ints(a->node - b->node, 0);
    return order ? order : compare_ints(a->queue - b->queue, 0);
}

static void merge(struct members *members, const struct reply *reply, struct rows *rows)
{
    if (members->count)
        qsort(members->items, members->count, sizeof *members->items, compare_members);
    VEC_EACH (member, members) {
        bool opens = member == members->items || strcmp(member->key, member[-1].key) != 0;
        if (opens)
            *VEC_ADD(rows) =
                (struct row){.reply = reply, .queue = member->queue, .node = member->node};
        if (opens || member->node != member[-1].node)
            *VEC_ADD(&rows->items[rows->count - 1].nodes) = member->node;
    }
    VEC_EACH (member, members)
        free(member->key);
    VEC_FREE(members);
}

static void gather(const struct sinfo *sinfo, const struct reply *reply,
                   const struct layout *layout, struct rows *rows)
{
    static const struct node no_node;
    struct members members = {0};
    VEC_EACH (queue, &reply->queues) {
        size_t before = members.count;
        if (!is_listed(sinfo, queue))
            continue;
        VEC_EACH (node, &reply->nodes) {
            const struct node *alone = node;
            struct row row = {.reply = reply, .queue = queue, .nodes = {&alone, 1}, .node = node};
            if (queue_uses_node(queue, node) && is_wanted(sinfo, node))
                *VEC_ADD(&members) = (struct member){key_of(sinfo, layout, &row), node, queue};
        }
        if (members.count == before && !sinfo->by_node && !sinfo->reasons &&
            (layout_has(layout, "partition") || layout_has(layout, "partitionname")))
            *VEC_ADD(rows) = (struct row){.reply = reply, .queue = queue, .node = &no_node};
    }
    merge(&members, reply, rows);
}

static void gather_each_node(const struct sinfo *sinfo, const struct reply *reply,
                             struct rows *rows)
{
    VEC_EACH (node, &reply->nodes) {
        bool in_partition = !sinfo->partitions.count;
        VEC_EACH (queue, &reply->queues)
            in_partition =
                in_partition || (is_listed(sinfo, queue) && queue_uses_node(queue, node));
        if (!in_partition || !is_wanted(sinfo, node))
            continue;
        struct row *row = VEC_ADD(rows);
        *row = (struct row){.reply = reply, .node = node};
        *VEC_ADD(&row->nodes) = node;
    }
}

static int list_once(const struct sinfo *sinfo, struct layout *layout)
{
    const char *usual = sinfo->by_node ? "N" : sinfo->reasons ? "E" : "#P,-t";
    struct reply reply;
    struct rows rows = {0};
    int status = 0;
    if (!client_list_cluster(true, &reply)) {
        status = complain_of_refusal("slurm_load_partitions: ", &reply.error);
    } else if (sinfo->json) {
        gather_each_node(sinfo, &reply, &rows);
        json_rows_print("nodes", node_members, &rows);
    } else {
        gather(sinfo, &reply, layout, &rows);
        rows_sort(&rows, &sinfo_fields, "#P,n");
        status = !rows_sort(&rows, &sinfo_fields, text_or(sinfo->listing.sort, usual));
        if (status == 0)
            listing_print(&sinfo->listing, layout, &rows, reply.now);
    }
    VEC_EACH (row, &rows)
        VEC_FREE(&row->nodes);
    VEC_FREE(&rows);
    reply_free(&reply);
    return status;
}

int sinfo_main(int argc, char **argv)
{
    struct sinfo sinfo = {0};
    struct layout layout = {0};
    int status = program_start(&sinfo_manual, argv, &sinfo, NULL);
    if (status == GO_ON && sinfo.json && sinfo.reservations)
        status = complain("--json lists nodes: for reservations, use scontrol -o show reservation");
    if (status == GO_ON) {
        listing_layout(&sinfo.listing, &sinfo_fields, usual_format(&sinfo), &layout);
        do
            status = sinfo.reservations ? reservations_list(!sinfo.listing.no_header)
                                        : list_once(&sinfo, &layout);
        while (status == 0 && listing_repeats(&sinfo.listing));
    }
    layout_free(&layout);
    listing_free(&sinfo.listing);
    strings_free(&sinfo.partitions);
    strings_free(&sinfo.hosts);
    strings_free(&sinfo.states);
    return status;
}
