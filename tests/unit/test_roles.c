/* Every request against every role. A kind of request that has no row fails the test. */

#include <string.h>

#include "reserving.h"

#define SECRET "0123456789abcdef0123456789abcdef"

/* All that the scene has belongs to `one`, but for the roll and the token. */
enum { RUNNING = 1, HELD, WAITING, ALLOCATION, SUSPENDED };

static const struct identity as_operator = {3, 3, (char *)"op", (char *)"op", (char *)"head"};
static const struct identity as_manager = {4, 4, (char *)"boss", (char *)"boss", (char *)"head"};
static const struct identity as_node_root = {UID_NODE_ROOT, 0,   (char *)"root", (char *)"root",
                                             (char *)"n1",  true};

static const struct role_case {
    char letter;
    const struct identity *who;
    const char *bearer;
} roles[] = {
    {'t', &as_root, SECRET}, /* an API token of the manager's */
    {'n', &as_node_root},    {'u', &as_two},     {'o', &as_one},
    {'p', &as_operator},     {'m', &as_manager}, {'r', &as_root},
};

typedef void filler(const struct rig *rig, struct request *request);

static void set_edit(struct config_change *change, enum config_kind kind, const char *object,
                     const char *name, const char *value)
{
    change->kind = kind;
    strings_split(&change->names, object, ",");
    edits_add(&change->edits, name, EDIT_SET, value);
}

static void a_job(const struct rig *rig, struct request *request)
{
    struct chunk *chunk = objects_add(&chunk_schema, &request->job.demand.chunks);
    chunk->count = chunk->cpus = 1;
}

static void user_hold(const struct rig *rig, struct request *request)
{
    request->holds = HOLD_USER;
}

static void system_hold(const struct rig *rig, struct request *request)
{
    request->holds = HOLD_SYSTEM;
}

static void a_name(const struct rig *rig, struct request *request)
{
    request->job.name = text_copy("new");
    strings_add(&request->changed, "name");
}

static void more_time(const struct rig *rig, struct request *request)
{
    request->job.walltime = 999;
    strings_add(&request->changed, "walltime");
}

static void a_signal(const struct rig *rig, struct request *request)
{
    request->signal.number = 10;
}

static void a_second_job(const struct rig *rig, struct request *request)
{
    VEC_ADD(&request->targets)->id = HELD;
}

static void a_keeper(const struct rig *rig, struct request *request)
{
    request->keeper = KEEPER_OPERATOR;
}

static void a_node_less(const struct rig *rig, struct request *request)
{
    strings_add(&request->job.demand.excluded_hosts, "n2");
}

static void drain_n1(const struct rig *rig, struct request *request)
{
    set_edit(&request->change, CONFIG_NODE, "n1", "offline", "true");
}

static void drain_n2(const struct rig *rig, struct request *request)
{
    set_edit(&request->change, CONFIG_NODE, "n2", "offline", "true");
}

static void a_manager(const struct rig *rig, struct request *request)
{
    set_edit(&request->change, CONFIG_SERVER, "", "managers", "two@head");
}

static void a_manager_of_many(const struct rig *rig, struct request *request)
{
    set_edit(objects_add(&config_change_schema, &request->changes), CONFIG_SERVER, "", "managers",
             "two@head");
}

static void an_account(const struct rig *rig, struct request *request)
{
    struct config_change *change = objects_add(&config_change_schema, &request->changes);
    change->verb = CONFIG_CREATE;
    change->kind = CONFIG_ACCOUNT;
    strings_add(&change->names, "physics");
}

static void a_new_hook(const struct rig *rig, struct request *request)
{
    request->hook.name = text_copy("check");
}

static void all_hooks(const struct rig *rig, struct request *request)
{
    request->hook.verb = HOOK_LIST;
}

static void a_booking(const struct rig *rig, struct request *request)
{
    *request = request_to_reserve(rig, 5000, 60, 1, 1);
}

