#include "cli/pbs/checkpoint.h"

#include <inttypes.h>

#include "base/units.h"
#include "cli/pbs/select.h"
#include "cli/pbs/values.h"

enum { MINUTE = 60, USUAL_INTERVAL = 60 * MINUTE };

static const struct form {
    const char *word;
    enum checkpointing kind;
    bool no_effect; /* Berth takes no checkpoint at shutdown, and the site's action keeps them */
} forms[] = {
    {"u", CHECKPOINT_ALLOWED},
    {"n", CHECKPOINT_NEVER},
    {"c", CHECKPOINT_BY_CPU},
    {"w", CHECKPOINT_BY_WALL},
    {"s", CHECKPOINT_ALLOWED, true},
    {"none", CHECKPOINT_NEVER},
    {"enabled", CHECKPOINT_ALLOWED},
    {"periodic", CHECKPOINT_BY_WALL},
    {"interval", CHECKPOINT_BY_WALL},
    {"shutdown", CHECKPOINT_ALLOWED, true},
    {"depth", CHECKPOINT_ALLOWED, true},
    {"dir", CHECKPOINT_ALLOWED, true},
};

static bool is_periodic(enum checkpointing kind)
{
    return kind == CHECKPOINT_BY_CPU || kind == CHECKPOINT_BY_WALL;
}

static bool set_interval(const char *value, struct job *job, struct error *err)
{
    int64_t minutes;
    if (!value) {
        job->checkpoint_every = job->checkpoint_every ? job->checkpoint_every : USUAL_INTERVAL;
        return true;
    }
    if (!number_parse(value, &minutes) || minutes < 1 || minutes > MOST_SECONDS / MINUTE)
        return FAIL(err, ERR_USAGE, "an interval is a whole number of minutes, 1 or more");
    job->checkpoint_every = minutes * MINUTE;
    return true;
}

static bool apply(char *item, struct job *job, struct error *err)
{
    const char *value = pair_cut(item);
    for (const struct form *form = forms; form < forms + COUNT_OF(forms); form++) {
        if (!text_equal(form->word, item) ||
            (value && !is_periodic(form->kind) && !form->no_effect))
            continue;
        if (form->no_effect)
            no_effect_add(&job->no_effect, "-c", form->word);
        if (form->kind != CHECKPOINT_ALLOWED && job->checkpoint != CHECKPOINT_NEVER)
            job->checkpoint = form->kind;
        return !is_periodic(form->kind) || set_interval(value, job, err);
    }
    return FAIL(err, ERR_USAGE,
                "give n (never), u (when preempted), or also every so many minutes of CPU time or "
                "walltime, as in c=30 or w=30");
}

bool checkpoint_parse(const char *text, struct job *job, struct error *err)
{
    struct strings items = {0};
    bool ok = true;
    job->checkpoint = CHECKPOINT_ALLOWED;
    job->checkpoint_every = 0;
    strings_split(&items, *text ? text : ",", ",");
    VEC_EACH (item, &items)
        ok = ok && apply(*item, job, err);
    strings_free(&items);
    if (!is_periodic(job->checkpoint))
        job->checkpoint_every = 0;
    pairs_set(&job->spellings, "Checkpoint", text_equal(text, "s") ? text : NULL);
    return ok;
}

void checkpoint_format(const struct job *job, struct buf *out)
{
    if (is_periodic(job->checkpoint))
        buf_printf(out, "%c=%" PRId64, job->checkpoint == CHECKPOINT_BY_CPU ? 'c' : 'w',
                   job->checkpoint_every / MINUTE);
    else if (job->checkpoint == CHECKPOINT_NEVER)
        buf_add_char(out, 'n');
    else
        buf_add_text(out, text_or(pairs_get(&job->spellings, "Checkpoint"), "u"));
}

int64_t checkpoint_rank(const struct job *job)
{
    if (is_periodic(job->checkpoint))
        return 2 * job->checkpoint_every + (job->checkpoint == CHECKPOINT_BY_CPU);
    if (job->checkpoint == CHECKPOINT_NEVER)
        return INT64_MAX;
    return pairs_get(&job->spellings, "Checkpoint") ? INT64_MAX - 1 : 0;
}
