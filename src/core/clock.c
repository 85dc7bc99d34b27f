#include "core/clock.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/dormant.h"
#include "core/hook_state.h"
#include "core/jobs.h"
#include "core/receipts.h"
#include "core/reservations.h"
#include "core/roll.h"
#include "core/steps.h"

/* In seconds. Smaller differences are put down to the time that messages take. */
enum { USUAL_LAUNCH = 2, USUAL_HELLO = 10 };

static void shift(int64_t *date, int64_t seconds)
{
    if (*date > 0 && *date < FOREVER)
        *date = MAX_OF(*date + seconds, 1);
}

static void shift_dates(const struct schema *schema, void *object, int64_t seconds)
{
    ATTR_EACH (attr, schema)
        if (attr->type == ATTR_TIME)
            shift(attr_field(attr, object), seconds);
        else if (attr->type == ATTR_OBJECT)
            shift_dates(attr->schema, attr_field(attr, object), seconds);
}

static void shift_run(struct core *core, struct live_job *job, int64_t seconds)
{
    shift_dates(&run_schema, &job->job.run, seconds);
    shift(&job->returns, seconds);
    job_changed(core, job);
}

/* A start time that had passed may be ahead again. One that has come is left to its timer. */
static void review_begin(struct core *core, struct live_job *first, int64_t seconds)
{
    const struct cohort *cohort = first->entry->cohort;
    if (cohort && (seconds > 0 || !cohort->waiting.has_begin || cohort->waiting.is_early))
        return;
    EACH_ALIKE (job, core, first) {
        dormant_leave(core, job);
        job_note_eligible(core, job);
    }
}

static void shift_rolls(struct core *core, int64_t seconds)
{
    VEC_EACH (roll, &core->rolls) {
        bool has_changed = false;
        VEC_EACH (turn, &roll->turns) {
            if (!turn_is_under_way(turn))
                continue;
            shift(&turn->start, seconds);
            shift(&turn->since, seconds);
            has_changed = true;
        }
        if (has_changed)
            roll_changed(core, roll);
    }
}

/* Work on its hosts has begun, so it must go on keeping jobs off them. */
static void keep_maintenance_open(struct core *core)
{
    VEC_EACH (live, core->cluster.reservations) {
        struct reservation *window = &(*live)->reservation;
        if (!window->maintenance || window->state != RESERVATION_OPEN || window->start <= core->now)
            continue;
        window->start = core->now;
        window->duration = window->end - window->start;
        reservation_changed(core, *live);
    }
}

void clock_jump(struct core *core, int64_t seconds)
{
    core_log(core, "the date was set %s by %" PRId64 " seconds; running jobs keep their times",
             seconds > 0 ? "forward" : "back", (int64_t)llabs(seconds));
    shift(&core->cluster.settings.started, seconds);
    VEC_EACH (node, &core->cluster.nodes) {
        shift(&(*node)->node.state_changed, seconds);
        shift(&(*node)->node.seen.heard_at, seconds);
    }
    EACH_JOB (job, core) {
        shift(&job->job.hooks.next_try, seconds);
        if (job->job.state == JOB_RUNNING || job->job.state == JOB_ENDING)
            shift_run(core, job, seconds);
        else if (job->job.hooks.next_try)
            job_changed(core, job);
        review_begin(core, job, seconds);
    }
    jobs_file_all(core);
    shift_rolls(core, seconds);
    keep_maintenance_open(core);
    steps_shift(core, seconds);
    receipts_shift(core, seconds);
    hooks_reset_beats(core);
}

/* When the script began: never before the truth, but for rounding. */
static int64_t start_of(const struct core *core, const struct vitals *vitals,
                        const struct part_status *status)
{
    int64_t age_ms = MAX_OF(vitals->clock_ms - status->began_ms, status->lasted_ms);
    return core->now - MIN_OF(age_ms / 1000 + 1, core->now - 1);
}

void clock_align(struct core *core, struct live_job *job, const struct vitals *vitals,
                 const struct part_status *status)
{
    int64_t seconds = start_of(core, vitals, status) - job->job.run.started;
    if (status->began_ms && llabs(seconds) > USUAL_HELLO)
        shift_run(core, job, seconds);
}

void clock_translate(struct core *core, struct live_job *job, const struct vitals *vitals,
                     struct part_status *status)
{
    struct run *run = &job->job.run;
    if (!vitals->clock_ms)
        return;
    int64_t start = status->began_ms && !run->pid ? start_of(core, vitals, status) : 0;
    status->started = status->started || start > run->started + USUAL_LAUNCH ? start : 0;
    status->ended = 0;
    if (!status->lasted_ms)
        return;
    int64_t lasted = MIN_OF(status->lasted_ms / 1000, core->now - 1);
    int64_t overshoot = run->started + lasted - core->now;
    if (overshoot > 0)
        shift_run(core, job, -overshoot);
    status->ended = MAX_OF(status->started, run->started) + lasted;
}
