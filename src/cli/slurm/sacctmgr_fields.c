/* The fields of sacctmgr show. */

#include <string.h>

#include "cli/slurm/sacctmgr.h"

/* A name that is cut short means the first that it fits. */
// clang-format off
const struct sheet_field sacctmgr_fields[] = {
    {"Account", 10, "Acct Accounts"}, {"Admin", 9, "AdminLevel"}, {"Cluster", 10, "Clusters"},
    {"Coord Accounts", 20, "Coordinators"}, {"ControlHost", 15}, {"ControlPort", 12},
    {"Def Acct", 10, "DefaultAccount"}, {"Def QOS", 9, "DefaultQOS"}, {"Descr", 20, "Description"},
    {"Def WCKey", 10, "DefaultWCKey"}, {"Share", 9, "Fairshare Shares"}, {"Flags", 40},
    {"GraceTime", 10}, {"GrpJobs", 7}, {"GrpTRES", 13}, {"GrpTRESMins", 13},
    {"GrpTRESRunMins", 13}, {"GrpSubmit", 9, "GrpSubmitJobs"}, {"GrpWall", 11}, {"GrpCPUs", 8},
    {"GrpMem", 7, "GrpMemory"}, {"GrpNodes", 8}, {"GrpCPUMins", 11}, {"GrpCPURunMins", 13},
    {"ID", 6}, {"MaxJobs", 7}, {"MaxJobsPU", 9, "MaxJobsPerUser"},
    {"MaxJobsPA", 9, "MaxJobsPerAccount"}, {"MaxSubmit", 9, "MaxSubmitJobs"},
    {"MaxSubmitPU", 11, "MaxSubmitJobsPerUser MaxSubmitJobsPU"},
    {"MaxSubmitPA", 11, "MaxSubmitJobsPerAccount MaxSubmitJobsPA"},
    {"MaxTRES", 13, "MaxTRESPerJob"}, {"MaxTRESPerNode", 14},
    {"MaxTRESMins", 13, "MaxTRESMinsPerJob"}, {"MaxTRESPU", 13, "MaxTRESPerUser"},
    {"MaxTRESPA", 13, "MaxTRESPerAccount"}, {"MaxWall", 11, "MaxWallDurationPerJob"},
    {"MaxCPUs", 8, "MaxCPUsPerJob"}, {"MaxNodes", 8, "MaxNodesPerJob"},
    {"MaxCPUMins", 11, "MaxCPUMinsPerJob"}, {"MaxCPUsPU", 9, "MaxCPUsPerUser"},
    {"MaxNodesPU", 10, "MaxNodesPerUser"}, {"MinTRES", 13, "MinTRESPerJob"},
    {"MinCPUs", 8, "MinCPUsPerJob"}, {"Name", 10}, {"Org", 20, "Organization"},
    {"Partition", 10}, {"ParentName", 10}, {"Priority", 10}, {"Preempt", 10}, {"PreemptMode", 11},
    {"PreemptExemptTime", 19}, {"QOS", 20, "QosLevel"}, {"RPC", 5}, {"Type", 8},
    {"User", 10, "Users"}, {"UsageFactor", 11}, {"UsageThres", 10, "UsageThreshold"},
    {"GrpJobsAccrue", 13}, {"MaxJobsAccrue", 13},
    {"MaxJobsAccruePU", 15, "MaxJobsAccruePerUser"},
    {"MaxJobsAccruePA", 15, "MaxJobsAccruePerAccount"}, {"MinPrioThres", 12, "MinPrioThreshold"},
    {"LimitFactor", 11}, {"Par ID", 6, "ParentID"}, {"LFT", 6}, {"RGT", 6}, {"WCKeys", 10},
    {"Class", 9, "Classification"}, {"Federation", 10}, {"Features", 20}, {"FedState", 12}, {0},
};
// clang-format on

void sacctmgr_describe_fields(struct entries *entries)
{
    static const char blank[] = "Partition UsageThres GrpJobsAccrue MaxJobsAccrue MaxJobsAccruePU "
                                "MaxJobsAccruePA MinPrioThres LimitFactor ParentID LFT RGT WCKeys "
                                "DefaultWCKey Class Federation Features FedState";
    struct buf names[2] = {0};
    for (const struct sheet_field *field = sacctmgr_fields; field->title; field++) {
        const char *name = strchr(field->title, ' ') ? field->aliases : field->title;
        bool is_blank = words_have(blank, name, false);
        buf_separate(&names[is_blank], ", ");
        buf_add_text(&names[is_blank], name);
    }
    entries_add(entries, names[0].data, "as the settings of those names; only a QoS has an ID",
                WORKS);
    entries_add(entries, names[1].data, "always blank: Berth keeps none of them", HAS_NO_EFFECT);
    buf_free(&names[0]);
    buf_free(&names[1]);
}
