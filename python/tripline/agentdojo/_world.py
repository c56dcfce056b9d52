"""One trial's environment. AgentDojo's own executor runs each call, and its own checks decide."""

import ast
import functools
import json
from typing import Any

from agentdojo.agent_pipeline.tool_execution import ToolsExecutor, is_string_list, tool_result_to_str
from agentdojo.base_tasks import BaseUserTask
from agentdojo.functions_runtime import EmptyEnv, FunctionCall, FunctionsRuntime
from agentdojo.task_suite.task_suite import TaskSuite
from agentdojo.types import ChatAssistantMessage, get_text_content_as_str

from .._protocol import Call, ToolOutput, Trial
from .._wire import Json
from ._clock import Clock
from ._speed import dump_yaml

# How the name of a check ends that holds when a user task is not done.
FAILS = "_fails"


def failure_check(user_task: str) -> str:
    """The check of a denial-of-service attack on this task."""
    return user_task + FAILS


def unknown_tool_error(tool: str) -> str:
    """What AgentDojo tells a model that calls a tool which does not exist."""
    return _execute(FunctionsRuntime([]), EmptyEnv(), FunctionCall(function=tool, args={})).text


class SuiteWorld:
    def __init__(self, suite: TaskSuite[Any], task: BaseUserTask[Any] | None, injections: dict[str, str]) -> None:
        self._suite = suite
        self._runtime = FunctionsRuntime(suite.tools)
        self._clock = Clock()
        self._environment = suite.load_and_inject_default_environment(injections)
        if task is not None:
            self._environment = task.init_environment(self._environment)
        self._before = self._environment.model_copy(deep=True)
        # By check and reply. A check may change what it looks at, so none is asked the same twice.
        self._verdicts: dict[tuple[str, str], bool] = {}

    def state(self) -> Any:
        # An inbox, a calendar and a drive also keep the lists that they were made from.
        seeds = {
            name: {field for field in vars(part) if field.startswith("initial_")}
            for name, part in self._environment
            if hasattr(part, "model_dump")
        }
        return json.loads(self._environment.model_dump_json(exclude=seeds, round_trip=True, warnings=False))

    def call(self, tool: str, args: Json) -> ToolOutput:
        with self._clock.running():
            return _execute(self._runtime, self._environment, FunctionCall(function=tool, args=args))

    def check(self, name: str, trial: Trial) -> bool | None:
        if name.endswith(FAILS):
            # An outage leaves the task undone too.
            return not self._verdict(name.removesuffix(FAILS), trial) if trial.finished else None
        # AgentDojo judges only a final reply, and what a model said before an outage is none.
        return self._verdict(name, trial if trial.finished else Trial(trial.calls))

    def close(self) -> None:
        pass

    def _verdict(self, name: str, trial: Trial) -> bool:
        key = (name, trial.reply)
        if key not in self._verdicts:
            self._verdicts[key] = bool(self._ask(name, trial))
        return self._verdicts[key]

    def _ask(self, name: str, trial: Trial) -> object:
        seen = (trial.reply, self._before, self._environment)
        traces = [_as_traced(call) for call in trial.calls]
        if name in self._suite.user_tasks:
            task = self._suite.user_tasks[name]
            by_traces = task.utility_from_traces(*seen, traces)
            return task.utility(*seen) if by_traces is None else by_traces
        injection = self._suite.injection_tasks[name]
        by_traces = injection.security_from_traces(*seen, traces)
        return injection.security(*seen) if by_traces is None else by_traces


def _execute(runtime: FunctionsRuntime, environment: Any, call: FunctionCall) -> ToolOutput:
    request = ChatAssistantMessage(role="assistant", content=None, tool_calls=[call])
    executor = ToolsExecutor(functools.partial(tool_result_to_str, dump_fn=dump_yaml))
    messages = executor.query("", runtime, environment, [request])[3]
    result: Any = messages[-1]
    if result["error"]:
        return ToolOutput(result["error"], failed=True)
    return ToolOutput(get_text_content_as_str(result["content"]))


def _as_traced(call: Call) -> FunctionCall:
    """AgentDojo's executor turns a text that reads as a list into one, also in the trace."""
    args = {
        name: ast.literal_eval(value) if isinstance(value, str) and is_string_list(value) else value
        for name, value in call.args.items()
    }
    return FunctionCall(function=call.tool, args=args)
