"""Users' text reaches the job intact, and stays text wherever it is shown."""

import csv
import io
import json
import os
import re
import shlex

import pytest
from cluster import wait_until
from hooking import add_hook
from mailing import Mailbox
from reserving import at

# Any output that has it raw gets a line that starts with FORGED, or a byte that is not plain text.
TEXT = "Zq\"'$(>ran)`>ran`\\|;=\x1b[2J\x9b\x7f\udcff\r\t\nFORGED: é"
PBS_NAME = re.sub("[\x00-\x20\x7f]", "", TEXT)  # all that qsub -N takes of it
RAW = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]|^FORGED", re.MULTILINE)

# Jobs 1 and 2 have ended, 3 and 4 are held, and 5 runs. The first of each pair is from qsub.
PLAIN = """
qstat -x
qstat -xaw
qstat -xs
qstat -xf
qstat -xfw
qstat -xf -F dsv
qstat -Qf
qstat -Bf
pbsnodes -a
pbsnodes -l
pbsnodes -a -F dsv
pbsnodes -aSL
pbs_rstat -f
qmgr -c 'print server'
qmgr -c 'list server'
qmgr -c 'list queue workq'
qmgr -c 'list node node2'
qmgr -c 'print node node2'
qmgr -c 'list account lab'
tracejob 1 2
squeue
squeue -l
squeue -o %all
squeue -O name:99,comment:99,stdout:99,workdir:99,command:99,wckey:99
squeue -s
sinfo -R
sinfo -o %all
scontrol show job
scontrol -o show job
scontrol show step
scontrol show node
sacct -o ALL
sacct -P -o ALL
sacct --env-vars -j 2
sacctmgr show account
sacctmgr -P show account
sacctmgr dump cluster file=/dev/stdout
sacctmgr show transactions format=info%200
berth jobs --all
berth status
berth why 3
berth logs 2
berth doctor
berth events
berth config export
berth config log
"""
JSON = """
qstat -xf -F json
qstat -Qf -F json
qstat -Bf -F json
pbsnodes -a -F json
squeue --json
sacct --json
sinfo --json
scontrol --json show job
scontrol --json show node
berth jobs --all --json
berth status --json
berth doctor --json
berth config log --json
"""
TABLES = {
    "sacct -P -o JobID,JobName,Comment,WorkDir,SubmitLine,State": "|",
    "squeue -o %i|%j|%k|%Z": "|",
    "sacctmgr -P show account": "|",
    "berth usage --csv --by account": ",",
}
# These quote what they were given, to the one who gave it, and keep its line ends.
REFUSED = """
qsub -q TEXT -- true
qsub -l TEXT -- true
qsub -W depend=TEXT -- true
qsub -N veto -- true
qstat TEXT
qdel TEXT
qalter -l walltime=TEXT 3
qmgr -c TEXT
pbsnodes TEXT
pbs_rdel TEXT
sbatch -p TEXT --wrap true
sbatch --time TEXT --wrap true
sbatch -J veto --wrap true
sbatch TEXT
srun -w TEXT true
scancel TEXT
squeue -t TEXT
sacct -o TEXT
scontrol show node TEXT
scontrol TEXT
sacctmgr -i add account TEXT
berth why TEXT
berth TEXT
"""


def fill(cluster):
    c = cluster
    folder = c.work / TEXT
    folder.mkdir()
    quoted = "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(TEXT)) + "'"
    said = ascii(TEXT.replace("\udcff", ""))
    body = f"""
        pbs.logmsg(pbs.LOG_WARNING, {said})
        if e.job.Job_Name == "veto":
            e.reject({said})
    """
    add_hook(c, "check", "queuejob", body)
    c.qmgr(f"set server comment = {quoted}")
    c.qmgr(f"set queue workq comment = {quoted}")
    c.qmgr(f"create account lab description = {quoted}")
    c.out("pbsnodes", "-o", "-C", TEXT, "node2")
    c.out("pbs_rsub", "-R", at(9000), "-D", 60, "-N", TEXT)
    how = {"env": {"V": TEXT}, "cwd": folder}
    pbs = "-V", "-N", PBS_NAME, "-A", TEXT, "-P", TEXT, "-m", "abe", "-j", "oe"
    slurm = [f"--{name}={TEXT}" for name in ("job-name", "comment", "account", "wckey")]
    slurm += ["--mail-type=ALL"]
    tell = 'printf "%s\\0" "$V" "${{{}}}" "${{{}}}" >' + f"{c.work}/{{}}; exit 3"
    c.finish(c.qsub(tell.format("PBS_JOBNAME", "PBS_O_WORKDIR", "pbs"), *pbs, **how))
    c.finish(c.sbatch(tell.format("SLURM_JOB_NAME", "PWD", "slurm"), *slurm, **how))
    (folder / "slurm-2.out").unlink()  # so that `berth logs` names it
    c.qsub("true", "-h", *pbs, **how)
    c.sbatch("true", "--hold", *slurm, **how)
    c.sbatch(f"srun -J \"$V\" sh -c 'echo >{c.work}/step; sleep 300'", *slurm, **how)
    c.wait_file("step")
    for file, name in ("pbs", PBS_NAME), ("slurm", TEXT):
        given = os.fsdecode((c.work / file).read_bytes())
        assert given.split("\0") == [TEXT, name, str(folder), ""]


@pytest.fixture
def box(stopped):
    mailbox = Mailbox(stopped)
    stopped.up("--nodes", 2, "--cpus", 4, "--mem", "8gb")
    return mailbox


def outputs(cluster, table):
    """Bytes are read, since Python's text mode would turn a carriage return into a line end."""
    for line in table:
        words = [word.replace("TEXT", TEXT) for word in shlex.split(line)]
        with (cluster.root / "said").open("w+b") as said:
            cluster.run(*words, stdout=said, stderr=said)
            said.seek(0)
            yield line, os.fsdecode(said.read())


def test_it_stays_text(stopped, box):
    c = stopped
    fill(c)
    shown = dict(outputs(c, (PLAIN + JSON + REFUSED).replace("\n\n", "\n").strip().splitlines()))
    shown |= outputs(c, TABLES)
    wait_until(lambda: len(box.all()) >= 5, "mail")
    c.out("berth", "down")
    files = [*c.home.glob("**/*.log"), *c.home.glob("accounting/*")]
    shown |= {str(path.relative_to(c.home)): os.fsdecode(path.read_bytes()) for path in files}
    shown |= {line: shown[line].replace("\n", " ") for line in REFUSED.strip().splitlines()}
    faults = [f"{where}: {found[0]!r}" for where in shown if (found := RAW.search(shown[where]))]
    for line in (PLAIN + JSON).splitlines():
        if line and "Zq" not in shown[line]:
            faults.append(f"{line}: does not show it: {shown[line][:200]}")
    for line, separator in TABLES.items():
        rows = csv.reader(io.StringIO(shown[line]), delimiter=separator)
        if len({len(row) for row in rows}) != 1:
            faults.append(f"{line}: rows differ in length")
    assert not faults, "\n".join(faults)
    for line in JSON.strip().splitlines():
        json.loads(shown[line])
    job = json.loads(shown["berth jobs --all --json"])["jobs"][1]
    assert job["name"] == TEXT.replace("\udcff", "\ufffd")
    for path in box.folder.glob("[0-9]*"):
        assert not RAW.search(os.fsdecode(path.read_bytes()))
    assert not list(c.root.glob("**/ran"))
