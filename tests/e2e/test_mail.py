"""Mail about jobs. Stopping a cluster sends what is waiting, so a test can then count messages."""

import getpass

import pytest
from cluster import wait_until
from mailing import Mailbox
from slurm import finished, held, running, wrap


@pytest.fixture
def box(stopped):
    mailbox = Mailbox(stopped)
    stopped.up("--cpus", 4, "--mem", "8gb")
    return mailbox


def all_sent(cluster, box):
    cluster.out("berth", "down")
    return box.subjects()


def test_each_dialect_mails_what_was_asked_for(stopped, box):
    c = stopped
    c.finish(c.qsub("true", "-m", "abe", "-M", "ada@example.org,bob@example.org", "-N", "solver"))
    c.finish(c.qsub("exit 3"))
    c.finish(c.qsub("exit 3", "-m", "f"))
    c.finish(c.qsub("true", "-o", "/nonexistent/out"))
    c.finish(c.qsub("true", "-o", "/nonexistent/out", "-m", "n"))
    finished(c, "exit 3", "--mail-type=END,FAIL")
    finished(c, "true", "--mail-type=FAIL")
    finished(c, "exit 3")
    c.out("scancel", held(c, "--mail-type=END"))
    c.finish(wrap(c, "exit 0", "--array=1-3", "--mail-type=BEGIN,END"))
    assert all_sent(c, box) == [
        "Job 1 began",
        "Job 1 ended (completed)",
        "Job 10_* began",
        "Job 10_* ended (completed)",
        "Job 3 failed (failed)",
        "Job 4 was aborted (launch_failed)",
        "Job 6 failed (failed)",
        "Job 9 ended (cancelled)",
    ]
    message = box.wait("Job 1 ended")
    assert message["To"] == "ada@example.org, bob@example.org"
    assert message["Arguments"] == "-i -t"
    for words in "solver", "exit code 0", "node1", "walltime=", f"{c.work}/solver.o1":
        assert words in message.get_content()
    assert box.wait("Job 4")["To"] == getpass.getuser()
    assert "cannot open /nonexistent/out" in box.wait("Job 4").get_content()


def test_preemption_is_mailed_and_an_operator_can_delete_in_silence(stopped, box):
    c = stopped
    c.qmgr("create queue urgent queue_type=e,enabled=true,started=true,priority=200")
    c.qmgr("set queue workq preempt_order=R,kill_delay=0")
    victim = running(c, "-c", 4, "--mail-type=REQUEUE,END")
    c.finish(wrap(c, "true", "-p", "urgent"))
    assert "requeued" in box.wait(f"Job {victim} was preempted").get_content()
    c.out("qdel", "-W", "suppress_email=1", victim)
    c.finish(victim)
    assert len(all_sent(c, box)) == 1


def test_users_text_reaches_no_header_and_no_argument(stopped, box):
    c = stopped
    c.qmgr("set server mail_from=berth@example.org,mail_domain=example.org")
    hostile = "-oQ/tmp,|id,/tmp/file,x@y\nBcc:eve@example.org,ada"
    finished(c, "true", "--mail-type=END", f"--mail-user={hostile}", "-J", "a\n.\nBcc: eve" * 70)
    message = box.wait("Job 1 ended")
    assert message["Arguments"] == "-i -t -f berth@example.org"
    assert (message["From"], message["To"]) == ("berth@example.org", "ada@example.org")
    assert "eve" not in "".join(message.values())
    assert "a\\x0a.\\x0aBcc: eve" in message.get_content()
    assert max(map(len, message.get_content().splitlines())) < 998
    assert "--mail-user" in c.job(1)["no_effect"]
    for setting in "mail_from=-x", "mailer=sendmail", "mail_domain=a/b":
        assert c.run("qmgr", "-c", f"set server {setting}").returncode != 0


def test_a_flood_becomes_a_summary(stopped, box):
    c = stopped
    c.qmgr("set server mail_limit=3")
    c.finish(wrap(c, "true", "--array=1-10", "--mail-type=END,ARRAY_TASKS", "--mail-user=ada"))
    assert len(all_sent(c, box)) == 4
    summary = box.wait("7 more messages about your jobs")
    assert summary["To"] == "ada"
    assert summary.get_content().count("ended (completed)") == 7


def test_a_mailer_that_is_missing_or_hangs_holds_up_no_job(stopped, box):
    c = stopped
    c.qmgr("set server mailer=/nonexistent/sendmail")
    for _ in range(3):
        finished(c, "true", "--mail-type=ALL")
    assert (c.home / "server.log").read_text().count("cannot run /nonexistent/sendmail") == 1
    hanging = c.root / "hanging"
    hanging.write_text(f"#!/bin/sh\necho >>{c.work}/calls\nexec sleep 300\n")
    hanging.chmod(0o755)
    c.qmgr(f"set server mailer={hanging}")
    c.finish(wrap(c, "true", "--array=1-8", "--mail-type=END,ARRAY_TASKS"))
    wait_until(lambda: c.wait_file("calls") == "\n" * 4)
    assert all_sent(c, box) == []
    assert "dropping 8 unsent messages" in (c.home / "server.log").read_text()
