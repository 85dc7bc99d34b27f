/* PMI-1 and the hub, joined by bytes as in a step but with no process. */

#include <stdlib.h>
#include <string.h>

#include "../random.h"
#include "cli/shared/pmi_hub.h"
#include "mpi/pmi1.h"
#include "mpi/pmi1_line.h"
#include "unit.h"

enum { MOST_NODES = 4 };

struct world {
    size_t count;
    struct pmi_hub *hub;
    struct pmi_plan plans[MOST_NODES];
    struct pmi1 servers[MOST_NODES];
    struct buf up[MOST_NODES];
    struct buf down[MOST_NODES];
    uint64_t seed;
};

/* `layout` has a digit for each rank's node. */
static void world_open(struct world *world, const char *layout)
{
    *world = (struct world){.seed = 1};
    for (const char *c = layout; *c; c++)
        world->count = MAX_OF(world->count, (size_t)(*c - '0' + 1));
    world->hub = pmi_hub_new(world->count, strlen(layout));
    for (size_t node = 0; node < world->count; node++) {
        struct pmi_plan *plan = &world->plans[node];
        plan->node = (int64_t)node;
        for (size_t i = 0; i < world->count; i++)
            strings_add(&plan->nodes, "node");
        for (const char *c = layout; *c; c++)
            *VEC_ADD(&plan->homes) = *c - '0';
        pmi1_init(&world->servers[node], plan, &world->up[node]);
    }
}

static void world_close(struct world *world)
{
    for (size_t node = 0; node < world->count; node++) {
        pmi1_free(&world->servers[node]);
        object_free(&pmi_plan_schema, &world->plans[node]);
        buf_free(&world->up[node]);
        buf_free(&world->down[node]);
    }
    pmi_hub_free(world->hub);
}

/* Moves a few bytes each way. */
static bool trickle(struct world *world, size_t node)
{
    struct buf *down = &world->down[node];
    struct pmi_message message;
    const char *bytes = "";
    size_t most = 1 + (size_t)random_below(&world->seed, 40);
    size_t sent = MIN_OF(most, world->up[node].size);
    pmi_hub_hear(world->hub, node, world->up[node].data, sent);
    if (sent)
        buf_drop_front(&world->up[node], sent);
    size_t got = pmi_hub_output(world->hub, node, &bytes);
    got = MIN_OF(got, most);
    buf_add(down, bytes, got);
    pmi_hub_sent(world->hub, node, got);
    while (pmi_scan(down->data, down->size, &message) == PMI_WHOLE) {
        pmi1_hear_hub(&world->servers[node], &message);
        buf_drop_front(down, PMI_HEADER + message.size);
    }
    return sent || got;
}

static struct pmi1_client *client_of(struct world *world, uint32_t rank)
{
    VEC_EACH (client, &world->servers[world->plans[0].homes.items[rank]].clients)
        if (client->rank == rank)
            return client;
    abort();
}

/* Returns what the rank has been sent since it last spoke. */
static const char *say(struct world *world, uint32_t rank, const char *text)
{
    struct pmi1_client *client = client_of(world, rank);
    buf_clear(&client->out);
    buf_add_text(&client->in, text);
    pmi1_serve(&world->servers[world->plans[0].homes.items[rank]], client);
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t node = 0; node < world->count; node++)
            moved |= trickle(world, node);
    }
    return buf_text(&client->out);
}

#define INIT "cmd=init pmi_version=1 pmi_subversion=1\n"

static void assert_verdict(const struct world *world, int status, const char *part)
{
    const struct pmi_verdict *verdict = pmi_hub_verdict(world->hub);
    assert_non_null(verdict);
    assert_int_equal(verdict->status, status);
    assert_non_null(strstr(verdict->text, part));
}

static void a_line_is_split_within_its_bounds(void **state)
{
    static char flood[2 * PMI1_LINE_LIMIT];
    struct pmi1_line line;
    const char text[] = " cmd=put  key= value=a=b bare\nnext";
    assert_int_equal(pmi1_line_scan(text, strlen(text), &line), PMI_WHOLE);
    assert_string_equal(text + line.size, "next");
    assert_string_equal(pmi1_line_get(&line, "key"), "");
    assert_string_equal(pmi1_line_get(&line, "value"), "a=b");
    assert_null(pmi1_line_get(&line, "next"));
    assert_int_equal(pmi1_line_scan(text, 9, &line), PMI_PARTIAL);
    assert_int_equal(pmi1_line_scan("a\0b\n", 4, &line), PMI_BAD);
    for (size_t i = 0; i < sizeof flood; i++)
        flood[i] = i % 2 ? ' ' : 'a';
    flood[PMI1_LINE_LIMIT] = '\n';
    assert_int_equal(pmi1_line_scan(flood, sizeof flood, &line), PMI_BAD);
    assert_int_equal(pmi1_line_scan(flood + 1, sizeof flood - 1, &line), PMI_WHOLE);
    assert_int_equal(line.count, PMI1_WORD_LIMIT);
}

