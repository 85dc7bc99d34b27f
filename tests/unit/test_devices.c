/* Declarations of GPUs, binding, the variables that number GPUs, and denying devices for real. */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/adopt.h"
#include "agent/device_filter.h"
#include "agent/gpu_access.h"
#include "agent/gpu_discover.h"
#include "agent/hierarchy.h"
#include "model/gpu_declare.h"
#include "unit.h"

/* Two sockets of two cores with two threads each. */
static const struct topology small = {
    8, {(struct span[]){{0, 6, 2}}, 1}, {0}, {(struct span[]){{0, 0, 1}, {4, 4, 1}}, 2}};

static void declarations_are_read(void **state)
{
    static const char *const cases[][2] = {
        {"2", "-,-,;-,-,;"},
        {"A100:1, 1g.5gb:1", "a100,-,;1g_5gb,-,;"},
        {"Name=gpu type=t4 File=/dev/n[0,2]x,/dev/y Cores=1,3;", "t4,/dev/n0x,2-3,6-7;"
                                                                 "t4,/dev/n2x,2-3,6-7;"
                                                                 "t4,/dev/y,2-3,6-7;"},
        {"none", ""},
    };
    static const char *const bad[] = {
        "a100",
        "a100:",
        ":2",
        "-1",
        "2000",
        "Type=a100",
        "File=nvidia0",
        "File=/dev/n[0-",
        "1 2",
        "File=/a,",
        "File=/a Count=2",
        "File=/a; File=/a",
        "Count=1 Cores=x",
        "Name=mps Count=1",
        "Count=1 Links=0",
        "1000,1000",
        "Count=1 Cores=999999999999",
    };
    struct gpus gpus = {0};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct buf text = {0};
        assert_true(gpus_parse(cases[i][0], &small, &gpus, &err));
        VEC_EACH (gpu, &gpus) {
            buf_printf(&text, "%s,%s,", text_or(gpu->type, "-"), text_or(gpu->file, "-"));
            spans_format(&gpu->slots, &text);
            buf_add_char(&text, ';');
        }
        assert_built(&text, cases[i][1]);
        gpus_free(&gpus);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        if (gpus_parse(bad[i], &small, &gpus, &err) || gpus.count)
            fail_msg("%s was taken", bad[i]);
}

static void models_give_short_types(void **state)
{
    static const char *const cases[][2] = {
        {"NVIDIA A100-SXM4-40GB", "a100"},   {"Tesla V100-PCIE-16GB", "v100"},
        {"NVIDIA H100 80GB HBM3", "h100"},   {"NVIDIA GeForce RTX 3090", "rtx3090"},
        {"AMD Instinct MI250X\n", "mi250x"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *type = gpu_type_of_model(cases[i][0]);
        assert_string_equal(type, cases[i][1]);
        free(type);
    }
    assert_null(gpu_type_of_model("Unknown"));
}

static void tasks_are_dealt_and_widened(void **state)
{
    static const struct {
        int64_t task, tasks, each;
        enum tier tier;
        const char *slots;
    } cases[] = {
        {1, 3, 0, TIER_THREAD, "3-4"}, {1, 3, 0, TIER_CORE, "2-5"}, {0, 6, 1, TIER_CORE, "1"},
        {1, 6, 1, TIER_SOCKET, "1-3"}, {7, 8, 0, TIER_THREAD, "2"}, {0, 6, 1, TIER_NUMA, "1-6"},
    };
    const struct spans all = {(struct span[]){{1, 6, 1}}, 1};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct spans own = {0};
        struct buf text = {0};
        topology_deal(&all, cases[i].task, cases[i].tasks, cases[i].each, &own);
        topology_widen(&small, cases[i].tier, &all, &own);
        spans_format(&own, &text);
        assert_built(&text, cases[i].slots);
        VEC_FREE(&own);
    }
}

/* The part has GPUs 1 and 2. */
static void assert_visible(const char *declared, unsigned abilities, const struct spans *ordinals,
                           const char *cuda, const char *rocr)
{
    struct part part = {.gpus = {(struct span[]){{1, 2, 1}}, 1}};
    struct order order = {.job.run.parts = {&part, 1}};
    struct strings env = {0};
    struct error err;
    assert_true(gpus_parse(declared, &small, &order.gpus, &err));
    gpu_environment(&(struct site){.facts.abilities = abilities}, &order, ordinals, &env);
    assert_string_equal(pairs_get(&env, "CUDA_VISIBLE_DEVICES"), cuda);
    assert_string_equal(pairs_get(&env, "ROCR_VISIBLE_DEVICES"), rocr);
    strings_free(&env);
    gpus_free(&order.gpus);
}

