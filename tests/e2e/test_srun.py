"""srun: counts and layouts, its options, exit statuses, and steps side by side."""

import os

import pytest
from slurm import refusal
from stepping import allocate, await_idle, idle_site, layout, module_cluster  # noqa: F401


def test_a_lone_srun_lays_out_its_tasks(site):
    (site.work / "hosts").write_text("node3\nnode1\nnode3\n")
    for options, nodes in [
        ("", "1"),
        ("-N2 -n5", "11112"),
        ("-n12", "111122223333"),
        ("-N2 -n4 -m cyclic --exclusive", "1212"),
        ("-N2 --ntasks-per-node=4 -m plane=2", "11221122"),
        ("-w node[3-4]", "34"),
        ("-N2 -x node1", "23"),
        ("-n3 -c3", "123"),
        ("-N1 -n6 -O", "111111"),
        ("-m arbitrary -w node2,node1,node2", "212"),
        ("--nodes 2 --ntasks-per-n 2", "1122"),
    ]:
        assert layout(site, *options.split()) == nodes, options
        await_idle(site)
    assert layout(site, env={"SLURM_HOSTFILE": "hosts"}) == "313"


def test_a_step_takes_its_counts_from_the_job(site):
    _, job = allocate(site, "-N2", "-n5")
    for options, nodes in [
        ("", "11112"),
        ("-n2", "12"),
        ("-N1 -n1", "1"),
        ("-N1 -n1 -r1", "2"),
        ("-N1 -n1 -w node2", "2"),
        ("-n1 -x node1", "2"),
        ("--ntasks-per-node=1", "12"),
        ("--ntasks-per-node=1 -n2", "12"),
        ("-n4 -m cyclic", "1211"),
    ]:
        assert layout(site, *options.split(), env=job) == nodes, options
    assert len(layout(site, "-n6", "--overcommit", env=job)) == 6
    assert site.run("srun", "-n1", "true", env=job).stderr == (
        "srun: Warning: can't run 1 processes on 2 nodes, setting nnodes to 1\n"
    )
    assert layout(site, "--jobid", job["SLURM_JOB_ID"]) == "12"
    other = {"SLURM_JOB_ID": "999", "SLURM_NTASKS": "9", "SLURM_JOB_NUM_NODES": "3"}
    assert layout(site, "--jobid", job["SLURM_JOB_ID"], env=other) == "12"


def test_fewer_nodes_keep_the_jobs_tasks_for_each(site):
    _, job = allocate(site, "-N3", "--ntasks-per-node=2")
    assert layout(site, env=job) == "112233"
    assert layout(site, "--exclusive", "--nodes", "2", env=job) == "1122"
    assert layout(site, "-n3", env=job) == "123"
    assert layout(site, "-n4", "--ntasks-per-node=2", env=job) == "1122"


def test_a_step_that_can_never_fit_is_refused_with_the_numbers(site):
    number, job = allocate(site, "-N2", "-n5", "--mem=2G")
    unable = f"Unable to create step for job {number}: "
    for options, first, numbers in [
        ("-n6", unable + "More processors requested than permitted", "6 CPUs"),
        ("-n2 -c4", unable + "More processors requested than permitted", "8 CPUs"),
        ("-w node4", unable + "Requested node configuration is not available", "node4"),
        ("-N1 -n1 --mem=7G", unable + "Memory required by task is not available", "7gb"),
        ("-N3", "Only allocated 2 nodes asked for 3", "3"),
    ]:
        result = site.run("srun", *options.split(), "true", env=job)
        assert result.returncode == 1
        assert result.stderr.startswith(f"srun: error: {first}\n")
        assert numbers in result.stderr.splitlines()[-1]


