"""Managing hooks with qmgr and `berth hook`."""

import json

from hooking import add_hook, stats

LISTING = """Hook policy
    type = site
    enabled = true
    event = {}
    user = pbsadmin
    alarm = {}
    order = 1
    debug = false
    fail_action = none

"""


def test_a_hook_is_listed_exported_printed_and_kept(node):
    node.qmgr("create hook policy")
    assert node.qmgr("list hook policy") == LISTING.format('""', 30)
    script = (
        "import pbs\n"
        + "# é\n" * 500
        + "pbs.event().reject(open(pbs.hook_config_filename).read())\n"
    )
    (node.work / "policy.py").write_text(script)
    (node.work / "policy.json").write_text('"closed"')
    node.qmgr("set hook policy event=queuejob,alarm=2")
    node.qmgr("set hook policy event += runjob")
    node.qmgr("import hook policy application/x-python default policy.py")
    node.qmgr("import hook policy application/x-config default policy.json")
    printed = node.qmgr("print hook")

    node.qmgr("delete hook policy")
    assert node.qmgr("list hook") == ""
    assert node.run("qmgr", input=printed).stderr == ""
    node.kill(node.server_pid())
    node.up()
    assert node.qmgr("list hook") == LISTING.format("queuejob,runjob", 2)
    assert node.qmgr("export hook policy application/x-python default") == script
    assert node.qmgr("export hook policy application/x-config base64") == "ImNsb3NlZCI=\n"
    assert node.run("qsub", "--", "/bin/true").stderr == 'qsub: "closed"\n'
    node.qmgr("set hook policy enabled=false")
    node.qmgr("unset hook policy alarm")
    assert "alarm = 30" in node.qmgr("list hook policy")
    node.out("qsub", "-h", "--", "/bin/true")


def test_mistakes_are_refused_and_the_old_script_stays(node):
    add_hook(node, "policy", "queuejob", "e.reject('the old one')")
    (node.work / "broken.py").write_text("def (\n")
    (node.work / "settings.yaml").write_text("a: 1\n")
    for line, status, words in [
        ("create hook policy", 32, "already registered"),
        ("create hook PBS_mine", 32, "reserved"),
        ("create hook ../up", 32, "letters, digits"),
        ("set hook policy event=nosuch", 32, "invalid argument (nosuch) to event"),
        ("set hook policy event=provision", 32, "does not provision"),
        ("set hook policy order=0", 32, "order given (0)"),
        ("set hook policy alarm=0", 32, "must be > 0"),
        ("set hook policy freq=10", 32, "periodic"),
        ("set hook policy user=pbsuser", 32, "execjob_prologue"),
        ("set hook policy fail_action=offline_vnodes", 32, "execjob_begin"),
        ("set hook policy colour=red", 32, "no attribute 'colour'"),
        ("import hook policy application/x-python default nosuch.py", 1, "nosuch.py - No such"),
        ("import hook policy text/plain default policy.py", 32, "<content-type> must be"),
        ("import hook policy application/x-python default broken.py", 32, "line 1"),
        ("import hook policy application/x-python base64 policy.py", 1, "not in base64"),
        ("import hook policy application/x-config default settings.yaml", 32, ".json"),
        ("list hook nosuch", 1, "hook not found"),
    ]:
        result = node.run("qmgr", "-c", line)
        assert (result.returncode, words in result.stderr) == (status, True), (line, result.stderr)
    assert node.run("qsub", "--", "/bin/true").stderr == "qsub: the old one\n"


def test_a_manager_may_not_see_or_change_hooks(node, users):
    add_hook(node, "policy", "queuejob", "")
    node.qmgr(f"set server managers += {users[0]}@*")
    for line in "create hook mine", "list hook", "export hook policy application/x-python default":
        result = node.run("qmgr", "-c", line, user=users[0])
        assert result.stdout == "" and "is unauthorized to access hooks data" in result.stderr
    for words in ["stats"], ["test", "policy"], ["prolog", "policy.py"]:
        result = node.run("berth", "hook", *words, user=users[0])
        assert result.returncode == 1 and "only root" in result.stderr


def test_a_test_shows_changes_and_applies_none(node):
    body = """
        if e.job.Resource_List["walltime"] is None:
            e.reject("give a walltime")
        e.job.project = "p_" + str(e.job.Job_Name)
    """
    number = node.qsub("true", "-h", "-N", "real", "-l", "walltime=60")
    add_hook(node, "policy", "queuejob", body, "enabled=false")
    sample = node.run("berth", "hook", "test", "policy")
    assert sample.returncode == 3 and "give a walltime" in sample.stdout
    assert "p_sample" in node.out("berth", "hook", "test", "policy", "-l", "walltime=10")
    real = json.loads(node.out("berth", "hook", "test", "policy", "--job", number, "--json"))
    assert real["verdict"] == "accepted" and "p_real" in real["changes"][0]
    assert node.job(number).get("project") != "p_real"
    assert stats(node, "policy")["queuejob"]["calls"] == 0

    (node.work / "draft.py").write_text("1 / 0\n")
    draft = node.run("berth", "hook", "test", "--script", "draft.py")
    assert draft.returncode == 3 and "ZeroDivisionError" in draft.stdout


def test_every_event_can_be_tested(node):
    add_hook(node, "any", "queuejob", "")
    refusal = node.run("berth", "hook", "test", "any", "-e", "nosuch").stderr
    assert "execjob_begin" in refusal
    for event in [
        "postqueuejob",
        "modifyjob",
        "movejob",
        "runjob",
        "jobobit",
        "management",
        "modifyvnode",
        "periodic",
        "resvsub",
        "modifyresv",
        "resv_end",
        "execjob_launch",
        "execjob_end",
        "exechost_startup",
        "exechost_periodic",
    ]:
        assert f"{event} hook any: accepted" in node.out(
            "berth", "hook", "test", "any", "-e", event
        )


def test_a_test_says_once_which_flag_is_missing(node):
    node.qmgr("create resource plain type=string")
    node.qmgr("create resource flagged type=string,flag=m")
    body = """
        for name in "plain", "plain", "flagged":
            pbs.logmsg(pbs.LOG_DEBUG, f"{name} is {e.job.Resource_List[name]}")
    """
    add_hook(node, "look", "execjob_begin", body)
    text = node.out("berth", "hook", "test", "look", "-l", "plain=a,flagged=b")
    assert "plain is None" in text and "flagged is b" in text
    assert text.count("flag += m") == text.count("set resource plain flag += m") == 1