static void a_window(const struct rig *rig, struct request *request)
{
    *request = request_maintenance(rig, 9000, 60, "n4");
}

static void the_booking(const struct rig *rig, struct request *request)
{
    *request = request_naming(rig, request->kind, rig->core->cluster.settings.last_reservation);
    request->reservation.duration = 30;
    if (request->kind == REQUEST_RESERVE_ALTER)
        strings_add(&request->changed, "duration");
}

static void a_roll(const struct rig *rig, struct request *request)
{
    VEC_ADD(&request->roll.turns)->node = text_copy("n1");
    request->roll.at_once = 1;
    request->roll.duration = 60;
    request->roll.has_command = true;
}

static void the_roll(const struct rig *rig, struct request *request)
{
    request->roll.id = 1;
    request->roll.state = ROLL_PAUSED;
}

static void the_step(const struct rig *rig, struct request *request)
{
    request->step.job = RUNNING;
    request->step.run = 1;
    request->step.key = text_copy(request->kind == REQUEST_START_STEP ? "second" : "first");
    request->step.demand.tasks = 1;
    request->step.demand.overlap = true;
}

static void a_join_token(const struct rig *rig, struct request *request)
{
    request->trust.verb = TRUST_LIST;
}

static void an_authority(const struct rig *rig, struct request *request)
{
    request->trust.verb = TRUST_FOUND;
}

static void the_api_token(const struct rig *rig, struct request *request)
{
    request->api_token.verb = API_TOKEN_REVOKE;
    request->api_token.id = mem_copy(SECRET, 12);
}

static const struct row {
    enum request_kind kind;
    int64_t target;
    filler *fill;
    const char *allowed; /* the roles' letters */
} rows[] = {
    {REQUEST_SUBMIT, 0, a_job, "uopmr"},
    {REQUEST_TRY, 0, a_job, "uopmr"},
    {REQUEST_CANCEL, RUNNING, NULL, "opmr"},
    {REQUEST_HOLD, WAITING, user_hold, "opmr"},
    {REQUEST_HOLD, WAITING, system_hold, "mr"},
    {REQUEST_RELEASE, HELD, user_hold, "opmr"},
    {REQUEST_ALTER, WAITING, a_name, "opmr"},
    {REQUEST_ALTER, RUNNING, more_time, "pmr"},
    {REQUEST_SIGNAL, RUNNING, a_signal, "opmr"},
    {REQUEST_REQUEUE, RUNNING, NULL, "opmr"},
    {REQUEST_SWAP, WAITING, a_second_job, "opmr"},
    {REQUEST_RUN, WAITING, NULL, "pmr"},
    {REQUEST_SUSPEND, RUNNING, a_keeper, "pmr"},
    {REQUEST_RESUME, SUSPENDED, a_keeper, "pmr"},
    {REQUEST_SHRINK, RUNNING, a_node_less, "opmr"},
    {REQUEST_READ_FILES, RUNNING, NULL, "opmr"},
    {REQUEST_WAIT, RUNNING, NULL, "nuopmr"},
    {REQUEST_LIST_JOBS, RUNNING, NULL, "tnuopmr"},
    {REQUEST_WHY, WAITING, NULL, "tnuopmr"},
    {REQUEST_LIST_CLUSTER, 0, NULL, "tnuopmr"},
    {REQUEST_READ_FEED, 0, NULL, "tnuopmr"},
    {REQUEST_READ_METRICS, 0, NULL, "nuopmr"},

    {REQUEST_START_STEP, 0, the_step, "or"},
    {REQUEST_REJOIN_STEP, 0, the_step, "o"},
    {REQUEST_SIGNAL_STEP, 0, the_step, "opmr"},
    {REQUEST_LIST_STEPS, 0, NULL, "nuopmr"},
    {REQUEST_ATTEND, ALLOCATION, NULL, "or"},
    {REQUEST_RELINQUISH, ALLOCATION, NULL, "opmr"},

    {REQUEST_CONFIGURE, 0, drain_n1, "npmr"},
    {REQUEST_CONFIGURE, 0, drain_n2, "pmr"},
    {REQUEST_CONFIGURE, 0, a_manager, "mr"},
    {REQUEST_CONFIGURE_ALL, 0, a_manager_of_many, "mr"},
    {REQUEST_PREVIEW_CONFIG, 0, a_manager_of_many, "pmr"},
    {REQUEST_LIST_JOURNAL, 0, NULL, "pmr"},
    {REQUEST_CONFIGURE_ACCOUNTS, 0, an_account, "pmr"},
    {REQUEST_LIST_ACCOUNTS, 0, NULL, "tnuopmr"},
    {REQUEST_CLOSE, 0, NULL, "r"},
    {REQUEST_CHANGE_HOOK, 0, a_new_hook, "r"},
    {REQUEST_READ_HOOKS, 0, all_hooks, "r"},
    {REQUEST_TRUST, 0, a_join_token, "mr"},
    {REQUEST_TRUST, 0, an_authority, "r"},
    {REQUEST_API_TOKEN, 0, the_api_token, "mr"},

    {REQUEST_RESERVE, 0, a_booking, "uopmr"},
    {REQUEST_RESERVE, 0, a_window, "pmr"},
    {REQUEST_RESERVE_ALTER, 0, the_booking, "opmr"},
    {REQUEST_UNRESERVE, 0, the_booking, "opmr"},
    {REQUEST_LIST_RESERVATIONS, 0, NULL, "tnuopmr"},
    {REQUEST_ROLL, 0, a_roll, "pmr"},
    {REQUEST_STEER_ROLL, 0, the_roll, "pmr"},
    {REQUEST_LIST_ROLLS, 0, NULL, "nuopmr"},
};

