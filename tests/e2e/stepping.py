"""What the tests of the commands that start steps share."""

import shutil

import pytest
from cluster import wait_until
from conftest import temporary_cluster

NODE = ["printenv", "SLURMD_NODENAME"]


@pytest.fixture(scope="module")
def module_cluster(programs):
    with temporary_cluster(programs) as cluster:
        cluster.up("--nodes", 4, "--cpus", 4, "--mem", "8gb")
        yield cluster


@pytest.fixture(name="site")
def idle_site(module_cluster):
    """Four nodes of 4 CPUs and 8 GB, shared by a module's tests, with no job and no file."""
    yield module_cluster
    if jobs := module_cluster.out("squeue", "-h", "-o", "%i").split():
        module_cluster.run("scancel", *jobs)
        await_idle(module_cluster)
    for path in module_cluster.work.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def await_idle(cluster):
    wait_until(lambda: not cluster.out("squeue", "-h"), "every job to end")


def only_job(cluster):
    return int(wait_until(lambda: cluster.out("squeue", "-h", "-o", "%i"), "a job"))


def allocate(cluster, *options):
    """Starts a job with no script. Returns its id, and the variables of a command inside it."""
    said = cluster.run("salloc", "--no-shell", *options).stderr
    job = int(said.split("Granted job allocation ")[1])
    names = cluster.out("srun", "--jobid", job, "-E", "-N1", "-n1", "env").splitlines()
    wanted = "SLURM_JOB_ID", "SLURM_JOB_NUM_NODES", "SLURM_NTASKS", "SLURM_MEM_PER_NODE"
    pairs = (line.partition("=") for line in names)
    return job, {name: value for name, _, value in pairs if name.startswith(wanted)}


def layout(cluster, *options, **how):
    """The number of each task's node, as in '1122'."""
    lines = sorted(cluster.out("srun", "-l", *options, *NODE, **how).splitlines())
    return "".join(line[-1] for line in lines)
