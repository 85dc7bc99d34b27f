"""--help, manual pages, completion and the compatibility page, all made from the option tables."""

import os
import re
import subprocess

import pytest
from cluster import BUILD, REPO

SHARE = BUILD / "share"


def pages():
    return sorted(SHARE.glob("*/man/man1/*.1"))


def test_every_command_has_a_page_and_a_short_help_with_an_example(stopped):
    names = stopped.out("berth", "--command-names").split()
    names += [
        f"berth-{word}" for word in re.findall(r"(?m)^  ([\w-]+) ", stopped.out("berth", "-h"))
    ]
    assert {*names, "berth", "berthd"} <= {page.stem for page in pages()}
    for page in pages():
        words = page.stem.replace("-", " ").replace("api token", "api-token").split()
        lines = stopped.out(*words, "--help").splitlines()
        assert len(lines) <= 40, page.stem
        assert max(map(len, lines)) <= 80, page.stem
        assert any(line.startswith("Example: ") for line in lines), page.stem


def test_pages_are_well_formed():
    result = subprocess.run(
        ["mandoc", "-Tlint", "-Wwarning", *pages()], capture_output=True, text=True
    )
    assert [line for line in result.stdout.splitlines() if "missing date" not in line] == []
    page = SHARE / "berth-commands/man/man1/sbatch.1"
    text = subprocess.check_output(["mandoc", "-Tascii", page], text=True)
    assert "-t, --time=1:30:00" in re.sub(".\b", "", text)


def test_help_prints_a_whole_manual(stopped):
    assert "$SBATCH_PARTITION" in stopped.out("berth", "help", "sbatch")
    assert "berth config apply [--json] FILE" in stopped.out("berth", "help", "config", "apply")
    assert "--policy" in stopped.out("berth", "help", "sim")
    wrong = stopped.run("berth", "help", "sbach")
    assert (wrong.returncode, "no command 'sbach'" in wrong.stderr) == (2, True)


def test_the_compatibility_page_is_current():
    made = (SHARE / "compatibility.md").read_text()
    assert (REPO / "docs/compatibility.md").read_text() == made, "run `make docs`"


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("sbatch --mem-per-c", ["--mem-per-cpu="]),
        ("berth con", ["config"]),
        ("berth config d", ["diff"]),
        ("berth up --nodes 2 --cp", ["--cpus="]),
        ("sbatch job", []),
    ],
)
def test_bash_completes(line, offered):
    words = line.split()
    script = next(SHARE.glob(f"*/bash-completion/completions/{words[0]}"))
    ask = '. "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _berth_$1; echo "${COMPREPLY[@]}"'
    assert (
        subprocess.check_output(["bash", "-c", ask, script, *words], text=True).split() == offered
    )


def test_zsh_completes(tmp_path):
    folders = " ".join(str(path) for path in SHARE.glob("*/zsh/site-functions"))
    for script in SHARE.glob("*/zsh/site-functions/*"):
        subprocess.run(["zsh", "-n", script], check=True)
    (tmp_path / ".zshrc").write_text(f"fpath=({folders} $fpath); autoload compinit; compinit -uD\n")
    session = r"""
        zmodload zsh/zpty
        zpty shell zsh -i
        zpty -w shell 'sbatch() { echo got "$@"; }; berth() { echo got "$@"; }'
        zpty -w shell $'sbatch --mem-per-c\t1G\nberth conf\tdi\t--j\t\nexit'
        zpty -r shell
    """
    env = os.environ | {"ZDOTDIR": str(tmp_path), "TERM": "xterm"}
    seen = subprocess.check_output(["zsh", "-fc", session], env=env, text=True, timeout=120)
    assert "got --mem-per-cpu=1G" in seen
    assert "got config diff --json" in seen
