/* pbsnodes: lists nodes, and takes them out of service and back. */

#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "cli/pbs/cluster_record.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/node_summary.h"
#include "cli/pbs/qmgr_show.h"
#include "cli/pbs/usage.h"
#include "cli/shared/client.h"
#include "cli/shared/nodes.h"
#include "command/report.h"

struct pbsnodes {
    bool all, troubled, summary, offline, online, by_vnode, names;
    const struct state_word *state; /* the nodes that -l lists */
    char *comment;
    char *server;
    struct listing listing;
    struct summary lines;
    int status;
};

#define FLAG(field) NULL, OPTION_SETS_FLAG(struct pbsnodes, field), NULL
#define TEXT(field) NULL, OPTION_SETS_TEXT(struct pbsnodes, field)

static const struct option_def defs[] = {
    {'a', FLAG(all), "every node"},
    {'l', FLAG(troubled),
     "the nodes that are down or offline; or, as in Torque, those in the state that follows: all, "
     "up, free, active, busy, down or offline"},
    {'1', FLAG(names), "only their names, one a line"},
    {'S', FLAG(summary), "one line for each node"},
    {'j', FLAG(lines.jobs), "with -S: jobs and free resources"},
    {'L', FLAG(lines.whole), "with -S: cut no name short"},
    {'F', NULL, OPTION_VALUE, listing_set_form, offsetof(struct pbsnodes, listing), "json",
     "json or dsv"},
    {'D', TEXT(listing.delimiter), "';'", "the dsv delimiter"},
    {'o', FLAG(offline), "start no more jobs on these nodes"},
    {'r', FLAG(online), "put them back in service"},
    {'c', FLAG(online), "the same as -r"},
    {'C', TEXT(comment), "'bad disk'", "set their comment"},
    {'N', TEXT(comment)},
    {'s', TEXT(server), "head", "the server, which must be this cluster's"},
    {'v', FLAG(by_vnode), "list by vnode, which is the same, since a host is one node"},
    {'H', NULL, OPTION_FLAG, option_already_so, 0, NULL, "list by host, as by default"},
    {'n', NULL, OPTION_FLAG, option_already_so, 0, NULL, "Torque's: show comments, as by default"},
    {'q', NULL, OPTION_FLAG,
     OPTION_NO_EFFECT("errors are always printed: redirect standard error")},
    {'x', NULL, OPTION_FLAG, OPTION_REFUSED("there is no XML: use -F json")},
    {'A', NULL, OPTION_VALUE,
     OPTION_REFUSED("a comment cannot be added to: give the whole of it with -C")},
};
static const struct option_table options = OPTION_TABLE(defs);

const struct manual pbsnodes_manual = {
    "[OPTION...] {-a | -l [state] | -1 | host... | :property}",
    "Lists nodes, or takes them out of service and back.\nA host may be a list such as node[1-4].",
    "pbsnodes -aSj\npbsnodes -o -C 'bad DIMM' node3",
    &options,
    .differences =
        (const char *const[]){
            "An exclusive job has every CPU of its node, in jobs and in resources_assigned, since "
            "no other job can use them.",
            "A suspended job's memory stays assigned, since its processes still have it.",
            "There is no Port, license or last_used_time, and resources_assigned has only what "
            "Berth counts, since nodes open no port and need no licence.",
            "A node that a running reservation has whole is resv-exclusive, so that it never looks "
            "free.",
            NULL},
};
static const struct syntax syntax = {&pbsnodes_manual, OPTIONS_ANYWHERE, EXIT_FAILURE};

static void report_unmarked(struct pbsnodes *p, const char *name, struct error *err)
{
    char *text = pbs_error_text(err);
    report("Error marking node %s - %s\npbsnodes: %s", name, text, err->text);
    p->status = EXIT_FAILURE;
    free(text);
}

/* A request changes all its nodes or none. If it blames one, each half is tried by itself. */
static void mark(struct pbsnodes *p, char *const *names, size_t count) // NOLINT(misc-no-recursion)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_CONFIGURE);
    request.change.kind = CONFIG_NODE;
    for (size_t i = 0; i < count; i++)
        strings_add(&request.change.names, names[i]);
    if (p->offline || p->online)
        edits_add(&request.change.edits, "offline", EDIT_SET, p->offline ? "True" : "False");
    if (p->online)
        edits_add(&request.change.edits, "halted", EDIT_SET, "False");
    if (p->comment)
        edits_add(&request.change.edits, "comment", EDIT_SET, p->comment);
    bool ok = client_call(&request, &reply);
    if (!ok && count > 1 && reply.object) {
        mark(p, names, count / 2);
        mark(p, names + count / 2, count - count / 2);
    } else if (!ok) {
        for (size_t i = 0; i < count; i++)
            report_unmarked(p, names[i], &reply.error);
    }
    request_free(&request);
    reply_free(&reply);
}

static bool is_troubled(const struct node *node)
{
    return node_is_down(node) || node->offline;
}

static bool is_any(const struct node *node)
{
    return true;
}

static bool is_up(const struct node *node)
{
    return !is_troubled(node);
}

static bool is_offline(const struct node *node)
{
    return node->offline;
}

static bool is_active(const struct node *node)
{
    return node->tenants.count;
}

static bool is_full(const struct node *node)
{
    return is_active(node) && node->used_cpus >= node_cpus(node);
}

static bool is_free(const struct node *node)
{
    return is_up(node) && !is_full(node);
}

static const struct state_word {
    const char *word;
    bool (*fits)(const struct node *node);
} state_words[] = {
    {"", is_troubled},          {"all", is_any},        {"up", is_up},
    {"free", is_free},          {"active", is_active},  {"busy", is_full},
    {"job-exclusive", is_full}, {"down", node_is_down}, {"offline", is_offline},
};

