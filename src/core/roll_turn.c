/* One node's turn: its steps, each but the wait for a boot a job of the roll's owner, and the state
 * that it leaves the node in. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/access.h"
#include "core/admit.h"
#include "core/jobs.h"
#include "core/nodes.h"
#include "core/roll.h"
#include "core/run.h"

/* Seconds for a job to be stopped at its walltime, or for agents to return to a new server. */
enum { GRACE = 60 };
enum { OUTPUT_KEPT = 400 };

static struct live_node *node_of(const struct core *core, const struct turn *turn)
{
    return cluster_node(&core->cluster, turn->node);
}

static char *boot_id(const struct node *node)
{
    const char *incarnation = text_or(node->facts.incarnation, "");
    return mem_copy(incarnation, strcspn(incarnation, "/"));
}

static bool has_rebooted(const struct core *core, const struct turn *turn)
{
    const struct node *node = &node_of(core, turn)->node;
    char *present = boot_id(node);
    bool is_new = node->connected && !text_equal(present, turn->boot_id);
    free(present);
    return is_new;
}

/* Takes over `comment`. */
static void set_node(struct core *core, const struct roll *roll, const struct turn *turn,
                     bool offline, char *comment)
{
    struct live_node *live = node_of(core, turn);
    live->node.offline = offline;
    live->node.halted &= offline;
    text_give(&live->node.comment, comment);
    text_set(&live->node.changed_by, roll->owner.user);
    live->node.changed_at = live->node.state_changed = core->now;
    node_changed(core, live);
}

static void finish(struct core *core, struct turn *turn, enum turn_state state)
{
    turn->state = state;
    turn->end = core->now;
    text_set(&turn->boot_id, NULL);
    turn_let_go(core, turn);
}

static void succeed(struct core *core, const struct roll *roll, struct turn *turn)
{
    bool offline = roll->afterwards == AFTER_OFFLINE;
    if (roll->afterwards != AFTER_KEEP)
        set_node(core, roll, turn, offline,
                 offline ? text_copy(text_or(roll->comment, "rebooted")) : NULL);
    finish(core, turn, TURN_DONE);
}

/* Takes over `note`. */
static void fail(struct core *core, struct roll *roll, struct turn *turn, char *note)
{
    const char *before = node_of(core, turn)->node.comment;
    text_give(&turn->note, note);
    core_log(core, "roll %" PRId64 " leaves %s offline: %s", roll->id, turn->node, note);
    set_node(core, roll, turn, true,
             text_format("roll %" PRId64 ": %s%s%.1000s", roll->id, note,
                         before ? "; before that: " : "", text_or(before, "")));
    finish(core, turn, TURN_FAILED);
    if (++roll->failures >= roll->most_failures && roll->state <= ROLL_PAUSED)
        roll->state = ROLL_STOPPED;
}

static const char *step_noun(enum turn_state step)
{
    return step == TURN_COMMAND ? "the command" : step == TURN_CHECK ? "the check" : "the reboot";
}

/* As its owner would, with the rights that they have now. With NULL `id`, nothing is submitted. */
static bool submit(struct core *core, const struct roll *roll, const struct turn *turn, int64_t *id,
                   struct error *err)
{
    static const struct history no_history;
    struct request request = {REQUEST_SUBMIT, .files = roll->files};
    struct event event = {EVENT_REQUEST, core->now, .history = &no_history};
    struct call call = {core, &event, &request, &roll->owner, access_role(core, &roll->owner)};
    struct job *job = &request.job;
    object_init(&reply_schema, &call.reply);
    object_copy(&job_schema, job, &roll->job);
    object_free(&demand_schema, &job->demand);
    struct chunk *chunk = objects_add(&chunk_schema, &job->demand.chunks);
    chunk->cpus = 1;
    chunk->host = text_copy(turn->node);
    text_set(&job->name, text_or(roll_step_name(turn->state), "roll"));
    job->intrudes = METHOD_SHARE;
    job->capture = true;
    job->rerunnable = false;
    job->walltime = roll->duration;
    object_copy(&identity_schema, &job->owner, &roll->owner);
    bool ok = id ? on_submit(&call, err) : admit_new(&call, job, err);
    if (id)
        *id = call.reply.job_id;
    object_free(&job_schema, job);
    object_free(&reply_schema, &call.reply);
    return ok;
}

bool turn_try(struct core *core, const struct roll *roll, const struct turn *turn,
              struct error *err)
{
    return submit(core, roll, turn, NULL, err);
}

static bool has_step(const struct roll *roll, enum turn_state step)
{
    const bool has[] = {[TURN_COMMAND] = roll->has_command,
                        [TURN_REBOOT] = roll->has_reboot,
                        [TURN_BOOTING] = roll->reboot,
                        [TURN_CHECK] = roll->has_check,
                        [TURN_DONE] = true};
    return has[step];
}

static enum turn_state next_step(const struct roll *roll, enum turn_state step)
{
    do
        step++;
    while (!has_step(roll, step));
    return step;
}

