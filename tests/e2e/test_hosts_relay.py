"""Commands on joined hosts: whose rights they have, and what they do when daemons come and go."""

import contextlib
import os
import re
import signal
import socket
import ssl
from pathlib import Path
from types import SimpleNamespace

import pytest
from cluster import PATIENCE, wait_until
from hooking import add_hook, notes
from hosts import PORT, Network
from preempt import SAVES, Counter, configure, running, urgent
from test_values import MB, define, from_file, noise, value

USER = {"user": "daemon"}
PATIENT = {"env": {"BERTH_RETRY_SECONDS": str(PATIENCE)}}
AT_ONCE = {"env": {"BERTH_RETRY_SECONDS": "0"}}


@pytest.fixture(scope="module")
def site(programs):
    """A head, the nodes n1 and n2 of two CPUs each, and a login host."""
    with Network(programs) as net:
        head, n1, n2, login = map(net.host, ("head", "n1", "n2", "login"))
        head.server()
        token = head.token()
        for node in n1, n2:
            node.agent([head], token, "--cpus", 2)
        login.agent([head], token, "--login")
        head.wait_nodes(n1, n2, login)
        yield SimpleNamespace(net=net, head=head, n1=n1, n2=n2, login=login)


def complaint(host, *command, **how):
    result = host.run(*command, **how)
    assert result.returncode, f"{command} succeeded"
    return result.stderr


def with_etc(host, **files):
    """Words that run a command which sees these texts in place of files in /etc."""
    for name, text in files.items():
        (host.root / name).write_text(text)
    mounts = "".join(f"mount --bind {host.root / name} /etc/{name} && " for name in files)
    return "unshare", "-m", "sh", "-c", mounts + 'exec "$@"', "-"


def test_a_login_host_submits_and_runs_nothing(site):
    job = site.login.qsub("hostname; id -un", "-S/bin/sh", "-o", "login.out", **USER)
    record = site.login.finish(job)
    assert (record["owner"]["user"], record["owner"]["host"]) == ("daemon", "login")
    assert site.login.wait_file("login.out") == "n1\ndaemon\n"
    assert site.login.out("sinfo", "-h", "-o", "%N %C") == "n[1-2] 0/4/0/4\n"
    assert "login" not in site.head.out("berth", "each", "hostname")
    assert "has joined a cluster" in complaint(site.login, "berth", "up")
    assert "has joined a cluster" in complaint(site.login, "berth", "down")


def test_root_on_a_node_only_drains_and_resumes_it(site):
    head, n1 = site.head, site.n1
    held = head.qsub("true", "-h")
    assert "root on n1 may not run jobs" in complaint(n1, "qsub", input="true")
    assert "root on n1 may not run jobs" in complaint(n1, "sbatch", "--wrap", "true")
    for words in (
        ["berth", "token"],
        ["berth", "cert", "--revoke", "n2"],
        ["qmgr", "-c", "set server comment = mine"],
        ["qmgr", "-c", "set node n1 priority = 9"],
        ["pbsnodes", "-o", "n2"],
        ["qdel", held],
        ["qalter", "-o", "/etc/owned", held],
    ):
        complaint(n1, *words)
    for words in "pbs_rsub -R 2359 -D 60", "sacctmgr -i modify user root set defaultaccount=root":
        assert "may only drain and resume" in complaint(n1, *words.split())
    n1.out("scontrol", "update", "nodename=n1", "state=drain", "reason=fan")
    assert head.out("sinfo", "-Rh", "-o", "%E %N") == "fan n1\n"
    n1.out("scontrol", "update", "nodename=n1", "state=resume")
    n1.out("pbsnodes", "-o", "-C", "again", "n1")
    n1.out("pbsnodes", "-r", "n1")
    assert head.out("sinfo", "-Rh") == ""

    head.qmgr("set server managers = root")
    complaint(n1, "qdel", held)
    head.qmgr("set server managers = root@n1")
    complaint(site.n2, "qdel", held)
    n1.out("qdel", held)
    assert "may not run jobs" in complaint(n1, "qsub", input="true")
    n1.qmgr("unset server managers")


def test_a_user_who_differs_between_hosts_gets_no_ones_rights(site):
    head, odd = site.head, site.net.host("odd")
    passwd = "root:x:0:0::/:/bin/sh\nbin:x:1:1::/:/bin/sh\nsys:x:3:3::/:/bin/sh\n"
    before = with_etc(odd, passwd=passwd, group="root:x:0:\nwheel:x:3:\n")
    agent = odd.agent([head], head.token(), before=before)
    head.wait_nodes(odd)
    held = head.qsub("true", "-h", **USER)
    assert "uid 1 is bin on odd but daemon" in complaint(odd, "qdel", held, **USER)
    assert "uid 2 is unknown on odd but bin" in complaint(odd, "qsub", input="true", user="bin")
    head.out("qdel", held)

    for user, cause in (
        ("daemon", "is unknown on this node"),
        ("bin", "has uid 1 on this node"),
        ("sys", "gid 3 is wheel on this node"),
    ):
        job = head.sbatch("touch odd.ran", "-w", "odd", "--no-requeue", user=user)
        wait_until(lambda job=job, cause=cause: cause in str(head.job(job)), cause)
        head.run("scancel", job)
        head.finish(job)
    assert not (head.work / "odd.ran").exists()
    head.qmgr("delete node odd")
    assert agent.wait(PATIENCE) == 0


