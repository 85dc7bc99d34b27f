"""Placements and bookings that a greedy scheduler gets wrong."""


def submit(cluster, resources):
    return cluster.qsub("exec sleep 600", "-l", resources)


def start_of(cluster, number):
    return cluster.out("squeue", "--start", "-h", "-j", number, "-o", "%S").strip()


def test_a_layout_that_no_order_finds(cluster):
    cluster.qmgr("create resource rack type=string,flag=h")
    cluster.qmgr("create resource ngpus type=long,flag=nh")
    cluster.qmgr("set node node1,node2 resources_available.rack=a")
    cluster.qmgr("set node node1 resources_available.ngpus=2")
    job = cluster.wait_state(submit(cluster, "select=1:rack=a+1:ngpus=1,place=scatter"), "running")
    assert [part["node"] for part in job["run"]["parts"]] == ["node2", "node1"]


def test_later_jobs_leave_a_mixed_job_its_start(cluster):
    cluster.qmgr("create resource ngpus type=long,flag=nh")
    cluster.qmgr("set node node1,node2 resources_available.ngpus=2")
    submit(cluster, "select=2:ncpus=1:mem=2gb,walltime=5:00")
    submit(cluster, "select=1:ncpus=2:mem=4gb,place=excl,walltime=10:00")
    head = submit(cluster, "select=2:ncpus=2:mem=4gb:ngpus=1+3:ncpus=3:mem=1gb,walltime=5:00")
    promised = start_of(cluster, head)
    assert promised[0].isdigit()
    for minutes in 160, 160, 5:
        submit(cluster, f"select=1:ncpus=1:mem=1gb,walltime={minutes}:00")
    assert start_of(cluster, head) <= promised


def test_an_endless_wait_leaves_the_next_job_a_booking(cluster):
    cluster.qmgr("create resource lic type=long,flag=q")
    cluster.qmgr("set server resources_available.lic=1")
    submit(cluster, "lic=1")
    submit(cluster, "lic=1,walltime=1:00")
    submit(cluster, "select=1:ncpus=4,walltime=10:00")
    submit(cluster, "select=3:ncpus=4,walltime=10:00")
    too_long = submit(cluster, "select=1:ncpus=4,walltime=20:00")
    cluster.wait_state(submit(cluster, "select=1:ncpus=4,walltime=5:00"), "running")
    assert cluster.job(too_long)["state"] == "pending"


def test_a_trial_knows_that_only_the_first_blocked_job_is_booked(cluster):
    for nodes in 2, 3, 4:
        submit(cluster, f"select={nodes}:ncpus=4,walltime=10:00")
    said = cluster.run("sbatch", "--test-only", "-c4", "-t60", "--wrap", "true").stderr
    assert said.split(" to start at ")[1].split()[0] < start_of(cluster, 2)
