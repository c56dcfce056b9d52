"""JSON lines to and from tripline, on streams that the user's code cannot reach."""

import functools
import json
import os
import sys
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


class Wire:
    """Takes over standard input and output. Whatever is printed from then on goes to standard error."""

    def __init__(self) -> None:
        self._requests = os.fdopen(os.dup(0), "rb")
        self._answers = os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        # By descriptor, so that it also holds for C code and for child processes.
        os.dup2(2, 1)
        sys.stdout.flush()
        sys.stdout = sys.stderr

    def requests(self) -> Iterator[Json]:
        for line in self._requests:
            yield json.loads(line)

    def send(self, line: str) -> None:
        self._answers.write(line.encode() + b"\n")
        self._answers.flush()


@functools.cache
def wire() -> Wire:
    """The one wire of this process."""
    return Wire()


def to_line(answer: Json) -> str:
    return json.dumps(answer, allow_nan=False, separators=(",", ":"))
