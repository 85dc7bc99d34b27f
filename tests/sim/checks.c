/* The invariants of what is stored and told. Others are checked where they could break: at a start,
 * a launch, a shepherd's effects and a reply. */

#include <sys/wait.h>

#include "core/jobs.h"
#include "model/codec.h"
#include "model/pack.h"
#include "sched/reserved.h"
#include "world.h"

void check_always(struct world *world)
{
    const struct core *core = world->is_unchecked ? world_core(world) : NULL;
    if (!core)
        return;
    world->is_unchecked = false;
    CHECK(world, PROGRESS, core->last_job_id < MOST_JOBS);
    for (int64_t id = 1; id <= world->last_id; id++)
        CHECK(world, KEPT,
              world->jobs[id].stored.state == JOB_FINISHED || job_is_in_memory(core, id) ||
                  world_excuses(world, id) & PURGED);
    check_counts(world, core);
    check_starts(world, core);
    check_steps(world, core);
    check_rolls(world, core);
    if (world->is_strict)
        check_store_matches_memory(world);
}

/* The status that a run is recorded with is its script's. */
static void check_result(struct world *world, const struct truth *job, const struct run *run)
{
    bool is_known = (size_t)run->number < job->scripts.count;
    struct script script = is_known ? job->scripts.items[run->number] : (struct script){0};
    if (run->has_status)
        CHECK(world, TRUE_RESULT,
              script.has_ended && script.how == W_EXITCODE(run->exit_code, run->exit_signal));
    if (run->outcome == OUTCOME_COMPLETED)
        CHECK(world, TRUE_RESULT, script.has_ended && script.how == 0);
}

void check_stored_job(struct world *world, const struct change *change)
{
    CHECK(world, PROGRESS, change->id > 0 && change->id < MOST_JOBS);
    struct truth *job = &world->jobs[change->id];
    struct job *stored = &job->stored;
    struct error err;
    world->last_id = MAX_OF(world->last_id, change->id);
    job->purged = change->kind == CHANGE_DELETE;
    if (job->purged) {
        CHECK(world, KEPT, world_excuses(world, change->id) & PURGED);
        return;
    }
    world->trail = 31 * world->trail + bytes_hash(change->body.data, change->body.size);
    object_free(&job_schema, stored);
    CHECK(world, STORED,
          codec_decode(&job_schema, stored, change->body.data, change->body.size, &err));
    job->had_dependencies |= stored->depend.cancel_on_failure;
    job->finishes += stored->state == JOB_FINISHED;
    int64_t *made = &world->job_of[user_command(stored->comment)];
    if (stored->comment && !stored->array.id) {
        CHECK(world, ONCE, !*made || *made == stored->id);
        *made = stored->id;
    }
    if (stored->state == JOB_FINISHED && !job_is_array(stored) && !stored->no_script)
        check_result(world, job, &stored->run);
}

/* It tells only what is stored, and of each end once. Its address is its job's key. */
void check_mail(void *server, struct mail *mail)
{
    struct world *world = ((struct server *)server)->world;
    struct truth *job = &world->jobs[world->job_of[user_command(mail->to)]];
    CHECK(world, STORED, job->stored.id);
    if (job->stored.mail_events == MAIL_END && !job->stored.stagein && !job->stored.stageout)
        CHECK(world, ONCE, ++job->mails <= job->finishes || job->excuses & PURGED);
    mail_free(mail);
}

bool world_is_settled(const struct world *world)
{
    const struct core *core = world_core(world);
    if (!core || world->leader->writing || world->leader->turn_due || world->leader->hooks.count ||
        core->jobs.count || core->cluster.reservations->count)
        return false;
    VEC_EACH (roll, &core->rolls)
        if (!roll->ended)
            return false;
    for (size_t i = 0; i < USERS; i++)
        if (world->users[i].request.kind != REQUEST_NONE)
            return false;
    for (size_t i = 0; i < NODES; i++)
        if (world->hosts[i].folders.count)
            return false;
    return true;
}

static bool was_evicted(const struct job *job)
{
    VEC_EACH (run, &job->earlier_runs)
        if (run->outcome == OUTCOME_PREEMPTED)
            return true;
    return job->run.outcome == OUTCOME_PREEMPTED;
}

/* Whether nothing gave it cause to run other than once. */
static bool was_left_alone(const struct world *world, const struct truth *job)
{
    bool doomed = job->had_dependencies && job->stored.run.number == 0;
    return !(world_excuses(world, job->stored.id) & DISTURBED) && !doomed &&
           !was_evicted(&job->stored) && !job->stored.capture && !job->stored.deadline &&
           !job->stored.attended && !job->stored.no_script;
}

static void check_tasks(struct world *world, const struct job *array)
{
    int64_t tasks[ARRAY_TASKS] = {0};
    for (int64_t id = array->id; id <= world->last_id; id++)
        if (world->jobs[id].stored.array.id == array->id)
            tasks[world->jobs[id].stored.array.index]++;
    for (int64_t index = 0; index < ARRAY_TASKS; index++)
        CHECK(world, ONCE, tasks[index] == 1);
}

static void check_single_run(struct world *world, const struct truth *job)
{
    const struct run *run = &job->stored.run;
    enum outcome own = run->exit_code ? OUTCOME_FAILED : OUTCOME_COMPLETED;
    CHECK(world, ONCE, run->number == 1);
    CHECK(world, KEPT, job->scripts.count == 2 && job->scripts.items[1].has_started);
    CHECK(world, TRUE_RESULT, run->has_status && run->ended - run->started >= job->lasted);
    CHECK(world, TRUE_RESULT, run->outcome == own || run->outcome == OUTCOME_TIMEOUT);
}

void check_at_end(struct world *world)
{
    const struct core *core = world_core(world);
    CHECK(world, CONSISTENT, core->cluster.strata.count == 0);
    /* With a slice, dear bookings are kept for a while. */
    CHECK(world, CONSISTENT, world->slice || core->cluster.calendar.uses.count == 0);
    CHECK(world, PROGRESS, core->claimants.ids.count + core->yielders.ids.count == 0);
    CHECK(world, STORED, core->last_job_id == world->last_id);
    for (int64_t id = 1; id <= world->last_id; id++) {
        const struct truth *job = &world->jobs[id];
        CHECK(world, KEPT, job->stored.state == JOB_FINISHED || job->purged);
        VEC_EACH (incident, &job->stored.incidents)
            world->met[MET_YIELD] += incident->kind == INCIDENT_YIELDED;
        if (was_left_alone(world, job) && job_is_array(&job->stored))
            check_tasks(world, &job->stored);
        else if (was_left_alone(world, job))
            check_single_run(world, job);
    }
}
