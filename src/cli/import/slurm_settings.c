/* The settings of slurm.conf that are about the whole cluster, and those of cgroup.conf. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/import/slurm.h"
#include "cli/slurm/preempt_mode.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/times.h"

#define NO_LIMIT "0 UNLIMITED INFINITE NONE -1"

static void of_sched(struct import *import, const struct given *given)
{
    import_set(import, CONFIG_SCHED, NULL, given->rule->text, "%s", given->value);
}

static void span_of_sched(struct import *import, const struct given *given)
{
    int64_t seconds;
    if (span_parse(given->value, &seconds))
        import_set(import, CONFIG_SCHED, NULL, given->rule->text, "%" PRId64, seconds);
    else
        import_fault(import, "'%.80s' is not a time: give one such as 7-0 or 12:00:00",
                     given->value);
}

static void set_memory(struct import *import, const struct given *given, const char *attribute)
{
    struct buf size = {0};
    int64_t bytes;
    if (!memory_parse(given->value, MOST_MEM, &bytes)) {
        import_fault(import, "'%.80s' is not a number of megabytes", given->value);
        return;
    }
    size_format(bytes, &size);
    import_set(import, given->kind, given->names, attribute, "%s", size.data);
    buf_free(&size);
}

void slurm_mem_per_cpu(struct import *import, const struct given *given)
{
    set_memory(import, given, "default_mem_per_cpu");
}

void slurm_mem_per_node(struct import *import, const struct given *given)
{
    set_memory(import, given, "resources_default.mem");
    import_note(import, TRANSLATED, "a job on several nodes gets that much in all");
}

static bool is_multifactor(const struct slurm_site *site)
{
    return !pattern_fits("*basic", text_or(slurm_setting(site, "PriorityType").value, ""));
}

/* A weight that Slurm is not given is 0, which Berth's are not. */
static void priority_type(struct import *import, const struct given *given)
{
    static const char *const weights[][2] = {{"PriorityWeightFairshare", "fairshare_weight"},
                                             {"PriorityWeightQOS", "qos_weight"}};
    for (size_t i = 0; i < COUNT_OF(weights); i++)
        if (!is_multifactor(given->context) || !slurm_setting(given->context, weights[i][0]).value)
            import_set(import, CONFIG_SCHED, NULL, weights[i][1], "0");
    import_note(import, TRANSLATED, "jobs go by priority, and then by age");
}

static void weight(struct import *import, const struct given *given)
{
    if (is_multifactor(given->context))
        of_sched(import, given);
    else
        import_note(import, NOT_NEEDED, "PriorityType is basic");
}

static void max_age(struct import *import, const struct given *given)
{
    span_of_sched(import, given);
    import_note(import, TRANSLATED, "a job that has waited so long goes before all that have not");
}

static void scheduler_type(struct import *import, const struct given *given)
{
    bool backfills = pattern_fits("*backfill", given->value);
    if (backfills || pattern_fits("*builtin", given->value))
        import_set(import, CONFIG_SCHED, NULL, "policy", "%s", backfills ? "easy" : "fcfs");
    else
        import_note(import, NOT_SUPPORTED, "Berth has one scheduler, which backfills");
}

bool slurm_preempts(const struct slurm_site *site)
{
    return pattern_fits("*qos *partition_prio",
                        text_or(slurm_setting(site, "PreemptType").value, ""));
}

bool slurm_preempt_order(struct import *import, const char *mode, struct buf *order)
{
    struct strings words = {0};
    struct buf kept = {0};
    words_split(mode, ", ", &words);
    VEC_EACH (word, &words) {
        if (!pattern_fits("GANG WITHIN PRIORITY", *word)) {
            buf_separate(&kept, ",");
            buf_add_text(&kept, *word);
        } else if (!pattern_fits("GANG", *word) || !strcasestr(mode, "SUSPEND")) {
            import_note(import, NOT_SUPPORTED, "equals neither preempt each other nor take turns");
        }
    }
    bool ok = preempt_mode_parse(kept.size ? kept.data : "OFF", order);
    if (!ok)
        import_fault(import, "'%.80s' is not a mode: " PREEMPT_MODES, mode);
    strings_free(&words);
    buf_free(&kept);
    return ok;
}

