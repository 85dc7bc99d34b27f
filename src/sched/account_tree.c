#include "sched/account_tree.h"

#include <stdlib.h>
#include <string.h>

#include "sched/budget.h"

static int compare_names(const struct tree_link *a, const struct tree_link *b)
{
    return strcmp(ENTRY_OF(a)->name, ENTRY_OF(b)->name);
}

void *entry_from(const struct tree *tree, const char *name)
{
    struct entry probe = {(char *)name};
    struct tree_link *link = tree_seek(tree, &probe.by_name);
    return link ? ENTRY_OF(link) : NULL;
}

void *entry_next(const struct entry *entry)
{
    struct tree_link *link = tree_next(&entry->by_name);
    return link ? ENTRY_OF(link) : NULL;
}

static void *entry_named(const struct tree *tree, const char *name)
{
    for (struct tree_link *link = tree->root; link;) {
        int order = strcmp(name, ENTRY_OF(link)->name);
        if (order == 0)
            return ENTRY_OF(link);
        link = link->child[order > 0];
    }
    return NULL;
}

void *entry_find(const struct tree *tree, const char *name)
{
    struct entry *entry = name ? entry_named(tree, name) : NULL;
    return entry && entry->exists ? entry : NULL;
}

static void *entry_add(struct tree *tree, const char *name, size_t size)
{
    struct entry *entry = mem_alloc(1, size);
    entry->name = text_copy(name);
    tree_add(tree, &entry->by_name);
    return entry;
}

struct person *person_at(struct accounts *accounts, const char *name)
{
    if (accounts->last_person && text_equal(accounts->last_person->entry.name, name))
        return accounts->last_person;
    struct person *person = entry_named(&accounts->people, name);
    if (!person) {
        person = entry_add(&accounts->people, name, sizeof *person);
        object_init(&user_schema, &person->def);
    }
    return accounts->last_person = person;
}

struct live_qos *qos_at(struct accounts *accounts, const char *name)
{
    struct live_qos *qos = entry_named(&accounts->qos, name);
    if (!qos) {
        qos = entry_add(&accounts->qos, name, sizeof *qos);
        object_init(&qos_schema, &qos->def);
    }
    return qos;
}

/* Where its association with that account is, or would go. */
static size_t place_among(const struct members *members, const char *account)
{
    size_t low = 0;
    for (size_t high = members->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(members->items[middle]->parent->entry.name, account) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct member *member_at(struct accounts *accounts, const char *name)
{
    struct member *member = entry_named(&accounts->members, name);
    const char *user = association_user(name);
    if (member)
        return member;
    member = entry_add(&accounts->members, name, sizeof *member);
    object_init(&account_schema, &member->def);
    if (user) {
        char *account = mem_copy(name, (size_t)(user - name - 1));
        member->parent = member_at(accounts, account);
        member->person = person_at(accounts, user);
        struct members *others = &member->person->members;
        *VEC_INSERT(others, place_among(others, account)) = member;
        free(account);
    }
    return member;
}

struct member *person_member(const struct person *person, const char *account)
{
    const struct members *members = &person->members;
    size_t at = account ? place_among(members, account) : members->count;
    bool is_there =
        at < members->count && text_equal(members->items[at]->parent->entry.name, account);
    return is_there ? members->items[at] : NULL;
}

struct member *member_of(struct accounts *accounts, const struct job *job)
{
    struct person *person = person_at(accounts, text_or(job->owner.user, ""));
    const char *account = job->account;
    struct member *member = account ? person_member(person, account) : NULL;
    if (member && member->parent->entry.exists)
        return member;
    if (!account || association_user(account) || !entry_find(&accounts->members, account))
        account = text_or(person->def.default_account, ROOT_ACCOUNT);
    member = person_member(person, account);
    if (!member) {
        char *name = association_name(account, person->entry.name);
        member = member_at(accounts, name);
        free(name);
    }
    return member;
}

struct live_qos *qos_of(const struct accounts *accounts, const struct job *job)
{
    struct live_qos *qos = accounts->has_qos ? entry_find(&accounts->qos, job->qos) : NULL;
    return qos ? qos : accounts->normal;
}

bool member_may_use(const struct member *member, const char *qos)
{
    for (; member; member = member->parent) {
        bool is_absolute = false;
        VEC_EACH (item, &member->def.qos) {
            bool is_signed = **item == '+' || **item == '-';
            if (text_equal(*item + is_signed, qos))
                return **item != '-';
            is_absolute = is_absolute || !is_signed;
        }
        if (is_absolute)
            return false;
    }
    return text_equal(qos, NORMAL_QOS);
}

bool member_is_coordinated(const struct member *member, const char *user)
{
    for (; member; member = member->parent)
        if (strings_contain(&member->def.coordinators, user))
            return true;
    return false;
}

struct accounts *accounts_new(void)
{
    struct accounts *accounts = mem_alloc(1, sizeof *accounts);
    accounts->members.compare = accounts->people.compare = accounts->qos.compare = compare_names;
    accounts->scale = 1;
    accounts->epoch = accounts->generation = 1;
    accounts->root = member_at(accounts, ROOT_ACCOUNT);
    accounts->root->def.name = text_copy(ROOT_ACCOUNT);
    accounts->root->def.description = text_copy("default root account");
    accounts->root->def.organization = text_copy(ROOT_ACCOUNT);
    strings_add(&accounts->root->def.qos, NORMAL_QOS);
    struct member *own = member_at(accounts, ROOT_ACCOUNT "/" ROOT_USER);
    own->def.name = text_copy(own->entry.name);
    own->def.parent = text_copy(ROOT_ACCOUNT);
    own->person->def =
        (struct user_def){text_copy(ROOT_USER), text_copy(ROOT_ACCOUNT), ADMIN_MANAGER};
    accounts->normal = qos_at(accounts, NORMAL_QOS);
    accounts->normal->def.name = text_copy(NORMAL_QOS);
    accounts->root->entry.exists = own->entry.exists = own->person->entry.exists = true;
    accounts->normal->entry.exists = true;
    accounts_review(accounts);
    return accounts;
}

static void free_entries(struct tree *tree)
{
    while (tree->root) {
        struct entry *entry = ENTRY_OF(tree->root);
        tree_remove(tree, &entry->by_name);
        free(entry->name);
        free(entry);
    }
}

void accounts_free(struct accounts *accounts)
{
    budgets_free(accounts->budgets);
    ENTRY_EACH (member, member, &accounts->members) {
        object_free(&account_schema, &member->def);
        VEC_FREE(&member->spending);
        VEC_FREE(&member->below);
    }
    ENTRY_EACH (person, person, &accounts->people) {
        object_free(&user_schema, &person->def);
        VEC_FREE(&person->members);
    }
    ENTRY_EACH (live_qos, qos, &accounts->qos) {
        object_free(&qos_schema, &qos->def);
        VEC_FREE(&qos->spending);
    }
    free_entries(&accounts->members);
    free_entries(&accounts->people);
    free_entries(&accounts->qos);
    free(accounts);
}
