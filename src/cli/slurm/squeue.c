/* squeue: lists the jobs that wait or run, and on request those that have just finished. */

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "cli/shared/client.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/json_rows.h"
#include "cli/slurm/listing.h"
#include "cli/slurm/program.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/setters.h"
#include "cli/slurm/step_rows.h"
#include "cli/slurm/tables.h"

struct squeue {
    struct listing listing;
    struct selection selection;
    bool each_task;
    bool each_partition;
    bool start_times;
    bool only_state;
    bool steps;
    bool json;
    struct printout printout;
    struct shelf shelf; /* in its place, for JSON */
    struct rows scratch;
};

static bool add_jobs(void *names, const char *value, struct error *err)
{
    return !value || job_names_parse(value, names, err) ||
           FAIL(err, ERR_BAD_VALUE, "Invalid job id: %s", err->text);
}

static bool add_steps(void *state, const char *value, struct error *err)
{
    struct squeue *squeue = state;
    squeue->steps = true;
    return add_jobs(&squeue->selection.jobs, value, err);
}

static bool add_states(void *statuses, const char *value, struct error *err)
{
    struct buf known = {0};
    if (statuses_parse(value, statuses, err))
        return true;
    statuses_list(&known);
    error_set(err, ERR_BAD_VALUE, "",
              "Invalid job state specified: %s\nValid job states include: %s", err->text,
              buf_text(&known));
    buf_free(&known);
    return false;
}

/* An unknown user is no failure: it is one who has no jobs. */
static bool add_users(void *uids, const char *value, struct error *err)
{
    if (!users_parse(value, uids, err)) {
        complain("Invalid user: %s", err->text);
        *VEC_ADD((struct ints *)uids) = UINT32_MAX;
    }
    return true;
}

static bool set_nodes(void *hosts, const char *value, struct error *err)
{
    char own[HOST_NAME_LIMIT + 1] = "";
    if (text_equal(value, "localhost") && gethostname(own, HOST_NAME_LIMIT) == 0)
        own[strcspn(own, ".")] = '\0';
    return set_hosts(hosts, *own ? own : value, err);
}

#define AT(field) offsetof(struct squeue, selection.field)
#define LIST(field) OPTION_SETS_LIST(struct squeue, selection.field)

static const struct option_def defs[] = {
    {'A', "account", LIST(accounts), "proj", "jobs of these accounts", "SQUEUE_ACCOUNT"},
    {0, "accounts", LIST(accounts), "proj"},
    {'r', "array", OPTION_SETS_FLAG(struct squeue, each_task), NULL, "a line for each array task",
     "SQUEUE_ARRAY"},
    {0, "array-unique",
     ALREADY_SO("a line for each waiting task that was held or changed alone, as always",
                "SQUEUE_ARRAY_UNIQUE")},
    {0, "expand-patterns", ALREADY_SO("fill in %j and the like in file names, as always", NULL),
     .whole_name = true},
    {'j', "jobs", OPTION_OPTIONAL_VALUE, add_jobs, AT(jobs), "12,13", "these jobs"},
    {'L', "licenses", LIST(licenses), "matlab", "jobs that ask for these licences",
     "SQUEUE_LICENSES"},
    {0, "me", OPTION_FLAG, option_add_me, AT(uids), NULL, "your own jobs"},
    {0, "notme", OPTION_FLAG, option_add_me, AT(other_than), NULL, "everyone else's jobs",
     .whole_name = true},
    {'n', "name", LIST(names), "solver", "jobs with these names", "SQUEUE_NAMES"},
    {'w', "nodelist", OPTION_VALUE, set_nodes, AT(hosts), "node[1-2]", "jobs on these nodes"},
    {0, "nodes", OPTION_VALUE, set_nodes, AT(hosts), "node[1-2]"},
    {0, "only-job-state", OPTION_SETS_FLAG(struct squeue, only_state), NULL, "only ids and states"},
    {'p', "partition", LIST(partitions), "workq", "jobs in these partitions", "SQUEUE_PARTITION"},
    {0, "partitions", LIST(partitions), "workq"},
    {'P', "priority", OPTION_SETS_FLAG(struct squeue, each_partition), NULL,
     "a line for each partition that a job waits in", "SQUEUE_PRIORITY"},
    {'q', "qos", LIST(qos), "normal", "jobs with these QOS", "SQUEUE_QOS"},
    {'R', "reservation", LIST(reservations), "class", "jobs in these reservations"},
    {0, "start", OPTION_SETS_FLAG(struct squeue, start_times), NULL, "pending jobs' start times"},
    {'t', "states", OPTION_VALUE, add_states, AT(statuses), "PD,R", "jobs in these states, or all",
     "SQUEUE_STATES"},
    {'s', "steps", OPTION_OPTIONAL_VALUE, add_steps, 0, "12.0", "list running steps, or these"},
    {'u', "users", OPTION_VALUE, add_users, AT(uids), "root", "jobs of these users",
     "SQUEUE_USERS"},
    LISTING_ROWS(struct squeue, "SQUEUE"),
    JSON_ROWS(struct squeue, json),
    SIBLING_ROW("SQUEUE"),
    PROGRAM_ROWS(0),
};
const struct option_table squeue_options = OPTION_TABLE(defs);

