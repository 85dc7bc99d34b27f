"""Steps as the daemons run them: containment, streams, restarts, clean-up and preemption."""

import hashlib
import os
import signal
import subprocess
from pathlib import Path

import pytest
from cluster import IS_SANITIZED, is_alive, wait_until
from preempt import configure, is_lowered
from slurm import lines, running, wrap

# Each task notes its pid and waits, without forking, until `go` exists.
TASK = """exec 9<> <(:)
echo $$ >pid.$SLURM_PROCID
for ((i = 0; i < 4000; i++)); do
    [ -e go ] && break
    read -rt 0.02 -u 9
done
echo done $SLURM_PROCID"""


def task_pids(cluster, count):
    return [int(cluster.wait_file(f"pid.{task}")) for task in range(count)]


def await_deaths(pids):
    wait_until(lambda: not any(map(is_alive, pids)), "the tasks to end")


def status_kib(pid, name):
    text = Path(f"/proc/{pid}/status").read_text()
    return int(text.partition(f"{name}:")[2].split()[0])


def parent(pid):
    return status_kib(pid, "PPid")


def states(cluster, job):
    rows = lines(cluster, "sacct", "-nP", "-j", job, "-o", "jobid,state,exitcode")
    return {row.split("|")[0].partition(".")[2]: row.split("|", 1)[1] for row in rows}


def test_tasks_run_as_the_owner_inside_the_job_on_every_node(cluster, users):
    owner, stranger = users
    job = running(cluster, "-N2", user=owner)
    report = "id -un; grep -c job.$SLURM_JOB_ID /proc/self/cgroup; test -O $TMPDIR; ls /proc/$$/fd"
    for client in owner, None:
        said = cluster.out(
            "srun", f"--jobid={job}", "--mpi=none", "-l", "sh", "-ec", report, user=client
        )
        for task in "01":
            user, cgroups, *fds = [line[3:] for line in said.splitlines() if line[0] == task]
            assert (user, fds) == (owner, ["0", "1", "2"])
            assert int(cgroups) > 0
    refused = cluster.run("srun", f"--jobid={job}", "touch", "made", user=stranger)
    assert refused.returncode == 1 and "only its owner, or root" in refused.stderr


def test_files_prolog_and_usage_on_the_node(cluster):
    for name, text in ("pro", "echo export FROM=prolog"), ("epi", "echo >epi.$SLURM_PROCID"):
        (cluster.work / name).write_text(f"#!/bin/sh\n{text}\n")
        (cluster.work / name).chmod(0o755)
    (cluster.work / "o.node1").write_text("stale\n")
    spin = "echo $FROM; i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done; exit 3"
    job = wrap(
        cluster,
        f"srun -l -o o.%N --task-prolog=./pro --task-epilog=./epi sh -c '{spin}'",
        "-N2",
        "--ntasks-per-node=2",
    )
    record = cluster.finish(job)
    assert sorted((cluster.work / "o.node1").read_text().splitlines()) == ["0: prolog", "1: prolog"]
    assert len(list(cluster.work.glob("epi.*"))) == 4
    assert all(part["usage"]["user_ms"] > 0 for part in record["run"]["parts"])
    assert states(cluster, job)["0"] == "FAILED|3:0"


def test_a_flood_waits_for_its_reader_and_swells_no_daemon(node):
    total = int(os.environ.get("BERTH_TEST_FLOOD", 128 << 20))
    task = f"echo $$ >pid.0; exec head -c {total} /dev/zero"
    with node.start("srun", "sh", "-c", task, stdin=subprocess.DEVNULL) as srun:
        (pid,) = task_pids(node, 1)
        carriers = [node.server_pid(), node.agent_pid("node1"), parent(pid), srun.pid]
        before = [status_kib(each, "VmHWM") for each in carriers]
        written = []

        def is_stalled():
            written.append(status_written(pid))
            return len(written) > 5 and written[-1] == written[-5] > 0

        wait_until(is_stalled, "the task to block")
        assert written[-1] < 16 << 20
        assert node.out("srun", "echo", "others go on") == "others go on\n"
        taken = 0
        while taken < total - (8 << 20):
            taken += len(os.read(srun.stdout.fileno(), 1 << 20))
        grown = [
            status_kib(each, "VmHWM") - was for each, was in zip(carriers, before, strict=True)
        ]
        taken += len(srun.stdout.buffer.read())
    assert (srun.returncode, taken) == (0, total)
    # A sanitizer holds on to what is freed.
    assert IS_SANITIZED or max(grown) < 16 << 10


def status_written(pid):
    return int(Path(f"/proc/{pid}/io").read_text().partition("wchar:")[2].split()[0])


def test_streams_lose_nothing_across_restarts(cluster):
    blocks = [os.urandom(300_000).hex() + "\n" for _ in range(4)]
    digest = hashlib.sha256("".join(blocks).encode()).hexdigest()
    task = "echo $$ >pid.$SLURM_PROCID; tee copy.$SLURM_PROCID | sha256sum; seq 100000"
    with (
        open(cluster.work / "out", "w") as out,
        cluster.start("srun", "-N2", "-l", "sh", "-c", task, stdout=out) as srun,
    ):
        task_pids(cluster, 2)
        victims = [cluster.server_pid, lambda: cluster.agent_pid("node2"), cluster.server_pid]
        for block, victim in zip(blocks[:-1], victims, strict=True):
            srun.stdin.write(block)
            srun.stdin.flush()
            cluster.kill(victim())
            cluster.up()
        srun.communicate(blocks[-1])
    assert srun.returncode == 0
    said = (cluster.work / "out").read_text().splitlines()
    for task in "01":
        own = [line[3:] for line in said if line[0] == task]
        assert own == [f"{digest}  -", *map(str, range(1, 100001))]
    cluster.finish(1)
    assert states(cluster, 1) == {"": "COMPLETED|0:0", "0": "COMPLETED|0:0"}


