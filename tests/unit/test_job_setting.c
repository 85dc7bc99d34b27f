/* The parts of starting a job that only compute: cgroup paths, cores, variables and command lines.
 */

#include <stdlib.h>

#include "agent/environment.h"
#include "agent/hierarchy.h"
#include "agent/invocation.h"
#include "agent/site.h"
#include "base/ranges.h"
#include "unit.h"

static void check_folder(const char *mounts, const char *membership, const char *controller,
                         const char *expected)
{
    char *folder = hierarchy_own_folder(mounts, membership, controller);
    assert_string_equal(text_or(folder, "none"), expected);
    free(folder);
}

static void own_cgroup_is_found_on_a_hybrid_host(void **state)
{
    const char *mounts = "36 27 0:32 / /cg rw - tmpfs tmpfs rw,mode=755\n"
                         "37 36 0:33 / /cg/cpuset rw shared:4 - cgroup cgroup rw,cpuset\n"
                         "38 36 0:34 / /cg/cpu,cpuacct rw shared:5 - cgroup cgroup rw,cpu,cpuacct\n"
                         "46 36 0:42 / /cg/unified rw - cgroup2 cgroup2 rw\n";
    const char *membership = "3:cpuset:/\n2:cpu,cpuacct:/a:b\n1:name=systemd:/x\n0::/user.slice\n";
    check_folder(mounts, membership, "cpu", "/cg/cpu,cpuacct/a:b");
    check_folder(mounts, membership, "cpuset", "/cg/cpuset");
    check_folder(mounts, membership, "memory", "none");
    check_folder(mounts, membership, NULL, "/cg/unified/user.slice");
}

static void own_cgroup_must_lie_within_a_mount(void **state)
{
    const char *branch = "9 8 0:3 /box/one /my\\040cg rw - cgroup2 none rw\n";
    check_folder(branch, "0::/box/one/in\n", NULL, "/my cg/in");
    check_folder(branch, "0::/box/one\n", NULL, "/my cg");
    check_folder(branch, "0::/box/ones\n", NULL, "none");
    check_folder("9 8 0:3 / /cg rw - cgroup2 none rw\n", "0::/../out\n", NULL, "none");
    check_folder("junk\n", "junk\n", NULL, "none");
}

static void counters_are_matched_by_their_whole_name(void **state)
{
    const char *text = "oom_kill_disable 9\noom 2\noom_kill 1\n";
    assert_int_equal(hierarchy_counter(text, "oom"), 2);
    assert_int_equal(hierarchy_counter(text, "oom_kill"), 1);
    assert_int_equal(hierarchy_counter(text, "max"), 0);
}

static void slots_wrap_round_the_allowed_cores(void **state)
{
    int64_t allowed[] = {2, 3, 8};
    struct span slots[] = {{0, 1, 1}, {3, 3, 1}};
    struct site site = {.cores = {allowed, 3}, .first_core = 2};
    struct ints cores = {0};
    struct buf text = {0};
    site_cores(&site, &(struct spans){slots, 2}, &cores);
    ranges_format(&cores, &text);
    assert_built(&text, "2,8");
    VEC_FREE(&cores);
}

static void add_chunk(struct order *order, int64_t cpus, int64_t procs)
{
    struct chunk *chunk = objects_add(&chunk_schema, &order->job.demand.chunks);
    chunk->cpus = cpus;
    chunk->procs = procs;
}

static void add_part(struct order *order, int64_t slots, int64_t first, int64_t second)
{
    struct part *part = objects_add(&part_schema, &order->job.run.parts);
    part->node = text_format("n%zu", order->job.run.parts.count);
    *VEC_ADD(&part->chunks) = first;
    *VEC_ADD(&part->chunks) = second;
    for (int64_t slot = 0; slot < slots; slot++)
        spans_add(&part->slots, slot);
}

/* `expected` is NAME=VALUE pairs with spaces between, and - for one that is unset. */
static void check_variables(const struct order *order, const char *given, const char *expected)
{
    struct context context = {0};
    struct strings env = {0};
    struct strings pairs = {0};
    strings_split(&context.env, given, " ");
    strings_split(&pairs, expected, " =");
    environment_build(&(struct setting){order, "n1", .commands = "/berth"}, &context, &env);
    for (size_t i = 0; i + 1 < pairs.count; i += 2)
        assert_string_equal(text_or(pairs_get(&env, pairs.items[i]), "-"), pairs.items[i + 1]);
    strings_free(&pairs);
    strings_free(&env);
    strings_free(&context.env);
}

