/* Runs hooks through a real pool. The test program is its own `berthd hook-pool`. */
#pragma once

#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/pbs/resource_list.h"
#include "cli/pbs/site.h"
#include "hooks/call.h"
#include "model/codec.h"
#include "unit.h"
#include "values/set.h"

static char folder[] = "/tmp/berth-hooks-XXXXXX";
static struct hook_pool *pool;
static struct hook hook;
static struct hook_input input;
static struct hook_call *last_call;

static inline void define(const char *name, enum resource_type type, unsigned flag)
{
    resource_defs_add(&input.resources, &(struct resource_def){text_copy(name), type, flag,
                                                               (int64_t)input.resources.count});
}

/* Starts again, with a job of one chunk that ada has submitted. */
static inline void new_event(enum hook_event event)
{
    object_free(&hook_input_schema, &input);
    object_free(&hook_schema, &hook);
    hook.name = text_copy("test");
    hook.alarm = 60;
    input.event = event;
    input.server = text_copy("head");
    input.requestor = (struct identity){1001, 1001, text_copy("ada"), NULL, text_copy("head")};
    input.job.name = text_copy("solver");
    input.job.submit_dir = text_copy("/home/ada");
    objects_add(&chunk_schema, &input.job.demand.chunks);
    resource_defs_add_built_in(&input.resources);
    define("ngpus", RESOURCE_LONG, RESOURCE_HOST | RESOURCE_EACH_NODE);
    define("scratch", RESOURCE_SIZE, RESOURCE_TO_HOOKS);
    define("note", RESOURCE_STRING, 0);
    define("fast", RESOURCE_BOOLEAN, 0);
}

/* As qsub -l does. */
static inline void ask_for(const char *resources)
{
    struct strings asked = {0};
    struct context context = {0};
    struct error err;
    site_use(&input.resources);
    assert_true(resource_list_add(&asked, resources, &err));
    assert_true(resource_list_submit(&asked, &input.job, &context, &err));
    site_use(NULL);
    strings_free(&asked);
}

/* Makes the job run on node1 and node2, and the event happen on the first. */
static inline void start_job(void)
{
    input.node = text_copy("node1");
    input.job.id = 7;
    input.job.state = JOB_RUNNING;
    input.job.queue = text_copy("workq");
    input.job.run.number = 1;
    object_copy(&identity_schema, &input.job.owner, &input.requestor);
    ask_for("select=2:ncpus=2:mem=1gb");
    for (int i = 1; i <= 2; i++) {
        struct part *part = objects_add(&part_schema, &input.job.run.parts);
        part->node = text_format("node%d", i);
        *VEC_ADD(&part->chunks) = 1;
        spans_add(&part->slots, 0);
        spans_add(&part->slots, 1);
    }
}

static inline void set_script(struct hook *target, const char *script)
{
    buf_clear(&target->script.bytes);
    buf_add_text(&target->script.bytes, script);
    text_give(&target->script.hash, value_hash(script, strlen(script)));
    if (target->kind != HOOK_SLURM)
        target->kind = text_after(script, "#!") ? HOOK_EXECUTABLE : HOOK_PYTHON;
}

static inline const struct hook_result *await(struct hook_call *call)
{
    const struct hook_result *result;
    while (!(result = hook_call_step(call)))
        poll(&(struct pollfd){hook_call_fd(call), POLLIN}, 1, 1000);
    return result;
}

/* The result lasts until the next. */
static inline const struct hook_result *run_on(const struct hook_input *event, const char *script)
{
    set_script(&hook, script);
    hook_call_free(last_call);
    last_call = hook_call_start(pool, &hook, event);
    return await(last_call);
}

static inline const struct hook_result *run(const char *script)
{
    return run_on(&input, script);
}

/* The script has `e` and `j`, and its assertions are the test's. */
static inline const struct hook_result *accepted(const char *lines)
{
    char *script =
        text_format("import pbs\ne = pbs.event()\nj = getattr(e, 'job', None)\n%s\n", lines);
    const struct hook_result *result = run(script);
    free(script);
    if (result->ending != ENDING_ACCEPTED)
        fail_msg("%s\n%s", text_or(result->message, ""), text_or(result->detail, ""));
    return result;
}

static inline void assert_ends(const struct hook_result *result, enum hook_ending ending,
                               const char *words)
{
    if (result->ending != ending || !strstr(text_or(result->message, ""), words))
        fail_msg("wanted '%s'; it ended as %s: %s\n%s", words, hook_ending_words[result->ending],
                 text_or(result->message, ""), text_or(result->detail, ""));
}

static inline int open_pool(void **state)
{
    if (!mkdtemp(folder) || chmod(folder, 0755) != 0)
        return -1;
    setenv("BERTH_HOME", folder, 1);
    setenv("BERTH_HOOK_MEMORY", "200mb", 1);
    pool = hook_pool_new(folder);
    return 0;
}

static inline int remove_one(const char *path, const struct stat *status, int kind, struct FTW *at)
{
    return remove(path);
}

static inline int close_pool(void **state)
{
    hook_call_free(last_call);
    hook_pool_free(pool);
    object_free(&hook_input_schema, &input);
    object_free(&hook_schema, &hook);
    return nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

#define HOOK_TEST_MAIN(...) \
    int main(int argc, char **argv) \
    { \
        const struct CMUnitTest tests[] = {__VA_ARGS__}; \
        if (argc > 1 && text_equal(argv[1], "hook-pool")) \
            return hook_pool_main(argc - 1, argv + 1); \
        return cmocka_run_group_tests(tests, open_pool, close_pool); \
    }
