#include "cli/slurm/sacctmgr_terms.h"

#include <stdlib.h>
#include <strings.h>

#include "cli/slurm/sacct_sheet.h"

#define BOTH (OF_ASSOCIATION | OF_QOS)

const struct term terms[] = {
    {"Description", "Descr", OF_ACCOUNT | OF_QOS, FORM_WORDS, "description", "Descr"},
    {"Organization", "Org", OF_ACCOUNT, FORM_WORDS, "organization", "Org"},
    {"Parent", NULL, OF_ACCOUNT, FORM_WORDS, "parent"},
    {"DefaultAccount", NULL, OF_USER, FORM_WORDS, "default_account", "Def Acct"},
    {"AdminLevel", NULL, OF_USER, FORM_ADMIN, "admin_level", "Admin"},
    {"DefaultQOS", NULL, OF_ASSOCIATION, FORM_WORDS, "default_qos", "Def QOS"},
    {"Fairshare", "Shares Share", OF_ASSOCIATION, FORM_SHARES, "shares", "Share"},
    {"Flags", NULL, OF_QOS, FORM_FLAGS, "flags", "Flags"},
    {"GraceTime", NULL, OF_QOS, FORM_SECONDS, "preempt_grace", "GraceTime"},
    {"GrpTRESMins", NULL, BOTH, FORM_TRES, "grp_tres_mins", "GrpTRESMins"},
    {"GrpTRESRunMins", NULL, BOTH, FORM_TRES, "grp_tres_run_mins", "GrpTRESRunMins"},
    {"GrpTRES", NULL, BOTH, FORM_TRES, "grp_tres", "GrpTRES"},
    {"GrpJobs", NULL, BOTH, FORM_COUNT, "grp_jobs", "GrpJobs"},
    {"GrpSubmitJobs", NULL, BOTH, FORM_COUNT, "grp_submit_jobs", "GrpSubmit"},
    {"GrpWall", NULL, BOTH, FORM_MINUTES, "grp_wall", "GrpWall"},
    {"MaxTRESMinsPerJob", NULL, BOTH, FORM_TRES, "max_tres_mins", "MaxTRESMins"},
    {"MaxTRESPerJob", "MaxTRES", BOTH, FORM_TRES, "max_tres", "MaxTRES"},
    {"MaxTRESPerNode", NULL, BOTH, FORM_TRES, "max_tres_per_node", "MaxTRESPerNode"},
    {"MaxJobs", NULL, OF_ASSOCIATION, FORM_COUNT, "max_jobs", "MaxJobs"},
    {"MaxJobsPerUser", "MaxJobsPU MaxJobs", OF_QOS, FORM_COUNT, "max_jobs_per_user", "MaxJobsPU"},
    {"MaxJobsPerAccount", "MaxJobsPA", OF_QOS, FORM_COUNT, "max_jobs_per_account", "MaxJobsPA"},
    {"MaxSubmitJobs", NULL, OF_ASSOCIATION, FORM_COUNT, "max_submit_jobs", "MaxSubmit"},
    {"MaxSubmitJobsPerUser", "MaxSubmitJobsPU MaxSubmitPU MaxSubmitJobs", OF_QOS, FORM_COUNT,
     "max_submit_jobs_per_user", "MaxSubmitPU"},
    {"MaxSubmitJobsPerAccount", "MaxSubmitJobsPA MaxSubmitPA", OF_QOS, FORM_COUNT,
     "max_submit_jobs_per_account", "MaxSubmitPA"},
    {"MaxTRESPerUser", "MaxTRESPU", OF_QOS, FORM_TRES, "max_tres_per_user", "MaxTRESPU"},
    {"MaxTRESPerAccount", "MaxTRESPA", OF_QOS, FORM_TRES, "max_tres_per_account", "MaxTRESPA"},
    {"MaxWallDurationPerJob", NULL, BOTH, FORM_MINUTES, "max_wall", "MaxWall"},
    {"MinTRESPerJob", NULL, OF_QOS, FORM_TRES, "min_tres", "MinTRES"},
    {"Preempt", NULL, OF_QOS, FORM_LIST, "preempt", "Preempt"},
    {"PreemptMode", NULL, OF_QOS, FORM_MODE, "preempt_order", "PreemptMode"},
    {"PreemptExemptTime", NULL, OF_QOS, FORM_SPAN, "preempt_exempt_time", "PreemptExemptTime"},
    {"Priority", NULL, BOTH, FORM_COUNT, "priority", "Priority"},
    {"QOS", "QosLevel", OF_ASSOCIATION, FORM_LIST, "qos", "QOS"},
    {"UsageFactor", NULL, OF_QOS, FORM_FACTOR, "usage_factor", "UsageFactor"},
    {"RawUsage", NULL, BOTH, FORM_WORDS, "raw_usage"},

    {"GrpCPUs", NULL, BOTH, FORM_ONE_TRES, "grp_tres.ncpus", "GrpCPUs"},
    {"GrpMemory", NULL, BOTH, FORM_ONE_TRES, "grp_tres.mem", "GrpMem"},
    {"GrpNodes", NULL, BOTH, FORM_ONE_TRES, "grp_tres.nodect", "GrpNodes"},
    {"GrpCPUMins", NULL, BOTH, FORM_ONE_TRES, "grp_tres_mins.ncpus", "GrpCPUMins"},
    {"GrpCPURunMins", NULL, BOTH, FORM_ONE_TRES, "grp_tres_run_mins.ncpus", "GrpCPURunMins"},
    {"MaxCPUsPerJob", NULL, BOTH, FORM_ONE_TRES, "max_tres.ncpus", "MaxCPUs"},
    {"MaxNodesPerJob", NULL, BOTH, FORM_ONE_TRES, "max_tres.nodect", "MaxNodes"},
    {"MaxCPUMinsPerJob", NULL, BOTH, FORM_ONE_TRES, "max_tres_mins.ncpus", "MaxCPUMins"},
    {"MaxCPUsPerUser", "MaxCPUsPU", OF_QOS, FORM_ONE_TRES, "max_tres_per_user.ncpus", "MaxCPUsPU"},
    {"MaxNodesPerUser", "MaxNodesPU", OF_QOS, FORM_ONE_TRES, "max_tres_per_user.nodect",
     "MaxNodesPU"},
    {"MinCPUsPerJob", NULL, OF_QOS, FORM_ONE_TRES, "min_tres.ncpus", "MinCPUs"},

    /* Jobs gain no priority by age, so there is nothing to accrue. */
    {"GrpJobsAccrue", NULL, BOTH, FORM_NO_EFFECT},
    {"MaxJobsAccrue",
     "MaxJobsAccruePerUser MaxJobsAccruePU MaxJobsAccruePerAccount MaxJobsAccruePA", BOTH,
     FORM_NO_EFFECT},
    {"MinPrioThreshold", NULL, BOTH, FORM_NO_EFFECT},
    {"DefaultWCKey", NULL, OF_USER, FORM_NO_EFFECT},
    {"WCKeys", NULL, OF_USER, FORM_NO_EFFECT},
    {"Classification", NULL, OF_ASSOCIATION, FORM_NO_EFFECT},
    {"Partition", "Partitions", OF_ASSOCIATION, FORM_REFUSED},
    {"NewName", NULL, OF_USER, FORM_REFUSED},
    {"UsageThreshold", NULL, OF_QOS, FORM_REFUSED},
    {"LimitFactor", NULL, OF_QOS, FORM_REFUSED},
    {0},
};

const struct term *term_find(const char *name, unsigned owners)
{
    for (int by_start = 0; by_start < 2; by_start++)
        for (const struct term *term = terms; term->name; term++)
            if (term->owners & owners && (words_have(term->name, name, by_start) ||
                                          words_have(term->aliases, name, by_start)))
                return term;
    return NULL;
}

void settings_list_free(struct settings_list *list)
{
    VEC_EACH (setting, list)
        free(setting->value);
    VEC_FREE(list);
}
