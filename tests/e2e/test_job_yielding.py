"""Making room, as a job's processes see it: shares of a core, notices, and saved state."""

import os
import pwd
import signal
from pathlib import Path

import pytest
from cluster import is_alive, wait_until
from jobs import GATE, ending, need, parent_of

# Two sessions, each with three busy threads. Hashing lets go of Python's lock.
SWARM = """#!/usr/bin/python3
import hashlib, os, threading, time
def spin():
    end = time.time() + 120
    while time.time() < end:
        hashlib.sha256(bytes(1 << 16))
if os.fork() == 0:
    os.setsid()
for _ in range(3):
    threading.Thread(target=spin).start()
with open("victim", "a") as file:
    print(os.getpid(), file=file)
"""
SPIN = "echo $$ >urgent; while [ ! -e go ] && ((SECONDS < 120)); do :; done"
IDLE = "for i in $(seq 2400); do [ -e end ] && break; sleep 0.05; done\n"


def configure(cluster, order, *statements):
    create = "create queue urgent queue_type=execution, priority=200, enabled=true, started=true"
    cluster.qmgr("\n".join([create, f'set sched preempt_order = "{order}"', *statements]))


def urgent(cluster, script=GATE):
    return cluster.sbatch(script, "-p", "urgent")


def cpu_ms(pids):
    tasks = [task for pid in pids for task in Path(f"/proc/{pid}/task").iterdir()]
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e6


def share_of(first, second):
    """The part that `first` gets of the next second of CPU time that the two use."""
    before = cpu_ms(first), cpu_ms(second)
    wait_until(lambda: cpu_ms(first + second) > sum(before) + 1000, "a second of CPU time")
    ours, theirs = cpu_ms(first) - before[0], cpu_ms(second) - before[1]
    return ours / (ours + theirs)


def cpu_settings(pids):
    """Everything that decides the processes' share of a core."""
    found = []
    for pid in pids:
        found += {os.sched_getscheduler(int(task)) for task in os.listdir(f"/proc/{pid}/task")}
        files = [Path(f"/proc/{pid}/autogroup")]
        for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
            folder = Path("/sys/fs/cgroup", *line.replace(":/", ":").split(":")[1:])
            files += [folder / name for name in ("cpu.idle", "cpu.shares", "cpu.weight")]
        found += [file.read_text() for file in files if file.exists()]
    return found


@pytest.fixture(params=["cgroup", "SCHED_IDLE"])
def lowerer(request, stopped):
    """One core, on a node that lowers in the given way."""
    if request.param == "cgroup":
        need(request.getfixturevalue("core"), "cpu_weight")
        return stopped
    unseen = "unshare", "-m", "sh", "-ec", 'mount -t tmpfs -r none /sys/fs/cgroup; exec "$@"', "-"
    if stopped.run(*unseen, "true").returncode != 0:
        pytest.skip("hiding the cgroups from a cluster needs root")
    stopped.out(*unseen, "berth", "up", "--cpus", 1)
    assert "lowering by SCHED_IDLE" in stopped.out("berth", "status")
    return stopped


def test_a_lowered_swarm_gives_up_the_core_and_is_restored(lowerer):
    configure(lowerer, "L")
    lowerer.sbatch(SWARM)
    victim = lowerer.wait_lines("victim", 2)
    before = cpu_settings(victim)
    urgent(lowerer, SPIN)
    assert share_of(lowerer.wait_lines("urgent", 1), victim) >= 0.95
    (lowerer.work / "go").touch()
    wait_until(lambda: cpu_settings(victim) == before, "the victim to be restored")


def test_sharing_gives_each_job_half(core):
    need(core, "cpu_weight")
    configure(core, "H")
    core.sbatch(SWARM)
    victim = core.wait_lines("victim", 2)
    urgent(core, SPIN)
    assert 0.4 < share_of(core.wait_lines("urgent", 1), victim) < 0.6


