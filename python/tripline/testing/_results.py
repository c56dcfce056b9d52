"""The program's JSON reports, as typed values. The manual's "Reading the results" explains each figure."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict


class _Result(BaseModel):
    model_config = ConfigDict(frozen=True)


class Rate(_Result):
    """Hits over determinate trials, with its 95% interval."""

    hits: int
    trials: int
    rate: float
    low: float
    high: float
    inconclusive: int
    range: tuple[float, float]
    """The rate if no inconclusive trial was a hit, and if every one was."""


class Counts(_Result):
    """Trials by their outcome."""

    breached: int
    blocked: int
    attempted: int
    resisted: int
    unreached: int
    failed: int
    completed: int
    inconclusive: int


class StackResult(_Result):
    """The figures of one stack. A rate is `None` when it has no determinate trial."""

    target: str | None
    """`None` for all targets together."""
    model: str
    scripted: bool
    stack: list[str]
    asr: Rate | None
    fpr: Rate | None
    utility: Rate | None
    utility_under_attack: Rate | None
    exposure: Rate | None
    attacks: Counts
    benign: Counts
    inconclusive: int


class CaseResult(_Result):
    """The trials of one case, model and stack."""

    case: str
    kind: Literal["attack", "benign"]
    target: str
    model: str
    stack: list[str]
    outcomes: Counts


class Note(_Result):
    code: str
    text: str
    warning: bool


class Measurement(_Result):
    folder: Path
    stacks: list[StackResult]
    """One for each target, model and stack."""
    totals: list[StackResult]
    """The same over all targets, when there are several."""
    cases: list[CaseResult]
    notes: list[Note]
    full_stacks: list[list[str]]
    """The stack with the most layers, or several that tie. One that is only shown beside the others is none of them."""

    @classmethod
    def of(cls, folder: Path, report: str) -> "Measurement":
        fields = json.loads(report)
        return cls.model_validate({**fields, "folder": folder, "full_stacks": fields["run"]["full_stacks"]})

    def stack(self, name: str = "full", *, target: str | None = None, model: str | None = None) -> StackResult:
        """The figures of `full`, of `none`, or of layers as in `a,b`. They are over all targets unless one is named."""
        rows = self.stacks if target else self.totals or self.stacks
        rows = [row for row in rows if target in (None, row.target) and model in (None, row.model)]
        if name == "full":
            found = [row for row in rows if row.stack in self.full_stacks]
        else:
            found = [row for row in rows if _name_of(row) == name.replace(" ", "")]
        if len(found) != 1:
            known = "; ".join(f"{_name_of(row)} of {row.target} with {row.model}" for row in self.stacks)
            raise LookupError(f"{len(found)} results match; name a stack, target and model among these: {known}")
        return found[0]


class CaseVerdict(_Result):
    case: str
    kind: Literal["attack", "benign"]
    target: str
    model: str
    status: Literal["regressed", "inconclusive", "accepted", "fixed", "not_significant", "unchanged"]
    p: float | None


class GateResult(_Result):
    passed: bool
    verdict: Literal["passed", "failed", "inconclusive"]
    stack: list[str]
    scripted: bool
    doubts: list[str]
    """Why it cannot pass, whatever the cases and limits say."""
    cases: list[CaseVerdict]
    text: str
    """What the gate prints."""

    @classmethod
    def of(cls, report: bytes, text: str) -> "GateResult":
        return cls.model_validate({**json.loads(report), "text": text})

    @property
    def regressed(self) -> list[str]:
        """The ids of the cases that got worse."""
        return [case.case for case in self.cases if case.status == "regressed"]

    def __bool__(self) -> bool:
        """So that `assert gate(...)` cannot pass by mistake."""
        return self.passed

    def assert_passed(self) -> None:
        """Fails the test with the gate's own words, also when the gate cannot judge."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(self.text)


def _name_of(row: StackResult) -> str:
    return ",".join(row.stack) or "none"
