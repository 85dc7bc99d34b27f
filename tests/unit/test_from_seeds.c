/* The smallest cases of faults that the fault simulation has found. */

#include "core/step_state.h"
#include "hook_core.h"
#include "model/codec.h"
#include "reserving.h"

/* The record of this kind and id, as it was last saved. */
static struct {
    enum record_kind kind;
    int64_t id;
    struct buf bytes;
} watched;

static void watch_saves(void *rig, const struct effect *effect)
{
    rig_take_effect(rig, effect);
    if (effect->kind != EFFECT_SAVE || effect->record != watched.kind ||
        *(const int64_t *)effect->object != watched.id)
        return;
    buf_clear(&watched.bytes);
    codec_encode(record_schemas[watched.kind], effect->object, ATTR_DERIVED, &watched.bytes);
}

static void watch(struct rig *rig, enum record_kind kind, int64_t id)
{
    watched.kind = kind;
    watched.id = id;
    rig->core->options.emit = watch_saves;
}

static void assert_is_stored(const void *object)
{
    struct buf bytes = {0};
    codec_encode(record_schemas[watched.kind], object, ATTR_DERIVED, &bytes);
    assert_int_equal(bytes.size, watched.bytes.size);
    assert_memory_equal(bytes.data, watched.bytes.data, bytes.size);
    buf_free(&bytes);
    buf_free(&watched.bytes);
}

static void an_accepted_task_clears_its_arrays_refusals_in_the_store_too(void **state)
{
    struct rig *rig = *state;
    struct request request = request_for(1, 1, 0);
    request.job.array_indices = text_copy("0-1");
    assert_hook(rig, "h", "runjob", "a");
    watch(rig, RECORD_JOB, 1);
    rig_submit(rig, request);
    answer(rig, HOOK_RUNJOB, 2, ENDING_REJECTED);
    assert_int_equal(rig_job(rig, 1)->hooks.refusals, 1);
    answer(rig, HOOK_RUNJOB, 3, ENDING_ACCEPTED);
    assert_int_equal(rig_job(rig, 1)->hooks.refusals, 0);
    assert_is_stored(rig_job(rig, 1));
}

static void a_reservation_is_stored_when_its_losses_change_but_not_its_words(void **state)
{
    struct rig *rig = *state;
    watch(rig, RECORD_RESERVATION, 1);
    int64_t id = rig_reserve(rig, request_to_reserve(rig, 100, 100, 4, 4));
    assert_set(rig, CONFIG_NODE, "n1,n2", "offline", "true");
    struct request swap = request_about(REQUEST_CONFIGURE_ALL, 0);
    for (int i = 0; i < 2; i++) {
        struct config_change *change = objects_add(&config_change_schema, &swap.changes);
        change->kind = CONFIG_NODE;
        strings_add(&change->names, i ? "n3" : "n2");
        edits_add(&change->edits, "offline", EDIT_SET, i ? "true" : "false");
    }
    assert_int_equal(rig_ask(rig, &as_root, &swap), ERR_NONE);
    assert_true(rig_reservation(rig, id)->parts.items[2].lost);
    assert_is_stored(rig_reservation(rig, id));
}

static int64_t fill_the_only_node(struct rig *rig)
{
    assert_set(rig, CONFIG_NODE, "n2,n3,n4", "offline", "true");
    return rig_submit(rig, request_for(1, 4, 0));
}

static int64_t submit_urgent(struct rig *rig, int64_t cpus)
{
    struct request urgent = request_for(1, cpus, 0);
    urgent.job.queue = text_copy("express");
    if (!cluster_queue(&rig->core->cluster, "express"))
        assert_created(rig, CONFIG_QUEUE, "express",
                       "queue_type=execution priority=200 enabled=true started=true");
    return rig_submit(rig, urgent);
}

