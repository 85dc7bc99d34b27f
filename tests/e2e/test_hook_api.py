"""What a hook can ask of a live cluster, and what its changes do to real jobs."""

import json

from jobs import output


def install(cluster, event, text):
    (cluster.work / "hook.py").write_text(f"import pbs\ne = pbs.event()\nj = e.job\n{text}\n")
    cluster.qmgr(f'create hook test event="{event}"')
    cluster.qmgr("import hook test application/x-python default hook.py")


def verdict(cluster, *options):
    """The text of a reject."""
    return cluster.run("qsub", *options, input="true").stderr.removeprefix("qsub: ").strip()


def test_a_submit_hook_queries_the_server_that_waits_for_it(cluster):
    cluster.qmgr("create queue long queue_type=e,enabled=t,resources_max.walltime=10:00:00")
    cluster.qmgr("create resource scratch type=size,flag=nh")
    cluster.qmgr("set node node2 resources_available.scratch=2gb")
    cluster.out("pbsnodes", "-o", "node3")
    held = cluster.qsub("true", "-h", "-q", "long", "-v", "A=1")
    cluster.out("pbs_rsub", "-N", "class", "-R", "203512310000", "-D", "600")
    install(
        cluster,
        "queuejob",
        f"""import json
s = pbs.server()
old = s.job("{held}")
e.reject(json.dumps([
    s.default_queue.name, s.queue("long").resources_max["walltime"], s.queue("none"), s.job("99"),
    [v.name for v in s.vnodes() if v.state == pbs.ND_OFFLINE],
    s.vnode("node2").resources_available["scratch"] > pbs.size("1gb"),
    old.job_state == pbs.JOB_STATE_HELD, old.Variable_List["A"], old.queue.started,
    len(list(s.queue("long").jobs())), [(r.Reserve_Name, r.reserve_duration) for r in s.resvs()],
]))""",
    )
    expected = ["workq", 36000, None, None, ["node3"], True, True, "1", 0, 1, [["class", 600]]]
    assert json.loads(verdict(cluster)) == expected


def test_a_submit_hook_changes_what_sbatch_asked_for(cluster):
    cluster.qmgr("create resource ngpus type=long,flag=nh")
    cluster.qmgr("set node node1,node2 resources_available.ngpus=4")
    cluster.qmgr("create queue gpu queue_type=e,enabled=t,started=t")
    install(
        cluster,
        "queuejob",
        """if j.Resource_List["ngpus"]:
    j.queue = pbs.server().queue("gpu")
    j.Resource_List["ngpus"] += 2
    j.Variable_List["FROM"] = j.dialect""",
    )
    script = "echo $FROM $SLURM_JOB_PARTITION $SLURM_GPUS_ON_NODE $SLURM_TASKS_PER_NODE"
    job = cluster.sbatch(script, "-N2", "-n5", "--gres=gpu:1", "-o", "out")
    assert output(cluster, job) == "slurm gpu 2 4,1\n"


def test_large_values_reach_hooks_whole(node):
    node.qmgr("create resource table type=string,flag=m")
    node.qmgr("create resource private type=string")
    install(
        node,
        "queuejob,execjob_begin",
        """r = j.Resource_List
if e.type == pbs.QUEUEJOB:
    r["table"] = r["private"] * 1000
else:
    j.Variable_List["SEEN"] = f"{len(r['table'])} {r['private']} {'table' in r.keys()}"
""",
    )
    job = node.qsub("echo $SEEN", "-o", "out", "-l", "private=" + "x" * 2000)
    assert output(node, job) == "2000000 None True\n"
