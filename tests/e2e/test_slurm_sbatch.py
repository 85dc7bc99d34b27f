"""sbatch: what it reads, what it refuses, and what the job then gets."""

import json
import os
import pty

import pytest
from slurm import field, finished, held, refusal, show, wrap

ERROR = "sbatch: error: "
FAILED = ERROR + "Batch job submission failed: "


def output(cluster, job):
    cluster.finish(job)
    return (cluster.work / f"slurm-{job}.out").read_text()


def test_a_script_gets_its_arguments_and_one_output_file(cluster):
    (cluster.work / "job.sh").write_text('#!/bin/sh\necho "$# [$*] $PWD"\necho oops >&2\n')
    result = cluster.run("sbatch", "--mail-type=END", "job.sh", "one", "two words", "-N", 9)
    assert (result.stdout, result.stderr) == ("Submitted batch job 1\n", "")
    assert output(cluster, 1) == f"4 [one two words -N 9] {cluster.work}\noops\n"
    assert field(cluster, 1, "%j|%o") == f"job.sh|{cluster.work}/job.sh one two words -N 9"
    assert cluster.out("sbatch", "-Q", "job.sh") == ""


def test_directives_yield_to_variables_and_those_to_the_command_line(cluster):
    script = (
        "#SBATCH -J first\n#SBATCH --job-name=second  # a comment\n\n# text\n"
        '#SBATCH -n2 -t 10 --mem 100 --comment="a # b"\n##SBATCH -N 2\n  #SBATCH -c 2\n'
        "true\n#SBATCH -N 4\n"
    )
    letters = "%j|%l|%C|%D|%m|%k"
    assert field(cluster, cluster.sbatch(script, "-H"), letters) == "second|10:00|2|1|100M|a # b"
    env = {"SBATCH_JOB_NAME": "env", "SBATCH_TIMELIMIT": "20"}
    job = cluster.sbatch(script, "-H", "-t", 30, "--mem-per-cpu=1536", env=env)
    assert field(cluster, job, letters) == "env|30:00|2|1|1.50G|a # b"


def test_a_script_saved_on_windows_is_the_same_job(cluster):
    script = "\ufeff#!/bin/sh\r\n#SBATCH -J dos\r\necho $SLURM_JOB_NAME\r\n"
    assert output(cluster, int(cluster.out("sbatch", "--parsable", input=script))) == "dos\n"


def test_spellings_of_times_sizes_and_arrays(cluster):
    for option, letter, shown in [
        ("--time=5:30", "%l", "6:00"),
        ("--time=1:02:03", "%l", "1:03:00"),
        ("--time=2-3", "%l", "2-03:00:00"),
        ("--time=2-3:04:05", "%l", "2-03:05:00"),
        ("--time=0", "%l", "UNLIMITED"),
        ("--time=infinite", "%l", "UNLIMITED"),
        ("--mem=2gb", "%m", "2G"),
        ("--mem=1500K", "%m", "2M"),
        ("--mem=1100", "%m", "1100M"),
        ("--mem=0", "%m", "0"),
        ("--begin=2090-01-02T03:04", "%S", "2090-01-02T03:04:00"),
        ("--begin=01/02/60", "%S", "2060-01-02T00:00:00"),
        ("--array=0-15:4", "%K", "0,4,8,12"),
        ("--array=[3,1,2,9]%2", "%K", "1-3,9%2"),
    ]:
        assert field(cluster, held(cluster, option), letter) == shown, option
    record = cluster.job(wrap(cluster, "true", "--begin=now+2hours"))
    assert 7140 <= record["begin"] - record["submitted"] <= 7200


