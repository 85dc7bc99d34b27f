/* GPUs through the core: declaring them, assigning them, and what a node keeps for them. */

#include <inttypes.h>
#include <string.h>

#include "../random.h"
#include "model/gpu_declare.h"
#include "urgent.h"

#define TWO_TYPES "Type=a100 Count=2 Cores=0-3; Type=v100 Count=2 Cores=4-7"

/* Two sockets of four cores with two threads each. `found` GPUs are discovered. */
static void hello_large(struct rig *rig, const char *name, const char *found)
{
    struct report hello = {
        .kind = REPORT_HELLO,
        .node = (char *)name,
        .facts = {16, 64 * GIB, .abilities = ABILITY_LOWER, .incarnation = (char *)"first"},
    };
    struct topology *topology = &hello.facts.topology;
    struct gpus gpus = {0};
    struct error err;
    topology->cpus = 16;
    topology->cores = (struct spans){(struct span[]){{0, 14, 2}}, 1};
    topology->numa = topology->sockets = (struct spans){(struct span[]){{0, 8, 8}}, 1};
    assert_true(gpus_parse(found, topology, &gpus, &err));
    topology->gpus = gpus;
    const struct live_node *node = rig_node(rig, name);
    VEC_EACH (tenant, &node->node.tenants)
        if (tenant->run)
            *VEC_ADD(&hello.parts) = (struct part_status){tenant->job, tenant->run};
    rig_step(rig, (struct event){EVENT_REPORT, 0, ++rig->links, &as_root, .report = &hello});
    VEC_FREE(&hello.parts);
    gpus_free(&gpus);
}

static struct rig *one_node(void **state, const char *gpus)
{
    struct rig *rig = *state;
    only_one_node(rig);
    hello_large(rig, "n1", "none");
    assert_set(rig, CONFIG_NODE, "n1", "gpus", gpus);
    return rig;
}

/* `resource` is NULL for a job with no GPU. */
static struct request job_of(int64_t cpus, const char *resource, int64_t count, int64_t walltime)
{
    struct request request = request_lasting(1, cpus, walltime);
    char *text = text_format("%" PRId64, count);
    request.job.rerunnable = true;
    if (resource)
        resources_ask(&request.job.demand.node_resources, resource, text);
    free(text);
    return request;
}

static int64_t start(struct rig *rig, int64_t cpus, const char *resource, int64_t count)
{
    return rig_submit(rig, job_of(cpus, resource, count, 1000));
}

/* Each part's slots and GPUs, as 0-3/0,1. Empty while the job waits. */
#define assert_given(rig, id, expected) \
    do { \
        struct buf given = {0}; \
        const struct job *holder = rig_job(rig, id); \
        VEC_EACH (part, &holder->run.parts) { \
            buf_separate(&given, " "); \
            spans_format(&part->slots, &given); \
            buf_add_char(&given, '/'); \
            spans_format(&part->gpus, &given); \
        } \
        assert_built(&given, expected); \
    } while (0)

static int64_t offered(struct rig *rig, const char *resource)
{
    return resources_get(&rig_node(rig, "n1")->node.resources_available, resource);
}

static void cores_are_compact(void **state)
{
    struct rig *rig = one_node(state, NULL);
    assert_given(rig, start(rig, 1, NULL, 0), "0/");
    assert_given(rig, start(rig, 4, NULL, 0), "2-5/");
    assert_given(rig, start(rig, 4, NULL, 0), "8-11/");
    assert_given(rig, start(rig, 1, NULL, 0), "1/");
    assert_given(rig, start(rig, 6, NULL, 0), "6-7,12-15/");
}

