"""Logging in to a node, pbs_attach, and a job's private /tmp."""

import glob
import os
import resource
import shutil
import socket
import sys
import tempfile
from pathlib import Path

import pytest
from cluster import REPO, is_alive, wait_until
from hooking import add_hook, notes
from jobs import ESCAPE, GATE, need, output, parent_of
from preempt import Counter, running

MODULE = (REPO / os.environ.get("BERTH_TEST_BIN", "build/bin")).parent / "lib/pam_berth.so"
NO_ACCOUNT, NO_SESSION = 77, 78


class Guest(Counter):
    """Counts as a job would, but the test starts it."""

    def __init__(self, cluster):
        self.cluster, self.name = cluster, "guest"


def login_command(cluster, user, script, arguments="", stages=("account", "session")):
    folder = cluster.root / "pam.d"
    folder.mkdir(exist_ok=True)
    ours = f"{MODULE} home={cluster.home} {arguments}"
    lines = [
        f"{stage} required {ours if stage in stages else 'pam_permit.so'}\n"
        for stage in ("account", "session")
    ]
    (folder / "test").write_text("".join(lines))
    return sys.executable, Path(__file__).with_name("pam_login.py"), folder, "test", user, script


def log_in(cluster, user, script="true", *arguments, **stages):
    return cluster.run(*login_command(cluster, user, script, *arguments, **stages))


def refusal(cluster, user, *arguments):
    result = log_in(cluster, user, "echo in", *arguments)
    assert (result.returncode, result.stdout) == (NO_ACCOUNT, "")
    return result.stderr


def cgroups_of(pid):
    return Path(f"/proc/{pid}/cgroup").read_text()


