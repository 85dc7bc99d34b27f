"""What the tests of hooks share."""

import json
import textwrap

PREAMBLE = """import os, time, pbs
e = pbs.event()
def note(*words):
    with open({work!r} + "/notes", "a") as file:
        print(*words, file=file)
def await_file(name):
    while not os.path.exists({work!r} + "/" + name):
        time.sleep(0.01)
"""


def add_hook(cluster, name, events, body, settings=""):
    """A Python hook, which has `e`, `note()` and `await_file()`."""
    script = cluster.work / f"{name}.py"
    script.write_text(PREAMBLE.format(work=str(cluster.work)) + textwrap.dedent(body))
    cluster.qmgr(f'create hook {name} event="{events}"' + (settings and f",{settings}"))
    cluster.qmgr(f"import hook {name} application/x-python default {script}")


def notes(cluster, count=0):
    """The lines that hooks have noted, once there are that many."""
    (cluster.work / "notes").touch()
    return cluster.wait_lines("notes", count)


def shown(cluster, number):
    """A job as qstat has it."""
    jobs = json.loads(cluster.out("qstat", "-fx", "-F", "json", number))["Jobs"]
    return next(iter(jobs.values()))


def stats(cluster, name):
    """By event."""
    rows = json.loads(cluster.out("berth", "hook", "stats", "--json", name))
    return {row["event"]: row for row in rows}
