"""What the server does about the results of hooks on nodes."""

from cluster import wait_until
from hooking import add_hook, shown, stats
from jobs import GATE, output, parent_of


def wait_held(cluster, number):
    wait_until(lambda: (job := cluster.job(number))["state"] == "pending" and job.get("holds"))
    return shown(cluster, number)


def test_a_job_that_is_always_refused_is_held_with_the_reason(node):
    body = """
        if str(e.job.Job_Name) == "remove":
            e.job.delete()
        e.reject("scratch is not mounted")
    """
    add_hook(node, "mounts", "execjob_begin", body)
    removed = node.qsub("true", "-N", "remove")
    node.finish(removed)
    job = shown(node, removed)
    assert (job["run_count"], job["Exit_status"]) == (1, -19)

    job = wait_held(node, node.qsub("true", "-r", "n"))
    assert (job["Hold_Types"], job["run_count"]) == ("s", 21)
    assert "scratch is not mounted" in job["comment"]
    assert stats(node, "mounts")["execjob_begin"]["rejects"] == 22


def test_a_failure_takes_the_node_offline_until_a_clean_start(node):
    body = "if e.type == pbs.EXECJOB_BEGIN: 1 / 0"
    actions = 'fail_action="offline_vnodes,clear_vnodes_upon_recovery"'
    add_hook(node, "check", "execjob_begin,exechost_startup", body, actions)
    number = node.qsub("true")
    wait_until(lambda: node.job(number).get("earlier_runs"))
    assert "offlined by hook 'check' due to hook error" in node.out("pbsnodes", "-l")
    assert (node.job(number)["state"], shown(node, number)["run_count"]) == ("pending", 1)
    assert "ZeroDivisionError" in node.job(number)["incidents"][0]["text"]
    for text in (node.home / "server.log").read_text(), node.out("berth", "hook", "stats"):
        assert "ZeroDivisionError" in text

    node.qmgr("set hook check event -= execjob_begin")
    node.kill(node.agent_pid("node1"))
    node.up()
    node.finish(number)


def test_a_failed_prolog_or_epilog_drains_the_node(node):
    script = node.work / "log.sh"
    script.write_text(f"#!/bin/sh\ntest ! -e {node.work}/$SLURM_SCRIPT_CONTEXT\n")
    node.out("berth", "hook", "prolog", script)
    node.out("berth", "hook", "epilog", script)
    (node.work / "prolog_slurmd").touch()
    number = node.sbatch("echo ran", "-o", "out")
    assert wait_held(node, number)["run_count"] == 1
    assert node.out("sinfo", "-h", "-o", "%t %E") == "drain Prolog error\n"

    node.out("berth", "hook", "prolog", "--remove")
    (node.work / "epilog_slurmd").touch()
    node.out("scontrol", "update", "nodename=node1", "state=resume")
    node.out("scontrol", "release", number)
    assert output(node, number) == "ran\n"
    assert node.out("sinfo", "-h", "-o", "%t %E") == "drain Epilog error\n"


def test_usage_is_summed_over_nodes_and_an_epilogue_can_fail_or_rerun_a_job(cluster):
    cluster.qmgr("create resource joules type=long,flag=m")
    body = """
        e.job.resources_used["joules"] = 21
        if str(e.job.Job_Name) == "again" and e.job.run_count == 1:
            e.job.rerun()
        if str(e.job.Job_Name) == "bad":
            e.reject("no")
    """
    add_hook(cluster, "meter", "execjob_epilogue", body)
    wide = cluster.sbatch("true", "-N", 2)
    again, bad = (cluster.sbatch("true", "-J", name) for name in ("again", "bad"))
    for number in wide, again, bad:
        cluster.finish(number)
    assert shown(cluster, wide)["resources_used"]["joules"] == 42
    assert (shown(cluster, again)["run_count"], shown(cluster, again)["Exit_status"]) == (2, 0)
    assert shown(cluster, bad)["Exit_status"] == -19


def test_a_failed_epilogue_does_not_cost_a_lost_run_its_requeue(node):
    add_hook(node, "tidy", "execjob_epilogue", "assert e.job.run_count > 1")
    number = node.sbatch("[ -e began ] && exec echo again; echo $$ >began; sleep 300", "-o", "out")
    node.kill(parent_of(int(node.wait_file("began"))))
    assert output(node, number) == "again\n"
    assert node.job(number)["earlier_runs"][0]["outcome"] == "node_failed"


def test_preterm_can_refuse_a_user_but_not_root(node, users):
    add_hook(node, "guard", "execjob_preterm", "e.reject('it is writing')")
    number = node.sbatch(f"echo >started\n{GATE}", user=users[0])
    node.wait_file("started")
    refused = node.run("qdel", number, user=users[0])
    assert refused.returncode == 65
    assert refused.stderr.startswith(f"qdel: hook rejected request {number}")
    assert node.job(number)["state"] == "running"
    node.out("qdel", number)
    assert node.finish(number)["run"]["outcome"] == "cancelled"


def test_the_log_says_once_which_flag_is_missing(node):
    node.qmgr("create resource plain type=string")
    add_hook(node, "look", "execjob_begin,execjob_end", "e.job.Resource_List['plain']")
    for _ in range(2):
        node.finish(node.qsub("true", "-l", "plain=a"))
    assert (node.home / "server.log").read_text().count("set resource plain flag += m") == 1
