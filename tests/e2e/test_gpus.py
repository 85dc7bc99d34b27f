"""GPUs with no GPU: stand-in device files, and machines that hwloc makes up."""

import os
import re
import stat
import subprocess

import pytest
from cluster import wait_until
from slurm import field, finished, lines, refusal, running, show, wrap

MACHINE = {"HWLOC_SYNTHETIC": "pack:2 numa:1 core:4 pu:2"}
VISIBLE = 'echo "$CUDA_VISIBLE_DEVICES|$ROCR_VISIBLE_DEVICES|$BERTH_GPUS"'
LOCAL_MAJOR = 240  # kept for local use, so no driver answers
BAD_GRES = "sbatch: error: Invalid generic resource (gres) specification"


def output(cluster, command, *options):
    return (cluster.work / f"slurm-{finished(cluster, command, *options)}.out").read_text()


def detail(cluster, job):
    text = cluster.out("scontrol", "-d", "show", "job", job)
    return re.findall(r"CPU_IDs=(\S+) Mem=\d+ GRES=(\S*)", text)


def test_declared_gpus_are_assigned_and_shown(stopped):
    stopped.out("berth", "up", "--nodes", 2, "--mem", "8gb", env=MACHINE)
    stopped.qmgr('set node node1 gpus = "Type=a100 Count=2 Cores=0-3; Type=v100 Count=2 Cores=4-7"')
    stopped.out("scontrol", "update", "nodename=node2", "gres=gpu:v100:1")
    assert lines(stopped, "sinfo", "-hN", "-o", "%z %G") == [
        "2:4:2 gpu:a100:2,gpu:v100:2",
        "2:4:2 gpu:v100:1",
    ]
    assert stopped.out("sinfo", "-hn", "node2", "-O", "gresused").strip() == "gpu:v100:0"
    first = running(stopped, "--gres=gpu:v100:2", "--cpus-per-gpu=2", "--mem-per-gpu=1G")
    assert detail(stopped, first) == [("8-11", "gpu:v100:2(IDX:2-3)")]
    assert "mem=2G" in (tres := show(stopped, "job", first)["TRES"])
    assert tres.endswith("gres/gpu=2,gres/gpu:v100=2")
    assert "exec_gpus = node1/2-3" in stopped.out("qstat", "-f", first)
    listing = stopped.out("pbsnodes", "node1")
    assert "topology = sockets=2 numa_nodes=2 cores=8 threads=16" in listing
    assert f"gpu.3 = type=v100 cpus=8-15 job={first}." in listing

    slurm = f"{VISIBLE} $SLURM_JOB_GPUS $SLURM_GPUS_ON_NODE $SLURM_GPUS"
    assert output(stopped, slurm, "--gpus=a100:2") == "0,1|0,1|0,1 0,1 2 a100:2\n"
    assert output(stopped, slurm, "-w", "node1") == "||\n"
    stopped.qsub(VISIBLE, "-l", "select=1:ngpus_a100=1", "-o", "pbs.out", "-v", "HOME=/tmp")
    assert stopped.wait_file("pbs.out") == "0|0|0\n"

    # What is held outlives both daemons, and the printed settings can be read back.
    stopped.kill(stopped.server_pid(), stopped.agent_pid("node1"))
    stopped.out("berth", "up", env=MACHINE)
    printed = [line for line in lines(stopped, "qmgr", "-c", "p n node1") if "gpus" in line]
    stopped.out("qmgr", input="\n".join(printed))
    assert "holds GPU 2" in stopped.run("qmgr", "-c", "set node node1 gpus = 4").stderr
    waiting = wrap(stopped, VISIBLE, "-N2", "--gpus=v100:3")
    assert field(stopped, waiting, "%r") == "Resources"
    stopped.out("scancel", first)
    assert stopped.wait_file(f"slurm-{waiting}.out") == "2,3|2,3|2,3\n"


