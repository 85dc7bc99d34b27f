/* Tokens, hosts' keys and the rights of callers on other hosts, through the core. */

#include <string.h>

#include "core/access.h"
#include "core/trust.h"
#include "rig.h"

#define TEXT(literal) ((char *)(literal))

static const struct identity root_on_n1 = {UID_NODE_ROOT, 0,          TEXT("root"),
                                           TEXT("root"),  TEXT("n1"), true};

static enum error_code ask(struct rig *rig, const struct identity *who, struct trust_request trust)
{
    struct request request = request_about(REQUEST_TRUST, 0);
    object_copy(&trust_request_schema, &request.trust, &trust);
    return rig_ask(rig, who, &request);
}

/* It lasts 100 seconds. */
static void make_token(struct rig *rig, const char *hash, int64_t uses, const char *names)
{
    ask(rig, &as_root, (struct trust_request){TRUST_FOUND, .authority.key = TEXT("key")});
    struct token token = {.hash = TEXT(hash), .most_uses = uses, .names = TEXT(names)};
    assert_int_equal(ask(rig, &as_root, (struct trust_request){TRUST_MAKE_TOKEN, token, 100}),
                     ERR_NONE);
}

/* With no token, the host shows a certificate. The result is empty if it is let in. */
static const char *join(struct rig *rig, const char *name, const char *key, const char *token)
{
    ask(rig, &as_root,
        (struct trust_request){TRUST_ADMIT, .token.hash = TEXT(token),
                               .credential = {TEXT(name), TEXT(key)}, .certified = !token});
    return rig->reply.error.text;
}

#define assert_joins(...) assert_string_equal(join(__VA_ARGS__), "")
#define assert_refused(cause, ...) assert_non_null(strstr(join(__VA_ARGS__), cause))

static void a_token_has_a_time_and_a_number_of_uses(void **state)
{
    struct rig *rig = *state;
    make_token(rig, "t", 2, NULL);
    assert_refused("is wrong", rig, "a", "a", "other");
    assert_joins(rig, "a", "a", "t");
    assert_joins(rig, "a", "a", "t");
    assert_joins(rig, "b", "b", "t");
    assert_refused("used up", rig, "c", "c", "t");
    assert_refused("used up", rig, "a", "new", "t");
    assert_joins(rig, "b", "b", "t");
    rig_wait(rig, 100);
    assert_refused("token has expired", rig, "b", "b", "t");
    assert_joins(rig, "b", "b", NULL);
    rig_wait(rig, 8 * INT64_C(86400));
    assert_int_equal(ask(rig, &as_root, (struct trust_request){TRUST_LIST}), ERR_NONE);
    assert_int_equal(rig->reply.trust.tokens.count, 0);
    assert_int_equal(rig->reply.trust.credentials.count, 2);
}

static void a_token_is_for_its_names(void **state)
{
    static const char *const allowed[] = {"n01", "n03", "gpu", "gpu-a1", "r1-x-login"};
    static const char *const refused[] = {"n1", "n04", "n010", "agpu", "r12-login", "r1-login2"};
    struct rig *rig = *state;
    struct error err;
    make_token(rig, "t", 0, "n[01-03],gpu*,r?-*login");
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        assert_joins(rig, allowed[i], "key", "t");
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_refused("is for the names", rig, refused[i], "key", "t");
    assert_refused("name a host", rig, "gpu/../x", "key", "t");
    assert_false(token_names_check("", &err));
    assert_false(token_names_check("a/b", &err));
}

static void a_name_has_one_key_and_a_revoked_key_never_returns(void **state)
{
    struct rig *rig = *state;
    char *name = TEXT("a");
    make_token(rig, "old", 0, NULL);
    assert_joins(rig, "a", "first", "old");
    assert_joins(rig, "a", "second", "old");
    assert_refused("has since joined", rig, "a", "first", NULL);
    assert_int_equal(ask(rig, &as_root, (struct trust_request){TRUST_REVOKE, .names = {&name, 1}}),
                     ERR_NONE);
    assert_refused("was revoked", rig, "a", "second", NULL);
    assert_refused("older", rig, "a", "third", "old");
    make_token(rig, "new", 0, NULL);
    assert_refused("new key", rig, "a", "second", "new");
    assert_joins(rig, "a", "third", "new");
    assert_refused("has since joined", rig, "a", "second", NULL);
}

