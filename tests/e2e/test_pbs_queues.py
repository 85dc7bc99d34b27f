"""Queues, and the commands that find and reorder jobs."""

import getpass

from test_pbs_arrays import SLEEP, await_letters, states, submit
from test_pbs_qsub import record
from test_pbs_resources import hosts, sleeper


def selected(cluster, *options):
    return [line.partition(".")[0] for line in cluster.out("qselect", *options).splitlines()]


def test_routing(node):
    node.qmgr("create queue short queue_type=e, enabled=t, resources_max.walltime=60")
    node.qmgr("create queue front queue_type=r, enabled=t, started=t, route_destinations=short")
    assert record(node, sleeper(node, "walltime=30", "-q", "front"))["queue"] == "short"
    result = node.run("qsub", "-q", "front", "-l", "walltime=90", input="true")
    assert result.stderr.startswith("qsub: Job rejected by all possible destinations\n")
    node.qmgr("set queue front route_destinations+=workq")
    assert record(node, sleeper(node, "walltime=90", "-q", "front"))["queue"] == "workq"
    assert node.out("qstat", "-Q", "front").endswith(" Rou*\n")


def routed(cluster, *options):
    return record(cluster, cluster.qsub("true", "-h", "-q", "front", *options))["queue"]


def route_through(cluster, bounds):
    cluster.qmgr(f"create queue picky queue_type=e, enabled=t, {bounds}")
    cluster.qmgr("create queue front queue_type=r, enabled=t, started=t, route_destinations=picky")
    cluster.qmgr("set queue front route_destinations+=workq")


def refusal(cluster, queue, request):
    result = cluster.run("qsub", "-q", queue, "-l", request, input="true")
    assert result.returncode != 0
    return result.stderr


def test_none_of_a_resource_is_below_its_minimum(node):
    node.qmgr("create resource cards type=long, flag=nh")
    route_through(node, "resources_min.cards=1")
    assert routed(node, "-l", "select=1:cards=1") == "picky"
    assert routed(node, "-l", "select=1:cards=0") == "workq"
    assert routed(node) == "workq"
    assert "no less than 1" in refusal(node, "picky", "cards=0")
    node.qmgr("set queue picky resources_default.cards=0")
    assert routed(node) == "workq"
    node.qmgr("set queue picky resources_default.cards=1")
    assert routed(node) == "picky"


def test_a_destination_s_default_can_meet_the_server_s_minimum(node):
    route_through(node, "resources_default.mem=2mb")
    node.qmgr("set server resources_min.mem=1mb")
    node.qmgr("set queue front resources_min.ncpus=1")
    assert routed(node) == "picky"
    assert "no less than 1mb" in refusal(node, "workq", "ncpus=1")


def test_bounds_on_strings_and_booleans(node):
    node.qmgr("create resource rack type=string, flag=h")
    node.qmgr("create resource ssd type=boolean, flag=h")
    route_through(node, "resources_max.rack=b, resources_max.ssd=false")
    assert routed(node) == "picky"
    assert routed(node, "-l", "select=1:rack=b:ssd=false") == "picky"
    assert routed(node, "-l", "select=1:rack=b+1:rack=a") == "workq"
    assert "allows only False" in refusal(node, "picky", "select=1:ssd=true")
    node.qmgr("set queue picky resources_min.rack=b")
    assert routed(node, "-l", "rack=b") == "picky"
    assert "only jobs with rack=b" in refusal(node, "picky", "ncpus=1")


def test_a_job_may_not_shrink_below_the_minimum(node):
    route_through(node, "resources_min.walltime=30:00")
    assert "min_walltime=" in refusal(node, "picky", "min_walltime=1:00,max_walltime=1:00:00")
    assert routed(node, "-l", "min_walltime=30:00,max_walltime=1:00:00") == "picky"
    assert routed(node) == "picky"


def test_place_takes_no_default(node):
    result = node.run("qmgr", "-c", "set queue workq resources_default.place=scatter")
    assert result.returncode != 0
    assert "only a job can give it" in result.stderr


def test_squeue_counts_the_nodes_of_the_estimate(cluster):
    assert hosts(cluster, sleeper(cluster, "select=4:ncpus=4,walltime=600"))
    sleeper(cluster, "select=4:ncpus=4,walltime=600")
    cluster.out("sbatch", "-n", 16, "-t", 10, "--wrap", "true")
    rows = cluster.out("squeue", "-h", "--start", "-o", "%D %Y").splitlines()
    assert rows == ["4 node[1-4]"] * 2