static void a_barrier_shares_what_was_put(void **state)
{
    struct world world;
    world_open(&world, "010");
    assert_string_equal(say(&world, 1, "cmd=put kvsname=berth key=k value=v\n"),
                        "cmd=put_result rc=0 msg=success\n");
    assert_non_null(strstr(say(&world, 0, "cmd=get kvsname=berth key=k\n"), "rc=-1"));
    assert_string_equal(say(&world, 0, "cmd=barrier_in\ncmd=get key=k\n"), "");
    assert_string_equal(say(&world, 1, "cmd=barrier_in\n"), "");
    assert_string_equal(say(&world, 2, "cmd=barrier_in\n"), "cmd=barrier_out\n");
    assert_string_equal(buf_text(&client_of(&world, 0)->out),
                        "cmd=barrier_out\ncmd=get_result rc=0 msg=success value=v\n");
    assert_null(pmi_hub_verdict(world.hub));
    world_close(&world);
}

static void the_mapping_gives_each_ranks_node(void **state)
{
    static const char *const cases[][2] = {
        {"0", "(vector,(0,1,1))"},
        {"001122", "(vector,(0,3,2))"},
        {"0120120", "(vector,(0,3,1))"},
        {"00012", "(vector,(0,1,3),(1,2,1))"},
        {"1001", "(vector,(1,1,1),(0,1,2))"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct world world;
        world_open(&world, cases[i][0]);
        assert_string_equal(pmi1_store_get(&world.servers[0].store, "PMI_process_mapping"),
                            cases[i][1]);
        world_close(&world);
    }
}

static void a_rank_that_others_would_wait_for_ends_the_step(void **state)
{
    struct world world;
    world_open(&world, "01");
    pmi_hub_task_ended(world.hub, 1, 0);
    assert_null(pmi_hub_verdict(world.hub));
    say(&world, 0, INIT);
    assert_verdict(&world, 1, "rank 1 ended with status 0 before MPI_Init");
    world_close(&world);

    world_open(&world, "01");
    say(&world, 0, INIT);
    assert_non_null(strstr(say(&world, 1, INIT "cmd=finalize\n"), "cmd=finalize_ack\n"));
    pmi_hub_task_ended(world.hub, 1, 3);
    assert_null(pmi_hub_verdict(world.hub));
    pmi_hub_task_ended(world.hub, 0, 139);
    assert_verdict(&world, 139, "rank 0 ended with status 139 before MPI_Finalize");
    world_close(&world);
}

static void what_cannot_be_served_ends_the_step(void **state)
{
    static const struct {
        const char *line;
        int status;
        const char *text;
    } cases[] = {
        {"cmd=abort exitcode=42\n", 42, "rank 1 aborted with code 42"},
        {"cmd=abort exitcode=256\n", 1, "code 256"},
        {"cmd=init pmi_version=2\n", 1, "PMI-2"},
        {"mcmd=spawn\n", 1, "mpiexec"},
        {"hello\n", 1, "not PMI-1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct world world;
        world_open(&world, "01");
        assert_string_equal(say(&world, 1, cases[i].line), "");
        assert_verdict(&world, cases[i].status, cases[i].text);
        world_close(&world);
    }
}

static void fences_of_the_same_ranks_stay_in_order(void **state)
{
    static const char *const sent[] = {"a", "b", "c", "d"};
    static const char *const gathered[] = {"ac", "bd"};
    struct pmi_hub *hub = pmi_hub_new(3, 3);
    struct pmi_message message;
    const char *bytes = NULL;
    for (size_t i = 0; i < COUNT_OF(sent); i++) {
        struct buf out = {0};
        pmi_encode(&(struct pmi_message){PMI_FENCE, 0, 2, 7, sent[i], 1}, &out);
        pmi_hub_hear(hub, i < 2 ? 0 : 2, out.data, out.size);
        buf_free(&out);
    }
    assert_int_equal(pmi_hub_output(hub, 1, &bytes), 0);
    for (size_t i = 0; i < COUNT_OF(gathered); i++) {
        size_t size = pmi_hub_output(hub, 2, &bytes);
        assert_int_equal(pmi_scan(bytes, size, &message), PMI_WHOLE);
        assert_memory_equal(message.data, gathered[i], 2);
        pmi_hub_sent(hub, 2, size);
    }
    pmi_hub_free(hub);
}

static void a_message_out_of_range_ends_the_step(void **state)
{
    static const struct pmi_message bad[] = {
        {0}, {99}, {PMI_JOIN, 2}, {PMI_FENCE, 0, 3}, {PMI_ASK, 0, 2},
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct world world;
        world_open(&world, "01");
        pmi_encode(&bad[i], &world.up[0]);
        say(&world, 0, "");
        assert_verdict(&world, 1, "bad MPI message");
        world_close(&world);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_is_split_within_its_bounds),
        cmocka_unit_test(a_barrier_shares_what_was_put),
        cmocka_unit_test(the_mapping_gives_each_ranks_node),
        cmocka_unit_test(a_rank_that_others_would_wait_for_ends_the_step),
        cmocka_unit_test(what_cannot_be_served_ends_the_step),
        cmocka_unit_test(fences_of_the_same_ranks_stay_in_order),
        cmocka_unit_test(a_message_out_of_range_ends_the_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
