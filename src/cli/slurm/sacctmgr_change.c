/* sacctmgr add, modify and delete. Each drafts a proposal, in Slurm's words. */

#include <stdlib.h>

#include "cli/slurm/program.h"
#include "cli/slurm/sacctmgr.h"
#include "command/report.h"

struct draft {
    const struct wish *wish;
    const struct directory *directory;
    const char *cluster;
    struct proposal proposal;
    struct error err;
};

typedef bool drafter(struct draft *draft);

#define SAY(draft, ...) buf_printf(&(draft)->proposal.summary, __VA_ARGS__)

static bool sets_any(const struct wish *wish, unsigned owners)
{
    VEC_EACH (setting, &wish->set)
        if (setting->term->owners & owners)
            return true;
    return false;
}

static const char *value_set(const struct wish *wish, const char *name, const char *fallback)
{
    VEC_EACH (setting, &wish->set)
        if (text_equal(setting->term->name, name))
            fallback = setting->value;
    return fallback;
}

static bool propose(struct draft *draft, enum config_verb verb, enum config_kind kind,
                    const char *name, unsigned owners)
{
    struct config_change *change = proposal_add(&draft->proposal, verb, kind, name);
    return settings_edits(&draft->wish->set, owners, &change->edits, &draft->err);
}

/* The heading is said before the first line only. */
static void say_once(struct draft *draft, const char **heading)
{
    SAY(draft, "%s", *heading);
    *heading = "";
}

static void say_settings(struct draft *draft, const char *heading, unsigned owners, int width)
{
    VEC_EACH (setting, &draft->wish->set) {
        if (!(setting->term->owners & owners))
            continue;
        say_once(draft, &heading);
        SAY(draft, "  %-*s = %s\n", width, setting->term->name, setting->value);
    }
}

static bool need(struct draft *draft, const struct strings *names, const char *what)
{
    return (names->count && *names->items[0]) ||
           FAIL(&draft->err, ERR_USAGE, "Need name of %s.", what);
}

static bool check_account(struct draft *draft, const char *name, const char *role)
{
    bool is_parent = text_equal(role, "Parent");
    return (!association_user(name) && directory_account(draft->directory, name)) ||
           FAIL(&draft->err, ERR_UNKNOWN_ACCOUNT,
                "%s account '%.80s' doesn't exist%s%s\n        Add it first, with: sacctmgr add "
                "account",
                role, name, is_parent ? " on cluster " : ".", is_parent ? draft->cluster : "");
}

static bool add_accounts(struct draft *draft)
{
    const struct wish *wish = draft->wish;
    if (!need(draft, &wish->accounts, "account to add") ||
        !check_account(draft, value_set(wish, "Parent", ROOT_ACCOUNT), "Parent"))
        return false;
    SAY(draft, " Adding Account(s)\n");
    VEC_EACH (name, &wish->accounts) {
        if (association_user(*name))
            return FAIL(&draft->err, ERR_BAD_NAME, "An account's name cannot have a / in it.");
        if (directory_account(draft->directory, *name))
            continue;
        if (!propose(draft, CONFIG_CREATE, CONFIG_ACCOUNT, *name, OF_ACCOUNT | OF_ASSOCIATION))
            return false;
        SAY(draft, "  %s\n", *name);
    }
    SAY(draft, " Settings\n  Description     = %s\n  Organization    = %s\n Associations\n",
        value_set(wish, "Description", "Account Name"),
        value_set(wish, "Organization", "Parent/Account Name"));
    VEC_EACH (change, &draft->proposal.changes)
        SAY(draft, "  A = %-10s C = %-10s\n", change->names.items[0], draft->cluster);
    SAY(draft, " Settings\n");
    say_settings(draft, "", OF_ASSOCIATION, 13);
    SAY(draft, "  Parent        = %s\n", value_set(wish, "Parent", ROOT_ACCOUNT));
    return true;
}

static bool add_user(struct draft *draft, const char *user, const struct strings *accounts)
{
    size_t before = draft->proposal.changes.count;
    bool ok = true;
    VEC_EACH (account, accounts) {
        char *name = association_name(*account, user);
        ok = ok && check_account(draft, *account, "This");
        if (ok && !directory_account(draft->directory, name)) {
            ok = propose(draft, CONFIG_CREATE, CONFIG_ACCOUNT, name, OF_ASSOCIATION);
            SAY(draft, "  U = %-9s A = %-10s C = %-10s\n", user, *account, draft->cluster);
        }
        free(name);
    }
    return ok && (draft->proposal.changes.count == before || !sets_any(draft->wish, OF_USER) ||
                  propose(draft, CONFIG_SET, CONFIG_USER, user, OF_USER));
}

