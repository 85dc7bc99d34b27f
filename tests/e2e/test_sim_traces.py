"""`berth sim` on traces. None of it needs a running cluster."""

import gzip
import os
import pty

import pytest
from traces import Job, figures, starts, swf

# Job 2 is blocked until 100, and leaves one processor spare then. Job 3 takes that, job 4 would
# delay job 2, and job 5 ends just in time.
TRACE = swf(
    8,
    Job(1, 0, 100, 5),
    Job(2, 1, 50, 7),
    Job(3, 2, 500, 1),
    Job(4, 3, 500, 1),
    Job(5, 4, 20, 2, estimate=96),
)
EASY = {1: 0, 2: 100, 3: 2, 4: 150, 5: 4}


def refusal(cluster, *options, trace=TRACE):
    result = cluster.run("berth", "sim", *options, input=trace)
    assert result.returncode in (1, 2), result
    return result.stderr


def test_policies_give_the_known_schedules(stopped):
    assert starts(stopped, "-", trace=TRACE) == EASY
    in_order = starts(stopped, "-", "--policy", "fcfs", trace=TRACE)
    assert in_order == {1: 0, 2: 100, 3: 100, 4: 150, 5: 150}


def test_the_trace_is_never_overwritten(stopped):
    (stopped.work / "t.swf").write_text(TRACE)
    assert "is the trace" in refusal(stopped, "t.swf", "--schedule", "./t.swf")
    assert "is the trace" in refusal(stopped, "t.swf", "--html", "t.swf")
    assert (stopped.work / "t.swf").read_text() == TRACE


def test_figures(stopped):
    assert figures(stopped, "-", trace=TRACE) == {
        "policy": "easy",
        "procs": 8,
        "jobs": 5,
        "skipped": 0,
        "never_started": 0,
        "mean_wait": pytest.approx((99 + 147) / 5),
        "max_wait": 147,
        "wide_jobs": 3,
        "wide_mean_wait": 33,
        "mean_bounded_slowdown": pytest.approx((3 + 149 / 50 + 647 / 500) / 5),
        "utilization": pytest.approx(1890 / (8 * 650)),
    }


def test_the_schedule_keeps_ids_and_seconds_and_cuts_long_runs(stopped):
    trace = swf(2, Job(7, 5000, 10, 2), Job(90, 4000, 9999, 2, estimate=1500))
    result = stopped.run("berth", "sim", "-", "--schedule", "out.csv", input=trace)
    assert result.stderr == ""
    assert (stopped.work / "out.csv").read_text() == (
        "job,submit,start,end,procs\n90,4000,4000,5500,2\n7,5000,5500,5510,2\n"
    )


def test_all_ends_in_a_second_come_before_the_pass(stopped):
    jobs = Job(1, 0, 10, 1, 99), Job(2, 0, 10, 1, 99), Job(3, 1, 5, 2), Job(4, 2, 5, 1)
    assert starts(stopped, "-", trace=swf(2, *jobs)) == {1: 0, 2: 0, 3: 10, 4: 15}


@pytest.mark.parametrize("policy", ["easy", "responsive"])
def test_no_run_time_is_known_in_advance(stopped, policy):
    for first, second in (5, 900), (900, 5):
        jobs = Job(1, 0, 50, 1), Job(2, 1, first, 1, 900), Job(3, 2, second, 1, 900)
        assert starts(stopped, "-", "--policy", policy, trace=swf(1, *jobs))[2] == 50


def test_jobs_that_cannot_run_are_counted(stopped):
    trace = swf(2, Job(1, 0, 0, 1), Job(2, 0, 5, -1), Job(3, 0, 5, 3), Job(4, -1, 5, 1))
    result = figures(stopped, "-", trace=trace)
    assert (result["jobs"], result["skipped"], result["utilization"]) == (0, 4, 0)
    assert figures(stopped, "-", "--procs", 3, trace=trace)["jobs"] == 1


def test_a_century_with_no_event_takes_no_time(stopped):
    century = 100 * 365 * 86400
    trace = swf(1, Job(1, 0, century, 1), Job(2, century, century, 1), Job(3, century, 1, 1))
    assert starts(stopped, "-", trace=trace) == {1: 0, 2: century, 3: 2 * century}


def test_policies_are_compared(stopped):
    options = "-", "--policy", "fcfs,easy", "--policy", "responsive"
    rows = stopped.out("berth", "sim", *options, input=TRACE).splitlines()[3:]
    names = [entry["policy"] for entry in figures(stopped, *options, trace=TRACE)["policies"]]
    assert [row.split()[0] for row in rows] == names == ["fcfs", "easy", "responsive"]