static void node_file_follows_the_order_of_chunks(void **state)
{
    struct order order;
    struct buf text = {0};
    struct error err;
    object_init(&order_schema, &order);
    add_chunk(&order, 1, UNSET);
    add_chunk(&order, 2, 2);
    add_part(&order, 3, 1, 1);
    add_part(&order, 1, 1, 0);
    assert_true(environment_node_file(&order.job, &text, &err));
    assert_built(&text, "n1\nn2\nn1\nn1\n");
    check_variables(&order, "", "NCPUS=1 PBS_NP=4 PBS_NUM_NODES=2");
    order.job.demand.chunks.items[0].procs = 0;
    check_variables(&order, "", "NCPUS=2 OMP_NUM_THREADS=2 PBS_NP=2");
    object_free(&order_schema, &order);
}

static void slurm_counts_fold_and_stale_variables_go(void **state)
{
    struct order order;
    object_init(&order_schema, &order);
    order.job.dialect = DIALECT_SLURM;
    add_chunk(&order, 1, UNSET);
    add_part(&order, 4, 1, 0);
    add_part(&order, 4, 1, 0);
    add_part(&order, 2, 2, 0);
    check_variables(&order, "SLURM_NTASKS=9 PBS_JOBID=1 SLURM_CONF=c PATH=/bin",
                    "SLURM_NTASKS=- PBS_JOBID=- SLURM_CONF=c PATH=/berth:/bin "
                    "SLURM_TASKS_PER_NODE=4(x2),2 SLURM_JOB_NODELIST=n[1-3] SLURM_RESTART_COUNT=-");
    order.job.run.number = order.run = 3;
    pairs_set(&order.job.spellings, "demand.ntasks", "4");
    check_variables(&order, "PATH=/berth:/bin",
                    "SLURM_NTASKS=4 SLURM_TASKS_PER_NODE=1(x2),2 SLURM_JOB_CPUS_PER_NODE=4(x2),2 "
                    "SLURM_RESTART_COUNT=2 PATH=/berth:/bin");
    object_free(&order_schema, &order);
}

/* Shell text shows as "...". */
static void check_command(bool login, const char *shell, const char *text, const char *expected)
{
    struct context context = {.login = login};
    struct buf script = {0};
    struct buf line = {0};
    strings_add(&context.args, "a b");
    buf_add_text(&script, text);
    struct invocation invocation =
        invocation_make(&context, invocation_shell(&context, shell), &script, "S");
    buf_add_text(&line, invocation.program);
    VEC_EACH (word, &invocation.words)
        buf_printf(&line, "|%s",
                   word > invocation.words.items && text_equal(word[-1], "-c") ? "..." : *word);
    assert_built(&line, expected);
    invocation_free(&invocation);
    strings_free(&context.args);
    buf_free(&script);
}

static void users_words_stay_arguments(void **state)
{
    check_command(false, "/bin/zsh", "#! /bin/awk -f -x \n", "/bin/awk|/bin/awk|-f -x|S|a b");
    check_command(false, "/bin/zsh", "#!/bin/bash -el\n",
                  "/usr/bin/env|/usr/bin/env|BASH_ENV=${0%/*}/after-profiles|/bin/bash|-el|S|a b");
    check_command(true, "/bin/zsh", "ls\n", "/bin/zsh|-zsh|-l|-c|...|zsh|/bin/zsh|S|a b");
    check_command(true, "/bin/tcsh", "#!/bin/sh\n", "/bin/tcsh|-tcsh|-c|...|/bin/sh|S|a b");
    check_command(true, "/sbin/nologin", "#!\n", "/bin/sh|-sh|-l|-c|...|sh|/bin/sh|S|a b");
    check_command(true, "/bin/fish", "ls\n", "/bin/sh|-sh|-l|-c|...|sh|/bin/fish|S|a b");
    check_command(true, "/bin/zsh", "", "a b|a b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(own_cgroup_is_found_on_a_hybrid_host),
        cmocka_unit_test(own_cgroup_must_lie_within_a_mount),
        cmocka_unit_test(counters_are_matched_by_their_whole_name),
        cmocka_unit_test(slots_wrap_round_the_allowed_cores),
        cmocka_unit_test(node_file_follows_the_order_of_chunks),
        cmocka_unit_test(slurm_counts_fold_and_stale_variables_go),
        cmocka_unit_test(users_words_stay_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
