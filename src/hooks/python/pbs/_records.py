"""What jobs, vnodes and the rest share: attributes that read None when unset, lists of resources,
and the rule that each change goes straight into the verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

from pbs._constants import (
    BadAttributeValueError,
    BadResourceValueError,
    UnsetAttributeNameError,
    UnsetResourceNameError,
)
from pbs._link import ask, change, current, tell
from pbs._values import duration, pbs_bool, pbs_int, pbs_str, resource_class, resource_value

# Where an object's changes go in the verdict; None if it is read-only.
Path = tuple[str, ...] | None


def plain(value: object) -> object:
    """A value as the verdict carries it."""
    if isinstance(value, (bool, pbs_bool)):
        return bool(value)
    if value is None or (isinstance(value, (int, float)) and not isinstance(value, duration)):
        return value
    text = str(value)
    if "\0" in text:
        raise BadAttributeValueError("a value cannot hold a NUL character")
    return text


def inside(path: Path, key: str) -> Path:
    return path and (*path, key)


class pbs_resource:
    """Resources by name, as items or as attributes."""

    __slots__ = ("_path", "_raw", "_stored", "_withheld")
    _path: Path
    _raw: dict[str, Any]
    _stored: bool | str  # the job's number, unless it is the event's own
    _withheld: list[str]

    def __init__(self, raw: dict[str, Any], path: Path, owner: dict[str, Any]) -> None:
        object.__setattr__(self, "_raw", dict(raw))
        object.__setattr__(self, "_path", path)
        object.__setattr__(self, "_stored", owner.get("stored", False))
        object.__setattr__(self, "_withheld", owner.get("withheld", []))

    def _stored_values(self) -> dict[str, str | None]:
        """A long value is None here, and is fetched only when it is read."""
        job = None if self._stored is True else str(self._stored)
        return ask("stored", job) if self._stored else {}  # type: ignore[no-any-return]

    def __getitem__(self, name: str) -> Any:
        if name in self._raw:
            return resource_value(name, self._raw[name])
        if name in self._withheld:
            tell("missing", name)
        elif self._stored and resource_class(name) in (None, pbs_str):
            stored = self._stored_values()
            if name in stored:
                whole = name if self._stored is True else f"{self._stored}/{name}"
                return pbs_str(ask("value", whole) if stored[name] is None else stored[name])
        return None

    def __setitem__(self, name: str, value: object) -> None:
        if not self._path:
            raise BadResourceValueError(f"{name} cannot be changed in this event")
        kind = resource_class(name)
        if not kind and not current().header["node"]:
            raise UnsetResourceNameError(f"resource {name!r} is not defined")
        try:
            raw = plain(kind(value) if kind and value is not None else value)
        except (ValueError, TypeError) as error:
            raise BadResourceValueError(f"{name}: {error}") from None
        self._raw[name] = raw
        change((*self._path, name), raw)

    def __delitem__(self, name: str) -> None:
        self[name] = None

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __setattr__(self, name: str, value: object) -> None:
        self[name] = value

    def __contains__(self, name: str) -> bool:
        if name in self._withheld:
            tell("missing", name)
        if name in self._raw:
            return self._raw[name] is not None
        return name in self._stored_values()

    def keys(self) -> list[str]:
        names = {**dict.fromkeys(self._stored_values(), True), **self._raw}
        return [name for name, value in names.items() if value is not None]

    def values(self) -> list[Any]:
        return [self[name] for name in self]

    def items(self) -> list[tuple[str, Any]]:
        return [(name, self[name]) for name in self]

    def get(self, name: str, default: Any = None) -> Any:
        value = self[name]
        return default if value is None else value

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __deepcopy__(self, memo: object) -> dict[str, Any]:
        return dict(self.items())

    def __repr__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.items())


class pbs_env(dict[str, Any]):
    """Variables. One that is unset reads None, and assigning None unsets one."""

    def __missing__(self, name: str) -> None:
        return None

    def __str__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in self.items() if value is not None)


def watch_variables(raw: dict[str, str], path: Path) -> pbs_env:
    """A dict has many ways to change, so it is compared with `raw` when the hook ends."""
    variables = pbs_env(raw)

    def report(path: tuple[str, ...]) -> None:
        for name in {**raw, **variables}:
            value = variables[name]
            if (value is None and name in raw) or (value is not None and value != raw.get(name)):
                change((*path, str(name)), None if value is None else plain(str(value)))

    if path:
        at_end(partial(report, path))
    return variables


def at_end(action: Callable[[], None]) -> None:
    current().kept.setdefault(("at_end", None), []).append(action)


def constant(words: dict[str, int]) -> Callable[[object], int]:
    """Reads an attribute that hooks compare with the module's constants."""
    return lambda word: word if isinstance(word, int) else words.get(str(word).lower(), 0)


class Record:
    """An object's attributes. `_known` names those that it can have, each with its value's type."""

    _known: ClassVar[dict[str, Any]] = {}
    _lists: ClassVar[tuple[str, ...]] = ()
    _writable: ClassVar[frozenset[str]] = frozenset()
    _path: Path
    _source: dict[str, Any] | Callable[[], dict[str, Any]]

    def __init__(self, source: dict[str, Any] | Callable[[], dict[str, Any]], path: Path) -> None:
        vars(self).update(_source=source, _path=path)

    @property
    def _raw(self) -> dict[str, Any]:
        source = self._source
        vars(self)["_source"] = raw = source() if callable(source) else source
        return raw

    @property
    def attributes(self) -> dict[str, None]:
        return dict.fromkeys([*self._known, *self._lists])

    def _read(self, name: str) -> Any:
        raw = self._raw.get(name)
        if name in self._lists or isinstance(raw, dict):
            path = inside(self._path, name) if name in self._writable else None
            is_main = name in ("Resource_List", "resources_available")
            return pbs_resource(raw or {}, path, self._raw if is_main else {})
        if raw is None:
            return None
        guess = pbs_bool if raw in ("True", "False") else pbs_str if raw == str(raw) else pbs_int
        return self._known.get(name, guess)(raw)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        vars(self)[name] = value = self._read(name)
        return value

    def _check_writable(self, name: str) -> tuple[str, ...]:
        if name not in self._known and name not in self._writable:
            raise UnsetAttributeNameError(f"a {type(self).__name__[1:]} has no attribute {name!r}")
        if not self._path or name not in self._writable or name in self._lists:
            raise BadAttributeValueError(f"{name} cannot be changed in this event")
        return (*self._path, name)

    def __setattr__(self, name: str, value: object) -> None:
        path = self._check_writable(name)
        try:
            typed = None if value is None else self._known.get(name, pbs_str)(value)
        except (ValueError, TypeError) as error:
            raise BadAttributeValueError(f"{name}: {error}") from None
        change(path, plain(typed))
        vars(self)[name] = typed
