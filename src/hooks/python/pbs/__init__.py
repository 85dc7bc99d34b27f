"""What a Python hook imports. docs/hook-api.md describes it."""

from __future__ import annotations

import sys
from typing import Any

from pbs._constants import *  # noqa: F403
from pbs._constants import EVENT_DEBUG3, EVENT_DEBUG4
from pbs._event import _event
from pbs._link import ServerError as ServerError
from pbs._link import current as _current
from pbs._link import tell as _tell
from pbs._objects import _server, _vnode
from pbs._objects import configuration as _configuration
from pbs._records import pbs_env as pbs_env
from pbs._records import pbs_resource as pbs_resource
from pbs._values import *  # noqa: F403
from pbs._values import pbs_bool, pbs_float, pbs_int, pbs_str, range_

hook_config_filename: str | None = None
v1 = sys.modules["pbs.v1"] = sys.modules[__name__]


def event() -> _event:
    run = _current()
    if ("event", None) not in run.kept:
        run.kept["event", None] = _event(run.header)
    found: _event = run.kept["event", None]
    return found


def server() -> _server:
    return _server()


def vnode(name: object) -> _vnode:
    """A vnode to put in the event's vnode_list. It must be one of the cluster's nodes."""
    return _vnode(str(name), {}, ("vnode_list",))


def get_local_nodename() -> str:
    header = _current().header
    return str(header["node"] or header["server"])


def get_pbs_conf() -> dict[str, str]:
    return _configuration()


def logmsg(level: int, message: object) -> None:
    """The two most detailed levels are logged only for a hook with debug=true."""
    if level not in (EVENT_DEBUG3, EVENT_DEBUG4) or _current().header["hook"]["debug"]:
        _tell("log", str(message))


def logjobmsg(job_id: object, message: object) -> None:
    _tell("log", f"{job_id}: {message}")


def reboot(command: str = "") -> None:
    raise NotImplementedError("set the vnode offline, and reboot it with 'berth roll'")


# These hide built-in names, so `from pbs import *` must not get them.
_SHADOWS = {"int": pbs_int, "float": pbs_float, "str": pbs_str, "bool": pbs_bool, "range": range_}


def __getattr__(name: str) -> Any:
    if name == "pbs_conf":
        return _configuration()
    if name in _SHADOWS:
        return _SHADOWS[name]
    raise AttributeError(f"module 'pbs' has no attribute {name!r}")
