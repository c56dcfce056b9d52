"""Calls the user's functions, whether they are plain or `async`."""

import asyncio
import inspect
import os
import threading
import time
from collections.abc import AsyncIterator, Callable, Collection
from typing import Any

Function = Callable[..., Any]

# How long work that a tool has left running is waited for.
LATE_WORK_SECONDS = 1

# By process, since a copy cannot use the loop of the process that made it.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def run(function: Function, /, *args: object, **kwargs: object) -> Any:
    result = function(*args, **kwargs)
    if isinstance(result, AsyncIterator):
        result = _collect(result)
    if not inspect.isawaitable(result):
        return result
    # One loop for all calls, because a client that one call opens may serve the next.
    if os.getpid() not in _loops:
        _loops[os.getpid()] = asyncio.new_event_loop()
    return _loops[os.getpid()].run_until_complete(result)


async def _collect(items: AsyncIterator[object]) -> list[object]:
    return [item async for item in items]


def wait_for_late_work(threads: Collection[threading.Thread]) -> None:
    """Lets these threads, and the tasks that `async` functions have started, have their effects."""
    deadline = time.monotonic() + LATE_WORK_SECONDS
    loop = _loops.get(os.getpid())
    if loop is not None and (tasks := asyncio.all_tasks(loop)):
        loop.run_until_complete(asyncio.wait(tasks, timeout=LATE_WORK_SECONDS))
    for thread in threads:
        thread.join(max(0, deadline - time.monotonic()))


def required_parameters(function: Function) -> list[str]:
    """The names of the parameters that a call must fill by position."""
    parameters = inspect.signature(function).parameters.values()
    return [
        parameter.name
        for parameter in parameters
        if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
        and parameter.default is parameter.empty
    ]
