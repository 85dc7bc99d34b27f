"""What hooks see and set of interactive jobs, steps' tasks, GPUs, staging and mail."""

from hooking import add_hook, notes, shown


def test_a_hook_tells_interactive_jobs_from_others(node):
    body = """
        note(e.job.interactive)
        if e.job.interactive and str(e.job.Job_Name) == "unwanted":
            e.job.interactive = False
        if e.job.interactive:
            e.reject("batch jobs only")
        e.job.interactive = False
    """
    add_hook(node, "policy", "queuejob", body)
    node.qsub("true", "-h")
    assert "batch jobs only" in node.run("srun", "true").stderr
    assert node.run("srun", "-J", "unwanted", "true").returncode
    assert notes(node, 3) == ["None", "True", "True"]


def test_launch_hooks_decide_each_task(node):
    first = """
        if e.argv[0] == "false":
            e.reject("not that")
        e.env["RANK"] = "r" + e.env["SLURM_PROCID"]
    """
    second = """
        e.progname = "/bin/sh"
        e.argv = ["sh", "-c", 'echo "$RANK $0 $PWD"', e.argv[-1] + e.env["RANK"]]
    """
    add_hook(node, "first", "execjob_launch", first)
    add_hook(node, "second", "execjob_launch", second, "order=2")
    lines = node.out("srun", "-n", 2, "true", "word").splitlines()
    assert sorted(lines) == [f"r{n} wordr{n} {node.work}" for n in range(2)]
    refused = node.run("srun", "false")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "hook first refused at execjob_launch: not that" in refused.stderr


def test_a_hook_counts_and_sets_gpus_of_any_form(stopped):
    stopped.up("--nodes", 2, "--cpus", 2, "--mem", "8gb")
    stopped.qmgr('set node node[1-2] gpus = "Type=t4 Count=4"')
    body = """
        asked = e.job.Resource_List
        note(asked["ngpus"], asked["ngpus_t4"], asked["select"])
        asked["ngpus"] = eval(str(e.job.Job_Name))
    """
    add_hook(stopped, "cap", "queuejob", body)
    for words, count, seen, kept in (
        ("--gres=gpu:t4:2", 1, "2 2 1:ncpus=1:ngpus=2:ngpus_t4=2", (1, 1)),
        ("--gres=gpu:t4:2", None, "2 2 1:ncpus=1:ngpus=2:ngpus_t4=2", (None, None)),
        ("--gpus=t4:3 -N2", 2, "3 3 2:ncpus=1:ngpus=2:ngpus_t4=2", (2, 2)),
        ("--gpus=8", 7, "8 None 1:ncpus=1:ngpus=8", (7, None)),
    ):
        number = stopped.sbatch("true", "-H", "-J", count or "None", *words.split())
        asked = shown(stopped, number)["Resource_List"]
        assert (notes(stopped)[-1], (asked.get("ngpus"), asked.get("ngpus_t4"))) == (seen, kept)


def test_a_hook_sees_and_sets_staging_and_mail(node):
    body = """
        j = e.job
        note(j.stagein, j.stageout, j.Mail_Points, j.Mail_Users)
        j.stagein, j.stageout = pbs.staging_list("a@h:/b,c@h:/d"), None
        j.Mail_Points, j.Mail_Users = pbs.mail_points("e"), pbs.email_list("q@r,s@t")
    """
    add_hook(node, "files", "queuejob", body)
    job = shown(node, node.qsub("true", "-h", "-Wstageout=x@h:/y", "-m", "abe", "-M", "a@b"))
    assert notes(node, 1) == ["None x@h:/y abe a@b"]
    assert (job["stagein"], job.get("stageout")) == ("a@h:/b,c@h:/d", None)
    assert (job["Mail_Points"], job["Mail_Users"]) == ("e", "q@r,s@t")


def test_an_executable_cannot_edit_a_job_that_is_read_only(node):
    script = node.work / "edit.sh"
    script.write_text("""#!/bin/sh\necho '{"job": {"delete": true}}'\n""")
    node.qmgr('create hook edit event="execjob_attach,execjob_resize"')
    node.qmgr(f"import hook edit application/x-executable default {script}")
    for event in "execjob_attach", "execjob_resize":
        tried = node.run("berth", "hook", "test", "edit", "--event", event)
        assert f"{event} hook cannot change job" in tried.stdout + tried.stderr
