"""The less common options that sbatch, salloc and srun share, and #PBS lines."""

import json
import os
import re
import resource

import pytest
from slurm import field, held, refusal, show
from stepping import idle_site, module_cluster  # noqa: F401

ERROR = "sbatch: error: "


def printed(site, command, *options, **how):
    site.out("sbatch", "-W", "-o", "out", *options, "--wrap", command, **how)
    return (site.work / "out").read_text().split()


def record(site, *directives, options=()):
    return show(site, "job", site.sbatch("\n".join([*directives, "true\n"]), "-H", *options))


def has(shown, wanted):
    pairs = dict(pair.split("=", 1) for pair in wanted.split())
    assert {name: shown.get(name) for name in pairs} == pairs


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("-N1 --sockets-per-node=2 --cores-per-socket=2", "NumTasks=4"),
        ("-B 1:3", "NumTasks=3"),
        ("-n2 --cores-per-socket=4", "NumTasks=2 NoEffect=--cores-per-socket"),
        ("-N2-4 --use-min-nodes", "NumNodes=2-2"),
        ("--tres-per-task=cpu=3", "CPUs/Task=3"),
        ("--exclusive --share", "OverSubscribe=OK"),
        ("--exclusive=user", "OverSubscribe=NO"),
        ("--workdir=/tmp --checkpoint=5", "WorkDir=/tmp NoEffect=--checkpoint"),
        ("--ch=/tmp --job=short", "WorkDir=/tmp JobName=short"),
        ("--priority=9000", "Nice=1000"),
    ],
)
def test_what_an_option_comes_to(site, options, wanted):
    has(record(site, options=options.split()), wanted)


def test_options_that_berth_adds_spoil_no_abbreviation(site):
    assert "Granted" in site.run("salloc", "--no-s").stderr
    assert site.out("srun", "--ext=1", "--cpu_=none", "echo", "ran") == "ran\n"


def test_overcommit_gives_steps_the_count_of_tasks(site):
    command = "echo $SLURM_JOB_CPUS_PER_NODE $SLURM_TASKS_PER_NODE; srun echo | wc -l"
    assert printed(site, command, "-O", "-N2", "-n9") == ["1(x2)", "5,4", "9"]


def test_a_spread_job_takes_more_nodes_and_equal_shares(site):
    command = "echo $SLURM_TASKS_PER_NODE $SLURM_NTASKS_PER_SOCKET"
    assert printed(site, command, "--spread-job", "-n3") == ["1(x3)"]
    options = "--spread-job", "-N2", "-n6", "--ntasks-per-socket=3"
    assert printed(site, command, *options) == ["3(x2)", "3"]


def test_only_the_named_limits_are_passed_on(site):
    def lower():
        resource.setrlimit(resource.RLIMIT_NOFILE, (300, 300))
        resource.setrlimit(resource.RLIMIT_CPU, (900, 900))

    files, seconds = printed(site, "ulimit -n; ulimit -t", "--propagate=NOFILE", preexec_fn=lower)
    assert files == "300" and seconds != "900"
    assert refusal(site, "srun", "--propagate=X", "true")[1] == "srun: error: Bad rlimit name: X"


def test_a_file_of_variables_replaces_the_shells(site):
    (site.work / "job.env").write_text("A=x,y\nz\0B=2\0")
    options = "--export-file=job.env", "--export=ALL,B=3"
    assert printed(site, 'echo "$A" $B ${C-none}', *options, env={"C": "1"}) == [
        "x,y",
        "z",
        "3",
        "none",
    ]


def test_a_job_is_dropped_or_cut_short_for_its_deadline(site):
    late = held(site, "--deadline=now+62", "-t", 1)
    start, end = printed(
        site, "echo $SLURM_JOB_START_TIME $SLURM_JOB_END_TIME", "--deadline=now+600"
    )
    assert 500 < int(end) - int(start) <= 600
    assert "deadline" in site.finish(late)["run"]["note"]
    assert field(site, late, "%T") == "DEADLINE"
    assert (
        "time limit is invalid" in refusal(site, "sbatch", "--deadline=2020-01-01", "--wrap=:")[1]
    )


def test_root_may_submit_as_another_user(site, users):
    options = "-M", "cluster", f"--uid={users[0]}", f"--gid={users[1]}"
    assert printed(site, "id -un; id -gn", *options) == list(users)
    denied = refusal(site, "sbatch", "--uid=root", "--wrap=true", user=users[0])
    assert denied == (1, ERROR + "--uid only permitted by root user")


def test_a_script_that_root_submits_for_a_user_has_only_that_users_rights(site, users):
    (site.work / "secret").write_text("KEY=1")
    (site.work / "secret").chmod(0o600)
    for line, words in ("--gid=root", "only permitted by root"), ("--export-file=secret", "denied"):
        result = site.run("sbatch", f"--uid={users[0]}", input=f"#!/bin/sh\n#SBATCH {line}\n")
        assert result.returncode and words in result.stderr


def test_a_job_may_count_cores_and_use_a_thread_of_each(stopped):
    stopped.out("berth", "up", "--nodes", 1, env={"HWLOC_SYNTHETIC": "pack:1 core:4 pu:2"})
    counts = "echo $SLURM_CPUS_PER_TASK/$SLURM_CPUS_ON_NODE"
    command = f"{counts} $SLURM_MEM_PER_CPU; srun sh -c '{counts}'; srun -n1 -c1 sh -c '{counts}'"
    options = "--hint=nomultithread", "-n2", "-c2", "--mem-per-cpu=100"
    assert printed(stopped, command, *options) == ["2/8", "100", "2/8", "2/8", "1/2"]
    assert stopped.out("srun", "--threads-per-core=1", "-c3", "sh", "-c", counts) == "3/6\n"
    assert "NoEffect" not in record(stopped, options=["--threads-per-core=1"])


