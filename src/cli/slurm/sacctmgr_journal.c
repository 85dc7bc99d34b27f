/* sacctmgr show transactions: the server's journal, as far as it is of accounts, users and QoS. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/shared/client.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacctmgr.h"
#include "cli/slurm/times.h"

static const struct sheet_field fields[] = {
    {"Time", 19, "TimeStamp"},
    {"Action", 20},
    {"Actor", 10},
    {"Where", 20},
    {"Info", 20},
    {"ID", 6},
    {0},
};

struct search {
    struct strings actors, accounts, users;
    int64_t start, end;
    char *format;
};

static const struct option_def conditions[] = {
    {0, "Accounts", OPTION_SETS_LIST(struct search, accounts)},
    {0, "Actor", OPTION_SETS_LIST(struct search, actors)},
    {0, "Clusters", OPTION_VALUE, option_check_cluster},
    {0, "End", OPTION_VALUE, prompt_set_date, offsetof(struct search, end)},
    {0, "Format", OPTION_SETS_TEXT(struct search, format)},
    {0, "Start", OPTION_VALUE, prompt_set_date, offsetof(struct search, start)},
    {0, "Users", OPTION_SETS_LIST(struct search, users)},
    {0, "Where", OPTION_FLAG, option_already_so},
};

/* An association's name has both an account and a user. */
static bool is_about(const struct search *search, enum config_kind kind, const char *name)
{
    const char *user = kind == CONFIG_USER ? name : association_user(name);
    char *account = kind == CONFIG_ACCOUNT ? mem_copy(name, strcspn(name, "/")) : NULL;
    bool is =
        (!search->accounts.count || (account && strings_contain(&search->accounts, account))) &&
        (!search->users.count || (user && strings_contain(&search->users, user)));
    free(account);
    return is;
}

static void print_change(struct sheet *sheet, const struct journal_entry *entry, const char *name)
{
    static const char *const verbs[] = {"Modify", "Add", "Remove"};
    static const char *const signs[] = {"=", "+=", "-=", "="};
    const struct config_change *change = &entry->change;
    const char *noun = change->kind == CONFIG_QOS    ? "QOS"
                       : change->kind == CONFIG_USER ? "Users"
                       : association_user(name)      ? "Associations"
                                                     : "Accounts";
    struct buf text = {0};
    date_format(entry->when, &text);
    sheet_cell(sheet, "Time", "%s", text.data);
    buf_clear(&text);
    VEC_EACH (edit, &change->edits) {
        buf_separate(&text, ", ");
        buf_printf(&text, "%s%s%s", edit->name, signs[edit->op], text_or(edit->value, ""));
    }
    sheet_cell(sheet, "Info", "%s", buf_text(&text));
    sheet_cell(sheet, "Action", "%s %s", verbs[change->verb], noun);
    sheet_cell(sheet, "Actor", "%s", text_or(entry->user, ""));
    sheet_cell(sheet, "Where", "%s", name);
    sheet_cell(sheet, "ID", "%" PRId64, entry->number);
    sheet_print_row(sheet);
    buf_free(&text);
}

static void print_page(const struct search *search, const struct journal *page, struct sheet *sheet)
{
    VEC_EACH (entry, page) {
        enum config_kind kind = entry->change.kind;
        if (kind < CONFIG_ACCOUNT || kind > CONFIG_QOS || entry->when < search->start ||
            entry->when > search->end ||
            (search->actors.count && !strings_contain(&search->actors, text_or(entry->user, ""))))
            continue;
        VEC_EACH (name, &entry->change.names)
            if (is_about(search, kind, *name))
                print_change(sheet, entry, *name);
    }
}

static int print_all(const struct search *search, struct sheet *sheet)
{
    struct request request;
    int status = 0;
    request_init(&request, REQUEST_LIST_JOURNAL);
    do {
        struct reply reply;
        if (!client_call(&request, &reply))
            status = complain_of_refusal("sacctmgr: error: ", &reply.error);
        else if (!request.filter.after)
            sheet_print_titles(sheet);
        print_page(search, &reply.journal, sheet);
        request.filter.after = reply.next;
        reply_free(&reply);
    } while (request.filter.after);
    request_free(&request);
    return status;
}

int sacctmgr_show_transactions(struct sheet_style style, char *const *words, size_t count)
{
    struct search search = {.end = INT64_MAX};
    struct sheet sheet = {.style = style};
    struct error err;
    int status = 1;
    if (!prompt_read_conditions(&(struct option_table)OPTION_TABLE(conditions), &search, words,
                                count, &err))
        complain_of(&err);
    else if (sheet_add_columns(&sheet, fields,
                               text_or(search.format, "Time,Action,Actor,Where,Info")))
        status = print_all(&search, &sheet);
    sheet_free(&sheet);
    strings_free(&search.actors);
    strings_free(&search.accounts);
    strings_free(&search.users);
    free(search.format);
    return status;
}
