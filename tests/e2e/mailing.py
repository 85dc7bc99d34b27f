"""A stand-in for sendmail, which keeps each message in a file."""

import email
import email.policy

from cluster import wait_until

SENDMAIL = """#!/bin/sh
{{ echo "Arguments: $*"; cat; }} >{folder}/.$$ && mv {folder}/.$$ {folder}/$(date +%s%N).$$
"""


class Mailbox:
    """Make it before the cluster starts. It is the `sendmail` on the server's PATH."""

    def __init__(self, cluster):
        self.folder = cluster.root / "mail"
        self.folder.mkdir()
        self.program = cluster.root / "sbin" / "sendmail"
        self.program.parent.mkdir()
        self.program.write_text(SENDMAIL.format(folder=self.folder))
        self.program.chmod(0o755)
        cluster.env["PATH"] = f"{self.program.parent}:{cluster.env['PATH']}"
        del cluster.env["BERTH_MAILER"]

    def all(self):
        return [
            email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
            for path in sorted(self.folder.glob("[0-9]*"))
        ]

    def subjects(self):
        """Without the server's name, and sorted, since several senders run at once."""
        return sorted(self.subject(message) for message in self.all())

    @staticmethod
    def subject(message):
        first, number, rest = message["Subject"].split(" ", 2)
        return f"{first} {number.partition('.')[0]} {rest}"

    def wait(self, subject):
        """The first message whose subject starts so."""
        return wait_until(
            lambda: [m for m in self.all() if self.subject(m).startswith(subject)], subject
        )[0]
