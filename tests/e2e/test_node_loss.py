"""Nodes that fall silent: stopped agents on one machine, and partitions between real hosts."""

import os
import signal

from cluster import is_alive, wait_until
from preempt import Counter, configure, running, urgent

FENCE = """#!/bin/sh
echo "$1" >>{work}/fenced
cd {work}
for i in $(seq 2400); do [ -e go ] && break; sleep 0.05; done
"""


def node_of(job):
    return job.record["run"]["parts"][0]["node"]


def accounted(cluster, job):
    """The kinds of its records in the accounting log, from its first start."""
    lines = "".join(path.read_text() for path in cluster.home.glob("**/accounting/2*"))
    fields = [line.split(";") for line in lines.splitlines()]
    return "".join(f[1] for f in fields if f[2].split(".")[0] == str(job.id) and f[1] in "SRE")


def test_a_silent_node_is_fenced_and_its_run_is_killed_when_it_returns(stopped):
    cluster = stopped
    cluster.up("--nodes", 3, "--cpus", 2)
    fence = cluster.work / "fence"
    fence.write_text(FENCE.format(work=cluster.work))
    fence.chmod(0o755)
    again, once = running(cluster, "again"), running(cluster, "once", "--no-requeue")
    old = again.pid, once.pid
    agent = cluster.agent_pid("node1")
    os.kill(agent, signal.SIGSTOP)
    try:
        cluster.qmgr(f"set server node_fail_requeue=2, node_fence_program={fence}")
        assert cluster.wait_file("fenced") == "node1\n"
        assert cluster.out("sinfo", "-hR", "-o", "%n|%T|%E") == (
            "node1|down*|Not responding; being fenced\n"
        )
        assert again.is_untouched()
        (cluster.work / "go").touch()
        again.started(2)
        assert cluster.finish(once.id)["run"]["outcome"] == "node_failed"
        assert all(map(is_alive, old))
    finally:
        os.kill(agent, signal.SIGCONT)
    wait_until(lambda: not any(map(is_alive, old)), "the superseded runs to be killed")
    wait_until(lambda: not cluster.out("pbsnodes", "-l"), "node1 to be up")
    assert again.finish()["run"]["outcome"] == "completed"
    assert (accounted(cluster, again), accounted(cluster, once)) == ("SRSE", "SE")


def test_a_step_ends_with_its_job_when_a_second_node_is_lost(cluster):
    task = "echo $$ >pid.$SLURM_PROCID; exec sleep 300"
    number = cluster.sbatch(f"srun sh -c '{task}'", "-N", 2, "--no-requeue", "-o", "/dev/null")
    tasks = [int(cluster.wait_file(f"pid.{rank}")) for rank in (0, 1)]
    cluster.qmgr("set server node_fail_requeue=2")
    cluster.kill(cluster.agent_pid("node2"))
    assert cluster.finish(number)["run"]["outcome"] == "node_failed"
    assert [is_alive(pid) for pid in tasks] == [False, True]
    states = cluster.out("sacct", "-nP", "-j", number, "-o", "jobid,state").splitlines()
    assert f"{number}|NODE_FAIL" in states and f"{number}.0|RUNNING" not in states
    assert any(line.startswith(f"{number}.0|") for line in states)
    cluster.up()
    wait_until(lambda: not is_alive(tasks[1]), "the task that was left to be killed")


def test_a_partition_during_a_preemption_loses_and_doubles_no_job(net, users):
    how = {"user": users[0]}
    head = net.host("head")
    hosts = {name: net.host(name) for name in ("n1", "n2", "n3")}
    head.server()
    token = head.token()
    for host in hosts.values():
        host.agent([head], token, "--cpus", 1)
    head.wait_nodes(*hosts.values())
    configure(head, "R", "set queue workq preempt_grace=600")
    lows = [running(head, f"low{i}", **how) for i in range(3)]
    rush = urgent(head, **how).waits("preempting")
    victim = next(low for low in lows if low.history())
    lost, old = hosts[node_of(victim)], victim.pid

    net.cut(lost)
    head.qmgr("set server node_fail_requeue=2\nset queue workq preempt_grace=0")
    late = Counter(head, "late", **how)
    rush.started()
    head.wait_state(victim.id, "pending")
    assert node_of(rush) != lost.name and lost.name not in head.connected()
    victim.count_on()  # silence makes no agent end a job

    head.qmgr("unset server node_fail_requeue")
    net.heal()
    wait_until(lambda: not is_alive(old), "the superseded run to be killed")
    jobs = [*lows, rush, late]
    for job in jobs:
        job.touch("go")
    for job in jobs:
        run = job.finish()["run"]
        assert run["outcome"] == "completed"
        assert len(job.lines("runs")) == run["number"]
        assert accounted(head, job) == "SR" * (run["number"] - 1) + "SE"
    assert sorted(job.record["run"]["number"] for job in jobs) == [1, 1, 1, 2, 2]
