#include <string.h>

#include "rig.h"

static struct request asking(int64_t chunks, const char *resource, const char *text)
{
    struct request request = request_for(chunks, 1, 0);
    resources_ask(&request.job.demand.chunks.items[0].resources, resource, text);
    return request;
}

static struct request asking_whole(const char *resource, const char *text)
{
    struct request request = request_for(1, 1, 0);
    resources_ask(&request.job.demand.resources, resource, text);
    return request;
}

static enum error_code refusal(struct rig *rig, struct request request)
{
    return rig_ask(rig, &as_one, &request);
}

static void a_counted_resource_runs_out_and_comes_back(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "share", "type=float flag=nh");
    assert_set(rig, CONFIG_NODE, "n2,n3", "resources_available.share", "0.3");
    int64_t first = rig_submit(rig, asking(4, "share", ".1"));
    assert_placed(rig, first, "n2:3 n3:1");
    int64_t second = rig_submit(rig, asking(1, "share", "0.25"));
    assert_non_null(
        strstr(rig_look(rig, &as_one, second)->reason_text, "share (R: 0.25 A: 0.2 T: 0.6)"));
    assert_int_equal(rig_set(rig, CONFIG_RESOURCE, "share", "type", "long"), ERR_BUSY);
    assert_set(rig, CONFIG_RESOURCE, "share", "flag", "nhm");
    rig_end(rig, first, OUTCOME_COMPLETED);
    assert_placed(rig, second, "n2:1");
}

static void what_is_not_counted_must_match(void **state)
{
    static const struct {
        const char *edits, *offered, *asked, *where;
    } cases[] = {
        {"type=boolean flag=h", "true", "t", "n3:1"},
        {"type=boolean flag=h", "true", "f", "n1:1"},
        {"type=string flag=h", "blue", "blue", "n3:1"},
        {"type=string flag=h", "blue", "blu", ""},
        {"type=string_array flag=h", "a,b,c", "c,a", "n3:1"},
        {"type=string_array flag=h", "a,bc", "b", ""},
        {"type=size flag=h", "2gb", "2048mb", "n3:1"},
        {"type=long flag=h", "2", "3", ""},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char attribute[] = "resources_available.a";
        char *name = attribute + sizeof attribute - 2;
        *name = (char)('a' + i);
        assert_created(rig, CONFIG_RESOURCE, name, cases[i].edits);
        assert_set(rig, CONFIG_NODE, "n3", attribute, cases[i].offered);
        int64_t id = rig_submit(rig, asking(1, name, cases[i].asked));
        assert_placed(rig, id, cases[i].where);
        rig_end(rig, id, OUTCOME_COMPLETED);
    }
}

static void a_pool_limits_only_where_it_is_set(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "licence", "type=long flag=q");
    int64_t first = rig_submit(rig, asking_whole("licence", "2"));
    assert_placed(rig, first, "n1:1");
    assert_set(rig, CONFIG_SERVER, "", "resources_available.licence", "3");
    int64_t second = rig_submit(rig, asking_whole("licence", "2"));
    int64_t never = rig_submit(rig, asking_whole("licence", "4"));
    assert_int_equal(rig_look(rig, &as_one, second)->reason, REASON_POOL);
    assert_int_equal(rig_look(rig, &as_one, never)->reason, REASON_TOO_LARGE);
    assert_int_equal(refusal(rig, asking(1, "licence", "1")), ERR_MISPLACED_RESOURCE);
    assert_set(rig, CONFIG_QUEUE, "workq", "resources_available.licence", "1");
    rig_end(rig, first, OUTCOME_COMPLETED);
    assert_placed(rig, second, "");
    assert_set(rig, CONFIG_QUEUE, "workq", "resources_available.licence", NULL);
    assert_placed(rig, second, "n1:1");
}

static void flag_f_counts_on_the_first_node_only(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "key", "type=long flag=fh");
    assert_set(rig, CONFIG_NODE, "n1", "resources_available.key", "1");
    struct request request = asking(2, "key", "1");
    request.job.demand.per_node = 1;
    assert_placed(rig, rig_submit(rig, request), "n1:1 n2:1");
    assert_placed(rig, rig_submit(rig, asking(1, "key", "1")), "");
}

static void contradictory_definitions_and_reserved_resources_are_refused(void **state)
{
    static const char *const bad[] = {"type=string flag=nh", "type=long flag=n", "type=long flag=z",
                                      "type=long flag=nfh",  "flag=ir",          "type=complex"};
    struct rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(rig_create(rig, CONFIG_RESOURCE, "r", bad[i]), ERR_BAD_VALUE);
    assert_created(rig, CONFIG_RESOURCE, "secret", "flag=i");
    assert_int_equal(refusal(rig, asking_whole("secret", "x")), ERR_READ_ONLY);
    assert_int_equal(refusal(rig, asking_whole("secert", "x")), ERR_UNKNOWN_RESOURCE);
    assert_set(rig, CONFIG_SERVER, "", "resources_default.secret", "x");
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    assert_null(demand_find(&rig_look(rig, &as_one, id)->demand, "secret"));
    assert_non_null(demand_find(&rig_look(rig, &as_root, id)->demand, "secret"));
    rig_do(rig, &as_one, REQUEST_WAIT, id);
    rig_end(rig, id, OUTCOME_COMPLETED);
    assert_int_equal(rig->reply.jobs.items[0].state, JOB_FINISHED);
    assert_null(demand_find(&rig->reply.jobs.items[0].demand, "secret"));
}

