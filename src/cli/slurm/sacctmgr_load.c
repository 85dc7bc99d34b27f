/* sacctmgr load: a whole file becomes one proposal, so a bad line changes nothing. */

#include "cli/slurm/sacctmgr_load.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "cli/shared/client.h"
#include "cli/shared/script.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacctmgr.h"
#include "command/report.h"

/* One line: TITLE - NAME:SETTING:SETTING... */
struct dump_line {
    const char *name;
    struct settings_list settings;
    char *coordinates;
};

struct loader {
    const struct wish *wish;
    const struct directory *directory;
    struct proposal proposal;
    struct ints lines; /* of each change */
    int64_t line;
    char *parent;
    json_t *accounts;          /* the line of each account and association that the file has, */
    json_t *qos;               /* and of each QoS that it defines or names */
    struct edits coordinators; /* named by account, and made last, when all those exist */
    struct ints coordinator_lines;
    struct strings no_effect;
    size_t added, changed, removed;
    struct error err;
};

static struct edits *propose(struct loader *loader, enum config_verb verb, enum config_kind kind,
                             const char *name)
{
    *VEC_ADD(&loader->lines) = loader->line;
    return &proposal_add(&loader->proposal, verb, kind, name)->edits;
}

/* Whether the QoS is to be created; it is noted as known. */
static bool is_new_qos(struct loader *loader, const char *name)
{
    bool is_new = !directory_qos(loader->directory, name) && !json_object_get(loader->qos, name);
    json_object_set_new_nocheck(loader->qos, name, json_integer(loader->line));
    return is_new;
}

/* A dump names QoS without defining them, so the missing ones are made, and that is said. */
static void make_named_qos(struct loader *loader, const struct dump_line *entry)
{
    VEC_EACH (setting, &entry->settings) {
        struct strings names = {0};
        if (words_have("QOS DefaultQOS Preempt", setting->term->name, false) &&
            !text_equal(setting->value, "-1"))
            strings_split(&names, setting->value, ",");
        VEC_EACH (signed_name, &names) {
            const char *name = *signed_name + strspn(*signed_name, "+- ");
            if (!*name || !is_new_qos(loader, name))
                continue;
            propose(loader, CONFIG_CREATE, CONFIG_QOS, name);
            buf_printf(&loader->proposal.summary,
                       " Adding QOS %s, which line %" PRId64 " names, with no limits\n", name,
                       loader->line);
        }
        strings_free(&names);
    }
}

static void clear(const struct schema *schema, const void *object, struct edits *edits)
{
    ATTR_EACH (attr, schema)
        if (attr->setter != ROLE_NONE && !text_equal(attr->name, "parent") &&
            !attr_is_initial(attr, object))
            edits_add(edits, attr->name, EDIT_UNSET, NULL);
}

static bool put_account(struct loader *loader, const char *name, const char *parent,
                        const struct dump_line *entry)
{
    const struct account_def *old = directory_account(loader->directory, name);
    json_t *earlier = json_object_get(loader->accounts, name);
    if (earlier && !text_equal(name, ROOT_ACCOUNT))
        return FAIL(&loader->err, ERR_EXISTS, "line %d has '%.80s' already: keep one",
                    (int)json_integer_value(earlier), entry->name);
    json_object_set_new_nocheck(loader->accounts, name, json_integer(loader->line));
    ++*(old ? &loader->changed : &loader->added);
    struct edits *edits = propose(loader, old ? CONFIG_SET : CONFIG_CREATE, CONFIG_ACCOUNT, name);
    if (old && !earlier && loader->wish->keywords & CLEAN)
        clear(&account_schema, old, edits);
    if (parent && !(old && text_equal(old->parent, parent)))
        edits_add(edits, "parent", EDIT_SET, parent);
    return settings_edits(&entry->settings, OF_ACCOUNT | OF_ASSOCIATION, edits, &loader->err);
}

static bool load_cluster(struct loader *loader, const struct dump_line *entry)
{
    if (!text_equal(entry->name, cluster_name(&loader->wish->directory.cluster)))
        buf_printf(&loader->proposal.summary, " Loading cluster %s into this one\n", entry->name);
    return put_account(loader, ROOT_ACCOUNT, NULL, entry);
}