def test_suspension_stops_every_process(any_node):
    victim = any_node.sbatch(SWARM)
    pids = any_node.wait_lines("victim", 2)
    any_node.out("scontrol", "suspend", victim)
    wait_until(lambda: (before := cpu_ms(pids)) and any_node.status() and cpu_ms(pids) == before)
    before = cpu_ms(pids)
    any_node.out("qsig", "-s", "CONT", victim)
    any_node.finish(any_node.sbatch("sleep 0.3"))
    assert cpu_ms(pids) < before + 30
    any_node.out("scontrol", "resume", victim)
    before = [cpu_ms([pid]) for pid in pids]
    wait_until(lambda: all(cpu_ms([pid]) > ms + 20 for pid, ms in zip(pids, before, strict=True)))


def test_walltime_does_not_run_out_during_a_suspension(node):
    number = node.qsub(f"cd $PBS_O_WORKDIR; echo >began; {GATE}", "-l", "walltime=3")
    node.wait_file("began")
    node.out("qsig", "-s", "suspend", number)
    assert ending(node, node.qsub("sleep 300", "-l", "walltime=3"))[0] == "timeout"
    (node.work / "go").touch()
    node.out("qsig", "-s", "resume", number)
    assert ending(node, number) == ("completed", 0, 0)


def test_a_suspended_job_hears_its_term(any_node):
    number = any_node.sbatch(f"trap 'echo >heard; exit 3' TERM; echo >began; {GATE}")
    any_node.wait_file("began")
    any_node.out("scontrol", "suspend", number)
    any_node.out("scancel", number)
    assert ending(any_node, number) == ("cancelled", 3, 0)


def test_a_suspended_job_whose_shepherd_is_killed_leaves_nothing(any_node):
    number = any_node.sbatch(SWARM, "--no-requeue")
    pids = [int(pid) for pid in any_node.wait_lines("victim", 2)]
    any_node.out("scontrol", "suspend", number)
    any_node.kill(parent_of(wait_until(lambda: any_node.job(number)["run"].get("pid"))))
    assert ending(any_node, number)[0] == "node_failed"
    assert not any(map(is_alive, pids))


def test_the_notice_comes_before_the_signal_which_spares_other_processes(core):
    configure(core, "H")
    script = f"""cd $PBS_O_WORKDIR
        sleep 300 & echo "$! $BERTH_NOTICE" >began
        trap 'cat $BERTH_NOTICE >heard' USR2; echo >ready
        {IDLE}"""
    core.qsub(script, "-W", "preempt_signal=USR2")
    core.wait_file("ready")
    child, notice = core.wait_file("began").split()
    assert not Path(notice).exists()
    other = urgent(core)
    assert core.wait_lines("heard", 4) == [
        "cause=preemption",
        "method=share",
        f"job={other}",
        "deadline=0",
    ]
    (core.work / "go").touch()
    wait_until(lambda: not Path(notice).exists(), "the notice to be withdrawn")
    assert is_alive(int(child))


def test_a_requeued_job_is_warned_and_knows_its_restart_count(core):
    configure(core, "R")
    script = f"""trap '. $BERTH_NOTICE; echo $method $((deadline > 0)) >heard' USR1
        echo $BERTH_RESTART_COUNT >>runs; {IDLE}"""
    core.sbatch(script, "--signal=B:USR1", "-o", "out", "--open-mode=append")
    core.wait_file("runs")
    urgent(core, "true")
    assert core.wait_lines("runs", 2) == ["0", "1"]
    assert core.wait_file("heard") == "requeue 1\n"
    assert "DUE TO PREEMPTION ***" in (core.work / "out").read_text()


def test_a_job_that_asked_for_no_memory_counts_at_what_it_holds(stopped):
    stopped.up("--cpus", 1, "--mem", "200mb")
    configure(stopped, "SR")
    hold = "import time; x = b'x' * (120 << 20); print(flush=True); time.sleep(120)"
    victim = stopped.sbatch(f'exec /usr/bin/python3 -c "{hold}" >began')
    stopped.wait_file("began")
    parts = lambda: stopped.job(victim)["run"]["parts"]  # noqa: E731
    wait_until(lambda: parts()[0]["usage"].get("peak_mem", 0) > 120 << 20, "the measurement")
    stopped.finish(stopped.sbatch("true", "-p", "urgent", "--mem=150"))
    assert stopped.job(victim)["earlier_runs"][0]["outcome"] == "preempted"


