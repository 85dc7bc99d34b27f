"""The fenced blocks of the README and docs/, and which of them no test runs.

A table names a block by its page and some of its text.
"""

import re
import textwrap
from dataclasses import dataclass

from cluster import REPO

PAGES = [REPO / "README.md", *sorted(REPO.glob("docs/*.md"))]

NOT_RUN = {
    ("README", "make demo"): "it builds and tests",
    ("README", "export PATH"): "test_the_first_cluster_of_the_readme",
    ("from-openpbs", "pbsfs"): "these are OpenPBS's commands",
    ("from-slurm", "sacctmgr dump"): "these are Slurm's commands",
    ("gpus", "mknod"): "test_gpus.py does this in a folder of its own",
    ("hosts", "apt-get install"): "it installs packages; tests/on-systemd does, in a container",
    ("jobs", "berthd agent"): "a synopsis",
    ("login", "pbs_attach"): "it needs sshd; test_login.py runs pbs_attach",
}


@dataclass
class Block:
    page: str
    line: int
    text: str

    def look_up(self, table):
        found = (table[key] for key in table if key[0] == self.page and key[1] in self.text)
        return next(found, None)


def blocks():
    for page in PAGES:
        text = page.read_text()
        for found in re.finditer(r"(?ms)^ *```\w*\n(.*?)^ *```$", text):
            line = text.count("\n", 0, found.start()) + 1
            yield Block(page.stem, line, textwrap.dedent(found[1]))


BLOCKS = list(blocks())
