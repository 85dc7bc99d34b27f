/* The rows of each of sreport's reports. */

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#include "base/tree.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacct_tres.h"
#include "cli/slurm/sreport.h"

const struct sheet_field sreport_fields[] = {
    {"Account", 15, "Accounts"},
    {"Allocated", 12},
    {"Cluster", 9},
    {"Down", 10},
    {"Energy", 8},
    {"Idle", 12},
    {"Login", 9, "User"},
    {"Proper Name", 15, "ProperName"},
    {"PLND Down", 10, "PlannedDown"},
    {"Over Comm", 10, "OverCommitted"},
    {"Planned", 10, "Reserved"},
    {"Reported", 12},
    {"TRES Name", 14, "TresName"},
    {"TRES Count", 10, "TresCount CPUCount"},
    {"Used", 10},
    {0},
};

static int64_t reported(const struct sreport *sreport, const char *resource)
{
    return figures_get(&sreport->capacity, resource) *
           (sreport->choice.until - sreport->choice.since);
}

void sreport_put_time(struct sreport *sreport, const char *title, int64_t seconds, int64_t whole)
{
    const struct time_form *form = sreport->time;
    double percent = whole ? 100.0 * (double)seconds / (double)whole : 0;
    double amount = (double)seconds / (double)MAX_OF(form->seconds, 1);
    if (!form->seconds)
        sheet_cell(&sreport->sheet, title, "%.2f%%", percent);
    else if (form->with_percent)
        sheet_cell(&sreport->sheet, title, "%.0f(%.2f%%)", amount, percent);
    else
        sheet_cell(&sreport->sheet, title, "%.0f", amount);
}

static void put_time(struct sreport *sreport, const char *title, int64_t seconds,
                     const char *resource)
{
    sreport_put_time(sreport, title, seconds, reported(sreport, resource));
}

static void put_resource(struct sreport *sreport, const char *resource)
{
    struct buf name = {0};
    tres_add_name(&sreport->directory.cluster.resources, resource, &name);
    sheet_cell(&sreport->sheet, "Cluster", "%s", cluster_name(&sreport->directory.cluster));
    sheet_cell(&sreport->sheet, "TRES Name", "%s", name.data);
    sheet_cell(&sreport->sheet, "TRES Count", "%" PRId64,
               figures_get(&sreport->capacity, resource));
    sheet_cell(&sreport->sheet, "Energy", "0");
    buf_free(&name);
}

static void print_usage(struct sreport *sreport, const struct usage_row *row, const char *account,
                        size_t indent)
{
    struct sheet *sheet = &sreport->sheet;
    const struct passwd *login =
        row->user && sheet_wants(sheet, "Proper Name") ? getpwnam(row->user) : NULL;
    const char *proper = login ? login->pw_gecos : "";
    VEC_EACH (resource, &sreport->resources) {
        put_resource(sreport, *resource);
        sheet_cell(sheet, "Account", "%*s%s", (int)indent, "", text_or(account, ""));
        sheet_cell(sheet, "Login", "%s", text_or(row->user, ""));
        sheet_cell(sheet, "Proper Name", "%.*s", (int)strcspn(proper, ","), proper);
        put_time(sreport, "Used", figures_get(&row->seconds, *resource), *resource);
        sheet_print_row(sheet);
    }
}

static struct usage_rows *by_association(struct sreport *sreport)
{
    struct usage_rows *rows = &sreport->directory.all.usage;
    VEC_EACH (row, rows)
        if (!row->account)
            row->account = text_copy(ROOT_ACCOUNT);
    usage_add_up(rows, BY_ACCOUNT | BY_USER);
    return rows;
}

/* An account that has been deleted, or was only a label, counts as a child of the root. */
const char *sreport_parent_of(const struct directory *directory, const char *name)
{
    const struct account_def *account = directory_account(directory, name);
    return account ? account->parent : text_equal(name, ROOT_ACCOUNT) ? NULL : ROOT_ACCOUNT;
}

/* Adds a row with no user for each account, of all that lies beneath it. */
static void add_totals(struct sreport *sreport, struct usage_rows *rows)
{
    const struct directory *directory = &sreport->directory;
    const struct strings *chosen = &sreport->choice.accounts;
    for (size_t i = 0, count = rows->count; i < count; i++) {
        struct usage_row like = rows->items[i];
        like.user = NULL;
        for (; like.account; like.account = (char *)sreport_parent_of(directory, like.account)) {
            if (!chosen->count || strings_contain(chosen, like.account) ||
                directory_is_within(directory, directory_account(directory, like.account), chosen))
                object_copy(&usage_row_schema, VEC_ADD(rows), &like);
        }
    }
    usage_add_up(rows, BY_ACCOUNT | BY_USER);
}

