#include "cli/pbs/site.h"

#include "cli/shared/client.h"

static struct reply replies[2];
static bool known[2];

void site_use(const struct resource_defs *defs)
{
    static bool lent;
    if (known[false] && !lent)
        reply_free(&replies[false]);
    if (known[true])
        reply_free(&replies[true]);
    replies[false] = (struct reply){.resources = defs ? *defs : (struct resource_defs){0}};
    known[false] = lent = defs != NULL;
    known[true] = false;
}

static const struct reply *cluster(bool with_nodes)
{
    if (!known[with_nodes])
        client_list_cluster(with_nodes, &replies[with_nodes]);
    known[with_nodes] = true;
    return &replies[with_nodes];
}

const struct resource_def *site_resource(const char *name, struct error *err)
{
    const struct reply *reply = cluster(false);
    const struct resource_def *def = resource_def_named(&reply->resources, name);
    if (def && (!def->built_in || def->index == RESOURCE_FEATURES))
        return def;
    *err = reply->error.code ? reply->error : (struct error){ERR_UNKNOWN_RESOURCE};
    return NULL;
}

const struct resource_defs *site_resources(void)
{
    return &cluster(false)->resources;
}

bool site_resource_has(const char *name, unsigned flags)
{
    struct error unused;
    const struct resource_def *def = site_resource(name, &unused);
    return def && def->flag & flags;
}

void site_offer_resources(struct suggestion *near)
{
    VEC_EACH (def, &cluster(false)->resources)
        if (!def->built_in && !(def->flag & RESOURCE_INVISIBLE))
            suggestion_offer(near, def->name);
}

bool site_check_value(const struct resource_def *def, const char *value, struct error *err)
{
    struct resource parsed = {0};
    if (!resource_parse(def, value, &parsed, err))
        return FAIL(err, ERR_BAD_VALUE, "%s", err->text);
    object_free(&resource_schema, &parsed);
    return true;
}

bool site_has_feature(const char *name)
{
    const struct resource asked = {.text = (char *)name, .type = RESOURCE_STRING_ARRAY};
    VEC_EACH (node, &cluster(true)->nodes)
        if (resource_satisfies(resources_find(&node->resources_available, "features"), &asked))
            return true;
    return false;
}
