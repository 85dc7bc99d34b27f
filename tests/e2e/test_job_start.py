"""What a job finds when it starts: its user, variables, folders and files."""

import grp
import os
import pwd
import shutil
import stat
from pathlib import Path

import pytest
from cluster import wait_until
from jobs import GATE, ending, output

PRINT_ENV = "#!/bin/sh\nenv -0\n"


def variables(cluster, number):
    return dict(pair.split("=", 1) for pair in output(cluster, number).split("\0") if pair)


def test_a_job_runs_as_its_owner_with_their_groups(node, users):
    members = [name for group in grp.getgrall() for name in group.gr_mem]
    known = {account.pw_name for account in pwd.getpwall()}
    for user in {users[0], *[name for name in members if name in known][:1]}:
        account = pwd.getpwnam(user)
        number = node.sbatch("id -u; id -ru; id -g; id -G", "-o", user, user=user)
        uid, real_uid, gid, *groups = map(int, output(node, number, user).split())
        assert (uid, real_uid, gid) == (account.pw_uid, account.pw_uid, account.pw_gid)
        assert set(groups) == set(os.getgrouplist(user, account.pw_gid))
        assert (node.work / user).stat().st_uid == account.pw_uid


def test_limits_and_umask_come_from_the_submitter(any_node):
    submit = 'umask 027; ulimit -Sn 200; ulimit -Hn 300; sbatch -W -o out --wrap "$0"'
    any_node.out("sh", "-c", submit, "umask; ulimit -Sn; ulimit -Hn")
    assert (any_node.work / "out").read_text() == "0027\n200\n300\n"
    assert stat.S_IMODE((any_node.work / "out").stat().st_mode) == 0o640


def test_a_job_inherits_no_descriptor_or_signal_setting(node):
    status = node.out("qsub", "-o", "out", "--", "grep", "^Sig[BI]", "/proc/self/status")
    assert output(node, int(status.split(".")[0])).split()[1::2] == ["0" * 16] * 2
    listing = node.sbatch("exec ls /proc/self/fd", "-o", "out")
    assert output(node, listing).split() == ["0", "1", "2", "3"]  # 3 is the listing's own


def test_pbs_variables(cluster):
    options = "-N", "probe", "-o", "out", "-l", "nodes=2:ppn=3", "-v", "A='x y'"
    job_id = cluster.out("qsub", *options, input=PRINT_ENV, env={"UNSENT": "1"}).strip()
    env = variables(cluster, int(job_id.split(".")[0]))
    home = pwd.getpwuid(os.getuid()).pw_dir
    assert env == env | {
        "A": "x y",
        "BERTH_HOME": str(cluster.home),
        "ENVIRONMENT": "BATCH",
        "HOME": home,
        "NCPUS": "3",
        "OMP_NUM_THREADS": "3",
        "PBS_ENVIRONMENT": "PBS_BATCH",
        "PBS_JOBID": job_id,
        "PBS_JOBNAME": "probe",
        "PBS_NP": "6",
        "PBS_NUM_NODES": "2",
        "PBS_NUM_PPN": "3",
        "PBS_O_QUEUE": "workq",
        "PBS_O_WORKDIR": str(cluster.work),
        "PWD": home,
    }
    assert "UNSENT" not in env


def test_pbs_node_file(cluster):
    shape = "-l", "select=1:ncpus=1+2:ncpus=3:mpiprocs=2", "-l", "place=scatter"
    number = cluster.qsub("cat $PBS_NODEFILE", "-o", "out", *shape)
    assert output(cluster, number).split() == ["node1", "node2", "node2", "node3", "node3"]


def test_slurm_variables(cluster):
    outer = {"KEPT": "a\nb", "SLURM_CPUS_PER_TASK": "9", "PBS_JOBID": "1.old"}
    number = cluster.sbatch(PRINT_ENV, "-o", "out", "-N2", "-n5", "--mem=1G", env=outer)
    env = variables(cluster, number)
    assert env == env | {
        "KEPT": "a\nb",
        "PWD": str(cluster.work),
        "SLURMD_NODENAME": "node1",
        "SLURM_JOB_CPUS_PER_NODE": "4,1",
        "SLURM_JOB_ID": str(number),
        "SLURM_JOB_NODELIST": "node[1-2]",
        "SLURM_JOB_PARTITION": "workq",
        "SLURM_MEM_PER_NODE": "1024",
        "SLURM_NTASKS": "5",
        "SLURM_SUBMIT_DIR": str(cluster.work),
        "SLURM_TASKS_PER_NODE": "4,1",
    }
    assert not {"SLURM_CPUS_PER_TASK", "PBS_JOBID"} & set(env)


@pytest.mark.parametrize("first_line", ["#!/bin/sh", "#!/bin/bash -l", "#!/bin/sh -el"])
def test_berths_commands_stay_first_on_the_path(node, programs, first_line):
    for submit in node.qsub, node.sbatch:
        number = submit(f"{first_line}\ncommand -v sbatch\n", "-o", "out")
        assert output(node, number).split()[-1] == str(programs / "sbatch")


@pytest.mark.parametrize(
    ("shell", "profile", "line"),
    [
        ("bash", ".bash_profile", "export SEEN=yes"),
        ("dash", ".profile", "export SEEN=yes"),
        ("tcsh", ".login", "setenv SEEN yes"),
    ],
)
def test_the_login_shell_reads_profiles_and_keeps_the_exit_code(node, shell, profile, line):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    (node.work / profile).write_text(f"{line}\n")
    script = "#!/usr/bin/python3\nimport os\nprint(os.environ['SEEN'])\nraise SystemExit(7)\n"
    number = node.qsub(script, "-S", shutil.which(shell), "-v", f"HOME={node.work}", "-o", "out")
    assert ending(node, number) == ("failed", 7, 0)
    assert (node.work / "out").read_text().split()[-1] == "yes"


