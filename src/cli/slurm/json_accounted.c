/* A job and its steps in the JSON of sacct. */

#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "cli/shared/json.h"
#include "cli/slurm/job_status.h"
#include "cli/slurm/job_values.h"
#include "cli/slurm/json_rows.h"
#include "cli/slurm/sacct_values.h"
#include "cli/slurm/step_rows.h"
#include "cli/slurm/use_values.h"

static json_t *exit_status(const struct row *row, int64_t status)
{
    if (status & 0xff)
        return json_pack("{ss sn s{si}}", "status", "SIGNALED", "return_code", "signal",
                         "signal_id", (int)(status & 0xff));
    const char *word = status ? "ERROR" : row->run->ended ? "SUCCESS" : "PENDING";
    return json_pack("{ss si}", "status", word, "return_code", (int)(status >> 8));
}

static json_t *exit_code(const struct row *row)
{
    return exit_status(row, job_wait_status(row));
}

static json_t *derived_exit_code(const struct row *row)
{
    return exit_status(row, job_derived_status(row));
}

/* `kind` is cpu or gres/gpu. Only the built-in ones have the same id everywhere. */
static json_t *tres_item(const char *kind, int64_t count)
{
    static const char *const ids[] = {"cpu", "mem", "energy", "node", "billing"};
    const char *slash = strchrnul(kind, '/');
    json_t *id = json_null();
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        id = text_equal(kind, ids[i]) ? json_integer((json_int_t)i + 1) : id;
    return json_pack("{ss% so so sI}", "type", kind, (size_t)(slash - kind), "name",
                     json_from_text(*slash ? slash + 1 : NULL), "id", id, "count",
                     (json_int_t)count);
}

static json_t *tres_list(row_text *text, int64_t mem, const struct row *row)
{
    json_t *list = json_array();
    struct strings pairs = {0};
    struct buf whole = {0};
    text(row, &whole);
    strings_split(&pairs, buf_text(&whole), ",");
    VEC_EACH (pair, &pairs) {
        char *amount = strchr(*pair, '=');
        int64_t count = 0;
        if (!amount)
            continue;
        *amount++ = '\0';
        if (!size_parse(amount, 1, &count))
            number_scan(&(const char *){amount}, &count);
        json_array_append_new(list, tres_item(*pair, text_equal(*pair, "mem") ? mem / MIB : count));
    }
    strings_free(&pairs);
    buf_free(&whole);
    return list;
}

static json_t *allocated(const struct row *row)
{
    return tres_list(sacct_allocated_tres, job_memory(row), row);
}

static json_t *requested(const struct row *row)
{
    return tres_list(sacct_asked_tres, sacct_asked_memory(row), row);
}

/* In milliseconds and bytes. */
static json_t *use_list(int64_t ms, int64_t mem)
{
    return json_pack("[oo]", tres_item("cpu", ms), tres_item("mem", MAX_OF(mem, 0)));
}

static json_t *most_used(const struct row *row)
{
    return use_list(use_most_ms(row), use_peak_memory(row));
}

static json_t *mean_used(const struct row *row)
{
    return use_list(use_total_ms(row) / MAX_OF(job_tasks(row), 1), use_mean_memory(row));
}

static json_t *all_used(const struct row *row)
{
    return use_list(use_total_ms(row), run_usage(row->run).peak_mem);
}

#define CPU_TIME(function, ms) \
    static json_t *function(const struct row *row) \
    { \
        return json_pack("{sI si}", "seconds", (json_int_t)(ms(row) / 1000), "microseconds", \
                         (int)(ms(row) % 1000 * 1000)); \
    }
CPU_TIME(user_time, use_user_ms)
CPU_TIME(system_time, use_system_ms)
CPU_TIME(total_time, use_total_ms)

static json_t *step_id(const struct row *row)
{
    return row->step->id == STEP_BATCH ? json_string("batch") : json_integer(row->step->id);
}

static json_t *step_nodes(const struct row *row)
{
    json_t *list = json_array();
    VEC_EACH (part, &row->step->parts)
        json_array_append_new(list, json_from_text(part->node));
    return list;
}

static void canceller(const struct row *row, struct buf *out)
{
    buf_add_text(out, row->run->stopped_by.user);
}

