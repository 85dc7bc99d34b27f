"""What workflow programs rely on, beyond the manuals. tests/clients runs the programs."""

import getpass
import os
import re
import signal
from pathlib import Path

import pytest
from cluster import wait_until
from slurm import await_field, field, held, running, show, wrap


def test_listings_suit_programs(node):
    job = held(node, "--mem=1536M")
    listing = node.run("squeue", "-h", "--noconvert", "-O", "MinMemory,tres-alloc:40", "-j", job)
    assert listing.stdout.split() == ["1536M", "cpu=1,mem=1536M,node=1,billing=1"]
    assert listing.stderr == ""

    window = ["StartTime=now", "Duration=60", "Nodes=ALL", "Users=daemon", "Flags=MAINT"]
    node.out("scontrol", "create", "reservation", *window)
    job = wrap(node, "true")
    await_field(node, job, "%r", "ReqNodeNotAvail")
    assert field(node, job, "%R") == "(ReqNodeNotAvail, Reserved for maintenance)"
    assert show(node, "job", job)["Reason"] == "ReqNodeNotAvail,"


def test_every_version_names_berth_and_parses_as_its_peer(stopped):
    for name in "sbatch", "srun", "salloc", "squeue", "sinfo", "sacct", "scontrol", "sacctmgr":
        for option in "-V", "--version":
            assert re.fullmatch(r"slurm \d+\.\d+\.\d+ \(Berth .*\)\n", stopped.out(name, option))
    for name in "qsub", "qstat", "qdel", "qmgr", "pbsnodes":
        answer = stopped.out(name, "--version")
        assert re.fullmatch(r"pbs_version = \d+\.\d+\.\d+ \(Berth .*PBSPro.*\)\n", answer)


def test_an_id_may_keep_the_newline_that_submit_printed(node):
    line = node.out("qsub", "-h", input="true")
    assert node.out("qstat", line) == node.out("qstat", line.strip())
    node.qsub("true", "-W", f"depend=afterok:{line}")
    assert node.run("qdel", line + line).returncode != 0
    node.out("qdel", f" {line}")
    node.out("scancel", node.out("sbatch", "--parsable", "--hold", "--wrap", "true"))
    assert node.out("squeue", "-h") == ""


def test_torque_names_gpus_and_a_reservation_for_the_whole_job(node):
    node.out("scontrol", "update", "NodeName=node1", "Gres=gpu:2")
    window = ["StartTime=now", "Duration=60", "Nodes=ALL", "Users=" + getpass.getuser()]
    node.out("scontrol", "create", "reservation", "ReservationName=course", *window)
    job = node.qsub("true", "-l", "gpus=2,walltime=60", "-W", "x=advres:course")
    assert node.finish(job)["run"]["outcome"] == "completed"
    record = show(node, "job", job)
    assert record["Reservation"] == "course" and "gres/gpu=2" in record["TRES"]
    assert node.run("qsub", "-W", "x=advres:absent", input="true").returncode != 0


@pytest.mark.parametrize("command", ["scontrol requeue", "qrerun"])
def test_a_requeue_from_inside_a_job_outlives_the_term_that_it_causes(node, command):
    def ignores_term():
        mask = re.search(r"SigIgn:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text())[1]
        return int(mask, 16) >> (signal.SIGTERM - 1) & 1

    job = running(node)
    os.kill(node.server_pid(), signal.SIGSTOP)
    with node.start(*command.split(), job, env={"SLURM_JOB_ID": str(job)}) as process:
        try:
            wait_until(ignores_term)
            process.terminate()
        finally:
            os.kill(node.server_pid(), signal.SIGCONT)
        assert process.wait() == 0
