"""One user's flood leaves room for the others, and for root."""

import contextlib
import os
import pwd
import select
import signal
import socket
import struct
from pathlib import Path

import pytest
from cluster import PATIENCE, wait_until
from hooking import add_hook
from hosts import PORT

AT_ONCE = {"BERTH_RETRY_SECONDS": "0"}
REQUEST, REPLY, PIECE, AWAY = 1, 2, 5, 11
MIB = 1 << 20


def frame(kind, body):
    return struct.pack(">IB", len(body), kind) + body


SUBMIT = frame(REQUEST, b"\x81\x01\x01")
LIST_JOBS = frame(REQUEST, b"\x81\x01\x0a")
LIST_CLUSTER = frame(REQUEST, b"\x81\x01\x0b")


@pytest.fixture
def connect():
    """Makes connections to a cluster's socket as a user. They last until the test ends."""
    with contextlib.ExitStack() as held:

        def make(cluster, user, count=1):
            account = pwd.getpwnam(user)
            made = [held.enter_context(socket.socket(socket.AF_UNIX)) for _ in range(count)]
            os.setegid(account.pw_gid)
            os.seteuid(account.pw_uid)
            try:
                for connection in made:
                    connection.connect(str(cluster.home / "berth.sock"))
                    connection.settimeout(PATIENCE)
            finally:
                os.seteuid(0)
                os.setegid(0)
            return made

        yield make


def limit_files(cluster, pid, count):
    cluster.out("prlimit", f"--pid={pid}", f"--nofile={count}:")