def test_access_lists(node, users):
    ada, bob = users
    node.qmgr(f"set queue workq acl_group_enable=true, acl_groups={ada}")
    assert node.run("qsub", "-h", input="true", user=ada).returncode == 0
    assert node.run("qsub", "-h", input="true", user=bob).returncode == 159
    for command in (("qstop", "workq"), ("qdisable", "workq")):
        assert node.run(*command, user=ada).returncode == 159


def test_switches(node):
    node.out("qdisable", "workq")
    assert node.run("qsub", input="true").stderr.startswith("qsub: Queue is not enabled")
    node.out("qenable", "@default")
    node.out("qstop", "workq@default")
    number = sleeper(node, "ncpus=1")
    assert record(node, number)["job_state"] == "Q"
    assert node.run("qstart", "nosuch", "workq").returncode == 170
    assert hosts(node, number)


def test_qorder_and_qmove(node):
    node.qmgr("create queue other queue_type=e, enabled=t")
    first, second = (sleeper(node, "ncpus=4", "-q", "other") for _ in range(2))
    node.out("qorder", first, second)
    assert list(states(node)) == [str(second), str(first)]
    node.out("qstart", "other")
    assert hosts(node, second)
    result = node.run("qorder", first, second)
    assert (result.returncode, f" or {second}." in result.stderr) == (168, True)
    assert node.run("qmove", "workq", second).returncode == 168
    assert node.run("qmove", "nosuch", first).returncode == 170
    node.out("qmove", "workq", first)
    assert record(node, first)["queue"] == "workq"


def test_job_sort_formula(node):
    node.qmgr("set server scheduling=false, job_sort_formula=ncpus")
    small, large = sleeper(node, "ncpus=1"), sleeper(node, "ncpus=4")
    node.qmgr("set server scheduling=true")
    assert hosts(node, large)
    assert record(node, small)["job_state"] == "Q"


def test_qselect(node):
    done = str(node.qsub("true", "-N", "done"))
    node.finish(done)
    running = str(sleeper(node, "ncpus=2,mem=1gb,walltime=600", "-p", 5, "-A", "acct"))
    assert hosts(node, running)
    array = submit(node, "-h", "-J", "1-2", "-N", "arr", *SLEEP)
    for options, wanted in {
        "": [running, f"{array}[]"],
        "-s QH": [f"{array}[]"],
        "-h u -T": [f"{array}[1]", f"{array}[2]"],
        "-J": [f"{array}[]"],
        "-l ncpus.gt.1,mem.le.1024mb,walltime.eq.10:00": [running],
        "-l mem.gt.1gb": [],
        "-p .ge.5 -A acct -q workq -r y": [running],
        "-t s.gt.200001010000": [running],
        "-u nobody": [],
        f"-H -u nobody,{getpass.getuser()}": [done],
        f"-H -u nobody,unknown,{getpass.getuser()}": [done],
        "-x -N done": [done],
        "-H": [done],
    }.items():
        assert selected(node, *options.split()) == wanted, options
    for options, status in {"-s Z": 2, "-q nosuch": 170, "-l ncpus": 2, "-l no.eq.1": 187}.items():
        assert node.run("qselect", *options.split()).returncode == status, options


def test_qrun(cluster):
    cluster.out("qstop", "workq")
    plain, sized, bare = (sleeper(cluster, "select=2:ncpus=1:mem=1gb") for _ in range(3))
    cluster.out("qrun", plain)
    assert hosts(cluster, plain)
    assert cluster.run("qrun", plain).returncode == 2
    assert "Unknown node" in cluster.run("qrun", "-H", "(nosuch:ncpus=2)", sized).stderr
    cluster.out("qrun", "-H", "(node3:ncpus=2)+(node4:ncpus=2)", sized)
    assert record(cluster, sized)["exec_vnode"] == "(node3:ncpus=2)+(node4:ncpus=2)"
    assert cluster.run("qrun", "-H", "node1+node2+node3", bare).returncode == 2
    cluster.out("qrun", "-H", "node2+node4", bare)
    assert hosts(cluster, bare) == ["node2", "node4"]
    assert record(cluster, bare)["Resource_List"]["mem"] == "2gb"
    result = cluster.run("qrun", sleeper(cluster, "select=1:ncpus=64"))
    assert (result.returncode, "ncpus" in result.stderr) == (2, True)


def test_qrun_ignores_an_array_s_cap_and_is_for_operators(node, users):
    n = submit(node, "-J", "1-3%1", *SLEEP)
    assert "Invalid request" in node.run("qrun", f"{n}[]").stderr
    mine = node.qsub("true", "-h", user=users[0])
    assert "Unauthorized" in node.run("qrun", mine, user=users[0]).stderr
    node.out("qrun", f"{n}[3]")
    await_letters(node, n, "BRQR")
