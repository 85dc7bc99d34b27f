"""berth why, on a live cluster."""

import json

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
    assert "ask for mem=1gb on each node" in text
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
