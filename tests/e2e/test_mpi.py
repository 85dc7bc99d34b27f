"""Open MPI and MPICH, under srun and their own launchers. Every cluster here is in network
namespaces, so that the libraries and their lookups of names reach nothing else."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from cluster import Cluster, is_alive, wait_until
from conftest import open_folder
from hosts import Namespace, Network
from jobs import need, output
from preempt import configure, is_lowered, urgent

BOTH = pytest.mark.parametrize("mpi", ["openmpi", "mpich"])
LAUNCHERS = {"openmpi": "mpirun.openmpi --allow-run-as-root", "mpich": "mpiexec.mpich"}
THREE = "-N2", "-n3"
ANSWER = "sum 6, 2 here\n"
# These only save time: ranks outnumber real cores, and there are no cards to look for.
THRIFT = {
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "HWLOC_PLUGINS_PATH": "/nonexistent",
}


@pytest.fixture(scope="module")
def built():
    """The folder of `openmpi` and `mpich`, which are allreduce.c as each compiles it."""
    folder = open_folder("berth-mpi.")
    source = shutil.copy(Path(__file__).with_name("allreduce.c.in"), folder / "allreduce.c")
    for mpi in LAUNCHERS:
        if not shutil.which(f"mpicc.{mpi}"):
            pytest.skip(f"{mpi} is not installed")
        subprocess.run([f"mpicc.{mpi}", source, "-o", folder / mpi], check=True)
    yield folder
    shutil.rmtree(folder)


def offline_cluster(programs, owner):
    """Two nodes of two CPUs, on a machine that has only loopback."""
    namespace = Namespace()
    cluster = Cluster(open_folder("berth-test."), programs, owner)
    cluster.env |= THRIFT
    cluster.inside = namespace.inside
    try:
        namespace.tool("ip", "link", "set", "lo", "up")
        with namespace.inside():
            cluster.up("--nodes", 2, "--cpus", 2, "--mem", "4gb")
        yield cluster
    finally:
        namespace.close()
        cluster.close()
        shutil.rmtree(cluster.root)


@pytest.fixture(scope="module")
def roots(programs):
    yield from offline_cluster(programs, None)


@pytest.fixture(scope="module")
def private(programs):
    yield from offline_cluster(programs, "daemon")


@pytest.fixture
def pair(roots):
    for path in roots.work.iterdir():
        path.unlink()
    return roots


def pbs_job(cluster, script, **how):
    select = "-l", "select=1:ncpus=2:mpiprocs=2+1:ncpus=1", "-l", "place=scatter"
    variables = ",".join(f"{name}={value}" for name, value in THRIFT.items())
    return cluster.qsub(script, *select, "-j", "oe", "-o", "out", "-v", variables, **how)


def launch_each_way(cluster, program, mpi, settings="", **how):
    launch = f"{settings} {LAUNCHERS[mpi]} {program}"
    number = cluster.sbatch(f"srun {program} && {launch}", *THREE, "-o", "out", **how)
    assert output(cluster, number) == 2 * ANSWER
    assert output(cluster, pbs_job(cluster, launch, **how)) == ANSWER


@BOTH
def test_an_all_reduce_runs_on_an_ordinary_users_cluster(private, built, mpi):
    launch_each_way(private, built / mpi, mpi)


@BOTH
def test_an_all_reduce_runs_on_roots_cluster(pair, built, mpi):
    cyclic = pair.out("srun", *THREE, "-m", "cyclic", built / mpi, user="daemon")
    assert cyclic == ANSWER
    script = f"{LAUNCHERS[mpi]} -machinefile $PBS_NODEFILE {built / mpi}"
    assert output(pair, pbs_job(pair, script)) == ANSWER


@BOTH
def test_a_launcher_may_itself_be_a_task(pair, built, mpi):
    task = f"[ $SLURM_PROCID != 0 ] || {LAUNCHERS[mpi]} {built / mpi}; exit"
    assert pair.out("srun", *THREE, "sh", "-c", task) == ANSWER


def test_an_all_reduce_runs_across_hosts(programs, built):
    with Network(programs) as net:
        head, *nodes = map(net.host, ("head", "n1", "n2"))
        head.env |= THRIFT
        head.server()
        for node in nodes:
            node.agent([head], head.token(), "--cpus", "2")
        head.wait_nodes(*nodes)
        # These hosts have no name service. MPICH is left to find that they share memory, since
        # over TCP it can hang in MPI_Finalize whatever started it.
        for mpi in LAUNCHERS:
            launch_each_way(head, built / mpi, mpi, "HYDRA_IFACE=eth0", user="daemon")
        runs = head.out("sacct", "-aXDnP", "-o", "jobid,state,nnodes").split()
        assert runs == [f"{job}|COMPLETED|2" for job in range(1, 5)]


def test_open_mpi_may_fetch_addresses_as_it_needs_them(pair, built):
    lazy = {"OMPI_MCA_pmix_base_async_modex": "1", "OMPI_MCA_pmix_base_collect_data": "0"}
    assert pair.out("srun", "--mpi=pmix", *THREE, built / "openmpi", env=lazy) == ANSWER


def test_the_mpi_option_chooses_what_tasks_are_offered(pair):
    show = "sh", "-c", "echo ${PMI_RANK-no} ${PMIX_RANK-no}"
    offers = {"auto": "0 0", "pmix_v4": "no 0", "pmi2": "0 no", "none": "no no"}
    for kind, offer in offers.items():
        assert pair.out("srun", f"--mpi={kind}", *show) == f"{offer}\n"
    assert pair.out("srun", "srun", "--overlap", "--mpi=none", *show) == "no no\n"
    assert "\tpmix\n" in pair.out("srun", "--mpi=list")
    assert "see --mpi=list" in pair.run("srun", "--mpi=lam", "true").stderr


def test_a_missing_broker_is_named(stopped, programs):
    copy = shutil.copytree(programs, stopped.root / "bin", symlinks=True)
    (copy / "berth-pmi").unlink()
    stopped.env["PATH"] = f"{copy}:/usr/bin:/bin"
    stopped.up()
    result = stopped.run("srun", "bash", "-c", "echo cmd=get_appnum >&$PMI_FD; exec sleep 300")
    assert result.returncode == 1 and f"node1: cannot run {copy}/berth-pmi" in result.stderr


def brokers(cluster):
    def is_broker(pid):
        try:
            return Path(f"/proc/{pid}/comm").read_text() == "berth-pmi\n"
        except OSError:
            return False

    return list(filter(is_broker, cluster.processes()))


def test_a_step_that_does_not_use_mpi_has_no_broker(pair):
    script = "echo $SLURM_PROCID; [ $SLURM_PROCID != 0 ] || read -r line"
    with pair.start("srun", *THREE, "sh", "-c", script) as srun:
        assert sorted(srun.stdout.readline() for _ in range(3)) == ["0\n", "1\n", "2\n"]
        assert not brokers(pair)
        assert srun.communicate("\n") == ("", "") and srun.returncode == 0


@BOTH
@pytest.mark.parametrize(
    ("act", "status", "cause"),
    [
        ("abort", 42, "MPI rank 2 aborted with code 42"),
        ("crash", 137, "MPI rank 2 ended with status 137 before MPI_Finalize"),
        ("shirk", 3, "MPI rank 1 ended with status 3 before MPI_Init"),
    ],
)
def test_a_rank_that_dies_ends_the_step_and_leaves_nothing(pair, built, mpi, act, status, cause):
    """The job goes on, so its own end has cleared nothing away."""
    task = f"""echo $$ >>pids; echo $PMIX_SERVER_TMPDIR >>folders
        [ {act} = shirk -a $SLURM_PROCID = 1 ] && exit 3
        exec {built / mpi} {act}"""
    script = f"""srun sh -c '{task}' 2>errors; echo $?
        for pid in $(cat pids); do ls -d /proc/$pid; done 2>/dev/null
        ls -d $(cat folders) 2>/dev/null
        srun sh -c 'ls -A $TMPDIR'"""
    assert output(pair, pair.sbatch(script, *THREE, "-o", "out")) == f"{status}\n"
    assert cause in (pair.work / "errors").read_text()
    assert not brokers(pair)
    for folder in (pair.work / "folders").read_text().split():
        assert not Path(folder).parent.exists()


def ranks_of(cluster):
    pids = [int(cluster.wait_file(f"pid.{rank}")) for rank in range(3)]
    for rank in range(3):
        (cluster.work / f"pid.{rank}").unlink()
    return pids


def is_held(pid):
    group = Path(f"/proc/{pid}/cgroup").read_text().partition("0::/")[2].strip()
    events = [
        Path(top, group, "cgroup.events") for top in ("/sys/fs/cgroup", "/sys/fs/cgroup/unified")
    ]
    frozen = any(path.exists() and "frozen 1" in path.read_text() for path in events)
    return frozen or ") T " in Path(f"/proc/{pid}/stat").read_text()


@pytest.mark.parametrize("how", ["srun {}/mpich", f"{LAUNCHERS['openmpi']} {{}}/openmpi"])
def test_a_suspended_job_resumes_and_gives_the_answer(pair, built, how):
    number = pair.sbatch(f"{how.format(built)} wait", *THREE, "-o", "out")
    ranks = ranks_of(pair)
    pair.out("scontrol", "suspend", number)
    wait_until(lambda: all(map(is_held, ranks)), "every rank to be suspended")
    (pair.work / "go").touch()
    pair.out("scontrol", "resume", number)
    assert output(pair, number) == ANSWER


def test_a_rank_has_its_time_to_save_after_a_cancel(pair, built):
    save = "trap 'sleep 0.3; echo >saved; exit' TERM"
    rank = f"{built / 'mpich'} wait"
    (pair.work / "task").write_text(f"[ $SLURM_PROCID = 0 ] || exec {rank}\n{save}\n{rank}\n")
    with pair.start("srun", *THREE, "bash", "task") as srun:
        for number in range(3):
            pair.wait_file(f"pid.{number}")
        pair.out("scancel", "-n", "bash")
        assert "MPI rank" not in srun.communicate()[1]
    assert (pair.work / "saved").exists()


def test_a_step_outlives_its_daemons(pair, built):
    """MPI_Finalize needs the hub again."""
    number = pair.sbatch(f"srun {built}/mpich wait", *THREE, "-o", "out")
    ranks_of(pair)
    pair.kill(pair.server_pid(), pair.agent_pid("node2"))
    (pair.work / "go").touch()
    with pair.inside():
        pair.up()
    assert output(pair, number) == ANSWER


def test_lowering_and_requeuing_reach_every_rank(pair, built):
    need(pair, "lower")
    configure(pair, "L")
    number = pair.sbatch(f"srun {built}/openmpi wait", *THREE, "--exclusive", "-o", "out")
    ranks = ranks_of(pair)
    assert f"/dev/shm/berth.{number}.1." in Path(f"/proc/{ranks[0]}/maps").read_text()
    assert [os.stat(f"/proc/{pid}").st_uid for pid in brokers(pair)] == [os.getuid()] * 2
    intruder = urgent(pair, "-N2").started()
    wait_until(lambda: all(map(is_lowered, ranks)), "every rank to be lowered")
    intruder.finish()
    wait_until(lambda: not any(map(is_lowered, ranks)), "every rank to be restored")

    pair.out("qrerun", number)
    again = ranks_of(pair)
    assert not any(map(is_alive, ranks)) and all(map(is_alive, again))
    (pair.work / "go").touch()
    assert output(pair, number).endswith(ANSWER)
