"""Advance and standing reservations, through both dialects."""

import json
import re

from cluster import wait_until
from reserving import (
    SLEEP,
    at,
    attributes,
    await_state,
    comment,
    node_shown,
    refusal,
    reserve,
    shown,
)

BAD_TIME = 238, "Bad time specification(s)"


def test_life_of_a_reservation(cluster):
    name = reserve(cluster, 600, 600, "-N", "demo", "-l", "select=4:ncpus=4")
    record = shown(cluster, name)
    assert record["resv_nodes"] == "+".join(f"(node{i}:ncpus=4)" for i in range(1, 5))
    assert (record["Reserve_Name"], record["Resource_List.ncpus"]) == ("demo", "16")
    assert node_shown(cluster, "node1")["resv"].startswith(f"{name}.")
    assert re.search(rf"{name} .* CO .* / 600 / ", cluster.out("pbs_rstat"))
    assert refusal(cluster, "qsub", "-q", name, "-l", "select=5:ncpus=4", input="true")[0] == 188
    assert cluster.run("qmgr", "-c", f"delete queue {name}").returncode
    assert name not in cluster.out("sinfo") + cluster.out("qmgr", "-c", "print server")

    inner = cluster.qsub(SLEEP, "-q", name, "-l", "select=4:ncpus=4")
    waiting = cluster.qsub(SLEEP, "-q", name)
    outer = cluster.qsub("true", "-l", "walltime=1:00:00")
    cluster.finish(cluster.qsub("true", "-l", "walltime=60"))
    assert f"reservation {name}, which starts at" in comment(cluster, outer)
    cluster.out("pbs_ralter", "-R", "now", name)
    cluster.wait_state(inner, "running")
    assert refusal(cluster, "pbs_ralter", "-R", at(60), name) == (74, "Reservation not empty")

    cluster.out("pbs_ralter", "-E", at(2), name)
    await_state(cluster, name, None)
    outcomes = [cluster.finish(job)["run"]["outcome"] for job in (inner, waiting, outer)]
    assert outcomes == ["cancelled", "cancelled", "completed"]
    log = "".join(path.read_text() for path in cluster.home.glob("**/accounting/*"))
    assert set("UYBK") <= set(re.findall(rf";(.);{name}\.", log))


def test_refusals(cluster):
    def asking(*options, **how):
        return refusal(cluster, "pbs_rsub", *options, **how)

    assert asking("-D", 600) == asking("-R", at(60)) == BAD_TIME
    assert asking("-R", "202001010000", "-D", 600) == BAD_TIME
    assert asking("-R", at(600), "-E", at(60)) == BAD_TIME
    assert asking("-R", at(60), "-E", at(600), "-D", 5) == BAD_TIME
    assert asking("-R", "2030-02-30T09:00", "-D", 600) == (2, "illegal -R value")
    soon = "-R", at(600), "-D", 7200
    assert asking(*soon, "-l", "select=1:foo=1") == (187, "Unknown resource: foo")
    assert asking(*soon, "-r", "FREQ=DAILY")[0] == 30
    assert asking(*soon, "-r", "FREQ=HOURLY;COUNT=3")[0] == 26
    assert asking(*soon, "-r", "FREQ=DAILY;COUNT=2", env={"PBS_TZID": "Nowhere/Land"})[0] == 31
    assert refusal(cluster, "pbs_rdel", "R99")[0] == 236

    name = reserve(cluster, 600, 600, "-l", "select=4:ncpus=4")
    denied = cluster.run("pbs_rsub", "-I", 10, *soon)
    assert (denied.returncode, denied.stdout.split()[1]) == (0, "DENIED")
    assert cluster.run("pbs_rsub", *soon).returncode == 1
    reserve(cluster, 1300, 600)
    before = shown(cluster, name)
    assert cluster.out("pbs_ralter", "-I", 10, "-D", 900, name).endswith(" DENIED\n")
    assert shown(cluster, name) == before
    cluster.out("pbs_ralter", "-l", "select=2:ncpus=4", "-D", 900, name)
    assert shown(cluster, name)["Resource_List.select"] == "2:ncpus=4"


