#include "core/configure_batch.h"

#include <stdlib.h>

#include "core/accounts.h"
#include "core/configure.h"
#include "core/hook.h"
#include "core/hook_driver.h"
#include "core/jobs.h"
#include "core/reservations.h"
#include "core/tenants.h"
#include "sched/account_tree.h"
#include "sched/reserved.h"

static void discard(void *context, const struct effect *effect)
{
}

static void drop_derived(const struct schema *schema, void *object) // NOLINT(misc-no-recursion)
{
    ATTR_EACH (attr, schema) {
        const struct vec *list = attr_field(attr, object);
        if (attr->flags & ATTR_DERIVED)
            attr_reset(attr, object);
        else if (attr->type == ATTR_OBJECT)
            drop_derived(attr->schema, attr_field(attr, object));
        else if (attr->type == ATTR_OBJECTS)
            for (size_t i = 0; i < list->count; i++)
                drop_derived(attr->schema, (char *)list->items + i * attr->schema->size);
    }
}

static void load_copy(struct core *core, enum record_kind kind, const void *object)
{
    const struct schema *schema = record_schemas[kind];
    void *copy = mem_alloc(1, schema->size);
    object_copy(schema, copy, object);
    drop_derived(schema, copy);
    core_load(core, kind, copy);
    free(copy);
}

static struct core *stage_new(const struct core *core, const struct settings *settings)
{
    struct core_options options = core->options;
    options.emit = discard;
    options.closing = false;
    struct core *stage = core_new(&options, core->now);
    load_copy(stage, RECORD_SETTINGS, settings);
    return stage;
}

static void list_accounts(const struct accounts *accounts, struct account_page *page)
{
    ENTRY_EACH (live_qos, qos, &accounts->qos)
        if (qos->entry.exists)
            object_copy(&qos_schema, VEC_ADD(&page->qos), &qos->def);
    ENTRY_EACH (member, member, &accounts->members)
        if (member->entry.exists)
            object_copy(&account_schema, VEC_ADD(&page->accounts), &member->def);
    ENTRY_EACH (person, person, &accounts->people)
        if (person->entry.exists)
            object_copy(&user_schema, VEC_ADD(&page->users), &person->def);
}

static void load_accounts(struct core *stage, const struct accounts *accounts)
{
    struct account_page page = {0};
    list_accounts(accounts, &page);
    VEC_EACH (qos, &page.qos)
        load_copy(stage, RECORD_QOS, qos);
    VEC_EACH (account, &page.accounts)
        load_copy(stage, RECORD_ACCOUNT, account);
    VEC_EACH (user, &page.users)
        load_copy(stage, RECORD_USER, user);
    object_free(&account_page_schema, &page);
}

static bool jobs_may_forbid(const struct config_change *change)
{
    VEC_EACH (edit, &change->edits)
        if (change->kind == CONFIG_QUEUE && schema_find(&queue_schema, text_or(edit->name, "")) ==
                                                schema_find(&queue_schema, "queue_type"))
            return true;
    return change->verb == CONFIG_DELETE || change->kind == CONFIG_RESOURCE ||
           change->kind == CONFIG_NODE;
}

/* With the jobs only if they can stand in the way, since they are most of the work. One that is
 * dormant can no more than its leader. */
static struct core *stage_copy(const struct core *core, const struct request *request)
{
    bool with_jobs = request->windows.count;
    VEC_EACH (change, &request->changes)
        with_jobs = with_jobs || jobs_may_forbid(change);
    const struct cluster *cluster = &core->cluster;
    struct core *stage = stage_new(core, &cluster->settings);
    VEC_EACH (def, &cluster->resources)
        if (!def->built_in)
            load_copy(stage, RECORD_RESOURCE, def);
    VEC_EACH (queue, &cluster->queues)
        load_copy(stage, RECORD_QUEUE, &(*queue)->queue);
    VEC_EACH (node, &cluster->nodes)
        load_copy(stage, RECORD_NODE, &(*node)->node);
    load_accounts(stage, cluster->accounts);
    VEC_EACH (live, cluster->reservations)
        load_copy(stage, RECORD_RESERVATION, &(*live)->reservation);
    for (size_t i = 0; request->hook_changes.count && i < core_hooks(core)->count; i++)
        load_copy(stage, RECORD_HOOK, &core_hooks(core)->items[i]);
    for (struct live_job *job = with_jobs ? job_after(core, 0) : NULL; job; job = job_next(job))
        if (job->job.state != JOB_FINISHED)
            load_copy(stage, RECORD_JOB, &job->job);
    core_start(stage, core->last_job_id);
    return stage;
}

/* `part` borrows from the call's request. A failure is blamed on the change at `index`, or after.
 */