static void gpus_are_numbered_as_their_libraries_see_them(void **state)
{
    const char *devices = "File=/dev/null,/dev/zero,/dev/full";
    const struct spans second = {(struct span[]){{1, 1, 1}}, 1};
    assert_visible(devices, ABILITY_DEVICES, NULL, "0,1", "0,1");
    assert_visible(devices, ABILITY_DEVICES, &second, "1", "1");
    assert_visible(devices, ABILITY_DEVICES, &(struct spans){0}, "", "");
    assert_visible(devices, 0, NULL, "1,2", "1,2");
    assert_visible("3", ABILITY_DEVICES, &second, "2", "2");
    assert_visible("File=/absent/renderD[128-130]", 0, NULL, "0,1", "1,2");
    assert_visible("File=/absent/nvidia[0-1],/absent/renderD128", 0, NULL, "1", "0");
}

static _Noreturn void try_devices(const char *path)
{
    struct error err;
    _exit(!(cgroup_write(path, "cgroup.procs", "0", &err) && open("/dev/full", O_RDONLY) < 0 &&
            errno == EPERM && open("/dev/random", O_RDONLY) < 0 && open("/dev/zero", O_RDWR) >= 0));
}

/* Beneath the test's own. NULL if it cannot be made. */
static char *make_cgroup(const char *controller)
{
    char *mounts = cgroup_read("/proc/self", "mountinfo");
    char *membership = cgroup_read("/proc/self", "cgroup");
    char *base = hierarchy_own_folder(mounts, membership, controller);
    char *path = text_format("%s/berth-test.%d", text_or(base, ""), getpid());
    if (!base || mkdir(path, 0755) != 0)
        text_set(&path, NULL);
    free(base);
    free(membership);
    free(mounts);
    return path;
}

static void deny_in(const char *controller)
{
    struct cgroup cgroup = {make_cgroup(controller), !controller};
    struct stat full;
    struct stat random;
    struct error err;
    int status = -1;
    bool is_made = cgroup.path;
    bool works = is_made && device_filter_works(&cgroup, &err) && stat("/dev/full", &full) == 0 &&
                 stat("/dev/random", &random) == 0;
    if (works) {
        const struct ints denied = {(int64_t[]){(int64_t)full.st_rdev, (int64_t)random.st_rdev}, 2};
        pid_t child = device_filter_deny(&cgroup, &denied, &err) ? fork() : -1;
        if (child == 0)
            try_devices(cgroup.path);
        if (child > 0)
            waitpid(child, &status, 0);
    }
    if (is_made)
        cgroup_remove(cgroup.path);
    free(cgroup.path);
    if (!works) {
        print_message("this needs root, and that kind of cgroup\n");
        skip();
    }
    assert_int_equal(status, 0);
}

static void cgroup_v1_denies_devices(void **state)
{
    deny_in("devices");
}

static void cgroup_v2_denies_devices(void **state)
{
    deny_in(NULL);
}

static void a_v1_wildcard_for_gpus_leaves_no_isolation(void **state)
{
    struct cgroup cgroup = {make_cgroup("devices")};
    struct error err;
    bool is_set = cgroup.path && cgroup_write(cgroup.path, "devices.deny", "a", &err) &&
                  cgroup_write(cgroup.path, "devices.allow", "c *:* m", &err) &&
                  cgroup_write(cgroup.path, "devices.allow", "c 195:0 rw", &err);
    bool works_by_number = is_set && device_filter_works(&cgroup, &err);
    is_set = is_set && cgroup_write(cgroup.path, "devices.allow", "c 195:* rw", &err);
    bool works_by_wildcard = is_set && device_filter_works(&cgroup, &err);
    if (cgroup.path)
        cgroup_remove(cgroup.path);
    free(cgroup.path);
    if (!is_set) {
        print_message("this needs root, and v1's devices controller\n");
        skip();
    }
    assert_true(works_by_number && !works_by_wildcard);
    assert_non_null(strstr(err.text, "c 195:* rw"));
}

static void a_stranger_that_got_a_guests_id_is_put_back(void **state)
{
    char *path = make_cgroup(NULL);
    struct ints left = {0};
    struct error err;
    if (!path) {
        print_message("this needs root, and cgroup v2\n");
        skip();
    }
    pid_t stranger = fork();
    if (stranger == 0)
        _exit((int)sleep(60));
    struct guest guest = family_guest(stranger);
    bool stays = cgroup_write_number(path, "cgroup.procs", stranger, &err) &&
                 adopt_confirm(&guest, getuid() + 1, &err);
    guest.born--;
    bool is_taken = adopt_confirm(&guest, getuid() + 1, &err);
    cgroup_processes(path, &left);
    if (stranger > 0 && kill(stranger, SIGKILL) == 0)
        waitpid(stranger, NULL, 0);
    cgroup_remove(path);
    free(path);
    assert_true(stays && !is_taken && !left.count);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(declarations_are_read),
        cmocka_unit_test(models_give_short_types),
        cmocka_unit_test(tasks_are_dealt_and_widened),
        cmocka_unit_test(gpus_are_numbered_as_their_libraries_see_them),
        cmocka_unit_test(cgroup_v1_denies_devices),
        cmocka_unit_test(cgroup_v2_denies_devices),
        cmocka_unit_test(a_v1_wildcard_for_gpus_leaves_no_isolation),
        cmocka_unit_test(a_stranger_that_got_a_guests_id_is_put_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
