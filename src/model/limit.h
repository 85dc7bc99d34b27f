/* Limits as an admin sets them: the caps of accounts and QoS, and the quotas of queues and the
 * server. sched/budget.h enforces both. */
#pragma once

#include "model/edit.h"

/* Numbers are UNSET where there is no limit. The lists take any numeric resource that is counted,
 * and `billing`: `grp_tres.ncpus = 8`. Those of minutes have a size as, say, gb for one minute. */
struct caps {
    /* For all its jobs together. */
    int64_t grp_jobs;
    int64_t grp_submit_jobs;
    int64_t grp_wall;
    struct resources grp_tres;
    struct resources grp_tres_mins;
    struct resources grp_tres_run_mins;
    /* For each association; in a QoS, for each user. */
    int64_t max_jobs;
    int64_t max_submit_jobs;
    /* For each job. */
    int64_t max_wall;
    struct resources max_tres;
    struct resources max_tres_per_node;
    struct resources max_tres_mins;
    /* Only in a QoS; an account has no rows for them, and they mean nothing there. */
    struct resources max_tres_per_user;
    struct resources max_tres_per_account;
    int64_t max_jobs_per_account;
    int64_t max_submit_jobs_per_account;
    struct resources min_tres;
};

#define CAP_COUNT(owner, number, field, suffix, role) \
    ATTR_AT(owner, number, #field suffix, caps.field, INT), .setter = (role), .initial = UNSET, \
                                                            .max = UINT32_MAX
#define CAP_TIME(owner, number, field, role) \
    ATTR_AT(owner, number, #field, caps.field, DURATION), .setter = (role), .initial = UNSET, \
                                                          .max = MOST_SECONDS
#define CAP_TRES(owner, number, field, role) \
    ATTR_AT(owner, number, #field, caps.field, RESOURCES), \
        .setter = (role), .schema = &resource_schema, .levels = RESOURCE_OF_POOL
// clang-format off
#define CAP_ROWS(owner, role, each) \
    {CAP_COUNT(owner, 100, grp_jobs, "", role)}, \
    {CAP_COUNT(owner, 101, grp_submit_jobs, "", role)}, \
    {CAP_TIME(owner, 102, grp_wall, role)}, \
    {CAP_TRES(owner, 103, grp_tres, role)}, \
    {CAP_TRES(owner, 104, grp_tres_mins, role)}, \
    {CAP_TRES(owner, 105, grp_tres_run_mins, role)}, \
    {CAP_COUNT(owner, 106, max_jobs, each, role)}, \
    {CAP_COUNT(owner, 107, max_submit_jobs, each, role)}, \
    {CAP_TIME(owner, 108, max_wall, role)}, \
    {CAP_TRES(owner, 109, max_tres, role)}, \
    {CAP_TRES(owner, 110, max_tres_per_node, role)}, \
    {CAP_TRES(owner, 111, max_tres_mins, role)}
// clang-format on

/* Which jobs a limit counts. */
enum counting { COUNTING_STARTED, COUNTING_UNFINISHED, COUNTING_WAITING };

/* The values are stored. */
enum quota_scope { QUOTA_ALL, QUOTA_USER, QUOTA_GROUP, QUOTA_PROJECT, QUOTA_SCOPES };

/* One of the attributes: max_run, max_queued_res, or an older one such as max_user_run. */
struct quota_kind {
    const char *name;
    bool of_resource;
    enum counting counting;
    bool is_soft;
    bool is_plain; /* its value is a bare amount, for each of `scope` */
    enum quota_scope scope;
};

/* One entry of such an attribute: max_run_res.ncpus = [u:ada=8]. */
struct quota {
    char *name;     /* of its kind */
    char *resource; /* NULL: it counts jobs */
    enum quota_scope scope;
    char *who; /* NULL: each that has no entry of its own */
    int64_t amount;
    char *text; /* the amount, as it is shown */
};

/* In the order that they are listed, so those of one attribute are together. */
struct quotas {
    VEC_FIELDS(struct quota);
};

/* A job that counts against a limit. */
struct holder {
    int64_t job;
    char *user;
    char *account;
    char *amount;
};

/* A limit that keeps a job waiting. The amounts are as they are shown. */
struct binding {
    char *word;  /* as in a job's `reason_limit` */
    char *owner; /* "account physics", "QoS low, for user ada", "queue workq" */
    char *limit;
    char *used; /* NULL if the limit is for one job, or hidden */
    char *asked;
    struct {
        VEC_FIELDS(struct holder);
    } holders;      /* the largest that the caller may see */
    int64_t others; /* how many more there are */
};

struct bindings {
    VEC_FIELDS(struct binding);
};

/* The project of a job that names none. */
#define DEFAULT_PROJECT "_pbs_project_default"

extern const struct schema quota_schema;
extern const struct schema binding_schema;

/* Of NAME or NAME.RESOURCE; NULL if it is some other attribute. */
const struct quota_kind *quota_kind_named(const char *name);
/* For an edit whose name is a quota's. After a failure the list may be half changed. */
bool quotas_edit(struct quotas *quotas, const struct edit *edit, const struct resource_defs *defs,
                 struct error *err);
/* "max_run_res.ncpus", and "[u:ada=8]". */
void quota_format_name(const struct quota *quota, struct buf *out);
void quota_format_value(const struct quota *quota, struct buf *out);

/* Whether running jobs have a total of it that can be limited and priced. */
bool limit_check_resource(const struct resource_def *def, struct error *err);
