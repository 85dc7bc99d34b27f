"""Joining a cluster across real hosts: tokens, certificates and each refusal."""

import json
import shutil
import socket
import ssl
from pathlib import Path

import pytest
from cluster import PATIENCE, wait_until
from hosts import PORT, Network


@pytest.fixture(scope="module")
def site(programs):
    with Network(programs) as network:
        head = network.host("head")
        (head.home / "store").mkdir(parents=True)  # as an admin may, to mount a disk on it
        head.server()
        yield network


@pytest.fixture
def head(site):
    return site.hosts[0]


def refusal(host, servers, token, *options):
    """The last words of an agent that must exit."""
    assert host.agent(servers, token, *options).wait(PATIENCE) == 1, host.log("agent")
    return host.log("agent").splitlines()[-1]


def stop(head, host, agent):
    agent.terminate()
    assert agent.wait(PATIENCE) == 0
    wait_until(lambda: host.name not in head.connected())


def certificate(head, name):
    listed = json.loads(head.out("berth", "cert", "--json"))["certificates"]
    return next(entry for entry in listed if entry["name"] == name)


def test_a_host_joins_and_later_needs_no_token(site, head):
    host = site.host("first")
    token = head.token()
    agent = host.agent([head], token)
    head.wait_nodes(host)
    assert token not in Path(f"/proc/{agent.pid}/cmdline").read_text()
    assert "workq*" in host.out("sinfo", "-h", "-n", "first", user="daemon")
    printed = host.out(
        "sbatch", "-W", "-w", "first", "-o", "first", "--wrap", "hostname", user="daemon"
    )
    assert printed.startswith("Submitted") and head.wait_file("first") == "first\n"
    secret = token.split("-")[1].encode()
    assert not any(secret in path.read_bytes() for path in head.home.glob("store/*.db*"))

    assert head.run("cat", head.home / "store/berth.db", user="daemon").returncode

    stop(head, host, agent)
    keys = host.home / "nodes/first/trust"
    keys.chmod(0o755)
    host.agent([head], None)
    head.wait_nodes(host)
    assert host.run("ls", keys, user="daemon").returncode


def test_a_wrong_token_ends_the_agent_with_the_cause(site, head):
    host = site.host("wrong")
    prefix, secret, pin = head.token().split("-")
    assert "has not joined yet" in refusal(host, [head], None)
    assert "token is not valid" in refusal(host, [head], "nonsense")
    assert "token is wrong" in refusal(host, [head], f"{prefix}-{secret[::-1]}-{pin}")
    assert "not the server that the token" in refusal(
        host, [head], f"{prefix}-{secret}-{pin[::-1]}"
    )
    assert "is for the names gpu*" in refusal(host, [head], head.token("--names", "gpu*"))

    withdrawn = json.loads(head.token("--json"))
    head.token("--revoke", withdrawn["id"])
    assert "has been revoked" in refusal(host, [head], withdrawn["token"])
    brief = head.token("--expires", "1")
    wait_until(lambda: "expired" in head.token("--list"))
    assert "token has expired" in refusal(host, [head], brief)
    assert "wrong" not in head.out("pbsnodes", "-a") + head.out("berth", "cert")


def test_a_token_from_a_file_is_good_for_its_uses(site, head):
    one, two = site.host("use1"), site.host("use2")
    file = site.root / "token"
    file.write_text(head.token("--uses", "1", "--names", "use[1-2]") + "\n")
    file.chmod(0o600)
    one.agent([head], None, "--token-file", file)
    head.wait_nodes(one)
    file.chmod(0o644)
    assert "used up" in refusal(two, [head], None, "--token-file", file)
    assert "any user may read" in two.log("agent") and "may read" not in one.log("agent")


def test_another_clusters_server_gets_no_secret_and_no_agent(site, head):
    other, host = site.host("other"), site.host("lured")
    other.server()
    token = head.token()
    assert "not the server that the token" in refusal(host, [other], token)
    host.agent([other, head], token)
    head.wait_nodes(host)
    assert "refused" not in other.log("server") and not other.connected()


def test_a_name_is_not_taken_from_a_live_node_but_passes_to_a_rebooted_one(site, head):
    host, thief = site.host("diskless"), site.host("thief")
    token = head.token()
    agent = host.agent([head], token)
    head.wait_nodes(host)
    key = certificate(head, "diskless")["key"]
    assert "another host is connected" in refusal(thief, [head], token, "--name", "diskless")
    assert certificate(head, "diskless")["key"] == key and agent.poll() is None

    # The server does not hear of the end of the old connection.
    site.drop(head, [host], "tcp flags & (fin | rst) != 0")
    host.kill(agent.pid)
    host.remove_cgroups()
    shutil.copytree(
        host.home / "nodes/diskless/trust", thief.home / "old", ignore=lambda *_: ["berth.sock"]
    )
    shutil.rmtree(host.home)
    host.agent([head], token)
    wait_until(
        lambda: (
            "connected to the server" in host.log("agent").rpartition("started")[2]
            and certificate(head, "diskless")["key"] != key
        )
    )
    site.heal()
    head.wait_nodes(host)

    shutil.copytree(thief.home / "old", thief.home / "nodes/diskless/trust", dirs_exist_ok=True)
    assert "has since joined" in refusal(thief, [head], None, "--name", "diskless")


