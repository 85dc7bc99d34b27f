"""Clients that are not packaged, by the command lines that they run."""

import json
import re

import preempt
import pytest
import unpackaged
from cluster import wait_until
from unpackaged import UNIT


@pytest.fixture(
    params=[
        "NextflowSlurm",
        "NextflowPbsPro",
        "NextflowPbsProQueue",
        "NextflowPbs",
        "PsijSlurm",
        "PsijPbsPro",
        "PsijPbsClassic",
        "OnDemandSlurm",
        "OnDemandPbsPro",
        "OnDemandTorque",
    ]
)
def client(request, site):
    return getattr(unpackaged, request.param)(site)


def await_word(client, job, word):
    wait_until(lambda: client.poll(job) == word, f"job {job} to show {word}")


def test_success_failure_preemption_and_cancellation(site, client):
    waiting, running, completed, failed, cancelled = client.words
    for status, word in (0, completed), (3, failed):
        job = client.submit(f"exit {status}")
        assert site.finish(job)["run"].get("exit_code", 0) == status
        assert client.poll(job) == word

    job = client.submit(f"echo >{site.work}/started; exec sleep 600")
    site.wait_file("started")
    assert client.poll(job) == running
    urgent = preempt.urgent(site, "-n", 4)
    if "--no-requeue" in getattr(client, "directives", []):
        wait_until(lambda: urgent.record["reason"] == "resources", "the urgent job to wait")
        assert client.poll(job) == running
    else:
        urgent.started()
        assert client.poll(job) == waiting
        urgent.finish()
        await_word(client, job, running)
        assert site.job(job)["run"]["number"] == 2

    client.cancel(job)
    site.finish(job)
    assert client.poll(job) == cancelled


def test_psij_reads_a_job_that_waits_for_reserved_nodes(site):
    window = ["StartTime=now", "Duration=60", "Nodes=ALL", "Users=daemon", "Flags=MAINT"]
    site.out("scontrol", "create", "reservation", *window)
    client = unpackaged.PsijSlurm(site)
    job = client.submit("true")
    wait_until(lambda: "ReqNodeNotAvail" in site.out("squeue", "-ho", "%r"), "the reason")
    assert client.poll(job) == "PD"


def test_ondemand_holds_releases_and_looks_back_under_slurm(site):
    client = unpackaged.OnDemandSlurm(site)
    job = client.submit("true", "-H", "--begin", "2020-01-02T03:04:05")
    client.ask("scontrol", "hold", job)
    assert client.record(job)["Reason"].startswith("JobHeld")
    client.ask("scontrol", "release", job)
    site.finish(job)
    fields = "User,Group,JobId,JobName,Elapsed,ReqMem,AllocCPUS,ReqCPUS,Timelimit,State,TotalCPU,"
    fields += "MaxRSS,Partition,Submit,Start,End,ReqTRES"
    options = ["-P", "--delimiter", UNIT, "-n", "--units", "G", "--allocations", "-o", fields]
    row = client.ask("sacct", *options, "--state", "CD,F", "-S", "2020-01-01", "-E", "2090-01-01")
    record = dict(zip(fields.split(","), row.rstrip("\n").split(UNIT), strict=True))
    assert (record["JobId"], record["State"], record["AllocCPUS"]) == (job, "COMPLETED", "2")
    for command in ["squeue", "-j"], ["scontrol", "hold"], ["scontrol", "release"]:
        assert "Invalid job id specified" in site.run(*command, 99).stderr


def test_ondemand_describes_a_slurm_cluster(site):
    ask = unpackaged.OnDemandSlurm(site).ask
    assert ask("sinfo", "-aho %F/%C").strip() == "0/1/0/1/0/4/0/4"
    rows = ask("sinfo", "-ahNO", "nodehost:100,gres:512,gresused:512,statelong").splitlines()
    assert {tuple(row.split()) for row in rows} == {("node1", "(null)", "(null)", "idle")}
    assert ask("sinfo", "-ho", f"\x1e%c{UNIT}%n{UNIT}%f") == f"\x1e4{UNIT}node1{UNIT}(null)\n"
    partitions = ask("scontrol", "show", "part", "-o")
    assert re.findall(r"(?m)^PartitionName=(\S+)", partitions) == ["workq", "urgent"]
    assert [word for word in partitions.split() if not re.fullmatch(r"\w+=.+", word)] == []

    site.out("sacctmgr", "-i", "add", "account", "physics")
    site.out("sacctmgr", "-i", "add", "user", "daemon", "account=physics")
    query = "-nP show users withassoc format=account,qos where user=daemon cluster=cluster"
    assert site.out("sacctmgr", *query.split()) == "physics|normal\n"


def test_ondemand_holds_releases_and_lists_under_pbs(site):
    client = unpackaged.OnDemandPbsPro(site)
    job = client.submit("true", "-h", "-a", "202001020304.05")
    client.ask("qhold", job)
    assert client.poll(job) == "H"
    assert client.ask("qselect", "-u", "root") == client.ask("qselect", "-T") == f"{job}\n"
    nodes = json.loads(client.ask("pbsnodes", "-aSj", "-F", "json"))["nodes"]
    assert (nodes["node1"]["ncpus f/t"], nodes["node1"]["ngpus f/t"]) == ("4/4", "0/0")
    client.ask("qrls", job)
    await_word(client, job, None)
    for command in "qhold", "qrls", "qdel":
        assert "Job has finished" in site.run(command, job).stderr
        assert "Unknown Job Id" in site.run(command, 99).stderr
