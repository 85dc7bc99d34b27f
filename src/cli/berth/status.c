/* `berth status`: the server, its queues, and each node with what it can enforce. */

#include <inttypes.h>
#include <stdlib.h>

#include "base/home.h"
#include "base/hostlist.h"
#include "base/units.h"
#include "cli/berth/commands.h"
#include "cli/berth/table.h"
#include "cli/shared/client.h"
#include "cli/shared/json.h"
#include "model/value.h"

#define CANNOT_LOWER \
    "lower (L) is skipped here: without a CPU cgroup or the right to raise a priority, " \
    "the agent could not restore a job's"

static const struct option_def options[] = {
    {0, "json", OPTION_FLAG, option_set_flag, 0, .help = "print every attribute, as JSON"},
};

const struct manual berth_status_manual = {
    .usage = "[--json]",
    .about = "Shows the server, its queues, its nodes, and how each node contains jobs.",
    .example = "berth status",
    .options = &(const struct option_table)OPTION_TABLE(options),
};

static const char *node_state(const struct node *node)
{
    return node_condition_words[node_condition(node)];
}

static void print_json(const struct reply *reply, const char *home)
{
    json_t *queues = json_array();
    json_t *nodes = json_array();
    VEC_EACH (queue, &reply->queues)
        json_array_append_new(queues, json_from_object(&queue_schema, queue));
    VEC_EACH (node, &reply->nodes) {
        json_t *value = json_from_object(&node_schema, node);
        json_object_set_new(value, "state", json_string(node_state(node)));
        json_object_set_new(value, "cpus", json_integer(node_cpus(node)));
        json_object_set_new(value, "mem", json_integer(node_mem(node)));
        json_object_set_new(
            value, "cannot_lower",
            json_from_text(node->facts.abilities & ABILITY_LOWER ? NULL : CANNOT_LOWER));
        json_array_append_new(nodes, value);
    }
    json_print(json_pack("{so so so so}", "home", json_from_text(home), "server",
                         json_from_object(&settings_schema, &reply->settings), "queues", queues,
                         "nodes", nodes));
}

static void print_queues(const struct reply *reply)
{
    struct table table = table_new("QUEUE STATE RUNNING SUSPENDED WAITING HELD");
    VEC_EACH (queue, &reply->queues) {
        const struct tally *tally = &queue->tally;
        table_cell(&table, "%s", queue->name);
        table_cell(&table, "%s, %s", queue->enabled ? "enabled" : "disabled",
                   queue->started ? "started" : "stopped");
        table_cell(&table, "%" PRId64, tally->running - tally->suspended + tally->ending);
        table_cell(&table, "%" PRId64, tally->suspended);
        table_cell(&table, "%" PRId64, tally->queued + tally->waiting);
        table_cell(&table, "%" PRId64, tally->held);
    }
    table_print(&table);
}

static void print_nodes(const struct reply *reply)
{
    struct table table = table_new("NODE STATE CPUS MEMORY JOBS COMMENT");
    VEC_EACH (node, &reply->nodes) {
        table_cell(&table, "%s", node->name);
        table_cell(&table, "%s", node_state(node));
        table_cell(&table, "%" PRId64 "/%" PRId64, node->used_cpus, node_cpus(node));
        table_cell(&table, "%" PRId64 "/%" PRId64 " MiB", node->used_mem / MIB,
                   node_mem(node) / MIB);
        table_cell(&table, "%zu", node->tenants.count);
        const char *note = text_or(node->reserved_note, text_or(node_ailment(node), ""));
        table_cell(&table, "%s", text_or(node->comment, note));
    }
    table_print(&table);
}

/* Neighbours that can do the same share a paragraph. */
static void print_abilities(const struct nodes *nodes)
{
    struct strings hosts = {0};
    struct buf text = {0};
    VEC_EACH (node, nodes) {
        const struct host_facts *facts = &node->facts;
        strings_add(&hosts, node->name);
        if (node + 1 < nodes->items + nodes->count && node[1].facts.abilities == facts->abilities &&
            text_equal(node[1].facts.containment, facts->containment))
            continue;
        hostlist_format(&hosts, &text);
        buf_add_text(&text, "\n  abilities:   ");
        attr_format(schema_find(&host_facts_schema, "abilities"), facts, &text);
        buf_add_text(&text, facts->abilities ? "\n  containment: " : "none\n  containment: ");
        buf_add_printable(&text, text_or(facts->containment, "unknown until its agent connects"));
        buf_add_char(&text, '\n');
        if (facts->containment && !(facts->abilities & ABILITY_LOWER))
            buf_printf(&text, "  preemption:  %s\n", CANNOT_LOWER);
        strings_free(&hosts);
    }
    fputs(buf_text(&text), stdout);
    buf_free(&text);
}

static void print_text(const struct reply *reply, const char *home)
{
    const struct settings *settings = &reply->settings;
    printf("Berth %s is up on %s, in %s%s\n\n", settings->version,
           text_or(settings->leader, settings->name), home,
           settings->scheduling && !settings->closing ? "" : ". Scheduling is off");
    if (settings->nodes.mostly_silent)
        puts("Most nodes are silent, so node_fail_requeue is paused.\n");
    print_queues(reply);
    putchar('\n');
    print_nodes(reply);
    putchar('\n');
    print_abilities(&reply->nodes);
}

int berth_status(int argc, char **argv)
{
    bool json = false;
    struct reply reply;
    berth_parse(&berth_status_manual, argc, argv, &json, NULL);
    char *home = home_find();
    int status = client_list_cluster(true, &reply) ? 0 : berth_fail(&reply.error);
    if (status == 0)
        (json ? print_json : print_text)(&reply, home);
    reply_free(&reply);
    free(home);
    return status;
}
