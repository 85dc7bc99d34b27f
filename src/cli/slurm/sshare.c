/* sshare: the tree with its shares, its decayed usage and its fair-share factors. */

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/shared/account_directory.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacct_sheet.h"
#include "cli/slurm/sacct_tres.h"

#define USUAL_FIELDS "Account,User,RawShares,NormShares,RawUsage,EffectvUsage,FairShare"
#define LONG_FIELDS \
    "Account,User,RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,LevelFS," \
    "GrpTRESMins,TRESRunMins"

static const struct sheet_field fields[] = {
    {"Account", -20},
    {"Cluster", 10},
    {"EffectvUsage", 13},
    {"FairShare", 10},
    {"GrpTRESMins", 30},
    {"GrpTRESRaw", 30},
    {"ID", 6},
    {"LevelFS", 10},
    {"NormShares", 11},
    {"NormUsage", 11},
    {"Partition", 12},
    {"RawShares", 10},
    {"RawUsage", 11},
    {"TRESRunMins", 30},
    {"User", 10},
    {0},
};

struct sshare {
    struct sheet sheet;
    struct strings accounts, users;
    char *format;
    bool all, long_form, only_users, list_fields;
};

#define FLAG(field) OPTION_SETS_FLAG(struct sshare, field), NULL

static const struct option_def options[] = {
    {'A', "accounts", OPTION_SETS_LIST(struct sshare, accounts), "physics", "only these accounts"},
    {'a', "all", FLAG(all), "every user"},
    {'o', "format", OPTION_SETS_TEXT(struct sshare, format), "Account,User,FairShare",
     "the fields"},
    {'e', "helpformat", FLAG(list_fields), "list the fields"},
    {'l', "long", FLAG(long_form), "show more fields"},
    SHEET_ROWS(struct sshare, sheet.style),
    {'h', NULL, FLAG(sheet.style.no_header), "as -n"},
    {'u', "users", OPTION_SETS_LIST(struct sshare, users), "root", "these users, and not yourself"},
    {'U', "Users", FLAG(only_users), "leave out the accounts' own rows"},
    PROGRAM_ROWS(0),
    {'m', "partition", OPTION_FLAG, OPTION_NO_EFFECT("an association holds in every partition")},
    VERBOSE_ROW,
};

static const struct option_table sshare_options = OPTION_TABLE(options);

static const struct entry field_entries[] = {
    {"Account, User, Cluster", "the association; or with no user, the account"},
    {"RawShares, NormShares", "its shares, and their fraction of its siblings'"},
    {"RawUsage", "seconds of billing, decayed"},
    {"NormUsage, EffectvUsage", "that as a fraction of the cluster's, and of its parent's"},
    {"LevelFS", "NormShares divided by EffectvUsage"},
    {"FairShare", "its rank among all associations, from 1 down towards 0"},
    {"GrpTRESMins, GrpTRESRaw", "its budget in minutes, and what it has used"},
    {"TRESRunMins", "the minutes that its running jobs have left"},
    {"ID", "always blank: associations have no numbers", HAS_NO_EFFECT},
    {"Partition", "always blank: an association holds in every partition", HAS_NO_EFFECT},
    {0},
};

static const struct topic topics[] = {
    {"Fields", "-o takes NAME[%[-]WIDTH] between commas.", field_entries},
    {0},
};

static const char *const differences[] = {
    "Lists of TRES leave out energy, disk, virtual memory and pages, which are not measured.",
    "A job with no time limit adds nothing to TRESRunMins, where Slurm adds years.",
    NULL,
};

const struct manual sshare_manual = {
    .usage = "[OPTION...]",
    .about = "Shows the tree of accounts, with shares, usage and fair-share factors.",
    .example = "sshare -a -A physics",
    .options = &sshare_options,
    .topics = topics,
    .differences = differences,
};

static void put_fraction(struct sheet *sheet, const char *title, int64_t fraction)
{
    if (fraction == UNSET)
        sheet_cell(sheet, title, "inf");
    else
        sheet_cell(sheet, title, "%f", (double)fraction / FLOAT_UNIT);
}

