"""Hooks that read and set large values."""

from jobs import ending
from test_values import MB, define, from_file, noise, value


def add_hook(cluster, name, event, source, kind="application/x-python"):
    (cluster.work / name).write_text(source)
    cluster.qmgr(f'create hook {name} event="{event}"')
    cluster.qmgr(f"import hook {name} {kind} default {name}")


def test_server_hooks_read_set_and_unset_them(node):
    define(node, ["given", "dropped", "queued", "altered", "started"])
    source = """import pbs
e = pbs.event()
asked = e.job.Resource_List
if e.type == pbs.QUEUEJOB:
    asked["queued"] = asked["given"][::-1]
    asked["dropped"] = None
elif e.type == pbs.MODIFYJOB:
    asked["altered"] = "a" * 9000
else:
    asked["started"] = asked["queued"] * 2
    asked["given"] = "short"
"""
    add_hook(node, "policy", "queuejob,modifyjob,runjob", source)
    given = noise(MB)
    job = node.qsub("true", "-h", from_file(node, "given", given), "-ldropped=" + "d" * 9000)
    assert value(node, job, "queued") == given[::-1]
    assert value(node, job, "dropped") == ""
    node.out("qalter", "-Nrenamed", job)
    assert value(node, job, "altered") == "a" * 9000
    node.out("qrls", job)
    assert ending(node, job) == ("completed", 0, 0)
    assert value(node, job, "started") == given[::-1] * 2
    assert value(node, job, "given") == "short"
    assert len(str(node.job(job))) < 8000


def test_node_hooks_read_only_those_with_flag_m(cluster):
    define(cluster, ["shown", "middling"], "m")
    define(cluster, ["kept", "small"])
    source = f"""import pbs
e = pbs.event()
seen = [e.job.Resource_List[name] for name in ("shown", "middling", "kept", "small")]
name = "%s.%d" % (pbs.get_local_nodename(), e.type == pbs.EXECJOB_END)
with open("{cluster.work}/" + name, "w") as out:
    out.write(" ".join(map(str, seen)))
"""
    add_hook(cluster, "look", "execjob_begin,execjob_end", source)
    shown = noise(4 * MB)
    values = [
        from_file(cluster, "shown", shown),
        f"-lmiddling={'m' * 999},kept={'k' * 9000},small=s",
    ]
    job = cluster.qsub("true", "-lselect=2", "-lplace=scatter", *values)
    assert ending(cluster, job) == ("completed", 0, 0)
    for name in "node1.0", "node1.1", "node2.0", "node2.1":
        assert (cluster.work / name).read_text() == f"{shown} {'m' * 999} None None"
    assert value(cluster, job, "small") == "s"


def test_a_periodic_hook_reads_those_of_each_job_on_its_node(node):
    define(node, ["long", "middling"], "m")
    for letter in "ab":
        job = node.qsub("sleep 300", f"-llong={letter * 9000},middling={letter * 999}")
        node.wait_state(job, "running")
    source = f"""import pbs
lists = [job.Resource_List for job in pbs.event().job_list.values()]
seen = [str(each[name]) for name in ("long", "middling") for each in lists]
if len(seen) == 4 and "None" not in seen:
    with open("{node.work}/seen", "a") as out:
        print(*sorted(seen), file=out)
"""
    add_hook(node, "look", "exechost_periodic", source)
    node.qmgr("set hook look freq = 1")
    assert node.wait_file("seen").split()[:4] == ["a" * 999, "a" * 9000, "b" * 999, "b" * 9000]