def test_a_trace_takes_changes(stopped):
    assert starts(stopped, "-", "--set", "server backfill_depth=0", trace=TRACE)[3] == 100
    limit = "set queue workq resources_max.ncpus=4"
    assert figures(stopped, "-", "--set", limit, trace=TRACE)["never_started"] == 2


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(TRACE.encode(), mtime=0),
        TRACE.replace("\n", "\r\n").encode("utf-8-sig"),
        TRACE.replace(" ", " \t").replace("\n", "\n\n  ").rstrip().encode(),
        TRACE.replace(": 8", ": 8 (and a spare)").replace(" 500 ", " 500.25 ").encode(),
    ],
    ids=["gzip", "windows", "spacing", "decimals"],
)
def test_other_spellings_read_the_same(stopped, data):
    (stopped.work / "trace").write_bytes(data)
    assert starts(stopped, "trace") == EASY


@pytest.mark.parametrize(
    ("trace", "message"),
    [
        (TRACE + "6 7 8\n", "line 7: a job is 18 numbers, and this has 3"),
        (TRACE.replace(" 50 ", " 5O "), "line 3: field 4 is '5O'"),
        (TRACE.replace(" 50 ", " nan "), "line 3: field 4 is 'nan'"),
        (TRACE.replace(" 50 ", f" {10**30} "), "line 3: field 4, the run time"),
        (TRACE.replace(" 50 ", " 5\0 "), "line 3: this is not text"),
        (TRACE.replace("\n", "\r"), "line 1: the line does not end"),
        (TRACE.replace("MaxProcs", "Note"), "--procs"),
        (TRACE.replace(": 8", ": 8,192"), "--procs"),
        ("", "has no jobs"),
    ],
    ids=["short", "letter", "nan", "huge", "nul", "cr", "no-size", "comma", "empty"],
)
def test_bad_traces_are_explained(stopped, trace, message):
    assert message in refusal(stopped, "-", trace=trace)


def test_bad_files_and_options_are_explained(stopped):
    (stopped.work / "cut.gz").write_bytes(gzip.compress(TRACE.encode())[:-20])
    for options, message in [
        (["cut.gz"], "cut short"),
        (["missing"], "cannot open missing"),
        (["."], "Is a directory"),
        ([], "name one trace"),
        (["-", "--history"], "name one trace"),
        (["-", "--procs", "0"], "--procs"),
        (["-", "--since", "60"], "--history"),
        (["-", "--policy", "sjf"], "responsive"),
        (["-", "--policy", "fcfs,easy", "--schedule", "out"], "one policy"),
        (["-", "--schedule", "/dev/full"], "No space left"),
        (["-", "--set", "queue other priority=1"], "no queue 'other'"),
        (["-", "--set", "list server"], "changes nothing"),
    ]:
        assert message in refusal(stopped, *options), options


def test_the_page_stands_alone_and_escapes_text(stopped):
    name = '<script>"\udcff.swf'
    (stopped.work / name).write_text(TRACE)
    stopped.out("berth", "sim", name, "--policy", "fcfs,easy", "--html", "out.html")
    page = (stopped.work / "out.html").read_text()
    assert page.count("<script>") == page.count("</script>") == page.count("stays:[") == 2
    assert "src=" not in page and "href=" not in page


def test_a_terminal_shows_progress(stopped):
    reader, writer = pty.openpty()
    try:
        stopped.out("berth", "sim", "-", input=TRACE, stderr=writer)
        assert b"easy: 20% of 5 jobs" in os.read(reader, 4096)
    finally:
        os.close(reader)
        os.close(writer)


def test_a_real_trace_matches_the_reference(stopped, shared):
    """bench/traces does the same for the larger ones."""
    trace = shared / "data/traces/KTH-SP2-1996-2.1-cln.swf.gz"
    fcfs, easy, responsive = figures(stopped, trace, "--policy", "fcfs,easy,responsive")["policies"]
    assert easy["jobs"] == 28467
    assert fcfs["mean_bounded_slowdown"] == pytest.approx(6818.32, rel=0.01)
    assert easy["mean_bounded_slowdown"] == pytest.approx(92.73, rel=0.01)
    assert responsive["mean_bounded_slowdown"] < 0.6 * easy["mean_bounded_slowdown"]
    for name, reference in ("max_wait", 262194), ("wide_mean_wait", 29907):
        assert easy[name] == pytest.approx(reference, rel=0.01)
        assert responsive[name] <= 1.5 * easy[name]
