"""pbsdsh and pbs_tmrsh, from inside a job."""

from slurm import refusal
from stepping import idle_site, module_cluster  # noqa: F401

# The lines of its node file are node1, node1 and node2.
SHAPE = "-l", "select=1:ncpus=2:mpiprocs=2+1:ncpus=1", "-l", "place=scatter"


def in_job(site, script, *options):
    """The lines that a job prints, after each of its commands."""
    script = f"cd {site.work}; exec >out 2>&1\n" + "; echo ---\n".join(script)
    site.out("qsub", "-W", "block=true", "-S", "/bin/sh", *SHAPE, *options, input=script + "\ntrue")
    return [part.splitlines() for part in (site.work / "out").read_text().split("---\n")]


def test_which_lines_get_a_task(site):
    options = "", "-c 4", "-n 2", "-u", "-h node2", "-c 0"
    script = [
        f"pbsdsh {words} -- sh -c 'echo $PBS_VNODENUM:$PBS_NODENUM' | sort" for words in options
    ]
    assert in_job(site, script) == [
        ["0:0", "1:0", "2:1"],
        ["0:0", "1:0", "2:1", "3:0"],
        ["2:1"],
        ["0:0", "1:1"],
        ["0:1"],
        [],
    ]


def test_in_turn_verbose_and_without_waiting(site):
    alone = "mkdir lock && echo $PBS_VNODENUM && rmdir lock; exit $PBS_VNODENUM"
    later = "read x <go; echo $x >back"
    script = [
        f"pbsdsh -s sh -c '{alone}'; echo $?",
        "pbsdsh -v -n 2 true",
        f"mkfifo go back; pbsdsh -o -n 2 sh -c '{later}'; echo later >go; cat back",
        "pbsdsh -c 1 -n 1 true | tail -n1",
    ]
    in_turn, verbose, detached, mistaken = in_job(site, script)
    assert [line for line in in_turn if line.isdigit()] == ["0", "1", "2", "2"]
    assert "pbsdsh: task 1 exit status 1" in in_turn
    assert verbose == ["pbsdsh: spawned task 2 on node2", "pbsdsh: task 2 exit status 0"]
    assert detached == ["later"]
    assert mistaken[-1] == "pbsdsh: give -c or -n, and not both"


def test_pbs_tmrsh_acts_as_rsh(site):
    script = [
        "echo in | pbs_tmrsh node2 'cat;' echo '$PBS_NODENUM;' exit 4; echo $?",
        "echo in | pbs_tmrsh node2.example.org -n cat",
        "pbs_tmrsh -n node2 pbs_tmrsh node1 printenv PBS_NODENUM",
        "pbs_tmrsh node4 true; echo $?",
        "pbs_tmrsh node1 -l nobody true; echo $?",
    ]
    passed, no_input, nested, elsewhere, other_user = in_job(site, script)
    assert (passed, no_input, nested) == (["in", "1", "4"], [], ["0"])
    assert 'host "node4" is not a node in job' in elsewhere[0] and elsewhere[1] == "255"
    assert 'bad user "nobody"' in other_user[0] and other_user[1] == "255"


def test_a_task_of_an_array_finds_its_own_job(site):
    script = f"pbsdsh printenv PBS_ARRAY_INDEX >{site.work}/index.$PBS_ARRAY_INDEX"
    site.out("qsub", "-S", "/bin/sh", "-J", "3-4", input=script)
    assert [site.wait_file(f"index.{index}") for index in (3, 4)] == ["3\n", "4\n"]


def test_outside_a_job(site):
    status, line = refusal(site, "pbsdsh", "true")
    assert status == 1 and line.startswith("pbsdsh: not executing under PBS")
    assert refusal(site, "pbs_tmrsh", "node1", "true")[0] == 255