static void a_claim_leaves_its_victims_cores_that_the_node_no_longer_offers(void **state)
{
    struct rig *rig = *state;
    fill_the_only_node(rig);
    assert_set(rig, CONFIG_NODE, "n1", "reserved_cpus", "1");
    const struct parts *claimed = &rig_job(rig, submit_urgent(rig, 3))->claim.parts;
    assert_int_equal(claimed->count, 1);
    assert_int_equal(spans_size(&claimed->items[0].slots), 3);
    assert_false(spans_contain(&claimed->items[0].slots, 0));
}

static void a_second_claim_does_not_count_on_such_a_core(void **state)
{
    struct rig *rig = *state;
    fill_the_only_node(rig);
    assert_set(rig, CONFIG_NODE, "n1", "reserved_cpus", "1");
    assert_int_equal(rig_job(rig, submit_urgent(rig, 3))->claim.parts.count, 1);
    const struct job *second = rig_job(rig, submit_urgent(rig, 1));
    assert_int_equal(second->state, JOB_PENDING);
    assert_int_equal(second->claim.parts.count, 0);
}

static void a_start_is_not_tried_again_on_a_claim_that_its_node_has_outgrown(void **state)
{
    struct rig *rig = *state;
    int64_t low = fill_the_only_node(rig);
    int64_t urgent = submit_urgent(rig, 4);
    rig_report(rig, "n1", (struct part_status){low, 1, .yielded = 1});
    assert_set(rig, CONFIG_NODE, "n1", "resources_available.ncpus", "2");
    rig_report(rig, "n1", (struct part_status){urgent, 1, .outcome = OUTCOME_START_FAILED});
    assert_int_equal(rig_job(rig, urgent)->state, JOB_PENDING);
    assert_int_equal(rig_job(rig, urgent)->claim.parts.count, 0);
}

static void a_start_is_not_tried_again_past_a_new_limit(void **state)
{
    struct rig *rig = *state;
    int64_t low = fill_the_only_node(rig);
    int64_t urgent = submit_urgent(rig, 4);
    rig_report(rig, "n1", (struct part_status){low, 1, .yielded = 1});
    assert_set(rig, CONFIG_QUEUE, "express", "max_run_res.ncpus", "[o:PBS_ALL=2]");
    rig_report(rig, "n1", (struct part_status){urgent, 1, .outcome = OUTCOME_START_FAILED});
    assert_int_equal(rig_job(rig, urgent)->state, JOB_PENDING);
}

/* Or a new server would try it again there. */
static void a_claim_is_stored_with_its_age_and_with_its_going_stale(void **state)
{
    struct rig *rig = *state;
    int64_t low = fill_the_only_node(rig);
    int64_t urgent = submit_urgent(rig, 4);
    watch(rig, RECORD_JOB, urgent);
    rig_report(rig, "n1", (struct part_status){low, 1, .yielded = 1});
    assert_set(rig, CONFIG_QUEUE, "express", "max_run_res.ncpus", "[o:PBS_ALL=2]");
    assert_true(rig_job(rig, urgent)->claim.is_stale);
    assert_int_equal(rig_job(rig, urgent)->claim.made, rig->now);
    assert_is_stored(rig_job(rig, urgent));
}

static void altering_a_job_does_not_make_its_claim_good_again(void **state)
{
    struct rig *rig = *state;
    int64_t low = fill_the_only_node(rig);
    int64_t urgent = submit_urgent(rig, 4);
    struct request alter = request_about(REQUEST_ALTER, urgent);
    alter.job.name = text_copy("other");
    strings_add(&alter.changed, "name");
    rig_report(rig, "n1", (struct part_status){low, 1, .yielded = 1});
    assert_set(rig, CONFIG_QUEUE, "express", "max_run_res.ncpus", "[o:PBS_ALL=2]");
    assert_int_equal(rig_ask(rig, &as_root, &alter), ERR_NONE);
    assert_int_equal(rig->reply.failures.count, 0);
    rig_report(rig, "n1", (struct part_status){urgent, 1, .outcome = OUTCOME_START_FAILED});
    assert_int_equal(rig_job(rig, urgent)->state, JOB_PENDING);
}

