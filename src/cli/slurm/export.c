#include "cli/slurm/export.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/text_sets.h"

/* A value may be quoted to hold commas. */
static void split_items(const char *list, struct strings *items)
{
    struct buf item = {0};
    char quote = 0;
    for (const char *c = list; *c; c++) {
        if (*c == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *c) && strchr(c + 1, *c))
            quote = *c;
        else if (!quote && *c == ',')
            strings_give(items, buf_take(&item));
        else
            buf_add_char(&item, *c);
    }
    strings_give(items, buf_take(&item));
}

static bool has_word(const struct strings *items, const char *word)
{
    VEC_EACH (item, items)
        if (strcasecmp(*item, word) == 0)
            return true;
    return false;
}

/* A name alone takes its value from this process, if it has one. */
static void add_items(const struct strings *items, struct strings *env)
{
    struct strings pairs = {0};
    VEC_EACH (item, items) {
        if (**item != '=' && strchr(*item, '='))
            strings_add(&pairs, *item);
        else if (**item != '=' && getenv(*item))
            strings_give(&pairs, text_format("%s=%s", *item, getenv(*item)));
    }
    pairs_set_all(env, &pairs);
    strings_free(&pairs);
}

static void add_variables(const struct strings *instead, bool all, struct strings *env)
{
    for (char **pair = environ; *pair; pair++)
        if (strchr(*pair, '=') && ((all && !instead) || text_after(*pair, "SLURM_")))
            strings_add(env, *pair);
    if (all && instead)
        add_items(instead, env);
}

void export_variables(const char *list, const struct strings *instead, struct context *context)
{
    struct strings items = {0};
    split_items(text_or(list, "ALL"), &items);
    bool all = has_word(&items, "ALL");
    bool plain = all && items.count == 1;
    context->login = context->login || !(all || has_word(&items, "NIL"));
    add_variables(instead, all, &context->env);
    add_items(&items, &context->env);
    if (!plain)
        pairs_set(&context->env, "SLURM_EXPORT_ENV", list);
    strings_free(&items);
}
