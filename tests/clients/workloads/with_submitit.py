"""usage: with_submitit.py task|array|checkpoint"""

import subprocess
import sys
from pathlib import Path

import submitit

TASK = Path("task.sh").resolve()


class Resumable:
    """Its answer tells how many checkpoints it has come through."""

    def __call__(self, saved=0):
        return f"{subprocess.check_output([TASK], text=True).strip()} after {saved}"

    def checkpoint(self, saved=0):
        return submitit.helpers.DelayedSubmission(self, saved + 1)


def rank_times(factor):
    return factor * submitit.JobEnvironment().global_rank


executor = submitit.AutoExecutor(folder="logs")
assert executor.cluster == "slurm"
# It takes any signal to a job of 10 minutes or less for a timeout.
executor.update_parameters(timeout_min=60, mem_gb=1, cpus_per_task=2)
if sys.argv[1] == "array":
    executor.update_parameters(tasks_per_node=2, slurm_array_parallelism=1)
    answer = str([job.results() for job in executor.map_array(rank_times, [3, 5])])
else:
    if sys.argv[1] == "checkpoint":
        job = executor.submit(Resumable())
    else:
        job = executor.submit(subprocess.check_output, [TASK], text=True)
    try:
        answer = job.result()
    except KeyboardInterrupt:
        job.cancel()
        raise
Path("answer").write_text(answer)
