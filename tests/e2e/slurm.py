"""What the tests of the Slurm commands share."""

import re

from cluster import wait_until

FOREVER = "echo started; exec sleep 600"


def wrap(cluster, command, *options, **how):
    return int(cluster.out("sbatch", "--parsable", *options, "--wrap", command, **how))


def held(cluster, *options, **how):
    return wrap(cluster, "true", "--hold", *options, **how)


def running(cluster, *options, **how):
    """A job whose script has begun."""
    job = wrap(cluster, FOREVER, *options, **how)
    cluster.wait_file(f"slurm-{job}.out")
    return job


def finished(cluster, command, *options, **how):
    job = wrap(cluster, command, *options, **how)
    cluster.finish(job)
    return job


def lines(cluster, *command, **how):
    return cluster.out(*command, **how).splitlines()


def field(cluster, job, letters):
    return cluster.out("squeue", "-h", "-t", "all", "-j", job, "-o", letters).rstrip("\n")


def await_field(cluster, job, letters, value):
    wait_until(lambda: field(cluster, job, letters) == value, f"job {job} to show {value}")


def show(cluster, kind, name, **how):
    """The first word of each NAME=VALUE in `scontrol show`."""
    return dict(
        re.findall(r"(?<!\S)([^\s=]+)=(\S*)", cluster.out("scontrol", "show", kind, name, **how))
    )


def refusal(cluster, *command, **how):
    """The status and first line of a command that prints nothing but errors."""
    result = cluster.run(*command, **how)
    assert result.stdout == ""
    return result.returncode, result.stderr.partition("\n")[0]
