"""berth import: other systems' files, in tests/e2e/sites, become a working cluster."""

import json
import re
import shutil

import pytest
from cluster import REPO
from test_hook_examples import install

SITES = REPO / "tests/e2e/sites"
SLURM = [SITES / "slurm" / name for name in ("sshare.txt", "slurm.conf", "accounts.cfg")]
PBS = [
    SITES / "pbs" / name for name in ("server.txt", "sched_config", "dedicated_time", "pbsfs.txt")
]
TORQUE = [SITES / "pbs/torque.txt"]


def translate(cluster, *files):
    """The lines of qmgr text, and for each setting the set of its verdicts."""
    result = json.loads(cluster.out("berth", "import", "--json", *files))
    verdicts = {}
    for row in result["settings"]:
        verdicts.setdefault(row["setting"], set()).add(row["verdict"])
    return set(result["qmgr"].splitlines()), verdicts


def export(cluster):
    return cluster.out("berth", "config", "export")


def usage(cluster, user):
    return int(cluster.out("sshare", "-nPU", "-u", user, "-o", "rawusage").split()[-1])


def test_slurm_is_translated_with_no_server(stopped):
    lines, verdicts = translate(stopped, *SLURM)
    assert lines >= {
        "set node node1 resources_available.ncpus = 4",
        "set node node4 resources_available.ncpus = 8",
        "set node node4 resources_available.mem = 4gb",
        "set node node1 resources_available.fpga = 2",
        "set node node[2-3] Priority = -9",
        'set node node[2-3] gpus = "Type=t4 File=/dev/nvidia[0-1] Cores=0-1"',
        "set node node4 gpus = a100:1",
        "set node node3 offline = True",
        "set queue batch resources_max.walltime = 24:00:00",
        "set queue batch default_mem_per_cpu = 512mb",
        'set queue batch billing_weights = "ncpus=1,ngpus=4"',
        "set queue batch kill_delay = 45",
        "set queue urgent resources_max.walltime = 00:30:00",
        "set queue urgent nodes = node1",
        "set queue urgent acl_accounts = physics",
        "set queue urgent preempt_tier = 200",
        "set queue closed enabled = False",
        "set server resources_available.viewer = 1",
        "set server require_association = True",
        "set sched preempt_order = S",
        "set sched qos_weight = 0",
        "set sched fairshare_half_life = 336:00:00",
        "set qos high flags = deny_on_limit",
        "set account physics grp_tres.mem = 8gb",
        "set account physics/daemon shares_of_parent = True",
        "set account optics coordinators += daemon",
        "set account optics max_wall = 10:00:00",
    }
    assert not any("max_jobs" in line for line in lines)
    for setting in ("JobSubmitPlugins", "PlugStackConfig", "Prolog"):
        assert verdicts[setting] == {"needs_hook"}
    assert verdicts["SlurmctldHost"] == {"not_needed"}
    assert verdicts["SuspendProgram"] == verdicts["MaxJobs"] == {"not_supported"}
    assert verdicts["NodeName Gres"] == verdicts["Flags"] == {"translated", "not_supported"}


def test_pbs_and_torque_are_translated_with_no_server(stopped):
    lines, verdicts = translate(stopped, *PBS, *TORQUE)
    assert lines >= {
        "set queue long queue_type = Execution",
        "set queue short max_run += [u:ada=8]",
        "set node node1 resources_available.Scratch = 100gb",
        'set server comment = "closed on Sundays"',
        'set sched preempt_prio = "express_queue, normal_jobs"',
        "set sched policy = fcfs",
        "set sched fairshare_half_life = 06:00:00",
        "set account biology/ada raw_usage = 5000",
        "# pbs_rsub -N dedicated -R 209903040800 -E 209903051730 --hosts PBS_ALL",
        "set queue batch max_queued = [u:PBS_GENERIC=30]",
        "set queue batch resources_max.nodect = 4",
        'set queue batch acl_hosts = "one,two"',
        "set node node1 resources_available.features += big",
        "set server first_job_id = 4242",
    }
    assert not any("node1[0]" in line or "node10" in line for line in lines)
    assert verdicts["server license_count"] == verdicts["node status"] == {"not_needed"}
    assert verdicts["server job_sort_formula"] == verdicts["job_sort_key"] == {"not_supported"}
    assert verdicts["queue resources_max.cput"] == {"needs_hook"}