static struct request make_request(const struct rig *rig, const struct row *row)
{
    struct request request = request_about(row->kind, row->target);
    if (row->fill)
        row->fill(rig, &request);
    return request;
}

static void have(struct rig *rig, const struct identity *who, struct request request)
{
    assert_int_equal(rig_ask(rig, who, &request), ERR_NONE);
}

static void set_the_scene(struct rig *rig)
{
    struct request jobs[SUSPENDED];
    for (size_t i = 0; i < SUSPENDED; i++)
        jobs[i] = request_lasting(1 + (i + 1 == RUNNING), i + 1 == RUNNING ? 4 : 1, 100);
    jobs[HELD - 1].job.holds = HOLD_USER;
    jobs[ALLOCATION - 1].job.no_script = jobs[ALLOCATION - 1].job.attended = true;
    assert_created(rig, CONFIG_QUEUE, "stopped", "queue_type=execution enabled=1");
    jobs[HELD - 1].job.queue = text_copy("stopped");
    jobs[WAITING - 1].job.queue = text_copy("stopped");
    for (size_t i = 0; i < SUSPENDED; i++)
        have(rig, &as_one, jobs[i]);
    assert_set(rig, CONFIG_SERVER, "", "operators", "op@head");
    assert_set(rig, CONFIG_SERVER, "", "managers", "boss@head");
    have(rig, &as_root, make_request(rig, &(struct row){REQUEST_SUSPEND, SUSPENDED, a_keeper}));
    struct request roll = make_request(rig, &(struct row){REQUEST_ROLL, 0, a_roll});
    text_set(&roll.roll.turns.items[0].node, "n2");
    have(rig, &as_root, roll);
    have(rig, &as_one, request_to_reserve(rig, 7000, 60, 1, 1));
    struct request step = make_request(rig, &(struct row){REQUEST_START_STEP, 0, the_step});
    text_set(&step.step.key, "first");
    rig_step(rig, (struct event){EVENT_REQUEST, 0, RIG_CLIENT + 1, &as_one, &step});
    object_free(&request_schema, &step);
    struct request token = request_about(REQUEST_API_TOKEN, 0);
    token.api_token = (struct api_token_request){API_TOKEN_MAKE, text_copy(SECRET), .life = 100};
    have(rig, &as_manager, token);
}

