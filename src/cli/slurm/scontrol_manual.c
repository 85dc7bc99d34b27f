/* What is said of scontrol. */

#include "cli/slurm/commands.h"
#include "cli/slurm/scontrol.h"
#include "cli/slurm/tables.h"

#define PASTED "A refused key is still taken with the value that 'show' gives it."

static const struct entry variables[] = {TIME_FORMAT_ENTRY, {0}};

static const struct topic topics[] = {
    {"Commands", "JOBS is ids between commas or spaces, or JobName=NAME.",
     .list = describe_subcommands},
    {"Things to show", .list = describe_subjects},
    {"Keys of a job", PASTED, .list = describe_job_keys},
    {"Keys of a node", "NodeName takes a host list, or ALL.", .list = describe_node_keys},
    {"Keys of a partition", PASTED, .list = describe_partition_keys},
    {"Keys of a reservation", .list = describe_reservation_keys},
    {"Other variables", .rows = variables},
    {0},
};

static const char *const differences[] = {
    "Every change is stored, so none is lost at a restart or a reconfigure.",
    "A requeued job may start at once, and keeps its SubmitTime: there is no credential to wait "
    "out, and it keeps its place in line.",
    "A running job cannot give up its first node, or one where a step runs, so that no work is "
    "ended unasked. It cannot grow.",
    "Under PreemptMode=REQUEUE a --no-requeue job is spared, since a job is deleted only where the "
    "site asked for that. REQUEUE,CANCEL cancels it, as Slurm does.",
    "GANG is accepted beside SUSPEND, and jobs never take turns, since a suspended job resumes "
    "without it.",
    "A job may preempt others to get beneath a limit of its account, where Slurm lets it wait.",
    "No access list of a partition keeps out root on the server's host, whose repairs must work.",
    "show job has PreemptEligibleTime only if an exempt time holds, or the job has made room: "
    "otherwise it would just repeat StartTime.",
    "show leaves out LastSchedEval, Scheduler, LastBusyTime, Port, SrunHost and power readings, "
    "and the Sid is 0, since Berth keeps none of them. It adds SystemComment and NoEffect.",
    "StdOut, StdErr and StdIn have every pattern filled in, so that they name the real file.",
    "show config has only the settings that mean something here. KillWait is the default "
    "partition's, and PreemptType names both ways, since both hold.",
    "show hostnames fails on a bad or missing list, since a job should not go on with no hosts. "
    "With none given, SLURM_JOB_NODELIST will do as well as SLURM_NODELIST.",
    "listpids gives no task numbers, and lists every node's processes where several share a host: "
    "it reads only /proc.",
    "cancel_reboot fails if no such node waits to reboot, since one that has begun cannot be "
    "stopped.",
    NULL,
};

const struct manual scontrol_manual = {
    .usage = "show job|step|node|partition|reservation|config [NAME]\n"
             "show hostnames|hostlist [HOSTS]\n"
             "hold|release|requeue|suspend|resume|top JOBS\n"
             "update JobId=|NodeName=|PartitionName=... KEY=VALUE...\n"
             "create|delete PartitionName=|ReservationName=...\n"
             "reboot|cancel_reboot HOSTS\n"
             "[OPTION...] [COMMAND]",
    .about = "Shows or changes jobs, nodes, partitions and reservations.\n"
             "With no command, it reads one from each line of its input. Commands and keys may be "
             "shortened, and are in any case. The settings are those that qmgr shows.",
    .example = "scontrol update NodeName=node3 State=DRAIN Reason='bad disk'\n"
               "scontrol update JobId=12 TimeLimit+=30\n"
               "scontrol update PartitionName=gpu Nodes+=node9 AllowAccounts=physics",
    .options = &scontrol_options,
    .common = "details json oneliner quiet",
    .topics = topics,
    .differences = differences,
};
