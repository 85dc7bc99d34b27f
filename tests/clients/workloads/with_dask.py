"""usage: with_dask.py SLURMCluster|PBSCluster|MoabCluster"""

import subprocess
import sys
from pathlib import Path

import dask
import dask_jobqueue
from distributed import Client

# Dask cancels the job of a worker that has been away for this long, which is 15 s unless set.
dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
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
