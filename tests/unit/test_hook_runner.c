/* Running hooks: their endings, their isolation from each other, and the processes involved. */

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/home.h"
#include "hook_rig.h"
#include "hooks/chain.h"
#include "wire/socket.h"

enum { PATIENCE_MS = 30000 };

static char *in_folder(const char *name)
{
    static char path[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

/* Waits for a hook to write a process's id there. */
static pid_t pid_in(const char *name)
{
    struct buf text = {0};
    struct error err;
    for (int waited = 0; waited < PATIENCE_MS && !text.size; waited += 5)
        if (!file_read(in_folder(name), 64, &text, &err) || !text.size)
            poll(NULL, 0, 5);
    pid_t pid = (pid_t)strtol(buf_text(&text), NULL, 10);
    buf_free(&text);
    unlink(in_folder(name));
    assert_true(pid > 0);
    return pid;
}

static bool is_alive(pid_t pid)
{
    char path[32];
    struct buf text = {0};
    struct error err;
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    bool alive = file_read(path, 4096, &text, &err) && !strstr(buf_text(&text), ") Z");
    buf_free(&text);
    return alive;
}

static void assert_dies(pid_t pid)
{
    for (int waited = 0; waited < PATIENCE_MS && is_alive(pid); waited += 5)
        poll(NULL, 0, 5);
    assert_false(is_alive(pid));
}

#define HANG_WITH_A_CHILD \
    "import os, time\n" \
    "os.system('setsid sleep 600 & echo $! > $BERTH_HOME/child')\n" \
    "time.sleep(600)\n"

static void each_way_of_ending_has_its_result(void **state)
{
    new_event(HOOK_QUEUEJOB);
    assert_true(hook_result_is_plain(run("pass")));
    assert_int_equal(run("import sys\nsys.exit(3)")->ending, ENDING_ACCEPTED);
    assert_ends(run("import pbs\npbs.event().reject('no way')\n1/0"), ENDING_REJECTED, "no way");
    const struct hook_result *result =
        run("import pbs\npbs.event().job.project = 'p'\nprint('so far')\n1/0");
    assert_ends(result, ENDING_FAILED, "line 4: ZeroDivisionError");
    assert_non_null(strstr(result->detail, "1/0"));
    assert_string_equal(result->log.items[0], "so far");
    assert_true(job_edits_are_empty(&result->edits));
    assert_ends(run("import os\nos.kill(os.getpid(), 11)"), ENDING_FAILED, "signal 11");
    assert_ends(run("import os\nos._exit(4)"), ENDING_FAILED, "status 4");
    assert_ends(run("a = []\nwhile len(a) < 60: a.append(b'x' * 10**7)\n"
                    "import time\ntime.sleep(600)"),
                ENDING_FAILED, "more than 200mb");
    assert_ends(run("import os\nos.write(3, b'noise\\n')"), ENDING_FAILED, "not JSON");
    accepted("import os\nif os.fork(): os.wait()");
}

static void syntax_is_checked_without_running(void **state)
{
    new_event(HOOK_QUEUEJOB);
    assert_ends(run_on(NULL, "x = 1\ndef ("), ENDING_FAILED, "line 2: SyntaxError");
    assert_ends(run_on(NULL, "#!/bin/sh\nif then\n"), ENDING_FAILED, "line 2");
    for (int i = 0; i < 2; i++)
        assert_ends(run("def ("), ENDING_FAILED, "SyntaxError");
    assert_int_equal(run_on(NULL, "1/0")->ending, ENDING_ACCEPTED);
    assert_int_equal(run_on(NULL, "# coding: latin-1\nx = '\xe9'")->ending, ENDING_ACCEPTED);
    assert_int_equal(run_on(NULL, "#!/bin/bash\nexit 1\n")->ending, ENDING_ACCEPTED);
    hook.kind = HOOK_SLURM;
    assert_ends(run_on(NULL, "echo hello\n"), ENDING_FAILED, "#!/bin/sh");
}

static void the_alarm_kills_a_hook_and_its_children(void **state)
{
    new_event(HOOK_QUEUEJOB);
    hook.alarm = 2;
    const struct hook_result *result =
        run("import pbs\npbs.logmsg(pbs.LOG_DEBUG, 'here')\n" HANG_WITH_A_CHILD);
    assert_ends(result, ENDING_TIMED_OUT, "alarm of 2 s");
    assert_string_equal(result->log.items[0], "here");
    assert_false(is_alive(pid_in("child")));
}

static void the_alarm_holds_while_the_server_does_not_answer(void **state)
{
    int deaf = socket_listen(folder);
    new_event(HOOK_QUEUEJOB);
    hook.alarm = 1;
    assert_ends(run("import pbs\npbs.server().default_queue"), ENDING_TIMED_OUT, "for the server");
    unlink(in_folder(HOME_SOCKET));
    close(deaf);
}

static void hung_hooks_delay_no_other_and_die_with_their_calls(void **state)
{
    struct hook_call *calls[4];
    pid_t children[COUNT_OF(calls)];
    new_event(HOOK_QUEUEJOB);
    hook.alarm = 600;
    set_script(&hook, HANG_WITH_A_CHILD);
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        calls[i] = hook_call_start(pool, &hook, &input);
        children[i] = pid_in("child");
    }
    accepted("pass");
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        assert_null(hook_call_step(calls[i]));
        hook_call_free(calls[i]);
        assert_dies(children[i]);
    }
}

