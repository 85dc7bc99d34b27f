"""Flag m and large values, from the commands to the nodes' caches."""

import base64
import json
import random
import re
import shutil

import pytest
from cluster import wait_until
from jobs import GATE, ending, wait_forgotten

MB = 1 << 20


def noise(size, seed=1):
    """Text that zstd can shrink only by its alphabet."""
    return base64.b64encode(random.Random(seed).randbytes(size)).decode()[:size]


def from_file(cluster, name, text):
    path = cluster.work / f"{name}.value"
    path.write_text(text)
    return f"-l{name}@={path}"


def define(cluster, names, flag=""):
    flags = f",flag={flag}" if flag else ""
    cluster.qmgr(f"create resource {','.join(names)} type=string{flags}")


def value(cluster, job, name, **how):
    return cluster.out("berth", "value", job, name, **how)


def shelved(cluster, kind, node=None):
    folder = cluster.home / (f"nodes/{node}" if node else "store") / "values" / kind
    return sorted(folder.iterdir())


def on_node(cluster, folder, *name):
    return cluster.out("berthd", "value", *name, env={"BERTH_VALUES": str(folder)})


def arrived(cluster, node, count=1):
    return wait_until(
        lambda: len(sets := shelved(cluster, "sets", node)) == count and sets, "a set"
    )


def fetched_bytes(cluster, node):
    log = (cluster.home / "nodes" / node / "agent.log").read_text()
    return [int(size) for size in re.findall(r"fetched \d+ values: (\d+) bytes", log)]


def restart_server(cluster):
    cluster.kill(cluster.server_pid())
    cluster.up()


def test_a_value_comes_back_whole_from_a_file_a_directive_or_an_argument(node):
    define(node, ["filed", "written", "given", "short"], "m")
    node.qmgr("create resource list type=string_array")
    filed, written = "é,\"'\n" + noise(16 * MB - 6), noise(MB, 2)
    script = f"#PBS -A 'a b' -l walltime=60,written={written} -h\ntrue\n"
    lists = from_file(node, "list", "a, b," * 2000)
    job = node.qsub(script, from_file(node, "filed", filed), lists, f"-lgiven={'g' * 999},short=s")
    restart_server(node)
    assert value(node, job, "filed") == filed
    assert value(node, job, "written") == written
    assert value(node, job, "list") == ",".join("ab" * 2000)
    assert json.loads(node.out("berth", "value", "--json", job, "short"))["value"] == "s"
    listing = node.out("qstat", "-fw", job)
    assert f"Resource_List.given = {'g' * 999}\n" in listing
    assert f"{written[:40]}... ({MB} bytes: berth value {job} written)\n" in listing
    assert len(listing) < 8000 and len(json.dumps(node.job(job))) < 8000
    assert node.job(job)["account"] == "a b"
    assert "no value of absent" in node.run("berth", "value", job, "absent").stderr


def test_limits_are_refused_by_name_and_leave_no_job(node):
    names = [f"r{i}" for i in range(2001)]
    define(node, names)
    node.qmgr("create resource rack type=string,flag=h; create resource tier type=string")
    node.qmgr("set server resources_max.tier=gold")
    largest = from_file(node, "r0", "x" * 16 * MB).partition("@")[2]
    for words, options in {
        "limit of 16 MB": [from_file(node, "r1", "x" * (16 * MB + 1))],
        "256 MB in all": [f"-l{name}@{largest}" for name in names[:16]] + ["-lr16=" + "x" * 300],
        "2000 custom resources": [f"-l{name}=v" for name in names],
        "scheduler reads rack": ["-lrack=" + "x" * 5000],
        "scheduler reads tier": ["-ltier=" + "x" * 5000],
        "tier": ["-ltier=" + "x" * 500],
        "holds a NUL": [from_file(node, "r2", "a\0b")],
        "No such file": ["-lr3@=missing"],
    }.items():
        result = node.run("qsub", "-h", *options, input="true")
        assert result.returncode and words in result.stderr, (words, result.stderr[:500])
    assert node.out("qstat") == ""
    job = node.qsub("true", "-h", *[f"-l{name}=v{name}" for name in names[:2000]])
    assert node.out("qstat", "-fw", job).count("Resource_List.r") == 2000
    assert "2000 custom" in node.run("qalter", "-lr2000=v", job).stderr


