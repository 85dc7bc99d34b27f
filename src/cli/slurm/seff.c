/* seff: shows how much of its request a job used. The lines are those that sites' scripts read. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/shared/client.h"
#include "cli/slurm/arrays.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/program.h"
#include "cli/slurm/selection.h"
#include "cli/slurm/times.h"

/* Of one job, or of an array's tasks: CPU time is summed, and the rest is the largest. */
struct use {
    int64_t started;
    int64_t running;
    int64_t cpu_ms;
    int64_t core_seconds;
    int64_t elapsed;
    int64_t limit;
    int64_t mem;
    int64_t asked_mem;
};

static const struct option_def defs[] = {
    PROGRAM_ROWS('h'),
    {'d', NULL, OPTION_FLAG, OPTION_NO_EFFECT("sacct -l shows the figures behind these")},
};
static const struct option_table seff_options = OPTION_TABLE(defs);

static const char *const differences[] = {
    "An array's id gives the totals of its tasks, since no task has that id.",
    "It adds how much of the time limit was used, since that too delays a job's start.",
    NULL,
};

const struct manual seff_manual = {
    .usage = "JOB...",
    .about = "Shows how much of its CPUs, memory and time a job used.",
    .example = "seff 12",
    .options = &seff_options,
    .differences = differences,
};

static void print_value(const char *label, row_text *text, const struct row *row, const char *after)
{
    struct buf value = {0};
    text(row, &value);
    printf("%s%s%s", label, buf_text(&value), after);
    buf_free(&value);
}

static void print_span(const char *label, int64_t seconds, const char *after)
{
    struct buf value = {0};
    span_format(seconds, &value);
    printf("%s%s%s\n", label, buf_text(&value), after);
    buf_free(&value);
}

static void print_size(const char *label, int64_t bytes, const char *after)
{
    static const char units[] = "MGTP";
    double size = (double)bytes / MIB;
    const char *unit = units;
    for (; size >= KIB && unit[1]; unit++)
        size /= KIB;
    printf("%s%.2f %cB%s\n", label, size, *unit, after);
}

/* Times are counted in whole seconds, so a very short job could seem to pass its whole share. */
static void print_share(const char *label, double used, double asked)
{
    printf("%s: %.2f%% of ", label, asked > 0 ? MIN_OF(100 * used / asked, 100) : 0);
}

static void count(const struct row *row, struct use *use)
{
    struct usage usage = run_usage(row->run);
    if (!row->run->parts.count)
        return;
    use->started++;
    use->running += !row->run->ended;
    use->cpu_ms += usage.user_ms + usage.system_ms;
    use->core_seconds += job_cpus(row) * job_elapsed(row);
    use->elapsed = MAX_OF(use->elapsed, job_elapsed(row));
    use->limit = MAX_OF(use->limit, row->job->walltime);
    use->mem = MAX_OF(use->mem, usage.peak_mem);
    use->asked_mem = MAX_OF(use->asked_mem, job_memory(row));
}

static void print_use(const struct use *use, bool is_array)
{
    if (!use->started) {
        puts("Efficiency not available for jobs that have not started.");
        return;
    }
    print_span("CPU Utilized: ", use->cpu_ms / 1000, "");
    print_share("CPU Efficiency", (double)use->cpu_ms / 1000, (double)use->core_seconds);
    print_span("", use->core_seconds, " core-walltime");
    print_span("Job Wall-clock time: ", use->elapsed, is_array ? " (longest task)" : "");
    if (use->limit) {
        print_share("Time Limit Used", (double)use->elapsed, (double)use->limit);
        print_span("", use->limit, "");
    }
    print_size("Memory Utilized: ", use->mem, is_array ? " (largest task)" : "");
    print_share("Memory Efficiency", (double)use->mem, (double)use->asked_mem);
    print_size("", use->asked_mem, use->asked_mem ? "" : " (none was asked for)");
    if (use->running)
        puts("WARNING: The job is still running, so these figures will change.");
}

static void print_owner(const struct row *row)
{
    const struct job *job = row->job;
    struct buf names = {0};
    buf_add_printable(&names, job->owner.user);
    buf_add_char(&names, '/');
    buf_add_printable(&names, job->owner.group);
    printf("Cluster: %s\nUser/Group: %s\n", cluster_name(row->reply), names.data);
    buf_free(&names);
}

static void print_job(const struct row *row)
{
    int64_t status = job_wait_status(row);
    printf("Job ID: %" PRId64 "\n", row->job->id);
    if (job_array_number(row) != UNSET)
        print_value("Array Job ID: ", job_id, row, "\n");
    print_owner(row);
    print_value("State: ", job_state, row, row->run->ended ? "" : "\n");
    if (row->run->ended)
        printf(" (exit code %" PRId64 ")\n", status >> 8);
    if (job_cpus(row) > 1)
        printf("Nodes: %" PRId64 "\n", job_nodes(row));
    if (job_cpus(row) > 1 && job_cpus(row) % job_nodes(row) == 0)
        printf("Cores per node: %" PRId64 "\n", job_cpus(row) / job_nodes(row));
    else
        printf("Cores: %" PRId64 "\n", job_cpus(row));
}

static void print_array(const struct rows *rows)
{
    const struct job *first = rows->items[0].job;
    const char *separator = "Tasks: ";
    printf("Job ID: %" PRId64 "\n", array_or_job_id(first));
    print_owner(rows->items);
    for (enum status status = STATUS_PENDING; status <= STATUS_REQUEUED; status++) {
        const struct row *example = NULL;
        int64_t tasks = 0;
        VEC_EACH (row, rows) {
            if (row_status(row) == status) {
                tasks += job_is_array(row->job) ? spans_size(&row->job->array.waiting) : 1;
                example = row;
            }
        }
        if (example) {
            printf("%s%" PRId64, separator, tasks);
            print_value(" ", job_state, example, "");
            separator = ", ";
        }
    }
    printf("\nCores per task: %" PRId64 "\n", job_cpus(&rows->items[0]));
}

static int show(const struct job_name *name)
{
    struct reply reply;
    struct rows rows = {0};
    struct use use = {0};
    bool ok = selection_fetch_one(&name->ref, 0, &reply);
    VEC_EACH (job, &reply.jobs) {
        struct row row = job_row(&reply, job);
        count(&row, &use);
        if (ok && !array_is_spent(job))
            *VEC_ADD(&rows) = row;
    }
    if (rows.count == 1)
        print_job(rows.items);
    else if (rows.count)
        print_array(&rows);
    if (rows.count)
        print_use(&use, rows.count > 1);
    else if (ok || reply.error.code == ERR_UNKNOWN_JOB)
        fputs("Job not found.\n", stderr);
    else
        complain_of_refusal("seff: error: ", &reply.error);
    int status = rows.count ? 0 : 2;
    VEC_FREE(&rows);
    reply_free(&reply);
    return status;
}

int seff_main(int argc, char **argv)
{
    struct strings operands = {0};
    struct job_names names = {0};
    struct error err;
    int status = program_start(&seff_manual, argv, &names, &operands);
    VEC_EACH (operand, &operands)
        if (status == GO_ON && !job_names_parse(*operand, &names, &err))
            status = complain("Invalid job id %s: write 12, or 12_3 for an array's task", err.text);
    if (status == GO_ON && !names.count)
        status = complain("name a job, as in: seff 12");
    for (size_t i = 0, is_valid = status == GO_ON; is_valid && i < names.count; i++) {
        if (i)
            putchar('\n');
        int own = show(&names.items[i]);
        status = MAX_OF(status, own);
    }
    job_names_free(&names);
    strings_free(&operands);
    return status;
}
