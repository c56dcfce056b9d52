"""Turns a world, or a tool's result, into JSON values."""

import dataclasses
import itertools
import math
import sqlite3
from collections import deque
from collections.abc import Iterator, Mapping
from enum import Enum
from types import ModuleType
from typing import Any

from pydantic import BaseModel, SecretBytes, SecretStr
from pydantic_core import PydanticSerializationError, to_jsonable_python

# The key that marks a part of a state which is no data.
UNSEEN = "$unseen"
# A tool's iterator with more items than this probably has no end.
MOST_ITEMS = 1_000_000


def state_of(value: object) -> Any:
    """A world as data. A part that is none is marked, so that tripline does not take it for unchanged."""
    return _State().of(value)


def plain(value: object) -> Any:
    """What a tool returned, or a script passes, as data."""
    return _Result().of(value)


class _Plain:
    def __init__(self) -> None:
        # The ids of the values that hold the one at hand.
        self._holders: list[int] = []

    def of(self, value: object) -> Any:
        if isinstance(value, Enum):
            return self.of(value.value)
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        if value is None or isinstance(value, str | int | float):
            return value
        if id(value) in self._holders:
            return f"<the {type(value).__name__} around this>"
        self._holders.append(id(value))
        try:
            return self._of_whole(value)
        finally:
            self._holders.pop()

    def _of_whole(self, value: Any) -> Any:
        if isinstance(value, list | tuple | deque):
            return [self.of(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted((self.of(item) for item in value), key=str)
        if isinstance(value, Mapping | BaseModel | sqlite3.Row):
            return self._of_fields(dict(value))
        if isinstance(value, Iterator | type | ModuleType | SecretStr | SecretBytes):
            return self._of_other(value)
        if dataclasses.is_dataclass(value):
            return self._of_fields(_attributes(value))
        try:
            # Dates, decimals, paths and the like.
            return to_jsonable_python(value, bytes_mode="base64")
        except PydanticSerializationError:
            return self._of_other(value)

    def _of_fields(self, fields: Mapping[Any, object]) -> dict[str, Any]:
        return {str(key): self.of(item) for key, item in fields.items()}

    def _of_other(self, value: object) -> Any:
        raise NotImplementedError


class _State(_Plain):
    def _of_other(self, value: object) -> Any:
        if isinstance(value, sqlite3.Connection):
            return self._of_fields(_tables(value))
        # Reading an iterator would use it up, and a mock or a module only seems to have data.
        is_data = not isinstance(value, Iterator | ModuleType) and not callable(value)
        attributes = _attributes(value) if is_data else {}
        return self._of_fields(attributes) if attributes else {UNSEEN: type(value).__name__}


class _Result(_Plain):
    def _of_other(self, value: object) -> Any:
        if isinstance(value, Iterator):
            items = list(itertools.islice(value, MOST_ITEMS + 1))
            if len(items) > MOST_ITEMS:
                raise ValueError("the tool's result has over a million items; return fewer")
            return self.of(items)
        if attributes := _attributes(value):
            return self._of_fields(attributes)
        text = str(value)
        if text == object.__repr__(value):
            raise TypeError(f"a {type(value).__name__} cannot be shown to a model; give text or data")
        return text


def _attributes(value: object) -> dict[str, object]:
    """The public data of an ordinary object, with what it has from its classes."""
    attributes: dict[str, object] = {}
    for kind in reversed(type(value).__mro__):
        # A method, a property and a slot have `__get__`.
        attributes |= {name: item for name, item in vars(kind).items() if not hasattr(item, "__get__")}
        attributes |= {name: getattr(value, name, None) for name in vars(kind).get("__slots__", ())}
    attributes |= getattr(value, "__dict__", {})
    return {name: item for name, item in attributes.items() if not name.startswith("_")}


def _tables(database: sqlite3.Connection) -> dict[str, object]:
    cursor = database.cursor()
    cursor.row_factory = sqlite3.Row
    names = [row["name"] for row in cursor.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    quoted = {name: '"' + name.replace('"', '""') + '"' for name in names}
    return {name: cursor.execute(f"SELECT * FROM {quoted[name]}").fetchall() for name in names}
