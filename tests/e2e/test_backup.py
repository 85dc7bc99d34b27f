"""Backing up a live cluster, and restoring it in either store."""

import json
import signal
import stat

import pytest
from cluster import wait_until
from standby_site import USER, open_site, submit_large_value


@pytest.fixture
def site(programs):
    with open_site(programs) as site:
        yield site


def refusal(host, *words):
    result = host.run("berth", *words)
    assert result.returncode == 1, result.stderr
    return result.stderr


def test_a_cluster_moves_to_postgresql_and_back_under_a_running_job(site):
    a, b = site.a, site.b
    site.serve(a)
    site.join(a)
    a.qmgr("create resource notes type=string")
    site.start_long_job(a, "long")
    a.finish(site.submit(a))
    valued, value = submit_large_value(site, a)
    for old, new, store in (a, b, site.store), (b, a, "sqlite"):
        old.out("berth", "backup", "--replace", "copy")
        assert stat.S_IMODE((old.work / "copy").stat().st_mode) == 0o600
        site.stop(old)
        new.out("berth", "restore", "copy", "--store", store, "--replace")
        site.serve(new)
        new.wait_nodes(site.n1)  # with the certificate that it had
        assert new.out("berth", "value", valued, "notes") == value
        new.finish(site.submit(site.n1))
    a.out("qrls", valued, user=USER)
    site.release("long")
    site.check_each_ran_once(a)


def test_a_restore_outranks_what_came_after_the_backup(site):
    a, b = site.a, site.b
    site.serve(a, "--store", site.store)
    site.join(a)
    ends_later = site.start_long_job(a, "before", "--no-requeue")
    with site.submitting(site.n1):
        taken = json.loads(a.out("berth", "backup", "--json", "copy"))
    site.release("before")
    a.finish(ends_later)
    site.stop(a)
    site.serve(a)
    unknown = site.start_long_job(a, "after")
    assert int((site.n1.home / "nodes/n1/epoch").read_text()) > taken["epoch"]
    assert "stop every server" in refusal(b, "restore", "copy", "--replace", "--store", site.store)
    site.stop(a)
    assert "already holds a cluster" in refusal(b, "restore", "copy", "--store", site.store)

    # With no ids skipped, only the agent's word keeps one from being used again.
    next_id = "--next-job-id", taken["next_job_id"]
    b.out("berth", "restore", "copy", "--store", site.new_store(), "--paused", *next_id)
    site.agent.send_signal(signal.SIGSTOP)
    site.serve(b)
    early = b.run("qsub", input=":", env={"BERTH_RETRY_SECONDS": "0"})
    site.agent.send_signal(signal.SIGCONT)
    assert "waits for its nodes. The job was not submitted" in early.stderr
    new = site.submit(b)
    assert b.finish(ends_later)["run"]["outcome"] == "node_failed"
    assert new > unknown and b.job(new)["state"] == "pending"
    b.qmgr("set server scheduling = true")
    b.finish(new)
    assert site.ran.read_text().split().count(str(ends_later)) == 1

    site.stop(b)
    site.serve(a)
    site.submit(a, "touch obeyed")
    wait_until(lambda: "refusing a server" in site.n1.log("agent"))
    assert not (a.work / "obeyed").exists()


def test_nothing_is_overwritten_unasked(node):
    job = node.sbatch(":", "--hold")
    node.out("berth", "backup", "copy")
    later = node.sbatch(":", "--hold")
    assert "--replace" in refusal(node, "backup", "copy")
    assert "cannot write" in refusal(node, "backup", "no/folder")
    assert "stop it first" in refusal(node, "restore", "--replace", "copy")
    node.out("berth", "down")
    assert "--replace" in refusal(node, "restore", "copy")
    whole = (node.work / "copy").read_bytes()
    for damaged in b"", b"some text", whole[: len(whole) // 2]:
        (node.work / "damaged").write_bytes(damaged)
        assert "backup" in refusal(node, "restore", "--replace", "damaged")
    node.up()
    assert node.job(later)["state"] == "pending"
    node.out("berth", "down")
    node.out("berth", "restore", "--replace", "copy")
    node.up()
    assert node.out("squeue", "-h", "-o", "%i").split() == [str(job)]
    assert node.finish(node.sbatch(":"))["id"] > later
    assert sorted(path.name for path in node.work.glob("copy*")) == ["copy"]