def test_qalter_replaces_and_drops_values_and_the_unused_are_collected(node):
    define(node, "abc")
    node.qmgr("set server resources_default.a=usual")
    first, second, third = (noise(50000, seed) for seed in range(3))
    job = node.qsub("true", "-h", f"-la={first}", f"-lb={second}")
    twin = node.qsub("true", "-h", f"-lc={first}")
    assert len(shelved(node, "values")) == 2
    assert "jobs use b" in node.run("qmgr", "-c", "delete resource b").stderr
    node.out("qalter", "-lwalltime=60", "-lb=short", from_file(node, "c", third), job)
    assert [value(node, job, name) for name in "abc"] == [first, "short", third]
    node.out("qalter", "-la=", job)
    restart_server(node)
    wait_until(lambda: len(shelved(node, "values")) == 2, "the sweep")
    assert [value(node, job, name) for name in "abc"] == ["", "short", third]
    node.out("qdel", job, twin)
    assert value(node, twin, "c") == first
    node.out("qdel", "-x", job, twin)
    restart_server(node)
    wait_until(lambda: not shelved(node, "values") and not shelved(node, "sets"), "the sweep")


def test_a_task_has_its_arrays_values_until_it_is_altered(node):
    define(node, "ab")
    array = node.out("qsub", "-h", "-J1-3", "-la=" + "a" * 9000, input="true").partition("[")[0]
    for letter in "bc":
        node.out("qalter", "-lb=" + letter * 9000, f"{array}[2]")
    assert value(node, f"{array}[2]", "a") == value(node, f"{array}[1]", "a") == "a" * 9000
    assert value(node, f"{array}[2]", "b") == "c" * 9000
    assert node.run("berth", "value", f"{array}[1]", "b").returncode == 1


def test_a_copy_of_the_store_without_hard_links_still_works(node):
    define(node, "ab")
    job = node.qsub("true", "-h", "-la=" + "a" * 9000)
    node.out("berth", "down")
    shutil.copytree(node.home / "store", node.root / "copy")
    shutil.rmtree(node.home / "store")
    shutil.move(node.root / "copy", node.home / "store")
    shutil.rmtree(node.home / "store/values/values")
    node.up()
    node.out("qalter", "-lb=" + "b" * 9000, job)
    assert value(node, job, "a") == "a" * 9000


def test_values_are_private_and_obey_flags_i_and_r(node, users):
    owner, other = users
    define(node, ["notes"])
    define(node, ["hidden"], "i")
    job = node.qsub("true", "-h", "-lnotes=" + "n" * 9000, user=owner)
    for size in 1, 500, 9000:
        refused = node.run("qalter", "-lhidden=" + "h" * size, job, user=owner)
        assert "only an operator" in refused.stderr
    node.out("qalter", "-lhidden=" + "h" * 9000, job)
    node.out("qalter", "-lnotes=" + "m" * 9000, job, user=owner)
    assert value(node, job, "hidden") == "h" * 9000
    assert node.run("berth", "value", job, "hidden", user=owner).returncode == 1
    assert "hidden" not in node.out("qstat", "-f", job, user=owner)
    assert "only its owner" in node.run("berth", "value", job, "notes", user=other).stderr
    assert "mmm" not in node.out("qstat", "-f", job, user=other)
    assert node.run("qalter", "-lnotes=" + "x" * 9000, job, user=other).returncode
    assert value(node, job, "notes", user=owner) == "m" * 9000