static void a_formula_keeps_only_the_resources_that_it_names(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "tape", "type=long");
    assert_created(rig, CONFIG_RESOURCE, "tapes", "type=long");
    assert_set(rig, CONFIG_SERVER, "", "job_sort_formula", "2*tapes");
    assert_int_equal(rig_set(rig, CONFIG_RESOURCE, "tapes", "type", "string"), ERR_BUSY);
    assert_set(rig, CONFIG_RESOURCE, "tape", "type", "string");
}

static void constraints_join_features(void **state)
{
    static const char *const cases[][2] = {
        {"fast", "n2:1"},           {"fast&ib", "n3:1"}, {"opa|ib", "n3:1"},
        {"(opa|gpu)&fast", "n4:1"}, {"ib&opa", ""},
    };
    struct rig *rig = *state;
    assert_set(rig, CONFIG_NODE, "n2", "resources_available.features", "fast");
    assert_set(rig, CONFIG_NODE, "n3", "resources_available.features", "fast,ib");
    assert_set(rig, CONFIG_NODE, "n4", "resources_available.features", "opa, fast");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct request request = request_for(1, 1, 0);
        request.job.demand.constraint = text_copy(cases[i][0]);
        int64_t id = rig_submit(rig, request);
        assert_placed(rig, id, cases[i][1]);
        rig_end(rig, id, OUTCOME_COMPLETED);
    }
}

static void a_group_shares_one_value(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_RESOURCE, "rack", "flag=h");
    assert_set(rig, CONFIG_NODE, "n1", "resources_available.rack", "a");
    assert_set(rig, CONFIG_NODE, "n2,n4", "resources_available.rack", "b");
    for (int64_t chunks = 2; chunks <= 3; chunks++) {
        struct request request = request_for(chunks, 3, 0);
        request.job.demand.group = text_copy("rack");
        assert_placed(rig, rig_submit(rig, request), chunks == 2 ? "n2:3 n4:3" : "");
    }
}

static void nodes_fill_by_priority_and_then_fullest_first(void **state)
{
    struct rig *rig = *state;
    int64_t first = rig_submit(rig, request_for(1, 4, 0));
    rig_submit(rig, request_for(1, 3, 0));
    rig_end(rig, first, OUTCOME_COMPLETED);
    assert_placed(rig, rig_submit(rig, request_for(1, 1, 0)), "n2:1");
    assert_set(rig, CONFIG_NODE, "n4", "priority", "1");
    assert_placed(rig, rig_submit(rig, request_for(1, 1, 0)), "n4:1");
}

static int64_t submit_to(struct rig *rig, const char *queues, int64_t cpus)
{
    struct request request = request_for(1, cpus, 0);
    strings_split(&request.job.queues, queues, ",");
    if (request.job.queues.count == 1) {
        request.job.queue = text_copy(queues);
        strings_free(&request.job.queues);
    }
    return rig_submit(rig, request);
}

static void queues_keep_to_their_nodes(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_QUEUE, "own", "queue_type=e enabled=t started=t");
    assert_created(rig, CONFIG_QUEUE, "some", "queue_type=e enabled=t started=t nodes=n[3-4]");
    assert_set(rig, CONFIG_NODE, "n1", "queue", "own");
    assert_placed(rig, submit_to(rig, "workq", 4), "n2:4");
    assert_placed(rig, submit_to(rig, "own", 4), "n1:4");
    assert_placed(rig, submit_to(rig, "own", 1), "");
    int64_t either = submit_to(rig, "own,some", 4);
    assert_placed(rig, either, "n3:4");
    assert_string_equal(rig_job(rig, either)->queue, "some");
    assert_placed(rig, submit_to(rig, "workq", 4), "n4:4");
}

static void delete_node(struct rig *rig, const char *name)
{
    struct request request = request_about(REQUEST_CONFIGURE, 0);
    request.change = (struct config_change){CONFIG_DELETE, CONFIG_NODE};
    strings_add(&request.change.names, name);
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
}