/* With a pool of its own, so that one worker runs them all. */
static void nothing_leaks_from_one_run_to_the_next(void **state)
{
    static const char *const spoilers[] = {
        "left = 1; pbs.left = 1; pbs.QUEUEJOB = 9; import builtins; builtins.left = 1",
        "import os; os.chdir('/'); os.umask(0); os.environ['LEFT'] = '1'; os.getpid = None",
        "import sys, io; sys.path.append('/left'); sys.stdout = io.StringIO(); sys.left = 1",
        "import signal; signal.signal(signal.SIGALRM, print); signal.alarm(500)",
        "pbs.size.left = 1",
        "import logging; logging.basicConfig()",
        "import os; os.dup(0)",
        "import threading, time; threading.Thread(target=time.sleep, args=[9], daemon=1).start()",
        ("import os, sys; home = os.environ['BERTH_HOME']; sys.path.append(home)\n"
         "open(home + '/mine.py', 'w').close(); import mine"),
    };
    new_event(HOOK_QUEUEJOB);
    hook_pool_free(pool);
    pool = hook_pool_new(folder);
    for (size_t i = 0; i < COUNT_OF(spoilers); i++) {
        accepted(spoilers[i]);
        accepted("import builtins, logging, os, signal, sys, threading\n"
                 "assert not any(hasattr(x, 'left') for x in (pbs, builtins, sys, pbs.size))\n"
                 "assert 'left' not in globals() and pbs.QUEUEJOB == 1 and os.getpid()\n"
                 "assert os.getcwd() != '/' and os.umask(0) == 0o22 and 'LEFT' not in os.environ\n"
                 "assert '/left' not in sys.path and sys.stdout is sys.__stdout__\n"
                 "assert signal.alarm(0) == 0 and signal.getsignal(signal.SIGALRM) == 0\n"
                 "assert not logging.root.handlers and threading.active_count() == 1\n"
                 "assert len(os.listdir('/proc/self/fd')) == 5 and 'mine' not in sys.modules");
    }
}