def test_only_an_admin_may_ask_for_a_high_priority(site, users):
    result = site.run("sbatch", "--priority=TOP", "--wrap=true", user=users[0])
    assert result.returncode == 1 and "only an operator" in result.stderr
    waiting = site.sbatch("true", "--priority=20000", "--begin=now+1hour")
    assert field(site, waiting, "%Q") == "20000"


def test_the_cluster_is_known_by_its_own_name(site):
    site.qmgr("set server cluster_name=alpha")
    try:
        assert re.fullmatch(r"\d+;alpha\n", site.out("sbatch", "-Malpha", "--parsable", "--wrap=:"))
        command = "printenv SLURM_CLUSTER_NAME; srun printenv SLURM_CLUSTER_NAME"
        assert printed(site, command, env={"SLURM_CLUSTERS": "alpha"}) == ["alpha"] * 2
        assert site.out("salloc", "printenv", "SLURM_CLUSTER_NAME") == "alpha\n"
        assert "No cluster 'beta'" in refusal(site, "sbatch", "-M", "beta", "--wrap=:")[1]
    finally:
        site.qmgr("unset server cluster_name")


def test_a_question_or_a_refusal_submits_nothing(site):
    assert "no effect" in site.out("sbatch", "--mem-bind=help", "--wrap=true")
    assert site.out("sbatch", "--gres=help", "--wrap=true").startswith("Valid gres options")
    for words in ["-n1", ":", "-n2", "job.sh"], []:
        first = refusal(site, "sbatch", *words, input="#!/bin/sh\n#SBATCH hetjob\n")[1]
        assert "heterogeneous" in first
    assert refusal(site, "sbatch", "--bb=x", "--wrap=:", env={"SLURM_EXIT_ERROR": "9"})[0] == 9
    assert site.out("squeue", "-h") == ""


def test_a_script_is_sought_on_the_path(site):
    (site.work / "bin").mkdir()
    (site.work / "bin/far.sh").write_text("#!/bin/sh\ntrue\n")
    path = f"{site.env['PATH']}{os.pathsep}{site.work}/bin"
    job = site.out("sbatch", "-H", "--parsable", "far.sh", env={"PATH": path}).strip()
    has(show(site, "job", job), f"JobName=far.sh Command={site.work}/bin/far.sh")


def test_a_variable_with_no_effect_adds_nothing_to_a_steps_output(site):
    assert printed(site, "srun echo ran", env={"SLURM_HINT": "memory_bound"}) == ["ran"]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("-N solver -q workq@head -l walltime=01:30:00", "JobName=solver TimeLimit=01:30:00"),
        ("-l nodes=2:ppn=3,mem=2gb", "NumNodes=2-2 NumTasks=6 MinMemoryNode=2G"),
        ("-l select=2:ncpus=4:mpiprocs=2:mem=1gb", "NumCPUs=8 NumTasks=4 CPUs/Task=2"),
        ("-l select=2:ncpus=4", "NumTasks=2 MinCPUsNode=4"),
        ("-l procs=3,pmem=100mb -r n", "NumTasks=3 MinMemoryCPU=100M Requeue=0"),
        ("-l nodes=node2+node3", "ReqNodeList=node[2-3]"),
        ("-o host:/tmp/o -e /tmp/e -j oe", "StdOut=/tmp/o StdErr=/tmp/o"),
        ("-J 1-4 -m be -M ada@example.org", "ArrayTaskId=1-4 MailType=BEGIN,END"),
    ],
)
def test_pbs_lines_mean_what_they_do_to_slurm(site, line, wanted):
    has(record(site, f"#PBS {line}"), wanted)


def test_pbs_lines_outrank_only_the_scripts_own(site):
    lines = "#PBS -N pbs -l mem=1gb", "#SBATCH -J own --mem-per-cpu=10"
    has(record(site, *lines), "JobName=pbs MinMemoryNode=1G")
    has(record(site, *lines, options=["-J", "given"]), "JobName=given")
    has(record(site, *lines, options=["--ignore-pbs"]), "JobName=own MinMemoryCPU=10M")
    has(record(site, *lines, "#SBATCH --ignore-pbs"), "JobName=own")


def test_pbs_lines_that_sbatch_cannot_follow_are_named(site):
    job = site.sbatch("#PBS -S /bin/sh -l scratch=1 -W group_list=x\ntrue\n", "-H")
    assert site.job(job)["no_effect"] == ["#PBS -S", "#PBS -l scratch", "#PBS -W group_list"]
    for bad in "-l walltime=soon", "-q elsewhere", "-N two words":
        result = site.run("sbatch", input=f"#!/bin/sh\n\n#PBS {bad}\ntrue\n")
        assert result.returncode == 1
        assert f"line 3 of the script: #PBS {bad}" in result.stderr
        assert "--ignore-pbs" in result.stderr


def test_real_pbs_headers_keep_their_name_and_time(stopped, shared):
    stopped.up("--nodes", 4, "--cpus", 128, "--mem", "1tb")
    text = (shared / "data/headers/pbs.jsonl").read_text()
    cases = [case for case in map(json.loads, text.splitlines()) if case["peer"] == "accepted"]
    assert cases
    for case in cases[::4]:
        job = stopped.job(stopped.sbatch(f"#!/bin/sh\n{case['header']}true\n", "-H"))
        hours, minutes, seconds = case["expect"].get("Resource_List.walltime", "0:0:0").split(":")
        wanted = int(hours) * 60 + int(minutes) + (int(seconds) > 0)
        assert job["name"] == case["expect"].get("Job_Name", "sbatch"), case["header"]
        assert job.get("walltime", 0) == wanted * 60, case["header"]
