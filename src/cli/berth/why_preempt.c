#include "cli/berth/why_preempt.h"

#include "cli/berth/say.h"
#include "cli/shared/json.h"
#include "cli/shared/yielding.h"

/* A started job's claim is spent, and its history tells of it. */
static const struct claim *claim_of(const struct job *job)
{
    static const struct claim none;
    return job->state == JOB_PENDING ? &job->claim : &none;
}

void why_say_victims(const struct job *job)
{
    const struct claim *claim = claim_of(job);
    const char *label = job->reason == REASON_PREEMPTING ? "Yielding" : "Would yield";
    struct buf line = {0};
    VEC_EACH (victim, &claim->victims) {
        victim_format(victim, &line);
        say(victim == claim->victims.items ? label : "", &line);
    }
    if (claim->victims.count > 1) {
        core_hours_format(claim_lost(claim), &line);
        buf_add_text(&line, " in all");
        say("Lost", &line);
    }
}

void why_say_no_victims(const struct job *job, const struct why *why)
{
    bool lacks_room = job->reason == REASON_RESOURCES || job->reason == REASON_POOL ||
                      job->reason == REASON_LIMIT;
    struct buf line = {0};
    if (!why->outranks || why->never || !lacks_room || job->claim.parts.count)
        return;
    buf_add_text(&line, job->claim_spent
                            ? "no more, since it failed to start after it had preempted"
                            : "nobody: the jobs below it hold too little, are exempt, or allow no "
                              "method that frees it");
    say("Preempts", &line);
}

/* The run that is yielding, or whose yielding is why the job waits or has ended; else NULL. */
static const struct run *displaced_run(const struct job *job)
{
    const struct run *run = &job->run;
    if (!run->started && job->earlier_runs.count)
        run = &job->earlier_runs.items[job->earlier_runs.count - 1];
    bool yields = run->yielding.eviction != METHOD_NONE || run->yielding.restraint != METHOD_NONE;
    return run->outcome == OUTCOME_PREEMPTED || (yields && run->outcome == OUTCOME_NONE) ? run
                                                                                         : NULL;
}

static enum method method_of(const struct run *run)
{
    return run->yielding.eviction != METHOD_NONE ? run->yielding.eviction : run->yielding.restraint;
}

static void say_return(const struct yielding *yielding, int64_t now)
{
    struct buf line = {0};
    if (yielding->keeper != KEEPER_NONE) {
        buf_printf(&line, "after an operator's qsig -s %s",
                   yielding->keeper == KEEPER_MAINTENANCE ? "admin-resume"
                                                          : "resume, or scontrol resume");
    } else if (yielding->returns) {
        buf_add_text(&line, "by about ");
        say_add_future(yielding->returns, now, &line);
    } else {
        buf_add_text(&line, "as soon as it has its room again: the jobs there give no walltime");
    }
    say("Returns", &line);
}

void why_say_displacer(const struct job *job, int64_t now)
{
    const struct run *run = displaced_run(job);
    struct buf line = {0};
    if (!run)
        return;
    yielding_format(run, &line);
    buf_add_text(&line, "; the method is ");
    method_format(method_of(run), &line);
    say("Displaced", &line);
    if (job->state != JOB_RUNNING)
        return;
    if (run->yielding.eviction == METHOD_NONE) {
        say_return(&run->yielding, now);
    } else if (run->yielding.deadline) {
        say_add_future(run->yielding.deadline, now, &line);
        say("Deadline", &line);
    }
}

static void say_incident(const char *label, const struct incident *incident)
{
    struct strings lines = {0};
    struct buf line = {0};
    incident_format(incident, &line);
    strings_split(&lines, buf_text(&line), "\n");
    buf_free(&line);
    VEC_EACH (text, &lines) {
        bool first = text == lines.items;
        if (first)
            say_add_time(incident->time, &line);
        buf_printf(&line, "  %s", *text);
        if (**text)
            say(first ? label : "", &line);
        buf_free(&line);
    }
    strings_free(&lines);
}

void why_say_history(const struct job *job)
{
    VEC_EACH (incident, &job->incidents)
        say_incident(incident == job->incidents.items ? "History" : "", incident);
}

static json_t *core_hours(int64_t core_seconds)
{
    return json_real((double)core_seconds / 3600);
}

static json_t *displacement(const struct job *job)
{
    const struct run *run = displaced_run(job);
    if (!run)
        return json_null();
    const struct yielding *yielding = &run->yielding;
    int64_t returns = job->state == JOB_PENDING ? job->estimate.start : yielding->returns;
    return json_pack("{so ss ss so so}", "by",
                     yielding->job ? json_integer(yielding->job) : json_null(), "method",
                     method_words[method_of(run)], "keeper", keeper_words[yielding->keeper],
                     "returns", returns ? json_integer(returns) : json_null(), "deadline",
                     job->state == JOB_RUNNING && yielding->eviction != METHOD_NONE
                         ? json_integer(yielding->deadline)
                         : json_null());
}

void why_add_preemption(const struct job *job, json_t *answer)
{
    json_t *victims = json_array();
    json_t *history = json_array();
    VEC_EACH (victim, &claim_of(job)->victims)
        json_array_append_new(victims, json_pack("{sI ss so}", "job", (json_int_t)victim->job,
                                                 "method", method_words[victim->method],
                                                 "core_hours_lost", core_hours(victim->lost)));
    VEC_EACH (incident, &job->incidents)
        json_array_append_new(history, json_from_object(&incident_schema, incident));
    json_object_set_new(answer, "victims", victims);
    json_object_set_new(answer, "core_hours_lost", core_hours(claim_lost(claim_of(job))));
    json_object_set_new(answer, "displaced", displacement(job));
    json_object_set_new(answer, "history", history);
}
