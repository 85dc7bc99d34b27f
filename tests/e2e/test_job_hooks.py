"""Hooks on nodes: their order, what they may change, and what waits for them."""

import json
import os
import pwd
import signal

import pytest
from cluster import is_alive, wait_until
from jobs import GATE, ending, output, parent_of

PRELUDE = """import os, time, pbs
e = pbs.event()
here = pbs.get_local_nodename()
event = [n for n in dir(pbs) if n.startswith("EXEC") and getattr(pbs, n) == e.type][0]
event = event.partition("_")[2].lower()
def note(text):
    with open("{work}/trace", "a") as file:
        print(text, file=file)
def wait_for(name):
    for _ in range(3000):
        if os.path.exists("{work}/" + name):
            break
        time.sleep(0.02)
"""
EVERY = "begin prologue launch postsuspend preresume preterm epilogue abort end"
PBS_GATE = f"cd $PBS_O_WORKDIR; echo $$ >>began; {GATE}"
ON_BOTH = "-l", "select=2,place=scatter"


@pytest.fixture
def pair(stopped):
    stopped.up("--nodes", 2, "--cpus", 1, "--mem", "8gb")
    return stopped


def add_hook(cluster, events, text, *settings, name="site"):
    names = ",".join(word if "_" in word else f"execjob_{word}" for word in events.split())
    (cluster.work / "hook.py").write_text(PRELUDE.format(work=cluster.work) + text + "\n")
    cluster.qmgr(", ".join([f'create hook {name} event="{names}"', "alarm=90", *settings]))
    cluster.qmgr(f"import hook {name} application/x-python default hook.py")


def trace(cluster, count=0):
    (cluster.work / "trace").touch()
    return cluster.wait_lines("trace", count)


def events_on(cluster, node):
    return [line.split()[1] for line in trace(cluster) if line.startswith(node)]


def shepherd_of(cluster):
    return parent_of(int(cluster.wait_file("began")))


def test_every_event_fires_in_order_on_each_node(pair):
    add_hook(pair, EVERY, "note(f'{here} {event}')")
    number = pair.qsub(PBS_GATE, *ON_BOTH)
    pair.wait_file("began")
    pair.out("qsig", "-s", "suspend", number)
    trace(pair, 7)
    pair.out("qsig", "-s", "resume", number)
    trace(pair, 9)
    pair.out("qdel", number)
    pair.finish(number)
    expected = EVERY.replace("abort", "").split()
    assert events_on(pair, "node1") == expected
    assert events_on(pair, "node2") == [event for event in expected if event != "launch"]


def test_a_refusal_on_a_second_node_keeps_the_script_from_starting(pair):
    text = """note(f'{here} {event}')
if (here, event) == ('node2', 'prologue') and e.job.run_count == 1:
    wait_for('refuse')
    e.reject('no scratch here')"""
    add_hook(pair, "prologue epilogue abort end", text)
    number = pair.qsub("echo $BERTH_RESTART_COUNT >>$PBS_O_WORKDIR/out", *ON_BOTH)
    trace(pair, 2)
    (pair.work / "refuse").touch()
    assert output(pair, number) == "1\n"
    first = pair.job(number)["earlier_runs"][0]
    assert first["outcome"] == "start_failed"
    assert "no scratch here" in first["note"]
    for node in "node1", "node2":
        assert events_on(pair, node) == ["prologue", "abort", "end", "prologue", "epilogue", "end"]


def test_hooks_change_the_job_s_variables_and_command(core):
    text = """if event == 'begin':
    e.job.Variable_List['FIRST'] = 'begin'
else:
    e.env['SECOND'] = e.env['FIRST'] + ' launch'
    e.argv = ['env', 'THIRD=wrapped', e.progname, *e.argv[1:]]
    e.progname = '/usr/bin/env'"""
    add_hook(core, "begin launch", text)
    number = core.sbatch('echo "$SECOND $THIRD $((SLURM_TASK_PID == $$))"', "-o", "out")
    assert output(core, number) == "begin launch wrapped 1\n"