static void a_start_is_not_tried_again_into_new_maintenance(void **state)
{
    struct rig *rig = *state;
    int64_t low = fill_the_only_node(rig);
    int64_t urgent = submit_urgent(rig, 4);
    rig_report(rig, "n1", (struct part_status){low, 1, .yielded = 1});
    rig_wait(rig, 1);
    rig_reserve(rig, request_maintenance(rig, 10, 100, "n1"));
    rig_report(rig, "n1", (struct part_status){urgent, 1, .outcome = OUTCOME_START_FAILED});
    assert_int_equal(rig_job(rig, urgent)->state, JOB_PENDING);
}

/* It was once given up and made again without end. */
static void a_new_claim_stands_beside_a_reservation_of_the_same_second(void **state)
{
    struct rig *rig = *state;
    assert_set(rig, CONFIG_NODE, "n2,n3,n4", "offline", "true");
    rig_reserve(rig, request_to_reserve(rig, 100, 100, 1, 1));
    int64_t urgent = submit_urgent(rig, 2);
    assert_set(rig, CONFIG_QUEUE, "express", "started", "false");
    rig_report(rig, "n1", (struct part_status){urgent, 1, .outcome = OUTCOME_START_FAILED});
    assert_set(rig, CONFIG_SCHED, "", "preempt_order", "R");
    int64_t low = rig_submit(rig, request_for(1, 3, 0));
    assert_int_equal(rig_job(rig, low)->state, JOB_RUNNING);
    uint64_t claims_made = rig->core->claims_made;
    assert_set(rig, CONFIG_QUEUE, "express", "started", "true");
    assert_int_equal(rig_job(rig, urgent)->start_failures, 1);
    assert_int_equal(rig->core->claims_made, claims_made + 1);
}

static void maintenance_keeps_a_node_that_is_deleted_and_joins_in_one_turn(void **state)
{
    struct rig *rig = *state;
    struct request delete = request_about(REQUEST_CONFIGURE, 0);
    struct report hello = {REPORT_HELLO, (char *)"n1"};
    delete.change = (struct config_change){CONFIG_DELETE, CONFIG_NODE};
    delete.key = text_copy("delete");
    strings_add(&delete.change.names, "n1");
    object_copy(&host_facts_schema, &hello.facts,
                &cluster_node(&rig->core->cluster, "n1")->node.facts);
    assert_set(rig, CONFIG_NODE, "n2,n3,n4", "offline", "true");
    rig_reserve(rig, request_maintenance(rig, 10, 100, "n1"));
    core_step(rig->core, &(struct event){EVENT_REQUEST, rig->now, 900, &as_root, .request = &delete,
                                         .history = &(struct history){.more_after = 0}});
    assert_null(cluster_node(&rig->core->cluster, "n1"));
    core_step(rig->core,
              &(struct event){EVENT_REPORT, rig->now, 901, &as_root,
                              .history = &(struct history){.more_after = 0}, .report = &hello});
    assert_true(cluster_node(&rig->core->cluster, "n1")->node.connected);
    assert_int_equal(rig_job(rig, rig_submit(rig, request_for(1, 1, 0)))->state, JOB_PENDING);
    object_free(&request_schema, &delete);
    object_free(&host_facts_schema, &hello.facts);
}

static void a_stray_run_refuses_all_of_a_batch_that_deletes_its_node(void **state)
{
    struct rig *rig = *state;
    struct request batch = request_about(REQUEST_CONFIGURE_ALL, 0);
    rig_hello(rig, "n2", "first", &(struct part_status){99, 1});
    for (int i = 0; i < 2; i++) {
        struct config_change *change = objects_add(&config_change_schema, &batch.changes);
        *change = (struct config_change){CONFIG_DELETE, CONFIG_NODE};
        strings_add(&change->names, i ? "n2" : "n1");
    }
    assert_int_equal(rig_ask(rig, &as_root, &batch), ERR_BUSY);
    assert_non_null(rig_node(rig, "n1"));
}

