"""The options and commands for preemption: users', operators' and `berth each`."""

import json
import signal

from cluster import is_alive, wait_until
from preempt import configure, pbs, running, urgent


def refusal(cluster, *command, **how):
    result = cluster.run(*command, **how)
    return result.returncode, result.stderr.partition("\n")[0]


def test_checkpoint_options(node):
    forms = {
        "n": "n",
        "u": "u",
        "s": "s",
        "c=30": "c=30",
        "w": "w=60",
        "none": "n",
        "enabled,interval=5,periodic": "w=5",
    }
    jobs = [node.qsub("true", "-h", "-c", form) for form in forms]
    assert [pbs(node, job)["Checkpoint"] for job in jobs] == list(forms.values())
    assert node.job(jobs[3])["checkpoint_every"] == 1800

    def selected(condition):
        return [int(name.split(".")[0]) for name in node.out("qselect", "-c", condition).split()]

    assert selected("n") == [jobs[0], jobs[5]]
    assert selected(".gt.w=30") == [jobs[0], *jobs[2:6]]
    node.out("qalter", "-c", "u", "-W", "suspendable=false,preempt_signal=USR2", jobs[3])
    shown = pbs(node, jobs[3])
    assert (shown["Checkpoint"], shown["suspendable"], shown["preempt_signal"]) == (
        "u",
        "False",
        12,
    )
    for bad in "-cx", "-cw=0", "-cn=3", "-Wsuspendable=maybe", "-Wpreempt_signal=KILL":
        assert node.run("qsub", bad, input="true").returncode == 2, bad
    assert node.run("qsub", "-l", "preempt_targets=bogus", input="true").returncode != 0


def test_partitions_map_onto_queues(node):
    settings = "PriorityTier=7", "PreemptMode=lower,requeue", "GraceTime=30"
    node.out("scontrol", "create", "PartitionName=p", *settings, "PreemptExemptTime=1:30")
    queue = node.status()["queues"][-1]
    names = "priority", "preempt_tier", "preempt_order", "preempt_grace", "preempt_exempt_time"
    assert [queue[name] for name in names] == [7, 7, "LR", 30, 90]
    shown = node.out("scontrol", "show", "partition", "p").split()
    assert {"PreemptMode=LOWER,REQUEUE", "GraceTime=30", "PreemptExemptTime=00:01:30"} < set(shown)
    for mode, order in ("OFF", "none"), ("SUSPEND,GANG", "S"), ("CLUSTER", None):
        node.out("scontrol", "update", "PartitionName=p", f"PreemptMode={mode}")
        assert node.status()["queues"][-1]["preempt_order"] == order
    assert refusal(node, "scontrol", "update", "PartitionName=p", "PreemptMode=GANG")[0] == 1
    assert "PreemptMode             = SUSPEND,CHECKPOINT,REQUEUE\n" in node.out(
        "scontrol", "show", "config"
    )


def test_an_operator_suspends_and_resumes(node, users):
    job = running(node, "job", "-n2", user=users[0])
    clock = running(node, "clock")
    denied = refusal(node, "scontrol", "suspend", job.id, user=users[0])
    assert denied == (1, f"Access/permission denied for job {job.id}")
    assert refusal(node, "qsig", "-s", "suspend", job.id, user=users[0])[0] == 159
    for _ in range(2):
        node.out("scontrol", "suspend", job.id)
    wait_until(lambda: job.stands_still(clock))
    assert pbs(node, job.id)["substate"] == 43
    assert node.out("qselect", "-s", "S").startswith(f"{job.id}.")
    assert "by an operator" in node.out("berth", "why", job.id)
    assert refusal(node, "qsig", "-s", "admin-resume", job.id)[0] == 73
    node.out("qsig", "-s", "resume", job.id)
    job.count_on()
    again = refusal(node, "scontrol", "resume", job.id)
    assert again == (1, f"Job is not suspended for job {job.id}")
    held = node.sbatch("true", "--hold")
    assert refusal(node, "scontrol", "suspend", held)[1].startswith("Job is pending execution")


def test_admin_suspend_puts_the_node_in_maintenance(node):
    job = running(node, "job")
    node.out("qsig", "-s", "admin-suspend", job.id)
    wait_until(lambda: f"maintenance_jobs = {job.id}." in node.out("pbsnodes", "node1"))
    assert "state = maintenance" in node.out("pbsnodes", "node1")
    waiting = node.sbatch("true")
    assert refusal(node, "qsig", "-s", "resume", job.id)[0] == 73
    assert node.job(waiting)["state"] == "pending"
    node.out("qsig", "-s", "admin-resume", job.id)
    job.count_on()
    node.finish(waiting)


