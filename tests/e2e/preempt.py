"""What the tests of preemption share: jobs that count while they run, and ways to watch them."""

import json
import os
from pathlib import Path

from cluster import is_alive, wait_until

# It counts in NAME.ticks, without forking, until NAME.go exists, or for at most two minutes.
COUNTER = """name=$SLURM_JOB_NAME
exec 9<> <(:)
await() {{ for ((i = 0; i < 4000; i++)); do [ -e "$1" ] && break; read -rt 0.03 -u 9; done; }}
save() {{ echo "$count" >"$BERTH_CHECKPOINT_DIR/count" && : >"$BERTH_CHECKPOINT_DIR/done"; }}
count=0
[ -z "$BERTH_RESTART_DIR" ] || read -r count <"$BERTH_RESTART_DIR/count"
{prelude}
echo "$$ $count" >>"$name.runs"
while [ ! -e "$name.go" ] && ((++count < 4000)); do
    echo "$count" >>"$name.ticks"
    read -rt 0.03 -u 9
done
exit 0
"""
SAVES = "trap save USR1"
# After TERM it lingers until NAME.die exists.
SLOW_TO_END = """trap 'echo >"$name.term"; await "$name.die"; exit 143' TERM"""


def configure(cluster, order, *statements):
    """Adds the express queue `urgent`."""
    create = "create queue urgent queue_type=execution, priority=200, enabled=true, started=true"
    cluster.qmgr("\n".join([create, f'set sched preempt_order = "{order}"', *statements]))


def add_hook(cluster, event, text):
    (cluster.work / "hook.py").write_text(f"import os, time, pbs\ne = pbs.event()\n{text}\n")
    cluster.qmgr(f"create hook {event} event={event}")
    cluster.qmgr(f"import hook {event} application/x-python default hook.py")


def why(cluster, number):
    return json.loads(cluster.out("berth", "why", "--json", number))


def pbs(cluster, number):
    listing = json.loads(cluster.out("qstat", "-fx", "-F", "json", number))
    return next(iter(listing["Jobs"].values()))


def is_lowered(pid):
    if os.sched_getscheduler(pid) == os.SCHED_IDLE:
        return True
    for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
        _, controllers, path = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        folder = Path("/sys/fs/cgroup", controllers, path.lstrip("/"))
        for name, least in ("cpu.idle", "1"), ("cpu.shares", "2"), ("cpu.weight", "1"):
            if (folder / name).exists() and (folder / name).read_text().strip() == least:
                return True
    return False


class Counter:
    """A job that runs until it is let go."""

    def __init__(self, cluster, name, *options, prelude="", **how):
        self.cluster, self.name = cluster, name
        script = COUNTER.format(prelude=prelude)
        self.id = cluster.sbatch(script, "-J", name, "-o", f"{name}.out", *options, **how)

    def lines(self, kind):
        path = self.cluster.work / f"{self.name}.{kind}"
        return path.read_text().split("\n")[:-1] if path.exists() else []

    def touch(self, kind):
        (self.cluster.work / f"{self.name}.{kind}").touch()

    def started(self, runs=1):
        wait_until(lambda: len(self.lines("runs")) >= runs, f"run {runs} of {self.name}")
        return self

    @property
    def pid(self):
        return int(self.lines("runs")[-1].split()[0])

    @property
    def record(self):
        return self.cluster.job(self.id)

    def history(self):
        return [(item["kind"], item["method"]) for item in self.record["incidents"]]

    def count_on(self, ticks=3):
        goal = len(self.lines("ticks")) + ticks
        wait_until(lambda: len(self.lines("ticks")) >= goal, f"{self.name} to count on")

    def stands_still(self, clock):
        """Whether it makes no progress while another job does."""
        before = self.lines("ticks")
        clock.count_on(5)
        return is_alive(self.pid) and self.lines("ticks") == before

    def is_untouched(self):
        job = self.record
        return job["state"] == "running" and job["run"]["number"] == 1 and not job["incidents"]

    def waits(self, reason):
        wait_until(lambda: self.record["reason"] == reason, f"{self.name} to wait: {reason}")
        assert not self.lines("runs")
        return self

    def is_restored(self):
        return self.record["run"]["yielding"]["restraint"] == "none"

    def finish(self):
        self.touch("go")
        return self.cluster.finish(self.id)


def running(cluster, name, *options, **how):
    return Counter(cluster, name, *options, **how).started()


def urgent(cluster, *options, name="urgent", **how):
    return Counter(cluster, name, "-p", "urgent", *options, **how)
