"""berth config: a configuration kept in a file, and the record of its changes."""

import json
import time

from cluster import Cluster

SITE = """\
create resource solver type=long, flag=q
create qos low
create qos high preempt=low, priority=9
create account science shares=5, qos="low,high", default_qos=low
create account optics parent=science, description="it's \\ all"
create account optics/ada
create account science/ada
set user ada default_account = science
set account optics coordinators = ada
create queue alpha queue_type=e, enabled=true, started=true, qos=low
set queue alpha max_run = "[u:ada=2],[u:PBS_GENERIC=1]"
create node far[1-2] resources_available.ncpus=8, queue=alpha, gpus="t4:2"
set node node1 Priority = 3
set server default_queue = alpha, resources_available.solver = 3
delete queue workq
set server cluster_name = site, job_history_size = 5000
set queue alpha acl_accounts = "science,optics", acl_qos = "-high"
set sched policy = fcfs
create hook gate event="queuejob,modifyjob", alarm=7
import hook gate application/x-python default gate.py
"""


def config(cluster, *words, **how):
    return cluster.out("berth", "config", *words, **how)


def set_up(cluster):
    (cluster.work / "gate.py").write_text("import pbs\npbs.event().accept()\n")
    cluster.out("qmgr", "-a", input=SITE)
    return config(cluster, "export")


def test_an_export_rebuilds_an_empty_cluster(node, programs):
    text = set_up(node)
    assert config(node, "diff", "-", input=text) == ""
    (node.work / "site.qmgr").write_text(SITE)
    assert config(node, "diff", node.work / "site.qmgr", cwd="/") == ""
    (node.root / "other").mkdir()
    other = Cluster(node.root / "other", programs)
    try:
        other.up("--cpus", 2)
        blank = config(other, "export")
        config(other, "apply", "-", input=text)
        assert config(other, "export") == text
        assert other.qmgr("export hook gate application/x-python default").startswith("import pbs")
        config(other, "apply", "-", input=blank)
        assert config(other, "export") == blank
        assert "far1" not in other.out("pbsnodes", "-a")
        other.out("qmgr", "-a", input=text + "delete queue workq\n")
        assert config(other, "export") == text
    finally:
        other.close()


def test_diff_shows_what_apply_does_and_leaves_state_alone(node):
    text = set_up(node)
    node.out("pbsnodes", "-o", "-C", "new disk", "node1")
    node.qmgr("set queue alpha max_run += [u:bob=5], Priority = 4")
    node.qmgr("create account extra")
    node.qmgr("set sched policy = responsive")
    result = node.run("berth", "config", "diff", "-", input=text)
    assert result.returncode == 1
    assert {
        "- create account extra",
        "- set queue alpha Priority = 4",
        "- set sched policy = responsive",
        "+ set sched policy = fcfs",
    } <= set(result.stdout.splitlines())
    assert config(node, "apply", "-", input=text) == result.stdout
    assert config(node, "export") == text
    assert "new disk" in node.out("pbsnodes", "-l")


def test_apply_makes_all_or_none(node):
    text = set_up(node)
    node.qsub("true", "-h")
    more = "set sched size_weight = 5\ncreate hook added\nset hook gate alarm = 9\n"
    (node.work / "broken.py").write_text("def (\n")
    log = config(node, "log")
    last = text.count("\n") + 4
    for tail, words in (
        ("set queue alpha kill_delay = soon\n", f"line {last}: queue alpha"),
        ("set queue alpha colour = red\n", f"line {last}: "),
        ("set queue alpha queue_type = Route\n", "has jobs"),
        ("import hook gate application/x-python default broken.py\n", "hook gate"),
        ("set hook gate freq = 60\n", "hook gate: that freq"),
    ):
        result = node.run("berth", "config", "apply", "-", input=text + more + tail)
        assert result.returncode == 1 and words in result.stderr, result.stderr
        assert (config(node, "export"), config(node, "log")) == (text, log)
    config(node, "apply", "-", input=text + more)
    assert "create hook added" in config(node, "log", "added")
    assert "no statement" in node.run("berth", "config", "apply", "-", input="# none\n").stderr
    assert node.run("berth", "config", "diff", "absent").returncode == 2


def test_each_change_is_recorded_with_who_and_when(node, users):
    operator, plain = users
    began = int(time.time())
    node.qmgr(f"set server operators = {operator}")
    node.out("scontrol", "update", "NodeName=node1", "State=DRAIN", "Reason=a\x1bb", user=operator)
    node.out("sacctmgr", "-i", "add", "account", "art")
    node.qmgr("create hook gate")
    config(node, "apply", "-", input=config(node, "export") + "set sched size_weight = 2\n")
    assert node.run("qmgr", "-c", "set server scheduling = False", user=plain).returncode != 0
    node.kill(node.server_pid())
    node.up()
    entries = json.loads(config(node, "log", "--json"))
    assert [(entry["user"], entry["change"]["kind"]) for entry in entries] == [
        ("root", "server"),
        (operator, "node"),
        ("root", "account"),
        ("root", "hook"),
        ("root", "sched"),
    ]
    assert all(began <= entry["when"] <= time.time() for entry in entries)
    lines = config(node, "log", "node1", user=operator)
    assert f"  {operator}@" in lines and "comment = $'a\\x1bb'" in lines and "art" not in lines
    for command in ("log", "export"):
        assert "operator" in node.run("berth", "config", command, user=plain).stderr
