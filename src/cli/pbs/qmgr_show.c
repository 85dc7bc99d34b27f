#include "cli/pbs/qmgr_show.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hostlist.h"
#include "cli/pbs/cluster_record.h"
#include "cli/pbs/qmgr_accounts.h"
#include "cli/pbs/qmgr_edits.h"
#include "cli/pbs/qmgr_lines.h"
#include "cli/shared/nodes.h"
#include "model/value.h"

void config_names(enum config_kind kind, const struct reply *cluster, struct strings *names)
{
    if (kind == CONFIG_QUEUE)
        VEC_EACH (queue, &cluster->queues)
            strings_add(names, queue->name);
    if (kind == CONFIG_NODE)
        VEC_EACH (node, &cluster->nodes)
            strings_add(names, node->name);
    if (kind == CONFIG_RESOURCE)
        VEC_EACH (def, &cluster->resources)
            if (!def->built_in)
                strings_add(names, def->name);
}

static void print_object(const struct statement *statement, const struct schema *schema,
                         const char *name, const void *object)
{
    struct printer printer = {statement, name ? text_format("%s %s", schema->name, name)
                                              : text_copy(schema->name)};
    if (name)
        printf("#\n# Create and define %s\n#\ncreate %s\n", printer.object, printer.object);
    else
        printf("#\n# Set %s attributes.\n#\n", schema->name);
    const struct node *node = schema == &node_schema ? object : NULL;
    if (node && node->halted)
        lines_print_set(&printer, "state", "=", node->offline ? "down,offline" : "down");
    else if (node)
        lines_print_set(&printer, "state", "=", node->offline ? "offline" : "free");
    ATTR_EACH (attr, schema)
        if ((attr->setter != ROLE_NONE || attr->schema == &quota_schema) &&
            attr_is_shown(attr, object) && !attr_is_node_state(attr))
            lines_print_attr(&printer, attr, object);
    free(printer.object);
}

/* Each object comes after those that it may name. */
static void print_everything(const struct statement *statement, const struct reply *cluster,
                             const struct directory *directory)
{
    const struct queue *first = cluster->queues.count ? cluster->queues.items : NULL;
    if (cluster->resources.count &&
        !cluster->resources.items[cluster->resources.count - 1].built_in)
        puts("#\n# Create resources and set their properties.\n#");
    VEC_EACH (def, &cluster->resources)
        if (!def->built_in)
            print_object(statement, &resource_def_schema, def->name, def);
    accounts_print_qos(statement, directory);
    accounts_print_tree(statement, directory);
    puts("#\n# Create queues and set their attributes.\n#");
    if (!first || !text_equal(first->name, FIRST_QUEUE) || first->queue_type != QUEUE_EXECUTION)
        puts("delete queue " FIRST_QUEUE);
    VEC_EACH (queue, &cluster->queues)
        if (!queue->reservation)
            print_object(statement, &queue_schema, queue->name, queue);
    VEC_EACH (node, &cluster->nodes)
        print_object(statement, &node_schema, node->name, node);
    print_object(statement, &settings_schema, NULL, &cluster->settings);
    if (!cluster->settings.default_queue)
        puts("unset server default_queue");
    print_object(statement, &sched_settings_schema, NULL, &cluster->settings.sched);
}

static struct sched_settings with_defaults(struct sched_settings sched)
{
    sched.preempt_order = (char *)text_or(sched.preempt_order, DEFAULT_PREEMPT_ORDER);
    sched.preempt_prio = (char *)text_or(sched.preempt_prio, DEFAULT_PREEMPT_PRIO);
    return sched;
}

