"""sbatch --dependency, and how waiting jobs show it."""

from slurm import FOREVER, await_field, field, finished, held, lines, refusal, running, show, wrap

PROBLEM = "sbatch: error: Batch job submission failed: Job dependency problem"
NEVER = "DependencyNeverSatisfied"


def after(cluster, dependency, *options):
    return wrap(cluster, "echo $SLURM_JOB_DEPENDENCY", "-d", dependency, *options)


def test_each_type_waits_and_then_runs_or_fails(node):
    held(node)
    wrap(node, "false", "--hold")
    cases = {
        "afterok:1": ("afterok:1(unfulfilled)", None),
        "afterok:1:2": ("afterok:1(unfulfilled),afterok:2(unfulfilled)", "afterok:2(failed)"),
        "afternotok:1": ("afternotok:1(unfulfilled)", "afternotok:1(failed)"),
        "afternotok:2": ("afternotok:2(unfulfilled)", None),
        "afterok:1,afterany:2": ("afterok:1(unfulfilled),afterany:2(unfulfilled)", None),
        "afterok:2?afterok:1": ("afterok:2(unfulfilled)?afterok:1(unfulfilled)", None),
        "after:2": ("after:2(unfulfilled)", None),
        "2": ("afterany:2(unfulfilled)", None),
    }
    jobs = {text: after(node, text) for text in cases}
    for text, (shown, _) in cases.items():
        assert field(node, jobs[text], "%r %E") == f"Dependency {shown}"
    node.out("scontrol", "release", 1, 2)
    for text, (_, failed) in cases.items():
        expected = f"PD {NEVER} {failed}" if failed else "CD None (null)"
        await_field(node, jobs[text], "%t %r %E", expected)
    assert node.wait_file(f"slurm-{jobs['afterok:1']}.out") == "afterok:1\n"


def test_a_failed_dependency_cancels_only_on_request(node):
    wrap(node, "false", "--hold")
    kept = after(node, "afterok:1", "--kill-on-invalid-dep=no")
    killed = after(node, "afterok:1", "--kill-on-invalid-dep=yes")
    array = after(node, "afterok:1", "--kill-on-invalid-dep=yes", "--array=1-3")
    node.out("scontrol", "release", 1)
    await_field(node, killed, "%T %r %E", f"CANCELLED {NEVER} afterok:1(failed)")
    assert field(node, array, "%i %T %r") == f"{array}_[1-3] CANCELLED {NEVER}"
    assert field(node, kept, "%T") == "PENDING"


def test_a_failed_dependency_stays_failed_until_it_is_replaced(node):
    parent = finished(node, 'test -n "$SLURM_RESTART_COUNT"')
    child = after(node, f"afterok:{parent}")
    node.out("scontrol", "requeue", parent)
    await_field(node, parent, "%T", "COMPLETED")
    assert show(node, "job", child)["Reason"] == NEVER
    other = held(node)
    node.out("scontrol", "update", f"jobid={child}", f"dependency=afterany:{other}")
    assert show(node, "job", child)["Dependency"] == f"afterany:{other}(unfulfilled)"
    assert refusal(node, "scontrol", "update", f"jobid={other}", f"dependency={child}") == (
        1,
        f"Job dependency problem for job {other}",
    )
    node.out("scontrol", "update", f"jobid={child}", "dependency=")
    assert node.wait_file(f"slurm-{child}.out") == "\n"


def test_a_parent_that_is_cancelled_before_it_runs_has_ended(node):
    held(node)
    children = [after(node, text) for text in ("afterany:1", "after:1", "afternotok:1")]
    node.out("scancel", 1)
    for child in children:
        await_field(node, child, "%T", "COMPLETED")


def test_a_delay_counts_from_the_other_job_s_start(node):
    running(node)
    child = after(node, "after:1+5")
    assert field(node, child, "%t %r %E") == "PD Dependency after:1+5(unfulfilled)"
    times = lines(node, "squeue", "-hSi", "-o%S", env={"SLURM_TIME_FORMAT": "%s"})
    assert int(times[1]) - int(times[0]) == 300


def test_singleton_waits_for_earlier_jobs_of_its_name(node):
    first = wrap(node, FOREVER, "-J", "one", "-d", "singleton")
    second = after(node, "singleton", "-J", "one")
    node.finish(after(node, "singleton", "-J", "another"))
    assert field(node, second, "%r %E") == "Dependency singleton(unfulfilled)"
    node.out("scancel", first)
    await_field(node, second, "%T", "COMPLETED")


def test_dependencies_on_an_array_and_on_its_tasks(node):
    wrap(node, "test $SLURM_ARRAY_TASK_ID != 2", "--hold", "--array=1-3")
    all_ok, one_failed = after(node, "afterok:1"), after(node, "afternotok:1_*")
    tasks = after(node, "afterok:1_[1,3]")
    paired = after(node, "aftercorr:1", "--array=1-3")
    assert field(node, all_ok, "%E") == "afterok:1_*(unfulfilled)"
    assert field(node, tasks, "%E") == "afterok:1_1(unfulfilled),afterok:1_3(unfulfilled)"
    assert field(node, paired, "%r %E") == "Dependency aftercorr:1_*(unfulfilled)"

    node.out("scontrol", "release", "1_[1-2]")
    await_field(node, f"{paired}_1", "%T", "COMPLETED")
    await_field(node, "1_2", "%T", "FAILED")
    assert [field(node, job, "%t") for job in (one_failed, tasks, f"{paired}_3")] == ["PD"] * 3

    node.out("scontrol", "release", 1)
    for job in one_failed, tasks, f"{paired}_3":
        await_field(node, job, "%T", "COMPLETED")
    for job in all_ok, f"{paired}_2":
        await_field(node, job, "%r", NEVER)


def test_bad_dependencies_are_refused_with_the_cause(node):
    held(node)
    for text, cause in [
        ("afterok:99", "does not exist"),
        ("afterok:1_4", "no such task"),
        ("afterok:1,afterok:1?afterany:1", "mixes , with ?"),
        ("afterok:", "is not singleton or TYPE:JOB"),
        ("afterok:1,", "is not singleton or TYPE:JOB"),
        ("afterok:1+5", "is not singleton or TYPE:JOB"),
        ("afterfoo:1", "is not singleton or TYPE:JOB"),
        ("after:1+99999999999999999", "is not singleton or TYPE:JOB"),
    ]:
        result = node.run("sbatch", "-d", text, "--wrap=true")
        first, second = result.stderr.splitlines()[:2]
        assert (result.returncode, first) == (1, PROBLEM)
        assert cause in second
    assert refusal(node, "sbatch", "--kill-on-invalid-dep=maybe", "--wrap=true")[0] == 255
    assert lines(node, "squeue", "-ho%i") == ["1"]


def test_a_singleton_makes_no_cycle_and_follows_its_name(node):
    first = held(node, "-J", "same")
    second = after(node, "singleton", "-J", "same")
    update = "scontrol", "update", f"JobId={first}"
    assert "itself" in node.run(*update, f"Dependency=afterok:{second}").stderr
    node.out(*update, "Name=other")
    assert node.finish(second)["run"]["outcome"] == "completed"
