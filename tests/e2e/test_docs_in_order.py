"""The pages whose commands build on each other, run in order as they are written there.

Each test names every command of its page, so a page that gains one fails until it is run too.
"""

import json
import re
import shlex
import shutil

import postgres
import pytest
from cluster import PATIENCE, wait_until
from doc_blocks import BLOCKS, NOT_RUN
from hosts import Network
from standby_site import USER, open_database
from web_client import free_port


def commands(page, stand_ins):
    chosen = [block for block in BLOCKS if block.page == page and not block.look_up(NOT_RUN)]
    text = "".join(block.text for block in chosen)
    for written, stand_in in stand_ins.items():
        assert written in text
        text = text.replace(written, stand_in)
    return re.findall(r"(?m)^[^#\n].*", text)


def shell(host, command, **how):
    return host.out("bash", "-ec", command, **how)


def background(host, command, **how):
    program, *words = shlex.split(command, comments=True)
    assert program == "berthd"
    return host.daemon(*words, **how)


def serve(host, command, **how):
    return host.wait_server(background(host, command, **how))


def stop(process):
    process.terminate()
    assert process.wait(PATIENCE) == 0


def first_event(cluster, command, env):
    """Jobs arrive until the stream has shown one, since nothing says when it has begun."""
    path = cluster.work / "stream"
    with path.open("w") as file:
        stream = cluster.start("bash", "-c", f"exec {command}", env=env, stdout=file)

    def shown():
        assert stream.poll() is None, path.read_text() + stream.stderr.read()
        cluster.sbatch("true", "--hold")
        return re.search(r"(?m)^(?:data: )?({.*})$", path.read_text())

    with stream:
        try:
            return json.loads(wait_until(shown, "an event")[1])
        finally:
            stream.terminate()


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is absent")
def test_the_web_page(stopped):
    up, token, listing, *streams = commands("web", {":8080": f":{free_port()}"})
    shell(stopped, up)
    # A tester's .curlrc might name a proxy.
    env = {"TOKEN": shell(stopped, token).strip(), "CURL_HOME": str(stopped.work)}
    (stopped.work / ".curlrc").touch()
    job = stopped.sbatch("true", "--hold")
    assert json.loads(shell(stopped, listing, env=env))["jobs"] == [{"id": job, "status": "held"}]
    kinds = [first_event(stopped, stream, env)["kind"] for stream in streams]
    assert kinds == ["job_queued"] * 2


def test_the_hosts_page(net):
    head, *nodes = map(net.host, ("head", "n1", "n2"))
    server, token, agent, sinfo, sbatch = commands("hosts", {"head:": f"{head.address}:"})
    serve(head, server)
    agent = agent.replace("berth1-...", shell(head, token).strip())
    for node in nodes:
        background(node, agent)
    head.wait_nodes(*nodes)
    for host in head, *nodes:
        assert re.search(r"workq\* .* n\[1-2\]", shell(host, sinfo, user=USER))
        assert sorted(shell(host, sbatch, user=USER).splitlines()[1:]) == ["n1", "n2"]
        (net.work / "first.out").unlink()


@pytest.fixture
def database():
    with open_database() as database:
        yield database


def keep_password(folder):
    """Returns the variables of an account whose home that is."""
    (folder / ".pgpass").write_text(f"*:*:berth:berth:{postgres.PASSWORD}\n")
    (folder / ".pgpass").chmod(0o600)
    return {"HOME": str(folder)}


def test_the_standby_page(database, programs):
    with Network(programs) as net:
        db, head1, head2, n1 = map(net.host, ("db", "head1", "head2", "n1"))
        with db.inside():
            database.start(listen=db.address)
        stand_ins = {
            "sudo -u postgres ": f"PGHOST={database.folder} PGUSER=admin {postgres.programs()}/",
            "@db/": f"@{db.address}/",
            "head1:": f"{head1.address}:",
            "head2:": f"{head2.address}:",
            "/safe/": f"{net.work}/",
        }
        role, create, server, agent, backup, restore, restart = commands("standby", stand_ins)
        env = keep_password(net.root)

        # With no terminal, the prompt reads standard input.
        shell(db, role, input=f"{postgres.PASSWORD}\n" * 2, start_new_session=True)
        shell(db, create)
        leader = serve(head1, server, env=env)
        standby = serve(head2, server.replace(head1.address, head2.address), env=env)
        background(n1, agent.replace("TOKEN", head1.token()))
        head1.wait_nodes(n1)
        assert "leading in epoch" in head1.log("server")
        assert "standing by: head1 leads" in head2.log("server")
        job = n1.sbatch("true", "--hold", user=USER)

        shell(head1, backup, env=env)
        stop(standby)
        stop(leader)
        database.sql("DROP DATABASE berth WITH (FORCE)")
        shutil.rmtree(head1.home)  # so that only the restore can tell it of the store
        shell(db, create)
        shell(head1, restore, env=env)
        serve(head1, restart, env=env)
        head1.wait_nodes(n1)
        n1.out("scontrol", "release", job, user=USER)
        assert head1.finish(job)["run"]["outcome"] == "completed"
        assert database.sql("SELECT host FROM berth.lease", "berth") == "head1"