def test_a_partitions_lists_mean_what_they_do_in_slurm(stopped):
    (stopped.work / "slurm.conf").write_text(
        "PartitionName=p AllowAccounts=Physics DenyAccounts=optics DenyQos=HIGH QOS=High\n"
    )
    lines, verdicts = translate(stopped, "slurm.conf", SLURM[2])
    assert {line for line in lines if re.match("set queue p (acl|qos)", line)} == {
        "set queue p acl_accounts = physics",
        'set queue p acl_qos = "-high,*"',
        "set queue p qos = high",
    }
    assert verdicts["PartitionName DenyAccounts"] == {"not_needed"}


def shout_keys(text):
    """All but names, whose case matters."""
    text = re.sub(r"(?m)^(set|create) (\w+)", lambda found: found[0].upper(), text)
    text = re.sub(r"(?m)^\w+(?=: | - )", lambda found: found[0].upper(), text)
    return re.sub(r"(?<![=,/:\w])[\w.]+(?= ?\+?=)|\b(True|YES|ALL)\b", lambda f: f[0].upper(), text)


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: re.sub(r"(?m)(?<=[^\\\n])$", " \t\n\n# note", re.sub(r"(?m)^", "  ", text)),
        lambda text: re.sub(r"(?m)^([^#\s]+) (?=\w)", "\\1 \\\\\n", text),
        lambda text: re.sub(r"(?m)(^| )([A-Z]\w+)=", "\\1\\2\u00a0= ", text),
        shout_keys,
    ],
    ids=["windows", "blanks", "continued", "spaced", "case"],
)
def test_spelling_changes_nothing(stopped, respell):
    copy = shutil.copytree(SITES, stopped.work / "sites")
    for path in copy.glob("*/*"):
        path.write_bytes(respell(path.read_text()).encode())
    for files in (SLURM, PBS, TORQUE):
        copies = [copy / path.relative_to(SITES) for path in files]
        assert stopped.out("berth", "import", *copies) == stopped.out("berth", "import", *files)


@pytest.mark.parametrize(
    ("good", "bad", "words"),
    [
        ("ClusterName=a", "PartitionName=p MaxTime=soon", "give a time"),
        ("ClusterName=a", "NodeName=n[1-", "NodeName"),
        ("ClusterName=a", "NodeName=n CPUs=many", "CPUs"),
        ("ClusterName=a", "stray words", "Name=value"),
        ("ClusterName=a", 'DownNodes=n Reason="open', "quote"),
        ("ClusterName=a", "Include absent.conf", "absent.conf"),
        ("ClusterName=a", "Include site", "includes itself"),
        ("ClusterName=a", "Include /dev/zero", "not a file"),
        ("ClusterName=a", "KillWait=3\0", "plain text"),
        ("Cluster - 'a'", "Parent - 'nobody'", "no account"),
        ("Cluster - 'a'", "Account - 'b':MaxJobs=few", "MaxJobs"),
        ("create queue q", "set queue q enabled = perhaps", "enabled"),
        ("create queue q", "sit queue q enabled = True", "verb"),
        ("by_queue: true all", "fair_share true", "NAME: VALUE"),
        ("01/02/2099 08:00 01/02/2099 09:00", "02/30/2099 08:00 03/02/2099 09:00", "dates"),
        ("Account|User|RawUsage", "a|b|lots", "RawUsage"),
    ],
)
def test_a_bad_line_is_named(stopped, good, bad, words):
    (stopped.work / "site").write_text(f"# head\n{good}\n\n{bad}\n")
    result = stopped.run("berth", "import", "site")
    assert (result.returncode, result.stdout) == (1, "")
    assert re.search(f"site: line 4: .*{words}", result.stderr), result.stderr


