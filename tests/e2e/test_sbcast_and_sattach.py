"""Copying a file to a job's nodes, and watching a step."""

import os
import signal
from contextlib import ExitStack

from cluster import wait_until
from slurm import refusal
from stepping import allocate, idle_site, module_cluster  # noqa: F401


def test_sbcast_copies_to_every_node_and_replaces_only_by_force(site):
    job, inside = allocate(site, "-N3")
    source, copy = site.work / "data", site.work / "my copy"
    source.write_bytes(os.urandom(700_000))
    source.chmod(0o750)
    os.utime(source, (1000, 2000))
    site.out("sbcast", "data", "my copy", env=inside)
    assert copy.read_bytes() == source.read_bytes()
    assert copy.stat().st_mode & 0o777 == 0o750 and copy.stat().st_mtime > 2000
    assert "sbcast|3" in site.out("sacct", "-nP", "-j", job, "-o", "JobName,NNodes")

    source.write_bytes(b"")
    os.utime(source, (1000, 2000))
    assert "File exists" in refusal(site, "sbcast", "-j", job, "data", "my copy")[1]
    assert copy.stat().st_size == 700_000
    site.out("sbcast", "-fp", "data", "my copy", env=inside)
    assert (copy.stat().st_size, copy.stat().st_mtime) == (0, 2000)
    assert sorted(path.name for path in site.work.iterdir()) == ["data", "my copy"]


def test_sbcast_says_what_is_wrong(site):
    _, inside = allocate(site)
    (site.work / "data").write_text("x")
    assert "Need a job id" in refusal(site, "sbcast", "data", "copy")[1]
    assert "Can't open `gone`" in refusal(site, "sbcast", "gone", "copy", env=inside)[1]
    assert "not a plain file" in refusal(site, "sbcast", ".", "copy", env=inside)[1]
    assert "is a folder" in refusal(site, "sbcast", "data", ".", env=inside)[1]
    assert "No such file" in refusal(site, "sbcast", "data", "gone/copy", env=inside)[1]


def test_sbcast_replaces_no_pipe_or_device(site):
    os.mkfifo(site.work / "pipe")
    result = site.run("salloc", "sbcast", "-f", "/etc/passwd", "pipe")
    assert "name a plain file" in result.stderr and (site.work / "pipe").is_fifo()


def test_srun_runs_the_copy_that_it_broadcasts(site):
    (site.work / "to").mkdir()
    (site.work / "hello").write_text('#!/bin/sh\necho "$0" "$@" $SLURM_STEP_ID\n')
    (site.work / "hello").chmod(0o755)
    said = site.out("srun", "-N2", "--bcast=to/", "./hello", "all")
    assert said == f"{site.work}/to/hello all 0\n" * 2
    assert "/slurm_bcast_" in site.out("srun", "--bcast", "./hello")


def test_sattach_shows_a_steps_output_and_leaves_it_running(site, users):
    job, inside = allocate(site, "-N2", "-n3")
    script = "echo early; for i in $(seq 600); do [ -e go ] || sleep 0.1; done; echo late"
    script += "; exit $SLURM_PROCID"
    with site.start("srun", "sh", "-c", script, env=inside) as srun, ExitStack() as last:
        last.callback(srun.kill)
        assert [srun.stdout.readline() for _ in range(3)] == ["early\n"] * 3
        step = site.out("squeue", "-h", "-s", "-o", "%i").split()[0]
        assert "3 tasks, 2 nodes" in site.out("sattach", "--layout", step)
        assert refusal(site, "sattach", step, user=users[0])[0] == 1
        assert "no running step 99" in refusal(site, "sattach", f"{job}.99")[1]

        with site.start("sattach", "--output-filter=2", step) as brief:
            assert brief.stdout.readline() == "early\n"
            brief.send_signal(signal.SIGINT)
            assert brief.stdout.read() == ""
        wait_until(lambda: "sattach" not in site.out("squeue", "-s"), "its own step to end")

        with site.start("sattach", "-l", step) as watcher:
            first = sorted(watcher.stdout.readline() for _ in range(3))
            (site.work / "go").touch()
            rest = sorted(watcher.stdout.readlines())
        assert first + rest == [f"{n}: {word}\n" for word in ("early", "late") for n in range(3)]
        assert watcher.returncode == 2
        assert srun.stdout.read() == "late\n" * 3
