"""HTTP: turning it on, tokens, the API, metrics, the stream of events, and the page."""

import json
import os
import shutil
import socket
import ssl
import subprocess
from pathlib import Path
from urllib.parse import quote

import jsonschema
import pytest
from cluster import wait_until
from conftest import temporary_cluster
from preempt import configure
from web_browser import CHROMIUM, Browser
from web_client import Web, free_port, read_events

MARKUP = '<img src=x onerror="window.hit=1">'
SLEEP = "exec sleep 600"


@pytest.fixture(scope="module")
def web(programs):
    """Job 1 has been requeued for job 2, which runs; node2 is due for maintenance."""
    with temporary_cluster(programs) as cluster:
        web = Web(cluster, "--nodes", 2, "--cpus", 2, "--mem", "1gb")
        configure(cluster, "R", "create account physics grp_tres.ncpus=8")
        cluster.qmgr(f"set node node2 comment='{MARKUP}'")
        size = "-N2", "-n4", "-t30", "-A", "physics"
        cluster.wait_state(cluster.sbatch(SLEEP, *size, "--requeue", "-J", MARKUP), "running")
        cluster.wait_state(cluster.sbatch(SLEEP, *size, "-p", "urgent", "-J", "rush"), "running")
        wait_until(lambda: cluster.job(2)["run"]["pid"])
        cluster.qmgr("create hook kept event=modifyjob")
        window = "starttime=now+2hours", "duration=60", "flags=maint", "nodes=node2", "user=root"
        cluster.out("scontrol", "create", "reservation=firmware", *window)
        yield web


def helper_of(cluster):
    pid = cluster.server_pid()
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [int(c) for c in children if Path(f"/proc/{c}/comm").read_text() == "berth-web\n"]


def test_the_api_gives_what_the_commands_do(web):
    cluster = web.cluster
    assert cluster.job(2).items() <= web.get("jobs/2").items()
    ours, theirs = web.get("jobs/1/why"), json.loads(cluster.out("berth", "why", "--json", 1))
    assert ours.keys() == theirs.keys() and ours["history"] == theirs["history"]
    assert ours["displaced"]["by"] == 2

    listed = web.get("jobs?estimates&fields=name,status,placement,start,end")["jobs"]
    assert [(job["name"], job["status"]) for job in listed] == [
        (MARKUP, "pending"),
        ("rush", "running"),
    ]
    assert listed[0]["placement"] == {"node1": 2, "node2": 2}
    assert listed[0]["start"] >= listed[1]["end"] == listed[1]["start"] + 1800
    first = web.get("jobs?limit=1&fields=id")
    assert (first["jobs"], first["next"]) == ([{"id": 1}], 1)
    assert web.get("jobs?after=1&fields=id")["jobs"] == [{"id": 2}]
    for choice in "state=running", "queue=urgent":
        assert web.get(f"jobs?{choice}&fields=id")["jobs"] == [{"id": 2}]
    assert len(web.get(f"jobs?user={cluster.job(1)['owner']['user']}")["jobs"]) == 2
    assert web.get("jobs?user=nobody")["jobs"] == web.get("nodes?state=idle")["nodes"] == []
    assert web.get("nodes/node2?fields=state,comment") == {"state": "full", "comment": MARKUP}
    assert web.get("reservations/firmware")["placement"] == {"node2": 2}
    physics = next(a for a in web.get("accounts")["accounts"] if a["name"] == "physics")
    assert physics["grp_tres"] == {"ncpus": 8}
    assert {"name": "ncpus", "amount": 4} in physics["load"]["tres"]


def test_every_route_answers_as_described(web):
    description = web.get("openapi.json", token="")
    names = {"jobs": "1", "nodes": "node1", "reservations": "firmware"}
    for path, route in description["paths"].items():
        name = names.get(path.removeprefix("/api/v1/").split("/")[0], "")
        path = path.format(id=name, name=name)
        assert web.ask(path, "")[0] == (200 if route["get"].get("security") == [] else 401), path
        content = route["get"]["responses"]["200"]["content"]
        if "application/json" in content:
            schema = content["application/json"]["schema"]
            answer = web.get(path)
            jsonschema.validate(answer, schema | {"components": description["components"]})
            if "$ref" in schema:
                view = description["components"]["schemas"][schema["$ref"].split("/")[-1]]
                assert answer.keys() == view["properties"].keys(), path


