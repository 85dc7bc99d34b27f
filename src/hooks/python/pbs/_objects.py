"""Jobs, queues, vnodes, reservations and the server."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

from pbs import _constants as c
from pbs import _values as v
from pbs._link import ask, change, current
from pbs._records import Path, Record, constant, inside, pbs_env, watch_variables

_JOB_STATES = {
    "t": c.JOB_STATE_TRANSIT,
    "q": c.JOB_STATE_QUEUED,
    "h": c.JOB_STATE_HELD,
    "w": c.JOB_STATE_WAITING,
    "r": c.JOB_STATE_RUNNING,
    "e": c.JOB_STATE_EXITING,
    "x": c.JOB_STATE_EXPIRED,
    "b": c.JOB_STATE_BEGUN,
    "f": c.JOB_STATE_FINISHED,
    "s": c.JOB_STATE_SUSPEND,
    "u": c.JOB_STATE_SUSPEND_USERACTIVE,
}
_NODE_STATES = {
    "offline": c.ND_OFFLINE,
    "down": c.ND_DOWN,
    "job-busy": c.ND_JOBBUSY,
    "job-exclusive": c.ND_JOB_EXCLUSIVE,
    "resv-exclusive": c.ND_RESV_EXCLUSIVE,
    "maintenance": c.ND_STATE_MAINTENANCE,
}
_RESV_STATES = {
    "resv_confirmed": c.RESV_STATE_CONFIRMED,
    "resv_running": c.RESV_STATE_RUNNING,
    "resv_being_deleted": c.RESV_STATE_BEING_DELETED,
    "resv_degraded": c.RESV_STATE_DEGRADED,
}
_LIMIT_LISTS = (
    "resources_available",
    "resources_assigned",
    "resources_default",
    "resources_max",
    "resources_min",
    "default_chunk",
)
_ACLS = dict.fromkeys(["acl_users", "acl_groups", "acl_hosts"], v.acl)


def _texts(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), v.pbs_str)


def _numbers(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), v.pbs_int)


def _node_state(state: object) -> int:
    if isinstance(state, int):
        return state
    return sum(_NODE_STATES.get(word, 0) for word in str(state).split(","))


class _queue(Record):
    _known = {
        **_texts("name comment"),
        **_numbers("Priority total_jobs"),
        **_ACLS,
        "queue_type": constant({"execution": c.QTYPE_EXECUTION, "route": c.QTYPE_ROUTE}),
        "route_destinations": v.route_destinations,
        "state_count": v.state_count,
        "enabled": v.pbs_bool,
        "started": v.pbs_bool,
    }
    _lists = _LIMIT_LISTS

    def __init__(self, name: object, raw: dict[str, Any] | None = None) -> None:
        text = str(name)
        super().__init__(raw or (lambda: ask("queues", text).get(text, {})), None)
        vars(self)["name"] = v.pbs_str(text)

    def __str__(self) -> str:
        return str(self.name)

    def job(self, job_id: str) -> _job | None:
        job = _server().job(job_id)
        return job if job and str(job.queue) == self.name else None

    def jobs(self) -> Iterator[_job]:
        return _server().jobs(qname=self.name)


_JOB_SETTINGS: dict[str, Any] = {
    **_texts("Account_Name project comment Output_Path Error_Path qos wckey reservation workdir"),
    **_texts("partition"),
    **_numbers("Execution_Time umask max_run_subjobs nice"),
    **dict.fromkeys(["stagein", "stageout"], v.staging_list),
    **_texts("Remove_Files tolerate_node_failures"),
    "release_nodes_on_stageout": v.pbs_bool,
    "queue": _queue,
    "Job_Name": v.name,
    "Hold_Types": v.hold_types,
    "Join_Path": v.join_path,
    "Keep_Files": v.keep_files,
    "Mail_Points": v.mail_points,
    "Mail_Users": v.email_list,
    "Checkpoint": v.checkpoint,
    "Priority": v.priority,
    "Rerunable": v.pbs_bool,
    "Shell_Path_List": v.path_list,
    "depend": v.depend,
    "group_list": v.group_list,
    "sandbox": v.sandbox,
}


class _job(Record):
    _known = {
        **_JOB_SETTINGS,
        **_texts("Job_Owner euser egroup server Submit_arguments Submit_Host array_id dialect"),
        **_numbers("ctime mtime qtime etime stime obittime run_count Exit_status substate"),
        **_numbers("session_id array_index"),
        "interactive": v.pbs_bool,
        "id": str,
        "job_state": constant(_JOB_STATES),
        "exec_host": v.exec_host,
        "exec_vnode": v.exec_vnode,
        "schedselect": v.select,
        "array": v.pbs_bool,
        "array_indices_submitted": v.range_,
    }
    _lists = ("Resource_List", "resources_used")
    _writable = frozenset([*_JOB_SETTINGS, *_lists, "Variable_List"])
    _aliases = {"account": "Account_Name", "exec_host2": "exec_host", "run_version": "run_count"}

    def __init__(self, raw: dict[str, Any], path: Path, own: bool = False) -> None:
        super().__init__(raw, path)
        vars(self)["_own"] = own

    def _read(self, name: str) -> Any:
        if name == "Variable_List":
            raw = ask("variables", None if self._own else self.id)
            return watch_variables(raw, inside(self._path, name))
        if name == "queue" and "queue" not in self._raw and self.id == "":
            return ""
        if name == "schedselect" and self.id:
            return self.Resource_List["select"]
        return super()._read(name)

    def __getattr__(self, name: str) -> Any:
        alias = self._aliases.get(name)
        return getattr(self, alias) if alias else super().__getattr__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "Variable_List":
            self._check_writable(name)
            replacement = pbs_env(value or {})
            self.Variable_List.clear()
            self.Variable_List.update(replacement)
        elif name in ("queue", "partition"):
            super().__setattr__("queue", value)
            vars(self)["partition"] = value and v.pbs_str(value)
        elif name == "interactive":
            if bool(value) != bool(self.interactive):
                raise c.BadAttributeValueError(
                    "interactive cannot be changed, since such a job has no script: reject the job"
                )
        else:
            super().__setattr__(self._aliases.get(name, name), value)

    def __str__(self) -> str:
        return str(self.id)

    def _request(self, action: str) -> None:
        if not current().header["node"]:
            raise NotImplementedError(f"only a hook on a node can {action} a job")
        if not self._path:
            raise NotImplementedError(f"this job is read-only here, so no hook can {action} it")
        change((*self._path, action), True)

    def rerun(self) -> None:
        self._request("rerun")

    def delete(self) -> None:
        self._request("delete")

    def in_ms_mom(self) -> bool:
        return bool(self._raw.get("primary"))

    def is_checkpointed(self) -> bool:
        return bool(self._raw.get("checkpointed"))

    def _file(self, stream: str, joined_away: str, other: str) -> str | None:
        path = self._raw.get(other if self._raw.get("Join_Path") == joined_away else stream)
        return str(path).partition(":")[2] if path and self.in_ms_mom() else None

    def stdout_file(self) -> str | None:
        return self._file("Output_Path", "eo", "Error_Path")

    def stderr_file(self) -> str | None:
        return self._file("Error_Path", "oe", "Output_Path")

    def release_nodes(self, keep_select: object = None) -> _job:
        raise NotImplementedError("a hook cannot give up nodes: run pbs_release_nodes")


class _vnode(Record):
    _known = {
        **_texts("name comment Mom jobs queues"),
        **_numbers("pcpus Priority last_state_change_time"),
        "state": _node_state,
        "ntype": constant({"pbs": c.ND_PBS}),
        "sharing": constant({"default_shared": c.ND_DEFAULT_SHARED}),
        "queue": _queue,
    }
    _lists = ("resources_available", "resources_assigned")
    _writable = frozenset(["state", "comment", "Priority", "resources_available"])

    def __init__(self, name: str, raw: dict[str, Any], path: Path) -> None:
        super().__init__(raw, inside(path, name))
        vars(self)["name"] = v.pbs_str(name)

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if name == "state":
            offline = (self.state or 0) & (c.ND_OFFLINE | c.ND_DOWN)
            change(self._check_writable(name), "offline" if offline else "free")

    def __str__(self) -> str:
        return str(self.name)

    def extract_state_strs(self) -> list[str]:
        words = [word for word, bit in _NODE_STATES.items() if (self.state or 0) & bit] or ["free"]
        names = (word.upper().replace("JOB-BUSY", "JOBBUSY").replace("-", "_") for word in words)
        return [f"ND_STATE_{name}" for name in names]

    def extract_state_ints(self) -> list[int]:
        return [getattr(c, name) for name in self.extract_state_strs()]


_RESV_SETTINGS: dict[str, Any] = {
    **_texts("Reserve_Name reserve_rrule reserve_timezone comment"),
    **_numbers("reserve_start reserve_end"),
    **dict.fromkeys(["reserve_duration", "delete_idle_time"], v.duration),
    **dict.fromkeys(["Authorized_Users", "Authorized_Groups", "Authorized_Hosts"], v.acl),
}


class _resv(Record):
    _known = {
        **_RESV_SETTINGS,
        **_texts("resvid Reserve_Owner"),
        **_numbers("ctime mtime"),
        "reserve_state": constant(_RESV_STATES),
        "resv_nodes": v.exec_vnode,
        "maintenance": bool,
        "queue": _queue,
    }
    _lists = ("Resource_List",)
    _writable = frozenset([*_RESV_SETTINGS, *_lists])

    def __str__(self) -> str:
        return str(self.resvid or "")


class _server(Record):
    """Read-only. Nothing is asked of the server until the hook reads it."""

    _known = {
        **_texts("name server_host comment"),
        **_numbers("total_jobs"),
        **_ACLS,
        "managers": v.acl,
        "operators": v.acl,
        "default_queue": _queue,
        "scheduling": v.pbs_bool,
        "pbs_version": v.version,
        "state_count": v.state_count,
        "job_history_duration": v.duration,
        "server_state": constant({"active": c.SV_STATE_ACTIVE, "terminating": c.SV_STATE_SHUTIMM}),
    }
    _lists = _LIMIT_LISTS

    def __init__(self) -> None:
        super().__init__(partial(ask, "server"), None)
        vars(self)["name"] = v.pbs_str(current().header["server"])

    def __str__(self) -> str:
        return str(self.name)

    def queue(self, name: object) -> _queue | None:
        found = ask("queues", str(name).partition("@")[0])
        return next((_queue(key, raw) for key, raw in found.items()), None)

    def queues(self) -> Iterator[_queue]:
        return (_queue(name, raw) for name, raw in ask("queues").items())

    def _vnodes(self, name: str | None) -> Iterator[_vnode]:
        path = ("vnode_list",) if current().header["event"] in ("runjob", "periodic") else None
        return (_vnode(key, raw, path) for key, raw in ask("vnodes", name).items())

    def vnode(self, name: object) -> _vnode | None:
        return next(self._vnodes(str(name)), None)

    def vnodes(self) -> Iterator[_vnode]:
        return self._vnodes(None)

    def job(self, job_id: object) -> _job | None:
        return next((_job(raw, None) for raw in ask("jobs", str(job_id)).values()), None)

    def jobs(self, qname: str | None = None, username: str | None = None) -> Iterator[_job]:
        return (
            _job(raw, None)
            for raw in ask("jobs").values()
            if qname in (None, raw.get("queue")) and username in (None, raw.get("euser"))
        )

    def resv(self, resv_id: object) -> _resv | None:
        wanted = str(resv_id).partition(".")[0]
        return next((resv for resv in self.resvs() if str(resv.queue) == wanted), None)

    def resvs(self) -> Iterator[_resv]:
        return (_resv(raw, None) for raw in ask("resvs").values())

    def scheduler_restart_cycle(self) -> None:
        """The scheduler has no cycle: it already acts on each change as it happens."""


def configuration() -> dict[str, str]:
    """What OpenPBS keeps in pbs.conf."""
    header, places = current().header, ask("places")
    conf = {
        "PBS_HOME": places["home"],
        "PBS_EXEC": os.path.dirname(places["commands"]),
        "PBS_SERVER": header["server"],
        "PBS_TMPDIR": "/var/tmp",
        "PBS_START_SERVER": "0" if header["node"] else "1",
        "PBS_START_MOM": "1" if header["node"] else "0",
    }
    if header["node"]:
        conf["PBS_MOM_NODE_NAME"] = header["node"]
        conf["PBS_MOM_HOME"] = f"{places['home']}/nodes/{header['node']}"
    return conf
