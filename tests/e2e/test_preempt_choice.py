"""Who yields, and what a suspended job holds meanwhile."""

import pytest
from cluster import is_alive, wait_until
from preempt import Counter, configure, running, urgent, why


@pytest.fixture
def pair(stopped):
    """node1 and node2, of 2 CPUs each."""
    stopped.up("--nodes", 2, "--cpus", 2, "--mem", "8gb")
    return stopped


def method(victim):
    return (why(victim.cluster, victim.id)["displaced"] or {}).get("method")


def test_nobody_is_touched_needlessly_or_in_vain(node):
    configure(node, "R")
    victim = running(node, "victim", "-n2")
    urgent(node, "-n2", name="fits").started()
    urgent(node, "-n3", name="hopeless").waits("resources")
    assert victim.is_untouched()


def test_no_victim_could_have_been_spared_and_equals_never_preempt(stopped):
    stopped.up("--cpus", 6, "--mem", "8gb")
    configure(stopped, "R")
    one, two, four = (running(stopped, f"v{i}", "-n", n) for i, n in enumerate((1, 1, 4)))
    Counter(stopped, "equal", "-n1").waits("resources")
    job = urgent(stopped, "-n4").started()
    assert method(four) == "requeue"
    urgent(stopped, "-n4", name="second").waits("resources")
    assert one.is_untouched() and two.is_untouched()
    assert job.record["run"]["number"] == 1


def test_a_trial_names_the_victims_and_touches_none(node):
    configure(node, "SR")
    frozen = running(node, "frozen", "-n2")
    requeued = running(node, "requeued", "-n2", "--no-suspend")
    told = node.run("sbatch", "--test-only", "-p", "urgent", "-n4", "--wrap", "true").stderr
    assert "Preempts: " in told and "Lost in all" in told
    assert f"job {frozen.id} by suspend (S), losing 0 core-hours" in told
    assert f"job {requeued.id} by requeue (R), losing " in told
    assert frozen.is_untouched() and requeued.is_untouched()


def test_a_trial_says_what_it_cannot_foresee(node):
    configure(node, "G")
    running(node, "victim", "-n4")
    told = node.run("sbatch", "--test-only", "-p", "urgent", "-a1-3", "--wrap", "true").stderr
    assert "starts only when they have finished" in told and "for its first task" in told


def test_why_names_those_who_would_yield(node):
    configure(node, "R")
    victim = running(node, "victim", "-n4")
    node.qmgr("set server scheduling = false")
    job = urgent(node, "-n4")
    assert f"Would yield job {victim.id} by requeue (R)" in node.out("berth", "why", job.id)
    assert [one["job"] for one in why(node, job.id)["victims"]] == [victim.id]


@pytest.mark.parametrize("wish", ["--nodelist=node2", "--constraint=fast"])
def test_only_jobs_on_the_wanted_nodes_yield(pair, wish):
    configure(pair, "R")
    pair.out("scontrol", "update", "NodeName=node2", "Features=fast")
    first, second = (running(pair, name, "-c2") for name in ("first", "second"))
    assert second.record["run"]["parts"][0]["node"] == "node2"
    urgent(pair, wish).started()
    assert first.is_untouched() and method(second) == "requeue"


def test_the_holder_of_a_licence_yields_wherever_it_runs(pair):
    licence = "create resource matlab type=long,flag=q", "set server resources_available.matlab=1"
    configure(pair, "HLSR", *licence)
    other = running(pair, "other", "-w", "node1")
    holder = running(pair, "holder", "-w", "node2", "-L", "matlab")
    urgent(pair, "-w", "node1", "-L", "matlab").started()
    assert other.is_untouched() and method(holder) == "requeue"


@pytest.mark.parametrize("scarce", ["--mem=6G", "--gres=gpu:1"])
def test_suspension_frees_no_memory_or_gpu(node, scarce):
    gpu = "create resource ngpus type=long,flag=nh", "set node node1 resources_available.ngpus=1"
    configure(node, "SR", *gpu)
    victim = running(node, "victim", "-n4", scarce)
    urgent(node, "-n4", scarce).started()
    assert method(victim) == "requeue"


def test_a_job_that_forbids_requeueing_is_spared_unless_deletion_follows(node):
    configure(node, "R")
    stubborn = running(node, "stubborn", "-n2", "--no-requeue")
    other = running(node, "other", "-n2")
    urgent(node, "-n2", name="first").started()
    second = urgent(node, "-n2", name="second").waits("resources")
    assert stubborn.is_untouched() and method(other) == "requeue"
    assert "nobody: the jobs below it" in node.out("berth", "why", second.id)
    node.qmgr("set sched preempt_order = RD")
    second.started()
    assert node.finish(stubborn.id)["run"]["outcome"] == "preempted"
    assert f"deleted to make room for job {second.id}" in node.out("berth", "why", stubborn.id)


