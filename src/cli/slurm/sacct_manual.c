/* What is said of sacct. */

#include "cli/slurm/commands.h"
#include "cli/slurm/tables.h"

static void list_fields(struct entries *entries)
{
    fields_describe(&sacct_fields, entries);
}

static const struct entry variables[] = {
    {"SACCT_FORMAT", "as -o"},
    TIME_FORMAT_ENTRY,
    {0},
};

static const struct topic topics[] = {
    {"Fields",
     "-o takes NAME[%[-]WIDTH] between commas, or ALL. A minus puts the value flush left. Use is "
     "measured by the node, so a task's figure is its share of its node's.",
     .list = list_fields},
    {"Other variables", .rows = variables},
    {0},
};

static const char *const differences[] = {
    "A run that was cut short never has the ExitCode 0:0, since workflow programs read that as "
    "success. A script that exits with 143 shows 143:0.",
    "Held jobs and tasks that wait are listed, since workflow programs take a missing job for a "
    "finished one.",
    "A requeued job is PENDING. Only -D shows its earlier runs, as REQUEUED or PREEMPTED, and it "
    "keeps them together with the job.",
    "The script of a job that was cancelled or preempted is CANCELLED too, even if it exited by "
    "itself when it was told.",
    "A job that gave up nodes keeps its one row, with the nodes that are left: there is no "
    "RESIZING record.",
    "A step's SubmitLine is blank, since its command is never stored. That of a job from srun or "
    "salloc has only the arguments.",
    "-K holds without -k, where Slurm ignores it.",
    "History goes back as far as the server's job_history_duration. sreport's hourly totals are "
    "kept apart from it.",
    NULL,
};

const struct manual sacct_manual = {
    .usage = "[OPTION...]",
    .about = "Lists jobs, finished or not, with their steps and what they used.\n"
             "With no -S, the period is all of history for -j, this moment for -s, and otherwise "
             "today. Without -a, -u or -j, anyone but root sees their own jobs.",
    .example = "sacct -j 12 -o JobID,State,ExitCode,Elapsed,MaxRSS\n"
               "sacct -a -X -S now-7days -E now -s FAILED,TIMEOUT\n"
               "sacct -j 12 --batch-script",
    .options = &sacct_options,
    .common = "accounts allocations allusers batch-script brief duplicates endtime format "
              "helpformat jobs json name noheader parsable2 partition starttime state user",
    .topics = topics,
    .differences = differences,
};
