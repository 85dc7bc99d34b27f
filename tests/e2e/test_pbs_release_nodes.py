"""pbs_release_nodes, and the hook event that follows it."""

from pathlib import Path

import pytest
from cluster import wait_until
from hooking import add_hook, notes, shown
from jobs import GATE
from test_accounting_log import kinds, records

ON_ALL = "-l", "select=3,place=scatter"


@pytest.fixture
def three(stopped):
    stopped.up("--nodes", 3, "--cpus", 1, "--mem", "8gb")
    return stopped


def submit(cluster, text, *words):
    (cluster.work / "job.sh").write_text(f"cd $PBS_O_WORKDIR\n{text}\n")
    return cluster.out("qsub", *words, "job.sh").split(".")[0]


def shepherds(cluster, node):
    agent = cluster.agent_pid(node)
    children = Path(f"/proc/{agent}/task/{agent}/children").read_text().split()
    return [
        int(pid) for pid in children if b"shepherd" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]


def test_nodes_that_a_job_gives_up_take_other_work(three):
    add_hook(three, "watch", "execjob_resize", "note(e.job.Resource_List.select, e.job.exec_host)")
    wide = submit(three, f"pbs_release_nodes -k 1; cp $PBS_NODEFILE left; {GATE}", *ON_ALL)
    narrow = submit(three, "true")
    wait_until(lambda: shown(three, narrow)["job_state"] == "F")
    assert shown(three, narrow)["exec_host"] == "node3/0"
    wait_until((three.work / "left").exists)
    assert notes(three, 2) == ["2:ncpus=1 node1/0+node2/0"] * 2
    three.kill(three.server_pid())
    three.up()
    assert (three.work / "left").read_text().split() == ["node1", "node2"]

    for host, cause in ("node1", "runs the job's script"), ("node3", "is not on 'node3'"):
        refused = three.run("pbs_release_nodes", "-j", wide, host)
        assert refused.returncode and cause in refused.stderr
    three.out("pbs_release_nodes", "-j", wide, "-a")
    job = shown(three, wide)
    assert (job["job_state"], job["exec_host"]) == ("R", "node1/0")
    assert (job["Resource_List"]["select"], job["Resource_List"]["ncpus"]) == ("1:ncpus=1", 1)
    trace = three.out("tracejob", "-a", wide)
    assert "gave up node2" in trace and "(node3:ncpus=1)" in trace

    three.out("qrerun", wide)
    assert notes(three, 5)[2:] == ["1:ncpus=1 node1/0"] + ["2:ncpus=1 node1/0+node2/0"] * 2
    assert kinds(three, wide).startswith("QSucuceRS")
    phases = [fields for _, _, fields in records(three, wide)[2:8]]
    for name, counted in ("exec_host", lambda text: text.count("/")), ("Resource_List.ncpus", int):
        assert [counted(fields[name]) for fields in phases] == [3, 2, 2, 1, 1, 3]


def test_a_node_that_the_job_has_outlived_can_be_given_up(three):
    body = "for j in e.job_list.values():\n    j.in_ms_mom() and note(j.exec_host)"
    add_hook(three, "look", "exechost_periodic", body, "freq=1")
    number = submit(three, f"touch began; {GATE}", *ON_ALL, "-W", "tolerate_node_failures=all")
    wait_until((three.work / "began").exists)
    three.kill(*wait_until(lambda: shepherds(three, "node2")))
    wait_until(lambda: three.job(number)["run"]["parts"][1].get("released"))
    three.out("pbs_release_nodes", "-j", number, "-k", 1)
    job = shown(three, number)
    assert (job["job_state"], job["exec_host"]) == ("R", "node1/0+node3/0")
    wait_until(lambda: "node1/0+node3/0" in notes(three), "a periodic hook to see that too")


@pytest.mark.parametrize("strict", ["node1", "node3"])
def test_a_resize_hook_that_rejects_ends_the_job(three, strict):
    body = f"pbs.get_local_nodename() == {strict!r} and e.reject('all or nothing')"
    add_hook(three, "strict", "execjob_resize", body)
    number = submit(three, f"pbs_release_nodes node2; {GATE}", *ON_ALL)
    wait_until(lambda: shown(three, number)["job_state"] == "F")
    assert "all or nothing" in three.job(number)["run"]["note"]
    assert shown(three, number)["Exit_status"] != 0
    assert "has finished" in three.run("pbs_release_nodes", "-j", number, "-a").stderr


def test_a_step_keeps_its_node_and_outlives_the_loss_of_an_earlier_one(three):
    script = f"pbsdsh -n 2 -- sh -c 'cd $PBS_O_WORKDIR; touch began; {GATE}' && pbsdsh -- echo up"
    number = submit(three, script, *ON_ALL, "-o", "out")
    wait_until((three.work / "began").exists)
    assert "a step still runs on node3" in three.run("pbs_release_nodes", "-j", number, "-a").stderr
    three.out("pbs_release_nodes", "-j", number, "node2")
    (three.work / "go").touch()
    wait_until(lambda: shown(three, number)["job_state"] == "F")
    assert (three.work / "out").read_text() == "up\nup\n"
