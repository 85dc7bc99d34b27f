/* What is said of squeue. */

#include "cli/slurm/commands.h"
#include "cli/slurm/step_rows.h"
#include "cli/slurm/tables.h"

static void list_job_fields(struct entries *entries)
{
    fields_describe(&squeue_fields, entries);
}

static void list_step_fields(struct entries *entries)
{
    fields_describe(&step_fields, entries);
}

static const struct entry variables[] = {
    {"SQUEUE_FORMAT", "as -o, unless -l, -s or --start is given"},
    {"SQUEUE_FORMAT2", "the same for -O"},
    TIME_FORMAT_ENTRY,
    {"SLURM_BITSTR_LEN", "an array's indices are never cut short", HAS_NO_EFFECT},
    {0},
};

static const struct topic topics[] = {
    {"Fields of a job", FORMAT_SYNTAX, .list = list_job_fields},
    {"Fields of a step", "These are for -s.", .list = list_step_fields},
    {"Other variables", .rows = variables},
    {0},
};

static const char *const differences[] = {
    "A requeued job is PENDING at once, and may start at once, since workflow programs take any "
    "other state for its end. If it is held, its reason is JobHeldUser or JobHeldAdmin.",
    "%r is always one word, since programs split lines at spaces. The nodes that a job lacks are "
    "named in system_comment, and not after ReqNodeNotAvail.",
    "The reason is the test that really failed: Priority only if the job would fit but for one "
    "ahead of it, and otherwise Resources.",
    "Priority is 10000, plus the PBS priority and the points from fair share, QoS and account, "
    "less the nice value, because both dialects share one order. Fair share is on unless the site "
    "turns it off, so waiting jobs may be in another order than under priority/basic. Equal ones "
    "go by their place in line.",
    "A job that waits for another has the reason Dependency from the start, since there is no "
    "cycle to wait for. %E leaves out what has been met, even after another part has failed.",
    "stdout, stderr and stdin have %j and the like filled in, as with a later Slurm's "
    "--expand-patterns, so that they name the real file.",
    "No task has its array's id, so that 12 always means the whole array. Tasks that were "
    "cancelled while they waited are listed by index, since workflow programs look for each.",
    "A task that was held alone has a line of its own, so that each line has one reason.",
    "Every waiting job that can start has an estimate, since planning has no depth to run out of.",
    "-j finds a finished job for as long as history keeps it, and not for just 300 seconds.",
    "An array has an EligibleTime while its throttle holds it back, and a task keeps that time.",
    "Control characters in users' text are shown as \\xNN, so that a job stays on one line.",
    NULL,
};

const struct manual squeue_manual = {
    .usage = "[OPTION...]",
    .about = "Lists the jobs that wait or run, whichever dialect submitted them.\n"
             "With -t all or --json it also lists those that ended in the last 300 seconds. If the "
             "server is away it fails, and never prints an empty list.",
    .example = "squeue --me -o '%i %j %T %M %R'\n"
               "squeue --start -p workq\n"
               "squeue -t all -O jobid,state,reason,system_comment:80",
    .options = &squeue_options,
    .common = "account array format Format jobs json long me name nodelist noheader partition "
              "sort start states steps users",
    .topics = topics,
    .differences = differences,
};