/* With the defaults that are in force where nothing is set. */
static json_t *record_of_sched_in_force(const struct settings *settings)
{
    struct settings shown = *settings;
    struct buf timeouts = {0};
    struct error unused;
    int64_t seconds[METHODS];
    preempt_timeouts_parse(shown.sched.preempt_timeout, seconds, &unused);
    for (enum method method = METHOD_SHARE; (int)method < METHODS; method++) {
        buf_separate(&timeouts, ",");
        buf_printf(&timeouts, "%c=%" PRId64, method_letter(method), seconds[method]);
    }
    shown.sched.preempt_timeout = (char *)text_or(shown.sched.preempt_timeout, timeouts.data);
    shown.sched = with_defaults(shown.sched);
    json_t *record = record_of_sched(&shown);
    const struct attr *sort = schema_find(&sched_settings_schema, "preempt_sort");
    record_text(record, sort->name, sort->words[shown.sched.preempt_sort]);
    buf_free(&timeouts);
    return record;
}

static void show_sched(const struct statement *statement, const struct settings *settings)
{
    if (statement->verb == VERB_PRINT) {
        struct sched_settings shown = with_defaults(settings->sched);
        print_object(statement, &sched_settings_schema, NULL, &shown);
        if (statement_wants(statement, "scheduling"))
            printf("set sched scheduling = %s\n", settings->scheduling ? "True" : "False");
    } else {
        lines_list(statement, "Sched ", "default", record_of_sched_in_force(settings));
    }
}

static bool show_resource(const struct statement *statement, const char *name,
                          const struct reply *cluster, struct error *err)
{
    const struct resource_def *def = resource_def_named(&cluster->resources, name);
    if (!def)
        return FAIL(err, ERR_UNKNOWN_RESOURCE,
                    "there is no resource '%.80s': 'list resource' shows them", name);
    if (statement->verb == VERB_LIST)
        lines_list(statement, "Resource ", name, record_of_resource(def));
    else
        print_object(statement, &resource_def_schema, name, def);
    return true;
}

static bool print_server(const struct statement *statement, const struct reply *cluster,
                         struct error *err)
{
    struct directory directory;
    bool ok = directory_read(&directory, WHOLE_TREE, NULL);
    if (ok)
        print_everything(statement, cluster, &directory);
    else
        *err = directory.cluster.error;
    directory_free(&directory);
    return ok;
}

static bool show_server(const struct statement *statement, const struct reply *cluster,
                        struct error *err)
{
    if (statement->kind == CONFIG_SCHED) {
        show_sched(statement, &cluster->settings);
    } else if (statement->verb == VERB_LIST) {
        lines_list(statement, "Server ", cluster->server, record_of_server(&cluster->settings));
    } else if (statement->edits.count) {
        print_object(statement, &settings_schema, NULL, &cluster->settings);
    } else {
        return print_server(statement, cluster, err);
    }
    return true;
}

static bool show_queue(const struct statement *statement, const char *name,
                       const struct reply *cluster, struct error *err)
{
    VEC_EACH (queue, &cluster->queues) {
        if (!text_equal(queue->name, name))
            continue;
        if (statement->verb == VERB_LIST)
            lines_list(statement, "Queue ", name, record_of_queue(queue));
        else if (!queue->reservation)
            print_object(statement, &queue_schema, name, queue);
        return true;
    }
    return FAIL(err, ERR_UNKNOWN_QUEUE, "there is no queue '%.80s': qstat -Q lists them", name);
}

bool config_show(const struct statement *statement, const char *name, const struct reply *cluster,
                 struct error *err)
{
    if (config_is_single(statement->kind))
        return show_server(statement, cluster, err);
    if (statement->kind == CONFIG_RESOURCE)
        return show_resource(statement, name, cluster, err);
    if (statement->kind == CONFIG_QUEUE)
        return show_queue(statement, name, cluster, err);
    const struct node *node = node_named(cluster, name);
    if (!node)
        return FAIL(err, ERR_UNKNOWN_NODE, "there is no node '%.80s': pbsnodes -a lists them",
                    name);
    if (statement->verb == VERB_LIST)
        lines_list(statement, "Node ", name, record_of_node(node, cluster->server, false));
    else
        print_object(statement, &node_schema, name, node);
    return true;
}
