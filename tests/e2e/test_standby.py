"""Losing the leader or the database. The tests share a site, and each leaves it whole."""

import signal
from pathlib import Path

import postgres
import pytest
from cluster import PATIENCE, wait_until
from standby_site import USER, open_site, submit_large_value

LEASE = "--lease", 2


@pytest.fixture(scope="module")
def site(programs):
    with open_site(programs) as site:
        site.sql(f"ALTER DATABASE {site.database.name} SET idle_session_timeout = '300ms'")
        for host in site.a, site.b:
            site.serve(host, "--store", site.store, *LEASE)
        site.join(site.b)
        site.a.qmgr("create resource notes type=string")
        yield site


@pytest.fixture(autouse=True)
def long_job(site, request):
    """Runs all through each test, and must notice nothing."""
    job = site.start_long_job(site.n1, request.node.name)
    yield job
    site.release(request.node.name)
    site.check_each_ran_once(site.n1)


def epoch_of_node(site):
    return int((site.n1.home / "nodes/n1/epoch").read_text())


def accounting(host):
    return "".join(path.read_text() for path in sorted((host.home / "accounting").glob("2*")))


def test_the_standby_takes_over_from_a_killed_leader(site):
    leader, standby = site.roles()
    epoch = epoch_of_node(site)
    wait = "until [ -e step.go ]; do sleep 0.1; done"
    script = f"echo $SLURM_JOB_ID >> ran; echo $SLURM_JOB_ID; {wait}; echo still here"
    with standby.start("srun", "sh", "-c", script, user=USER) as step:
        site.acknowledged.append(int(step.stdout.readline()))
        try:
            with site.submitting(standby), site.submitting(site.n1):
                site.servers[leader].kill()
                site.servers[leader].wait()
        finally:
            site.release("step")
        assert step.communicate(timeout=PATIENCE)[0] == "still here\n" and step.returncode == 0
    wait_until(lambda: epoch_of_node(site) > epoch)
    site.serve(leader, *LEASE)  # its home remembers the store
    site.submit(leader)
    assert site.roles() == (standby, leader)
    assert f"is up on {standby.name}," in leader.out("berth", "status")


def test_values_hooks_and_accounting_outlive_the_leader(site):
    leader, standby = site.roles()
    (leader.work / "hook.py").write_text(
        "import pbs\ne = pbs.event()\ne.reject('%d' % len(e.job_o.Resource_List['notes']))\n"
    )
    leader.qmgr("create hook measure event=modifyjob")
    leader.qmgr("import hook measure application/x-python default hook.py")
    job, value = submit_large_value(site, leader)
    site.servers[leader].kill()
    site.servers[leader].wait()
    assert str(len(value)) in standby.run("qalter", "-N", "x", job, user=USER).stderr
    assert standby.out("berth", "value", job, "notes") == value
    standby.qmgr("delete hook measure")
    standby.out("qrls", job, user=USER)
    standby.finish(job)
    assert accounting(standby).startswith(accounting(leader))
    assert accounting(standby).count(f";Q;{job}.") == accounting(standby).count(f";E;{job}.") == 1
    site.serve(leader, *LEASE)
    wait_until(lambda: accounting(leader) == accounting(standby), "the standby's accounting log")


def test_a_stopped_leader_comes_back_as_a_standby(site):
    leader, standby = site.roles()
    with site.submitting(standby), site.submitting(leader):
        site.servers[leader].send_signal(signal.SIGSTOP)
        standby.finish(site.submit(standby))
        site.servers[leader].send_signal(signal.SIGCONT)
    assert site.roles() == (standby, leader)


def test_a_leader_that_is_cut_off_from_the_database_gives_way(site):
    leader, standby = site.roles()
    with site.submitting(site.n1):
        site.net.cut(leader, site.db)
        try:
            standby.finish(site.submit(standby))
            assert site.sql("SELECT host FROM berth.lease") == standby.name
            refused = leader.run("sbatch", "--wrap", ":", env={"BERTH_RETRY_SECONDS": "0"})
            assert refused.returncode and "database is away" in refused.stderr
        finally:
            site.net.heal()
    site.submit(leader)
    assert site.roles() == (standby, leader)


