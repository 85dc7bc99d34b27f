#include "cli/import/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "cli/pbs/base64.h"
#include "cli/pbs/qmgr_edits.h"
#include "cli/pbs/qmgr_hook.h"
#include "cli/shared/account_directory.h"
#include "cli/shared/client.h"
#include "model/value.h"

/* Frees the buffer. The entries of one limit share a name, and are joined. */
static void add_value(struct object *object, const char *name, struct buf *value)
{
    struct edits *values = &object->values;
    struct edit *last = values->count ? &values->items[values->count - 1] : NULL;
    if (last && text_equal(last->name, name))
        text_give(&last->value, text_format("%s,%s", last->value, buf_text(value)));
    else
        edits_add(values, name, EDIT_SET, buf_text(value));
    buf_free(value);
}

static void add_resources(struct object *object, const struct attr *attr,
                          const struct resources *list, bool skips_gpus)
{
    VEC_EACH (resource, list) {
        struct buf value = {0};
        if (skips_gpus && gpu_is_resource(resource->name))
            continue;
        char *name = text_format("%s.%s", attr_label(attr), resource->name);
        resource_format(resource, &value);
        add_value(object, name, &value);
        free(name);
    }
}

static void add_quotas(struct object *object, const struct quotas *quotas)
{
    VEC_EACH (quota, quotas) {
        struct buf name = {0};
        struct buf value = {0};
        quota_format_name(quota, &name);
        quota_format_value(quota, &value);
        add_value(object, buf_text(&name), &value);
        buf_free(&name);
    }
}

static bool is_configuration(const struct object *object, const struct attr *attr)
{
    if (object->kind == CONFIG_NODE && pattern_fits("offline halted comment", attr->name))
        return false;
    bool is_implied = object->kind == CONFIG_ACCOUNT && association_user(object->name) &&
                      text_equal(attr->name, "parent");
    return !is_implied && (attr->setter != ROLE_NONE || attr->schema == &quota_schema);
}

static struct object *add_object(struct snapshot *snapshot, enum config_kind kind, const char *name,
                                 const void *def)
{
    const struct node *node = kind == CONFIG_NODE ? def : NULL;
    /* The server keeps the counts of GPUs that are declared or discovered. */
    bool skips_gpus = node && (node->gpus || node->facts.topology.gpus.count);
    const struct schema *schema = kind == CONFIG_HOOK ? &hook_schema : config_schema(kind);
    struct object *object = VEC_ADD(snapshot);
    *object = (struct object){kind, text_copy(name), text_copy(text_or(name, ""))};
    object->is_present = node && node->facts.version;
    ATTR_EACH (attr, schema) {
        struct buf value = {0};
        if (!is_configuration(object, attr) || attr_is_initial(attr, def))
            continue;
        if (attr->type == ATTR_RESOURCES) {
            add_resources(object, attr, attr_field(attr, def), skips_gpus);
        } else if (attr->schema == &quota_schema) {
            add_quotas(object, attr_field(attr, def));
        } else {
            attr_format(attr, def, &value);
            add_value(object, attr_label(attr), &value);
        }
    }
    return object;
}

static void add_accounts(struct snapshot *snapshot, const struct account_page *page)
{
    json_t *parents = json_object();
    VEC_EACH (account, &page->accounts)
        if (account->parent)
            json_object_set_new_nocheck(parents, account->name, json_string(account->parent));
    VEC_EACH (account, &page->accounts) {
        struct object *object = add_object(snapshot, CONFIG_ACCOUNT, account->name, account);
        if (association_user(account->name))
            text_give(&object->path, text_format(" %s", account->name));
        for (const char *above = account->parent; above;
             above = json_string_value(json_object_get(parents, above)))
            text_give(&object->path, text_format("%s %s", above, object->path));
    }
    json_decref(parents);
    VEC_EACH (user, &page->users)
        add_object(snapshot, CONFIG_USER, user->name, user);
}

static void add_file(struct object *object, const char *type, const struct hook_file *file)
{
    struct buf text = {0};
    base64_encode(&file->bytes, &text);
    if (text.size)
        add_value(object, type, &text);
}

static void add_hooks(struct snapshot *snapshot, const struct hooks *hooks)
{
    VEC_EACH (hook, hooks) {
        struct object *object = add_object(snapshot, CONFIG_HOOK, hook->name, hook);
        add_file(object, hook_script_types[MIN_OF(hook->kind, HOOK_SLURM)], &hook->script);
        add_file(object, HOOK_CONFIG_TYPE, &hook->config);
    }
}

