#include "../random.h"
#include "rig.h"
#include "sched/place.h"

static int64_t submit_tasks(struct rig *rig, int64_t tasks, int64_t min, int64_t max,
                            int64_t per_node)
{
    struct request request = request_for(tasks, 1, 0);
    request.job.demand.min_nodes = min;
    request.job.demand.max_nodes = max;
    request.job.demand.per_node = per_node;
    return rig_submit(rig, request);
}

static void tasks_spread_as_their_bounds_say(void **state)
{
    static const struct {
        int64_t tasks, min, max, per_node;
        const char *where;
    } cases[] = {
        {6, 0, 0, 0, "n1:4 n2:2"},
        {2, 2, 2, 0, "n1:1 n2:1"},
        {7, 3, 3, 0, "n1:4 n2:2 n3:1"},
        {9, 4, 4, 0, "n1:4 n2:3 n3:1 n4:1"},
        {0, 2, 3, 1, "n1:1 n2:1 n3:1"},
        {5, 0, 0, 2, "n1:2 n2:2 n3:1"},
        {0, 2, 2, 3, "n1:3 n2:3"},
        {3, 0, 1, 0, "n1:3"},
        {5, 0, 1, 0, ""},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t id =
            submit_tasks(rig, cases[i].tasks, cases[i].min, cases[i].max, cases[i].per_node);
        assert_placed(rig, id, cases[i].where);
        rig_end(rig, id, OUTCOME_COMPLETED);
    }
}

static void a_node_limit_passes_over_nodes_that_are_too_full(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, request_for(2, 3, 0));
    assert_placed(rig, submit_tasks(rig, 7, 2, 2, 0), "n3:4 n4:3");
}

static void memory_is_charged_only_if_asked_for(void **state)
{
    struct rig *rig = *state;
    assert_placed(rig, rig_submit(rig, request_for(1, 1, 8 * GIB)), "n1:1");
    assert_placed(rig, rig_submit(rig, request_for(1, 1, 0)), "n1:1");
    assert_placed(rig, rig_submit(rig, request_for(1, 1, 1)), "n2:1");
    assert_int_equal(rig_set(rig, CONFIG_SERVER, "", "default_mem_per_cpu", "1gb"), ERR_NONE);
    int64_t id = rig_submit(rig, request_for(1, 2, 0));
    assert_placed(rig, id, "n2:2");
    assert_int_equal(job_amount(rig_job(rig, id), "mem"), 2 * GIB);
}

static void a_node_keeps_back_what_is_reserved(void **state)
{
    struct rig *rig = *state;
    assert_int_equal(rig_set(rig, CONFIG_NODE, "n1,n2", "reserved_cpus", "1"), ERR_NONE);
    assert_int_equal(rig_set(rig, CONFIG_NODE, "n2", "reserved_mem", "2gb"), ERR_NONE);
    int64_t id = rig_submit(rig, request_for(1, 3, 0));
    assert_placed(rig, id, "n1:3");
    assert_int_equal(rig_job(rig, id)->run.parts.items[0].slots.items[0].first, 1);
    assert_placed(rig, rig_submit(rig, request_for(1, 1, 7 * GIB)), "n3:1");
}

static void an_exclusive_job_shares_with_nobody(void **state)
{
    struct rig *rig = *state;
    rig_submit(rig, request_for(1, 1, 0));
    struct request request = request_for(1, 1, 0);
    request.job.demand.exclusive = true;
    assert_placed(rig, rig_submit(rig, request), "n2:4");
    assert_placed(rig, rig_submit(rig, request_for(4, 1, 0)), "n1:3 n3:1");
}

static void chunks_of_several_sizes_are_tried_largest_first_too(void **state)
{
    struct rig *rig = *state;
    struct request request = request_for(4, 1, 0);
    struct chunk *large = objects_add(&chunk_schema, &request.job.demand.chunks);
    large->count = 4;
    large->cpus = 3;
    assert_placed(rig, rig_submit(rig, request), "n1:4 n2:4 n3:4 n4:4");
}

static void a_blocked_job_is_not_starved(void **state)
{
    struct rig *rig = *state;
    int64_t first = rig_submit(rig, request_for(1, 1, 0));
    int64_t wide = rig_submit(rig, request_for(4, 4, 0));
    int64_t small = rig_submit(rig, request_for(1, 1, 0));
    assert_int_equal(rig_look(rig, &as_one, wide)->reason, REASON_RESOURCES);
    assert_int_equal(rig_look(rig, &as_one, small)->reason, REASON_PRIORITY);
    rig_end(rig, first, OUTCOME_COMPLETED);
    assert_placed(rig, wide, "n1:4 n2:4 n3:4 n4:4");
}

