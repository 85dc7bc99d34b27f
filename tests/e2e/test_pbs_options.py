"""The rarer options of the PBS commands, and Torque's. The tests share one cluster."""

import json
import os
import shutil

import pytest
from cluster import wait_until
from conftest import temporary_cluster
from jobs import GATE
from test_pbs_qsub import record


@pytest.fixture(scope="module")
def site(programs):
    with temporary_cluster(programs) as cluster:
        cluster.up("--nodes", 3, "--cpus", 2, "--mem", "8gb")
        cluster.qmgr("create resource ngpus type=long,flag=nh")
        cluster.qmgr("set node node3 properties=ssd,resources_available.ngpus=2")
        yield cluster


@pytest.fixture
def pbs(site):
    """The shared cluster, with no job or file left from another test."""
    yield site
    site.out("qdel", "-p", "all")
    wait_until(lambda: not site.out("qselect"), "the jobs to go")
    for path in site.work.iterdir():
        path.unlink()


def run(pbs, script, *options, **how):
    """Runs a job to its end, and returns what it printed."""
    pbs.out("qsub", "-Wblock=true", "-joe", "-o", "out", *options, input=script, **how)
    return (pbs.work / "out").read_text()


def states(pbs, array):
    return "".join(line.split()[4] for line in pbs.out("qstat", "-t", array).splitlines()[3:])


@pytest.mark.parametrize(
    ("asked", "select", "no_effect"),
    [
        ("mem=1.5gb", "1:ncpus=1:mem=1536mb", None),
        ("mem=0.1GB", "1:ncpus=1:mem=104858kb", None),
        ("mem=4mw", "1:ncpus=1:mem=32mb", None),
        ("nodes=2,vmem=2gb", "2:ncpus=1:mem=1gb", None),
        ("mem=1gb,vmem=2gb", "1:ncpus=1:mem=1gb", "-l vmem"),
        ("feature=ssd", "1:ncpus=1:features=ssd", None),
        ("nodes=1:gpus=1:exclusive_process", "1:ncpus=1:ngpus=1", "-l exclusive_process"),
    ],
)
def test_other_ways_to_ask(pbs, asked, select, no_effect):
    job = record(pbs, pbs.qsub("true", "-h", "-l", asked))
    assert (job["Resource_List"]["select"], job.get("no_effect")) == (select, no_effect)


def test_sizes_within_chunks(pbs):
    job = record(pbs, pbs.qsub("true", "-h", "-l", "select=1:mem=0.5gb+1:vmem=1gb"))
    assert job["Resource_List"]["mem"] == "1536mb"
    for bad in "1.gb", "1.5", "1.5xb", "99999999999.5tb", "9999999999999999mw":
        assert pbs.run("qsub", "-l", f"mem={bad}", input="true").returncode == 166, bad


def test_whole_nodes_as_moab_asks_for_them(pbs):
    for option in "-lnaccesspolicy=singlejob", "-Wx=NACCESSPOLICY:SINGLEJOB":
        assert record(pbs, pbs.qsub("true", "-h", option))["Resource_List"]["place"] == "pack:excl"


def test_a_site_may_take_one_of_torques_names(pbs):
    assert "matlab=2" in pbs.run("qsub", "-l", "gres=x", input="true").stderr
    pbs.qmgr("create resource gres type=string")
    assert record(pbs, pbs.qsub("true", "-h", "-l", "gres=x"))["Resource_List"]["gres"] == "x"


def test_torques_variables(pbs):
    pbs.qmgr("create queue front queue_type=r,route_destinations=workq,enabled=t,started=t")
    script = "echo $PBS_O_QUEUE $PBS_QUEUE $PBS_WALLTIME $PBS_NP $PBS_VNODENUM; cat $PBS_GPUFILE"
    text = run(pbs, script, "-q", "front", "-l", "nodes=1:ppn=2:gpus=2,walltime=5:00")
    assert text == "front workq 300 2 0\nnode3-gpu0\nnode3-gpu1\n"


