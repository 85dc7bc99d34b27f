/* Fair share's past: what `sshare -a -P` and `pbsfs` print, and PBS's resource_group. */

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/units.h"
#include "cli/import/import.h"
#include "cli/import/parse_tables.h"

static void take_usage(struct import *import, const char *association, int64_t seconds)
{
    import_set(import, CONFIG_ACCOUNT, association, "raw_usage", "%" PRId64, seconds);
}

static const char *cell_under(const struct strings *heads, const struct strings *cells,
                              const char *head)
{
    for (size_t i = 0; i < heads->count && i < cells->count; i++)
        if (pattern_fits(head, heads->items[i]))
            return cells->items[i];
    return NULL;
}

/* A user has a row for each partition's association, and here those are one. */
static void take_row(struct import *import, const struct strings *heads, const char *text,
                     json_t *totals)
{
    struct strings cells = {0};
    int64_t seconds;
    cells_parse(text, &cells);
    const char *account = cell_under(heads, &cells, "Account");
    const char *user = cell_under(heads, &cells, "User");
    const char *usage = cell_under(heads, &cells, "RawUsage");
    if (!account || !user || !usage || !number_parse(usage, &seconds) || seconds < 0 ||
        seconds > MOST_MEM) {
        import_fault(import, "give Account, User and a number in RawUsage, as sshare -a -P does");
    } else if (!*user) {
        import_note(import, NOT_NEEDED, "an account's usage is the sum of its users'");
    } else {
        char *name = association_name(account, user);
        seconds += json_integer_value(json_object_get(totals, name));
        json_object_set_new_nocheck(totals, name, json_integer(MIN_OF(seconds, MOST_MEM)));
        take_usage(import, name, seconds);
        free(name);
    }
    strings_free(&cells);
}

void import_sshare(struct import *import, const char *text)
{
    struct lines lines = {0};
    struct strings heads = {0};
    json_t *totals = json_object();
    lines_split(text, COMMENTS_WHOLE_LINES, &lines);
    import_about(import, "RawUsage");
    VEC_EACH (line, &lines) {
        import->place.line = line->number;
        if (heads.count)
            take_row(import, &heads, line->text, totals);
        else
            cells_parse(line->text, &heads);
        if (heads.count == 1) {
            import_fault(import, "columns cut names short: save the output of sshare -a -P");
            break;
        }
    }
    json_decref(totals);
    strings_free(&heads);
    lines_free(&lines);
}

struct entity {
    struct share_line line;
    int64_t number;
};

struct entities {
    VEC_FIELDS(struct entity);
    json_t *accounts; /* by id */
    json_t *parents;  /* the ids that have children */
};

static void translate_entity(struct import *import, struct entities *tree,
                             const struct share_line *line)
{
    const char *parent = json_string_value(json_object_get(tree->accounts, line->parent));
    bool is_group = json_object_get(tree->parents, line->id) && !text_equal(line->id, "-1");
    import_about(import, "%s", is_group ? "group" : "entity");
    if (text_equal(line->name, "TREEROOT") || (!is_group && text_equal(line->name, "unknown"))) {
        import_note(import, NOT_NEEDED, "every cluster has the account root");
        return;
    }
    if (!parent) {
        import_fault(import, "its parent %.80s is not above it: put that line first", line->parent);
        return;
    }
    char *name = is_group ? text_copy(line->name) : association_name(parent, line->name);
    if (import_create(import, CONFIG_ACCOUNT, name) && is_group)
        import_set(import, CONFIG_ACCOUNT, name, "parent", "%s", parent);
    import_set(import, CONFIG_ACCOUNT, name, "shares", "%" PRId64, MAX_OF(line->shares, 0));
    if (is_group)
        json_object_set_new_nocheck(tree->accounts, line->id, json_string_nocheck(name));
    else if (line->usage > 1) /* which is PBS's least */
        take_usage(import, name, line->usage);
    free(name);
}

void import_pbs_shares(struct import *import, const char *text)
{
    struct entities tree = {.accounts =
                                json_pack("{ss ss}", "root", ROOT_ACCOUNT, "0", ROOT_ACCOUNT),
                            .parents = json_object()};
    struct lines lines = {0};
    lines_split(text, COMMENTS_WHOLE_LINES, &lines);
    VEC_EACH (line, &lines) {
        struct entity entity = {.number = import->place.line = line->number};
        struct error err;
        if (pattern_fits("Fairshare*usage*units*", line->text))
            continue;
        if (share_line_parse(line->text, &entity.line, &err)) {
            json_object_set_new_nocheck(tree.parents, entity.line.parent, json_true());
            *VEC_ADD(&tree) = entity;
        } else {
            import_fault(import, "%s", err.text);
            share_line_free(&entity.line);
        }
    }
    VEC_EACH (entity, &tree) {
        import->place.line = entity->number;
        translate_entity(import, &tree, &entity->line);
        share_line_free(&entity->line);
    }
    VEC_FREE(&tree);
    json_decref(tree.accounts);
    json_decref(tree.parents);
    lines_free(&lines);
}
