"""The values of attributes and resources. Each is made from its text, and str() gives that back."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from pbs._constants import BadResourceValueError
from pbs._link import ask, tell

_UNITS = "kmgtp"
_SIZE = re.compile(r"\s*(-?\d+)([kmgtp]?)([bw]?)\s*", re.IGNORECASE)
_DURATION = re.compile(r"\s*(?:(?:(?:(\d+):)?(\d+):)?(\d+):)?(\d+(?:\.\d*)?)\s*")


class BadValue(BadResourceValueError, ValueError):
    """Hooks catch a constructor's failure by either name."""


class pbs_str(str):
    pass


class pbs_int(int):
    pass


class pbs_float(float):
    pass


class pbs_bool(int):
    def __new__(cls, value: object) -> pbs_bool:
        text = str(value).lower()
        if text not in ("true", "t", "y", "yes", "1", "false", "f", "n", "no", "0"):
            raise BadValue(f"{value!r} is neither True nor False")
        return super().__new__(cls, text[0] in "ty1")

    def __repr__(self) -> str:
        return str(bool(self))

    __str__ = __repr__


class priority(int):
    pass


class duration(int):
    """Seconds, from a number or from [[hours:]minutes:]seconds."""

    _text: str

    def __new__(cls, value: object) -> duration:
        match = _DURATION.fullmatch(str(value))
        if not match:
            raise BadValue(f"{value!r} is no duration: give seconds, or HH:MM:SS")
        days, hours, minutes = (int(part or 0) for part in match.groups()[:3])
        seconds = ((days * 24 + hours) * 60 + minutes) * 60 + int(float(match[4]) + 0.5)
        self = super().__new__(cls, seconds)
        self._text = str(value)
        return self

    def __str__(self) -> str:
        return self._text


class size:
    """Bytes, from a number or from text such as 4gb. Sizes compare and add across units."""

    __slots__ = ("_bytes", "_text")

    def __init__(self, value: object) -> None:
        match = _SIZE.fullmatch(str(int(value) if isinstance(value, float) else value))
        if not match:
            raise BadValue(f"{value!r} is no size: give a whole number and a unit, as in 4gb")
        number, prefix, unit = match[1], match[2].lower(), match[3].lower()
        shift = 10 * (_UNITS.index(prefix) + 1) if prefix else 0
        self._bytes: int = int(number) * (8 if unit == "w" else 1) << shift
        self._text: str = number + prefix + (unit or "b")

    def __repr__(self) -> str:
        return self._text

    def __int__(self) -> int:
        return self._bytes

    def __bool__(self) -> bool:
        return self._bytes != 0

    def __hash__(self) -> int:
        return hash(self._bytes)

    def __eq__(self, other: object) -> bool:
        try:
            return self._bytes == size(other)._bytes
        except BadValue:
            return False

    def __lt__(self, other: object) -> bool:
        return self._bytes < size(other)._bytes

    def __le__(self, other: object) -> bool:
        return self._bytes <= size(other)._bytes

    def __gt__(self, other: object) -> bool:
        return self._bytes > size(other)._bytes

    def __ge__(self, other: object) -> bool:
        return self._bytes >= size(other)._bytes

    def __add__(self, other: object) -> size:
        return _size_of(self._bytes + size(other)._bytes)

    def __sub__(self, other: object) -> size:
        return _size_of(self._bytes - size(other)._bytes)

    def __mul__(self, factor: float) -> size:
        return _size_of(int(self._bytes * factor))

    __radd__ = __add__
    __rmul__ = __mul__


def _size_of(count: int) -> size:
    return size(f"{count // 1024}kb" if count % 1024 == 0 else count)


