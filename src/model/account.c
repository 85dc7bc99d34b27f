#include "model/account.h"

#include <ctype.h>
#include <string.h>

#include "base/limits.h"

enum { LONGEST_NOTE = 1024 };

static const char *const admin_words[] = {"none", "operator", "manager", NULL};

static const struct attr fair_share_attrs[] = {
    {ATTR(struct fair_share, 1, raw_usage, INT)},
    {ATTR(struct fair_share, 2, norm_shares, INT)},
    {ATTR(struct fair_share, 3, norm_usage, INT)},
    {ATTR(struct fair_share, 4, effective_usage, INT)},
    {ATTR(struct fair_share, 5, level, INT), .initial = UNSET},
    {ATTR(struct fair_share, 6, factor, INT)},
};
static const struct schema fair_share_schema =
    SCHEMA("fair share", struct fair_share, fair_share_attrs);

static const struct attr load_attrs[] = {
    {ATTR(struct load, 1, jobs, INT)},
    {ATTR(struct load, 2, submitted, INT)},
    {ATTR(struct load, 3, tres, OBJECTS), .schema = &figure_schema},
    {ATTR(struct load, 4, run_seconds, OBJECTS), .schema = &figure_schema},
    {ATTR(struct load, 5, used_seconds, OBJECTS), .schema = &figure_schema},
};
const struct schema load_schema = SCHEMA("load", struct load, load_attrs);

/* A coordinator is the owner of what lies beneath. */
#define ACCOUNT(number, field, kind) ATTR(struct account_def, number, field, kind)
#define COORDINATED(number, field, kind) ACCOUNT(number, field, kind), .setter = ROLE_OWNER

static const struct attr account_attrs[] = {
    {ACCOUNT(1, name, TEXT)},
    {COORDINATED(2, parent, TEXT), .max = CONFIG_NAME_LIMIT},
    {COORDINATED(3, description, TEXT), .max = LONGEST_NOTE},
    {COORDINATED(4, organization, TEXT), .max = LONGEST_NOTE},
    {COORDINATED(5, coordinators, STRINGS)},
    {COORDINATED(6, shares, INT), .initial = 1, .max = UINT32_MAX},
    {COORDINATED(7, shares_of_parent, BOOL)},
    {ACCOUNT(8, priority, INT), .setter = ROLE_OPERATOR, .initial = UNSET, .max = UINT32_MAX},
    {COORDINATED(9, qos, STRINGS)},
    {COORDINATED(10, default_qos, TEXT), .max = CONFIG_NAME_LIMIT},
    CAP_ROWS(struct account_def, ROLE_OWNER, ""),
    {ACCOUNT(11, usable_qos, STRINGS), .flags = ATTR_DERIVED},
    {ACCOUNT(12, fair_share, OBJECT), .flags = ATTR_DERIVED, .schema = &fair_share_schema},
    {ACCOUNT(13, load, OBJECT), .flags = ATTR_DERIVED, .schema = &load_schema},
};
const struct schema account_schema = SCHEMA("account", struct account_def, account_attrs);

static const struct attr user_attrs[] = {
    {ATTR(struct user_def, 1, name, TEXT)},
    {ATTR(struct user_def, 2, default_account, TEXT), .setter = ROLE_OWNER,
     .max = CONFIG_NAME_LIMIT},
    {ATTR(struct user_def, 3, admin_level, ENUM), .setter = ROLE_MANAGER, .words = admin_words},
};
const struct schema user_schema = SCHEMA("user", struct user_def, user_attrs);

static const struct attr factors_attrs[] = {
    {ATTR(struct factors, 1, total, INT), .min = INT64_MIN},
    {ATTR(struct factors, 2, fair_share, INT)},
    {ATTR(struct factors, 3, qos, INT)},
    {ATTR(struct factors, 4, account, INT)},
    {ATTR(struct factors, 5, fair_share_factor, INT)},
    {ATTR(struct factors, 6, qos_factor, INT)},
};
const struct schema factors_schema = SCHEMA("factors", struct factors, factors_attrs);

char *association_name(const char *account, const char *user)
{
    struct buf name = {0};
    buf_add_text(&name, account);
    buf_add_char(&name, '/');
    buf_add_text(&name, user);
    return buf_take(&name);
}

const char *association_user(const char *name)
{
    const char *slash = strchr(name, '/');
    return slash ? slash + 1 : NULL;
}

bool account_name_is_valid(const char *name)
{
    const char *c = name;
    while (isalnum((unsigned char)*c) || (*c && strchr("_-.@$", *c)))
        c++;
    return !*c && c > name && c - name <= CONFIG_NAME_LIMIT && *name != '-';
}