def test_the_method_follows_the_walltime_left(node):
    configure(node, "R 50 S")
    early = running(node, "early", "-n2", "-t60")
    late = running(node, "late", "-n2", "-t60")
    wait_until(lambda: node.out("squeue", "-h", "-j", late.id, "-o", "%M").strip() >= "0:04")
    elapsed = int(node.out("sacct", "-nXP", "-j", late.id, "-o", "elapsedraw"))
    node.qmgr("set server scheduling = false")
    job = urgent(node, "-n4")
    node.out("qalter", "-l", f"walltime={2 * elapsed - 1}", late.id)
    node.qmgr("set server scheduling = true")
    job.started()
    assert (method(early), method(late)) == ("requeue", "suspend")


@pytest.mark.parametrize("order", ["S", "R", "D"])
def test_a_young_job_is_taken_only_when_its_exempt_time_is_over(node, order):
    configure(node, order)
    node.out("scontrol", "update", "PartitionName=workq", "PreemptExemptTime=0:02")
    victim = running(node, "victim", "-n4")
    started = victim.record["run"]["started"]
    urgent(node, "-n4").started()
    assert victim.record["incidents"][0]["time"] >= started + 2


def test_only_work_that_ends_before_the_resume_may_use_a_suspended_job_s_cores(node):
    configure(node, "S")
    victim = running(node, "victim", "-n4")
    job = urgent(node, "-n2", "-t10").started()
    long = Counter(node, "long", "-t20")
    short = running(node, "short", "-t5")
    assert long.record["state"] == "pending"
    job.finish()
    short.finish()
    victim.count_on()
    assert long.record["state"] == "pending"


def used(cluster):
    node = cluster.status()["nodes"][0]
    return node["used_cpus"], node["used_mem"] >> 30


def test_deleting_a_suspended_job_frees_just_what_it_held(node):
    configure(node, "S")
    victim = running(node, "victim", "-n4", "--mem=2G")
    urgent(node, "-n3", "--mem=1G").started()
    assert used(node) == (3, 3)
    node.out("qdel", victim.id)
    assert node.finish(victim.id)["run"]["outcome"] == "cancelled"
    assert not is_alive(victim.pid)
    assert used(node) == (3, 1)


def test_the_set_to_release_may_change_during_a_suspension(node):
    configure(node, "S", 'set server restrict_res_to_release_on_suspend = "ncpus,mem"')
    victim = running(node, "victim", "-n4", "--mem=6G")
    job = urgent(node, "-n4", "--mem=4G").started()
    assert used(node) == (4, 4)
    node.qmgr("unset server restrict_res_to_release_on_suspend")
    job.finish()
    victim.count_on()
    wait_until(lambda: used(node) == (4, 6))
    victim.finish()
    assert used(node) == (0, 0)


def test_a_job_is_spared_if_its_owner_would_then_outrank_the_urgent_job(node, users):
    greedy, modest = users
    classes = 'set sched preempt_prio = "normal_jobs, server_softlimits"'
    node.qmgr(f"set sched preempt_order = R\n{classes}")
    node.qmgr(f'set server max_run_soft = "[u:{greedy}=1]"')
    jobs = [running(node, name, "-n2", user=greedy) for name in ("one", "two")]
    wide = Counter(node, "wide", "-n4", user=modest).waits("resources")
    assert all(job.is_untouched() for job in jobs)
    node.out("scancel", wide.id)
    running(node, "narrow", "-n2", user=modest)
    assert sorted(job.is_untouched() for job in jobs) == [False, True]


def test_preempt_targets_narrow_the_choice(node):
    configure(node, "R", "create queue spare queue_type=execution, enabled=true, started=true")
    spare = running(node, "spare", "-n3", "-p", "spare")
    other = running(node, "other", "-n1")
    none = node.qsub("true", "-q", "urgent", "-l", "preempt_targets=NONE")
    assert node.job(none)["reason"] == "resources"
    node.out("qalter", "-l", 'preempt_targets="queue=spare,queue=gone"', none)
    node.finish(none)
    assert other.is_untouched() and spare.history() == [("yielded", "requeue")]
    assert "preempt_targets = queue=spare,queue=gone" in node.out("qstat", "-fxw", none)


def test_a_partition_of_a_higher_tier_preempts(node):
    node.out("scontrol", "create", "PartitionName=urgent", "PriorityTier=2")
    node.out("scontrol", "update", "PartitionName=workq", "PreemptMode=OFF")
    victim = running(node, "victim", "-n4")
    job = urgent(node, "-n4").waits("resources")
    node.out("scontrol", "update", "PartitionName=workq", "PreemptMode=CANCEL")
    job.started()
    assert method(victim) == "delete"
