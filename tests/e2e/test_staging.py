"""Copying files to and from jobs. `localhost` is reached within the node, node2 through its agent,
and the machine's own name through the server."""

import os
import random
import socket
from pathlib import Path

import pytest
from cluster import Cluster, wait_until
from jobs import GATE, ending
from mailing import Mailbox
from preempt import configure, urgent

HEAD = socket.gethostname().partition(".")[0]
USER = "daemon" if os.geteuid() == 0 else None


@pytest.fixture
def box(stopped):
    return Mailbox(stopped)


@pytest.fixture
def c(stopped, box):
    """Jobs work in `work`, and `store` stands for another host's disk."""
    stopped.up("--nodes", 2, "--cpus", 4, "--mem", "8gb")
    stopped.store = stopped.root / "store"
    stopped.store.mkdir()
    stopped.store.chmod(0o777)
    return stopped


def submit(c: Cluster, script, *options):
    where = "-l", "select=1:host=node1", "-d", c.work, "-o", "out", "-j", "oe"
    return c.qsub(script, *where, *options, user=USER)


def names(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def kept_file(note):
    return Path(note.rpartition("it is kept in node1:")[2])


def hanging_command(c):
    c.qmgr(f"set server copy_command='echo >{c.work}/copying; exec sleep 300 #'")


@pytest.mark.parametrize("host", ["localhost", "node2", HEAD])
def test_files_folders_and_wildcards_go_in_and_out_as_the_owner(c, host):
    big = random.Random(1).randbytes(2_500_000)
    (c.store / "tree/deep").mkdir(parents=True)
    (c.store / "tree/deep/big").write_bytes(big)
    (c.store / "tree/link").symlink_to("deep/big")
    (c.store / "a.dat").write_text("a\n")
    (c.store / "b; c.dat").write_text("")
    (c.store / "tool").write_text("#!/bin/sh\ncat in/a.dat\n")
    (c.store / "tool").chmod(0o755)
    there = f"{host}:{c.store}"
    job = submit(
        c,
        "./run >1.res && test -f 'in/b; c.dat' && mkdir made && cp copy/link made/big && >2.res",
        *("-W", f"stagein=copy@{there}/tree,in/@{there}/*.dat,run@{there}/tool"),
        *("-W", f"stageout=*.res@{there},made@{there}/results"),
    )
    assert ending(c, job) == ("completed", 0, 0), (c.work / "out").read_text()
    assert "Stageout_status = 1" in c.out("qstat", "-fx", job)
    assert (c.store / "1.res").read_text() == "a\n" and (c.store / "2.res").exists()
    assert (c.store / "results/big").read_bytes() == big
    assert (c.store / "results/big").owner() == (c.work / "out").owner()
    assert names(c.work) == ["out"]
    assert not list(c.store.rglob(".berth*"))


def test_a_file_that_is_its_own_destination_survives(c):
    (c.work / "input").write_text("precious\n")
    (c.work / "input").chmod(0o666)
    here = f"node2:{c.work}"
    job = submit(
        c,
        "cp input result; mkdir folder; cp input folder; ln -s input folder/link",
        *("-W", f"stagein=input@{here}/input,stageout=result@{here},folder@{here}/folder"),
    )
    assert not c.finish(job)["run"]["copy_failed"]
    assert names(c.work) == ["folder", "folder/input", "folder/link", "input", "out", "result"]
    assert (c.work / "input").read_text() == (c.work / "result").read_text() == "precious\n"


def test_a_failed_stage_out_keeps_the_file_and_says_where(c, box):
    c.store.chmod(0o555)
    job = submit(c, "echo 42 >result", "-W", f"stageout=result@node2:{c.store}/result")
    assert ending(c, job) == ("completed", 0, 0)
    note = c.job(job)["run"]["note"]
    assert "Permission denied" in note and kept_file(note).read_text() == "42\n"
    listing = c.out("qstat", "-fxw", job)
    assert note in listing and "Stageout_status = 0" in listing
    assert note in c.out("tracejob", "-w", 999, job)
    assert note in box.wait(f"Job {job} could not copy").get_content()


def test_matches_with_one_name_do_not_replace_each_other(c):
    script = "for run in a b; do mkdir $run; echo $run >$run/result; done"
    job = submit(c, script, "-W", f"stageout=*/result@localhost:{c.store}")
    assert "would get the same name" in c.finish(job)["run"]["note"]
    assert [(c.work / run / "result").read_text() for run in "ab"] == ["a\n", "b\n"]


def test_a_sandbox_goes_unless_its_files_could_not_be_copied(c):
    (c.store / "in.2").write_text("two\n")
    (c.store / "in.3").write_text("three\n")
    stage = f"stagein=in@localhost:{c.store}/in.^array_index^,sandbox=PRIVATE"
    back = f"stageout=*@localhost:{c.store}/back.^array_index^"
    (c.store / "back.2").mkdir()
    script = f"cp in out; pwd >{c.work}/where.$PBS_ARRAY_INDEX"
    c.out("qsub", "-J", "2-3", "-W", stage, "-W", back, input=script)
    c.finish(1)
    gone, kept = (Path(c.wait_file(f"where.{index}").strip()) for index in (2, 3))
    try:
        assert (c.store / "back.2/out").read_text() == "two\n" and not gone.exists()
        assert (kept / "out").read_text() == "three\n"
    finally:
        c.out("rm", "-r", kept)


def test_copies_from_a_sandbox_are_finished_after_the_shepherd_is_lost(c):
    command = c.work / "copy"
    command.write_text(
        f"#!/bin/sh\ncd {c.work}\n"
        "[ -e tried ] || { touch tried; kill -KILL $(cat shepherd); exit 1; }\n"
        'cp "$1" copied\n'
    )
    command.chmod(0o755)
    c.qmgr(f"set server copy_command={command}")
    script = f"echo $PPID >{c.work}/shepherd; echo text >result"
    c.out("qsub", "-W", "sandbox=PRIVATE,stageout=result@elsewhere:/result", input=script)
    assert ending(c, 1) == ("completed", 0, 0)
    assert (c.work / "copied").read_text() == "text\n"


def test_a_failed_stage_in_waits_then_is_held_until_it_is_put_right(c, box):
    secret = c.store / "secret"
    secret.write_text("text\n")
    secret.chmod(0)
    job = submit(c, "cat input", "-W", f"stagein=input@{HEAD}:{secret}")
    assert "Next try" in box.wait(f"Job {job} could not copy").get_content()
    listing = c.out("qstat", "-fw", job)
    assert "job_state = W" in listing and "Permission denied" in listing
    c.qmgr("set server stagein_retry=0")
    c.out("qalter", "-a", "200001010000", job, user=USER)
    wait_until(lambda: "job_state = H" in c.out("qstat", "-f", job))
    assert c.job(job)["run"]["number"] == 3 and names(c.work) == []
    secret.chmod(0o644)
    c.out("qrls", job, user=USER)
    assert ending(c, job) == ("completed", 0, 0)
    assert (c.work / "out").read_text().endswith("text\n")


def test_output_is_spooled_and_delivered_even_across_a_restart(c):
    c.qmgr("set server unshared_nodes=node[1-2]")
    job = c.sbatch(
        f"echo run; echo >begun; {GATE} echo oops >&2", "-w", "node1", "-o", "out", user=USER
    )
    c.wait_file("begun")
    assert not (c.work / "out").exists()
    (c.work / "begun").unlink()
    c.out("scontrol", "requeue", job)
    c.wait_file("begun")
    c.kill(c.server_pid())
    (c.work / "go").touch()
    wait_until(lambda: list(c.home.glob("nodes/node1/parts/*/outcome")))
    c.up()
    assert ending(c, job) == ("completed", 0, 0)
    lines = (c.work / "out").read_text().splitlines()
    assert lines.count("run") == 2 and lines[-1] == "oops" and "CANCELLED" in lines[1]

    lost = submit(c, "echo words", "-o", "/nonexistent/out")
    kept = kept_file(c.finish(lost)["run"]["note"])
    assert kept.read_text().endswith("words\n")
    kept.unlink()


def test_a_site_command_gets_paths_as_arguments(c):
    c.qmgr(f"set server copy_command='printf %s@ >>{c.work}/words'")
    job = submit(c, ">'a $(b)'", "-W", "stagein=in@far:data,stageout=a*@far.example.org:~/x;y")
    assert ending(c, job) == ("completed", 0, 0)
    words = (c.work / "words").read_text().split("@")[:-1]
    assert words == ["far:data", f"{c.work}/in", f"{c.work}/a $(b)", "far.example.org:~/x;y"]


def test_a_hung_copy_holds_the_node_until_its_deadline_or_a_cancel(c):
    hanging_command(c)
    job = submit(c, "true", "-W", "stagein=in@far:data")
    c.wait_file("copying")
    c.out("qdel", job)
    assert ending(c, job)[0] == "cancelled"

    c.qmgr("set server copy_timeout=1")
    job = submit(c, "echo 42 >result", "-W", "stageout=result@far:data")
    note = c.finish(job)["run"]["note"]
    assert "longer than copy_timeout" in note and kept_file(note).read_text() == "42\n"


@pytest.mark.parametrize("order", ["S", "R"])
def test_a_job_that_is_copying_does_not_hold_up_an_urgent_one(c, order):
    configure(c, order, "set queue workq kill_delay=1", "set server unshared_nodes=node1")
    c.qmgr(f"set server copy_command='cd {c.work}; echo >copying; {GATE.strip()} #'")
    options = "-l", "select=1:host=node1:ncpus=4", "-d", c.work, "-o", "out", "-e", "err"
    job = c.qsub("echo words; >result", *options, "-W", "umask=022,stageout=result@far:x")
    c.wait_file("copying")
    c.qmgr("unset server unshared_nodes")
    urgent(c, "-w", "node1").started()
    if order == "S":
        (c.work / "go").touch()
    run = c.finish(job)["run"]
    assert (run["number"], run["outcome"], run["copy_failed"]) == (1, "completed", order == "R")
    if order == "R":
        first, second, rest = run["note"].split("; ")[1:]
        assert "since the job was preempted" in run["note"]
        assert rest == f"1 more of stageout's entries stay on node1, in {c.work}"
        assert kept_file(first).stat().st_mode & 0o077 == 0
        assert kept_file(first).read_text().endswith("words\n")
        kept_file(first).unlink()
        Path(second.rpartition("node1:")[2]).unlink()


def test_bad_lists_and_unreachable_hosts_are_explained(c):
    for bad in "file", "file@host", "@host:path", "a@-oProxy:b", "a@host:b,c":
        result = c.run("qsub", "-W", f"stagein={bad}", input="true")
        assert result.returncode != 0 and "PATH_ON_NODE@HOST:PATH_ON_HOST" in result.stderr
    job = submit(c, ">result", "-W", "stageout=result@nowhere:x")
    assert "nowhere is not a host of this cluster" in c.finish(job)["run"]["note"]


def test_staging_sees_a_private_tmp_and_keeps_it_after_a_failure(c, users):
    c.qmgr("set server private_tmp=true")
    (c.store / "in").write_text("text\n")
    stage = f"stagein=/tmp/in@localhost:{c.store}/in,stageout=/tmp/out@localhost:/nonexistent/out"
    job = c.qsub("cp /tmp/in /tmp/out", "-W", stage, "-o/dev/null", "-e/dev/null", user=users[0])
    kept = Path(c.finish(job)["run"]["note"].rpartition("/tmp is now ")[2])
    assert kept.name.endswith(".kept")
    try:
        assert (kept / "out").read_text() == "text\n" and kept.owner() == users[0]
    finally:
        c.out("rm", "-r", kept)


def test_files_cross_real_hosts_that_share_no_folder(net):
    head, login, n1 = (net.host(name) for name in ("head", "login", "n1"))
    head.server()
    login.agent([head], head.token(), "--login")
    hide = (
        "unshare",
        "-m",
        "sh",
        "-c",
        f'mount -t tmpfs -o mode=755 none {net.work}; exec "$@"',
        "-",
    )
    n1.agent([head], head.token(), before=hide)
    head.wait_nodes(login, n1)
    data = random.Random(2).randbytes(3_000_000)
    (net.work / "data").write_bytes(data)
    (n1.root / "disk").mkdir()
    (n1.root / "disk").chmod(0o777)
    stage = f"stagein=in@login:{net.work}/data,stageout=out@login:{net.work}/back"
    script = f"mv in out; ls {net.work} | wc -l"
    job = login.qsub(
        script,
        "-W",
        stage,
        "-d",
        n1.root / "disk",
        "-joe",
        "-o",
        net.work / "far.o1",
        user="daemon",
    )
    assert head.finish(job)["run"]["note"] is None
    assert (net.work / "back").read_bytes() == data
    assert (net.work / "far.o1").read_text().endswith("0\n")

    quiet = "-d", n1.root / "disk", "-o/dev/null", "-e/dev/null"
    job = login.qsub(">mine", "-W", f"stageout=mine@head:{net.work}", *quiet, user="daemon")
    assert "head is closed to you" in head.finish(job)["run"]["note"]
    job = head.qsub("true", "-W", f"stageout=mine@head:{net.work}", *quiet, user="daemon")
    assert head.finish(job)["run"]["note"] is None and (net.work / "mine").exists()

    job = head.qsub(">result", "-W", f"stageout=result@login:{net.work}", *quiet)
    assert "root's files are not copied" in head.finish(job)["run"]["note"]