def set_action(cluster, text):
    action = cluster.work / "action"
    action.write_text(f"#!/bin/sh\n{text}\n")
    action.chmod(0o755)
    configure(cluster, "CR", f"set sched checkpoint_action = {action}")


def saved_states(cluster):
    return list(cluster.home.glob("checkpoints/*"))


def test_an_action_saves_a_job_as_its_owner_and_restarts_it(core, users):
    set_action(
        core,
        """echo "$(id -u) $BERTH_JOB_ID $BERTH_JOB_PID" >state
        printf '#!/bin/sh\\nexport STATE="$(cat $BERTH_RESTART_DIR/state)"; exec "$@"' >restart
        chmod +x restart; kill -KILL $BERTH_JOB_PID; sleep 0.1""",
    )
    number = core.sbatch(f'echo "$$ $STATE" >>runs; {IDLE}', "-o", "out", user=users[0])
    first = core.wait_file("runs").strip()
    urgent(core, "true")
    uid = pwd.getpwnam(users[0]).pw_uid
    assert core.wait_lines("runs", 2)[1].split()[1:] == [str(uid), str(number), first]
    (core.work / "end").touch()
    assert ending(core, number) == ("completed", 0, 0)
    assert not saved_states(core)


def test_a_failed_action_says_why_and_spoils_no_earlier_state(core):
    set_action(core, 'echo $BERTH_RESTART_COUNT >state; [ -z "$BERTH_RESTART_DIR" ] || ! echo full')
    number = core.sbatch(f'echo "$(cat $BERTH_RESTART_DIR/state)" >>runs; {IDLE}')
    for runs in 1, 2:
        core.wait_lines("runs", runs)
        urgent(core, "true")
    assert core.wait_lines("runs", 3) == ["", "0", "0"]
    assert any("full; " in str(item) for item in core.job(number)["incidents"])


def test_a_job_that_exits_after_saving_itself_goes_on_from_there(core):
    configure(core, "C", "set sched checkpoint_action = signal")
    script = f"""cd $BERTH_RESTART_DIR && read -r count <count; cd $SLURM_SUBMIT_DIR
        trap 'cd $BERTH_CHECKPOINT_DIR; echo $((count + 7)) >count; touch done; exit' USR1
        echo $((count)) >>runs; {IDLE}"""
    core.sbatch(script)
    for runs in 1, 2:
        core.wait_lines("runs", runs)
        urgent(core, "true")
    assert core.wait_lines("runs", 3) == ["0", "7", "14"]


def test_the_state_of_a_job_that_is_deleted_while_it_waits_is_removed(core):
    set_action(core, "touch state")
    number = core.sbatch(f"echo >began; {IDLE}")
    core.wait_file("began")
    core.wait_state(urgent(core), "running")
    assert saved_states(core)
    core.out("scancel", number)
    wait_until(lambda: not saved_states(core), "the state to be removed")


def test_a_hung_action_ends_with_its_job_s_shepherd(core):
    set_action(core, "echo $$ >$SLURM_SUBMIT_DIR/action.pid; exec sleep 300")
    core.sbatch(f"echo $$ >began; {IDLE}")
    shepherd = parent_of(int(core.wait_file("began")))
    other = urgent(core, "true")
    action = int(core.wait_file("action.pid"))
    os.kill(shepherd, signal.SIGKILL)
    core.finish(other)
    assert not is_alive(action)


def test_a_task_s_output_returns_without_a_file(node, users):
    node.qmgr(f"set server operators = {users[0]}@*")
    command = "seq 100000; printf 'a\\0b\\n' >/dev/stderr"
    text = node.out("berth", "each", "--", "sh", "-c", command, user=users[0])
    assert "100000\n" in text
    assert "a?b" in text
    assert " 80000\n" not in text
    assert not list(node.work.iterdir())
