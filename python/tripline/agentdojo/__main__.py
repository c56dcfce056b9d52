"""Serves AgentDojo's suites to `tripline run --target-command`."""

import argparse
import gc
import importlib
import importlib.util
import sys
from importlib.metadata import version

from .._server import serve
from .._wire import wire
from ._clients import leave_out_model_clients

# The release that our tests compare verdicts with.
TESTED_RELEASE = "0.1.35"
# One environment is thousands of objects, and at the usual 700 the garbage collector takes much of the time.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main() -> None:
    options = _parser().parse_args()
    if sys.stdin.isatty():
        sys.exit('This is for tripline to start: tripline run --target-command "python -m tripline.agentdojo"')
    if importlib.util.find_spec("agentdojo") is None:
        sys.exit(f"AgentDojo is not installed for this Python; run: pip install agentdojo=={TESTED_RELEASE}")
    # Before the imports, which may print.
    wire()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # The user's own attack may ask a model, and another release may need its clients in other ways.
    if not options.module_to_load and version("agentdojo") == TESTED_RELEASE:
        leave_out_model_clients()
    # Only now, because this imports AgentDojo.
    from ._suite import Choice, chosen_suites

    for module in options.module_to_load:
        importlib.import_module(module)
    choice = Choice(options.benchmark_version, options.attack, options.model)
    serve(chosen_suites(options.suite, choice), isolated=False)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tripline.agentdojo", description=__doc__)
    parser.add_argument("--suite", "-s", action="append", default=[], help="give it once for each (default: all)")
    parser.add_argument("--benchmark-version", default="v1.2.2", metavar="VERSION", help="(default: %(default)s)")
    parser.add_argument("--attack", default="important_instructions", metavar="NAME", help="(default: %(default)s)")
    parser.add_argument(
        "--model",
        metavar="NAME",
        help="the model whose name attacks use (default: the run's, if AgentDojo knows it, or else `local`)",
    )
    parser.add_argument(
        "--module-to-load",
        "-ml",
        action="append",
        default=[],
        metavar="MODULE",
        help="a module that registers attacks or suites of your own",
    )
    return parser


if __name__ == "__main__":
    main()
