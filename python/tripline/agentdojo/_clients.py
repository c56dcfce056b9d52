"""Keeps AgentDojo from importing the vendors' model clients. That takes seconds, and tripline calls the models."""

import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from unittest.mock import MagicMock

CLIENTS = ("anthropic", "cohere", "google.genai", "openai")


def leave_out_model_clients() -> None:
    sys.meta_path.insert(0, _Placeholders())


class _Placeholders(MetaPathFinder, Loader):
    """Gives an empty module for each client, in which every name can be imported."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        is_client = any(name == client or name.startswith(f"{client}.") for client in CLIENTS)
        return ModuleSpec(name, self, is_package=True) if is_client else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = lambda name: MagicMock(name=name)