def test_a_refused_launch_ends_the_job(core):
    add_hook(core, "launch", "e.reject('no container')")
    run = core.finish(core.qsub(PBS_GATE))["run"]
    assert (run["outcome"], run["number"]) == ("launch_failed", 1)
    assert "no container" in run["note"]
    assert not (core.work / "began").exists()


def test_no_hook_blocks_an_operator_s_task(core):
    add_hook(core, EVERY, "note(event); e.reject('broken')")
    assert "mended" in core.out("berth", "each", "--", "echo", "mended")
    assert trace(core) == []


def test_a_slow_start_hook_is_not_walltime_and_delays_only_its_job(node):
    add_hook(node, "begin", "if str(e.job.Job_Name) == 'slow': note('in'); wait_for('on')")
    slow = node.qsub("true", "-N", "slow", "-l", "walltime=2")
    trace(node, 1)
    assert ending(node, node.qsub("sleep 300", "-l", "walltime=3"))[0] == "timeout"
    (node.work / "on").touch()
    assert ending(node, slow) == ("completed", 0, 0)
    run = node.job(slow)["run"]
    assert run["ended"] - run["started"] <= 2


def test_a_job_that_is_deleted_in_a_start_hook_never_runs(core):
    add_hook(core, EVERY, "note(event)\nif event == 'begin': wait_for('never')")
    core.qmgr("set queue workq kill_delay=1")
    number = core.qsub(PBS_GATE)
    trace(core, 1)
    core.out("qdel", number)
    assert ending(core, number)[0] == "cancelled"
    assert trace(core) == ["begin", "abort", "end"]
    assert not (core.work / "began").exists()


def test_preterm_and_preresume_can_refuse(core):
    add_hook(
        core,
        "preterm preresume",
        "note(event)\nif not os.path.exists(ALLOW): e.reject('no')".replace(
            "ALLOW", repr(str(core.work / "allow"))
        ),
    )
    number = core.qsub(PBS_GATE)
    core.wait_file("began")
    assert core.run("qdel", number).returncode != 0
    core.out("qsig", "-s", "suspend", number)
    core.run("qsig", "-s", "resume", number)
    trace(core, 2)
    (core.work / "go").touch()
    wait_until(lambda: "preresume" in str(core.job(number)["incidents"]), "the refusal")
    assert core.job(number)["run"]["yielding"]["restraint"] == "suspend"
    (core.work / "allow").touch()
    core.out("qdel", number)
    assert ending(core, number) == ("cancelled", 0, signal.SIGTERM)
    assert trace(core).count("preterm") == 2


@pytest.mark.parametrize("trouble", ["none", "server", "agent", "shepherd", "force"])
def test_resources_are_free_only_after_the_end_hook(core, trouble):
    first = core.qsub(f"{PBS_GATE}exit 4")
    shepherd = shepherd_of(core)
    add_hook(
        core, "end", "if str(e.job.Job_Name) != 'next': note('in'); wait_for('on'); note('out')"
    )
    second = core.qsub("echo next >>$PBS_O_WORKDIR/trace", "-N", "next")
    if trouble == "force":
        core.out("qdel", "-W", "force", first)
    else:
        (core.work / "go").touch()
    trace(core, 1)
    pids = {"server": core.server_pid(), "agent": core.agent_pid("node1"), "shepherd": shepherd}
    if trouble in pids:
        core.kill(pids[trouble])
        core.up()
    starts = 2 if trouble == "shepherd" else 1
    trace(core, starts)
    assert core.job(second)["state"] == "pending"
    (core.work / "on").touch()
    core.finish(second)
    assert trace(core) == ["in"] * starts + ["out", "next"]
    assert trouble == "force" or ending(core, first) == ("failed", 4, 0)


