"""Each packaged client, in each dialect that it speaks, with a task that ends in each way."""

import signal

import pytest
from cluster import wait_until
from workload import CONDA, states

SNAKEMAKE = ["snakemake", "--jobs", "2", "--max-status-checks-per-second", "1"]
TOIL = ["/usr/bin/python3", "with_toil.py", "store", "--retryCount=0"]
IPYPARALLEL = ["/usr/bin/python3", "with_ipyparallel.py"]
DASK = [CONDA / "python", "with_dask.py"]
PARSL = [CONDA / "python", "with_parsl.py"]
SUBMITIT = [CONDA / "python", "with_submitit.py"]

CLIENTS = {
    "submitit-slurm": [*SUBMITIT, "task"],
    "snakemake-slurm": [*SNAKEMAKE, "--slurm"],
    "snakemake-sbatch": [*SNAKEMAKE, "--cluster=sbatch --parsable", "--cluster-cancel=scancel"],
    "snakemake-qsub": [*SNAKEMAKE, "--cluster=qsub", "--cluster-cancel=qdel"],
    "dask-slurm": [*DASK, "SLURMCluster"],
    "dask-pbs": [*DASK, "PBSCluster"],
    "parsl-slurm": [*PARSL, "slurm"],
    "parsl-pbspro": [*PARSL, "pbspro"],
    "parsl-torque": [*PARSL, "torque"],
    "toil-slurm": [*TOIL, "--batchSystem=slurm"],
    "toil-torque": [*TOIL, "--batchSystem=torque"],
    "ipyparallel-slurm": [*IPYPARALLEL, "Slurm"],
    "ipyparallel-pbs": [*IPYPARALLEL, "PBS"],
}
every_client = pytest.mark.parametrize("client", CLIENTS)


def has_workers(client):
    """Its jobs are workers that outlive their tasks, until the client ends them."""
    return client.startswith(("dask", "parsl", "ipyparallel"))


def await_empty_queue(site):
    wait_until(lambda: site.out("squeue", "-h") == "", "the client's jobs to end")


@every_client
def test_success(site, workload, client):
    workload.end_task(0)
    workload.start(*CLIENTS[client])
    assert workload.wait() == 0
    assert (workload.answer(), workload.runs()) == ("42", 1)
    await_empty_queue(site)
    assert states(site) == ["COMPLETED"] or has_workers(client)


@every_client
def test_failure(site, workload, client):
    workload.end_task(3)
    workload.start(*CLIENTS[client])
    assert workload.wait() == 1
    assert workload.runs() == 1
    await_empty_queue(site)
    assert states(site) == ["FAILED"] or has_workers(client)


@every_client
def test_cancellation(site, workload, client):
    if client.startswith("toil"):  # It leaves its jobs when interrupted, but ends overdue ones.
        if client == "toil-torque":  # There it goes by CPU time.
            (site.work / "busy").touch()
        workload.start(*CLIENTS[client], "--maxJobDuration=1", "--rescueJobsFrequency=10")
    else:
        workload.start(*CLIENTS[client])
        workload.await_run(1)
        workload.process.send_signal(signal.SIGINT)
    workload.wait()
    assert not (site.work / "answer").exists()
    await_empty_queue(site)
    assert states(site) == ["CANCELLED"]


@every_client
def test_preemption(site, workload, client):
    workload.start(*CLIENTS[client])
    workload.await_run(1)
    workload.preempt()
    workload.await_run(2)
    workload.end_task(0)
    assert workload.wait() == 0
    assert workload.answer() == "42"
    await_empty_queue(site)
    first, second = states(site)
    assert first == "PREEMPTED"
    assert second == "COMPLETED" or has_workers(client)


@pytest.mark.parametrize("client", [name for name in CLIENTS if name.startswith("parsl")])
def test_parsl_learns_that_its_workers_job_failed(site, workload, client):
    workload.start(*CLIENTS[client], "exit 3")
    assert workload.wait() == 1
    assert "BadStateException" in workload.log.read_text()
    assert states(site)[0] == "FAILED"


@pytest.mark.parametrize("dialect", ["Slurm", "PBS"])
def test_ipyparallel_runs_its_controller_and_many_engines_as_jobs(site, workload, dialect):
    workload.start(*IPYPARALLEL, dialect, "all")
    assert workload.wait() == 0
    assert workload.answer() == "2 engines"
    await_empty_queue(site)


def test_submitit_runs_an_array_of_parallel_jobs(site, workload):
    workload.start(*SUBMITIT, "array")
    assert workload.wait() == 0
    assert workload.answer() == "[[0, 3], [0, 5]]"
    await_empty_queue(site)
    assert states(site) == ["COMPLETED", "COMPLETED"]


@pytest.mark.parametrize("cause", ["signal", "preemption", "preemption with grace"])
def test_submitit_saves_and_requeues_itself_once(site, workload, cause):
    if cause == "preemption with grace":
        site.qmgr("set queue workq preempt_grace = 60")
    workload.start(*SUBMITIT, "checkpoint")
    workload.await_run(1)
    if cause == "signal":
        site.out("scancel", 1, "--signal", "USR2")
    else:
        workload.preempt()
    workload.await_run(2)
    workload.end_task(0)
    assert workload.wait() == 0
    assert workload.answer() == "42 after 1"
    await_empty_queue(site)
    assert states(site) == ["PREEMPTED" if cause == "preemption" else "REQUEUED", "COMPLETED"]
