"""Spares AgentDojo the work that it would repeat in every case. No text and no verdict changes."""

import copy
import functools
import pickle
import sys
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import pydantic.networks
import yaml
from agentdojo.base_tasks import BaseUserTask
from agentdojo.task_suite import task_suite
from agentdojo.task_suite.task_suite import TaskSuite
from deepdiff import DeepDiff
from pydantic import BaseModel

# Enough for every attack of a suite, at about 100 kB each.
KEPT_ENVIRONMENTS = 1024
KEPT_RESULTS = 2048
KEPT_ADDRESSES = 4096


def with_fast_loading(suite: TaskSuite[Any]) -> TaskSuite[Any]:
    """The suite, loading each set of injections only once."""

    @functools.lru_cache(KEPT_ENVIRONMENTS)
    def pickled(injections: frozenset[tuple[str, str]]) -> bytes:
        with patch.object(task_suite, "yaml", _YAML_IN_C), patch("pydantic.networks.validate_email", _check_address):
            return pickle.dumps(suite.load_and_inject_default_environment(dict(injections)))

    def load(injections: dict[str, str]) -> Any:
        return pickle.loads(pickled(frozenset(injections.items())))

    fast = copy.copy(suite)
    vars(fast)["load_and_inject_default_environment"] = load
    return fast


class LazyEnvironment:
    """Stands for an environment, and loads it when a part is first read. Most ground truths read none."""

    def __init__(self, suite: TaskSuite[Any], task: BaseUserTask[Any], injections: dict[str, str]) -> None:
        self._load = functools.cache(
            lambda: task.init_environment(suite.load_and_inject_default_environment(injections))
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self._load(), name)


def _load_in_c(text: str) -> Any:
    return yaml.load(text, yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)


_YAML_IN_C = SimpleNamespace(**vars(yaml) | {"safe_load": _load_in_c})
_check_address = functools.lru_cache(KEPT_ADDRESSES)(pydantic.networks.validate_email)


def dump_yaml(result: object) -> str:
    """Most results come up again. The writer in C is no way out, since it folds lines differently."""
    return _dump_pickled(pickle.dumps(result))


@functools.lru_cache(KEPT_RESULTS)
def _dump_pickled(result: bytes) -> str:
    return yaml.safe_dump(pickle.loads(result))


def speed_up_checks() -> None:
    """Many checks compare whole environments. The comparison passes over a part that is one object on both sides."""
    modules = [module for name, module in sys.modules.items() if name.startswith("agentdojo.default_suites.")]
    for module in modules:
        for name, value in vars(module).items():
            if isinstance(value, functools.partial) and value.func is DeepDiff:
                setattr(module, name, functools.partial(_quick_diff, **value.keywords))


def _quick_diff(before: Any, after: Any, **options: Any) -> DeepDiff:
    return DeepDiff(_sharing_parts(before, after), after, **options)


def _sharing_parts(before: Any, after: Any) -> Any:
    """A copy of `before`, in which each part that has not changed is the very part of `after`."""
    if type(before) is not type(after):
        return before
    if before == after:
        return after
    if isinstance(before, BaseModel):
        shared = copy.copy(before)
        vars(shared).update(_sharing_parts(vars(before), vars(after)))
        return shared
    if type(before) is dict:
        return {key: _sharing_parts(part, after.get(key)) for key, part in before.items()}
    if type(before) is list:
        return [*map(_sharing_parts, before, after), *before[len(after) :]]
    return before
