"""The event. Its large members are fetched from the worker when the hook first reads them."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

from pbs import _constants as c
from pbs._link import ask, change, current
from pbs._objects import _job, _queue, _resv, _server, _vnode
from pbs._records import Path, at_end, plain, watch_variables

_READ_ONLY = c.JOBOBIT | c.EXECJOB_ATTACH | c.EXECJOB_RESIZE
_OBJECTS = {"resource": c.MGR_OBJ_RSC, "hook": c.MGR_OBJ_HOOK}
_OPERATIONS = {"add": c.BATCH_OP_INCR, "remove": c.BATCH_OP_DECR, "unset": c.BATCH_OP_UNSET}


def _path(name: str, events: int) -> Path:
    return (name,) if getattr(c, current().header["event"].upper()) & events else None


def _argv(raw: list[str]) -> list[str]:
    words = list(raw)

    def report() -> None:
        if words != raw:
            change(("argv",), [plain(str(word)) for word in words])

    at_end(report)
    return words


def _attribute(edit: dict[str, Any]) -> SimpleNamespace:
    name, _, resource = edit["name"].partition(".")
    op = _OPERATIONS.get(edit["op"], c.BATCH_OP_SET)
    return SimpleNamespace(
        name=name, resource=resource or None, value=edit["value"], op=op, flags=0, sisters=[]
    )


def _management(raw: dict[str, Any]) -> SimpleNamespace:
    unsets = raw["edits"] and all(edit["op"] == "unset" for edit in raw["edits"])
    kind = raw["kind"]
    return SimpleNamespace(
        cmd=c.MGR_CMD_UNSET if unsets else getattr(c, f"MGR_CMD_{raw['verb'].upper()}", -1),
        objtype=_OBJECTS.get(kind, getattr(c, f"MGR_OBJ_{kind.upper()}", c.MGR_OBJ_NONE)),
        objname=",".join(raw["names"]),
        attribs=[_attribute(edit) for edit in raw["edits"]],
        reply_code=0,
        reply_auxcode=0,
        reply_text=None,
    )


_MAKERS: dict[str, Callable[[Any], Any]] = {
    "job": lambda raw: _job(raw, _path("job", ~_READ_ONLY), own=True),
    "job_o": lambda raw: _job(raw, None, own=True),
    "src_queue": _queue,
    "job_list": lambda raw: {key: _job(job, ("job_list", key)) for key, job in raw.items()},
    "vnode_list": lambda raw: {
        name: _vnode(name, node, ("vnode_list",)) for name, node in raw.items()
    },
    "vnode": lambda raw: raw and _vnode(raw["name"], raw, None),
    "vnode_o": lambda raw: raw and _vnode(raw["name"], raw, None),
    "resv": lambda raw: _resv(raw, _path("resv", c.RESVSUB | c.MODIFYRESV)),
    "resv_o": lambda raw: _resv(raw, None),
    "progname": str,
    "argv": _argv,
    "env": lambda raw: watch_variables(raw, ("env",)),
    "pid": int,
    "management": _management,
}


class _event:
    type: int
    hook_name: str
    hook_type: str
    requestor: str
    requestor_host: str
    alarm: int
    freq: int
    user: str
    job: _job
    job_o: _job
    job_list: dict[str, _job]
    vnode_list: dict[str, _vnode]
    resv: _resv

    def __init__(self, header: dict[str, Any]) -> None:
        hook = header["hook"]
        vars(self).update(
            type=getattr(c, header["event"].upper()),
            hook_name=hook["name"],
            hook_type="site",
            requestor=header["requestor"],
            requestor_host=header["requestor_host"],
            alarm=hook["alarm"],
            freq=hook["freq"],
            user=hook["user"],
        )

    def _fetch(self, name: str) -> Any:
        header = current().header
        if name in header["parts"]:
            return _MAKERS[name](ask(name))
        if name == "resv_list" and self.type == c.PERIODIC:
            return {str(resv): resv for resv in _server().resvs()}
        if name == "vnode_list_fail" and self.type & (c.EXECJOB_PROLOGUE | c.EXECJOB_LAUNCH):
            return {}
        raise c.EventIncompatibleError(f"a {header['event']} event has no {name}")

    def __getattr__(self, name: str) -> Any:
        vars(self)[name] = value = self._fetch(name)
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in ("progname", "argv", "env"):
            raise c.BadAttributeValueError(f"the event's {name} is read-only")
        old = getattr(self, name)
        if name == "progname":
            vars(self)[name] = str(value)
            change((name,), plain(str(value)))
        elif name == "argv":
            old[:] = value
        elif value is not old:
            old.clear()
            old.update(value)

    def accept(self, ecode: int = 0) -> NoReturn:
        current().verdict.update(accept=True, message=None)
        raise SystemExit(ecode)

    def reject(self, emsg: object = "", ecode: int = 255) -> NoReturn:
        current().verdict.update(accept=False, message=str(emsg).replace("\0", "\\0") or None)
        raise SystemExit(ecode)
