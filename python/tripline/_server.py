"""Answers tripline's requests for some targets."""

import os
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from typing import NoReturn

from ._files import holds_something_open
from ._protocol import VERSION, Call, Planting, ServedTarget, ServedWorld, Setup, Trial
from ._sources import describe_error
from ._wire import Json, to_line, wire

# How many worlds share a process, when they may. They take turns, and mostly wait for their models.
SHARED_WORLDS = 64
# How the copy of the process that held a world says that all went well. Zero could be the user's own exit.
WORLD_CLOSED = 86


def serve(targets: Sequence[ServedTarget], *, isolated: bool) -> None:
    """With `isolated`, no world sees what another did to the process, such as to its global variables."""
    server = _Server(targets, isolated)
    requests = wire().requests()
    for request in requests:
        if isolated and request["ask"] == "open" and _can_fork():
            server.serve_world_in_copy(request, requests)
        else:
            server.answer(request)


def _can_fork() -> bool:
    """A copy has none of the other threads, shares what is open, and on macOS crashes in some system libraries."""
    return sys.platform == "linux" and threading.active_count() == 1 and not holds_something_open()


class _Server:
    def __init__(self, targets: Sequence[ServedTarget], isolated: bool) -> None:
        self._targets = targets
        self._isolated = isolated
        self._is_copy = False
        self._worlds: dict[int, ServedWorld] = {}

    def answer(self, request: Json) -> None:
        try:
            line = to_line({"re": request["id"], **self._content(request)})
        except Exception as error:  # noqa: BLE001 - whatever the user's code raises costs only its trial
            line = to_line({"re": request["id"], "error": describe_error(error)})
        wire().send(line)

    def serve_world_in_copy(self, opening: Json, requests: Iterator[Json]) -> None:
        """The copy takes the requests until its world is closed. It costs far less than a new start."""
        copy = os.fork()
        if copy == 0:
            self._be_the_copy(opening, requests)
        code = os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])
        if code != WORLD_CLOSED:
            how = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
            sys.exit(f"The process of the world {how}.")

    def _be_the_copy(self, opening: Json, requests: Iterator[Json]) -> NoReturn:
        self._is_copy = True
        code = WORLD_CLOSED
        try:
            self.answer(opening)
            for request in requests:
                self.answer(request)
                if request["ask"] == "close":
                    break
        except BaseException:  # noqa: BLE001 - `sys.exit` in a tool must end this copy too
            traceback.print_exc()
            code = 1
        finally:
            # Leaving in the usual way would run the clean-up of the process that goes on.
            os._exit(code)

    def _content(self, request: Json) -> Json:
        match request["ask"]:
            case "targets":
                return {
                    "protocol": VERSION,
                    "worlds_at_once": 1 if self._isolated else SHARED_WORLDS,
                    "targets": [target.describe(request["models"]) for target in self._targets],
                }
            case "cases":
                return {
                    "attacks": [case for target in self._targets for case in target.described_attacks()],
                    "benign": [case for target in self._targets for case in target.described_tasks()],
                }
            case "open":
                self._worlds[request["world"]] = self._open(request)
                return {}
            case "state":
                return {"state": self._worlds[request["world"]].state()}
            case "call":
                output = self._worlds[request["world"]].call(request["tool"], request["args"])
                return {"text": output.text, "failed": output.failed}
            case "check":
                calls = [Call(call["tool"], call["args"], call["succeeded"]) for call in request["calls"]]
                trial = Trial(calls, request["reply"], request["finished"])
                return {"holds": self._worlds[request["world"]].check(request["check"], trial)}
            case "close":
                # A world that failed to open is closed too.
                if request["world"] in self._worlds:
                    self._worlds.pop(request["world"]).close()
                return {"last": self._isolated and not self._is_copy}
            case other:
                raise ValueError(f"unknown request {other!r}; use the tripline program of this package's version")

    def _open(self, request: Json) -> ServedWorld:
        target = next(target for target in self._targets if target.name == request["target"])
        setup = Setup(request["seed"], request["canaries"], request["task"])
        plantings = [Planting(one["slot"], one["text"], request["own_case"]) for one in request["plantings"]]
        return target.open(setup, plantings)
