"""`berth roll` and `scontrol reboot`. Nothing here reboots: the reboot command is a stand-in that
leaves a mark, and the test then restarts that node's agent with a new boot id."""

import json

import pytest
from cluster import wait_until
from traces import Job, figures, starts, swf

MARK = 'echo "$SLURM_JOB_NAME $SLURMD_NODENAME" >> {}/log'


def roll(cluster, *words, **how):
    return json.loads(cluster.out("berth", "roll", *words[:1], "--json", *words[1:], **how))


def start(cluster, hosts, script, *options):
    words = ("--duration=600", "--hosts", hosts, *options, "--", "sh", "-c", script)
    return roll(cluster, *words)["id"]


def states(cluster, number=1):
    return [node["state"] for node in roll(cluster, "status", number)["nodes"]]


def wait_states(cluster, *expected):
    wait_until(lambda: states(cluster) == list(expected), f"turns {expected}")


def node(cluster, name):
    return next(node for node in cluster.status()["nodes"] if node["name"] == name)


def log(cluster):
    return (cluster.work / "log").read_text().splitlines()


def gate(name):
    return f"for i in $(seq 1200); do [ -e {name} ] && break; sleep 0.05; done"


@pytest.fixture
def bootable(stopped):
    (stopped.root / "boot_id").write_text("first\n")
    stopped.env["BERTH_BOOT_ID_FILE"] = str(stopped.root / "boot_id")
    stopped.up("--nodes", 2, "--cpus", 4, "--mem", "8gb")
    return stopped


def restart_agent(cluster, name, boot_id):
    cluster.kill(cluster.agent_pid(name))
    wait_until(lambda: not node(cluster, name)["connected"], f"{name} to go down")
    (cluster.root / "boot_id").write_text(f"{boot_id}\n")
    cluster.up()
    wait_until(lambda: node(cluster, name)["connected"], f"{name} to come back")


def test_idle_nodes_go_first_and_a_busy_one_when_its_job_ends(cluster):
    mark = MARK.format(cluster.work)
    job = cluster.sbatch(gate("go"), "-w", "node1", "-t", "60")
    cluster.wait_state(job, "running")
    start(cluster, "node[1-3]", mark, "--check", mark, "--comment", "firmware")
    wait_states(cluster, "booked", "done", "done")
    assert "MAINT" in cluster.out("scontrol", "show", "reservation")
    (cluster.work / "go").touch()
    assert "3/3" in cluster.out("berth", "roll", "wait", 1)
    assert log(cluster) == [f"{step} node{n}" for n in (2, 3, 1) for step in ("roll", "roll-check")]
    assert cluster.job(job)["run"]["outcome"] == "completed"
    cluster.finish(cluster.sbatch("true", "-N4"))


def test_a_failure_leaves_the_node_offline_and_stops_the_roll(cluster):
    check = 'case $SLURMD_NODENAME in node[12]) printf "no\\033 GPU\\nfound\\n"; exit 3;; esac'
    start(cluster, "PBS_ALL", "true", "--check", check, "--max-failures=2", "--except=node4")
    waited = cluster.run("berth", "roll", "wait", 1)
    assert waited.returncode == 1
    assert "berth roll resume 1" in waited.stdout
    assert states(cluster) == ["failed", "failed", "waiting"]
    failed = node(cluster, "node1")
    assert failed["offline"]
    assert failed["comment"].startswith("roll 1: the check exited with 3: no")
    assert failed["comment"].endswith("GPU | found") and "\033" not in failed["comment"]
    roll(cluster, "resume", 1)
    wait_states(cluster, "failed", "failed", "done")


def test_a_missing_command_fails_and_keeps_an_admins_comment(cluster):
    cluster.qmgr("set node node1 comment=fan")
    words = "--hosts=node1", "--duration=600", "--by=2999-01-01T00:00Z", "--wait", "--json"
    ended = json.loads(cluster.run("berth", "roll", *words, "--", "no-such-command").stdout)
    assert (ended["state"], ended["by"]) == ("failed", 32472144000)
    comment = node(cluster, "node1")["comment"]
    assert "no-such-command" in comment and "/" not in comment and comment.endswith("fan")


def test_it_survives_the_server_and_can_be_paused_and_cancelled(cluster):
    start(cluster, "node[1-4]", f"{MARK.format(cluster.work)}; {gate('go-$SLURMD_NODENAME')}")
    cluster.wait_file("log")
    cluster.kill(cluster.server_pid())
    (cluster.work / "go-node1").touch()
    cluster.up()
    wait_until(lambda: len(log(cluster)) == 2, "the second turn")
    second = log(cluster)[1].split()[1]
    assert roll(cluster, "pause", 1)["state"] == "paused"
    (cluster.work / f"go-{second}").touch()
    wait_until(lambda: sorted(states(cluster)) == ["done"] * 2 + ["waiting"] * 2, "the pause")
    assert roll(cluster, "cancel", 1)["state"] == "cancelled"
    assert sorted(states(cluster)) == ["done"] * 2 + ["skipped"] * 2
    assert log(cluster) == ["roll node1", f"roll {second}"]


