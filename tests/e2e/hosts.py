"""Real hosts: each has its own network namespace, host name and BERTH_HOME. A bridge in one more
namespace joins them, so nothing reaches the machine's own network. They share `work`.

    with Network(programs) as net:
        head, n1 = net.host("head"), net.host("n1")
        head.server()
        n1.agent([head], head.token())
        head.wait_nodes(n1)
"""

import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from cluster import PATIENCE, Cluster, is_alive, wait_until

PORT = 7000
TOOLS_PATH = "/usr/sbin:/sbin:/usr/bin:/bin"
LIBC = ctypes.CDLL(None, use_errno=True)
KINDS = "net", "uts"


def set_namespace(file):
    if LIBC.setns(file.fileno(), 0):
        raise OSError(ctypes.get_errno(), f"cannot enter {file.name}")


class Namespace:
    """Lasts as long as a process that ends with its input, and so with the test."""

    def __init__(self):
        self.holder = subprocess.Popen(
            ["unshare", "--net", "--uts", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        if not self.holder.stdout.readline():
            self.close()
            pytest.skip("network namespaces need root with CAP_SYS_ADMIN and CAP_NET_ADMIN")

    @contextlib.contextmanager
    def inside(self):
        """Meanwhile, this thread's new processes and sockets are the namespace's."""
        with contextlib.ExitStack() as stack:
            for kind in KINDS:
                old = stack.enter_context(Path(f"/proc/thread-self/ns/{kind}").open())
                with Path(f"/proc/{self.holder.pid}/ns/{kind}").open() as new:
                    set_namespace(new)
                stack.callback(set_namespace, old)
            yield

    def tool(self, *command, input=""):
        with self.inside():
            subprocess.run(command, input=input, text=True, check=True, env={"PATH": TOOLS_PATH})

    def close(self):
        self.holder.communicate()


class Host(Cluster):
    """A Cluster whose commands run on this host. Each daemon logs to a file in `root`."""

    def __init__(self, network, name, address):
        root = network.root / name
        root.mkdir()
        root.chmod(0o1777)
        super().__init__(root, network.programs)
        self.work = network.work
        self.name = name
        self.address = address
        self.endpoint = f"{address}:{PORT}"
        self.namespace = Namespace()
        self.inside = self.namespace.inside
        self.daemons = []

    def start(self, *command, **options):
        with self.inside():
            return super().start(*command, **options)

    def daemon(self, kind, *options, before=(), **how):
        """`before` is a command that is to run the daemon."""
        with (self.root / f"{kind}.log").open("a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.daemons.append(self.start(*before, "berthd", kind, *options, **streams, **how))
        return self.daemons[-1]

    def log(self, kind):
        return (self.root / f"{kind}.log").read_text()

    def server(self, *options, wait=True, **how):
        """Starts a server, and unless told not to waits until commands work on this host."""
        process = self.daemon("server", "--listen", self.endpoint, *options, **how)
        return self.wait_server(process) if wait else process

    def wait_server(self, process):
        def answers():
            assert process.poll() is None, self.log("server")
            return self.run("berth", "status", env={"BERTH_RETRY_SECONDS": "0"}).returncode == 0

        wait_until(answers, f"the server on {self.name}")
        return process

    def token(self, *options):
        return self.out("berth", "token", *options).strip()

    def agent(self, servers, token, *options, **how):
        """Starts an agent, and does not wait. The token may be None."""
        endpoints = ",".join(server.endpoint for server in servers)
        given = ("--token", token) if token else ()
        return self.daemon("agent", "--server", endpoints, *given, *options, **how)

    def connected(self):
        return {node["name"] for node in self.status()["nodes"] if node["connected"]}

    def wait_nodes(self, *hosts):
        names = {host.name for host in hosts}
        wait_until(lambda: names <= self.connected(), f"{names} to connect")

    def remove_cgroups(self):
        """An agent that was killed, or that has live jobs, leaves its own behind."""
        for listing in self.home.glob("nodes/*/cgroups"):
            for top in listing.read_text().splitlines():
                for folder, _, _ in os.walk(top, topdown=False):
                    with contextlib.suppress(OSError):
                        Path(folder).rmdir()

    def close(self):
        for process in self.daemons:
            process.terminate()
            process.send_signal(signal.SIGCONT)
        for process in self.daemons:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(PATIENCE)

        def all_dead():
            left = [pid for pid in self.processes() if is_alive(pid)]
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not left

        wait_until(all_dead, f"the processes of {self.name} to end")
        self.remove_cgroups()
        self.namespace.close()


class Network:
    """Skips the test where it cannot be made. Leaving it ends every daemon and job."""

    def __init__(self, programs):
        if not all(shutil.which(tool, path=TOOLS_PATH) for tool in ("ip", "nft", "unshare")):
            pytest.skip("test hosts need iproute2, nftables and util-linux")
        self.switch = Namespace()
        self.switch.tool("ip", "-batch", "-", input="link add lan type bridge\nlink set lan up\n")
        self.programs = programs
        self.root = Path(tempfile.mkdtemp(prefix="berth-hosts."))
        self.root.chmod(0o755)
        self.work = self.root / "work"
        self.work.mkdir()
        self.work.chmod(0o1777)
        self.hosts = []
        self.faulty = set()

    def host(self, name):
        number = len(self.hosts) + 1
        host = Host(self, name, f"10.77.0.{number}")
        self.hosts.append(host)
        plug = (
            f"link add port{number} type veth peer name eth0 netns {host.namespace.holder.pid}\n"
            f"link set port{number} master lan up\n"
        )
        self.switch.tool("ip", "-batch", "-", input=plug)
        up = f"address add {host.address}/24 dev eth0\nlink set eth0 up\nlink set lo up\n"
        host.namespace.tool("ip", "-batch", "-", input=up)
        host.namespace.tool("hostname", name)
        return host

    def drop(self, host, sources, condition=""):
        addresses = ", ".join(source.address for source in sources)
        rules = (
            "add table ip faults\n"
            "add chain ip faults arriving { type filter hook input priority 0; }\n"
            f"add rule ip faults arriving ip saddr {{ {addresses} }} {condition} drop\n"
        )
        host.namespace.tool("nft", "-f", "-", input=rules)
        self.faulty.add(host)

    def cut(self, host, *others, condition=""):
        """Silently drops all that passes between the host and those others, or else all others."""
        others = others or [other for other in self.hosts if other is not host]
        self.drop(host, others, condition)
        for other in others:
            self.drop(other, [host], condition)

    def lose(self, host, percent):
        """Drops that share of the host's packets, each way."""
        self.cut(host, condition=f"numgen random mod 100 < {percent}")

    def heal(self):
        while self.faulty:
            self.faulty.pop().namespace.tool("nft", "delete table ip faults")

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        with contextlib.ExitStack() as stack:
            stack.callback(shutil.rmtree, self.root, ignore_errors=True)
            stack.callback(self.switch.close)
            with contextlib.ExitStack() as hosts:
                for host in self.hosts:
                    hosts.callback(host.close)
            # pytest shows these only if the test has failed.
            for log in sorted(self.root.glob("*/*.log")):
                print(f"--- {log.relative_to(self.root)}\n{log.read_text()[-4000:]}")
            reports = [path.read_text() for path in self.root.glob("*/sanitizer.*")]
            assert not reports, "\n".join(reports)
