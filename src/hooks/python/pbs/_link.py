"""The line to the worker, and all that one run of a hook keeps."""

from __future__ import annotations

import json
from _thread import allocate_lock
from os import _exit, write
from typing import Any, BinaryIO

LINE = 3
LOG_LIMIT = 16384

_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False).encode
_decode = json.JSONDecoder().decode


class ServerError(RuntimeError):
    """The server could not answer a query."""


class Run:
    """Replaced for each hook, so that nothing in it can reach the next."""

    def __init__(self, line: BinaryIO, header: dict[str, Any]) -> None:
        self.line = line
        self.header = header
        self.lock = allocate_lock()
        self.verdict: dict[str, Any] = {}
        self.kept: dict[tuple[str, str | None], Any] = {}


runs: list[Run] = []


def current() -> Run:
    return runs[-1]


def send(message: dict[str, Any]) -> None:
    data = memoryview((_encode(message) + "\n").encode("utf-8", "replace"))
    while data:
        data = data[write(LINE, data) :]


def receive(line: BinaryIO) -> Any:
    text = line.readline()
    if not text:
        _exit(0)
    return _decode(text.decode("utf-8", "replace"))


def tell(kind: str, text: str) -> None:
    """It takes no lock, since a signal handler may log in the middle of a question."""
    send({kind: text.replace("\0", "\\0")[:LOG_LIMIT]})


def ask(wanted: str, name: str | None = None) -> Any:
    """Each question is asked once in a run."""
    run = current()
    with run.lock:
        if (wanted, name) not in run.kept:
            send({"get": wanted, "name": name})
            answer = receive(run.line)
            if "error" in answer:
                raise ServerError(answer["error"])
            run.kept[wanted, name] = answer["value"]
        return run.kept[wanted, name]


def change(path: tuple[str, ...], value: object) -> None:
    """Puts a value in the verdict."""
    place = current().verdict
    for key in path[:-1]:
        place = place.setdefault(key, {})
    place[path[-1]] = value
