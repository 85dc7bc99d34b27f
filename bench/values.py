#!/usr/bin/python3
"""usage: bench/values.py [turnaround] [sizes] [many]

Times large values on clusters of its own, and prints the tables of docs/values.md."""

import base64
import functools
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[1] / os.environ.get("BERTH_BENCH_BIN", "build/bin")
MB = 1 << 20
TEN = [f"v{i}" for i in range(10)]
STAMP = "echo $EPOCHREALTIME >>stamps\n"

IDLE_HOOK = "import pbs\npbs.event().accept()\n"
READING_HOOK = """import pbs, time
job = pbs.event().job
if str(job.Job_Name) == "timed":
    began = time.perf_counter()
    size = sum(len(job.Resource_List["v%d" % i] or "") for i in range(10))
    with open("{work}/hook", "w") as out:
        out.write("%f %d" % (time.perf_counter() - began, size))
"""


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("values.py: gave up waiting for the cluster")
        time.sleep(0.05)


def timed(action: Callable[[], object]) -> float:
    """In milliseconds, as all times here are."""
    began = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - began)


def random_text(size: int) -> bytes:
    return base64.b64encode(os.urandom(size))[:size]


@functools.cache
def file_list() -> bytes:
    """Such as sites put in resources."""
    lines = (
        f"/data/run7/sample{i // 50}/part{i % 50}.h5 {random.randrange(100)}\n"
        for i in range(4 * MB // 25)
    )
    return "".join(lines).encode()


def compressible_text(size: int) -> bytes:
    """Each starts differently, so that no node has it already."""
    return (random_text(32) + file_list())[:size]


def row(*cells: object) -> None:
    shown = (
        f"{cell:.{1 if cell >= 1 else 2}f}" if isinstance(cell, float) else str(cell)
        for cell in cells
    )
    print("|", " | ".join(shown), "|", flush=True)


def heading(*titles: str) -> None:
    print()
    row(*titles)
    print("|" + "---|" * len(titles))


class Cluster:
    def __init__(self, work: Path) -> None:
        self.work = work
        self.home = work / "home"
        self.env = {"BERTH_HOME": str(self.home), "PATH": f"{PROGRAMS}:/usr/bin:/bin"}

    def run(self, program: str, *words: str, text: str = "") -> str:
        command = [str(PROGRAMS / program), *words]
        return subprocess.check_output(command, input=text, env=self.env, cwd=self.work, text=True)

    def qmgr(self, *lines: str) -> None:
        self.run("qmgr", "-a", text="\n".join(lines))

    def define(self, names: list[str]) -> None:
        self.qmgr(*(f"create resource {name} type=string,flag=m" for name in names))

    def flag(self, names: list[str], on: bool) -> None:
        self.qmgr(f"set resource {','.join(names)} flag {'+=' if on else '-='} m")

    def end_hook(self, source: str) -> None:
        (self.work / "end.py").write_text(source)
        self.qmgr(
            "create hook end event=execjob_end",
            "import hook end application/x-python default end.py",
        )

    def qsub(self, script: str, *options: str) -> str:
        quiet = ["-d.", "-v", f"HOME={self.work}", "-joe", "-o/dev/null", "-S/bin/bash"]
        return self.run("qsub", *quiet, *options, text=script).strip()

    def new_values(self, count: int, make: Callable[[int], bytes]) -> list[str]:
        for name in TEN[:count]:
            (self.work / name).write_bytes(make(4 * MB))
        return [f"-l{name}@={name}" for name in TEN[:count]]

    def stamps(self, count: int) -> list[float]:
        """Waits for so many, and for the queue to empty, and takes them."""
        path = self.work / "stamps"
        wait_until(lambda: path.exists() and len(path.read_text().split()) >= count)
        wait_until(lambda: not self.run("qstat"))
        stamps = [1000 * float(word) for word in path.read_text().split()]
        path.unlink()
        return stamps

    def transfers(self, node: int = 1) -> list[tuple[int, int]]:
        """The bytes and the time of each, from the agent's log."""
        log = (self.home / f"nodes/node{node}/agent.log").read_text()
        return [(int(a), int(b)) for a, b in re.findall(r"values: (\d+) bytes in (\d+) ms", log)]

    def server_mb(self) -> float:
        status = Path(f"/proc/{int((self.home / 'server.pid').read_text())}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) / 1024


@contextmanager
def cluster_of(nodes: int, cpus: int = 1) -> Iterator[Cluster]:
    """On a real disk, since /tmp may be memory, where a sync costs nothing."""
    with tempfile.TemporaryDirectory(prefix="berth-bench.", dir="/var/tmp") as folder:
        cluster = Cluster(Path(folder))
        try:
            cluster.run("berth", "up", f"--nodes={nodes}", f"--cpus={cpus}")
            yield cluster
        finally:
            cluster.run("berth", "down")


def gaps(cluster: Cluster, count: int, *jobs: list[str]) -> list[float]:
    """From each job's only command to the next one's, for `count` jobs and tasks in all."""
    cluster.qmgr("set server scheduling=false")
    for options in jobs:
        cluster.qsub(STAMP, *options)
    cluster.qmgr("set server scheduling=true")
    stamps = cluster.stamps(count)
    return [after - before for before, after in zip(stamps, stamps[1:], strict=False)]


def turnaround_on(nodes: int) -> None:
    with cluster_of(nodes) as cluster:
        cluster.define(TEN)
        cluster.end_hook(IDLE_HOOK)
        plain = [f"-lselect={nodes}", "-lplace=scatter"]
        loaded = plain + cluster.new_values(10, random_text)
        gaps(cluster, 2, plain, plain)
        (during,) = gaps(cluster, 2, plain, loaded)
        everywhere = range(1, nodes + 1)
        wait_until(lambda: all(map(cluster.transfers, everywhere)))
        first = max(cluster.transfers(node)[0][1] for node in everywhere)
        os.sync()
        without: list[float] = []
        cached: list[float] = []
        for _ in range(4):
            without += gaps(cluster, 11, [*plain, "-J1-11"])
            cached += gaps(cluster, 11, [*loaded, "-J1-11"])
        base, full = statistics.median(without), statistics.median(cached)
        row(nodes, base, full, f"{full / base:.2f}", during, first)


def turnaround() -> None:
    heading("Nodes", "No values", "Ten of 4 MB", "Ratio", "Values not yet there", "First transfer")
    for nodes in 4, 50:
        turnaround_on(nodes)


def one_size(cluster: Cluster, count: int, make: Callable[[int], bytes], m: bool) -> list[float]:
    options = cluster.new_values(count, make)
    before = len(cluster.transfers())
    submit = timed(lambda: cluster.qsub("read <gate\n" + STAMP, "-Ntimed", *options))
    cluster.qsub(STAMP)
    wait_until(lambda: len(cluster.transfers()) == before + m)
    size, send = cluster.transfers()[-1] if m else (0, 0)
    (cluster.work / "gate").write_text("\n")
    ended, started = cluster.stamps(2)
    seconds, read = (cluster.work / "hook").read_text().split()
    if int(read) != m * count * 4 * MB:
        sys.exit(f"values.py: the hook read {read} bytes of {count} values")
    hook = 1000 * float(seconds)
    return [submit, size / MB, send, size * 8 / 1e6, size * 8 / 1e8, hook, started - ended - hook]


def sizes() -> None:
    links = "1 Gbit/s (computed)", "100 Gbit/s (computed)"
    heading("Values", "Kind", "Flag", "Submit", "MB sent", "Send", *links, "Hook", "Clean-up")
    with cluster_of(1) as cluster:
        cluster.define(TEN)
        cluster.end_hook(READING_HOOK.format(work=cluster.work))
        os.mkfifo(cluster.work / "gate")
        for m in True, False:
            cluster.flag(TEN, m)
            for kind, make in ("compressible", compressible_text), ("random", random_text):
                for count in range(1, 11):
                    runs = [one_size(cluster, count, make, m) for _ in range(3)]
                    medians = (float(statistics.median(each)) for each in zip(*runs, strict=True))
                    row(count, kind, "m" if m else "none", *medians)


def many_with(m: bool) -> None:
    names = [f"v{i}" for i in range(1000)]
    with cluster_of(4, 4) as cluster:
        cluster.define(names)
        cluster.flag(names, m)
        cluster.qmgr("set server scheduling=false")
        before = cluster.server_mb()

        def submit() -> float:
            lines = "".join(f"#PBS -l {name}={random_text(1000).decode()}\n" for name in names)
            return timed(lambda: cluster.qsub(lines + STAMP))

        each = statistics.median(submit() for _ in range(1000))
        after = cluster.server_mb()
        listing = timed(lambda: cluster.run("qstat"))
        full = timed(lambda: cluster.run("qstat", "-f", "500"))
        cluster.qmgr("set server scheduling=true")
        stamps = cluster.stamps(1000)
        drained = (max(stamps) - min(stamps)) / 1000
        row("m" if m else "none", each, before, after, listing, full, drained)


def many() -> None:
    memory = "Server before, MB", "With all queued, MB"
    heading("Flag", "Submit", *memory, "`qstat`", "`qstat -f` of one", "Running all, s")
    for m in True, False:
        many_with(m)


def main() -> None:
    measures = {measure.__name__: measure for measure in (turnaround, sizes, many)}
    if not set(sys.argv[1:]) <= set(measures):
        sys.exit(__doc__)
    for name in sys.argv[1:] or measures:
        measures[name]()


if __name__ == "__main__":
    main()
