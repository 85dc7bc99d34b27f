"""What scripts read from the Slurm commands besides their usual tables."""

import json
from datetime import UTC, datetime, timedelta

from slurm import field, finished, held, lines, refusal, running, wrap


def rows(cluster, *options):
    return lines(cluster, "sacct", "-nPX", *options)


def test_json_and_the_clusters_name(cluster):
    cluster.qmgr("set server cluster_name=orca")
    failed = finished(cluster, "srun true; exit 3", "-n", 2, "--mem=1G", "-J", 'a"b')
    job = running(cluster, "-N", 2, "-t", "2-0")
    array = held(cluster, "-a", "1-3")

    jobs = {each["job_id"]: each for each in json.loads(cluster.out("squeue", "--json"))["jobs"]}
    assert (jobs[failed]["name"], jobs[failed]["exit_code"]) == ('a"b', 3 << 8)
    assert (jobs[job]["job_state"], jobs[job]["time_limit"]) == ("RUNNING", 2880)
    assert jobs[job]["job_resources"]["allocated_hosts"] == 2
    assert (jobs[array]["array_task_string"], jobs[array]["array_task_id"]) == ("1-3", None)
    assert json.loads(cluster.out("squeue", "--json", "-n", "none"))["jobs"] == []

    (record,) = json.loads(cluster.out("sacct", "--json", "-j", failed))["jobs"]
    assert record["exit_code"] == {"status": "ERROR", "return_code": 3}
    assert [step["step"]["id"] for step in record["steps"]] == ["batch", 0]
    assert {"type": "mem", "name": None, "id": 2, "count": 1024} in record["tres"]["allocated"]
    assert record["cluster"] == "orca"

    cluster.out("scontrol", "update", "node=node4", "state=drain", "reason=fan")
    (node,) = json.loads(cluster.out("sinfo", "--json", "-t", "drain"))["nodes"]
    assert (node["name"], node["state"], node["state_flags"]) == ("node4", "idle", ["DRAIN"])
    assert lines(cluster, "sinfo", "-ht", "idle&~drain", "-o", "%N") == ["node3"]
    (partition,) = json.loads(cluster.out("scontrol", "--json", "show", "part"))["partitions"]
    assert (partition["flags"], partition["total_cpus"]) == (["default"], 16)
    for command in ["scontrol", "ping"], ["sacct", "-Bj", job]:
        result = cluster.run(*command, "--json")
        assert (result.returncode, result.stdout) == (1, "") and "--json" in result.stderr

    assert lines(cluster, "squeue", "-M", "orca", "-j", job, "-O", "cluster:") == [
        "CLUSTER: orca",
        "CLUSTER",
        "orca",
    ]
    assert refusal(cluster, "sinfo", env={"SLURM_CLUSTERS": "cluster"})[0] == 1
    assert lines(cluster, "sacctmgr", "-nP", "show", "cluster", "orca", "format=cluster") == [
        "orca"
    ]
    assert "ClusterName             = orca" in lines(cluster, "sacctmgr", "show", "config")

    assert field(cluster, job, "%.9l") == "2-00:00:00"
    env = {"SQUEUE_FORMAT2": "jobid:", "SQUEUE_ARRAY": "false"}
    assert lines(cluster, "squeue", "-h", "-S", "jobid", env=env) == [str(job), str(array)]
    assert "RUNNING" in cluster.out("squeue", "-l", env=env)
    assert lines(cluster, "squeue", "-h", "--notme") == []
    assert lines(cluster, "squeue", "-hr", "-j", array, "-S", "-i", "-o", "%K") == ["3", "2", "1"]

    counts = dict(line.split(":") for line in lines(cluster, "sdiag") if line.startswith("Jobs"))
    assert [int(counts[f"Jobs {what}"]) for what in ("started", "completed", "running")] == [
        2,
        1,
        1,
    ]


