/* pbsnodes: lists nodes, and takes them out of service and back. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/pbs/cluster_record.h"
#include "cli/pbs/commands.h"
#include "cli/pbs/errors.h"
#include "cli/pbs/job_id.h"
#include "cli/pbs/qmgr_show.h"
#include "cli/pbs/usage.h"
#include "cli/shared/client.h"
#include "cli/shared/report.h"

struct pbsnodes {
    bool all, troubled, summary, jobs, whole, offline, online, by_vnode, names;
    char *comment;
    char *server;
    struct listing listing;
    bool headed;
    int status;
};

#define FLAG(field) NULL, OPTION_SETS_FLAG(struct pbsnodes, field), NULL
#define TEXT(field) NULL, OPTION_SETS_TEXT(struct pbsnodes, field)

static const struct option_def defs[] = {
    {'a', FLAG(all), "every node"},
    {'l', FLAG(troubled), "the nodes that are down or offline"},
    {'1', FLAG(names), "only their names, one a line"},
    {'S', FLAG(summary), "one line for each node"},
    {'j', FLAG(jobs), "with -S: jobs and free resources"},
    {'L', FLAG(whole), "with -S: cut no name short"},
    {'F', NULL, OPTION_VALUE, listing_set_form, offsetof(struct pbsnodes, listing), "json",
     "json or dsv"},
    {'D', TEXT(listing.delimiter), "';'", "the dsv delimiter"},
    {'o', FLAG(offline), "start no more jobs on these nodes"},
    {'r', FLAG(online), "put them back in service"},
    {'c', FLAG(online), "the same as -r"},
    {'C', TEXT(comment), "'bad disk'", "set their comment"},
    {'N', TEXT(comment)},
    {'s', TEXT(server)},
    /* A host is one node, so listing by either is the same. */
    {'v', FLAG(by_vnode)},
    {'H', FLAG(by_vnode)},
};
static const struct option_table options = OPTION_TABLE(defs);
static const struct syntax syntax = {"[OPTION...] {-a | -l | -1 | host...}", &options,
                                     OPTIONS_ANYWHERE, EXIT_FAILURE};

static void mark(struct pbsnodes *p, const char *name)
{
    struct request request;
    struct reply reply;
    request_init(&request, REQUEST_CONFIGURE);
    request.change.kind = CONFIG_NODE;
    strings_add(&request.change.names, name);
    if (p->offline || p->online)
        edits_add(&request.change.edits, "offline", EDIT_SET, p->offline ? "True" : "False");
    if (p->online)
        edits_add(&request.change.edits, "halted", EDIT_SET, "False");
    if (p->comment)
        edits_add(&request.change.edits, "comment", EDIT_SET, p->comment);
    if (!client_call(&request, &reply)) {
        char *text = pbs_error_text(&reply.error);
        report("Error marking node %s - %s\npbsnodes: %s", name, text, reply.error.text);
        p->status = EXIT_FAILURE;
        free(text);
    }
    request_free(&request);
    reply_free(&reply);
}

/* Rounded down, to fit a narrow column. */
static void add_rough_size(int64_t bytes, struct buf *out)
{
    int64_t unit = bytes >= GIB ? GIB : MIB;
    size_format(MAX_OF(bytes, 0) / unit * unit, out);
}

static int64_t amount_in(const struct resources *list, const char *name)
{
    int64_t amount = resources_get(list, name);
    return MAX_OF(amount, 0);
}

static void add_free_and_total(json_t *record, const char *key, const struct node *node,
                               const char *name)
{
    int64_t total = amount_in(&node->resources_available, name);
    int64_t left = total - amount_in(&node->resources_assigned, name);
    json_object_set_new(record, key, json_sprintf("%" PRId64 "/%" PRId64, MAX_OF(left, 0), total));
}

static json_t *summarise_host(const struct node *node)
{
    json_t *record = json_object();
    struct buf text = {0};
    node_state_format(node, &text);
    record_take(record, "State", &text);
    record_text(record, "host", node->name);
    strings_join(&node->queues, ",", &text);
    record_take(record, "queue", &text);
    add_rough_size(node_total_mem(node), &text);
    record_take(record, "Memory", &text);
    record_number(record, "ncpus", node_total_cpus(node));
    record_number(record, "nmics", amount_in(&node->resources_available, "nmics"));
    record_number(record, "ngpus", amount_in(&node->resources_available, "ngpus"));
    record_text(record, "comment", node->comment ? node->comment : node->reserved_note);
    return record;
}

static json_t *summarise_jobs(const struct node *node)
{
    json_t *record = json_object();
    struct buf text = {0};
    node_state_format(node, &text);
    record_take(record, "State", &text);
    int64_t running = 0;
    int64_t suspended = 0;
    VEC_EACH (tenant, &node->tenants) {
        running += tenant_runs(tenant);
        suspended += tenant->restraint == METHOD_SUSPEND;
    }
    record_number(record, "Total Jobs", running + suspended);
    record_number(record, "Running Jobs", running);
    record_number(record, "Suspended Jobs", suspended);
    add_rough_size(node_mem(node) - node->used_mem, &text);
    buf_add_char(&text, '/');
    add_rough_size(node_mem(node), &text);
    record_take(record, "mem f/t", &text);
    buf_printf(&text, "%" PRId64 "/%" PRId64, MAX_OF(node_cpus(node) - node->used_cpus, 0),
               node_cpus(node));
    record_take(record, "ncpus f/t", &text);
    add_free_and_total(record, "nmics f/t", node, "nmics");
    add_free_and_total(record, "ngpus f/t", node, "ngpus");
    VEC_EACH (tenant, &node->tenants) {
        if (!tenant_runs(tenant))
            continue;
        char *id = tenant_id(tenant);
        buf_separate(&text, ",");
        buf_add_text(&text, id);
        free(id);
    }
    record_take(record, "jobs", &text);
    return record;
}

