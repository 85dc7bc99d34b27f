"""Maintenance, through both dialects."""

import re

import pytest
from cluster import wait_until
from reserving import SLEEP, at, await_state, comment, node_shown, refusal, reserve, shown


def on(cluster, host, *options, cpus=1, walltime=3600):
    asked = f"select=1:ncpus={cpus}:host={host},walltime={walltime}"
    return cluster.qsub(SLEEP, "-l", asked, *options)


def test_naming_hosts(cluster):
    cluster.qmgr("create resource rack type=string, flag=h")
    cluster.qmgr("set node node2,node3 resources_available.rack=b")

    def hosts(*words, **how):
        record = shown(cluster, reserve(cluster, 600, 60, *words, **how))
        assert record["Resource_List.place"] == "exclhost"
        return "".join(re.findall(r"host=node(\d):ncpus=4", record["Resource_List.select"]))

    assert hosts("--hosts", "node4", "node[1-2]") == "124"
    assert hosts("--hosts", "rack=b", "node3") == "23"
    assert hosts("--except", "rack=b", "--hosts", "PBS_ALL") == "14"
    assert hosts("--hosts", "-", "--except", "node1", input=cluster.out("pbsnodes", "-1")) == "234"
    cluster.qmgr("create node node5 resources_available.ncpus=4")
    assert node_shown(cluster, "node5")["resv"].startswith("M3.")


def test_refusals(cluster, users):
    def asking(*words, **how):
        return refusal(cluster, "pbs_rsub", "-R", at(600), "-D", 60, *words, **how)

    assert asking("--hosts", "node1", user=users[0]) == (159, "Unauthorized Request")
    assert asking("--hosts", "node1", "nosuch") == (2, "Host with resources not found: nosuch")
    assert asking("--hosts", "node1", "node1") == (2, "Duplicate host: node1")
    assert asking("--hosts") == asking("--hosts", "-") == (2, "missing host(s)")
    assert asking("-l", "ncpus=1", "--hosts", "node1") == (2, "can't use -l with --hosts")
    assert asking("-I", 1, "--hosts", "node1") == (2, "can't use -I with --hosts")
    assert asking("--hosts", "node1", "--exc", "node2")[0] == 2
    assert cluster.out("pbs_rstat") == ""
    name = reserve(cluster, 600, 60, "--hosts", "node1")
    assert refusal(cluster, "pbs_rdel", name, user=users[0])[0] == 159
    cluster.qmgr(f"set server operators={users[1]}@*")
    cluster.qsub("true", "-q", name, user=users[1])
    assert refusal(cluster, "qsub", "-q", name, input="true", user=users[0])[0] == 159


def test_the_window(cluster):
    old = on(cluster, "node1", cpus=2)
    cluster.wait_state(old, "running")
    cluster.out("pbsnodes", "-o", "-C", "bad fan", "node3")
    pinned = reserve(cluster, 900, 60, "-l", "select=1:host=node2")
    line = "pbs_rsub", "-R", at(600), "-D", 600, "--comment", "firmware", "--hosts", "node[1-3]"
    plan = cluster.out(*line, "--dry-run")
    assert f"job {old}." in plan and f"reservation {pinned}." in plan and "Earliest" in plan
    assert shown(cluster, pinned)["reserve_state"] == "RESV_CONFIRMED"

    made = cluster.run(*line)
    name = made.stdout.partition(".")[0]
    assert f"job {old}." in made.stderr
    assert name in shown(cluster, pinned)["degraded_because"]
    blocked = on(cluster, "node2")
    assert re.search(rf"{name}, which starts at .* now is 00:(09|10):", comment(cluster, blocked))
    shrinking = "select=1:host=node2,min_walltime=60,max_walltime=3600"
    assert 60 < cluster.finish(cluster.qsub("true", "-l", shrinking))["walltime"] <= 600

    cluster.out("pbs_ralter", "-R", "now", name)
    nodes = [node_shown(cluster, f"node{i}") for i in (1, 3)]
    assert [node["state"] for node in nodes] == ["resv-exclusive", "offline,resv-exclusive"]
    assert [node["comment"] for node in nodes] == ["firmware", "bad fan"]
    assert cluster.out("sinfo", "-h", "-n", "node[1-2]", "-o%t") == "maint\n"
    assert re.search(r"node2 +maintenance .* firmware", cluster.out("berth", "status"))
    tests = [on(cluster, "node1", "-q", name, cpus=cpus) for cpus in (4, 2)]
    cluster.wait_state(tests[1], "running")
    assert cluster.job(tests[0])["state"] == "pending"

    cluster.out("pbs_rdel", name)
    assert cluster.job(blocked)["state"] == cluster.job(old)["state"] == "running"
    assert shown(cluster, pinned)["reserve_state"] == "RESV_CONFIRMED"
    nodes = [node_shown(cluster, f"node{i}") for i in (1, 3)]
    assert [(node["state"], node.get("comment")) for node in nodes] == [
        ("free", None),
        ("offline", "bad fan"),
    ]


