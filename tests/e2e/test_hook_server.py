"""The server's hooks, as users meet them."""

from cluster import wait_until
from hooking import add_hook, notes, shown, stats
from jobs import GATE, output

GENERIC = "qsub: request rejected as filter hook 'policy' {}. Please inform Admin\n"


def test_submit_hooks_run_in_order_and_a_reject_ends_them(any_node):
    node = any_node
    first = """
        if e.job.Account_Name is None:
            e.reject("please give an account with -A")
        e.job.project = "p_" + str(e.job.Account_Name)
        e.job.Variable_List["SITE"] = "example"
    """
    second = """
        e.job.Resource_List["walltime"] = pbs.duration("00:15:00")
        e.job.Job_Name = str(e.job.project)
    """
    add_hook(node, "a", "queuejob", second, "order=2")
    add_hook(node, "b", "queuejob", first)
    refused = node.run("qsub", "--", "/bin/true")
    assert (refused.returncode, refused.stderr) == (32, "qsub: please give an account with -A\n")
    refused = node.run("sbatch", "--wrap", "true")
    assert refused.returncode == 1 and "please give an account" in refused.stderr
    assert stats(node, "a")["queuejob"]["calls"] == 0

    number = node.sbatch("echo $SITE", "-A", "chem", "-o", "out")
    assert output(node, number) == "example\n"
    job = node.job(number)
    assert (job["name"], job["project"], job["walltime"]) == ("p_chem", "p_chem", 900)
    counted = stats(node, "b")["queuejob"]
    assert (counted["calls"], counted["rejects"]) == (3, 2)


def test_no_server_hook_blocks_a_task_on_every_node(node):
    add_hook(node, "closed", "queuejob,runjob", "e.reject('no')")
    assert "repaired" in node.out("berth", "each", "--", "echo", "repaired")


def test_a_hook_may_set_what_its_user_may_not(node, users):
    node.qmgr("create resource grade type=string,flag=r")
    body = """
        e.job.Resource_List["grade"] = "gold"
        e.job.Hold_Types = pbs.hold_types("s")
    """
    add_hook(node, "policy", "queuejob", body)
    job = shown(node, node.qsub("true", user=users[0]))
    assert (job["Resource_List"]["grade"], job["Hold_Types"]) == ("gold", "s")
    assert node.run("qsub", "-l", "soft_walltime=5", "--", "/bin/true", user=users[0]).returncode


def test_a_slow_or_broken_hook_delays_only_its_own_request(node):
    body = """
        name = str(e.job.Job_Name)
        if name == "crash":
            1 / 0
        if name == "die":
            os._exit(9)
        if name == "slow":
            note("waiting")
            await_file("go")
    """
    add_hook(node, "policy", "queuejob", body)
    with node.start("qsub", "-h", "-N", "slow", "--", "/bin/true") as slow:
        notes(node, 1)
        for name in "crash", "die":
            result = node.run("qsub", "-N", name, "--", "/bin/true")
            assert result.stderr == GENERIC.format("encountered an exception")
        assert node.finish(node.sbatch("true"))["id"] == 1
        (node.work / "go").touch()
        assert slow.communicate()[0].startswith("2.")
    assert "ZeroDivisionError" in (node.home / "server.log").read_text()

    (node.work / "go").unlink()
    node.qmgr("set hook policy alarm=1")
    hung = node.run("qsub", "-N", "slow", "--", "/bin/true")
    assert hung.stderr == GENERIC.format("got an alarm call")
    counted = stats(node, "policy")["queuejob"]
    assert (counted["failures"], counted["timeouts"]) == (2, 1)


def test_a_submit_survives_a_crash_inside_its_hook(node):
    add_hook(node, "policy", "queuejob", "note('asked'); await_file('go')")
    with node.start("qsub", "-h", "--", "/bin/true") as qsub:
        notes(node, 1)
        node.kill(node.server_pid())
        node.up()
        (node.work / "go").touch()
        assert qsub.communicate()[0].startswith("1.")
    assert node.out("qselect").count("\n") == 1


def test_alters_and_moves_are_judged_job_by_job(node, users):
    node.qmgr("create queue other queue_type=execution,enabled=true,started=true")
    body = """
        old = e.job_o if e.type == pbs.MODIFYJOB else e.job
        if str(old.Job_Name) == "fixed":
            e.reject("leave it be")
        if e.type == pbs.MODIFYJOB:
            e.job.project = "for_" + str(old.Job_Name)
    """
    fixed, free = (node.qsub("true", "-h", "-N", name, user=users[0]) for name in ("fixed", "free"))
    add_hook(node, "policy", "modifyjob,movejob", body)
    for command in ["qalter", "-A", "new"], ["qmove", "other"]:
        result = node.run(*command, fixed, free, user=users[0])
        assert result.returncode == 32 and result.stderr.count("leave it be") == 1
    job = node.job(free)
    assert (job["account"], job["project"], job["queue"]) == ("new", "for_free", "other")
    assert node.job(fixed)["queue"] == "workq"
    node.out("qmove", "other", fixed)
    assert node.job(fixed)["queue"] == "other"


def test_the_events_of_a_job_come_in_order(node):
    body = """
        names = "QUEUEJOB POSTQUEUEJOB RUNJOB JOBOBIT".split()
        name = next(name for name in names if getattr(pbs, name) == e.type)
        note(name, e.job.Exit_status)
        if name == "POSTQUEUEJOB":
            e.job.Variable_List["FIRST"] = "queued"
        if name == "RUNJOB":
            e.job.Variable_List["SECOND"] = str(e.job.exec_vnode.chunks[0].vnode_name)
    """
    add_hook(node, "every", "queuejob,postqueuejob,runjob,jobobit", body)
    number = node.sbatch("echo $FIRST $SECOND; exit 4", "-o", "out")
    assert notes(node, 4) == ["QUEUEJOB None", "POSTQUEUEJOB None", "RUNJOB None", "JOBOBIT 4"]
    assert (node.work / "out").read_text() == "queued node1\n"
    node.kill(node.server_pid())
    node.up()
    node.out("scontrol", "requeue", number)
    notes(node, 6)
    assert (node.work / "out").read_text().endswith("queued node1\n")