static json_t *summarise(const struct pbsnodes *p, const struct node *node, const char *server)
{
    json_t *record = p->jobs ? summarise_jobs(node) : summarise_host(node);
    if (p->jobs && p->listing.form == FORM_JSON)
        json_object_set_new(record, "jobs", node_job_ids(node, server));
    return record;
}

static const char *field(json_t *record, const char *name)
{
    return text_or(json_string_value(json_object_get(record, name)), "--");
}

static int count(json_t *record, const char *name)
{
    return (int)json_integer_value(json_object_get(record, name));
}

static void print_summary(struct pbsnodes *p, const struct node *node)
{
    json_t *record = p->jobs ? summarise_jobs(node) : summarise_host(node);
    const char *state = field(record, "State");
    if (!p->headed && p->jobs)
        printf("%56smem       ncpus   nmics   ngpus\n"
               "vnode           state           njobs   run   susp      f/t        f/t     f/t     "
               "f/t   jobs\n"
               "--------------- --------------- ------ ----- ------ ------------ ------- ------- "
               "------- -------\n",
               "");
    else if (!p->headed)
        puts("vnode           state           OS       hardware host            queue        mem   "
             "  ncpus   nmics   ngpus  comment\n"
             "--------------- --------------- -------- -------- --------------- ---------- "
             "-------- ------- ------- ------- ---------");
    p->headed = true;
    if (p->whole)
        printf("%-15s ", node->name);
    else
        print_cell(node->name, -15);
    printf("%-15.*s ", (int)(p->whole ? strlen(state) : strcspn(state, ",")), state);
    if (p->jobs)
        printf("%6d %5d %6d %12s %7s %7s %7s ", count(record, "Total Jobs"),
               count(record, "Running Jobs"), count(record, "Suspended Jobs"),
               field(record, "mem f/t"), field(record, "ncpus f/t"), field(record, "nmics f/t"),
               field(record, "ngpus f/t"));
    else
        printf("--       --       %-15s %-10s %8s %7" PRId64 " %7" PRId64 " %7" PRId64 " ",
               node->name, field(record, "queue"), field(record, "Memory"), node_total_cpus(node),
               amount_in(&node->resources_available, "nmics"),
               amount_in(&node->resources_available, "ngpus"));
    print_line("", field(record, p->jobs ? "jobs" : "comment"));
    json_decref(record);
}

static bool is_troubled(const struct node *node)
{
    return node_is_down(node) || node->offline;
}

static void print_if_troubled(const struct node *node)
{
    struct buf state = {0};
    if (!is_troubled(node))
        return;
    node_state_format(node, &state);
    printf("%-20s %s", node->name, buf_text(&state));
    if (node_drainer(node))
        printf(" drained by %s:", drainer_phrases[node_drainer(node)]);
    print_line(" ", node->comment ? node->comment : node_ailment(node));
    buf_free(&state);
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
        if (!p->troubled || is_troubled(node))
            puts(node->name);
    } else if (p->troubled) {
        print_if_troubled(node);
    } else if (p->summary && p->listing.form == FORM_LINES) {
        print_summary(p, node);
    } else {
        listing_add(&p->listing, name,
                    p->summary
                        ? summarise(p, node, cluster->server)
                        : record_of_node(node, cluster->server, p->listing.form == FORM_JSON));
    }
}

static void run(struct pbsnodes *p, const struct strings *operands)
{
    struct reply cluster;
    struct strings names = {0};
    bool marks = p->offline || p->online || p->comment;
    if ((operands->count ? p->all : marks || !(p->all || p->troubled || p->names)) ||
        (p->offline && p->online) || (p->jobs && !p->summary) ||
        (p->names && (marks || p->summary || p->listing.form))) {
        p->status = usage_fail(&syntax, "name the nodes or give -a; -j needs -S, -o excludes -r, "
                                        "and -1 goes only with -a or -l");
        return;
    }
    bool ok = client_list_cluster(!marks, &cluster) &&
              server_check(text_or(p->server, "default"), cluster.server, &cluster.error);
    VEC_EACH (operand, operands)
        ok = ok && hostlist_expand(*operand, &names, &cluster.error);
    if (ok && operands->count == 0)
        config_names(CONFIG_NODE, &cluster, &names);
    p->listing.title = p->listing.form == FORM_DSV ? "Name=" : "";
    for (size_t i = 0; ok && i < names.count; i++) {
        if (marks)
            mark(p, names.items[i]);
        else
            show(p, names.items[i], &cluster);
    }
    if (ok)
        listing_end(&p->listing, &cluster);
    else
        p->status = pbs_report(&cluster.error, NULL);
    strings_free(&names);
    reply_free(&cluster);
}

int pbsnodes_main(int argc, char **argv)
{
    struct pbsnodes p = {.listing = {.plural = "nodes", .indent = "     ", .unwrapped = true}};
    struct command_line line = {0};
    if (usage_parse(&syntax, argc, argv, &p, &line, &p.status))
        run(&p, &line.operands);
    command_line_free(&line);
    free(p.comment);
    free(p.server);
    free(p.listing.delimiter);
    return p.status;
}
