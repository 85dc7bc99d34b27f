"""The server or the agents are killed at every step of each method."""

import contextlib
import os
import signal

import pytest
from cluster import is_alive, wait_until
from jobs import need
from preempt import SLOW_TO_END, Counter, configure, is_lowered, running, urgent

NODES = "node1", "node2"


class Crasher:
    def __init__(self, cluster, target):
        self.cluster, self.target = cluster, target

    def agents(self):
        return [self.cluster.agent_pid(node) for node in NODES]

    def kill(self):
        self.cluster.kill(
            *([self.cluster.server_pid()] if self.target == "server" else self.agents())
        )

    def crash(self):
        with self.away():
            pass

    @contextlib.contextmanager
    def away(self):
        self.kill()
        yield
        self.cluster.up()

    @contextlib.contextmanager
    def before_the_nodes_hear(self):
        """What the body has the server order is stored, and still unread, at the crash."""
        agents = self.agents()
        for pid in agents:
            os.kill(pid, signal.SIGSTOP)
        try:
            yield
            self.kill()
        finally:
            for pid in filter(is_alive, agents):
                os.kill(pid, signal.SIGCONT)
        self.cluster.up()


@pytest.fixture(params=["server", "agents"])
def crasher(request, stopped):
    stopped.up("--nodes", len(NODES), "--cpus", 2, "--mem", "8gb")
    return Crasher(stopped, request.param)


def assert_nothing_is_left(cluster, *jobs):
    for job in jobs:
        assert job.finish()["run"]["outcome"] == "completed"
    assert [(node["tenants"], node["used_cpus"]) for node in cluster.status()["nodes"]] == [
        ([], 0)
    ] * len(NODES)


@pytest.mark.parametrize("order", ["H", "L", "S"])
def test_no_job_stays_restrained(crasher, order):
    cluster = crasher.cluster
    if order == "L":
        need(cluster, "lower")
    configure(cluster, order)
    victim = running(cluster, "victim", "-n4")
    bystander = Counter(cluster, "bystander", "-n4")
    with crasher.before_the_nodes_hear():
        job = urgent(cluster, "-n4")
    job.started()
    crasher.crash()
    assert is_lowered(victim.pid) == (order == "L")
    if order == "S":
        assert victim.stands_still(job)
    with crasher.away():
        job.touch("go")
        wait_until(lambda: not is_alive(job.pid))
    wait_until(lambda: victim.is_restored() and not is_lowered(victim.pid))
    victim.count_on()

    second = urgent(cluster, "-n4", name="second").started()
    with crasher.before_the_nodes_hear():
        cluster.out("qdel", "-W", "force", second.id)
    wait_until(lambda: victim.is_restored() and not is_lowered(victim.pid))
    victim.count_on()
    assert not is_alive(second.pid) and not bystander.lines("runs")
    assert_nothing_is_left(cluster, victim, bystander)
    assert [len(one.lines("runs")) for one in (victim, job, second, bystander)] == [1] * 4


@pytest.mark.parametrize("order", ["G", "C", "R", "D"])
def test_an_eviction_is_carried_through_once(crasher, order):
    cluster = crasher.cluster
    configure(cluster, order, "set sched checkpoint_action = signal")
    cluster.qmgr("set queue workq preempt_grace = 100, kill_delay = 100")
    noticed = """echo >"$name.noticed"; await "$name.obey";"""
    obey = {"G": "exit 0", "C": "save"}.get(order, "exit 1")
    prelude = f"{SLOW_TO_END}\ntrap '{noticed} {obey}' USR1"
    victim = running(cluster, "victim", "-n4", "-t5", "--signal=B:USR1@1", prelude=prelude)
    victim.count_on()
    first_pid = victim.pid
    bystander = Counter(cluster, "bystander", "-n4")
    with crasher.before_the_nodes_hear():
        job = urgent(cluster, "-n4").waits("preempting")
    cluster.wait_file("victim.noticed")
    crasher.crash()
    job.waits("preempting")
    if order == "C":
        with crasher.away():
            victim.touch("obey")
        cluster.wait_file("victim.term")
        crasher.crash()
        job.waits("preempting")
    with crasher.away():
        victim.touch("obey")
        victim.touch("die")
        wait_until(lambda: not is_alive(first_pid))
    job.started()
    crasher.crash()
    job.count_on()
    assert len(victim.lines("runs")) == 1 and not bystander.lines("runs")
    job.finish()
    if order in "CR":
        count = int(victim.started(2).lines("runs")[1].split()[1])
        assert (count > 0) == (order == "C")
    outcome = "preempted" if order == "D" else "completed"
    assert victim.finish()["run"]["outcome"] == outcome
    assert_nothing_is_left(cluster, job, bystander)
    assert len(job.lines("runs")) == len(bystander.lines("runs")) == 1


@pytest.mark.parametrize("order", ["R", "D"])
def test_the_claim_outlasts_a_crash_while_the_victim_ends(crasher, order):
    cluster = crasher.cluster
    configure(cluster, order, "set queue workq kill_delay = 100")
    victim = running(cluster, "victim", "-n2", "-w", "node1", prelude=SLOW_TO_END)
    with crasher.before_the_nodes_hear():
        job = urgent(cluster, "-n4").waits("preempting")
    cluster.wait_file("victim.term")
    crasher.crash()
    small = Counter(cluster, "small", "-t1")
    job.waits("preempting")
    assert small.record["state"] == "pending"
    victim.touch("die")
    job.started()
    victim.touch("go")
    assert_nothing_is_left(cluster, job, small, *[victim] * (order == "R"))
