#include "hooks/views.h"

#include <string.h>

#include "cli/pbs/cluster_record.h"
#include "notation/pbs_reservation.h"

const char *view_type(enum resource_type type)
{
    return schema_find(&resource_def_schema, "type")->words[type];
}

json_t *view_member(json_t *object, const char *name, size_t size)
{
    if (!json_is_object(json_object_getn(object, name, size)))
        json_object_setn_new(object, name, size, json_object());
    return json_object_getn(object, name, size);
}

json_t *view_record(json_t *record)
{
    json_t *view = json_object();
    const char *name;
    json_t *value;
    json_object_foreach (record, name, value) {
        const char *dot = strchr(name, '.');
        if (dot)
            json_object_set(view_member(view, name, (size_t)(dot - name)), dot + 1, value);
        else
            json_object_set(view, name, value);
    }
    json_decref(record);
    return view;
}

void view_time(json_t *view, const char *name, int64_t when)
{
    if (when)
        record_number(view, name, when);
}

void view_note_types(struct stage *stage, const struct resources *list)
{
    VEC_EACH (resource, list)
        json_object_set_new(stage->types, resource->name, json_string(view_type(resource->type)));
}

static void take_off(const struct stage *stage, struct node *node, const struct tenant *tenant)
{
    node->used_cpus -= MIN_OF(spans_size(&tenant->slots), node->used_cpus);
    node->used_mem -= MIN_OF(tenant->mem, node->used_mem);
    VEC_EACH (def, &stage->input->resources) {
        int64_t held = resources_get(&tenant->resources, def->name);
        int64_t assigned = resources_get(&node->resources_assigned, def->name);
        if (held > 0 && assigned >= held)
            resources_set_amount(&node->resources_assigned, def, assigned - held);
    }
}

/* A runjob hook decides whether its job may have the node, so it sees the node without it. */
static void leave_out_job(const struct stage *stage, struct node *node)
{
    const struct job *job = &stage->input->job;
    for (size_t i = node->tenants.count; i-- > 0;) {
        struct tenant *tenant = &node->tenants.items[i];
        if (tenant->job != job->id || tenant->run != job->run.number)
            continue;
        take_off(stage, node, tenant);
        object_free(&tenant_schema, tenant);
        VEC_REMOVE(&node->tenants, i);
    }
}

json_t *view_node(struct stage *stage, const struct node *node)
{
    struct node shown;
    object_copy(&node_schema, &shown, node);
    if (stage->input->event == HOOK_RUNJOB)
        leave_out_job(stage, &shown);
    shown.connected |= text_equal(node->name, stage->input->node);
    json_t *view = view_record(record_of_node(&shown, stage->input->server, false));
    record_text(view, "name", node->name);
    record_number(view, "last_state_change_time", node->state_changed);
    view_note_types(stage, &node->resources_available);
    object_free(&node_schema, &shown);
    return view;
}

/* An event that is tried on the server has the definitions, and a node has only the names. */
static void withhold(const struct hook_input *input, json_t *view)
{
    json_t *available = json_object_get(view, "resources_available");
    json_t *withheld = json_array();
    VEC_EACH (name, &input->withheld)
        json_array_append_new(withheld, json_from_text(*name));
    VEC_EACH (def, &input->resources)
        if (!def->built_in && !(def->flag & RESOURCE_TO_HOOKS) &&
            json_object_del(available, def->name) == 0)
            json_array_append_new(withheld, json_from_text(def->name));
    json_object_set_new(view, "withheld", withheld);
}

json_t *view_nodes(struct stage *stage, const struct nodes *nodes)
{
    json_t *all = json_object();
    VEC_EACH (node, nodes) {
        json_t *view = view_node(stage, node);
        if (stage->input->node)
            withhold(stage->input, view);
        json_object_set_new(all, node->name, view);
    }
    return all;
}

static void put_list(json_t *view, const char *name, const struct strings *list)
{
    struct buf text = {0};
    strings_join(list, ",", &text);
    record_take(view, name, &text);
}

/* What it has only once the server has taken it. */
static void add_standing(struct stage *stage, json_t *view, const struct reservation *reservation)
{
    struct buf text = {0};
    buf_printf(&text, "%s.%s", reservation->queue, stage->input->server);
    record_take(view, "resvid", &text);
    record_text(view, "queue", reservation->queue);
    buf_printf(&text, "%s@%s", text_or(reservation->owner.user, ""),
               text_or(reservation->owner.host, ""));
    record_take(view, "Reserve_Owner", &text);
    record_text(view, "reserve_state", pbs_reservation_state(reservation)->name);
    pbs_reservation_nodes(reservation, &text);
    record_take(view, "resv_nodes", &text);
}

json_t *view_reservation(struct stage *stage, const struct reservation *reservation)
{
    struct reservation timed = *reservation;
    struct error ignored;
    reservation_settle_times(&timed, &ignored);
    struct job job = {
        .demand = timed.demand, .spellings = timed.spellings, .walltime = timed.duration};
    json_t *of_job = view_job(stage, &job);
    json_t *view = json_pack("{sO}", RESOURCE_LIST, json_object_get(of_job, RESOURCE_LIST));
    json_decref(of_job);
    if (reservation->queue)
        add_standing(stage, view, reservation);
    record_text(view, "Reserve_Name", reservation->name);
    json_object_set_new(view, "maintenance", json_boolean(reservation->maintenance));
    record_text(view, "reserve_rrule", reservation->rule);
    record_text(view, "reserve_timezone", reservation->zone);
    record_text(view, "Mail_Users", reservation->mail_users);
    record_text(view, "comment", reservation->comment);
    view_time(view, "reserve_start", timed.start);
    view_time(view, "reserve_end", timed.end);
    view_time(view, "reserve_duration", timed.duration);
    view_time(view, "delete_idle_time", reservation->idle_limit);
    view_time(view, "ctime", reservation->created);
    view_time(view, "mtime", reservation->modified);
    put_list(view, "Authorized_Users", &reservation->users);
    put_list(view, "Authorized_Groups", &reservation->groups);
    put_list(view, "Authorized_Hosts", &reservation->origins);
    return view;
}
