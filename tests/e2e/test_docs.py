"""The commands that the README and docs/ show, run as they are written there.

Each fenced block of commands gets a cluster of its own, and what it takes for granted.
"""

import os
import re
import shlex
import shutil
import time

import pytest
from cluster import BUILD, REPO
from doc_blocks import BLOCKS, NOT_RUN, PAGES

IN_ORDER = "hosts", "standby", "web"  # test_docs_in_order.py runs these pages
COMMANDS = {path.name for path in (BUILD / "bin").iterdir()}
QMGR_VERBS = "create ", "set "

GPUS = "qmgr -c 'set node node[1-4] gpus = \"a100:4\"'"
GPU_NODES = "qmgr -c 'create node gpu[1-8]'"
ACCOUNTS = """
    qmgr -c 'create account org'; qmgr -c 'create account physics'; qmgr -c 'create qos low'
"""
JOB_12 = """
    qmgr -c 'set server first_job_id = 12'
    sbatch -N 2 --wrap 'srun sh -c "echo ready; until [ -e go ]; do sleep 0.05; done"'
    for try in $(seq 1200); do [ -s slurm-12.out ] && break; sleep 0.05; done
"""
FROM_12 = "qmgr -c 'set server first_job_id = 12'"
TRACE = """
    { echo '; MaxProcs: 4'
      for n in $(seq 40); do echo "$n ${n}0 0 60 2 -1 -1 2 90 -1 1 1 1 1 1 1 -1 -1"; done
    } | gzip > trace.swf.gz
"""
HISTORY = "sbatch --wait -t 5 job.sh"
SLURM_SITE = "cp sites/slurm/* .; cp sshare.txt usage.txt"
PBS_SITE = "cp sites/pbs/{server.txt,sched_config,dedicated_time} .; touch hooks.qmgr"

# What runs before a block, or else a text with {} where the block goes.
GIVEN = {
    ("accounting", "create qos urgent"): ACCOUNTS,
    ("accounting", "berth usage"): f"{ACCOUNTS}{GPUS}",
    ("config", "config export"): "EDITOR=true",
    ("config", "create node gpu"): """
        qmgr -c 'create queue gpu queue_type=execution'
        mkdir hooks; cp examples/hooks/require_walltime.py hooks/policy.py
    """,
    ("config", "config log short"): "qmgr -c 'create queue short queue_type=execution'",
    ("from-openpbs", "> site.qmgr"): PBS_SITE,
    ("from-openpbs", "--apply"): PBS_SITE,
    ("from-slurm", "> site.qmgr"): SLURM_SITE,
    ("from-slurm", "--apply"): f"{SLURM_SITE}; cp job.sh prolog.sh",
    ("gpus", "cpus_per_idle_gpu"): GPU_NODES,
    ("hooks", "hook prolog"): "berth hook epilog job.sh",
    ("import", "berth import"): SLURM_SITE,
    ("maintenance", "new firmware"): "cp job.sh check.sh",
    ("mpi", "srun"): "cp job.sh a.out",
    ("pbs", "select=2"): f"""
        {GPUS}; scontrol update NodeName=node[1-4] Features=ssd
        qmgr -c 'create resource matlab type=long,flag=q'
        qmgr -c 'set server resources_available.matlab=1'
    """,
    ("pbs", "qsub -J"): f"{FROM_12}; qmgr -c 'set server scheduling = false'",
    ("preemption", "--test-only"): f"{FROM_12}; sbatch -n 64 --wrap 'sleep 600'",
    ("rolling", "berth roll"): """
        qmgr -c 'set server reboot_program = /bin/false, scheduling = false'
        qmgr -c 'create node node[5-64]'
    """,
    ("scheduler", "berth why"): "qmgr -c 'set server first_job_id = 7'; sbatch -H job.sh",
    ("simulator", "--html"): f"{TRACE}{HISTORY}",
    ("simulator", "create node extra"): HISTORY,
    ("simulator", "--urgent"): TRACE,
    ("slurm", "--constraint"): "scontrol update NodeName=node1 Features=opa",
    ("slurm", "NumNodes=2"): "salloc -N 3 bash -ec {}",
    ("steps", "--overlap"): f"""{JOB_12}
        for name in solver a b; do cp job.sh $name; done
        echo exit > typed; srun() (exec srun "$@" < typed)
    """,
    ("steps", "sbcast"): f"""{JOB_12}
        cp job.sh solver; echo data > input.dat
        salloc bash -ec {{}} | (grep -m 1 ready; touch go; cat)
    """,
    ("store", "store.damaged"): "berth backup berth.backup; berth down; bash -ec {}; berth up",
    ("store", "store.newer"): """
        berth backup $BERTH_HOME/store/version-1.backup; berth down; bash -ec {}; berth up
    """,
    ("values", "inputs@="): f"{FROM_12}; seq 9999 > inputs.txt",
}

