/* The options of sacct. */

#include "cli/slurm/commands.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/json_rows.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacct.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/times.h"

#define BRIEF_FIELDS "JobID,State,ExitCode"
#define LONG_FIELDS \
    "JobID,JobIDRaw,JobName,Partition," STEP_MEMORY_FIELDS \
    ",AllocCPUS,Elapsed,State,ExitCode," FREQUENCY_FIELDS ",ReqMem,ConsumedEnergy," DISK_FIELDS \
    ",ReqTRES,AllocTRES," USAGE_IN_FIELDS \
    ",TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutAve,TRESUsageOutTot"

static bool add_states(void *statuses, const char *value, struct error *err)
{
    return statuses_parse(value, statuses, err) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, AS_FATAL, "unrecognized job state value '%s'", err->text);
}

static bool add_users(void *uids, const char *value, struct error *err)
{
    return users_parse(value, uids, err) ||
           FAIL(err, ERR_BAD_USER, "Invalid user id: %s", err->text);
}

static bool set_date(void *when, const char *value, struct error *err)
{
    return date_parse(value, DATE_TODAY, when) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, AS_BARE, "Invalid time specification (pos=0): %.80s",
                      value);
}

static bool add_brief(void *fields, const char *value, struct error *err)
{
    return option_add_list(fields, BRIEF_FIELDS, err);
}

static bool add_long(void *fields, const char *value, struct error *err)
{
    return option_add_list(fields, LONG_FIELDS, err);
}

static bool choose_script(void *file, const char *value, struct error *err)
{
    *(enum sacct_file *)file = FILE_SCRIPT;
    return true;
}

static bool choose_variables(void *file, const char *value, struct error *err)
{
    *(enum sacct_file *)file = FILE_VARIABLES;
    return true;
}

#define OWN(field) offsetof(struct sacct, field)
#define FLAG(field) OPTION_SETS_FLAG(struct sacct, field), NULL
#define LIST(field) OPTION_SETS_LIST(struct sacct, field)

static const struct option_def defs[] = {
    {'A', "accounts", LIST(selection.accounts), "proj", "jobs of these accounts"},
    {'X', "allocations", FLAG(no_steps), "leave out the steps"},
    {'a', "allusers", FLAG(all_users), "everyone's jobs"},
    {'b', "brief", OPTION_FLAG, add_brief, OWN(table.fields), NULL, "show " BRIEF_FIELDS},
    {'D', "duplicates", FLAG(duplicates), "the earlier runs of requeued jobs too"},
    {'E', "endtime", OPTION_VALUE, set_date, OWN(end), "now", "the end of the period"},
    {'j', "jobs", OPTION_VALUE, sacct_add_jobs, OWN(selection.jobs), "12,13.batch", "these jobs"},
    {'l', "long", OPTION_FLAG, add_long, OWN(table.fields), NULL, "show what the jobs used"},
    {0, "name", LIST(selection.names), "solver", "jobs with these names"},
    {'N', "nodelist", OPTION_VALUE, set_hosts, OWN(selection.hosts), "node[1-2]",
     "jobs that ran on these nodes"},
    {'r', "partition", LIST(selection.partitions), "workq", "jobs in these partitions"},
    {'q', "qos", LIST(selection.qos), "normal", "jobs with these QOS"},
    {'S', "starttime", OPTION_VALUE, set_date, OWN(start), "now-2days", "the start of the period"},
    {'s', "state", OPTION_VALUE, add_states, OWN(statuses), "F,TO",
     "jobs in these states during the period"},
    {'u', "user", OPTION_VALUE, add_users, OWN(selection.uids), "root", "jobs of these users"},
    {0, "uid", OPTION_VALUE, add_users, OWN(selection.uids), "0"},
    {'W', "wckeys", LIST(selection.wckeys), "key", "jobs with these keys"},
    SACCT_TABLE_ROWS(struct sacct),
    {UNITS_ROW},
    PROGRAM_ROWS('h'),
    JSON_ROWS(struct sacct, json),
    {0, "array", FLAG(each_task), "a line for each array task that waits", .whole_name = true},
    {'B', "batch-script", OPTION_FLAG, choose_script, OWN(file), NULL,
     "print the scripts of the jobs of -j"},
    {0, "env-vars", OPTION_FLAG, choose_variables, OWN(file), NULL,
     "print the variables that they were submitted with"},
    {'C', "constraints", LIST(filters.constraints), "fast", "jobs that named all these features"},
    {'g', "group", OPTION_VALUE, sacct_add_groups, OWN(filters.gids), "users",
     "jobs of these groups"},
    {0, "gid", OPTION_VALUE, sacct_add_groups, OWN(filters.gids), "100"},
    {'I', "ncpus", OPTION_VALUE, sacct_set_bounds, OWN(filters.cpus), "2-8",
     "jobs of so many CPUs"},
    {'i', "nnodes", OPTION_VALUE, sacct_set_bounds, OWN(filters.nodes), "2-8",
     "jobs of so many nodes"},
    {'R', "reason", LIST(filters.reasons), "Dependency", "jobs with these reasons",
     .note = "a reason to wait is not kept once the job has started"},
    {'k', "timelimit-min", OPTION_VALUE, set_time_limit, OWN(filters.least_limit), "30",
     "jobs with this time limit, or with -K, at least this"},
    {'K', "timelimit-max", OPTION_VALUE, set_time_limit, OWN(filters.most_limit), "1-0",
     "jobs with at most this time limit"},
    {'T', "truncate", FLAG(truncates), "cut Start, End and Elapsed to the period"},
    {'L', "allclusters", ALREADY_SO("every cluster, of which there is one", NULL)},
    {0, "expand-patterns", ALREADY_SO("fill in %j and the like in file names, as always", NULL),
     .whole_name = true},
    FEDERATION_ROWS("SACCT"),
    {'x', "associations", OPTION_VALUE,
     OPTION_REFUSED("associations have no numbers, so choose by -A and -u")},
    {'c', "completion", OPTION_FLAG,
     OPTION_NO_EFFECT("there is one history, which is always read")},
    {'f', "file", OPTION_VALUE, OPTION_REFUSED("sacct reads only the server's history")},
    {'F', "flags", OPTION_VALUE, OPTION_REFUSED("one scheduler starts every job, so leave it out")},
    {0, "use-local-uid", OPTION_FLAG, OPTION_NO_EFFECT("a user has the same uid on every host")},
    {0, "whole-hetjob", OPTION_OPTIONAL_VALUE, OPTION_NO_EFFECT("there are no heterogeneous jobs")},
    VERBOSE_ROW,
};
const struct option_table sacct_options = OPTION_TABLE(defs);
