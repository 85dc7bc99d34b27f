"""Job arrays through the Slurm commands."""

import os

from cluster import wait_until
from slurm import FOREVER, field, finished, held, lines, refusal, show, wrap


def queue(cluster, *options, letters="%i %t"):
    return sorted(lines(cluster, "squeue", "-h", "-o", letters, *options))


def history(cluster, *options, fields="JobID,State"):
    return lines(cluster, "sacct", "-nPX", "-o", fields, *options)


def await_queue(cluster, *rows):
    wait_until(lambda: queue(cluster) == sorted(rows), f"the rows {rows}")


def test_each_task_has_its_variables_its_id_and_its_file(node):
    names = ["JOB_ID", "TASK_ID", "TASK_COUNT", "TASK_MIN", "TASK_MAX", "TASK_STEP"]
    echo = "echo $SLURM_JOB_ID " + " ".join(f"$SLURM_ARRAY_{name}" for name in names)
    listed = finished(node, echo, "--array=1,3,5-7")
    outputs = [node.wait_file(f"slurm-{listed}_{task}.out").split() for task in (1, 3, 5, 6, 7)]
    assert [words[1:] for words in outputs] == [["1", task, "5", "1", "7", "1"] for task in "13567"]
    assert len({words[0] for words in outputs}) == 5
    assert history(node, "-j", outputs[1][0]) == ["1_3|COMPLETED"]
    stepped = finished(node, echo, "--array=2-8:3", "-o", "out.%3a")
    assert node.wait_file("out.005").split()[1:] == [str(stepped), "5", "3", "2", "8", "3"]


def test_waiting_tasks_share_a_line_and_started_ones_have_their_own(node):
    wrap(node, FOREVER, "--array=1-5%2")
    await_queue(node, "1_[3-5%2] PD", "1_1 R", "1_2 R")
    assert queue(node, "-j", 1, letters="%i|%A|%F|%K|%r") == [
        "1_1|2|1|1|None",
        "1_2|3|1|2|None",
        "1_[3-5%2]|1|1|3-5%2|JobArrayTaskLimit",
    ]
    assert queue(node, "-r") == ["1_1 R", "1_2 R", "1_3 PD", "1_4 PD", "1_5 PD"]
    assert queue(node, "-j", "1_1,1_[4-9]") == ["1_1 R", "1_4 PD", "1_5 PD"]
    assert queue(node, "-j", 3) == ["1_2 R"]
    assert history(node, "-j", 1) == ["1_1|RUNNING", "1_2|RUNNING", "1_[3-5%2]|PENDING"]
    assert history(node, "-j", "1_4", fields="JobID,Start,Elapsed") == ["1_4|Unknown|00:00:00"]
    record = show(node, "job", "1_2")
    assert [record[key] for key in ("JobId", "ArrayJobId", "ArrayTaskId")] == ["3", "1", "2"]
    assert record["StdOut"].endswith("/slurm-1_2.out")
    assert len(lines(node, "scontrol", "-o", "show", "job", 1)) == 3

    node.out("scontrol", "update", "jobid=1", "ArrayTaskThrottle=3")
    await_queue(node, "1_[4-5%3] PD", "1_1 R", "1_2 R", "1_3 R")
    assert refusal(node, "scontrol", "update", "jobid=1_1", "ArrayTaskThrottle=4")[0] == 1


def test_an_array_at_its_cap_lets_other_jobs_by(node):
    wrap(node, FOREVER, "--array=1-9%1")
    assert field(node, finished(node, "true"), "%T") == "COMPLETED"


def test_wait_gives_the_highest_code_and_only_tasks_are_listed(node):
    script = "exit $((SLURM_ARRAY_TASK_ID % 3 * 2))"
    assert node.run("sbatch", "--wait", "--array=1-3", "--wrap", script).returncode == 4
    rows = ["1_1|FAILED|2:0", "1_2|FAILED|4:0", "1_3|COMPLETED|0:0"]
    assert history(node, fields="JobID,State,ExitCode") == rows
    assert lines(node, "sacct", "-nP", "-o", "JobID", "-j", "1_2") == ["1_2", "1_2.batch"]
    assert queue(node, "-j", 1) == []
    assert queue(node, "-t", "all") == ["1_1 F", "1_2 F", "1_3 CD"]


def test_scancel_takes_tasks_ranges_states_and_the_whole(node):
    wrap(node, FOREVER, "--array=1-10%2")
    await_queue(node, "1_[3-10%2] PD", "1_1 R", "1_2 R")
    node.out("scancel", "1_5", "1_[7-8]", "1_99")
    node.out("scancel", field(node, "1_1", "%A"))
    await_queue(node, "1_[4,6,9-10%2] PD", "1_2 R", "1_3 R")
    assert history(node, "-j", "1_[5-6]") == ["1_6|PENDING", "1_5|CANCELLED"]
    assert "JobState=PENDING" in lines(node, "scontrol", "-o", "show", "job", 1)[0]
    node.out("scancel", "-t", "PD", "1_[2-4]")
    assert queue(node) == ["1_2 R", "1_3 R", "1_[6,9-10%2] PD"]
    node.out("scancel", "-t", "PD", 1)
    assert queue(node) == ["1_2 R", "1_3 R"]
    node.out("scancel", 1)
    node.finish(1)
    assert queue(node, "-t", "all") == ["1_1 CA", "1_2 CA", "1_3 CA", "1_[4-10%2] CA"]