static void a_queue_has_every_node_once_none_names_it(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_QUEUE, "own", "queue_type=e enabled=t started=t");
    assert_created(rig, CONFIG_NODE, "a1", "queue=own");
    assert_created(rig, CONFIG_NODE, "z1", "queue=own");
    int64_t job = submit_to(rig, "own", 4);
    assert_set(rig, CONFIG_NODE, "z1", "queue", "workq");
    assert_placed(rig, job, "");
    assert_set(rig, CONFIG_NODE, "z1", "queue", "own");
    delete_node(rig, "a1");
    assert_placed(rig, job, "");
    delete_node(rig, "z1");
    assert_placed(rig, job, "n1:4");
}

static void a_routing_queue_uses_the_first_destination_that_takes_the_job(void **state)
{
    struct rig *rig = *state;
    assert_created(rig, CONFIG_QUEUE, "small",
                   "queue_type=e enabled=t started=t resources_max.ncpus=1 from_route_only=t "
                   "resources_default.walltime=60");
    assert_created(rig, CONFIG_QUEUE, "large", "queue_type=e started=t resources_max.ncpus=2");
    assert_created(rig, CONFIG_QUEUE, "in",
                   "queue_type=r enabled=t started=t route_destinations=small,large");
    const struct job *job = rig_job(rig, submit_to(rig, "in", 1));
    assert_string_equal(job->queue, "small");
    assert_int_equal(job->walltime, 60);
    int64_t waits = submit_to(rig, "in", 2);
    assert_int_equal(rig_look(rig, &as_one, waits)->reason, REASON_UNROUTED);
    assert_set(rig, CONFIG_QUEUE, "large", "enabled", "true");
    assert_placed(rig, waits, "n1:2");
    assert_set(rig, CONFIG_SERVER, "", "default_queue", "in");
    assert_int_equal(refusal(rig, request_for(1, 3, 0)), ERR_NO_ROUTE);
    assert_set(rig, CONFIG_QUEUE, "in", "route_destinations", "in");
    assert_int_equal(refusal(rig, request_for(1, 1, 0)), ERR_NO_ROUTE);
    assert_set(rig, CONFIG_SERVER, "", "default_queue", "small");
    assert_int_equal(refusal(rig, request_for(1, 1, 0)), ERR_DENIED);
}

static void access_lists_take_users_groups_and_hosts(void **state)
{
    static const char *const lists[][4] = {
        {"acl_user_enable", "acl_users", "-one,*", "one@h*,one@head"},
        {"acl_group_enable", "acl_groups", "two", "one"},
        {"acl_host_enable", "acl_hosts", "*.org", "*"},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        assert_set(rig, CONFIG_QUEUE, "workq", lists[i][0], "true");
        assert_set(rig, CONFIG_QUEUE, "workq", lists[i][1], lists[i][2]);
        assert_int_equal(refusal(rig, request_for(1, 1, 0)), ERR_DENIED);
        assert_set(rig, CONFIG_QUEUE, "workq", lists[i][1], lists[i][3]);
        assert_int_equal(refusal(rig, request_for(1, 1, 0)), ERR_NONE);
    }
}

static void a_forced_run_shares_cores_and_gives_them_back(void **state)
{
    struct rig *rig = *state;
    int64_t first = rig_submit(rig, request_for(4, 4, 0));
    int64_t forced = rig_submit(rig, request_for(1, 1, 0));
    assert_int_equal(rig_do(rig, &as_one, REQUEST_RUN, forced), ERR_DENIED);
    assert_int_equal(rig_do(rig, &as_root, REQUEST_RUN, forced), ERR_NO_ROOM);
    struct request request = request_for(1, 2, 0);
    request.kind = REQUEST_RUN;
    request.force = true;
    request.job.demand.chunks.items[0].host = text_copy("n1");
    VEC_ADD(&request.targets)->id = forced;
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_NONE);
    assert_placed(rig, forced, "n1:2");
    rig_end(rig, first, OUTCOME_COMPLETED);
    int64_t next = rig_submit(rig, request_for(1, 2, 0));
    assert_placed(rig, next, "n1:2");
    assert_int_equal(rig_job(rig, next)->run.parts.items[0].slots.items[0].first, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_counted_resource_runs_out_and_comes_back),
        RIG_TEST(what_is_not_counted_must_match),
        RIG_TEST(a_pool_limits_only_where_it_is_set),
        RIG_TEST(flag_f_counts_on_the_first_node_only),
        RIG_TEST(contradictory_definitions_and_reserved_resources_are_refused),
        RIG_TEST(a_formula_keeps_only_the_resources_that_it_names),
        RIG_TEST(constraints_join_features),
        RIG_TEST(a_group_shares_one_value),
        RIG_TEST(nodes_fill_by_priority_and_then_fullest_first),
        RIG_TEST(queues_keep_to_their_nodes),
        RIG_TEST(a_queue_has_every_node_once_none_names_it),
        RIG_TEST(a_routing_queue_uses_the_first_destination_that_takes_the_job),
        RIG_TEST(access_lists_take_users_groups_and_hosts),
        RIG_TEST(a_forced_run_shares_cores_and_gives_them_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
