"""berth why, on a live cluster."""

import json

import pytest

HOLD_ON = "until [ -e go ]; do sleep 0.02; done"


def why(cluster, job, **how):
    return json.loads(cluster.out("berth", "why", "--json", job, **how))


def causes(answer):
    return {(item["cause"], item["resource"]): item["nodes"] for item in answer["blockages"]}


def test_it_counts_every_node_and_its_remedy_works(cluster):
    cluster.qmgr("set node node4 state=offline")
    first = cluster.sbatch(HOLD_ON, "-N", 3, "--mem", "7G", "-t", 10)
    job = cluster.sbatch(":", "--mem", "2G", "-t", 5)
    answer = why(cluster, job)
    assert causes(answer) == {("busy", "mem"): 3, ("offline", None): 1}
    assert answer["estimate"]["start"] == cluster.job(first)["run"]["started"] + 600
    text = cluster.out("berth", "why", job)
    assert "3 nodes lack mem: the most free is 1gb" in text
    assert "1 node is offline" in text
    assert "ask for --mem=1G" in text
    assert "3 nodes lack mem" in cluster.out("qstat", "-fw", job)
    cluster.out("scontrol", "update", f"jobid={job}", "MinMemoryNode=1024")
    assert cluster.finish(job)["run"]["outcome"] == "completed"


def test_it_names_who_is_ahead_and_the_walltime_that_would_backfill(cluster, users):
    cluster.sbatch(HOLD_ON, "-N", 3, "--exclusive", "-t", 30)
    head = cluster.sbatch(":", "-N", 4, "--exclusive", "-t", 30)
    job = cluster.sbatch(":", "-t", 60)
    answer = why(cluster, job, user=users[0])
    assert answer["reason"] == "priority"
    assert (answer["ahead"], answer["first_ahead"]) == (1, [head])
    assert causes(answer) == {("busy", "ncpus"): 3, ("kept", None): 1}
    (remedy,) = answer["remedies"]
    assert remedy["resource"] == "walltime" and remedy["value"] in ("00:29:00", "00:30:00")
    cluster.out("scontrol", "update", f"jobid={job}", "TimeLimit=28")
    assert cluster.finish(job)["run"]["outcome"] == "completed"


def test_a_job_that_can_never_run_says_so_even_while_held(cluster):
    job = cluster.qsub(":", "-h", "-l", "select=1:ncpus=6")
    text = cluster.out("berth", "why", job)
    assert "can never run" in text
    assert "4 nodes lack ncpus: the most that any has is 4" in text
    assert "ask for ncpus=4" in text


def test_the_reason_follows_the_obstacle(cluster):
    cluster.qmgr("set node node1 state=offline")
    job = cluster.sbatch(":", "-w", "node1", "--hold")
    assert why(cluster, job)["reason"] == "held"
    cluster.out("scontrol", "release", job)
    assert why(cluster, job)["reason"] == "nodes_unavailable"
    cluster.qmgr("set server scheduling=false")
    cluster.qmgr("set node node1 state=free")
    assert why(cluster, job)["reason"] == "scheduling_off"
    cluster.qmgr("set server scheduling=true")
    cluster.finish(job)
    assert "is not waiting" in cluster.out("berth", "why", job)


def test_it_takes_tasks_in_either_spelling_and_refuses_the_unknown(cluster):
    array = cluster.sbatch(HOLD_ON, "--array", "1-3%1")
    assert why(cluster, f"{array}_1")["state"] == "running"
    assert why(cluster, f"{array}[3]")["reason"] == "array"
    for word, status in ("99", 1), (f"{array}_9", 1), ("x", 2):
        assert cluster.run("berth", "why", word).returncode == status


def remedies(cluster, job):
    return [remedy["text"] for remedy in why(cluster, job)["remedies"]]


def leave_one_node_for_ten_minutes(cluster):
    cluster.sbatch(HOLD_ON, "-N", 3, "--exclusive", "-t", 10)
    cluster.sbatch(":", "-N", 4, "--exclusive", "-t", 30)


