"""Does what many Slurm sites' job_submit.lua and partition settings do. Change the tables to suit.

qmgr -c 'create hook job_submit event="queuejob"'
qmgr -c 'import hook job_submit application/x-python default job_submit.py'
"""

import pbs

GPU_QUEUE = "gpu"
ALLOWED_ACCOUNTS = {"gpu": {"physics", "chemistry"}}
WHOLE_NODES = {"wide"}  # OverSubscribe=EXCLUSIVE

event = pbs.event()
job = event.job

if job.Resource_List["ngpus"] and not job.queue:
    job.queue = GPU_QUEUE

# sbatch -p may name several.
queues = str(job.partition or job.queue or pbs.server().default_queue).split(",")

for queue in queues:
    allowed = ALLOWED_ACCOUNTS.get(queue)
    if allowed and str(job.Account_Name) not in allowed:
        event.reject(
            f"{queue} is for these accounts: {', '.join(sorted(allowed))}; give one with -A"
        )

if WHOLE_NODES.intersection(queues):
    words = str(job.Resource_List["place"] or "").split(":")
    kept = [word for word in words if word not in ("", "shared", "excl", "exclhost")]
    job.Resource_List["place"] = pbs.place(":".join([*kept, "excl"]))