def descriptors(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def is_answered(connection):
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


def fill_up(cluster, user, connect):
    """Connects until the user's next command is turned away."""
    flood = []

    def is_turned_away():
        flood.extend(connect(cluster, user, 64))
        return "open files" in cluster.run("qstat", user=user, env=AT_ONCE).stderr

    wait_until(is_turned_away)
    return flood


def test_no_number_of_users_locks_root_out(node, users, connect):
    before = descriptors(node.server_pid())
    limit_files(node, node.server_pid(), 128)
    flood = fill_up(node, "daemon", connect)
    node.out("qstat", user="bin", env=AT_ONCE)
    for user in "bin", "sys", "sync", "games", "man", "lp", "mail", "news", "uucp":
        flood += fill_up(node, user, connect)
    node.finish(node.qsub("true", env=AT_ONCE))
    for connection in flood:
        connection.close()
    wait_until(lambda: descriptors(node.server_pid()) < before + 5, "descriptors to come back")
    node.out("qstat", user="daemon", env=AT_ONCE)


def test_a_server_out_of_descriptors_serves_its_queue_once_it_has_some(node):
    limit_files(node, node.server_pid(), 1)
    with node.start("qstat", env=AT_ONCE) as waiting:
        log = node.home / "server.log"
        wait_until(lambda: "cannot take a connection: Too many" in log.read_text())
        limit_files(node, node.server_pid(), 1024)
        assert waiting.wait(PATIENCE) == 0


def test_unfinished_values_count_against_their_sender(node, users, connect):
    piece = frame(PIECE, b"\x82\x01\xa1x\x02\xc6" + struct.pack(">I", MIB) + b"v" * MIB)
    with pytest.raises(ConnectionError):
        for connection in connect(node, "daemon", 20):
            for _ in range(15):
                connection.sendall(piece)
    node.out("qstat", user="bin", env=AT_ONCE)


def read_kind(connection):
    size, kind = struct.unpack(">IB", connection.recv(5, socket.MSG_WAITALL))
    connection.recv(size, socket.MSG_WAITALL)
    return kind


def test_news_of_a_job_lets_no_request_overtake_its_value(node, users, connect):
    def about_job_1(kind):
        return frame(REQUEST, bytes([0x82, 1, kind, 3, 0x91, 0x81, 1, 1]))

    attend, cancel = about_job_1(35), about_job_1(2)
    value = frame(PIECE, b"\x83\x01\xa1x\x02\xc5\x20\x00" + b"v" * 0x2000 + b"\x03\x01")
    node.qmgr("create resource x type=string")
    with node.start("salloc", "cat"):
        wait_until(lambda: node.out("squeue", "-h", "-t", "running"), "the allocation")
        (connection,) = connect(node, "root")
        connection.sendall(attend)
        assert read_kind(connection) == REPLY
        connection.sendall(cancel + value + attend)
        assert [read_kind(connection) for _ in range(3)] == [REPLY] * 3
    node.finish(node.qsub("true", env=AT_ONCE))


def test_a_listing_waits_behind_few_of_another_users(node, users, connect):
    node.out("qstat", user="daemon")
    *flood, other = connect(node, "daemon", 300) + connect(node, "bin")
    for connection in flood[-1], other:
        connection.sendall(LIST_JOBS)
        connection.recv(MIB)
    with select.epoll() as answers:  # it lists them in the order that they came
        os.kill(node.server_pid(), signal.SIGSTOP)
        for connection in *flood, other:
            answers.register(connection, select.EPOLLIN)
            connection.sendall(LIST_CLUSTER)
        os.kill(node.server_pid(), signal.SIGCONT)
        wait_until(lambda: all(map(is_answered, [*flood, other])), "every answer")
        order = [fd for fd, _ in answers.poll()]
    assert order.index(other.fileno()) < len(flood)
    assert {connection.recv(5)[4] for connection in flood} == {REPLY}


def test_changes_that_wait_for_a_hook_are_counted_after_a_hang_up(node, users, connect):
    add_hook(node, "slow", "queuejob", "await_file('go')", "alarm=120")
    node.out("qstat", user="daemon")  # few connections may wait for a first look-up of the name
    for _ in range(11):
        for connection in connect(node, "daemon", 100):
            connection.sendall(SUBMIT)
            connection.close()

    def is_put_off():
        (probe,) = connect(node, "daemon")
        probe.sendall(frame(REQUEST, b"\x81\x01\x05"))  # an alter of no job
        return probe.recv(5)[4] == AWAY

    wait_until(is_put_off)
    refused = node.run("qsub", input="true", user="daemon", env=AT_ONCE)
    assert "1024 changes under way" in refused.stderr and "not submitted" in refused.stderr
    node.out("qstat", user="daemon", env=AT_ONCE)
    (node.work / "go").touch()
    node.qsub("true", "-h", user="daemon", env={"BERTH_RETRY_SECONDS": str(PATIENCE)})


def test_bad_messages_and_unread_answers_fill_neither_log_nor_memory(node, users, connect):
    empty_targets = b"\x81\x03\xdd" + struct.pack(">I", 8 * MIB) + b"\x80" * 8 * MIB
    (heavy,) = connect(node, "daemon")
    heavy.sendall(frame(REQUEST, empty_targets))
    assert heavy.recv(1) == b""
    for connection in connect(node, "daemon", 200):
        connection.sendall(frame(REQUEST, b"\xc1"))
        assert connection.recv(1) == b""
    (deaf,) = connect(node, "daemon")
    with pytest.raises(ConnectionError):
        for _ in range(1000):
            deaf.sendall(LIST_CLUSTER * 1000)
    log = (node.home / "server.log").read_text()
    assert "more than 256 MiB of memory" in log and log.count("closing a connection") < 100
    node.out("qstat", user="bin", env=AT_ONCE)


def test_floods_at_a_relay_and_at_the_port_keep_no_one_out(net, connect):
    head, login, late = map(net.host, ("head", "login", "late"))
    server = head.server()
    token = head.token()
    agent = login.agent([head], token, "--login")
    head.wait_nodes(login)
    limit_files(login, agent.pid, 128)
    fill_up(login, "daemon", connect)
    login.out("qstat", user="bin", env=AT_ONCE)
    login.out("qstat", env=AT_ONCE)

    limit_files(head, server.pid, 256)
    with contextlib.ExitStack() as held:

        def knock(host):
            with host.inside():
                return held.enter_context(socket.create_connection((head.address, PORT)))

        first = knock(late)
        flood = [knock(login) for _ in range(300)]
        second = knock(late)
        wait_until(lambda: sum(map(is_answered, flood)) > 200, "the flood to be cut")
        head.out("qstat", env=AT_ONCE)
        assert not is_answered(first) and not is_answered(second)
        late.agent([head], token, "--login")
        head.wait_nodes(late)


def test_a_daemon_started_without_standard_streams_gives_their_places_to_nothing(stopped):
    with stopped.start("sh", "-c", "exec berthd server <&- >&- 2>&-") as server:
        try:
            wait_until(lambda: stopped.run("qstat", env=AT_ONCE).returncode == 0)
            streams = {Path(f"/proc/{server.pid}/fd/{fd}").readlink() for fd in range(3)}
        finally:
            server.terminate()
    assert (streams, server.returncode) == ({Path("/dev/null")}, 0)
