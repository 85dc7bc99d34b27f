"""Fixtures. Each test gets its own cluster, which must stop cleanly afterwards."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from cluster import REPO, SHARED, Cluster


def open_folder(prefix):
    """pytest's own folders are closed to other users."""
    path = Path(tempfile.mkdtemp(prefix=prefix))
    path.chmod(0o1777)
    return path


@pytest.fixture(scope="session")
def programs():
    """A copy of the programs, where every user can run them."""
    folder = open_folder("berth-bin.")
    built = REPO / os.environ.get("BERTH_TEST_BIN", "build/bin")
    shutil.copytree(built, folder / "bin", symlinks=True)
    yield folder / "bin"
    shutil.rmtree(folder)


@pytest.fixture
def stopped(programs):
    """A cluster that has not been started."""
    cluster = Cluster(open_folder("berth-test."), programs)
    try:
        yield cluster
        cluster.close()
    finally:
        shutil.rmtree(cluster.root, ignore_errors=True)


@pytest.fixture
def cluster(stopped):
    """node1 to node4, of 4 CPUs and 8 GB each."""
    stopped.up("--nodes", 4, "--cpus", 4, "--mem", "8gb")
    return stopped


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
