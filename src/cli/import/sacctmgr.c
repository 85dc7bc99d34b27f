/* What `sacctmgr dump` writes. Its lines are parsed, and its terms read, as `sacctmgr load` does.
 */

#include <stdlib.h>

#include "cli/import/slurm.h"
#include "cli/slurm/sacctmgr.h"
#include "cli/slurm/sacctmgr_load.h"

/* How Slurm stores Fairshare=parent. */
#define SHARES_OF_PARENT "2147483647"

struct dump {
    struct import *import;
    char *parent;
    struct plan coordinators; /* made last, when all their accounts exist */
    enum title title;
    const char *name; /* on the line */
    char *object;     /* its account, association or QoS */
};

static void create_named_qos(struct import *import, const char *list)
{
    struct strings names = {0};
    words_split(list, ", ", &names);
    VEC_EACH (signed_name, &names) {
        const char *name = *signed_name + (**signed_name == '+' || **signed_name == '-');
        if (*name && !text_equal(*signed_name, "-1") && import_create(import, CONFIG_QOS, name))
            import_note(import, TRANSLATED, "a QoS that no line defines has no limits yet");
    }
    strings_free(&names);
}

static char *known_flags(struct import *import, const char *list)
{
    struct strings flags = {0};
    struct buf known = {0};
    words_split(list, ", ", &flags);
    VEC_EACH (flag, &flags) {
        if (pattern_fits("DenyOnLimit OverPartQOS NoDecay", *flag)) {
            buf_separate(&known, ",");
            buf_add_text(&known, *flag);
        } else {
            import_note(import, NOT_SUPPORTED, "Berth has no flag %.80s", *flag);
        }
    }
    strings_free(&flags);
    return buf_take(&known);
}

/* Leaves in the value only what Berth has. False if nothing is left to do. */
static bool prepare(struct import *import, struct setting *setting)
{
    const struct term *term = setting->term;
    if (term->form == FORM_NO_EFFECT)
        import_note(import, NOT_NEEDED, "Berth has no wckeys, and no priority that accrues");
    else if (term->form == FORM_REFUSED)
        import_note(import, NOT_SUPPORTED, "Berth has no such limit");
    else if (term->form == FORM_TRES)
        text_give(&setting->value, slurm_known_tres(import, setting->value));
    else if (term->form == FORM_FLAGS)
        text_give(&setting->value, known_flags(import, setting->value));
    else if (term->form == FORM_SHARES && text_equal(setting->value, SHARES_OF_PARENT))
        text_set(&setting->value, "parent");
    else if (term->form == FORM_MODE && pattern_fits("*WITHIN* GANG", setting->value))
        import_note(import, NOT_SUPPORTED, "equals neither preempt each other nor take turns");
    else if (pattern_fits("QOS DefaultQOS Preempt", term->name))
        create_named_qos(import, setting->value);
    return term->form < FORM_NO_EFFECT && (term->form != FORM_TRES || *setting->value) &&
           !(term->form == FORM_MODE && pattern_fits("*WITHIN* GANG", setting->value));
}

static void translate_term(struct dump *dump, struct setting *setting)
{
    struct edits edits = {0};
    struct error err;
    bool of_user = setting->term->owners == OF_USER;
    if (!prepare(dump->import, setting))
        return;
    if (!setting_edits(setting, &edits, &err))
        import_fault(dump->import, "%s", err.text);
    import_edits(dump->import,
                 of_user                    ? CONFIG_USER
                 : dump->title == TITLE_QOS ? CONFIG_QOS
                                            : CONFIG_ACCOUNT,
                 of_user ? dump->name : dump->object, &edits);
}

static void add_coordinator(struct dump *dump, const char *accounts)
{
    struct edit edit = {(char *)"coordinators", EDIT_ADD, (char *)dump->name};
    import_about(dump->import, "Coordinator");
    if (*accounts)
        plan_set(&dump->coordinators, CONFIG_ACCOUNT, accounts, &edit, dump->import->place);
}

static void translate_word(struct dump *dump, char *word, bool in_partition)
{
    struct import *import = dump->import;
    struct setting setting = {0};
    bool has_value = setting_cut(word, &setting);
    setting.term = has_value && *word ? term_find(word, title_owners[dump->title]) : NULL;
    import_about(import, "%.80s", setting.term ? setting.term->name : word);
    if (!has_value || !*word)
        import_fault(import, "write NAME=VALUE, with a colon before each");
    else if (dump->title == TITLE_USER && pattern_fits("Coord*", word))
        add_coordinator(dump, setting.value);
    else if (!setting.term)
        import_note(import, NOT_SUPPORTED, "Berth does not know this setting");
    else if (in_partition && setting.term->owners != OF_USER)
        import_note(import, NOT_SUPPORTED,
                    "an association holds in every partition: for limits in one, give it a QOS");
    else
        translate_term(dump, &setting);
    free(setting.value);
}

static void open_object(struct dump *dump)
{
    static const char *const nouns[TITLES] = {"Cluster", "Parent", "Account", "User", "QOS"};
    struct import *import = dump->import;
    enum title title = dump->title;
    import_about(import, "%s", nouns[title]);
    text_give(&dump->object, title == TITLE_USER
                                 ? association_name(dump->parent, dump->name)
                                 : text_copy(title == TITLE_CLUSTER ? ROOT_ACCOUNT : dump->name));
    if (title == TITLE_PARENT) {
        text_set(&dump->parent, dump->name);
        if (!import_has(import, CONFIG_ACCOUNT, dump->name))
            import_fault(import, "there is no account '%.80s': put its Account line first",
                         dump->name);
        import_note(import, TRANSLATED, "account parent");
    } else if (title == TITLE_CLUSTER) {
        import_note(import, TRANSLATED, "account " ROOT_ACCOUNT);
    } else if (import_create(import, title == TITLE_QOS ? CONFIG_QOS : CONFIG_ACCOUNT,
                             dump->object) &&
               title == TITLE_ACCOUNT) {
        import_set(import, CONFIG_ACCOUNT, dump->name, "parent", "%s", dump->parent);
    }
}

static void translate_line(struct dump *dump, const char *text)
{
    struct strings words = {0};
    struct error err;
    bool in_partition = false;
    bool ok = split_quoted(text, ":", &words, &err) &&
              (!words.count || title_parse(words.items[0], &dump->title, &dump->name, &err));
    text_set(&dump->import->setting, NULL);
    if (!ok)
        import_fault(dump->import, "%s", err.text);
    else if (words.count)
        open_object(dump);
    for (size_t i = 1; ok && i < words.count; i++)
        in_partition = in_partition || pattern_fits("Partition*=?*", words.items[i]);
    for (size_t i = 1; ok && i < words.count; i++)
        translate_word(dump, words.items[i], in_partition);
    strings_free(&words);
}

void import_sacctmgr(struct import *import, const char *text)
{
    struct dump dump = {import, text_copy(ROOT_ACCOUNT)};
    struct lines lines = {0};
    lines_split(text, COMMENTS_WHOLE_LINES, &lines);
    VEC_EACH (line, &lines) {
        import->place.line = line->number;
        translate_line(&dump, line->text);
    }
    import_about(import, "Coordinator");
    VEC_EACH (move, &dump.coordinators) {
        import->place = move->place;
        import_edit(import, CONFIG_ACCOUNT, move->names, &move->edit);
    }
    plan_free(&dump.coordinators);
    lines_free(&lines);
    free(dump.parent);
    free(dump.object);
}