def test_cput_ends_a_job(pbs):
    number = pbs.qsub("#!/bin/sh\nexec timeout 30 sh -c 'while :; do :; done'", "-l", "cput=1")
    pbs.finish(number)
    job = record(pbs, number)
    assert job["Exit_status"] == -28 and "exceeded resource cput" in job["comment"]
    assert "job killed: cput" in (pbs.work / f"STDIN.e{number}").read_text()


def test_output_is_removed_only_after_a_success(pbs):
    for name, options, status in ("ok", "-Roe", 0), ("bad", "-Roe", 1), ("half", "-Re", 0):
        pbs.finish(pbs.qsub(f"exit {status}", options, "-o", f"{name}.o", "-e", f"{name}.e"))
    assert sorted(os.listdir(pbs.work)) == ["bad.e", "bad.o", "half.o"]


def test_only_a_plain_file_is_removed(pbs):
    (pbs.work / "link").symlink_to("real")
    pbs.finish(pbs.qsub("true", "-Roe", "-joe", "-o", "link"))
    assert sorted(os.listdir(pbs.work)) == ["link", "real"]


def test_a_job_runs_as_another_of_its_owners_groups(pbs, users):
    if not os.access("/usr/bin/sg", os.X_OK):
        pytest.skip("there is no sg")
    script = '#!/bin/bash\n#PBS -W group_list=bin\nid -gn; echo "$LD_LIBRARY_PATH $1"; f'
    env = {"LD_LIBRARY_PATH": "/opt/x", "BASH_FUNC_f%%": "() { echo kept; }"}
    assert run(pbs, script, "-V", "-F", '"it\'s"', env=env) == "bin\n/opt/x it's\nkept\n"
    job = record(pbs, pbs.qsub("true", "-h", "-W", "group_list=bin"))
    assert (job["egroup"], job.get("no_effect")) == ("bin", None)
    for group in "bin", "no-such-group":
        refused = pbs.run("qsub", "-W", f"group_list={group}", input="true", user="daemon")
        assert refused.returncode == 176 and "Bad GID" in refused.stderr


def test_a_group_counts_even_if_it_lists_no_members(pbs, users):
    if not os.access("/usr/bin/sg", os.X_OK) or not shutil.which("setpriv"):
        pytest.skip("there is no sg or no setpriv")
    become = "setpriv", "--reuid=daemon", "--regid=daemon", "--groups=bin"
    number = pbs.out(*become, "qsub", "-h", "-W", "group_list=bin", input="true").strip()
    assert record(pbs, number)["egroup"] == "bin"
    pbs.out("qdel", number)


def test_a_sites_default_options_yield_to_the_jobs_own(pbs):
    env = {"BERTH_QSUB_ARGUMENTS": "-V -N usual", "SIZE": "10"}
    assert run(pbs, "#PBS -N own\necho $SIZE $PBS_JOBNAME", env=env) == "10 own\n"
    for bad in "-Y", "job.sh", "-p x":
        refused = pbs.run("qsub", input="true", env={"BERTH_QSUB_ARGUMENTS": bad})
        assert refused.returncode == 2 and "BERTH_QSUB_ARGUMENTS" in refused.stderr


def test_some_tasks_are_named_with_t(pbs):
    array = pbs.out("qsub", "-t", "1-5", "-a", "203001010000", input="true").strip()
    pbs.out("qhold", "-t", "1-2", array)
    pbs.out("qdel", "-t", "4", array)
    assert states(pbs, array) == "HHWXW"
    pbs.out("qrls", "-t", "2%3", array)
    assert (states(pbs, array), record(pbs, array)["max_run_subjobs"]) == ("HWWXW", 3)
    pbs.out("qalter", "-t", "%2", array)
    assert record(pbs, array)["max_run_subjobs"] == 2

    plain = pbs.qsub("true", "-h")
    for words in ("-t", "1", plain), ("-t", "%2", array), ("-t", "", array), ("-t", "x", array):
        assert pbs.run("qdel", *words).returncode, words
    assert (record(pbs, plain)["job_state"], states(pbs, array)) == ("H", "HWWXW")


def test_qdel_all_spares_others(pbs, users):
    theirs = pbs.qsub("true", "-h", user="daemon")
    pbs.qsub("true", "-h")
    pbs.out("qdel", "all")
    assert [int(line.split(".")[0]) for line in pbs.out("qselect").split()] == [theirs]
    pbs.out("qdel", "all", user="daemon")


