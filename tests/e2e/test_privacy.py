"""What query_other_jobs = False hides of reservations and dependencies."""

import time


def test_a_reservation_is_seen_only_by_those_who_may_use_it(node, users):
    owner, other = users
    start = time.strftime("%Y%m%d%H%M", time.localtime(time.time() + 3600))
    asked = "-R", start, "-D", "3600", "-l", "select=1:ncpus=4", "-N", "secret"
    node.out("pbs_rsub", *asked, user=owner)
    waiting = node.sbatch("true", "-t", "10:00:00", user=other)
    listings = (
        ("pbs_rstat", "-f"),
        ("scontrol", "show", "reservation"),
        ("qstat", "-Qf"),
        ("pbsnodes", "-a"),
        ("berth", "why", waiting),
    )
    for listing in listings:
        assert "R1" in node.out(*listing, user=other)
    node.qmgr("set server query_other_jobs = False")
    for listing in listings:
        assert "R1" not in node.out(*listing, user=other)
    assert "Unknown" in node.run("pbs_rdel", "R1", user=other).stderr
    assert owner not in node.run("qsub", "-q", "R1", input="true", user=other).stderr
    assert "secret" in node.out("pbs_rstat", "-f", user=owner)
    node.out("pbs_ralter", "-U", f"+{other}", "R1", user=owner)
    assert "secret" in node.out("pbs_rstat", "-f", user=other)


def test_a_hidden_job_cannot_be_watched_through_a_dependency(node, users):
    held = node.sbatch("true", "--hold", user=users[0])
    node.qmgr("set server query_other_jobs = False")
    follow = "sbatch", "-d", f"afterok:{held}", "--wrap", "true"
    assert node.run(*follow, user=users[1]).returncode == 1
    node.out(*follow, user=users[0])
