"""scontrol's changes to running jobs, to who may use a partition, and to reboots."""

import json

from cluster import wait_until
from slurm import await_field, field, held, lines, refusal, running, show, wrap


def update(cluster, *words):
    cluster.out("scontrol", "update", *words)


def test_a_running_job_gives_up_nodes(cluster):
    shrink = "scontrol update jobid=$SLURM_JOB_ID numnodes=3 && . ./slurm_job_*_resize.sh"
    job = wrap(
        cluster, f"{shrink}; srun sh -c 'echo $SLURMD_NODENAME' > a; mv a b; sleep 600", "-N4"
    )
    cluster.wait_file("b")
    assert sorted((cluster.work / "b").read_text().split()) == ["node1", "node2", "node3"]
    for change in ("numnodes=4", "nodelist=node[1,4]", "nodelist=node[2-3]"):
        assert refusal(cluster, "scontrol", "update", f"jobid={job}", change)[0] == 1
    update(
        cluster, f"jobid={job}", "nodelist=node[1,3]", "admincomment=shrunk", "endtime=now+1hour"
    )
    assert field(cluster, job, "%N") == "node[1,3]"
    assert show(cluster, "job", job)["AdminComment"] == "shrunk"
    assert field(cluster, job, "%L").startswith(("59:", "1:00:"))

    assert "PreemptEligibleTime" not in show(cluster, "job", job)
    update(cluster, "partition=workq", "preemptexempttime=5:00")
    times = show(cluster, "job", job, env={"SLURM_TIME_FORMAT": "%s"})
    assert int(times["PreemptEligibleTime"]) - int(times["StartTime"]) == 300

    assert cluster.run("scontrol", "wait_job", job).returncode == 0
    pid = cluster.job(job)["run"]["pid"]
    assert f"{pid} {job} batch - -".split() in map(
        str.split, lines(cluster, "scontrol", "listpids")
    )
    assert cluster.out("scontrol", "pidinfo", pid).startswith(f"Slurm job id {job} ends at ")
    assert refusal(cluster, "scontrol", "pidinfo", cluster.server_pid())[0] == 1


def test_jobs_by_name_and_by_priority(node):
    first, second = (wrap(node, "true", "-J", "twin", "-b", "now+1hour") for _ in range(2))
    other = held(node, "-J", "other")
    update(node, "jobname=twin", "comment=seen", "nice")
    assert [field(node, job, "%k %y") for job in (first, second, other)] == [
        "seen 100",
        "seen 100",
        "(null) 0",
    ]
    node.out("scontrol", "hold", "jobname=twin")
    assert field(node, second, "%r") == "JobHeldAdmin"
    update(node, f"jobid={first}", "priority=77")
    assert field(node, first, "%r %Q") == "BeginTime 77"
    update(node, f"jobid={first}", "priority=0")
    assert field(node, first, "%r") == "JobHeldAdmin"
    assert refusal(node, "scontrol", "hold", "jobname=")[0] == 1

    update(node, f"jobid={other}", "contiguous=0", "comment=kept")
    assert "Features" in node.run("scontrol", "update", f"jobid={other}", "contiguous=yes").stderr

    node.out("scontrol", "release", other)
    node.finish(other)
    assert refusal(node, "scontrol", "requeue", "incomplete", other)[0] == 1
    assert refusal(node, "scontrol", "wait_job", other)[0] == 1

    result = node.run("scontrol", input="oneliner\nshow part\n!!\nreconfigure\nquit\nbogus\n")
    assert (result.returncode, result.stdout.count("\n")) == (0, 2)
    assert "reconfigure has no effect" in result.stderr


def test_who_may_use_a_partition(cluster, users):
    user = users[0]
    for words in ("account org other", "account lab parent=org", "qos fast"):
        cluster.out("sacctmgr", "-i", "add", *words.split())
    cluster.out("sacctmgr", "-i", "add", "user", user, "account=lab,other", "qos=normal,fast")
    cluster.out("scontrol", "create", "partition=own", "nodes=node1", "allowaccounts=org")

    def tried(*options):
        return cluster.run("sbatch", "-H", *options, "--wrap=true", user=user).stderr

    assert tried("-p", "own", "-A", "lab") == ""
    for partitions in ("own", "workq,own"):
        assert "Invalid account or account/partition" in tried("-p", partitions, "-A", "other")
    outside = held(cluster, "-A", "other", user=user)
    assert (
        refusal(cluster, "scontrol", "update", f"job={outside}", "partition=own", user=user)[0] == 1
    )

    update(cluster, "partition=own", "denyaccounts=lab", "allowqos=fast")
    shown = show(cluster, "partition", "own")
    assert (shown["DenyAccounts"], shown["AllowQos"]) == ("lab", "fast")
    assert "AllowAccounts" not in shown
    assert "Invalid qos" in tried("-p", "own", "-A", "other")
    assert tried("-p", "own", "-A", "other", "-q", "fast") == ""
    assert "Invalid account" in tried("-p", "own", "-A", "lab", "-q", "fast")
    cluster.out("scontrol", "update", "jobid=1", "timelimit=5", user=user)

    update(cluster, "partition=own", "allowaccounts=ALL", "allowqos=ALL", "rootonly=yes")
    assert "permission denied" in tried("-p", "own")
    update(cluster, "partition=own", "rootonly=no", "allowgroups=wheel", "hidden=no")
    assert lines(cluster, "sinfo", "-hp", "own", "-o", "%r %g") == ["no wheel"]