static void a_change_of_case_makes_no_new_name(void **state)
{
    struct rig *rig = *state;
    char *name = TEXT("admin");
    make_token(rig, "old", 0, NULL);
    assert_joins(rig, "admin", "first", "old");
    assert_refused("more than case", rig, "Admin", "second", "old");
    assert_int_equal(ask(rig, &as_root, (struct trust_request){TRUST_REVOKE, .names = {&name, 1}}),
                     ERR_NONE);
    assert_refused("older", rig, "Admin", "second", "old");
    make_token(rig, "new", 0, NULL);
    assert_joins(rig, "Admin", "second", "new");
}

static void only_a_manager_sees_tokens_and_never_their_hashes(void **state)
{
    struct rig *rig = *state;
    make_token(rig, "t", 0, NULL);
    assert_int_equal(ask(rig, &as_one, (struct trust_request){TRUST_LIST}), ERR_DENIED);
    assert_set(rig, CONFIG_SERVER, "", "managers", "one");
    assert_int_equal(ask(rig, &as_one, (struct trust_request){TRUST_LIST}), ERR_NONE);
    assert_null(rig->reply.trust.tokens.items[0].hash);
    assert_int_equal(ask(rig, &as_one, (struct trust_request){TRUST_ADMIT}), ERR_DENIED);
}

static void root_on_a_node_has_a_role_only_if_its_host_is_named(void **state)
{
    static const struct {
        const char *managers;
        enum role role;
    } cases[] = {
        {"root", ROLE_NONE},       {"*", ROLE_NONE},         {"root@n2", ROLE_NONE},
        {"root@n1", ROLE_MANAGER}, {"root@*", ROLE_MANAGER}, {"-root@n1,root@*", ROLE_NONE},
    };
    struct rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_set(rig, CONFIG_SERVER, "", "managers", cases[i].managers);
        assert_int_equal(access_role(rig->core, &root_on_n1), cases[i].role);
        struct request job = request_for(1, 1, 0);
        assert_int_equal(rig_ask(rig, &root_on_n1, &job), ERR_BAD_USER);
    }
}

static void the_owner_is_a_manager_only_on_a_servers_host(void **state)
{
    struct rig *rig = *state;
    struct identity elsewhere = as_one;
    elsewhere.remote = true;
    rig->core->options.owner = as_one.uid;
    assert_int_equal(access_role(rig->core, &as_one), ROLE_MANAGER);
    assert_int_equal(access_role(rig->core, &elsewhere), ROLE_NONE);
}

static enum role role_for_step(struct rig *rig, int64_t job)
{
    struct request request = request_about(REQUEST_START_STEP, 0);
    request.step.job = job;
    return access_role_for(rig->core, &root_on_n1, &request);
}

static void root_on_a_node_runs_steps_only_in_roots_jobs_there(void **state)
{
    struct rig *rig = *state;
    int64_t users = rig_submit(rig, request_for(1, 1, 0));
    struct request first = request_for(1, 3, 0);
    struct request second = request_for(1, 4, 0);
    rig_ask(rig, &as_root, &first);
    rig_ask(rig, &as_root, &second);
    assert_placed(rig, users, "n1:1");
    assert_placed(rig, users + 1, "n1:3");
    assert_int_equal(role_for_step(rig, users), ROLE_NONE);
    assert_int_equal(role_for_step(rig, users + 1), ROLE_MANAGER);
    assert_int_equal(role_for_step(rig, users + 2), ROLE_NONE);
    assert_int_equal(rig_do(rig, &root_on_n1, REQUEST_REQUEUE, users + 1), ERR_DENIED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_token_has_a_time_and_a_number_of_uses),
        RIG_TEST(a_token_is_for_its_names),
        RIG_TEST(a_name_has_one_key_and_a_revoked_key_never_returns),
        RIG_TEST(a_change_of_case_makes_no_new_name),
        RIG_TEST(only_a_manager_sees_tokens_and_never_their_hashes),
        RIG_TEST(root_on_a_node_has_a_role_only_if_its_host_is_named),
        RIG_TEST(the_owner_is_a_manager_only_on_a_servers_host),
        RIG_TEST(root_on_a_node_runs_steps_only_in_roots_jobs_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