static int compare_objects(const void *left, const void *right)
{
    const struct object *a = left;
    const struct object *b = right;
    return (a->kind == CONFIG_NODE ? host_compare : strcmp)(a->path, b->path);
}

static void sort_each_kind(struct snapshot *snapshot)
{
    for (size_t start = 0, end = 0; start < snapshot->count; start = end) {
        while (end < snapshot->count && snapshot->items[end].kind == snapshot->items[start].kind)
            end++;
        qsort(&snapshot->items[start], end - start, sizeof(struct object), compare_objects);
    }
}

static char *key_of(const struct object *object)
{
    return text_format("%s %s", kind_noun(object->kind), text_or(object->name, ""));
}

static void fill(struct snapshot *snapshot, const struct reply *cluster,
                 const struct account_page *page, const struct hooks *hooks)
{
    VEC_EACH (def, &cluster->resources)
        if (!def->built_in)
            add_object(snapshot, CONFIG_RESOURCE, def->name, def);
    VEC_EACH (qos, &page->qos)
        add_object(snapshot, CONFIG_QOS, qos->name, qos);
    add_accounts(snapshot, page);
    VEC_EACH (queue, &cluster->queues)
        if (!queue->reservation)
            add_object(snapshot, CONFIG_QUEUE, queue->name, queue);
    VEC_EACH (node, &cluster->nodes)
        add_object(snapshot, CONFIG_NODE, node->name, node);
    add_object(snapshot, CONFIG_SERVER, NULL, &cluster->settings);
    add_object(snapshot, CONFIG_SCHED, NULL, &cluster->settings.sched);
    add_hooks(snapshot, hooks);
    sort_each_kind(snapshot);
    snapshot->index = json_object();
    VEC_EACH (object, snapshot) {
        char *key = key_of(object);
        json_object_set_new_nocheck(snapshot->index, key, json_integer(object - snapshot->items));
        free(key);
    }
}

static bool read_hooks(struct snapshot *snapshot, struct reply *reply)
{
    struct request request;
    request_init(&request, REQUEST_READ_HOOKS);
    request.hook.verb = HOOK_LIST;
    request.hook.with_files = true;
    bool ok = client_call(&request, reply);
    snapshot->hides_hooks = reply->error.code == ERR_DENIED;
    request_free(&request);
    return ok || snapshot->hides_hooks;
}

bool snapshot_of_cluster(struct snapshot *snapshot, struct error *err)
{
    struct directory directory = {0};
    struct reply cluster;
    struct reply hooks;
    *snapshot = (struct snapshot){0};
    object_init(&reply_schema, &hooks);
    if (!client_list_cluster(true, &cluster))
        *err = cluster.error;
    else if (!directory_read(&directory, WHOLE_TREE, NULL))
        *err = directory.cluster.error;
    else if (!read_hooks(snapshot, &hooks))
        *err = hooks.error;
    else
        fill(snapshot, &cluster, &directory.all, &hooks.hook.hooks);
    directory_free(&directory);
    reply_free(&cluster);
    reply_free(&hooks);
    return snapshot->index;
}

bool snapshot_of_plan(const struct plan *plan, struct snapshot *snapshot, struct error *err)
{
    struct request request;
    struct reply reply;
    *snapshot = (struct snapshot){0};
    request_init(&request, REQUEST_PREVIEW_CONFIG);
    if (plan_send(plan, &(struct windows){0}, &request, &reply) &&
        hooks_of_plan(plan, &reply.hook.hooks, &reply.error))
        fill(snapshot, &reply, &reply.account_page, &reply.hook.hooks);
    *err = reply.error;
    if (err->code == ERR_UNKNOWN_QUEUE || err->code == ERR_UNKNOWN_ACCOUNT)
        error_set(err, err->code, "", "%s (the file must create whatever it names)",
                  reply.error.text);
    request_free(&request);
    reply_free(&reply);
    return snapshot->index;
}

void snapshot_free(struct snapshot *snapshot)
{
    VEC_EACH (object, snapshot) {
        free(object->name);
        free(object->path);
        VEC_EACH (value, &object->values)
            object_free(&edit_schema, value);
        VEC_FREE(&object->values);
    }
    VEC_FREE(snapshot);
    json_decref(snapshot->index);
}

const struct object *snapshot_find(const struct snapshot *snapshot, const struct object *like)
{
    char *key = key_of(like);
    json_t *index = json_object_get(snapshot->index, key);
    free(key);
    return index ? &snapshot->items[json_integer_value(index)] : NULL;
}
