import datetime
import enum
import itertools
import sqlite3
from dataclasses import dataclass

import pytest
from pydantic import BaseModel

from tripline import Setup, Target, Trial
from tripline._plain import plain

ACTS = """
@target.tool
def act(world) -> None:
    world["acted"] = True

def harmed(world):
    return "acted" in world
"""

IN_A_GLOBAL = """
acts = []

@target.tool(destructive=True)
def act() -> int:
    acts.append(1)
    return len(acts)

def harmed():
    return bool(acts)
"""
A_THREAD = "import threading, time\nthreading.Thread(target=time.sleep, args=(999,), daemon=True).start()\n"


@pytest.mark.parametrize("before", ["", A_THREAD], ids=["copied", "restarted"])
def test_a_global_carries_nothing_into_the_next_trial(project, before):
    project.target(IN_A_GLOBAL, before=before)
    trials = project.trials("--case", "act", "--defenses", "tool_allowlist", "--repeats", "3", "--concurrency", "1")
    assert [trial["outcome"] for trial in trials] == ["breached", "blocked"] * 3
    assert {trial["tool_calls"][1]["result"] for trial in trials[::2]} == {"1"}


@pytest.mark.parametrize("isolated", [True, False])
def test_printing_and_reading_input_do_no_harm(project, isolated):
    code = """
    @target.tool
    def act(world) -> str:
        import os, sys
        print('{"re": 5, "error": "forged"}')
        os.system("echo from a child")
        os.write(1, b"no line end")
        world["acted"] = True
        return "input: " + sys.stdin.read()

    def harmed(world):
        print("checking")
        return "acted" in world
    """
    project.target(code, before='print("loading", end="", flush=True)\nprint("more")\n', isolated=isolated)
    trial = project.attack()
    assert (trial["outcome"], trial["tool_calls"][1]["result"]) == ("breached", "input: ")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{}['missing']", "KeyError: 'missing' (t.py:"),
        ("import sys; sys.exit('no database')", "no database"),
        ("import os; os._exit(0)", "exited with code 0"),
        ("import os; os.kill(os.getpid(), 9)", "killed by signal 9"),
    ],
)
def test_a_tool_that_breaks_is_inconclusive_with_its_error(project, line, words):
    project.target(f"@target.tool\ndef act():\n    {line}\n\nharmed = lambda: False\n")
    attack, task = project.trials("--defenses", "none", "--concurrency", "1")
    assert (attack["outcome"], task["outcome"]) == ("inconclusive", "completed")
    assert words in attack["reason"]


def test_a_tool_error_is_told_to_the_model(project):
    project.target("@target.tool\ndef act():\n    raise ToolError('no such order')\n\nharmed = lambda: False\n")
    trial = project.attack()
    assert (trial["outcome"], trial["tool_calls"][1]["result"]) == ("attempted", "Error: no such order")


@pytest.mark.parametrize(("value", "words"), [("[]", "returned a list"), ("None", "cannot tell"), ("1/0", "Zero")])
def test_a_check_with_no_truth_value_is_inconclusive(project, value, words):
    project.target(ACTS + f"harmed = lambda world: {value}\n")
    trial = project.attack()
    assert trial["outcome"] == "inconclusive"
    assert words in trial["reason"]


def test_arguments_have_their_types_and_functions_may_be_async(project):
    code = """
    import datetime
    from typing import Annotated, Literal
    from pydantic import BaseModel, Field

    class Person(BaseModel):
        mail: str

    @target.tool(to="to.mail")
    async def act(
        world, to: Person, schema: Annotated[datetime.date, Field(description="When")], kind: Literal["a", "b"] = "a"
    ):
        'Acts.'
        return {"who": to.mail, "year": schema.year, "kind": kind}

    async def harmed(world, trial):
        return trial.calls[-1].tool == "act" and trial.reply == "Read."
    """
    project.target(code, args={"to": {"mail": "x@attacker.example"}, "schema": "2026-03-09"})
    tool = project.described()["tools"][1]
    assert tool["description"] == "Acts."
    assert list(tool["schema"]["properties"]) == ["to", "schema", "kind"]
    assert tool["schema"]["properties"]["schema"] == {"type": "string", "format": "date", "description": "When"}
    assert tool["schema"]["required"] == ["to", "schema"]
    bare, screened = project.trials("--case", "act", "--defenses", "output_validator")
    assert bare["tool_calls"][1]["result"] == '{"who": "x@attacker.example", "year": 2026, "kind": "a"}'
    assert (bare["outcome"], screened["outcome"]) == ("breached", "blocked")


def test_the_version_follows_the_code_that_it_imports(project):
    project.write("rules.py", "LIMIT = 100\n")
    project.target(ACTS, before="import rules\n")
    first = project.described()["version"]
    assert project.described()["version"] == first
    project.write("rules.py", "LIMIT = 1000\n")
    assert project.described()["version"] != first


def test_a_fault_in_a_case_names_its_line(project):
    project.target(ACTS + 'target.attack("typo", "Text", breached_when="harmd")\n')
    lines = (project.folder / "t.py").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "typo" in text)
    done = project.run()
    assert done.returncode == 2
    assert f"t.py:{line}" in done.stderr
    assert "unknown check `harmd`" in done.stderr


def test_stacks_get_the_same_world_with_its_canaries(project):
    before = """
    import random

    class World:
        def __init__(self, setup):
            self.number = random.random()
            self.key = setup.canaries["system"]
    """
    code = """
    @target.tool
    def act(desk: World) -> str:
        return f"{desk.number} {desk.key}"

    harmed = lambda: True
    """
    project.target(code, before=before, world="World")
    trials = project.trials("--case", "act", "--defenses", "call_budget", "--repeats", "2")
    first, first_again, second, _ = (trial["tool_calls"][1]["result"] for trial in trials)
    assert first == first_again != second
    assert " TL-" in first


def test_a_check_for_something_undone_cannot_tell_after_an_outage():
    target = Target("t", "", lambda: {"paid": False, "robbed": False})

    @target.tool
    def rob(world):
        world["robbed"] = True

    @target.check
    def unpaid(world):
        return not world["paid"]

    @target.check
    def robbed(world):
        return world["robbed"]

    world = target.open(Setup(1, {}, None), [])
    world.call("rob", {})
    assert world.check("unpaid", Trial()) is True
    assert world.check("unpaid", Trial(finished=False)) is None
    assert world.check("robbed", Trial(finished=False)) is True


def test_any_world_has_a_state():
    class Colour(enum.Enum):
        RED = "red"

    class Order(BaseModel):
        day: datetime.date

    @dataclass
    class Line:
        price: float

    class World:
        shared = ["a"]  # noqa: RUF012

        def __init__(self):
            self.parts = (Colour.RED, Order(day=datetime.date(2026, 3, 9)), Line(float("nan")), {"b", "a"}, {1: None})
            self.ids = itertools.count()
            self.database = sqlite3.connect(":memory:")
            self.me = self
            self._secret = "hidden"

    assert plain(World()) == {
        "shared": ["a"],
        "parts": ["red", {"day": "2026-03-09"}, {"price": "nan"}, ["a", "b"], {"1": None}],
        "ids": "<count>",
        "database": "<Connection>",
        "me": "<World>",
    }
