#include "cli/slurm/limit_words.h"

#include <string.h>

#include "base/text.h"

/* A * stands for the resource. With a resource that has no word of its own, "Limit" is dropped. */
static const struct form {
    const char *attribute;
    const char *of_account;
    const char *of_qos;
} forms[] = {
    {"grp_jobs", "AssocGrpJobsLimit", "QOSGrpJobsLimit"},
    {"grp_submit_jobs", "AssocGrpSubmitJobsLimit", "QOSGrpSubmitJobsLimit"},
    {"grp_wall", "AssocGrpWallLimit", "QOSGrpWallLimit"},
    {"grp_tres", "AssocGrp*Limit", "QOSGrp*Limit"},
    {"grp_tres_mins", "AssocGrp*MinutesLimit", "QOSGrp*MinutesLimit"},
    {"grp_tres_run_mins", "AssocGrp*RunMinutesLimit", "QOSGrp*RunMinutesLimit"},
    {"max_jobs", "AssocMaxJobsLimit", "QOSMaxJobsPerUserLimit"},
    {"max_jobs_per_user", NULL, "QOSMaxJobsPerUserLimit"},
    {"max_jobs_per_account", NULL, "MaxJobsPerAccount"},
    {"max_submit_jobs", "AssocMaxSubmitJobLimit", "QOSMaxSubmitJobPerUserLimit"},
    {"max_submit_jobs_per_user", NULL, "QOSMaxSubmitJobPerUserLimit"},
    {"max_submit_jobs_per_account", NULL, "MaxSubmitJobsPerAccount"},
    {"max_wall", "AssocMaxWallDurationPerJobLimit", "QOSMaxWallDurationPerJobLimit"},
    {"max_tres", "AssocMax*PerJobLimit", "QOSMax*PerJobLimit"},
    {"max_tres_per_node", "AssocMax*PerNode", "QOSMax*PerNode"},
    {"max_tres_mins", "AssocMax*MinutesPerJobLimit", "QOSMax*MinutesPerJobLimit"},
    {"max_tres_per_user", NULL, "QOSMax*PerUserLimit"},
    {"max_tres_per_account", NULL, "Max*PerAccount"},
    {"min_tres", NULL, "QOSMin*NotSatisfied"},
};

static const struct kind {
    const char *resource;
    const char *word;
    bool says_limit;
} kinds[] = {
    {"ncpus", "Cpu", true}, {"nodect", "Node", true}, {"mem", "Mem", true},
    {"billing", "Billing"}, {NULL, "GRES"},
};

static void add_form(const char *form, const char *resource, struct buf *out)
{
    const struct kind *kind = kinds;
    const char *star = strchr(form, '*');
    if (!star) {
        buf_add_text(out, form);
        return;
    }
    while (kind->resource && !text_equal(kind->resource, resource))
        kind++;
    const char *limit = kind->says_limit ? NULL : strstr(star, "Limit");
    bool capitals =
        text_equal(resource, "ncpus") && strstr(form, "Grp*") && strstr(form, "Minutes");
    buf_add(out, form, (size_t)(star - form));
    buf_add_text(out, capitals ? "CPU" : kind->word);
    buf_add(out, star + 1, limit ? (size_t)(limit - star - 1) : strlen(star + 1));
}

/* The limits of queues and the server have no like in Slurm, so they get its most general words. */
void limit_word_format(const char *limit, struct buf *out)
{
    struct strings parts = {0};
    strings_split(&parts, text_or(limit, ""), ".");
    const char *attribute = parts.count > 1 ? parts.items[1] : NULL;
    const char *resource = parts.count > 2 ? parts.items[2] : NULL;
    bool of_qos = attribute && text_equal(parts.items[0], "qos");
    const char *form = resource ? "AssociationResourceLimit" : "AssociationJobLimit";
    for (const struct form *row = forms; row < forms + COUNT_OF(forms); row++)
        if (text_equal(row->attribute, attribute))
            form = text_or(of_qos ? row->of_qos : row->of_account, form);
    add_form(form, resource, out);
    strings_free(&parts);
}
