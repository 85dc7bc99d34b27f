#include "cli/shared/account_usage.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/tree.h"

static bool is_among(const struct strings *names, const char *name)
{
    return !names->count || (name && strings_contain(names, name));
}

/* Whatever is not in the tree lies beneath its root. */
static bool is_chosen(const struct usage_choice *choice, const struct directory *directory,
                      const struct usage_row *row)
{
    const struct strings *accounts = &choice->accounts;
    bool within =
        is_among(accounts, row->account) || strings_contain(accounts, ROOT_ACCOUNT) ||
        directory_is_within(directory, directory_account(directory, row->account), accounts);
    return within && is_among(&choice->queues, row->queue) && is_among(&choice->qos, row->qos);
}

bool usage_read(struct usage_choice *choice, struct directory *directory)
{
    struct usage_rows *rows = &directory->all.usage;
    size_t kept = 0;
    choice->since -= choice->since % USAGE_PERIOD;
    choice->until += (USAGE_PERIOD - choice->until % USAGE_PERIOD) % USAGE_PERIOD;
    struct account_query query = {.since = choice->since, .until = choice->until};
    bool ok = directory_read(directory, TOPIC_BIT(TOPIC_ACCOUNTS) | TOPIC_BIT(TOPIC_USAGE), &query);
    VEC_EACH (row, rows) {
        if (is_among(&choice->users, row->user) && is_chosen(choice, directory, row))
            rows->items[kept++] = *row;
        else
            object_free(&usage_row_schema, row);
    }
    rows->count = kept;
    return ok;
}

void usage_choice_free(struct usage_choice *choice)
{
    strings_free(&choice->accounts);
    strings_free(&choice->users);
    strings_free(&choice->queues);
    strings_free(&choice->qos);
}

static int64_t period_start(int64_t when, unsigned by)
{
    struct tm day;
    if (!(by & BY_PERIOD) || by & BY_HOUR)
        return by & BY_HOUR ? when : 0;
    localtime_r(&(time_t){when}, &day);
    int date = by & BY_DAY ? day.tm_mday : by & BY_WEEK ? day.tm_mday - (day.tm_wday + 6) % 7 : 1;
    return mktime(&(struct tm){.tm_year = day.tm_year,
                               .tm_mon = by & BY_YEAR ? 0 : day.tm_mon,
                               .tm_mday = date,
                               .tm_isdst = -1});
}

static int compare_rows(const void *a, const void *b)
{
    const struct usage_row *left = a;
    const struct usage_row *right = b;
    const char *const pairs[][2] = {{left->account, right->account},
                                    {left->user, right->user},
                                    {left->queue, right->queue},
                                    {left->qos, right->qos}};
    int order = compare_ints(left->start, right->start);
    for (size_t i = 0; !order && i < COUNT_OF(pairs); i++)
        order = strcmp(text_or(pairs[i][0], ""), text_or(pairs[i][1], ""));
    return order;
}

void usage_add_up(struct usage_rows *rows, unsigned by)
{
    size_t kept = 0;
    VEC_EACH (row, rows) {
        char **labels[] = {&row->account, &row->user, &row->queue, &row->qos};
        row->start = period_start(row->start, by);
        for (size_t i = 0; i < COUNT_OF(labels); i++)
            if (!(by >> i & 1))
                text_set(labels[i], NULL);
    }
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    VEC_EACH (row, rows) {
        struct usage_row *sum = kept ? &rows->items[kept - 1] : NULL;
        if (!sum || compare_rows(sum, row) != 0) {
            rows->items[kept++] = *row;
            continue;
        }
        sum->runs += row->runs;
        VEC_EACH (figure, &row->seconds)
            figures_add(&sum->seconds, figure->name, figure->amount);
        object_free(&usage_row_schema, row);
    }
    rows->count = kept;
}
