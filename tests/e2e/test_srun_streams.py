"""srun's input, output and signals, with slow readers and daemons that restart."""

import signal
import subprocess
from pathlib import Path

import pytest
from cluster import is_alive, wait_until
from slurm import refusal
from stepping import allocate, await_idle, idle_site, module_cluster, only_job  # noqa: F401


def test_labels(site):
    result = site.run("srun", "-l", "sh", "-c", "echo out; echo err >&2; printf 'no newline'")
    assert (result.stdout, result.stderr) == ("0: out\n0: no newline\n", "0: err\n")
    lines = site.out("srun", "-l", "-n11", "seq", "3000").splitlines()
    for task in range(11):
        assert [line[4:] for line in lines if line[:4] == f"{task:2}: "] == [
            str(number + 1) for number in range(3000)
        ]


def test_bytes_pass_unchanged(site):
    data = bytes(range(256)) * 4001
    (site.work / "in").write_bytes(data)
    site.out("sh", "-c", "srun cat <in | cat >out")
    assert (site.work / "out").read_bytes() == data


def test_input_modes(site):
    _, job = allocate(site, "-N2")
    for name in "all.txt", "in.0", "in.1":
        (site.work / name).write_text(f"{name}\n")
    for options, lines in [
        ([], ["0: hello", "1: hello"]),
        (["-i", "none"], []),
        (["--input=1"], ["1: hello"]),
        (["-i", "all.txt"], ["0: all.txt", "1: all.txt"]),
        (["-i", "in.%t"], ["0: in.0", "1: in.1"]),
    ]:
        out = site.out("srun", "-n2", "-l", *options, "cat", input="hello\n", env=job)
        assert sorted(out.splitlines()) == lines
    assert site.out("sh", "-c", "srun -n2 cat <&-", env=job) == ""
    missing = "srun: error: Could not open stdin file: No such file or directory"
    assert refusal(site, "srun", "-n2", "-i", "nowhere", "true", env=job) == (1, missing)


def test_one_task_reads_a_large_input_while_the_others_wait_for_it(site):
    task = "[ $SLURM_PROCID != 0 ] || wc -c >read; until [ -s read ]; do sleep 0.02; done; wc -c"
    out = site.out("srun", "-N2", "-n3", "sh", "-c", task, input="x" * 3_000_000)
    assert (site.work / "read").read_text() == "3000000\n"
    assert sorted(out.split()) == ["0", "3000000", "3000000"]


def test_output_modes(site):
    number, job = allocate(site, "-N2")
    both = "sh", "-c", "echo out; echo err >&2"

    def written(*options):
        assert site.out("srun", "-n2", *options, *both, env=job) == ""
        files = {path.name: sorted(path.read_text().splitlines()) for path in site.work.iterdir()}
        for path in site.work.iterdir():
            path.unlink()
        return files

    assert written("-o", "%J") == {f"{number}.1": ["err", "err", "out", "out"]}
    assert written("-o", "%s.%2t.%N") == {f"2.0{n}.node{n + 1}": ["err", "out"] for n in (0, 1)}
    assert written("-l", "-o", "o%n", "-e", "e") == {
        "o0": ["0: out"],
        "o1": ["1: out"],
        "e": ["0: err", "1: err"],
    }
    assert written("-o", "none") == {}
    for options, lines in ([], []), (["--open-mode=append"], ["old"]):
        (site.work / "o").write_text("old\n")
        assert written("-o", "o", "-e", "none", *options) == {"o": [*lines, "out", "out"]}
    assert site.out("srun", "-n2", "-l", "-o", "1", *both, env=job) == "1: out\n"
    full = site.run("srun", "-n2", "-o", "/dev/full", "echo", env=job)
    assert full.returncode == 1 and "No space left on device" in full.stderr


def test_unbuffered_output_comes_at_once(site):
    with site.start("srun", "-u", "-n2", "-i", "0", "sed", "s/a/b/") as srun:
        srun.stdin.write("a\n")
        srun.stdin.flush()
        assert srun.stdout.readline() == "b\n"


