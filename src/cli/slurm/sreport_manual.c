/* What is said of sreport. */

#include "cli/slurm/commands.h"
#include "cli/slurm/sreport.h"

static const struct entry fields[] = {
    {"Cluster, Account, Login, Proper, Wckey", "whose the row is; Proper is the user's full name"},
    {"TresName, TresCount", "the resource, and how much of it the cluster has"},
    {"Used, Allocated", "what jobs held"},
    {"Idle, Reported", "the rest, and the whole"},
    {"Down, PlannedDown, Planned, OverCommitted",
     "always 0: past states of nodes are not kept, so that time is Idle", HAS_NO_EFFECT},
    {"Energy", "always 0: it is not measured", HAS_NO_EFFECT},
    {0},
};

static const struct entry variables[] = {
    {"SREPORT_CLUSTER", "there is one cluster", HAS_NO_EFFECT},
    {0},
};

static const struct topic topics[] = {
    {"Reports", .list = sreport_describe_reports},
    {"Conditions", .list = sreport_describe_conditions},
    {"Fields", "Format= takes NAME[%[-]WIDTH] between commas.", fields},
    {"Other variables", .rows = variables},
    {0},
};

static const char *const differences[] = {
    "Usage is current, since it is added up as jobs run and not once an hour.",
    "A period that starts today ends at the next midnight, where Slurm's would be empty.",
    "Reported goes by the nodes that there are now, since past ones are not kept.",
    "A reservation's idle time is charged to nobody.",
    "The job reports go back only as far as job_history_duration, since they read each job.",
    NULL,
};

const struct manual sreport_manual = {
    .usage = "cluster Utilization|AccountUtilizationByUser [CONDITION...]\n"
             "cluster UserUtilizationByAccount [CONDITION...]\n"
             "user TopUsage [CONDITION...]\n"
             "job SizesByAccount|SizesByWckey [CONDITION...]",
    .about = "Reports usage: yesterday's, unless start= and end= give another period.\n"
             "With no report named, it reads one from each line of its input.",
    .example = "sreport -t hours user TopUsage start=now-7days end=now\n"
               "sreport -T gres/gpu cluster AccountUtilizationByUser tree\n"
               "sreport job SizesByAccount FlatView Grouping=16,128",
    .options = &sreport_options,
    .common = "noheader parsable parsable2 t tres",
    .topics = topics,
    .differences = differences,
};