def test_a_reboot_waits_for_a_new_boot_id(bootable):
    mark = MARK.format(bootable.work)
    start(bootable, "node1", mark, "--reboot", "--reboot-command", mark, "--check", mark)
    wait_states(bootable, "booting")
    restart_agent(bootable, "node1", "first")
    assert states(bootable) == ["booting"]
    restart_agent(bootable, "node1", "second")
    wait_states(bootable, "done")
    assert log(bootable) == ["roll node1", "roll-reboot node1", "roll-check node1"]


def test_scontrol_reboot(bootable):
    assert "reboot_program" in bootable.run("scontrol", "reboot", "ASAP", "node2").stderr
    bootable.qmgr(f"set server reboot_program='touch {bootable.work}/asked'")
    job = bootable.sbatch(gate("go"), "-w", "node2")
    bootable.wait_state(job, "running")
    bootable.out("scontrol", "reboot", "ASAP", "nextstate=DOWN", "reason=new kernel", "node2")
    assert "no walltime" in bootable.out("berth", "roll", "status", 1)
    later = bootable.sbatch("true", "-w", "node2", "-t", "1")
    assert not (bootable.work / "asked").exists()
    (bootable.work / "go").touch()
    wait_states(bootable, "booting")
    assert (bootable.work / "asked").exists()
    restart_agent(bootable, "node2", "second")
    wait_states(bootable, "done")
    assert node(bootable, "node2")["comment"] == "new kernel"
    assert bootable.job(later)["state"] == "pending"


def test_bad_requests_are_refused(cluster):
    for words, cause in (
        ("--duration=60 -- true", "--hosts"),
        ("--hosts=node1 -- true", "--duration"),
        ("--hosts=node1 --duration=60", "name a command"),
        ("--hosts=node9 --duration=60 -- true", "no node 'node9'"),
        ("--hosts=node1 --duration=60 --at-once=0 -- true", "1 or more"),
        ("--hosts=node1 --duration=60 --reboot", "reboot_program"),
        ("--hosts=node1 --duration=60 --by=2020-01-01 -- true", "in the past"),
        ("--hosts=node[1-4] --duration=1:00:00 --by=now+3hours -- true", "after the deadline"),
        ("--duration=60 --hosts node1 node2 -- true", "node1,node2"),
        ("--hosts=node1 --duration=60 --by=2020-01-01T00:00:00+01:00 -- true", "in the past"),
        ("pause", "name one roll"),
        ("status 7", "no roll 7"),
    ):
        result = cluster.run("berth", "roll", *words.split())
        assert result.returncode and cause in result.stderr, words
    assert roll(cluster, "status") == {"rolls": []}


def test_the_simulator_counts_only_cores_that_a_job_was_kept_from(stopped):
    """The window waits for the first job, and so keeps the last from the other node's two cores
    between 1,000 and 10,000. The roll has done that node by then."""
    trace = swf(4, Job(1, 0, 10000, 2), Job(2, 1000, 20000, 1))
    options = ("-", "--nodes=2", "--maintenance=1", "--dates=1", "--at-once=1")
    ways = figures(stopped, *options, trace=trace)
    assert ways["window"]["core_hours_wasted"] == 2 * 9000 / 3600
    assert ways["roll"]["core_hours_wasted"] == 0
    assert ways["window"]["turns"] == ways["roll"]["turns"] == 2


def test_maintenance_is_simulated_though_every_job_is_skipped(stopped):
    ways = figures(stopped, "-", "--maintenance=1", "--dates=1", trace=swf(4, Job(1, 0, 10, 5)))
    assert ways["window"]["turns"] == ways["roll"]["turns"] == 1


def test_a_simulated_job_spans_the_nodes_of_a_split_machine(stopped):
    trace = swf(7, Job(1, 0, 10, 7), Job(2, 0, 10, 4), Job(3, 0, 10, 3))
    assert starts(stopped, "-", "--nodes=3", trace=trace) == {1: 0, 2: 10, 3: 10}


def test_steps_run_as_the_operator_who_asked(cluster, users):
    words = ("berth", "roll", "--hosts=node1", "--duration=600", "--wait", "--", "touch", "made")
    assert "only an operator" in cluster.run(*words, user=users[0]).stderr
    cluster.qmgr(f"set server operators={users[0]}@*")
    cluster.out(*words, user=users[0])
    assert (cluster.work / "made").owner() == users[0]
