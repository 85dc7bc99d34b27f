/* The scheduler's files: sched_config and dedicated_time. */

#include <float.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/units.h"
#include "cli/import/parse_tables.h"
#include "cli/import/pbs.h"

#define OFF "false no off 0"
#define ON "true yes on 1"
#define NO_PRIME_TIME "there is no prime time: use standing reservations"

struct entry {
    struct sched_line line;
    int64_t number;
};

struct entries {
    VEC_FIELDS(struct entry);
};

/* Prime time's values are the ones that are kept. */
static bool holds(const struct sched_line *line)
{
    return !line->period || pattern_fits("all prime", line->period);
}

static const char *value_of(const struct entries *entries, const char *key, const char *fallback)
{
    VEC_EACH (entry, entries)
        if (holds(&entry->line) && pattern_fits(key, entry->line.key))
            fallback = entry->line.value;
    return fallback;
}

static void ordering(struct import *import, const struct given *given)
{
    bool is_strict;
    bool backfills = !pattern_fits(OFF, value_of(given->context, "backfill", "true"));
    if (!import_boolean(import, given->value, &is_strict))
        return;
    import_set(import, CONFIG_SCHED, NULL, "policy", "%s",
               is_strict && !backfills ? "fcfs" : "easy");
    if (!is_strict)
        import_note(import, TRANSLATED,
                    "a job passes the first blocked one only if that is not delayed");
}

/* The rule's text is the attribute, and the value that switches it off. */
static void unless_on(struct import *import, const struct given *given)
{
    struct strings words = {0};
    bool on;
    words_split(given->rule->text, "=", &words);
    if (import_boolean(import, given->value, &on))
        import_set(import, CONFIG_SCHED, NULL, words.items[0], "%s", on ? "" : words.items[1]);
    strings_free(&words);
}

static void preemption(struct import *import, const struct given *given)
{
    if (pattern_fits(ON, given->value))
        import_note(import, NOT_NEEDED, "preemption is on unless preempt_order is none");
    else
        unless_on(import, given);
}

static void preempt_order(struct import *import, const struct given *given)
{
    if (pattern_fits(OFF, value_of(given->context, "preemptive_sched", "true")))
        import_note(import, NOT_NEEDED, "preemptive_sched is off");
    else
        import_set(import, CONFIG_SCHED, NULL, "preempt_order", "%s", given->value);
}

/* -log2(factor), a bit for each squaring. Loading libm for this would slow every command's start.
 */
static double halvings_in(double factor)
{
    double halvings = 0;
    double bit = 1;
    for (int i = 0; i < DBL_MANT_DIG; i++) {
        while (factor <= 0.5) {
            factor *= 2;
            halvings += bit;
        }
        factor *= factor;
        bit /= 2;
    }
    return halvings;
}

/* PBS multiplies usage by a factor once each period. */
static void decay(struct import *import, const struct given *given)
{
    const char *written = value_of(given->context, "fairshare_decay_factor", "0.5");
    char *end;
    int64_t period;
    double factor = strtod(written, &end);
    if (!duration_parse(given->value, &period) || period > MOST_SECONDS)
        import_fault(import, "'%.80s' is not a time: write HH:MM:SS", given->value);
    else if (!*end && factor > 0 && factor < 1)
        import_set(import, CONFIG_SCHED, NULL, "fairshare_half_life", "%.0f",
                   (double)period / halvings_in(factor));
}

static void decay_factor(struct import *import, const struct given *given)
{
    char *end;
    double factor = strtod(given->value, &end);
    struct given daily = {.value = "24:00:00", .context = given->context};
    if (*end || !(factor > 0 && factor < 1))
        import_fault(import, "'%.80s' is not a number between 0 and 1", given->value);
    else if (!value_of(given->context, "fairshare_decay_time half_life", NULL))
        decay(import, &daily);
    else
        import_note(import, TRANSLATED, "sched fairshare_half_life");
}

