/* sacctmgr show. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/slurm/program.h"
#include "cli/slurm/sacct_tres.h"
#include "cli/slurm/sacctmgr.h"

#define OLD_MAX_LIMITS "MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS"

enum { TREE_WIDTH = 20, PROTOCOL = 9728, FIRST_SITE_TRES = 1001 };

struct view {
    const struct wish *wish;
    const struct directory *directory;
    struct sheet sheet;
};

static void put_term(struct view *view, const char *title, const struct term *term,
                     const struct schema *schema, const void *object)
{
    struct buf value = {0};
    term_format(term, schema, object, &view->directory->cluster.resources, false, &value);
    sheet_cell(&view->sheet, title, "%s", buf_text(&value));
    buf_free(&value);
}

static const struct term *term_titled(const char *title, unsigned owners)
{
    for (const struct term *term = terms; term->name; term++)
        if (term->owners & owners && text_equal(term->title, title))
            return term;
    /* A QoS's MaxJobs is its MaxJobsPerUser. */
    return text_after(title, "Max") ? term_find(title, owners) : NULL;
}

static void put_terms(struct view *view, unsigned owners, const struct schema *schema,
                      const void *object)
{
    VEC_EACH (column, &view->sheet) {
        const struct term *term = term_titled(column->field->title, owners);
        if (term)
            put_term(view, column->field->title, term, schema, object);
    }
}

static void inherit_resources(struct resources *own, const struct resources *above)
{
    VEC_EACH (resource, above) {
        struct resource copy;
        if (resources_find(own, resource->name))
            continue;
        object_copy(&resource_schema, &copy, resource);
        resources_put(own, copy);
    }
}

/* Fills what the copy leaves unset, and what holds until it is set again, from above. */
static void inherit(const struct directory *directory, struct account_def *copy)
{
    const struct account_def *above = copy;
    while ((above = directory_account(directory, above->parent))) {
        ATTR_EACH (attr, &account_schema) {
            if (!text_after(attr->name, "max_") &&
                !words_have("priority default_qos", attr->name, false))
                continue;
            if (attr->type == ATTR_RESOURCES)
                inherit_resources(attr_field(attr, copy), attr_field(attr, above));
            else if (attr_is_initial(attr, copy))
                attr_copy(attr, copy, above);
        }
    }
}

static void put_association(struct view *view, const struct account_def *account, size_t depth)
{
    unsigned keywords = view->wish->keywords;
    const char *user = association_user(account->name);
    struct account_def shown;
    object_copy(&account_schema, &shown, account);
    if (!(keywords & WITHOUT_INHERITED))
        inherit(view->directory, &shown);
    if (!(keywords & (WITHOUT_INHERITED | WITH_RAW_QOS))) {
        strings_free(&shown.qos);
        shown.qos = shown.usable_qos;
        shown.usable_qos = (struct strings){0};
    }
    put_terms(view, OF_ASSOCIATION, &account_schema, &shown);
    sheet_cell(&view->sheet, "Cluster", "%s", cluster_name(&view->directory->cluster));
    sheet_cell(&view->sheet, "Account", "%*s%s", keywords & AS_TREE ? (int)depth : 0, "",
               account_of(account));
    sheet_cell(&view->sheet, "User", "%s", text_or(user, ""));
    sheet_cell(&view->sheet, "ParentName", "%s", user ? "" : text_or(account->parent, ""));
    object_free(&account_schema, &shown);
}

static void put_account(struct view *view, const struct account_def *account)
{
    struct account_def described = account_described(account);
    struct buf names = {0};
    put_terms(view, OF_ACCOUNT, &account_schema, &described);
    strings_join(&account->coordinators, ",", &names);
    sheet_cell(&view->sheet, "Account", "%s", account->name);
    sheet_cell(&view->sheet, "Name", "%s", account->name);
    sheet_cell(&view->sheet, "Coord Accounts", "%s", buf_text(&names));
    buf_free(&names);
}

