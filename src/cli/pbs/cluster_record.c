#include "cli/pbs/cluster_record.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/pbs/usage.h"

bool attr_is_node_state(const struct attr *attr)
{
    return text_equal(attr->name, "offline") || text_equal(attr->name, "halted");
}

static void add_tally(json_t *record, const struct tally *tally)
{
    struct buf text = {0};
    record_number(record, "total_jobs", tally_jobs(tally));
    buf_printf(&text,
               "Transit:0 Queued:%" PRId64 " Held:%" PRId64 " Waiting:%" PRId64 " Running:%" PRId64
               " Exiting:%" PRId64 " Begun:%" PRId64 " ",
               tally->queued, tally->held, tally->waiting, tally->running, tally->ending,
               tally->begun);
    record_take(record, "state_count", &text);
    if (tally->cpus) {
        record_size(record, "resources_assigned.mem", tally->mem);
        record_number(record, "resources_assigned.ncpus", tally->cpus);
        record_number(record, "resources_assigned.nodect", tally->nodes);
    }
}

/* The entries of one limit are joined by commas. */
static void add_quotas(json_t *record, const struct quotas *quotas)
{
    VEC_EACH (quota, quotas) {
        struct buf name = {0};
        struct buf text = {0};
        quota_format_name(quota, &name);
        buf_add_text(&text, json_string_value(json_object_get(record, name.data)));
        buf_separate(&text, ",");
        quota_format_value(quota, &text);
        record_take(record, name.data, &text);
        buf_free(&name);
    }
}

static void add_rows(json_t *record, const struct schema *schema, const void *object)
{
    ATTR_EACH (attr, schema) {
        if (text_equal(attr->name, "tally"))
            add_tally(record, attr_field(attr, object));
        else if (attr->schema == &quota_schema)
            add_quotas(record, attr_field(attr, object));
        else if (attr->type == ATTR_RESOURCES ||
                 (attr->setter != ROLE_NONE && !attr_is_node_state(attr)))
            record_attr(record, attr, object);
    }
}

const char *server_state(const struct settings *settings)
{
    return settings->closing ? "Terminating" : settings->scheduling ? "Active" : "Idle";
}

json_t *record_of_server(const struct settings *settings)
{
    json_t *record = json_object();
    record_text(record, "server_state", server_state(settings));
    record_text(record, "server_host", settings->name);
    add_rows(record, &settings_schema, settings);
    record_text(record, "query_other_jobs", settings->query_other_jobs ? "True" : "False");
    record_text(record, "pbs_version", PBS_VERSION);
    return record;
}

json_t *record_of_queue(const struct queue *queue)
{
    json_t *record = json_object();
    add_rows(record, &queue_schema, queue);
    return record;
}

json_t *record_of_sched(const struct settings *settings)
{
    json_t *record = json_object();
    record_text(record, "sched_host", settings->name);
    record_attr(record, schema_find(&settings_schema, "scheduling"), settings);
    add_rows(record, &sched_settings_schema, &settings->sched);
    return record;
}

json_t *record_of_resource(const struct resource_def *def)
{
    json_t *record = json_object();
    add_rows(record, &resource_def_schema, def);
    return record;
}

bool tenant_runs(const struct tenant *tenant)
{
    return tenant->run && tenant->restraint != METHOD_SUSPEND;
}

void node_state_format(const struct node *node, struct buf *out)
{
    struct strings words = {0};
    if (node_is_down(node))
        strings_add(&words, "down");
    if (node->offline)
        strings_add(&words, "offline");
    bool exclusive = false;
    VEC_EACH (tenant, &node->tenants) {
        exclusive = exclusive || (tenant->exclusive && tenant_runs(tenant));
        if (tenant->keeper == KEEPER_MAINTENANCE && !strings_contain(&words, "maintenance"))
            strings_add(&words, "maintenance");
    }
    if (exclusive)
        strings_add(&words, "job-exclusive");
    else if (node->tenants.count && node->used_cpus >= node_cpus(node))
        strings_add(&words, "job-busy");
    if (node->reserved >= RESERVED_WHOLE)
        strings_add(&words, "resv-exclusive");
    if (words.count == 0)
        strings_add(&words, "free");
    strings_join(&words, ",", out);
    strings_free(&words);
}

char *tenant_id(const struct tenant *tenant)
{
    return tenant->array_id
               ? text_format("%" PRId64 "[%" PRId64 "]", tenant->array_id, tenant->array_index)
               : text_format("%" PRId64, tenant->job);
}

json_t *node_job_ids(const struct node *node, const char *server)
{
    json_t *ids = json_array();
    VEC_EACH (tenant, &node->tenants) {
        if (!tenant_runs(tenant))
            continue;
        char *id = tenant_id(tenant);
        json_array_append_new(ids, json_sprintf("%s.%s", id, server));
        free(id);
    }
    return ids;
}

