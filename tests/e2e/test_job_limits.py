"""What holds a job in: memory, cores, time and signals, and what is counted."""

import os
import re
import signal
from contextlib import suppress
from pathlib import Path

import pytest
from cluster import is_alive, wait_until
from jobs import ESCAPE, GATE, ending, need, node_cgroups, output

MIB = 1 << 20


def allocate(mebibytes):
    return f"/usr/bin/python3 -c 'b\"x\" * ({mebibytes} << 20)'\n"


def test_exit_codes_and_signals_are_the_scripts_own(node):
    for submit in node.qsub, node.sbatch:
        assert ending(node, submit("exit 139")) == ("failed", 139, 0)
        assert ending(node, submit("kill -USR2 $$")) == ("failed", 0, signal.SIGUSR2)


def test_a_job_over_its_memory_says_so_even_if_its_script_succeeds(node):
    need(node, "memory_limit")
    slurm = node.sbatch(f"{allocate(200)}true", "--mem=40M", "-o", "slurm")
    pbs = node.qsub(f"exec {allocate(200)}", "-l", "mem=40mb", "-e", "pbs")
    assert ending(node, slurm) == ("out_of_memory", 0, 0)
    assert ending(node, pbs) == ("out_of_memory", 0, signal.SIGKILL)
    assert "40mb" in node.job(slurm)["run"]["note"]
    assert "oom-kill" in (node.work / "slurm").read_text()
    assert "=>> PBS: job killed" in (node.work / "pbs").read_text()


def test_cpu_time_and_peak_memory_are_recorded(any_node):
    burn = "/usr/bin/python3 -c 'import time\nwhile time.process_time() < 0.3: pass'\n"
    number = any_node.sbatch(burn + allocate(60), "--mem=200M")
    assert ending(any_node, number) == ("completed", 0, 0)
    usage = any_node.job(number)["run"]["parts"][0]["usage"]
    assert usage.get("user_ms", 0) + usage.get("system_ms", 0) >= 290
    assert 60 * MIB <= usage["peak_mem"] <= 200 * MIB


def test_jobs_get_separate_cores(any_node):
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        pytest.skip("this machine has one core")
    for name in "ab":
        any_node.sbatch(f"grep Cpus_allowed_list /proc/self/status >{name}\n{GATE}")
    assert sorted(int(any_node.wait_file(name).split()[1]) for name in "ab") == cores[:2]


def test_a_job_cannot_widen_its_cpu_set(node):
    need(node, "cpu_set")
    widen = "import os; os.sched_setaffinity(0, range(1024)); print(len(os.sched_getaffinity(0)))"
    assert output(node, node.sbatch(f"#!/usr/bin/python3\n{widen}", "-o", "out")) == "1\n"


def test_cpu_weight_follows_the_number_of_cpus(node):
    need(node, "cpu_weight")
    weights = []
    for cpus in 1, 3:
        number = node.sbatch(f"echo >{cpus}\n{GATE}", "-c", cpus)
        node.wait_file(str(cpus))
        names = f"job.{number}.1/cpu.shares", f"job.{number}.1/cpu.weight"
        files = [cgroup / name for cgroup in node_cgroups(node) for name in names]
        weights += [int(file.read_text()) for file in files if file.exists()]
    assert weights == [weights[0], 3 * weights[0]]


def test_walltime_sends_term_and_then_kill(any_node):
    any_node.qmgr("set queue workq kill_delay = 1")
    script = "#!/bin/sh\ntrap 'echo TERM' TERM\nfor i in $(seq 100); do sleep 1; done\n"
    number = any_node.qsub(script, "-l", "walltime=2", "-o", "out", "-e", "err")
    assert ending(any_node, number) == ("timeout", 0, signal.SIGKILL)
    assert (any_node.work / "out").read_text() == "TERM\n"
    message = r"=>> PBS: job killed: walltime \d+ exceeded limit 2\n"
    assert re.search(message, (any_node.work / "err").read_text())


