/* The set of hooks: keeping it in order, and sending it to nodes. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/hook_state.h"
#include "core/nodes.h"
#include "core/withhold.h"

void hooks_init(struct core *core)
{
    core->hooking = mem_alloc(1, sizeof *core->hooking);
}

void hooks_end(struct core *core)
{
    struct hooking *hooking = core->hooking;
    hooks_free(&hooking->hooks);
    hooks_reset_beats(core);
    hooks_forget_nodes(core);
    hook_forget_stats(core, NULL);
    cancels_free(core);
    strings_free(&hooking->unflagged);
    VEC_FREE(&hooking->stopped);
    free(hooking->node_hash);
    free(hooking);
}

static bool runs_before(const struct hook *a, const struct hook *b)
{
    return a->order != b->order ? a->order < b->order : strcmp(a->name, b->name) < 0;
}

void hook_add(struct core *core, const struct hook *hook)
{
    struct hooks *hooks = &core->hooking->hooks;
    size_t at = 0;
    while (at < hooks->count && runs_before(&hooks->items[at], hook))
        at++;
    *VEC_INSERT(hooks, at) = *hook;
}

bool hooks_want(const struct core *core, enum hook_event event)
{
    return hooks_have(&core->hooking->hooks, HOOK_ON(event));
}

static void describe_for_nodes(const struct hook *hook, struct buf *out)
{
    buf_printf(out, "%s %s %s %s", hook->name, hook->script.hash, text_or(hook->config.hash, "-"),
               text_or(hook->config.suffix, "-"));
    ATTR_EACH (attr, &hook_schema)
        if (attr_is_scalar(attr))
            buf_printf(out, " %" PRId64, attr_number(attr, hook));
    buf_add_char(out, '\n');
}

/* FNV-1a over the files' SHA-256 and the settings. Only admins choose what goes into it. */
static char *hash_for_nodes(const struct hooks *hooks)
{
    struct buf text = {0};
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    VEC_EACH (hook, hooks)
        if (hook_is_on(hook, HOOK_NODE_EVENTS))
            describe_for_nodes(hook, &text);
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (unsigned char)text.data[i]) * UINT64_C(0x100000001b3);
    char *spelt = text.size ? text_format("%016" PRIx64, hash) : NULL;
    buf_free(&text);
    return spelt;
}

static void send_hooks(struct core *core, const struct live_node *node, bool answers_hello)
{
    struct order order;
    object_init(&order_schema, &order);
    order.kind = ORDER_HOOKS;
    order.answers_hello = answers_hello;
    order.server = core->cluster.settings.name;
    order.hooks_hash = core->hooking->node_hash;
    VEC_EACH (hook, &core->hooking->hooks)
        if (hook_is_on(hook, HOOK_NODE_EVENTS))
            *VEC_ADD(&order.hooks) = *hook;
    node_order(core, node, &order, NULL);
    VEC_FREE(&order.hooks);
}

bool hooks_run_on_nodes(const struct core *core)
{
    return core->hooking->node_hash;
}

void hooks_brief_node(struct core *core, const struct live_node *node)
{
    if (!hooks_run_on_nodes(core))
        return;
    struct order order;
    order_for_node(&core->cluster.resources, &node->node, &order);
    node_order(core, node, &order, NULL);
    object_free(&order_schema, &order);
}

void hooks_greet(struct core *core, const struct live_node *node, const struct report *hello)
{
    hooks_brief_node(core, node);
    if (!text_equal(hello->hooks_hash, core->hooking->node_hash))
        send_hooks(core, node, true);
}

void hooks_changed(struct core *core)
{
    char *hash = hash_for_nodes(&core->hooking->hooks);
    bool same = text_equal(hash, core->hooking->node_hash);
    text_give(&core->hooking->node_hash, hash);
    hooks_reset_beats(core);
    if (same)
        return;
    VEC_EACH (node, &core->cluster.nodes) {
        hooks_brief_node(core, *node);
        send_hooks(core, *node, false);
    }
}