#define OR_0(function) .number = (function), .absent = "0"
#define OR_NULL .absent = "null"
// clang-format off
#define RUN_MEMBERS \
    {"exit_code", exit_code}, \
    {"kill_request_user", .text = canceller, OR_NULL}, \
    {"time.elapsed", .number = job_elapsed}, \
    {"time.end", OR_0(job_end_time)}, \
    {"time.start", OR_0(job_start_time)}, \
    {"time.suspended", .number = job_time_suspended}, \
    {"time.system", system_time}, \
    {"time.total", total_time}, \
    {"time.user", user_time}, \
    {"tres.allocated", allocated}
// clang-format on

static const struct json_member step_members[] = {
    {"step.job_id", .number = job_number},
    {"step.id", step_id},
    {"step.name", .text = job_title},
    {"nodes.count", .number = job_nodes},
    {"nodes.list", step_nodes},
    {"nodes.range", .text = job_node_list},
    {"state", .text = job_state},
    {"task.distribution", .text = step_distribution},
    {"tasks.count", .number = job_tasks},
    {"tres.requested.average", mean_used},
    {"tres.requested.max", most_used},
    {"tres.requested.total", all_used},
    RUN_MEMBERS,
    {"tres.requested.min tres.consumed.average tres.consumed.max tres.consumed.min "
     "tres.consumed.total CPU.governor",
     .absent = "[]"},
    {"statistics.CPU.actual_frequency statistics.energy.consumed", .absent = "0"},
    {"pid step.het.component CPU.requested_frequency.min CPU.requested_frequency.max", OR_NULL},
    {0},
};

static json_t *steps(const struct row *row)
{
    struct step_listing listing = {row->steps};
    struct rows rows = {0};
    json_t *list = json_array();
    step_listing_add_rows(&listing, row, &(struct job_names){0}, &rows);
    VEC_EACH (step, &rows)
        json_array_append_new(list, json_row(step_members, step));
    listing.steps = (struct steps){0};
    step_listing_free(&listing);
    VEC_FREE(&rows);
    return list;
}

const struct json_member accounted_job_members[] = {
    {"job_id", .number = job_number},
    {"name", .text = job_title},
    {"account association.account", JOB_TEXT(account)},
    {"allocation_nodes", .number = sacct_allocated_nodes},
    {"array.job_id", OR_0(job_array_number)},
    {"array.limits.max.running.tasks", OR_0(job_array_limit)},
    {"array.task", .text = job_waiting_tasks, OR_NULL},
    {"array.task_id", .number = job_task_index},
    {"cluster association.cluster", .text = row_cluster},
    {"comment.administrator", JOB_TEXT(admin_comment), OR_NULL},
    {"comment.job", JOB_TEXT(comment), OR_NULL},
    {"comment.system", .text = job_explanation, OR_NULL},
    {"constraints", JOB_TEXT(demand.constraint)},
    {"derived_exit_code", derived_exit_code},
    {"group", JOB_TEXT(owner.group)},
    {"nodes", .text = job_node_list, .absent = "\"None assigned\""},
    {"partition", .text = job_partition},
    {"priority", .number = job_priority},
    {"qos", JOB_TEXT(qos)},
    {"required.CPUs", .number = sacct_asked_cpus},
    {"required.memory", .number = job_min_memory, .unit = MIB},
    {"reservation.name", JOB_TEXT(reservation), .absent = "0"},
    {"state.current", .text = job_state},
    {"state.reason", .text = sacct_reason},
    {"time.eligible", OR_0(job_eligible_time)},
    {"time.limit", .number = job_time_limit, .unit = 60},
    {"time.submission", .number = sacct_submit_time},
    RUN_MEMBERS,
    {"tres.requested", requested},
    {"user association.user", JOB_TEXT(owner.user)},
    {"wckey.wckey", JOB_TEXT(wckey)},
    {"working_directory", JOB_TEXT(workdir)},
    {"steps", steps},
    {"mcs.label"},
    {"het.job_id reservation.id", .absent = "0"},
    {"association.partition container het.job_offset", OR_NULL},
    {"flags wckey.flags", .absent = "[]"},
    {0},
};