def test_mistakes_are_named(web):
    for path, status, words in [
        ("jobs/99", 404, "no such job"),
        ("jobs/99/why", 404, "no such job"),
        ("jobs/x", 400, "not a job's id"),
        ("nodes/node9", 404, "no such node"),
        ("jobs?limit=0", 400, "limit"),
        ("jobs?after=%ff", 400, "takes an id"),
        ("jobs?state=asleep", 400, "pending"),
        ("jobs?fields=colour", 400, "no field 'colour'"),
        ("jobs?user", 400, "needs a value"),
        ("events?job=1,", 400, "takes ids"),
        ("jobs?token=x", 400, "no parameter 'token'"),
        ("/../store/berth.db", 404, "nothing is served"),
    ]:
        got, text = web.ask(path)
        assert got == status and words in json.loads(text)["error"], path
    assert web.ask("jobs/1", method="DELETE")[0] == 405


def test_a_task_goes_by_its_name(stopped):
    web = Web(stopped, "--cpus", 2, "--mem", "8gb")
    stopped.qmgr("create account physics grp_tres.ncpus=1")
    script = f"[ $SLURM_ARRAY_TASK_ID = 1 ] || {SLEEP}"
    assert stopped.sbatch(script, "--array=1-3", "-A", "physics") == 1
    wait_until(lambda: stopped.job("1_2")["state"] == "running" and stopped.job("1_2")["id"] != 1)
    ids = {name: stopped.job(name)["id"] for name in ("1_1", "1_2", "1[2]", "1_3")}
    assert list(ids.values()) == [2, 3, 3, 1]  # finished, running, and not a job yet
    for name, number in ids.items():
        path = f"jobs/{quote(name)}"
        assert web.get(path)["id"] == web.get(f"{path}/why")["id"] == number
    for name, status, words in [
        ("1_4", 404, "has no task 4"),
        ("2_1", 404, "has no task 1"),
        ("9_1", 404, "no such job"),
        ("1_", 400, "not a job's id"),
    ]:
        got, text = web.ask(f"jobs/{name}")
        assert got == status and words in text, name
    described = web.get("openapi.json")["paths"]["/api/v1/jobs/{id}"]["get"]["parameters"][0]
    for name in 1, "1_2":
        jsonschema.validate(name, described["schema"])
    assert "job 1_2 of " in stopped.out("berth", "why", 1)


def test_tokens_are_listed_revoked_and_never_kept(web):
    cluster = web.cluster
    made = json.loads(web.new_token("--json", "--label", "laptop", "--expires", "2h"))
    assert web.get("token", made["token"])["expires"] == made["made"] + 7200
    assert "laptop" in cluster.out("berth", "api-token", "--list")
    with web.open("events/stream", made["token"]) as stream:
        cluster.out("berth", "api-token", "--revoke", made["id"])
        cluster.out("scontrol", "update", "job=1", "comment=unseen")
        assert b"data:" not in stream.read()
    status, text = web.ask("jobs", made["token"])
    assert status == 401 and "revoked" in text
    assert "expires" in cluster.run("berth", "api-token", "--expires", "400d").stderr
    kept = [*cluster.home.glob("store/*.db*"), cluster.home / "server.log"]
    assert not any(web.token[-64:].encode() in path.read_bytes() for path in kept)


def test_a_user_sees_only_what_the_commands_show(web, users):
    cluster, user = web.cluster, users[0]
    token = web.new_token(user=user)
    assert web.get("cluster", token)["role"] == "user"
    assert cluster.job(2, user=user).items() <= web.get("jobs/2", token).items()
    assert web.get("jobs/2")["submit_line"] and not web.get("jobs/2", token)["submit_line"]
    own = cluster.sbatch(SLEEP, "--hold", user=user)
    cluster.qmgr("set server query_other_jobs=false")
    try:
        assert web.get("jobs?fields=id", token)["jobs"] == [{"id": own}]
        assert web.ask("jobs/1", token)[0] == web.ask("jobs/1/why", token)[0] == 404
        assert {event["job"] for event in web.get("events", token)["events"]} == {0, own}
        assert [tenant["job"] for tenant in web.get("nodes/node1", token)["tenants"]] == [0]
    finally:
        cluster.qmgr("set server query_other_jobs=true")
        cluster.out("scancel", own)
    assert "Uid:\t0" not in Path(f"/proc/{helper_of(cluster)[0]}/status").read_text()


