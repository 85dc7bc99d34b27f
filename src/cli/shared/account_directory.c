#include "cli/shared/account_directory.h"

#include <stdlib.h>
#include <string.h>

#include "base/tree.h"
#include "cli/shared/client.h"

#define MOVE_ALL(to, from) \
    do { \
        VEC_EACH (item, from) \
            *VEC_ADD(to) = *item; \
        VEC_FREE(from); \
    } while (0)

static bool read_topic(struct directory *directory, struct account_query query)
{
    struct request request;
    struct reply reply;
    struct account_page *page = &reply.account_page;
    bool ok;
    request_init(&request, REQUEST_LIST_ACCOUNTS);
    object_copy(&account_query_schema, &request.account_query, &query);
    do {
        ok = client_call(&request, &reply);
        directory->cluster.error = reply.error;
        MOVE_ALL(&directory->all.accounts, &page->accounts);
        MOVE_ALL(&directory->all.users, &page->users);
        MOVE_ALL(&directory->all.qos, &page->qos);
        MOVE_ALL(&directory->all.usage, &page->usage);
        text_set(&request.account_query.after, page->next);
        reply_free(&reply);
    } while (ok && request.account_query.after);
    request_free(&request);
    return ok;
}

/* Accounts and users both start with their names. */
static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_numbers(const void *a, const void *b)
{
    return compare_ints(((const struct qos *)a)->number, ((const struct qos *)b)->number);
}

static void sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count)
        qsort(items, count, size, compare);
}

/* Indices into the accounts, from 1. */
struct kin {
    size_t parent, first_child, next_sibling;
};

/* Index 0 stands for the parent of the root, and of any whose own parent is hidden. */
static struct kin *find_kin(const struct directory *directory)
{
    const struct account_list *accounts = &directory->all.accounts;
    struct kin *kin = mem_alloc(accounts->count + 1, sizeof *kin);
    for (int associations = 0; associations < 2; associations++) {
        for (size_t i = accounts->count; i > 0; i--) {
            const struct account_def *account = &accounts->items[i - 1];
            if ((association_user(account->name) != NULL) != associations)
                continue;
            const struct account_def *parent = directory_account(directory, account->parent);
            kin[i].parent = parent ? (size_t)(parent - accounts->items) + 1 : 0;
            kin[i].next_sibling = kin[kin[i].parent].first_child;
            kin[kin[i].parent].first_child = i;
        }
    }
    return kin;
}

static void arrange(struct directory *directory)
{
    struct kin *kin = find_kin(directory);
    size_t depth = 0;
    for (size_t i = kin[0].first_child; i;) {
        *VEC_ADD(&directory->tree) = (struct branch){&directory->all.accounts.items[i - 1], depth};
        if (kin[i].first_child) {
            i = kin[i].first_child;
            depth++;
            continue;
        }
        for (; i && !kin[i].next_sibling; depth--)
            i = kin[i].parent;
        i = kin[i].next_sibling;
    }
    free(kin);
}

bool directory_read(struct directory *directory, unsigned topics, const struct account_query *like)
{
    struct account_query query = like ? *like : (struct account_query){0};
    struct account_page *all = &directory->all;
    *directory = (struct directory){0};
    bool ok = client_list_cluster(false, &directory->cluster);
    for (query.topic = TOPIC_ACCOUNTS; ok && query.topic <= TOPIC_USAGE; query.topic++)
        ok = !(topics & TOPIC_BIT(query.topic)) || read_topic(directory, query);
    sort(all->accounts.items, all->accounts.count, sizeof *all->accounts.items, compare_names);
    sort(all->users.items, all->users.count, sizeof *all->users.items, compare_names);
    sort(all->qos.items, all->qos.count, sizeof *all->qos.items, compare_numbers);
    arrange(directory);
    return ok;
}

void directory_free(struct directory *directory)
{
    reply_free(&directory->cluster);
    object_free(&account_page_schema, &directory->all);
    VEC_FREE(&directory->tree);
}

static const void *find(const char *name, const void *items, size_t count, size_t size)
{
    return name && count ? bsearch(&name, items, count, size, compare_names) : NULL;
}

const struct account_def *directory_account(const struct directory *directory, const char *name)
{
    const struct account_list *accounts = &directory->all.accounts;
    return find(name, accounts->items, accounts->count, sizeof *accounts->items);
}

const struct user_def *directory_user(const struct directory *directory, const char *name)
{
    const struct user_list *users = &directory->all.users;
    return find(name, users->items, users->count, sizeof *users->items);
}

const struct qos *directory_qos(const struct directory *directory, const char *name)
{
    VEC_EACH (qos, &directory->all.qos)
        if (text_equal(qos->name, name))
            return qos;
    return NULL;
}

const char *account_of(const struct account_def *account)
{
    return association_user(account->name) ? account->parent : account->name;
}

bool directory_is_within(const struct directory *directory, const struct account_def *account,
                         const struct strings *names)
{
    while (account && !strings_contain(names, account->name))
        account = directory_account(directory, account->parent);
    return account;
}
