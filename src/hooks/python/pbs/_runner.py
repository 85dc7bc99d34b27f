"""Runs one hook after another for the worker."""

from __future__ import annotations

import gc
import os
import re
import sys
from contextlib import suppress
from types import CodeType
from typing import Any, BinaryIO

import pbs
from pbs import _link
from pbs._tidy import Snapshot, run_exit_functions

Answer = dict[str, Any]

# In OpenPBS a hook's __name__ is "builtins", and some hooks do nothing unless it is.
_TESTS_FOR_BUILTINS = re.compile(rb"""__name__.*["']builtins["']|["']builtins["'].*__name__""")


def _file_name(task: dict[str, Any]) -> str:
    return f"<hook {task['name']}>"


def _failure(error: BaseException, task: dict[str, Any], source: bytes) -> Answer:
    import linecache
    import traceback

    name = _file_name(task)
    lines = source.decode("utf-8", "replace").splitlines(True)
    linecache.cache[name] = (len(source), None, lines, name)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith("<pbs")]
    own = [frame.lineno for frame in report.stack if frame.filename == name]
    line, cause = own[-1] if own else None, list(report.format_exception_only())[-1].strip()
    if isinstance(error, SyntaxError) and error.filename == name:
        line = error.lineno
    return {
        "verdict": None,
        "error": (f"line {line}: {cause}" if line else cause)[:1000].replace("\0", "\\0"),
        "traceback": "".join(report.format()).rstrip()[-16000:].replace("\0", "\\0"),
    }


def _execute(code: CodeType, names: dict[str, Any], run: _link.Run) -> None:
    """As in OpenPBS, the script's own exit is no verdict: without a reject, it accepts."""
    pbs.hook_config_filename = config = run.header["hook"]["config_file"]
    if config:
        os.environ["PBS_HOOK_CONFIG_FILE"] = config
    with suppress(SystemExit):
        exec(code, names)
    for action in run.kept.get(("at_end", None), ()):
        action()


def _become(user: str, uid: int, gid: int) -> None:
    os.initgroups(user, gid)
    os.setgid(gid)
    os.setuid(uid)
    home = os.path.expanduser(f"~{user}")
    os.environ.update(HOME=home if home[0] == "/" else "/", USER=user, LOGNAME=user)
    os.chdir("/")


class Runner:
    def __init__(self, line: BinaryIO) -> None:
        self.line = line
        self.sources: dict[str | None, bytes] = {}
        self.codes: dict[str | None, CodeType] = {}
        self.titles: dict[str | None, str] = {}
        self.snapshot = Snapshot()

    def _load(self, task: dict[str, Any]) -> CodeType:
        """A source comes only once, so it is kept even if this host's Python refuses it."""
        key = task["key"]
        if "source" in task:
            self.sources[key] = task.pop("source").encode("latin-1")
            self.codes.pop(key, None)
        if key not in self.codes:
            source = self.sources[key]
            self.titles[key] = "builtins" if _TESTS_FOR_BUILTINS.search(source) else "__main__"
            self.codes[key] = compile(source, _file_name(task), "exec", dont_inherit=True)
        return self.codes[key]

    def _answer(self, task: dict[str, Any]) -> None:
        getpid, leave = os.getpid, os._exit
        pid = getpid()
        main = sys.modules["__main__"] = type(sys)("__main__")
        run = _link.Run(self.line, task.get("event", {}))
        _link.runs[:] = [run]
        failure = None
        try:
            code = self._load(task)
            main.__name__ = self.titles[task["key"]]
            if "owner" in task:
                _become(*task["owner"])
            if "event" in task:
                _execute(code, vars(main), run)
        except BaseException as error:
            failure = error
        if getpid() != pid:  # the hook forked, and its child has come to the end of the script
            leave(failure is not None)
        run_exit_functions()
        answer = {"verdict": run.verdict}
        if failure:
            self.snapshot.restore_names()
            answer = _failure(failure, task, self.sources[task["key"]])
        # Files that it left open are written out before anyone hears that it has ended.
        del failure
        vars(main).clear()
        run.kept.clear()
        gc.collect()
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            if not getattr(stream, "closed", True):
                stream.flush()
        _link.send(answer)
        os.sched_yield()  # on a busy core, the verdict travels before the tidying starts

    def _answer_as_owner(self, task: dict[str, Any]) -> None:
        """In a fork, since a process cannot take its privilege back."""
        with suppress(SyntaxError, ValueError):  # the fork reports it
            self._load(task)
        pid = os.fork()
        if pid == 0:
            try:
                self._answer(task)
                os._exit(0)
            finally:
                os._exit(1)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        if status:
            os._exit(status if status > 0 else 128 - status)

    def serve(self) -> None:
        while True:
            _link.send({"ready": True})
            task = _link.receive(self.line)
            if "owner" in task:
                self._answer_as_owner(task)
            else:
                self._answer(task)
            if not self.snapshot.restore():
                return


def serve(line: BinaryIO) -> None:
    os.set_inheritable(_link.LINE, False)
    sys.argv[:] = ["hook"]
    sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[attr-defined]
    Runner(line).serve()