# The docs' people, dates, ids and paths, as ones that every machine has.
STAND_INS = {
    r"\bada\b": "daemon",
    r"\bbob\b": "bin",
    r"\b2030-": f"{time.gmtime().tm_year + 2}-",
    r"/etc/slurm/prolog\.sh|/usr/local/bin/save-job": "/bin/true",
    r"(?<=[ =])/tmp/": "$PWD/copy-of-",
    r"\b(?:M3|R12)\b": lambda found: found[0][0] + "1",
    r" /scratch": " /",
    r" /safe/": " ./",
    r"--mock-nodes 10000": "--mock-nodes 10",
}


def script_of(block):
    """Its commands for bash, or "" if it shows something else."""
    text = block.text
    for pattern, stand_in in STAND_INS.items():
        text = re.sub(pattern, stand_in, text)
    if text.startswith("$ "):
        return "\n".join(re.findall(r"(?m)^\$ (.*)", text))
    if text.startswith(QMGR_VERBS):
        return f"qmgr -a <<'END'\n{text}END"
    firsts = re.findall(r"(?m)(?:^|\| )([\w-]+) ", text)
    return text if COMMANDS.intersection(firsts) else ""


RUN = [
    block
    for block in BLOCKS
    if script_of(block)
    and block.page not in ("architecture", *IN_ORDER)
    and not block.look_up(NOT_RUN)
]


@pytest.mark.parametrize("block", RUN, ids=lambda block: f"{block.page}:{block.line}")
def test_the_commands_that_a_page_shows(stopped, block):
    if "daemon" in script_of(block) and os.geteuid() != 0:
        pytest.skip("naming other users needs root")
    stopped.up("--nodes", 4, "--cpus", 16, "--mem", "16gb")
    shutil.copytree(REPO / "examples", stopped.work / "examples")
    shutil.copytree(REPO / "tests/e2e/sites", stopped.work / "sites")
    for name in "job.sh", "solve.sh":
        (stopped.work / name).write_text("#!/bin/sh\n")
        (stopped.work / name).chmod(0o755)

    given, script = block.look_up(GIVEN) or "", script_of(block)
    whole = given.format(shlex.quote(script)) if "{}" in given else f"{given}\n{script}"
    stopped.out("bash", "-exo", "pipefail", "-c", whole)


def test_the_first_cluster_of_the_readme(stopped):
    block = next(block for block in BLOCKS if "export PATH" in block.text)
    after_building = block.text.partition("$PATH\n")[2]
    assert "Submitted batch job 1" in stopped.out("bash", "-ec", after_building)


def test_the_tables_name_only_blocks_that_exist():
    for table, among in (GIVEN, RUN), (NOT_RUN, BLOCKS):
        for key in table:
            assert any(block.look_up({key: True}) for block in among), key


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)(?:#([^)]*))?\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text())
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, f"{target}#{anchor}"
