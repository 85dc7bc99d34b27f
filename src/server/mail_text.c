#include "server/mail_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/units.h"
#include "core/mail.h"
#include "model/mail.h"
#include "model/pattern.h"
#include "notation/pbs_job.h"

/* Mail allows lines of 998 bytes. */
enum { LABEL_WIDTH = 12, LONGEST_LINE = 900 };

static const char *const happenings[] = {
    [MAIL_ABOUT_START] = "began",
    [MAIL_ABOUT_END] = "ended",
    [MAIL_ABOUT_FAILURE] = "failed",
    [MAIL_ABOUT_REQUEUE] = "was requeued",
    [MAIL_ABOUT_PREEMPTION] = "was preempted",
    [MAIL_ABOUT_COPY] = "could not copy its files",
    [MAIL_ABOUT_TIME] = "has used",
    [MAIL_ABOUT_DEPENDENCY] = "can never start: a dependency failed",
};

static const char *const fates[] = {
    [METHOD_LOWER] = "it runs only on idle CPU time until there is room again",
    [METHOD_SUSPEND] = "it is suspended, and resumes when there is room again",
    [METHOD_GRACEFUL] = "it was asked to finish early, and did",
    [METHOD_CHECKPOINT] = "it was checkpointed and requeued",
    [METHOD_REQUEUE] = "it was requeued, and will run again",
    [METHOD_DELETE] = "it was deleted",
};

static void add_line(struct buf *body, const char *label, const char *text)
{
    struct buf safe = {0};
    buf_add_printable(&safe, text);
    for (const char *rest = buf_text(&safe); *rest; label = "") {
        size_t size = 0;
        while (rest[size] && size < LONGEST_LINE)
            size += MAX_OF(text_utf8_size(rest + size), 1);
        buf_printf(body, "%-*s%.*s\n", LABEL_WIDTH, label, (int)size, rest);
        rest += size;
    }
    buf_free(&safe);
}

/* Frees `text`. */
static void take_line(struct buf *body, const char *label, struct buf *text)
{
    add_line(body, label, text->data);
    buf_free(text);
}

