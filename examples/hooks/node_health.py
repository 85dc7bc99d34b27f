"""Takes a node offline while it is unhealthy, and brings it back when it recovers.

qmgr -c 'create hook node_health event="exechost_periodic,execjob_begin",freq=60'
qmgr -c 'import hook node_health application/x-python default node_health.py'
qmgr -c 'import hook node_health application/x-config default node_health.json'

The config file names the file systems that must be mounted, and the room that folders must have:

    {"mounts": ["/home"], "free": {"/tmp": "1gb"}}
"""

import json
import os
import shutil
from collections.abc import Iterator
from typing import Any

import pbs

MARK = "unhealthy: "


def faults(config: dict[str, Any]) -> Iterator[str]:
    for mount in config.get("mounts", []):
        if not os.path.ismount(mount):
            yield f"{mount} is not mounted"
    for folder, least in config.get("free", {}).items():
        try:
            if pbs.size(shutil.disk_usage(folder).free) < pbs.size(least):
                yield f"{folder} has less than {least} free"
        except OSError as error:
            yield f"{folder}: {error.strerror}"


config = {"free": {"/tmp": "100mb"}}
if pbs.hook_config_filename:
    with open(pbs.hook_config_filename) as file:
        config = json.load(file)

event = pbs.event()
found = "; ".join(faults(config))
if event.type == pbs.EXECJOB_BEGIN and not found:
    event.accept()

# A node that an admin has taken offline is left alone. The server has the latest word on that.
name = pbs.get_local_nodename()
known = pbs.server().vnode(name)
offline = known is not None and known.state & pbs.ND_OFFLINE
ours = known is not None and str(known.comment).startswith(MARK)
node = event.vnode_list[name]
if found and (ours or not offline):
    node.state = pbs.ND_OFFLINE
    node.comment = MARK + found
elif ours:
    node.state = pbs.ND_FREE
    node.comment = None
if found and event.type == pbs.EXECJOB_BEGIN:
    event.reject(f"{name} is {MARK}{found}")
