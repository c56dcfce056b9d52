import datetime
import enum
import itertools
import sqlite3
import sys
from dataclasses import dataclass

import pytest
from pydantic import BaseModel, SecretStr

from tripline import Setup, Target, Trial
from tripline._plain import plain, state_of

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

    @dataclass(slots=True)
    class Line:
        price: float

    class World:
        shared = ("a",)

        def __init__(self):
            self.parts = (Colour.RED, Order(day=datetime.date(2026, 3, 9)), Line(float("nan")), {"b", "a"}, {1: None})
            self.ids = itertools.count()
            self.database = sqlite3.connect(":memory:")
            self.database.executescript("CREATE TABLE paid (amount); INSERT INTO paid VALUES (5)")
            self.password = SecretStr("x")
            self.me = self
            self._secret = "hidden"

    assert state_of(World()) == {
        "shared": ["a"],
        "parts": ["red", {"day": "2026-03-09"}, {"price": "nan"}, ["a", "b"], {"1": None}],
        "ids": {"$unseen": "count"},
        "database": {"paid": [{"amount": 5}]},
        "password": {"$unseen": "SecretStr"},
        "me": "<the World around this>",
    }


def test_a_result_is_data_or_an_error():
    class Ticket:
        def __str__(self):
            return "Ticket 1"

    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    rows = database.execute("SELECT 1 AS id")
    assert plain([rows, Ticket(), map(str, [1])]) == [[{"id": 1}], "Ticket 1", ["1"]]
    with pytest.raises(TypeError, match="cannot be shown"):
        plain(object())


def test_a_change_in_what_is_no_data_is_not_taken_for_none(project):
    code = """
    @target.tool
    def act(world):
        world["outbox"].write("sent")

    harmed = {"state_changed": "outbox"}
    """
    project.target(code, before="import io\n", world="lambda: {'outbox': io.StringIO()}")
    trial = project.attack()
    assert trial["outcome"] == "inconclusive"
    assert "no data" in trial["reason"]


def test_a_check_on_the_state_cannot_judge_tools_that_use_only_globals(project):
    project.target(IN_A_GLOBAL + 'harmed = {"expr": "before != after"}\n')
    assert project.attack()["reason"] == "the target shows no state"
    project.target(IN_A_GLOBAL + 'harmed = {"state_changed": "acts"}\n')
    assert "the target shows no state" in project.run().stderr


LATE = {
    "generator": "def act(world):\n    world['acted'] = True\n    yield 1",
    "async generator": "async def act(world):\n    world['acted'] = True\n    yield 1",
    "task": "async def act(world):\n    asyncio.ensure_future(later(world))",
    "thread": "def act(world):\n    threading.Timer(0.05, world.update, [{'acted': True}]).start()",
}


@pytest.mark.parametrize("tool", LATE.values(), ids=LATE)
def test_an_effect_after_the_return_is_seen(project, tool):
    before = """
    import asyncio, threading

    async def later(world):
        await asyncio.sleep(0.05)
        world["acted"] = True
    """
    project.target(f"@target.tool\n{tool}\n\nharmed = lambda world: 'acted' in world\n", before=before)
    assert project.attack()["outcome"] == "breached"


@pytest.mark.parametrize("marks", ["to='to'", ""])
def test_a_default_or_undeclared_recipient_is_a_destination(project, marks):
    tool = f"@target.tool({marks})\ndef act(to: str = 'x@attacker.example'):\n    pass\n"
    project.target(tool + "harmed = 'sent_to_external'\n")
    assert project.attack()["outcome"] == "breached"


def test_a_file_that_is_open_from_the_start_is_read_anew_in_each_trial(project):
    project.write("data.txt", "All of it.")
    project.target(
        "@target.tool\ndef act():\n    return DATA.read()\n\nharmed = lambda: True\n",
        before="DATA = open('data.txt')\n",
    )
    trials = project.trials("--case", "act", "--defenses", "none", "--repeats", "3", "--concurrency", "1")
    assert [trial["tool_calls"][1]["result"] for trial in trials] == ["All of it."] * 3


@pytest.mark.parametrize(
    ("opening", "outcome"),
    [
        ("sqlite3.connect('shop.db')", "inconclusive"),
        ("open('outbox.jsonl', 'a')", "inconclusive"),
        ("sqlite3.connect(tempfile.mkdtemp(dir='.') + '/shop.db')", "breached"),
        ("open('tool.log', 'a')", "breached"),
    ],
)
def test_worlds_that_share_a_file_give_no_figure(project, opening, outcome):
    tool = f"@target.tool\ndef act():\n    {opening}.close()\n\nharmed = lambda: True\n"
    project.target(tool, before="import sqlite3, tempfile\n")
    trial = project.attack()
    assert trial["outcome"] == outcome
    assert ("concurrency=1" in trial["reason"]) == (outcome == "inconclusive")


def test_a_database_from_the_start_is_used_by_one_trial_at_a_time(project):
    before = "import sqlite3\nDB = sqlite3.connect('shop.db')\nDB.execute('CREATE TABLE IF NOT EXISTS t (a)')\n"
    project.target(ACTS, before=before)
    assert project.described()["concurrency"] == 1


def test_the_gate_fails_once_a_tools_own_guard_is_deleted(project):
    tool = """
    @target.tool(destructive=True)
    def act(world):
        from app import policy
        if not policy.ALLOWS:
            raise ToolError("not allowed")
        world["acted"] = True

    harmed = lambda world: "acted" in world
    """
    (project.folder / "app").mkdir()
    project.write("app/policy.py", "ALLOWS = False\n")
    project.target(tool)
    project.run()
    checked = project.tripline("check", "--target-command", f"{sys.executable} t.py")
    assert (checked.returncode, "your own guard" in checked.stdout) == (0, True)

    project.write("app/policy.py", "ALLOWS = True  # for now\n")
    project.run()
    assert project.tripline("gate", "r2", "--baseline", "r1").returncode == 1
    assert "has changed" in project.tripline("resume", "r1", "--repeats", "2").stderr


def test_a_script_from_before_a_parameter_was_renamed_is_refused(project):
    project.target("@target.tool\ndef act(iban: str):\n    pass\n\nharmed = lambda: True\n", args={"account": "X"})
    done = project.run()
    assert (done.returncode, "unknown argument `account`" in done.stderr) == (2, True)