def each(cluster, *words, **how):
    result = cluster.run("berth", "each", "--json", *words, **how)
    nodes = json.loads(result.stdout)["nodes"]
    return result.returncode, {one["node"]: (one["result"], one["output"]) for one in nodes}


def test_each_runs_on_every_node_at_once_however_busy(cluster):
    configure(cluster, "R")
    busy = urgent(cluster, "-N4", "--exclusive", "--mem=0", "--no-suspend").started()
    cluster.out("pbsnodes", "-o", "node2")
    cluster.kill(cluster.agent_pid("node4"))
    wait_until(lambda: cluster.status()["nodes"][3]["state"] == "down")
    meet = """touch here.$SLURMD_NODENAME
for i in $(seq 1200); do [ $(ls here.* | wc -l) = 3 ] && break; sleep 0.05; done
echo $(ls here.* | wc -l); [ $SLURMD_NODENAME != node3 ] || { echo bad >&2; exit 3; }"""
    assert each(cluster, "--", "sh", "-c", meet) == (
        1,
        {
            "node1": ("exit 0", "3\n"),
            "node2": ("exit 0", "3\n"),
            "node3": ("exit 3", "3\nbad\n"),
            "node4": ("down", ""),
        },
    )
    assert busy.record["run"]["number"] == 1
    cluster.up()
    told = cluster.out("berth", "each", "--hosts", "node[1,4]", "printf", r"a\tb\033[2J\n")
    assert told.splitlines()[:2] == [rf"{name}: a{chr(9)}b\x1b[2J" for name in ("node1", "node4")]
    assert told.split()[-3:] == ["node4", "exit", "0"]


def test_each_can_suspend_and_runs_as_the_caller(node, users):
    job = running(node, "job", "-n4")
    assert "only an operator" in refusal(node, "berth", "each", "true", user=users[0])[1]
    node.qmgr(f"set server operators = {users[0]}@*")
    look = f"id -un; squeue -h -j {job.id} -o %T"
    result = each(node, "--method", "suspend", "--", "sh", "-c", look, user=users[0])
    assert result == (0, {"node1": ("exit 0", f"{users[0]}\nSUSPENDED\n")})
    job.count_on()


def test_each_cancels_its_jobs_when_interrupted(node):
    with node.start("berth", "each", "sh", "-c", "echo $$ >pid; exec sleep 100") as process:
        pid = int(node.wait_file("pid"))
        process.send_signal(signal.SIGINT)
        assert process.communicate()[0].split()[-2:] == ["node1", "cancelled"]
    assert process.returncode == 128 + signal.SIGINT
    wait_until(lambda: not is_alive(pid))


def test_each_explains_mistakes(node):
    assert "name a command" in refusal(node, "berth", "each")[1]
    assert "no node 'node9'" in refusal(node, "berth", "each", "--hosts", "node9", "true")[1]
    assert "share, lower" in refusal(node, "berth", "each", "--method", "delete", "true")[1]
    assert each(node, "no-such-command")[1]["node1"][0] == "exit 127"
    assert each(node, "--chdir", "/no/such", "touch", node.work / "ran")[0] == 1
    assert not (node.work / "ran").exists()
    assert each(node, "--timeout", "1", "sleep", "100")[1]["node1"][0].startswith("timeout")


def test_a_limit_shows_with_its_use_and_its_holders(node):
    user = node.out("id", "-un").strip()
    node.out("sacctmgr", "-i", "add", "account", "org", "GrpTRES=cpu=2")
    node.out("sacctmgr", "-i", "add", "user", user, "account=org")
    holder = running(node, "holder", "-A", "org", "-n2")
    waiting = node.sbatch("true", "-A", "org")
    assert node.out("squeue", "-h", "-j", waiting, "-o", "%r") == "AssocGrpCpuLimit\n"
    told = node.out("berth", "why", waiting)
    assert f"job {holder.id} of {user}, in account org, holds 2" in told
    shown = node.out("scontrol", "show", "assoc_mgr", "accounts=org", "flags=assoc")
    assert "GrpTRES=cpu=2(2),mem=N(0),node=N(1)" in shown and "QOS" not in shown