def test_a_standby_that_is_cut_off_from_the_database_still_relays(site):
    _, standby = site.roles()
    complaints = standby.log("server").count("database is away")
    site.net.cut(standby, site.db)
    try:
        wait_until(lambda: standby.log("server").count("database is away") > complaints)
        standby.finish(site.submit(standby))
    finally:
        site.net.heal()


def test_a_commit_whose_answer_is_lost_counts_once(site):
    leader, standby = site.roles()
    before = int(site.sql("SELECT count(*) FROM berth.receipts"))
    # The database hears the leader, but what it sends back is dropped.
    site.net.drop(leader, [site.db], "tcp flags & psh != 0")
    try:
        site.submit(site.n1)
    finally:
        site.net.heal()
    assert int(site.sql("SELECT count(*) FROM berth.receipts")) == before + 1
    assert site.roles() == (standby, leader)


def test_a_commit_that_no_replica_has_confirmed_is_not_acknowledged(site):
    def await_replicas(names):
        site.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
        site.sql("SELECT pg_reload_conf()")

    def complaints():
        site.sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
        return "replica has not confirmed" in site.a.log("server") + site.b.log("server")

    with site.submitting(site.n1):
        await_replicas("absent")
        try:
            wait_until(complaints, "the leader to doubt its commit")
        finally:
            await_replicas("")


def test_changes_are_refused_while_the_database_is_away(site):
    leader, standby = site.roles()
    ends_meanwhile = site.start_long_job(leader, "meanwhile")
    with site.submitting(site.n1):
        site.database.stop(signal.SIGQUIT)
        try:
            for host in leader, standby, site.n1:
                quick = {"env": {"BERTH_RETRY_SECONDS": "0"}, "user": USER}
                wait_until(lambda: "database is away" in host.run("qstat", **quick).stderr)  # noqa: B023
                refused = host.run("qsub", input=":", **quick)
                assert refused.returncode and "database is away" in refused.stderr
                assert "not submitted" in refused.stderr
            site.release("meanwhile")
        finally:
            site.start_database()
    site.n1.finish(ends_meanwhile)


def test_queries_are_answered_while_the_disk_of_the_database_is_full(site):
    leader, standby = site.roles()
    finished = site.submit(leader)
    leader.finish(finished)
    ends_meanwhile = site.start_long_job(leader, "while-full")
    epoch = epoch_of_node(site)
    site.sql(
        "CREATE FUNCTION filled() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';"
        "CREATE TRIGGER t BEFORE INSERT ON berth.jobs EXECUTE FUNCTION filled();"
        "CREATE TRIGGER t BEFORE INSERT ON berth.history EXECUTE FUNCTION filled();"
        "CREATE TRIGGER t BEFORE INSERT ON berth.objects EXECUTE FUNCTION filled();"
    )
    try:
        site.release("while-full")
        for host in leader, standby, site.n1:
            complaint = host.run("qsub", input=":", user=USER).stderr
            assert "can store no change" in complaint and "disk is full" in complaint
            assert host.job(finished)["state"] == "finished"
            assert host.job(ends_meanwhile)["state"] == "running"
    finally:
        site.sql("DROP FUNCTION filled CASCADE")
    site.n1.finish(ends_meanwhile)
    site.n1.finish(site.submit(site.n1))
    assert epoch_of_node(site) > epoch


def test_a_password_is_kept_from_other_users_and_from_logs(site):
    host = site.net.host("c")
    for store, cause in (
        (site.store.replace(postgres.PASSWORD, "wrong-word"), "password authentication failed"),
        (site.store.replace(postgres.PASSWORD, "a@wrong-word"), "malformed"),
        (site.store.replace(postgres.PASSWORD, "wrong-word%"), "malformed"),
        ("mysql://berth:wrong-word@db/berth", "either sqlite or"),
    ):
        assert host.server("--store", store, wait=False).wait(PATIENCE) == 1
        assert cause in host.log("server") and "wrong-word" not in host.log("server")
        (host.root / "server.log").unlink()
    server = host.server("--store", site.store)
    assert postgres.PASSWORD not in Path(f"/proc/{server.pid}/cmdline").read_text()
    assert host.run("cat", host.home / "store/location", user=USER).returncode