def test_a_job_that_runjob_rejects_stays_queued(node):
    add_hook(node, "gate", "runjob", "if str(e.job.Job_Name) == 'no': e.reject('not today')")
    refused = node.sbatch("true", "-J", "no", "-c", 4)
    after = node.sbatch("true", "-d", f"after:{refused}")
    node.finish(node.sbatch("true", "-c", 4))
    job = wait_until(
        lambda: "not today" in (job := shown(node, refused)).get("comment", "") and job
    )
    assert job["job_state"] == "Q" and not job.get("run_count")
    assert node.job(after)["state"] == "pending"
    node.qmgr("delete hook gate")
    assert node.finish(refused)["run"]["number"] == 1
    node.finish(after)


def test_runjob_sees_each_task_and_its_values_outlast_a_requeue(node):
    node.qmgr("create resource mark type=string")
    body = """
        if e.job.Resource_List["mark"] is None:
            e.job.Resource_List["mark"] = f"task{e.job.array_index}"
            note("marked", e.job.array_index)
    """
    add_hook(node, "mark", "runjob", body)
    array = node.sbatch(f"echo >>ran$SLURM_ARRAY_TASK_ID\n{GATE}", "-a", "1-2")
    node.wait_file("ran2")
    node.out("scontrol", "requeue", f"{array}_2")
    wait_until(lambda: (node.work / "ran2").read_text() == "\n\n")
    assert sorted(notes(node)) == ["marked 1", "marked 2"]
    assert shown(node, f"{array}[2]")["Resource_List"]["mark"] == "task2"


def test_a_launch_waits_for_runjob_across_a_crash(node):
    add_hook(node, "gate", "runjob", "note(e.job.Job_Name); await_file('go')")
    kept, cancelled, forced = (node.sbatch(f"echo >>{name}", "-J", name) for name in "abc")
    notes(node, 3)
    node.out("scancel", cancelled)
    node.out("qdel", "-W", "force", forced)
    node.finish(cancelled)
    node.kill(node.server_pid())
    node.up()
    assert notes(node, 4)[3] == "a"
    (node.work / "go").touch()
    assert output(node, kept, "a") == "\n"
    assert not (node.work / "b").exists() and not (node.work / "c").exists()
    assert node.status()["nodes"][0]["state"] == "idle"


def test_changes_to_nodes_are_told_and_a_periodic_hook_makes_them(node):
    body = """
        if e.type == pbs.MODIFYVNODE:
            offline = [bool(v.state & pbs.ND_OFFLINE) for v in (e.vnode_o, e.vnode)]
            note("node", e.vnode.name, *offline)
        elif e.management.objname == "workq":
            note("managed", e.requestor != "")
    """
    add_hook(node, "watch", "modifyvnode,management", body)
    node.qmgr("set queue workq comment=hello")
    assert notes(node, 1) == ["managed True"]
    body = """
        e.vnode_list["node1"].state = pbs.ND_OFFLINE
        e.vnode_list["node1"].comment = "too hot"
    """
    add_hook(node, "tick", "periodic", body, "freq=1")
    assert notes(node, 2)[1] == "node node1 False True"
    assert "too hot" in node.out("pbsnodes", "-l")


def test_hooks_may_set_large_values(node):
    node.qmgr("create resource early,late type=string")
    body = 'e.job.Resource_List["early" if e.type == pbs.QUEUEJOB else "late"] = "x" * 100000'
    add_hook(node, "fill", "queuejob,runjob", body)
    number = node.sbatch("true")
    node.finish(number)
    for name in "early", "late":
        assert node.out("berth", "value", number, name).strip() == "x" * 100000


def test_reservations_meet_their_hooks(node):
    body = """
        names = "RESVSUB MODIFYRESV RESV_CONFIRM RESV_BEGIN RESV_END".split()
        name = next(name for name in names if getattr(pbs, name) == e.type)
        if str(e.resv.Reserve_Name) == "no":
            e.reject("not that name")
        if name == "RESVSUB":
            e.resv.Reserve_Name = "renamed"
        note(name, bool(e.resv.maintenance))
    """
    add_hook(node, "resv", "resvsub,modifyresv,resv_confirm,resv_begin,resv_end", body)
    assert (
        "not that name"
        in node.run("pbs_rsub", "-N", "no", "-R", "2099-01-01T00:00", "-D", 60).stderr
    )
    name = node.out("pbs_rsub", "-R", "2099-01-01T00:00", "-D", 60).split()[0]
    assert notes(node, 2) == ["RESVSUB False", "RESV_CONFIRM False"]
    assert "not that name" in node.run("pbs_ralter", "-N", "no", name).stderr
    assert "Reserve_Name = renamed" in node.out("pbs_rstat", "-f", name)
    node.out("pbs_rdel", name)
    assert notes(node, 3)[2] == "RESV_END False"

    words = ["starttime=now", "duration=10", "nodes=node1", "flags=maint", "users=root"]
    node.out("scontrol", "create", "reservation", *words)
    assert sorted(notes(node, 6)[3:]) == ["RESVSUB True", "RESV_BEGIN True", "RESV_CONFIRM True"]
