"""A cluster that serves HTTP, and a client for it."""

import http.client
import json
import socket
from contextlib import closing, contextmanager

from cluster import PATIENCE


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Web:
    def __init__(self, cluster, *options, port=None):
        """Starts the cluster, unless it is already serving on that port."""
        self.cluster, self.port, self.tls = cluster, port or free_port(), None
        self.address = f"127.0.0.1:{self.port}"
        self.greeting = port or cluster.up("--http", self.address, *options)
        self.token = self.new_token()

    def new_token(self, *options, **how):
        return self.cluster.out("berth", "api-token", *options, **how).strip()

    @contextmanager
    def open(self, path, token=None, method="GET", headers=None):
        """A path that does not start with / is in the API. A token of "" sends none."""
        how = {"context": self.tls} if self.tls else {}
        kind = http.client.HTTPSConnection if self.tls else http.client.HTTPConnection
        token = self.token if token is None else token
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        with closing(kind("127.0.0.1", self.port, timeout=PATIENCE, **how)) as connection:
            connection.request(method, path if path[0] == "/" else f"/api/v1/{path}", None, headers)
            with connection.getresponse() as response:
                yield response

    def ask(self, path, *args, **how):
        """The status and the text; a status of 0 if nothing listens."""
        try:
            with self.open(path, *args, **how) as response:
                return response.status, response.read().decode()
        except ConnectionError:
            return 0, ""

    def get(self, path, token=None):
        status, text = self.ask(path, token)
        assert status == 200, text
        return json.loads(text)


def read_events(stream, until):
    """Reads server-sent events, up to the first of that kind."""
    events = []
    for _ in range(1000):
        line = stream.readline()
        assert line, "the stream ended"
        if line.startswith(b"data: "):
            events.append(json.loads(line.removeprefix(b"data: ")))
            if events[-1]["kind"] == until:
                return events
    raise AssertionError(f"no {until} came")
