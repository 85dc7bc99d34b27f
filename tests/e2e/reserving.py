"""What the tests of reservations and maintenance share."""

import time

from cluster import wait_until

SLEEP = "sleep 300"


def at(seconds):
    """That far from now, as both dialects read it."""
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() + seconds))


def reserve(cluster, start, duration, *options, **how):
    """Returns the name of its queue. A start of 0 is now."""
    when = at(start) if start else "now"
    name, answer = cluster.out("pbs_rsub", "-R", when, "-D", duration, *options, **how).split()
    assert answer == "CONFIRMED"
    return name.partition(".")[0]


def attributes(text):
    return dict(line.strip().split(" = ", 1) for line in text.splitlines() if " = " in line)


def shown(cluster, name):
    """Empty once it has gone."""
    return attributes(cluster.out("pbs_rstat", "-f", name))


def node_shown(cluster, name):
    return attributes(cluster.out("pbsnodes", name))


def comment(cluster, job):
    return attributes(cluster.out("qstat", "-fw", job))["comment"]


def await_state(cluster, name, state):
    """With None, waits for it to go."""
    wait_until(lambda: shown(cluster, name).get("reserve_state") == state, f"{name} {state}")


def refusal(cluster, *command, **how):
    """The exit status and the first line of the complaint."""
    result = cluster.run(*command, **how)
    return result.returncode, result.stderr.partition("\n")[0].partition(": ")[2].strip()
