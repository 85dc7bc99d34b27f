#include "cli/shared/yielding.h"

#include <inttypes.h>

static const struct wording {
    const char *done;
    const char *noticed;
} wordings[METHODS] = {
    [METHOD_NONE] = {"preempted"},
    [METHOD_SHARE] = {"sharing its cores"},
    [METHOD_LOWER] = {"lowered to idle priority"},
    [METHOD_SUSPEND] = {"suspended"},
    [METHOD_GRACEFUL] = {"left to finish", "given notice to finish"},
    [METHOD_CHECKPOINT] = {"checkpointed and requeued", "being checkpointed"},
    [METHOD_REQUEUE] = {"requeued", "about to be requeued"},
    [METHOD_DELETE] = {"deleted", "about to be deleted"},
};

void method_format(enum method method, struct buf *out)
{
    buf_printf(out, "%s (%c)", method_words[method], method_letter(method));
}

/* A little work must not pass for none. */
void core_hours_format(int64_t core_seconds, struct buf *out)
{
    int decimals = core_seconds == 0 ? 0 : core_seconds < 36 ? 4 : 2;
    buf_printf(out, "%.*f core-hours", decimals, (double)core_seconds / 3600);
}

/* There is no id for maintenance, or for a job that is hidden from the caller. */
static void add_job(int64_t job, struct buf *out)
{
    if (job)
        buf_printf(out, "job %" PRId64, job);
    else
        buf_add_text(out, "other work");
}

static void add_loss(int64_t job, enum method method, int64_t lost, struct buf *out)
{
    add_job(job, out);
    buf_add_text(out, " by ");
    method_format(method, out);
    buf_add_text(out, ", losing ");
    core_hours_format(lost, out);
}

void victim_format(const struct victim *victim, struct buf *out)
{
    if (victim->method == METHOD_NONE)
        buf_printf(out, "job %" PRId64 ", which is ending anyway", victim->job);
    else
        add_loss(victim->job, victim->method, victim->lost, out);
}

int64_t claim_lost(const struct claim *claim)
{
    int64_t lost = 0;
    VEC_EACH (victim, &claim->victims)
        lost += victim->lost;
    return lost;
}

static const char *yielding_words(const struct run *run)
{
    const struct yielding *yielding = &run->yielding;
    if (run->outcome == OUTCOME_PREEMPTED)
        return wordings[yielding->eviction].done;
    if (run->outcome != OUTCOME_NONE)
        return NULL;
    if (yielding->eviction != METHOD_NONE)
        return wordings[yielding->eviction].noticed;
    return yielding->restraint == METHOD_NONE ? NULL : wordings[yielding->restraint].done;
}

void yielding_format(const struct run *run, struct buf *out)
{
    const struct yielding *yielding = &run->yielding;
    const char *words = yielding_words(run);
    if (!words)
        return;
    buf_add_text(out, words);
    if (yielding->keeper != KEEPER_NONE && yielding->eviction == METHOD_NONE)
        buf_add_text(out, yielding->keeper == KEEPER_MAINTENANCE ? " for maintenance"
                                                                 : " by an operator");
    else if (yielding->job)
        buf_printf(out, " to make room for job %" PRId64, yielding->job);
}

/* In these, %j is the other job, %m the method, %l the loss by it, and %t the text. */
static const char *const incident_forms[] = {
    [INCIDENT_YIELDED] = "yielded to %l",
    [INCIDENT_DISPLACED] = "displaced %l",
    [INCIDENT_NOTICE] = "got notice of %m, for %j",
    [INCIDENT_FAILED] = "%m failed: %t",
    [INCIDENT_SPARED] = "was spared: its notice was withdrawn",
    [INCIDENT_RESTORED] = "went on as before, after %m",
    [INCIDENT_CLAIM_LOST] = "gave up its claim: %t",
    [INCIDENT_SUSPENDED] = "was suspended by %t",
    [INCIDENT_HOOK] = "%t",
    [INCIDENT_COPY] = "%t",
    [INCIDENT_SHRUNK] = "gave up %t",
    [INCIDENT_OF_VICTIM] = "saw %j %t %m",
};

void incident_format(const struct incident *incident, struct buf *out)
{
    const char *form =
        incident->kind < COUNT_OF(incident_forms) ? incident_forms[incident->kind] : "%t";
    for (const char *c = form; *c; c++) {
        if (*c != '%')
            buf_add_char(out, *c);
        else if (*++c == 'j')
            add_job(incident->job, out);
        else if (*c == 'm')
            method_format(incident->method, out);
        else if (*c == 'l')
            add_loss(incident->job, incident->method, incident->lost, out);
        else
            buf_add_text(out, incident->text);
    }
}