static void so_does_a_run_that_a_halted_node_has_yet_to_clear(void **state)
{
    struct rig *rig = *state;
    fill_the_only_node(rig);
    assert_set(rig, CONFIG_NODE, "n1", "halted", "true");
    struct request batch = request_about(REQUEST_CONFIGURE_ALL, 0);
    for (int i = 0; i < 2; i++) {
        struct config_change *change = objects_add(&config_change_schema, &batch.changes);
        *change = (struct config_change){i ? CONFIG_DELETE : CONFIG_SET, CONFIG_NODE};
        strings_add(&change->names, "n1");
    }
    edits_add(&batch.changes.items->edits, "priority", EDIT_SET, "5");
    assert_int_equal(rig_ask(rig, &as_root, &batch), ERR_BUSY);
    assert_int_equal(rig_node(rig, "n1")->node.priority, 0);
}

static void load_copy(struct core *core, enum record_kind kind, const void *object)
{
    const struct schema *schema = record_schemas[kind];
    void *copy = mem_alloc(1, schema->size);
    struct buf bytes = {0};
    struct error err;
    codec_encode(schema, object, ATTR_DERIVED, &bytes);
    object_init(schema, copy);
    assert_true(codec_decode(schema, copy, bytes.data, bytes.size, &err));
    assert_true(core_load(core, kind, copy));
    buf_free(&bytes);
    free(copy);
}

/* Its stage outlived it, and two minutes later cancelled a job that had been freed. */
static void an_attended_job_that_ends_as_the_server_starts_gets_no_stage(void **state)
{
    struct rig *rig = *state;
    struct request request = request_for(1, 1, 0);
    request.job.attended = true;
    request.job.holds = HOLD_USER;
    request.job.deadline = rig->now + 100;
    struct job job = *rig_job(rig, rig_submit(rig, request));
    struct core *core = core_new(&rig->core->options, rig->now + 200);
    load_copy(core, RECORD_SETTINGS, &rig->core->cluster.settings);
    load_copy(core, RECORD_QUEUE, &rig->core->cluster.queues.items[0]->queue);
    load_copy(core, RECORD_JOB, &job);
    core_start(core, job.id);
    assert_int_equal(job_find(core, job.id)->job.state, JOB_FINISHED);
    assert_null(stage_find(core, job.id));
    core_free(core);
}

static void a_hooks_refusal_is_brief_though_the_next_server_has_an_earlier_date(void **state)
{
    struct rig *rig = *state;
    assert_hook(rig, "h", "runjob", "a");
    int64_t id = rig_submit(rig, request_for(1, 1, 0));
    answer(rig, HOOK_RUNJOB, id, ENDING_REJECTED);
    struct core *core = core_new(&rig->core->options, rig->now - 3600);
    load_copy(core, RECORD_SETTINGS, &rig->core->cluster.settings);
    load_copy(core, RECORD_QUEUE, &rig->core->cluster.queues.items[0]->queue);
    load_copy(core, RECORD_JOB, rig_job(rig, id));
    core_start(core, id);
    assert_in_range(job_find(core, id)->job.hooks.next_try, core->now, core->now + 60);
    core_free(core);
}

static void a_suspended_job_resumes_on_a_node_that_a_roll_waits_for(void **state)
{
    struct rig *rig = *state;
    int64_t id = fill_the_only_node(rig);
    struct request roll = request_about(REQUEST_ROLL, 0);
    VEC_ADD(&roll.roll.turns)->node = text_copy("n1");
    roll.roll.duration = 10;
    roll.roll.has_command = true;
    assert_int_equal(rig_do(rig, &as_root, REQUEST_SUSPEND, id), ERR_NONE);
    rig_report(rig, "n1", (struct part_status){id, 1, .yielded = 1});
    assert_int_equal(rig_ask(rig, &as_root, &roll), ERR_NONE);
    assert_int_equal(rig->core->rolls.items->turns.items->state, TURN_BOOKED);
    assert_int_equal(rig_do(rig, &as_root, REQUEST_RESUME, id), ERR_NONE);
    assert_false(job_is_suspended(rig_job(rig, id)));
}

