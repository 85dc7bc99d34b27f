"""Hooks in the styles that sites write for OpenPBS, and the ways round a site's policy."""

import pytest
from cluster import wait_until
from hooking import add_hook, notes, shown
from jobs import GATE, output


@pytest.mark.parametrize("test", ["__name__ == 'builtins'", "__name__ == '__main__'"])
def test_a_hook_that_tests_its_name_runs(node, test):
    add_hook(node, "policy", "queuejob", f"import pbs.v1\nif {test}: e.reject('ran')")
    assert node.run("qsub", "--", "/bin/true").stderr == "qsub: ran\n"


def test_runjob_sees_its_job_queued_and_its_node_without_it(node):
    node.qmgr("create resource ngpus type=long,flag=nh")
    node.qmgr("set node node1 resources_available.ngpus=3")
    body = """
        v = pbs.server().vnode(e.job.exec_vnode.chunks[0].vnode_name)
        used = v.resources_assigned
        running = [j for j in pbs.server().jobs() if j.job_state == pbs.JOB_STATE_RUNNING]
        queued = e.job.job_state == pbs.JOB_STATE_QUEUED
        note(queued, e.job.run_count, len(running), used["ncpus"], used["ngpus"], bool(v.jobs))
    """
    add_hook(node, "look", "runjob", body)
    node.sbatch(GATE, "-c", 3, "--gres=gpu:2")
    assert notes(node, 1) == ["True 0 0 0 0 False"]
    node.sbatch("true", "--gres=gpu:1")
    assert notes(node, 2)[1] == "True 0 1 3 2 True"


def test_a_submit_hook_for_pbs_takes_a_job_from_sbatch(node):
    body = """
        e.job.interactive = False
        asked = e.job.Resource_List
        if "select" in asked.keys():
            asked["select"] = pbs.select(str(asked["select"]) + ":mpiprocs=1")
        if "ncpus" in asked.keys() and "mpiprocs" not in asked.keys():
            asked["mpiprocs"] = asked["ncpus"]
        e.job.Variable_List["FROM"] = e.job.Variable_List["PBS_O_WORKDIR"]
    """
    add_hook(node, "ranks", "queuejob", body)
    add_hook(node, "then", "queuejob", 'e.job.Resource_List["place"] = pbs.place("pack")')
    number = node.sbatch("echo $SLURM_NTASKS $FROM $PBS_O_WORKDIR", "-n3", "-o", "out")
    assert output(node, number) == f"3 {node.work}\n"


def test_a_coordinator_meets_modifyjob_which_sees_the_queue(node, users):
    boss, member = users
    for line in "account p1", f"user {boss},{member} account=p1":
        node.out("sacctmgr", "-i", "add", *line.split())
    node.out("sacctmgr", "-i", "add", "coordinator", "account=p1", f"names={boss}")
    number = node.sbatch("true", "--hold", user=member)
    add_hook(node, "policy", "modifyjob", "e.reject(f'not in {e.job.queue}')")
    assert "not in workq" in node.run("qalter", "-N", "new", number, user=boss).stderr


def test_modifyjob_sees_a_task_that_is_named_alone(node):
    array = node.sbatch(f"echo >ran\n{GATE}", "-a", "1-2%1")
    node.wait_file("ran")
    body = """
        if e.job_o.job_state == pbs.JOB_STATE_RUNNING:
            e.reject(f"{e.job_o.array_index} runs")
        e.job.Hold_Types = pbs.hold_types("s")
    """
    add_hook(node, "policy", "modifyjob", body)
    assert "1 runs" in node.run("qalter", "-l", "walltime=100", f"{array}[1]").stderr
    node.out("qalter", "-l", "walltime=100", f"{array}[2]")
    assert shown(node, f"{array}[2]")["Hold_Types"] == "s"


def test_preterm_can_save_a_task(node):
    add_hook(node, "keep", "execjob_preterm", "if e.job.array_index == 1: e.reject('no')")
    array = node.sbatch(f"echo >ran$SLURM_ARRAY_TASK_ID\n{GATE}", "-a", "1-2")
    node.wait_file("ran1")
    node.wait_file("ran2")
    assert node.run("qdel", f"{array}[1]").returncode
    assert node.run("qdel", f"{array}[]").returncode
    wait_until(lambda: shown(node, f"{array}[2]")["job_state"] in "XF")
    assert shown(node, f"{array}[1]")["job_state"] == "R"


@pytest.mark.parametrize("event", ["jobobit", "execjob_end"])
def test_a_traceback_reaches_a_job_that_has_finished(node, event):
    add_hook(node, "late", event, "await_file('fail'); 1 / 0")
    number = node.sbatch(f"echo >ran\n{GATE}")
    node.wait_file("ran")
    node.out("qdel", "-W", "force", number)
    node.finish(number)
    (node.work / "fail").touch()
    wait_until(lambda: "ZeroDivisionError" in node.out("tracejob", number))
    node.kill(node.server_pid())
    node.up()
    assert "Traceback" in str(node.job(number)["incidents"])