@pytest.mark.parametrize("way", ["requeue", "preempt", "requeue-now"])
def test_clearing_a_host(cluster, way):
    job = cluster.qsub(SLEEP, "-r", "y", "-l", "walltime=3600")
    cluster.wait_state(job, "running")
    reserve(cluster, 600 if way == "requeue-now" else 2, 60, f"--running={way}", "--hosts", "node1")
    run = wait_until(lambda: (run := cluster.job(job)["run"]).get("number") == 2 and run)
    assert run["parts"][0]["node"] != "node1"


def test_jobs_that_stay_are_said_to(node):
    fixed, kept = (node.qsub(SLEEP, "-r", rerun) for rerun in "ny")
    node.wait_state(kept, "running")
    node.out("qsig", "-s", "admin-suspend", kept)
    name = reserve(node, 600, 600, "--hosts", "node1")
    assert node.run("pbs_ralter", "--running=refuse", name).stdout.endswith("DENIED\n")
    for way in "preempt", "requeue":
        lines = node.run("pbs_ralter", "-R", "now", f"--running={way}", name).stderr.splitlines()
        assert lines[0].endswith("is left to run") and lines[1].endswith("it stays so")
    assert [node.job(job)["state"] for job in (fixed, kept)] == ["running"] * 2
    assert node_shown(node, "node1")["state"] == "maintenance,resv-exclusive"


def test_standing_maintenance(node):
    name = reserve(node, 0, 1, "-r", "FREQ=DAILY;COUNT=2", "--hosts", "PBS_ALL")
    wait_until(lambda: shown(node, name)["reserve_index"] == "2")
    assert (name[0], node_shown(node, "node1")["state"]) == ("M", "free")


def test_beside_admin_suspend(node):
    job = node.qsub(SLEEP)
    node.wait_state(job, "running")
    for first in "pbs_rdel", "qsig":
        name = reserve(node, 0, 600, "--hosts", "node1")
        node.out("qsig", "-s", "admin-suspend", job)
        wait_until(lambda: node_shown(node, "node1")["state"] == "maintenance,resv-exclusive")
        undo = {"pbs_rdel": [name], "qsig": ["-s", "admin-resume", job]}
        node.out(first, *undo.pop(first))
        left = "maintenance" if first == "pbs_rdel" else "resv-exclusive"
        wait_until(lambda left=left: node_shown(node, "node1")["state"] == left, left)
        for command, words in undo.items():
            node.out(command, *words)
        await_state(node, name, None)
        wait_until(lambda: node_shown(node, "node1")["state"] == "free")


def test_slurm_maintenance(cluster):
    cluster.wait_state(cluster.sbatch(SLEEP, "-w", "node1"), "running")
    line = "scontrol create reservation start=now+10minutes duration=120 user=root nodes=ALL"
    assert "nodes are busy" in cluster.run(*line.split(), "flags=maint").stderr
    cluster.out(*line.split(), "flags=maint,ignore_jobs")
    assert "Flags=MAINT,IGNORE_JOBS,SPEC_NODES,ALL_NODES" in cluster.out("scontrol", "show", "res")
    assert cluster.out("pbs_rstat", "-B").startswith("Resv ID: M")
    cluster.finish(cluster.sbatch("true", "-t5"))
    reason = cluster.out("squeue", "-h", "-o%R", "-j", cluster.sbatch("true", "-t60"))
    assert reason == "(ReqNodeNotAvail, Reserved for maintenance)\n"


def test_every_hook_fires_and_can_tell_maintenance(node):
    seen = node.work / "seen"
    seen.touch()
    (node.work / "hook.py").write_text(
        "import pbs\n"
        "event = pbs.event()\n"
        f"with open('{seen}', 'a') as file:\n"
        "    print(f'{event.type}:{event.resv.maintenance}', file=file)\n"
    )
    node.qmgr("create hook watch event='resvsub,modifyresv,resv_confirm,resv_begin,resv_end'")
    node.qmgr("import hook watch application/x-python default hook.py")
    for is_maintenance, words in (True, ["--hosts", "node1"]), (False, []):
        name = reserve(node, 600, 600, *words)
        node.out("pbs_ralter", "-R", "now", name)
        node.out("pbs_rdel", name)
        pattern = rf"(\S+):{is_maintenance}"
        wait_until(lambda p=pattern: len(set(re.findall(p, seen.read_text()))) == 5, "five events")
