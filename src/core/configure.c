/* REQUEST_CONFIGURE. Every named object is edited as a copy, and the copies take their places only
 * once all of them have passed. */

#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "core/call.h"
#include "core/jobs.h"
#include "core/nodes.h"
#include "core/reports.h"
#include "core/run.h"

enum { QUEUE_NAME_LIMIT = 64 };

/* What differs from one kind of object to the next. Deleting passes no draft. */
struct kind {
    const struct schema *schema;
    enum error_code unknown;
    void *(*find)(struct core *core, const char *name);
    bool (*name_is_valid)(const char *name);
    bool (*check)(const struct core *core, const void *old, const void *draft, struct error *err);
    void (*commit)(struct call *call, const char *name, void *draft);
};

static void replace(const struct schema *schema, void *old, const void *draft)
{
    object_free(schema, old);
    memcpy(old, draft, schema->size);
}

static void refile_jobs(struct core *core)
{
    EACH_JOB (job, core)
        job_file(core, job);
    core->needs_pass = true;
}

/* ---- The server ---- */

static void *find_settings(struct core *core, const char *name)
{
    return &core->cluster.settings;
}

static bool check_settings(const struct core *core, const void *old, const void *draft,
                           struct error *err)
{
    const char *queue = ((const struct settings *)draft)->default_queue;
    return !queue || cluster_queue(&core->cluster, queue) ||
           FAIL_ABOUT(err, ERR_UNKNOWN_QUEUE, queue, "there is no queue '%.80s': create it first",
                      queue);
}

static void commit_settings(struct call *call, const char *name, void *draft)
{
    replace(&settings_schema, &call->core->cluster.settings, draft);
    core_save(call->core, RECORD_SETTINGS, draft);
    refile_jobs(call->core);
}

/* ---- Queues ---- */

static void *find_queue(struct core *core, const char *name)
{
    return cluster_queue(&core->cluster, name);
}

static bool queue_name_is_valid(const char *name)
{
    return host_name_is_valid(name) && strlen(name) <= QUEUE_NAME_LIMIT;
}

static bool check_queue(const struct core *core, const void *old, const void *draft,
                        struct error *err)
{
    const struct queue *queue = draft ? draft : old;
    if (!draft && tally_jobs(&queue->tally))
        return FAIL(err, ERR_BUSY, "queue %s has jobs: let them finish, or delete them first",
                    queue->name);
    if (draft && queue->enabled && queue->queue_type == QUEUE_UNDEFINED)
        return FAIL(err, ERR_QUEUE_INCOMPLETE,
                    "set queue_type = Execution before enabling a queue");
    return true;
}

static void delete_queue(struct core *core, struct queue *queue)
{
    struct settings *settings = &core->cluster.settings;
    if (text_equal(settings->default_queue, queue->name)) {
        text_set(&settings->default_queue, NULL);
        core_save(core, RECORD_SETTINGS, settings);
    }
    for (size_t i = core->cluster.queues.count; i-- > 0;)
        if (core->cluster.queues.items[i] == queue)
            VEC_REMOVE(&core->cluster.queues, i);
    core_delete(core, RECORD_QUEUE, queue);
    object_free(&queue_schema, queue);
    free(queue);
}

static void commit_queue(struct call *call, const char *name, void *draft)
{
    struct cluster *cluster = &call->core->cluster;
    struct queue *queue = cluster_queue(cluster, name);
    if (!draft) {
        delete_queue(call->core, queue);
        return;
    }
    if (queue) {
        replace(&queue_schema, queue, draft);
    } else {
        size_t count = cluster->queues.count;
        queue = mem_copy(draft, sizeof *queue);
        queue->name = text_copy(name);
        queue->number = count ? cluster->queues.items[count - 1]->number + 1 : 0;
        *VEC_ADD(&cluster->queues) = queue;
    }
    core_save(call->core, RECORD_QUEUE, queue);
    refile_jobs(call->core);
}

/* ---- Nodes ---- */

static void *find_node(struct core *core, const char *name)
{
    struct live_node *node = cluster_node(&core->cluster, name);
    return node ? &node->node : NULL;
}

static bool check_node(const struct core *core, const void *old, const void *draft,
                       struct error *err)
{
    const struct node *node = draft ? draft : old;
    if (!draft && node->tenants.count)
        return FAIL(err, ERR_BUSY, "node %s has jobs: take it offline and let them finish first",
                    node->name);
    if (draft && node_total_cpus(node) > MOST_NODE_CPUS)
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "resources_available.ncpus",
                          "a node may have %d CPUs at most", (int)MOST_NODE_CPUS);
    return true;
}

/* Waits for the node to clean up only if it can be reached. */
static void evict(struct core *core, struct live_node *node)
{
    for (size_t i = node->node.tenants.count; i-- > 0;) {
        struct tenant tenant = node->node.tenants.items[i];
        struct live_job *job = job_find(core, tenant.job);
        struct part *part = run_part(job, tenant.run, node);
        if (part && job->job.state == JOB_RUNNING)
            run_fail(core, job, "an admin set its node down");
        if (part && !node->link)
            run_release(core, job, part);
    }
}

static void delete_node(struct core *core, struct live_node *node)
{
    if (node->link)
        agent_dismiss(core, node->link, "the node was deleted");
    core_delete(core, RECORD_NODE, &node->node);
    node_drop(core, node);
}

