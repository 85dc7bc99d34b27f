"""usage: with_ipyparallel.py Slurm|PBS [all]

With `all`, the controller is a job too, and two engines are counted."""

import os
import subprocess
import sys
import time
from pathlib import Path

import ipyparallel
from ipyparallel.cluster import launcher


def run_task():
    task = [Path("task.sh").resolve(), "in-worker"]
    with cluster as client:
        view = client.load_balanced_view()
        result = view.apply_async(subprocess.check_output, task, text=True)
        if getattr(result.exception(), "ename", "") == "EngineError":
            client.wait_for_engines(1)
            result = view.apply_async(subprocess.check_output, task, text=True)
        return result.get()


def count_engines():
    cluster.controller_launcher_class = getattr(launcher, f"{sys.argv[1]}ControllerLauncher")
    cluster.start_cluster_sync(n=2)
    # Version 7.1 raises an error if it has to wait for a controller that is a job.
    files = [Path(name) for name in cluster.controller.connection_files.values()]
    while not all(path.exists() and path.stat().st_size for path in files):
        time.sleep(0.1)
    client = cluster.connect_client_sync()
    client.wait_for_engines(2)
    pids = set(client[:].apply_sync(os.getpid))
    cluster.stop_cluster_sync()
    return f"{len(pids)} engines"


cluster = ipyparallel.Cluster(
    n=1,
    engine_launcher_class=getattr(launcher, f"{sys.argv[1]}EngineSetLauncher"),
    controller_ip="127.0.0.1",
    controller_location="127.0.0.1",
    controller_args=["--ping=1000"],
)
Path("answer").write_text(count_engines() if sys.argv[2:] else run_task())
