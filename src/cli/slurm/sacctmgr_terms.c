#include "cli/slurm/sacctmgr_terms.h"

#include <stdlib.h>
#include <strings.h>

#include "cli/slurm/sacct_sheet.h"

#define BOTH (OF_ASSOCIATION | OF_QOS)

const struct term terms[] = {
    {"Description", "Descr", OF_ACCOUNT | OF_QOS, FORM_WORDS, "description", "Descr",
     .help = "free text"},
    {"Organization", "Org", OF_ACCOUNT, FORM_WORDS, "organization", "Org", .help = "free text"},
    {"Parent", NULL, OF_ACCOUNT, FORM_WORDS, "parent", .help = "the account that it lies beneath"},
    {"DefaultAccount", NULL, OF_USER, FORM_WORDS, "default_account", "Def Acct",
     .help = "the account of a job that names none"},
    {"AdminLevel", NULL, OF_USER, FORM_ADMIN, "admin_level", "Admin",
     .help = "None, Operator or Administrator"},
    {"DefaultQOS", NULL, OF_ASSOCIATION, FORM_WORDS, "default_qos", "Def QOS",
     .help = "the QoS of a job that names none"},
    {"Fairshare", "Shares Share", OF_ASSOCIATION, FORM_SHARES, "shares", "Share",
     .help = "its shares, or parent"},
    {"Flags", NULL, OF_QOS, FORM_FLAGS, "flags", "Flags",
     .help = "DenyOnLimit, OverPartQOS and NoDecay"},
    {"GraceTime", NULL, OF_QOS, FORM_SECONDS, "preempt_grace", "GraceTime",
     .help = "seconds of notice before its jobs are preempted"},
    {"GrpTRESMins", NULL, BOTH, FORM_TRES, "grp_tres_mins", "GrpTRESMins",
     .help = "a budget for all its jobs, which decays"},
    {"GrpTRESRunMins", NULL, BOTH, FORM_TRES, "grp_tres_run_mins", "GrpTRESRunMins",
     .help = "the most that its running jobs may have left to use"},
    {"GrpTRES", NULL, BOTH, FORM_TRES, "grp_tres", "GrpTRES",
     .help = "the most that its running jobs may hold"},
    {"GrpJobs", NULL, BOTH, FORM_COUNT, "grp_jobs", "GrpJobs", .help = "the most jobs running"},
    {"GrpSubmitJobs", NULL, BOTH, FORM_COUNT, "grp_submit_jobs", "GrpSubmit",
     .help = "the most jobs running or waiting"},
    {"GrpWall", NULL, BOTH, FORM_MINUTES, "grp_wall", "GrpWall",
     .help = "a budget of run time, which decays"},
    {"MaxTRESMinsPerJob", NULL, BOTH, FORM_TRES, "max_tres_mins", "MaxTRESMins",
     .help = "the most that one job may use"},
    {"MaxTRESPerJob", "MaxTRES", BOTH, FORM_TRES, "max_tres", "MaxTRES",
     .help = "the most that one job may hold"},
    {"MaxTRESPerNode", NULL, BOTH, FORM_TRES, "max_tres_per_node", "MaxTRESPerNode",
     .help = "the same on one node"},
    {"MaxJobs", NULL, OF_ASSOCIATION, FORM_COUNT, "max_jobs", "MaxJobs",
     .help = "the most jobs running, for each user beneath it"},
    {"MaxJobsPerUser", "MaxJobsPU MaxJobs", OF_QOS, FORM_COUNT, "max_jobs_per_user", "MaxJobsPU",
     .help = "the most jobs running, for each user"},
    {"MaxJobsPerAccount", "MaxJobsPA", OF_QOS, FORM_COUNT, "max_jobs_per_account", "MaxJobsPA",
     .help = "the same for each account"},
    {"MaxSubmitJobs", NULL, OF_ASSOCIATION, FORM_COUNT, "max_submit_jobs", "MaxSubmit",
     .help = "the most jobs running or waiting, for each user beneath it"},
    {"MaxSubmitJobsPerUser", "MaxSubmitJobsPU MaxSubmitPU MaxSubmitJobs", OF_QOS, FORM_COUNT,
     "max_submit_jobs_per_user", "MaxSubmitPU",
     .help = "the most jobs running or waiting, for each user"},
    {"MaxSubmitJobsPerAccount", "MaxSubmitJobsPA MaxSubmitPA", OF_QOS, FORM_COUNT,
     "max_submit_jobs_per_account", "MaxSubmitPA", .help = "the same for each account"},
    {"MaxTRESPerUser", "MaxTRESPU", OF_QOS, FORM_TRES, "max_tres_per_user", "MaxTRESPU",
     .help = "the most that one user's jobs may hold"},
    {"MaxTRESPerAccount", "MaxTRESPA", OF_QOS, FORM_TRES, "max_tres_per_account", "MaxTRESPA",
     .help = "the same for one account's"},
    {"MaxWallDurationPerJob", NULL, BOTH, FORM_MINUTES, "max_wall", "MaxWall",
     .help = "the longest time limit"},
    {"MinTRESPerJob", NULL, OF_QOS, FORM_TRES, "min_tres", "MinTRES",
     .help = "the least that a job may ask for"},
    {"Preempt", NULL, OF_QOS, FORM_LIST, "preempt", "Preempt",
     .help = "the QoS whose jobs it may preempt"},
    {"PreemptMode", NULL, OF_QOS, FORM_MODE, "preempt_order", "PreemptMode",
     .help = "how its jobs make room, as for a partition"},
    {"PreemptExemptTime", NULL, OF_QOS, FORM_SPAN, "preempt_exempt_time", "PreemptExemptTime",
     .help = "how long its jobs run before they can be preempted"},
    {"Priority", NULL, BOTH, FORM_COUNT, "priority", "Priority", .help = "raises its jobs'"},
    {"QOS", "QosLevel", OF_ASSOCIATION, FORM_LIST, "qos", "QOS",
     .help = "those that it may use; also with += and -="},
    {"UsageFactor", NULL, OF_QOS, FORM_FACTOR, "usage_factor", "UsageFactor",
     .help = "multiplies what its jobs are charged"},
    {"RawUsage", NULL, BOTH, FORM_WORDS, "raw_usage", .help = "sets its usage, as a rule to 0"},

    {"GrpCPUs", NULL, BOTH, FORM_ONE_TRES, "grp_tres.ncpus", "GrpCPUs", .help = "cpu in GrpTRES"},
    {"GrpMemory", NULL, BOTH, FORM_ONE_TRES, "grp_tres.mem", "GrpMem", .help = "mem in GrpTRES"},
    {"GrpNodes", NULL, BOTH, FORM_ONE_TRES, "grp_tres.nodect", "GrpNodes",
     .help = "node in GrpTRES"},
    {"GrpCPUMins", NULL, BOTH, FORM_ONE_TRES, "grp_tres_mins.ncpus", "GrpCPUMins",
     .help = "cpu in GrpTRESMins"},
    {"GrpCPURunMins", NULL, BOTH, FORM_ONE_TRES, "grp_tres_run_mins.ncpus", "GrpCPURunMins",
     .help = "cpu in GrpTRESRunMins"},
    {"MaxCPUsPerJob", NULL, BOTH, FORM_ONE_TRES, "max_tres.ncpus", "MaxCPUs",
     .help = "cpu in MaxTRESPerJob"},
    {"MaxNodesPerJob", NULL, BOTH, FORM_ONE_TRES, "max_tres.nodect", "MaxNodes",
     .help = "node in MaxTRESPerJob"},
    {"MaxCPUMinsPerJob", NULL, BOTH, FORM_ONE_TRES, "max_tres_mins.ncpus", "MaxCPUMins",
     .help = "cpu in MaxTRESMinsPerJob"},
    {"MaxCPUsPerUser", "MaxCPUsPU", OF_QOS, FORM_ONE_TRES, "max_tres_per_user.ncpus", "MaxCPUsPU",
     .help = "cpu in MaxTRESPerUser"},
    {"MaxNodesPerUser", "MaxNodesPU", OF_QOS, FORM_ONE_TRES, "max_tres_per_user.nodect",
     "MaxNodesPU", .help = "node in MaxTRESPerUser"},
    {"MinCPUsPerJob", NULL, OF_QOS, FORM_ONE_TRES, "min_tres.ncpus", "MinCPUs",
     .help = "cpu in MinTRESPerJob"},

    {"GrpJobsAccrue", NULL, BOTH, FORM_NO_EFFECT,
     .help = "age brings no points, so there is nothing to accrue"},
    {"MaxJobsAccrue",
     "MaxJobsAccruePerUser MaxJobsAccruePU MaxJobsAccruePerAccount MaxJobsAccruePA", BOTH,
     FORM_NO_EFFECT, .help = "age brings no points, so there is nothing to accrue"},
    {"MinPrioThreshold", NULL, BOTH, FORM_NO_EFFECT,
     .help = "the scheduler's backfill_depth says how many jobs get a reserved start"},
    {"DefaultWCKey", NULL, OF_USER, FORM_NO_EFFECT, .help = "a job has only the key that it gives"},
    {"WCKeys", NULL, OF_USER, FORM_NO_EFFECT, .help = "a job may give any key"},
    {"Classification", NULL, OF_ASSOCIATION, FORM_NO_EFFECT, .help = "there is one cluster"},
    {"Partition", "Partitions", OF_ASSOCIATION, FORM_REFUSED,
     .help = "give the partition a QOS, or AllowAccounts"},
    {"NewName", NULL, OF_USER, FORM_REFUSED, .help = "add the new name, and delete the old"},
    {"UsageThreshold", NULL, OF_QOS, FORM_REFUSED, .help = "bound usage with GrpTRESMins"},
    {"LimitFactor", NULL, OF_QOS, FORM_REFUSED, .help = "set the QoS's own limits"},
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