def test_walltime_can_change_while_the_job_runs(node):
    number = node.sbatch("echo >began; sleep 300", "-t", 60, "-o", "out")
    node.wait_file("began")
    node.out("qalter", "-l", "walltime=1", number)
    assert ending(node, number) == ("timeout", 0, signal.SIGTERM)
    message = rf"\*\*\* JOB {number} ON node1 CANCELLED AT [-\dT:]+ DUE TO TIME LIMIT \*\*\*\n"
    assert re.search(message, (node.work / "out").read_text())


def test_the_warning_comes_before_the_walltime_ends(node):
    script = "trap 'exit 42' USR1; sleep 300 & wait"
    assert ending(node, node.sbatch(script, "-t", 1, "--signal=B:USR1@58")) == ("failed", 42, 0)


def test_a_stop_wakes_stopped_processes_and_lets_them_finish(any_node):
    worker = "trap 'sleep 0.3; echo saved >saved; exit' TERM; echo $$ >worker; kill -STOP $$"
    number = any_node.sbatch(f"cat >worker.sh <<'END'\n{worker}\nEND\nsetsid sh worker.sh; true")
    state = Path(f"/proc/{int(any_node.wait_file('worker'))}/stat")
    wait_until(lambda: ") T " in state.read_text(), "the worker to stop")
    any_node.out("scancel", number)
    assert ending(any_node, number) == ("cancelled", 0, signal.SIGTERM)
    assert (any_node.work / "saved").exists()


def test_signals_reach_the_script_or_every_process(node):
    script = """(trap 'echo 1 >>child' USR1; trap 'echo 2 >>child; exit' USR2; echo >began
        for i in $(seq 2400); do sleep 0.05; done) &
        trap 'echo 1 >>script' USR1; trap 'echo 2 >>script' USR2; echo >trapped
        wait; wait; wait"""
    number = node.sbatch(script)
    node.wait_file("began")
    node.wait_file("trapped")
    node.out("scancel", "-b", "-s", "USR1", number)
    node.wait_file("script")
    node.out("scancel", "-f", "-s", "USR2", number)
    assert output(node, number, "script") == "1\n2\n"
    assert (node.work / "child").read_text() == "2\n"


def test_no_process_outlives_its_job(any_node):
    pid = int(output(any_node, any_node.sbatch(ESCAPE), "escaped"))
    assert not is_alive(pid)


def test_a_term_that_comes_after_a_shepherds_job_does_not_stop_its_next(cluster):
    alone = "--nodelist=node1", "--exclusive"
    first = cluster.sbatch(f"echo $PPID >shepherd\n{GATE}", *alone)
    second = cluster.sbatch("sleep 0.1", *alone)
    shepherd = int(cluster.wait_file("shepherd"))
    agent = cluster.agent_pid("node1")
    os.kill(agent, signal.SIGSTOP)
    try:
        (cluster.work / "go").touch()
        result = cluster.home / f"nodes/node1/parts/{first}.1/result"
        wait_until(lambda: result.stat().st_size, "the first job's result")
        with suppress(ProcessLookupError):  # not every host keeps spares
            os.kill(shepherd, signal.SIGTERM)
    finally:
        os.kill(agent, signal.SIGCONT)
    assert ending(cluster, second) == ("completed", 0, 0)
    assert cluster.job(second)["run"]["number"] == 1


def test_a_job_that_forks_without_pause_is_still_ended(any_node):
    hop = "echo '[ $1 -lt 20000 ] && { echo $1 >>hops; setsid sh hop $(($1 + 1)) & }' >hop\n"
    any_node.finish(any_node.sbatch(f"{hop}sh hop 0; sleep 0.2"))
    assert 0 < len((any_node.work / "hops").read_text().split()) < 20000
    for pid in any_node.processes():
        with suppress(FileNotFoundError, ProcessLookupError):  # a spare shepherd soon goes
            mark = Path(f"/proc/{pid}/cmdline").read_bytes()
            assert not mark or b"berthd" in mark or mark.startswith(b"berth-shepherd")