static void put_user(struct view *view, const struct user_def *user)
{
    struct buf names = {0};
    put_terms(view, OF_USER, &user_schema, user);
    if (sheet_wants(&view->sheet, "Coord Accounts")) {
        VEC_EACH (account, &view->directory->all.accounts) {
            if (!strings_contain(&account->coordinators, user->name))
                continue;
            buf_separate(&names, ",");
            buf_add_text(&names, account->name);
        }
    }
    sheet_cell(&view->sheet, "User", "%s", user->name);
    sheet_cell(&view->sheet, "Name", "%s", user->name);
    sheet_cell(&view->sheet, "Coord Accounts", "%s", buf_text(&names));
    buf_free(&names);
}

static void show_associations(struct view *view)
{
    VEC_EACH (branch, &view->directory->tree) {
        if (!wish_covers(view->wish, branch->account))
            continue;
        put_association(view, branch->account, branch->depth);
        sheet_print_row(&view->sheet);
    }
}

static int compare_by_user(const void *a, const void *b)
{
    const struct account_def *left = *(const struct account_def *const *)a;
    const struct account_def *right = *(const struct account_def *const *)b;
    int order = strcmp(association_user(left->name), association_user(right->name));
    return order ? order : strcmp(left->parent, right->parent);
}

static void show_users(struct view *view)
{
    const struct wish *wish = view->wish;
    bool in_full = wish->keywords & WITH_ASSOCIATIONS;
    struct {
        VEC_FIELDS(const struct account_def *);
    } found = {0};
    size_t next = 0;
    VEC_EACH (account, &view->directory->all.accounts)
        if (association_user(account->name) && wish_covers(wish, account) &&
            directory_user(view->directory, association_user(account->name)))
            *VEC_ADD(&found) = account;
    if (found.count)
        qsort(found.items, found.count, sizeof(void *), compare_by_user);
    VEC_EACH (user, &view->directory->all.users) {
        size_t first = next;
        while (next < found.count &&
               text_equal(association_user(found.items[next]->name), user->name))
            next++;
        bool bare = !wish->accounts.count && !wish->where.count && wish_covers_user(wish, user);
        size_t rows = in_full && next > first ? next - first : next > first || bare;
        for (size_t i = first; i < first + rows; i++) {
            if (in_full && i < next)
                put_association(view, found.items[i], 0);
            put_user(view, user);
            sheet_print_row(&view->sheet);
        }
    }
    VEC_FREE(&found);
}

static void show_accounts(struct view *view)
{
    const struct wish *wish = view->wish;
    bool in_full = wish->keywords & WITH_ASSOCIATIONS;
    VEC_EACH (account, &view->directory->all.accounts) {
        const struct account_def *own = directory_account(view->directory, account_of(account));
        bool is_wanted = in_full || (own == account) == (wish->users.count == 0);
        if (!own || !is_wanted || !wish_covers(wish, account))
            continue;
        if (in_full)
            put_association(view, account, 0);
        put_account(view, own);
        sheet_print_row(&view->sheet);
    }
}

static void show_qos(struct view *view)
{
    VEC_EACH (qos, &view->directory->all.qos) {
        if (!wish_covers_qos(view->wish, qos))
            continue;
        put_terms(view, OF_QOS, &qos_schema, qos);
        sheet_cell(&view->sheet, "Name", "%s", qos->name);
        sheet_cell(&view->sheet, "Descr", "%s", text_or(qos->description, qos->name));
        sheet_cell(&view->sheet, "ID", "%" PRId64, qos->number);
        sheet_print_row(&view->sheet);
    }
}

static void show_cluster(struct view *view)
{
    const struct account_def *root = directory_account(view->directory, ROOT_ACCOUNT);
    if (root)
        put_association(view, root, 0);
    sheet_cell(&view->sheet, "Cluster", "%s", cluster_name(&view->directory->cluster));
    sheet_cell(&view->sheet, "ControlHost", "%s", view->directory->cluster.server);
    sheet_cell(&view->sheet, "ControlPort", "0");
    sheet_cell(&view->sheet, "RPC", "%d", PROTOCOL);
    sheet_print_row(&view->sheet);
}

