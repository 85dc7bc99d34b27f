"""A cluster of mock nodes in a folder of its own, and what the kernel says of its daemons."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = ROOT / os.environ.get("BERTH_BENCH_BIN", "build/bin")
LOAD = PROGRAMS.parent / "tests" / "bench_load"
NODE_CPUS = 16
PATIENCE = 600
MB = 1e6

Figures = dict[str, float]


def wait_until(
    condition: Callable[[], object], pause: float = 0.02, seconds: int = PATIENCE
) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("scale: gave up waiting")
        time.sleep(pause)


def proc_field(pid: int, file: str, name: str) -> int:
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name))


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Site:
    def __init__(self, home: Path, nodes: int) -> None:
        self.home, self.nodes = home, nodes
        self.listen: list[str] = []
        self.env = {"BERTH_HOME": str(home), "HOME": str(home), "PATH": f"{PROGRAMS}:/usr/bin:/bin"}
        # About 2 KB of variables go with each job, as from a login shell.
        self.env |= {f"VARIABLE{number}": "/opt/software/" * 3 for number in range(36)}

    def run(self, *command: object, text: str = "") -> str:
        words = [str(word) for word in command]
        return subprocess.check_output(words, env=self.env, cwd=self.home, input=text, text=True)

    def start(self, *command: object, **options: Any) -> subprocess.Popen[bytes]:
        words = [str(word) for word in command]
        return subprocess.Popen(words, env=self.env, cwd=self.home, **options)

    def qmgr(self, *lines: str) -> None:
        self.run("qmgr", text="\n".join(lines) + "\n")

    def start_load(self, **settings: int) -> subprocess.Popen[bytes]:
        words = [f"{name}={value}" for name, value in settings.items()]
        return self.start(LOAD, *words, stdout=subprocess.PIPE)

    def load(self, **settings: int) -> Figures:
        return finish_load(self.start_load(**settings))

    def pid(self, daemon: str = "server") -> int:
        return int((self.home / f"{daemon}.pid").read_text())

    def resident_mb(self, which: str = "VmRSS") -> float:
        return proc_field(self.pid(), "status", which) * 1024 / MB

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.pid()}/fd"))

    def store_mb(self) -> float:
        return sum(file.stat().st_size for file in (self.home / "store").glob("*.*")) / MB

    def tally(self) -> dict[str, int]:
        """The numbers of unfinished jobs, by PBS's names for their states."""
        text = self.run("qstat", "-Bf").replace("\n\t", "")
        counts = text.partition("state_count = ")[2].partition("\n")[0].split()
        return {name: int(count) for name, count in (each.split(":") for each in counts)}

    def is_empty(self) -> bool:
        return not any(self.tally().values())

    def greetings(self) -> int:
        """How often a mock node has come up. Listing them would disturb the server."""
        return (self.home / "server.log").read_bytes().count(b" node mock")

    def up(self) -> None:
        self.run("berth", "up", "--mock-nodes", self.nodes, "--cpus", NODE_CPUS, "--mem", "64G")
        self.run("pbsnodes", "-o", "node1")

    def down(self) -> None:
        """Its jobs are not worth the time that it takes to cancel them."""
        for daemon in "server", "mock", "nodes/node1/agent":
            with contextlib.suppress(OSError):
                process = os.pidfd_open(self.pid(daemon))
                signal.pidfd_send_signal(process, signal.SIGTERM)
                select.select([process], [], [])
                os.close(process)


def finish_load(process: subprocess.Popen[bytes]) -> Figures:
    output = process.communicate()[0]
    if process.returncode:
        sys.exit("scale: the load generator failed")
    figures: Figures = json.loads(output)
    return figures


@contextlib.contextmanager
def site_of(nodes: int, start: Callable[[Site], None] = Site.up) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="berth-scale.") as folder:
        site = Site(Path(folder), nodes)
        try:
            start(site)
            yield site
        finally:
            site.down()