def test_end_hooks_run_with_no_daemon_and_their_edits_arrive_later(core):
    add_hook(core, "epilogue", "note(e.job.Exit_status); e.vnode_list[here].comment = 'swept'")
    number = core.qsub(f"{PBS_GATE}exit 4")
    shepherd = shepherd_of(core)
    core.kill(core.agent_pid("node1"), core.server_pid())
    (core.work / "go").touch()
    wait_until(lambda: not is_alive(shepherd), "the job to end")
    assert trace(core) == ["4"]
    core.up()
    assert ending(core, number) == ("failed", 4, 0)
    assert core.status()["nodes"][0]["comment"] == "swept"


@pytest.mark.parametrize("daemon", ["server", "agent"])
def test_a_forced_job_keeps_its_gpu_across_a_crash(node, daemon):
    node.qmgr(
        "create resource ngpus type=long, flag=hn\nset node node1 resources_available.ngpus=1"
    )
    add_hook(node, "end", "if str(e.job.Job_Name) == 'first': note('in'); wait_for('on')")
    first = node.qsub(PBS_GATE, "-N", "first", "-l", "ngpus=1")
    node.wait_file("began")
    if daemon == "agent":
        node.kill(node.agent_pid("node1"))
    node.out("qdel", "-W", "force", first)
    if daemon == "server":
        trace(node, 1)
        node.kill(node.server_pid())
    node.up()
    trace(node, 1)
    second = node.qsub("true", "-l", "ngpus=1")
    node.finish(node.qsub("true"))
    assert node.job(second)["state"] == "pending"
    (node.work / "on").touch()
    node.finish(second)


def test_a_hook_reads_what_admins_have_set_on_its_node(core):
    core.qmgr("create resource rack type=long, flag=h\nset node node1 resources_available.rack=7")
    core.qmgr("set node node1 comment=old")
    text = """node = e.vnode_list[here]
note(f"{node.state == pbs.ND_OFFLINE} {node.comment} {node.resources_available['rack']!r}")"""
    add_hook(core, "begin end", text)
    number = core.qsub(PBS_GATE)
    core.wait_file("began")
    core.out("pbsnodes", "-o", "-C", "new", "node1")
    core.qmgr("set resource rack flag += m")
    core.out("qdel", number)
    assert trace(core, 2) == ["False old None", "True new 7"]
    core.finish(number)
    assert "set resource rack flag += m" in (core.home / "server.log").read_text()


def test_a_periodic_hook_knows_what_changed_while_its_node_was_away(core):
    add_hook(core, "exechost_periodic", "note(e.vnode_list[here].comment)", "freq=1000")
    trace(core, 1)
    core.kill(core.agent_pid("node1"))
    core.qmgr("set node node1 comment=meanwhile")
    core.up()
    assert trace(core, 2) == ["None", "meanwhile"]


@pytest.mark.parametrize("by_admin", [False, True])
def test_a_recovery_undoes_only_what_a_failure_did(core, by_admin):
    def run_startup(calls):
        os.kill(core.agent_pid("node1"), signal.SIGHUP)
        stats = "berth", "hook", "stats", "--json"
        wait_until(lambda: sum(r["calls"] for r in json.loads(core.out(*stats))) == calls, "a run")
        return core.status()["nodes"][0].get("comment")

    if by_admin:
        core.out("pbsnodes", "-o", "-C", "bad DIMM", "node1")
    actions = 'fail_action="offline_vnodes,clear_vnodes_upon_recovery"'
    add_hook(core, "exechost_startup", f"open('{core.work}/healthy')", actions)
    kept = core.home / "nodes/node1/hook-set"
    wait_until(lambda: kept.exists() and b"healthy" in kept.read_bytes(), "the hook to arrive")
    failed = "offlined by hook 'site' due to hook error"
    assert run_startup(1) == ("bad DIMM" if by_admin else failed)
    (core.work / "healthy").touch()
    assert run_startup(2) == ("bad DIMM" if by_admin else None)


