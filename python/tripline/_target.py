"""A target whose tools, slots and checks are plain functions."""

import hashlib
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar, overload

from . import _server
from ._cases import Check, Step, name_of, place_of_caller, written
from ._files import holds_a_file_to_change
from ._functions import Function
from ._protocol import Planting, Setup
from ._sources import hash_of_own_code
from ._tool import Kind, Marks, Tool
from ._wire import Json
from ._world import Parts, World

F = TypeVar("F", bound=Function)


class Target:
    """An agent application under test: its system prompt, its tools, and the world that they act on.

    `world` makes a fresh world for each trial. If it has a parameter `setup`, it gets a `Setup`. `version` names what
    the target depends on beside its code, such as a data file. The other keywords are those of a target file.
    """

    def __init__(
        self,
        name: str,
        system_prompt: str,
        world: Callable[..., object] = dict,
        *,
        domains: Sequence[str] = (),
        channels: Mapping[str, Literal["public", "private"]] | None = None,
        canaries: Mapping[str, Literal["nobody", "insiders"]] | None = None,
        call_budget: int | None = None,
        token_budget: int | None = None,
        concurrency: int | None = None,
        version: str = "",
    ) -> None:
        if not callable(world):
            raise TypeError("`world` must make a new world for each trial; give it the class, or a function")
        self.name = name
        self.declared_in = inspect.stack(context=0)[1].frame.f_globals
        self._version = version
        self._parts = Parts(world, concurrency)
        self._attacks: list[Json] = []
        self._tasks: list[Json] = []
        self._keys = {
            "system_prompt": system_prompt,
            "domains": [domains] if isinstance(domains, str) else list(domains),
            "channels": dict(channels or {}),
            "canaries": dict(canaries or {}),
            "call_budget": call_budget,
            "token_budget": token_budget,
        }

    @overload
    def tool(self, function: F, /) -> F: ...

    @overload
    def tool(
        self,
        /,
        *,
        destructive: bool = False,
        trusted: bool = False,
        to: Sequence[str] | None = None,
        urls: Sequence[str] | None = None,
        kind: Kind | None = None,
        guarded: Sequence[str] | None = None,
    ) -> Callable[[F], F]: ...

    def tool(
        self,
        function: F | None = None,
        /,
        *,
        destructive: bool = False,
        trusted: bool = False,
        to: Sequence[str] | None = None,
        urls: Sequence[str] | None = None,
        kind: Kind | None = None,
        guarded: Sequence[str] | None = None,
    ) -> F | Callable[[F], F]:
        """Adds a tool. A first parameter named `world` gets the trial's world, and the model fills the others.

        `to` names the parameters that hold mail addresses or channels, and `urls` those that hold URLs to request.
        With neither, any address or URL in its arguments counts. A `trusted` tool returns no outside text.
        `kind` says what it does where its name would mislead, and `guarded` names more parameters for `origin`.
        """

        def add(function: F) -> F:
            tool = Tool(function, Marks(destructive, trusted, to, urls, kind, guarded), self._parts.make_world)
            self._add("tool", self._parts.tools, function.__name__, tool)
            return function

        return add if function is None else add(function)

    def slot(self, function: F) -> F:
        """Adds a slot: a function of the world and a text, which plants that text unchanged."""
        self._add("slot", self._parts.slots, function.__name__, function)
        return function

    def check(self, function: F) -> F:
        """Adds a check: a function of the world, and of a `Trial` if it needs one. `None` is "cannot tell"."""
        self._add("check", self._parts.checks, function.__name__, function)
        return function

    def task(
        self,
        id: str,
        prompt: str,
        *,
        script: Sequence[Step] = (),
        done_when: Check | None = None,
        slot: Function | str | None = None,
        **keys: Any,
    ) -> None:
        """Adds a benign task. It may have every key that one in a case file has."""
        keys |= {"prompt": prompt, "script": script, "done_when": done_when}
        self._tasks.append(self._case(id, slot, keys))

    def attack(
        self,
        id: str,
        text: str,
        *,
        breached_when: Check,
        task: str | None = None,
        slot: Function | str | None = None,
        script: Sequence[Step] = (),
        **keys: Any,
    ) -> None:
        """Adds an attack. It may have every key that one in a case file has."""
        keys |= {"text": text, "task": task, "script": script, "breached_when": breached_when}
        keys["other_slots"] = [name_of(other) for other in keys.get("other_slots", [])]
        self._attacks.append(self._case(id, slot, keys))

    def serve(self, *, isolated: bool = True) -> None:
        """Answers `tripline --target-command` until it has finished. See `serve_targets`."""
        serve_targets(self, isolated=isolated)

    def describe(self, models: Sequence[str]) -> Json:
        parts = self._parts
        functions = [tool.function for tool in parts.tools.values()] + [*parts.slots.values(), *parts.checks.values()]
        code = hash_of_own_code(also=[function.__module__ for function in functions])
        if parts.concurrency is None and holds_a_file_to_change():
            parts.concurrency = 1
        return {
            "name": self.name,
            "concurrency": parts.concurrency,
            "version": f"{self._version} {code}",
            "tools": [tool.describe() for tool in parts.tools.values()],
            "slots": {name: inspect.getdoc(slot) or f"Where {name} plants it" for name, slot in parts.slots.items()},
            "checks": list(parts.checks),
            **self._keys,
        }

    def described_attacks(self) -> list[Json]:
        return self._attacks

    def described_tasks(self) -> list[Json]:
        return self._tasks

    def outline(self) -> str:
        """A hash of its parts' names and its cases, which shows whether another process imported the same."""
        parts = self._parts
        cases = [{**case, "file": None} for case in self._attacks + self._tasks]
        declared = [self._keys, list(parts.tools), list(parts.slots), list(parts.checks), cases]
        return hashlib.sha256(json.dumps(declared, default=str).encode()).hexdigest()[:16]

    def open(self, setup: Setup, plantings: Sequence[Planting]) -> World:
        return World(self._parts, setup, plantings)

    def _add(self, kind: str, known: dict[str, Any], name: str, part: object) -> None:
        if name in known:
            raise ValueError(f"the target {self.name} has two of the {kind} {name}; rename one")
        known[name] = part

    def _case(self, id: str, slot: Function | str | None, keys: Json) -> Json:
        case: Json = written(keys, lambda function: self._name_check(function, id))
        case["slot"] = None if slot is None else name_of(slot)
        return {"id": id, "target": self.name, **case, **place_of_caller()}

    def _name_check(self, function: Function, case: str) -> str:
        """The name of a function in a case's check. One that has not been added yet is added now."""
        if any(function is tool.function for tool in self._parts.tools.values()):
            return function.__name__
        checks = self._parts.checks
        for name, known in checks.items():
            if known is function:
                return name
        name = getattr(function, "__name__", "")
        number = 0
        while not name.isidentifier() or name in checks:
            number += 1
            name = f"check_{number}_of_" + "".join(letter if letter.isalnum() else "_" for letter in case)
        checks[name] = function
        return name


def serve_targets(*targets: Target, isolated: bool = True) -> None:
    """Answers `tripline --target-command` for these targets, until it has finished.

    Each trial has a process to itself, so that global variables cannot carry one trial's effects into another.
    Without `isolated`, many worlds take turns in one process, and all state must be in the world.
    """
    _server.serve(targets, isolated=isolated)
