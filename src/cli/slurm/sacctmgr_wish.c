/* Reading a command's words, and testing objects against its conditions. */

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text_sets.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacctmgr.h"

#define BLANKS " \t\r"

bool setting_cut(char *word, struct setting *setting)
{
    char *end = strchr(word, '=');
    if (!end)
        return false;
    const char *value = end + 1 + strspn(end + 1, BLANKS);
    size_t size = strlen(value);
    bool quoted = size > 1 && strchr("'\"", *value) && value[size - 1] == *value;
    setting->value = quoted ? mem_copy(value + 1, size - 2) : text_copy(value);
    setting->op = EDIT_SET;
    if (end > word && (end[-1] == '+' || end[-1] == '-'))
        setting->op = *--end == '+' ? EDIT_ADD : EDIT_REMOVE;
    while (end > word && strchr(BLANKS, end[-1]))
        end--;
    *end = '\0';
    return true;
}

/* Where bare names go. */
static struct strings *names_of(struct wish *wish)
{
    switch (wish->entity) {
    case ENTITY_USER:
    case ENTITY_COORDINATOR: return &wish->users;
    case ENTITY_QOS: return &wish->qos;
    case ENTITY_CLUSTER:
    case ENTITY_FILE: return &wish->clusters;
    default: return &wish->accounts;
    }
}

static unsigned owners_of(enum entity entity)
{
    static const unsigned owners[ENTITIES + 1] = {
        [ENTITY_ACCOUNT] = OF_ACCOUNT | OF_ASSOCIATION,
        [ENTITY_ASSOCIATION] = OF_ACCOUNT | OF_ASSOCIATION,
        [ENTITY_CLUSTER] = OF_ASSOCIATION,
        [ENTITY_QOS] = OF_QOS,
        [ENTITY_USER] = OF_USER | OF_ASSOCIATION,
    };
    return owners[entity];
}

/* With no value, the list has one empty name: `user=` means the accounts' own rows. */
static void add_names(struct strings *list, const char *text)
{
    struct strings names = {0};
    strings_split(&names, text, ", ");
    VEC_EACH (name, &names)
        if (**name)
            strings_add(list, *name);
    strings_drop_repeats(list);
    if (!list->count)
        strings_add(list, "");
    strings_free(&names);
}

static bool take_keyword(struct wish *wish, const char *word)
{
    /* In the order of enum keyword, then those that ask for what is so anyway. */
    static const char *const keywords[] = {
        "WithAssociations",
        "WithCoordinators",
        "WithSubAccounts",
        "WithRawQOSLevel",
        "WOLimits",
        "WOPLimits",
        "OnlyDefaults",
        "Tree",
        "Clean",
        "WithDeleted",
        "WOPInfo",
    };
    enum { SHORTEST = 5 }; /* so that a short name is not taken for one */
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        bool applies = (1U << i == CLEAN) == (wish->entity == ENTITY_FILE);
        if (applies && words_have(keywords[i], word, strlen(word) >= SHORTEST)) {
            wish->keywords |= 1U << i;
            return true;
        }
    }
    return false;
}

static bool take_selector(struct wish *wish, const char *name, const char *value)
{
    bool of_qos = wish->entity == ENTITY_QOS;
    if (words_have("Names", name, true) || (of_qos && words_have("QOSLevel", name, true)))
        add_names(names_of(wish), value);
    else if (!of_qos && words_have("Accounts Acct", name, true))
        add_names(&wish->accounts, value);
    else if (!of_qos && words_have("Users", name, true))
        add_names(&wish->users, value);
    else if (words_have("Clusters", name, true))
        add_names(&wish->clusters, value);
    else if (words_have("Format", name, true))
        text_give(&wish->format, text_format("%s,%s", text_or(wish->format, ""), value));
    else if (wish->entity == ENTITY_FILE && words_have("File", name, true))
        text_set(&wish->file, value);
    else
        return false;
    return true;
}

/* Slurm keeps these in lower case. */
static void lower_description(struct setting *setting)
{
    if (words_have("Description Organization", setting->term->name, false))
        text_lower(setting->value);
}

static bool take_word(struct wish *wish, const char *word, bool sets, bool selects)
{
    char *name = text_copy(word);
    struct setting setting = {0};
    bool has_value = setting_cut(name, &setting);
    bool ok = selects && (!has_value || take_selector(wish, name, setting.value));
    if (ok && !has_value && wish->entity == ENTITY_FILE) {
        ok = !wish->operand;
        text_set(&wish->operand, word);
    } else if (ok && !has_value) {
        add_names(names_of(wish), word);
    }
    setting.term = has_value && !ok ? term_find(name, owners_of(wish->entity)) : NULL;
    free(name);
    if (!setting.term) {
        free(setting.value);
        return ok;
    }
    lower_description(&setting);
    *VEC_ADD(sets ? &wish->set : &wish->where) = setting;
    return true;
}

