#include "cli/slurm/sacct_filters.h"

#include <grp.h>
#include <strings.h>

#include "base/units.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/names.h"
#include "cli/slurm/sacct_values.h"

bool sacct_add_groups(void *gids, const char *value, struct error *err)
{
    struct strings names = {0};
    strings_split(&names, *value ? value : ",", ",");
    bool ok = true;
    VEC_EACH (name, &names) {
        const struct group *group = getgrnam(*name);
        int64_t gid = group ? group->gr_gid : UNSET;
        if (group || number_parse(*name, &gid))
            *VEC_ADD((struct ints *)gids) = gid;
        else
            ok = FAIL(err, ERR_BAD_VALUE, "Invalid group id: %.80s", *name);
    }
    strings_free(&names);
    return ok;
}

bool sacct_set_bounds(void *bounds, const char *value, struct error *err)
{
    struct bounds *range = bounds;
    const char *c = value;
    range->given = number_scan(&c, &range->least);
    range->most = range->least;
    return (range->given && (!*c || (*c == '-' && number_parse(c + 1, &range->most))) &&
            range->most >= range->least) ||
           FAIL(err, ERR_BAD_VALUE, "'%.80s' is not a number, or a range such as 2-8", value);
}

static bool is_within(struct bounds bounds, int64_t number)
{
    return !bounds.given || (number >= bounds.least && number <= bounds.most);
}

static bool has_limit(const struct sacct_filters *filters, int64_t limit)
{
    int64_t most = filters->most_limit ? filters->most_limit : filters->least_limit;
    return !most || (limit && limit >= filters->least_limit && limit <= most);
}

static bool has_constraints(const struct strings *wanted, const struct job *job)
{
    struct strings named = {0};
    bool all = true;
    strings_split(&named, wanted->count ? text_or(job->demand.constraint, "") : "", "&|()[],* ");
    VEC_EACH (feature, wanted)
        all = all && strings_contain(&named, *feature);
    strings_free(&named);
    return all;
}

static bool has_reason(const struct strings *reasons, const struct row *row)
{
    struct buf own = {0};
    bool found = reasons->count == 0;
    if (!found)
        sacct_reason(row, &own);
    VEC_EACH (reason, reasons)
        found = found || strcasecmp(*reason, buf_text(&own)) == 0;
    buf_free(&own);
    return found;
}

bool sacct_filters_pass(const struct sacct_filters *filters, const struct row *row)
{
    return (!filters->gids.count || uids_contain(&filters->gids, job_gid(row))) &&
           is_within(filters->cpus, job_cpus(row)) && is_within(filters->nodes, job_nodes(row)) &&
           has_limit(filters, row->job->walltime) &&
           has_constraints(&filters->constraints, row->job) && has_reason(&filters->reasons, row);
}

void sacct_filters_free(struct sacct_filters *filters)
{
    VEC_FREE(&filters->gids);
    strings_free(&filters->constraints);
    strings_free(&filters->reasons);
}