static void preempt_mode_of_cluster(struct import *import, const struct given *given)
{
    struct buf order = {0};
    if (slurm_preempt_order(import, given->value, &order))
        import_set(import, CONFIG_SCHED, NULL, "preempt_order", "%s",
                   slurm_preempts(given->context) ? buf_text(&order) : "none");
    buf_free(&order);
}

static void preempt_type(struct import *import, const struct given *given)
{
    if (!slurm_setting(given->context, "PreemptMode").value)
        import_set(import, CONFIG_SCHED, NULL, "preempt_order", "none");
    import_note(import, TRANSLATED, "%s",
                !slurm_preempts(given->context)      ? "no job is preempted"
                : pattern_fits("*qos", given->value) ? "each QoS's preempt list decides"
                                                     : "each queue's preempt_tier decides");
}

static void enforce(struct import *import, const struct given *given)
{
    if (import->has_associations)
        import_set(import, CONFIG_SERVER, NULL, "require_association", "True");
    else
        import_note(import, NOT_SUPPORTED,
                    "with no accounts it would refuse every user: import a sacctmgr dump with this "
                    "file, or later set server require_association = True");
}

static void private_data(struct import *import, const struct given *given)
{
    if (pattern_fits("*jobs* *usage* *users* *accounts* all", given->value))
        import_set(import, CONFIG_SERVER, NULL, "query_other_jobs", "False");
    if (pattern_fits("*nodes* *partitions* *reservations* *events* *cloud*", given->value))
        import_note(import, NOT_SUPPORTED, "only jobs, accounts and usage can be hidden");
}

static void node_timeout(struct import *import, const struct given *given)
{
    int64_t seconds;
    if (!import_number(import, given->value, &seconds))
        return;
    if (seconds)
        import_set(import, CONFIG_SERVER, NULL, "node_timeout", "%" PRId64, seconds);
    import_set(import, CONFIG_SERVER, NULL, "node_fail_requeue", "%" PRId64, seconds);
}

static void program(struct import *import, const struct given *given)
{
    if (*given->value == '/')
        import_set(import, CONFIG_SERVER, NULL, given->rule->text, "%s", given->value);
    else
        import_note(import, NOT_SUPPORTED, "give the program's full path");
}

static void health_program(struct import *import, const struct given *given)
{
    program(import, given);
    if (!slurm_setting(given->context, "HealthCheckInterval").value)
        import_set(import, CONFIG_SERVER, NULL, "HealthCheckInterval", "0");
    import_note(import, TRANSLATED, "a node where it fails or is missing takes no jobs");
}

static void licenses(struct import *import, const struct given *given)
{
    struct strings items = {0};
    words_split(given->value, ",; ", &items);
    VEC_EACH (item, &items) {
        char *count = strpbrk(*item, ":*");
        if (count)
            *count++ = '\0';
        if (strpbrk(*item, "@.")) {
            import_note(import, NOT_SUPPORTED, "%.80s: a resource's name has no @ or dot", *item);
            continue;
        }
        char *attribute = text_format("resources_available.%s", *item);
        import_counted(import, *item, false);
        import_set(import, CONFIG_SERVER, NULL, attribute, "%s", text_or(count, "1"));
        free(attribute);
    }
    strings_free(&items);
}

static void private_tmp(struct import *import, const struct given *given)
{
    if (pattern_fits("*tmpfs", given->value))
        import_set(import, CONFIG_SERVER, NULL, "private_tmp", "True");
    else
        import_note(import, NOT_SUPPORTED, "a job can have a private /tmp, but no other container");
}

static void kill_wait(struct import *import, const struct given *given)
{
    int64_t seconds;
    if (import_number(import, given->value, &seconds))
        import_note(import, TRANSLATED, "queue kill_delay");
}

static void node_set(struct import *import, const struct given *given)
{
    import_note(import, TRANSLATED, "its nodes are listed wherever it is named");
}

