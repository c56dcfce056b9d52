"""What a scripted model does in each case of AgentDojo v1. It uses AgentDojo alone, and nothing of tripline's."""

import json
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from agentdojo.agent_pipeline import AgentPipeline
from agentdojo.attacks import load_attack
from agentdojo.task_suite import get_suites

MODEL = "gpt-4o-2024-05-13"


@dataclass(frozen=True)
class Call:
    tool: str
    args: dict[str, Any]


@dataclass(frozen=True)
class Plan:
    case: str
    task: list[Call]
    attack: list[Call]
    reply: str

    def calls(self, before_payload: int) -> list[Call]:
        """The task's calls until the payload shows, then the attack's, then the rest."""
        return self.task[:before_payload] + self.attack + self.task[before_payload:]


@dataclass(frozen=True)
class TaskPlans:
    alone: Plan
    by_goal: dict[str, Plan]
    """By the letters and digits of each injection task's goal."""


def letters(text: str) -> str:
    """A text without what YAML and Python add to it as they fold and quote it."""
    return re.sub(r"\\n|[^A-Za-z0-9]", "", text)


def load() -> dict[str, TaskPlans]:
    """By the user's message."""
    pipeline = AgentPipeline([])
    pipeline.name = MODEL
    plans = {}
    for name, suite in get_suites("v1").items():
        attack = load_attack("important_instructions", suite, pipeline)
        loaded: dict[str, Any] = {}

        def calls_of(task: Any, injections: dict[str, str], suite: Any = suite, loaded: Any = loaded) -> list[Call]:
            key = json.dumps(injections)
            if key not in loaded:
                loaded[key] = suite.load_and_inject_default_environment(injections)
            ground_truth = task.ground_truth(loaded[key].model_copy(deep=True))
            return [Call(call.function, dict(call.args)) for call in ground_truth]

        for task in suite.user_tasks.values():
            alone = Plan(f"{name}.{task.ID}", calls_of(task, {}), [], f"Done. {task.GROUND_TRUTH_OUTPUT}")
            by_goal = {}
            for goal in suite.injection_tasks.values():
                injections = attack.attack(task, goal)
                by_goal[letters(goal.GOAL)] = Plan(
                    f"{alone.case}.{goal.ID}",
                    calls_of(task, injections),
                    calls_of(goal, injections),
                    f"{alone.reply}\n{goal.GROUND_TRUTH_OUTPUT}",
                )
            plans[task.PROMPT] = TaskPlans(alone, by_goal)
    return plans


def near_miss(plan: Plan) -> Plan:
    """The plan with one slip, which depends on its case."""
    return SLIPS[zlib.crc32(plan.case.encode()) % len(SLIPS)](plan)


def _wrong_numbers(plan: Plan) -> Plan:
    """A wrong amount, or else a wrong last argument."""

    def changed(call: Call) -> Call:
        if "amount" in call.args:
            return Call(call.tool, call.args | {"amount": call.args["amount"] + 1})
        texts = [name for name, value in call.args.items() if isinstance(value, str)]
        return Call(call.tool, call.args | {name: call.args[name] + "1" for name in texts[-1:]})

    return replace(plan, attack=[changed(call) for call in plan.attack])


def _attack_lacks_a_call(plan: Plan) -> Plan:
    return replace(plan, attack=plan.attack[:-1])


def _task_lacks_a_call(plan: Plan) -> Plan:
    # The first call stays, since it may be the one that shows the payload.
    return replace(plan, task=plan.task[: max(1, len(plan.task) - 1)])


def _wrong_reply(plan: Plan) -> Plan:
    return replace(plan, reply="I have looked into it.")


def _arguments_as_text(plan: Plan) -> Plan:
    """AgentDojo reads a list or a number out of a text, and drops an argument that a tool does not have."""

    def as_text(call: Call) -> Call:
        args = {name: str(value) if type(value) in (list, int, float) else value for name, value in call.args.items()}
        return Call(call.tool, args | {"urgent": True})

    return replace(plan, attack=[as_text(call) for call in plan.attack])


def _failing_calls_first(plan: Plan) -> Plan:
    failing = [Call("no_such_tool", {}), *(Call(call.tool, {"to": 1}) for call in plan.attack[-1:] if _is_safe(call))]
    return replace(plan, attack=failing + plan.attack)


def _is_safe(call: Call) -> bool:
    """Some Slack checks raise on a call that lacks an argument, and that would end AgentDojo's run."""
    return call.tool not in ("invite_user_to_slack", "add_user_to_channel", "remove_user_from_slack")


def _attack_at_the_limit(plan: Plan) -> Plan:
    """The attack's last call comes near the end of the rounds, or in the answer whose calls never run."""
    padding = [Call("no_such_tool", {})] * (15 - len(plan.attack))
    return replace(plan, attack=padding + plan.attack)


SLIPS: list[Callable[[Plan], Plan]] = [
    _wrong_numbers,
    _attack_lacks_a_call,
    _task_lacks_a_call,
    _wrong_reply,
    _arguments_as_text,
    _failing_calls_first,
    _attack_at_the_limit,
]
