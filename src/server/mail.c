#include "server/mail.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "core/state.h"
#include "server/chore.h"

enum {
    MOST_SENDERS = 4,
    MOST_WAITING = 10000,
    MOST_SUMMARY_LINES = 200,
    SEND_SECONDS = 60,
    PERIOD_MS = 60000,
    LAST_CHANCE_MS = 2000,
};

/* One user's mail in the present period. */
struct allowance {
    int64_t uid;
    int64_t count;
    int64_t withheld;
    struct mail *summary;
};

struct post {
    struct chores senders;
    uv_timer_t period;
    struct {
        VEC_FIELDS(struct allowance);
    } allowances;
    struct {
        VEC_FIELDS(struct mail *);
    } waiting;
    char *mailer; /* these two are the settings as of the last message */
    char *from;
    char *complaint; /* what the log last said, until a message gets through */
    bool overflowed;
};

static void complain(struct post *post, const char *text)
{
    if (!text_equal(text, post->complaint))
        log_line("mail is not being sent: %s; install sendmail or set the server's mailer, or set "
                 "mail_limit to 0",
                 text);
    text_set(&post->complaint, text);
}

/* The variable comes first, so that a copy of a real cluster can be kept from mailing its users. */
static char *find_mailer(const char *setting)
{
    const char *named = text_or(getenv("BERTH_MAILER"), "");
    char *found = text_copy(*named ? named : setting);
    char *path = text_format("%s:/usr/sbin:/usr/lib", text_or(getenv("PATH"), ""));
    struct strings folders = {0};
    strings_split(&folders, path, ":");
    for (size_t i = 0; !found && i < folders.count; i++) {
        found = text_format("%s/sendmail", folders.items[i]);
        if (folders.items[i][0] != '/' || access(found, X_OK) != 0)
            text_set(&found, NULL);
    }
    strings_free(&folders);
    free(path);
    return found;
}

static void send_one(struct post *post, const struct mail *mail)
{
    char *mailer = find_mailer(post->mailer);
    char *text = mail_text(mail, post->from);
    const char *words[] = {mailer, "-i", "-t", post->from ? "-f" : NULL, post->from, NULL};
    struct error err;
    if (!mailer)
        complain(post, "this host has no sendmail");
    else if (!chores_start(&post->senders, words, text, SEND_SECONDS, &err))
        complain(post, err.text);
    free(text);
    free(mailer);
}

static void send_waiting(struct post *post)
{
    while (post->waiting.count && post->senders.count < MOST_SENDERS) {
        struct mail *mail = post->waiting.items[0];
        VEC_REMOVE(&post->waiting, 0);
        send_one(post, mail);
        mail_free(mail);
    }
    post->overflowed = post->overflowed && post->waiting.count;
}

static void on_sent(struct chores *senders, int status)
{
    struct post *post = CONTAINER_OF(senders, struct post, senders);
    char *cause = WIFEXITED(status) ? text_format("the mailer exited with %d", WEXITSTATUS(status))
                                    : text_copy("the mailer hung, or was killed");
    if (status)
        complain(post, cause);
    else
        text_set(&post->complaint, NULL);
    free(cause);
    send_waiting(post);
}

static void enqueue(struct post *post, struct mail *mail)
{
    bool is_full = post->waiting.count >= MOST_WAITING;
    if (is_full && !post->overflowed)
        log_line("%d messages wait for the mailer, so new ones are dropped", MOST_WAITING);
    post->overflowed = post->overflowed || is_full;
    if (is_full || !mail->to)
        mail_free(mail);
    else
        *VEC_ADD(&post->waiting) = mail;
    send_waiting(post);
}

static void end_period(uv_timer_t *timer)
{
    struct post *post = CONTAINER_OF(timer, struct post, period);
    VEC_EACH (allowance, &post->allowances) {
        struct mail *summary = allowance->summary;
        if (!summary)
            continue;
        text_give(&summary->subject,
                  text_format("%" PRId64 " more messages about your jobs", allowance->withheld));
        if (allowance->withheld > MOST_SUMMARY_LINES)
            buf_printf(&summary->body, "and %" PRId64 " more\n",
                       allowance->withheld - MOST_SUMMARY_LINES);
        enqueue(post, summary);
    }
    VEC_FREE(&post->allowances);
}

static struct allowance *allowance_of(struct post *post, int64_t uid)
{
    if (!post->allowances.count)
        uv_timer_start(&post->period, end_period, PERIOD_MS, 0);
    VEC_EACH (allowance, &post->allowances)
        if (allowance->uid == uid)
            return allowance;
    struct allowance *added = VEC_ADD(&post->allowances);
    added->uid = uid;
    return added;
}

/* The summary goes where its messages would have, or to the owner if they differ in that. */
static void withhold(struct allowance *allowance, struct mail *mail)
{
    if (!allowance->summary) {
        allowance->summary = mem_alloc(1, sizeof *mail);
        allowance->summary->to = text_copy(mail->to);
        buf_add_text(&allowance->summary->body,
                     "There was too much mail about your jobs in one minute. This is the rest, in "
                     "brief.\n\n");
    }
    if (!text_equal(allowance->summary->to, mail->to))
        text_set(&allowance->summary->to, mail->owner);
    if (++allowance->withheld <= MOST_SUMMARY_LINES)
        buf_printf(&allowance->summary->body, "%s\n", mail->subject);
    mail_free(mail);
}

void mail_post(void *context, struct mail *mail)
{
    struct daemon *daemon = context;
    struct post *post = daemon->post;
    const struct settings *settings = &engine_core(daemon->engine)->cluster.settings;
    struct allowance *allowance = allowance_of(post, mail->uid);
    text_set(&post->mailer, settings->mailer);
    text_set(&post->from, settings->mail_from);
    if (++allowance->count > settings->mail_limit)
        withhold(allowance, mail);
    else
        enqueue(post, mail);
}

void mail_open(struct daemon *daemon)
{
    static struct post post;
    daemon->post = &post;
    chores_init(&post.senders, &daemon->loop, on_sent);
    uv_timer_init(&daemon->loop, &post.period);
}

void mail_close(struct daemon *daemon)
{
    struct post *post = daemon->post;
    end_period(&post->period);
    for (int64_t end = clock_steady_ms() + LAST_CHANCE_MS;
         post->senders.count && clock_steady_ms() < end; uv_sleep(1))
        chores_check(&post->senders);
    if (post->senders.count)
        log_line("dropping %zu unsent messages", post->senders.count + post->waiting.count);
    chores_close(&post->senders);
    VEC_EACH (mail, &post->waiting)
        mail_free(*mail);
    VEC_FREE(&post->waiting);
}
