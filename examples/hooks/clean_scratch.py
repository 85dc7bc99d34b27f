"""Gives each job a private folder in $SCRATCH on each of its nodes, and removes it at the end.

qmgr -c 'create hook clean_scratch event="execjob_begin,execjob_end,execjob_abort"'
qmgr -c 'import hook clean_scratch application/x-python default clean_scratch.py'
qmgr -c 'import hook clean_scratch application/x-config default clean_scratch.json'

The config file names a folder on each node's own disk that only the admin can write to:

    {"root": "/scratch/jobs"}
"""

import json
import os
import pwd
import shutil
import subprocess

import pbs

root = "/scratch/jobs"
if pbs.hook_config_filename:
    with open(pbs.hook_config_filename) as file:
        root = json.load(file)["root"]

event = pbs.event()
job = event.job
folder = os.path.join(root, job.id.replace("[", "_").replace("]", ""))


def remove() -> None:
    """Follows no link, since the job's owner chose what is in the folder."""
    if os.geteuid() != 0:
        subprocess.run(["chmod", "-R", "u+rwX", folder], check=False)
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:  # nodes that share a disk remove it together
        shutil.rmtree(folder, ignore_errors=True)


if event.type == pbs.EXECJOB_BEGIN:
    owner = pwd.getpwnam(job.euser)
    os.makedirs(root, exist_ok=True)
    os.makedirs(folder, 0o700, exist_ok=True)
    os.chown(folder, owner.pw_uid, owner.pw_gid, follow_symlinks=False)
    job.Variable_List["SCRATCH"] = folder
elif os.path.lexists(folder):
    remove()
