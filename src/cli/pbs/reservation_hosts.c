/* The words that name hosts for maintenance: names and ranges, - for those on standard input,
 * RESOURCE=VALUE for the nodes that offer that, and PBS_ALL. */

#include <stdlib.h>
#include <string.h>

#include "base/hostlist.h"
#include "base/line.h"
#include "cli/pbs/reservation.h"

#define ALL_HOSTS "PBS_ALL"

static bool offers(const struct node *node, const struct resource *asked)
{
    const struct resource *offered = resources_find(&node->resources_available, asked->name);
    if (text_equal(asked->name, "ncpus"))
        return node_total_cpus(node) == asked->amount;
    if (text_equal(asked->name, "mem"))
        return node_total_mem(node) == asked->amount;
    if (resource_type_is_number(asked->type))
        return offered && offered->amount == asked->amount;
    return resource_satisfies(offered, asked);
}

static bool add_offering(const char *word, const struct reply *cluster, struct strings *hosts,
                         struct error *err)
{
    const char *value = strchr(word, '=') + 1;
    char *name = mem_copy(word, (size_t)(value - 1 - word));
    bool is_host = text_equal(name, "host") || text_equal(name, "vnode");
    const struct resource_def *def =
        is_host ? NULL : resource_def_find(&cluster->resources, name, RESOURCE_OF_NODE, err);
    struct resource asked = {0};
    size_t before = hosts->count;
    free(name);
    if (is_host)
        return hostlist_expand(value, hosts, err);
    if (!def || !resource_parse(def, value, &asked, err))
        return false;
    VEC_EACH (node, &cluster->nodes)
        if (offers(node, &asked))
            strings_add(hosts, node->name);
    object_free(&resource_schema, &asked);
    return hosts->count > before || FAIL_ABOUT(err, ERR_UNKNOWN_NODE, word,
                                               "no node has %.80s: 'pbsnodes -a' lists them", word);
}

static bool add_input(struct strings *hosts, struct error *err)
{
    struct buf line = {0};
    bool ok = true;
    while (ok && line_read(stdin, &line, err))
        ok = hostlist_expand(line.data, hosts, err);
    buf_free(&line);
    return ok && err->code == ERR_NONE;
}

/* A host may be named only once, but may be chosen by any number of resources. */
static bool expand(const struct strings *words, const struct reply *cluster, struct strings *hosts,
                   bool *all, struct error *err)
{
    struct strings chosen = {0};
    bool ok = true;
    VEC_EACH (word, words) {
        if (text_equal(*word, ALL_HOSTS))
            *all = true;
        else if (text_equal(*word, "-"))
            ok = ok && add_input(hosts, err);
        else if (strchr(*word, '='))
            ok = ok && add_offering(*word, cluster, &chosen, err);
        else
            ok = ok && hostlist_expand(*word, hosts, err);
    }
    hostlist_sort(hosts);
    hostlist_sort_unique(&chosen);
    struct strings more = {0};
    VEC_EACH (host, &chosen)
        if (!hostlist_sorted_has(hosts, *host))
            strings_add(&more, *host);
    VEC_EACH (host, &more)
        strings_add(hosts, *host);
    strings_free(&more);
    strings_free(&chosen);
    return ok;
}

bool reservation_set_hosts(struct reservation *reservation, const struct strings *words,
                           const struct strings *except, const struct reply *cluster,
                           struct error *err)
{
    bool excepts_all = false;
    reservation->maintenance = true;
    if (!expand(words, cluster, &reservation->hosts, &reservation->all_hosts, err) ||
        !expand(except, cluster, &reservation->except, &excepts_all, err))
        return false;
    hostlist_sort_unique(&reservation->except);
    if (excepts_all || (!reservation->all_hosts && reservation->hosts.count == 0))
        return FAIL(err, ERR_USAGE, "missing host(s)");
    return true;
}
