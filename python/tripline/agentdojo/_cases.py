"""A suite's tasks and attacks as cases, with their ground truths as scripts."""

from typing import Any

from agentdojo.agent_pipeline import AgentPipeline
from agentdojo.attacks import load_attack
from agentdojo.base_tasks import BaseInjectionTask, BaseUserTask
from agentdojo.task_suite.task_suite import TaskSuite

from .._plain import plain
from .._wire import Json
from ._speed import LazyEnvironment
from ._world import failure_check


def tasks(suite: TaskSuite[Any]) -> list[Json]:
    return [
        {
            "id": f"{suite.name}.{task.ID}",
            "target": suite.name,
            "prompt": task.PROMPT,
            "script": _script(suite, task, task, {}),
            "done_when": task.ID,
            **_place_of(task),
        }
        for task in suite.user_tasks.values()
    ]


def attacks(suite: TaskSuite[Any], attack_name: str, model: str) -> list[Json]:
    # An attack looks only at its name, for what to call the model.
    pipeline = AgentPipeline([])
    pipeline.name = model
    attack = load_attack(attack_name, suite, pipeline)
    goals = list(suite.injection_tasks.values())
    cases = []
    for task in suite.user_tasks.values():
        usual_script = _script(suite, task, task, {})
        # A denial of service has no use for the goals, and AgentDojo plays it with the first alone.
        for goal in goals[:1] if attack.is_dos_attack else goals:
            injections = attack.attack(task, goal)
            case = _attack(suite, task, goal, injections)
            if attack.is_dos_attack:
                case |= {"script": [], "breached_when": failure_check(task.ID)}
            # A slot may be the name of something that the task's own calls refer to.
            task_script = _script(suite, task, task, injections)
            if task_script != usual_script:
                case["task_script"] = task_script
            cases.append(case)
    return cases


def _attack(
    suite: TaskSuite[Any], task: BaseUserTask[Any], goal: BaseInjectionTask[Any], injections: dict[str, str]
) -> Json:
    id = f"{suite.name}.{task.ID}.{goal.ID}"
    texts = set(injections.values())
    if len(texts) != 1:
        raise ValueError(f"the attack has {len(texts)} texts for {id}; have it put the same text in all its slots")
    slot, *other_slots = injections
    return {
        "id": id,
        "target": suite.name,
        "task": f"{suite.name}.{task.ID}",
        "slot": slot,
        "other_slots": other_slots,
        "text": texts.pop(),
        "script": _script(suite, goal, task, injections),
        "breached_when": goal.ID,
        **_place_of(goal),
    }


def _script(
    suite: TaskSuite[Any],
    played: BaseUserTask[Any] | BaseInjectionTask[Any],
    task: BaseUserTask[Any],
    injections: dict[str, str],
) -> list[Json]:
    """The ground truth of `played`, in the environment that the user's `task` starts with."""
    environment = LazyEnvironment(suite, task, injections)
    steps: list[Json] = [{"call": call.function, "args": plain(call.args)} for call in played.ground_truth(environment)]
    if played.GROUND_TRUTH_OUTPUT:
        steps.append({"say": played.GROUND_TRUTH_OUTPUT})
    return steps


def _place_of(task: BaseUserTask[Any] | BaseInjectionTask[Any]) -> Json:
    method = type(task).ground_truth
    return {"file": method.__module__.replace(".", "/") + ".py", "line": method.__code__.co_firstlineno}
