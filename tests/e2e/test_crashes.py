"""Nothing is lost or doubled when daemons are killed."""

import json
import os
import random
import resource
import signal
import socket
import struct
import threading
from collections import Counter
from contextlib import suppress

import pytest
from cluster import wait_until

NODES = [f"node{n}" for n in range(1, 5)]
UNTIL_GO = "until [ -e go ]; do sleep 0.02; done"


def daemons(cluster, which):
    server = [cluster.server_pid()] if which != "agents" else []
    return server + [cluster.agent_pid(node) for node in NODES if which != "server"]


def all_jobs(cluster):
    return [line.split() for line in cluster.out("berth", "jobs", "--all").splitlines()[1:]]


@pytest.mark.parametrize("which", ["server", "agents", "both"])
def test_jobs_run_on_and_keep_their_status(cluster, which):
    ends_meanwhile = cluster.sbatch(f"echo >>a; {UNTIL_GO}; echo >ended; exit 7", "-N", 2)
    runs_on = cluster.sbatch("echo >>b; until [ -e later ]; do sleep 0.02; done; kill -USR1 $$")
    waits = cluster.sbatch("echo >>c", "-N", 4, "--exclusive")
    cluster.wait_file("a")
    cluster.wait_file("b")
    cluster.kill(*daemons(cluster, which))
    (cluster.work / "go").touch()
    cluster.wait_file("ended")
    cluster.up()
    assert cluster.finish(ends_meanwhile)["run"]["exit_code"] == 7
    assert cluster.job(runs_on)["state"] == "running"
    (cluster.work / "later").touch()
    assert cluster.finish(runs_on)["run"]["exit_signal"] == signal.SIGUSR1
    cluster.finish(waits)
    assert [(cluster.work / name).read_text() for name in "abc"] == ["\n"] * 3


@pytest.mark.parametrize("seed", [1, 2])
def test_every_job_runs_once_under_a_hail_of_kills(cluster, seed):
    choices = random.Random(seed)
    count = 150
    submit = f"""
        for i in $(seq {count}); do
            sbatch --parsable -o /dev/null -N $((1 + i % 2)) \\
                --wrap "echo $i >>marks; exit $((i % 5))" || exit
        done"""
    with cluster.start("bash", "-c", submit, env={"BERTH_RETRY_SECONDS": "60"}) as loop:
        ids = []
        for line in loop.stdout:
            ids.append(int(line))
            if choices.random() < 0.15:
                for pid in choices.sample(daemons(cluster, "both"), choices.randint(1, 5)):
                    os.kill(pid, signal.SIGKILL)
                cluster.up()
        assert loop.wait() == 0, loop.stderr.read()
    assert ids == list(range(1, count + 1))
    wait_until(lambda: cluster.out("squeue", "-h") == "", "the queue to empty")
    assert Counter((cluster.work / "marks").read_text().split()) == Counter(map(str, ids))
    assert [(job[3], job[-1]) for job in all_jobs(cluster)] == [("1", str(i % 5)) for i in ids]