def test_the_ways_to_ask(cluster):
    cluster.qmgr("set node node[1-2] gpus = a100:2")
    for options, expected in (
        ("--gpus=4", "2 2 4"),
        ("--gpus=3 -N2", "2 2 3"),
        ("--gpus=1 -n3", "1 3 1"),
        ("--gpus=4 --gpus-per-node=2", "2 2 4"),
        ("--gpus=2 --gpus-per-task=a100:1", "1 2 2"),
        ("--gpus-per-node=2 --gpus-per-task=1 -n4", "2 4 4"),
        ("--gpus-per-task=1 --cpus-per-gpu=3 -n2", "2 6 2"),
        ("--gres=gpu:a100", "1 1 1"),
        ("--exclusive -w node1", "1 4 2"),
    ):
        record = show(cluster, "job", finished(cluster, "true", *options.split()))
        gpus = re.search(r"gres/gpu=(\d+)", record["TRES"])[1]
        assert f"{record['NumNodes']} {record['NumCPUs']} {gpus}" == expected, options
    for options in (
        "--gres=gpu:h100:1",
        "--gres=gpu::1",
        "--gpus=a100",
        "--gpus=1 -N2",
        "--gpus=3 --gpus-per-node=2",
        "--gres=gpu:1 --gpus-per-task=2",
    ):
        assert refusal(cluster, "sbatch", *options.split(), "--wrap", "true") == (1, BAD_GRES)
    for options, words in (
        ("--cpus-per-gpu=2", "need a count of GPUs"),
        ("-G1 --cpus-per-gpu=2 -c2", "mutually exclusive"),
        ("-G1 --mem-per-gpu=1G --mem=1G", "mutually exclusive"),
    ):
        assert words in cluster.run("sbatch", *options.split(), "--wrap", "true").stderr

    cluster.qmgr("set node node1 cpus_per_idle_gpu = 1")
    running(cluster, "-c2", "-w", "node1")
    assert "keeps ncpus for idle GPUs" in cluster.out("berth", "why", wrap(cluster, ":", "-wnode1"))


def test_other_gpus_are_denied(node):
    if "devices" not in node.status()["nodes"][0]["facts"]["abilities"]:
        pytest.skip("denying devices needs root")
    for minor in range(3):
        os.mknod(node.root / f"nvidia{minor}", stat.S_IFCHR | 0o666, os.makedev(LOCAL_MAJOR, minor))
    node.qmgr(f'set node node1 gpus = "Type=t4 File={node.root}/nvidia[0-2]"')
    probe = f"""{VISIBLE}; for n in 0 1 2; do
        cat {node.root}/nvidia$n 2>&1 | grep -q 'not permitted' || echo $n; done"""
    running(node, "--gres=gpu")
    assert output(node, probe, "--gres=gpu:2") == "0,1|0,1|1,2\n1\n2\n"
    assert output(node, probe) == "||\n"
    each = "sh -c 'echo $SLURM_PROCID $CUDA_VISIBLE_DEVICES $SLURM_STEP_GPUS' | sort"
    assert output(node, f"srun {each}", "-n2", "--gpus-per-task=1") == "0 0 1\n1 1 2\n"
    step = node.out("srun", "--gres=gpu:t4", "bash", "-c", probe)
    assert step == "0|0|1\n1\n"
    (node.root / "nvidia2").unlink()
    node.kill(node.agent_pid("node1"))
    node.up()
    wait_until(lambda: "GPU 2 is missing" in node.out("pbsnodes", "node1"), "the node to drain")


