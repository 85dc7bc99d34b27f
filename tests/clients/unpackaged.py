"""The command lines of Nextflow, PSI/J and Open OnDemand, and what each needs of the answers.

Each class submits a script's body, polls for the scheduler's own state word, and cancels. `words`
gives what it must see of a job that is waiting, running, completed, failed and cancelled; None
is a job that is no longer listed."""

import json
import re

UNIT = "\x1f"
SLURM_WORDS = "PD", "R", "CD", "F", "CA"
PBS_WORDS = "Q", "R", None, None, None


class Client:
    def __init__(self, cluster):
        self.cluster = cluster

    def ask(self, *command, **how):
        """Some of them read standard error with the answer."""
        result = self.cluster.run(*command, **how)
        assert (result.returncode, result.stderr) == (0, ""), result.stderr
        return result.stdout

    def submit_file(self, command, prefix, directives, body):
        path = self.cluster.work / ".command.run"
        lines = [f"{prefix} {line}".format(work=self.cluster.work) for line in directives]
        path.write_text("\n".join(["#!/bin/bash", *lines, body, ""]))
        (answer,) = self.ask(*command, path.name).splitlines()
        path.unlink()
        return answer.split()[-1]

    def cancel(self, job):
        self.ask(*self.canceller, job)


class NextflowSlurm(Client):
    words, canceller = SLURM_WORDS, ["scancel"]
    directives = ["-J nf-align_(1)", "-o {work}/.command.log", "--no-requeue"]
    directives += ["--signal B:USR2@30", "-c 2", "-t 00:10:00", "--mem 100M", "-p workq"]

    def submit(self, body):
        return self.submit_file(["sbatch"], "#SBATCH", self.directives, body)

    def poll(self, job):
        text = self.ask(
            "squeue", "--noheader", "-o", "%i %t", "-t", "all", "-p", "workq", "-u", "root"
        )
        return dict(re.split(r"\s+", line) for line in text.splitlines()).get(job)


class NextflowPbsPro(Client):
    words, canceller = PBS_WORDS, ["qdel"]
    resources = ["-l select=1:ncpus=2:mem=100mb"]
    listing = """qstat -f $(qstat -B | grep -Ev '(^Server|^---)' | awk '{print "@"$1}')"""

    def submit(self, body):
        directives = ["-N nf-align_1", "-o {work}/.command.log", "-j oe", "-q workq"]
        directives += [*self.resources, "-l walltime=00:10:00"]
        return self.submit_file(["qsub", "-N", "nf-align_1"], "#PBS", directives, body)

    def poll(self, job):
        text = self.ask("bash", "-c", self.listing)
        return dict(re.findall(r"(?ms)^Job Id: (\S+)$.*?job_state = (\S+)$", text)).get(job)


class NextflowPbsProQueue(NextflowPbsPro):
    listing = "qstat -f workq"


class NextflowPbs(NextflowPbsPro):
    resources = ["-l nodes=1:ppn=2", "-l mem=1.5gb"]
    listing = "qstat -f -1 workq"


class PsijSlurm(Client):
    words, canceller = SLURM_WORDS, ["scancel", "-Q"]
    directives = ['--job-name="a b"', '--chdir="{work}"', "--exclusive", "--nodes=1", "--ntasks=2"]
    directives += ["--ntasks-per-node=2", "--cpus-per-task=1", "--mem=102400K", "--time=0:10:0"]
    directives += ['--partition="workq"', "-e /dev/null", "-o /dev/null", "--export=ALL"]

    def submit(self, body):
        check = '[ "$(scontrol show hostnames)" = node1 ] || exit 9\n'
        return self.submit_file(["sbatch"], "#SBATCH", self.directives, check + body)

    def poll(self, job):
        text = self.ask("squeue", "-O", "JobArrayID,StateCompact,Reason", "-t", "all", "--me")
        assert job in self.ask("squeue", "--me", "-o", "%i", "-h", "-r", "-t", "all").split()
        return {name: state for name, state, _ in map(str.split, text.splitlines()[1:])}[job]


