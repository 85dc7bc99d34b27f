#include "core/configure.h"

#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "core/accounts.h"
#include "core/admit.h"
#include "core/jobs.h"
#include "core/usage.h"
#include "sched/budget.h"

static const struct config_type *const types[] = {
    [CONFIG_SERVER] = &server_type,     [CONFIG_QUEUE] = &queue_type, [CONFIG_NODE] = &node_type,
    [CONFIG_RESOURCE] = &resource_type, [CONFIG_SCHED] = &sched_type,
};

void config_replace(const struct schema *schema, void *old, const void *draft)
{
    object_free(schema, old);
    memcpy(old, draft, schema->size);
}

void config_took_effect(struct core *core)
{
    balances_advance(core);
    cluster_measure_pools(&core->cluster);
    if (core->is_amid_changes)
        return;
    struct budgets *old = budgets_renew(&core->cluster);
    admit_waiting_walltimes(core);
    jobs_file_all(core);
    budgets_free(old);
    admit_waiting_routes(core);
}

static bool check_name(const struct config_type *kind, enum config_verb verb, const char *name,
                       const void *old, struct error *err)
{
    const char *noun = kind->schema->name;
    if (verb != CONFIG_CREATE)
        return old || FAIL_ABOUT(err, kind->unknown, name, "there is no %s '%.80s'", noun, name);
    if (old)
        return FAIL_ABOUT(err, ERR_EXISTS, name, "%s %s exists: use 'set' to change it", noun,
                          name);
    return !kind->name_is_valid || kind->name_is_valid(name) ||
           FAIL_ABOUT(err, ERR_BAD_NAME, name,
                      "name a %s with a letter, then up to %d letters, digits, '-' and '_'", noun,
                      CONFIG_NAME_LIMIT);
}

/* A quota has many values under one name, which no row can describe. */
static bool edit(const struct call *call, const struct config_type *kind, void *draft,
                 const struct edit *edit, struct error *err)
{
    const struct resource_defs *defs = &call->core->cluster.resources;
    const struct attr *quotas = schema_find(kind->schema, "quotas");
    if (!quotas || !edit->name || !quota_kind_named(edit->name))
        return edit_apply(kind->schema, draft, edit, call->role, defs, err);
    if (call->role < ROLE_MANAGER)
        return FAIL_ABOUT(err, ERR_DENIED, edit->name, "only a manager may set %.80s", edit->name);
    return quotas_edit(attr_field(quotas, draft), edit, defs, err);
}

static bool check(const struct core *core, const struct config_type *kind, const void *old,
                  const void *draft, struct error *err)
{
    if (!kind->check(core, old, draft, err))
        return false;
    if (kind == &queue_type && draft)
        return accounts_check_queue(core, draft, err);
    if (kind != &resource_type || !old)
        return true;
    const struct resource_def *before = old;
    const struct resource_def *def = draft;
    return (def && def->type == before->type && def->flag & RESOURCE_COUNTED) ||
           accounts_check_resource(core, before->name, err);
}

/* The draft is initialised whatever the result. */
static bool prepare(struct call *call, const struct config_type *kind, const char *name,
                    void *draft, struct error *err)
{
    const struct config_change *change = &call->request->change;
    void *old = kind->find(call->core, name);
    object_init(kind->schema, draft);
    if (!(old && call->request->lenient) && !check_name(kind, change->verb, name, old, err))
        return false;
    if (kind == &resource_type && !old && text_equal(name, BILLING))
        return FAIL_ABOUT(err, ERR_BAD_NAME, name,
                          "billing is the price of a job: use another name");
    if (change->verb == CONFIG_DELETE)
        return check(call->core, kind, old, NULL, err);
    if (old)
        object_copy(kind->schema, draft, old);
    VEC_EACH (each, &change->edits)
        if (!edit(call, kind, draft, each, err))
            return false;
    return check(call->core, kind, old, draft, err);
}

static bool check_change(const struct call *call, struct error *err)
{
    const struct config_change *change = &call->request->change;
    if (call->role < (change->verb == CONFIG_SET ? ROLE_OPERATOR : ROLE_MANAGER))
        return FAIL(err, ERR_DENIED, "only %s may do this",
                    change->verb == CONFIG_SET ? "an operator or a manager" : "a manager");
    if (!types[change->kind]->name_is_valid && change->verb != CONFIG_SET)
        return FAIL(err, ERR_UNSUPPORTED,
                    "there is one %s, which cannot be created or deleted: use 'set'",
                    types[change->kind]->schema->name);
    return true;
}

void config_log_as(const struct call *call, const char *verb, const char *noun, const char *name,
                   const struct edits *edits)
{
    static const char *const signs[] = {"=", "+=", "-=", " unset"};
    struct buf text = {0};
    VEC_EACH (edit, edits)
        buf_printf(&text, " %s%s%s", text_or(edit->name, ""), signs[edit->op],
                   text_or(edit->value, ""));
    core_log(call->core, "%s %s %s %s%s", call->caller->user, verb, noun, name, buf_text(&text));
    buf_free(&text);
}

void config_log(struct call *call, const struct config_change *change, const char *noun,
                const char *name)
{
    static const char *const verbs[] = {"set", "created", "deleted"};
    config_log_as(call, verbs[change->verb], noun, name, &change->edits);
}

bool on_configure(struct call *call, struct error *err)
{
    const struct config_change *change = &call->request->change;
    if (change->kind == CONFIG_ACCOUNT || change->kind == CONFIG_USER || change->kind == CONFIG_QOS)
        return on_configure_accounts(call, err);
    if (change->kind == CONFIG_HOOK)
        return FAIL(err, ERR_UNSUPPORTED, "a hook is changed by a request of its own");
    const struct config_type *kind = types[change->kind];
    struct strings names = {0};
    if (!check_change(call, err))
        return false;
    if (!kind->name_is_valid)
        strings_add(&names, call->core->cluster.settings.name);
    else
        VEC_EACH (name, &change->names)
            if (change->verb != CONFIG_DELETE || !call->request->lenient ||
                kind->find(call->core, *name))
                strings_add(&names, *name);
    hostlist_sort_unique(&names);

    size_t size = kind->schema->size;
    char *drafts = mem_alloc(names.count, size);
    size_t prepared = 0;
    bool ok = true;
    for (; ok && prepared < names.count; prepared++)
        ok = prepare(call, kind, names.items[prepared], drafts + prepared * size, err);
    if (!ok && kind->name_is_valid)
        call->reply.object = text_copy(names.items[prepared - 1]);
    for (size_t i = 0; i < prepared; i++) {
        bool keeps_draft = ok && change->verb != CONFIG_DELETE;
        if (!keeps_draft)
            object_free(kind->schema, drafts + i * size);
        if (ok) {
            config_log(call, change, kind->schema->name, names.items[i]);
            kind->commit(call, names.items[i], keeps_draft ? drafts + i * size : NULL);
        }
    }
    free(drafts);
    strings_free(&names);
    return ok;
}
