"""usage: with_dask.py SLURMCluster|PBSCluster|MoabCluster"""

import subprocess
import sys
from pathlib import Path

import dask_jobqueue
from distributed import Client

cluster = getattr(dask_jobqueue, sys.argv[1])(
    cores=2,
    processes=1,
    memory="2GB",
    nanny=False,
    log_directory="logs",
    scheduler_options={"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"},
    worker_extra_args=["--host", "127.0.0.1", "--no-dashboard"],
)
with cluster, Client(cluster) as client:
    cluster.scale(jobs=1)
    task = [Path("task.sh").resolve(), "in-worker"]
    future = client.submit(subprocess.check_output, task, text=True)
    Path("answer").write_text(future.result())
