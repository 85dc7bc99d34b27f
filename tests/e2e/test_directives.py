"""What both submit commands say of a directive that only the server can judge."""

import pytest


@pytest.mark.parametrize(
    ("command", "bad", "example"),
    [
        ("qsub", "#PBS -q wrokq", "#PBS -q "),
        ("qsub", "#PBS -l walltime=2:00:00", "#PBS -l "),
        ("qsub", "#PBS -W depend=afterok:99", "#PBS -W "),
        ("sbatch", "#SBATCH -p wrokq", "#SBATCH --partition="),
        ("sbatch", "#SBATCH --mem=1T", "#SBATCH --mem="),
        ("sbatch", "#SBATCH -w node9", "#SBATCH --nodelist="),
    ],
)
def test_a_refused_directive_is_named_by_its_line(cluster, command, bad, example):
    cluster.qmgr("set queue workq resources_max.walltime=1:00:00")
    result = cluster.run(command, input=f"#!/bin/sh\n#PBS -N named\n{bad}\ntrue\n")
    assert result.returncode != 0
    assert f"In line 3 of the script: {bad}\nFor example: {example}" in result.stderr
    assert cluster.out("qstat", "-x") == ""


def test_a_directive_that_the_command_line_overrides_is_not_blamed(cluster):
    result = cluster.run("qsub", "-q", "wrokq", input="#PBS -q workq\n")
    assert result.returncode == 170 and "In line" not in result.stderr