static void an_ordinary_hook_keeps_its_worker_warm(void **state)
{
    const char *script = "import json, logging, os, pwd, re, socket, subprocess, sys\n"
                         "sys.path.append('/site')\nsubprocess.run(['true'])\n"
                         "f = open(os.environ['BERTH_HOME'] + '/python', 'w')\n"
                         "f.write(str(os.getpid()))";
    struct ints seen = {0};
    bool reused = false;
    new_event(HOOK_QUEUEJOB);
    for (int i = 0; i < 8 && !reused; i++) {
        accepted(script);
        pid_t pid = pid_in("python");
        VEC_EACH (other, &seen)
            reused |= *other == pid;
        *VEC_ADD(&seen) = pid;
    }
    assert_true(reused);
    hook_pool_free(pool);
    pool = hook_pool_new(folder);
    VEC_EACH (pid, &seen)
        assert_dies((pid_t)*pid);
    VEC_FREE(&seen);
}

static void a_fork_starts_a_pool_when_the_daemon_has_none(void **state)
{
    int status;
    new_event(HOOK_QUEUEJOB);
    set_script(&hook, "import pbs\npbs.event().reject()");
    hook_pool_free(pool);
    pool = hook_pool_new(folder);
    pid_t child = fork();
    if (child == 0) {
        bool ran = await(hook_call_start(pool, &hook, &input))->ending == ENDING_REJECTED;
        hook_pool_leave(pool);
        _exit(ran && waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD ? 0 : 1);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void without_python_the_remedy_is_named(void **state)
{
    new_event(HOOK_QUEUEJOB);
    hook_pool_free(pool);
    pool = hook_pool_new(folder);
    setenv("BERTH_PYTHON", in_folder("no-python"), 1);
    hook_pool_warm(pool);
    unsetenv("BERTH_PYTHON");
    assert_ends(run("pass"), ENDING_FAILED, "install Python 3");
    assert_true(hook_result_is_plain(run("#!/bin/sh\n")));
    hook_pool_free(pool);
    pool = hook_pool_new(folder);
}

static void an_executable_speaks_json(void **state)
{
    new_event(HOOK_QUEUEJOB);
    const struct hook_result *result =
        run("#!/bin/sh\ngrep -q '\"Job_Name\":\"solver\"' || exit 1\n"
            "echo '{\"get\":\"type\",\"name\":\"scratch\"}' >&3; read -r type <&3; echo $type >&2\n"
            "echo '{\"job\":{\"Resource_List\":{\"walltime\":\"1:00\"},\"project\":\"p\"}}'");
    assert_int_equal(result->edits.job.walltime, 60);
    assert_string_equal(result->edits.job.project, "p");
    assert_string_equal(result->log.items[0], "{\"value\":\"size\"}");
    assert_ends(run("#!/bin/sh\necho '{\"accept\":false,\"message\":\"no\"}'"), ENDING_REJECTED,
                "no");
    assert_ends(run("#!/bin/sh\necho hello"), ENDING_FAILED, "not a verdict");
    assert_ends(run("#!/bin/sh\necho '{\"acept\":false}'"), ENDING_FAILED, "try accept");
    assert_ends(run("#!/bin/sh\necho '{\"env\":{}}'"), ENDING_FAILED, "cannot change env");
    assert_ends(run("#!/bin/sh\necho '{\"job\":{\"id\":4}}'"), ENDING_FAILED, "server alone");
    assert_ends(run("#!/no/such/shell\n"), ENDING_FAILED, "status 127");
}

static void a_slurm_script_has_variables_and_an_exit_status(void **state)
{
    new_event(HOOK_EXECJOB_BEGIN);
    start_job();
    hook.kind = HOOK_SLURM;
    strings_add(&input.variables, "SLURM_JOB_ID=7");
    assert_string_equal(run("#!/bin/sh\necho job $SLURM_JOB_ID")->log.items[0], "job 7");
    const struct hook_result *result = run("#!/bin/sh\necho no disk; exit 2");
    assert_ends(result, ENDING_FAILED, "status 2");
    assert_string_equal(result->detail, "no disk");
}

static void pbsuser_runs_as_the_owner_and_changes_little(void **state)
{
    if (geteuid() != 0) {
        print_message("only root can run a hook as another user\n");
        skip();
    }
    new_event(HOOK_EXECJOB_PROLOGUE);
    start_job();
    hook.user = HOOK_AS_OWNER;
    hook.config.suffix = text_copy(".json");
    buf_add_text(&hook.config.bytes, "[4]");
    accepted("import json, os\nassert os.getresuid() == (1001,) * 3 and 0 not in os.getgroups()\n"
             "assert json.load(open(pbs.hook_config_filename)) == [4] and j.euser == 'ada'");
    assert_string_equal(run("#!/bin/sh\nid -u >&2")->log.items[0], "1001");
    assert_ends(run("import pbs\npbs.event().job.Priority = 9"), ENDING_FAILED, "pbsadmin");
    input.event = HOOK_EXECJOB_END;
    accepted("import os\nassert os.getuid() == 0");
}

static void keep_total(void *total, const struct hook *last, struct hook_result *result,
                       struct hook_input *after)
{
    object_free(&hook_result_schema, total);
    object_copy(&hook_result_schema, total, result);
}

static void a_chain_carries_edits_on_and_stops_at_a_reject(void **state)
{
    static const char *const scripts[] = {
        "import pbs\nj = pbs.event().job\nj.project = 'one'\nj.Variable_List['A'] = 1\n"
        "j.Resource_List['scratch'] = '2gb'",
        "import pbs\nj = pbs.event().job\nj.Account_Name = j.project + j.Variable_List['A']\n"
        "assert j.Resource_List['scratch'] > pbs.size('1gb')",
        "import pbs\npbs.event().reject('third')",
        "1/0",
    };
    struct hooks hooks = {0};
    struct hook_result total = {0};
    uv_loop_t loop;
    new_event(HOOK_QUEUEJOB);
    for (size_t i = 0; i < COUNT_OF(scripts); i++) {
        set_script(&hook, scripts[i]);
        object_copy(&hook_schema, VEC_ADD(&hooks), &hook);
    }
    uv_loop_init(&loop);
    struct hook_chain_owner owner = {.done = keep_total, .data = &total};
    /* More than may run at once, of which some are given up while they run or wait. */
    for (int i = 0; i < 100; i++) {
        struct hook_chain *chain = hook_chain_start(&loop, pool, hooks.items, 4, &input, owner);
        if (i % 5 == 0)
            hook_chain_cancel(chain);
    }
    uv_run(&loop, UV_RUN_DEFAULT);
    assert_int_equal(uv_loop_close(&loop), 0);
    assert_ends(&total, ENDING_REJECTED, "third");
    assert_string_equal(total.edits.job.project, "one");
    assert_string_equal(total.edits.job.account, "one1");
    object_free(&hook_result_schema, &total);
    hooks_free(&hooks);
}

HOOK_TEST_MAIN(cmocka_unit_test(each_way_of_ending_has_its_result),
               cmocka_unit_test(syntax_is_checked_without_running),
               cmocka_unit_test(the_alarm_kills_a_hook_and_its_children),
               cmocka_unit_test(the_alarm_holds_while_the_server_does_not_answer),
               cmocka_unit_test(hung_hooks_delay_no_other_and_die_with_their_calls),
               cmocka_unit_test(nothing_leaks_from_one_run_to_the_next),
               cmocka_unit_test(an_ordinary_hook_keeps_its_worker_warm),
               cmocka_unit_test(a_fork_starts_a_pool_when_the_daemon_has_none),
               cmocka_unit_test(without_python_the_remedy_is_named),
               cmocka_unit_test(an_executable_speaks_json),
               cmocka_unit_test(a_slurm_script_has_variables_and_an_exit_status),
               cmocka_unit_test(pbsuser_runs_as_the_owner_and_changes_little),
               cmocka_unit_test(a_chain_carries_edits_on_and_stops_at_a_reject))
