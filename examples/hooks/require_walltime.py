"""Refuses a job that has no walltime, unless its queue or the server gives it one.

qmgr -c 'create hook require_walltime event="queuejob"'
qmgr -c 'import hook require_walltime application/x-python default require_walltime.py'
"""

import pbs

event = pbs.event()
job = event.job
if job.Resource_List["walltime"] or job.Resource_List["min_walltime"]:
    event.accept()

server = pbs.server()
queue = server.queue(job.queue or server.default_queue)
if any(place and place.resources_default["walltime"] for place in (queue, server)):
    event.accept()

option = "--time=01:00:00" if job.dialect == "slurm" else "-l walltime=01:00:00"
event.reject(f"say how long the job may run, as in {option}")
