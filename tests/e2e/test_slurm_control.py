"""scancel and scontrol."""

import re

from cluster import wait_until
from slurm import field, finished, held, lines, refusal, running, show, wrap

KILL_ERROR = "scancel: error: Kill job error on job id "


def live(cluster):
    return [int(word) for word in lines(cluster, "squeue", "-ho%i", "-Si")]


def test_scancel_by_id_passes_over_jobs_that_are_gone(cluster):
    jobs = [running(cluster), held(cluster), held(cluster)]
    assert refusal(cluster, "scancel", "1,2", 999, 3) == (0, "")
    assert [cluster.finish(job)["run"]["outcome"] for job in jobs] == ["cancelled"] * 3
    assert show(cluster, "job", 1)["ExitCode"] == "0:15"
    result = cluster.run("scancel", "-v", 1)
    assert result.returncode == 0
    assert KILL_ERROR + "1: Job/step already completing or completed" in result.stderr


def test_scancel_filters(cluster):
    for name in "aabcd":
        held(cluster, "-J", name)
    for options in (["-n", ""], ["-w", ""], ["-u", ""], ["--me", ""], ["-t", "R"], ["-n", "b", 1]):
        cluster.run("scancel", *options)
        assert live(cluster) == [1, 2, 3, 4, 5], options
    cluster.out("scancel", "-n", "a")
    assert live(cluster) == [3, 4, 5]
    asked = cluster.out("scancel", "-i", "--me", input="n\ny\n")
    assert asked.startswith("Cancel job_id=3 name=b partition=workq [y/n]? ")
    assert live(cluster) == [3, 5]
    cluster.out("scancel", "--state=PENDING", "-p", "workq")
    assert live(cluster) == []


def test_scancel_signals_the_shell_only_when_asked(cluster):
    traps = "trap 'echo USR1' USR1; trap 'echo USR2; exit' USR2"
    job = wrap(cluster, f"{traps}; echo up; while :; do sleep 600 & wait; done")
    cluster.wait_file(f"slurm-{job}.out")
    cluster.out("scancel", "-s", "USR1", job)
    cluster.out("scancel", job, "-b", "--signal", "SIGUSR2")
    cluster.finish(job)
    assert cluster.wait_file(f"slurm-{job}.out") == "up\nUSR2\n"


def test_bad_arguments(cluster):
    finished(cluster, "true")
    held(cluster)
    for command, first in [
        ("scancel", "scancel: error: No job identification provided"),
        ("scancel 2 1_x", "scancel: error: Invalid job id 1_x"),
        ("scancel -s BOGUS 2", "Unknown job signal: BOGUS"),
        ("scancel -s USR1 9", KILL_ERROR + "9: Invalid job id specified"),
        ("scontrol bogus", "invalid keyword: bogus"),
        ("scontrol show", "too few arguments for keyword:show"),
        ("scontrol show bogus", "invalid entity:bogus for keyword:show "),
        ("scontrol show job 9", "slurm_load_jobs error: Invalid job id specified"),
        ("scontrol show hostnames", "scontrol: error: host list is empty"),
        ("scontrol hold 9", "Invalid job id specified for job 9"),
        ("scontrol hold 1", "Job has already finished for job 1"),
        ("scontrol requeue 2", "Job is pending execution for job 2"),
        (
            "scontrol write config",
            "scontrol: error: there is no slurm.conf: use 'berth config export'",
        ),
        ("scontrol update jobid=2 bogus=1", "Update of this parameter is not supported: bogus=1"),
        ("scontrol update jobid=2 name=x timelimit=1h", "Invalid input: timelimit=1h"),
        ("scontrol update jobid=2 partition=nope", "Invalid partition name specified for job 2"),
        ("scontrol update node=node1 state=bogus", "Invalid input: state=bogus"),
        (
            "scontrol update node=node1 state=resume",
            "slurm_update error: Invalid node state specified",
        ),
        ("scontrol update node=node9 reason=x", "slurm_update error: Invalid node name specified"),
        ("scontrol update partition=workq nodes=", "Invalid input: nodes="),
    ]:
        assert refusal(cluster, *command.split()) == (1, first)
    assert field(cluster, 2, "%j %t") == "wrap PD"