/* A node's name wins over a state's. */
static bool take_state(struct pbsnodes *p, const char *word, const struct reply *cluster)
{
    for (size_t i = 1; p->troubled && i < COUNT_OF(state_words); i++) {
        if (text_equal(word, state_words[i].word) && !node_named(cluster, word)) {
            p->state = &state_words[i];
            return true;
        }
    }
    return false;
}

/* Torque's :PROPERTY. */
static bool add_having(const char *property, const struct reply *cluster, struct strings *names,
                       struct error *err)
{
    const struct resource feature = {.text = (char *)property, .type = RESOURCE_STRING_ARRAY};
    size_t before = names->count;
    VEC_EACH (node, &cluster->nodes) {
        const struct resource *flag = resources_find(&node->resources_available, property);
        if ((flag && flag->type == RESOURCE_BOOLEAN && flag->amount) ||
            resource_satisfies(resources_find(&node->resources_available, "features"), &feature))
            strings_add(names, node->name);
    }
    return names->count > before ||
           FAIL(err, ERR_UNKNOWN_NODE, "no node has the property '%.80s'", property);
}

static bool find_names(struct pbsnodes *p, const struct strings *operands, struct reply *cluster,
                       struct strings *names)
{
    bool ok = true;
    VEC_EACH (operand, operands) {
        if (**operand == ':')
            ok = ok && add_having(*operand + 1, cluster, names, &cluster->error);
        else if (!take_state(p, *operand, cluster))
            ok = ok && hostlist_expand(*operand, names, &cluster->error);
    }
    if (ok && operands->count == (p->state != state_words))
        config_names(CONFIG_NODE, cluster, names);
    return ok;
}

static bool names_property(const struct strings *operands)
{
    VEC_EACH (operand, operands)
        if (**operand == ':')
            return true;
    return false;
}

static void print_state(const struct node *node)
{
    struct buf state = {0};
    node_state_format(node, &state);
    printf("%-20s %s", node->name, buf_text(&state));
    if (node_drainer(node))
        printf(" drained by %s:", drainer_phrases[node_drainer(node)]);
    print_line(" ", node->comment ? node->comment : node_ailment(node));
    buf_free(&state);
}

/* In DSV, PBS puts no space after the commas between jobs. */
static json_t *node_record(struct pbsnodes *p, const struct node *node, const char *server)
{
    bool for_json = p->listing.form == FORM_JSON;
    if (p->summary)
        return summary_record(&p->lines, node, server, for_json);
    json_t *record = record_of_node(node, server, for_json);
    const char *jobs = json_string_value(json_object_get(record, "jobs"));
    if (jobs && p->listing.form == FORM_DSV) {
        struct buf tight = {0};
        for (; *jobs; jobs++)
            buf_add(&tight, jobs, *jobs != ' ');
        record_take(record, "jobs", &tight);
    }
    return record;
}

static void show(struct pbsnodes *p, const char *name, const struct reply *cluster)
{
    const struct node *node = node_named(cluster, name);
    if (!node && p->listing.form == FORM_JSON) {
        json_t *record = json_object();
        record_text(record, name, "Unknown node ");
        listing_add(&p->listing, name, record);
    } else if (!node) {
        report("Node: %s,  Error: Unknown node ", name);
        p->status = EXIT_FAILURE;
    } else if (p->names) {
        if (!p->troubled || p->state->fits(node))
            puts(node->name);
    } else if (p->troubled) {
        if (p->state->fits(node))
            print_state(node);
    } else if (p->summary && p->listing.form == FORM_LINES) {
        summary_print(&p->lines, node);
    } else {
        listing_add(&p->listing, name, node_record(p, node, cluster->server));
    }
}

static void run(struct pbsnodes *p, const struct strings *operands)
{
    struct reply cluster;
    struct strings names = {0};
    bool marks = p->offline || p->online || p->comment;
    if ((operands->count ? p->all && !p->troubled && !names_property(operands)
                         : marks || !(p->all || p->troubled || p->names)) ||
        (p->offline && p->online) || (marks && p->troubled) || (p->lines.jobs && !p->summary) ||
        (p->names && (marks || p->summary || p->listing.form))) {
        p->status =
            usage_fail(&syntax, "name the nodes or give -a; -j needs -S, -o excludes -r and -l, "
                                "and -1 goes only with -a or -l");
        return;
    }
    bool needs_all = !operands->count || p->troubled || names_property(operands);
    bool ok = client_list_cluster(needs_all, &cluster) &&
              server_check(text_or(p->server, "default"), cluster.server, &cluster.error) &&
              find_names(p, operands, &cluster, &names) &&
              (needs_all || marks || nodes_fetch(&names, &cluster));
    p->listing.cluster = &cluster;
    p->listing.title = p->listing.form == FORM_DSV ? "Name=" : "";
    if (ok && marks && names.count)
        mark(p, names.items, names.count);
    for (size_t i = 0; ok && !marks && i < names.count; i++)
        show(p, names.items[i], &cluster);
    listing_end(&p->listing, ok);
    if (!ok)
        p->status = pbs_report(&cluster.error, NULL);
    strings_free(&names);
    reply_free(&cluster);
}

int pbsnodes_main(int argc, char **argv)
{
    struct pbsnodes p = {.state = state_words,
                         .listing = {.plural = "nodes", .indent = "     ", .unwrapped = true}};
    struct command_line line = {0};
    if (usage_parse(&syntax, argc, argv, &p, &line, &p.status))
        run(&p, &line.operands);
    command_line_free(&line);
    free(p.comment);
    free(p.server);
    free(p.listing.delimiter);
    return p.status;
}