static bool load_parent(struct loader *loader, const struct dump_line *entry)
{
    bool is_kept = !(loader->wish->keywords & CLEAN) || text_equal(entry->name, ROOT_ACCOUNT);
    text_set(&loader->parent, entry->name);
    return json_object_get(loader->accounts, entry->name) ||
           (is_kept && directory_account(loader->directory, entry->name)) ||
           FAIL(&loader->err, ERR_UNKNOWN_ACCOUNT,
                "the parent '%.80s' doesn't exist: put its Account line before this", entry->name);
}

static bool load_account(struct loader *loader, const struct dump_line *entry)
{
    bool is_root = text_equal(entry->name, ROOT_ACCOUNT);
    return put_account(loader, entry->name, is_root ? NULL : loader->parent, entry);
}

static bool load_user(struct loader *loader, const struct dump_line *entry)
{
    char *name = association_name(loader->parent, entry->name);
    struct strings accounts = {0};
    struct edits edits = {0};
    bool ok = put_account(loader, name, NULL, entry) &&
              settings_edits(&entry->settings, OF_USER, &edits, &loader->err);
    if (edits.count)
        *propose(loader, CONFIG_SET, CONFIG_USER, entry->name) = edits;
    strings_split(&accounts, text_or(entry->coordinates, ""), ",");
    VEC_EACH (account, &accounts) {
        edits_add(&loader->coordinators, *account, EDIT_ADD, entry->name);
        *VEC_ADD(&loader->coordinator_lines) = loader->line;
    }
    strings_free(&accounts);
    free(name);
    return ok;
}

static bool load_qos(struct loader *loader, const struct dump_line *entry)
{
    enum config_verb verb = is_new_qos(loader, entry->name) ? CONFIG_CREATE : CONFIG_SET;
    return settings_edits(&entry->settings, OF_QOS, propose(loader, verb, CONFIG_QOS, entry->name),
                          &loader->err);
}

static const char *const title_words[TITLES] = {
    "Cluster Machine", "Parent", "Account Project", "User", "QOS",
};

const unsigned title_owners[TITLES] = {
    OF_ASSOCIATION, 0, OF_ACCOUNT | OF_ASSOCIATION, OF_USER | OF_ASSOCIATION, OF_QOS,
};

bool title_parse(char *head, enum title *title, const char **name, struct error *err)
{
    size_t size = strcspn(head, " \t-");
    char *dash = head + size + strspn(head + size, " \t");
    *name = *dash == '-' ? dash + 1 + strspn(dash + 1, " \t") : "";
    head[size] = '\0';
    for (*title = 0; **name && *title < TITLES; ++*title)
        if (words_have(title_words[*title], head, false))
            return account_name_is_valid(*name) ||
                   FAIL(err, ERR_BAD_NAME,
                        "'%.80s' is not a name: use letters, digits and _-.@$, and a colon before "
                        "each setting",
                        *name);
    return FAIL(err, ERR_USAGE,
                "a line starts with Cluster, Parent, Account or User, as in: Account - 'physics'");
}

static bool read_setting(struct loader *loader, enum title title, char *word,
                         struct dump_line *entry)
{
    struct setting setting = {0};
    bool has_value = setting_cut(word, &setting);
    if (has_value && title == TITLE_USER && words_have("Coordinator", word, true)) {
        text_give(&entry->coordinates, setting.value);
        return true;
    }
    setting.term = has_value ? term_find(word, title_owners[title]) : NULL;
    if (!setting.term) {
        free(setting.value);
        return FAIL(&loader->err, ERR_USAGE, "Unknown option: %.80s%s", word,
                    has_value ? "" : ": write NAME=VALUE");
    }
    if (setting.term->form == FORM_NO_EFFECT &&
        !strings_contain(&loader->no_effect, setting.term->name))
        strings_add(&loader->no_effect, setting.term->name);
    *VEC_ADD(&entry->settings) = setting;
    return true;
}

