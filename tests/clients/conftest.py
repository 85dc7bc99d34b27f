"""The end-to-end tests' fixtures, where clients can reach neither a network nor another Slurm."""

import ctypes
import subprocess
from pathlib import Path

import preempt
import pytest
from cluster import PEER_COMMANDS
from e2e.conftest import hidden_profiles, node, programs, stopped  # noqa: F401
from workload import Workload


@pytest.fixture(scope="session", autouse=True)
def isolation(hidden_profiles):  # noqa: F811
    """Some clients look for their public address whatever they are told, and a login shell may
    put /usr/bin first on PATH. So only loopback exists here, and the machine's Slurm is hidden."""
    new_network_and_mounts, bind, private_tree = 0x40020000, 0x1000, 0x44000
    libc = ctypes.CDLL(None)
    if libc.unshare(new_network_and_mounts) or libc.mount(None, b"/", None, private_tree, None):
        pytest.skip("keeping clients on loopback needs namespaces, and so root")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for path in (Path("/usr/bin", name) for name in PEER_COMMANDS):
        assert not path.exists() or libc.mount(b"/dev/null", bytes(path), None, bind, None) == 0


@pytest.fixture
def site(node):  # noqa: F811
    """One node of 4 CPUs, where jobs in the queue `urgent` requeue the others."""
    preempt.configure(node, "R")
    return node


@pytest.fixture
def workload(site):
    workload = Workload(site)
    yield workload
    workload.close()