def test_access(cluster, users):
    owner, other = users
    name = reserve(cluster, 600, 600, user=owner)
    assert refusal(cluster, "qsub", "-q", name, input="true", user=other)[0] == 159
    assert refusal(cluster, "pbs_ralter", "-N", "mine", name, user=other)[0] == 159
    assert refusal(cluster, "pbs_rdel", name, user=other)[0] == 159
    cluster.out("pbs_ralter", "-U", other, name, user=owner)
    jobs = [cluster.qsub("true", "-q", name, user=user) for user in users]
    cluster.out("pbs_rdel", name, user=owner)
    assert [cluster.finish(job)["run"]["outcome"] for job in jobs] == ["cancelled"] * 2


def test_a_user_who_may_not_reserve_may_only_shrink_one(node, users):
    name = reserve(node, 600, "PT10M", user=users[0])
    node.qmgr("set server resv_enable=false")
    for more in ("-D", 601), ("-R", at(60)), ("-l", "ncpus=2"):
        assert refusal(node, "pbs_ralter", *more, name, user=users[0])[0] == 159
    node.out("pbs_ralter", "-D", 300, name, user=users[0])
    node.out("pbs_ralter", "-D", "P1DT2H3M4S", name)
    assert shown(node, name)["reserve_duration"] == "93784"
    assert refusal(node, "pbs_ralter", "-D", "P1M", name)[0] == 2


def test_a_job_shows_its_reservation_in_local_time(node):
    name = node.out("pbs_rsub", "-R", "2090-01-02T09:00Z", "-D", 60).split()[0]
    queue = name.partition(".")[0]
    node.qmgr("create queue R7 queue_type=execution, enabled=true")
    for job in node.qsub("true", "-q", queue), node.sbatch("true", f"--reservation={queue}"):
        record = attributes(node.out("qstat", "-fw", job, env={"TZ": "Asia/Tokyo"}))
        assert record["comment"].endswith("starts at 2090-01-02T18:00:00")
        assert record["reserve_ID"] == name
    assert "reserve_ID" not in node.out("qstat", "-f", node.qsub("true", "-q", "R7"))
    assert "Partitions=workq,R7 " in node.out("scontrol", "show", "node")


def test_a_stopped_queue_stays_so(node):
    name = reserve(node, 0, 600)
    node.out("qstop", name)
    node.out("pbs_ralter", "-D", 900, name)
    assert "started = False" in node.out("qstat", "-Qf", name)


def test_one_that_repeats_by_a_flag_never_ends(node):
    line = "create res=r starttime=now duration=0:01 users=nosuch nodes=ALL flags=hourly"
    assert "no user 'nosuch'" in node.run("scontrol", *line.split()).stderr
    wait_until(lambda: shown(node, "r")["reserve_index"] == "2")
    assert shown(node, "r")["reserve_count"] == "1001"


def test_occurrences(node):
    name = reserve(node, -1800, 3600, "-r", "FREQ=DAILY;COUNT=3", "-l", "ncpus=4")
    assert (name[0], shown(node, name)["reserve_count"]) == ("S", "2")
    first, second = (node.qsub(SLEEP, "-q", name, "-l", "ncpus=4") for _ in range(2))
    node.out("pbs_ralter", "-R", "now", "-D", 2, name)
    assert node.finish(first)["run"]["outcome"] == "cancelled"
    record = shown(node, name)
    assert (record["reserve_index"], record["reserve_duration"]) == ("2", "3600")
    assert node.job(second)["state"] == "pending"


def test_a_rule_keeps_to_its_zone(node):
    rule = "-r", "FREQ=DAILY;COUNT=2", "-D", 600, "-l", "ncpus=4"
    node.out("pbs_rsub", "-R", "209903070900", *rule, env={"TZ": "America/New_York"})
    for start, answer in ("2099-03-08T13:00Z", "DENIED"), ("2099-03-08T15:00+01:00", "CONFIRMED"):
        assert node.out("pbs_rsub", "-I", 1, "-R", start, "-D", 600).split()[1] == answer
    assert len(json.loads(node.out("pbs_rstat", "--json"))["Reservations"]) == 2