static void put_minutes(struct sheet *sheet, const char *title, const struct resource_defs *defs,
                        const struct figure_list *seconds)
{
    struct strings resources = {0};
    struct buf text = {0};
    if (sheet_wants(sheet, title))
        tres_resources(defs, &resources);
    VEC_EACH (resource, &resources) {
        buf_separate(&text, ",");
        tres_add_name(defs, *resource, &text);
        buf_printf(&text, "=%" PRId64, figures_get(seconds, *resource) / 60);
    }
    sheet_cell(sheet, title, "%s", buf_text(&text));
    buf_free(&text);
    strings_free(&resources);
}

static void put_shares(struct sheet *sheet, const struct account_def *account)
{
    const struct fair_share *share = &account->fair_share;
    sheet_cell(sheet, "RawUsage", "%" PRId64, share->raw_usage);
    put_fraction(sheet, "NormShares", account->parent ? share->norm_shares : 0);
    put_fraction(sheet, "EffectvUsage", share->effective_usage);
    if (!account->parent)
        return;
    put_fraction(sheet, "NormUsage", share->norm_usage);
    if (association_user(account->name))
        put_fraction(sheet, "FairShare", share->factor);
    if (account->shares_of_parent) {
        sheet_cell(sheet, "RawShares", "parent");
    } else {
        sheet_cell(sheet, "RawShares", "%" PRId64, account->shares);
        put_fraction(sheet, "LevelFS", share->level);
    }
}

static void print_row(struct sheet *sheet, const struct account_def *account, size_t indent,
                      const struct reply *cluster)
{
    const struct resource_defs *defs = &cluster->resources;
    struct buf budget = {0};
    tres_format_list(defs, &account->caps.grp_tres_mins, &budget);
    sheet_cell(sheet, "Cluster", "%s", cluster_name(cluster));
    sheet_cell(sheet, "Account", "%*s%s", (int)indent, "", account_of(account));
    sheet_cell(sheet, "User", "%s", text_or(association_user(account->name), ""));
    sheet_cell(sheet, "GrpTRESMins", "%s", buf_text(&budget));
    put_minutes(sheet, "GrpTRESRaw", defs, &account->load.used_seconds);
    put_minutes(sheet, "TRESRunMins", defs, &account->load.run_seconds);
    put_shares(sheet, account);
    sheet_print_row(sheet);
    buf_free(&budget);
}

/* A row is indented beneath those of its ancestors that are shown. */
static void print_tree(struct sshare *sshare, const struct directory *directory)
{
    struct ints shown = {0}; /* their depths */
    if (!sshare->sheet.style.no_header)
        chosen_cluster_print();
    sheet_print_titles(&sshare->sheet);
    VEC_EACH (branch, &directory->tree) {
        const struct account_def *account = branch->account;
        while (shown.count && (size_t)shown.items[shown.count - 1] >= branch->depth)
            shown.count--;
        if ((sshare->accounts.count && !strings_contain(&sshare->accounts, account_of(account))) ||
            (sshare->only_users && !association_user(account->name)))
            continue;
        print_row(&sshare->sheet, account, shown.count, &directory->cluster);
        *VEC_ADD(&shown) = (int64_t)branch->depth;
    }
    VEC_FREE(&shown);
}

static int list(struct sshare *sshare)
{
    const struct passwd *self = getpwuid(getuid());
    struct directory directory;
    if (!sshare->all && !sshare->users.count)
        strings_add(&sshare->users, self ? self->pw_name : "");
    struct account_query query = {.users = sshare->users, .with_usage = true};
    bool ok = directory_read(&directory, TOPIC_BIT(TOPIC_ASSOCIATIONS), &query);
    if (ok)
        print_tree(sshare, &directory);
    else
        complain_of_refusal("sshare: error: ", &directory.cluster.error);
    directory_free(&directory);
    return !ok;
}

int sshare_main(int argc, char **argv)
{
    struct sshare sshare = {0};
    int status = program_start(&sshare_manual, argv, &sshare, NULL);
    if (status == GO_ON && sshare.list_fields) {
        for (const struct sheet_field *field = fields; field->title; field++)
            puts(field->title);
        status = 0;
    }
    const char *format = text_or(sshare.format, sshare.long_form ? LONG_FIELDS : USUAL_FIELDS);
    if (status == GO_ON)
        status = sheet_add_columns(&sshare.sheet, fields, format) ? list(&sshare) : 1;
    sheet_free(&sshare.sheet);
    strings_free(&sshare.accounts);
    strings_free(&sshare.users);
    free(sshare.format);
    return status;
}