def test_a_node_that_was_away_gets_its_hooks_before_its_next_job(core):
    core.kill(core.agent_pid("node1"))
    add_hook(core, "begin exechost_startup", "note(event)")
    number = core.qsub("true")
    core.up()
    core.finish(number)
    assert sorted(trace(core, 2)) == ["begin", "startup"]


def test_startup_hooks_run_at_each_start_and_hangup(core):
    add_hook(core, "exechost_startup", "note(event); e.vnode_list[here].comment = 'checked'")
    core.finish(core.qsub("true"))
    assert trace(core) == []
    core.kill(core.agent_pid("node1"))
    core.up()
    wait_until(lambda: core.status()["nodes"][0].get("comment") == "checked", "the comment")
    os.kill(core.agent_pid("node1"), signal.SIGHUP)
    assert trace(core, 2) == ["startup"] * 2


def test_a_periodic_hook_sees_and_deletes_the_node_s_jobs(core):
    text = """for job in e.job_list.values():
    if str(job.Job_Name) == 'rogue':
        job.delete()"""
    add_hook(core, "exechost_periodic", text, "freq=1")
    run = core.finish(core.qsub("sleep 300", "-N", "rogue"))["run"]
    assert run["exit_signal"] == signal.SIGTERM
    assert "hook site" in run["note"]


def test_prolog_and_epilog_get_slurm_s_variables_on_each_node(pair):
    words = "$SLURMD_NODENAME $SLURM_SCRIPT_CONTEXT $SLURM_JOB_ID $SLURM_JOB_NODELIST"
    script = pair.work / "log"
    script.write_text(f'#!/bin/sh\necho "{words} $SLURM_JOB_EXIT_CODE2" >>{pair.work}/trace\n')
    for name in "prolog", "epilog":
        pair.out("berth", "hook", name, script)
    number = pair.sbatch("exit 3", "-N2")
    pair.finish(number)
    assert sorted(trace(pair)) == [
        f"node1 epilog_slurmd {number} node[1-2] 3:0",
        f"node1 prolog_slurmd {number} node[1-2] ",
        f"node2 epilog_slurmd {number} node[1-2] ",
        f"node2 prolog_slurmd {number} node[1-2] ",
    ]


def test_an_epilog_knows_the_job_s_files_and_times(core):
    script = core.work / "log"
    words = "$SLURM_JOB_STDOUT $SLURM_JOB_STDERR $((SLURM_JOB_END_TIME - SLURM_JOB_START_TIME))"
    script.write_text(f"#!/bin/sh\necho {words} >>{core.work}/trace\n")
    core.out("berth", "hook", "epilog", script)
    number = core.sbatch("true", "-o", "out.%j", "-e", "err", "-t", "5")
    assert trace(core, 1) == [f"{core.work}/out.{number} {core.work}/err 300"]


def test_an_end_hook_reads_a_flagged_value_on_each_node(pair):
    pair.qmgr("create resource blob type=string, flag=m\ncreate resource secret type=string")
    text = "wanted = e.job.Resource_List; note(f\"{len(wanted['blob'])} {wanted['secret']}\")"
    add_hook(pair, "end", text)
    (pair.work / "blob").write_text("x" * 100000)
    pair.finish(pair.qsub("true", *ON_BOTH, "-l", "blob@=blob", "-l", "secret=1"))
    assert trace(pair) == ["100000 None"] * 2


def test_a_hook_can_run_as_the_job_s_owner(core, users):
    trace(core)
    (core.work / "trace").chmod(0o666)
    add_hook(core, "prologue", "note(os.getuid())", "user=pbsuser")
    core.finish(core.sbatch("true", user=users[0]))
    assert trace(core) == [str(pwd.getpwnam(users[0]).pw_uid)]