bool wish_check_clusters(const struct wish *wish, struct error *err)
{
    const char *own = cluster_name(&wish->directory.cluster);
    VEC_EACH (name, &wish->clusters)
        if (wish->entity != ENTITY_FILE && strcasecmp(*name, own) != 0)
            return FAIL(err, ERR_BAD_VALUE,
                        "This cluster '%.80s' doesn't exist.\n There is one, which is called '%s': "
                        "qmgr's cluster_name renames it.",
                        *name, own);
    return true;
}

bool wish_parse(struct wish *wish, char *const *words, size_t count, enum reading reading,
                struct error *err)
{
    bool sets = reading == READ_SETTINGS;
    bool takes_keywords = reading == READ_CONDITIONS;
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        bool after_set = sets && reading == READ_EITHER;
        if (words_have("where set", word, false))
            sets = reading == READ_EITHER ? strcasecmp(word, "set") == 0 : sets;
        else if (!(takes_keywords && take_keyword(wish, word)) &&
                 !take_word(wish, word, sets, !after_set))
            return FAIL(err, ERR_USAGE, "Unknown %s: %.200s%s", sets ? "option" : "condition", word,
                        after_set                ? "\n Use keyword 'where' to modify condition"
                        : reading == READ_EITHER ? "\n Use keyword 'set' to modify value"
                                                 : "");
    }
    VEC_EACH (condition, &wish->where)
        if (!condition->term->attribute && *condition->value)
            return FAIL(err, ERR_UNSUPPORTED, "Berth keeps no %s to choose by: leave it out",
                        condition->term->name);
    return true;
}

void wish_free(struct wish *wish)
{
    strings_free(&wish->accounts);
    strings_free(&wish->users);
    strings_free(&wish->qos);
    strings_free(&wish->clusters);
    settings_list_free(&wish->where);
    settings_list_free(&wish->set);
    directory_free(&wish->directory);
    free(wish->format);
    free(wish->file);
    free(wish->operand);
}

/* A condition lists the values that will do, and an object's own list needs one of them. */
static bool has_value(const struct setting *condition, const char *shown)
{
    struct strings wanted = {0};
    struct strings has = {0};
    bool found = strcasecmp(shown, condition->value) == 0;
    strings_split(&wanted, condition->value, ",");
    strings_split(&has, shown, ",");
    VEC_EACH (item, &has)
        found = found || strings_contain(&wanted, *item);
    strings_free(&wanted);
    strings_free(&has);
    return found ||
           (condition->term->form == FORM_ADMIN && words_have(shown, condition->value, true));
}

static bool conditions_hold(const struct wish *wish, unsigned owners, const struct schema *schema,
                            const void *object)
{
    bool holds = true;
    VEC_EACH (condition, &wish->where) {
        struct buf shown = {0};
        if (!(condition->term->owners & owners))
            continue;
        term_format(condition->term, schema, object, &wish->directory.cluster.resources, false,
                    &shown);
        holds = holds && has_value(condition, buf_text(&shown));
        buf_free(&shown);
    }
    return holds;
}

static bool is_among(const struct strings *names, const char *name)
{
    return !names->count || strings_contain(names, text_or(name, ""));
}

struct account_def account_described(const struct account_def *account)
{
    struct account_def copy = *account;
    bool is_top = !account->parent || text_equal(account->parent, ROOT_ACCOUNT);
    if (!copy.description)
        copy.description = account->name;
    if (!copy.organization)
        copy.organization = is_top ? account->name : account->parent;
    return copy;
}

bool wish_covers(const struct wish *wish, const struct account_def *account)
{
    const struct directory *directory = &wish->directory;
    const char *user = association_user(account->name);
    const struct user_def *record = directory_user(directory, user);
    const struct account_def *own = directory_account(directory, account_of(account));
    struct account_def described = account_described(own ? own : account);
    struct account_def usable = *account;
    usable.qos = account->usable_qos;
    bool within = wish->keywords & WITH_SUBACCOUNTS &&
                  directory_is_within(directory, account, &wish->accounts);
    bool is_default = record && text_equal(record->default_account, account->parent);
    return (within || is_among(&wish->accounts, account_of(account))) &&
           is_among(&wish->users, user) && (is_default || !(wish->keywords & ONLY_DEFAULTS)) &&
           (!record || wish_covers_user(wish, record)) &&
           conditions_hold(wish, OF_ACCOUNT, &account_schema, &described) &&
           conditions_hold(wish, OF_ASSOCIATION, &account_schema, &usable);
}

bool wish_covers_user(const struct wish *wish, const struct user_def *user)
{
    return is_among(&wish->users, user->name) && conditions_hold(wish, OF_USER, &user_schema, user);
}

bool wish_covers_qos(const struct wish *wish, const struct qos *qos)
{
    return is_among(&wish->qos, qos->name) && conditions_hold(wish, OF_QOS, &qos_schema, qos);
}
