"""Nothing that a user controls is opened or obeyed as root, or reaches another user's job."""

import os
import pwd
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from cluster import BUILD, IS_SANITIZED, is_alive, wait_until
from hooking import add_hook, notes
from jobs import need
from web_client import Web, free_port


def test_a_jobs_files_are_opened_and_removed_as_its_owner(node, users):
    closed = node.root / "closed"
    closed.mkdir(mode=0o755)
    secret = closed / "secret"
    secret.write_text("root's\n")
    secret.chmod(0o600)
    node.out("ln", "-s", secret, "link", user=users[0])
    for options in ("-o", secret), ("-o", "link"), ("-i", "link", "-o", "out"):
        job = node.sbatch("cat", *options, user=users[0])
        assert node.finish(job)["run"]["outcome"] == "launch_failed"
    assert "root's" not in (node.work / "out").read_text()

    # By the time that the output is removed, its path leads to root's file.
    node.out("mkdir", "logs", user=users[0])
    script = f"cd {node.work}; mv logs old; ln -s {closed} logs"
    job = node.qsub(script, "-Roe", "-joe", "-o", "logs/secret", user=users[0])
    assert node.finish(job)["run"]["outcome"] == "completed"
    assert (node.work / "logs").is_symlink() and secret.read_text() == "root's\n"


def test_root_reads_a_jobs_output_as_its_owner(node, users):
    secret = node.root / "secret"
    job = node.sbatch("chmod 600 out; echo mine", "-o", "out", user=users[0])
    node.finish(job)
    assert node.out("berth", "logs", job) == "mine\n"
    secret.write_text("root's\n")
    secret.chmod(0o660)
    node.out("ln", "-sf", secret, "out", user=users[0])
    refused = node.run("berth", "logs", job, extra_groups=[0])
    assert refused.stdout == "" and "Permission denied" in refused.stderr


def test_removing_output_from_a_private_tmp_spares_the_nodes_file(node, users):
    node.qmgr("set server private_tmp = true")
    namesake = Path(node.out("mktemp", "/tmp/berth-test.XXXXXX", user=users[0]).strip())
    try:
        job = node.qsub("true", "-Roe", "-joe", "-o", f"localhost:{namesake}", user=users[0])
        assert node.finish(job)["run"]["outcome"] == "completed"
        assert namesake.exists()
    finally:
        namesake.unlink(missing_ok=True)


def test_a_job_inherits_nothing_from_another_users(node, users):
    probe = "id; umask; ulimit -aH; nice; env | cut -d= -f1 | sort; ls /proc/self/fd"
    probe += "; grep -E '^(Sig[BI]|Cap[PE])' /proc/self/status; readlink /proc/self/ns/mnt"
    node.finish(node.sbatch(probe, "-c4", "-o", "alone", user=users[1]))
    submit = "umask 077; ulimit -n 99; WORD=x sbatch --parsable -H -c4 --nice=5 --wrap true"
    first = int(node.out("bash", "-c", submit, user=users[0]))
    second = node.sbatch(probe, "-c4", "-o", "after", "-d", f"afterok:{first}", user=users[1])
    node.out("scontrol", "release", first)
    node.finish(second)
    alone, after = ((node.work / name).read_text() for name in ("alone", "after"))
    assert f"({users[1]})" in alone
    assert after.replace("SLURM_JOB_DEPENDENCY\n", "") == alone


def test_a_process_left_by_a_copy_is_not_the_next_jobs(node, users):
    """As ssh leaves one, with ControlPersist."""
    need(node, "memory_limit")
    linger = 'setsid sh -c "echo \\$\\$ >stray; exec sleep 60" & until [ -s stray ]; do :; done'
    node.qmgr(f"set server copy_command='cd {node.work}; {linger} #'")
    node.qmgr("set server unshared_nodes=node1")
    first = node.qsub("true", "-h", "-lncpus=4", "-joe", "-o", "far:out", user=users[0])
    second = node.sbatch("true", "-c4", "-d", f"afterany:{first}", user=users[1])
    node.out("qrls", first)
    stray = int(node.wait_file("stray"))
    node.finish(second)
    assert is_alive(stray)
    os.kill(stray, signal.SIGKILL)


def test_a_jobs_variables_do_not_reach_roots_hooks(node, users):
    names = "LD_PRELOAD", "PYTHONPATH", "BASH_ENV"
    body = f"note(os.getuid(), *(name for name in {names} if name in os.environ))"
    add_hook(node, "look", "queuejob,execjob_begin,execjob_launch,execjob_end", body)
    given = ",".join(f"{name}={node.work}/absent" for name in names)
    node.finish(node.qsub("true", "-v", given, "-joe", "-o", "out", user=users[0]))
    assert notes(node, 4) == ["0"] * 4


