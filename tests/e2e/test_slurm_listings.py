"""squeue, sinfo and sacct."""

import os
import pwd

from cluster import wait_until
from slurm import field, finished, held, lines, refusal, running, show, wrap

ME = pwd.getpwuid(os.getuid()).pw_name
TITLES = "             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)"


def test_squeue_lists_live_jobs_by_partition_state_and_priority(cluster):
    assert lines(cluster, "squeue") == [TITLES]
    finished(cluster, "exit 2")
    running(cluster, "-N", 2, "-n", 8)
    held(cluster, "-J", "a_very_long_name")
    wrap(cluster, "true", "-N", 4, "--exclusive")
    wrap(cluster, "true", "-N", 9)
    wrap(cluster, "true", "-a", "1-5%2")
    assert lines(cluster, "squeue", "-h", "-o", "%i %t %R") == [
        "4 PD (Resources)",
        "5 PD (PartitionNodeLimit)",
        "6_[1-5%2] PD (Priority)",
        "3 PD (JobHeldUser)",
        "2 R node[1-2]",
    ]
    assert lines(cluster, "squeue", "-j", 3) == [
        TITLES,
        f"                 3     workq a_very_l {ME[:8]:>8} PD       0:00      1 (JobHeldUser)",
    ]
    assert lines(cluster, "squeue", "-h", "-j", 1) == []
    assert field(cluster, 1, "%T %R") == "FAILED (NonZeroExitCode)"
    for options, ids in [
        ("-t all -S -i", "6_[1-5%2] 5 4 3 2 1"),
        ("--me -t R,f", "1 2"),
        ("-w node2", "2"),
        ("-n a_very_long_name", "3"),
        ("-p nope", ""),
        ("--job 3,999", "3"),
        ("-r -j 6", "6_1 6_2 6_3 6_4 6_5"),
        ("-j6_[2,4],6_9", "6_2 6_4"),
    ]:
        assert cluster.out("squeue", "-h", "-o%i", *options.split()).split() == ids.split(), options


def test_squeue_formats(cluster):
    job = held(cluster, "-J", "größe\x1b", "-n", 2, "--mem=2G", "--begin=2090-01-01")
    assert field(cluster, job, "[%4j] [%.4i] [%j]") == "[größ] [   1] [größe\\x1b]"
    assert lines(cluster, "squeue", "-O", "JobID,StateCompact:.4|,tres-alloc:") == [
        "JOBID                 ST|TRES_ALLOC",
        "1                     PD|cpu=2,mem=2G,node=1,billing=2",
    ]
    env = {"SQUEUE_FORMAT": "%i %S", "SLURM_TIME_FORMAT": "%Y"}
    assert lines(cluster, "squeue", env=env) == ["JOBID START_TIME", "1 2090"]
    titles, values = lines(cluster, "squeue", "-o", "%all")
    assert dict(zip(titles.split("|"), values.split("|"), strict=True))["MIN_MEMORY"] == "2G"


def test_bad_arguments(cluster):
    for command, first in [
        ("squeue -j 9", "slurm_load_jobs error: Invalid job id specified"),
        ("squeue -j abc", "squeue: error: Invalid job id: abc"),
        ("squeue -t bogus", "squeue: error: Invalid job state specified: bogus"),
        ("squeue -M far", "squeue: error: No cluster 'far' known by database."),
        ("sacct -I 8-2", "sacct: error: '8-2' is not a number, or a range such as 2-8"),
        ("sacct -B", "sacct: error: --batch-script and --env-vars need -j"),
        ("sinfo -t bogus", 'sinfo: error: Bad state string: "bogus"'),
        ("sacct -j abc", "sacct: fatal: Bad job/step specified: abc"),
        ("sacct -o bogus", 'sacct: error: Invalid field requested: "bogus"'),
        ("sacct -s bogus", "sacct: fatal: unrecognized job state value 'bogus'"),
        ("sacct -S bogus", "Invalid time specification (pos=0): bogus"),
        ("sacct -u nobody_here", "sacct: error: Invalid user id: nobody_here"),
    ]:
        assert refusal(cluster, *command.split()) == (1, first)


def test_sinfo_merges_nodes_that_print_alike(cluster):
    assert lines(cluster, "sinfo") == [
        "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST",
        "workq*       up   infinite      4   idle node[1-4]",
    ]
    cluster.out("scontrol", "create", "partition=a_long_name", "maxtime=1-12", "state=down")
    running(cluster, "-w", "node1", "-n", 4)
    running(cluster, "-w", "node2")
    cluster.out("scontrol", "update", "node=node3", "state=drain", "reason=bad disk")
    cluster.out("scontrol", "update", "node=node4", "state=down", "reason=power")
    assert lines(cluster, "sinfo", "-h", "-p", "workq") == [
        "workq*       up   infinite      1  drain node3",
        "workq*       up   infinite      1    mix node2",
        "workq*       up   infinite      1  alloc node1",
        "workq*       up   infinite      1   down node4",
    ]
    assert lines(cluster, "sinfo", "-sh") == [
        "workq*         up   infinite          2/0/2/4 node[1-4]",
        "a_long_name  down 1-12:00:00          2/0/2/4 node[1-4]",
    ]
    for options, expected in [
        ("-o %N|%C|%c|%m", ["node[1-4]|5/3/8/16|4|8192"]),
        ("-N -n node[1,3] -t idle -o %N|%R", ["node3|workq", "node3|a_long_name"]),
        ("-R -o %E|%u|%N", [f"bad disk|{ME}|node3", f"power|{ME}|node4"]),
        ("-d -o %P|%D|%t", ["workq*|0|n/a", "a_long_name|0|n/a"]),
        ("-t drained -O statecomplete:", ["idle+drain"]),
    ]:
        assert lines(cluster, "sinfo", "-h", *options.split()) == expected, options


