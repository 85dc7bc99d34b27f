"""sacctmgr, and the same objects through qmgr."""

import shlex
import shutil

import pytest

SITE = """
add account org description='The Organisation' GrpTRES=cpu=4,mem=16G,gres/gpu=2
add account p1,p2 parent=org fairshare=10 maxwall=1-0
add qos low priority=1 preemptmode=requeue gracetime=10 usagefactor=0.5 flags=denyonlimit
create qos high prio=100 preempt=low maxwall=1:00:00 maxtresperuser=cpu=2 maxsubmitjobsperuser=3
add user ada account=p1,p2 defaultaccount=p2
create user name=bob account=p2 fairshare=parent
mod user ada set qos+=low,high
modify user where name=bob account=p2 set maxjobs=1 maxsubmit=3 maxwall=30 adminlevel=operator
add coordinator account=p1 names=ada
"""
GPUS = "create resource ngpus type=long, flag=nh"


def sacctmgr(cluster, line, **how):
    return cluster.out("sacctmgr", "-inP", *shlex.split(line), **how).splitlines()


def dump(cluster):
    cluster.out("sacctmgr", "dump", "cluster", "file=dump")
    return (cluster.work / "dump").read_text()


def renew(cluster):
    cluster.out("berth", "down")
    shutil.rmtree(cluster.home)
    cluster.up("--cpus", 4, "--mem", "8gb")


@pytest.fixture
def site(node):
    node.qmgr(GPUS)
    node.out("sacctmgr", "-i", input=SITE)
    return node


def test_listings(site):
    assert sacctmgr(site, "show assoc tree format=account,user,share,grptres,maxwall,qos") == [
        "root||1|||normal",
        " root|root|1|||normal",
        " org||1|cpu=4,mem=16G,gres/gpu=2||normal",
        "  p1||10||1-00:00:00|normal",
        "   p1|ada|1||1-00:00:00|high,low,normal",
        "  p2||10||1-00:00:00|normal",
        "   p2|ada|1||1-00:00:00|high,low,normal",
        "   p2|bob|parent||00:30:00|normal",
    ]
    assert sacctmgr(site, "list qos high,low") == [
        "low|1|00:00:10|||requeue|DenyOnLimit||0.500000|||||||||||||||||",
        "high|100|00:00:00|low||cluster|||1.000000||||||||||01:00:00|cpu=2||3||||",
    ]
    assert sacctmgr(site, "show user ada,bob withcoord") == ["ada|p2|None|p1", "bob|p2|Operator|"]
    assert sacctmgr(site, "show account where parent=org") == ["p1|p1|org", "p2|p2|org"]
    assert sacctmgr(site, "-s list user ada format=account%20") == ["p1", "p2"]
    assert sacctmgr(site, "show assoc onlydefaults user=ada format=acct") == ["p2"]
    assert "gres|gpu|1001" in sacctmgr(site, "show tres")
    assert site.out("sacctmgr", "show", "account", "org", "format=acc%-5,descr%8").splitlines() == [
        "Accou    Descr ",
        "----- -------- ",
        "org   the org+ ",
    ]


def test_changes_and_refusals(site):
    before = dump(site)
    for line, words in {
        "add account org": "Nothing new added",
        "add account x parent=nope": "Parent account 'nope' doesn't exist",
        "add user bob account=nope": "This account 'nope' doesn't exist",
        "add user bob": "Need name of account",
        "add user cy account=p1 partition=workq": "give the partition a QOS",
        "modify account org set parent=p1": "org",
        "modify account org set bogus=1": "Unknown option: bogus=1",
        "modify account org,p1 set GrpTRES=cpu=1,gres/none=1": "none",
        "modify account org set GrpTRES=cpus=1": "'cpus' is not a TRES",
        "modify user ada set qos+=nope": "nope",
        "modify user nobody set maxjobs=1": "Nothing modified",
        "modify qos low set flags=noreserve": "DenyOnLimit",
        "delete account org": "org",
        "delete user": "No conditions",
        "show assoc format=bogus": "Unknown field 'bogus'",
        "show bogus": "No valid entity",
        "-r add account x": "readonly",
    }.items():
        result = site.run("sacctmgr", "-i", *line.split())
        assert (result.returncode, words in result.stdout + result.stderr) == (1, True), result
    assert "Changes Discarded" in site.out("sacctmgr", "add", "account", "maybe", input="n\n")
    assert dump(site) == before

    site.out("sacctmgr", "add", "account", "maybe", input="y\n")
    sacctmgr(site, "modify account org set GrpTRES=cpu=-1,mem=1.5G")
    sacctmgr(site, "delete user ada account=p1")
    sacctmgr(site, "delete account p2")
    assert sacctmgr(site, "show assoc format=account,user,grptres")[2:] == [
        "maybe||",
        "org||mem=1536M,gres/gpu=2",
        "p1||",
    ]


