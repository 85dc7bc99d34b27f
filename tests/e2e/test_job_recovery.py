"""A node's side of surviving kill -9: of its agent, and of a shepherd."""

import random
import signal
from pathlib import Path

from cluster import is_alive, wait_until
from jobs import ESCAPE, GATE, ending, need, node_cgroups, parent_of, wait_forgotten


def start_job(cluster, script, *options):
    """Returns the job's number and the pid of its shepherd."""
    number = cluster.sbatch(f"echo $$ >>began\n{script}", *options)
    return number, parent_of(int(cluster.wait_file("began")))


def test_a_shepherd_is_named_for_its_job(node):
    number, shepherd = start_job(node, GATE)
    title = Path(f"/proc/{shepherd}/cmdline").read_text().rstrip("\0")
    assert title == f"berth-shepherd {number}.1"
    pid = wait_until(lambda: node.job(number)["run"].get("pid"), "the pid to be reported")
    assert parent_of(pid) == shepherd


def test_an_adopted_job_runs_on_and_can_be_stopped(any_node):
    number, shepherd = start_job(any_node, "sleep 300")
    for _ in range(2):
        any_node.kill(any_node.agent_pid("node1"))
        any_node.up()
    assert is_alive(shepherd)
    any_node.out("scancel", number)
    assert ending(any_node, number) == ("cancelled", 0, signal.SIGTERM)
    assert len(any_node.wait_file("began").split()) == 1


def test_a_job_that_ends_with_no_daemon_keeps_its_status(node):
    number, shepherd = start_job(node, f"{GATE}exit 9")
    node.kill(node.agent_pid("node1"), node.server_pid())
    (node.work / "go").touch()
    wait_until(lambda: not is_alive(shepherd), "the job to end")
    node.up()
    assert ending(node, number) == ("failed", 9, 0)
    wait_forgotten(node)


def test_walltime_holds_with_no_agent(node):
    number = node.qsub("echo $$ >$PBS_O_WORKDIR/began; sleep 300", "-l", "walltime=2")
    script = int(node.wait_file("began"))
    node.kill(node.agent_pid("node1"))
    wait_until(lambda: not is_alive(script), "the walltime")
    node.up()
    assert ending(node, number)[0] == "timeout"


def check_swept(cluster, number):
    assert ending(cluster, number)[0] == "node_failed"
    assert not is_alive(int(cluster.wait_file("began")))
    assert not is_alive(int(cluster.wait_file("escaped")))
    assert not Path(cluster.wait_file("tmpdir").strip()).exists()


MESSY = f"{ESCAPE}touch $TMPDIR/file; echo $TMPDIR >tmpdir; sleep 300"


def test_a_lost_shepherds_job_is_cleared_away(any_node):
    number, shepherd = start_job(any_node, MESSY, "--no-requeue")
    any_node.wait_file("tmpdir")
    any_node.kill(shepherd)
    check_swept(any_node, number)


def test_a_shepherd_lost_with_its_agent_is_cleared_away_at_the_restart(any_node):
    number, shepherd = start_job(any_node, MESSY, "--no-requeue")
    any_node.wait_file("tmpdir")
    any_node.kill(any_node.agent_pid("node1"), shepherd)
    any_node.up()
    check_swept(any_node, number)


def test_every_job_runs_once_however_often_the_agent_is_killed(node):
    chance = random.Random(1)
    ran = node.work / "ran"
    ran.touch()
    start_job(node, GATE, "--exclusive")
    numbers = [
        node.sbatch("#!/bin/sh\necho $SLURM_JOB_ID >>ran", "-o", "/dev/null") for _ in range(300)
    ]
    (node.work / "go").touch()
    for _ in range(25):
        goal = min(len(ran.read_text().split()) + chance.randrange(3), len(numbers))
        wait_until(lambda goal=goal: len(ran.read_text().split()) >= goal, "jobs to run")
        node.kill(node.agent_pid("node1"))
        node.up()
    assert {ending(node, number) for number in numbers} == {("completed", 0, 0)}
    assert sorted(map(int, ran.read_text().split())) == numbers
    wait_forgotten(node)


def test_down_leaves_no_cgroup_even_after_a_kill(node):
    need(node, "cgroup_kill")
    start_job(node, MESSY)
    node.wait_file("tmpdir")
    cgroups = node_cgroups(node)
    assert any(any(cgroup.glob("job.*")) for cgroup in cgroups)
    node.kill(node.agent_pid("node1"))
    node.out("berth", "down")
    assert not [cgroup for cgroup in cgroups if cgroup.exists()]
    assert not node.processes()


def test_bad_agent_arguments_are_refused(stopped):
    for words, complaint in [
        ((), "needs a name"),
        (("--name", "../x"), "not a host name"),
        (("--name", "n", "--cpus", "many"), "--cpus takes a number"),
        (("--name", "n", "--mem"), "'--mem' requires an argument"),
        (("--name", "n", "extra"), "unexpected argument 'extra'"),
    ]:
        result = stopped.run("berthd", "agent", *words)
        assert (result.returncode, complaint in result.stderr) == (2, True), result.stderr
    assert not stopped.home.exists()
