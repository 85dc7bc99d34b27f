"""qstat, and the commands that change jobs."""

import json

from cluster import wait_until
from test_pbs_qsub import record

SLEEPER = "echo up >$PBS_O_WORKDIR/up; exec sleep 600"


def start(cluster, *options, **how):
    number = cluster.qsub(SLEEPER, "-S", "/bin/sh", *options, **how)
    cluster.wait_file("up")
    return number


def test_listings(cluster):
    number = start(cluster, "-N", "a_long_job_name_to_cut", "-l", "nodes=2:ppn=4,walltime=3600")
    row = cluster.out("qstat").splitlines()[2].split()
    assert row[0].startswith(f"{number}.")
    assert (row[1], row[4], row[5]) == ("a_long_job_name*", "R", "workq")
    assert cluster.out("qstat", "-n").endswith("\n   node1/0*4+node2/0*4\n")
    assert max(map(len, cluster.out("qstat", "-f").splitlines())) <= 79
    assert "|job_state=R|" in cluster.out("qstat", "-f", "-F", "dsv")
    slots = ",".join(f"{row[0]}/{slot}" for slot in range(4))
    assert f"|jobs={slots}|" in cluster.out("pbsnodes", "-F", "dsv", "node1")
    assert cluster.out("qstat", "-Q").splitlines()[2].startswith("workq                0     1 yes")
    assert cluster.out("qstat", "-q").splitlines()[5].split()[-5:] == ["1", "0", "--", "E", "R"]
    assert "Running:1" in cluster.out("qstat", "-Bf")


def test_wide_columns_sizes_and_the_order_of_fields(cluster):
    number = start(cluster, "-l", "mem=1536mb")
    titles, rule, row = cluster.out("qstat", "-aw").splitlines()[3:]
    assert [len(word) for word in rule.split()] == [30, 15, 15, 15, 8, 4, 5, 6, 5, 1, 5]
    assert (titles.index(" S "), len(row)) == (row.index(" R "), len(rule))
    assert [cluster.out("qstat", unit).split()[-4] for unit in ("-G", "-M")] == ["2gb", "192mw"]
    job = record(cluster, number)
    order = ["Resource_List", "substate", "Variable_List", "comment", "Submit_arguments", "project"]
    assert [name for name in job if name in order] == order
    assert job["Variable_List"]["PBS_O_QUEUE"] == "workq"


def test_finished_and_unknown_ids(cluster):
    number = cluster.qsub("exit 3")
    cluster.finish(number)
    assert cluster.run("qstat", number).returncode == 35
    assert record(cluster, number)["Exit_status"] == 3
    assert cluster.run("qdel", number).returncode == 35
    cluster.out("qdel", "-x", number)
    result = cluster.run("qstat", "-x", number)
    assert (result.returncode, result.stderr.count("\n")) == (153, 1)


def test_no_empty_list_without_a_server(stopped):
    for command in (("qstat", "-f", "-F", "json"), ("pbsnodes", "-a"), ("qmgr",)):
        result = stopped.run(*command, input="print server\n")
        assert result.returncode != 0
        assert result.stdout == ""


def test_qdel_takes_only_this_cluster_s_jobs(cluster):
    number = start(cluster)
    assert cluster.run("qdel", f"{number}.elsewhere").returncode == 153
    assert record(cluster, number)["job_state"] == "R"
    assert cluster.run("qdel", 9999, number, number).returncode == 153
    cluster.finish(number)
    assert record(cluster, number)["Exit_status"] == 271


def test_qalter_qrerun_and_qsig(cluster):
    number = start(cluster, "-l", "walltime=600")
    assert cluster.run("qalter", "-l", "select=2", number).returncode == 167
    cluster.out("qalter", "-l", "walltime=300", "-h", "u", number)
    cluster.out("qrerun", number)
    wait_until(lambda: record(cluster, number)["job_state"] == "H")
    cluster.out("qalter", "-l", "select=2:ncpus=2", number)
    (cluster.work / "up").unlink()
    cluster.out("qrls", number)
    cluster.wait_file("up")
    assert cluster.run("qsig", "-s", "NOSUCH", number).returncode == 165
    cluster.out("qsig", "-s", "9", number)
    cluster.finish(number)
    job = record(cluster, number)
    assert (job["Exit_status"], job["run_count"], job["Resource_List"]["ncpus"]) == (265, 2, 4)


def test_other_users_neither_change_nor_see_into_a_job(cluster, users):
    ada, bob = users
    number = cluster.qsub("true", "-h", "-v", "WORD=hush", user=ada)
    for command in (["qdel"], ["qhold"], ["qrls"], ["qsig"], ["qrerun"], ["qalter", "-N", "x"]):
        assert cluster.run(*command, number, user=bob).returncode == 159
    assert cluster.run("qhold", "-h", "s", number, user=ada).returncode == 159
    assert "hush" in cluster.out("qstat", "-fw", user=ada)
    assert "hush" not in cluster.out("qstat", "-fw", user=bob)


def test_jobs_from_sbatch(cluster):
    number = cluster.sbatch("true", "--hold", "-J", "two words", "-N", 2, "-n", 4)
    assert cluster.out("qstat", number).splitlines()[2].split()[4] == "H"
    assert record(cluster, number)["Resource_List"]["nodect"] == 2
    cluster.out("qdel", number)
    assert cluster.finish(number)["run"]["outcome"] == "cancelled"


def test_json_has_each_job_once_and_is_closed_only_if_whole(node):
    first, second = (node.qsub("true", "-h") for _ in range(2))
    text = node.out("qstat", "-f", "-F", "json", second, "workq")
    assert [int(name.split(".")[0]) for name in json.loads(text)["Jobs"]] == [second, first]
    assert text == json.dumps(json.loads(text), indent=2) + "\n"
    assert "Jobs" not in json.loads(node.out("qstat", "-f", "-F", "json", "-u", "nobody"))
    cut = node.run("qstat", "-f", "-F", "json", first, "@elsewhere")
    assert cut.returncode != 0 and not cut.stdout.endswith("\n}\n")