def test_a_batch_script_starts_steps_in_the_shape_of_its_job(site):
    script = "srun -l sh -c 'echo $SLURM_STEP_ID $SLURMD_NODENAME $SLURM_LOCALID' | sort\n" * 2
    site.sbatch(script, "-W", "-o", "out", "-n3", "-c2", "-m", "cyclic")
    assert (site.work / "out").read_text() == "".join(
        f"0: {step} node1 0\n1: {step} node2 0\n2: {step} node1 1\n" for step in (0, 1)
    )


@pytest.mark.parametrize(
    "job_options, options, together",
    [
        ("", "", 1),
        ("", "--exact", 4),
        ("", "--exclusive", 4),
        ("", "--overlap", 5),
        ("", "-c2", 2),
        ("--mem=4G", "--exact", 1),
        ("--mem=4G", "--exact --mem=2G", 2),
    ],
)
def test_steps_side_by_side(site, job_options, options, together):
    number, job = allocate(site, "-N1", "-n4", *job_options.split())
    command = "srun", "-n1", *options.split(), "sh", "-c", "echo running; cat"
    steps = [site.start(*command, env=job) for _ in range(together)]
    assert all(step.stdout.readline() == "running\n" for step in steps)
    if options != "--overlap":
        busy = site.run(*command[:1], "--immediate", *command[1:], env=job)
        assert busy.stderr.endswith(f"job {number}: Requested nodes are busy\n")
        waiting = site.start(*command, env=job)
        assert "step creation temporarily disabled" in waiting.stderr.readline()
    for step in steps:
        assert step.communicate() == ("", "")
    if options != "--overlap":
        assert waiting.communicate() == ("running\n", f"srun: Step created for job {number}\n")


def test_the_exit_status_is_the_highest(site):
    for command, status, said in [
        ("exit 7", 7, ["tasks 0-2: Exited with exit code 7"]),
        ("exit $SLURM_PROCID", 2, [f"task {n}: Exited with exit code {n}" for n in (1, 2)]),
        ("[ $SLURM_PROCID != 1 ] || kill -KILL $$", 137, ["task 1: Killed"]),
    ]:
        result = site.run("srun", "-n3", "-w", "node1", "sh", "-c", command)
        assert result.returncode == status
        lines = sorted(line.split("node1: ")[1] for line in result.stderr.splitlines())
        # On a slow machine, tasks that end alike may be told of apart.
        assert lines == said or (len(lines) > 1 and all("code 7" in line for line in lines))
        await_idle(site)
    assert site.out("sacct", "-nXPo", "State,ExitCode").splitlines()[-3:] == [
        "FAILED|7:0",
        "FAILED|2:0",
        "FAILED|0:9",
    ]
    result = site.run("srun", "no_such_command")
    assert result.returncode == 2
    assert "no_such_command: No such file or directory" in result.stderr
    assert site.run("srun", "/etc/passwd").returncode == 13


@pytest.mark.parametrize("option, first", [("-K", 5), ("--wait=1", 0)])
def test_one_task_can_end_the_rest(site, option, first):
    command = f"[ $SLURM_PROCID = 0 ] && exit {first}; exec sleep 600"
    result = site.run("srun", "-N2", option, "sh", "-c", command)
    assert result.returncode == 143
    assert "Terminating StepId=" in result.stderr
    assert result.stderr.endswith("task 1: Terminated\n")


def test_waiting_for_nodes(site):
    full, _ = allocate(site, "-N4", "--exclusive")
    busy = "srun: error: Unable to allocate resources: Requested nodes are busy"
    assert refusal(site, "srun", "-I", "true", env={"SLURM_EXIT_IMMEDIATE": "75"}) == (75, busy)
    doomed = site.start("srun", "true")
    site.out("scancel", doomed.stderr.readline().split()[2])
    assert doomed.communicate()[1].startswith("srun: Job has been cancelled\n")
    assert doomed.returncode == 1
    for end in "terminate", "kill":
        with site.start("srun", "true") as impatient:
            job = impatient.stderr.readline().split()[2]
            getattr(impatient, end)()
        assert site.finish(job)["run"]["outcome"] == "cancelled"
    waiting = site.start("srun", "echo", "ran")
    job = waiting.stderr.readline().removesuffix(" queued and waiting for resources\n")
    site.out("scancel", full)
    assert waiting.communicate() == ("ran\n", f"{job} has been allocated resources\n")


