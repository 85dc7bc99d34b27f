"""A node whose disk fills, whose folders or name service hang, or that runs out of descriptors or
processes. In each, its agent goes on answering and other jobs go on."""

import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from cluster import is_alive, wait_until
from faulty_disks import fill, hung, mounted
from jobs import GATE, ending, need, node_cgroups, output, parent_of, wait_forgotten

QUIET = "-o", "/dev/null"


def begin(cluster, name, script, *options):
    """Starts a job, and returns its number and its shepherd."""
    number = cluster.sbatch(f"echo $$ >{name}\n{script}", *QUIET, *options)
    return number, parent_of(int(cluster.wait_file(name)))


def wait_drain(cluster, words):
    wait_until(lambda: words in cluster.out("pbsnodes", "-l"), f"a drain for {words}")


def wait_undrained(cluster):
    wait_until(lambda: not cluster.out("pbsnodes", "-l"), "every node to be in service")


def wait_failed_start(cluster, number):
    run = wait_until(lambda: cluster.job(number).get("earlier_runs"), "a requeue")[0]
    assert run["outcome"] == "start_failed"
    return run["note"]


def check_responsive(cluster):
    assert ending(cluster, cluster.sbatch("true", *QUIET)) == ("completed", 0, 0)


def limit_descriptors(pid, count):
    """Returns the limit that it had."""
    soft, hard = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (count, hard))
    return soft


@pytest.fixture
def small_disk(node):
    """node1's state is on 4 MB of its own."""
    folder = node.home / "nodes/node1"
    node.out("berth", "down")
    shutil.copytree(
        folder,
        node.root / "state",
        ignore=lambda _, names: [name for name in names if not (folder / name).is_file()],
    )
    with mounted(folder, "tmpfs", "size=4m,mode=755"):
        shutil.copytree(node.root / "state", folder, dirs_exist_ok=True)
        node.up()
        node.qmgr("set server node_timeout = 3")
        yield folder
        node.out("berth", "down")


@pytest.fixture
def shimmed(stopped):
    """A node whose daemons have node_faults.c.in preloaded."""
    shim = stopped.root / "faults.so"
    source = Path(__file__).with_name("node_faults.c.in")
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", source, "-o", shim], check=True)
    sanitizer = stopped.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"
    stopped.shim = {"LD_PRELOAD": str(shim), "FAULTS": str(stopped.work), "ASAN_OPTIONS": sanitizer}
    stopped.up("--cpus", 4, "--mem", "8gb")
    return stopped


def restart_with_shim(cluster):
    cluster.kill(cluster.agent_pid("node1"))
    cluster.out("berth", "up", env=cluster.shim)


def test_a_full_disk_drains_its_node_until_there_is_room_and_loses_no_job(node, small_disk):
    running, _ = begin(node, "began", f"{GATE}exit 7")
    filler = fill(small_disk)
    waiting = [node.sbatch("echo $SLURM_JOB_ID >>ran", *QUIET, "--no-requeue") for _ in range(6)]
    wait_drain(node, f"drained by the disk check: Full disk: no space is left for {small_disk}")
    fill(small_disk)
    (node.work / "go").touch()
    assert ending(node, running) == ("failed", 7, 0)
    filler.unlink()
    assert {ending(node, number) for number in waiting} == {("completed", 0, 0)}
    assert sorted(map(int, (node.work / "ran").read_text().split())) == waiting
    wait_undrained(node)


def test_a_launch_that_the_node_fails_keeps_the_jobs_checkpoint(shimmed):
    node = shimmed
    restart_with_shim(node)
    node.qmgr(
        "create queue urgent queue_type=execution, priority=200, enabled=true, started=true\n"
        "set sched preempt_order = C\nset sched checkpoint_action = /bin/true"
    )
    number, _ = begin(node, "began", "sleep 300", "-c", 4)
    begin(node, "urgent", GATE, "-p", "urgent")
    (node.work / "no-room-for-scripts").touch()
    (node.work / "go").touch()
    wait_until(lambda: len(node.job(number)["earlier_runs"]) > 1, "a second requeue")
    assert "start_failed" in [run["outcome"] for run in node.job(number)["earlier_runs"]]
    assert list(node.home.glob("checkpoints/*/saved"))


