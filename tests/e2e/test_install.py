"""An installed tree, from `make install` or from the packages, works wherever it is moved to."""

import subprocess

import pytest
from cluster import BUILD, IS_SANITIZED, REPO, Cluster

HOOK = "import pbs\npbs.event().job.Job_Name = 'hooked'\n"


def call(*command, **options):
    return subprocess.check_output([str(word) for word in command], text=True, **options)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    if IS_SANITIZED:
        pytest.skip("a sanitized build is not packaged")
    folder = tmp_path_factory.mktemp("packages")
    call("cpack", "-B", folder, cwd=BUILD)
    return {path.name.partition("_")[0]: path for path in folder.glob("berth*.deb")}


def check_moved(stopped, prefix):
    moved = prefix.rename(stopped.root / "moved")
    for path in moved.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(moved)
        is_program = path.is_file() and path.parent.name == "bin" and not path.is_symlink()
        assert not is_program or bytes(REPO) not in path.read_bytes(), f"{path} names the checkout"
    (stopped.root / "site").mkdir()
    cluster = Cluster(stopped.root / "site", moved / "bin")
    try:
        cluster.up("--cpus", 2)
        (cluster.work / "hook.py").write_text(HOOK)
        cluster.qmgr("create hook name event=queuejob")
        cluster.qmgr("import hook name application/x-python default hook.py")
        job = cluster.finish(cluster.sbatch("command -v squeue; srun echo ran", "-o", "out"))
        assert job["name"] == "hooked"
        assert cluster.wait_file("out").split() == [f"{moved}/lib/berth/bin/squeue", "ran"]
    finally:
        cluster.close()


def test_an_installed_tree_can_be_moved(stopped, packages):
    call("cmake", "--install", BUILD, "--strip", "--prefix", stopped.root / "prefix")
    assert (stopped.root / "prefix/share/man/man1/qsub.1").exists()
    check_moved(stopped, stopped.root / "prefix")


def test_the_packages_can_be_unpacked_and_moved(stopped, packages):
    call("dpkg-deb", "-x", packages["berth"], stopped.root / "root")
    assert sorted(path.name for path in (stopped.root / "root/usr/bin").iterdir()) == [
        "berth",
        "berthd",
    ]
    assert (stopped.root / "root/etc/logrotate.d/berth").exists()
    call("dpkg-deb", "-x", packages["berth-commands"], stopped.root / "root")
    check_moved(stopped, stopped.root / "root/usr")


def test_the_installed_size_counts_no_link_as_a_program(packages):
    for package in packages.values():
        sizes = [int(line.split()[2]) for line in call("dpkg-deb", "-c", package).splitlines()]
        stated = int(call("dpkg-deb", "-f", package, "Installed-Size"))
        assert 0 <= stated - sum(sizes) // 1024 <= len(sizes)


def test_the_packages_put_completion_where_zsh_looks(packages):
    folders = call("zsh", "-fc", "print -l $fpath").split()
    for package, command in ("berth", "berth"), ("berth-commands", "sbatch"):
        files = call("dpkg-deb", "-c", packages[package]).split()
        assert any(f".{folder}/_{command}" in files for folder in folders), package


def test_only_the_commands_conflict_with_the_peers(packages):
    assert "libsqlite3-0" in call("dpkg-deb", "-f", packages["berth"], "Depends")
    assert call("dpkg-deb", "-f", packages["berth"], "Conflicts").strip() == ""
    assert "slurm-client" in call("dpkg-deb", "-f", packages["berth-commands"], "Conflicts")
