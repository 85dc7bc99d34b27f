"""Each way of making room, on real processes, and how both dialects show it."""

import os

import pytest
from cluster import is_alive, wait_until
from jobs import need
from preempt import (
    SAVES,
    SLOW_TO_END,
    Counter,
    add_hook,
    configure,
    is_lowered,
    pbs,
    running,
    urgent,
    why,
)


def squeue(cluster, job, form):
    return cluster.out("squeue", "-h", "-t", "all", "-j", job.id, "-o", form).strip()


def test_share(node):
    configure(node, "H")
    victim = running(node, "victim", "-n4")
    job = urgent(node, "-n4").started()
    victim.count_on()
    assert os.sched_getaffinity(victim.pid) == os.sched_getaffinity(job.pid)
    assert not is_lowered(victim.pid)
    shown = pbs(node, victim.id)
    assert shown["job_state"] == "R"
    assert shown["comment"].endswith(f"is sharing its cores to make room for job {job.id}")
    job.finish()
    wait_until(victim.is_restored)
    assert victim.history() == [("yielded", "share"), ("restored", "share")]


def test_lowering_covers_later_children_and_lasts_until_the_last_urgent_job_leaves(node):
    need(node, "lower")
    configure(node, "L")
    fork = "(await fork; setsid bash -c 'echo $$ >child; exec sleep 120') &"
    victim = running(node, "victim", "-n4", prelude=fork)
    first, second = (urgent(node, "-n2", name=name).started() for name in ("first", "second"))
    (node.work / "fork").touch()
    child = int(node.wait_file("child"))
    assert is_lowered(victim.pid) and is_lowered(child) and not is_lowered(first.pid)
    assert squeue(node, victim, "%T") == "RUNNING"
    assert "is lowered to idle priority" in pbs(node, victim.id)["comment"]
    first.finish()
    second.count_on()
    assert is_lowered(victim.pid) and not victim.is_restored()
    second.finish()
    wait_until(lambda: not is_lowered(victim.pid) and not is_lowered(child))


def test_suspend(any_node):
    cluster = any_node
    configure(cluster, "S")
    victim = running(cluster, "victim", "-n4", "-t60")
    job = urgent(cluster, "-n4", "-t10").started()
    assert victim.stands_still(job)
    shown = pbs(cluster, victim.id)
    assert (shown["job_state"], shown["substate"]) == ("S", 45)
    assert shown["comment"] == f"Not Running: suspended to make room for job {job.id}"
    assert squeue(cluster, victim, "%t %T %R") == "S SUSPENDED node1"
    record = cluster.out("scontrol", "show", "job", victim.id)
    assert "PreemptTime=None" in record and "SuspendTime=2" in record
    assert cluster.out("pbsnodes", "-aSj").splitlines()[-1].split()[2:5] == ["2", "1", "1"]
    displaced = why(cluster, victim.id)["displaced"]
    assert (displaced["by"], displaced["method"]) == (job.id, "suspend")
    assert displaced["returns"] >= job.record["run"]["started"] + 600
    assert "Returns     by about" in cluster.out("berth", "why", victim.id)
    job.finish()
    victim.count_on()
    assert victim.finish()["run"]["outcome"] == "completed"
    told = cluster.out("berth", "why", victim.id)
    assert f"yielded to job {job.id} by suspend (S), losing 0 core-hours" in told


def test_graceful_lets_running_tasks_finish_and_starts_no_more(node):
    configure(node, "G")
    script = "echo $SLURM_ARRAY_TASK_ID >>tasks\n"
    script += "for i in $(seq 2400); do [ -e go ] && break; sleep 0.05; done\n"
    array = node.sbatch(script, "--array=1-4", "-n2", "-t1")
    wait_until(lambda: len(node.wait_file("tasks").split()) == 2)
    job = urgent(node, "-n4").waits("preempting")
    assert [victim["method"] for victim in why(node, job.id)["victims"]] == ["graceful"] * 2
    (node.work / "go").touch()
    job.started()
    assert sorted(node.wait_file("tasks").split()) == ["1", "2"]
    job.finish()
    assert node.finish(array)["run"]["outcome"] == "completed"
    assert sorted(node.wait_file("tasks").split()) == ["1", "2", "3", "4"]