static void gpus_go_by_type_with_cores_beside_them(void **state)
{
    struct rig *rig = one_node(state, TWO_TYPES);
    assert_given(rig, start(rig, 2, "ngpus_v100", 1), "8-9/2");
    assert_given(rig, start(rig, 4, "ngpus", 2), "0-3/0-1");
    int64_t waiting = start(rig, 1, "ngpus_a100", 1);
    assert_given(rig, waiting, "");
    assert_given(rig, start(rig, 8, "ngpus", 1), "4-5,10-15/3");
    rig_end(rig, 2, OUTCOME_COMPLETED);
    assert_given(rig, waiting, "0/0");
    struct request unknown = job_of(1, "ngpus_h100", 1, 10);
    assert_int_equal(rig_ask(rig, &as_one, &unknown), ERR_UNKNOWN_RESOURCE);
    assert_non_null(strstr(rig->reply.error.text, "the types are a100, v100"));
}

static void a_job_of_any_type_leaves_those_booked_by_type(void **state)
{
    struct rig *rig = one_node(state, TWO_TYPES);
    rig_submit(rig, job_of(1, "ngpus_a100", 1, 100));
    int64_t head = start(rig, 1, "ngpus_a100", 2);
    assert_given(rig, start(rig, 1, "ngpus", 1), "8/2");
    assert_given(rig, start(rig, 1, "ngpus", 1), "9/3");
    assert_given(rig, start(rig, 1, "ngpus", 1), "");
    rig_end(rig, 1, OUTCOME_COMPLETED);
    assert_given(rig, head, "0/0-1");
}

static void limit_a_type(void **state, const char *limit, const char *value)
{
    struct rig *rig = one_node(state, TWO_TYPES);
    assert_set(rig, CONFIG_QUEUE, "workq", limit, value);
    assert_given(rig, start(rig, 1, "ngpus", 1), "0/0");
    assert_given(rig, start(rig, 1, "ngpus", 1), "8/2");
    assert_given(rig, start(rig, 1, "ngpus", 1), "9/3");
    int64_t waiting = start(rig, 1, "ngpus", 1);
    assert_given(rig, waiting, "");
    assert_non_null(strstr(rig_look(rig, &as_one, waiting)->reason_text, "a type whose limit"));
    rig_end(rig, 1, OUTCOME_COMPLETED);
    assert_given(rig, waiting, "0/0");
}

static void a_limit_on_a_type_holds_a_job_of_any_type(void **state)
{
    limit_a_type(state, "max_run_res.ngpus_a100", "[u:PBS_GENERIC=1]");
}

static void so_does_a_queues_pool_of_that_type(void **state)
{
    limit_a_type(state, "resources_available.ngpus_a100", "1");
}

static void a_job_is_billed_for_the_gpus_that_it_gets(void **state)
{
    struct rig *rig = one_node(state, TWO_TYPES);
    struct request whole = job_of(1, NULL, 0, 10);
    whole.job.demand.exclusive = true;
    assert_set(rig, CONFIG_QUEUE, "workq", "billing_weights", "ngpus=1,ngpus_a100=10");
    int64_t id = start(rig, 1, "ngpus", 1);
    assert_int_equal(rig_job(rig, id)->run.billing, 11 * FLOAT_UNIT);
    rig_end(rig, id, OUTCOME_COMPLETED);
    assert_int_equal(rig_job(rig, rig_submit(rig, whole))->run.billing, 24 * FLOAT_UNIT);
}

static void a_limit_on_a_type_covers_all_of_a_jobs_nodes(void **state)
{
    static const char *const limits[][2] = {
        {"max_run_res.ngpus_a100", "[o:PBS_ALL=1]"},
        {"resources_max.ngpus_a100", "1"},
        {"resources_available.ngpus_a100", "1"},
    };
    struct rig *rig = one_node(state, TWO_TYPES);
    hello_large(rig, "n2", "none");
    assert_set(rig, CONFIG_NODE, "n2", "gpus", TWO_TYPES);
    assert_set(rig, CONFIG_NODE, "n2", "offline", "false");
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        assert_set(rig, CONFIG_QUEUE, "workq", limits[i][0], limits[i][1]);
        struct request request = job_of(1, "ngpus", 1, 100);
        request.job.demand.chunks.items[0].count = request.job.demand.min_nodes = 2;
        request.job.demand.max_nodes = 2;
        int64_t id = rig_submit(rig, request);
        assert_given(rig, id, "8/2 8/2");
        rig_end(rig, id, OUTCOME_COMPLETED);
        assert_set(rig, CONFIG_QUEUE, "workq", limits[i][0], NULL);
    }
}