def test_a_job_that_is_not_running_cannot_be_joined(site):
    unknown = "srun: error: Unable to confirm allocation for job 9999: Invalid job id specified"
    assert refusal(site, "srun", "--jobid=9999", "true") == (1, unknown)
    job = site.sbatch("true", "--hold")
    assert refusal(site, "srun", "--jobid", job, "true")[1].endswith("Job is pending execution")
    site.out("scancel", job)
    expired = f"srun: error: Slurm job {job} has expired"
    assert refusal(site, "srun", "true", env={"SLURM_JOBID": str(job)}) == (1, expired)


def test_several_programs(site):
    (site.work / "conf").write_text(
        "# Roles\n0 echo 'the leader'\n2-3 echo %t \\\n %o\n* echo rest\n"
    )
    out = site.out("srun", "-n5", "-l", "--multi-prog", "conf", "!")
    assert sorted(out.splitlines()) == [
        "0: the leader !",
        "1: rest !",
        "2: 2 0 !",
        "3: 3 1 !",
        "4: rest !",
    ]
    for text, words in [
        ("0 true\nx true", "Line 2 of configuration file conf invalid"),
        ("0 echo 'open", "Line 1 of"),
        ("0 true", "no record for task id 1"),
        ("0-1 true\n1 true", "Duplicate record for task 1"),
        ("0-2 true", "Invalid task id, 2 >= ntasks"),
    ]:
        (site.work / "conf").write_text(text)
        status, line = refusal(site, "srun", "-n2", "--multi-prog", "conf")
        assert status == 1 and words in line


def test_variables_and_the_working_folder(site):
    _, job = allocate(site)
    (site.work / "there").mkdir()
    show = "/bin/sh", "-c", "echo $A,$B"
    for options, more, seen in [
        ([], {}, "1,1"),
        (["--export=NONE"], {}, ","),
        (["--export=A"], {}, "1,"),
        (["--export=ALL,A=2"], {}, "2,1"),
        ([], {"SLURM_EXPORT_ENV": "NONE"}, ","),
        ([], {"SLURM_EXPORT_ENV": "NONE", "SRUN_EXPORT_ENV": "ALL"}, "1,1"),
        ([], {"SLURM_LABELIO": "1"}, "0: 1,1"),
        ([], {"SLURM_LABELIO": "0"}, "1,1"),
    ]:
        assert (
            site.out("srun", *options, *show, env=job | {"A": "1", "B": "1"} | more) == seen + "\n"
        )
    assert site.out("srun", "-D", "there", "pwd", env=job) == f"{site.work}/there\n"


def test_the_umask_may_come_from_a_variable(site):
    strict = {"SLURM_UMASK": "0027"}
    site.out("srun", "-o", "here", "-e", "there.%t", "sh", "-c", "umask", env=strict)
    site.out("sbatch", "-W", "-o", "batch", "--wrap", "umask", env=strict)
    assert {path.stat().st_mode & 0o777 for path in site.work.iterdir()} == {0o640}
    assert (site.work / "here").read_text() == (site.work / "batch").read_text() == "0027\n"
    assert site.out("srun", "sh", "-c", "umask 077; srun --overlap sh -c umask") == "0077\n"
    bad = refusal(site, "srun", "true", env={"SLURM_UMASK": "89"})
    assert bad == (1, "srun: error: Invalid SLURM_UMASK '89'")


def test_a_program_can_be_tested_first(site):
    test = {"SLURM_TEST_EXEC": "1"}
    (site.work / "tasks").write_text("0 true\n1 absent\n")
    for words in ["absent"], ["-n2", "--multi-prog", "tasks"]:
        assert refusal(site, "srun", *words, env=test) == (1, "srun: fatal: Can not execute absent")
    assert site.out("srun", "echo", "found", env=test) == "found\n"
    assert site.out("srun", "-D", "/bin", "./echo", "found", env=test) == "found\n"


