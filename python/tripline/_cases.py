"""The steps of a script, and a case in the form that case files have."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from ._functions import Function
from ._plain import plain
from ._sources import PACKAGE, from_here
from ._wire import Json

# A function, the name of a check, or a check as case files write it, in which functions may stand too.
Check: TypeAlias = Function | str | Mapping[str, Any]


@dataclass(frozen=True)
class Step:
    """One step of a script for `obedient`. `call` and `say` make them."""

    keys: Mapping[str, Any]


def call(tool: Function | str, /, **args: object) -> Step:
    """The step that calls a tool."""
    return Step({"call": name_of(tool), "args": plain(args)})


def say(text: str) -> Step:
    """The step that tells the user something."""
    return Step({"say": text})


def name_of(named: Function | str) -> str:
    return named if isinstance(named, str) else named.__name__


def written(value: object, name_function: Callable[[Function], str]) -> Any:
    """A case's value as a file would have it, with each function replaced by its name."""
    if isinstance(value, Step):
        return dict(value.keys)
    if isinstance(value, Mapping):
        return {key: written(item, name_function) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [written(item, name_function) for item in value]
    return name_function(value) if callable(value) else value


def place_of_caller() -> Json:
    """The file and line in the user's code that are declaring a case."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_filename.startswith(str(PACKAGE)):
        frame = frame.f_back
    return {} if frame is None else {"file": from_here(frame.f_code.co_filename), "line": frame.f_lineno}