def test_users_control_only_their_own_jobs(cluster, users):
    owner, other = users
    job = held(cluster, user=owner)
    denied = "Access/permission denied"
    assert refusal(cluster, "scancel", job, user=other) == (210, f"{KILL_ERROR}1: {denied}")
    assert refusal(cluster, "scontrol", "release", job, user=other) == (
        1,
        "Invalid user id for job 1",
    )
    update = ("scontrol", "update", "jobid=1", "name=x")
    assert refusal(cluster, *update, user=other) == (1, f"{denied} for job 1")
    assert refusal(cluster, "scontrol", "write", "batch_script", job, "-", user=other)[0] == 1
    drain = ("scontrol", "update", "node=node1", "state=drain", "reason=x")
    assert refusal(cluster, *drain, user=owner) == (1, "slurm_update error: Invalid user id")

    cluster.out("scontrol", "hold", job)
    assert field(cluster, job, "%r %Q") == "JobHeldAdmin 0"
    assert refusal(cluster, "scontrol", "release", job, user=owner) == (1, f"{denied} for job 1")
    cluster.out("scontrol", "uhold", job)
    assert field(cluster, job, "%r") == "JobHeldUser"
    cluster.out("scontrol", "release", job, user=owner)
    assert cluster.finish(job)["run"]["outcome"] == "completed"


def test_show_job(cluster):
    assert cluster.out("scontrol", "show", "job") == "No jobs in the system\n"
    job = running(cluster, "-J", "run", "-N", 2, "-n", 5, "-t", 30, "--mem=1G")
    held(cluster, "-N", "2-3")
    expected = {
        "JobName": "run",
        "JobState": "RUNNING",
        "TimeLimit": "00:30:00",
        "NodeList": "node[1-2]",
        "BatchHost": "node1",
        "NumTasks": "5",
        "TRES": "cpu=5,mem=2G,node=2,billing=5",
        "StdOut": f"{cluster.work}/slurm-1.out",
    }
    assert expected.items() <= show(cluster, "job", job).items()
    assert show(cluster, "job", 2)["NumNodes"] == "2-3"
    assert re.findall(r"\n\nJobId=(\d+)", cluster.out("scontrol", "show", "job")) == ["2"]
    assert len(lines(cluster, "scontrol", "-o", "show", "job")) == 2
    details = lines(cluster, "scontrol", "show", "jobid", "-dd", job)
    assert "     Nodes=node1 CPU_IDs=0-3 Mem=1024 GRES=" in details
    cluster.out("scontrol", "write", "batch_script", 2)
    assert (cluster.work / "slurm-2.sh").read_text().endswith("--wrap.\n\ntrue\n")


def test_update_a_pending_job(cluster):
    job = wrap(
        cluster, "echo $SLURM_NNODES ${SLURM_NTASKS-unset} $SLURM_CPUS_PER_TASK", "-H", "-c2"
    )
    changes = "name=new timelimit=20 numnodes=2 comment=hi nice=10 minmemorynode=1G stdout=%x.txt"
    cluster.out("scontrol", "update", "job", job, *changes.split())
    assert field(cluster, job, "%j %l %D %C %k %y %m") == "new 20:00 2 4 hi 10 1G"
    cluster.out("scontrol", "release", job)
    assert cluster.wait_file("new.txt") == "2 unset 2\n"


def test_update_a_running_job(cluster, users):
    job = running(cluster, "-t", 30, user=users[0])
    update = ("scontrol", "update", f"jobid={job}")
    assert refusal(cluster, *update, "timelimit=60", user=users[0])[0] == 1
    cluster.out(*update, "timelimit-=10", user=users[0])
    cluster.out(*update, "timelimit=+15")
    assert field(cluster, job, "%l") == "35:00"
    assert refusal(cluster, *update, "numtasks=2") == (
        1,
        "Job is no longer pending execution for job 1",
    )


