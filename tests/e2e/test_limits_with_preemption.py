"""Limits that know about preemption. Each case runs with idle nodes, where the limit is the only
obstacle, and with full ones, where jobs of an account outside the limit take every other CPU.

Those outside jobs have the lowest priority and may be preempted too, but relieve no limit."""

import json

import pytest
from cluster import wait_until
from conftest import temporary_cluster

CPUS = 8
TREE = """
Cluster - cluster:QOS=normal,scrap,low,mid,high
QOS - scrap:Priority=0:PreemptMode=requeue
QOS - low:Priority=1:PreemptMode=requeue
QOS - mid:Priority=50:PreemptMode=requeue
QOS - high:Priority=100:PreemptMode=requeue:Preempt=scrap,low,mid
Account - outside
Account - org
Parent - org
Account - pillar
Account - other
Parent - pillar
Account - p1
Account - p2
"""
LEAVES = "outside", "other", "p1", "p2"


@pytest.fixture(scope="module")
def site(programs):
    with temporary_cluster(programs) as cluster:
        cluster.up("--nodes", 2, "--cpus", CPUS // 2, "--mem", "8gb")
        (cluster.work / "tree").write_text(TREE)
        cluster.out("sacctmgr", "-i", "load", "tree")
        me = cluster.out("id", "-un").strip()
        cluster.out("sacctmgr", "-i", "add", "user", me, f"account={','.join(LEAVES)}")
        yield cluster


class Scene:
    def __init__(self, cluster, full):
        self.cluster = cluster
        self.full = full
        self.ids = []

    def limit(self, **limits):
        for account, tres in limits.items():
            self.cluster.out(
                "sacctmgr", "-i", "modify", "account", account, "set", f"GrpTRES={tres}"
            )

    def submit(self, account, qos, *options, cpus=1):
        options = "-A", account, "-q", qos, "-n", cpus, "-t", 60, "-o", "/dev/null", *options
        self.ids.append(self.cluster.sbatch("exec sleep 600", *options))
        return self.ids[-1]

    def jobs(self):
        listed = json.loads(self.cluster.out("berth", "jobs", "--json"))["jobs"]
        return {job["id"]: job for job in listed if job["state"] != "finished"}

    def running(self):
        return {number for number, job in self.jobs().items() if job["state"] == "running"}

    def run(self, account, qos, *options, cpus=1):
        job = self.submit(account, qos, *options, cpus=cpus)
        self.cluster.wait_state(job, "running")
        return job

    def fill(self, spare=0):
        """With full nodes, takes all the free CPUs but `spare`."""
        if self.full:
            idle = int(self.cluster.out("sinfo", "-h", "-o", "%C").split("/")[1])
            self.run("outside", "scrap", cpus=idle - spare)

    def victims(self, *urgent):
        """Once the urgent jobs run: those that were preempted, which must all be waiting."""
        wait_until(lambda: set(urgent) <= self.running(), "the urgent jobs to start")
        hit = {number: job for number, job in self.jobs().items() if job.get("earlier_runs")}
        for job in hit.values():
            assert [run["outcome"] for run in job["earlier_runs"]] == ["preempted"], job
            assert job["state"] == "pending", job
        return set(hit)

    def reason(self, job):
        return self.cluster.out("squeue", "-h", "-j", job, "-o", "%r").strip()

    def clear(self):
        self.cluster.run("scancel", *self.ids)
        wait_until(lambda: not self.jobs(), "the jobs to end")
        self.cluster.out("sacctmgr", "-i", "modify", "account", "org,pillar,p1", "set", "GrpTRES=")


@pytest.fixture(params=["idle", "full"])
def scene(request, site):
    made = Scene(site, request.param == "full")
    yield made
    made.clear()


def test_with_room_nobody_is_preempted(scene):
    scene.limit(org="cpu=4")
    scene.run("p2", "low", cpus=2)
    scene.fill(spare=2)
    assert scene.victims(scene.submit("p1", "high", cpus=2)) == set()


def test_an_idle_account_preempts_its_siblings(scene):
    scene.limit(pillar="cpu=2")
    low = scene.run("p2", "low", cpus=2)
    scene.fill()
    urgent = scene.submit("p1", "high", cpus=2)
    assert scene.victims(urgent) == {low}
    assert scene.reason(low) == "AssocGrpCpuLimit"
    log = "".join(path.read_text() for path in (scene.cluster.home / "accounting").iterdir())
    (line,) = (line for line in log.splitlines() if f";v;{low}." in line and "=yielded" in line)
    assert f"preempt_method=requeue preempted_for={urgent}." in line
    assert "lost_core_seconds=" in line
    states = scene.cluster.out("sacct", "-DXnP", "-j", low, "-o", "state")
    assert states.split() == ["PREEMPTED", "PENDING"]


def test_just_enough_victims_are_taken_and_from_within(scene):
    scene.limit(pillar="cpu=4")
    within = {scene.run("p2", "low") for _ in range(4)}
    scene.run("other", "low")
    scene.fill()
    victims = scene.victims(scene.submit("p1", "high", cpus=3))
    assert len(victims) == 3
    assert victims < within


def test_array_tasks_preempt_and_are_preempted(scene):
    def tasks(array):
        return scene.cluster.out("squeue", "-h", "-t", "R", "-j", array, "-o", "%A").split()

    scene.limit(pillar="cpu=3")
    low = scene.submit("p2", "low", "--array=1-3")
    before = wait_until(lambda: len(ids := tasks(low)) == 3 and ids, "the tasks")
    scene.fill()
    urgent = scene.submit("p1", "high", "--array=1-2")
    wait_until(lambda: len(tasks(urgent)) == 2, "the urgent tasks")
    assert len(scene.victims()) == 2
    assert set(tasks(low)) < set(before)
    assert len(tasks(low)) == 1


def test_low_waits_for_high(scene):
    scene.limit(pillar="cpu=2")
    high = scene.run("p1", "high", cpus=2)
    scene.fill()
    low = scene.submit("p2", "low")
    assert scene.reason(low) == "AssocGrpCpuLimit"
    assert scene.victims() == set()
    why = scene.cluster.out("berth", "why", low)
    assert all(word in why for word in ("pillar", "2", str(high))), why


def test_a_limit_two_levels_up(scene):
    scene.limit(org="cpu=2")
    cousin = scene.run("other", "low", cpus=2)
    scene.fill()
    assert scene.victims(scene.submit("p1", "high", cpus=2)) == {cousin}


@pytest.mark.parametrize("order", [("p1", "p2"), ("p2", "p1")])
def test_its_own_account_yields_when_both_are_full(scene, order):
    scene.limit(pillar="cpu=4", p1="cpu=2")
    jobs = {account: scene.run(account, "low", cpus=2) for account in order}
    scene.fill()
    assert scene.victims(scene.submit("p1", "high", cpus=2)) == {jobs["p1"]}


def test_priority_outranks_nearness(scene):
    scene.limit(pillar="cpu=4")
    sibling = scene.run("p2", "low", cpus=2)
    scene.run("p1", "mid", cpus=2)
    scene.fill()
    assert scene.victims(scene.submit("p1", "high", cpus=2)) == {sibling}


def test_one_minimal_set_relieves_two_limits_and_the_nodes(scene):
    scene.limit(org="mem=3G", pillar="cpu=2")
    has_cpus = scene.run("p2", "low", "--mem-per-cpu=128M", cpus=2)
    has_memory = scene.run("other", "low", "--mem=2G")
    scene.run("other", "low", "--mem=128M")
    scene.fill()
    urgent = scene.submit("p1", "high", "--mem-per-cpu=1G", cpus=2)
    assert scene.victims(urgent) == {has_cpus, has_memory}


def test_two_urgent_jobs_share_no_victim_and_nothing_slips_in(scene):
    scene.limit(pillar="cpu=4")
    lows = {scene.run("p2", "low", cpus=2) for _ in range(2)}
    scene.fill()
    waiting = scene.submit("p2", "low")
    scene.cluster.qmgr("set server scheduling = False")
    urgent = [scene.submit("p1", "high", cpus=2) for _ in range(2)]
    scene.cluster.qmgr("set server scheduling = True")
    assert scene.victims(*urgent) == lows
    assert not scene.jobs()[waiting]["run"].get("number")