def test_an_account_with_no_login_shell_can_run_scripts(node, users):
    assert output(node, node.qsub("echo ran", "-o", "out", user=users[0])) == "ran\n"


def test_arguments_reach_the_script_untouched(node):
    (node.work / "job.sh").write_text('#!/bin/bash -l\nprintf "<%s>" "$@"\n')
    node.out("sbatch", "-W", "--export=NONE", "-o", "out", "job.sh", "a  b", "$(id)", "", "*")
    assert (node.work / "out").read_text().endswith("<a  b><$(id)><><*>")


def test_default_output_names(node):
    script = "#!/bin/sh\necho out; echo err >&2\n"
    pbs, slurm = node.qsub(script, "-N", "name"), node.sbatch(script)
    assert output(node, pbs, f"name.o{pbs}") == "out\n"
    assert output(node, pbs, f"name.e{pbs}") == "err\n"
    assert output(node, slurm, f"slurm-{slurm}.out") == "out\nerr\n"


def test_output_is_written_in_place_and_kept_across_a_requeue(node):
    (node.work / "out").write_text("old")
    number = node.sbatch(f"echo run${{SLURM_RESTART_COUNT-}}; echo >began\n{GATE}", "-o", "out")
    node.wait_file("began")
    assert (node.work / "out").read_text() == "run\n"
    node.out("scontrol", "requeue", number)
    wait_until(lambda: "run1" in (node.work / "out").read_text(), "the second run")
    (node.work / "go").touch()
    assert output(node, number).startswith("run\n")


def test_input_and_append(node):
    (node.work / "in").write_text("new\n")
    (node.work / "out").write_text("old\n")
    number = node.sbatch("cat", "-i", "in", "-o", "out", "--open-mode=append")
    assert output(node, number) == "old\nnew\n"


def test_output_is_opened_with_the_owners_rights_only(node, users):
    guarded = node.root / "guarded"
    guarded.write_text("root's\n")
    guarded.chmod(0o644)
    run = node.finish(node.sbatch("echo mine", "-o", guarded, user=users[0]))["run"]
    assert run["outcome"] == "launch_failed"
    assert f"cannot open {guarded}: Permission denied" in run["note"]
    assert guarded.read_text() == "root's\n"


def test_other_users_cannot_read_a_running_jobs_files(node, users):
    node.sbatch(f"echo $0 >began\n{GATE}", user=users[0])
    folder = Path(node.wait_file("began").strip()).parent
    assert node.run("cat", folder / "script", user=users[0]).returncode == 0
    for path in folder.iterdir():
        assert node.run("test", "-w", path, user=users[1]).returncode != 0
        assert path.is_socket() or node.run("cat", path, user=users[1]).returncode != 0


def test_a_missing_interpreter_or_program_fails_the_launch(node):
    script = node.qsub("#!/no/such/shell\ntrue\n", "-e", "script")
    program = int(node.out("qsub", "-e", "program", "--", "/no/such/thing").split(".")[0])
    for number, name in (script, "script"), (program, "program"):
        run = node.finish(number)["run"]
        assert run["outcome"] == "launch_failed"
        assert "/no/such/" in run["note"]
        assert run["note"] in (node.work / name).read_text()


def test_a_missing_workdir_falls_back_to_tmp(node):
    lines = output(node, node.sbatch("pwd", "-D", "/no/such", "-o", node.work / "out")).splitlines()
    assert "couldn't chdir to `/no/such'" in lines[0]
    assert lines[1] == "/tmp"


def test_tmpdir_is_private_and_removed_without_following_links(any_node):
    script = """mkdir -p kept $TMPDIR/a/b; touch kept/file $TMPDIR/a/b/c
        ln -s $PWD/kept $TMPDIR/link
        chmod 0 $TMPDIR/a/b $TMPDIR/a; stat -c '%a %n' $TMPDIR"""
    mode, path = output(any_node, any_node.sbatch(script, "-o", "out")).split()
    assert mode == "700"
    assert not Path(path).exists()
    assert (any_node.work / "kept/file").exists()


def test_a_sandbox_is_made_in_the_home_folder_and_removed(node):
    script = "touch file; pwd; echo $PBS_JOBDIR"
    here, named = output(node, node.qsub(script, "-W", "sandbox=PRIVATE", "-o", "out")).split()[-2:]
    assert here == named
    assert Path(here).parent == Path(pwd.getpwuid(os.getuid()).pw_dir)
    assert not Path(here).exists()


def test_a_login_script_is_run_and_not_sourced(node):
    script = "#!/bin/bash -l\n(return 0 2>/dev/null) || echo ran ${BASH_ENV-alone}\n"
    for submit in node.qsub, node.sbatch:
        assert output(node, submit(script, "-o", "out")).split()[-2:] == ["ran", "alone"]


@pytest.mark.parametrize(("mode", "lines"), [((), 2), (("--open-mode=truncate",), 1)])
def test_a_rerun_keeps_earlier_output_unless_told_not_to(node, mode, lines):
    number = node.sbatch("echo line", "-o", "out", *mode)
    node.finish(number)
    node.out("scontrol", "requeue", number)
    assert output(node, number) == "line\n" * lines