def test_a_step_gets_gpus_of_the_type_that_it_names(node):
    node.qmgr('set node node1 gpus = "a100:1,v100:2"')
    _, job = allocate(node, "--gres=gpu:3")
    for option, indices in ("--gres=gpu:v100:1", "1"), ("-GV100:2", "1,2"), ("-Ga100:1", "0"):
        assert node.out("srun", option, "printenv", "SLURM_STEP_GPUS", env=job) == f"{indices}\n"
    for option, words in [
        ("--gpus-per-task=a100:2", "needs 2 GPUs of type a100 on node1, where the job has 1"),
        ("--gpus-per-node=h100:1", "needs 1 GPUs of type h100 on node1, where the job has 0"),
        ("--gres=gpu:a100:1,gpu:v100:1", "only one type"),
    ]:
        assert words in node.run("srun", option, "true", env=job).stderr


def test_prologs_and_epilogs(site):
    for name, text in ("here", 'echo "here $*"'), ("task", "echo export FROM=prolog"):
        (site.work / name).write_text(f"#!/bin/sh\n{text}\n")
        (site.work / name).chmod(0o755)
    options = "--prolog=./here", "--epilog=./here", "--task-prolog=./task"
    out = site.out("srun", *options, "printenv", "FROM")
    assert out == "here printenv FROM\nprolog\nhere printenv FROM\n"


def test_binding(stopped):
    cpus = sorted(os.sched_getaffinity(0))
    if len(cpus) < 2:
        pytest.skip("binding needs two CPUs")
    stopped.up()
    _, job = allocate(stopped, "--exclusive")

    def allowed(way):
        command = "awk", "/Cpus_allowed_list/ { print $2 }", "/proc/self/status"
        lines = stopped.out(
            "srun", "-l", "-n2", f"--cpu-bind={way}", *command, env=job
        ).splitlines()
        return [line.split()[1] for line in sorted(lines)]

    assert len(set(allowed("none"))) == 1
    assert len(set(allowed("q,threads"))) == 2
    assert allowed(f"map_cpu:{cpus[1]},{cpus[0]}") == [str(cpus[1]), str(cpus[0])]
    assert allowed(f"mask_cpu:{1 << cpus[1]:#x}*2") == [str(cpus[1])] * 2


def test_no_option_is_silently_ignored(site):
    for options, status, line in [
        ("", 1, "srun: fatal: No command given to execute."),
        ("--bogus true", 255, "srun: unrecognized option '--bogus'"),
        ("-p nope true", 1, "srun: error: invalid partition specified: nope"),
        ("-c5 true", 1, "srun: error: CPU count per node can not be satisfied"),
        ("-N0 true", 1, "srun: error: Unable to allocate resources: Node count"),
        ("-m wide true", 255, "srun: error: Invalid --distribution specification"),
        ("--cpu-bind=mask_cpu:xyz true", 1, "srun: error: unrecognized --cpu-bind argument"),
        ("--x11 true", 1, "srun: error: Berth does not support --x11"),
        ("true : true", 1, "srun: fatal: Berth does not support heterogeneous jobs"),
        ("-r1 true", 1, "srun: fatal: --relative option invalid for job allocation request"),
        ("--hint=memory_bound true", 0, "srun: warning: --hint has no effect here"),
        ("--test-only -N2 true", 0, "srun: Job "),
    ]:
        found, first = refusal(site, "srun", *options.split())
        assert (found, first[: len(line)]) == (status, line)
    _, job = allocate(site)
    warning = "srun: warning: --partition has no effect here"
    assert refusal(site, "srun", "-p", "other", "true", env=job) == (0, warning)
    assert "pmix" in site.out("srun", "--mpi=list")
    assert "map_cpu" in site.out("srun", "--cpu-bind=help")
