/* The values of node_values.h that sum up all of a row's nodes. */

#include <inttypes.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "cli/slurm/node_values.h"

int64_t nodes_count(const struct row *row)
{
    return (int64_t)row->nodes.count;
}

void nodes_list(const struct row *row, struct buf *out)
{
    struct strings hosts = {0};
    VEC_EACH (node, &row->nodes)
        strings_add(&hosts, (*node)->name);
    hostlist_format(&hosts, out);
    strings_free(&hosts);
}

struct spread {
    int64_t least, most;
};

static struct spread spread_of(const struct row *row, int64_t (*amount)(const struct node *))
{
    struct spread spread = {amount(row->node), amount(row->node)};
    VEC_EACH (node, &row->nodes) {
        spread.least = MIN_OF(spread.least, amount(*node));
        spread.most = MAX_OF(spread.most, amount(*node));
    }
    return spread;
}

static void add_least(struct spread spread, number_style *style, struct buf *out)
{
    style(spread.least, out);
    buf_add_text(out, spread.most > spread.least ? "+" : NULL);
}

static void add_range(struct spread spread, number_style *style, struct buf *out)
{
    if (spread.most == UNSET)
        return;
    style(MAX_OF(spread.least, 0), out);
    if (spread.most > spread.least) {
        buf_add_char(out, '-');
        style(spread.most, out);
    }
}

int64_t nodes_least_cpus(const struct row *row)
{
    return spread_of(row, node_total_cpus).least;
}

int64_t nodes_least_memory(const struct row *row)
{
    return spread_of(row, node_total_mem).least;
}

void nodes_cpus(const struct row *row, struct buf *out)
{
    add_least(spread_of(row, node_total_cpus), style_decimal, out);
}

void nodes_memory(const struct row *row, struct buf *out)
{
    add_least(spread_of(row, node_total_mem), style_megabytes, out);
}

static int64_t count_of(const struct node *node, enum tier tier)
{
    return topology_count(&node->facts.topology, node_total_cpus(node), tier);
}

static int64_t sockets(const struct node *node)
{
    return count_of(node, TIER_SOCKET);
}

static int64_t cores_per_socket(const struct node *node)
{
    return count_of(node, TIER_CORE) / MAX_OF(sockets(node), 1);
}

static int64_t threads_per_core(const struct node *node)
{
    return MAX_OF(node_total_cpus(node), 1) / MAX_OF(count_of(node, TIER_CORE), 1);
}

void nodes_sockets(const struct row *row, struct buf *out)
{
    add_least(spread_of(row, sockets), style_decimal, out);
}

void nodes_cores(const struct row *row, struct buf *out)
{
    add_least(spread_of(row, cores_per_socket), style_decimal, out);
}

void nodes_threads(const struct row *row, struct buf *out)
{
    add_least(spread_of(row, threads_per_core), style_decimal, out);
}

void nodes_geometry(const struct row *row, struct buf *out)
{
    nodes_sockets(row, out);
    buf_add_char(out, ':');
    nodes_cores(row, out);
    buf_add_char(out, ':');
    nodes_threads(row, out);
}

static int64_t free_megabytes(const struct node *node)
{
    return node->connected ? node->free_mem / MIB : UNSET;
}

void nodes_free_memory(const struct row *row, struct buf *out)
{
    add_range(spread_of(row, free_megabytes), style_decimal, out);
}

static int64_t load_percent(const struct node *node)
{
    return node->connected ? node->load_percent : UNSET;
}

static void style_hundredths(int64_t number, struct buf *out)
{
    buf_printf(out, "%" PRId64 ".%02" PRId64, number / 100, number % 100);
}

void nodes_load(const struct row *row, struct buf *out)
{
    add_range(spread_of(row, load_percent), style_hundredths, out);
}

struct census {
    int64_t allocated, idle, total;
};

static struct census count_nodes(const struct row *row)
{
    struct census census = {.total = nodes_count(row)};
    VEC_EACH (node, &row->nodes) {
        census.allocated += (*node)->used_cpus > 0;
        census.idle += (*node)->used_cpus == 0 && node_takes_jobs(*node);
    }
    return census;
}

static void add_census(struct census census, struct buf *out)
{
    buf_printf(out, "%" PRId64 "/%" PRId64 "/%" PRId64 "/%" PRId64, census.allocated, census.idle,
               census.total - census.allocated - census.idle, census.total);
}

void nodes_in_use(const struct row *row, struct buf *out)
{
    struct census census = count_nodes(row);
    buf_printf(out, "%" PRId64 "/%" PRId64, census.allocated, census.idle);
}

void nodes_by_state(const struct row *row, struct buf *out)
{
    add_census(count_nodes(row), out);
}

void nodes_cpus_by_state(const struct row *row, struct buf *out)
{
    struct census census = {0};
    VEC_EACH (each, &row->nodes) {
        const struct node *node = *each;
        census.allocated += node->used_cpus;
        census.idle += node_takes_jobs(node) ? MAX_OF(node_cpus(node) - node->used_cpus, 0) : 0;
        census.total += MAX_OF(node_total_cpus(node), node->used_cpus);
    }
    add_census(census, out);
}