def test_only_flagged_values_reach_nodes_and_each_only_once(cluster):
    define(cluster, ["shown", "extra"], "m")
    define(cluster, ["kept", "small"])
    big, kept = noise(MB), noise(MB, 2)
    script = f"#PBS -l small=tiny-secret,kept={kept}\ncp $0 copy\n{GATE}"
    options = ["-d.", "-lselect=4", "-lplace=scatter", from_file(cluster, "shown", big)]
    jobs = [cluster.qsub(script, *options, f"-lextra={letter * 300}") for letter in "xy"]
    for name in "node1", "node2", "node3", "node4":
        for folder in arrived(cluster, name, 2):
            assert on_node(cluster, folder, "shown") == big
            assert re.fullmatch("extra=[xy]{300}\0shown\0", on_node(cluster, folder))
        wait_until(lambda name=name: len(fetched_bytes(cluster, name)) == 2)
        assert MB / 2 < sum(fetched_bytes(cluster, name)) < MB
    assert cluster.wait_file("copy").startswith("#PBS -l small@=,kept@=\n")
    assert "submit the original" in cluster.run("qsub", "copy").stderr
    for path in (cluster.home / "nodes").rglob("*"):
        assert not path.is_file() or b"tiny-secret" not in path.read_bytes()
    (cluster.work / "go").touch()
    for job in jobs:
        assert ending(cluster, job) == ("completed", 0, 0)


def test_a_flag_applies_from_the_next_start(node):
    define(node, "a", "m")
    define(node, "b")
    job = node.qsub(GATE, "-d.", "-la=" + "a" * 9000, "-lb=" + "b" * 9000)
    (before,) = arrived(node, "node1")
    node.qmgr("set resource a flag -= m; set resource b flag += m")
    assert on_node(node, before) == "a\0"
    node.out("qrerun", job)
    (after,) = set(arrived(node, "node1", 2)) - {before}
    assert on_node(node, after) == "b\0"


def test_the_cache_keeps_its_bound_but_never_drops_a_live_jobs_values(stopped):
    stopped.env["BERTH_VALUE_CACHE"] = "1mb"
    stopped.up("--cpus", 4)
    define(stopped, "a", "m")
    live = stopped.qsub(GATE, "-d.", from_file(stopped, "a", noise(2 * MB)))
    (held,) = arrived(stopped, "node1")
    stopped.kill(stopped.agent_pid("node1"))
    stopped.up()
    stopped.finish(stopped.qsub("true", from_file(stopped, "a", noise(MB, 2))))
    wait_until(lambda: len(fetched_bytes(stopped, "node1")) == 2)
    wait_until(lambda: len(shelved(stopped, "values", "node1")) == 1, "the finished job's to go")
    assert on_node(stopped, held, "a") == noise(2 * MB)
    (stopped.work / "go").touch()
    stopped.finish(live)
    wait_forgotten(stopped)
    wait_until(lambda: not shelved(stopped, "values", "node1"), "the cache to shrink")


def test_a_failed_transfer_is_told_to_readers_and_tried_again(node):
    define(node, "a", "m")
    job = node.qsub(GATE, "-d.", "-h", "-la=" + "a" * 9000)
    (stored,) = shelved(node, "sets")
    stored.rename(node.root / "away")
    node.out("qrls", job)
    node.wait_state(job, "running")
    (fault,) = arrived(node, "node1")
    folder = fault.with_suffix("")
    reader = node.run("berthd", "value", "a", env={"BERTH_VALUES": str(folder)})
    assert "did not reach this node" in reader.stderr
    (node.root / "away").rename(stored)
    wait_until(folder.exists, "the second try")
    assert on_node(node, folder, "a") == "a" * 9000


@pytest.mark.parametrize("flags", ["hn", "hf", "h", "q", "i", "r"])
def test_m_is_added_and_removed_alone(node, flags):
    def listed():
        return node.qmgr("list resource x").partition("flag = ")[2].strip()

    node.qmgr(f"create resource x type=long,flag={flags}; set resource x flag += m")
    assert sorted(listed()) == sorted(flags + "m")
    for wrong in "z", "ir", "hnf":
        assert node.run("qmgr", "-c", f"set resource x flag += {wrong}").returncode
    node.qmgr("set resource x flag -= m")
    assert listed() == flags
    node.qmgr("unset resource x flag")
    assert listed() == ""
