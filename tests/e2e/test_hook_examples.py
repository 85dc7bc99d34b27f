"""The hooks in examples/hooks, installed as their own first lines say."""

import json
import os
import re

from cluster import REPO, wait_until
from jobs import output

EXAMPLES = REPO / "examples/hooks"


def install(cluster, name, config=None):
    source = (EXAMPLES / f"{name}.py").read_text()
    (cluster.work / f"{name}.py").write_text(source)
    (cluster.work / f"{name}.json").write_text(json.dumps(config))
    for line in re.findall(r"^ *qmgr -c '(.*)'$", source, re.MULTILINE):
        cluster.qmgr(line)


def node_state(cluster):
    record = json.loads(cluster.out("pbsnodes", "-a", "-F", "json"))["nodes"]["node1"]
    return record["state"], record.get("comment")


def test_require_walltime(node):
    install(node, "require_walltime")
    refused = node.run("qsub", input="true")
    assert refused.returncode != 0 and "-l walltime=01:00:00" in refused.stderr
    refused = node.run("sbatch", "--wrap", "true")
    assert refused.returncode != 0 and "--time=01:00:00" in refused.stderr
    node.qsub("true", "-h", "-l", "walltime=60")
    node.sbatch("true", "-H", "-t", "1")
    node.qmgr("set queue workq resources_default.walltime = 120")
    assert node.job(node.qsub("true", "-h"))["walltime"] == 120


def test_node_health(node):
    disk = node.work / "disk"
    install(node, "node_health", {"mounts": ["/"], "free": {str(disk): "1kb"}})
    job = node.sbatch("echo ran", "-o", "out")
    sick = ("offline", f"unhealthy: {disk}: No such file or directory")
    wait_until(lambda: node_state(node) == sick, "the node to go offline")
    node.wait_state(job, "pending")
    disk.mkdir()
    node.qmgr("set hook node_health freq = 1")
    assert output(node, job) == "ran\n"
    assert node_state(node) == ("free", None)


def test_node_health_leaves_an_admins_choice_alone(node):
    node.out("pbsnodes", "-o", "-C", "new disk", "node1")
    install(node, "node_health", {})
    node.qmgr("set hook node_health freq = 1")

    def calls():
        stats = json.loads(node.out("berth", "hook", "stats", "--json"))
        return sum(row["calls"] - row["failures"] for row in stats)

    wait_until(calls, "the hook to run")
    assert node_state(node) == ("offline", "new disk")


def test_clean_scratch(any_node):
    root, kept = any_node.work / "scratch", any_node.work / "kept"
    kept.mkdir()
    (kept / "file").touch()
    install(any_node, "clean_scratch", {"root": str(root)})
    script = f"cd ${{SCRATCH:?}} && ln -s {kept} link && mkdir -p a/b && chmod 0 a && stat -c %a ."
    assert output(any_node, any_node.sbatch(script, "-o", "out")) == "700\n"
    assert os.listdir(root) == []
    assert (kept / "file").exists()
