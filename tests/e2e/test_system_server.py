"""A server that runs as a system user, with agents that are root. `sys` stands in for `berth`."""

import os
import pwd
import shutil
import signal
from pathlib import Path

import pytest
from cluster import wait_until
from hooking import add_hook, notes
from mailing import Mailbox
from standby_site import open_site, submit_large_value
from web_client import Web, read_events

SYSTEM = "sys"
HTTP_PORT = 8080  # in a namespace


def prepare_home(cluster):
    """As the package does."""
    cluster.home.mkdir()
    shutil.chown(cluster.home, group=SYSTEM)
    cluster.home.chmod(0o1775)


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {line.split(":")[0]: line.split()[1:] for line in lines}


@pytest.fixture
def system(stopped, users):
    prepare_home(stopped)
    return stopped


def test_it_serves_every_user_through_roots_agents(system, users):
    uid = pwd.getpwnam(SYSTEM).pw_uid
    mail = Mailbox(system)
    mail.folder.chmod(0o777)
    web = Web(system, "--nodes", 3, "--cpus", 2)
    assert status_of(system.server_pid())["Uid"] == [str(uid)] * 4
    notes(system)
    (system.work / "notes").chmod(0o666)
    add_hook(system, "who", "queuejob,execjob_begin", "note(os.getuid(), pbs.server().name)")

    (system.work / "given").write_text("staged\n")
    stage = f"stagein=taken@{os.uname().nodename}:{system.work}/given"
    options = "-W", stage, "-d", system.work, "-me", "-joe", "-o", "out"
    job = system.qsub("id -un; cat taken", *options, user=users[0])
    assert system.finish(job)["run"]["outcome"] == "completed"
    assert (system.work / "out").read_text().split() == [users[0], "staged"]
    assert [note.split()[0] for note in notes(system, 2)] == [str(uid), "0"]
    mail.wait(f"Job {job}")
    assert {path.owner() for path in mail.folder.iterdir()} == {SYSTEM}
    assert len(web.get(f"jobs?state=finished&user={users[0]}")["jobs"]) == 1

    system.qmgr("delete hook who")
    assert system.out("srun", "id", "-un") == "root\n"
    assert "may not run jobs" in system.run("sbatch", "--wrap", ":", user=SYSTEM).stderr
    assert "run this as root" in system.run("berth", "down", user=SYSTEM).stderr
    assert system.run("mv", system.home / "nodes", system.home / "x", user=SYSTEM).returncode
    assert system.run("ls", system.home / "store", user=users[0]).returncode

    fence = system.work / "fence"
    fence.write_text(f"#!/bin/sh\nid -un > {system.work}/fenced\n")
    fence.chmod(0o755)
    system.wait_state(system.sbatch("sleep 60", "-w", "node1", user=users[1]), "running")
    agent = system.agent_pid("node1")
    os.kill(agent, signal.SIGSTOP)
    try:
        system.qmgr(f"set server node_fail_requeue=1, node_fence_program={fence}")
        assert system.wait_file("fenced") == f"{SYSTEM}\n"
        system.qmgr("unset server node_fail_requeue")
    finally:
        os.kill(agent, signal.SIGCONT)


def test_root_opens_nothing_that_the_system_user_controls(system, users):
    closed = system.root / "closed"
    closed.mkdir(mode=0o700)
    system.out("ln", "-s", closed, system.home / "nodes", user=SYSTEM)
    assert "is not root's" in system.run("berth", "up").stderr
    assert "is not root's" in system.run("berthd", "agent", "--name", "n").stderr
    assert not list(closed.iterdir())
    (system.home / "nodes").unlink()

    system.up()
    job = system.sbatch("true", "-H", user=users[0])
    system.out("berth", "backup", closed / "backup")
    assert (closed / "backup").owner() == "root"
    system.out("berth", "down")

    store = system.home / "store"
    (closed / "address").write_text("sqlite")
    system.out("ln", "-s", closed / "address", store / "location", user=SYSTEM)
    assert "Permission denied" in system.run("berth", "backup", closed / "other").stderr
    shutil.rmtree(store)
    system.out("berth", "restore", closed / "backup")
    assert {path.owner() for path in (store, *store.rglob("*"))} == {SYSTEM}
    system.up()
    assert system.job(job)["owner"]["user"] == users[0]


def test_a_standby_and_other_hosts(programs, users):
    with open_site(programs) as site:
        webs = {}
        for host in site.a, site.b:
            prepare_home(host)
            address = f"127.0.0.1:{HTTP_PORT}"
            site.servers[host] = host.server("--store", site.store, "--http", address, user=SYSTEM)
            webs[host] = Web(host, port=HTTP_PORT)
        site.join(site.a)
        leader, standby = site.roles()
        leader.agent([site.a, site.b], leader.token(), "--login")
        assert "may not run jobs" in site.n1.run("sbatch", "--wrap", ":", user=SYSTEM).stderr
        leader.qmgr("create resource notes type=string,flag=m")
        held, _ = submit_large_value(site, standby)

        web = webs[standby]
        with standby.inside():
            assert "berth_jobs{" in web.ask("/metrics")[1]
            with web.open("events/stream") as stream:
                standby.out("qrls", held)
                finished = read_events(stream, "job_finished")[-1]
            assert finished["job"] == held
            last = finished["id"]

            # The agent takes the socket of a server that has gone, and gives it back.
            site.stop(leader)
            wait_until(lambda: web.ask(f"jobs/{held}")[0] == 200, "the standby to lead")
            assert web.get(f"events?after={last}")["events"][0]["kind"] == "missed"
        wait_until(lambda: leader.run("qstat", "-B").returncode == 0, "the agent's socket")
        server = leader.daemon("server", "--listen", leader.endpoint, user=SYSTEM)
        wait_until(lambda: server.poll() is not None or "standing by" in leader.log("server"))
        assert server.poll() is None, leader.log("server")
        site.submit(leader)
        site.check_each_ran_once(leader)