def test_a_signal_reaches_the_running_tasks(node):
    wrap(node, "trap 'echo got >sig; exit' USR1; echo up; sleep 600 & wait", "-Ja", "-a1-9%1")
    node.wait_file("slurm-1_1.out")
    node.out("scancel", "--batch", "--signal=USR1", "--name=a")
    assert node.wait_file("sig") == "got\n"


def test_one_task_can_be_held_altered_and_released(node):
    held(node, "--array=1-4", "--time=10")
    node.out("scontrol", "update", "jobid=1_2", "timelimit=20")
    node.out("scontrol", "update", "jobid=1_[2-3]", "timelimit+=5")
    assert queue(node, letters="%i %l") == ["1_2 25:00", "1_3 15:00", "1_[1,4] 10:00"]
    node.out("scontrol", "release", "1_4")
    await_queue(node, "1_2 PD", "1_3 PD", "1_[1] PD")
    assert refusal(node, "scontrol", "update", "jobid=1_4", "name=late") == (
        1,
        "Job has already finished for job 1_4",
    )
    assert refusal(node, "scontrol", "hold", "1_9") == (1, "Invalid job id specified for job 1_9")

    node.qmgr("set server scheduling = false")
    node.out("scontrol", "release", 1)
    node.out("scontrol", "hold", "1_1")
    node.qmgr("set server scheduling = true")
    await_queue(node, "1_1 PD")
    node.out("scontrol", "release", "1_1")
    node.finish(1)
    assert history(node) == [f"1_{task}|COMPLETED" for task in range(1, 5)]


def test_a_task_is_requeued_under_its_own_id(node):
    wrap(node, "echo >run$SLURM_ARRAY_TASK_ID.$SLURM_RESTART_COUNT; exec sleep 600", "-a1-2")
    node.wait_file("run2.")
    node.out("scontrol", "requeue", "1_2")
    node.wait_file("run2.1")
    assert queue(node, letters="%i %A") == ["1_1 2", "1_2 3"]
    assert history(node, "-D") == ["1_1|RUNNING", "1_2|REQUEUED", "1_2|RUNNING"]


def test_an_ended_task_comes_back_held(node):
    wrap(node, "[ $SLURM_ARRAY_TASK_ID = 1 ] || exec sleep 600", "-a1-2")
    await_queue(node, "1_2 R")
    node.out("scontrol", "requeuehold", "1_1")
    assert queue(node, letters="%i %t %7r") == ["1_1 PD JobHeld", "1_2 R None   "]


def test_a_task_can_come_back_after_its_array_has_finished(node):
    finished(node, "true", "--array=1-3")
    node.out("scontrol", "requeuehold", "1_[2-3]")
    assert queue(node, "-j", 1) == ["1_2 PD", "1_3 PD"]
    node.out("scontrol", "release", "1_2")
    await_queue(node, "1_3 PD")
    node.out("scancel", 1)
    assert history(node) == ["1_1|COMPLETED", "1_2|COMPLETED", f"1_3|CANCELLED by {os.getuid()}"]


def test_every_task_is_listed_once_while_they_start(node):
    tasks = sorted(f"1_{task}" for task in range(60))
    wrap(node, "true", "--array=0-59")

    def is_done():
        assert queue(node, "-r", "-t", "all", "-j", 1, letters="%i") == tasks
        assert queue(node, "-r", "-t", "all", letters="%i") == tasks
        return node.job(1)["state"] == "finished"

    wait_until(is_done, "the array to end")


def test_a_million_tasks_are_one_short_line(node):
    held(node, "--array=1-1000000")
    node.out("scancel", "1_[2-1000000:2]")
    assert queue(node) == ["1_[1-999999:2] PD"]
    assert queue(node, "-j", "1_777777") == ["1_777777 PD"]
    node.out("scancel", "--me")
    assert history(node) == ["1_[1-1000000]|CANCELLED"]


def test_requeued_tasks_reopen_their_array(node):
    script = "[ -e fixed ] || exit 1; until [ -e go ]; do sleep 0.05; done"
    finished(node, script, "--array=1-2%1")
    (node.work / "fixed").touch()
    node.out("scontrol", "requeue", "1_1,1_2")
    after = wrap(node, "true", "-d", "afterok:1")
    await_queue(node, "1_1 R", "1_2 PD", f"{after} PD")
    (node.work / "go").touch()
    assert node.finish(after)["run"]["outcome"] == "completed"
    assert node.job(1)["run"]["exit_code"] == 0


def test_cancelling_the_last_released_task_settles_the_rest(node):
    finished(node, "[ $SLURM_ARRAY_TASK_ID = 1 ]", "--array=1-2")
    options = "-a1-2", "-d", "aftercorr:1", "--hold", "--kill-on-invalid-dep=yes"
    second = wrap(node, "true", *options)
    node.out("scancel", f"{second}_1")
    assert node.finish(second)["run"]["outcome"] == "cancelled"


def test_cycles_are_judged_task_by_task(node):
    held(node)
    held(node, "--array=1-3")
    node.out("scontrol", "update", "JobId=2_2", "Dependency=afterok:2_1,afterok:1")
    assert "itself" in node.run("scontrol", "update", "JobId=1", "Dependency=2").stderr
    node.out("scontrol", "update", "JobId=1", "Dependency=afterburstbuffer:2_3")
    node.out("scontrol", "release", 1, 2)
    assert node.finish(2)["run"]["outcome"] == "completed"
