"""Custom resources, placement and time limits, through the PBS commands."""

import json
import shutil

import pytest
from cluster import wait_until
from test_pbs_qsub import record

SITE = """
create resource ngpus type=long, flag=nh
create resource lic type=long, flag=q
create resource share type=float, flag=nh
create resource bigmem type=boolean, flag=h
create resource rack type=string, flag=h
create resource fast-tags type=string_array, flag=h
create resource secret type=float, flag=i
create resource ro type=string, flag=r
set node node[3-4] resources_available.ngpus=2, resources_available.share=1.5
set node node2 resources_available.bigmem=true, resources_available.fast-tags="a,b"
set node node1,node3 resources_available.rack=7
set node node2 resources_available.rack=8
set node node4 properties=ssd
set node node4 properties+=avx
set server resources_available.lic=2
"""


@pytest.fixture
def site(cluster):
    cluster.out("qmgr", "-a", input=SITE)
    return cluster


def sleeper(cluster, asked, *options, **how):
    return cluster.qsub("exec sleep 600", "-l", asked, *options, **how)


def hosts(cluster, number):
    cluster.wait_state(number, "running")
    return [item.partition("/")[0] for item in record(cluster, number)["exec_host"].split("+")]


def test_counted_resources_add_up_and_show(site):
    number = sleeper(site, "select=2:ncpus=2:ngpus=1:share=0.25+1:ncpus=4:ngpus=2,lic=1")
    assert sorted(set(hosts(site, number))) == ["node3", "node4"]
    job = record(site, number)
    assert {"ncpus": 8, "ngpus": 4, "share": 0.5, "lic": 1}.items() <= job["Resource_List"].items()
    assert ":ncpus=4:ngpus=2)" in job["exec_vnode"]
    node = json.loads(site.out("pbsnodes", "-F", "json", "node3"))["nodes"]["node3"]
    assert {"ngpus": 2, "share": 1.5, "rack": "7"}.items() <= node["resources_available"].items()
    assert node["resources_assigned"]["ngpus"] == 2
    assert site.out("pbsnodes", "-Sj", "node3").split()[-2] == "0/2"
    assert "resources_assigned.lic = 1\n" in site.qmgr("list server")
    result = site.run("qmgr", "-c", "delete resource ngpus")
    assert (result.returncode, "Resource busy on job" in result.stderr) == (70, True)


def test_a_pool_limits_jobs_until_it_is_unset(site):
    assert hosts(site, sleeper(site, "lic=2"))
    number = sleeper(site, "lic=1")
    assert record(site, number)["comment"].startswith("Not Running: ")
    assert "lic" in record(site, number)["comment"]
    site.qmgr("unset server resources_available.lic")
    assert hosts(site, number)


def test_only_nodes_that_have_a_resource_match(site):
    for asked, host in {
        "select=1:bigmem=True": "node2",
        "fast-tags=b": "node2",
        "nodes=1:ppn=1:bigmem": "node2",
        "nodes=1:ssd:avx:gpus=1": "node4",
    }.items():
        assert hosts(site, sleeper(site, asked)) == [host]
    number = sleeper(site, "select=1:bigmem=True:ngpus=1")
    assert record(site, number)["comment"].startswith("Can Never Run: ")


def test_refusals(site):
    for asked, (status, first) in {
        "nodes=1:nosuch": (187, "Unknown resource: nosuch"),
        "ngpu=1": (187, "Unknown resource Resource_List.ngpu"),
        "select=1:lic=1": (4, 'Resource invalid in "select" specification: lic'),
        "lic=x": (166, "Illegal attribute or resource value Resource_List.lic"),
        "select=1,ngpus=1": (5, '"-lresource=" cannot be used with "select"'),
        "select=1,place=group=lic": (166, "Illegal attribute or resource value"),
        "max_walltime=10": (166, "Illegal attribute or resource value Resource_List.max_walltime"),
    }.items():
        result = site.run("qsub", "-l", asked, input="true")
        assert (result.returncode, result.stderr.startswith(f"qsub: {first}")) == (status, True)
    for line, status in {
        "create resource ngpus type=long": 207,
        "create resource vmem type=size": 207,
        "create resource bad type=complex": 166,
        "create resource bad type=string,flag=nh": 166,
        "create resource 9bad": 3,
        "delete resource ncpus": 156,
        "list resource nosuch": 1,
        "set node node1 resources_available.nosuch=1": 187,
        "set sched policy=bogus": 166,
        "set sched preempt_order=X": 166,
        "set sched log_events=767": 0,
    }.items():
        assert site.run("qmgr", "-c", line).returncode == status, line


def test_only_managers_set_guarded_resources(site, users):
    ada = users[0]
    for name in ("secret", "ro", "soft_walltime"):
        result = site.run("qsub", "-l", f"{name}=1", input="true", user=ada)
        assert (result.returncode, f" Resource_List.{name}\n" in result.stderr) == (155, True)
    number = site.qsub("true", "-h", user=ada)
    site.out("qalter", "-l", "secret=1.5,ro=x,soft_walltime=60", number)
    site.out("qalter", "-l", "ncpus=2", number, user=ada)
    wanted = {"secret": 1.5, "ro": "x", "soft_walltime": "00:01:00", "ncpus": 2}
    assert wanted.items() <= record(site, number)["Resource_List"].items()
    assert "secret" not in site.out("qstat", "-f", number, user=ada)


