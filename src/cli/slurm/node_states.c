#include "cli/slurm/node_states.h"

#include "cli/slurm/names.h"
#include "cli/slurm/node_values.h"

/* A node is in the state if it has one of the bases and all of the flags. The first name that
 * starts with the user's word is meant. Berth's nodes are never in those with no base. */
#define BASE(state) (1U << (state))
static const struct state_name {
    const char *name;
    unsigned bases;
    unsigned flags;
} state_names[] = {
    {"down", BASE(NODE_DOWN)},
    {"idle", BASE(NODE_IDLE)},
    {"allocated", BASE(NODE_ALLOCATED)},
    {"mixed", BASE(NODE_MIXED)},
    {"drain", ~0U, NODE_DRAIN},
    {"drained", BASE(NODE_IDLE) | BASE(NODE_DOWN), NODE_DRAIN},
    {"draining", BASE(NODE_ALLOCATED) | BASE(NODE_MIXED), NODE_DRAIN},
    {"drng", BASE(NODE_ALLOCATED) | BASE(NODE_MIXED), NODE_DRAIN},
    {"no_respond", ~0U, NODE_SILENT},
    {"all", ~0U},
    {"completing"},
    {"fail"},
    {"future"},
    {"maint", ~0U, NODE_MAINTENANCE},
    {"planned"},
    {"power_down"},
    {"powered_down"},
    {"reboot"},
    {"reserved", ~0U, NODE_RESERVED},
    {"resv", ~0U, NODE_RESERVED},
    {"unknown"},
    {"cloud"},
    {"failing"},
    {"futr"},
    {"npc"},
    {"perfctrs"},
    {"powering_down"},
    {"powering_up"},
    {"reboot_issued"},
    {"reboot_requested"},
};

static const struct state_name *find_state(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(state_names); i++)
        if (word_starts(word, state_names[i].name))
            return &state_names[i];
    return NULL;
}

static bool is_in(const char *word, unsigned state)
{
    bool negated = *word == '~';
    const struct state_name *wanted = find_state(word + negated);
    return negated !=
           (wanted->bases & BASE(state & NODE_BASE) && (state & wanted->flags) == wanted->flags);
}

static void add_names(bool possible, struct buf *out)
{
    for (size_t i = 0; i < COUNT_OF(state_names); i++) {
        if ((state_names[i].bases != 0) == possible) {
            buf_separate(out, ", ");
            buf_add_text(out, state_names[i].name);
        }
    }
}

bool node_states_add(void *list, const char *value, struct error *err)
{
    struct strings words = {0};
    struct buf known = {0};
    bool ok = option_add_list(list, value, err);
    add_names(true, &known);
    strings_split(&words, value, ",&");
    VEC_EACH (word, &words)
        if (!find_state(*word + (**word == '~')))
            ok = FAIL(err, ERR_BAD_VALUE, "Bad state string: \"%.80s\"\nvalid states: %s", *word,
                      known.data);
    strings_free(&words);
    buf_free(&known);
    return ok;
}

bool node_states_have(const struct strings *list, unsigned state)
{
    bool found = list->count == 0;
    VEC_EACH (choice, list) {
        struct strings words = {0};
        bool all = true;
        strings_split(&words, *choice, "&");
        VEC_EACH (word, &words)
            all = all && is_in(*word, state);
        found = found || all;
        strings_free(&words);
    }
    return found;
}

void node_states_describe(struct entries *entries)
{
    struct buf names = {0};
    add_names(true, &names);
    entries_add(entries, names.data, "nodes in that state", WORKS);
    buf_clear(&names);
    add_names(false, &names);
    entries_add(entries, names.data, "no node is ever in these", HAS_NO_EFFECT);
    buf_free(&names);
}