static void an_exclusive_job_has_every_gpu_unless_they_are_limited(void **state)
{
    struct rig *rig = one_node(state, TWO_TYPES);
    for (int limited = 0; limited < 2; limited++) {
        struct request request = job_of(1, "ngpus", 1, 10);
        request.job.demand.exclusive = true;
        int64_t id = rig_submit(rig, request);
        assert_given(rig, id, limited ? "0-15/0" : "0-15/0-3");
        rig_end(rig, id, OUTCOME_COMPLETED);
        assert_set(rig, CONFIG_QUEUE, "workq", "resources_max.ngpus", "2");
    }
}

static struct request total_of(int64_t gpus, int64_t nodes)
{
    struct request request = job_of(1, "ngpus", gpus, 100);
    struct demand *demand = &request.job.demand;
    demand->gpus = gpus;
    demand->chunks.items[0].count = 0;
    demand->per_node = 1;
    demand->min_nodes = demand->max_nodes = nodes;
    return request;
}

static void a_total_takes_the_fewest_nodes_and_may_be_uneven(void **state)
{
    struct rig *rig = *state;
    assert_set(rig, CONFIG_NODE, "n1,n2", "gpus", "1");
    assert_set(rig, CONFIG_NODE, "n3,n4", "gpus", "2");
    assert_given(rig, rig_submit(rig, total_of(4, 0)), "0/0-1 0/0-1");
    int64_t uneven = rig_submit(rig, total_of(3, 2));
    assert_given(rig, uneven, "");
    rig_end(rig, 1, OUTCOME_COMPLETED);
    assert_given(rig, uneven, "0/0 0/0-1");
    struct request each = total_of(2, 0);
    each.job.demand.cpus_per_gpu = 2;
    each.job.demand.mem_per_gpu = GIB;
    int64_t id = rig_submit(rig, each);
    assert_given(rig, id, "0-3/0-1");
    assert_int_equal(rig_job(rig, id)->run.parts.items[0].mem, 2 * GIB);
    struct request thin = total_of(2, 3);
    assert_int_equal(rig_ask(rig, &as_one, &thin), ERR_BAD_VALUE);
}

static void a_held_gpu_keeps_its_meaning(void **state)
{
    struct rig *rig = one_node(state, "a100:2");
    start(rig, 1, "ngpus", 1);
    assert_int_equal(rig_set(rig, CONFIG_NODE, "n1", "gpus", "v100:1,a100:1"), ERR_BUSY);
    assert_int_equal(rig_set(rig, CONFIG_NODE, "n1", "gpus", NULL), ERR_BUSY);
    assert_int_equal(rig_set(rig, CONFIG_NODE, "n1", "resources_available.ngpus", "3"),
                     ERR_BAD_VALUE);
    assert_int_equal(rig_set(rig, CONFIG_NODE, "n1", "gpus", "Count=1 Cores=8"), ERR_BAD_VALUE);
    assert_set(rig, CONFIG_NODE, "n1", "gpus", "a100:1,v100:2");
    assert_int_equal(offered(rig, "ngpus"), 3);
    assert_int_equal(offered(rig, "ngpus_a100"), 1);
    rig_end(rig, 1, OUTCOME_COMPLETED);
    assert_set(rig, CONFIG_NODE, "n1", "gpus", NULL);
    assert_int_equal(offered(rig, "ngpus"), UNSET);
    assert_int_equal(offered(rig, "ngpus_v100"), UNSET);
}

