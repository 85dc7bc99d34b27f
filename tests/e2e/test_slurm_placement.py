"""Where and when jobs start: shapes, partitions, backfill and estimates."""

import re

from slurm import FOREVER, await_field, field, finished, held, lines, refusal, running, show, wrap

IN_SECONDS = {"SLURM_TIME_FORMAT": "%s"}


def start_of(cluster, job):
    return int(cluster.out("squeue", "-h", "-j", job, "-o%S", env=IN_SECONDS))


def task_shares(cluster, *options):
    job = finished(cluster, "true", *options)
    return sorted(sum(part["chunks"]) for part in cluster.job(job)["run"]["parts"])


def test_tasks_are_shared_among_nodes(cluster):
    shares = task_shares(cluster, "-N3", "-n7")
    assert (len(shares), sum(shares)) == (3, 7)
    shares = task_shares(cluster, "-n5", "--ntasks-per-node=2")
    assert (sum(shares), max(shares)) == (5, 2)


def test_a_range_takes_the_nodes_that_are_free(cluster):
    running(cluster, "--exclusive")
    assert len(task_shares(cluster, "-N2-4")) == 3


def test_memory_is_for_each_node_and_zero_is_all_of_it(cluster):
    for option, each in ("--mem=100", "100"), ("--mem=0", "8192"):
        job = finished(cluster, "true", "-N2", option)
        details = cluster.out("scontrol", "-d", "show", "job", job)
        assert re.findall(r" Mem=(\d+)", details) == [each, each]


def test_a_partition_has_its_own_nodes(cluster):
    cluster.out("scontrol", "create", "partition=small", "nodes=node[3-4]")
    assert lines(cluster, "sinfo", "-ho%R %N") == ["workq node[1-4]", "small node[3-4]"]
    assert field(cluster, finished(cluster, "true", "-psmall", "-N2"), "%N") == "node[3-4]"
    assert show(cluster, "node", "node1")["Partitions"] == "workq"
    assert show(cluster, "node", "node3")["Partitions"] == "workq,small"

    wide = wrap(cluster, "true", "-psmall", "-N3")
    assert field(cluster, wide, "%r") == "PartitionNodeLimit"
    assert refusal(cluster, "scontrol", "update", "partition=small", "nodes=node9")[0] == 1
    cluster.out("scontrol", "update", "partition=small", "nodes=node[2-4]")
    await_field(cluster, wide, "%T", "COMPLETED")
    record = show(cluster, "partition", "small")
    assert (record["Nodes"], record["TotalCPUs"]) == ("node[2-4]", "12")
    cluster.out("scontrol", "update", "partition=small", "nodes=ALL")
    assert show(cluster, "partition", "small")["Nodes"] == "node[1-4]"


def test_the_reason_follows_the_obstacle(node):
    node.out("scontrol", "update", "partition=workq", "maxtime=10")
    blocker = running(node, "-n4", "-t5")
    job = wrap(node, "true", "-t20")
    assert field(node, job, "%r") == "PartitionTimeLimit"
    node.out("scontrol", "update", "partition=workq", "maxtime=30")
    assert field(node, job, "%r") == "Resources"
    node.out("scancel", blocker)
    await_field(node, job, "%T", "COMPLETED")


def test_a_job_runs_once_in_whichever_partition_is_free(cluster):
    cluster.out("scontrol", "create", "partition=a", "nodes=node1")
    cluster.out("scontrol", "create", "partition=b", "nodes=node2")
    running(cluster, "-pa", "-n4")
    blocker = running(cluster, "-pb", "-n4")
    job = wrap(cluster, "echo $SLURM_JOB_PARTITION", "-pa,b")
    assert lines(cluster, "squeue", "-htPD", "-pb", "-o%P") == ["a,b"]
    assert lines(cluster, "squeue", "-htPD", "--priority", "-o%P") == ["a", "b"]
    cluster.out("scancel", blocker)
    await_field(cluster, job, "%T %P %N", "COMPLETED b node2")
    assert cluster.wait_file(f"slurm-{job}.out") == "b\n"

    moved = held(cluster, "-pa,b")
    cluster.out("scontrol", "update", f"job={moved}", "partition=workq")
    assert field(cluster, moved, "%P") == "workq"
    assert refusal(cluster, "sbatch", "-pa,nope", "--wrap=true") == (
        1,
        "sbatch: error: invalid partition specified: nope",
    )


def test_backfill_keeps_the_start_that_squeue_gives(node):
    first = running(node, "-n3", "-t60")
    wide = wrap(node, "true", "-n4", "-t10")
    long = wrap(node, "true", "-t120")
    assert start_of(node, wide) == start_of(node, first) + 3600
    assert field(node, wide, "%Y %r") == "node1 Resources"
    assert field(node, long, "%r") == "Priority"
    assert [row.split()[0] for row in lines(node, "squeue", "-h", "--start")] == ["2", "3"]
    assert show(node, "job", wide, env=IN_SECONDS)["StartTime"] == str(start_of(node, wide))
    assert field(node, finished(node, "true", "-t30"), "%T") == "COMPLETED"

    shrunk = wrap(node, FOREVER, "-t120", "--time-min=30")
    await_field(node, shrunk, "%T", "RUNNING")
    record = show(node, "job", shrunk, env=IN_SECONDS)
    assert record["TimeMin"] == "00:30:00"
    assert int(record["EndTime"]) <= start_of(node, wide) == start_of(node, first) + 3600
    assert "Invalid time-min" in refusal(node, "sbatch", "-t5", "--time-min=9", "--wrap=true")[1]


def test_test_only_estimates_and_submits_nothing(cluster):
    trial = "sbatch", "--test-only", "--wrap=true"
    start = start_of(cluster, running(cluster, "-N4", "--exclusive", "-t60")) + 3600
    assert refusal(cluster, *trial, "-N4", "-n5", env=IN_SECONDS) == (
        0,
        f"sbatch: Job 2 to start at {start} using 5 processors on nodes node[1-4]"
        " in partition workq",
    )
    for option in "--mem=1T", "-N9":
        assert refusal(cluster, *trial, option) == (
            1,
            "allocation failure: Requested node configuration is not available",
        )
    cluster.out("scontrol", "update", "job=1", "timelimit=0")
    assert "has no start time yet: Insufficient" in refusal(cluster, *trial)[1]
    assert lines(cluster, "sacct", "-nPXo", "JobID") == ["1"]


def test_top_puts_a_job_before_its_owner_s_others(node):
    blocker = running(node, "-n4")
    jobs = [wrap(node, "echo $SLURM_JOB_ID >>order", "-n4") for _ in range(3)]
    nice = held(node, "--nice")
    node.out("scontrol", "top", jobs[2])
    assert lines(node, "squeue", "-htPD", "-o%i") == ["4", "2", "3", "5"]
    assert refusal(node, "scontrol", "top", nice)[0] == 1
    assert refusal(node, "scontrol", "top", blocker)[0] == 1
    node.out("scancel", blocker)
    node.finish(jobs[1])
    assert node.wait_file("order").split() == ["4", "2", "3"]
