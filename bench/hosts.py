#!/usr/bin/python3
"""usage: bench/hosts.py

Times links between hosts, over loopback, and prints the table of docs/hosts.md."""

import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[1] / os.environ.get("BERTH_BENCH_BIN", "build/bin")
AGENTS = 50
CALLS = 500


def start(home: Path, program: str, *words: str) -> "subprocess.Popen[str]":
    return subprocess.Popen(
        [PROGRAMS / program, *words],
        env=os.environ | {"BERTH_HOME": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    )


def run(home: Path, program: str, *words: str) -> str:
    return start(home, program, *words).communicate()[0]


def await_nodes(home: Path, count: int) -> None:
    deadline = time.monotonic() + 120
    while True:
        status = run(home, "berth", "status", "--json")
        if status and status.count('"connected": true') == count:
            return
        if time.monotonic() > deadline:
            sys.exit("hosts.py: gave up waiting for the cluster")
        time.sleep(0.5)


def cpu_ms(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e6


def heap_kb(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("RssAnon:")[2].split()[0])


def time_calls(where: str, home: Path, server: int) -> None:
    times = []
    before = cpu_ms(server)
    for _ in range(CALLS):
        began = time.perf_counter()
        run(home, "qstat", "-B")
        times.append(1000 * (time.perf_counter() - began))
    cost = (cpu_ms(server) - before) / CALLS
    print(f"| `qstat -B` {where} | {statistics.median(times):.1f} ms | {cost:.2f} ms |")


def measure(root: Path, daemons: "list[subprocess.Popen[str]]") -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    head = root / "head"
    daemons.append(start(head, "berthd", "server", "--listen", address))
    server = daemons[0].pid
    await_nodes(head, 0)
    join = "agent", "--server", address, "--token", run(head, "berth", "token").strip()
    daemons.append(start(root / "first", "berthd", *join, "--name", "first"))
    await_nodes(head, 1)
    print("| Case | Time | The server's CPU |\n|---|---|---|")
    time_calls("on the server's host", head, server)
    time_calls("relayed", root / "first", server)
    cpu, heap = cpu_ms(server), heap_kb(server)
    daemons += [start(root / f"n{i}", "berthd", *join, "--name", f"n{i}") for i in range(AGENTS)]
    await_nodes(head, AGENTS + 1)
    print(f"| A host joins | | {(cpu_ms(server) - cpu) / AGENTS:.1f} ms |")
    print(f"\nA joined host takes {(heap_kb(server) - heap) // AGENTS} kB of the server's memory.")


def main() -> None:
    daemons: list[subprocess.Popen[str]] = []
    with tempfile.TemporaryDirectory(prefix="berth-bench.") as root:
        try:
            measure(Path(root), daemons)
        finally:
            for daemon in reversed(daemons):
                daemon.terminate()
                daemon.communicate()


if __name__ == "__main__":
    main()