static void counts_alone_give_gpus(void **state)
{
    struct rig *rig = one_node(state, NULL);
    assert_created(rig, CONFIG_RESOURCE, "ngpus", "type=long flag=nh");
    assert_created(rig, CONFIG_RESOURCE, "ngpus_t4", "type=long flag=nh");
    assert_set(rig, CONFIG_NODE, "n1", "resources_available.ngpus", "3");
    assert_set(rig, CONFIG_NODE, "n1", "resources_available.ngpus_t4", "1");
    assert_given(rig, start(rig, 1, "ngpus_t4", 1), "0/0");
    assert_given(rig, start(rig, 1, "ngpus", 2), "1/1-2");
    assert_int_equal(rig_set(rig, CONFIG_NODE, "n1", "resources_available.ngpus_t4", "2"),
                     ERR_BUSY);
    assert_set(rig, CONFIG_NODE, "n1", "resources_available.ngpus", "2");
}

static void a_forced_start_shares_no_gpu(void **state)
{
    struct rig *rig = one_node(state, "1");
    start(rig, 1, "ngpus", 1);
    struct request force = job_of(1, "ngpus", 1, 0);
    VEC_ADD(&force.targets)->id = start(rig, 1, "ngpus", 1);
    force.kind = REQUEST_RUN;
    force.force = true;
    force.job.demand.chunks.items[0].host = text_copy("n1");
    assert_int_equal(rig_ask(rig, &as_root, &force), ERR_NO_ROOM);
}

static void a_new_discovery_waits_for_the_holders(void **state)
{
    struct rig *rig = one_node(state, NULL);
    hello_large(rig, "n1", "Type=a100 File=/dev/nvidia[0-2]");
    assert_given(rig, start(rig, 1, "ngpus_a100", 2), "0/0-1");
    hello_large(rig, "n1", "Type=a100 File=/dev/nvidia[1-2]");
    assert_int_equal(offered(rig, "ngpus"), 3);
    rig_end(rig, 1, OUTCOME_COMPLETED);
    assert_int_equal(offered(rig, "ngpus"), 2);
    assert_string_equal(rig_node(rig, "n1")->node.devices.items[0].file, "/dev/nvidia1");
}

static void a_claim_takes_the_gpus_of_its_victim(void **state)
{
    struct rig *rig = one_node(state, "a100:2");
    set_order(rig, "SR");
    start(rig, 1, "ngpus", 1);
    rig_wait(rig, 100);
    start(rig, 1, "ngpus", 1);
    int64_t urgent = submit_urgent(rig, job_of(1, "ngpus", 1, 10));
    assert_jobs(rig, "req");
    obey(rig, 2);
    assert_jobs(rig, "rqr");
    assert_true(spans_contain(&rig_job(rig, urgent)->run.parts.items[0].gpus, 1));
}

static void a_run_that_released_its_gpu_resumes_only_on_that_one(void **state)
{
    struct rig *rig = one_node(state, "2");
    assert_set(rig, CONFIG_SERVER, "", "restrict_res_to_release_on_suspend", "ngpus");
    set_order(rig, "S");
    submit_urgent(rig, job_of(1, "ngpus", 1, 10));
    start(rig, 1, "ngpus", 1);
    int64_t urgent = submit_urgent(rig, job_of(1, "ngpus", 1, 10));
    obey(rig, 2);
    assert_jobs(rig, "rSr");
    assert_given(rig, urgent, "2/1");
    rig_end(rig, 1, OUTCOME_COMPLETED);
    assert_jobs(rig, "fSr");
    rig_end(rig, urgent, OUTCOME_COMPLETED);
    assert_jobs(rig, "frf");
}

static void cores_are_kept_for_idle_gpus(void **state)
{
    struct rig *rig = one_node(state, TWO_TYPES);
    assert_set(rig, CONFIG_NODE, "n1", "cpus_per_idle_gpu", "2");
    assert_given(rig, start(rig, 8, NULL, 0), "0-3,8-11/");
    int64_t waiting = start(rig, 1, NULL, 0);
    assert_non_null(
        strstr(rig_look(rig, &as_one, waiting)->reason_text, "1 node keeps ncpus for idle GPUs"));
    assert_given(rig, start(rig, 2, "ngpus_v100", 1), "12-13/2");
    assert_given(rig, waiting, "");
    assert_given(rig, start(rig, 1, "ngpus_a100", 1), "4/0");
    rig_wait(rig, 0);
    assert_given(rig, waiting, "5/");
}