static bool load_line(struct loader *loader, const char *line)
{
    static bool (*const loaders[TITLES])(struct loader *, const struct dump_line *) = {
        load_cluster, load_parent, load_account, load_user, load_qos};
    struct strings words = {0};
    struct dump_line entry = {0};
    enum title title = TITLES;
    bool ok = split_quoted(line, ":", &words, &loader->err) &&
              (!words.count || title_parse(words.items[0], &title, &entry.name, &loader->err));
    for (size_t i = 1; ok && i < words.count; i++)
        ok = read_setting(loader, title, words.items[i], &entry);
    if (ok && words.count) {
        make_named_qos(loader, &entry);
        ok = loaders[title](loader, &entry);
    }
    settings_list_free(&entry.settings);
    free(entry.coordinates);
    strings_free(&words);
    return ok;
}

static void remove_the_rest(struct loader *loader)
{
    for (size_t i = loader->directory->tree.count; i-- > 0;) {
        const struct account_def *account = loader->directory->tree.items[i].account;
        if (!account->parent || text_equal(account->name, ROOT_ACCOUNT "/" ROOT_USER) ||
            json_object_get(loader->accounts, account->name))
            continue;
        propose(loader, CONFIG_DELETE, CONFIG_ACCOUNT, account->name);
        loader->removed++;
    }
}

static bool load_text(struct loader *loader, const char *text)
{
    struct strings lines = {0};
    bool ok = true;
    strings_split(&lines, text, "\n");
    while (ok && (size_t)loader->line < lines.count)
        ok = load_line(loader, lines.items[loader->line++]);
    strings_free(&lines);
    if (!ok)
        return false;
    for (size_t i = 0; i < loader->coordinators.count; i++) {
        const struct edit *edit = &loader->coordinators.items[i];
        loader->line = loader->coordinator_lines.items[i];
        edits_add(propose(loader, CONFIG_SET, CONFIG_ACCOUNT, edit->name), "coordinators", EDIT_ADD,
                  edit->value);
    }
    loader->line = 0;
    if (!loader->proposal.changes.count)
        return FAIL(&loader->err, ERR_USAGE, "it has no Cluster, Account or User line");
    if (loader->wish->keywords & CLEAN)
        remove_the_rest(loader);
    buf_printf(&loader->proposal.summary,
               " Associations: %zu new, %zu set as in the file, %zu deleted\n", loader->added,
               loader->changed, loader->removed);
    return true;
}

static bool commit(struct loader *loader)
{
    struct reply reply;
    report_no_effect("sacctmgr", &loader->no_effect);
    bool ok = proposal_commit(loader->wish, &loader->proposal, &reply);
    loader->err = reply.error;
    if (!ok && reply.object && (size_t)reply.failed_change < loader->lines.count) {
        loader->line = loader->lines.items[reply.failed_change];
        error_prefix(&loader->err, "%s: ", reply.object);
    }
    reply_free(&reply);
    return ok;
}

static void loader_free(struct loader *loader)
{
    proposal_free(&loader->proposal);
    VEC_FREE(&loader->lines);
    free(loader->parent);
    json_decref(loader->accounts);
    json_decref(loader->qos);
    VEC_EACH (edit, &loader->coordinators)
        object_free(&edit_schema, edit);
    VEC_FREE(&loader->coordinators);
    VEC_FREE(&loader->coordinator_lines);
    strings_free(&loader->no_effect);
}

int sacctmgr_load(const struct wish *wish)
{
    const char *path = text_or(wish->file, wish->operand);
    if (!path)
        return complain("No filename given: write load file=PATH");
    struct loader loader = {wish, &wish->directory, .parent = text_copy(ROOT_ACCOUNT),
                            .accounts = json_object(), .qos = json_object()};
    struct buf text = {0};
    bool ok = script_read(path, &text, &loader.err) && load_text(&loader, buf_text(&text)) &&
              commit(&loader);
    if (!ok && loader.line)
        complain("%s: line %" PRId64 ": %s", path, loader.line, loader.err.text);
    else if (!ok)
        complain("%s: %s", path, loader.err.text);
    if (!ok && loader.err.code != ERR_UNREACHABLE)
        report(" Nothing was changed.");
    buf_free(&text);
    loader_free(&loader);
    return !ok;
}
