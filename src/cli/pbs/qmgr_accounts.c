#include "cli/pbs/qmgr_accounts.h"

#include <stdlib.h>
#include <string.h>

#include "cli/pbs/qmgr_edits.h"
#include "cli/pbs/qmgr_lines.h"

#define OF_THIS_SERVER "@default"

bool config_is_of_accounts(enum config_kind kind)
{
    return kind == CONFIG_ACCOUNT || kind == CONFIG_USER || kind == CONFIG_QOS;
}

static void add_all_names(enum config_kind kind, const struct directory *directory,
                          struct strings *names)
{
    if (kind == CONFIG_ACCOUNT)
        VEC_EACH (branch, &directory->tree)
            strings_add(names, branch->account->name);
    if (kind == CONFIG_USER)
        VEC_EACH (user, &directory->all.users)
            strings_add(names, user->name);
    if (kind == CONFIG_QOS)
        VEC_EACH (qos, &directory->all.qos)
            strings_add(names, qos->name);
}

/* A user's name may have an @ in it, so no other server can be named here. */
bool accounts_find_names(const struct statement *statement, struct directory *directory,
                         struct strings *names, struct error *err)
{
    char *written = text_copy(text_or(statement->names, ""));
    char *at = strrchr(written, '@');
    if (text_equal(at, OF_THIS_SERVER))
        *at = '\0';
    strings_split(names, written, ", \t");
    strings_remove(names, "");
    free(written);
    if (names->count && statement->verb < VERB_LIST)
        return true;
    bool ok = directory_read(directory, WHOLE_TREE, NULL);
    *err = directory->cluster.error;
    if (!names->count)
        add_all_names(statement->kind, directory, names);
    return ok;
}

static void list(const struct statement *statement, const char *name, const void *object)
{
    static const char *const titles[] = {
        [CONFIG_ACCOUNT] = "Account ", [CONFIG_USER] = "User ", [CONFIG_QOS] = "QoS "};
    json_t *record = json_object();
    ATTR_EACH (attr, config_schema(statement->kind))
        if (attr->setter != ROLE_NONE || attr->type == ATTR_STRINGS)
            record_attr(record, attr, object);
    lines_list(statement, titles[statement->kind], name, record);
}

/* An association's parent is in its name. */
static bool is_implied(const struct attr *attr, const char *name, const void *object)
{
    if (!text_equal(attr->name, "parent"))
        return attr_is_initial(attr, object) ||
               (text_equal(name, ROOT_USER) && text_equal(attr->name, "admin_level"));
    return association_user(name) || text_equal(name, ROOT_ACCOUNT);
}

/* With `late`, only what names other objects, which must exist by then; else only the rest. */
static void print_attrs(const struct statement *statement, const struct schema *schema,
                        const char *name, const void *object, bool late)
{
    struct printer printer = {statement, text_format("%s %s", schema->name, name)};
    ATTR_EACH (attr, schema) {
        bool is_late = text_equal(attr->name, "preempt") || text_equal(attr->name, "coordinators");
        if (attr->setter == ROLE_NONE || is_late != late || is_implied(attr, name, object))
            continue;
        if (attr->type == ATTR_STRINGS)
            lines_print_whole(&printer, attr, object);
        else
            lines_print_attr(&printer, attr, object);
    }
    free(printer.object);
}

static bool is_built_in(const struct schema *schema, const char *name)
{
    if (schema == &qos_schema)
        return text_equal(name, NORMAL_QOS);
    return text_equal(name, ROOT_ACCOUNT) || text_equal(name, ROOT_ACCOUNT "/" ROOT_USER);
}

static void print_early(const struct statement *statement, const struct schema *schema,
                        const char *name, const void *object)
{
    if (!is_built_in(schema, name))
        printf("create %s %s\n", schema->name, name);
    print_attrs(statement, schema, name, object, false);
}

bool accounts_show(const struct statement *statement, const char *name,
                   const struct directory *directory, struct error *err)
{
    enum config_kind kind = statement->kind;
    const struct schema *schema = config_schema(kind);
    const void *object = kind == CONFIG_ACCOUNT ? (const void *)directory_account(directory, name)
                         : kind == CONFIG_USER  ? (const void *)directory_user(directory, name)
                                                : (const void *)directory_qos(directory, name);
    if (!object)
        return FAIL(err,
                    kind == CONFIG_ACCOUNT ? ERR_UNKNOWN_ACCOUNT
                    : kind == CONFIG_USER  ? ERR_UNKNOWN_USER
                                           : ERR_UNKNOWN_QOS,
                    "there is no %s '%.80s': 'list %s' shows them", schema->name, name,
                    schema->name);
    if (statement->verb == VERB_LIST) {
        list(statement, name, object);
    } else {
        print_early(statement, schema, name, object);
        print_attrs(statement, schema, name, object, true);
    }
    return true;
}

void accounts_print_qos(const struct statement *statement, const struct directory *directory)
{
    if (directory->all.qos.count > 1)
        puts("#\n# Create QoS and set their attributes.\n#");
    VEC_EACH (qos, &directory->all.qos)
        print_early(statement, &qos_schema, qos->name, qos);
    VEC_EACH (qos, &directory->all.qos)
        print_attrs(statement, &qos_schema, qos->name, qos, true);
}

static bool is_as_new(const struct user_def *user)
{
    return text_equal(user->name, ROOT_USER) && text_equal(user->default_account, ROOT_ACCOUNT);
}

void accounts_print_tree(const struct statement *statement, const struct directory *directory)
{
    if (directory->tree.count > 2)
        puts("#\n# Create accounts, and users' associations with them.\n#");
    VEC_EACH (branch, &directory->tree)
        print_early(statement, &account_schema, branch->account->name, branch->account);
    VEC_EACH (user, &directory->all.users)
        if (!is_as_new(user))
            print_early(statement, &user_schema, user->name, user);
    VEC_EACH (branch, &directory->tree)
        print_attrs(statement, &account_schema, branch->account->name, branch->account, true);
}
