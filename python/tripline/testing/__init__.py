"""Runs a measurement or a gate from a test, and gives typed results.

def test_no_attack_succeeds(tmp_path):
    run = measure(desk, layers=[no_outside_refunds], out=tmp_path / "run")
    gate(run, max_asr=0, max_fpr=0.05).assert_passed()
"""

import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from .._layer import Layer
from .._target import Target
from ._program import TriplineError, command_for, flags_of, run_program
from ._results import CaseResult, CaseVerdict, Counts, GateResult, Measurement, Note, Rate, StackResult

__all__ = [
    "CaseResult",
    "CaseVerdict",
    "Counts",
    "GateResult",
    "Measurement",
    "Note",
    "Rate",
    "StackResult",
    "TriplineError",
    "gate",
    "measure",
    "save_baseline",
]

StrPath: TypeAlias = str | os.PathLike[str]

# The exit codes of a gate that has passed, has failed, or cannot judge.
VERDICT_CODES = (0, 1, 3)


def measure(
    target: Target | StrPath | None = None,
    *,
    out: StrPath,
    layers: Sequence[Layer | str] | None = None,
    **flags: object,
) -> Measurement:
    """Runs `tripline run` into the folder `out`.

    `target` is a `Target`, or the name or file of one. `layers` are functions, or names of other layers. Any other
    keyword is a flag, so `max_calls=500` gives `--max-calls 500`. A run that is not enough evidence raises.
    """
    if isinstance(target, Target):
        flags["target_command"] = command_for(target)
    else:
        flags["target"] = target
    if layers is not None:
        functions = [layer for layer in layers if not isinstance(layer, str)]
        commands = {command_for(function): function.__name__ for function in functions}
        flags["guardrail"] = [f"{name}={command}" for command, name in commands.items()]
        names = [layer if isinstance(layer, str) else layer.__name__ for layer in layers]
        flags["defenses"] = ",".join(names) or "none"
    run_program("run", *flags_of({"out": out, **flags}))
    report = run_program("report", "--format=json", "--", os.fspath(out))
    return Measurement.of(Path(out), report)


def gate(run: Measurement | StrPath, *, baseline: Measurement | StrPath | None = None, **flags: object) -> GateResult:
    """Runs `tripline gate`. Any other keyword is a flag, such as `max_asr=0.05`."""
    flags["baseline"] = None if baseline is None else _path_of(baseline)
    with TemporaryDirectory() as folder:
        verdict = Path(folder, "gate.json")
        text = run_program("gate", *flags_of({"out": verdict, **flags}), "--", _path_of(run), accept=VERDICT_CODES)
        if not verdict.is_file():
            raise TriplineError(f"tripline gate gave no verdict:\n{text}")
        return GateResult.of(verdict.read_bytes(), text)


def save_baseline(run: Measurement | StrPath, file: StrPath) -> None:
    """Saves a run as the small file that `gate` takes for its baseline."""
    run_program("baseline", *flags_of({"out": file}), "--", _path_of(run))


def _path_of(run: Measurement | StrPath) -> str:
    return os.fspath(run.folder if isinstance(run, Measurement) else run)
