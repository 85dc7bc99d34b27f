"""The server on a disk that is full or fails, with no descriptors, and with a slow name service."""

import contextlib
import ctypes
import os
import pwd
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from cluster import wait_until
from conftest import open_folder
from hooking import add_hook, notes
from test_accounting_log import kinds
from test_values import MB, define, from_file, noise, value

WAITS = "echo > started; until [ -e go ]; do sleep 0.05; done; exit 3"


def start_waiting_job(cluster):
    job = cluster.sbatch(WAITS)
    cluster.wait_file("started")
    return job


def refusal(cluster, *command, **how):
    result = cluster.run(*command, **how)
    assert result.returncode and not result.stdout
    return result.stderr


def await_submit(cluster):
    command = "sbatch", "--parsable", "--wrap=:"
    return int(wait_until(lambda: cluster.run(*command).stdout, "a submit"))


def queued(cluster):
    return [int(job) for job in cluster.out("squeue", "-ho", "%i", "-Si").split()]


def log(cluster):
    return (cluster.home / "server.log").read_text()


@pytest.fixture
def small(stopped):
    """All of the home but its nodes' folders is on a disk of 16 MB."""
    if ctypes.CDLL(None).unshare(0x20000):
        pytest.skip("mounting a small disk needs root")
    subprocess.run(["mount", "--make-rprivate", "/"], check=True)
    with contextlib.ExitStack() as undo:
        for folder, size in (stopped.home, "16m"), (stopped.home / "nodes", "4g"):
            folder.mkdir()
            options = f"size={size},mode=755"
            subprocess.run(["mount", "-t", "tmpfs", "-o", options, "none", folder], check=True)
            undo.callback(subprocess.run, ["umount", "-l", folder], check=True)
        undo.callback(stopped.close)
        undo.callback((stopped.home / "filler").unlink, missing_ok=True)
        stopped.up("--cpus", 4, "--mem", "8gb")
        yield stopped


def fill(cluster):
    with open(cluster.home / "filler", "ab", buffering=0) as filler, pytest.raises(OSError):
        for _ in range(1000):
            filler.write(bytes(65536))


def test_a_full_disk_refuses_new_work_and_loses_nothing(small):
    define(small, ["notes"])
    running = start_waiting_job(small)
    held = [small.sbatch(":", "--hold") for _ in range(3)]
    fill(small)
    assert "disk is full" in refusal(small, "sbatch", "--wrap=:")
    assert "disk is full" in refusal(small, "qalter", "-N", "other", held[0])
    assert "full" in refusal(small, "qsub", from_file(small, "notes", noise(MB)), input=":")
    small.out("qdel", held[0])
    small.out("qdel", "-x", held[0])

    small.kill(small.server_pid())
    fill(small)
    small.up()
    fill(small)
    (small.work / "go").touch()
    assert small.finish(running)["run"]["exit_code"] == 3
    small.out("scancel", held[1])
    small.qmgr("set server job_history_size = 1")
    assert queued(small) == held[2:]

    (small.home / "filler").unlink()
    assert small.finish(small.sbatch(":"))["run"]["outcome"] == "completed"
    assert "Unknown Job" in refusal(small, "qstat", "-x", running)
    assert (small.home / "store/berth.db-reserve").stat().st_size == 2 * MB
    small.out("berth", "down")
    assert kinds(small, running) == "QSE"


def test_queries_outlast_the_reserve_and_the_server_recovers(small):
    running = start_waiting_job(small)
    held = small.sbatch(":", "--hold")
    small.finish(done := small.sbatch(":"))
    os.truncate(small.home / "store/berth.db-reserve", 256 << 10)
    for _ in range(300):
        fill(small)
        if (
            result := small.run("qmgr", "-c", f"set server comment = {noise(900)[:-1]}")
        ).returncode:
            break
        small.run("qmgr", "-c", "unset server comment")
    assert "disk is full" in result.stderr
    (small.work / "go").touch()
    assert queued(small) == [running, held]
    assert small.job(done)["state"] == "finished"

    (small.home / "filler").unlink()
    assert small.finish(running)["run"]["exit_code"] == 3
    assert await_submit(small) == done + 1


def test_a_store_that_has_filled_its_own_disk_takes_work_after_deletions(small):
    jobs = []
    script = "#!/bin/sh\n#%d " + "x" * MB
    while not (result := small.run("qsub", "-h", input=script % len(jobs))).returncode:
        jobs.append(result.stdout.strip())
        assert len(jobs) < 20
    assert "disk is full" in result.stderr
    small.out("qdel", *jobs)
    small.out("qdel", "-x", *jobs)
    small.qsub(script % 0, "-h")


@pytest.fixture(scope="module")
def shim():
    folder = open_folder("berth-shim.")
    source = Path(__file__).with_name("faults.c.in")
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", source, "-o", folder / "so"], check=True)
    yield folder / "so"
    shutil.rmtree(folder)


@pytest.fixture
def faulty(stopped, shim):
    """Its server has faults.c.in, which files in `work` steer."""
    env = {"LD_PRELOAD": str(shim), "FAULTS": str(stopped.work)}
    stopped.home.mkdir()
    with open(stopped.home / "server.log", "a") as file:
        server = stopped.start("berthd", "server", env=env, stdout=file, stderr=file)
    with server:
        try:
            wait_until(lambda: "is serving" in log(stopped), "the server")
            stopped.up("--cpus", 4, "--mem", "8gb")
            yield stopped
        finally:
            for rule in "sync", "names-hang":
                (stopped.work / rule).unlink(missing_ok=True)
            server.terminate()


