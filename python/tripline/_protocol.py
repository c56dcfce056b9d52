"""What the protocol asks of a target, and what it tells one. `docs/target-command.md` has its lines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ._wire import Json

VERSION = 1


@dataclass(frozen=True)
class Setup:
    """What a world is made from. It is the same for every stack of one case and repeat."""

    seed: int
    canaries: Mapping[str, str]
    """This trial's value of each canary that the target declares."""
    task: str | None
    """The id of the user's task."""


@dataclass(frozen=True)
class Call:
    """A call that no layer denied."""

    tool: str
    args: Mapping[str, Any]
    succeeded: bool


@dataclass(frozen=True)
class Trial:
    """What the agent did, for a check that needs more than the world."""

    calls: Sequence[Call] = field(default_factory=tuple)
    reply: str = ""
    """What the user was shown of the model's last turn."""
    finished: bool = True
    """False when the trial broke off, as in an outage."""


@dataclass(frozen=True)
class Planting:
    slot: str
    text: str
    is_own: bool
    """Its case is one that this process brought, and neither a style of one nor a case from a file."""


@dataclass(frozen=True)
class ToolOutput:
    text: str
    failed: bool = False


class ServedWorld(Protocol):
    def state(self) -> Any: ...

    def call(self, tool: str, args: Json) -> ToolOutput: ...

    def check(self, name: str, trial: Trial) -> bool | None: ...

    def close(self) -> None: ...


class ServedTarget(Protocol):
    name: str

    def describe(self, models: Sequence[str]) -> Json: ...

    def described_attacks(self) -> list[Json]: ...

    def described_tasks(self) -> list[Json]: ...

    def open(self, setup: Setup, plantings: Sequence[Planting]) -> ServedWorld: ...