@pytest.fixture(scope="module")
def small(site):
    """A second cluster, whose server has 128 descriptors and lists daemon in the group audio."""
    head, node = site.net.host("head2"), site.net.host("m1")
    group = re.sub("(?m)^(audio:.*:).*", r"\1daemon", Path("/etc/group").read_text())
    head.server(before=(*with_etc(head, group=group), "prlimit", "--nofile=128"))
    node.agent([head], head.token())
    head.wait_nodes(node)
    return node


def test_a_host_cannot_give_a_user_a_group_that_they_are_not_in(small):
    for claimed, given in ("audio", "audio"), ("disk", "daemon"), ("root", "daemon"):
        user = "setpriv", "--reuid=daemon", f"--regid={claimed}", "--clear-groups"
        assert small.out(*user, "srun", "id", "-gn") == f"{given}\n"


def test_one_users_connections_keep_no_one_else_out(small):
    with contextlib.ExitStack() as held:
        for _ in range(100):
            connection = held.enter_context(socket.socket(socket.AF_UNIX))
            connection.connect(str(small.home / "berth.sock"))
        wait_until(lambda: "root has as many commands" in small.run("qstat", **AT_ONCE).stderr)
        small.out("qstat", **USER)
    small.out("qstat")


def test_large_values_cross_the_links_both_ways(site):
    head, login = site.head, site.login
    define(head, ["large"], "m")
    add_hook(head, "read", "execjob_begin", 'note(len(e.job.Resource_List["large"]))')
    text = noise(3 * MB)
    job = login.qsub("true", "-S/bin/sh", from_file(login, "large", text), **USER)
    assert notes(head, 1) == [str(3 * MB)]
    assert value(login, job, "large", **USER) == text
    assert "only its owner" in complaint(site.n2, "berth", "value", job, "large")
    head.finish(job)
    head.qmgr("delete hook read")


def frame(kind, fields):
    """A message whose fields are small numbers and short texts, by tag."""
    body = bytes([0x80 + len(fields)])
    for tag, item in fields.items():
        body += bytes(
            [tag, item] if isinstance(item, int) else [tag, 0xD9, len(item), *item.encode()]
        )
    return len(body).to_bytes(4, "big") + bytes([kind]) + body


def test_an_agent_gets_nothing_of_another_nodes(site):
    head, n1, n2 = site.head, site.n1, site.n2
    report, fetch, greeting = 3, 6, 9
    define(head, ["secret"], "m")
    job = head.qsub("sleep 120", "-S/bin/sh", "-lselect=host=n1", "-lsecret=" + noise(9000))
    wanted = frame(fetch, {1: 2, 3: head.wait_state(job, "running")["values"]["set"]})
    for host, refused in (n1, False), (n2, True):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(host.home / "berth.sock"))
            connection.sendall(wanted)
            assert (b"its own node's jobs" in connection.recv(4096)) == refused

    hello = frame(report, {1: 1, 2: "n1"})
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(n2.home / "berth.sock"))
        connection.sendall(hello)
        assert connection.recv(4096) == b""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    keys = n2.home / "nodes/n2/trust"
    context.load_cert_chain(keys / "certificate.pem", keys / "key.pem")
    context.load_verify_locations(keys / "authority.pem")
    for name, answer in ("n1", b"give the agent a token"), ("n2", b""):
        with n2.inside():
            plain = socket.create_connection((head.address, PORT), timeout=PATIENCE)
        with context.wrap_socket(plain) as connection:
            connection.sendall(frame(greeting, {1: name}))
            assert answer in connection.recv(4096)
            connection.sendall(hello)
            assert connection.recv(4096) == b""
    assert "it may speak only for its own node" in head.log("server")
    assert head.job(job)["state"] == "running" and head.log("server").count("node n1 is up") == 1
    head.out("qdel", job)
    head.finish(job)


def test_a_checkpoint_moves_between_hosts_through_the_shared_folder(site):
    head = site.head
    folder = site.net.root / "checkpoints"
    configure(head, "C", f"set sched checkpoint_action = signal, checkpoint_dir = {folder}")
    victim = running(head, "victim", "-n2", prelude=SAVES)
    victim.count_on(5)
    first = victim.record["run"]["parts"][0]["node"]
    job = urgent(head, "-n2", "-w", first).started()
    assert int(victim.started(2).lines("runs")[1].split()[1]) >= 5
    assert victim.record["run"]["parts"][0]["node"] != first
    job.finish()
    victim.finish()
    assert not list(folder.iterdir())


