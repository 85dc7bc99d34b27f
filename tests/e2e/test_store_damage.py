"""A damaged store is refused with advice, and is left as it was found."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from conftest import temporary_cluster

PAGE = 4096


@pytest.fixture(scope="module")
def crashed(programs):
    """A home whose server was killed. Jobs 1 and 2 are in its database, and 3 only in the log."""
    with temporary_cluster(programs) as cluster:
        cluster.up()
        cluster.out("scancel", cluster.sbatch(":", "--hold", "-J", "name-in-history"))
        cluster.sbatch("echo own-script", "--hold", "-J", "name-in-queue")
        cluster.out("berth", "down")
        cluster.up()
        cluster.sbatch(":", "--hold", "-J", "name-in-log")
        cluster.kill(cluster.server_pid(), cluster.agent_pid("node1"))
        yield cluster.home


@pytest.fixture
def store(stopped, crashed):
    unwanted = shutil.ignore_patterns("*.sock", "*-reserve", "nodes")
    shutil.copytree(crashed, stopped.home, ignore=unwanted)
    yield stopped.home / "store"
    if "did not start" in stopped.run("berth", "down").stderr:
        shutil.rmtree(stopped.home)


def flip(path, text=None, at=0):
    """In every copy of the text."""
    data = bytearray(path.read_bytes())
    if text:
        assert text in data
        data = data.replace(text, text[:-1] + b"?")
    else:
        data[at] ^= 1
    path.write_bytes(data)


def checkpoint(store):
    """As someone who looks inside with sqlite3 does."""
    with closing(sqlite3.connect(store / "berth.db")) as db:
        db.execute("SELECT count(*) FROM jobs")
    assert not (store / "berth.db-wal").exists()


def settle(cluster):
    cluster.out("berth", "down")
    return cluster.home / "store/berth.db"


def empty(folder):
    shutil.rmtree(folder)
    folder.mkdir()


def lose_script(store):
    with closing(sqlite3.connect(store / "berth.db", isolation_level=None)) as db:
        assert db.execute("DELETE FROM blobs WHERE instr(body, 'own-script')").rowcount == 1
        db.execute("VACUUM")
    (store / "berth.db-witness").unlink()


def cut(path, size):
    os.truncate(path, path.stat().st_size - size)


DAMAGE = {
    "deleted": (lambda s: (s / "berth.db").unlink(), "file is missing"),
    "all deleted": (lambda s: [p.unlink() for p in s.glob("berth.d*[bml]")], "file is missing"),
    "not mounted": (empty, "mount its disk"),
    "emptied": (lambda s: os.truncate(s / "berth.db", 0), "file is empty"),
    "cut": (lambda s: cut(s / "berth.db", PAGE), "has been cut"),
    "header": (lambda s: flip(s / "berth.db", at=3), "is damaged"),
    "log deleted": (lambda s: (s / "berth.db-wal").unlink(), "lacks its last"),
    "log cut": (lambda s: cut(s / "berth.db-wal", 100), "lacks its last"),
    "log's header": (lambda s: flip(s / "berth.db-wal", at=17), "lacks its last"),
    "log's record": (lambda s: flip(s / "berth.db-wal", b"name-in-log"), "lacks its last"),
    "script deleted": (lose_script, "job 2 has lost its script"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_is_refused(stopped, store, kind):
    spoil, words = DAMAGE[kind]
    spoil(store)
    before = {
        path: path.read_bytes() for path in store.glob("berth.db*[bl]") if path.stat().st_size
    }
    result = stopped.run("berth", "up")
    assert result.returncode == 1 and words in result.stderr and "backup" in result.stderr
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize("place", [{"text": b"name-in-queue"}, {"at": 35}], ids=["job", "header"])
def test_a_flipped_byte_is_refused(stopped, store, place):
    flip(settle(stopped), **place)
    assert "fails its checksum" in stopped.run("berth", "up").stderr


def test_a_flipped_byte_in_history_is_found_by_whatever_reads_it(stopped, store):
    flip(settle(stopped), b"name-in-history")
    stopped.run("berth", "up")
    assert "fails its checksum" in stopped.run("berth", "backup", "copy").stderr
    assert not (stopped.work / "copy").exists()


def test_a_first_page_torn_in_a_checkpoint_is_mended_from_the_log(stopped, store):
    stopped.up()
    stopped.sbatch("#" * 100_000, "--hold")
    stopped.kill(stopped.server_pid())
    flip(store / "berth.db", at=PAGE - 1)
    stopped.up()
    assert len(stopped.out("squeue", "-h").splitlines()) == 3


def test_the_advice_works(stopped, store):
    (store / "berth.db-wal").unlink()
    assert "-witness" in stopped.run("berth", "up").stderr
    (store / "berth.db-witness").unlink()
    stopped.up()
    assert stopped.out("squeue", "-ho", "%j") == "name-in-queue\n"


def test_a_look_inside_does_no_harm(stopped, store):
    checkpoint(store)
    stopped.up()
    assert stopped.out("squeue", "-ho", "%j", "-Si") == "name-in-queue\nname-in-log\n"


def test_a_log_deleted_under_a_running_server_loses_nothing(node):
    jobs = [node.sbatch(":", "--hold")]
    (node.home / "store/berth.db-wal").unlink()
    jobs.append(node.sbatch(":", "--hold"))
    node.kill(node.server_pid())
    node.up()
    assert [node.job(job)["state"] for job in jobs] == ["pending"] * 2 and jobs == [1, 2]


def test_nothing_is_acknowledged_into_a_deleted_database(node):
    (node.home / "store/berth.db").rename(node.work / "moved")
    result = node.run("sbatch", "--wrap=:", env={"BERTH_RETRY_SECONDS": "1"})
    assert result.returncode and not result.stdout
    (node.work / "moved").rename(node.home / "store/berth.db")
    assert node.sbatch(":") == 1