static void memory_is_kept_and_a_whole_node_is_not_given(void **state)
{
    struct rig *rig = one_node(state, "2");
    assert_set(rig, CONFIG_NODE, "n1", "mem_per_idle_gpu", "24gb");
    assert_set(rig, CONFIG_NODE, "n1", "cpus_per_idle_gpu", "1");
    struct request whole = request_for(1, 1, 0);
    whole.job.demand.exclusive = true;
    rig_submit(rig, whole);
    rig_submit(rig, request_for(1, 1, 17 * GIB));
    rig_submit(rig, request_for(1, 1, 16 * GIB));
    struct request large = job_of(1, "ngpus", 1, 10);
    large.job.demand.mem_per_node = 48 * GIB;
    rig_submit(rig, large);
    assert_jobs(rig, "qqrr");
}

/* When the first job ends, its GPUs will keep 8 CPUs, and the second needs the other 8. */
static void backfill_foresees_what_will_be_kept(void **state)
{
    struct rig *rig = one_node(state, "4");
    assert_set(rig, CONFIG_NODE, "n1", "cpus_per_idle_gpu", "2");
    rig_submit(rig, job_of(10, "ngpus", 4, 100));
    start(rig, 8, NULL, 0);
    start(rig, 1, NULL, 0);
    rig_submit(rig, job_of(1, NULL, 0, 50));
    assert_jobs(rig, "rqqr");
    rig_end(rig, 4, OUTCOME_COMPLETED);
    rig_end(rig, 1, OUTCOME_COMPLETED);
    assert_jobs(rig, "frqf");
}

static void an_urgent_job_preempts_and_leaves_what_is_kept(void **state)
{
    struct rig *rig = one_node(state, "4");
    assert_set(rig, CONFIG_NODE, "n1", "cpus_per_idle_gpu", "2");
    set_order(rig, "R");
    start(rig, 8, NULL, 0);
    submit_urgent(rig, job_of(4, NULL, 0, 10));
    assert_jobs(rig, "eq");
    obey(rig, 1);
    assert_jobs(rig, "qr");
}

/* ---- Whatever happens, no GPU has two holders, and each run has what it asked for. ---- */

static void check_part(const struct rig *rig, const struct job *job, const struct part *part)
{
    const struct gpus *devices = &rig_node(rig, part->node)->node.devices;
    VEC_EACH (count, &job->demand.node_resources) {
        const char *type = gpu_resource_type(count->name);
        int64_t held = type ? 0 : spans_size(&part->gpus);
        VEC_EACH (gpu, devices)
            held += type && text_equal(type, gpu->type) &&
                    spans_contain(&part->gpus, gpu - devices->items);
        assert_true(held >= count->amount);
        assert_int_equal(held, resources_get(&part->resources, count->name));
    }
}

static void check_holders(const struct rig *rig)
{
    VEC_EACH (node, &rig->core->cluster.nodes) {
        struct spans held = {0};
        VEC_EACH (tenant, &(*node)->node.tenants) {
            const struct job *job = rig_job(rig, tenant->job);
            if (!tenant->run || (tenant->restraint == METHOD_SUSPEND &&
                                 strings_contain(&job->run.yielding.released, GPUS)))
                continue;
            assert_false(spans_overlap(&held, &tenant->gpus));
            spans_unite(&held, &tenant->gpus);
            VEC_EACH (part, &job->run.parts)
                if (!part->released)
                    check_part(rig, job, part);
        }
        VEC_FREE(&held);
    }
}

static void submit_any(struct rig *rig, uint64_t *seed)
{
    static const char *const kinds[] = {NULL, "ngpus", "ngpus", "ngpus_a100", "ngpus_v100"};
    struct request request =
        random_one_in(seed, 8)
            ? total_of(3, 2)
            : job_of(1 + random_below(seed, 6), kinds[random_below(seed, COUNT_OF(kinds))],
                     1 + random_below(seed, 2), 10 + random_below(seed, 500));
    request.job.demand.exclusive = random_one_in(seed, 12);
    (random_one_in(seed, 3) ? submit_urgent : rig_submit)(rig, request);
}