def test_graceful_gives_way_to_the_next_method_at_its_time_limit(node):
    configure(node, "GR", 'set sched preempt_timeout = "G=1"')
    victim = running(node, "victim", "-n4")
    urgent(node, "-n4").started()
    assert victim.history()[-1] == ("yielded", "requeue")


def test_a_checkpointed_job_counts_on_from_where_it_was(node):
    configure(node, "C", "set sched checkpoint_action = signal")
    victim = running(node, "victim", "-n4", prelude=SAVES)
    victim.count_on(5)
    job = urgent(node, "-n4").started()
    assert not is_alive(victim.pid)
    assert why(node, victim.id)["displaced"]["method"] == "checkpoint"
    job.finish()
    assert int(victim.started(2).lines("runs")[1].split()[1]) >= 5


@pytest.mark.parametrize("prelude", ["", "trap : USR1"], ids=["fails", "overruns"])
def test_a_checkpoint_that_goes_wrong_falls_to_requeue(node, prelude):
    configure(node, "CR", 'set sched checkpoint_action = signal, preempt_timeout = "C=1"')
    victim = running(node, "victim", "-n4", prelude=prelude)
    job = urgent(node, "-n4").started()
    assert victim.history()[-2:] == [("failed", "checkpoint"), ("yielded", "requeue")]
    job.finish()
    assert victim.started(2).lines("runs")[1].split()[1] == "0"


def test_a_requeued_job_keeps_its_id_its_place_and_its_dependents(node):
    configure(node, "R")
    note = 'echo "${SLURM_RESTART_COUNT-0} $BERTH_RESTART_COUNT" >>victim.restarts'
    victim = running(node, "victim", "-n4", prelude=note)
    later = Counter(node, "later", "-n4")
    dependent = Counter(node, "dependent", f"--dependency=afterany:{victim.id}")
    job = urgent(node, "-n4", "-t10").started()
    assert not is_alive(victim.pid)
    shown = pbs(node, victim.id)
    assert (shown["job_state"], shown["substate"], shown["run_count"]) == ("Q", 10, 1)
    assert "Restarts=1" in node.out("scontrol", "show", "job", victim.id)
    told = node.out("berth", "why", victim.id)
    assert f"Displaced   requeued to make room for job {job.id}" in told
    assert "Start       about" in told
    job.finish()
    victim.started(2)
    assert victim.lines("restarts") == ["0 0", "1 1"]
    later.waits("resources")
    dependent.waits("dependency")
    states = node.out("sacct", "-nXPD", "-j", victim.id, "-o", "state")
    assert states.split() == ["PREEMPTED", "RUNNING"]


def test_delete(node):
    configure(node, "D")
    victim = running(node, "victim", "-n4")
    job = urgent(node, "-n4").started()
    assert not is_alive(victim.pid)
    shown = pbs(node, victim.id)
    assert (shown["job_state"], shown["substate"], shown["Exit_status"]) == ("F", 91, 271)
    assert " and terminated by Scheduler@" in shown["comment"]
    assert shown["comment"].endswith(f"deleted to make room for job {job.id}")
    assert squeue(node, victim, "%t %T") == "PR PREEMPTED"
    assert "PreemptTime=2" in node.out("scontrol", "show", "job", victim.id)
    assert f"displaced job {victim.id} by delete (D)" in node.out("berth", "why", job.id)


def test_each_victim_falls_to_its_own_next_method(node):
    configure(node, "SCRD", "set sched checkpoint_action = signal")
    script = "trap ': >$BERTH_CHECKPOINT_DIR/done' USR1; echo >$PBS_O_WORKDIR/$PBS_JOBNAME\n"
    script += "for i in 1 2; do sleep 60 & wait; done"
    refusals = ["-Wsuspendable=false", "-cn", "-rn"]
    victims = [node.qsub(script, "-N", f"v{i}", *refusals[:i]) for i in range(4)]
    for i in range(4):
        node.wait_file(f"v{i}")
    urgent(node, "-n4").started()
    methods = [why(node, victim)["displaced"]["method"] for victim in victims]
    assert methods == ["suspend", "checkpoint", "requeue", "delete"]