static const char *usual_format(const struct squeue *squeue)
{
    if (squeue->steps)
        return "%.15i %.8j %.9P %.8u %.9M %N";
    if (squeue->only_state)
        return "%.18i %.2t";
    if (squeue->start_times)
        return "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    return squeue->listing.long_form ? "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
                                     : "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
}

/* The variables stand in for the plain format, and not for one that an option implies. */
static void read_format_variables(struct squeue *squeue)
{
    struct listing *listing = &squeue->listing;
    const char *letters = text_or(getenv("SQUEUE_FORMAT"), "");
    const char *names = text_or(getenv("SQUEUE_FORMAT2"), "");
    if (listing->format || listing->long_form || squeue->steps || squeue->start_times ||
        squeue->only_state || !(*letters || *names))
        return;
    listing->format = text_copy(*letters ? letters : names);
    listing->by_names = !*letters;
}

static const char *sort_keys(const struct squeue *squeue)
{
    return text_or(squeue->listing.sort, squeue->start_times ? "S" : "P,t,-p,#");
}

/* Planning is work for the server, so it is asked for only if it will show. */
static bool needs_estimates(const struct squeue *squeue, const struct layout *layout)
{
    static const char letters[] = "SYe";
    VEC_EACH (column, layout)
        if (column->field && column->field->letter && strchr(letters, column->field->letter))
            return true;
    return squeue->json || strpbrk(sort_keys(squeue), letters);
}

static bool needs_steps(const struct layout *layout)
{
    return layout_has(layout, "derivedec");
}

/* These letters' fields need nothing that a brief listing leaves out. */
static bool can_be_brief(const struct squeue *squeue, const struct layout *layout)
{
    static const char letters[] = "aABCDeFiKjlLMNpPqQrRStTuUY";
    VEC_EACH (column, layout)
        if (column->field && !(column->field->letter && strchr(letters, column->field->letter)))
            return false;
    return !squeue->json && !squeue->listing.sort;
}

/* Whether a job's lines can be made without the other jobs. */
static bool can_stream(const struct squeue *squeue, const struct layout *layout)
{
    return squeue->json || !(layout_grows(layout) || needs_steps(layout));
}

static void add_rows(const struct squeue *squeue, struct row row, struct rows *rows)
{
    const struct selection *selection = &squeue->selection;
    if (!squeue->each_partition || row.run->started || row.job->queues.count == 0) {
        selection_add_rows(selection, row, squeue->each_task, rows);
        return;
    }
    VEC_EACH (name, &row.job->queues) {
        row.partition = *name;
        if (!selection->partitions.count || strings_contain(&selection->partitions, *name))
            selection_add_rows(selection, row, squeue->each_task, rows);
    }
}

static void take_job(void *state, const struct job *job, const struct reply *reply)
{
    struct squeue *squeue = state;
    struct row row = job_row(reply, job);
    squeue->scratch.count = 0;
    if (selection_has(&squeue->selection, &row))
        add_rows(squeue, row, &squeue->scratch);
    if (squeue->json)
        shelf_add(&squeue->shelf, &squeue->scratch);
    else
        printout_add(&squeue->printout, &squeue->scratch);
}

