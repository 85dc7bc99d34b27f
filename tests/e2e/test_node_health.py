"""The site's health check, starts that fail by a node's fault, and clocks that are set."""

import time
from pathlib import Path

import pytest
from cluster import IS_SANITIZED, is_alive, wait_until
from jobs import GATE
from preempt import add_hook, configure, running, urgent

# It does as the file named after its node says.
CHECK = """#!/bin/sh
cd {work}
echo >>$SLURMD_NODENAME.checks
[ ! -e $SLURMD_NODENAME.sh ] || . ./$SLURMD_NODENAME.sh
"""


def install_check(cluster, interval):
    path = cluster.work / "check"
    path.write_text(CHECK.format(work=cluster.work))
    path.chmod(0o755)
    cluster.qmgr(f"set server HealthCheckProgram={path}, HealthCheckInterval={interval}")
    return path


def wait_listing(cluster, expected):
    wait_until(lambda: cluster.out("pbsnodes", "-l").split() == expected.split(), expected)


def test_a_failing_check_drains_until_it_passes_but_an_admins_drain_stays(stopped):
    cluster = stopped
    cluster.up("--nodes", 2, "--cpus", 1)
    assert "full path" in cluster.run("qmgr", "-c", "set server HealthCheckProgram=nhc").stderr
    for name in "node1", "node2":
        (cluster.work / f"{name}.sh").write_text("printf 'disk\\033 full\\n' >&2; exit 3")
    path = install_check(cluster, 1)
    config = [line.split() for line in cluster.out("scontrol", "show", "config").splitlines()]
    assert ["HealthCheckProgram", "=", str(path)] in config
    assert ["HealthCheckInterval", "=", "1", "sec"] in config

    reason = "disk\\x1b full (check exited with 3)"
    drained = f"offline drained by the health check: {reason}"
    wait_listing(cluster, f"node1 {drained} node2 {drained}")
    assert cluster.out("sinfo", "-hR", "-n", "node1", "-o", "%u|%E") == f"health|{reason}\n"
    number = cluster.sbatch("true", "-o", "/dev/null")
    cluster.out("scontrol", "update", "node=node1", "state=drain", "reason=ticket 7")
    for name in "node1", "node2":
        (cluster.work / f"{name}.sh").unlink()
    assert cluster.finish(number)["run"]["parts"][0]["node"] == "node2"
    checks = cluster.work / "node1.checks"
    enough = checks.stat().st_size + 2
    wait_until(lambda: checks.stat().st_size >= enough, "node1 to pass")
    wait_listing(cluster, "node1 offline ticket 7")


def test_a_new_agent_waits_for_its_check_and_one_that_hangs_fails(node):
    install_check(node, 0)
    node.wait_file("node1.checks")
    (node.work / "node1.sh").write_text(GATE)
    node.kill(node.agent_pid("node1"))
    node.up()
    number = node.sbatch("true", "-o", "/dev/null")
    wait_listing(node, "node1 down Awaiting health check")
    assert node.job(number)["state"] == "pending"
    (node.work / "go").touch()
    node.finish(number)

    (node.work / "node1.sh").write_text("echo $$ >pid; exec sleep 300")
    node.qmgr("set server HealthCheckTimeout=1")
    node.out("pbsnodes", "-o", "node1")
    node.out("pbsnodes", "-r", "node1")
    wait_listing(node, "node1 offline drained by the health check: check hung for 1 s")
    wait_until(lambda: not is_alive(int(node.wait_file("pid"))), "the check to be killed")


def test_a_gpu_whose_device_has_gone_drains_its_node(node):
    device = node.work / "gpu0"
    device.touch()
    node.qmgr(f'set server node_timeout=2\nset node node1 gpus="File={device}"')
    device.unlink()
    drained = "drained by the hardware check: Missing GPU"
    wait_until(lambda: drained in node.out("pbsnodes", "-l"), "the drain")
    device.touch()
    wait_listing(node, "")


def test_jobs_go_round_a_node_that_cannot_start_them(stopped):
    cluster = stopped
    cluster.up("--nodes", 3, "--cpus", 1)
    parts = cluster.home / "nodes/node1/parts"
    parts.rmdir()
    parts.touch()
    add_hook(cluster, "execjob_begin", "if pbs.get_local_nodename() == 'node2': e.reject('no')")
    for _ in range(3):
        job = cluster.finish(cluster.sbatch("true", "-o", "/dev/null"))
        tried = [run["parts"][0]["node"] for run in [*job["earlier_runs"], job["run"]]]
        assert (tried, job["run"]["outcome"]) == (["node1", "node2", "node3"], "completed")
    listing = cluster.out("pbsnodes", "-l")
    assert listing.split()[:2] == ["node1", "offline"] and "node2" not in listing
    assert "drained by the launch check: Launch failures:" in listing
    parts.unlink()
    parts.mkdir()


class Date:
    """The date of the processes that are started with `env`. Their steady clocks stay true."""

    def __init__(self, path, ahead):
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
        if not library:
            pytest.skip("setting a process's date needs libfaketime")
        self.path = path
        self.env = {
            "LD_PRELOAD": str(library),
            "FAKETIME_TIMESTAMP_FILE": str(path),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
        }
        self.set(ahead)

    def set(self, ahead):
        draft = self.path.with_suffix(".new")
        draft.write_text(f"{ahead:+d}\n")
        draft.replace(self.path)


def restart(cluster, pid, date):
    """Only that daemon gets the date."""
    cluster.kill(pid)
    cluster.out("berth", "up", env=date.env)


def test_dates_that_differ_and_jump_change_no_walltime_or_grace(node):
    if IS_SANITIZED:
        pytest.skip("libfaketime cannot be loaded beside the sanitizer")
    of_server, of_node = Date(node.work / "server", -40000), Date(node.work / "node", 90000)
    configure(node, "R", "set queue workq preempt_grace=600")
    restart(node, node.agent_pid("node1"), of_node)
    assert "s ahead of the server's" in node.run("berth", "doctor").stdout
    before = time.monotonic()
    low = running(node, "low", "-c", 4, "-t", 10, prelude='echo "$BERTH_NOTICE" >notice')
    after = time.monotonic()
    rush = urgent(node, "-c", 4).waits("preempting")
    notice = Path(node.wait_file("notice").strip())
    wait_until(notice.exists, "the notice")
    deadline = int(notice.read_text().rpartition("deadline=")[2])
    assert 500 < deadline - (time.time() + 90000) < 605

    restart(node, node.server_pid(), of_server)
    for ahead in 70000, -90000:
        of_node.set(-ahead)
        of_server.set(ahead)
        wait_until(lambda s=ahead: abs(low.record["run"]["started"] - time.time() - s) < 100)
        run = low.record["run"]
        assert run["number"] == 1 and 600 <= run["yielding"]["deadline"] - run["started"] < 700
    node.out("scancel", rush.id)
    wait_until(lambda: not notice.exists(), "the notice to be withdrawn")
    least = time.monotonic() - after
    run = low.finish()["run"]
    assert (run["outcome"], run["number"]) == ("completed", 1)
    assert int(least) <= run["ended"] - run["started"] <= time.monotonic() - before