def test_a_victim_that_exits_0_in_its_grace_time_is_still_requeued(node):
    configure(node, "R")
    node.out("scontrol", "update", "PartitionName=workq", "GraceTime=100")
    leave = """trap 'cp "$BERTH_NOTICE" notice; exit 0' USR2"""
    victim = running(node, "victim", "-n4", "--signal=B:USR2", prelude=leave)
    job = urgent(node, "-n4").started()
    assert "requeue" in node.wait_file("notice")
    assert victim.record["state"] == "pending"
    job.finish()
    victim.started(2)


def test_freed_cores_are_kept_while_a_victim_is_slow_to_end(node):
    configure(node, "R")
    quick = running(node, "quick", "-n2")
    slow = running(node, "slow", "-n2", prelude=SLOW_TO_END)
    job = urgent(node, "-n4")
    node.wait_file("slow.term")
    node.wait_state(quick.id, "pending")
    small = Counter(node, "small", "-t1")
    job.waits("preempting")
    assert squeue(node, job, "%r") == "Resources"
    assert f"job {slow.id} by requeue (R)" in node.out("berth", "why", job.id)
    assert [other.record["state"] for other in (quick, small)] == ["pending"] * 2
    slow.touch("die")
    job.started()


def test_the_urgent_job_waits_for_the_last_end_hook(node):
    configure(node, "R")
    victim = running(node, "victim", "-n4")
    gate = f"""open("{node.work}/in_hook", "w").write("\\n")
for i in range(500):
    if os.path.exists("{node.work}/go"): break
    time.sleep(0.05)"""
    add_hook(node, "execjob_end", gate)
    job = urgent(node, "-n4")
    node.wait_file("in_hook")
    job.waits("preempting")
    (node.work / "go").touch()
    job.started()
    assert not is_alive(victim.pid)


def test_deleting_the_urgent_job_in_the_notice_time_spares_its_victims(node):
    configure(node, "R", "set queue workq preempt_grace = 100")
    victim = running(node, "victim", "-n2")
    job = urgent(node, "-n4").waits("preempting")
    small = Counter(node, "small", "-n2")
    assert "is about to be requeued" in pbs(node, victim.id)["comment"]
    assert "Deadline" in node.out("berth", "why", victim.id)
    node.out("scancel", job.id)
    small.started()
    victim.count_on()
    assert [kind for kind, _ in victim.history()] == ["notice", "spared"]
    assert victim.finish()["run"]["outcome"] == "completed"


def test_an_urgent_job_that_cannot_start_is_held_and_costs_one_set_of_victims(node):
    configure(node, "R")
    add_hook(
        node, "execjob_begin", 'if str(e.job.Job_Name) == "urgent": e.reject("no scratch disk")'
    )
    victims = [running(node, name, "-n2") for name in ("one", "two")]
    job = urgent(node, "-n2").waits("held")
    assert [run["outcome"] for run in job.record["earlier_runs"]] == ["start_failed"] * 3
    assert "no scratch disk" in node.out("berth", "why", job.id)
    assert "no scratch disk" in pbs(node, job.id)["comment"]
    wait_until(lambda: sorted(len(victim.lines("runs")) for victim in victims) == [1, 2])
    assert sum(len(victim.history()) for victim in victims) == 1


@pytest.mark.parametrize(("order", "restraint"), [("S", "suspend"), ("L", "lower")])
def test_a_job_that_loses_one_node_yields_on_both(stopped, order, restraint):
    stopped.up("--nodes", 2, "--cpus", 2, "--mem", "8gb")
    if order == "L":
        need(stopped, "lower")
    configure(stopped, order)
    victim = running(stopped, "victim", "-N2", "-n4")
    job = urgent(stopped, "-n2", "-w", "node2").started()
    assert victim.record["run"]["parts"][0]["node"] == "node1"
    assert victim.stands_still(job) if order == "S" else is_lowered(victim.pid)
    tenants = [tenant for node in stopped.status()["nodes"] for tenant in node["tenants"]]
    assert [one["restraint"] for one in tenants if one["job"] == victim.id] == [restraint] * 2
