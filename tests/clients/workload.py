"""One task, run through a client. The test sees each start of the task and chooses its end."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path

import preempt
from cluster import PATIENCE, wait_until

WORKLOADS = Path(__file__).parent / "workloads"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
CONDA = CACHE / "berth/clients/bin"


def states(cluster):
    """The state of every run of every job in the default queue, oldest first."""
    rows = cluster.out("sacct", "-DXnP", "-r", "workq", "-o", "State").splitlines()
    return [row.split()[0] for row in rows]


class Workload:
    def __init__(self, cluster):
        self.cluster, self.process = cluster, None
        self.log = cluster.root / "client.log"
        shutil.copytree(WORKLOADS, cluster.work, dirs_exist_ok=True)

    def start(self, *command):
        home = str(self.cluster.work)
        # With CI set, Snakemake polls every second and not every ten.
        env = {"HOME": home, "TMPDIR": home, "CI": "true", "OPENBLAS_NUM_THREADS": "1"}
        with self.log.open("w") as log:
            self.process = self.cluster.start(
                *command,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    def runs(self):
        path = self.cluster.work / "runs"
        return path.read_text().count("\n") if path.exists() else 0

    def await_run(self, number):
        wait_until(lambda: self.runs() >= number or self.process.poll() is not None, "the task")
        assert self.runs() == number

    def end_task(self, status):
        (self.cluster.work / "status").write_text(f"{status}\n")

    def preempt(self):
        """Keeps the task's job waiting for long enough that a client which polls sees it so."""
        urgent = preempt.urgent(self.cluster, "-n", 4).started()
        urgent.count_on(100)
        assert self.process.poll() is None, "the client took a requeue for the end"
        urgent.finish()

    def wait(self):
        return self.process.wait(2 * PATIENCE)

    def answer(self):
        """What the client brought back from the task."""
        return (self.cluster.work / "answer").read_text().strip()

    def close(self):
        if self.process:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            print(self.log.read_text())  # pytest shows it if the test failed
