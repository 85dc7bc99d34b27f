"""qsub: what a script and its options mean, and how mistakes are reported."""

import json
import os
import pwd
import re

import pytest


def record(cluster, number):
    (job,) = json.loads(cluster.out("qstat", "-fx", "-F", "json", number))["Jobs"].values()
    return job


def test_command_line_beats_directives(cluster):
    script = "#PBS -N first -l walltime=10:00 # why\n\n#PBS -r n\ntrue\n#PBS -A late\n"
    job = record(cluster, cluster.qsub(script, "-h", "-N=second"))
    assert (job["Job_Name"], job["Rerunable"], job["job_state"]) == ("second", "False", "H")
    assert job["Resource_List"]["walltime"] == "00:10:00"
    assert "Account_Name" not in job


def test_windows_script_runs_and_blocks(cluster):
    script = "\ufeff#!/bin/sh\r\n#PBS -o 100%.$PBS_JOBNAME\r\necho $A $B\r\nexit 7\r\n"
    result = cluster.run("qsub", "-W", "block=true", "-v", "A='x,y',B=2", input=script)
    assert (result.returncode, result.stderr) == (7, "")
    assert re.fullmatch(r"\d+\.\S+\n", result.stdout)
    assert (cluster.work / "100%.STDIN").read_text() == "x,y 2\n"


def test_command_gets_its_arguments_without_a_shell(cluster):
    cluster.out("qsub", "-Wblock=true", "-o", "out", "--", "/usr/bin/printf", "%s|", "a b", "$X")
    assert (cluster.work / "out").read_text() == "a b|$X|"


def test_resources(cluster):
    for asked, expected in {
        "select=2:ncpus=2:mem=1gb+1": {"ncpus": 5, "nodect": 3, "mem": "2gb", "place": "free"},
        "nodes=3:ppn=2,mem=4gb": {"ncpus": 6, "mem": "4gb", "place": "scatter"},
        "procs=4,pmem=1g,walltime=1:00:00:00": {"mem": "4gb", "walltime": "24:00:00"},
        "ncpus=2,mem=2g": {"select": "1:ncpus=2:mem=2gb", "place": "pack"},
    }.items():
        shown = record(cluster, cluster.qsub("true", "-h", "-l", asked))["Resource_List"]
        assert expected.items() <= shown.items()


def test_folder_and_arguments(node):
    (node.work / "run").mkdir()
    script = '#!/bin/sh\necho "$PWD|$1|$2"'
    node.out("qsub", "-Wblock=true", "-d", "run", "-o", "out", "-F", "'a b' c", input=script)
    assert (node.work / "run/out").read_text() == f"{node.work}/run|a b|c\n"


def test_keep_moves_output_to_the_home_folder(node):
    home = pwd.getpwuid(os.getuid()).pw_dir
    number = node.qsub("true", "-h", "-k", "o")
    job = record(node, number)
    assert job["Output_Path"].endswith(f":{home}/STDIN.o{number}")
    assert job["Error_Path"].endswith(f":{node.work}/STDIN.e{number}")
    assert f":{node.work}/" in record(node, node.qsub("true", "-h", "-k", "od"))["Output_Path"]


def test_a_sandbox_is_removed(node):
    script = 'test "$PWD" = "$PBS_JOBDIR" && touch junk && echo "$PWD" >$PBS_O_WORKDIR/where'
    node.out("qsub", "-W", "block=true,sandbox=PRIVATE", input=script)
    assert not os.path.exists(node.wait_file("where").strip())


def test_negative_exit_statuses(node):
    late = node.qsub("exec sleep 600", "-l", "walltime=1")
    lost = node.qsub("true", "-d", "/no/such/folder")
    for number, status in ((late, -29), (lost, -1)):
        node.finish(number)
        assert record(node, number)["Exit_status"] == status


def test_what_does_nothing_is_recorded(cluster):
    job = record(cluster, cluster.qsub("true", "-h", "-m", "e", "-l", "nice=10"))
    assert job["no_effect"] == "-l nice"


@pytest.mark.parametrize(
    ("directive", "status", "first", "advice"),
    [
        ("-Y", 1, "invalid option -- 'Y'", "For example"),
        ("-l waltime=1", 187, "Unknown resource Resource_List.waltime", "try walltime"),
        ("-l select=1:ncpu=1", 187, "Unknown resource: ncpu", "try ncpus"),
        ("-l mem=1xb", 166, "Illegal attribute or resource value Resource_List.mem", "4gb"),
        ("-l nodes=1,select=1", 6, "Cannot be used with select or place: nodes", "either"),
        ("-J 5", 2, "illegal -J value", "#PBS -J 1-100"),
        ("-a 02301200", 2, "illegal -a value", "hhmm"),
        ("-W depend=afterko:1", 2, "illegal -W value", "try afterok"),
    ],
)
def test_bad_directive(node, directive, status, first, advice):
    result = node.run("qsub", input=f"#!/bin/sh\n#PBS {directive}\ntrue\n")
    assert (result.returncode, result.stdout) == (status, "")
    assert result.stderr.startswith(f"qsub: {first}\n")
    assert "line 2" in result.stderr
    assert advice in result.stderr


def in_bytes(size):
    number, prefix = re.fullmatch(r"(\d+)([kmgt]?)b", size).groups()
    return int(number) * 1024 ** " kmgt".index(prefix or " ")


def test_real_headers(cluster, shared):
    lines = (shared / "data/headers/pbs.jsonl").read_text().splitlines()
    for case in map(json.loads, lines):
        result = cluster.run("qsub", "-h", input=case["header"] + "true\n")
        tolerated = re.search("cr, lf|directive error: .*#", case["message"] or "")
        wanted = case["peer"] == "accepted" or case.get("torque") or tolerated
        assert (result.returncode == 0) == bool(wanted), (case, result.stderr)
        job = record(cluster, result.stdout.strip()) if wanted else {}
        for name, expected in case["expect"].items():
            group, _, inner = name.partition(".")
            shown = job[group][inner] if inner else job[group]
            if inner == "mem":
                assert in_bytes(shown) == pytest.approx(in_bytes(expected), rel=1e-4), case
            else:
                assert shown == expected, case
