#!/bin/bash
# Notes its start, waits at most five minutes for the file `status`, and exits with what that holds.
cd "$(dirname "$0")" || exit
# In a worker, it stands for a Python function, which TERM cannot end before the worker.
[[ ${1-} == in-worker ]] && trap '' TERM
echo "${SLURM_JOB_ID:-${PBS_JOBID:?the task must run in a job}}" >>runs
while [[ -e busy ]] && ((SECONDS < 100)); do :; done
for _ in {1..1500}; do
    [[ -s status ]] && break
    sleep 0.2
done
echo $((6 * 7))
exit "$(<status)"