static void act(struct rig *rig, uint64_t *seed)
{
    static const char *const declarations[] = {TWO_TYPES, "a100:2,v100:1", "v100:2,a100:2",
                                               "a100:4"};
    int64_t id = rig->core->last_job_id - random_below(seed, MIN_OF(rig->core->last_job_id, 25));
    const struct job *job = id ? rig_job(rig, id) : NULL;
    const char *node = random_one_in(seed, 2) ? "n1" : "n2";
    int64_t choice = random_below(seed, 20);
    if (choice < 3 || !job)
        submit_any(rig, seed);
    else if (choice == 3)
        rig_set(rig, CONFIG_NODE, node, "gpus", declarations[random_below(seed, 4)]);
    else if (choice == 4)
        hello_large(rig, node, "none");
    else if (choice == 5)
        rig_wait(rig, random_below(seed, 30));
    else if (job->state == JOB_ENDING || (job->state == JOB_RUNNING && choice < 14))
        obey(rig, id);
    else if (job->state == JOB_RUNNING && !job_is_suspended(job))
        rig_end(rig, id, OUTCOME_COMPLETED);
}

static void no_gpu_has_two_holders(void **state)
{
    static const char *const orders[] = {"R", "SR", "LSR"};
    int64_t preempted = 0;
    for (uint64_t first = 1; first <= 24; first++) {
        uint64_t seed = first;
        rig_tear_down(state);
        urgent_set_up(state);
        struct rig *rig = *state;
        hello_large(rig, "n1", "none");
        hello_large(rig, "n2", "none");
        assert_set(rig, CONFIG_NODE, "n1,n2", "gpus", TWO_TYPES);
        assert_set(rig, CONFIG_NODE, "n2", "cpus_per_idle_gpu", "2");
        set_order(rig, orders[first % COUNT_OF(orders)]);
        if (first % 2)
            assert_set(rig, CONFIG_SERVER, "", "restrict_res_to_release_on_suspend",
                       first % 4 == 1 ? "ngpus" : "ngpus,ngpus_a100,ngpus_v100");
        for (int step = 0; step < 500; step++) {
            act(rig, &seed);
            check_holders(rig);
        }
        preempted += (int64_t)rig->core->claims_made;
    }
    assert_true(preempted > 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        URGENT_TEST(cores_are_compact),
        URGENT_TEST(gpus_go_by_type_with_cores_beside_them),
        URGENT_TEST(a_job_of_any_type_leaves_those_booked_by_type),
        URGENT_TEST(a_limit_on_a_type_holds_a_job_of_any_type),
        URGENT_TEST(so_does_a_queues_pool_of_that_type),
        URGENT_TEST(a_job_is_billed_for_the_gpus_that_it_gets),
        URGENT_TEST(a_limit_on_a_type_covers_all_of_a_jobs_nodes),
        URGENT_TEST(an_exclusive_job_has_every_gpu_unless_they_are_limited),
        URGENT_TEST(a_total_takes_the_fewest_nodes_and_may_be_uneven),
        URGENT_TEST(a_held_gpu_keeps_its_meaning),
        URGENT_TEST(counts_alone_give_gpus),
        URGENT_TEST(a_forced_start_shares_no_gpu),
        URGENT_TEST(a_new_discovery_waits_for_the_holders),
        URGENT_TEST(a_claim_takes_the_gpus_of_its_victim),
        URGENT_TEST(a_run_that_released_its_gpu_resumes_only_on_that_one),
        URGENT_TEST(cores_are_kept_for_idle_gpus),
        URGENT_TEST(memory_is_kept_and_a_whole_node_is_not_given),
        URGENT_TEST(backfill_foresees_what_will_be_kept),
        URGENT_TEST(an_urgent_job_preempts_and_leaves_what_is_kept),
        URGENT_TEST(no_gpu_has_two_holders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