def test_state_and_keys_are_unreadable_to_others(node, users):
    node.sbatch("echo >started; sleep 60 # hush-hush", env={"WORD": "hush-hush"}, user=users[0])
    node.wait_file("started")
    files = [path for path in node.home.rglob("*") if path.is_file()]
    marks = b"hush-hush", b"PRIVATE KEY", b"SQLite format"
    secrets = [path for path in files if any(mark in path.read_bytes() for mark in marks)]
    assert len(secrets) >= 2
    assert node.run("cat", *secrets, user=users[1]).stdout == ""
    assert node.run("find", node.home, "-type", "f,d", "-writable", user=users[1]).stdout == ""


def test_names_that_others_can_list_give_no_other_away(node, users):
    step = 'echo "$BERTH_PART $TMPDIR" >names; echo heard; sleep 60'
    job = node.sbatch(f"srun sh -c '{step}'", user=users[0])
    token, tmpdir = node.wait_file("names").split()
    secret = tmpdir.rpartition(".")[2]
    in_memory = [path.name for path in Path("/dev/shm").glob(f"berth.{job}.1.*")]
    assert in_memory and secret not in token
    assert not any(name.rpartition(".")[2] in token + secret for name in in_memory)

    (door,) = node.home.glob(f"nodes/*/parts/{job}.1/watch.0")
    assert (door.owner(), door.parent.owner()) == (users[0], "root")
    with node.start("sattach", f"{job}.0", user=users[0]) as watcher:
        assert watcher.stdout.readline() == "heard\n"
        node.out("scancel", f"{job}.0")
    wait_until(lambda: not door.exists(), "the socket to go with its step")


def test_root_does_not_look_into_a_jobs_saved_state(node, users):
    """It would rename `old` while it composed the variables for a process that joins the job."""
    script = 'echo "${BERTH_CHECKPOINT_DIR%/*}" >run$BERTH_RESTART_COUNT; sleep 60'
    job = node.sbatch(script, "--requeue", user=users[0])
    node.wait_file("run0")
    node.out("scontrol", "requeue", job)
    old = Path(node.wait_file("run1").strip()) / "old"
    old.mkdir(parents=True)
    node.out("pbs_attach", "-j", job, "true", user=users[0])
    assert old.exists()


def test_a_hook_that_ran_as_an_owner_shares_no_file_with_a_later_one(node, users):
    notes(node)
    (node.work / "notes").chmod(0o666)
    add_hook(node, "first", "execjob_prologue", "note(os.fstat(1).st_ino)", "user=pbsuser")
    add_hook(node, "later", "execjob_launch", "note(os.fstat(1).st_ino)")
    node.finish(node.sbatch("true", user=users[0]))
    assert len(set(notes(node, 2))) == 2


@pytest.mark.skipif(IS_SANITIZED, reason="a sanitized build is not installed")
def test_every_program_is_hardened():
    programs = [path for path in BUILD.glob("bin/*") if not path.is_symlink()]
    for path in *programs, BUILD / "lib/pam_berth.so":
        elf = subprocess.check_output(["readelf", "-Wlds", path], text=True)
        assert re.search(r"GNU_STACK .* RW ", elf) and "GNU_RELRO" in elf, path
        assert "__stack_chk_fail" in elf, path
        is_static = path.name == "berth-submit" and "(NEEDED)" not in elf
        assert is_static or ("file type is DYN" in elf and "BIND_NOW" in elf), path
        for folders in re.findall(r"Library r(?:un)?path: \[(.*)\]", elf):
            assert all(folder.startswith("/") for folder in folders.split(":")), path


def own_filters():
    return int(Path("/proc/self/status").read_text().split("Seccomp_filters:")[1].split()[0])


def test_http_is_served_as_nobody_or_not_at_all(stopped, users):
    if not shutil.which("setpriv"):
        pytest.skip("there is no setpriv")
    up = "berth", "up", "--http", f"127.0.0.1:{free_port()}"
    refused = stopped.run("setpriv", "--bounding-set=-setuid", *up)
    assert refused.returncode != 0 and "will not serve as root" in refused.stderr

    Web(stopped)
    server = stopped.server_pid()
    children = Path(f"/proc/{server}/task/{server}/children").read_text().split()
    statuses = [Path(f"/proc/{pid}/status").read_text() for pid in children]
    (status,) = (text for text in statuses if "berth-web" in text)
    fields = {line.split(":")[0]: line.split()[1:] for line in status.splitlines()}
    assert fields["Uid"] == [str(pwd.getpwnam("nobody").pw_uid)] * 4
    assert fields["Groups"] == [] and int(fields["CapPrm"][0], 16) == 0
    assert int(fields["Seccomp_filters"][0]) == own_filters() + 1
