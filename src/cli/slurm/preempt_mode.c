#include "cli/slurm/preempt_mode.h"

#include <string.h>
#include <strings.h>

static const char *const modes[METHODS] = {
    "OFF", "SHARE", "LOWER", "SUSPEND", "GRACEFUL", "CHECKPOINT", "REQUEUE", "CANCEL",
};

/* Slurm needs GANG beside SUSPEND, or its victims never resume. */
static bool add_mode(const char *word, const char *text, struct buf *order)
{
    for (enum method method = METHOD_SHARE; (int)method < METHODS; method++) {
        if (strcasecmp(word, modes[method]) != 0)
            continue;
        bool repeated = strchr(buf_text(order), method_letter(method));
        buf_add_char(order, method_letter(method));
        return !repeated;
    }
    return strcasecmp(word, "GANG") == 0 && strcasestr(text, modes[METHOD_SUSPEND]);
}

bool preempt_mode_parse(const char *text, struct buf *order)
{
    struct strings words = {0};
    if (strcasecmp(text, "CLUSTER") == 0)
        return true;
    if (strcasecmp(text, modes[METHOD_NONE]) == 0) {
        buf_add_text(order, "none");
        return true;
    }
    strings_split(&words, text, ",");
    bool ok = words.count > 0;
    VEC_EACH (word, &words)
        ok = ok && add_mode(*word, text, order);
    strings_free(&words);
    return ok;
}

void preempt_mode_format(const char *order, struct buf *out)
{
    struct methods methods = {0};
    struct error unused;
    int64_t next_percent;
    preempt_order_parse(order, 100, &methods, &next_percent, &unused);
    buf_add_text(out, modes[methods.list[0]]);
    for (size_t i = 1; i < METHODS && methods.list[i] != METHOD_NONE; i++)
        buf_printf(out, ",%s", modes[methods.list[i]]);
}

void preempt_mode(const struct row *row, struct buf *out)
{
    const char *usual = text_or(row->reply->settings.sched.preempt_order, DEFAULT_PREEMPT_ORDER);
    preempt_mode_format(text_or(row->queue ? row->queue->preempt_order : NULL, usual), out);
}

int64_t preempt_exempt_time(const struct row *row)
{
    return row->queue ? row->queue->preempt_exempt_time
                      : row->reply->settings.sched.preempt_exempt_time;
}

int64_t preempt_grace_time(const struct row *row)
{
    return row->queue->preempt_grace;
}