static bool is_allowed(const struct row *row, const struct role_case *role)
{
    void *state;
    rig_set_up(&state);
    struct rig *rig = state;
    set_the_scene(rig);
    struct request request = make_request(rig, row);
    int64_t saved = rig->core->last_serial;
    request.bearer = text_copy(role->bearer);
    enum error_code code = rig_ask(rig, role->who, &request);
    if (code != ERR_NONE) {
        assert_int_equal(rig->orders.count, 0);
        assert_int_equal(rig->core->last_serial, saved);
    }
    rig_tear_down(&state);
    return code == ERR_NONE;
}

static void each_request_is_open_to_just_its_roles(void **state)
{
    int wrong = 0;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        struct buf allowed = {0};
        for (size_t i = 0; i < COUNT_OF(roles); i++)
            buf_add(&allowed, &roles[i].letter, is_allowed(row, &roles[i]));
        if (!text_equal(buf_text(&allowed), row->allowed)) {
            print_error("%s is open to '%s', and should be to '%s'\n",
                        schema_find(&request_schema, "kind")->words[row->kind], buf_text(&allowed),
                        row->allowed);
            wrong++;
        }
        buf_free(&allowed);
    }
    assert_int_equal(wrong, 0);
}

static void every_kind_of_request_has_a_row(void **state)
{
    const char *const *words = schema_find(&request_schema, "kind")->words;
    for (enum request_kind kind = REQUEST_SUBMIT; words[kind]; kind++) {
        bool has_row = false;
        for (size_t i = 0; i < COUNT_OF(rows); i++)
            has_row |= rows[i].kind == kind;
        if (!has_row)
            fail_msg("say who may ask for %s", words[kind]);
    }
}

static void another_spelling_of_a_name_gets_past_no_check(void **state)
{
    static const char *const spellings[] = {"Resource_List", "DEMAND"};
    struct rig *rig = *state;
    int64_t id = rig_submit(rig, request_for(99, 1, 0));
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        struct request no_chunks = request_about(REQUEST_ALTER, id);
        strings_add(&no_chunks.changed, spellings[i]);
        assert_int_equal(rig_ask(rig, &as_one, &no_chunks), ERR_UNKNOWN_ATTRIBUTE);
    }
    struct request booking = request_to_reserve(rig, 5000, 60, 1, 1);
    assert_int_equal(rig_ask(rig, &as_one, &booking), ERR_NONE);
    assert_int_equal(rig_retime(rig, rig->reply.job_id, "END", 1), ERR_UNKNOWN_ATTRIBUTE);
}

static void captured_output_is_hidden_from_other_users(void **state)
{
    struct rig *rig = *state;
    struct request task = request_for(1, 1, 0);
    task.job.capture = true;
    int64_t id = rig_submit(rig, task);
    rig_report(
        rig, "n1",
        (struct part_status){id, 1, .outcome = OUTCOME_COMPLETED, .output = (char *)"secret"});
    assert_string_equal(rig_look(rig, &as_one, id)->run.output, "secret");
    assert_null(rig_look(rig, &as_two, id)->run.output);

    struct request again = request_about(REQUEST_REQUEUE, id);
    again.revive = true;
    assert_int_equal(rig_ask(rig, &as_one, &again), ERR_NONE);
    assert_int_equal(rig_look(rig, &as_one, id)->earlier_runs.count, 1);
    assert_int_equal(rig_look(rig, &as_two, id)->earlier_runs.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_request_is_open_to_just_its_roles),
        cmocka_unit_test(every_kind_of_request_has_a_row),
        RIG_TEST(another_spelling_of_a_name_gets_past_no_check),
        RIG_TEST(captured_output_is_hidden_from_other_users),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
