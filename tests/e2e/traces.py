"""Small traces, and `berth sim` run on them."""

import csv
import json
from typing import NamedTuple


class Job(NamedTuple):
    id: int
    submit: int
    run: int
    procs: int
    estimate: int = -1
    user: int = 1

    def __str__(self):
        return (
            f"{self.id} {self.submit} -1 {self.run} {self.procs} -1 -1 -1 {self.estimate} -1 1 "
            f"{self.user} 1 -1 -1 -1 -1 -1"
        )


def swf(procs, *jobs):
    return "".join(f"{line}\n" for line in (f"; MaxProcs: {procs}", *jobs))


def figures(cluster, *options, trace=""):
    return json.loads(cluster.out("berth", "sim", "--json", *options, input=trace))


def starts(cluster, *options, trace=""):
    """Each job's simulated start, by id."""
    cluster.out("berth", "sim", "--schedule", "schedule.csv", *options, input=trace)
    with (cluster.work / "schedule.csv").open() as file:
        return {int(row["job"]): int(row["start"]) for row in csv.DictReader(file)}
