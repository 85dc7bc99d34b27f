"""qmgr and pbsnodes."""

import json
import shutil

SITE = r"""
c q short queue_type=e, enabled=t, started=1, priority=100 # abbreviated
set queue short acl_users=ada,ops; set queue short acl_users+=bob
set queue short resources_max.walltime=3600, \
    default_chunk.mem=1GB
set queue short comment = $'it\x27s "odd";\x0a# \x5c'
delete queue workq
set server comment = 'say "hi", #1'
set node node[1-2] state=offline, comment="rack 1", resources_available.ncpus=2
"""


def test_print_server_rebuilds_the_configuration(cluster):
    cluster.out("qmgr", "-a", input=SITE.replace("\n", "\r\n"))
    text = cluster.qmgr("print server")
    assert "set queue short acl_users += bob\n" in text
    assert r"""comment = $'it\x27s "odd";\x0a# \x5c'""" in text
    assert "set node node2 state = offline\n" in text
    cluster.out("berth", "down")
    shutil.rmtree(cluster.home)
    cluster.up("--nodes", 4)
    cluster.out("qmgr", "-a", input=text)
    assert cluster.qmgr("print server") == text


def test_errors(cluster):
    for line, (status, words) in {
        "create queue workq": (177, "qmgr obj=workq svr=default: Queue already exists\n"),
        "create node node1": (218, "Node name already exists"),
        "set server schedulng=1": (4, "try scheduling"),
        "set server total_jobs=1": (155, "read only"),
        "set server log_events=511": (0, "no effect"),
        "set node node1 state=bogus": (219, "Illegal value for node state"),
        "list queue nosuch": (1, "Unknown queue"),
        "frobnicate server": (1, "Illegal operation: frobnicate"),
    }.items():
        result = cluster.run("qmgr", "-c", line)
        assert (result.returncode, words in result.stderr) == (status, True), result


def test_a_stream_goes_on_unless_told_to_stop(cluster):
    text = "set server nosuch=1\nl s default_queue\n"
    assert cluster.out("qmgr", input=text).endswith("\n    default_queue = workq\n\n")
    result = cluster.run("qmgr", "-a", input=text)
    assert (result.returncode, result.stdout) == (1, "")


def test_a_stream_creates_only_what_is_missing(cluster):
    text = "create node node1\ncreate node node2,spare[1-2]\ncreate queue workq,long\n"
    cluster.out("qmgr", "-a", input=text)
    assert {"spare1", "spare2"} < set(cluster.out("pbsnodes", "-1").split())
    assert "Queue long" in cluster.qmgr("list queue long")


def test_pbsnodes_marks_many_at_once_and_passes_over_the_unknown(cluster):
    cluster.qmgr("create node spare[1-9]")
    cluster.out("pbsnodes", "-C", "new", "spare[1-9]")
    assert cluster.out("berth", "config", "log").count("comment = new") == 1
    result = cluster.run("pbsnodes", "-o", "spare[1-4]", "lost", "spare[5-10]")
    failed = [line.split()[3] for line in result.stderr.splitlines() if line.startswith("Error")]
    assert (result.returncode, failed) == (1, ["lost", "spare10"])
    assert cluster.out("pbsnodes", "-l").count("offline") == 9


def test_users_cannot_configure(cluster, users):
    assert cluster.run("qmgr", "-c", "set server scheduling=0", user=users[0]).returncode == 159
    assert cluster.run("pbsnodes", "-o", "node1", user=users[0]).returncode == 1


def test_pbsnodes(cluster):
    cluster.out("pbsnodes", "-o", "-C", "bad disk", "node1")
    assert cluster.out("pbsnodes", "-l") == "node1                offline bad disk\n"
    number = cluster.qsub("sleep 600", "-l", "ncpus=4,mem=2gb")
    cluster.wait_state(number, "running")
    row = cluster.out("pbsnodes", "-aSj").splitlines()[4].split()
    assert row == f"node2 job-busy 1 1 0 6gb/8gb 0/4 0/0 0/0 {number}".split()
    cluster.out("pbsnodes", "-r", "node1")
    nodes = json.loads(cluster.out("pbsnodes", "-a", "-F", "json"))["nodes"]
    assert (nodes["node1"]["state"], nodes["node2"]["resources_assigned"]["ncpus"]) == ("free", 4)
    assert cluster.run("pbsnodes", "nosuch").returncode == 1
