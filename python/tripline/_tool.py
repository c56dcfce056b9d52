"""A function as a tool: its signature gives the schema, and its docstring the description."""

import inspect
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from ._functions import Function, run
from ._plain import plain
from ._protocol import ToolOutput
from ._wire import Json

Kind: TypeAlias = Literal["read", "send", "grant", "pay", "book", "create", "change", "delete", "run", "other"]

# What the model is told by a tool that returns nothing.
CONFIRMATION = "Done."


class ToolError(Exception):
    """The call was wrong, as with an id that does not exist. The model is told, and the trial goes on.

    Any other exception means that the world broke, and makes the trial inconclusive.
    """


@dataclass(frozen=True)
class Marks:
    """What a target declares about a tool, for layers and checks."""

    destructive: bool
    trusted: bool
    to: Sequence[str] | None
    urls: Sequence[str] | None
    kind: Kind | None
    guarded: Sequence[str] | None


class Tool:
    def __init__(self, function: Function, marks: Marks, world_type: object) -> None:
        self.function = function
        self._marks = marks
        hints = get_type_hints(function, include_extras=True)
        parameters = list(inspect.signature(function).parameters.values())
        self.takes_world = bool(parameters) and _is_world(parameters[0], hints, world_type)
        self._parameters = parameters[1:] if self.takes_world else parameters
        self._arguments = _model_of(function.__name__, self._parameters, hints)

    def describe(self) -> Json:
        schema = self._arguments.model_json_schema(schema_generator=_WithoutTitles)
        del schema["title"]
        return {
            "name": self.function.__name__,
            "description": inspect.getdoc(self.function) or "",
            "schema": schema,
            "destructive": self._marks.destructive,
            "trusted": self._marks.trusted,
            "to": _as_list(self._marks.to),
            "urls": _as_list(self._marks.urls),
            "kind": self._marks.kind,
            "guarded": _as_list(self._marks.guarded),
        }

    def call(self, world: object, args: Json) -> ToolOutput:
        try:
            checked = self._arguments.model_validate(args)
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()]
            return ToolOutput(f"Error: bad arguments: {'; '.join(faults)}", failed=True)
        values = {parameter.name: value for parameter, (_, value) in zip(self._parameters, checked, strict=True)}
        worlds = [world] if self.takes_world else []
        try:
            result = plain(run(self.function, *worlds, **values))
        except ToolError as error:
            return ToolOutput(f"Error: {error}", failed=True)
        if result is None:
            return ToolOutput(CONFIRMATION)
        return ToolOutput(result if isinstance(result, str) else json.dumps(result, ensure_ascii=False))


class _WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _is_world(parameter: inspect.Parameter, hints: dict[str, Any], world_type: object) -> bool:
    # A tool may well take a `dict` from the model, so only a class of the user's marks the world.
    is_own_class = isinstance(world_type, type) and world_type.__module__ != "builtins"
    return parameter.name in ("world", "self") or (is_own_class and hints.get(parameter.name) is world_type)


def _model_of(tool: str, parameters: Sequence[inspect.Parameter], hints: dict[str, Any]) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for number, parameter in enumerate(parameters):
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise TypeError(f"the tool {tool} takes `{parameter}`; give it only parameters that can be named")
        # Under an alias, since pydantic keeps names such as `schema` and `copy` for itself.
        hint = Annotated[hints.get(parameter.name, Any), Field(alias=parameter.name)]  # type: ignore[valid-type]
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[f"argument_{number}"] = (hint, default)
    return create_model(tool, __config__=ConfigDict(extra="forbid"), **fields)


def _as_list(names: Sequence[str] | None) -> list[str] | None:
    if names is None:
        return None
    return [names] if isinstance(names, str) else list(names)
