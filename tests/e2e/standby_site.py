"""Hosts with a database, two servers and a node, and the checks that tests of them share."""

import contextlib
import hashlib
import random
import threading

import postgres
import pytest
from cluster import wait_until
from hosts import Network

USER = "daemon"  # root's jobs are refused from other hosts


class Site:
    """`a` and `b` are for servers, and `n1` for an agent. Each job leaves a line in `work/ran`."""

    def __init__(self, network, database):
        self.net = network
        self.database = database
        self.db, self.a, self.b, self.n1 = map(network.host, ("db", "a", "b", "n1"))
        self.servers = {}
        self.acknowledged = []
        self.ran = network.work / "ran"
        self.ran.touch()
        self.ran.chmod(0o666)
        self.start_database()
        self.store = self.new_store()

    def start_database(self):
        with self.db.inside():
            self.database.start(listen=self.db.address)

    def new_store(self):
        return self.database.new_database(self.db.address)

    def sql(self, text):
        return self.database.sql(text, self.database.name)

    def serve(self, host, *options):
        self.servers[host] = host.server(*options)

    def stop(self, host):
        self.servers[host].terminate()
        assert self.servers.pop(host).wait() == 0

    def join(self, through):
        self.agent = self.n1.agent([self.a, self.b], through.token(), "--cpus", 8)
        through.wait_nodes(self.n1)

    def roles(self):
        """The leader and the other server, once each takes commands."""
        for host in self.a, self.b:
            wait_until(lambda host=host: host.run("qstat", "-B").returncode == 0, host.name)
        self.n1.wait_nodes(self.n1)
        return (
            (self.a, self.b)
            if self.sql("SELECT host FROM berth.lease") == "a"
            else (self.b, self.a)
        )

    def submit(self, host, then=":", *options):
        script = f"#!/bin/sh\necho $SLURM_JOB_ID >> ran; {then}"
        job = host.sbatch(script, "-o", "/dev/null", *options, user=USER, env=PATIENT)
        self.acknowledged.append(job)
        return job

    def start_long_job(self, host, name, *options):
        """Returns a job that is running, and does so until release(name)."""
        wait = f"until [ -e {name}.go ]; do sleep 0.1; done"
        job = self.submit(host, f"echo > {name}; {wait}", *options)
        host.wait_file(name)
        return job

    def release(self, name):
        (self.net.work / f"{name}.go").touch()

    @contextlib.contextmanager
    def submitting(self, host):
        """Meanwhile jobs arrive, and every submit must succeed."""
        done, failures = threading.Event(), []

        def submit_jobs():
            try:
                while not done.wait(0.05) and len(self.acknowledged) < 1000:
                    self.submit(host)
            except AssertionError as failure:
                failures.append(failure)

        def await_more():
            count = len(self.acknowledged)
            wait_until(lambda: failures or len(self.acknowledged) > count + 1, "submits")

        thread = threading.Thread(target=submit_jobs)
        thread.start()
        try:
            await_more()
            yield
            await_more()
        finally:
            done.set()
            thread.join()
        assert not failures

    def check_each_ran_once(self, host):
        wait_until(lambda: not host.out("squeue", "-h"), "the jobs to finish")
        assert sorted(map(int, self.ran.read_text().split())) == sorted(self.acknowledged)
        listed = host.out("sacct", "-aXnP", "-o", "jobid,state").split()
        assert listed == [f"{job}|COMPLETED" for job in sorted(self.acknowledged)]


PATIENT = {"BERTH_RETRY_SECONDS": "60"}


@contextlib.contextmanager
def open_database():
    """A server that has not been started."""
    if not postgres.programs():
        pytest.skip("PostgreSQL is not installed")
    with contextlib.closing(postgres.Postgres()) as database:
        yield database


@contextlib.contextmanager
def open_site(programs):
    with open_database() as database, Network(programs) as network:
        site = Site(network, database)
        yield site
        for log in network.root.glob("*/*.log"):
            assert postgres.PASSWORD not in log.read_text()


def submit_large_value(site, host):
    """Returns a held job that will fail unless its value reaches it, and that value."""
    value = random.Random(len(site.acknowledged)).randbytes(300_000).hex()
    digest = hashlib.sha256(value.encode()).hexdigest()
    script = (
        f"#!/bin/sh\n#PBS -l notes={value}\necho ${{PBS_JOBID%%.*}} >> {site.ran}\n"
        f"berth value $PBS_JOBID notes | sha256sum | grep -q {digest}\n"
    )
    job = host.qsub(script, "-h", "-o", "/dev/null", "-e", "/dev/null", "-S", "/bin/sh", user=USER)
    site.acknowledged.append(job)
    return job, value
