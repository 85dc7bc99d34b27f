/* sstat: shows what running steps have used so far. */

#include "cli/shared/client.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/program.h"
#include "cli/slurm/sacct_table.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/step_rows.h"

#define USUAL_FIELDS \
    "JobID," STEP_MEMORY_FIELDS "," FREQUENCY_FIELDS ",ConsumedEnergy," DISK_FIELDS \
    "," USAGE_IN_FIELDS ",TRESUsageOutAve,TRESUsageOutMax,TRESUsageOutMaxNode," \
    "TRESUsageOutMaxTask,TRESUsageOutMin,TRESUsageOutMinNode,TRESUsageOutMinTask,TRESUsageOutTot"

struct sstat {
    struct job_names jobs;
    struct sacct_table table;
    bool all_steps;
};

static const struct option_def defs[] = {
    {'a', "allsteps", OPTION_SETS_FLAG(struct sstat, all_steps), NULL, "every step of each job"},
    {'j', "jobs", OPTION_VALUE, sacct_add_jobs, offsetof(struct sstat, jobs), "12.0,13.batch",
     "these steps, or the first that runs in each of these jobs"},
    SACCT_TABLE_ROWS(struct sstat),
    {UNITS_ROW, .whole_name = true},
    PROGRAM_ROWS('h'),
    {'i', "pidformat", OPTION_FLAG,
     OPTION_REFUSED("nodes do not report their processes, so run 'scontrol listpids' on the node")},
    VERBOSE_ROW,
};

static const struct option_table sstat_options = OPTION_TABLE(defs);

static const char *const differences[] = {
    "It takes all of sacct's fields. Virtual memory, pages, disk and energy are not measured.",
    "Memory is the peak so far, as each node last reported it to the server.",
    NULL,
};

const struct manual sstat_manual = {
    .usage = "[OPTION...] -j JOB[.STEP]",
    .about = "Shows what running steps have used so far.",
    .example = "sstat -a -j 12 -o JobID,AveCPU,MaxRSS,MaxRSSNode",
    .options = &sstat_options,
    .differences = differences,
};

/* Of each job, the lowest numbered step; or its script, which comes first, if it has no other. */
static void keep_first_steps(struct rows *rows)
{
    size_t kept = 0;
    VEC_EACH (row, rows) {
        const struct step *last = kept ? rows->items[kept - 1].step : NULL;
        if (!last || last->job != row->step->job)
            rows->items[kept++] = *row;
        else if (last->id == STEP_BATCH)
            rows->items[kept - 1] = *row;
    }
    rows->count = kept;
}

static int show(const struct sstat *sstat, struct job_name *name, const struct layout *layout)
{
    const struct selection selection = {.jobs = {name, 1}};
    struct step_listing steps = {0};
    struct rows rows = {0};
    struct buf words = {0};
    struct reply reply;
    int status = 0;
    job_name_format(name, &words);
    if (!step_rows_running(&selection, &reply, &steps, &rows))
        status = complain_of_refusal("sstat: error: ", &reply.error);
    else if (!rows.count)
        status = complain("no steps running for job %s\nsacct shows those that have ended",
                          buf_text(&words));
    if (!sstat->all_steps)
        keep_first_steps(&rows);
    layout_print_rows(layout, &rows);
    VEC_FREE(&rows);
    buf_free(&words);
    step_listing_free(&steps);
    reply_free(&reply);
    return status;
}

int sstat_main(int argc, char **argv)
{
    struct sstat sstat = {0};
    struct strings operands = {0};
    struct layout layout = {0};
    struct error err;
    int status = program_start(&sstat_manual, argv, &sstat, &operands);
    VEC_EACH (operand, &operands)
        if (status == GO_ON && !sacct_add_jobs(&sstat.jobs, *operand, &err))
            status = complain_of(&err);
    if (status == GO_ON)
        status = sacct_table_lay_out(&sstat.table, USUAL_FIELDS, &layout);
    if (status == GO_ON && !sstat.jobs.count)
        status = complain("You didn't give me any jobs to stat.\nname one, as in: sstat -j 12");
    if (status == GO_ON) {
        sacct_table_print_titles(&sstat.table, &layout);
        status = 0;
        VEC_EACH (name, &sstat.jobs)
            status |= show(&sstat, name, &layout);
    }
    layout_free(&layout);
    sacct_table_free(&sstat.table);
    job_names_free(&sstat.jobs);
    strings_free(&operands);
    return status;
}
