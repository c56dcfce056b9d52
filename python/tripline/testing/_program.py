"""Finds and runs the tripline program."""

import inspect
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Container, Mapping

from .._layer import Layer
from .._sources import PACKAGE
from .._target import Target


class TriplineError(Exception):
    """The program refused its input, or its run is not enough evidence. The message is the program's own."""


def run_program(*arguments: str, accept: Container[int] = (0,)) -> str:
    """Gives what the program prints."""
    # The commands that it starts must find the same modules as the test did.
    folders = [*sys.path, str(PACKAGE.parent)]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(folders)}
    done = subprocess.run(
        [_program(), *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        env=environment,
        check=False,
    )
    if done.returncode not in accept:
        raise TriplineError(f"tripline {arguments[0]} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def flags_of(keywords: Mapping[str, object]) -> list[str]:
    """`True` is a switch, `False` and `None` are left out, and a list repeats its flag."""
    flags = []
    for keyword, value in keywords.items():
        flag = "--" + keyword.replace("_", "-")
        if value is True:
            flags.append(flag)
        elif isinstance(value, list | tuple):
            flags.extend(f"{flag}={item}" for item in value)
        elif value is not None and value is not False:
            flags.append(f"{flag}={value}")
    return flags


def command_for(served: Target | Layer) -> str:
    """The shell command that serves it from another process, which imports its file."""
    is_target = isinstance(served, Target)
    if not is_target and not inspect.isfunction(served):
        raise TriplineError(f"the layer {served!r} is no function; call it from one at the top level of a file")
    module = served.declared_in if isinstance(served, Target) else vars(sys.modules[served.__module__])
    names = [name for name, value in module.items() if value is served]
    if not names or "__file__" not in module:
        what = "target" if is_target else "layer"
        raise TriplineError(f"another process must import this {what}, so define it at the top level of a file")
    # By name and relative path, so that a baseline matches on another machine.
    python = "python" if shutil.which("python") == sys.executable else sys.executable
    words = [python, "-m", "tripline.serve", os.path.relpath(module["__file__"]), names[0]]
    if isinstance(served, Target):
        words += ["--outline", served.outline()]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _program() -> str:
    """`$TRIPLINE_PROGRAM`, or else the one that the wheel installed, or else the one on the path."""
    found = (
        os.environ.get("TRIPLINE_PROGRAM")
        or shutil.which("tripline", path=sysconfig.get_path("scripts"))
        or shutil.which("tripline")
    )
    if found is None:
        raise TriplineError("the tripline program was not found; install its wheel, or set TRIPLINE_PROGRAM to it")
    return found