static bool make_part(struct call *call, struct core *core, const struct request *part,
                      size_t index, struct error *err)
{
    struct call own = {core, call->event, part, call->caller, ROLE_MANAGER};
    object_init(&reply_schema, &own.reply);
    bool ok = part->kind == REQUEST_RESERVE       ? on_reserve(&own, err)
              : part->kind == REQUEST_CHANGE_HOOK ? on_change_hook(&own, err)
              : part->kind == REQUEST_CONFIGURE   ? on_configure(&own, err)
                                                  : on_configure_accounts(&own, err);
    if (!ok) {
        call->reply.failed_change = (int64_t)index + own.reply.failed_change;
        text_set(&call->reply.object, text_or(own.reply.object, ""));
    }
    object_free(&reply_schema, &own.reply);
    return ok;
}

/* Those that follow one another are checked against each other only at their end. */
static size_t count_of_accounts(const struct config_changes *changes, size_t from)
{
    size_t end = from;
    while (end < changes->count && changes->items[end].kind >= CONFIG_ACCOUNT &&
           changes->items[end].kind <= CONFIG_QOS)
        end++;
    return end - from;
}

/* A stage has no agents, so it lacks the runs that are only being cleared from a node. Those keep
 * the real one from being deleted. */
static void copy_tenants(struct core *stage, const struct core *core, const struct strings *names)
{
    VEC_EACH (name, names) {
        const struct live_node *real = cluster_node(&core->cluster, *name);
        struct live_node *copy = cluster_node(&stage->cluster, *name);
        if (real && copy && real->node.tenants.count && !copy->node.tenants.count)
            node_admit(stage, copy, real->node.tenants.items, NULL, stage->now);
    }
}

static bool make_all(struct call *call, struct core *core, struct error *err)
{
    const struct request *request = call->request;
    const struct config_changes *changes = &request->changes;
    struct request part;
    bool ok = true;
    object_init(&request_schema, &part);
    part.lenient = true;
    core->is_amid_changes = true;
    for (size_t i = 0; ok && i < changes->count; i += MAX_OF(part.changes.count, 1)) {
        part.change = changes->items[i];
        if (request->kind == REQUEST_CONFIGURE_ALL && part.change.kind == CONFIG_NODE &&
            part.change.verb == CONFIG_DELETE)
            copy_tenants(core, call->core, &part.change.names);
        part.changes = (struct config_changes){&changes->items[i], count_of_accounts(changes, i)};
        part.kind = part.changes.count ? REQUEST_CONFIGURE_ACCOUNTS : REQUEST_CONFIGURE;
        ok = make_part(call, core, &part, i, err);
    }
    core->is_amid_changes = false;
    config_took_effect(core);
    part.kind = REQUEST_RESERVE;
    for (size_t i = 0; ok && i < request->windows.count; i++) {
        part.reservation = request->windows.items[i];
        ok = make_part(call, core, &part, changes->count + i, err);
    }
    part.kind = REQUEST_CHANGE_HOOK;
    for (size_t i = 0; ok && i < request->hook_changes.count; i++) {
        part.hook = request->hook_changes.items[i];
        ok = make_part(call, core, &part, changes->count + request->windows.count + i, err);
    }
    return ok;
}

bool on_configure_all(struct call *call, struct error *err)
{
    if (call->role < ROLE_MANAGER)
        return FAIL(err, ERR_DENIED, "only a manager may do this");
    VEC_EACH (window, &call->request->windows)
        if (!window->maintenance || !window->all_hosts || window->rule || window->from_job)
            return FAIL(err, ERR_UNSUPPORTED, "a window is maintenance of every node, made once");
    struct core *stage = stage_copy(call->core, call->request);
    bool ok = make_all(call, stage, err);
    core_free(stage);
    if (!ok || call->request->dry_run || make_all(call, call->core, err))
        return ok;
    struct error cause = *err;
    return FAIL(err, ERR_STORE, "only the changes before this one were made: %s", cause.text);
}

bool on_preview_config(struct call *call, struct error *err)
{
    struct core *core = call->core;
    struct settings settings;
    if (call->role < ROLE_OPERATOR)
        return FAIL(err, ERR_DENIED, "only an operator or a manager may do this");
    object_init(&settings_schema, &settings);
    settings.name = core->cluster.settings.name;
    struct core *stage = stage_new(core, &settings);
    core_start(stage, 0);
    bool ok = make_all(call, stage, err);
    call->core = stage;
    ok = ok && on_list_cluster(call, err);
    call->core = core;
    if (ok)
        list_accounts(stage->cluster.accounts, &call->reply.account_page);
    core_free(stage);
    return ok;
}