def test_a_requeued_job_is_pending_at_once_and_keeps_its_earlier_run(cluster):
    stubborn = "trap '' TERM; echo up; until [ -e go ]; do sleep 0.05; done"
    job = wrap(cluster, stubborn)
    cluster.wait_file(f"slurm-{job}.out")
    cluster.out("scontrol", "requeuehold", job)
    history = ("sacct", "-nPX", "-j", job, "-o", "state")
    for _ in "while it ends", "afterwards":
        assert field(cluster, job, "%T|%N") == "PENDING|"
        assert show(cluster, "job", job)["Restarts"] == "1"
        assert lines(cluster, *history) == ["PENDING"]
        assert lines(cluster, *history, "-D") == ["REQUEUED", "PENDING"]
        (cluster.work / "go").touch()
        cluster.wait_state(job, "pending")
    cluster.out("scontrol", "release", job)
    cluster.finish(job)
    cluster.out("scontrol", "requeue", job)
    wait_until(lambda: lines(cluster, *history, "-D") == ["REQUEUED", "COMPLETED", "COMPLETED"])
    assert show(cluster, "job", job)["Restarts"] == "2"
    once = running(cluster, "--no-requeue")
    assert "presently disabled" in refusal(cluster, "scontrol", "requeue", once)[1]


def test_draining_and_downing_nodes(cluster):
    update = ("scontrol", "update", "nodename=node[1-2]")
    job = running(cluster, "--no-requeue", "--mem=1G")
    assert "specify a reason" in refusal(cluster, *update, "state=drain")[1]
    cluster.out(*update, "state=drain", "reason=disks")
    expected = {"State": "MIXED+DRAIN", "Reason": "disks", "AllocTRES": "cpu=1,mem=1G"}
    assert expected.items() <= show(cluster, "node", "node1").items()
    assert field(cluster, running(cluster), "%N") == "node3"
    cluster.out(*update, "state=down", "reason=power")
    cluster.finish(job)
    assert field(cluster, job, "%T") == "NODE_FAIL"
    cluster.out(*update, "state=resume")
    record = show(cluster, "node", "node1")
    assert record["State"] == "IDLE" and "Reason" not in record
    result = cluster.run("scontrol", "show", "node", "node9")
    assert (result.returncode, result.stdout) == (1, "Node node9 not found\n")


def test_partitions(cluster):
    update = ("scontrol", "update", "partitionname=short")
    cluster.out("scontrol", "create", "partitionname=short", "maxtime=10", "default=yes")
    expected = {"Default": "YES", "MaxTime": "00:10:00", "State": "UP", "TotalCPUs": "16"}
    assert expected.items() <= show(cluster, "partition", "short").items()
    job = wrap(cluster, "true", "-t", 20)
    assert field(cluster, job, "%P %r") == "short PartitionTimeLimit"
    cluster.out(*update, "maxtime=unlimited")
    cluster.finish(job)
    cluster.out(*update, "state=inactive")
    assert show(cluster, "partition", "short")["State"] == "INACTIVE"
    assert "Required partition not available" in refusal(cluster, "sbatch", "--wrap=true")[1]
    cluster.out("scontrol", "update", "partition=workq", "default=yes")
    cluster.out("scontrol", "delete", "partition=short")
    assert lines(cluster, "sinfo", "-ho%P") == ["workq*"]


def test_ping_and_config(stopped):
    down = stopped.run("scontrol", "ping")
    assert down.returncode == 1 and down.stdout.endswith(" is DOWN\n")
    stopped.up()
    assert stopped.out("scontrol", "ping").endswith(" is UP\n")
    config = lines(stopped, "scontrol", "show", "config")
    assert "ClusterName             = cluster" in config
    assert "AcctGatherNodeFreq      = 0 sec" in config


def test_host_lists_need_no_server(stopped):
    names = ("scontrol", "show", "hostnames")
    assert lines(stopped, *names, "gpu[09-10],login") == ["gpu09", "gpu10", "login"]
    assert lines(stopped, *names, env={"SLURM_NODELIST": "node[3-4]"}) == ["node3", "node4"]
    assert stopped.out("scontrol", "show", "hostlist", "n3,n1,n2") == "n[3,1-2]\n"
    assert stopped.out("scontrol", "show", "hostlistsorted", "n3,n1,n2") == "n[1-3]\n"