def test_shapes(cluster):
    command = "echo $SLURM_JOB_NUM_NODES ${SLURM_NTASKS-unset} $SLURM_JOB_CPUS_PER_NODE"
    for options, expected in [
        ("-N2", "2 unset 1(x2)"),
        ("-N2-3", "3 unset 1(x3)"),
        ("-n6", "2 6 4,2"),
        ("-N3 -n2", "2 2 1(x2)"),
        ("-n3 -c3", "3 3 3(x3)"),
        ("-N3 --ntasks-per-node=2", "3 6 2(x3)"),
        ("--ntasks-per-node=3", "1 3 3"),
        ("-w node[3,4,3]", "2 unset 1(x2)"),
        ("--exclusive", "1 unset 4"),
    ]:
        assert output(cluster, wrap(cluster, command, *options.split())) == expected + "\n", options


def test_export(cluster):
    for export, expected in [
        ("ALL", "1|1|"),
        ("NONE", "||NONE"),
        ("A", "1||A"),
        ("A=2", "2||A=2"),
        ("ALL,A='x,y'", "x,y|1|ALL,A='x,y'"),
    ]:
        command = 'echo "$A|$B|$SLURM_EXPORT_ENV"'
        job = wrap(cluster, command, f"--export={export}", env={"A": "1", "B": "1"})
        assert output(cluster, job).splitlines()[-1] == expected


def test_file_names(cluster):
    folder = cluster.work / "100%j"
    folder.mkdir()
    (folder / "in").write_text("new\n")
    (folder / "nm-0001.out").write_text("old\n")
    options = "-J nm -i in -o %x-%4j.out -e back\\%j --open-mode=append --workdir=100%j"
    finished(cluster, "cat; echo oops >&2", *options.split())
    assert (folder / "nm-0001.out").read_text() == "old\nnew\n"
    assert (folder / "back%j").read_text() == "oops\n"


def test_wait_gives_the_status_of_the_job(cluster):
    for command, status in [("true", 0), ("exit 3", 3), ("kill -9 $$", 1)]:
        assert cluster.run("sbatch", "--wait", "--wrap", command).returncode == status


def test_the_warning_signal_reaches_the_shell(cluster):
    command = "trap 'echo warned; exit' USR1; while :; do sleep 600 & wait; done"
    assert output(cluster, wrap(cluster, command, "-t", 1, "--signal=B:USR1@58")) == "warned\n"


def test_options_with_no_effect_are_recorded_and_told_to_a_terminal(cluster):
    script = "#!/bin/sh\n#SBATCH --hint=memory_bound --mail-type=END\n#BSUB -J other\ntrue\n"
    reader, terminal = pty.openpty()
    cluster.run("sbatch", "-H", input=script, stderr=terminal)
    assert "--hint has no effect" in os.read(reader, 4096).decode()
    os.close(reader)
    os.close(terminal)
    assert show(cluster, "job", 1)["NoEffect"] == "--hint,#BSUB"
    job = cluster.sbatch(script, "-H", "--ignore-pbs")
    assert show(cluster, "job", job)["NoEffect"] == "--hint"


