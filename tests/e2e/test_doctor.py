"""`berth doctor` finds what is wrong, and gives the remedy."""

import json

from cluster import wait_until


def examine(cluster, **how):
    result = cluster.run("berth", "doctor", "--json", **how)
    report = json.loads(result.stdout)
    faults = [found for found in report["findings"] if found["severity"] == "fault"]
    assert result.returncode == bool(faults)
    assert all(found["remedy"] for found in report["findings"])
    return report


def findings(cluster, check, **how):
    return [found for found in examine(cluster, **how)["findings"] if found["check"] == check]


def test_with_no_cluster_it_still_checks_the_host(stopped):
    report = examine(stopped, env={"BERTH_RETRY_SECONDS": "0"})
    assert "berth up" in report["findings"][0]["remedy"]
    assert "commands" in report["passed"]
    assert "nodes: the server does not answer" in report["skipped"]


def test_faults_of_a_cluster_are_found(cluster):
    assert {"scheduling", "nodes", "hooks", "certificates"} <= set(examine(cluster)["passed"])
    cluster.qmgr("set server scheduling = false")
    cluster.out("pbsnodes", "-o", "-C", "fan \x1b[2J", "node1", "node2")
    cluster.kill(cluster.agent_pid("node4"))
    (cluster.home / "store").chmod(0o755)
    (cluster.work / "hook.py").write_text("1 / 0\n")
    cluster.qmgr("create hook broken event=queuejob")
    cluster.qmgr("import hook broken application/x-python default hook.py")
    assert cluster.run("qsub", input="true").returncode

    wait_until(lambda: len(findings(cluster, "nodes")) == 2, "node4 to be down")
    text = cluster.run("berth", "doctor").stdout
    for words in [
        "set server scheduling = true",
        r"node[1-2]: offline: fan \x1b[2J",
        "node4: down",
        "store is open to other users",
        "broken has failed at queuejob in the last day: ZeroDivisionError",
    ]:
        assert words in text
    cluster.up()


def test_a_peers_command_is_noticed(stopped):
    (stopped.work / "sbatch").write_text("#!/bin/sh\n")
    (stopped.work / "sbatch").chmod(0o755)
    path = {"PATH": f"{stopped.work}:{stopped.env['PATH']}", "BERTH_RETRY_SECONDS": "0"}
    assert "which is not Berth's" in findings(stopped, "commands", env=path)[0]["text"]
