"""The simulator against a live cluster."""

import gzip
import itertools
import random

import pytest
from traces import Job, figures, starts, swf

CPUS = 4
HOUR = 3600


def make_trace(seed):
    """Estimates are so far apart that no choice hangs on whether a job would end just in time:
    each exceeds any shorter one by more than the whole trace takes, even at its own speed."""
    draw = random.Random(seed)
    estimates = draw.sample(range(1, 15), 14)
    return [
        Job(id, 100 * id, 100 * draw.randint(1, 9) + id, draw.randint(1, CPUS), 10 * HOUR * weight)
        for id, weight in enumerate(estimates, 1)
    ]


def read_trace(path, first, count):
    """Real arrivals, runs and widths. The estimates keep their order, spread out as above."""
    with gzip.open(path, "rt") as file:
        lines = (line.split() for line in file if not line.startswith(";"))
        rows = [
            [int(field) for field in row[:9]]
            for row in itertools.islice(lines, first, first + count)
        ]
    span = rows[-1][1] - rows[0][1] + sum(row[3] for row in rows)
    by_estimate = sorted(rows, key=lambda row: row[8])
    step = (span // HOUR + 1) * HOUR
    return [
        Job(id, row[1] - rows[0][1], row[3], row[7], step * (by_estimate.index(row) + 1))
        for id, row in enumerate(rows, 1)
    ]


def running(cluster):
    return {int(id) for id in cluster.out("squeue", "-h", "-t", "R", "-o", "%i").split()}


def follow(node, policy, jobs, cpus):
    """The trace is sped up by cutting out the time between its events: each job sleeps until the
    test wakes it, so a busy machine cannot swap two of them. After each event, the jobs that run
    must be those that run in the simulator."""
    start = starts(node, "-", "--policy", policy, trace=swf(cpus, *jobs))
    assert (sorted(start, key=start.get) == sorted(start)) == (policy == "fcfs")
    ends = {start[job.id] + job.run: job for job in jobs}
    arrivals = {job.submit: job for job in jobs}
    assert len(ends | arrivals) == 2 * len(jobs), "two events share a second"

    node.qmgr(f"set sched policy = {policy}")
    for now, job in sorted((ends | arrivals).items()):
        if now in arrivals:
            script = f"for i in $(seq 6000); do [ -e end{job.id} ] && break; sleep 0.05; done"
            assert node.sbatch(script, "-c", job.procs, "-t", job.estimate // 60) == job.id
        else:
            (node.work / f"end{job.id}").touch()
            node.finish(job.id)
        assert running(node) == {j.id for j in jobs if 0 <= now - start[j.id] < j.run}, now


@pytest.mark.parametrize("policy", ["fcfs", "easy"])
def test_real_jobs_start_in_the_simulators_order(node, policy):
    follow(node, policy, make_trace(seed=1), CPUS)


@pytest.mark.parametrize("policy", ["fcfs", "easy"])
def test_part_of_a_real_trace_starts_in_the_simulators_order(stopped, shared, policy):
    """In this stretch most jobs wait, and no two events share a second."""
    stopped.up("--cpus", 100)
    trace = shared / "data/traces/KTH-SP2-1996-2.1-cln.swf.gz"
    follow(stopped, policy, read_trace(trace, first=4400, count=30), 100)


def test_history_is_replayed_under_changes(cluster):
    cluster.qmgr("create resource seats type=long, flag=q")
    cluster.qmgr("set server resources_available.seats = 1")
    assert "nothing to replay" in cluster.run("berth", "sim", "--history").stderr
    cluster.qmgr("set server scheduling = false")
    request = "-l", "select=2:ncpus=4", "-l", "seats=1", "-l", "walltime=600"
    first, second, cancelled = (cluster.qsub("true", *request) for _ in range(3))
    cluster.out("qdel", cancelled)
    cluster.qmgr("set server scheduling = true")
    cluster.finish(second)
    # How the cluster stands today does not matter.
    cluster.qmgr("set queue workq started = false")
    cluster.out("pbsnodes", "-o", "node1")
    cluster.qmgr("set server health_check_program = /bin/true")

    more = "--set", "server resources_available.seats=2"
    result = figures(cluster, "--history", "--since", "1:00:00", *more)
    assert (result["jobs"], result["skipped"], result["procs"]) == (2, 1, 16)
    assert result["actual"]["jobs"] == result["unchanged"]["jobs"] == 2
    assert result["max_wait"] == 0
    assert list(starts(cluster, "--history")) == [first, second]

    for change, procs, never_started in [
        ("server resources_available.seats=0", 16, 2),
        ("delete node node[2-4]", 4, 2),
        ("create node extra resources_available.ncpus=4", 20, 0),
    ]:
        result = figures(cluster, "--history", "--set", change)
        assert (result["procs"], result["never_started"]) == (procs, never_started)
    assert len(cluster.status()["nodes"]) == 4


def test_history_has_an_arrays_tasks(node):
    node.finish(node.sbatch("true", "--array=1-3%1"))
    result = figures(node, "--history")
    assert result["jobs"] == result["actual"]["jobs"] == 3
    assert result["max_wait"] == result["actual"]["max_wait"] == 0