static bool add_users(struct draft *draft)
{
    const struct wish *wish = draft->wish;
    const char *first = value_set(wish, "DefaultAccount", NULL);
    const char *heading = " Adding User(s)\n";
    struct strings only = {(char **)&first, first != NULL};
    const struct strings *accounts = wish->accounts.count ? &wish->accounts : &only;
    if (!need(draft, &wish->users, "user to add") ||
        !need(draft, accounts, "account to add user to"))
        return false;
    VEC_EACH (user, &wish->users) {
        if (directory_user(draft->directory, *user))
            continue;
        say_once(draft, &heading);
        SAY(draft, "  %s\n", *user);
    }
    if (first)
        SAY(draft, " Settings =\n  Default Account = %s\n", first);
    SAY(draft, " Associations =\n");
    VEC_EACH (user, &wish->users)
        if (!add_user(draft, *user, accounts))
            return false;
    SAY(draft, " Non Default Settings\n");
    say_settings(draft, "", OF_ASSOCIATION, 13);
    return true;
}

static bool add_qos(struct draft *draft)
{
    if (!need(draft, &draft->wish->qos, "qos to add"))
        return false;
    SAY(draft, " Adding QOS(s)\n");
    VEC_EACH (name, &draft->wish->qos) {
        if (directory_qos(draft->directory, *name))
            continue;
        if (!propose(draft, CONFIG_CREATE, CONFIG_QOS, *name, OF_QOS))
            return false;
        SAY(draft, "  %s\n", *name);
    }
    say_settings(draft, " Settings\n", OF_QOS, 24);
    return true;
}

static bool change_coordinators(struct draft *draft, enum edit_op op)
{
    const struct wish *wish = draft->wish;
    VEC_EACH (name, &wish->accounts)
        if (!check_account(draft, *name, "This"))
            return false;
    SAY(draft, " %s Coordinators\n", op == EDIT_ADD ? "Adding" : "Removing");
    VEC_EACH (account, &draft->directory->all.accounts) {
        if (wish->accounts.count && !strings_contain(&wish->accounts, account->name))
            continue;
        VEC_EACH (user, wish->users.count ? &wish->users : &account->coordinators) {
            if (strings_contain(&account->coordinators, *user) == (op == EDIT_ADD))
                continue;
            edits_add(
                &proposal_add(&draft->proposal, CONFIG_SET, CONFIG_ACCOUNT, account->name)->edits,
                "coordinators", op, *user);
            SAY(draft, "  U = %-9s A = %s\n", *user, account->name);
        }
    }
    return true;
}

static bool add_coordinators(struct draft *draft)
{
    return need(draft, &draft->wish->users, "user to make a coordinator") &&
           need(draft, &draft->wish->accounts, "account to coordinate") &&
           change_coordinators(draft, EDIT_ADD);
}

static bool delete_coordinators(struct draft *draft)
{
    return change_coordinators(draft, EDIT_REMOVE);
}

/* The cluster exists from the start. */
static bool add_cluster(struct draft *draft)
{
    return true;
}

static bool modify_accounts(struct draft *draft)
{
    SAY(draft, " Modified account associations...\n");
    VEC_EACH (branch, &draft->directory->tree) {
        const struct account_def *account = branch->account;
        if (association_user(account->name) || !wish_covers(draft->wish, account))
            continue;
        if (!propose(draft, CONFIG_SET, CONFIG_ACCOUNT, account->name, OF_ACCOUNT | OF_ASSOCIATION))
            return false;
        SAY(draft, "  C = %-10s A = %s%s%s\n", draft->cluster, account->name,
            account->parent ? " of " : "", text_or(account->parent, ""));
    }
    return true;
}

static bool modify_cluster(struct draft *draft)
{
    SAY(draft, " Modified cluster defaults for associations...\n  C = %-10s A = root\n",
        draft->cluster);
    return propose(draft, CONFIG_SET, CONFIG_ACCOUNT, ROOT_ACCOUNT, OF_ASSOCIATION);
}

static bool each_association(struct draft *draft, enum config_verb verb, const char *heading)
{
    VEC_EACH (branch, &draft->directory->tree) {
        const struct account_def *account = branch->account;
        if (!association_user(account->name) || !wish_covers(draft->wish, account))
            continue;
        if (!propose(draft, verb, CONFIG_ACCOUNT, account->name, OF_ASSOCIATION))
            return false;
        say_once(draft, &heading);
        SAY(draft, "  C = %-10s A = %-*s U = %-9s\n", draft->cluster, verb == CONFIG_SET ? 20 : 10,
            account->parent, association_user(account->name));
    }
    return true;
}

static bool has_chosen_association(const struct draft *draft, const struct user_def *user)
{
    bool found = !draft->wish->accounts.count;
    VEC_EACH (account, &draft->wish->accounts) {
        char *name = association_name(*account, user->name);
        found = found || directory_account(draft->directory, name);
        free(name);
    }
    return found;
}