def test_metrics(web):
    (web.cluster.work / "kept.py").write_text("import pbs\npbs.event().accept()\n")
    web.cluster.qmgr("import hook kept application/x-python default kept.py")
    web.cluster.out("scontrol", "update", "job=1", "comment=counted")
    hook = 'berth_hook_duration_seconds_count{hook="kept",event="modifyjob"}'
    text = wait_until(lambda: hook in (text := web.ask("/metrics", "")[1]) and text)
    web.cluster.qmgr("delete hook kept")
    figures = dict(line.rsplit(" ", 1) for line in text.splitlines() if line[0] != "#")
    assert all(name.startswith("berth_") for name in figures)
    expected = {
        'berth_jobs{queue="workq",state="queued"}': "1",
        'berth_jobs{queue="urgent",state="running"}': "1",
        'berth_nodes{state="full"}': "2",
        'berth_preemptions_total{method="requeue"}': "1",
        'berth_job_wait_seconds_bucket{le="+Inf"}': "2",
        "berth_cpus_allocated": "4",
    }
    assert expected.items() <= figures.items()
    assert float(figures["berth_store_sync_seconds_sum"]) > 0
    assert not any(word in text for word in ("physics", "rush", "root", "firmware"))
    if not shutil.which("promtool"):
        pytest.skip("promtool is absent")
    subprocess.run(["promtool", "check", "metrics"], input=text, text=True, check=True)


def test_the_stream_resumes_exactly(web):
    cluster = web.cluster
    with web.open("events/stream") as stream:
        job = cluster.sbatch(SLEEP, "--hold")
        [queued] = read_events(stream, "job_queued")
    cluster.out("scontrol", "release", job)
    cluster.out("scancel", job)
    with web.open("events/stream", headers={"Last-Event-ID": queued["id"]}) as stream:
        rest = read_events(stream, "job_finished")
    assert [event["kind"] for event in rest] == ["job_released", "job_cancelling", "job_finished"]
    assert rest == web.get(f"events?after={queued['id']}&wait")["events"]
    [preempted] = [e for e in web.get("events?job=1")["events"] if e["kind"] == "job_preempted"]
    assert (preempted["for_job"], preempted["method"]) == (2, "requeue")


def test_silent_clients_hold_up_no_other(web):
    idle = [socket.create_connection(("127.0.0.1", web.port)) for _ in range(50)]
    try:
        for client in idle:
            client.sendall(b"GET /api/v1/jobs HTTP/1.1\r\nHo")
        assert web.ask("jobs", headers={"Padding": "x" * 100000})[0] in (0, 431)
        assert web.get("jobs/2")["id"] == 2
    finally:
        for client in idle:
            client.close()


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent")
def test_the_page(web, tmp_path):
    cluster, url = web.cluster, f"http://{web.address}/"
    with web.open("/", "") as page:
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    with Browser(tmp_path) as browser:
        browser.sign_in(url, web.token)
        assert "2 nodes lack ncpus" in browser.wait_text("#queue", MARKUP)
        browser.wait_text("#accounts", "4 of 8 CPUs")
        browser.wait_text("#map-legend", "2 full")
        browser.wait_text("#activity", "yielded by requeue to job 2")
        for x, y, words in (0.2, 0.3, "2 rush"), (0.31, 0.3, MARKUP), (0.58, 0.8, "maintenance"):
            browser.point("#timeline", x, y)
            browser.wait_text("#tip", words)

        job = cluster.sbatch(SLEEP, "--hold", "-J", "newcomer")
        browser.wait_text("#queue", "newcomer")
        cluster.out("scancel", job)
        wait_until(lambda: "newcomer" not in browser.text("#queue"))

        browser.point("#map", 0.3, 0.1, click=True)
        browser.wait_text("#details", MARKUP)
        browser.point("#details a", click=True)
        browser.wait_text("#details", "Preempted job 1 by requeue")
        browser.point("#queue a", click=True)
        assert MARKUP in browser.wait_text("#details", "Yielded to job 2 by requeue")

        assert browser.value("[window.hit, document.images.length]") == [None, 1]
        asked = [event["request"]["url"] for event in browser.events("Network.requestWillBeSent")]
        assert all(each.startswith(url) and web.token not in each for each in asked)
        assert not browser.events("Runtime.exceptionThrown") + browser.events("Log.entryAdded")


def test_an_array_whose_tasks_all_run_is_not_waiting(stopped):
    web = Web(stopped, "--cpus", 2)
    stopped.sbatch(SLEEP, "--array=1-2")
    wait_until(
        lambda: [job["status"] for job in web.get("jobs")["jobs"]] == ["begun", *["running"] * 2]
    )


