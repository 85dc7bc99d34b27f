#include "core/mail.h"

#include "base/hostlist.h"
#include "core/jobs.h"
#include "model/mail.h"

static const struct warning {
    unsigned event;
    int64_t percent;
} warnings[] = {{MAIL_TIME_LIMIT_50, 50}, {MAIL_TIME_LIMIT_80, 80}, {MAIL_TIME_LIMIT_90, 90}};

static bool wants(const struct job *job, unsigned events)
{
    return job->mail_events & ~job->run.mailed & events;
}

/* An array speaks for its tasks unless they were asked to. Then it is silent, unless it was too. */
static bool has_voice(const struct job *job)
{
    bool tasks_speak = job->mail_events & MAIL_ARRAY_TASKS;
    if (job->array.id)
        return tasks_speak;
    return !job_is_array(job) || !tasks_speak || job->mail_events & MAIL_WHOLE_ARRAY ||
           !job->run.started;
}

static bool was_stopped_by_owner(const struct job *job)
{
    return text_equal(job->run.stopped_by.user, job->owner.user);
}

static unsigned interruption_events(const struct job *job)
{
    return MAIL_REQUEUE | (was_stopped_by_owner(job) ? 0U : MAIL_ABORT | MAIL_BAD_EXIT);
}

static unsigned failure_events(const struct job *job)
{
    enum outcome outcome = job->run.outcome;
    if (outcome == OUTCOME_COMPLETED || (outcome == OUTCOME_CANCELLED && was_stopped_by_owner(job)))
        return 0;
    if (outcome == OUTCOME_FAILED)
        return MAIL_FAIL | MAIL_BAD_EXIT;
    return MAIL_FAIL | MAIL_ABORT | MAIL_BAD_EXIT |
           (outcome == OUTCOME_TIMEOUT ? MAIL_TIME_LIMIT : 0U);
}

/* A start that hooks refuse is tried many times, and only the first is worth telling. */
static enum mail_topic of_start(const struct job *job)
{
    const struct runs *earlier = &job->earlier_runs;
    bool is_retry =
        job->start_failures && earlier->count && !earlier->items[earlier->count - 1].copy_failed;
    return wants(job, MAIL_BEGIN) && !is_retry ? MAIL_ABOUT_START : MAIL_ABOUT_NOTHING;
}

static enum mail_topic of_run_end(const struct job *job)
{
    const struct run *run = &job->run;
    bool is_told =
        run->outcome == OUTCOME_START_FAILED && (job->start_failures || run->copy_failed);
    if (!run->requeue || is_told || !wants(job, interruption_events(job)))
        return MAIL_ABOUT_NOTHING;
    return run->outcome == OUTCOME_PREEMPTED ? MAIL_ABOUT_PREEMPTION : MAIL_ABOUT_REQUEUE;
}

static enum mail_topic of_finish(const struct job *job)
{
    unsigned failure = failure_events(job);
    unsigned end = MAIL_END;
    if (job->run.started)
        end |= MAIL_RUN_END | (job->stageout ? MAIL_STAGE_OUT : 0U);
    if (job->run.outcome == OUTCOME_PREEMPTED && wants(job, failure | end))
        return MAIL_ABOUT_PREEMPTION;
    if (wants(job, failure))
        return MAIL_ABOUT_FAILURE;
    return wants(job, end) ? MAIL_ABOUT_END : MAIL_ABOUT_NOTHING;
}

/* Sharing costs a job too little to tell, and an eviction is told when the run has ended. */
static enum mail_topic of_incident(const struct job *job, const struct incident *incident)
{
    bool is_pause = (incident->method == METHOD_LOWER || incident->method == METHOD_SUSPEND) &&
                    job->run.yielding.restrained_at == incident->time;
    bool is_told =
        incident->kind == INCIDENT_YIELDED && (is_pause || incident->method == METHOD_GRACEFUL);
    return is_told && wants(job, interruption_events(job)) ? MAIL_ABOUT_PREEMPTION
                                                           : MAIL_ABOUT_NOTHING;
}

enum mail_topic mail_topic_of(const struct effect *news)
{
    const struct job *job = news->object;
    const struct incident *last =
        news->news == NEWS_INCIDENT ? &job->incidents.items[job->incidents.count - 1] : NULL;
    if (!job->mail_events || !news->settings->mail_limit)
        return MAIL_ABOUT_NOTHING;
    /* Whoever takes any mail gets this, since files may be waiting on a node. */
    if (last && last->kind == INCIDENT_COPY)
        return MAIL_ABOUT_COPY;
    if (news->news == NEWS_WARNING)
        return job->state == JOB_PENDING ? MAIL_ABOUT_DEPENDENCY : MAIL_ABOUT_TIME;
    if (!has_voice(job))
        return MAIL_ABOUT_NOTHING;
    switch (news->news) {
    case NEWS_STARTED:
    case NEWS_ARRAY_BEGAN: return of_start(job);
    case NEWS_RUN_ENDED: return of_run_end(job);
    case NEWS_FINISHED: return of_finish(job);
    default: return last ? of_incident(job, last) : MAIL_ABOUT_NOTHING;
    }
}

int64_t mail_percent_warned(const struct job *job)
{
    int64_t percent = 0;
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        percent = job->run.mailed & warnings[i].event ? warnings[i].percent : percent;
    return percent;
}

static int64_t warning_time(const struct job *job, const struct warning *warning)
{
    const struct run *run = &job->run;
    if (!wants(job, warning->event) || job->state != JOB_RUNNING || !job->walltime ||
        run->yielding.restraint >= METHOD_LOWER || !has_voice(job))
        return FOREVER;
    return run->started + run->yielding.paused + (job->walltime * warning->percent + 99) / 100;
}

int64_t mail_next_warning(const struct job *job)
{
    int64_t next = FOREVER;
    for (size_t i = 0; i < COUNT_OF(warnings); i++) {
        int64_t due = warning_time(job, &warnings[i]);
        next = MIN_OF(next, due);
    }
    return next;
}

static void warn(struct core *core, struct live_job *job, unsigned events)
{
    job->job.run.mailed |= events;
    job_announce(core, job, NEWS_WARNING);
    job_changed(core, job);
}

void mail_warn_of_time(struct core *core, struct live_job *job)
{
    unsigned due = 0;
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        due |= warning_time(&job->job, &warnings[i]) <= core->now ? warnings[i].event : 0;
    if (due)
        warn(core, job, due);
}

void mail_warn_of_dependency(struct core *core, struct live_job *live)
{
    struct job *job = &live->job;
    if (job->state != JOB_PENDING || !(job->mail_events & MAIL_INVALID_DEPEND) || !has_voice(job))
        return;
    if (dependencies_status(&job->depend) != DEPEND_FAILED)
        job->run.mailed &= ~(unsigned)MAIL_INVALID_DEPEND;
    else if (wants(job, MAIL_INVALID_DEPEND))
        warn(core, live, MAIL_INVALID_DEPEND);
}

bool mail_check_settings(const struct settings *settings, struct error *err)
{
    if (settings->mailer && settings->mailer[0] != '/')
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "mailer",
                          "give the full path of a program that works as sendmail does");
    if (settings->mail_from && !mail_address_is_plain(settings->mail_from))
        return FAIL_ABOUT(err, ERR_BAD_VALUE, "mail_from",
                          "give one plain address, such as berth@example.org");
    return !settings->mail_domain || host_name_is_valid(settings->mail_domain) ||
           FAIL_ABOUT(err, ERR_BAD_VALUE, "mail_domain", "give a domain, such as example.org");
}