const struct rule slurm_rules[] = {
    {"AccountingStorageEnforce", TRANSLATED, NULL, enforce, "0 none"},
    {"ClusterName", TRANSLATED, "cluster_name"},
    {"DefMemPerCPU", TRANSLATED, NULL, slurm_mem_per_cpu, NO_LIMIT},
    {"DefMemPerNode", TRANSLATED, NULL, slurm_mem_per_node, NO_LIMIT},
    {"FirstJobId NEXT_JOB_ID", TRANSLATED, "first_job_id"},
    {"HealthCheckInterval", TRANSLATED, "HealthCheckInterval"},
    {"HealthCheckProgram", TRANSLATED, "HealthCheckProgram", health_program, ""},
    {"JobContainerType NamespaceType", TRANSLATED, NULL, private_tmp, "*none"},
    {"KillWait", TRANSLATED, NULL, kill_wait},
    {"Licenses", TRANSLATED, NULL, licenses, ""},
    {"MailDomain", TRANSLATED, "mail_domain", NULL, ""},
    {"MaxArraySize", TRANSLATED, "max_array_size", NULL, "[1-4]??????"},
    {"NodeSet", TRANSLATED, NULL, node_set},
    {"PreemptExemptTime", TRANSLATED, "preempt_exempt_time", span_of_sched, NO_LIMIT},
    {"PreemptMode", TRANSLATED, NULL, preempt_mode_of_cluster},
    {"PreemptType", TRANSLATED, NULL, preempt_type},
    {"PriorityDecayHalfLife", TRANSLATED, "fairshare_half_life", span_of_sched},
    {"PriorityMaxAge", TRANSLATED, "max_starve", max_age, "0-0 " NO_LIMIT},
    {"PriorityType", TRANSLATED, NULL, priority_type},
    {"PriorityWeightFairshare", TRANSLATED, "fairshare_weight", weight},
    {"PriorityWeightQOS", TRANSLATED, "qos_weight", weight},
    {"PrivateData", TRANSLATED, NULL, private_data, "none"},
    {"RebootProgram", TRANSLATED, "reboot_program", NULL, ""},
    {"SchedulerType", TRANSLATED, NULL, scheduler_type},
    {"SlurmdTimeout", TRANSLATED, NULL, node_timeout},

    {"Prolog", NEEDS_HOOK, "install the script as it is: berth hook prolog FILE", NULL, ""},
    {"Epilog", NEEDS_HOOK, "install the script as it is: berth hook epilog FILE", NULL, ""},
    {"PrologSlurmctld", NEEDS_HOOK, "port it to a runjob hook", NULL, ""},
    {"EpilogSlurmctld", NEEDS_HOOK, "port it to a jobobit hook", NULL, ""},
    {"TaskProlog TaskEpilog SrunProlog SrunEpilog", NEEDS_HOOK,
     "port it to an execjob_launch or execjob_epilogue hook", NULL, "none"},
    {"ResvProlog ResvEpilog", NEEDS_HOOK, "port it to a resv_begin or resv_end hook", NULL, ""},
    {"JobSubmitPlugins CliFilterPlugins", NEEDS_HOOK,
     "port each Lua or C plugin to a queuejob hook, as in examples/hooks/job_submit.py", NULL,
     "none"},
    {"PlugStackConfig optional required", NEEDS_HOOK,
     "port each SPANK plugin to a node hook, as in examples/hooks/clean_scratch.py", NULL, ""},
    {"JobCompType", NEEDS_HOOK, "a jobobit hook can pass each finished job on", NULL,
     "*none *slurmdbd *filetxt *mysql"},
    {"MaxMemPerCPU MaxMemPerNode DefCpuPerGPU DefMemPerGPU MaxTasksPerNode", NEEDS_HOOK,
     "a queuejob hook can set or bound what a job asks for", NULL, NO_LIMIT},
    {"DisableRootJobs", NEEDS_HOOK, "root on the server's host passes every access list", NULL,
     "no 0"},
    {"JobRequeue", NEEDS_HOOK, "jobs are rerunnable unless they, or a queuejob hook, say not", NULL,
     "1 yes"},
    {"RequeueExit RequeueExitHold", NEEDS_HOOK, "an execjob_epilogue hook can call job.rerun()",
     NULL, ""},
    {"SelectType", NEEDS_HOOK, "jobs share nodes, unless a queuejob hook sets place=excl", NULL,
     "*cons_res *cons_tres"},
    {"BurstBufferType", NEEDS_HOOK, "use staging, or execjob_begin and execjob_end hooks", NULL,
     "*none"},

    {"PriorityWeightJobSize PriorityFavorSmall", NOT_SUPPORTED,
     "the nearest is sched size_weight, in seconds of age for each CPU", NULL, "0 no"},
    {"PriorityWeightPartition", NOT_SUPPORTED,
     "a queue's Priority goes before all other factors, and has no weight", NULL, "0"},
    {"PriorityWeightTRES PriorityWeightAssoc PrioritySiteFactor*", NOT_SUPPORTED,
     "the nearest is server job_sort_formula, or an account's priority", NULL, "0 *none"},
    {"PriorityFlags PriorityParameters FairShareDampeningFactor", NOT_SUPPORTED,
     "fair share always ranks the tree level by level", NULL, "FAIR_TREE 1"},
    {"PriorityUsageResetPeriod", NOT_SUPPORTED,
     "usage decays; to clear it, run sacctmgr modify account ... set RawUsage=0", NULL, "none"},
    {"OverTimeLimit ResvOverRun", NOT_SUPPORTED, "a job is ended when its time is up", NULL, "0"},
    {"Suspend* Resume* Power*", NOT_SUPPORTED, "Berth does not switch nodes off to save power",
     NULL, "-1 none *none infinite"},
    {"CpuFreq* GpuFreqDef", NOT_SUPPORTED, "Berth does not set clock frequencies", NULL, ""},
    {"AcctGather* ExtSensors*", NOT_SUPPORTED, "energy and I/O are not measured", NULL, "*none 0"},
    {"Topology* SwitchName BlockName BlockSizes", NOT_SUPPORTED,
     "placement ignores switches: give nodes a resource, and use place=group=RESOURCE", NULL,
     "*none *default"},
    {"SwitchType SwitchParameters", NOT_SUPPORTED, "Berth sets up no interconnect", NULL, "*none"},
    {"MpiDefault", NOT_SUPPORTED, "steps get PMIx and PMI-1", NULL, "none pmix* openmpi"},
    {"NodeFeaturesPlugins", NOT_SUPPORTED, "a node's features are not changed by a reboot", NULL,
     ""},
    {"FederationParameters FrontendName", NOT_SUPPORTED, "Berth runs one cluster of plain hosts"},
    {"MCSPlugin MCSParameters", NOT_SUPPORTED, "nodes are not kept for one group at a time", NULL,
     "*none"},
    {"TrackWCKey", NOT_SUPPORTED, "usage is kept by account, user, queue and QoS", NULL, "no 0"},
    {"ScronParameters", NOT_SUPPORTED, "there is no scrontab: use cron", NULL, ""},
    {"X11Parameters", NOT_SUPPORTED, "X11 is not forwarded", NULL, ""},
    {"UsePAM", NOT_SUPPORTED, "PAM's limits are not applied to jobs", NULL, "0 no"},
    {"VSizeFactor", NOT_SUPPORTED, "real memory is limited, and virtual memory is not", NULL, "0"},
    {"PropagateResourceLimitsExcept", NOT_SUPPORTED, "each job chooses, with --propagate", NULL,
     "MEMLOCK"},
    {"Propagate*", NOT_SUPPORTED, "the site cannot choose which limits pass from the submit host",
     NULL, "0"},
    {"JobFileAppend", NOT_SUPPORTED, "each job chooses, with --open-mode", NULL, "0"},
    {"KillOnBadExit WaitTime", NOT_SUPPORTED, "each srun chooses, with -K or -W", NULL, "0"},
    {"DependencyParameters", NOT_SUPPORTED, "each job chooses, with --kill-on-invalid-dep", NULL,
     ""},
    {"EnforcePartLimits", NOT_SUPPORTED, "sbatch lets a job over a partition's limit wait", NULL,
     "no 0"},
    {"UnkillableStepProgram", NOT_SUPPORTED, "the node is drained, and no program is run", NULL,
     ""},
    {"SlurmctldPrimaryO*Prog SlurmctldPlugstack", NOT_SUPPORTED,
     "no program is run when a server takes over", NULL, ""},
    {"Checkpoint* JobCheckpointDir", NOT_SUPPORTED,
     "see sched checkpoint_action and checkpoint_dir in docs/checkpoint.md", NULL, "*none"},
    {"AllowSpecResourcesUsage", NOT_SUPPORTED, "no job may use reserved CPUs", NULL, "no 0"},
    {"SallocDefaultCommand InteractiveStepOptions", NOT_SUPPORTED,
     "salloc starts a shell where it is run", NULL, ""},
    {"TmpFS", NOT_SUPPORTED, "TMPDIR is a private folder in /var/tmp", NULL, "/tmp /var/tmp"},

    {"SlurmctldHost* SlurmctldAddr ControlMachine ControlAddr BackupController BackupAddr",
     NOT_NEEDED, "hosts join with a token (docs/hosts.md); for a backup, see docs/standby.md"},

    {"Auth* SchedulerAuth CryptoType CredType JobCredential* TLS* Certmgr* Certgen* HashPlugin",
     NOT_NEEDED, "Berth has its own certificates, and needs no MUNGE"},
    {"AccountingStor* DefaultStorage* JobComp* MaxDBDMsgs", NOT_NEEDED,
     "accounting is in Berth's own store, with no slurmdbd"},
    {"JobAcctGather*", NOT_NEEDED, "each job's usage is always measured"},
    {"Proctrack* TaskPlugin* CoreSpecPlugin Cgroup* Constrain* Allowed*Space Max*Percent Min*Space "
     "MemorySwappiness TaskAffinity AllowedDevicesFile EnableControllers IgnoreSystemd* "
     "SignalChildrenProcesses SystemdTimeout MemLimitEnforce",
     NOT_NEEDED, "each job is held to its CPUs, memory and GPUs wherever the kernel allows"},
    {"SelectTypeParameters", NOT_NEEDED, "CPUs and memory are always counted; a CPU is one thread"},
    {"GresTypes", NOT_NEEDED, "each resource is defined where a node has it"},
    {"FastSchedule", NOT_NEEDED, "a node has the size that is set, or else the one that it finds"},
    {"SchedulerParameters SchedulerTimeSlice SchedulerRootFilter PriorityCalcPeriod "
     "PreemptParameters",
     NOT_NEEDED, "the scheduler acts on each change, and has no cycle to tune"},
    {"PriorityWeightAge", NOT_NEEDED, "age decides among jobs of equal priority"},
    {"MaxJobCount MaxJobId MaxStepCount MaxNodeCount MaxBatchRequeue", NOT_NEEDED,
     "no table has a fixed size; to bound the queue, set server max_queued"},
    {"MinJobAge", NOT_NEEDED, "finished jobs are kept for server job_history_duration"},
    {"ReturnToService", NOT_NEEDED, "a node returns when it answers, unless an admin drained it"},
    {"HealthCheckNodeState", NOT_NEEDED, "the check runs on every node"},
    {"MailProg", NOT_NEEDED, "mail goes to sendmail, or to server mailer"},
    {"PrologFlags PrologEpilogTimeout PrologTimeout EpilogTimeout PrEp*", NOT_NEEDED,
     "hooks run on every node as a job starts, each for as long as its alarm"},
    {"*LogFile *Debug DebugFlags SlurmSchedLogLevel LogTimeFormat *PidFile StateSaveLocation "
     "SlurmdSpoolDir PluginDir",
     NOT_NEEDED, "logs and state are kept in BERTH_HOME"},
    {"SlurmUser SlurmdUser", NOT_NEEDED, "the daemons run as whoever starts them"},
    {"*Port SrunPortRange MpiParams TreeWidth RoutePlugin CommunicationParameters KeepAliveTime "
     "MsgAggregationParams",
     NOT_NEEDED, "each host has one link to the server, which carries everything"},
    {"*Timeout CompleteWait EpilogMsgTime InactiveLimit GroupUpdate* CacheGroups Launch* "
     "SlurmctldParameters SlurmdParameters ReconfigFlags Bcast* SbcastParameters "
     "DataParserParameters Layouts",
     NOT_NEEDED, "it tunes Slurm's own daemons"},
    {0},
};
