"""Fixtures. Each test gets its own cluster, which must stop cleanly afterwards."""

import ctypes
import os
import pwd
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from cluster import BUILD, SHARED, Cluster
from hosts import Network


def open_folder(prefix):
    """pytest's own folders are closed to other users."""
    path = Path(tempfile.mkdtemp(prefix=prefix))
    path.chmod(0o1777)
    return path


@contextmanager
def temporary_cluster(programs):
    """One that has not been started. Afterwards it must stop cleanly, and its folder goes."""
    cluster = Cluster(open_folder("berth-test."), programs)
    try:
        yield cluster
    finally:
        try:
            cluster.close()
        finally:
            shutil.rmtree(cluster.root, ignore_errors=True)


@pytest.fixture(scope="session", autouse=True)
def hidden_profiles():
    """PBS jobs get a login shell, and tests kill them at any moment, perhaps while the tester's
    profile holds a lock. Where it is allowed, a mount namespace shows those files as empty."""
    new_namespace, bind, private_tree = 0x20000, 0x1000, 0x44000
    libc = ctypes.CDLL(None)
    if libc.unshare(new_namespace) or libc.mount(None, b"/", None, private_tree, None):
        return
    home = Path(pwd.getpwuid(os.getuid()).pw_dir)
    for name in ".bash_profile", ".bash_login", ".profile", ".bashrc":
        if (home / name).exists():
            libc.mount(b"/dev/null", bytes(home / name), None, bind, None)


@pytest.fixture(scope="session")
def programs():
    """A copy of the programs, where every user can run them."""
    folder = open_folder("berth-bin.")
    shutil.copytree(BUILD / "bin", folder / "bin", symlinks=True)
    yield folder / "bin"
    shutil.rmtree(folder)


@pytest.fixture
def stopped(programs):
    """A cluster that has not been started."""
    with temporary_cluster(programs) as cluster:
        yield cluster


@pytest.fixture
def cluster(stopped):
    """node1 to node4, of 4 CPUs and 8 GB each."""
    stopped.up("--nodes", 4, "--cpus", 4, "--mem", "8gb")
    return stopped


@pytest.fixture
def node(stopped):
    """node1 alone, with 4 CPUs and 8 GB."""
    stopped.up("--cpus", 4, "--mem", "8gb")
    return stopped


@pytest.fixture
def core(stopped):
    """node1 alone, with 1 CPU."""
    stopped.up("--cpus", 1, "--mem", "8gb")
    return stopped


@pytest.fixture(params=["privileged", "unprivileged"])
def any_node(request, stopped, programs):
    """`node`, started by root and by an ordinary user."""
    is_root = os.geteuid() == 0
    if request.param == "privileged" and not is_root:
        pytest.skip("a privileged cluster needs root")
    if request.param == "privileged" or not is_root:
        stopped.up("--cpus", 4, "--mem", "8gb")
        yield stopped
        return
    root = stopped.root / "private"
    root.mkdir()
    shutil.chown(root, "daemon")
    cluster = Cluster(root, programs, owner="daemon")
    try:
        cluster.up("--cpus", 4, "--mem", "8gb")
        yield cluster
    finally:
        cluster.close()


@pytest.fixture
def net(programs):
    """An empty network, for hosts in namespaces of their own."""
    with Network(programs) as network:
        yield network


@pytest.fixture
def users():
    """Two ordinary accounts that every Debian machine has, so that tests need create none."""
    if os.geteuid() != 0:
        pytest.skip("acting as other users needs root")
    return "daemon", "bin"


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    return SHARED
