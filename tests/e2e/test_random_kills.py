"""kill -9 at random, of every kind of Berth's processes, under real jobs. `make test-kills` sets
the count. The seed chooses the kinds, the pauses and the jobs, but cannot choose the timing."""

import json
import os
import random
import signal
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from cluster import is_alive, wait_until
from hooking import add_hook
from jobs import wait_forgotten

KILLS = int(os.environ.get("BERTH_TEST_KILLS", "32"))
SEED = int(os.environ.get("BERTH_TEST_SEED", "1"))
MOST_UNFINISHED = 8

# TMPDIR is named after the job and its run.
SCRIPT = (
    '#!/bin/sh\necho "$TMPDIR" >>began\n{}\necho "$TMPDIR" >>ended\nexit $((SLURM_JOB_ID % 7))\n'
)
WORK = [
    ("true", ()),
    ("sleep 0.1", ()),
    ("sleep 0.2", ("--no-requeue",)),
    ('(setsid sleep 100 &); : >"$TMPDIR/litter"; sleep 0.1', ()),
    ("srun sleep 0.1", ("-N", 2)),
]


def read(pid, name):
    return Path(f"/proc/{pid}/{name}").read_text(errors="replace")


def kind_of(cluster, pid):
    """None for a job's process, a command, or any that is not the cluster's."""
    if f"BERTH_HOME={cluster.home}" not in read(pid, "environ").split("\0"):
        return None
    name = read(pid, "comm").strip()
    parent = int(read(pid, "stat").rpartition(") ")[2].split()[1])
    parent_name = read(parent, "comm").strip() if parent else None
    if "berthd-hooks" in (name, parent_name):
        return "hook worker"
    if name == "berth-shepherd" != parent_name:  # a script has that name until its exec
        return "shepherd"
    if pid == cluster.server_pid():
        return "server"
    return "agent" if pid in map(cluster.agent_pid, ("node1", "node2")) else None


def kill_one(cluster, kind, chance):
    """The descriptor is taken before the look, so the id cannot have passed to another process."""
    pids = cluster.processes()
    random.Random(chance).shuffle(pids)
    for pid in pids:
        with suppress(OSError, ValueError), open(os.pidfd_open(pid)) as handle:
            if kind_of(cluster, pid) == kind:
                signal.pidfd_send_signal(handle.fileno(), signal.SIGKILL)
                return pid
    return None


def listing(cluster, *options):
    return json.loads(cluster.out("berth", "jobs", "--json", *options))["jobs"]


def release_held(cluster):
    """Berth holds a job that has lost five runs in a row. Returns the unfinished jobs."""
    jobs = [job for job in listing(cluster) if job["state"] != "finished"]
    for job in jobs:
        if job.get("holds"):
            cluster.run("qrls", "-h", "uos", job["id"])
    return jobs


class Submitter(threading.Thread):
    """Keeps the cluster busy. A submission fails if its hook's worker is killed."""

    def __init__(self, cluster):
        super().__init__()
        self.cluster = cluster
        self.acknowledged = {}
        self.done = threading.Event()

    def room(self):
        """The server may stay dead for longer than a command waits."""
        try:
            return MOST_UNFINISHED - len(release_held(self.cluster))
        except AssertionError as error:
            if "cannot reach the server" not in str(error):
                raise
            return 0

    def run(self):
        chance = random.Random(SEED)
        serial = 0
        while not self.done.wait(0.05):
            for _ in range(self.room()):
                work, options = chance.choice(WORK)
                name = f"j{(serial := serial + 1)}"
                words = "--parsable", "-J", name, "-o", "/dev/null", *options
                result = self.cluster.run("sbatch", *words, input=SCRIPT.format(work))
                if result.returncode == 0:
                    self.acknowledged[name] = int(result.stdout)


def storm(cluster, chance, kinds, count):
    """A daemon may stay dead while other kills follow."""
    dead = {}
    for _ in range(count):
        kind, order = chance.choice(kinds), chance.random()
        time.sleep(chance.random() * 0.1)
        victim = kill_one(cluster, kind, order)
        if not victim:
            revive(cluster, dead)
            victim = wait_until(lambda k=kind, o=order: kill_one(cluster, k, o), f"a {kind}")
        if kind in ("server", "agent"):
            dead[victim] = kind
        if chance.random() < 0.6:
            revive(cluster, dead)
    revive(cluster, dead)


def revive(cluster, dead):
    if dead:
        wait_until(lambda: not any(map(is_alive, dead)), "the daemons to die")
        cluster.up()
        dead.clear()


def runs_in(cluster, name):
    """Each (job, run) that wrote a line there, with its TMPDIR."""
    paths = [Path(line) for line in (cluster.work / name).read_text().splitlines()]
    return [(tuple(map(int, path.name.split(".")[1:3])), path) for path in paths]


def check_job(job, began, ended):
    number, run = job["id"], job["run"]
    for earlier in job.get("earlier_runs", []):
        assert earlier["outcome"] in ("node_failed", "start_failed"), job
        is_started = (number, earlier["number"]) in began
        assert not is_started or earlier["outcome"] == "node_failed", job
        assert not is_started or job.get("rerunnable", True), job
    # A run whose epilogue's worker was killed ends as failed, whatever else befell it.
    is_lost = run["outcome"] == "failed" and not run.get("has_status")
    if run["outcome"] == "node_failed" or is_lost:
        assert job.get("rerunnable") is False, job
    else:
        assert (number, run["number"]) in ended, job
        assert run.get("exit_code", 0) == number % 7, job


def test_no_job_is_lost_or_doubled_and_nothing_is_left(stopped):
    cluster, chance = stopped, random.Random(SEED)
    cluster.up("--nodes", 2, "--cpus", 3, "--mem", "8gb")
    submitter = Submitter(cluster)
    submitter.start()
    try:
        # Hooks come second, since only a node without them uses its shepherds again.
        kinds = ["server", "agent", "shepherd"]
        storm(cluster, chance, kinds, KILLS // 2)
        add_hook(cluster, "watch", "queuejob,execjob_begin,execjob_epilogue", "e.accept()")
        storm(cluster, chance, [*kinds, "hook worker", "hook worker"], KILLS - KILLS // 2)
        assert submitter.is_alive()
    finally:
        submitter.done.set()
        submitter.join()
    wait_until(lambda: not release_held(cluster), "every job to finish")

    jobs = listing(cluster, "--all")
    by_name = {job["name"]: job["id"] for job in jobs}
    assert len(by_name) == len(jobs), "a submission made two jobs"
    assert submitter.acknowledged and submitter.acknowledged.items() <= by_name.items()
    starts = runs_in(cluster, "began")
    began = Counter(run for run, _ in starts)
    assert max(began.values()) == 1, began.most_common(3)
    ended = dict(runs_in(cluster, "ended"))
    for job in jobs:
        check_job(job, began, ended)

    wait_forgotten(cluster)
    assert not [path for _, path in starts if path.exists()]
    lists = cluster.home.glob("nodes/*/cgroups")
    cgroups = [Path(line) for path in lists for line in path.read_text().splitlines()]
    wait_until(lambda: not [c for path in cgroups for c in path.glob("job.*")], "cgroups to go")
    assert not cluster.out("pbsnodes", "-l")
    lost = sum(len(job.get("earlier_runs", [])) for job in jobs)
    print(f"\n{KILLS} kills, {len(jobs)} jobs, {len(starts)} scripts started, {lost} runs requeued")