def test_a_slow_reader_holds_up_the_task_and_nothing_else(site):
    with site.start("srun", "sh", "-c", "echo $$ >pid; exec cat /dev/zero") as srun:
        task = int(site.wait_file("pid"))

        def written():
            return int(Path(f"/proc/{task}/io").read_text().split()[3])

        counts = [-1]
        wait_until(
            lambda: counts.append(written()) or (len(counts) > 5 and len(set(counts[-4:])) == 1),
            "the task to stand still",
        )
        assert counts[-1] < 8 << 20
        assert site.out("srun", "echo", "others run") == "others run\n"
        srun.send_signal(signal.SIGINT)
        assert "one more within 1 sec" in srun.stderr.readline()
        srun.terminate()
        assert srun.wait() == 143
    assert not is_alive(task)


def test_a_reader_that_leaves_ends_the_step(site):
    result = site.run("bash", "-c", "srun -N2 yes | head -n1; echo ${PIPESTATUS[0]}")
    assert (result.stdout, result.stderr) == ("y\n141\n", "")


def test_nothing_is_lost_or_repeated_when_daemons_restart(site):
    count = 400_000
    (site.work / "in").write_text("".join(f"{number}\n" for number in range(count)))
    with (site.work / "in").open() as source:
        srun = site.start("srun", "-N2", "-l", "sh", "-c", "cat; exit 3", stdin=source)
    seen = []
    for daemons in [site.server_pid], [site.server_pid, lambda: site.agent_pid("node1")]:
        seen += [srun.stdout.readline() for _ in range(count // 2)]
        site.kill(*(pid() for pid in daemons))
        site.up()
    seen += srun.stdout.readlines()
    srun.communicate()
    assert srun.returncode == 3
    for task in "01":
        assert [int(line[3:]) for line in seen if line[0] == task] == list(range(count))


def test_a_waiting_srun_outlasts_the_server(site):
    full, _ = allocate(site, "-N4", "--exclusive")
    waiting = site.start("srun", "echo", "ran")
    assert "queued" in waiting.stderr.readline()
    site.kill(site.server_pid())
    site.up()
    site.out("scancel", full)
    assert waiting.communicate()[0] == "ran\n"


TRAPPING = """
for name in INT USR1 TERM; do trap "echo $name; [ $name != TERM ] || exit 9" $name; done
echo ready
while :; do sleep 600 & wait; done
"""


def start_trapping(site, *options):
    srun = site.start("srun", "-N2", *options, "bash", "-c", TRAPPING, stdin=subprocess.DEVNULL)
    assert [srun.stdout.readline() for _ in "01"] == ["ready\n"] * 2
    return srun


def test_signals_are_passed_on(site):
    with start_trapping(site, "--disable-status") as srun:
        for name in "USR1", "INT", "TERM":
            srun.send_signal(signal.Signals[f"SIG{name}"])
            assert [srun.stdout.readline() for _ in "01"] == [f"{name}\n"] * 2
        assert srun.wait() == 9


def test_one_interrupt_shows_the_tasks_and_two_end_them(site):
    with start_trapping(site) as srun:
        job = only_job(site)
        srun.send_signal(signal.SIGINT)
        assert srun.stderr.readline() == "srun: interrupt (one more within 1 sec to abort)\n"
        assert srun.stderr.readline() == f"srun: StepId={job}.0 tasks 0-1: running\n"
        # If the machine is slow, this one may be a first again.
        while "sending Ctrl-C" not in (srun.send_signal(signal.SIGINT) or srun.stderr.readline()):
            srun.stderr.readline()
        assert srun.wait() == 9
    assert site.finish(job)["run"]["outcome"] == "cancelled"


@pytest.mark.parametrize("how", ["scancel", "time limit"])
def test_a_step_that_is_ended_from_outside_says_why(site, how):
    with start_trapping(site) as srun:
        job = only_job(site)
        site.out(*(["scancel", job] if how == "scancel" else ["qalter", "-lwalltime=1", job]))
        said = srun.stderr.read()
        assert srun.wait() == 9
    assert said.count(f"*** STEP {job}.0 ON node") == 1
    assert ("DUE TO TIME LIMIT" in said) == (how == "time limit")


@pytest.mark.parametrize("own_job", [True, False])
def test_the_tasks_end_when_srun_is_killed(site, own_job):
    job = {} if own_job else allocate(site, "-N2")[1]
    with site.start("srun", "-n2", "sh", "-c", "echo $$; exec sleep 600", env=job) as srun:
        tasks = [int(srun.stdout.readline()) for _ in "01"]
        srun.kill()
    wait_until(lambda: not any(map(is_alive, tasks)), "the tasks to end")
    if own_job:
        await_idle(site)
    else:
        site.out("srun", "-n2", "true", env=job)