def test_slurm_site_runs_jobs_with_its_ids_and_usage(node):
    before = export(node)
    assert "would take" in node.run("berth", "import", "--check", *SLURM).stderr
    assert export(node) == before
    node.out("berth", "import", "--apply", *SLURM)
    applied = export(node)
    node.out("berth", "import", "--apply", *SLURM)
    node.kill(node.server_pid())
    node.up()
    assert export(node) == applied
    assert 8900 < usage(node, "ada") <= 9000
    job = node.finish(node.sbatch("true", "-L", "solver:2", "--gres=fpga:1"))
    assert (job["id"], job["queue"], job["walltime"]) == (7000, "batch", 86400)
    shouted = node.job(node.sbatch("true", "-H", "-A", "PHYSICS", "-q", "High"))
    assert (shouted["account"], shouted["qos"]) == ("physics", "high")


def test_pbs_site_routes_jobs_and_keeps_dedicated_time(node):
    for _ in range(2):
        node.out("berth", "import", "--apply", "--next-job-id", 900, *PBS)
    assert node.out("pbs_rstat", "-f").count("dedicated") == 1
    assert 4900 < usage(node, "ada") <= 5000
    job = node.finish(node.qsub("true", "-l", "walltime=2:00:00"))
    assert (job["id"], job["queue"]) == (900, "long")


def test_a_refusal_changes_nothing(node, users):
    node.qsub("true", "-h")
    before = export(node), node.out("berth", "config", "log")
    (node.work / "last").write_text("create queue new\nset queue workq queue_type = Route\n")
    result = node.run("berth", "import", "--apply", SLURM[2], "last")
    assert result.returncode == 1 and "last: line 2: queue workq: " in result.stderr
    assert "Nothing was changed" in result.stderr
    shutil.copy(TORQUE[0], node.work)
    assert "manager" in node.run("berth", "import", "--apply", "torque.txt", user=users[0]).stderr
    assert (export(node), node.out("berth", "config", "log")) == before


def test_the_printed_text_does_what_apply_does(node):
    blank = export(node)
    text = node.out("berth", "import", *SLURM)
    node.out("qmgr", "-a", input=text)
    by_qmgr = export(node)
    node.out("berth", "config", "apply", "-", input=blank)
    assert export(node) == blank
    node.out("berth", "import", "--apply", *SLURM)
    assert export(node) == by_qmgr


def test_the_ported_job_submit_plugin(node):
    (node.work / "slurm.conf").write_text(
        "NodeName=node1 Gres=gpu:1\nPartitionName=gpu Nodes=ALL\nPartitionName=wide Nodes=ALL\n"
    )
    node.out("berth", "import", "--apply", "slurm.conf")
    install(node, "job_submit")
    assert node.job(node.sbatch("true", "-H", "--gres=gpu:1", "-A", "physics"))["queue"] == "gpu"
    for options in (["--gres=gpu:1", "-A", "art"], ["-p", "wide,gpu"]):
        assert "chemistry, physics" in node.run("sbatch", *options, "--wrap", "true").stderr
    plain = node.sbatch("true", "-H")
    whole = [node.sbatch("true", "-H", "-p", "wide"), node.qsub("true", "-h", "-q", "wide")]
    assert "excl" not in node.out("qstat", "-f", plain)
    for job in whole:
        assert re.search(r"place = .*excl", node.out("qstat", "-f", job))


def test_every_shared_configuration_takes_jobs(node, shared):
    blank = export(node)
    files = sorted((shared / "data/configs").glob("[qs]*"))
    assert files
    for path in files:
        node.out("berth", "import", "--apply", path)
        job = node.sbatch("true", "-H")
        node.out("scancel", job)
        applied = export(node)
        node.out("berth", "config", "apply", "-", input=blank)
        assert export(node) == blank
        node.out("berth", "config", "apply", "-", input=applied)
        assert export(node) == applied
        node.out("berth", "config", "apply", "-", input=blank)
