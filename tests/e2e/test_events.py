"""The commands that save scripts from polling: berth wait, events and logs."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import pytest
from cluster import PATIENCE, is_alive, wait_until
from conftest import temporary_cluster

# Prints a line, and then waits for a file of the job's name.
PAUSE = 'echo one; for i in {1..3000}; do [ -e "$SLURM_JOB_NAME" ] && break; sleep 0.02; done'


@pytest.fixture(scope="module")
def site(programs):
    with temporary_cluster(programs) as cluster:
        cluster.up("--nodes", 2, "--cpus", 2)
        cluster.qmgr("set server unshared_nodes=node2")
        yield cluster


@contextmanager
def started(cluster, *command, **how):
    with cluster.start("timeout", PATIENCE, "berth", *command, **how) as process:
        try:
            yield process
        finally:
            process.terminate()


def test_wait_says_how_each_ended(site):
    good, bad = site.sbatch("true"), site.sbatch("exit 3")
    assert site.out("berth", "wait", good) == f"{good} completed\n"
    result = site.run("berth", "wait", bad, good)
    assert (result.returncode, result.stdout) == (1, f"{bad} failed, exit 3\n{good} completed\n")
    [told] = json.loads(site.run("berth", "wait", "--json", bad).stdout)["jobs"]
    assert (told["id"], told["outcome"], told["exit_code"]) == (bad, "failed", 3)
    held = site.sbatch("true", "--hold")
    unknown = site.run("berth", "wait", held, 9999)
    assert unknown.returncode == 2 and "no job 9999" in unknown.stderr
    assert site.run("berth", "wait", "--timeout", "1s", held).returncode == 124
    site.out("scancel", held)


def test_wait_for_tasks_that_are_not_yet_jobs(site):
    script = f"[ $SLURM_ARRAY_TASK_ID = 2 ] || {{ {PAUSE}; }}"
    array = site.sbatch(script, "--array=2-4%1", "--hold", "-J", "tasks")
    with started(site, "wait", f"{array}_2", f"{array}_4") as waiter:
        site.out("scontrol", "release", array)
        assert waiter.stdout.readline() == f"{array}_2 completed\n"
        site.out("scancel", f"{array}_4")
        assert waiter.stdout.read() == f"{array}_4 cancelled\n" and waiter.wait() == 1
    site.out("scancel", array)


def test_events_and_a_wait_outlast_a_restart(site):
    job = site.sbatch("true", "--hold")
    with (
        started(site, "events", "--follow", "--json", "--after", 0, job) as follower,
        started(site, "wait", job) as waiter,
    ):
        assert json.loads(follower.stdout.readline())["kind"] == "job_queued"
        site.kill(site.server_pid())
        site.up()
        site.out("scontrol", "release", job)
        events = [json.loads(follower.stdout.readline()) for _ in range(4)]
        assert waiter.wait() == 0
    kinds = [event["kind"] for event in events]
    assert kinds == ["missed", "job_released", "job_started", "job_finished"]
    [line] = site.out("berth", "events", "--after", events[2]["id"], job).splitlines()
    assert line.startswith(f"{events[3]['id']} ") and line.endswith("completed, exit 0")


@pytest.mark.parametrize("node", ["node1", "node2"])
def test_logs_follow_a_job_from_before_it_starts(site, node):
    """node2 spools its output, so that only a step can read it before the job ends."""
    script = f"{PAUSE}; echo aside >&2; seq 20000; printf last"
    files = "-o", f"{node}.out", "-e", f"{node}.err"
    (site.work / f"{node}.out").write_text("an older job's\n")
    job = site.sbatch(script, "--hold", "-J", node, "-w", node, *files)
    assert "no output yet" in site.run("berth", "logs", job).stderr
    with started(site, "logs", "-f", job) as follower:
        site.out("scontrol", "release", job)
        assert follower.stdout.readline() == "one\n"
        assert site.out("berth", "logs", job) == "one\n"
        assert ("berth-logs" in site.out("squeue", "-s", "-o", "%j")) == (node == "node2")
        (site.work / node).touch()
        assert follower.stdout.read() == "".join(f"{i + 1}\n" for i in range(20000)) + "last"
        assert follower.wait() == 0 and not follower.stderr.read()
    assert json.loads(site.out("berth", "logs", "--error", "--json", job))["line"] == "aside"
    (site.work / f"{node}.out").unlink()
    missing = site.run("berth", "logs", job)
    assert missing.returncode == 1 and f"it is on {node}" in missing.stderr


@pytest.mark.parametrize("node", ["node1", "node2"])
def test_logs_follow_a_job_through_a_requeue(site, node):
    script = f'echo "run $SLURM_RESTART_COUNT"; [ -n "$SLURM_RESTART_COUNT" ] || {{ {PAUSE}; }}'
    job = site.sbatch(script, "-w", node, "--requeue", "--open-mode=append")
    with started(site, "logs", "-f", job) as follower:
        assert follower.stdout.readline() + follower.stdout.readline() == "run \none\n"
        site.out("scontrol", "requeue", job)
        rest = follower.stdout.read()
    assert "run \none\n" + rest == (site.work / f"slurm-{job}.out").read_text()
    assert rest.endswith("run 1\n")


def test_logs_outlast_a_server_that_is_stopped_cleanly(site):
    job = site.sbatch(f"{PAUSE}; echo two", "-J", "stop", "-w", "node1")
    with started(site, "logs", "-f", job) as follower:
        assert follower.stdout.readline() == "one\n"
        server = site.server_pid()
        os.kill(server, signal.SIGTERM)
        wait_until(lambda: not is_alive(server))
        try:
            assert site.run("berth", "events", "--follow").returncode == 1
            with pytest.raises(subprocess.TimeoutExpired):
                follower.wait(timeout=1)
        finally:
            site.up()
            (site.work / "stop").touch()
        assert (follower.stdout.read(), follower.wait()) == ("two\n", 0)


def test_logs_follow_a_job_that_ends_at_once(site):
    for _ in range(3):
        job = site.sbatch("echo brief", "-w", "node2")
        assert site.out("berth", "logs", "-f", job) == "brief\n"


def test_logs_are_no_way_round_permissions(site, users):
    owner, other = users
    job = site.sbatch(PAUSE, "-w", "node2", "-J", "private", user=owner)
    with started(site, "logs", "-f", job, user=owner) as follower:
        assert follower.stdout.readline() == "one\n"
        refused = site.run("berth", "logs", job, user=other)
        assert (refused.returncode, refused.stdout) == (1, "") and "node2" in refused.stderr
    site.out("scancel", job)


def test_logs_follow_a_job_on_a_host_that_shares_no_folder(net):
    head, login, n1 = (net.host(name) for name in ("head", "login", "n1"))
    head.server()
    login.agent([head], head.token(), "--login")
    hide = "unshare", "-m", "sh", "-c", f'mount -t tmpfs none {net.work}; exec "$@"', "-"
    n1.agent([head], head.token(), before=hide)
    head.wait_nodes(login, n1)
    script = "trap 'seq 20000' USR1; echo one; for i in $(seq 600); do sleep 0.1; done"
    job = login.sbatch(script, user="daemon")
    with started(login, "logs", "-f", job, user="daemon") as follower:
        assert follower.stdout.readline() == "one\n"
        head.out("scancel", "--batch", "--signal=USR1", job)
        assert [int(follower.stdout.readline()) for _ in range(20000)] == list(range(1, 20001))
        head.out("scancel", job)
        follower.stdout.read()
        assert follower.wait() == 0 and f"slurm-{job}.out on n1" in follower.stderr.read()
    assert not list(net.work.iterdir())
