"""`berth sim --urgent`: what each method costs, on traces small enough to work out by hand."""

import csv

import pytest
from traces import Job, figures, swf

# Job 2 is the only short one, and comes when job 1 has done 4,000 of its 7,200 seconds.
TRACE = swf(4, Job(1, 0, 7200, 4, estimate=9000), Job(2, 4000, 100, 4, estimate=300))


@pytest.mark.parametrize(
    ("order", "urgent_span", "victim_end", "lost_seconds"),
    [
        ("none", (7200, 7300), 7200, 0),
        ("H", (4000, 4200), 7300, 0),
        ("L", (4000, 4100), 7300, 0),
        ("S", (4000, 4100), 7300, 0),
        ("C", (4060, 4160), 7420, 120),
        ("R", (4000, 4100), 11300, 4000),
        ("D", (4000, 4100), 4000, 4000),
    ],
)
def test_each_method(stopped, order, urgent_span, victim_end, lost_seconds):
    options = "--urgent", 1, "--preempt-order", order, "--schedule", "out.csv"
    result = figures(stopped, "-", *options, trace=TRACE)
    with (stopped.work / "out.csv").open() as file:
        victim, urgent = [(int(row["start"]), int(row["end"])) for row in csv.DictReader(file)]
    assert (urgent, victim) == (urgent_span, (0, victim_end))
    assert result["urgent_mean_wait"] == urgent_span[0] - 4000
    assert result["core_hours_lost"] == pytest.approx(4 * lost_seconds / 3600)
    assert (result["preemptions"], result["deleted"]) == (order != "none", order == "D")


def test_sharing_can_push_a_job_past_its_walltime(stopped):
    trace = swf(4, Job(1, 0, 7200, 4, estimate=7250), Job(2, 4000, 100, 4, estimate=300))
    result = figures(stopped, "-", "--urgent", 1, "--preempt-order", "H", trace=trace)
    assert result["timed_out"] == 1
    assert result["core_hours_lost"] == pytest.approx(4 * 7150 / 3600)


def test_the_seed_picks_the_urgent_jobs(stopped):
    trace = swf(2, *(Job(i, 10 * i, 50 + i % 7, 1) for i in range(1, 401)))

    def replay(*options):
        return figures(stopped, "-", "--urgent", 0.25, *options, trace=trace)

    assert replay() == replay("--seed", 1) != replay("--seed", 2)
    assert 70 < replay()["urgent_jobs"] < 130
    waiting, preempting = replay("--preempt-order", "none,S")["policies"]
    assert preempting["urgent_mean_wait"] < waiting["urgent_mean_wait"]


def test_mistakes_are_explained(stopped):
    for options, words in [
        (["--urgent", "1.5"], "from 0 to 1"),
        (["--urgent", "nan"], "from 0 to 1"),
        (["--preempt-order", "R"], "give --urgent too"),
        (["--urgent", "1", "--preempt-order", "X"], "not an order of methods"),
    ]:
        result = stopped.run("berth", "sim", "-", *options, input=TRACE)
        assert result.returncode == 2 and words in result.stderr