def test_history_by_size_and_by_what_was_asked(cluster):
    cluster.out("scontrol", "update", "node=ALL", "features=fast,ib")
    cluster.out("sacctmgr", "-i", "add", "account", "org")
    cluster.out("sacctmgr", "-i", "add", "account", "lab", "parent=org")
    cluster.out("sacctmgr", "-i", "add", "user", cluster.out("id", "-un").strip(), "account=lab")
    small = finished(cluster, "echo mark", "-t", 5, "-A", "lab", "--wckey=k", env={"MINE": "1"})
    wide = finished(cluster, "false", "-N", 2, "-n", 6, "-t", 60, "-C", "fast&ib", "-A", "lab")
    waiting = wrap(cluster, "true", "-H", "-a", "1-2")

    for options, expected in [
        ("-I 2-8", wide),
        ("-i 2", wide),
        ("-k 5", small),
        ("-k 6 -K 1:00:00", wide),
        ("-C ib,fast", wide),
        ("-R JobHeldUser", waiting),
    ]:
        assert rows(cluster, "-o", "jobidraw", *options.split()) == [str(expected)], options
    assert rows(cluster, "-g", 54321) == []
    assert rows(cluster, "--array", "-j", waiting, "-o", "jobid") == [
        f"{waiting}_1",
        f"{waiting}_2",
    ]
    assert "echo mark" in lines(cluster, "sacct", "-B", "-j", small)
    assert "MINE=1" in lines(cluster, "sacct", "--env-vars", "-j", small)
    assert lines(cluster, "sacct", "-lP", "-j", small)[0].split("|")[23:25] == ["State", "ExitCode"]

    job = running(cluster, "-A", "lab")
    period = ("-S", "2090-01-01", "-E", "2090-01-02")
    assert rows(cluster, "-T", *period, "-j", job, "-o", "start") == ["2090-01-01T00:00:00"]

    def sizes(report, *words):
        period = ("start=now-1hour", "end=now+1hour", "PrintJobCount", "grouping=4")
        return lines(cluster, "sreport", "-nP", "job", report, *period, *words)

    assert sizes("sizesbyaccount") == ["cluster|root|2|1|100.00%"]
    assert sizes("sizesbyaccount", "acctasparent") == ["cluster|org|2|1|100.00%"]
    assert sizes("sizesbyaccount", "flatview") == ["cluster|lab|2|1|100.00%"]
    assert sizes("sizesbywckey") == ["cluster||1|1|66.67%", "cluster|k|1|0|33.33%"]
    assert refusal(cluster, "sreport", "user", "top", "flatview")[0] == 1

    words = ("-nP", "show", "trans", "accounts=org", "format=action,where")
    assert lines(cluster, "sacctmgr", *words) == ["Add Accounts|org"]


def test_arrays_keep_their_place_among_other_jobs(node):
    before, array, after = held(node), held(node, "-a", "1-2"), held(node)
    assert rows(node, "-o", "jobid") == [str(before), f"{array}_[1-2]", str(after)]
    told = node.run("scancel", "-v", "--me").stderr.splitlines()
    assert [int(line.split()[-1]) for line in told] == [before, array, after]


def test_yesterday_starts_at_midnight_when_the_clocks_change(node):
    """In this zone it is about noon, and the clocks went forward early yesterday."""
    now = datetime.now(UTC)
    day = (now - timedelta(days=1)).timetuple().tm_yday - 1
    zone = f"AAA{now.hour - 12}BBB,{day}/2,{(day + 100) % 365}/2"
    heading = lines(node, "sreport", "cluster", "utilization", env={"TZ": zone})[1]
    assert heading.split()[2].endswith("T00:00:00")


def test_long_listings_keep_their_order_and_their_steps(node):
    """Jobs are printed some hundreds at a time, and arrays arrive apart from the rest."""
    first = finished(node, "srun true")
    array = held(node, "--array=1-600")
    last = held(node, "--nice=5")
    urgent = held(node, "--nice=-5")
    jobs = json.loads(node.out("squeue", "--json", "-r", "-t", "PD", "-S", "y"))["jobs"]
    assert [job["job_id"] for job in jobs] == [urgent, *[array] * 600, last]
    jobs = json.loads(node.out("sacct", "--json"))["jobs"]
    assert [(job["job_id"], len(job["steps"])) for job in jobs] == [
        (first, 2),
        (array, 0),
        (last, 0),
        (urgent, 0),
    ]
    shown = [line.split()[0] for line in lines(node, "scontrol", "-o", "show", "job")]
    assert shown == [f"JobId={job}" for job in (first, array, last, urgent)]
