"""usage: with_parsl.py slurm|pbspro|torque [COMMAND BEFORE THE WORKERS START]"""

import os
import sys
from pathlib import Path

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SingleNodeLauncher, SrunLauncher
from parsl.providers import PBSProProvider, SlurmProvider, TorqueProvider

tools = Path(sys.executable).parent
os.environ["PATH"] += f":{tools}"
kind, launcher = {
    "slurm": (SlurmProvider, SrunLauncher),
    "pbspro": (PBSProProvider, SingleNodeLauncher),
    "torque": (TorqueProvider, SingleNodeLauncher),
}[sys.argv[1]]
executor = HighThroughputExecutor(
    address="127.0.0.1",
    max_workers_per_node=1,
    heartbeat_period=2,
    heartbeat_threshold=20,
    provider=kind(
        launcher=launcher(), worker_init="\n".join([f"export PATH=$PATH:{tools}", *sys.argv[2:]])
    ),
)


@parsl.python_app
def compute(task):
    import subprocess

    return subprocess.check_output([task, "in-worker"], text=True)


def cost_of_failure(error, _task):
    """Only a task whose job was taken away is tried again."""
    return 1 if type(error).__name__ in ("ManagerLost", "WorkerLost") else 100


config = parsl.Config(
    executors=[executor],
    retries=2,
    retry_handler=cost_of_failure,
    strategy_period=1,
    usage_tracking=0,
)
with parsl.load(config):
    Path("answer").write_text(compute(Path("task.sh").resolve()).result())
