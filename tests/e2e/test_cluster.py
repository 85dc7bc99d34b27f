"""berth up, down and status."""

import os
import sqlite3
import subprocess
from contextlib import closing

import pytest
from cluster import IS_SANITIZED, REPO, Cluster, is_alive, wait_until


def node_sizes(cluster):
    return {node["name"]: (node["cpus"], node["mem"]) for node in cluster.status()["nodes"]}


def test_by_default_there_is_one_node_the_size_of_the_machine(stopped):
    stopped.up()
    status = stopped.status()
    assert [queue["name"] for queue in status["queues"]] == ["workq"]
    assert [(node["name"], node["state"], node["cpus"]) for node in status["nodes"]] == [
        ("node1", "idle", len(os.sched_getaffinity(0)))
    ]
    assert "containment:" in stopped.out("berth", "status")


def test_up_again_changes_nothing(cluster):
    pids = cluster.server_pid(), cluster.agent_pid("node3")
    sizes = node_sizes(cluster)
    cluster.up()
    cluster.up("--nodes", 4, "--cpus", 4, "--mem", "8G")
    assert (cluster.server_pid(), cluster.agent_pid("node3")) == pids
    assert node_sizes(cluster) == sizes == {f"node{n}": (4, 8 << 30) for n in range(1, 5)}


def test_a_cluster_grows_under_running_jobs(stopped):
    stopped.up("--cpus", 2, "--mem", 1024)
    job = stopped.sbatch("echo >started; until [ -e go ]; do sleep 0.02; done")
    stopped.wait_file("started")
    stopped.up("--nodes", 11, "--cpus", 3)
    assert node_sizes(stopped) == {f"node{n}": (3, 1 << 30) for n in range(1, 12)}
    assert list(node_sizes(stopped))[-2:] == ["node10", "node11"]
    (stopped.work / "go").touch()
    assert stopped.finish(job)["run"]["outcome"] == "completed"
    fewer = stopped.run("berth", "up", "--nodes", 2)
    assert fewer.returncode == 2 and "delete node" in fewer.stderr


def test_ups_at_the_same_moment_start_one_cluster(stopped):
    ups = [stopped.start("berth", "up", "--nodes", 2) for _ in range(4)]
    assert [up.communicate()[1] for up in ups] == [""] * 4
    assert len(stopped.processes()) == 3


def test_down_ends_running_jobs_and_keeps_the_rest(cluster):
    running = cluster.sbatch("echo >started; sleep 600", "-N", 4, "--exclusive")
    waiting = cluster.sbatch("echo ran >ran")
    cluster.qmgr("set server comment = kept")
    cluster.wait_file("started")
    cluster.out("berth", "down")
    assert cluster.processes() == []
    assert not (cluster.work / "ran").exists()
    cluster.up()
    assert cluster.job(running)["run"]["outcome"] == "cancelled"
    assert cluster.finish(waiting)["run"]["outcome"] == "completed"
    assert cluster.status()["server"]["comment"] == "kept"


def test_down_finds_the_jobs_of_dead_daemons(cluster):
    cluster.sbatch("echo $$ >started; sleep 600", "-N", 4, "--exclusive")
    cluster.sbatch("echo ran >ran")
    script = int(cluster.wait_file("started"))
    cluster.kill(cluster.server_pid(), *(cluster.agent_pid(f"node{n}") for n in range(1, 5)))
    cluster.out("berth", "down")
    assert not is_alive(script)
    assert cluster.processes() == []
    assert not (cluster.work / "ran").exists()


def test_a_deleted_node_stays_away(cluster):
    agent = cluster.agent_pid("node4")
    cluster.qmgr("delete node node4")
    wait_until(lambda: not is_alive(agent), "the agent to leave")
    cluster.kill(cluster.agent_pid("node3"))
    cluster.qmgr("delete node node3")
    cluster.up()
    assert list(node_sizes(cluster)) == ["node1", "node2"]


def test_up_replaces_a_server_whose_socket_was_removed(cluster):
    (cluster.home / "berth.sock").unlink()
    cluster.up()
    assert cluster.finish(cluster.sbatch(":"))["run"]["outcome"] == "completed"


@pytest.mark.parametrize("command", ["qstat", "squeue", "sinfo", "berth status", "sbatch --wrap :"])
def test_with_no_cluster_commands_fail_and_say_what_to_do(stopped, command):
    result = stopped.run(*command.split())
    assert result.returncode != 0 and result.stdout == ""
    assert "berth up" in result.stderr