def test_nothing_is_acknowledged_while_syncs_fail(faulty):
    running = start_waiting_job(faulty)
    (faulty.work / "sync").write_text("-wal")
    assert "failed to sync" in refusal(faulty, "sbatch", "--wrap=touch ran")
    assert "failed to sync" in refusal(faulty, "scancel", running)
    (faulty.work / "go").touch()
    assert queued(faulty) == [running]

    (faulty.work / "sync").unlink()
    assert faulty.finish(running)["run"]["exit_code"] == 3
    assert await_submit(faulty) == running + 1
    assert not (faulty.work / "ran").exists()


@pytest.mark.parametrize("file", ["berth.db-wal", "berth.db"])
def test_what_a_failed_sync_lost_is_written_again(faulty, file):
    """The scripts are large enough to bring on a checkpoint."""
    (faulty.work / "once").touch()
    (faulty.work / "sync").write_text(file)
    scripts = [f"#!/bin/sh\n#{noise(3 * MB, seed)}\n" for seed in range(3)]
    jobs = [faulty.sbatch(script, "--hold") for script in scripts]
    assert (faulty.work / "failed").exists() and "failed to sync" in log(faulty)
    faulty.kill(faulty.server_pid())
    faulty.up()
    assert queued(faulty) == jobs == [1, 2, 3]
    assert [faulty.out("scontrol", "write", "batch_script", job, "-") for job in jobs] == scripts


def test_a_value_that_cannot_be_synced_is_refused(faulty):
    define(faulty, ["notes"])
    option = from_file(faulty, "notes", noise(MB))
    (faulty.work / "sync").write_text("/sets")
    assert "Input/output error" in refusal(faulty, "qsub", "-h", option, input=":")
    assert "Input/output error" in refusal(faulty, "qsub", "-h", option, input=":")
    (faulty.work / "sync").unlink()
    assert value(faulty, faulty.qsub(":", "-h", option), "notes").strip() == noise(MB)


def callers(pid):
    """The connections that it has accepted at its own socket, and not yet closed."""
    own = set()
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            own.add(os.readlink(link))
    rows = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
    return sum(len(row) > 7 and row[5] == "03" and f"socket:[{row[6]}]" in own for row in rows)


@contextlib.contextmanager
def descriptors_left(cluster, count):
    pid = cluster.server_pid()
    wait_until(lambda: callers(pid) == 1, "only the agent's connection")
    folder = Path(f"/proc/{pid}/fd")
    usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    taken = {int(name) for name in os.listdir(folder)}
    free = [number for number in range(max(taken) + count + 2) if number not in taken]
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (free[count], usual[1]))
    try:
        yield
    finally:
        resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)


def test_with_one_descriptor_the_store_works_and_the_rest_catches_up(node):
    running = start_waiting_job(node)
    held = node.sbatch(":", "--hold")
    with descriptors_left(node, 1):
        (node.work / "go").touch()
        assert node.finish(running)["run"]["exit_code"] == 3
        node.out("scancel", held)
    node.kill(node.server_pid())
    node.up()
    assert (kinds(node, running), kinds(node, held)) == ("QSE", "QD")


def test_with_no_descriptor_commands_wait(node):
    with descriptors_left(node, 0):
        command = node.start("sbatch", "--parsable", "--wrap=:")
        wait_until(lambda: "Too many open files" in log(node), "the server's complaint")
    assert command.communicate() == ("1\n", "")
    assert node.finish(1)["run"]["outcome"] == "completed"


def test_a_hook_that_cannot_start_refuses_and_later_works(node):
    add_hook(node, "check", "queuejob", "note('ran')")
    node.qsub(":", "-h")
    with descriptors_left(node, 1):
        assert "check" in refusal(node, "qsub", input=":")
    for count in 2, 3:
        with descriptors_left(node, count):
            node.run("qsub", "-h", input=":")
    assert len(queued(node)) <= len(notes(node)), "a job got past the hook"
    assert node.finish(await_submit(node))["run"]["outcome"] == "completed"


def test_a_slow_name_service_holds_up_only_strangers(faulty, users):
    known = faulty.sbatch(":", "--hold", user=users[0])
    strangers = [entry.pw_name for entry in pwd.getpwall() if entry.pw_uid > 1][:5]
    (faulty.work / "names-hang").touch()
    waiting = [faulty.start("squeue", "-h", user=name) for name in strangers]
    asked = faulty.work / "asked"
    wait_until(lambda: asked.exists() and len(asked.read_text().split()) == 5, "every look-up")
    faulty.out("scancel", known, user=users[0])
    assert faulty.finish(faulty.sbatch(":"))["run"]["outcome"] == "completed"
    (faulty.work / "names-hang").unlink()
    assert [(command.communicate()[1], command.returncode) for command in waiting] == [("", 0)] * 5


def test_a_failed_look_up_does_not_make_a_user_nameless(faulty, users):
    (faulty.work / "names-fail").touch()
    hasty = {"BERTH_RETRY_SECONDS": "0"}
    assert "name service" in refusal(faulty, "sbatch", "--wrap=:", user=users[0], env=hasty)
    (faulty.work / "names-fail").unlink()
    job = faulty.sbatch(":", "--hold", user=users[0])
    assert faulty.job(job)["owner"]["user"] == users[0]
