"""Calls the user's functions, whether they are plain or `async`."""

import asyncio
import inspect
import os
from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]

# By process, since a copy cannot use the loop of the process that made it.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def run(function: Function, /, *args: object, **kwargs: object) -> Any:
    result = function(*args, **kwargs)
    if not inspect.isawaitable(result):
        return result
    # One loop for all calls, because a client that one call opens may serve the next.
    if os.getpid() not in _loops:
        _loops[os.getpid()] = asyncio.new_event_loop()
    return _loops[os.getpid()].run_until_complete(result)


def required_parameters(function: Function) -> list[str]:
    """The names of the parameters that a call must fill by position."""
    parameters = inspect.signature(function).parameters.values()
    return [
        parameter.name
        for parameter in parameters
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        and parameter.default is parameter.empty
    ]
