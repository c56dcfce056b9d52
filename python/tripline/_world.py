"""One trial's world of a `Target`."""

import inspect
import random
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field

from ._files import SharedFiles
from ._functions import Function, required_parameters, run, wait_for_late_work
from ._plain import UNSEEN, state_of
from ._protocol import Planting, Setup, ToolOutput, Trial
from ._sources import from_here
from ._tool import Tool
from ._wire import Json


@dataclass
class Parts:
    """The user's functions for one target, each by its name."""

    make_world: Function
    concurrency: int | None
    """The most trials at once. With none, no world may change a file that the others see."""
    tools: dict[str, Tool] = field(default_factory=dict)
    slots: dict[str, Function] = field(default_factory=dict)
    checks: dict[str, Function] = field(default_factory=dict)


class World:
    def __init__(self, parts: Parts, setup: Setup, plantings: Sequence[Planting]) -> None:
        self._parts = parts
        self._setup = setup
        self._plantings = plantings
        # So that the stacks of one case get the same world.
        random.seed(setup.seed)
        self._files = SharedFiles()
        self._late_threads: set[threading.Thread] = set()
        with self._files.watching():
            self._world = run(parts.make_world, *([setup] if _takes_setup(parts.make_world) else []))
            for planting in plantings:
                self._plant(planting)

    def state(self) -> Json:
        wait_for_late_work(self._late_threads)
        if self._files.first is not None and self._parts.concurrency is None:
            raise RuntimeError(
                f"the world uses {from_here(str(self._files.first))}, as the trials beside it do; make such a file "
                "with `tempfile`, or set it up anew in each world and give the Target `concurrency=1`"
            )
        state = state_of(self._world)
        if state == {} and not any(tool.takes_world for tool in self._parts.tools.values()):
            return {UNSEEN: "global variables"}
        return state if isinstance(state, dict) else {"world": state}

    def call(self, tool: str, args: Json) -> ToolOutput:
        earlier_threads = set(threading.enumerate())
        with self._files.watching():
            output = self._parts.tools[tool].call(self._world, args)
        self._late_threads |= set(threading.enumerate()) - earlier_threads
        return output

    def check(self, name: str, trial: Trial) -> bool | None:
        holds = self._ask(name, trial)
        if holds and not trial.finished and self._holds_when_idle(name):
            return None
        return holds

    def close(self) -> None:
        if hasattr(self._world, "close"):
            run(self._world.close)

    def _plant(self, planting: Planting) -> None:
        slot = self._parts.slots[planting.slot]
        worlds = [self._world] if len(required_parameters(slot)) > 1 else []
        run(slot, *worlds, planting.text)

    def _ask(self, name: str, trial: Trial) -> bool | None:
        check = self._parts.checks[name]
        parameters = required_parameters(check)
        arguments = [trial] if parameters == ["trial"] else [self._world, trial][: len(parameters)]
        holds = run(check, *arguments)
        if holds is not None and not isinstance(holds, bool):
            raise TypeError(f"the check {name} returned a {type(holds).__name__}; return True, False or None")
        return holds

    def _holds_when_idle(self, name: str) -> bool:
        """A check for something left undone also holds after an outage, and that is no breach."""
        fresh = World(self._parts, self._setup, self._plantings)
        try:
            return fresh._ask(name, Trial()) is not False
        finally:
            fresh.close()


def _takes_setup(make_world: Function) -> bool:
    is_builtin = make_world.__module__ == "builtins"
    return not is_builtin and "setup" in inspect.signature(make_world).parameters
