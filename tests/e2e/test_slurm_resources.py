"""Generic resources, licences and features."""

import pytest
from slurm import FOREVER, await_field, field, finished, held, lines, refusal, running, show, wrap

FAILED = "sbatch: error: Batch job submission failed: "
BAD_GRES = "sbatch: error: Invalid generic resource (gres) specification"


@pytest.fixture
def site(cluster):
    """node3 and node4 have two GPUs each, and there are two licences."""
    cluster.qmgr("create resource ngpus type=long,flag=nh")
    cluster.qmgr("create resource matlab type=long,flag=q")
    cluster.qmgr("set server resources_available.matlab=2")
    cluster.out("scontrol", "update", "nodename=node[3-4]", "gres=gpu:2")
    return cluster


def test_gpus_are_counted_on_each_node_and_shown(site):
    wide = running(site, "-N2", "-n4", "--gres=gpu:2")
    waiting = wrap(site, "echo $SLURM_GPUS_ON_NODE $SLURM_GPUS_PER_NODE", "--gres=gpu")
    assert field(site, wide, "%N %b") == "node[3-4] gres:gpu:2"
    assert field(site, waiting, "%r %b") == "Resources gres:gpu:1"
    record = show(site, "job", wide)
    assert record["TRES"].endswith(",gres/gpu=4")
    assert record["TresPerNode"] == "gres:gpu:2"
    assert "JOB_GRES=gpu:4" in site.out("scontrol", "-d", "show", "job", wide)
    node = show(site, "node", "node3")
    assert node["Gres"] == "gpu:2"
    assert node["CfgTRES"].endswith(",gres/gpu=2") and node["AllocTRES"].endswith(",gres/gpu=2")
    assert lines(site, "sinfo", "-h", "-SN", "-O", "nodelist: ,gres: ,gresused:") == [
        "node[1-2] (null) (null)",
        "node[3-4] gpu:2 gpu:2(IDX:0-1)",
    ]
    site.out("scancel", wide)
    assert site.wait_file(f"slurm-{waiting}.out") == "1 1\n"
    job, step = lines(site, "sacct", "-nP", "-j", wide, "-o", "ReqTRES,AllocTRES")
    assert job.count("gres/gpu=4") == 2 and step.endswith("gres/gpu=2")


def test_the_other_ways_to_ask_for_gpus(site):
    for options, total in [
        ("--gpus-per-node=2 -N2", 4),
        ("--gpus-per-task=1 -n3", 3),
        ("--gpus=2", 2),
        ("--gpus=2 -N2", 2),
        ("--gres=gres:gpu:1 -n2", 1),
    ]:
        job = finished(site, "true", *options.split())
        assert show(site, "job", job)["TRES"].endswith(f",gres/gpu={total}"), options
    assert field(site, held(site, "--gres=gpu:0", "--gpus-per-node=0"), "%b") == "N/A"


def test_an_exclusive_job_keeps_the_gpus_from_others_but_has_only_its_memory(site):
    job = running(site, "--exclusive", "--mem=1G", "-w", "node3")
    assert field(site, job, "%C") == "4"
    assert show(site, "node", "node3")["AllocMem"] == "1024"
    assert field(site, wrap(site, "true", "--gres=gpu", "-w", "node3"), "%r") == "Resources"


def test_licences_come_from_one_pool(site):
    holder = running(site, "-L", "matlab:2")
    waiting = wrap(site, "true", "--licenses=matlab")
    held(site)
    assert field(site, waiting, "%r %W") == "Licenses matlab:1"
    assert lines(site, "squeue", "-hSi", "-o%i", "-L", "matlab") == ["1", "2"]
    assert show(site, "job", holder)["TRES"].endswith(",license/matlab=2")
    assert lines(site, "scontrol", "show", "licenses") == [
        "LicenseName=matlab",
        "    Total=2 Used=2 Free=0 Reserved=0 Remote=no",
    ]
    site.out("scancel", holder)
    await_field(site, waiting, "%T", "COMPLETED")


def test_bad_resources_are_refused(site):
    for options, first in [
        ("--gres=gpu:a100:1", BAD_GRES),
        ("--gres=gpu:2080ti", BAD_GRES),
        ("--gpus-per-node=a100:1", BAD_GRES),
        ("--gres=gpu:", BAD_GRES),
        ("--gres=fpga", BAD_GRES),
        ("--gres=matlab", BAD_GRES),
        ("--gres=gpu:3", FAILED + "Requested node configuration is not available"),
        ("-L nope", FAILED + "Invalid license specification"),
        ("-L matlab:x", FAILED + "Invalid license specification"),
        ("-C nope", FAILED + "Invalid feature specification"),
        ("-C a&", FAILED + "Invalid feature specification"),
    ]:
        assert refusal(site, "sbatch", "--wrap=true", *options.split()) == (1, first), options
    assert site.out("sacct", "-n") == ""


def test_a_waiting_job_s_resources_can_be_changed(site):
    site.out("scontrol", "update", "nodename=node4", "features=ib")
    update = "scontrol", "update", f"jobid={held(site, '--gres=gpu:1')}"
    site.out(*update, "gres=gpu:2", "licenses=matlab", "features=ib")
    assert field(site, 1, "%b %W %f") == "gres:gpu:2 matlab:1 ib"
    assert refusal(site, *update, "licenses=x") == (1, "Invalid license specification for job 1")
    assert refusal(site, *update, "features=x") == (1, "Invalid feature specification for job 1")
    site.out(*update, "gres=", "licenses=", "features=")
    assert field(site, 1, "%b %W %f") == "N/A (null) (null)"


def test_constraints_choose_nodes_by_their_features(cluster):
    update = "scontrol", "update"
    cluster.out(*update, "node=node2", "availablefeatures=fast,ib", "activefeatures=fast,ib")
    cluster.out(*update, "node=node3", "features=fast")
    cluster.out(*update, "node=node4", "features=opa")
    assert lines(cluster, "sinfo", "-hSN", "-o%N %f") == [
        "node1 (null)",
        "node2 fast,ib",
        "node3 fast",
        "node4 opa",
    ]
    for constraint, nodes, where in [
        ("fast", 2, "node[2-3]"),
        ("ib|opa", 2, "node[2,4]"),
        ("fast&(ib|opa)", 1, "node2"),
    ]:
        job = finished(cluster, "true", "-C", constraint, "-N", nodes)
        row = cluster.out("sacct", "-nPX", "-j", job, "-o", "Constraints,NodeList")
        assert row == f"{constraint}|{where}\n"
    job = wrap(cluster, FOREVER, "-C", "fast&opa")
    assert field(cluster, job, "%r") == "BadConstraints"
    cluster.out(*update, "node=node3", "features+=opa")
    await_field(cluster, job, "%N", "node3")
    assert refusal(cluster, *update, "node=node1", "features=a", "activefeatures=b")[0] == 1


def test_the_lightest_node_is_filled_first(cluster):
    cluster.out("scontrol", "update", "node=node[1-2,4]", "weight=10")
    assert show(cluster, "node", "node1")["Weight"] == "10"
    assert field(cluster, running(cluster), "%N") == "node3"