/* The rest of the jobs, after those that take_job() has had. */
static int print_jobs(struct squeue *squeue, const struct reply *reply, struct layout *layout)
{
    struct step_listing steps = {0};
    struct rows rows = {0};
    struct error err;
    int status = 0;
    if (!squeue->json && needs_steps(layout) &&
        !step_listing_fetch(&steps, &reply->jobs, true, &err))
        status = complain_of_refusal("slurm_get_job_steps error: ", &err);
    VEC_EACH (job, &reply->jobs) {
        struct row row = job_row(reply, job);
        row.steps = step_listing_of(&steps, &row);
        if (selection_has(&squeue->selection, &row))
            add_rows(squeue, row, &rows);
    }
    if (squeue->json) {
        shelf_add_lasting(&squeue->shelf, &rows);
        if (!json_jobs_print(&squeue->shelf, reply, &err))
            status = complain_of_refusal("slurm_get_job_steps error: ", &err);
    } else if (status == 0) {
        layout_fit(layout, &rows);
        listing_print(&squeue->listing, layout, &(struct rows){0}, reply->now);
        printout_add(&squeue->printout, &rows);
        printout_print(&squeue->printout);
    }
    VEC_FREE(&rows);
    step_listing_free(&steps);
    return status;
}

static int list_steps_once(struct squeue *squeue, struct layout *layout)
{
    struct step_listing steps = {0};
    struct rows rows = {0};
    struct reply reply;
    int status = 1;
    if (!step_rows_running(&squeue->selection, &reply, &steps, &rows)) {
        complain_of_refusal("slurm_get_job_steps error: ", &reply.error);
    } else if (rows_sort(&rows, &step_fields, text_or(squeue->listing.sort, "P,i,!,#"))) {
        listing_print(&squeue->listing, layout, &rows, reply.now);
        status = 0;
    }
    VEC_FREE(&rows);
    step_listing_free(&steps);
    reply_free(&reply);
    return status;
}

static int fetch_and_print(struct squeue *squeue, struct layout *layout)
{
    const struct selection *selection = &squeue->selection;
    int64_t since = selection->statuses & ~STATUSES_ALIVE ? time(NULL) - MIN_JOB_AGE : UNSET;
    struct reply reply;
    if (selection_fetch(selection, since, &reply) && selection->jobs.count == 1 &&
        !reply.jobs.count)
        reply.error.code = ERR_UNKNOWN_JOB;
    int status = reply.error.code ? complain_of_refusal("slurm_load_jobs error: ", &reply.error)
                                  : print_jobs(squeue, &reply, layout);
    reply_free(&reply);
    return status;
}

/* Ties go by job id, with an array's tasks together. */
static int list_once(struct squeue *squeue, struct layout *layout)
{
    char *keys = text_format("%s,F", sort_keys(squeue));
    squeue->printout = (struct printout){layout};
    squeue->shelf = (struct shelf){.with_steps = true};
    struct ranking *ranking = squeue->json ? &squeue->shelf.ranking : &squeue->printout.ranking;
    bool ok = ranking_start(ranking, &squeue_fields, keys);
    int status = ok ? fetch_and_print(squeue, layout) : 1;
    printout_free(&squeue->printout);
    shelf_free(&squeue->shelf);
    VEC_FREE(&squeue->scratch);
    free(keys);
    return status;
}

static int list(struct squeue *squeue)
{
    struct layout layout = {0};
    int status;
    if (squeue->json && squeue->steps)
        return complain("--json lists jobs: for steps, use sacct --json");
    if (!squeue->selection.statuses)
        squeue->selection.statuses = squeue->start_times ? STATUS_BIT(STATUS_PENDING)
                                     : squeue->json      ? ~0U
                                                         : STATUSES_ALIVE;
    read_format_variables(squeue);
    listing_layout(&squeue->listing, squeue->steps ? &step_fields : &squeue_fields,
                   usual_format(squeue), &layout);
    squeue->selection.with_estimates = !squeue->steps && needs_estimates(squeue, &layout);
    squeue->selection.brief = !squeue->steps && can_be_brief(squeue, &layout);
    squeue->selection.take = !squeue->steps && can_stream(squeue, &layout) ? take_job : NULL;
    squeue->selection.taker = squeue;
    do
        status = (squeue->steps ? list_steps_once : list_once)(squeue, &layout);
    while (status == 0 && listing_repeats(&squeue->listing));
    layout_free(&layout);
    return status;
}

int squeue_main(int argc, char **argv)
{
    struct squeue squeue = {0};
    struct strings operands = {0};
    struct error err;
    int status = program_start(&squeue_manual, argv, &squeue, &operands);
    /* The value of -j is optional, so in `-j 12` the ids arrive as an operand. */
    VEC_EACH (operand, &operands)
        if (status == GO_ON && !add_jobs(&squeue.selection.jobs, *operand, &err))
            status = complain_of(&err);
    if (status == GO_ON)
        status = list(&squeue);
    strings_free(&operands);
    selection_free(&squeue.selection);
    listing_free(&squeue.listing);
    return status;
}