def test_a_suspended_job_ends_later(stopped):
    web = Web(stopped, "--cpus", 1)
    configure(stopped, "S")
    stopped.wait_state(stopped.sbatch(SLEEP, "-t60"), "running")
    stopped.wait_state(stopped.sbatch(SLEEP, "-t30", "-p", "urgent"), "running")
    victim, urgent = web.get("jobs?fields=start,end")["jobs"]
    assert urgent["end"] + 3000 < victim["end"] < urgent["end"] + 4000
    stopped.out("scontrol", "suspend", 2)
    assert web.get("jobs/2?fields=end") == {"end": None}


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent")
def test_an_array_with_a_right_to_left_name(stopped, tmp_path):
    web = Web(stopped, "--cpus", 1)
    stopped.sbatch(SLEEP, "--array=1-2", "-J", "\u2069\u202ename")
    with Browser(tmp_path) as browser:
        browser.sign_in(f"http://{web.address}/#job=1", web.token)
        browser.wait_text("#details", "Its first task started")
        browser.wait_text("#activity", "started")
        first, last = browser.value("""[0, 1].map((back) => {
            const verb = document.querySelector("#activity li").lastChild, range = new Range();
            range.setStart(verb, verb.length - 2 + back);
            range.setEnd(verb, verb.length - 1 + back);
            return range.getBoundingClientRect().x;
        })""")
        assert first < last


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent")
def test_a_job_planned_on_many_nodes_is_not_drawn_solid(stopped, tmp_path):
    web = Web(stopped, "--mock-nodes", 1000, "--cpus", 2)
    stopped.sbatch("sleep 600", "-N1000", "--exclusive", "-t60", "-x", "node1")
    stopped.sbatch("sleep 600", "-N1000", "-t240", "-x", "node1")
    with Browser(tmp_path) as browser:
        browser.sign_in(f"http://{web.address}/", web.token)
        browser.wait_text("#timeline-note", "1 job planned")
        alpha = browser.value("""{
            const canvas = document.querySelector("#timeline"), { width, height } = canvas;
            const row = canvas.getContext("2d").getImageData(0.6 * width, height / 2, 9, 1).data;
            Math.min(...row.filter((_, i) => i % 4 === 3));
        }""")
        assert 40 < alpha < 80


def test_turning_it_on_and_off(stopped):
    cluster = stopped
    cluster.up()
    assert not helper_of(cluster)
    assert "gnutls" not in Path(f"/proc/{cluster.server_pid()}/maps").read_text()
    web = Web(cluster)
    assert f"http://{web.address}/" in web.greeting
    last = web.get("events")["next"]

    refused = cluster.run("berth", "up", "--http", f"0.0.0.0:{free_port()}")
    assert refused.returncode == 1 and "needs TLS" in refused.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = cluster.run("berth", "up", "--http", f"127.0.0.1:{taken.getsockname()[1]}")
    assert refused.returncode == 1 and "already in use" in refused.stderr
    assert web.get(f"events?after={last}")["events"][0]["kind"] == "missed"

    os.kill(helper_of(cluster)[0], 9)
    wait_until(lambda: web.ask("token")[0] == 200, "the helper to be started again")
    cluster.kill(cluster.server_pid())
    wait_until(lambda: web.ask("token")[0] == 0, "the helper to follow its server")
    assert web.address in cluster.up()
    assert web.get("token")
    assert "page" not in cluster.up("--http", "off") + cluster.up()
    assert web.ask("token")[0] == 0


def test_tls(stopped):
    if not shutil.which("openssl"):
        pytest.skip("openssl is absent")
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem"
    stopped.out("openssl", *make.split(), *files)
    keyless = "--http", f"127.0.0.1:{free_port()}", "--http-cert", "cert.pem"
    assert "go together" in stopped.run("berth", "up", *keyless).stderr
    assert "private key" in stopped.run("berth", "up", *keyless, "--http-key", "cert.pem").stderr
    web = Web(stopped, "--http-cert", "cert.pem", "--http-key", "key.pem")
    assert "https://" in web.greeting
    web.tls = ssl.create_default_context(cafile=stopped.work / "cert.pem")
    with web.open("events/stream?after=0") as stream:
        assert read_events(stream, "node_changed")[0]["name"] == "node1"