static void advance(struct core *core, struct roll *roll, struct turn *turn)
{
    struct error err;
    turn->state = next_step(roll, turn->state);
    turn->since = core->now;
    if (turn->state < TURN_BOOTING)
        text_give(&turn->boot_id, boot_id(&node_of(core, turn)->node));
    if (turn->state == TURN_DONE)
        succeed(core, roll, turn);
    else if (roll_step_name(turn->state) && !submit(core, roll, turn, &turn->job, &err))
        fail(core, roll, turn, text_format("%s was refused: %s", step_noun(turn->state), err.text));
}

void turn_begin(struct core *core, struct roll *roll, struct turn *turn)
{
    turn->state = TURN_BOOKED;
    turn->start = core->now;
    turn_hold(core, roll, turn, core->now);
    advance(core, roll, turn);
}

/* The end of it, on one line. */
static void add_output(const char *output, struct buf *note)
{
    struct strings lines = {0};
    const char *separator = ": ";
    size_t size = strlen(output);
    output += size > OUTPUT_KEPT ? size - OUTPUT_KEPT : 0;
    while (*output && !text_utf8_size(output))
        output++;
    strings_split(&lines, output, "\r\n");
    VEC_EACH (line, &lines) {
        if (!**line)
            continue;
        buf_add_text(note, separator);
        buf_add_printable(note, *line);
        separator = " | ";
    }
    strings_free(&lines);
}

static char *describe_end(const struct turn *turn, const struct run *run)
{
    struct buf note = {0};
    buf_add_text(&note, step_noun(turn->state));
    if (run->outcome == OUTCOME_TIMEOUT)
        buf_add_text(&note, " ran out of time");
    else if (run->outcome != OUTCOME_FAILED)
        buf_printf(&note, " did not finish (%s)", text_or(run->note, outcome_words[run->outcome]));
    else if (run->exit_signal)
        buf_printf(&note, " was killed by signal %" PRId64, run->exit_signal);
    else
        buf_printf(&note, " exited with %" PRId64, run->exit_code);
    add_output(text_or(run->output, ""), &note);
    return buf_take(&note);
}

/* A host that shuts down kills the job that asked it to, which a shell reports as 128 or more. */
static bool went_well(const struct roll *roll, const struct turn *turn, const struct run *run)
{
    bool was_killed =
        run->outcome == OUTCOME_NODE_FAILED ||
        (run->outcome == OUTCOME_FAILED && (run->exit_signal || run->exit_code > 128));
    return run->outcome == OUTCOME_COMPLETED ||
           (was_killed && next_step(roll, turn->state) == TURN_BOOTING);
}

int64_t turn_limit(const struct core *core, const struct roll *roll, const struct turn *turn)
{
    bool waits_for_boot = turn->state == TURN_BOOTING;
    const struct live_node *node = node_of(core, turn);
    int64_t limit = turn->since + roll->duration + (waits_for_boot ? 0 : GRACE);
    return node && node->newest_link ? limit
                                     : MAX_OF(limit, core->cluster.settings.started + GRACE);
}

static void give_up(struct core *core, struct roll *roll, struct turn *turn, struct live_job *job)
{
    bool has_started = job->job.state != JOB_PENDING;
    if (!has_started)
        cancel_waiting(core, job, NULL);
    else if (job->job.state == JOB_RUNNING)
        run_stop(core, job, OUTCOME_TIMEOUT, NULL);
    fail(core, roll, turn,
         text_format("%s did not %s in time%s", step_noun(turn->state),
                     has_started ? "end" : "start",
                     node_of(core, turn)->link ? "" : ", and the node is down"));
}

/* False if the step goes on. */
static bool follow_step(struct core *core, struct roll *roll, struct turn *turn)
{
    struct live_job *job = job_find(core, turn->job);
    bool is_late = core->now >= turn_limit(core, roll, turn);
    if (turn->state == TURN_BOOTING) {
        if (has_rebooted(core, turn))
            advance(core, roll, turn);
        else if (is_late)
            fail(core, roll, turn, text_copy("it did not come back with a new boot id in time"));
        return turn->state != TURN_BOOTING;
    }
    if (!job)
        fail(core, roll, turn, text_format("the result of job %" PRId64 " is unknown", turn->job));
    else if (job->job.state == JOB_FINISHED && went_well(roll, turn, &job->job.run))
        advance(core, roll, turn);
    else if (job->job.state == JOB_FINISHED)
        fail(core, roll, turn, describe_end(turn, &job->job.run));
    else if (is_late)
        give_up(core, roll, turn, job);
    else
        return false;
    return true;
}

/* No pass comes between the end of a window and its renewal here, so no job can slip in. */
bool turn_follow(struct core *core, struct roll *roll, struct turn *turn)
{
    bool changed = false;
    if (turn->state >= TURN_DONE)
        return false;
    if (!node_of(core, turn)) {
        text_set(&turn->note, "the node was deleted");
        finish(core, turn, TURN_SKIPPED);
        return true;
    }
    while (turn_is_under_way(turn) && follow_step(core, roll, turn))
        changed = true;
    if (turn->state == TURN_WAITING || turn->state >= TURN_DONE || turn_is_held(core, turn))
        return changed;
    turn_let_go(core, turn);
    if (turn_is_under_way(turn))
        turn_hold(core, roll, turn, core->now);
    else
        *turn = (struct turn){turn->node};
    return true;
}