def test_a_result_waits_for_an_agent_and_a_server(node):
    job = wrap(node, "srun -o /dev/null bash task; srun sh -c 'exit 4'", "--hold")
    (node.work / "task").write_text(TASK)
    node.out("scontrol", "release", job)
    pids = task_pids(node, 1)
    node.kill(node.server_pid(), node.agent_pid("node1"))
    (node.work / "go").touch()
    await_deaths(pids)
    node.up()
    node.finish(job)
    failed = "FAILED|4:0"
    assert states(node, job) == {"": failed, "batch": failed, "0": "COMPLETED|0:0", "1": failed}


def test_nothing_outlives_its_step(any_node):
    cluster = any_node
    job = running(cluster, "-n2")
    srun = ["srun", f"--jobid={job}", "-n1", "bash", "-c"]
    stray = int(cluster.out(*srun, "setsid sleep 600 & echo $!"))
    assert not is_alive(stray)
    for victim in "client", "usher":
        with cluster.start(*srun, TASK) as client:
            (pid,) = task_pids(cluster, 1)
            os.kill(client.pid if victim == "client" else parent(pid), signal.SIGKILL)
            assert client.wait() != 0
        await_deaths([pid])
        (cluster.work / "pid.0").unlink()
    assert cluster.out(*srun, "echo free") == "free\n"
    assert states(cluster, job)["1"].startswith("CANCELLED")


def test_a_tasks_child_has_its_time_to_save_after_a_cancel(node):
    save = "trap 'while kill -0 $PPID; do sleep 0.02; done; sleep 0.1; echo >saved; exit' TERM"
    (node.work / "task").write_text(f"{save}\n{TASK}")
    job = wrap(node, "srun sh -c 'bash task; true'")
    task_pids(node, 1)
    node.out("scancel", job)
    node.finish(job)
    assert (node.work / "saved").exists()


def test_limits_of_a_step_and_of_an_allocation(cluster):
    job = running(cluster, "--mem=1G")
    hog = "x = b'x' * (200 << 20); import time; time.sleep(100)"
    fat = cluster.start("srun", f"--jobid={job}", "--mem=50M", "python3", "-c", hog)
    with fat, cluster.start("srun", "-N2", "-t", "1", "bash", "-c", TASK) as lone:
        pids = task_pids(cluster, 2)
        cluster.out("qalter", "-l", "walltime=1", job + 1)
        assert "DUE TO TIME LIMIT" in lone.communicate()[1]
        assert "needed more than its 50mb" in fat.communicate()[1]
    await_deaths(pids)
    assert cluster.finish(job + 1)["run"]["outcome"] == "timeout"
    assert states(cluster, job)["0"].startswith("OUT_OF_MEMORY")


def is_frozen(pid):
    if Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "T":
        return True
    return "freez" in Path(f"/proc/{pid}/wchan").read_text() or any(
        "frozen 1" in events.read_text()
        for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines()
        for root in ("/sys/fs/cgroup", "/sys/fs/cgroup/unified")
        if line.startswith("0::") and (events := Path(root + line[3:], "cgroup.events")).exists()
    )


def test_suspension_stops_every_task_but_not_the_step(any_node):
    cluster = any_node
    with cluster.start("srun", "-n2", "bash", "-c", TASK) as srun:
        pids = task_pids(cluster, 2)
        cluster.out("scontrol", "suspend", 1)
        wait_until(lambda: all(map(is_frozen, pids)), "the tasks to stop")
        assert not is_frozen(parent(pids[0]))
        cluster.out("scontrol", "resume", 1)
        (cluster.work / "go").touch()
        assert sorted(srun.communicate()[0].splitlines()) == ["done 0", "done 1"]


@pytest.mark.parametrize("method", "SLR")
def test_preemption_reaches_every_node(cluster, method):
    if method == "L" and os.geteuid() != 0:
        pytest.skip("lowering needs root")
    configure(cluster, method)
    (cluster.work / "task").write_text(TASK)
    job = wrap(cluster, "srun bash task", "-N4", "-c4", "--mem=100M", "-o", "out")
    pids = task_pids(cluster, 4)
    urgent = running(cluster, "-p", "urgent", "--mem=100M")
    has_yielded = {"S": is_frozen, "L": is_lowered, "R": lambda pid: not is_alive(pid)}[method]
    wait_until(lambda: all(map(has_yielded, pids)), "every task to yield")
    (cluster.work / "go").touch()
    cluster.out("scancel", urgent)
    assert cluster.finish(job)["run"]["outcome"] == "completed"
    done = [line for line in (cluster.work / "out").read_text().splitlines() if "done" in line]
    assert sorted(done) == [f"done {task}" for task in range(4)]


def test_under_grace_a_running_step_finishes_and_the_next_waits(node):
    configure(node, "GR")
    (node.work / "task").write_text(TASK)
    script = "srun bash task; srun echo second in run ${SLURM_RESTART_COUNT:-0}"
    job = wrap(node, script, "--exclusive", "-n1", "-o", "out", "--open-mode=append")
    task_pids(node, 1)
    urgent = wrap(node, "true", "-p", "urgent")
    wait_until(lambda: node.job(job)["run"]["yielding"]["eviction"] != "none", "the notice")
    (node.work / "go").touch()
    node.finish(urgent)
    outcome = node.finish(job)["run"]["outcome"]
    said = (node.work / "out").read_text().splitlines()
    assert outcome == "completed", "\n".join(said)
    assert said.count("done 0") == 2
    assert "srun: the job is making room for another" in said
    assert [line for line in said if "second" in line] == ["second in run 1"]
