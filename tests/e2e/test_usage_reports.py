"""sshare, sprio, sreport and berth usage."""

import csv
import json

import pytest
from cluster import wait_until

PERIOD = "start=now-2hours", "end=now+1hour"


@pytest.fixture
def me(node):
    """The tester, who has used p1 and not p2."""
    user = node.out("id", "-un").strip()
    node.out(
        "sacctmgr",
        "-i",
        input=f"""add account org
        add account p1,p2 parent=org
        add qos high priority=10
        add user {user} account=p1,p2 qos=normal,high""",
    )
    node.qmgr("set queue workq billing_weights = 'ncpus=1,mem=1gb'")
    node.finish(node.sbatch("sleep 1", "-A", "p1", "-n", 2, "--mem=3G"))
    return user


def usage(cluster, *options, **how):
    return json.loads(cluster.out("berth", "usage", "--json", *options, **how))["usage"]


def test_usage_in_every_form(node, me):
    (row,) = usage(node)
    elapsed = int(node.out("sacct", "-XnP", "-o", "ElapsedRaw"))
    assert node.out("sacct", "-XnP", "-o", "AllocTRES").startswith("billing=5,cpu=2,")
    assert row == {
        "account": "p1",
        "user": me,
        "runs": 1,
        "cpu_seconds": 2 * elapsed,
        "mem_mb_seconds": 3072 * elapsed,
        "node_seconds": elapsed,
        "billing_seconds": 5 * elapsed,
    }
    lines = node.out("berth", "usage", "--csv").splitlines()
    assert list(csv.DictReader(lines)) == [{key: str(value) for key, value in row.items()}]
    assert node.out("berth", "usage", "--by", "qos,year").split()[:4] == [
        "YEAR",
        "QOS",
        "RUNS",
        "CPU-HOURS",
    ]
    assert usage(node, "-A", "org") == [row]
    assert usage(node, "-A", "p2") == usage(node, "--until", "2020-01-01") == []
    assert node.run("berth", "usage", "--since", "2030-02-31").returncode == 2

    def report(*words):
        return node.out("sreport", "-nP", "-t", "seconds", *words, *PERIOD).splitlines()

    cpu = 2 * elapsed
    assert report("cluster", "AccountUtilizationByUser", "tree", "format=account,login,used") == [
        f"root||{cpu}",
        f" org||{cpu}",
        f"  p1||{cpu}",
        f"   p1|{me}|{cpu}",
    ]
    assert report("-T", "billing", "user", "top", "format=login,tresname,used") == [
        f"{me}|billing|{5 * elapsed}"
    ]
    allocated, _, _, idle, _, whole = map(int, report("cluster", "util")[0].split("|")[1:])
    assert (allocated, allocated + idle) == (cpu, whole)

    node.out("qdel", "-x", 1)
    node.kill(node.server_pid())
    node.up()
    assert usage(node) == [row]


def test_usage_lowers_priority(node, me):
    def shares():
        lines = node.out("sshare", "-nPU", "-o", "account,rawusage,fairshare").splitlines()
        return {line.split("|")[0]: tuple(map(float, line.split("|")[1:])) for line in lines}

    wait_until(lambda: shares()["p1"][0] > 0, "usage to show")
    assert shares()["p1"][1] < shares()["p2"][1]
    node.qmgr("set server scheduling = False")
    choices = ("-A", "p1"), ("-A", "p2"), ("-A", "p1", "-q", "high")
    used, unused, urgent = (node.sbatch("true", *options) for options in choices)
    order = node.out("sprio", "-h", "-S", "-Y", "-o", "%i").split()
    assert order == [str(job) for job in (urgent, unused, used)]
    assert node.out("sprio", "-h", "-j", urgent, "-o", "%Q %q") == "100000 1.0000000\n"
    assert node.out("sprio", "-hw", "-o", "%i %F %Q") == "Weights 10000 100000\n"
    node.out("sacctmgr", "-i", "modify", "account", "p1", "set", "RawUsage=0")
    assert shares()["p1"][0] == 0


def test_usage_can_be_private(node, me, users):
    assert usage(node, user=users[0])
    node.qmgr("set server query_other_jobs = False")
    assert usage(node, user=users[0]) == []
    assert f"|{me}" not in node.out("sshare", "-anP", user=users[0])
    assert node.run("tracejob", 1, user=users[0]).returncode == 1


def test_a_label_cannot_be_a_formula_in_csv(node):
    node.finish(node.qsub("true", "-A", '=1+2,"x"'))
    (row,) = csv.DictReader(node.out("berth", "usage", "--csv").splitlines())
    assert row["account"] == '\'=1+2,"x"'