def replace(host, start, how=signal.SIGKILL):
    old = host.daemons[-1]
    old.send_signal(how)
    old.wait(PATIENCE)
    start()


def test_the_daemons_are_replaced_one_by_one_under_running_jobs(site):
    head, n1, n2, login = site.head, site.n1, site.n2, site.login
    jobs = [Counter(login, f"on-{n.name}", "-w", n.name, **USER).started() for n in (n1, n2)]
    loop = (
        "while [ ! -e enough ]; do sbatch -H --parsable -J steady --wrap : || exit; sleep .05; done"
    )
    with login.start("sh", "-c", loop, **USER, **PATIENT) as submitter:
        try:
            for host, start in (
                (head, head.server),
                (n1, lambda: n1.agent([head], None, "--cpus", 2)),
                (n2, lambda: n2.agent([head], None, "--cpus", 2)),
                (login, lambda: login.agent([head], None, "--login")),
            ):
                replace(host, start, signal.SIGTERM if host is n2 else signal.SIGKILL)
                host.out("qstat", "-B")
                head.wait_nodes(n1, n2, login)
        finally:
            (head.work / "enough").touch()
        acknowledged, errors = submitter.communicate(timeout=PATIENCE)
    assert submitter.returncode == 0, errors
    queued = head.out("squeue", "-h", "-n", "steady", "-o", "%i").split()
    assert sorted(queued) == sorted(acknowledged.split()) and queued
    head.out("scancel", "-n", "steady")
    for job in jobs:
        assert job.is_untouched()
        assert job.finish()["run"]["exit_code"] == 0 and len(job.lines("runs")) == 1


def test_a_step_streams_across_hosts_and_a_restart_of_the_server(site):
    head, login = site.head, site.login
    task = "read word; echo $word $(hostname); until [ -e back ]; do sleep .05; done; seq 99999"
    with login.start("srun", "-N2", "-l", "sh", "-c", task, **USER) as srun:
        try:
            srun.stdin.write("hello\n")
            srun.stdin.close()
            first = sorted(srun.stdout.readline() for _ in range(2))
            replace(head, lambda: ((head.work / "back").touch(), head.server()))
            rest = srun.stdout.read().splitlines()
        finally:
            (head.work / "back").touch()
    assert srun.returncode == 0 and first == ["0: hello n1\n", "1: hello n2\n"]
    for rank in "01":
        assert [line for line in rest if line[0] == rank] == [
            f"{rank}: {n}" for n in range(1, 100000)
        ]


def test_roots_job_from_the_head_runs_steps_on_its_nodes(site):
    job = site.head.sbatch("srun hostname | sort | xargs", "-N2", "-o", "roots.out")
    assert site.head.finish(job)["run"]["exit_code"] == 0
    assert site.head.wait_file("roots.out") == "n1 n2\n"


def test_with_no_server_a_command_waits_and_then_says_so(site):
    head, login = site.head, site.login
    head.daemons[-1].terminate()
    head.daemons[-1].wait(PATIENCE)
    expected = f"this host cannot reach a server ({head.endpoint}: connection refused)"
    wait_until(lambda: expected in complaint(login, "qstat", **AT_ONCE))
    assert "was not submitted" in complaint(login, "qsub", input="true", **USER, **AT_ONCE)
    with login.start("sbatch", "-H", "--parsable", "--wrap", ":", **USER, **PATIENT) as waiting:
        head.server()
        job = int(waiting.communicate(timeout=PATIENCE)[0])
    login.out("scancel", job, **USER)
    head.wait_nodes(site.n1, site.n2)


def test_a_link_outlasts_a_pause_of_the_server_and_a_lossy_network(site):
    head, login = site.head, site.login
    server = head.server_pid()
    before = len(login.log("agent"))
    os.kill(server, signal.SIGSTOP)
    try:
        waiting = login.start("sbatch", "-H", "--parsable", "-J", "once", "--wrap", ":", **USER)
        wait_until(lambda: "the server is silent" in login.log("agent")[before:])
    finally:
        os.kill(server, signal.SIGCONT)
    jobs = [int(waiting.communicate(timeout=PATIENCE)[0])]
    site.net.lose(login, 10)
    jobs += [login.sbatch(":", "-H", "-J", "once", **USER) for _ in range(5)]
    site.net.heal()
    assert sorted(map(int, head.out("squeue", "-h", "-n", "once", "-o", "%i").split())) == jobs
    head.out("scancel", "-n", "once")


def test_a_head_may_run_an_agent_in_its_servers_folder(site):
    head = site.head
    head.agent([head], head.token(), "--cpus", 1)
    head.wait_nodes(head)
    assert head.finish(head.sbatch("true", "-w", "head"))["run"]["exit_code"] == 0
    assert not Path(head.home, "relay.pid").exists()
