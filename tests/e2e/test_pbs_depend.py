"""Dependencies, through -W depend."""

from test_pbs_arrays import SLEEP, await_letters, submit
from test_pbs_qsub import record


def after(cluster, depend, *options, **how):
    return cluster.qsub("true", "-W", f"depend={depend}", *options, **how)


def ran(cluster, *numbers):
    """Waits for each to finish."""
    return [bool(cluster.finish(number)["run"]["parts"]) for number in numbers]


def test_a_failure_deletes_the_chain_below_it(node):
    first = node.qsub("false", "-h")
    ok, not_ok, either = (after(node, f"after{how}:{first}") for how in ("ok", "notok", "any"))
    below = after(node, f"afterany:{either},afterok:{ok}", "-W", "umask=022")
    job = record(node, ok)
    at = f"{job['server']}@{job['server']}"
    assert (job["job_state"], job["Hold_Types"]) == ("H", "s")
    assert job["depend"] == f"afterok:{first}.{at},beforeok:{below}.{at}"
    assert record(node, first)["depend"] == (
        f"beforeok:{ok}.{at},beforenotok:{not_ok}.{at},beforeany:{either}.{at}"
    )
    node.out("qrls", first)
    assert ran(node, first, ok, not_ok, either, below) == [True, False, True, True, False]
    assert "dependency" in record(node, below)["comment"]


def test_on_a_job_that_has_finished(node):
    first = node.out("qsub", "-Wblock=true", input="true").strip()
    assert ran(node, after(node, f"afterok:{first}"), after(node, f"afternotok:{first}")) == [
        True,
        False,
    ]


def test_a_job_deleted_before_it_ran_satisfies_nothing(node):
    first = node.qsub("true", "-h")
    second = after(node, f"afterany:{first}")
    node.out("qdel", first)
    assert ran(node, second) == [False]


def test_after_waits_only_for_the_start(node):
    first = node.qsub("sleep 600")
    assert ran(node, after(node, f"after:{first}")) == [True]
    assert record(node, first)["job_state"] == "R"


def test_refusals(node):
    first = node.qsub("true", "-h")
    second = after(node, f"afterok:{first}")
    for depend in ("afterok:9999", f"afterok:{first}.elsewhere", "afterok", "", "on:0", "afterok:"):
        result = node.run("qsub", "-W", f"depend={depend}", input="true")
        assert (result.returncode != 0, result.stdout) == (True, ""), depend
    assert node.run("qalter", "-W", f"depend=afterok:{second}", first).returncode == 166


def test_before_needs_on_and_the_right_to_alter(node, users):
    ada, bob = users
    last = after(node, "on:1", "-o", "/dev/null")
    plain = node.qsub("true", "-h")
    assert record(node, last)["depend"] == "on:1"
    assert node.run("qsub", "-W", f"depend=beforeok:{plain}", input="true").returncode == 166
    theirs = after(node, "on:1", user=ada)
    result = node.run("qsub", f"-Wdepend=beforeok:{theirs}", input="true", user=bob)
    assert (result.returncode, "not yours" in result.stderr) == (166, True)
    assert node.run("qrls", "-h", "s", theirs, user=ada).returncode == 159
    assert ran(node, after(node, f"beforeok:{last}"), last) == [True, True]


def test_runone(node):
    first = node.qsub("true", "-h")
    assert ran(node, after(node, f"runone:{first}"), first) == [True, False]


def test_on_arrays_and_tasks(node):
    n = submit(node, "-h", "-J", "1-2", script="test $PBS_ARRAY_INDEX = 1")
    whole = after(node, f"afterokarray:{n}[]")
    task = after(node, f"afterok:{n}[1]")
    assert record(node, whole)["depend"].startswith(f"afterok:{n}[].")
    assert record(node, task)["depend"].startswith(f"afterok:{n}[1].")
    node.out("qrls", f"{n}[]")
    assert ran(node, whole, task, after(node, f"afteranyarray:{n}[]")) == [False, True, True]


def test_on_a_task_that_is_deleted_while_it_waits(node):
    n = submit(node, "-J", "1-2%1", *SLEEP)
    await_letters(node, n, "BRQ")
    waiter = after(node, f"afterany:{n}[2]")
    assert f"afterany:{n}[2]" in record(node, waiter)["comment"]
    node.out("qdel", f"{n}[2]")
    assert ran(node, waiter) == [False]


def test_changing_and_dropping(node):
    first, second = (node.qsub("true", "-h") for _ in range(2))
    moved, dropped, lifted = (after(node, f"afterok:{first}") for _ in range(3))
    node.out("qalter", "-W", f"depend=afterok:{second}", moved)
    node.out("qalter", "-W", "depend=", dropped)
    node.out("qrls", "-h", "s", lifted)
    node.out("qrls", second)
    assert ran(node, moved, dropped, lifted) == [True] * 3
