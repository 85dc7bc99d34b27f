#include "cli/pbs/node_summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/pbs/cluster_record.h"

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

/* These are resources that a site may define. */
static void add_label(json_t *record, const struct node *node, const char *name)
{
    const struct resource *label = resources_find(&node->resources_available, name);
    record_text(record, name, label ? label->text : NULL);
}

static json_t *summarise_host(const struct node *node)
{
    json_t *record = json_object();
    struct buf text = {0};
    node_state_format(node, &text);
    record_take(record, "State", &text);
    add_label(record, node, "OS");
    add_label(record, node, "hardware");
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

json_t *summary_record(const struct summary *summary, const struct node *node, const char *server,
                       bool for_json)
{
    json_t *record = summary->jobs ? summarise_jobs(node) : summarise_host(node);
    if (summary->jobs && for_json)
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

void summary_print(struct summary *summary, const struct node *node)
{
    json_t *record = summary->jobs ? summarise_jobs(node) : summarise_host(node);
    const char *state = field(record, "State");
    if (!summary->headed && summary->jobs)
        printf("%56smem       ncpus   nmics   ngpus\n"
               "vnode           state           njobs   run   susp      f/t        f/t     f/t     "
               "f/t   jobs\n"
               "--------------- --------------- ------ ----- ------ ------------ ------- ------- "
               "------- -------\n",
               "");
    else if (!summary->headed)
        puts("vnode           state           OS       hardware host            queue        mem   "
             "  ncpus   nmics   ngpus  comment\n"
             "--------------- --------------- -------- -------- --------------- ---------- "
             "-------- ------- ------- ------- ---------");
    summary->headed = true;
    if (summary->whole)
        printf("%-15s ", node->name);
    else
        print_cell(node->name, -15);
    printf("%-15.*s ", (int)(summary->whole ? strlen(state) : strcspn(state, ",")), state);
    if (!summary->jobs) {
        print_cell(field(record, "OS"), -8);
        print_cell(field(record, "hardware"), -8);
    }
    if (summary->jobs)
        printf("%6d %5d %6d %12s %7s %7s %7s ", count(record, "Total Jobs"),
               count(record, "Running Jobs"), count(record, "Suspended Jobs"),
               field(record, "mem f/t"), field(record, "ncpus f/t"), field(record, "nmics f/t"),
               field(record, "ngpus f/t"));
    else
        printf("%-15s %-10s %8s %7" PRId64 " %7" PRId64 " %7" PRId64 " ", node->name,
               field(record, "queue"), field(record, "Memory"), node_total_cpus(node),
               amount_in(&node->resources_available, "nmics"),
               amount_in(&node->resources_available, "ngpus"));
    print_line("", field(record, summary->jobs ? "jobs" : "comment"));
    json_decref(record);
}
