"""Undoes what a hook did to the interpreter, so that the next finds it as the first did. What
cannot be undone is only detected, and the worker is then replaced."""

from __future__ import annotations

import atexit
import gc
import os
import resource
import signal
import sys
from _thread import _count as count_threads
from typing import Any

_GUARDED = ("builtins", "sys", "os", "os.path", "time", "json", "re", "math")
_LIMITS = [resource.RLIMIT_AS, resource.RLIMIT_CPU, resource.RLIMIT_FSIZE, resource.RLIMIT_NOFILE]
_SIGNALS = [signal.SIGALRM, signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGPIPE]
_SIGNALS += [signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2]
_get_handler = sys.modules["_signal"].getsignal  # without the cost of signal's enums


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _process_facts() -> object:
    return (
        os.getresuid(),
        os.getresgid(),
        os.getgroups(),
        os.nice(0),
        os.sched_getaffinity(0),
        [resource.getrlimit(limit) for limit in _LIMITS],
        os.listdir("/proc/self/fd"),
        os.fstat(1).st_ino,
        os.fstat(2).st_ino,
        sys.stdout.closed or sys.stderr.closed,
        count_threads(),
        sys.getrecursionlimit(),
        _has_children(),
    )


def run_exit_functions() -> None:
    """The end of a hook stands for the end of its process."""
    if atexit._ncallbacks():
        atexit._run_exitfuncs()
        if "weakref" in sys.modules:
            sys.modules["weakref"].finalize._shutdown = False


def _logging_is_set_up() -> bool:
    """The module itself has one handler, its last resort."""
    return len(getattr(sys.modules.get("logging"), "_handlerList", ())) > 1


class Snapshot:
    def __init__(self) -> None:
        names = [name for name in sys.modules if name in _GUARDED or name.startswith("pbs")]
        spaces = [vars(sys.modules[name]) for name in names]
        ours = [vars(sys.modules[name]) for name in names if name.startswith("pbs.")]
        classes = {value for space in ours for value in space.values() if isinstance(value, type)}
        self.spaces = [(space, dict(space)) for space in spaces]
        self.classes = [
            (vars(kind), dict(vars(kind))) for kind in classes if kind.__module__.startswith("pbs")
        ]
        lists: list[list[Any]] = [sys.path, sys.argv, sys.meta_path]
        self.lists = [(items, list(items)) for items in lists]
        self.library = tuple(folder + "/" for folder in sys.path)
        self.modules = dict(sys.modules)
        self.environ = dict(os.environ)
        self.encoded_environ = dict(vars(os.environ)["_data"])
        self.folder = os.getcwd()
        self.handlers = [_get_handler(number) for number in _SIGNALS]
        self.facts = _process_facts()
        gc.freeze()

    def _forget_site_modules(self) -> None:
        """The system's libraries stay loaded, which is most of what makes a worker warm."""
        for name in sys.modules.keys() - self.modules.keys():
            file = getattr(sys.modules[name], "__file__", None)
            if file and not file.startswith(self.library):
                del sys.modules[name]
            elif file or name in sys.builtin_module_names:
                self.modules[name] = sys.modules[name]
                gc.freeze()
        sys.modules.update(self.modules)
        sys.path_importer_cache.clear()

    def _restore_process(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in zip(_SIGNALS, self.handlers, strict=True):
            if _get_handler(number) != handler:
                sys.modules["_signal"].signal(number, handler)
        if vars(os.environ)["_data"] != self.encoded_environ:
            os.environ.clear()
            os.environ.update(self.environ)
            sys.modules["time"].tzset()
        if "socket" in sys.modules:
            sys.modules["socket"].setdefaulttimeout(None)
        os.chdir(self.folder)
        os.umask(0o022)

    def restore_names(self) -> None:
        for space, saved in self.spaces:
            if space != saved:
                space.update(saved)
                for name in space.keys() - saved.keys():
                    if sys.modules.get(f"{saved['__name__']}.{name}") is not space[name]:
                        del space[name]

    def restore(self) -> bool:
        """False if something is left that only a new process would lack."""
        self.restore_names()
        for items, before in self.lists:
            items[:] = before
        if sys.modules != self.modules:
            self._forget_site_modules()
        self._restore_process()
        return (
            all(space == saved for space, saved in self.classes)
            and not _logging_is_set_up()
            and _process_facts() == self.facts
        )