def knock(cluster, number, request):
    """As root."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as door:
        door.connect(str(cluster.home / f"nodes/node1/parts/{number}.1/door"))
        door.send(request)
        return door.recv(8192).decode().split("\0")


def test_only_users_with_a_job_here_are_admitted(stopped, users):
    cluster, (user, other) = stopped, users
    assert f"cannot read {cluster.home}/nodes" in refusal(cluster, user)
    cluster.up("--nodes", 2, "--cpus", 2)
    job = running(cluster, "job", "-w", "node2", user=user)
    cluster.sbatch("true", "--hold", user=other)

    assert log_in(cluster, user, "echo $SLURM_JOB_ID").stdout == f"{job.id}\n"
    assert "you have no running job on this node" in refusal(cluster, user, "node=node1")
    assert "you have no running job on this node" in refusal(cluster, other)
    assert log_in(cluster, other, stages=["session"]).returncode == NO_SESSION
    assert log_in(cluster, "no-such-user").returncode == NO_ACCOUNT
    assert "mend pam_berth's argument gruop=x" in refusal(cluster, user, "gruop=x")
    for exempt in "root", other:
        result = log_in(cluster, exempt, "cat /proc/self/cgroup", f"group={other} gruop=x")
        assert result.stdout == cgroups_of("self")

    cluster.out("scontrol", "suspend", job.id)
    wait_until(lambda: "it is suspended" in log_in(cluster, user, stages=["account"]).stderr)
    cluster.out("scontrol", "resume", job.id)
    wait_until(lambda: log_in(cluster, user).returncode == 0)
    job.finish()
    assert "you have no running job" in refusal(cluster, user)


def test_a_login_has_the_newest_jobs_limits_and_ends_with_it(stopped, users):
    cluster, user = stopped, users[0]
    cluster.up("--nodes", 2, "--cpus", 2)
    need(cluster, "cgroup_kill")
    older = running(cluster, "older", "-w", "node2", user=user)
    job = running(cluster, "job", "-N2", "--mem=200M", user=user)
    cluster.kill(cluster.agent_pid("node2"))
    script = f"{ESCAPE}echo $$ >shell; exec sleep 300"
    with cluster.start(*login_command(cluster, user, script, "node=node2")) as login:
        pids = login.pid, int(cluster.wait_file("shell")), int(cluster.wait_file("escaped"))
        for pid in pids:
            assert cgroups_of(pid).count(f"/job.{job.id}.1") == cgroups_of(job.pid).count("/job.")
        cluster.up()
        job.finish()
        assert not any(map(is_alive, pids))
    assert older.is_untouched()


def test_an_attached_process_is_suspended_and_killed_with_its_job(any_node):
    cluster = any_node
    clock, job = running(cluster, "clock"), running(cluster, "job")
    assert "name one with -j" in cluster.run("pbs_attach", "true").stderr
    assert cluster.run("pbs_attach", "-sj", job.id, "sh", "-c", "exit 7").returncode == 7

    guest = Guest(cluster)
    ticks = "for i in $(seq 4000); do echo $i >>guest.ticks; sleep 0.03; done"
    script = f"sh -c 'echo $$ 0 >guest.runs; {ticks}'; exit"
    with (
        cluster.start("sh", "-c", script) as parent,
        cluster.start("pbs_attach", "-j", job.id, "sh", "-c", ESCAPE) as command,
    ):
        guest.started()
        cluster.out("pbs_attach", "-j", f"{job.id}.server", "-p", parent.pid)
        assert cgroups_of(guest.pid) == cgroups_of(job.pid)
        assert os.sched_getaffinity(guest.pid) == os.sched_getaffinity(job.pid)
        assert command.wait() == 0
        cluster.out("scontrol", "suspend", job.id)
        wait_until(lambda: guest.stands_still(clock))
        cluster.out("scontrol", "resume", job.id)
        guest.count_on()
        job.finish()
        pids = parent.pid, guest.pid, int(cluster.wait_file("escaped"))
        wait_until(lambda: not any(map(is_alive, pids)), "the guests to die")


def test_nobody_moves_anothers_process_or_enters_anothers_job(node, users):
    user, other = users
    need(node, "cgroup_kill")
    mine, theirs = running(node, "mine", user=user), running(node, "theirs", user=other)
    second = running(node, "second", user=user)

    def complaint(*words, **how):
        result = node.run("pbs_attach", *words, **how)
        assert result.returncode == 1
        return result.stderr

    with node.start("sleep", 300, user=other) as stranger:
        try:
            assert "does not belong to" in complaint("-j", mine.id, "-p", stranger.pid, user=user)
            assert f"no job {mine.id} running" in complaint("-j", mine.id, "-p", stranger.pid)
            assert f"no job {theirs.id} running" in complaint("-j", theirs.id, "true", user=user)
            assert "does not belong to" in complaint("-Pj", mine.id, "true", user=user)
            assert "in another job" in complaint("-j", mine.id, "-p", second.pid, user=user)
            assert "no process has id" in complaint("-j", mine.id, "-p", 2**31 - 1, user=user)
            assert knock(node, mine.id, b"attach 2 1")[2].endswith("it is another user's")
            assert knock(node, mine.id, b"\xff" * 999)[2].endswith("not understood")
            assert cgroups_of(stranger.pid) == cgroups_of("self")
        finally:
            stranger.kill()
    door = node.home / f"nodes/node1/parts/{mine.id}.1/door"
    assert node.run("test", "-w", door, user=other).returncode == 1
    assert node.run("pbs_attach", "-j", mine.id).returncode == 2


def test_pbs_attach_names_a_task_of_an_array(node):
    node.run("qsub", "-J", "1-2", input=f"cd {node.work}; echo >$PBS_ARRAY_INDEX.began\n{GATE}")
    for index in 1, 2:
        node.wait_file(f"{index}.began")
    shown = node.out("pbs_attach", "-j", "1[1]", "sh", "-c", "echo $PBS_JOBID")
    assert shown.startswith("1[1].")
    assert node.run("pbs_attach", "true", env={"PBS_JOBID": shown.strip()}).returncode == 0
    assert "does not name one job or task" in node.run("pbs_attach", "-j", "1[]", "true").stderr


def test_attach_hooks_judge_logins_and_pbs_attach(node, users):
    user = users[0]
    closed = node.work / "closed"
    body = f"""
        note(e.job.id.split(".")[0], e.pid)
        if os.path.exists("{closed}"):
            e.reject("no visitors")
    """
    add_hook(node, "guard", "execjob_attach", body)
    job = running(node, "job", user=user)
    login = log_in(node, user, "echo $PPID").stdout
    attached = node.out("pbs_attach", "sh", "-c", "echo $$", user=user)
    assert notes(node, 2) == [f"{job.id} {int(login)}", f"{job.id} {int(attached)}"]

    closed.touch()
    for result in log_in(node, user, "echo in"), node.run("pbs_attach", "echo", "in", user=user):
        assert result.returncode and not result.stdout and "no visitors" in result.stderr
    job.count_on()


@pytest.fixture
def outside_tmp(node, users):
    """Moves `work` to where a job with a private /tmp sees it."""
    if node.run("unshare", "--mount", "true").returncode:
        pytest.skip("mount namespaces are not allowed here")
    node.work = Path(tempfile.mkdtemp(prefix="berth-test.", dir="/var/tmp"))
    node.work.chmod(0o1777)
    node.qmgr("set server private_tmp = true")
    yield node
    shutil.rmtree(node.work)
    node.work = node.root / "work"


def backing_of(name):
    """The folder on the node that holds the private /tmp with that file."""
    (found,) = wait_until(lambda: glob.glob(f"/tmp/berth.*/tmp/{name}"), name)
    return Path(found).parents[1]


def test_a_private_tmp_is_shared_within_the_job_and_removed(outside_tmp, users):
    node, user = outside_tmp, users[0]
    name = node.work.name
    files = f"/tmp/{name} /dev/shm/{name}"
    older = running(node, "older", user=users[1], prelude=f"echo >/tmp/{name}.older")
    script = f"echo tmp >/tmp/{name}; echo shm >/dev/shm/{name}; srun cat {files} >seen\n"
    number = node.sbatch(f"{script}{GATE}", "-o", "out", user=user)
    assert node.wait_file("seen") == log_in(node, user, f"cat {files}").stdout == "tmp\nshm\n"
    backing = backing_of(name)
    assert not any(map(os.path.exists, files.split()))
    assert log_in(node, users[1], f"cat {files}").stdout == ""
    assert node.run("ls", backing, user=user).returncode != 0
    (node.work / "go").touch()
    assert output(node, number) == "" and not backing.exists()

    left = backing_of(f"{name}.older")
    node.kill(parent_of(older.pid))
    wait_until(lambda: not left.exists(), "a lost shepherd's /tmp to be removed")


def test_locked_memory_is_the_nodes_most_and_a_private_tmp_needs_root(any_node):
    cluster = any_node
    most = resource.getrlimit(resource.RLIMIT_MEMLOCK)[1]
    submit = "ulimit -l 0; sbatch --parsable -o out --wrap 'ulimit -l; srun sh -c \"ulimit -l\"'"
    for limit in output(cluster, int(cluster.out("sh", "-c", submit))).split():
        assert limit == "unlimited" or int(limit) * 1024 == most
    if cluster.owner or os.geteuid() != 0:
        cluster.qmgr("set server private_tmp = true")
        run = cluster.finish(cluster.sbatch("true"))["run"]
        assert run["outcome"] == "launch_failed" and "no private /tmp" in run["note"]