static void a_job_that_a_hook_reruns_does_not_wait_in_a_reservation_that_is_over(void **state)
{
    struct rig *rig = *state;
    int64_t reservation = rig_reserve(rig, request_to_reserve(rig, 10, 100, 1, 4));
    int64_t id = rig_submit(rig, inside(rig, reservation, request_for(1, 1, 0)));
    rig_wait(rig, 10);
    rig_wait(rig, 100);
    struct hook_result result = result_for(rig, HOOK_EXECJOB_EPILOGUE, id, ENDING_ACCEPTED);
    struct report report = {REPORT_STATUS, .hook_results = {&result, 1}};
    int64_t link = rig_node(rig, rig_job(rig, id)->run.parts.items->node)->link;
    result.edits.rerun = true;
    rig_step(rig, (struct event){EVENT_REPORT, 0, link, &as_root, .report = &report});
    rig_end(rig, id, OUTCOME_CANCELLED);
    assert_int_equal(rig_job(rig, id)->state, JOB_FINISHED);
    assert_null(rig_reservation(rig, reservation));
}

static void open_maintenance_keeps_its_hosts_when_the_date_goes_back(void **state)
{
    struct rig *rig = *state;
    rig_reserve(rig, request_maintenance(rig, 10, 100, "n1"));
    rig_wait(rig, 20);
    rig->now -= 60;
    rig_step(rig, (struct event){EVENT_TICK, .jump = -60});
    int64_t id = rig_submit(rig, on_host("n1", request_lasting(1, 1, 5)));
    assert_int_equal(rig_job(rig, id)->state, JOB_PENDING);
}

/* Or else every later change to the server would be refused. */
static void a_resource_that_suspension_releases_cannot_be_deleted(void **state)
{
    struct rig *rig = *state;
    struct request request = request_about(REQUEST_CONFIGURE, 0);
    request.change = (struct config_change){CONFIG_DELETE, CONFIG_RESOURCE};
    strings_add(&request.change.names, "licence");
    assert_created(rig, CONFIG_RESOURCE, "licence", "type=long flag=q");
    assert_set(rig, CONFIG_SERVER, "", "restrict_res_to_release_on_suspend", "licence");
    assert_int_equal(rig_ask(rig, &as_root, &request), ERR_BUSY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(an_accepted_task_clears_its_arrays_refusals_in_the_store_too),
        RIG_TEST(a_reservation_is_stored_when_its_losses_change_but_not_its_words),
        RIG_TEST(a_claim_leaves_its_victims_cores_that_the_node_no_longer_offers),
        RIG_TEST(a_second_claim_does_not_count_on_such_a_core),
        RIG_TEST(a_start_is_not_tried_again_on_a_claim_that_its_node_has_outgrown),
        RIG_TEST(a_start_is_not_tried_again_past_a_new_limit),
        RIG_TEST(a_claim_is_stored_with_its_age_and_with_its_going_stale),
        RIG_TEST(altering_a_job_does_not_make_its_claim_good_again),
        RIG_TEST(a_start_is_not_tried_again_into_new_maintenance),
        RIG_TEST(a_new_claim_stands_beside_a_reservation_of_the_same_second),
        RIG_TEST(maintenance_keeps_a_node_that_is_deleted_and_joins_in_one_turn),
        RIG_TEST(a_stray_run_refuses_all_of_a_batch_that_deletes_its_node),
        RIG_TEST(so_does_a_run_that_a_halted_node_has_yet_to_clear),
        RIG_TEST(an_attended_job_that_ends_as_the_server_starts_gets_no_stage),
        RIG_TEST(a_hooks_refusal_is_brief_though_the_next_server_has_an_earlier_date),
        RIG_TEST(a_suspended_job_resumes_on_a_node_that_a_roll_waits_for),
        RIG_TEST(a_job_that_a_hook_reruns_does_not_wait_in_a_reservation_that_is_over),
        RIG_TEST(open_maintenance_keeps_its_hosts_when_the_date_goes_back),
        RIG_TEST(a_resource_that_suspension_releases_cannot_be_deleted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
