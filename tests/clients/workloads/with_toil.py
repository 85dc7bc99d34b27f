"""usage: with_toil.py STORE TOIL-OPTION..."""

import subprocess
from pathlib import Path

from toil.common import Toil
from toil.job import Job


def compute(task):
    return subprocess.check_output([task], text=True)


if __name__ == "__main__":
    options = Job.Runner.getDefaultArgumentParser().parse_args()
    job = Job.wrapFn(compute, str(Path("task.sh").resolve()), cores=2, memory="1G", disk="1M")
    with Toil(options) as toil:
        Path("answer").write_text(toil.start(job))
