"""This version takes over the clusters that earlier ones left: see tests/fixtures/make.py."""

import contextlib
import json
import shutil

import postgres
import pytest
from cluster import REPO

FIXTURES = sorted(path.parent for path in (REPO / "tests/fixtures").glob("*/contents"))


def jobs_by_name(cluster):
    ever = "-S", "1970-01-02", "-E", "2899-01-01"
    listed = cluster.out("sacct", "-aXnP", *ever, "-o", "jobname,jobidraw").split()
    return {name: number for name, number in (line.split("|") for line in listed)}


def check_cluster(cluster):
    jobs = jobs_by_name(cluster)
    outcomes = {"done": "completed", "failed": "failed", "cancelled": "cancelled"}
    assert {name: cluster.job(jobs[name])["run"]["outcome"] for name in outcomes} == outcomes
    waiting = cluster.out("squeue", "-h", "-t", "PD", "-o", "%j").split()
    assert sorted(waiting) == ["array", "dependent", "held", "queued", "waiting"]
    assert cluster.out("berth", "value", jobs["held"], "notes").count("a long value") == 10000
    assert cluster.out("scontrol", "write", "batch_script", jobs["held"], "-") == "echo held\n"
    settings = cluster.out("qmgr", "-c", "print account optics") + cluster.qmgr("print qos high")
    assert "physics" in settings and "low" in settings
    assert "pbs.event()" in cluster.qmgr("export hook check application/x-python default")
    assert cluster.out("scontrol", "show", "reservation").count("StartTime=2899") == 2
    assert "a broken fan" in cluster.out("pbsnodes", "node2")
    return jobs


def take_over(cluster, fixture):
    shutil.copytree(fixture / "nodes", cluster.home / "nodes")
    cluster.up()
    jobs = check_cluster(cluster)
    assert cluster.finish(jobs["ended-unseen"])["run"]["exit_code"] == 7
    for name in "running", "suspended", "ending":
        cluster.finish(jobs[name])
    assert cluster.sbatch(":") > max(map(int, jobs.values()))


@pytest.fixture
def database():
    if not postgres.programs():
        pytest.skip("PostgreSQL is not installed")
    with contextlib.closing(postgres.Postgres()) as server:
        server.start()
        yield server


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_crashed_cluster_is_taken_over(stopped, fixture):
    shutil.copytree(fixture / "store", stopped.home / "store")
    take_over(stopped, fixture)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_cluster_in_postgres_is_taken_over(database, stopped, fixture):
    store = database.new_database()
    dump = shutil.copy(fixture / "postgres.sql", database.folder)
    database.tool("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-f", dump, store)
    (stopped.home / "store").mkdir(parents=True)
    (stopped.home / "store/location").write_text(store)
    take_over(stopped, fixture)
    assert not (stopped.home / "store/berth.db").exists()


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_backup_is_restored(stopped, fixture):
    restored = json.loads(stopped.out("berth", "restore", "--json", fixture / "backup"))
    assert restored["finished_jobs"] >= 5
    stopped.up("--nodes", 2)
    check_cluster(stopped)
