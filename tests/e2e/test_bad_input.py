"""Past a limit comes a refusal, and not a hang, a crash or all of the machine's memory."""

import re
import shlex
import socket
from pathlib import Path

import pytest
from cluster import BUILD, IS_SANITIZED, REPO

CAP = () if IS_SANITIZED else ("prlimit", f"--as={2 << 30}")
HUGE = str(10**20)
BESIDE_THE_POINT = re.compile("out of memory|unrecognized option|name a hook|there is no hook")
# In these a number is only text, or a column's width, which is cut down. The rest name an address.
NOT_COUNTS = re.compile("-v |--(export|format|Format|fields|server|listen|http)=")
UNITS = {"KiB": 1 << 10, "MiB": 1 << 20, "TiB": 1 << 40, "PiB": 1 << 50, "years": 365 * 86400}

# Standard input is /dev/zero too.
ENDLESS = """
qsub
qsub /dev/zero
qsub -l text@=/dev/zero -- true
qmgr
qmgr -c 'import hook h application/x-python default /dev/zero'
qmgr -c 'import hook h application/x-config base64 -'
pbs_rsub -R 2300 -D 60 --hosts -
env PBS_NODEFILE=/dev/zero PBS_JOBID=1 pbsdsh true
sbatch
sbatch /dev/zero
sbatch --export-file=/dev/zero --wrap true
sbatch --nodelist=/dev/zero --wrap true
sbatch --nodefile=/dev/zero --wrap true
sbatch --exclude=/dev/zero --wrap true
srun --nodelist=/dev/zero true
srun --multi-prog /dev/zero
env SLURM_HOSTFILE=/dev/zero srun -m arbitrary true
scancel -i 1
scontrol
scontrol show hostlist /dev/zero
sacctmgr
sacctmgr -i load /dev/zero
sreport
berth import /dev/zero
berth config apply /dev/zero
berth config diff -
berth hook test --script /dev/zero --event queuejob
berth sim /dev/zero
berth sim -
berth restore /dev/zero
berthd agent --server 127.0.0.1:PORT --token-file /dev/zero
"""

# What makes each command whole, so that only the option is at fault.
OPERANDS = {
    "qsub": "-h -- true",
    "qalter": "1",
    "qdel": "1",
    "qsig": "1",
    "sbatch": "--hold --wrap true",
    "salloc": "true",
    "srun": "true",
    "scancel": "1",
    "sbcast": "/dev/null copy",
    "tracejob": "1",
    "pbs_rsub": "-R 2300 -D 60",
    "pbs_ralter": "R2",
    "berth sim": "trace.swf",
    "berth each": "true",
    "berth roll": "--hosts node1 --duration 60 -- true",
    "berth hook test": "h --event queuejob",
    "berth logs": "1",
    "berth wait": "1",
}


def fault_in(cluster, words):
    with Path("/dev/zero").open() as zeros:
        result = cluster.run(*CAP, *words, stdin=zeros, input=None)
    is_clear = 0 < len(result.stderr) < 4000 and not BESIDE_THE_POINT.search(result.stderr)
    if result.returncode <= 0 or not is_clear:
        return f"{shlex.join(words)}: exit {result.returncode}: {result.stderr[:200]}"
    return None


def expect_refusals(cluster, lines):
    faults = [fault for words in lines if (fault := fault_in(cluster, words))]
    assert not faults, "\n".join(faults)


def test_no_command_reads_an_endless_file_for_ever(node):
    node.qsub("true", "-h")
    node.qmgr("create resource text type=string")
    node.qmgr("create hook h")
    with socket.create_server(("127.0.0.1", 0)) as port:
        lines = ENDLESS.replace(":PORT", f":{port.getsockname()[1]}").strip().splitlines()
        expect_refusals(node, map(shlex.split, lines[:: 4 if IS_SANITIZED else 1]))


def test_a_count_just_past_its_limit_is_refused_by_name(node):
    script = "#!/bin/sh\n#PBS" + " -h" * 100_001
    assert "over 100000 options" in node.run(*CAP, "qsub", input=script).stderr
    assert "200000" in node.run(*CAP, "scontrol", "show", "hostnames", "n[0-200000]").stderr
    assert "over 32 MiB" in node.run(*CAP, "scontrol", input="x" * ((32 << 20) + 1)).stderr


def huge_options(cluster):
    """Each number in each option's example, in turn. A shared option is tried once."""
    seen = set()
    for page in sorted(BUILD.glob("share/*/man/man1/*.1")):
        command = page.stem.replace("-", " ").replace("api token", "api-token")
        manual = cluster.out("berth", "help", *command.removeprefix("berth ").split())
        for option, example in re.findall(r"(?m)^  (?:-\w, )?(--[\w-]+\[?=|-\w )([^ \n]+)", manual):
            if (option, example) in seen or NOT_COUNTS.match(option):
                continue
            seen.add((option, example))
            for number in re.finditer(r"(?<![\w./])\d+(?![\d.])", example):
                value = example[: number.start()] + HUGE + example[number.end() :]
                value = value.strip("'").removesuffix("]" if "[" in option else "")
                given = f"{option.replace('[', '')}{value}".split()
                yield [*command.split(), *given, *OPERANDS.get(command, "").split()]


def test_a_huge_number_in_any_option_is_refused(node):
    node.qsub("true", "-h")
    node.qmgr("create hook h")
    (node.work / "trace.swf").write_text(
        "; MaxProcs: 4\n1 0 0 9 1 -1 -1 1 9 -1 1 1 1 1 1 1 -1 -1\n"
    )
    lines = list(huge_options(node))
    assert len(lines) > 100
    expect_refusals(node, lines[:: 10 if IS_SANITIZED else 1])


def test_a_huge_count_of_gpus_is_not_taken_for_their_type(node):
    expect_refusals(node, [["scontrol", "update", "NodeName=node1", f"Gres=gpu:{HUGE}"]])


def test_the_documented_limits_are_those_of_the_code():
    def value_of(text):
        return eval(text.replace("INT64_C", ""), {})

    def documented(number, unit):
        return int(number.replace(",", "")) * UNITS.get(unit, 1)

    header = (REPO / "src/base/limits.h").read_text()
    code = re.findall(r"(?m)^(?:#define|   ) ([A-Z_]+) (?:= )?([^,\n]+)", header)
    page = (REPO / "docs/limits.md").read_text()
    rows = re.findall(r"(?m)^\|[^|]*\| ([\d,]+) ?(\w*) \|.*`([A-Z_]+)` \|$", page)
    assert {name: value_of(text) for name, text in code} == {
        name: documented(number, unit) for number, unit, name in rows
    }
    sources = "".join(path.read_text() for path in REPO.glob("src/**/*.c"))
    assert [name for name, _ in code if name not in sources] == []


@pytest.mark.parametrize(("command", "option"), [("sbatch", "#SBATCH -a"), ("qsub", "#PBS -t")])
def test_a_long_list_of_indices_is_refused_with_the_remedy(cluster, command, option):
    indices = ",".join(str(2 * index) for index in range(100_000))
    result = cluster.run(command, input=f"#!/bin/sh\n{option} {indices}\n")
    assert result.returncode
    assert "may be 65536 at most: use ranges" in result.stderr