def test_sinfo_marks_a_node_that_does_not_respond(cluster):
    cluster.kill(cluster.agent_pid("node2"))
    dead = wait_until(lambda: lines(cluster, "sinfo", "-hd", "-o", "%N %t %E"))
    assert dead == ["node2 down* Not responding"]


def test_sacct_shows_how_each_job_ended(cluster):
    finished(cluster, "true", "-J", "completed_long", "-N", 2, "-n", 5, "-A", "proj", "--mem=500")
    finished(cluster, "exit 3")
    finished(cluster, "kill -9 $$")
    job = wrap(cluster, "trap 'exit 0' TERM; echo up; sleep 600 & wait")
    cluster.wait_file(f"slurm-{job}.out")
    cluster.out("scancel", job)
    cluster.finish(job)
    finished(cluster, "true", "-o", "missing/out")
    held(cluster)
    assert lines(cluster, "sacct", "-j", 1) == [
        "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode ",
        "------------ ---------- ---------- ---------- ---------- ---------- -------- ",
        "1            completed+      workq       proj          5  COMPLETED      0:0 ",
        "1.batch           batch                  proj          4  COMPLETED      0:0 ",
    ]
    assert lines(cluster, "sacct", "-nPXb") == [
        "1|COMPLETED|0:0",
        "2|FAILED|3:0",
        "3|FAILED|0:9",
        f"4|CANCELLED by {os.getuid()}|0:15",
        "5|FAILED|0:53",
        "6|PENDING|0:0",
    ]
    for options, expected in [
        ("-j 3.batch -b -p", ["3.batch|CANCELLED|0:9|"]),
        ("-j 1 -X -P -o reqmem,alloctres", ["1000M|billing=5,cpu=5,mem=1000M,node=2"]),
        ("-j 1 -X -P -o reqmem --units=G", ["0.98G"]),
        ("-j 2 -X -o jobid%4,state%-8", ["   2 FAILED   "]),
        ("-XP -o jobid -s F,CA -S now-1hour -E now+1", ["2", "3", "4", "5"]),
        ("-XP -o jobid -s F", []),
        ("-XP -o jobid -s PD", ["6"]),
        ("-XP -o jobid -N node2", ["1"]),
        ("-XP -o jobid -S 2020-01-01 -E 2020-01-02", []),
    ]:
        assert lines(cluster, "sacct", "-n", *options.split()) == expected, options


def test_sacct_reports_usage(cluster):
    job = finished(cluster, "head -c 100000000 /dev/zero | cksum")
    usage = cluster.out("sacct", "-nP", "-j", f"{job}.batch", "-o", "TotalCPU,MaxRSS").strip()
    cpu, memory = usage.split("|")
    assert float(cpu.partition(":")[2]) > 0
    assert int(memory.removesuffix("K")) > 0


def test_users_see_their_own_jobs_in_sacct_and_all_in_squeue(cluster, users):
    mine, theirs = (str(held(cluster, user=user)) for user in users)
    sacct = ("sacct", "-nPX", "-o", "jobid")
    assert lines(cluster, *sacct, user=users[0]) == [mine]
    assert lines(cluster, *sacct, "-a", user=users[0]) == [mine, theirs]
    assert lines(cluster, *sacct) == [mine, theirs]
    assert lines(cluster, "squeue", "-ho%i", user=users[0]) == [mine, theirs]
    assert lines(cluster, "squeue", "-ho%i", "-u", users[1], user=users[0]) == [theirs]


def test_a_pbs_job_shows_and_ends_through_the_slurm_commands(cluster):
    options = "-N pbs -l select=2:ncpus=2:mem=1gb+1:ncpus=1 -l walltime=01:00:00 -j oe"
    job = cluster.qsub("echo up; sleep 600", *options.split())
    cluster.wait_file(f"pbs.o{job}")
    assert field(cluster, job, "%j %t %C %l %m") == "pbs R 5 1:00:00 1G"
    assert show(cluster, "job", job)["StdErr"] == f"{cluster.work}/pbs.o{job}"
    cluster.out("scancel", "-n", "pbs")
    cluster.finish(job)
    assert cluster.out("sacct", "-nPX", "-o", "state").startswith("CANCELLED")