static void a_job_that_cannot_run_holds_nobody_up(void **state)
{
    struct rig *rig = *state;
    assert_int_equal(rig_set(rig, CONFIG_NODE, "n4", "offline", "true"), ERR_NONE);
    int64_t huge = rig_submit(rig, request_for(1, 64, 0));
    int64_t wide = rig_submit(rig, request_for(4, 4, 0));
    assert_placed(rig, rig_submit(rig, request_for(1, 1, 0)), "n1:1");
    assert_int_equal(rig_look(rig, &as_one, wide)->reason, REASON_NODES_UNAVAILABLE);
    assert_string_equal(rig_look(rig, &as_one, huge)->reason_text,
                        "Insufficient amount of resource: ncpus (R: 64 A: 16 T: 16)");
}

static void limits_bound_what_a_job_is_given(void **state)
{
    struct rig *rig = *state;
    assert_set(rig, CONFIG_QUEUE, "workq", "resources_max.ncpus", "2");
    assert_set(rig, CONFIG_SERVER, "", "resources_max.mem", "1gb");
    assert_placed(rig, submit_tasks(rig, 0, 1, 4, 1), "n1:1 n2:1");
    for (int exclusive = 0; exclusive < 2; exclusive++) {
        struct request request = request_for(1, 1, 0);
        request.job.demand.exclusive = exclusive;
        request.job.demand.all_mem = !exclusive;
        assert_int_equal(rig_look(rig, &as_one, rig_submit(rig, request))->reason,
                         REASON_SIZE_LIMIT);
    }
}

/* For one group of chunks: some choice of nodes holds them all, within the bounds. */
static bool fits_by_brute_force(const struct cluster *cluster, const struct demand *demand)
{
    const struct chunk *chunk = demand->chunks.items;
    for (unsigned set = 1; set < 1U << cluster->nodes.count; set++) {
        int64_t nodes = __builtin_popcount(set);
        int64_t total = 0;
        bool each_holds_one = true;
        for (size_t i = 0; i < cluster->nodes.count; i++) {
            const struct node *node = &cluster->nodes.items[i]->node;
            int64_t held = (4 - node->used_cpus) / chunk->cpus;
            held = MIN_OF(held, (8 * GIB - node->used_mem) / chunk->mem);
            held = MIN_OF(held, demand->per_node ? demand->per_node : held);
            total += set >> i & 1 ? held : 0;
            each_holds_one = each_holds_one && (held || !(set >> i & 1));
        }
        if (each_holds_one && total >= chunk->count && nodes <= chunk->count &&
            nodes >= demand->min_nodes && (!demand->max_nodes || nodes <= demand->max_nodes))
            return true;
    }
    return false;
}

static void placement_agrees_with_brute_force(void **state)
{
    struct rig *rig = *state;
    uint64_t random = 1;
    int fitted = 0;
    for (int round = 0; round < 5000; round++) {
        VEC_EACH (node, &rig->core->cluster.nodes) {
            (*node)->node.used_cpus = random_below(&random, 5);
            (*node)->node.used_mem = random_below(&random, 8) * GIB;
            stock_level(&(*node)->stock, RESOURCE_CPUS)->used = (*node)->node.used_cpus;
            stock_level(&(*node)->stock, RESOURCE_MEM)->used = (*node)->node.used_mem;
            cluster_refile_node(&rig->core->cluster, *node);
        }
        struct chunk chunk = {.count = 1 + random_below(&random, 6)};
        struct demand demand = {.chunks = {&chunk, 1}};
        struct error err;
        chunk.cpus = 1 + random_below(&random, 2);
        chunk.mem = (1 + random_below(&random, 2)) * GIB;
        demand.min_nodes = random_below(&random, 4);
        demand.max_nodes = random_below(&random, 4);
        demand.per_node = random_below(&random, 4);
        if (!demand_check(&demand, &err))
            continue;
        struct cluster *cluster = &rig->core->cluster;
        struct shape *shape = shape_new(cluster, &(struct shape){demand});
        bool fits = place_would_fit(&(struct trial){cluster, shape, cluster->queues.items[0]});
        shape_free(shape);
        assert_int_equal(fits, fits_by_brute_force(&rig->core->cluster, &demand));
        fitted += fits;
    }
    assert_in_range(fitted, 500, 4000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(tasks_spread_as_their_bounds_say),
        RIG_TEST(a_node_limit_passes_over_nodes_that_are_too_full),
        RIG_TEST(memory_is_charged_only_if_asked_for),
        RIG_TEST(a_node_keeps_back_what_is_reserved),
        RIG_TEST(an_exclusive_job_shares_with_nobody),
        RIG_TEST(chunks_of_several_sizes_are_tried_largest_first_too),
        RIG_TEST(a_blocked_job_is_not_starved),
        RIG_TEST(a_job_that_cannot_run_holds_nobody_up),
        RIG_TEST(limits_bound_what_a_job_is_given),
        RIG_TEST(placement_agrees_with_brute_force),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