static void add_time(struct buf *body, const char *label, int64_t when)
{
    struct tm parts;
    char text[64];
    if (when && localtime_r(&(time_t){when}, &parts) &&
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S %Z", &parts))
        add_line(body, label, text);
}

static char *id_of(const struct job *job, const char *server)
{
    if (job->dialect == DIALECT_PBS)
        return pbs_job_id(job, server);
    if (job->array.id)
        return text_format("%" PRId64 "_%" PRId64, job->array.id, job->array.index);
    return text_format("%" PRId64 "%s", job->id, job_is_array(job) ? "_*" : "");
}

static void describe_result(const struct job *job, struct buf *out)
{
    const struct run *run = &job->run;
    buf_add_text(out, outcome_words[run->outcome]);
    if (run->stopped_by.user && run->outcome != OUTCOME_PREEMPTED)
        buf_printf(out, " by %s", run->stopped_by.user);
    if (job_is_array(job))
        buf_printf(out, ", %" PRId64 " of %" PRId64 " tasks did not succeed",
                   spans_size(&job->array.failed), spans_size(&job->array.all));
    else if (run->exit_signal)
        buf_printf(out, ", signal %" PRId64, run->exit_signal);
    else if (run->has_status)
        buf_printf(out, ", exit code %" PRId64, run->exit_code);
}

static void add_use(const struct effect *news, struct buf *body)
{
    const struct job *job = news->object;
    struct resources used = {0};
    struct buf text = {0};
    pbs_resources_used(job, news->now, &used);
    VEC_EACH (resource, &used) {
        buf_separate(&text, " ");
        buf_printf(&text, "%s=", resource->name);
        resource_format(resource, &text);
    }
    take_line(body, "Used:", &text);
    pbs_list_free(&used);
}

static void add_run(const struct effect *news, enum mail_topic topic, struct buf *body)
{
    const struct job *job = news->object;
    const struct run *run = &job->run;
    struct buf text = {0};
    if (run->parts.count) {
        buf_add_text(&text, run->parts.items[0].node);
        if (run->parts.count > 1)
            buf_printf(&text, " and %zu more", run->parts.count - 1);
        take_line(body, "Nodes:", &text);
        if (job->output_path)
            pattern_expand(job->output_path, job, news->settings->name, &text);
        take_line(body, "Output:", &text);
    }
    add_time(body, "Started:", run->started);
    add_time(body, "Ended:", run->ended);
    if (job->walltime)
        duration_format(job->walltime, &text);
    take_line(body, "Walltime:", &text);
    if (run->parts.count && topic != MAIL_ABOUT_START)
        add_use(news, body);
    if (run->outcome != OUTCOME_NONE)
        describe_result(job, &text);
    take_line(body, "Result:", &text);
    add_line(body, "Note:", run->note);
}

static void add_outlook(const struct effect *news, enum mail_topic topic, struct buf *body)
{
    const struct job *job = news->object;
    const struct yielding *yielding = &job->run.yielding;
    enum method method = news->news == NEWS_INCIDENT
                             ? job->incidents.items[job->incidents.count - 1].method
                             : yielding->eviction;
    if (topic == MAIL_ABOUT_PREEMPTION)
        add_line(body, "Preempted:", fates[method]);
    if (job->run.requeue && job->holds)
        add_line(body, "Next:", "it is held, and runs again once it is released");
    else if (job->run.requeue && job->begin > news->now)
        add_time(body, "Next try:", job->begin);
}

static void add_address(struct buf *list, const char *address, const struct settings *settings)
{
    buf_separate(list, ",\n ");
    buf_add_text(list, address);
    if (settings->mail_domain && !strchr(address, '@'))
        buf_printf(list, "@%s", settings->mail_domain);
}

/* With no usable address of its own, it goes to the owner. */
static void address(const struct effect *news, struct mail *mail)
{
    const struct job *job = news->object;
    struct strings plain = {0};
    struct buf list = {0};
    if (job->owner.user && mail_address_is_plain(job->owner.user)) {
        add_address(&list, job->owner.user, news->settings);
        mail->owner = buf_take(&list);
    }
    if (!mail_addresses(job->mail_users, &plain))
        add_line(&mail->body, "Not plain addresses, or too many: ", job->mail_users);
    VEC_EACH (one, &plain)
        add_address(&list, *one, news->settings);
    mail->to = plain.count ? buf_take(&list) : text_copy(mail->owner);
    strings_free(&plain);
}

static char *subject_of(const struct job *job, enum mail_topic topic, const char *id)
{
    bool was_aborted = topic == MAIL_ABOUT_FAILURE && job->dialect == DIALECT_PBS &&
                       job->run.outcome != OUTCOME_FAILED;
    struct buf text = {0};
    buf_printf(&text, "Job %s %s", id, was_aborted ? "was aborted" : happenings[topic]);
    if (topic == MAIL_ABOUT_TIME)
        buf_printf(&text, " %" PRId64 "%% of its time limit", mail_percent_warned(job));
    if (topic == MAIL_ABOUT_END || topic == MAIL_ABOUT_FAILURE)
        buf_printf(&text, " (%s)", outcome_words[job->run.outcome]);
    return buf_take(&text);
}

struct mail *mail_compose(const struct effect *news)
{
    enum mail_topic topic = news->kind == EFFECT_NEWS ? mail_topic_of(news) : MAIL_ABOUT_NOTHING;
    if (topic == MAIL_ABOUT_NOTHING)
        return NULL;
    const struct job *job = news->object;
    struct mail *mail = mem_alloc(1, sizeof *mail);
    char *id = id_of(job, news->settings->name);
    mail->uid = job->owner.uid;
    mail->subject = subject_of(job, topic, id);
    buf_printf(&mail->body, "%s.\n\n", mail->subject);
    add_line(&mail->body, "Name:", job->name);
    add_line(&mail->body, "Owner:", job->owner.user);
    add_line(&mail->body, "Queue:", job->queue);
    add_time(&mail->body, "Submitted:", job->submitted);
    add_run(news, topic, &mail->body);
    add_outlook(news, topic, &mail->body);
    address(news, mail);
    free(id);
    return mail;
}

char *mail_text(const struct mail *mail, const char *from)
{
    struct buf text = {0};
    if (from)
        buf_printf(&text, "From: %s\n", from);
    buf_printf(&text,
               "To: %s\nSubject: %s\nAuto-Submitted: auto-generated\nPrecedence: bulk\n"
               "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n"
               "Content-Transfer-Encoding: 8bit\n\n%s",
               mail->to, mail->subject, buf_text(&mail->body));
    return buf_take(&text);
}

void mail_free(struct mail *mail)
{
    if (!mail)
        return;
    free(mail->owner);
    free(mail->to);
    free(mail->subject);
    buf_free(&mail->body);
    free(mail);
}
