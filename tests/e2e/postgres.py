"""A PostgreSQL server of a test's own, in a folder of its own.

As a program, it runs a command with the address of a new database as its last argument.
The database syncs its commits only if the command follows --durable.
"""

import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PASSWORD = "s3cret-Word"
PORT = 5432  # it only names the socket, unless the server listens in a namespace of the test's


def programs():
    """The folder of the newest PostgreSQL that is installed, or None."""
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((path.parent for path in found), key=lambda p: float(p.parent.name), default=None)


class Postgres:
    def __init__(self, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="berth-pg."))
        self.process = None
        self.databases = 0
        self.settings = [] if durable else ["-c", "fsync=off"]
        self.how = {"cwd": self.folder, "env": {"PATH": "/usr/bin:/bin", "PGPASSWORD": PASSWORD}}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.how.update(user=nobody.pw_uid, group=nobody.pw_gid, extra_groups=[])
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        self.tool("initdb", "-D", "data", "-U", "admin", "--no-sync", "--no-locale", "-E", "UTF8")
        rules = "local all admin trust\nlocal all berth md5\nhost all berth all md5\n"
        (self.folder / "data" / "pg_hba.conf").write_text(rules)

    def tool(self, name, *words, check=True):
        command = [programs() / name, *words]
        return subprocess.run(command, check=check, capture_output=True, text=True, **self.how)

    def sql(self, text, database="postgres"):
        words = "-XAtq", "-h", self.folder, "-U", "admin", "-d", database, "-c", text
        return self.tool("psql", *words).stdout.strip()

    def start(self, listen=""):
        """Listens on its socket, and on an address only if given one."""
        command = [programs() / "postgres", "-D", "data", "-k", self.folder, "-h", listen]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(command + self.settings, stderr=log, **self.how)
        deadline = time.monotonic() + 60
        while self.tool("pg_isready", "-h", self.folder, "-U", "admin", check=False).returncode:
            assert self.process.poll() is None, (self.folder / "log").read_text()
            assert time.monotonic() < deadline, "PostgreSQL does not start"
            time.sleep(0.05)

    def stop(self, how=signal.SIGINT):
        """SIGQUIT stops it as a crash would."""
        if self.process:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None

    def new_database(self, host=None):
        """The address of an empty one, for a role that has no special rights."""
        if not self.databases:
            self.sql(f"CREATE ROLE berth LOGIN PASSWORD '{PASSWORD}'")
        self.databases += 1
        self.name = f"cluster{self.databases}"
        self.sql(f"CREATE DATABASE {self.name} OWNER berth")
        place = f"{host}:{PORT}/{self.name}" if host else f"/{self.name}?host={self.folder}"
        return f"postgresql://berth:{PASSWORD}@{place}"

    def close(self):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)


def main():
    if not programs():
        print("skipping PostgreSQL, which is not installed")
        return 0
    durable = sys.argv[1] == "--durable"
    command = sys.argv[1 + durable :]
    server = Postgres(durable)
    try:
        server.start()
        return subprocess.run([*command, server.new_database()], check=False).returncode
    finally:
        server.close()


if __name__ == "__main__":
    sys.exit(main())