static void commit_node(struct call *call, const char *name, void *draft)
{
    struct core *core = call->core;
    struct live_node *live = cluster_node(&core->cluster, name);
    struct node *node = draft;
    if (!draft) {
        delete_node(core, live);
        return;
    }
    if (!live)
        live = node_create(core, name);
    bool restated = node->offline != live->node.offline || node->halted != live->node.halted;
    if (restated)
        node->state_changed = core->now;
    if (restated || !text_equal(node->comment, live->node.comment)) {
        text_set(&node->changed_by, call->caller->user);
        node->changed_at = core->now;
    }
    text_set(&node->name, name);
    replace(&node_schema, &live->node, node);
    node_changed(core, live);
    if (node->halted)
        evict(core, live);
}

/* ---- Any of them ---- */

static const struct kind kinds[] = {
    [CONFIG_SERVER] = {&settings_schema, ERR_NONE, find_settings, NULL, check_settings,
                       commit_settings},
    [CONFIG_QUEUE] = {&queue_schema, ERR_UNKNOWN_QUEUE, find_queue, queue_name_is_valid,
                      check_queue, commit_queue},
    [CONFIG_NODE] = {&node_schema, ERR_UNKNOWN_NODE, find_node, host_name_is_valid, check_node,
                     commit_node},
};

static bool check_name(const struct kind *kind, enum config_verb verb, const char *name,
                       const void *old, struct error *err)
{
    const char *noun = kind->schema->name;
    if (verb != CONFIG_CREATE)
        return old || FAIL_ABOUT(err, kind->unknown, name, "there is no %s '%.80s'", noun, name);
    if (old)
        return FAIL_ABOUT(err, ERR_EXISTS, name, "%s %s exists: use 'set' to change it", noun,
                          name);
    return kind->name_is_valid(name) ||
           FAIL_ABOUT(err, ERR_BAD_NAME, name,
                      "name a %s with up to %d letters, digits, '-', '_' and '.'", noun,
                      QUEUE_NAME_LIMIT);
}

/* The draft is initialised whatever the result. */
static bool prepare(struct call *call, const struct kind *kind, const char *name, void *draft,
                    struct error *err)
{
    const struct config_change *change = &call->request->change;
    void *old = kind->find(call->core, name);
    object_init(kind->schema, draft);
    if (!check_name(kind, change->verb, name, old, err))
        return false;
    if (change->verb == CONFIG_DELETE)
        return kind->check(call->core, old, NULL, err);
    if (old)
        object_copy(kind->schema, draft, old);
    VEC_EACH (edit, &change->edits)
        if (!edit_apply(kind->schema, draft, edit, call->role, err))
            return false;
    return kind->check(call->core, old, draft, err);
}

static bool check_change(const struct call *call, struct error *err)
{
    const struct config_change *change = &call->request->change;
    if (call->role < (change->verb == CONFIG_SET ? ROLE_OPERATOR : ROLE_MANAGER))
        return FAIL(err, ERR_DENIED, "only %s may do this",
                    change->verb == CONFIG_SET ? "an operator or a manager" : "a manager");
    if (change->kind == CONFIG_SERVER && change->verb != CONFIG_SET)
        return FAIL(err, ERR_UNSUPPORTED, "the server cannot be created or deleted: use 'set'");
    return true;
}

static void log_change(struct call *call, const struct kind *kind, const char *name)
{
    static const char *const verbs[] = {"set", "created", "deleted"};
    static const char *const signs[] = {"=", "+=", "-=", " unset"};
    const struct config_change *change = &call->request->change;
    struct buf edits = {0};
    VEC_EACH (edit, &change->edits)
        buf_printf(&edits, " %s%s%s", edit->name, signs[edit->op], text_or(edit->value, ""));
    core_log(call->core, "%s %s %s %s%s", call->caller->user, verbs[change->verb],
             kind->schema->name, name, buf_text(&edits));
    buf_free(&edits);
}

bool on_configure(struct call *call, struct error *err)
{
    const struct config_change *change = &call->request->change;
    const struct kind *kind = &kinds[change->kind];
    struct strings names = {0};
    if (!check_change(call, err))
        return false;
    if (change->kind == CONFIG_SERVER)
        strings_add(&names, call->core->cluster.settings.name);
    else
        VEC_EACH (name, &change->names)
            strings_add(&names, *name);
    hostlist_sort_unique(&names);

    size_t size = kind->schema->size;
    char *drafts = mem_alloc(names.count, size);
    size_t prepared = 0;
    bool ok = true;
    for (; ok && prepared < names.count; prepared++)
        ok = prepare(call, kind, names.items[prepared], drafts + prepared * size, err);
    if (!ok && change->kind != CONFIG_SERVER)
        call->reply.object = text_copy(names.items[prepared - 1]);
    for (size_t i = 0; i < prepared; i++) {
        bool keeps_draft = ok && change->verb != CONFIG_DELETE;
        if (!keeps_draft)
            object_free(kind->schema, drafts + i * size);
        if (ok) {
            log_change(call, kind, names.items[i]);
            kind->commit(call, names.items[i], keeps_draft ? drafts + i * size : NULL);
        }
    }
    free(drafts);
    strings_free(&names);
    return ok;
}
