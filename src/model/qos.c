#include "model/qos.h"

static const char *const flag_words[] = {"deny_on_limit", "over_queue_qos", "no_decay", NULL};

#define QOS(number, field, kind) ATTR(struct qos, number, field, kind), .setter = ROLE_MANAGER

static const struct attr qos_attrs[] = {
    {ATTR(struct qos, 1, name, TEXT)},
    {ATTR(struct qos, 2, number, INT)},
    {QOS(3, description, TEXT), .max = 1024},
    {QOS(4, priority, INT), .max = UINT32_MAX},
    {QOS(5, preempt, STRINGS)},
    {QOS(6, preempt_order, TEXT)},
    {QOS(7, preempt_grace, DURATION), .initial = UNSET, .max = MOST_SECONDS},
    {QOS(8, preempt_exempt_time, DURATION), .initial = UNSET, .max = MOST_SECONDS},
    {QOS(9, usage_factor, TEXT)},
    {QOS(10, flags, FLAGS), .words = flag_words},
    CAP_ROWS(struct qos, ROLE_MANAGER, "_per_user"),
    {CAP_TRES(struct qos, 120, max_tres_per_user, ROLE_MANAGER)},
    {CAP_TRES(struct qos, 121, max_tres_per_account, ROLE_MANAGER)},
    {CAP_COUNT(struct qos, 122, max_jobs_per_account, "", ROLE_MANAGER)},
    {CAP_COUNT(struct qos, 123, max_submit_jobs_per_account, "", ROLE_MANAGER)},
    {CAP_TRES(struct qos, 124, min_tres, ROLE_MANAGER)},
    {ATTR(struct qos, 11, load, OBJECT), .flags = ATTR_DERIVED, .schema = &load_schema},
};
const struct schema qos_schema = SCHEMA("qos", struct qos, qos_attrs);

bool qos_usage_factor(const struct qos *qos, double *factor, struct error *err)
{
    return decimal_parse("usage_factor", text_or(qos->usage_factor, "1"), factor, err);
}