def test_a_result_outlasts_a_full_disk_and_the_loss_of_the_agent(node, small_disk):
    number, _ = begin(node, "began", f"echo $TMPDIR >tmpdir; {GATE}exit 7", "--no-requeue")
    wait_until(lambda: node.job(number)["run"].get("pid"), "the job's first news")
    node.kill(node.agent_pid("node1"))
    fill(small_disk)
    (node.work / "go").touch()
    tmpdir = Path(node.wait_file("tmpdir").strip())
    wait_until(lambda: not tmpdir.exists(), "the job to be cleared away")
    node.up()
    assert ending(node, number) == ("failed", 7, 0)


def test_an_agent_out_of_descriptors_refuses_new_jobs_and_looks_after_the_old(stopped):
    node = stopped
    node.up("--cpus", 16, "--mem", "64gb")
    victim, shepherd = begin(node, "victim", "sleep 300", "--no-requeue")
    agent = node.agent_pid("node1")
    usual = limit_descriptors(agent, len(os.listdir(f"/proc/{agent}/fd")) + 11)
    numbers = [node.sbatch(f"echo $SLURM_JOB_ID >>ran\n{GATE}", *QUIET) for _ in range(8)]
    wait_drain(node, "Too many open files")

    limit_descriptors(agent, 3)
    node.kill(shepherd)
    log = node.home / "nodes/node1/agent.log"
    wait_until(lambda: "cannot be cleared away yet" in log.read_text(), "the sweeper to fail")
    assert node.job(victim)["state"] == "running"
    limit_descriptors(agent, usual)
    assert ending(node, victim)[0] == "node_failed"
    assert not is_alive(int(node.wait_file("victim")))

    (node.work / "go").touch()
    node.out("pbsnodes", "-r", "node1")
    assert {ending(node, number) for number in numbers} == {("completed", 0, 0)}
    assert sorted(map(int, (node.work / "ran").read_text().split())) == numbers
    wait_forgotten(node)


def test_a_shepherd_out_of_descriptors_refuses_steps_and_still_ends_its_job(node):
    script = f"{GATE}srun true 2>complaint; echo $? >status; sleep 300"
    number, shepherd = begin(node, "began", script)
    limit_descriptors(shepherd, len(os.listdir(f"/proc/{shepherd}/fd")) + 6)
    (node.work / "go").touch()
    assert node.wait_file("status") != "0\n"
    assert "Too many open files" in (node.work / "complaint").read_text()
    check_responsive(node)
    node.out("scancel", number)
    assert ending(node, number) == ("cancelled", 0, signal.SIGTERM)


# With no limit it would stop at 2 ** 7 processes, and each ends within two minutes.
BOMB = """#!/usr/bin/python3
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
forks, end = 0, time.monotonic() + 120
while forks < 7 and time.monotonic() < end:
    try:
        os.fork()
        forks += 1
    except BlockingIOError:
        with open("refused", "a") as file:
            print(os.getpid(), file=file)
        time.sleep(0.1)
time.sleep(max(end - time.monotonic(), 0))
"""


def test_a_fork_bomb_stays_within_its_jobs_limit(node):
    need(node, "process_limit")
    node.qmgr("set server max_job_processes = 12\nset queue workq kill_delay = 0")
    number = node.sbatch(BOMB, *QUIET)
    node.wait_file("refused")
    files = [path for top in node_cgroups(node) for path in top.glob("job.*/pids.current")]
    assert [path.read_text() for path in files] == ["12\n"]
    members = files[0].with_name("cgroup.procs").read_text().split()
    check_responsive(node)
    node.out("scancel", number)
    assert ending(node, number) == ("cancelled", 0, signal.SIGKILL)
    assert "max_job_processes, 12" in node.job(number)["run"]["note"]
    assert not any(map(is_alive, members))


def test_steps_do_not_take_a_job_past_its_process_limit(node):
    need(node, "process_limit")
    node.qmgr("set server max_job_processes = 1")
    # The leak check needs a process of its own.
    number = node.sbatch("ASAN_OPTIONS=detect_leaks=0 exec srun touch ran", "-o", "out")
    assert ending(node, number)[0] == "failed"
    assert "max_job_processes, 1 " in (node.work / "out").read_text()
    assert not (node.work / "ran").exists()