static void add_jobs(json_t *record, const struct node *node, const char *server, bool for_json)
{
    struct buf text = {0};
    VEC_EACH (tenant, &node->tenants) {
        if (!tenant_runs(tenant))
            continue;
        char *id = tenant_id(tenant);
        struct ints slots = {0};
        spans_expand(&tenant->slots, &slots);
        VEC_EACH (slot, &slots) {
            buf_separate(&text, ", ");
            buf_printf(&text, "%s.%s/%" PRId64, id, server, *slot);
        }
        VEC_FREE(&slots);
        free(id);
    }
    record_take(record, "jobs", &text);
    if (for_json && json_object_get(record, "jobs"))
        json_object_set_new(record, "jobs", node_job_ids(node, server));
}

static void add_maintenance_jobs(json_t *record, const struct node *node, const char *server)
{
    struct buf text = {0};
    VEC_EACH (tenant, &node->tenants) {
        if (tenant->keeper != KEEPER_MAINTENANCE)
            continue;
        char *id = tenant_id(tenant);
        buf_separate(&text, ",");
        buf_printf(&text, "%s.%s", id, server);
        free(id);
    }
    record_take(record, "maintenance_jobs", &text);
}

static void add_reservations(json_t *record, const struct node *node, const char *server)
{
    struct buf text = {0};
    VEC_EACH (queue, &node->reservations) {
        buf_separate(&text, ", ");
        buf_printf(&text, "%s.%s", *queue, server);
    }
    record_take(record, "resv", &text);
    /* An admin's own comment comes later, and takes its place. */
    record_text(record, "comment", node->reserved_note);
}

static void add_topology(json_t *record, const struct node *node)
{
    static const char *const names[] = {"threads", "cores", "numa_nodes", "sockets"};
    const struct topology *topology = &node->facts.topology;
    struct buf text = {0};
    for (size_t tier = COUNT_OF(names);
         tier-- > 0 && !topology_is_flat(topology, node_total_cpus(node));) {
        buf_separate(&text, " ");
        buf_printf(&text, "%s=%" PRId64, names[tier],
                   topology_count(topology, node_total_cpus(node), (enum tier)tier));
    }
    record_take(record, "topology", &text);
}

static void add_gpu(json_t *record, const struct node *node, int64_t index, const char *server)
{
    const struct gpu *gpu = &node->devices.items[index];
    char *name = text_format("gpu.%" PRId64, index);
    struct buf text = {0};
    buf_printf(&text, "type=%s", text_or(gpu->type, "none"));
    if (gpu->file)
        buf_printf(&text, " file=%s", gpu->file);
    buf_add_text(&text, gpu->slots.count ? " cpus=" : NULL);
    spans_format(&gpu->slots, &text);
    VEC_EACH (tenant, &node->tenants) {
        if (!tenant->run || !spans_contain(&tenant->gpus, index))
            continue;
        char *id = tenant_id(tenant);
        buf_printf(&text, " job=%s.%s", id, server);
        free(id);
    }
    record_take(record, name, &text);
    free(name);
}

json_t *record_of_node(const struct node *node, const char *server, bool for_json)
{
    json_t *record = json_object();
    struct buf state = {0};
    node_state_format(node, &state);
    record_text(record, "Mom", node->name);
    record_text(record, "ntype", "PBS");
    record_take(record, "state", &state);
    record_number(record, "pcpus", node->facts.real_cpus);
    record_attr(record, schema_find(&node_schema, "priority"), node);
    add_jobs(record, node, server, for_json);
    add_reservations(record, node, server);
    record_text(record, "resources_available.arch", "linux");
    record_text(record, "resources_available.host", node->name);
    record_size(record, "resources_available.mem", node_total_mem(node));
    record_number(record, "resources_available.ncpus", node_total_cpus(node));
    record_text(record, "resources_available.vnode", node->name);
    record_attr(record, schema_find(&node_schema, "resources_available"), node);
    json_object_set_new(record, "resources_assigned.mem",
                        json_sprintf("%" PRId64 "kb", node->used_mem / KIB));
    record_number(record, "resources_assigned.ncpus", node->used_cpus);
    record_attr(record, schema_find(&node_schema, "resources_assigned"), node);
    add_rows(record, &node_schema, node);
    add_topology(record, node);
    for (size_t i = 0; i < node->devices.count; i++)
        add_gpu(record, node, (int64_t)i, server);
    record_text(record, "resv_enable", "True");
    record_text(record, "sharing", "default_shared");
    add_maintenance_jobs(record, node, server);
    (for_json ? record_number : record_date)(record, "last_state_change_time", node->state_changed);
    return record;
}
