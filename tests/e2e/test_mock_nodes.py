"""Mock nodes: `berth up --mock-nodes`."""

import contextlib
import re
import resource
import socket
import subprocess

import pytest
from cluster import wait_until
from web_client import Web


def mock_nodes(cluster):
    return [node for node in cluster.status()["nodes"] if node["name"].startswith("mock")]


def mock_pid(cluster):
    return int((cluster.home / "mock.pid").read_text())


@pytest.fixture
def mocked(stopped):
    """mock1 to mock3, of 2 CPUs each, and no real node that takes jobs."""
    assert "and 3 mock nodes" in stopped.up("--mock-nodes", 3, "--cpus", 2, "--mem", "1gb")
    stopped.out("pbsnodes", "-o", "node1")
    return stopped


def test_a_sleep_lasts_and_nothing_is_run(mocked):
    lasting = mocked.sbatch("# a comment\nsleep 1h\n", "-N2")
    ends = {
        mocked.sbatch("sleep 0.05"): "completed",
        mocked.sbatch("touch ran; exit 3"): "completed",
        mocked.sbatch("sleep 1000\necho more"): "completed",
        mocked.qsub("sleep 1000", "-l", "walltime=1"): "timeout",
    }
    assert {job: mocked.finish(job)["run"]["outcome"] for job in ends} == ends
    assert mocked.job(lasting)["state"] == "running"
    assert not list(mocked.work.iterdir())

    step = mocked.run("srun", "--jobid", lasting, "true")
    assert step.returncode and "a mock node runs no steps" in step.stderr
    mocked.out("scancel", lasting)
    assert mocked.finish(lasting)["run"]["outcome"] == "cancelled"


@pytest.mark.parametrize("method", ["S", "C", "R"])
def test_they_yield_to_urgent_work(mocked, method):
    mocked.qmgr("create queue express queue_type=execution,enabled=true,started=true,priority=200")
    mocked.qmgr(f"set sched preempt_order={method},checkpoint_action=/bin/true")
    victim = mocked.qsub("sleep 1000", "-l", "select=3:ncpus=2")
    mocked.wait_state(victim, "running")
    mocked.finish(mocked.qsub("true", "-q", "express"))
    assert "yielded" in [each["kind"] for each in mocked.wait_state(victim, "running")["incidents"]]


def test_up_restarts_and_resizes_them(mocked):
    job = mocked.sbatch("sleep 1000")
    mocked.wait_state(job, "running")
    first = mock_pid(mocked)
    mocked.kill(mocked.server_pid())
    mocked.up()
    assert mock_pid(mocked) == first and mocked.job(job)["run"]["number"] == 1

    mocked.kill(first)
    mocked.up()
    wait_until(lambda: mocked.job(job)["run"]["number"] == 2, "a requeue, as after a reboot")

    refused = mocked.run("berth", "up", "--mock-nodes", 0)
    assert refused.returncode and "has jobs" in refused.stderr
    mocked.out("berth", "down")
    mocked.up()
    assert len(mock_nodes(mocked)) == 3
    mocked.up("--mock-nodes", 2)
    assert [node["name"] for node in mock_nodes(mocked)] == ["mock1", "mock2"]
    mocked.up("--mock-nodes", 0)
    assert not mock_nodes(mocked)


def test_too_few_descriptors_are_named(stopped):
    result = stopped.run("sh", "-c", "ulimit -n 300; berth up --mock-nodes 100")
    assert result.returncode and "ulimit -n 356" in result.stderr
    assert "mock" not in stopped.up()


@pytest.mark.skipif(resource.getrlimit(resource.RLIMIT_NOFILE)[1] < 1400, reason="too few files")
def test_listings_have_each_node_of_several_pages(stopped):
    web = Web(stopped, "--mock-nodes", 1100)
    names = [f"mock{number}" for number in range(1, 1101)] + ["node1"]
    assert [node["name"] for node in stopped.status()["nodes"]] == names
    assert [node["name"] for node in web.get("nodes?fields=name")["nodes"]] == names
    assert web.get("nodes/mock1050")["name"] == "mock1050"
    some = ["node1", "mock2", "mock1001", "mock1002", "mock2"]
    shown = stopped.run("scontrol", "-o", "show", "node", ",".join([*some, "mock0", "other"]))
    assert re.findall(r"NodeName=(\w+)", shown.stdout) == some
    assert re.findall(r"Node (\w+) not found", shown.stdout) == ["mock0", "other"]
    assert stopped.out("scontrol", "show", "node", "") == ""
    assert re.findall(r"Mom = (\w+)", stopped.out("pbsnodes", *some)) == some
    assert (
        re.findall(r"Node (\w+)", stopped.out("qmgr", "-c", f"list node {','.join(some)}")) == some
    )


def test_history_keeps_to_its_size(mocked):
    mocked.qmgr("set server job_history_size = 5")
    mocked.sbatch("true", "--array=1-20")
    wait_until(lambda: not mocked.out("squeue", "-h"))
    last = [mocked.finish(mocked.sbatch("true"))["id"] for _ in range(6)]
    assert [int(job) for job in mocked.out("sacct", "-nX", "-o", "jobid").split()] == last[1:]


def test_they_join_over_tls_and_come_back(stopped):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    quiet = {"stderr": subprocess.DEVNULL}
    with contextlib.ExitStack() as daemons:

        def start(*words):
            process = daemons.enter_context(stopped.start("berthd", *words, **quiet))
            daemons.callback(process.terminate)
            return process

        server = start("server", "--listen", address)
        wait_until((stopped.home / "berth.sock").exists)
        (stopped.work / "token").write_text(stopped.out("berth", "token"))
        start("mock", "--nodes=2", "--server", address, "--token-file", "token")
        wait_until(lambda: len(mock_nodes(stopped)) == 2)
        job = stopped.sbatch("sleep 1000", "-N2")
        stopped.wait_state(job, "running")
        stopped.kill(server.pid)
        start("server", "--listen", address)
        stopped.out("scancel", job)
        assert stopped.finish(job)["run"]["outcome"] == "cancelled"