def test_a_message_joins_the_output(pbs):
    script = f"cd $PBS_O_WORKDIR; echo first; {GATE} echo last"
    number = pbs.qsub(script, "-o", "out", "-e", "err")
    pbs.wait_file("out")
    assert record(pbs, number)["jobdir"] == os.path.expanduser("~")
    pbs.out("qmsg", "-O", "$(not run) %s", number)
    refused = pbs.run("qalter", "-e", "moved", number)
    assert "running  Error_Path" in refused.stderr and "mv" in refused.stderr
    (pbs.work / "err").rename(pbs.work / "moved")
    wait_until(lambda: "session_id" in record(pbs, number))
    pbs.out("qmsg", "to errors", number)
    (pbs.work / "go").touch()
    pbs.finish(number)
    assert (pbs.work / "out").read_text() == "first\n$(not run) %s\nlast\n"
    assert (pbs.work / "moved").read_text() == "to errors\n"
    assert pbs.run("qmsg", "late", number).returncode == 35


def test_nodes_are_kept_by_a_select(pbs):
    number = pbs.qsub(f"cd $PBS_O_WORKDIR; {GATE}", "-l", "select=1:host=node1+2,place=scatter")
    wait_until(lambda: "session_id" in record(pbs, number))
    assert pbs.run("pbs_release_nodes", "-j", number, "-k", "select=1:ncpus=2").returncode
    pbs.out("pbs_release_nodes", "-j", number, "-k", "select=1:features=ssd")
    assert record(pbs, number)["exec_host"] == "node1/0+node3/0"


def test_a_variable_that_names_another_server_stops_a_command(pbs):
    server = json.loads(pbs.out("qstat", "-Bf", "-F", "json"))["pbs_server"]
    number = pbs.qsub("true", "-h", env={"PBS_DEFAULT": server})
    for variable in "PBS_DEFAULT", "PBS_SERVER":
        refused = pbs.run("qdel", number, env={variable: "elsewhere"})
        assert refused.returncode and f"{variable} names 'elsewhere'" in refused.stderr
    pbs.qmgr("set server cluster_name=old")
    assert pbs.out("qstat", number, env={"PBS_DEFAULT": "old.example.org"})
    pbs.qmgr("unset server cluster_name")
    assert "PBSPro" in pbs.out("pbsnodes", "--version", env={"PBS_SERVER": "elsewhere"})
    assert record(pbs, number)["job_state"] == "H"


def test_nodes_by_state_and_property(pbs):
    pbs.out("pbsnodes", "-o", ":ssd")
    listed = {state: pbs.out("pbsnodes", "-l", state).split()[::2] for state in ("up", "all")}
    pbs.out("pbsnodes", "-r", ":ssd")
    assert listed == {"up": ["node1", "node2"], "all": ["node1", "node2", "node3"]}
    assert pbs.run("pbsnodes", ":none").returncode


def test_a_refused_attribute_may_be_turned_off(pbs):
    assert "place=excl" in pbs.run("qmgr", "-c", "set node node1 sharing=force_excl").stderr
    pbs.qmgr("set node node1 sharing=default_shared")
    assert "no effect" in pbs.run("qmgr", "-c", "set server reserve_retry_time=5").stderr


def test_tables_show_the_limit_on_running_jobs(pbs):
    pbs.qmgr("create queue few queue_type=e,max_running=7")
    assert pbs.out("qstat", "-Q", "few").splitlines()[2].split()[1] == "7"
    assert pbs.out("qstat", "-q", "few").splitlines()[5].split()[-3] == "7"


def test_selecting_by_checkpoint_and_eligible_time(pbs):
    never = pbs.out("qsub", "-h", "-c", "n", input="true")
    pbs.qsub("true", "-h", "-c", "c=30")
    assert pbs.out("qselect", "-c.gt.s") == never
    assert len(pbs.out("qselect", "-tg.lt.10").split()) == 2
    assert pbs.out("qselect", "-tg.gt.10") == ""