static bool each_user(struct draft *draft, enum config_verb verb, const char *heading)
{
    VEC_EACH (user, &draft->directory->all.users) {
        if (!wish_covers_user(draft->wish, user) || !has_chosen_association(draft, user))
            continue;
        if (!propose(draft, verb, CONFIG_USER, user->name, OF_USER))
            return false;
        say_once(draft, &heading);
        SAY(draft, "  %s\n", user->name);
    }
    return true;
}

static bool chooses_associations(const struct wish *wish)
{
    VEC_EACH (condition, &wish->where)
        if (condition->term->owners & OF_ASSOCIATION)
            return true;
    return false;
}

static bool modify_users(struct draft *draft)
{
    const struct wish *wish = draft->wish;
    if (sets_any(wish, OF_USER) && chooses_associations(wish))
        return FAIL(&draft->err, ERR_USAGE, "Choose the users by name or account to set that.");
    return (!sets_any(wish, OF_USER) || each_user(draft, CONFIG_SET, " Modified users...\n")) &&
           (!sets_any(wish, OF_ASSOCIATION) ||
            each_association(draft, CONFIG_SET, " Modified user associations...\n"));
}

static bool delete_users(struct draft *draft)
{
    return draft->wish->accounts.count || chooses_associations(draft->wish)
               ? each_association(draft, CONFIG_DELETE, " Deleting user associations...\n")
               : each_user(draft, CONFIG_DELETE, " Deleting users...\n");
}

/* From the leaves up, so that a parent can go with its children. */
static bool delete_accounts(struct draft *draft)
{
    SAY(draft, " Deleting accounts...\n");
    for (size_t i = draft->directory->tree.count; i-- > 0;) {
        const struct account_def *account = draft->directory->tree.items[i].account;
        if (association_user(account->name) || !wish_covers(draft->wish, account))
            continue;
        proposal_add(&draft->proposal, CONFIG_DELETE, CONFIG_ACCOUNT, account->name);
        SAY(draft, "  %s\n", account->name);
    }
    return true;
}

static bool change_qos(struct draft *draft)
{
    bool modifies = draft->wish->set.count;
    SAY(draft, modifies ? " Modified qos...\n" : " Deleting QOS(s)...\n");
    VEC_EACH (qos, &draft->directory->all.qos) {
        if (!wish_covers_qos(draft->wish, qos))
            continue;
        if (!propose(draft, modifies ? CONFIG_SET : CONFIG_DELETE, CONFIG_QOS, qos->name, OF_QOS))
            return false;
        SAY(draft, "  %s\n", qos->name);
    }
    return true;
}

static int carry_out(const struct wish *wish, drafter *draft_changes, const char *doing,
                     const char *nothing)
{
    struct draft draft = {wish, &wish->directory, cluster_name(&wish->directory.cluster)};
    int status = 1;
    if (!draft_changes)
        return complain("that cannot be done to this entity: see sacctmgr --help");
    if (!draft_changes(&draft))
        report(" %s", draft.err.text);
    else if (draft.proposal.changes.count == 0)
        puts(nothing);
    else
        status = proposal_settle(wish, &draft.proposal, doing);
    proposal_free(&draft.proposal);
    return status;
}

static bool has_conditions(const struct wish *wish)
{
    return wish->accounts.count || wish->users.count || wish->qos.count || wish->clusters.count ||
           wish->where.count;
}

int sacctmgr_add(const struct wish *wish)
{
    static drafter *const drafters[ENTITIES] = {[ENTITY_ACCOUNT] = add_accounts,
                                                [ENTITY_CLUSTER] = add_cluster,
                                                [ENTITY_QOS] = add_qos,
                                                [ENTITY_COORDINATOR] = add_coordinators,
                                                [ENTITY_USER] = add_users};
    return carry_out(wish, drafters[wish->entity], "adding", " Nothing new added.");
}

int sacctmgr_modify(const struct wish *wish)
{
    static drafter *const drafters[ENTITIES] = {[ENTITY_ACCOUNT] = modify_accounts,
                                                [ENTITY_CLUSTER] = modify_cluster,
                                                [ENTITY_QOS] = change_qos,
                                                [ENTITY_USER] = modify_users};
    if (!wish->set.count)
        return complain("You didn't give me anything to set: write set NAME=VALUE");
    if (!has_conditions(wish) && wish->entity != ENTITY_CLUSTER)
        return complain("Say which to modify; for all, write where cluster=%s",
                        cluster_name(&wish->directory.cluster));
    return carry_out(wish, drafters[wish->entity], "modifying", " Nothing modified");
}

int sacctmgr_delete(const struct wish *wish)
{
    static drafter *const drafters[ENTITIES] = {[ENTITY_ACCOUNT] = delete_accounts,
                                                [ENTITY_COORDINATOR] = delete_coordinators,
                                                [ENTITY_QOS] = change_qos,
                                                [ENTITY_USER] = delete_users};
    if (!has_conditions(wish))
        return complain("No conditions given to remove, not executing.");
    return carry_out(wish, drafters[wish->entity], "deleting", " Nothing deleted");
}
