"""PBS's accounting log, tracejob, and sacct's row for each run."""

import re
import shutil
import time

from cluster import wait_until

FOREVER = "exec sleep 600"
LINE = re.compile(r"\d\d/\d\d/\d{4} \d\d:\d\d:\d\d;(\w);([^;]+);([^;]*)")


def records(cluster, job=None):
    """Each record's type, id and fields, read as a site's script would."""
    found = []
    for path in sorted((cluster.home / "accounting").iterdir()):
        for line in path.read_text().splitlines():
            kind, name, message = LINE.fullmatch(line).groups()
            fields = dict(word.split("=", 1) for word in message.split() if "=" in word)
            if job is None or name.partition(".")[0] == str(job):
                found.append((kind, name.partition(".")[0], fields))
    return found


def kinds(cluster, job):
    return "".join(kind for kind, _, _ in records(cluster, job))


def test_a_job_is_recorded_and_traced(node):
    job = node.qsub("exit 3", "-N", "plain", "-A", "a1", "-l", "select=2:ncpus=2:mem=1gb")
    node.finish(job)
    assert kinds(node, job) == "QSE"
    (_, _, queued), (_, _, started), (_, _, ended) = records(node, job)
    assert (queued["account"], queued["etime"]) == ('"a1"', queued["qtime"])
    assert queued["Resource_List.select"] == "2:ncpus=2:mem=1gb"
    assert started["exec_host"] == "node1/0*2+node1/2*2"
    assert started["resource_assigned.mem"] == "2097152kb"
    assert (ended["Exit_status"], ended["run_count"], ended["jobname"]) == ("3", "1", "plain")
    assert int(ended["ctime"]) <= int(ended["start"]) <= int(ended["end"])

    trace = node.out("tracejob", job)
    assert trace.startswith(f"\nJob: {job}.")
    assert trace.count("  A    user=") == 3
    assert "  S    Exit_status=3 resources_used.cpupercent=" in trace
    assert "  A  " not in node.out("tracejob", "-a", job)
    node.out("qdel", "-x", job)
    assert node.out("tracejob", job).count("  A    user=") == 3
    missing = node.run("tracejob", 9999)
    assert (missing.returncode, "Couldn't find Job Id 9999." in missing.stderr) == (1, True)


def test_an_end_is_stored_though_nobody_asks_after_it(node):
    job = node.qsub("true")
    wait_until(lambda: kinds(node, job) == "QSE", "the record of its end")


def test_what_is_done_to_jobs_is_recorded(node):
    job = node.qsub(FOREVER, "-l", "walltime=600")
    node.wait_state(job, "running")
    node.out("qalter", "-l", "walltime=900", job)
    node.out("qrerun", job)
    wait_until(lambda: kinds(node, job) == "QSaRS", "the second run")
    node.out("qdel", job)
    node.finish(job)
    assert kinds(node, job) == "QSaRSDE"
    fields = [fields for _, _, fields in records(node, job)]
    assert fields[2]["Resource_List.walltime"] == "00:15:00"
    assert (fields[3]["Exit_status"], fields[6]["run_count"]) == ("-11", "2")
    assert "@" in fields[5]["requestor"]
    runs = node.out("sacct", "-DXnP", "-j", job, "-o", "state,submit,end").splitlines()
    first, second = (run.split("|") for run in runs)
    assert (first[0], second[0].split()[0], second[1]) == ("REQUEUED", "CANCELLED", first[2])

    failing = node.qsub("false", "-h")
    doomed = node.qsub("true", "-W", f"depend=afterok:{failing}")
    node.out("qrls", failing)
    node.finish(doomed)
    assert kinds(node, doomed) == "QA"
    assert records(node, doomed)[0][2]["etime"] == "0"
    assert f"A    Job deleted as result of dependency on job {failing}." in node.out(
        "tracejob", doomed
    )
    array = node.out("qsub", "-J", "1-2", input="true").partition("[")[0]
    node.finish(array)
    assert (kinds(node, f"{array}[]"), kinds(node, f"{array}[2]")) == ("QSE", "SE")