def test_refusals_leave_nothing_behind(cluster):
    for options, status, first in [
        ("--bogus", 255, "sbatch: unrecognized option '--bogus'"),
        ("-t 1h", 255, ERROR + "Invalid --time specification"),
        ("-t 99999999999999999-0", 255, ERROR + "Invalid --time specification"),
        ("--mem=1.5G", 255, ERROR + "Invalid --mem specification"),
        ("--begin=2030-02-30", 255, "Invalid time specification (pos=0): 2030-02-30"),
        ("--signal=NOPE", 255, ERROR + "Invalid --signal specification"),
        ("--mail-type=NOPE", 255, ERROR + "Invalid --mail-type specification"),
        ("-N x", 255, ERROR + '"x" is not a valid node count'),
        ("-n 0", 1, ERROR + 'Invalid numeric value "0" for --ntasks.'),
        ("-N 0", 1, FAILED + "Node count specification invalid"),
        ("-a 5-1", 1, FAILED + "Invalid job array specification"),
        ("-p nope", 1, ERROR + "invalid partition specified: nope"),
        ("--mem=1T", 1, ERROR + "Memory specification can not be satisfied"),
        ("-c 5", 1, ERROR + "CPU count per node can not be satisfied"),
        ("-N 1 -n 5", 1, FAILED + "Requested node configuration is not available"),
        ("-w node9", 1, FAILED + "Invalid node name specified"),
        ("-w node1 -x node1", 1, FAILED + "Invalid node name specified"),
        ("--gres=gpu:1", 1, ERROR + "Invalid generic resource (gres) specification"),
        ("--uid=no-such-user", 255, ERROR + "Invalid --uid specification"),
        ("job.sh", 1, ERROR + "Script arguments not permitted with --wrap option"),
    ]:
        assert refusal(cluster, "sbatch", "--wrap=true", *options.split()) == (status, first)
    assert refusal(cluster, "sbatch", "--wrap=true", "--mem=1", "--mem-per-cpu=1")[0] == 1
    assert refusal(cluster, "sbatch", "gone.sh") == (1, ERROR + "Unable to open file gone.sh")
    assert refusal(cluster, "sbatch") == (1, ERROR + "Batch script is empty!")
    assert "not look like a batch script" in refusal(cluster, "sbatch", input="true\n")[1]
    assert cluster.out("sacct", "-n") == ""


@pytest.mark.parametrize(
    "directive, cause, example",
    [
        ("--queue=workq", "unrecognized option '--queue=workq'", "--partition=workq"),
        ("--ntask-per-node=2", "unrecognized option", "--ntasks-per-node=4"),
        ("--time = 10", "Invalid --time specification", "#SBATCH --time=1:30:00"),
        ("-n $N", "variables are not expanded", "#SBATCH --ntasks=8"),
        ("-J two words", "Invalid directive found in batch script: words", '="two words"'),
        ('-J "open', "Unmatched quote", '="two words"'),
    ],
)
def test_a_bad_directive_names_its_line_cause_and_an_example(stopped, directive, cause, example):
    result = stopped.run("sbatch", input=f"#!/bin/sh\n\n#SBATCH {directive}\ntrue\n")
    assert result.returncode != 0
    for text in ("line 3", cause, example):
        assert text in result.stderr


def test_only_an_admin_may_raise_a_priority(cluster, users):
    result = refusal(cluster, "sbatch", "--nice=-5", "--wrap=true", user=users[0])
    assert result == (1, FAILED + "Invalid --nice value")
    assert field(cluster, held(cluster, "--nice=-5"), "%y") == "-5"


@pytest.mark.parametrize("command", ["sbatch", "squeue", "scancel", "sinfo", "sacct", "scontrol"])
def test_help_and_version_need_no_server(stopped, command):
    assert stopped.out(command, "--version").startswith("slurm 22.05.8 (Berth ")
    assert stopped.out(command, "--help").startswith(f"usage: {command} ")


@pytest.mark.parametrize(
    "command", ["sbatch --wrap=true", "squeue", "scancel 1", "sinfo", "sacct", "scontrol show job"]
)
def test_with_no_server_a_command_fails_and_lists_nothing(stopped, command):
    status, first = refusal(stopped, *command.split())
    assert status == 1
    assert "Unable to contact slurm controller" in first


def test_real_headers_mean_what_they_mean_to_slurm(stopped, shared):
    stopped.up("--nodes", 4, "--cpus", 128, "--mem", "1tb")
    text = (shared / "data/headers/slurm.jsonl").read_text()
    cases = [json.loads(line) for line in text.splitlines()]
    cases = [case for case in cases if case["peer"] == "accepted" or "DOS" in case["message"]]
    assert cases
    for case in cases:
        job = stopped.out("sbatch", "--parsable", "--hold", input=case["header"] + "true\n")
        record = show(stopped, "job", job.strip())
        assert {key: record.get(key) for key in case["expect"]} == case["expect"], case["header"]
