"""The short cuts of a busy cluster change nothing: spare shepherds, and brief listings."""

from cluster import is_alive, wait_until
from jobs import need, node_cgroups, output


def test_a_shepherd_that_takes_another_job_counts_only_that(node):
    need(node, "memory_limit")
    note = "echo $PPID $(id -u) $SLURM_JOB_ID $WORD >>notes"
    first = node.sbatch(f"x=$(seq 3000000)\n{note}", "-c4", "--hold", env={"WORD": "first"})
    others = [node.sbatch(note, "-c4", "-d", f"afterok:{first}") for _ in range(3)]
    node.out("scontrol", "release", first)
    peaks = [node.finish(job)["run"]["parts"][0]["usage"]["peak_mem"] for job in [first, *others]]
    assert max(peaks[1:]) < peaks[0] / 2
    notes = [line.split() for line in (node.work / "notes").read_text().splitlines()]
    assert [words[2:] for words in notes] == [[str(first), "first"], *([str(n)] for n in others)]
    wait_until(lambda: not any(is_alive(int(words[0])) for words in notes), "the spares to go")


def test_a_job_after_another_has_its_own_cpus_and_weight(node):
    need(node, "cpu_weight")
    need(node, "cpu_set")
    tops = " ".join(map(str, node_cgroups(node)))
    note = f"""for top in {tops}; do cd $top/job.$SLURM_JOB_ID.1 2>/dev/null || continue
        grep -qx $$ cgroup.procs || exit 1
        cat cpu.shares cpu.weight cpuset.cpus 2>/dev/null
    done; true"""
    jobs = [node.sbatch(note, "-c1", "--hold", "-o", "%j")]
    for cpus in 4, 1:
        jobs.append(node.sbatch(note, "-c", cpus, "-d", f"afterok:{jobs[-1]}", "-o", "%j"))
    node.out("scontrol", "release", jobs[0])
    first, wide, last = (output(node, job, str(job)) for job in jobs)
    assert first == last != wide
    parents = node_cgroups(node)
    wait_until(lambda: not [c for top in parents for c in top.glob("spare.*")], "the spares to go")


def test_a_brief_listing_shows_what_a_whole_one_does(node):
    loop = """for i in $(seq 260); do
        case $i in *0) more="-J n$i";; *3) more="-d afterok:1";; 25) more="-t 5";; *) more=;; esac
        sbatch --quiet --hold $more --wrap true
    done"""
    node.out("bash", "-ec", loop)
    letters = " ".join(f"%{letter}" for letter in "aABCDeFiKjlLMNpPqQrRStTuUY")
    brief = node.out("squeue", "-h", "-o", letters).splitlines()
    whole = node.out("squeue", "-h", "-o", f"{letters}|%Z").splitlines()
    assert len(brief) == 260
    assert brief == [line.partition("|")[0] for line in whole]
