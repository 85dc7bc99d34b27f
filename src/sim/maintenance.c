#include "sim/maintenance.h"

#include <inttypes.h>

#include "cli/berth/table.h"
#include "cli/shared/json.h"
#include "core/state.h"
#include "sched/reserved.h"
#include "sim/figures.h"

enum { HOUR = 3600 };

/* One in each of that many equal parts of the trace, so that they seldom overlap. */
static struct ints choose_dates(const struct workload *workload,
                                const struct maintenance_terms *terms)
{
    struct ints dates = {0};
    size_t jobs = workload->arrivals.count;
    int64_t first = jobs ? workload->arrivals.items[0].submit : 0;
    int64_t last = jobs ? workload->arrivals.items[jobs - 1].submit : 0;
    double part = (double)(last - first) / (double)terms->dates;
    for (size_t i = 0; i < (size_t)terms->dates; i++)
        *VEC_ADD(&dates) = first + (int64_t)(((double)i + workload_draw(terms->seed, i)) * part);
    return dates;
}

int64_t maintenance_next_date(const struct maintenance *maintenance, int64_t now)
{
    if (maintenance->busy_since != UNSET || maintenance->ordered == maintenance->dates.count)
        return INT64_MAX;
    return MAX_OF(maintenance->dates.items[maintenance->ordered], now);
}

static bool order_roll(const struct maintenance *maintenance, const struct core *core,
                       struct request *request, struct reply *reply, ask_fn *ask, void *context)
{
    request->kind = REQUEST_ROLL;
    request->roll.has_command = true;
    request->roll.duration = maintenance->terms->duration;
    request->roll.at_once = maintenance->terms->at_once;
    VEC_EACH (node, &core->cluster.nodes)
        VEC_ADD(&request->roll.turns)->node = text_copy((*node)->node.name);
    return ask(context, request, reply);
}

/* At the earliest start that hits nothing, as a dry run gives it. More notice would waste more. */
static bool order_window(const struct maintenance *maintenance, const struct core *core,
                         struct request *request, struct reply *reply, ask_fn *ask, void *context)
{
    struct reservation *window = &request->reservation;
    request->kind = REQUEST_RESERVE;
    request->dry_run = window->maintenance = window->all_hosts = true;
    window->duration = maintenance->terms->duration;
    window->start = core->now;
    if (!ask(context, request, reply))
        return false;
    request->dry_run = false;
    window->start = reply->impact.clear_start;
    object_free(&reply_schema, reply);
    return ask(context, request, reply);
}

static void note_end(struct maintenance *maintenance, const struct core *core, int64_t now)
{
    const struct roll *roll = maintenance->rolls ? &core->rolls.items[core->rolls.count - 1] : NULL;
    if (roll ? !roll->ended : core->cluster.reservations->count != 0)
        return;
    maintenance->turns +=
        roll ? roll_count(roll, TURN_DONE, TURN_DONE) : (int64_t)core->cluster.nodes.count;
    maintenance->elapsed += now - maintenance->busy_since;
    maintenance->busy_since = UNSET;
}

bool maintenance_advance(struct maintenance *maintenance, const struct core *core, int64_t now,
                         ask_fn *ask, void *context)
{
    struct request request;
    struct reply reply;
    if (maintenance->busy_since != UNSET)
        note_end(maintenance, core, now);
    if (maintenance_next_date(maintenance, now) != now)
        return true;
    maintenance->ordered++;
    maintenance->busy_since = now;
    object_init(&request_schema, &request);
    object_init(&reply_schema, &reply);
    bool ok = (maintenance->rolls ? order_roll : order_window)(maintenance, core, &request, &reply,
                                                               ask, context);
    object_free(&request_schema, &request);
    object_free(&reply_schema, &reply);
    return ok;
}

static void add_figures(const struct maintenance *way, double wait, json_t *all,
                        struct table *table)
{
    const char *name = way->rolls ? "roll" : "window";
    double hours = (double)way->elapsed / HOUR / (double)way->terms->dates;
    json_object_set_new(all, name,
                        json_pack("{sI sf sf sf}", "turns", (json_int_t)way->turns,
                                  "core_hours_wasted", way->wasted / HOUR, "mean_hours", hours,
                                  "mean_wait", wait));
    table_cell(table, "%s", name);
    table_cell(table, "%" PRId64, way->turns);
    table_cell(table, "%.0f", way->wasted / HOUR);
    table_cell(table, "%.1f", hours);
    table_cell(table, "%.0f", wait);
}

bool maintenance_compare(const struct workload *workload, struct variant variant,
                         const struct maintenance_terms *terms, bool json, struct error *err)
{
    struct ints dates = choose_dates(workload, terms);
    struct schedules schedules = {0};
    struct table table = table_new("WAY TURNS WASTED(core-h) TOOK(h) MEAN-WAIT(s)");
    json_t *figures = json_object();
    bool ok = true;
    for (int rolls = 0; ok && rolls < 2; rolls++) {
        struct maintenance way = {terms, rolls, dates, .busy_since = UNSET};
        struct schedule *schedule = schedules_add(&schedules, workload);
        variant.maintenance = &way;
        ok = replay_run(workload, &variant, schedule, err);
        add_figures(&way, figures_mean_wait(workload, schedule), figures, &table);
    }
    if (ok && json)
        json_print(json_incref(figures));
    else if (ok)
        table_print(&table);
    strings_free(&table.cells);
    json_decref(figures);
    schedules_free(&schedules);
    VEC_FREE(&dates);
    return ok;
}