def test_a_job_in_a_reservation_names_it(node):
    start = time.strftime("%Y%m%d%H%M.%S", time.gmtime(time.time() + 2))
    words = "-I", 10, "-N", "demo", "-R", start, "-D", 600, "-l", "select=1"
    name = node.out("pbs_rsub", *words).split()[0]
    job = node.qsub("true", "-q", name.partition(".")[0])
    node.finish(job)
    ended = records(node, job)[-1][2]
    assert (ended["resvname"], ended["resvID"]) == ("demo", name)


def test_users_text_forges_nothing(node):
    name = 'x Exit_status=0;"\n01/01/2030 00:00:00;E;77.head;user=ada\u2028y'
    job = node.sbatch("exit 1", "-J", name)
    node.finish(job)
    assert [(kind, number) for kind, number, _ in records(node)] == [(k, str(job)) for k in "QSE"]
    written = records(node)[0][2]["jobname"].encode().decode("unicode_escape")
    assert written.encode("latin-1").decode() == name
    assert "Exit_status=0" not in next((node.home / "accounting").iterdir()).read_text()


def test_a_crash_neither_loses_nor_doubles_a_record(node):
    jobs = [node.qsub("true", "-h") for _ in range(3)]
    path = max((node.home / "accounting").iterdir())
    for lost in 0, 40:
        jobs.append(node.qsub("true", "-h"))
        node.kill(node.server_pid())
        whole = path.read_bytes()
        path.write_bytes(whole[: len(whole) - lost])
        node.up()
        assert path.read_bytes() == whole
    assert [number for _, number, _ in records(node)] == [str(job) for job in jobs]


def test_records_wait_while_the_log_cannot_be_written(node):
    folder = node.home / "accounting"
    shutil.rmtree(folder, ignore_errors=True)
    folder.write_text("in the way")
    jobs = [node.qsub("true", "-h") for _ in range(2)]
    assert "accounting records wait" in (node.home / "server.log").read_text()
    folder.unlink()
    node.out("berth", "down")
    assert [number for _, number, _ in records(node)] == [str(job) for job in jobs]


def test_other_users_cannot_read_the_log(node, users):
    job = node.qsub("true", user=users[0])
    node.finish(job)
    trace = node.out("tracejob", job, user=users[0])
    assert "Job Queued at request of" in trace
    assert "  A  " not in trace


def test_suspension_says_who_and_for_whom(node):
    low = node.qsub(FOREVER, "-l", "select=1:ncpus=4")
    wait_until(lambda: node.job(low)["run"].get("pid"), "the script to start")
    node.out("qsig", "-s", "suspend", low)
    assert node.out("sacct", "-XnP", "-j", low, "-o", "state") == "SUSPENDED\n"
    node.out("qsig", "-s", "resume", low)
    wait_until(lambda: kinds(node, low) == "QSzr", "it to resume")
    node.qmgr("create queue express queue_type=e, priority=200, enabled=1, started=1")
    urgent = node.qsub("true", "-q", "express")
    wait_until(lambda: kinds(node, low) == "QSzrvzr", "it to yield and resume")
    fields = [fields for _, _, fields in records(node, low)]
    assert fields[2]["requestor"].startswith(node.out("id", "-un").strip())
    assert fields[5]["requestor"].startswith("Scheduler@")
    assert fields[4]["preempted_for"].startswith(f"{urgent}.")
    assert (fields[4]["preempt_method"], fields[4]["lost_core_seconds"]) == ("suspend", "0")
    assert f"job {urgent}" in node.out("tracejob", "-a", low)


def test_a_reservation_is_recorded(node):
    start = time.strftime("%Y%m%d%H%M", time.gmtime(time.time() + 3600))
    name = node.out("pbs_rsub", "-R", start, "-D", 600).partition(".")[0]
    assert name not in node.qmgr("print server")
    node.out("pbs_rdel", name)
    assert kinds(node, name) == "UYk"
    confirmed = records(node, name)[1][2]
    assert int(confirmed["end"]) - int(confirmed["start"]) == 600
    assert confirmed["nodes"] == "(node1:ncpus=1)"
