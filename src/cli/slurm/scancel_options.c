/* The options and the manual of scancel. */

#include "cli/shared/signals.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/program.h"
#include "cli/slurm/scancel.h"
#include "cli/slurm/setters.h"

static bool set_signal(void *number, const char *value, struct error *err)
{
    return signal_parse(value, number) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, AS_BARE, "Unknown job signal: %.80s", value);
}

static bool add_states(void *statuses, const char *value, struct error *err)
{
    return statuses_parse(value, statuses, err) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, AS_BARE,
                      "Invalid job state specified: %s\n"
                      "Valid job states are PENDING, RUNNING, and SUSPENDED",
                      err->text);
}

static bool add_users(void *uids, const char *value, struct error *err)
{
    return users_parse(value, uids, err) ||
           FAIL(err, ERR_BAD_USER, "Invalid user name: %s", err->text);
}

/* The value is taken whole. An empty one then matches no job, where an empty list would match all.
 */
static bool add_word(void *list, const char *value, struct error *err)
{
    strings_add(list, value);
    return true;
}

static bool set_nodes(void *hosts, const char *value, struct error *err)
{
    return set_hosts(hosts, value, err) && add_word(hosts, "", err);
}

#define AT(field) offsetof(struct scancel, selection.field)
#define FLAG(field) OPTION_SETS_FLAG(struct scancel, field), NULL

static const struct option_def defs[] = {
    {'A', "account", OPTION_VALUE, add_word, AT(accounts), "proj", "jobs of this account",
     "SCANCEL_ACCOUNT"},
    {'b', "batch", FLAG(script_only), "signal only the script's shell", "SCANCEL_BATCH"},
    {'f', "full", FLAG(everything), "signal every process of the job", "SCANCEL_FULL"},
    {'i', "interactive", FLAG(interactive), "ask about each job", "SCANCEL_INTERACTIVE"},
    {0, "me", OPTION_FLAG, option_add_me, AT(uids), NULL, "your own jobs"},
    {'n', "name", OPTION_VALUE, add_word, AT(names), "solver", "jobs with this name",
     "SCANCEL_NAME"},
    {0, "jobname", OPTION_VALUE, add_word, AT(names), "solver"},
    {'w', "nodelist", OPTION_VALUE, set_nodes, AT(hosts), "node[1-2]", "jobs on these nodes"},
    {'p', "partition", OPTION_VALUE, add_word, AT(partitions), "workq", "jobs in this partition",
     "SCANCEL_PARTITION"},
    {'q', "qos", OPTION_VALUE, add_word, AT(qos), "normal", "jobs with this QOS", "SCANCEL_QOS"},
    {'Q', "quiet", FLAG(quiet), "say nothing of jobs that have already ended"},
    {'s', "signal", OPTION_VALUE, set_signal, offsetof(struct scancel, signal), "USR1",
     "send this to the job's steps instead"},
    {'t', "state", OPTION_VALUE, add_states, AT(statuses), "PENDING", "jobs in this state",
     "SCANCEL_STATE"},
    {'u', "user", OPTION_VALUE, add_users, AT(uids), "root", "jobs of this user", "SCANCEL_USER"},
    {'v', "verbose", FLAG(verbose), "name each job", "SCANCEL_VERBOSE"},
    {0, "wckey", OPTION_VALUE, add_word, AT(wckeys), "key", "jobs with this key", "SCANCEL_WCKEY"},
    PROGRAM_ROWS(0),
    {0, "ctld", ALREADY_SO("go through the server, as always", "SCANCEL_CTLD")},
    {'H', "hurry", OPTION_FLAG, .variable = "SCANCEL_HURRY",
     OPTION_NO_EFFECT("there are no burst buffers")},
    {0, "sibling", OPTION_VALUE,
     OPTION_REFUSED("a job has no copies in other clusters, so leave it out")},
    {'c', "cron", OPTION_FLAG, OPTION_NO_EFFECT("there are no cron jobs"), .whole_name = true},
    {'R', "reservation", OPTION_VALUE, add_word, AT(reservations), "class",
     "jobs in this reservation"},
};

static const struct option_table options = OPTION_TABLE(defs);

static const char *const differences[] = {
    "An empty name, user or id ends nothing, so that an unset variable cannot widen a filter.",
    "A signal to a job that waits fails at once, where Slurm waits for the job to start.",
    "A bad value gets Slurm's message and then an example, as it does in every command here.",
    "KILL with neither -b nor -f ends the job in the usual way, with TERM first.",
    NULL,
};

const struct manual scancel_manual = {
    .usage = "[OPTION...] [JOB[.STEP]...]",
    .about = "Ends jobs or steps, or sends them a signal.\n"
             "Give ids, filters or both: a job must match all of them. A signal goes to the job's "
             "steps, unless -b or -f is given.",
    .example = "scancel 12 '13_[4-9]'\nscancel --me --state=PENDING\nscancel -b -s USR1 12",
    .options = &options,
    .differences = differences,
};