/* The rows are in order of account. */
static size_t first_of(const struct usage_rows *rows, const char *account)
{
    size_t low = 0;
    for (size_t high = rows->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(rows->items[middle].account, account) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void print_in_tree(struct sreport *sreport, const struct usage_row *row, size_t depth)
{
    print_usage(sreport, row, row->account, sreport->as_tree ? depth + (row->user != NULL) : 0);
}

static void print_by_account(struct sreport *sreport)
{
    struct usage_rows *rows = by_association(sreport);
    if (!sreport->choice.users.count)
        add_totals(sreport, rows);
    VEC_EACH (branch, &sreport->directory.tree) {
        const char *name = branch->account->name;
        for (size_t i = first_of(rows, name);
             i < rows->count && text_equal(rows->items[i].account, name); i++)
            print_in_tree(sreport, &rows->items[i], branch->depth);
    }
    VEC_EACH (row, rows)
        if (!directory_account(&sreport->directory, row->account))
            print_in_tree(sreport, row, 1);
}

static int compare_use(const void *a, const void *b, void *resource)
{
    const struct usage_row *left = a;
    const struct usage_row *right = b;
    int order =
        compare_ints(figures_get(&right->seconds, resource), figures_get(&left->seconds, resource));
    order = order ? order : strcmp(left->user, right->user);
    return order ? order : strcmp(text_or(left->account, ""), text_or(right->account, ""));
}

static void sort_by_use(const struct sreport *sreport, struct usage_rows *rows)
{
    if (rows->count)
        qsort_r(rows->items, rows->count, sizeof *rows->items, compare_use,
                sreport->resources.items[0]);
}

static void print_by_user(struct sreport *sreport)
{
    struct usage_rows *rows = by_association(sreport);
    sort_by_use(sreport, rows);
    VEC_EACH (row, rows)
        print_usage(sreport, row, row->account, 0);
}

static void print_grouped(struct sreport *sreport, const struct usage_row *total,
                          const struct usage_rows *rows)
{
    struct buf accounts = {0};
    VEC_EACH (row, rows) {
        if (text_equal(row->user, total->user)) {
            buf_separate(&accounts, ", ");
            buf_add_text(&accounts, row->account);
        }
    }
    print_usage(sreport, total, accounts.data, 0);
    buf_free(&accounts);
}

static void print_top(struct sreport *sreport)
{
    struct usage_rows *rows = by_association(sreport);
    struct account_page top = {0};
    VEC_EACH (row, rows)
        object_copy(&usage_row_schema, VEC_ADD(&top.usage), row);
    usage_add_up(&top.usage, sreport->grouped ? BY_USER : BY_USER | BY_ACCOUNT);
    sort_by_use(sreport, &top.usage);
    for (size_t i = 0; i < MIN_OF(top.usage.count, (size_t)sreport->top_count); i++) {
        const struct usage_row *row = &top.usage.items[i];
        if (sreport->grouped)
            print_grouped(sreport, row, rows);
        else
            print_usage(sreport, row, row->account, 0);
    }
    object_free(&account_page_schema, &top);
}

/* Berth keeps no history of its nodes' states, so all that was not allocated counts as idle. */
static void print_utilization(struct sreport *sreport)
{
    static const char *const unmeasured[] = {"Down", "PLND Down", "Planned", "Over Comm"};
    struct usage_rows *rows = &sreport->directory.all.usage;
    usage_add_up(rows, 0);
    VEC_EACH (resource, &sreport->resources) {
        int64_t used = rows->count ? figures_get(&rows->items[0].seconds, *resource) : 0;
        int64_t whole = reported(sreport, *resource);
        put_resource(sreport, *resource);
        put_time(sreport, "Allocated", used, *resource);
        put_time(sreport, "Idle", MAX_OF(whole - used, 0), *resource);
        put_time(sreport, "Reported", whole, *resource);
        for (size_t i = 0; i < COUNT_OF(unmeasured); i++)
            put_time(sreport, unmeasured[i], 0, *resource);
        sheet_print_row(&sreport->sheet);
    }
}

const struct report_kind report_kinds[] = {
    {"cluster", "AccountUtilizationByUser AU", "Cluster/Account/User Utilization",
     "Cluster,Account,Login,Proper", "Used", print_by_account,
     "each account with all beneath it, then its users"},
    {"cluster", "Utilization", "Cluster Utilization", "Cluster",
     "Allocated,Down,PlannedDown,Idle,Planned,Reported", print_utilization,
     "how much of the cluster was allocated"},
    {"cluster", "UserUtilizationByAccount UA", "Cluster/User/Account Utilization",
     "Cluster,Login,Proper,Account", "Used", print_by_user,
     "each user in each account, the largest first"},
    {"user", "TopUsage", NULL, "Cluster,Login,Proper,Account", "Used", print_top,
     "the largest few of those"},
    {"job", "SizesByAccount", .help = "accounts' CPU time, by the size of their jobs",
     .sizes_by = SIZES_BY_ACCOUNT},
    {"job", "SizesByWckey", .help = "the same for workload keys", .sizes_by = SIZES_BY_WCKEY},
    {"job", "SizesByAccountAndWckey", .help = "the same for each pair",
     .sizes_by = SIZES_BY_ACCOUNT | SIZES_BY_WCKEY},
    {0},
};