def test_a_dump_loads_back(site):
    site.qmgr(r"set account p1 description = $'it\x27s: #1 \x22\x5cx41\x0a'")
    text = dump(site)
    assert "User - 'bob':DefaultAccount='p2':AdminLevel='Operator':Fairshare=parent:" in text
    renew(site)
    site.qmgr(GPUS)
    sacctmgr(site, "load file=dump")
    assert dump(site) == text
    sacctmgr(site, "add account extra parent=p1")
    sacctmgr(site, "modify account org set maxjobs=1")
    sacctmgr(site, "load dump clean")
    assert dump(site) == text


def test_a_bad_line_is_named_and_changes_nothing(site):
    before = dump(site)
    for bad in [
        "Parent - 'nowhere'",
        "Account - 'b':Colour=red",
        "Account - 'b':MaxJobs=many",
        "Account - 'b':GrpTRES=license/none=1",
        "Account - 'b':Description='open",
        "Account - 'a'",
        "Account - 'org'",
        "User - 'cy':DefaultAccount='nowhere'",
        "Acount - 'b'",
    ]:
        (site.work / "bad").write_text(f"# a comment\nAccount - 'a':QOS=new\nParent - p1\n{bad}\n")
        result = site.run("sacctmgr", "-i", "load", "bad")
        assert (result.returncode, "bad: line 4: " in result.stderr) == (1, True), result
    assert dump(site) == before
    assert sacctmgr(site, "show qos format=name") == ["normal", "low", "high"]


def test_real_dumps_load(node, shared):
    for path in sorted(shared.glob("data/configs/sacctmgr-*.cfg")):
        node.out("sacctmgr", "-i", "load", path, "clean")
        titles = [line.partition(":")[0] for line in path.read_text().splitlines()[1:]]
        assert sorted(titles) == sorted(
            line.partition(":")[0] for line in dump(node).partition("Cluster -")[2].splitlines()[1:]
        )


def test_qmgr_edits_the_same_objects(site):
    site.out(
        "qmgr",
        "-a",
        input="""create account lab parent=org, grp_tres.ncpus=2
        create account lab/cy@example.org
        set qos low preempt += normal, max_wall = 00:10:00
        set queue workq max_run = "[u:PBS_GENERIC=2], [g:staff=3]", qos = low
        set queue workq resources_default.preempt_targets = queue=workq
        set server max_run_res.mem = [o:PBS_ALL=4gb], max_user_run = 5
        """,
    )
    assert sacctmgr(site, "show assoc account=lab format=user,grptres") == [
        "|cpu=2",
        "cy@example.org|",
    ]
    assert "    grp_tres.mem = 16gb\n" in site.qmgr("list account org")
    assert site.qmgr("list queue workq max_run").splitlines()[1:3] == [
        "    max_run = [u:PBS_GENERIC=2]",
        "    max_run = [g:staff=3]",
    ]
    assert "    preempt_order = SCR\n" in site.qmgr("list sched")
    assert site.run("qmgr", "-c", "create account org").returncode != 0
    text, tree = site.qmgr("print server"), dump(site)
    renew(site)
    site.out("qmgr", "-a", input=text)
    assert (site.qmgr("print server"), dump(site)) == (text, tree)


def test_who_may_change_what(site, users):
    boss, member = users
    sacctmgr(site, f"add user {boss} account=p1")
    refused = site.run("sacctmgr", "-i", "add", "account", "mine", "parent=p1", user=boss)
    assert "Access/permission denied" in refused.stderr
    sacctmgr(site, f"add coordinator account=p1 names={boss}")
    sacctmgr(site, f"add user {member} account=p1 maxjobs=1", user=boss)
    assert site.run("sacctmgr", "-i", "add", "user", member, "account=p2", user=boss).returncode

    job = site.sbatch("true", "--hold", user=member)
    busy = site.run("sacctmgr", "-i", "delete", "user", member)
    assert (busy.returncode, f"JobID = {job} " in busy.stderr) == (1, True)
