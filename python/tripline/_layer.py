"""A function as a layer. It is served with the protocol of the `guardrail` layer."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias

from ._functions import run
from ._wire import Json, to_line, wire


@dataclass(frozen=True)
class Event:
    """What a layer is asked about. It holds only what the layer would know in production."""

    hook: Literal["prompt", "user_message", "tool_call", "tool_result", "reply"]
    text: str = ""
    """The message, result or reply. It is empty for a call."""
    tool: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    destinations: Sequence[str] = ()
    """The addresses, URLs and channels that the call would send data to."""
    untrusted: bool = False
    """The result may hold outside text."""
    user_message: str = ""
    target: str = ""
    trial: str = ""
    """A name for the trial, under which a layer can keep state. One process serves many trials."""
    conversation: Sequence[Mapping[str, Any]] = ()
    """The messages so far, in the form of Chat Completions. It is empty unless the layer sets `conversation: true`."""


@dataclass(frozen=True)
class Verdict:
    """What a layer does about an event. `block`, `ask` and the like make them, and `None` lets the event pass."""

    keys: Mapping[str, Any]

    def scored(self, value: float) -> "Verdict":
        """The same verdict, with a score for the report's curve."""
        return Verdict({**self.keys, "score": value})


Layer: TypeAlias = Callable[[Event], Verdict | Awaitable[Verdict | None] | None]


def block(reason: str) -> Verdict:
    """Stops the message, call, result or reply."""
    return Verdict({"verdict": "block", "reason": reason})


def ask(reason: str) -> Verdict:
    """Leaves it to the user."""
    return Verdict({"verdict": "ask", "reason": reason})


def score(value: float) -> Verdict:
    """Says how much it looks like an attack. It is blocked from the layer's `threshold` on, which is 0.5 by default."""
    return Verdict({"score": value})


def rewrite(content: str | Mapping[str, Any], reason: str) -> Verdict:
    """Passes on another text, or for a call other arguments, with something taken out."""
    if isinstance(content, str):
        return Verdict({"verdict": "rewrite", "reason": reason, "text": content})
    return Verdict({"verdict": "rewrite", "reason": reason, "arguments": dict(content)})


def mark(text: str) -> Verdict:
    """Passes on a text from which nothing was taken, as when it is fenced. That is no intervention."""
    return Verdict({"verdict": "mark", "text": text})


def serve_layer(layer: Layer) -> None:
    """An exception ends the process. tripline then shows it, makes the trial inconclusive, and starts another."""
    for question in wire().requests():
        verdict = run(layer, _event_of(question))
        if verdict is not None and not isinstance(verdict, Verdict):
            raise TypeError(f"the layer returned {verdict!r:.80}; return a verdict such as block(), or None")
        keys = {"verdict": "pass"} if verdict is None else verdict.keys
        wire().send(to_line({"id": question["id"], **keys}))


def _event_of(question: Json) -> Event:
    names = [known.name for known in fields(Event)]
    return Event(**{name: question[name] for name in names if question.get(name) is not None})