def test_memory_can_be_bound(stopped):
    stopped.up()
    if "cpu_set" not in stopped.status()["nodes"][0]["facts"]["abilities"]:
        pytest.skip("binding memory needs a cpuset cgroup")
    stopped.qmgr("set node node1 bind_memory = true")
    status = output(stopped, "grep _allowed_list /proc/self/status")
    cpu, memory = re.findall(r":\t(\S+)", status)
    assert os.path.exists(f"/sys/devices/system/node/node{memory}/cpu{cpu}")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def make_up_machine(root):
    """The second socket has an NVIDIA card, and the first an AMD one."""
    write(
        root / "proc/driver/nvidia/gpus/0000:81:00.0/information",
        "Model: \t\t NVIDIA A100-SXM4-40GB\nDevice Minor: \t 3\nGPU Excluded:\t No\n",
    )
    nodes = root / "sys/class/kfd/kfd/topology/nodes"
    write(nodes / "0/properties", "simd_count 0\ndrm_render_minor 0\n")
    amd = "simd_count 440\ngfx_target_version 90010\nlocation_id 256\ndrm_render_minor 128\n"
    write(nodes / "1/properties", amd)
    for name in "nvidia3", "dri/renderD128":
        write(root / "dev" / name, "")
    command = ["lstopo-no-graphics", "-i", "pack:2 numa:1 core:2 pu:1", "--of", "xml"]
    xml = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    buses = iter(("01", "81"))
    card = (
        '\n<object type="PCIDev" pci_busid="0000:{}:00.0" pci_link_speed="0" '
        'pci_type="0302 [0000:0000] [0000:0000] a1"/>'
    )
    write(
        root / "machine.xml",
        re.sub(r'<object type="Package".*>', lambda m: m[0] + card.format(next(buses)), xml),
    )


def test_gpus_are_discovered(stopped):
    root = stopped.root / "machine"
    make_up_machine(root)
    machine = {"HWLOC_FSROOT": str(root), "HWLOC_XMLFILE": str(root / "machine.xml")}
    stopped.out("berth", "up", "--nodes", 2, env=machine | {"HWLOC_COMPONENTS": "xml,stop"})
    listing = stopped.out("pbsnodes", "node1")
    assert f"gpu.0 = type=a100 file={root}/dev/nvidia3 cpus=2-3" in listing
    assert f"gpu.1 = type=gfx90a file={root}/dev/dri/renderD128 cpus=0-1" in listing
    assert "gpu" not in stopped.out("pbsnodes", "node2")
    assert detail(stopped, running(stopped, "--gres=gpu:a100")) == [("2", "gpu:a100:1(IDX:0)")]
    assert output(stopped, VISIBLE, "--gres=gpu") == "0|0|1\n"


def test_tasks_are_counted_by_gpus_and_bound_to_them(stopped):
    stopped.out("berth", "up", "--nodes", 2, "--mem", "8gb", env=MACHINE)
    stopped.qmgr('set node node[1-2] gpus = "Count=1 Cores=0-3; Count=1 Cores=4-7"')
    seen = "sh -c 'echo $SLURM_PROCID $SLURM_NODEID:$SLURM_STEP_GPUS' | sort -n | cut -d' ' -f2"
    for of_job, of_step, expected in (
        ("--gpus=4 --ntasks-per-gpu=2", "", "0:0 0:0 0:1 0:1 1:0 1:0 1:1 1:1"),
        ("-n4 --ntasks-per-gpu=2", "", "0:0 0:0 0:1 0:1"),
        ("-N2 --gres=gpu:1 --ntasks-per-gpu=2", "", "0:0 0:0 1:0 1:0"),
        ("--gres=gpu:2 -c4", "--gpus=2 --ntasks-per-gpu=2", "0:0 0:0 0:1 0:1"),
        ("-n1 --gpus-per-socket=1 --sockets-per-node=2", "", "0:0,1"),
        ("-n2 --tres-per-task=cpu=2,gres/gpu=1", "", "0:0 0:1"),
        ("-n2 --gpus-per-task=1 --gpu-bind=none", "", "0:0,1 0:0,1"),
        ("-n3 --gres=gpu:2", "--gpu-bind=map_gpu:1*2,0", "0:1 0:1 0:0"),
        ("-n2 --gres=gpu:2", "--tres-bind=gres/gpu:mask_gpu:2,3", "0:1 0:0,1"),
        ("-n2 --gres=gpu:2 --exclusive", "-c8 --gpu-bind=closest", "0:0 0:1"),
    ):
        assert (
            output(stopped, f"srun {of_step} {seen}", *of_job.split()).split() == expected.split()
        )
    beyond = stopped.run("srun", "--gpus=1", "--gpu-bind=map_gpu:1", "true")
    assert beyond.returncode == 1 and "the step has 1 on this node" in beyond.stderr
    assert refusal(stopped, "sbatch", "--wrap=:", "-n3", "--ntasks-per-gpu=2") == (1, BAD_GRES)