def test_qalter_keeps_what_it_does_not_change(site):
    number = sleeper(site, "ngpus=1,lic=1", "-h")
    site.out("qalter", "-l", "ncpus=2", number)
    site.out("qalter", "-l", "lic=2", number)
    asked = record(site, number)["Resource_List"]
    assert (asked["select"], asked["lic"]) == ("1:ncpus=2:ngpus=1", 2)
    site.out("qalter", "-l", "select=2:ncpus=1", number)
    asked = record(site, number)["Resource_List"]
    assert ("ngpus" in asked, asked["lic"]) == (False, 2)


def test_placement(site):
    assert len(set(hosts(site, sleeper(site, "select=2:ncpus=1,place=pack")))) == 1
    assert len(set(hosts(site, sleeper(site, "select=2:ncpus=1,place=scatter")))) == 2
    grouped = sleeper(site, "select=2:ncpus=1,place=scatter:group=rack")
    assert sorted(hosts(site, grouped)) == ["node1", "node3"]
    for asked in ("select=3:ncpus=1,place=scatter:group=rack", "select=2:ncpus=3,place=pack"):
        assert record(site, sleeper(site, asked))["job_state"] == "Q"


def test_node_file_has_a_line_for_each_process(cluster):
    script = "wc -l <$PBS_NODEFILE >$PBS_O_WORKDIR/lines"
    cluster.qsub(script, "-l", "select=2:ncpus=4:mpiprocs=2")
    assert cluster.wait_file("lines") == "4\n"


def test_node_priority_and_queue(cluster):
    cluster.qmgr("create queue own queue_type=e, enabled=t, started=t")
    cluster.qmgr("set node node3 priority=10; set node node4 queue=own, priority=20")
    assert hosts(cluster, sleeper(cluster, "ncpus=1")) == ["node3"]
    assert hosts(cluster, sleeper(cluster, "ncpus=1", "-q", "own")) == ["node4"]
    assert "     queue = own\n" in cluster.out("pbsnodes", "node4")


def test_the_comment_follows_the_obstacle(node):
    assert hosts(node, sleeper(node, "ncpus=1,mem=7gb"))
    number = sleeper(node, "ncpus=1,mem=2gb")
    assert "mem" in record(node, number)["comment"]
    node.out("qalter", "-l", "ncpus=4,mem=1gb", number)
    assert "ncpus" in record(node, number)["comment"]
    node.out("qstop", "workq")
    assert "not started" in record(node, number)["comment"]


def test_estimates_and_shrinking(node):
    assert hosts(node, sleeper(node, "ncpus=3,walltime=01:00:00"))
    wide = sleeper(node, "ncpus=4,walltime=01:00:00")
    estimate = wait_until(lambda: record(node, wide).get("estimated"))
    assert estimate["exec_vnode"] == "(node1:ncpus=4)"
    lines = node.out("qstat", "-T").splitlines()
    assert (lines[2].strip(), lines[-2].split()[-1]) == ("Est", "--")
    assert estimate["start_time"].split()[3][:2] in lines[-1].split()[-1]
    elastic = sleeper(node, "min_walltime=00:10:00,max_walltime=10:00:00")
    assert hosts(node, elastic)
    asked = record(node, elastic)["Resource_List"]
    assert "00:10:00" < asked["walltime"] <= "01:00:00"
    assert (asked["min_walltime"], asked["max_walltime"]) == ("00:10:00", "10:00:00")


def test_print_server_rebuilds_resources_routes_and_the_scheduler(site):
    more = """
    create queue front queue_type=route, route_destinations="late,workq", enabled=t, started=t
    create queue late queue_type=e, resources_max.ngpus=1, acl_group_enable=t, acl_groups=bin
    set node node1 queue=late, priority=3
    set server backfill_depth=3, job_sort_formula="ncpus * 2 + ngpus"
    create sched default
    set sched policy=fcfs
    set sched default scheduling=false
    """
    site.out("qmgr", "-a", input=more)
    text = site.qmgr("print server")
    for line in (
        "set resource ngpus flag = hn",
        "set node node2 resources_available.fast-tags += b",
        "set queue front queue_type = Route",
        "set server scheduling = False",
        "set sched policy = fcfs",
    ):
        assert f"\n{line}\n" in text
    assert site.qmgr("list sched policy") == "Sched default\n    policy = fcfs\n\n"
    assert site.qmgr("list resource lic") == "Resource lic\n    type = long\n    flag = q\n\n"
    site.out("berth", "down")
    shutil.rmtree(site.home)
    site.up("--nodes", 4)
    site.out("qmgr", "-a", input=text)
    assert site.qmgr("print server") == text
    site.qmgr("unset resource ro flag; delete resource lic")
    assert "lic" not in site.qmgr("print resource") + site.qmgr("list server")
