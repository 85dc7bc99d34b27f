#include "cli/import/plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/pbs/qmgr_parse.h"

struct move *plan_add(struct plan *plan, enum config_verb verb, enum config_kind kind,
                      const char *names, struct place place)
{
    struct move *move = VEC_ADD(plan);
    *move = (struct move){verb, kind, text_copy(names), .place = place};
    return move;
}

struct move *plan_set(struct plan *plan, enum config_kind kind, const char *names,
                      const struct edit *edit, struct place place)
{
    struct move *move = plan_add(plan, CONFIG_SET, kind, names, place);
    bool unsets = !edit->value || edit->op == EDIT_UNSET;
    move->edit = (struct edit){text_copy(edit->name), unsets ? EDIT_UNSET : edit->op,
                               unsets ? NULL : text_copy(edit->value)};
    return move;
}

void plan_sort(struct plan *plan)
{
    static const enum config_kind order[] = {
        CONFIG_RESOURCE, CONFIG_QOS,    CONFIG_ACCOUNT, CONFIG_USER, CONFIG_QUEUE,
        CONFIG_NODE,     CONFIG_SERVER, CONFIG_SCHED,   CONFIG_HOOK,
    };
    struct plan sorted = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        VEC_EACH (move, plan)
            if (move->kind == order[i])
                *VEC_ADD(&sorted) = *move;
    VEC_FREE(plan);
    *plan = sorted;
}

void plan_free(struct plan *plan)
{
    VEC_EACH (move, plan) {
        free(move->names);
        free(move->before);
        object_free(&edit_schema, &move->edit);
    }
    VEC_FREE(plan);
}

bool attribute_is_file(const char *name)
{
    return name && text_after(name, "application/");
}

const char *kind_noun(enum config_kind kind)
{
    return schema_find(&config_change_schema, "kind")->words[kind];
}

void statement_format(enum config_verb verb, enum config_kind kind, const char *names,
                      const struct edit *edit, struct buf *out)
{
    static const char *const verbs[] = {"set", "create", "delete"};
    static const char *const signs[] = {"=", "+=", "-="};
    bool unsets = edit && edit->op == EDIT_UNSET;
    buf_printf(out, "%s %s%s", unsets ? "unset" : verbs[verb], kind_noun(kind), names ? " " : "");
    buf_add_printable(out, names);
    if (!edit)
        return;
    buf_add_char(out, ' ');
    buf_add_printable(out, edit->name);
    if (!unsets) {
        buf_printf(out, " %s ", signs[edit->op]);
        value_quote(text_or(edit->value, ""), out);
    }
}

void plan_format(const struct plan *plan, struct buf *out)
{
    VEC_EACH (move, plan) {
        if (move > plan->items && (move[-1].kind != move->kind ||
                                   (move->verb == CONFIG_CREATE && move[-1].verb == CONFIG_SET)))
            buf_add_char(out, '\n');
        if (attribute_is_file(move->edit.name))
            buf_printf(out, "import hook %s %s base64 -\n%s", move->names, move->edit.name,
                       text_or(move->edit.value, ""));
        else
            statement_format(move->verb, move->kind, move->names,
                             move->edit.name ? &move->edit : NULL, out);
        buf_add_char(out, '\n');
    }
}

void place_blame(struct place place, struct error *err)
{
    if (place.file)
        error_prefix(err, "%s: line %" PRId64 ": ", place.file, place.line);
}
