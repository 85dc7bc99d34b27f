/* place, and Torque's naccesspolicy: how a job's chunks lie on its nodes, and whether it shares
 * them. */

#include <strings.h>

#include "cli/pbs/select.h"
#include "cli/pbs/site.h"

static const struct placement {
    const char *word;
    enum { ARRANGEMENT = 1, SHARING = 2 } aspect;
    int64_t max_nodes, per_node;
    bool exclusive;
} placements[] = {
    {"free", ARRANGEMENT},
    {"pack", ARRANGEMENT, .max_nodes = 1},
    {"scatter", ARRANGEMENT, .per_node = 1},
    {"vscatter", ARRANGEMENT, .per_node = 1},
    {"shared", SHARING},
    {"excl", SHARING, .exclusive = true},
    {"exclhost", SHARING, .exclusive = true},
};

static bool set_group(const char *name, struct demand *demand, struct error *err)
{
    if (demand->group)
        return FAIL(err, ERR_BAD_VALUE, "place takes one group: keep one");
    demand->group = text_copy(name);
    if (text_equal(name, "host") || text_equal(name, "vnode")) {
        text_set(&demand->group, NULL);
        demand->max_nodes = 1;
        return true;
    }
    const struct resource_def *def = site_resource(name, err);
    if (!def && err->code != ERR_UNKNOWN_RESOURCE)
        return false;
    return (def && def->flag & RESOURCE_HOST) ||
           FAIL(err, ERR_BAD_VALUE,
                "nodes have no resource '%.80s' to group by: see qmgr -c 'list resource'", name);
}

static bool read_placement(const char *word, unsigned *seen, struct demand *demand,
                           struct error *err)
{
    if (text_after(word, "group="))
        return set_group(text_after(word, "group="), demand, err);
    struct suggestion near = {.word = word};
    for (size_t i = 0; i < COUNT_OF(placements); i++) {
        const struct placement *row = &placements[i];
        suggestion_offer(&near, row->word);
        if (strcasecmp(row->word, word) != 0)
            continue;
        if (*seen & row->aspect)
            return FAIL(err, ERR_BAD_VALUE, "%s contradicts the word before it: keep one", word);
        *seen |= row->aspect;
        demand->max_nodes = MAX_OF(demand->max_nodes, row->max_nodes);
        demand->per_node = MAX_OF(demand->per_node, row->per_node);
        demand->exclusive = demand->exclusive || row->exclusive;
        return true;
    }
    return FAIL(err, ERR_BAD_VALUE, "place cannot be '%.80s': try %s", word,
                text_or(near.best, "free, pack or scatter, and then :excl or :shared"));
}

bool place_parse(const char *text, struct demand *demand, struct error *err)
{
    struct strings words = {0};
    unsigned seen = 0;
    strings_split(&words, text, ":");
    bool ok = words.count || read_placement("", &seen, demand, err);
    VEC_EACH (word, &words)
        ok = ok && read_placement(*word, &seen, demand, err);
    strings_free(&words);
    return ok;
}

bool access_policy_parse(const char *text, struct demand *demand, struct error *err)
{
    static const char *const whole[] = {"singlejob", "singletask", "singleuser"};
    for (size_t i = 0; i < COUNT_OF(whole); i++) {
        if (strcasecmp(text, whole[i]) == 0) {
            demand->exclusive = true;
            return true;
        }
    }
    return strcasecmp(text, "shared") == 0 ||
           FAIL(err, ERR_BAD_VALUE, "naccesspolicy is shared, singlejob, singletask or singleuser");
}
