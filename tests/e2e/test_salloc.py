"""salloc: a command on this host, with an allocation to start steps in."""

import signal

import pytest
from slurm import refusal
from stepping import allocate, await_idle, idle_site, module_cluster, only_job  # noqa: F401


def test_the_command_runs_here_with_the_jobs_variables(site):
    script = "echo $SLURM_JOB_NAME $SLURM_JOB_NODELIST $SLURM_TASKS_PER_NODE $SLURMD_NODENAME"
    script += "; srun -l printenv SLURMD_NODENAME | sort | tail -n2; exit 3"
    result = site.run("salloc", "-N2", "-n5", "sh", "-c", script, env={"SLURMD_NODENAME": "old"})
    job = result.stderr.split()[-1]
    assert result.stdout == "interactive node[1-2] 4,1\n3: node1\n4: node2\n"
    assert result.stderr == (
        f"salloc: Granted job allocation {job}\nsalloc: Relinquishing job allocation {job}\n"
    )
    assert result.returncode == site.finish(job)["run"]["exit_code"] == 3


def test_with_no_command_it_runs_the_shell(site):
    env = {"SHELL": "/bin/sh", "SALLOC_TIMELIMIT": "5"}
    assert site.out("salloc", input="squeue -ho %l -j $SLURM_JOB_ID", env=env) == "5:00\n"
    assert len(site.out("salloc", "-O", "-n9", "srun", "echo", "x").split()) == 9


def test_mistakes(site):
    result = site.run("salloc", "no_such_command")
    assert result.returncode == 1 and 'Unable to find command "no_such_command"' in result.stderr
    assert site.run("salloc", "-p", "nope", "true").stderr.splitlines()[:2] == [
        "salloc: error: invalid partition specified: nope",
        "salloc: error: Job submit/allocate failed: Invalid partition name specified",
    ]
    assert refusal(site, "salloc", "-D", "nowhere", "true")[1].startswith("salloc: error: chdir(")
    await_idle(site)


def test_waiting_behind_an_allocation_with_no_shell(site):
    full, _ = allocate(site, "-N4", "--exclusive")
    busy = "salloc: error: Unable to allocate resources: Requested nodes are busy"
    assert refusal(site, "salloc", "--immediate=1", "true") == (1, busy)
    with site.start("salloc", "--no-shell") as given_up:
        job = given_up.stderr.readline().split()[-1]
        given_up.send_signal(signal.SIGINT)
        assert given_up.wait() == 1
    assert site.finish(job)["run"]["outcome"] == "cancelled"
    waiting = site.start("salloc", "true")
    job = waiting.stderr.readline().removeprefix("salloc: Pending job allocation ").strip()
    site.out("scancel", full)
    assert waiting.stderr.read().splitlines() == [
        f"salloc: job {job} queued and waiting for resources",
        f"salloc: job {job} has been allocated resources",
        f"salloc: Granted job allocation {job}",
        f"salloc: Relinquishing job allocation {job}",
    ]
    waiting.communicate()


@pytest.mark.parametrize("options, status", [([], 0), (["--kill-command"], 1)])
def test_the_command_outlives_a_revoked_allocation_unless_asked(site, options, status):
    with site.start("salloc", *options, "cat") as salloc:
        job = salloc.stderr.readline().split()[-1]
        site.out("scancel", job)
        assert salloc.stderr.readline() == f"salloc: Job allocation {job} has been revoked.\n"
        if not options:
            assert salloc.communicate("still here\n") == ("still here\n", "")
        assert salloc.wait() == status


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_the_allocation_ends_with_salloc(site, number):
    with site.start("salloc", "sh", "-c", "echo ready; exec cat") as salloc:
        assert salloc.stdout.readline() == "ready\n"
        job = only_job(site)
        salloc.send_signal(number)
        site.finish(job)
