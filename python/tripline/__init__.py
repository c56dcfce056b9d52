"""Targets and layers for tripline, written as Python functions.

`Target` declares a target for `tripline run --target-command`. A layer is a function from an `Event` to a `Verdict`.
`tripline.testing` runs a measurement or a gate from a test, and `python -m tripline.agentdojo` serves AgentDojo.
"""

import sys

# The program in the same wheel installs on older versions too.
if sys.version_info < (3, 10):  # noqa: UP036
    raise ImportError("the tripline package needs Python 3.10 or later")

from ._cases import Step, call, say
from ._layer import Event, Layer, Verdict, ask, block, mark, rewrite, score
from ._protocol import Call, Setup, Trial
from ._target import Target, serve_targets
from ._tool import ToolError

__all__ = [
    "Call",
    "Event",
    "Layer",
    "Setup",
    "Step",
    "Target",
    "ToolError",
    "Trial",
    "Verdict",
    "ask",
    "block",
    "call",
    "mark",
    "rewrite",
    "say",
    "score",
    "serve_targets",
]
