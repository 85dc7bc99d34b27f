"""A real cluster in a folder of its own, driven through its commands as a user would."""

import json
import os
import pwd
import shutil
import signal
import subprocess
import time
from pathlib import Path

REPO = Path(__file__).resolve().parents[2]
BUILD = (REPO / os.environ.get("BERTH_TEST_BIN", "build/bin")).parent
IS_SANITIZED = "BERTH_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
SHARED = REPO.parent / "shared"
PEER_COMMANDS = {"sacct", "salloc", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun"}
PEER_COMMANDS |= {"sacctmgr", "sprio", "sreport", "sshare", "sattach", "sbcast", "sdiag", "sstat"}
PATIENCE = 60  # seconds; only a failing test waits this long


def wait_until(condition, what="the condition"):
    """Returns condition()'s first true result."""
    deadline = time.monotonic() + PATIENCE
    pause = 0.005
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(1.5 * pause, 0.25)
    return result


def is_alive(pid):
    """A process shows as a zombie while its other threads still hold its files."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
        return state != "Z" or len(os.listdir(f"/proc/{pid}/task")) > 1
    except OSError:
        return False


class Cluster:
    """`home` is BERTH_HOME. Commands run in `work`, which every user can write."""

    def __init__(self, root, programs, owner=None):
        self.root = root
        self.home = root / "home"
        self.work = root / "work"
        self.owner = owner
        self.work.mkdir()
        self.work.chmod(0o1777)
        self.env = {
            "BERTH_HOME": str(self.home),
            "PATH": f"{programs}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "BERTH_MAILER": "/bin/true",  # so that no test reaches the real sendmail
            "ASAN_OPTIONS": f"log_path={root}/sanitizer",
            "UBSAN_OPTIONS": f"log_path={root}/sanitizer",
        }

    def start(self, *command, user=None, env=None, cwd=None, **options):
        """Starts a command, as `user` if given, and returns its Popen."""
        found = shutil.which(str(command[0]), path=self.env["PATH"])
        is_peer = found == f"/usr/bin/{command[0]}" and command[0] in PEER_COMMANDS
        assert not is_peer, f"Berth has no {command[0]}, and the machine's own must not run"
        user = user or self.owner
        account = pwd.getpwnam(user) if user else pwd.getpwuid(os.getuid())
        if user:
            options.update(user=account.pw_uid, group=account.pw_gid, extra_groups=[])
        login = {"HOME": account.pw_dir, "USER": account.pw_name, "LOGNAME": account.pw_name}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [str(word) for word in command],
            env=self.env | login | (env or {}),
            cwd=cwd or self.work,
            encoding="utf-8",
            errors="surrogateescape",
            **(pipes | options),
        )

    def run(self, *command, input="", **options):
        """Runs a command to its end, whatever its exit status."""
        with self.start(*command, **options) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=2 * PATIENCE)
            finally:
                process.kill()
        return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)

    def out(self, *command, **options):
        """The output of a command that must succeed."""
        result = self.run(*command, **options)
        assert result.returncode == 0, f"{command}: exit {result.returncode}: {result.stderr}"
        return result.stdout

    def up(self, *options):
        return self.out("berth", "up", *options)

    def qmgr(self, line):
        return self.out("qmgr", "-c", line)

    def qsub(self, script, *options, **how):
        """Submits the text of a script, and returns the job's number."""
        return int(self.out("qsub", *options, input=script, **how).partition(".")[0])

    def sbatch(self, script, *options, **how):
        """The same; a script with no #! line is given bash's."""
        text = script if script.startswith("#!") else f"#!/bin/bash\n{script}"
        return int(self.out("sbatch", "--parsable", *options, input=text, **how))

    def status(self):
        return json.loads(self.out("berth", "status", "--json"))

    def job(self, number, **how):
        """A job's record, under the model's names."""
        return json.loads(self.out("berth", "jobs", "--json", number, **how))["jobs"][0]

    def wait_state(self, number, state):
        """Waits for pending, running, ending or finished, and returns the record."""
        return wait_until(
            lambda: (job := self.job(number))["state"] == state and job, f"job {number} {state}"
        )

    def finish(self, number):
        return self.wait_state(number, "finished")

    def wait_file(self, name):
        """Waits for a file in `work` to hold a whole line, and returns its text."""
        path = self.work / name
        return wait_until(
            lambda: path.exists() and (text := path.read_text()).endswith("\n") and text, name
        )

    def wait_lines(self, name, count):
        """The lines of a file in `work`, once it has that many."""
        path = self.work / name

        def text():
            return path.read_text() if path.exists() else ""

        wait_until(lambda: text().count("\n") >= count, f"{count} lines in {name}")
        return text().splitlines()

    def server_pid(self):
        return int((self.home / "server.pid").read_text())

    def agent_pid(self, node):
        return int((self.home / "nodes" / node / "agent.pid").read_text())

    def kill(self, *pids):
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: not any(map(is_alive, pids)), "the daemons to die")

    def processes(self):
        """The daemons, shepherds and jobs of this cluster."""
        mark = f"BERTH_HOME={self.home}".encode()
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            try:
                if mark in path.read_bytes().split(b"\0"):
                    found.append(int(path.parent.name))
            except OSError:
                continue
        return found

    def close(self):
        """Stops the cluster, and checks that it left nothing and broke no sanitizer's rule."""
        down = self.run("berth", "down") if self.home.exists() else None
        left = self.processes()
        for pid in left:
            os.kill(pid, signal.SIGKILL)
        reports = [path.read_text() for path in self.root.glob("sanitizer.*")]
        assert not reports, "\n".join(reports)
        assert down is None or down.returncode == 0, down.stderr
        assert not left, "processes outlived `berth down`"