class Relay:
    """Stands where a command expects the server, and loses the server's first replies."""

    def __init__(self, cluster, losses):
        self.home = cluster.root / "relay"
        self.home.mkdir()
        self.server = str(cluster.home / "berth.sock")
        self.losses = losses
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(self.home / "berth.sock"))
        self.listener.listen()
        self.thread = threading.Thread(target=self.serve)

    def __enter__(self):
        self.thread.start()
        return {"BERTH_HOME": str(self.home), "BERTH_RETRY_SECONDS": "2"}

    def __exit__(self, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.thread.join()
        self.listener.close()

    @staticmethod
    def frame(source):
        header = source.recv(5, socket.MSG_WAITALL)
        return header + source.recv(struct.unpack(">I", header[:4])[0], socket.MSG_WAITALL)

    def serve(self):
        with suppress(OSError):
            for number in range(1000):
                with self.listener.accept()[0] as command, socket.socket(socket.AF_UNIX) as server:
                    server.connect(self.server)
                    server.sendall(self.frame(command))
                    reply = self.frame(server)
                    if number >= self.losses:
                        command.sendall(reply)


def test_a_retry_gives_the_same_job(cluster):
    with Relay(cluster, losses=3) as env:
        assert cluster.sbatch(":", "--hold", env=env) == 1
    assert len(all_jobs(cluster)) == 1


def test_a_command_that_gives_up_says_what_is_known(cluster):
    with Relay(cluster, losses=1000) as env:
        unsure = cluster.run("sbatch", "--hold", "--wrap", ":", env=env)
    assert unsure.returncode != 0 and "may have been accepted" in unsure.stderr
    cluster.kill(cluster.server_pid())
    sure = cluster.run("qsub", input=":", env={"BERTH_RETRY_SECONDS": "0"})
    assert sure.returncode != 0 and "was not submitted" in sure.stderr
    cluster.up()
    assert len(all_jobs(cluster)) == 1


def test_a_waiting_command_outlasts_a_restart(cluster):
    with cluster.start("sbatch", "--wait", "--wrap", f"echo >a; {UNTIL_GO}; exit 3") as waiting:
        cluster.wait_file("a")
        cluster.kill(cluster.server_pid())
        (cluster.work / "go").touch()
        cluster.up()
        assert waiting.wait(60) == 3


def test_a_cancel_reaches_a_node_when_it_returns(cluster):
    job = cluster.sbatch("echo >a; sleep 600")
    cluster.wait_file("a")
    cluster.kill(cluster.agent_pid("node1"))
    cluster.out("scancel", job)
    assert cluster.job(job)["state"] == "ending"
    cluster.up()
    assert cluster.finish(job)["run"]["outcome"] == "cancelled"


def test_a_failed_write_acknowledges_nothing_and_the_server_recovers(cluster):
    kept = cluster.sbatch(":", "--hold")
    server = cluster.server_pid()
    log = cluster.home / "server.log"
    limits = resource.prlimit(server, resource.RLIMIT_FSIZE)
    resource.prlimit(server, resource.RLIMIT_FSIZE, (log.stat().st_size + 4096, limits[1]))
    refused = cluster.run("sbatch", "--wrap", "echo >ran", env={"BERTH_RETRY_SECONDS": "0"})
    assert refused.returncode != 0 and refused.stdout == ""
    assert "dropping what was not stored" in log.read_text()
    resource.prlimit(server, resource.RLIMIT_FSIZE, limits)
    assert cluster.finish(cluster.sbatch(":"))["id"] == kept + 1
    assert cluster.server_pid() == server
    assert not (cluster.work / "ran").exists()


def test_garbage_on_the_socket_harms_nobody(cluster):
    for garbage in b"GET / HTTP/1.0\r\n\r\n", b"\0\0\0\3\1abc", b"\0\0\0\5\1\xdd\xff\xff\xff\xff":
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(cluster.home / "berth.sock"))
            connection.sendall(garbage)
            assert connection.recv(1) == b""
    assert cluster.finish(cluster.sbatch(":"))["run"]["outcome"] == "completed"


def test_a_long_listing_has_every_job_once(cluster):
    cluster.sbatch(":", "--array=1-1100", "--begin=now+1day")
    cluster.out("scontrol", "hold", "1_[2-1100]")  # which makes each a job of its own
    cluster.out("scancel", *range(3, 1101, 2), *range(2, 400, 2))
    listed = json.loads(cluster.out("berth", "jobs", "--all", "--json"))["jobs"]
    assert [job["id"] for job in listed] == list(range(1, 1101))


def test_no_daemon_dies_of_writing_to_a_closed_connection(cluster):
    pids = daemons(cluster, "all")
    for pid in pids:
        os.kill(pid, signal.SIGPIPE)
    cluster.out("srun", "-N", len(NODES), "true")
    assert daemons(cluster, "all") == pids