def test_losing_a_node_and_a_restart(cluster):
    name = reserve(cluster, 600, 600, "-l", "select=3:ncpus=4")
    cluster.kill(cluster.agent_pid("node2"))
    wait_until(lambda: "node4" in shown(cluster, name)["resv_nodes"])
    cluster.out("pbsnodes", "-o", "node1")
    before = shown(cluster, name)
    assert (before["reserve_state"], before["degraded_because"]) == (
        "RESV_DEGRADED",
        "node1 is offline",
    )
    cluster.out("pbsnodes", "-o", "node2")
    cluster.kill(cluster.server_pid())
    cluster.up()
    assert shown(cluster, name) == before
    cluster.out("pbsnodes", "-r", "node1")
    assert shown(cluster, name)["resv_nodes"].count("node") == 3
    cluster.out("pbs_rdel", name)
    assert reserve(cluster, 600, 600) != name


def test_made_from_a_job_and_gone_when_idle(node):
    job = node.qsub(SLEEP, "-l", "walltime=600")
    node.wait_state(job, "running")
    name = node.out("pbs_rsub", "--job", job, "-W", "delete_idle_time=1").partition(".")[0]
    assert node.job(job)["queue"] == name
    node.out("qdel", job)
    await_state(node, name, None)


def scontrol(cluster, line, **how):
    return cluster.out("scontrol", *line.split(), **how)


def fields(cluster, name):
    return dict(word.split("=", 1) for word in scontrol(cluster, f"-o show res {name}").split())


def test_slurm_reservation(cluster):
    made = scontrol(cluster, "create reservation starttime=now duration=5 user=root nodecnt=2")
    assert made == "Reservation created: root_1\n"
    record = fields(cluster, "root_1")
    assert [record[key] for key in ("Nodes", "CoreCnt", "State")] == ["node[1-2]", "8", "ACTIVE"]
    assert cluster.out("sinfo", "-h", "-t", "resv", "-o", "%t %N") == "resv node[1-2]\n"
    running, waiting = (cluster.sbatch(SLEEP, "--reservation=root_1", "-n8") for _ in range(2))
    cluster.wait_state(running, "running")
    assert cluster.out("squeue", "-h", "-R", "root_1", "-tR", "-o%P %v") == "workq root_1\n"
    assert "in use" in cluster.run("scontrol", "delete", "reservation=root_1").stderr
    assert "reservation is invalid" in cluster.run("sbatch", "--reservation=x", "--wrap=:").stderr

    start = fields(cluster, "root_1")["StartTime"]
    wait_until(lambda: at(-1) > start, "a moment after its start")
    scontrol(cluster, "update reservation=root_1 endtime=now")
    assert cluster.finish(running)["run"]["outcome"] == "timeout"
    assert cluster.out("squeue", "-h", "-j", waiting, "-o%r") == "JobHeldUser\n"
    assert scontrol(cluster, "show reservation") == "No reservations in the system\n"


def test_slurm_updates(cluster, users):
    times = "starttime=2090-01-02T09:00 endtime=2090-01-02T17:00"
    scontrol(cluster, f"create reservation=class {times} users={users[0]} nodes=ALL flags=weekly")
    job = cluster.sbatch("true", "--reservation=class", user=users[0])
    assert cluster.out("squeue", "-h", "-j", job, "-o%r") == "Reservation\n"
    denied = cluster.run("sbatch", "--reservation=class", "--wrap=:", user=users[1])
    assert "Access denied to requested reservation" in denied.stderr
    later = "create res starttime=2090-01-09T16:00 duration=5 users=root corecnt=1"
    assert "Requested nodes are busy" in cluster.run("scontrol", *later.split()).stderr
    assert "Invalid user id" in cluster.run("scontrol", *later.split(), user=users[0]).stderr

    scontrol(cluster, f"update reservation=class duration=60 users+={users[1]} nodes-=node4")
    scontrol(cluster, later)
    record = fields(cluster, "class")
    assert (record["EndTime"], record["Nodes"]) == ("2090-01-02T10:00:00", "node[1-3]")
    assert (record["Users"], record["Flags"]) == (",".join(users), "WEEKLY,SPEC_NODES")
    scontrol(cluster, "delete reservation=class")
    assert cluster.run("scontrol", "show", "res", "class").returncode == 1