static void show_tres(struct view *view)
{
    static const size_t ids[] = {1, 2, 4, 5}; /* Slurm's */
    const struct resource_defs *defs = &view->directory->cluster.resources;
    struct strings resources = {0};
    tres_resources(defs, &resources);
    for (size_t i = 0; i < resources.count; i++) {
        struct buf name = {0};
        tres_add_name(defs, resources.items[i], &name);
        size_t size = strcspn(name.data, "/");
        sheet_cell(&view->sheet, "Type", "%.*s", (int)size, name.data);
        sheet_cell(&view->sheet, "Name", "%s", name.data + size + (size < name.size));
        sheet_cell(&view->sheet, "ID", "%zu",
                   i < COUNT_OF(ids) ? ids[i] : FIRST_SITE_TRES + i - COUNT_OF(ids));
        sheet_print_row(&view->sheet);
        buf_free(&name);
    }
    strings_free(&resources);
}

static const struct {
    void (*show)(struct view *view);
    const char *usual;
    const char *limits; /* which follow; for accounts and users, only with their associations */
} listings[ENTITIES] = {
    [ENTITY_ACCOUNT] = {show_accounts, "Account,Descr,Org",
                        "Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMem,"
                        "GrpSubmit,GrpWall,GrpCPUMins," OLD_MAX_LIMITS},
    [ENTITY_ASSOCIATION] = {show_associations, "Cluster,Account,User,Partition",
                            "Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,MaxJobs,"
                            "MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,"
                            "GrpTRESRunMins"},
    [ENTITY_CLUSTER] = {show_cluster, "Cluster,ControlHost,ControlPort,RPC",
                        "Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,MaxSubmit,MaxWall,QOS,"
                        "DefaultQOS"},
    [ENTITY_QOS] = {show_qos,
                    "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,"
                    "UsageThres,UsageFactor",
                    "GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,"
                    "MaxTRESPerNode,MaxTRESMins,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,"
                    "MaxJobsPA,MaxSubmitPA,MinTRES"},
    [ENTITY_TRES] = {show_tres, "Type,Name%15,ID", ""},
    [ENTITY_USER] = {show_users, "User,DefaultAccount,Admin",
                     "Cluster,Account,Partition,Share,Priority," OLD_MAX_LIMITS},
};

static bool choose_columns(const struct wish *wish, struct sheet *sheet)
{
    bool by_record = wish->entity == ENTITY_ACCOUNT || wish->entity == ENTITY_USER;
    bool limits =
        by_record ? wish->keywords & WITH_ASSOCIATIONS : !(wish->keywords & WITHOUT_LIMITS);
    if (wish->format)
        return sheet_add_columns(sheet, sacctmgr_fields, wish->format);
    sheet_add_columns(sheet, sacctmgr_fields, listings[wish->entity].usual);
    sheet_add_columns(sheet, sacctmgr_fields, limits ? listings[wish->entity].limits : "");
    return sheet_add_columns(sheet, sacctmgr_fields,
                             wish->keywords & WITH_COORDINATORS ? "Coord" : "");
}

int sacctmgr_show(const struct wish *wish)
{
    struct view view = {wish, &wish->directory, {.style = wish->options->style}};
    if (!listings[wish->entity].show)
        return complain("to see coordinators, use: show account withcoord");
    bool ok = choose_columns(wish, &view.sheet);
    if (ok && wish->keywords & AS_TREE)
        sheet_resize(&view.sheet, "Account", -TREE_WIDTH);
    if (ok) {
        sheet_print_titles(&view.sheet);
        listings[wish->entity].show(&view);
    }
    sheet_free(&view.sheet);
    return !ok;
}