@pytest.mark.parametrize(
    ("options", "advice"),
    [("--nodes 0", "from 1 to"), ("--mem 1.5G", "such as 512M"), ("--ndoes 2", "mean --nodes")],
)
def test_bad_options_start_nothing(stopped, options, advice):
    result = stopped.run("berth", "up", *options.split())
    assert result.returncode == 2 and advice in result.stderr
    assert not stopped.home.exists()


def test_a_newer_store_is_refused_and_left_alone(stopped):
    stopped.up()
    job = stopped.sbatch(":", "--hold")
    stopped.out("berth", "down")
    path = stopped.home / "store" / "berth.db"
    with closing(sqlite3.connect(path)) as store:
        (version,) = store.execute("PRAGMA user_version").fetchone()
        store.execute(f"PRAGMA user_version = {version + 1}")
    before = path.read_bytes()
    result = stopped.run("berth", "up")
    assert result.returncode == 1 and "newer" in result.stderr
    assert path.read_bytes() == before
    with closing(sqlite3.connect(path)) as store:
        store.execute(f"PRAGMA user_version = {version}")
    stopped.up()
    assert stopped.job(job)["state"] == "pending"


def test_a_home_may_have_a_long_and_awkward_path(stopped):
    stopped.home = stopped.root / ("deep " * 30) / "it's 100% $HOME"
    stopped.env["BERTH_HOME"] = str(stopped.home)
    stopped.up()
    for job in stopped.sbatch("squeue"), stopped.qsub("qstat"):
        assert stopped.finish(job)["run"]["outcome"] == "completed"


def test_an_ordinary_user_has_a_private_cluster(stopped, programs, users):
    (stopped.root / "own").mkdir(mode=0o777)
    (stopped.root / "own").chmod(0o1777)
    own = Cluster(stopped.root / "own", programs, owner=users[0])
    own.home = own.root / ".local/state/berth"
    del own.env["BERTH_HOME"]
    how = {"env": {"HOME": str(own.root)}}
    try:
        own.out("berth", "up", **how)
        own.env["BERTH_HOME"] = str(own.home)
        assert own.finish(own.sbatch("id -un >who"))["run"]["outcome"] == "completed"
        assert own.wait_file("who") == f"{users[0]}\n"
        assert "Permission denied" in own.run("squeue", user=users[1]).stderr
        assert "only its owner's jobs" in own.run("sbatch", "--wrap", ":", user="root").stderr
    finally:
        own.close()


def test_other_users_cannot_read_the_state_or_stop_the_cluster(cluster, users):
    job = cluster.sbatch("echo >started; sleep 600 # s3cret", user=users[0], env={"A": "s3cret"})
    cluster.wait_file("started")
    search = cluster.run("grep", "-rls", "s3cret", cluster.home, user=users[1])
    assert search.stdout == ""
    assert "s3cret" not in cluster.out("berth", "jobs", "--json", user=users[1])
    assert cluster.run("berth", "down", user=users[1]).returncode == 1
    assert cluster.job(job)["state"] == "running"


def test_it_opens_no_network_port(cluster):
    sockets = {
        os.readlink(f"/proc/{pid}/fd/{fd}")
        for pid in cluster.processes()
        for fd in os.listdir(f"/proc/{pid}/fd")
    }
    with open("/proc/net/unix") as table:
        local = {f"socket:[{line.split()[6]}]" for line in table}
    assert {name for name in sockets if name.startswith("socket:")} <= local


def test_the_build_refuses_a_pure_layer_that_does_io(tmp_path):
    (tmp_path / "layer.c").write_text("#include <time.h>\nlong now(void) { return time(0); }\n")
    subprocess.run(["gcc", "-c", "layer.c"], cwd=tmp_path, check=True)
    check = [REPO / "scripts/check-layer", tmp_path, tmp_path / "layer.o"]
    result = subprocess.run(check, capture_output=True, text=True)
    assert result.returncode == 1 and "but calls: time" in result.stderr


def test_commands_load_no_library_but_libc(programs):
    """Each one more would slow every shell loop that submits."""
    header = subprocess.check_output(["readelf", "-d", programs / "berth"], text=True)
    needed = {line.split("[")[1].split(".")[0] for line in header.splitlines() if "NEEDED" in line}
    assert IS_SANITIZED or needed == {"libc"}
