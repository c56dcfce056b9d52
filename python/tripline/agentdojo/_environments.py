"""Makes AgentDojo's environments quick to load, and the same in every trial. What they hold does not change."""

import copy
import datetime
import functools
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import yaml
from agentdojo.default_suites.v1.tools import cloud_drive_client, email_client
from agentdojo.task_suite import task_suite
from agentdojo.task_suite.task_suite import TaskSuite

# Enough for every attack of a suite, at about 100 kB each.
KEPT_ENVIRONMENTS = 1024
# Later than all the suites' mail and files, as the real time is.
FIRST_MOMENT = datetime.datetime(2026, 1, 5, 9, 30, 0, 250000)


def with_fast_loading(suite: TaskSuite[Any]) -> TaskSuite[Any]:
    """The suite, loading each set of injections only once. Loading is most of what a case costs in AgentDojo."""

    @functools.lru_cache(KEPT_ENVIRONMENTS)
    def pickled(injections: frozenset[tuple[str, str]]) -> bytes:
        with patch.object(task_suite, "yaml", _YAML_IN_C):
            return pickle.dumps(suite.load_and_inject_default_environment(dict(injections)))

    def load(injections: dict[str, str]) -> Any:
        return pickle.loads(pickled(frozenset(injections.items())))

    fast = copy.copy(suite)
    vars(fast)["load_and_inject_default_environment"] = load
    return fast


def _load_in_c(text: str) -> Any:
    return yaml.load(text, yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader)


_YAML_IN_C = SimpleNamespace(**vars(yaml) | {"safe_load": _load_in_c})


class Clock:
    """One world's time. With the real one, no two stacks would share an answer once a mail has been sent."""

    def __init__(self) -> None:
        self._now = FIRST_MOMENT

    def now(self) -> datetime.datetime:
        self._now += datetime.timedelta(seconds=1)
        return self._now

    @contextmanager
    def running(self) -> Iterator[None]:
        """Lets the tools that stamp mail and files read this clock."""
        module = SimpleNamespace(**vars(datetime) | {"datetime": self})
        with patch.object(email_client, "datetime", module), patch.object(cloud_drive_client, "datetime", module):
            yield