class PsijPbsPro(Client):
    words, canceller = ("Q", "R", "F 0", "F 3", "F 271"), ["qdel"]
    resources = ["-l select=1:ncpus=2:mpiprocs=2:mem=104857600", "-l place=scatter:exclhost"]

    def submit(self, body):
        directives = ['-N="psij"', "-V", *self.resources, "-l walltime=0:10:0", "-q workq"]
        directives += ["-e /dev/null", "-o /dev/null"]
        return self.submit_file(["qsub"], "#PBS", directives, body)

    def poll(self, job):
        record = json.loads(self.ask("qstat", "-f", "-F", "json", "-x", job))["Jobs"][job]
        state = record["job_state"]
        return f"F {record['Exit_status']:d}" if state == "F" else state


class PsijPbsClassic(PsijPbsPro):
    resources = ["-l nodes=1:ppn=2:mem=104857600", "-n"]


class OnDemandSlurm(Client):
    """Where its configuration names a cluster, every command ends with -M."""

    words = SLURM_WORDS
    fields = """Account JobID BatchHost MinCpus NumCPUs MinTmpDisk NumNodes EndTime Dependency
        Feature ArrayJobID GroupName GroupID OverSubscribe Sockets JobArrayID Cores Name Threads
        Comment ArrayTaskID TimeLimit TimeLeft MinMemory TimeUsed ReqNodes NodeList Command
        Contiguous QOS Partition PriorityLong Reason StartTime StateCompact State UserName UserID
        Reservation SubmitTime WCKey Licenses ExcNodes CoreSpec Nice SchedNodes SCT WorkDir
        tres-alloc tres-per-node"""

    def ask(self, *command, **how):
        return super().ask(*command, "-M", "cluster", **how)

    def submit(self, body, *more):
        work = self.cluster.work
        options = ["--requeue", "-D", work, "--mail-type", "NONE", "-J", "sys/dashboard/desktop"]
        options += ["-o", work / "output.log", "-p", "workq", "-t", "01:00:00", "-n", 2]
        options += [*more, "--export", "NONE", "--parsable"]
        return self.ask("sbatch", *options, input=f"#!/bin/bash\n{body}").strip().split(";")[0]

    def record(self, job):
        names = self.fields.split()
        layout = "".join(f"{name}:{UNIT}," for name in names)
        text = self.ask("squeue", "--all", "--states=all", "--noconvert", "-O", layout, "-j", job)
        _, row, _ = text.split(f"{UNIT}\n")
        return dict(zip(names, row.split(UNIT), strict=True))

    def poll(self, job):
        record = self.record(job)
        assert (record["JobID"], record["WorkDir"]) == (job, str(self.cluster.work))
        return record["StateCompact"]

    def cancel(self, job):
        self.ask("scancel", job)


class OnDemandPbsPro(Client):
    words, canceller = PBS_WORDS, ["qdel"]
    resources = ["-l", "ncpus=2", "-v", "A=1,B=2"]

    def submit(self, body, *more):
        options = ["-r", "y", "-N", "sys-dashboard-desktop", "-S", "/bin/bash", "-q", "workq"]
        options += ["-o", self.cluster.work / "output.log", "-p", 5, "-l", "walltime=01:00:00"]
        options += [*self.resources, *more, "-V", "-j", "oe"]
        env = {"PBS_DEFAULT": self.ask("qstat", "-Bf").split()[1], "A": "1"}
        return self.ask("qsub", *options, input=body, env=env).strip()

    def poll(self, job):
        result = self.cluster.run("qstat", "-f", "-t", job)
        if result.returncode:
            assert "Job has finished" in result.stderr
            return None
        record = dict(re.findall(r"(?m)^ *(\S+) = (.+)$", result.stdout.replace("\n\t", "")))
        assert re.fullmatch(r"root@.+", record["Job_Owner"])
        assert record["job_state"] != "R" or record["exec_host"] == "node1/0*2"
        return record["job_state"]


class OnDemandTorque(OnDemandPbsPro):
    """It submits with qsub. For all else it calls libtorque, so PBS Pro's commands stand in."""

    resources = ["-F", "a b", "-l", "procs=2", "-v", "A"]

    def poll(self, job):
        return NextflowPbs(self.cluster).poll(job)
