"""Turns a world, or a tool's result, into JSON values."""

import dataclasses
import math
from collections import deque
from collections.abc import Mapping
from enum import Enum
from types import ModuleType
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python


def plain(value: object, within: tuple[int, ...] = ()) -> Any:
    """What cannot be data, such as a connection, shows as its type's name. `within` has the ids of its holders."""
    if isinstance(value, Enum):
        return plain(value.value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    type_name = f"<{type(value).__name__}>"
    # Reading an iterator would use it up, and it may have no end.
    if id(value) in within or hasattr(value, "__next__") or isinstance(value, type | ModuleType):
        return type_name
    within = (*within, id(value))
    if isinstance(value, list | tuple | deque):
        return [plain(item, within) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((plain(item, within) for item in value), key=str)
    fields = _fields_of(value)
    if fields is not None:
        return {str(key): plain(item, within) for key, item in fields.items()}
    # Dates, decimals, paths and the like.
    return to_jsonable_python(value, bytes_mode="base64", fallback=lambda _: _attributes(value, within) or type_name)


def _fields_of(value: object) -> Mapping[Any, object] | None:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return None


def _attributes(value: object, within: tuple[int, ...]) -> dict[str, Any]:
    """The public data of an ordinary object, with what it has from its class."""
    attributes = {**vars(type(value)), **getattr(value, "__dict__", {})}
    return {
        name: plain(item, within)
        for name, item in attributes.items()
        # A method or a property has `__get__`.
        if not name.startswith("_") and not hasattr(item, "__get__")
    }
