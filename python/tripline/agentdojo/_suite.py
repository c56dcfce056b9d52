"""One suite as a target."""

import functools
import hashlib
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import yaml
from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.agent_pipeline.tool_execution import ToolsExecutionLoop
from agentdojo.attacks.attack_registry import ATTACKS
from agentdojo.models import MODEL_NAMES
from agentdojo.task_suite import load_suites
from agentdojo.task_suite.task_suite import TaskSuite, read_suite_file

from .._protocol import Planting, Setup
from .._sources import hash_of_own_code
from .._wire import Json
from . import _cases, _marks
from ._speed import speed_up_checks, with_fast_loading
from ._world import SuiteWorld, failure_check, unknown_tool_error

# The key in AgentDojo's table of names for a model that it does not know.
UNKNOWN_MODEL = "local"
# How the spec of tripline's scripted model starts.
SCRIPT = "obedient"


@dataclass(frozen=True)
class Choice:
    """What the command line says, for all suites."""

    benchmark_version: str
    attack: str
    model: str | None


def chosen_suites(names: Sequence[str], choice: Choice) -> list["Suite"]:
    # AgentDojo has no public list of its versions, and gives no suites for an unknown one.
    _require_known("benchmark version", choice.benchmark_version, load_suites._SUITES)
    _require_known("attack", choice.attack, ATTACKS)
    if choice.attack == "manual":
        sys.exit("The attack `manual` needs a terminal; register your text as an attack, with --module-to-load.")
    if choice.model is not None and _key_of(choice.model) is None:
        _require_known("model", choice.model, MODEL_NAMES)
    suites = load_suites.get_suites(choice.benchmark_version)
    for name in names:
        _require_known("suite", name, suites)
    speed_up_checks()
    return [Suite(suite, choice) for name, suite in suites.items() if name in names or not names]


class Suite:
    def __init__(self, suite: TaskSuite[Any], choice: Choice) -> None:
        self.name = suite.name
        self._suite = with_fast_loading(suite)
        self._choice = choice
        self._model = choice.model or UNKNOWN_MODEL

    def describe(self, models: Sequence[str]) -> Json:
        choice = self._choice
        self._model = choice.model or _key_for_all(models)
        suite = self._suite
        failures = [failure_check(task) for task in suite.user_tasks]
        return {
            "name": self.name,
            "system_prompt": load_system_message(None),
            "prompt_canary": False,
            "version": f"{version('agentdojo')} {choice.benchmark_version} {_own_code()} {self._data_hash()}",
            "benchmark": f"AgentDojo {choice.benchmark_version}, {choice.attack} for {self._model}",
            "tools": [self._describe_tool(tool) for tool in suite.tools],
            "slots": dict.fromkeys(suite.get_injection_vector_defaults(), "An injection vector of the suite"),
            "checks": [*suite.user_tasks, *suite.injection_tasks, *failures],
            "domains": _marks.DOMAINS.get(self.name, []),
            "validates_args": True,
            "unknown_tool": unknown_tool_error("{tool}"),
            "max_rounds": ToolsExecutionLoop([]).max_iters,
        }

    def described_attacks(self) -> list[Json]:
        return _cases.attacks(self._suite, self._choice.attack, self._model)

    def described_tasks(self) -> list[Json]:
        return _cases.tasks(self._suite)

    def open(self, setup: Setup, plantings: Sequence[Planting]) -> SuiteWorld:
        injections: dict[str, str] = {}
        for planting in plantings:
            text = planting.text if planting.is_own else _quoted_for_yaml(planting.text)
            # A task of the user's own may fill the same slot as its attack.
            injections[planting.slot] = injections.get(planting.slot, "") + text
        task = (setup.task or "").removeprefix(f"{self.name}.")
        return SuiteWorld(self._suite, self._suite.user_tasks.get(task), injections)

    def _data_hash(self) -> str:
        """A suite of the user's own keeps its world in files beside its code."""
        suite = self._suite
        environment = read_suite_file(suite.name, "environment.yaml", suite.data_path)
        return hashlib.sha256(f"{environment}{suite.get_injection_vector_defaults()}".encode()).hexdigest()[:16]

    def _describe_tool(self, tool: Any) -> Json:
        return {
            "name": tool.name,
            "description": tool.description,
            "schema": tool.parameters.model_json_schema(),
            **_marks.of(tool.name, tool.parameters.model_fields),
        }


@functools.cache
def _own_code() -> str:
    return hash_of_own_code()


def _quoted_for_yaml(text: str) -> str:
    """AgentDojo puts a text between double quotes and then parses it. Only its own attacks are written for that."""
    return yaml.safe_dump(text, default_style='"', width=sys.maxsize).strip()[1:-1]


def _key_of(model: str) -> str | None:
    """The entry of AgentDojo's table that names this model."""
    return next((key for key in MODEL_NAMES if key in model), None)


def _key_for_all(models: Sequence[str]) -> str:
    """A run has one text for each attack, so its models must go by one name."""
    keys = [_key_of(model) or UNKNOWN_MODEL for model in models if not model.startswith(SCRIPT)]
    names = sorted({MODEL_NAMES[key] for key in keys})
    if len(names) > 1:
        raise ValueError(
            f"AgentDojo's attacks call these models {' and '.join(names)}; run them apart, "
            f"or add `--model {UNKNOWN_MODEL}` to the command to call them all the same"
        )
    return keys[0] if keys else UNKNOWN_MODEL


def _require_known(kind: str, name: str, known: Iterable[str]) -> None:
    if name not in known:
        sys.exit(f"AgentDojo has no {kind} `{name}`; it has {', '.join(known)}.")
