/* sacct: lists jobs, finished or not, with what they used. */

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "cli/shared/client.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacct_table.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/step_rows.h"
#include "cli/slurm/times.h"

#define USUAL_FIELDS "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
#define BRIEF_FIELDS "JobID,State,ExitCode"
#define LONG_FIELDS \
    "JobID,JobIDRaw,JobName,Partition,MaxRSS,MaxRSSNode,MaxRSSTask,AveRSS,MinCPU,AveCPU,NTasks," \
    "AllocCPUS,Elapsed,State,ExitCode,ReqMem,ReqTRES,AllocTRES"

struct sacct {
    struct selection selection;
    struct sacct_table table;
    unsigned statuses; /* tested against the period, so not part of the selection */
    int64_t start;     /* the period; UNSET until it is given or settled */
    int64_t end;
    bool all_users;
    bool no_steps;
    bool duplicates;
    struct step_listing steps;
};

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
    PROGRAM_ROWS('h'),
    {'L', "allclusters", OPTION_FLAG, option_already_so},
    {0, "local", OPTION_FLAG, option_already_so},
    {'B', "batch-script", OPTION_FLAG, option_refuse},
    {'C', "constraints", OPTION_VALUE, option_refuse},
    {'g', "group", OPTION_VALUE, option_refuse},
    {0, "json", OPTION_FLAG, option_refuse},
    {'I', "ncpus", OPTION_VALUE, option_refuse},
    {'i', "nnodes", OPTION_VALUE, option_refuse},
    {'T', "truncate", OPTION_FLAG, option_refuse},
    {'v', "verbose", OPTION_FLAG},
};

static const struct program program = {"[OPTION...]", OPTION_TABLE(defs), OPTIONS_ANYWHERE, 1};

/* With no start, the period is all of history for named jobs, this moment for states, and otherwise
 * today. States and a start alone mean that one moment. */
static void settle_defaults(struct sacct *sacct)
{
    struct selection *selection = &sacct->selection;
    if (sacct->end == UNSET)
        sacct->end = sacct->statuses && sacct->start != UNSET ? sacct->start : INT64_MAX;
    if (sacct->start == UNSET && selection->jobs.count)
        sacct->start = 0;
    else if (sacct->start == UNSET && sacct->statuses)
        sacct->start = MIN_OF(time(NULL) + 1, sacct->end);
    else if (sacct->start == UNSET)
        date_parse("today", DATE_TODAY, &sacct->start);
    selection->with_repeats = sacct->duplicates;
    if (sacct->all_users)
        selection->uids.count = 0;
    else if (!selection->uids.count && !selection->jobs.count && getuid() != 0)
        *VEC_ADD(&selection->uids) = getuid();
}

/* `until` is 0 while it goes on. */
static bool overlaps(const struct sacct *sacct, int64_t from, int64_t until)
{
    return from && from <= sacct->end && (!until || until >= sacct->start);
}

static bool is_in_period(const struct sacct *sacct, const struct row *row)
{
    const struct run *run = row->run;
    unsigned met = 0;
    if (!sacct->statuses)
        return overlaps(sacct, row->job->submitted, run->ended);
    if (overlaps(sacct, row->job->submitted, run->started ? run->started : run->ended))
        met |= STATUS_BIT(STATUS_PENDING);
    if (overlaps(sacct, run->started, run->ended))
        met |= STATUS_BIT(STATUS_RUNNING);
    if (overlaps(sacct, run->started, run->ended) && run->yielding.suspended)
        met |= STATUS_BIT(STATUS_SUSPENDED);
    if (overlaps(sacct, run->ended, run->ended) || !run->ended)
        met |=
            STATUS_BIT(row_status(row)) & ~STATUS_BIT(STATUS_PENDING) & ~STATUS_BIT(STATUS_RUNNING);
    return met & sacct->statuses;
}

static void add_run(struct sacct *sacct, struct row row, struct rows *rows)
{
    const struct selection *selection = &sacct->selection;
    if (!selection_has(selection, &row) || !is_in_period(sacct, &row))
        return;
    row.steps = step_listing_of(&sacct->steps, &row);
    if (sacct->no_steps || job_names_cover(&selection->jobs, row.job, NULL))
        selection_add_rows(selection, row, false, rows);
    if (!sacct->no_steps)
        step_listing_add_rows(&sacct->steps, &row, &selection->jobs, rows);
}

static void add_job(struct sacct *sacct, struct row row, struct rows *rows)
{
    const struct job *job = row.job;
    struct row earlier = row;
    earlier.earlier = true;
    for (size_t i = 0; sacct->duplicates && i < job->earlier_runs.count; i++) {
        earlier.run = &job->earlier_runs.items[i];
        add_run(sacct, earlier, rows);
    }
    earlier.run = &job->run;
    if (sacct->duplicates && row.run != &job->run)
        add_run(sacct, earlier, rows);
    add_run(sacct, row, rows);
}

static bool needs_steps(const struct sacct *sacct, const struct layout *layout)
{
    VEC_EACH (column, layout)
        if (text_equal(column->field->name, "DerivedExitCode"))
            return true;
    return !sacct->no_steps;
}

static int list(struct sacct *sacct, const struct layout *layout)
{
    struct reply reply;
    struct rows rows = {0};
    int status = 0;
    if (selection_fetch(&sacct->selection, sacct->start, &reply) &&
        (!needs_steps(sacct, layout) ||
         step_listing_fetch(&sacct->steps, &reply.jobs, true, &reply.error))) {
        VEC_EACH (job, &reply.jobs)
            add_job(sacct, job_row(&reply, job), &rows);
        sacct_table_print_titles(&sacct->table, layout);
        layout_print_rows(layout, &rows);
    } else {
        status = complain_of_refusal("sacct: error: ", &reply.error);
    }
    VEC_FREE(&rows);
    step_listing_free(&sacct->steps);
    reply_free(&reply);
    return status;
}

int sacct_main(int argc, char **argv)
{
    struct sacct sacct = {.start = UNSET, .end = UNSET};
    struct layout layout = {0};
    int status = program_start(&program, argv, &sacct, NULL);
    const char *usual = text_or(getenv("SACCT_FORMAT"), "");
    if (status == GO_ON)
        status = sacct_table_lay_out(&sacct.table, *usual ? usual : USUAL_FIELDS, &layout);
    if (status == GO_ON) {
        settle_defaults(&sacct);
        status = list(&sacct, &layout);
    }
    layout_free(&layout);
    selection_free(&sacct.selection);
    sacct_table_free(&sacct.table);
    return status;
}