static const struct rule rules[] = {
    {"strict_ordering strict_fifo", TRANSLATED, NULL, ordering},
    {"fair_share", TRANSLATED, "fairshare_weight=0", unless_on},
    {"preemptive_sched", TRANSLATED, "preempt_order=none", preemption},
    {"fairshare_decay_time half_life", TRANSLATED, NULL, decay},
    {"fairshare_decay_factor", TRANSLATED, NULL, decay_factor},
    {"max_starve", TRANSLATED, "max_starve"},
    {"preempt_order", TRANSLATED, NULL, preempt_order},
    {"preempt_prio", TRANSLATED, NULL, pbs_preempt_prio},
    {"preempt_queue_prio", TRANSLATED, "preempt_queue_prio"},
    {"preempt_sort", TRANSLATED, "preempt_sort"},
    {"job_sort_formula", TRANSLATED, NULL, pbs_formula},
    {"job_sort_key sort_by", NOT_SUPPORTED, "write it as the server's job_sort_formula", NULL,
     "job_priority?HIGH no_sort"},
    {"node_sort_key", NOT_SUPPORTED, "nodes are filled by their Priority, and then fullest first",
     NULL, "sort_priority?HIGH"},
    {"round_robin", NOT_SUPPORTED, "queues of one priority share one line, by age", NULL, OFF},
    {"help_starving_jobs", NOT_SUPPORTED, "a job that has waited for max_starve always goes first",
     NULL, ON},
    {"smp_cluster_dist load_balancing*", NOT_SUPPORTED, "the fullest node is filled first", NULL,
     "pack " OFF},
    {"fairshare_usage_res", NOT_SUPPORTED,
     "a job is charged for its CPUs' time, or by its queue's billing_weights", NULL,
     "cput ncpus?walltime walltime?ncpus"},
    {"fairshare_entity", NOT_SUPPORTED, "shares belong to users within accounts", NULL, "euser"},
    {"unknown_shares fairshare_enforce_no_shares", NOT_SUPPORTED,
     "a user with no account goes last; to refuse them, set server require_association", NULL, OFF},
    {"mom_resources", NEEDS_HOOK, "an exechost_periodic hook can set resources_available"},
    {"server_dyn_res", NOT_SUPPORTED, "have cron set the server's resources_available with qmgr"},
    {"peer_queue", NOT_SUPPORTED, "Berth runs one cluster"},
    {"backfill_prime prime_spill prime_exempt_anytime_queues", NOT_SUPPORTED, NO_PRIME_TIME, NULL,
     OFF},
    {"primetime_prefix nonprimetime_prefix", NOT_SUPPORTED,
     "a queue with this prefix runs at all times, since " NO_PRIME_TIME},
    {"dedicated_prefix", NOT_SUPPORTED,
     "a queue with this prefix is an ordinary one: in dedicated time, use the reservation's own"},
    {"resource_unset_infinite", NOT_SUPPORTED, "a node that does not set a resource has none"},
    {"provision_policy", NOT_NEEDED, "Berth does not provision nodes"},
    {"by_queue sort_queues", NOT_NEEDED, "jobs always go by their queue's Priority first"},
    {"backfill", NOT_NEEDED, "with strict_ordering, it decides sched policy"},
    {"resources", NOT_NEEDED, "every resource that is defined is scheduled"},
    {"preempt_checkpoint preempt_requeue preempt_suspend preempt_starving preempt_fairshare",
     NOT_SUPPORTED, "write it as preempt_order or preempt_prio"},
    {"log_filter sync_time max_job_check update_comments assign_ssinodes cpus_per_ssinode "
     "mem_per_ssinode allow_aoe_calendar ignore_queue",
     NOT_NEEDED, "the scheduler is part of the server, and acts on each change"},
    {0},
};

static void translate_entry(struct import *import, struct entries *entries,
                            const struct sched_line *line)
{
    if (holds(line)) {
        rules_demand(import, rules, "", line->key,
                     (struct given){NULL, CONFIG_SCHED, NULL, line->value, .context = entries});
        return;
    }
    import_about(import, "%.80s %s", line->key, line->period);
    if (pattern_fits("none", line->period) ||
        strcasecmp(value_of(entries, line->key, ""), line->value) == 0)
        import_note(import, NOT_NEEDED, "it changes nothing outside prime time");
    else
        import_note(import, NOT_SUPPORTED, NO_PRIME_TIME);
}

void import_sched_config(struct import *import, const char *text)
{
    struct lines lines = {0};
    struct entries entries = {0};
    lines_split(text, COMMENTS_WHOLE_LINES, &lines);
    VEC_EACH (line, &lines) {
        struct entry entry = {.number = import->place.line = line->number};
        struct error err;
        if (sched_line_parse(line->text, &entry.line, &err)) {
            *VEC_ADD(&entries) = entry;
        } else {
            import_fault(import, "%s", err.text);
            sched_line_free(&entry.line);
        }
    }
    VEC_EACH (entry, &entries) {
        import->place.line = entry->number;
        translate_entry(import, &entries, &entry->line);
    }
    VEC_EACH (entry, &entries)
        sched_line_free(&entry->line);
    VEC_FREE(&entries);
    lines_free(&lines);
}

void import_dedicated_time(struct import *import, const char *text)
{
    struct lines lines = {0};
    lines_split(text, COMMENTS_WHOLE_LINES, &lines);
    import_about(import, "dedicated time");
    VEC_EACH (line, &lines) {
        int64_t times[2];
        struct error err;
        import->place.line = line->number;
        if (!dedicated_line_parse(line->text, times, &err)) {
            import_fault(import, "%s", err.text);
        } else if (!times[0] || times[1] <= import->now) {
            import_note(import, NOT_NEEDED, "it is over");
        } else {
            *VEC_ADD(&import->windows) =
                (struct window){MAX_OF(times[0], import->now), times[1], import->place};
            import_note(import, TRANSLATED, "a maintenance reservation of every node");
        }
    }
    lines_free(&lines);
}
