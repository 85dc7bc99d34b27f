"""Arrays, through the PBS commands."""

import json
import time

from cluster import wait_until
from test_pbs_qsub import record

SLEEP = ("--", "/bin/sleep", 600)


def submit(cluster, *options, script=""):
    """Returns the array's number."""
    number, brackets, _ = cluster.out("qsub", *options, input=script).partition("[].")
    assert brackets
    return int(number)


def states(cluster, *options):
    """The state letter of each row, by its id less the server."""
    rows = [line.split() for line in cluster.out("qstat", *options).splitlines()[2:]]
    return {row[0].partition(".")[0]: row[4] for row in rows}


def await_letters(cluster, number, letters):
    """The array's letter, then its tasks'."""
    wait_until(lambda: "".join(states(cluster, "-xt", f"{number}[]").values()) == letters, letters)


def test_steps_variables_and_output_names(node):
    script = "echo $PBS_JOBID $PBS_ARRAY_ID $PBS_ARRAY_INDEX $PBS_ARRAYID"
    n = submit(node, "-J", "2-7:2", "-N", "a", "-S", "/bin/sh", "-W", "block=true", script=script)
    assert {path.name for path in node.work.glob("a.o*")} == {f"a.o{n}.{i}" for i in (2, 4, 6)}
    task = record(node, f"{n}[4]")
    server = task["server"]
    assert (node.work / f"a.o{n}.4").read_text().endswith(f"{n}[4].{server} {n}[].{server} 4 4\n")
    assert (task["array_id"], task["array_index"]) == (f"{n}[].{server}", 4)
    assert task["Output_Path"].endswith(f"/a.o{n}.4")
    assert record(node, f"{n}[]")["Exit_status"] == 0
    assert node.run("qstat", f"{n}[4]").returncode == 35


def test_one_failed_task_fails_the_array(node):
    script = "test $PBS_ARRAYID != 3"
    result = node.run("qsub", "-t", "1,3", "-o", "p^array_index^", "-Wblock=true", input=script)
    assert (result.returncode, result.stderr) == (1, "")
    assert {path.name for path in node.work.glob("p*")} == {"p1", "p3"}


def test_listings_and_the_cap(node):
    n = submit(node, "-J", "1-4%2", *SLEEP)
    await_letters(node, n, "BRRQQ")
    other = int(node.out("qsub", *SLEEP).partition(".")[0])
    node.wait_state(other, "running")
    assert states(node) == {f"{n}[]": "B", str(other): "R"}
    assert list(states(node, "-J")) == [f"{n}[]"]
    assert list(states(node, "-Jt")) == [f"{n}[{i}]" for i in range(1, 5)]
    assert states(node, f"{n}[2-3]") == {f"{n}[2]": "R", f"{n}[3]": "Q"}
    array = record(node, f"{n}[]")
    assert array["array_state_count"] == "Queued:2 Running:2 Exiting:0 Expired:0"
    assert (array["array_indices_remaining"], array["max_run_subjobs"]) == ("3-4", 2)
    assert array["comment"].startswith("Job Array Began at ")
    assert node.out("pbsnodes", "-aSj").split()[-1] == f"{n}[1],{n}[2],{other}"
    shown = json.loads(node.out("pbsnodes", "-a", "-F", "json"))["nodes"]["node1"]["jobs"]
    assert shown[0] == f"{n}[1].{array['server']}"
    assert [node.run("qstat", id).returncode for id in (f"{n}[9]", f"{other}[]")] == [153, 153]


def test_qdel_of_overlapping_ranges(node):
    n = submit(node, "-J", "1-6%2", script="test $PBS_ARRAY_INDEX = 1 || exec sleep 600")
    await_letters(node, n, "BXRRQQQ")
    node.out("qdel", f"{n}[4-5]", f"{n}[1-2]")
    await_letters(node, n, "BXXRXXR")
    assert node.run("qdel", f"{n}[2-3]", f"{n}[3-5]").returncode == 0
    await_letters(node, n, "BXXXXXR")
    assert node.out("qstat", "-p").splitlines()[2].split()[3] == "83"
    node.out("qdel", f"{n}[]")
    await_letters(node, n, "F" * 7)
    statuses = [record(node, f"{n}[{index}]")["Exit_status"] for index in ("", 1, 2, 4)]
    assert statuses == [1, 0, 271, 1]


def test_holds_and_changes(node):
    n = submit(node, "-h", "-J", "1-3%1", *SLEEP)
    assert node.run("qhold", f"{n}[3]").returncode == 168
    node.out("qalter", "-N", "odd", f"{n}[3]")
    assert [record(node, f"{n}[{i}]")["Job_Name"] for i in (2, 3)] == ["STDIN", "odd"]
    await_letters(node, n, "HHHH")
    node.out("qalter", "-W", "max_run_subjobs=3", f"{n}[]")
    node.out("qrls", f"{n}[]")
    await_letters(node, n, "BRRR")


def test_qrerun_queues_every_task_again(node):
    script = "echo >>$PBS_O_WORKDIR/runs; test $PBS_ARRAY_INDEX = 1 || exec sleep 600"
    n = submit(node, "-J", "1-3%1", script=script)
    await_letters(node, n, "BXRQ")
    node.out("qdel", f"{n}[3]")
    node.out("qhold", f"{n}[]")
    node.out("qrerun", f"{n}[]")
    await_letters(node, n, "HHHH")
    node.out("qalter", "-W", "max_run_subjobs=3", f"{n}[]")
    node.out("qrls", f"{n}[]")
    await_letters(node, n, "BXRR")


def test_an_array_outlasts_a_lower_limit_and_a_restart(node):
    n = submit(node, "-h", "-J", "1-10", *SLEEP)
    node.qmgr("set server max_array_size=5")
    assert node.run("qsub", "-J", "1-10", *SLEEP).returncode == 3
    node.out("berth", "down")
    node.up()
    assert record(node, f"{n}[]")["array_indices_remaining"] == "1-10"


def test_a_million_tasks(node):
    began = time.monotonic()
    n = submit(node, "-J", "1-1000000", *SLEEP)
    wait_until(lambda: states(node) == {f"{n}[]": "B"})
    assert states(node, f"{n}[999999]") == {f"{n}[999999]": "Q"}
    node.out("qdel", f"{n}[]")
    node.finish(n)
    assert "Expired:1000000" in record(node, f"{n}[]")["array_state_count"]
    assert time.monotonic() - began < 30
