/* Periodic checkpoints, under a real shepherd. Commands give the interval in minutes, so these
 * tests write the launch order themselves. */

#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/checkpoint.h"
#include "agent/scratch.h"
#include "agent/shepherd.h"
#include "base/file.h"
#include "unit.h"

/* `save` answers the signal. A script that is never asked gives up, and so fails. */
#define PREAMBLE \
    "#!/bin/bash\nsaves=0\n" \
    "save() { . $BERTH_NOTICE; : >$BERTH_CHECKPOINT_DIR/done; saves=$((saves + 1)); }\n" \
    "trap save USR1\n" \
    "until_saved() { while ((saves < $1 && SECONDS < 120)); do $2; done; }\n"

static struct site site;

static int make_site(void **state)
{
    static char home[] = "/tmp/berth-checkpoint-XXXXXX";
    if (!mkdtemp(home))
        return -1;
    site.name = (char *)"n1";
    site.home = site.folder = site.parts_folder = site.commands = home;
    site.hooks = hook_set_open(home);
    *VEC_ADD(&site.cores) = 0;
    return 0;
}

static int remove_site(void **state)
{
    hook_set_close(site.hooks);
    VEC_FREE(&site.cores);
    return scratch_remove_tree(site.home) ? 0 : -1;
}

static void make_order(enum checkpointing kind, const char *script, struct order *order)
{
    struct job *job = &order->job;
    object_init(&order_schema, order);
    job->id = order->job_id = kind;
    job->run.number = order->run = 1;
    job->dialect = DIALECT_SLURM;
    job->owner = (struct identity){getuid(), getgid(), text_copy(getpwuid(getuid())->pw_name)};
    job->workdir = text_copy(site.home);
    job->checkpoint = kind;
    job->checkpoint_every = 1;
    ((struct part *)objects_add(&part_schema, &job->run.parts))->node = text_copy(site.name);
    order->server = text_copy("head");
    order->steering.checkpoint_action = text_copy(CHECKPOINT_BY_SIGNAL);
    buf_printf(&order->files.script, PREAMBLE "%s\n", script);
}

static void assert_succeeds(enum checkpointing kind, const char *script)
{
    struct order order;
    struct error err;
    make_order(kind, script, &order);
    struct record record = {{order.job_id, order.run}, order.job.owner, site_token()};
    struct part_status result = {0};
    char *folder = spool_folder(&site, &record.status);
    assert_true(spool_create(folder, &record, &err));
    pid_t pid = fork();
    if (pid == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        shepherd_run(&site, &record, &order, spool_listen(folder));
    }
    assert_int_equal(waitpid(pid, NULL, 0), pid);
    assert_int_equal(spool_inspect(folder, &result), FOUND_ENDED);
    assert_string_equal(text_or(result.note, ""), "");
    assert_int_equal(result.exit_code, 0);
    assert_int_equal(result.outcome, OUTCOME_COMPLETED);
    object_free(&part_status_schema, &result);
    object_free(&order_schema, &order);
    free(record.token);
    free(folder);
}

/* The second comes only after the first is kept. */
static void an_idle_job_is_saved_again_and_again_by_walltime(void **state)
{
    assert_succeeds(CHECKPOINT_BY_WALL,
                    "until_saved 2 'sleep 0.05'\n"
                    "[[ $saves -ge 2 && $cause = periodic ]] || exit 2\n"
                    "cd ${BERTH_CHECKPOINT_DIR%/*} && [[ -e saved/done || -e old/done ]] ||\n"
                    "    [ -e saved/done ]");
}

static void only_work_counts_by_cpu_time(void **state)
{
    assert_succeeds(CHECKPOINT_BY_CPU, "sleep 2; ((saves == 0)) || exit 2\n"
                                       "until_saved 1 :\n"
                                       "[[ $saves -ge 1 && $cause = periodic ]]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_idle_job_is_saved_again_and_again_by_walltime),
        cmocka_unit_test(only_work_counts_by_cpu_time),
    };
    return cmocka_run_group_tests(tests, make_site, remove_site);
}
