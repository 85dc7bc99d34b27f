#include "model/account_query.h"

static const char *const topic_words[] = {"accounts", "associations", "users",
                                          "qos",      "usage",        NULL};

static const struct attr query_attrs[] = {
    {ATTR(struct account_query, 1, topic, ENUM), .words = topic_words},
    {ATTR(struct account_query, 2, after, TEXT)},
    {ATTR(struct account_query, 3, users, STRINGS)},
    {ATTR(struct account_query, 4, with_usage, BOOL)},
    {ATTR(struct account_query, 5, since, TIME)},
    {ATTR(struct account_query, 6, until, TIME)},
};
const struct schema account_query_schema = SCHEMA("query", struct account_query, query_attrs);

static const struct attr page_attrs[] = {
    {ATTR(struct account_page, 1, accounts, OBJECTS), .schema = &account_schema},
    {ATTR(struct account_page, 2, users, OBJECTS), .schema = &user_schema},
    {ATTR(struct account_page, 3, qos, OBJECTS), .schema = &qos_schema},
    {ATTR(struct account_page, 4, usage, OBJECTS), .schema = &usage_row_schema},
    {ATTR(struct account_page, 5, next, TEXT)},
};
const struct schema account_page_schema = SCHEMA("page", struct account_page, page_attrs);

void account_query_range(const struct account_query *query, struct buf *after, struct buf *before)
{
    if (query->after)
        buf_add_text(after, query->after);
    else
        usage_name_at(query->since, after);
    usage_name_at(query->until ? query->until : INT64_MAX, before);
}