def size_to_kbytes(value: size) -> int:
    return -(-int(value) // 1024)


class _notation(str):
    """Text in one of PBS's notations. Hooks take it apart through repr() as well as str()."""

    _form = r"(?s).*"

    def __init__(self, value: object) -> None:
        if not re.fullmatch(self._form, self):
            raise BadValue(f"{str(self)!r} is no {type(self).__name__}")

    def __repr__(self) -> str:
        return str(self)


class name(_notation):
    """As in OpenPBS it equals no string: a test that never held there must not hold here."""

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, name) and str(self) == other:
            tell("log", f"Job_Name == {other!r} is False, as in OpenPBS: compare str(Job_Name)")
        return isinstance(other, name) and str(self) == str(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__


class select(_notation):
    _form = r"(?s)[^:+].*"

    def increment_chunks(self, by: int | str | Mapping[int, int | str]) -> select:
        """Adds chunks to each group, by a count or a percentage. The first chunk is left out."""
        groups = []
        for index, group in enumerate(self.split("+")):
            head, _, rest = group.partition(":")
            count, rest = (int(head), rest) if head.isdigit() else (1, group)
            more = str(by.get(index, 0) if isinstance(by, Mapping) else by)
            base = count - (index == 0)
            if more.endswith("%"):
                count += math.ceil(base * float(more[:-1]) / 100)
            elif base:
                count += int(more)
            groups.append(f"{count}:{rest}" if rest else str(count))
        return select("+".join(groups))


class place(_notation):
    _form = r"(?:(?:free|pack|v?scatter|excl|exclhost|shared|group=[^:]+)(?::|$))+"


class hold_types(_notation):
    _form = r"n|[uosp]+"


class join_path(_notation):
    _form = r"oe|eo|n"


class keep_files(_notation):
    _form = r"n|[oed]+"


class mail_points(_notation):
    _form = r"n|[abej]+"


def _plain_notation(title: str) -> type[_notation]:
    return type(title, (_notation,), {})


acl = _plain_notation("acl")
args = _plain_notation("args")
checkpoint = _plain_notation("checkpoint")
depend = _plain_notation("depend")
email_list = _plain_notation("email_list")
exec_host = _plain_notation("exec_host")
group_list = _plain_notation("group_list")
job_sort_formula = _plain_notation("job_sort_formula")
license_count = _plain_notation("license_count")
node_group_key = _plain_notation("node_group_key")
path = _plain_notation("path")
path_list = _plain_notation("path_list")
project = _plain_notation("project")
range_ = _plain_notation("range")
route_destinations = _plain_notation("route_destinations")
sandbox = _plain_notation("sandbox")
software = _plain_notation("software")
staging_list = _plain_notation("staging_list")
state_count = _plain_notation("state_count")
user_list = _plain_notation("user_list")
version = _plain_notation("version")

_BUILT_IN: dict[str, Any] = {
    **dict.fromkeys(
        ["ncpus", "nodect", "mpiprocs", "ompthreads", "procs", "nice", "cpupercent"], pbs_int
    ),
    **dict.fromkeys(["mem", "pmem", "vmem", "pvmem", "file"], size),
    **dict.fromkeys(
        ["walltime", "min_walltime", "max_walltime", "soft_walltime", "cput", "pcput"], duration
    ),
    **dict.fromkeys(
        ["nodes", "host", "vnode", "arch", "software", "qos", "preempt_targets"], pbs_str
    ),
    "select": select,
    "place": place,
}
_TYPES: dict[str, Any] = {
    "long": pbs_int,
    "float": pbs_float,
    "size": size,
    "boolean": pbs_bool,
    "duration": duration,
}


def resource_class(resource: str) -> Any:
    """None if the resource is not known to exist."""
    if resource in _BUILT_IN:
        return _BUILT_IN[resource]
    word = ask("type", resource)
    return word and _TYPES.get(word, pbs_str)


def resource_value(resource: str, raw: object) -> Any:
    guess = {int: pbs_int, float: pbs_float}.get(type(raw), pbs_str)
    return None if raw is None else (resource_class(resource) or guess)(raw)


class _chunk_resources(dict[str, Any]):
    def __missing__(self, key: str) -> None:
        return None


class vchunk:
    def __init__(self, text: str) -> None:
        self.vnode_name, *pairs = text.split(":")
        self.chunk_resources = _chunk_resources()
        for pair in pairs:
            key, _, value = pair.partition("=")
            self.chunk_resources[key] = resource_value(key, value)


class exec_vnode(_notation):
    def _chunks(self) -> Iterator[vchunk]:
        return (vchunk(chunk.strip("()")) for chunk in self.split("+") if chunk)

    @property
    def chunks(self) -> list[vchunk]:
        return list(self._chunks())
