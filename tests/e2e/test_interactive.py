"""qsub -I, srun --pty and salloc's shell, through a pseudo-terminal."""

import contextlib
import fcntl
import os
import re
import select
import struct
import termios

import pytest
from cluster import PATIENCE, is_alive, wait_until
from stepping import allocate, await_idle, idle_site, module_cluster, only_job  # noqa: F401

SHELLS = {
    "qsub": ["qsub", "-I", "-S", "/bin/bash"],
    "srun": ["srun", "--pty", "bash", "--norc"],
    "salloc": ["salloc", "bash", "--norc"],
}
each_shell = pytest.mark.parametrize("command", SHELLS.values(), ids=SHELLS)


class Terminal:
    """A command that leads a session on a terminal of 24 rows and 80 columns."""

    def __init__(self, cluster, *command):
        self.master, self.slave = os.openpty()
        self.resize(24, 80)
        self.settings = termios.tcgetattr(self.slave)
        self.unread = ""
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        env = {"TERM": "dumb", "HISTFILE": "/dev/null"}
        self.process = cluster.start("setsid", "--ctty", *command, env=env, **ends)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        for fd in self.master, self.slave:
            with contextlib.suppress(OSError):
                os.close(fd)

    def hang_up(self):
        os.close(self.master)
        self.master = -1

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        while not (found := re.search(pattern, self.unread)):
            assert select.select([self.master], [], [], PATIENCE)[0], (pattern, self.unread)
            self.unread += os.read(self.master, 4096).decode(errors="replace")
        self.unread = self.unread[found.end() :]
        return found

    def ask(self, command):
        """What the shell prints for a command."""
        self.type(f"echo '<''<'$({command})'>''>'\n")
        return self.expect("<<(.*)>>")[1]

    def wait(self):
        status = self.process.wait(PATIENCE)
        assert termios.tcgetattr(self.master) == self.settings
        return status


@each_shell
def test_a_shell_has_a_real_terminal(site, command):
    with Terminal(site, *command) as terminal:
        assert terminal.ask("stty size; echo $TERM") == "24 80 dumb"
        job = only_job(site)
        terminal.resize(50, 132)
        wait_until(lambda: terminal.ask("stty size") == "50 132", "the new size")
        terminal.type("sh -c 'echo busy $((1 + 1)); exec sleep 600'\n")
        terminal.expect("busy 2")
        terminal.type("\x03")
        terminal.expect(r"\^C")
        assert terminal.ask("echo $?") == "130"
        launcher = "pbsdsh" if command[0] == "qsub" else "srun -i none"
        assert terminal.ask(f"{launcher} echo inner") == "inner"
        terminal.type("exit 3\n")
        assert terminal.wait() == (0 if command[0] == "qsub" else 3)
    assert site.finish(job)["run"]["exit_code"] == 3


@each_shell
@pytest.mark.parametrize("how", ["killed", "hung up"])
def test_the_job_ends_when_the_client_vanishes(site, command, how):
    with Terminal(site, *command) as terminal:
        shell = int(terminal.ask("echo $$"))
        terminal.process.kill() if how == "killed" else terminal.hang_up()
        await_idle(site)
        # The shell of salloc is on this host, and its end is up to the terminal.
        wait_until(lambda: command[0] == "salloc" or not is_alive(shell), "the shell to end")


@each_shell
@pytest.mark.parametrize("how", ["killed", "interrupted"])
def test_a_waiting_job_ends_too(site, command, how):
    allocate(site, "-N4", "--exclusive")
    with Terminal(site, *command) as terminal:
        job = terminal.expect(r"waiting for job (\d+)\.|job (\d+) queued")
        terminal.process.kill() if how == "killed" else terminal.type("\x03")
        assert site.finish(job[1] or job[2])["run"]["outcome"] == "cancelled"


@pytest.mark.parametrize("name", ["qsub", "srun"])
def test_a_shell_survives_the_server_and_ends_with_its_job(site, name):
    with Terminal(site, *SHELLS[name]) as terminal:
        shell = terminal.ask("echo $$")
        site.kill(site.server_pid())
        site.up()
        assert terminal.ask("echo $$") == shell
        site.out("qdel", only_job(site))
        terminal.wait()
    await_idle(site)


def test_what_qsub_says_and_sets(site):
    (site.work / "job.sh").write_text("#PBS -N named\n#PBS -l select=2\necho never\n")
    with Terminal(site, "qsub", "-I", "-S", "/bin/sh", "job.sh") as terminal:
        job = terminal.expect(r"^qsub: waiting for job (\S+) to start\r\n")[1]
        terminal.expect(f"^qsub: job {job} ready\r\n\r\n")
        names = "echo $PBS_ENVIRONMENT $PBS_JOBID $PBS_JOBNAME; wc -l <$PBS_NODEFILE"
        assert terminal.ask(names) == f"PBS_INTERACTIVE {job} named 2"
        terminal.type("exit\n")
        terminal.expect(f"\r\nqsub: job {job} completed\r\n")
        assert terminal.wait() == 0
    assert os.listdir(site.work) == ["job.sh"]


def test_qsub_runs_a_command_on_the_terminal(site):
    command = "/bin/sh", "-c", "tty; exit 4"
    with Terminal(site, "qsub", "-I", "-W", "block=true", "--", *command) as terminal:
        terminal.expect("/dev/pts/")
        assert terminal.wait() == 4


def test_without_a_terminal(site):
    result = site.run("qsub", "-I")
    assert result.returncode == 1 and "must be a terminal" in result.stderr
    result = site.run("srun", "--pty", "echo", "plain")
    assert result.stdout == "plain\n" and "disregarding --pty" in result.stderr


def test_srun_in_the_background_leaves_the_terminal_alone(site):
    with Terminal(site, *SHELLS["salloc"]) as terminal:
        terminal.type("srun sh -c 'echo $((6 * 7)); read line; echo got $line' &\n")
        terminal.expect("42")
        assert terminal.ask("jobs -r | wc -l") == "1"
        terminal.type("fg\n")
        terminal.expect(r"fg\r\n.*srun sh")
        terminal.type("this\n")
        terminal.expect("got this")