def test_a_partitions_nodes_and_a_cancelled_reboot(cluster):
    cluster.out("scontrol", "create", "partition=own", "nodes=node1")
    update(cluster, "partition=own", "nodes+=node[3-4]")
    update(cluster, "partition=own", "nodes-=node1")
    update(cluster, "partition=workq", "nodes-=node4")
    assert lines(cluster, "sinfo", "-ho", "%R %N") == ["workq node[1-3]", "own node[3-4]"]
    for change in ("nodes-=node[3-4]", "nodes+=node9"):
        assert refusal(cluster, "scontrol", "update", "partition=own", change)[0] == 1

    def turns():
        roll = json.loads(cluster.out("berth", "roll", "status", 1, "--json"))
        return [turn["state"] for turn in roll["nodes"]]

    cluster.qmgr("set server reboot_program=false")  # a stand-in, which no turn here reaches
    running(cluster, "-w", "node[1-2]")
    cluster.out("scontrol", "reboot", "ASAP", "node[1-2]")
    wait_until(lambda: turns() == ["booked", "booked"])
    later = wrap(cluster, "true", "-w", "node2")
    cluster.out("scontrol", "cancel_reboot", "node2")
    assert turns() == ["booked", "skipped"]
    await_field(cluster, later, "%t", "CD")
    assert refusal(cluster, "scontrol", "cancel_reboot", "node2")[0] == 1
    update(cluster, "node=node1", "state=cancel_reboot")
    assert turns() == ["skipped", "skipped"]


def test_an_update_keeps_the_counts_that_it_does_not_name(cluster):
    script = "echo $SLURM_NTASKS $SLURM_OVERCOMMIT > counts"
    job = wrap(cluster, script, "--hold", "--overcommit", "-N1", "-n64")
    update(cluster, f"jobid={job}", "excnodelist=node1")
    cluster.out("scontrol", "release", job)
    cluster.finish(job)
    assert (cluster.work / "counts").read_text() == "64 1\n"


def variables_after(cluster, options, change, names):
    script = "echo " + " ".join(f"$SLURM_{name}" for name in names.split())
    job = wrap(cluster, script, "--hold", *options.split())
    update(cluster, f"jobid={job}", change)
    cluster.out("scontrol", "release", job)
    return cluster.wait_file(f"slurm-{job}.out").strip()


def test_an_update_of_counts_keeps_the_other_options(cluster):
    update(cluster, "nodename=node[1-4]", "gres=gpu:a100:4")
    for options, change, names, expected in [
        ("-O -N1 -n64", "numnodes=2", "TASKS_PER_NODE OVERCOMMIT", "32(x2) 1"),
        ("-O -n8 --ntasks-per-node=4", "numtasks=12", "JOB_CPUS_PER_NODE NTASKS", "1(x3) 12"),
        ("-n2 --ntasks-per-core=1", "reqnodelist=node2", "NTASKS_PER_CORE NODELIST", "1 node2"),
        ("-N2 -n4 --spread-job", "numtasks=6", "TASKS_PER_NODE", "3(x2)"),
        ("--gres=gpu:1 --gpu-bind=closest", "gres=gpu:2", "GPU_BIND GPUS_ON_NODE", "closest 2"),
        ("--gres=gpu:1 --ntasks-per-gpu=2", "gres=gpu:2", "NTASKS NTASKS_PER_GPU", "4 2"),
        ("-n2 --gpus-per-task=1", "numtasks=3", "GPUS_PER_TASK GPUS_ON_NODE", "1 3"),
        ("-n2 --gpus=a100:4", "numtasks=4", "GPUS NNODES GPUS_ON_NODE", "a100:4 1 4"),
        ("--gpus=4", "numnodes=2", "GPUS NNODES GPUS_ON_NODE", "4 2 2"),
        ("-N2 --gpus=a100:3", "numnodes=3", "GPUS NNODES GPUS_ON_NODE", "a100:3 3 1"),
        ("--gpus=4", "gres=gpu:1", "GPUS GPUS_ON_NODE", "1"),
    ]:
        assert variables_after(cluster, options, change, names) == expected, options
    job = held(cluster, "--gpus=4", "--gres=gpu:2")
    assert refusal(cluster, "scontrol", "update", f"jobid={job}", "numnodes=3") == (
        1,
        "scontrol: error: the change does not agree with the job's GPUs",
    )