def start_job(head, host):
    script = f"echo run >> {host.name}.runs; until [ -e {host.name}.go ]; do sleep 0.05; done"
    job = head.sbatch(script, "-w", host.name)
    head.wait_file(f"{host.name}.runs")
    return job


def finish_job(head, host, job):
    (head.work / f"{host.name}.go").touch()
    assert head.finish(job)["run"]["exit_code"] == 0
    assert head.wait_file(f"{host.name}.runs") == "run\n"
    assert head.out("sacct", "-XnP", "-D", "-j", job, "-o", "state") == "COMPLETED\n"


def test_revoking_cuts_the_link_and_only_a_newer_token_mends_it(site, head):
    host = site.host("revoked")
    token = head.token()
    agent = host.agent([head], token)
    head.wait_nodes(host)
    job = start_job(head, host)
    old = certificate(head, "revoked")
    head.out("berth", "cert", "--revoke", "revoked")
    assert agent.wait(PATIENCE) == 1
    assert "was revoked: the token is older" in host.log("agent")
    assert "revoked" not in head.connected()
    assert "was revoked" in refusal(host, [head], None)

    host.agent([head], head.token())
    head.wait_nodes(host)
    new = certificate(head, "revoked")
    assert new["state"] == "valid" and new["key"] != old["key"]
    finish_job(head, host, job)


def test_a_certificate_is_renewed_and_an_expired_one_needs_a_token(site, head):
    host = site.host("brief")
    token = head.token()
    agent = host.agent([head], token)
    head.wait_nodes(host)
    job = start_job(head, host)
    file = host.home / "nodes/brief/trust/certificate.pem"
    head.qmgr("set server certificate_lifetime = 2")
    try:
        seen = set()
        wait_until(lambda: seen.add(file.read_text()) or len(seen) > 2, "two renewals")
        assert "lost the server" not in host.log("agent")
        stop(head, host, agent)
        wait_until(lambda: certificate(head, "brief")["state"] == "expired")
    finally:
        head.qmgr("unset server certificate_lifetime")
    assert "certificate of brief has expired" in refusal(host, [head], None)
    host.agent([head], token)
    head.wait_nodes(host)
    finish_job(head, host, job)


def test_the_port_speaks_only_mutual_tls_1_3(site, head):
    host = site.host("probe")

    def connect():
        with host.inside():
            return socket.create_connection((head.address, PORT), timeout=PATIENCE)

    def read_with(newest, keys=None):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
        context.maximum_version = newest
        if keys:
            context.load_cert_chain(keys)
        with context.wrap_socket(connect()) as connection:
            connection.recv(1)

    with pytest.raises(ssl.SSLError, match="PROTOCOL_VERSION"):
        read_with(ssl.TLSVersion.TLSv1_2)
    with pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"):
        read_with(ssl.TLSVersion.TLSv1_3)
    if shutil.which("openssl"):
        keys = host.root / "p384.pem"
        make = "openssl req -x509 -newkey ec -pkeyopt group:P-384 -noenc -subj /CN=probe -keyout -"
        keys.write_text(host.out(*make.split()))
        with pytest.raises(ssl.SSLError, match="CERTIFICATE_REQUIRED"):
            read_with(ssl.TLSVersion.TLSv1_3, keys)
    with connect() as plain, connect():
        plain.sendall(b"\0\0\0\1\1\x80 is a request on the local socket")
        assert plain.recv(4096)[:1] in (b"", b"\x15")  # at most, an alert
        host.agent([head], head.token())
        head.wait_nodes(host)


def test_an_ordinary_user_runs_the_daemons_on_loopback(site):
    head = site.host("private")
    head.owner = "daemon"
    homes = {name: {"env": {"BERTH_HOME": str(head.root / name)}} for name in ("p1", "p2")}
    head.endpoint = f"127.0.0.1:{PORT}"
    head.server()
    for name, home in homes.items():
        head.agent([head], head.token(), "--name", name, **home)
    wait_until(lambda: head.connected() == set(homes))
    names = head.out("srun", "-N2", "printenv", "SLURMD_NODENAME", **homes["p1"])
    assert sorted(names.split()) == list(homes)
    assert "only a manager" in head.run("berth", "token", **homes["p1"]).stderr


def test_bad_command_lines_are_explained(stopped):
    for words, complaint in [
        ("agent --token x", "with --server"),
        ("agent --server head", "is not ADDR:PORT"),
        ("agent --server head:1,:2", "needs an address"),
        ("agent --server head:1 --login --cpus 2", "takes no size"),
        ("server --listen 70000", "ADDR:PORT"),
    ]:
        result = stopped.run("berthd", *words.split())
        assert result.returncode and complaint in result.stderr, words
    stopped.up()
    assert "--listen" in stopped.run("berth", "token").stderr
