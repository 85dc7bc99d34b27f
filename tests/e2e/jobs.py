"""What the tests of a job's life on its node share."""

from pathlib import Path

import pytest
from cluster import wait_until

# Waits, for at most two minutes, until the test makes the file `go`.
GATE = "for i in $(seq 2400); do [ -e go ] && break; sleep 0.05; done\n"

# Leaves a process in a session of its own, whose parent has gone, and waits until it is there.
ESCAPE = """(setsid sh -c 'echo $$ >escaped; exec sleep 300' &)
for i in $(seq 6000); do [ -s escaped ] && break; sleep 0.01; done
"""


def ending(cluster, number):
    """Waits for the job, and returns its outcome, exit code and signal."""
    run = cluster.finish(number)["run"]
    return run["outcome"], run.get("exit_code", 0), run.get("exit_signal", 0)


def output(cluster, number, name="out"):
    """Waits for the job to succeed, and returns the text of a file."""
    assert ending(cluster, number) == ("completed", 0, 0), cluster.job(number)["run"]
    return (cluster.work / name).read_text()


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[1])


def need(cluster, ability):
    facts = cluster.status()["nodes"][0]["facts"]
    if ability not in facts.get("abilities", ""):
        pytest.skip(f"the node lacks {ability}: {facts['containment']}")


def node_cgroups(cluster):
    """The cgroups that node1's agents have made."""
    listing = cluster.home / "nodes/node1/cgroups"
    return [Path(line) for line in listing.read_text().splitlines()]


def wait_forgotten(cluster):
    wait_until(lambda: not any(cluster.home.glob("nodes/*/parts/*")), "the parts to be erased")
