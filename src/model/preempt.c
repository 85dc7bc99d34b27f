#include "model/preempt.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/units.h"
#include "model/resource.h"

static const char letters[] = "-HLSGCRD";

const char *const method_words[] = {
    "none", "share", "lower", "suspend", "graceful", "checkpoint", "requeue", "delete", NULL,
};
const char *const keeper_words[] = {"none", "operator", "maintenance", NULL};

#define YIELDING(number, field, kind) ATTR(struct yielding, number, field, kind)

static const struct attr yielding_attrs[] = {
    {YIELDING(1, serial, INT)},
    {YIELDING(2, job, INT)},
    {YIELDING(3, layer, INT)},
    {YIELDING(4, restraint, ENUM), .words = method_words},
    {YIELDING(5, restrained_at, TIME)},
    {YIELDING(6, keeper, ENUM), .words = keeper_words},
    {YIELDING(7, released, STRINGS)},
    {YIELDING(8, returns, TIME), .flags = ATTR_DERIVED},
    {YIELDING(9, paused, DURATION)},
    {YIELDING(10, suspended, DURATION)},
    {YIELDING(11, eviction, ENUM), .words = method_words},
    {YIELDING(12, deadline, TIME)},
    {YIELDING(13, failed, FLAGS), .words = method_words},
    {YIELDING(14, obeyed, ENUM), .words = method_words},
    {YIELDING(15, banished, BOOL)},
};
const struct schema yielding_schema = SCHEMA("yielding", struct yielding, yielding_attrs);

char method_letter(enum method method)
{
    return letters[method];
}

static enum method method_of(char letter)
{
    const char *found = letter ? strchr(letters + 1, toupper((unsigned char)letter)) : NULL;
    return found ? (enum method)(found - letters) : METHOD_NONE;
}

static void skip_spaces(const char **text)
{
    *text += strspn(*text, " \t");
}

static bool scan_methods(const char **text, struct methods *methods)
{
    unsigned seen = 0;
    size_t count = 0;
    *methods = (struct methods){0};
    if (strncasecmp(*text, "none", strlen("none")) == 0) {
        *text += strlen("none");
        return true;
    }
    for (enum method method; (method = method_of(**text)) && !(seen & 1U << method); ++*text) {
        seen |= 1U << method;
        methods->list[count++] = method;
    }
    return count > 0;
}

bool preempt_order_parse(const char *text, int64_t percent_left, struct methods *methods,
                         int64_t *next_percent, struct error *err)
{
    int64_t above = 100;
    *next_percent = 0;
    for (const char *at = text;;) {
        struct methods these;
        int64_t below = 0;
        skip_spaces(&at);
        if (!scan_methods(&at, &these))
            break;
        skip_spaces(&at);
        if (*at && (!number_scan(&at, &below) || below <= 0 || below >= above))
            break;
        if (percent_left <= above) {
            *methods = these;
            *next_percent = below;
        }
        if (below == 0)
            return true;
        above = below;
    }
    return FAIL_ABOUT(
        err, ERR_BAD_VALUE, "preempt_order",
        "'%.80s' is not an order of methods: give each of H L S G C R D at most "
        "once, as in SCR; with falling percentages, as in \"SCR 80 SC 50 S\"; or none",
        text);
}

bool preempt_order_check(const char *text, struct error *err)
{
    struct methods methods;
    int64_t next;
    return !text || preempt_order_parse(text, 100, &methods, &next, err);
}

static bool scan_timeout(const char *item, int64_t seconds[METHODS])
{
    enum method method = method_of(item[0]);
    return method && item[1] == '=' && duration_parse(item + 2, &seconds[method]) &&
           seconds[method] > 0 && seconds[method] <= MOST_SECONDS;
}

bool preempt_timeouts_parse(const char *text, int64_t seconds[METHODS], struct error *err)
{
    static const int64_t defaults[METHODS] = {0, 30, 30, 30, 600, 300, 300, 300};
    struct strings items = {0};
    bool ok = true;
    memcpy(seconds, defaults, sizeof defaults);
    strings_split(&items, text_or(text, ""), ", ");
    VEC_EACH (item, &items)
        ok = ok && (!**item || scan_timeout(*item, seconds) ||
                    FAIL_ABOUT(err, ERR_BAD_VALUE, "preempt_timeout",
                               "'%.80s' is not a time limit: give a method's letter and seconds "
                               "above 0, as in C=300,G=600",
                               *item));
    strings_free(&items);
    return ok;
}

static bool scan_class(const char *text, unsigned *traits, struct error *err)
{
    static const struct {
        const char *name;
        unsigned trait;
    } classes[] = {
        {"normal_jobs", 0},
        {"express_queue", TRAIT_EXPRESS},
        {"queue_softlimits", TRAIT_OVER_QUEUE},
        {"server_softlimits", TRAIT_OVER_SERVER},
    };
    struct strings names = {0};
    bool ok = true;
    *traits = 0;
    strings_split(&names, text, "+ ");
    VEC_EACH (name, &names) {
        size_t i = 0;
        while (i < COUNT_OF(classes) && !text_equal(classes[i].name, *name))
            i++;
        if (i < COUNT_OF(classes))
            *traits |= classes[i].trait;
        else if (**name)
            ok = FAIL_ABOUT(err, ERR_BAD_VALUE, "preempt_prio",
                            "'%.80s' is not a class of jobs: use express_queue, normal_jobs, "
                            "queue_softlimits and server_softlimits",
                            *name);
    }
    strings_free(&names);
    return ok;
}

/* Of the classes that a job is in, the one that names the most of its traits; then the highest. */
static int64_t best_class(const struct ints *classes, unsigned traits)
{
    int64_t best = (int64_t)classes->count;
    int best_size = -1;
    for (size_t i = 0; i < classes->count; i++) {
        unsigned named = (unsigned)classes->items[i];
        int size = (int)((named & 1) + (named >> 1 & 1) + (named >> 2 & 1));
        if (!(named & ~traits) && size > best_size) {
            best = (int64_t)i;
            best_size = size;
        }
    }
    return best;
}

bool preempt_levels_parse(const char *text, int levels[TRAIT_SETS], struct error *err)
{
    struct strings items = {0};
    struct ints classes = {0};
    bool ok = true;
    strings_split(&items, text, ",");
    VEC_EACH (item, &items) {
        unsigned traits = 0;
        ok = ok && scan_class(*item, &traits, err);
        *VEC_ADD(&classes) = traits;
    }
    for (unsigned traits = 0; traits < TRAIT_SETS; traits++)
        levels[traits] = (int)(best_class(&classes, 0) - best_class(&classes, traits));
    strings_free(&items);
    VEC_FREE(&classes);
    return ok;
}

bool preempt_targets_check(const struct strings *targets, struct error *err)
{
    VEC_EACH (target, targets) {
        const char *queue = text_after(*target, "queue=");
        const char *resource = text_after(*target, "Resource_List.");
        if (!(queue && *queue) && !(resource && strchr(resource, '=')) &&
            !(targets->count == 1 && strcasecmp(*target, "none") == 0))
            return FAIL_ABOUT(err, ERR_BAD_VALUE, "preempt_targets",
                              "'%.80s' is not a target: give queue=NAME, "
                              "Resource_List.NAME=VALUE, or NONE alone",
                              *target);
    }
    return true;
}
