"""Steps in squeue, sacct, sstat, scontrol and scancel, and seff."""

import re

from cluster import wait_until
from slurm import finished, held, lines, refusal, show, wrap

STEP = "echo $SLURM_STEP_ID >>started; exec sleep 600"
BURN = "python3 -c 'import time; x = b\"x\" * (60 << 20)\nwhile time.process_time() < 0.3: pass'"


def sacct(cluster, fields, *options, **how):
    return lines(cluster, "sacct", "-nP", "-o", fields, *options, **how)


def steps(cluster, *options, **how):
    return lines(cluster, "squeue", "-s", "-h", "-o", "%i", *options, **how)


def test_running_steps_are_listed_signalled_and_cancelled(cluster):
    trap = "trap 'echo heard >heard' USR1; echo >ready; for i in $(seq 6000); do sleep 0.02; done"
    (cluster.work / "trap").write_text(trap)
    script = f"srun -J wide sh -c '{STEP}'; echo $? >status; srun -n1 -N1 sh trap & sleep 600"
    job = wrap(cluster, script, "-N2", "-n3", "--mem=1G")
    wait_until(lambda: cluster.wait_file("started") == "0\n" * 3)
    listing = [line.split() for line in lines(cluster, "squeue", "-s")]
    assert listing[0] == ["STEPID", "NAME", "PARTITION", "USER", "TIME", "NODELIST"]
    assert [(row[0], row[1], row[5]) for row in listing[1:]] == [
        ("1.0", "wide", "node[1-2]"),
        ("1.batch", "batch", "node1"),
    ]
    assert lines(cluster, "squeue", "--steps=1.0", "-h", "-O", "stepid:4,numtasks:1") == ["1.0 3"]
    shown = show(cluster, "step", "1.0")
    assert [shown[name] for name in ("State", "Tasks", "TRES")] == [
        "RUNNING",
        "3",
        "cpu=3,mem=2G,node=2",
    ]
    sstat = "sstat", "-nP", "-o", "JobID,NTasks"
    assert lines(cluster, *sstat, "-j", job) == ["1.0|3"]
    assert lines(cluster, *sstat, "-a", "-j", job) == ["1.batch|1", "1.0|3"]
    wait_until(lambda: re.fullmatch(r"\d+K\n", cluster.out("sstat", "-nPo", "MaxRSS", "1.0")))

    assert refusal(cluster, "scancel", "1.7")[0] == 225
    cluster.out("scancel", "--state=running", "1.0")
    assert cluster.wait_file("status") == "137\n"
    cluster.wait_file("ready")
    cluster.out("scancel", "-s", "USR1", "1.1")
    cluster.wait_file("heard")
    assert sacct(cluster, "JobID,State", "-j", "1.0,1.batch") == [
        "1.batch|RUNNING",
        "1.0|CANCELLED",
    ]
    cluster.out("scancel", "1.batch")
    cluster.finish(job)
    assert steps(cluster) == []
    assert "no steps running" in refusal(cluster, *sstat, "-j", job)[1]


def test_finished_steps_have_their_own_use_and_seff_sums_it(cluster):
    script = f"srun -n1 -N1 -J burn {BURN}\nsrun -J second sh -c 'exit 3'; true"
    job = finished(cluster, script, "-N2", "--mem=500M", "-t", 10)
    assert sacct(cluster, "JobID,JobName,State,ExitCode,NNodes,NTasks,AllocCPUS", "-j", job) == [
        "1|wrap|COMPLETED|0:0|2||2",
        "1.batch|batch|COMPLETED|0:0|1|1|1",
        "1.0|burn|COMPLETED|0:0|1|1|1",
        "1.1|second|FAILED|3:0|2|2|2",
    ]
    assert sacct(cluster, "JobID,DerivedExitCode", "-X", "-j", job) == ["1|3:0"]
    whole, batch, burn, _ = (float(t[3:]) for t in sacct(cluster, "TotalCPU", "-j", job))
    assert whole >= burn >= 0.25 > batch
    assert int(sacct(cluster, "MaxRSS", "--noconvert", "-j", "1.0")[0]) > 60 << 20

    report = dict(line.split(": ") for line in lines(cluster, "seff", job))
    assert report["State"] == "COMPLETED (exit code 0)"
    assert (report["Nodes"], report["Cores per node"]) == ("2", "1")
    used = float(report["Memory Utilized"].removesuffix(" MB"))
    share, asked = report["Memory Efficiency"].split("% of ")
    assert used > 60 and abs(float(share) - used / 10) < 0.02 and asked == "1000.00 MB"
    assert report["Time Limit Used"].endswith("of 00:10:00")

    cluster.out("srun", "-J", "direct", "true")
    cluster.finish(2)
    assert sacct(cluster, "JobID", "-j", 2) == ["2", "2.0"]


def test_arrays_and_jobs_that_wait_or_run(node):
    job = wrap(node, "[ $SLURM_ARRAY_TASK_ID = 1 ] && exit 4; " + STEP, "--array=1-4%1")
    node.wait_file("started")
    assert steps(node, "-j", job) == ["1_2.batch"]
    whole = node.out("seff", job)
    assert "Tasks: 2 PENDING, 1 RUNNING, 1 FAILED" in whole and "still running" in whole
    assert "Array Job ID: 1_1\n" in node.out("seff", "1_1")
    assert "State: FAILED (exit code 4)" in node.out("seff", "1_1")
    assert "not available" in node.out("seff", held(node))
    assert refusal(node, "seff", 99) == (2, "Job not found.")


def test_others_may_not_cancel_a_step_nor_see_a_private_one(node, users):
    owner, other = users
    job = wrap(node, f"srun sh -c '{STEP}'", user=owner)
    node.wait_file("started")
    assert steps(node, user=other) == ["1.0", "1.batch"]
    assert refusal(node, "scancel", "1.0", user=other)[0] == 210
    node.qmgr("set server query_other_jobs=false")
    assert steps(node, user=owner) == ["1.0", "1.batch"]
    assert steps(node, user=other) == sacct(node, "JobID", "-j", job, user=other) == []
    assert refusal(node, "sstat", "-n", "-j", job, user=other)[0] == 1
    assert refusal(node, "seff", job, user=other)[0] == 2
    assert node.run("scontrol", "show", "step", "1.0", user=other).returncode == 1
