/* A change to the configuration, from a line of short words. */
#pragma once

#include <string.h>

#include "model/request.h"

static inline void add_edit(struct edits *edits, char *word)
{
    char *value = strchr(word, '=');
    enum edit_op op = value ? EDIT_SET : EDIT_UNSET;
    if (value && (value[-1] == '+' || value[-1] == '-')) {
        op = value[-1] == '+' ? EDIT_ADD : EDIT_REMOVE;
        value[-1] = '\0';
    }
    if (value)
        *value++ = '\0';
    edits_add(edits, word, op, value);
}

/* Such as "create account a grp_jobs=2 qos+=low". A name with no value is unset. */
static inline void read_change(const char *line, struct config_change *change)
{
    static const char *const verbs[] = {"set", "create", "delete"};
    static const char *const kinds[] = {
        [CONFIG_SERVER] = "server", [CONFIG_QUEUE] = "queue",     [CONFIG_RESOURCE] = "resource",
        [CONFIG_NODE] = "node",     [CONFIG_ACCOUNT] = "account", [CONFIG_USER] = "user",
        [CONFIG_SCHED] = "sched",   [CONFIG_QOS] = "qos"};
    struct strings words = {0};
    strings_split(&words, line, " ");
    strings_remove(&words, "");
    for (unsigned i = 0; i < COUNT_OF(verbs); i++)
        change->verb = text_equal(verbs[i], words.items[0]) ? i : change->verb;
    for (unsigned i = 0; i < COUNT_OF(kinds); i++)
        change->kind = text_equal(kinds[i], words.items[1]) ? i : change->kind;
    bool is_named = change->kind != CONFIG_SERVER && change->kind != CONFIG_SCHED;
    if (is_named)
        strings_split(&change->names, words.items[2], ",");
    for (size_t i = is_named ? 3 : 2; i < words.count; i++)
        add_edit(&change->edits, words.items[i]);
    strings_free(&words);
}