@pytest.mark.parametrize(
    ("least", "request_"),
    [("ncpus=8", "select=4:ncpus=4,walltime=5:00"), ("walltime=30:00", "walltime=1:00:00")],
)
def test_no_remedy_is_under_the_queues_minimum(cluster, least, request_):
    leave_one_node_for_ten_minutes(cluster)
    job = cluster.qsub(":", "-l", request_)
    assert remedies(cluster, job)
    cluster.qmgr(f"set queue workq resources_min.{least}")
    assert remedies(cluster, job) == []


def test_a_remedy_brings_a_job_under_the_queues_maximum(cluster):
    cluster.qmgr("set queue workq resources_max.walltime=20:00")
    assert remedies(cluster, cluster.sbatch(":", "-t", 60)) == ["ask for --time=00:20:00"]


@pytest.mark.parametrize(
    ("setting", "flags", "cause"),
    [
        ("server scheduling=true", ["-h"], "Also        Job is held"),
        ("queue workq started=false", [], "Also        Queue not started"),
        ("server scheduling=false", [], "scheduling must also be turned on"),
    ],
)
def test_a_job_kept_by_something_else_is_promised_nothing(cluster, setting, flags, cause):
    cluster.sbatch(HOLD_ON, "-N", 3, "--exclusive", "-t", 10)
    cluster.qmgr(f"set {setting}")
    text = cluster.out("berth", "why", cluster.qsub(":", *flags, "-l", "select=4:ncpus=4"))
    assert "Try" not in text and "Start       unknown" in text
    text = cluster.out("berth", "why", cluster.qsub(":", *flags, "-l", "select=9:ncpus=4"))
    assert "can never run as it is. Insufficient amount of resource: ncpus (R: 36" in text
    assert cause in text and "must also be" in text


def test_remedies_are_in_the_jobs_dialect(cluster):
    cluster.sbatch(HOLD_ON, "-w", "node[1-3]", "--exclusive", "-t", 10)
    for request, remedy in [
        ("select=4:ncpus=4", "ask for 1 chunk in select"),
        ("select=2:ncpus=1,place=scatter", "do without place=scatter"),
        ("select=1:ncpus=1+2:ncpus=2", "ask for ncpus=1 for each chunk in part 2 of select"),
    ]:
        job = cluster.qsub(":", "-l", request)
        assert remedy in remedies(cluster, job)
        cluster.out("qdel", job)
    assert remedies(cluster, cluster.sbatch(":", "-w", "node1")) == ["do without --nodelist"]


def test_it_lowers_the_least_time_or_both_size_and_time(cluster):
    leave_one_node_for_ten_minutes(cluster)
    (text,) = remedies(cluster, cluster.sbatch(":", "-t", 60, "--time-min", 30))
    assert text in ("ask for --time-min=00:09:00", "ask for --time-min=00:10:00")
    (text,) = remedies(cluster, cluster.sbatch(":", "-N", 2, "-t", 60))
    assert text in [f"ask for --nodes=1, with --time=00:{m}:00" for m in ("09", "10")]


def test_it_counts_the_nodes_of_the_queue_that_it_speaks_of(cluster):
    cluster.qmgr("create queue own queue_type=e, enabled=t, started=t")
    cluster.qmgr("set node node1 queue=own")
    cluster.sbatch(HOLD_ON, "-N", 3, "--exclusive", "-t", 10)
    job = cluster.sbatch(":", "-p", "own,workq", "-N", 2, "-t", 5)
    assert causes(why(cluster, job))["busy", "ncpus"] == 3


def test_it_names_the_array_whose_tasks_it_follows(cluster):
    first = cluster.sbatch(":", "--array", "1-2", "--hold")
    second = cluster.sbatch(":", "--array", "1-2", "-d", f"aftercorr:{first}")
    assert f"the matching tasks of array {first}" in cluster.out("berth", "why", second)