def test_a_job_does_not_inherit_its_agents_protection_from_the_oom_killer(node):
    try:
        Path(f"/proc/{node.agent_pid('node1')}/oom_score_adj").write_text("-1000")
    except PermissionError:
        pytest.skip("protecting a process needs CAP_SYS_RESOURCE")
    script = "cat /proc/self/oom_score_adj; srun cat /proc/self/oom_score_adj"
    assert output(node, node.sbatch(script, "-o", "out")) == "0\n0\n"


def test_a_launch_that_hangs_on_its_output_is_requeued_and_then_runs_once(node):
    node.qmgr("set server launch_timeout = 1")
    os.mkfifo(node.work / "pipe")
    patient, _ = begin(node, "began", GATE)
    number = node.sbatch("echo once >>ran", "-o", "pipe", "--no-requeue")
    assert "launch_timeout" in wait_failed_start(node, number)
    assert not (node.work / "ran").exists() and not node.out("pbsnodes", "-l")
    node.qmgr("set server launch_timeout = 300")
    with open(node.work / "pipe", "r+b", buffering=0):
        assert output(node, number, "ran") == "once\n"
    (node.work / "go").touch()
    assert ending(node, patient) == ("completed", 0, 0)
    assert not node.job(patient).get("earlier_runs")


def test_an_output_folder_that_vanishes_fails_only_the_jobs_that_need_it(node):
    (node.work / "logs").mkdir()
    running, _ = begin(node, "began", f"{GATE}echo more; sleep 300", "-o", "logs/out")
    shutil.rmtree(node.work / "logs")
    (node.work / "go").touch()
    for _ in range(4):
        run = node.finish(node.sbatch("true", "-o", "logs/out"))["run"]
        assert run["outcome"] == "launch_failed" and "logs/out" in run["note"]
    node.out("scancel", running)
    assert ending(node, running)[0] == "cancelled"
    check_responsive(node)


def test_jobs_end_though_their_output_and_checkpoint_folders_hang(node):
    far = node.work / "far"
    far.mkdir()
    cancelled, _ = begin(node, "began", "sleep 300", "-o", "far/out")
    with hung(far):
        node.out("scancel", cancelled)
        check_responsive(node)
        node.qmgr(f"set sched checkpoint_dir = {far}/checkpoints")
        check_responsive(node)
        assert ending(node, cancelled)[0] == "cancelled"
        assert "KILL does not end it" in (node.home / "nodes/node1/agent.log").read_text()
    node.qmgr("unset sched checkpoint_dir")


def test_a_shepherd_that_hangs_drains_its_node_until_it_answers(node):
    node.qmgr("set server node_timeout = 1")
    number, shepherd = begin(node, "began", GATE)
    os.kill(shepherd, signal.SIGSTOP)
    try:
        wait_drain(node, f"Hung shepherd: job {number}'s does not answer")
    finally:
        os.kill(shepherd, signal.SIGCONT)
    node.qmgr("unset server node_timeout")
    wait_undrained(node)
    (node.work / "go").touch()
    assert ending(node, number) == ("completed", 0, 0)


def test_a_slow_name_service_holds_up_only_the_jobs_that_are_starting(shimmed):
    if os.geteuid() != 0:
        pytest.skip("only an agent that is root looks up groups")
    node = shimmed
    node.qmgr("set server launch_timeout = 1")
    running, _ = begin(node, "began", f"{GATE}exit 7")
    (node.work / "slow-names").touch()
    restart_with_shim(node)
    delayed = node.sbatch("echo once >>ran", *QUIET)
    assert "name service" in wait_failed_start(node, delayed)
    (node.work / "go").touch()
    assert ending(node, running) == ("failed", 7, 0)
    node.qmgr("set server launch_timeout = 300")
    (node.work / "slow-names").unlink()
    assert output(node, delayed, "ran") == "once\n"


def test_output_is_appended_once_though_its_delivery_is_repeated(shimmed):
    node = shimmed
    node.qmgr("set server unshared_nodes = node1")
    restart_with_shim(node)
    (node.work / "out").write_text("again\n")
    (node.work / "crash-after-delivery").touch()
    script = "echo again; echo $TMPDIR >tmpdir"
    number = node.sbatch(script, "-o", "out", "--open-mode=append")
    assert output(node, number) == "again\nagain\n"
    assert not (node.work / "crash-after-delivery").exists()
    tmpdir = Path(node.wait_file("tmpdir").strip())
    assert not list(tmpdir.parent.glob(f"{tmpdir.name}*"))
