"""Arranging cgroup v2, where a cgroup cannot both hold processes and hand controllers down. These
need a cgroup with every controller and no process, which `make test-cgroup2` gives them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from cluster import Cluster, is_alive, wait_until
from jobs import GATE, ending, parent_of

TOP = os.environ.get("BERTH_TEST_CGROUP")
pytestmark = pytest.mark.skipif(not TOP, reason="`make test-cgroup2` runs these")
MOUNT = Path("/sys/fs/cgroup")
CONTROLLED = {"memory_limit", "cpu_set", "cpu_weight", "process_limit"}


@pytest.fixture
def scope():
    """As systemd would delegate it. It comes before `stopped`, so that it goes after."""
    path = Path(TOP, "scope")
    path.mkdir()
    yield path
    (path / "cgroup.kill").write_text("1")
    wait_until(lambda: "populated 0" in (path / "cgroup.events").read_text(), "it to empty")
    for folder, _, _ in os.walk(path, topdown=False):
        os.rmdir(folder)


def inside(cgroup, *command):
    return "sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', cgroup, *command


def cgroup_of(pid):
    return MOUNT / Path(f"/proc/{pid}/cgroup").read_text().strip().removeprefix("0::/")


def children(cgroup):
    return [path.name for path in cgroup.iterdir() if path.is_dir()]


def facts(cluster):
    return [node["facts"] for node in cluster.status()["nodes"]]


def check_controlled(cluster):
    for node in facts(cluster):
        assert all(ability in node["abilities"] for ability in CONTROLLED), node["containment"]


def test_daemons_move_to_a_leaf_and_put_their_cgroup_back(scope, stopped):
    for _ in range(2):
        stopped.out(*inside(scope, "berth", "up", "--nodes", 3))
        check_controlled(stopped)
        assert cgroup_of(stopped.server_pid()) == scope / "berth-daemons"
        stopped.out("berth", "down")
        assert not children(scope) and not (scope / "cgroup.subtree_control").read_text().strip()


def test_another_program_is_not_moved_and_the_cause_is_told(scope, stopped):
    with subprocess.Popen(inside(scope, "sleep", "300")) as other:
        try:
            wait_until(lambda: cgroup_of(other.pid) == scope, "it to enter")
            stopped.out(*inside(scope, "berth", "up"))
            assert "other programs share the cgroup" in facts(stopped)[0]["containment"]
            assert cgroup_of(other.pid) == scope
            assert (scope / "cgroup.type").read_text() == "domain\n"
            assert ending(stopped, stopped.sbatch("true")) == ("completed", 0, 0)
        finally:
            other.kill()


def test_a_user_with_a_delegated_cgroup_gets_limits(scope, stopped, programs):
    root = stopped.root / "private"
    root.mkdir()
    for path in root, scope, scope / "cgroup.procs", scope / "cgroup.subtree_control":
        shutil.chown(path, "daemon")
    cluster = Cluster(root, programs, owner="daemon")
    as_owner = "setpriv", "--reuid=daemon", "--regid=daemon", "--clear-groups"
    try:
        cluster.out(*inside(scope, *as_owner, "berth", "up"), user="root")
        check_controlled(cluster)
        number = cluster.sbatch("exec dd if=/dev/zero of=/dev/null bs=99M count=1", "--mem=20M")
        assert ending(cluster, number)[0] == "out_of_memory"
    finally:
        cluster.close()


def test_with_a_cgroup_for_jobs_the_agents_own_can_be_emptied_and_entered_again(scope, stopped):
    node, own, jobs = stopped, scope / "agent", scope / "jobs"
    (scope / "cgroup.subtree_control").write_text("+memory +cpuset +cpu +pids")
    own.mkdir()
    jobs.mkdir()
    node.up()
    node.kill(node.agent_pid("node1"))
    agent = "berthd", "agent", "--name", "node1", "--cgroup"
    refusal = node.run(*agent, "/nowhere/at/all")
    assert refusal.returncode == 1 and "--cgroup must name" in refusal.stderr

    def start_agent():
        name = f"/{jobs.relative_to(MOUNT)}"
        return node.start(*inside(own, *agent, name), stdout=None, stderr=None)

    with subprocess.Popen(inside(jobs, "sleep", "300")) as holder:
        try:
            wait_until(lambda: cgroup_of(holder.pid) == jobs, "it to enter")
            with start_agent():
                number = node.sbatch(f"echo $$ >began\n{GATE}exit 7")
                script = int(node.wait_file("began"))
                check_controlled(node)
                assert cgroup_of(script).parents[1] == jobs
                assert cgroup_of(parent_of(script)) == jobs / "berth-daemons"
                (own / "cgroup.kill").write_text("1")
            with start_agent():
                assert is_alive(script)
                (node.work / "go").touch()
                assert ending(node, number) == ("failed", 7, 0)
                node.out("berth", "down")
        finally:
            holder.kill()
