"""The catalog's verbs as tools: which ones a caller has, and what each one takes."""

from collections.abc import Mapping
from typing import Any

from team.authority.ranks import Rank
from team.catalog import VERBS
from team.catalog.verb import Option, Verb
from team.errors import UsageError

TOOLS = {name.replace(" ", "_"): verb for name, verb in VERBS.items() if verb.tool}

_LEFT_OUT = ("json", "session")
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def listing(rank: Rank, *, is_far: bool = False) -> dict[str, Any]:
    described = [
        {"name": name, "description": verb.summary, "inputSchema": _input_schema(verb, rank)}
        for name, verb in TOOLS.items()
        if rank in verb.right.ranks and (verb.is_for_far_seats or not is_far)
    ]
    return {"tools": described}


def keywords(verb: Verb, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A call's arguments as the verb's keywords. Null counts as not given."""
    inputs = _inputs(verb)
    given = {name: value for name, value in arguments.items() if value not in (None, [])}
    if unknown := [name for name in given if name not in inputs]:
        raise UsageError(f'unknown input "{unknown[0]}"; the inputs are {", ".join(inputs)}')
    required = (name for name, option in inputs.items() if option.required)
    if missing := [name for name in required if name not in given]:
        raise UsageError(f"{missing[0]} is required")
    return {inputs[name].dest: _value(inputs[name], value) for name, value in given.items()}


def _inputs(verb: Verb) -> dict[str, Option]:
    # The server runs outside the seat's sandbox, so it must not open a file that the seat names.
    return {
        _name(option): option
        for option in verb.options
        if not option.is_path and option.dest not in _LEFT_OUT
    }


def _name(option: Option) -> str:
    return option.name.lstrip("-").replace("-", "_")


def _kind(option: Option) -> type:
    return option.kind if option.value else bool


def _input_schema(verb: Verb, rank: Rank) -> dict[str, Any]:
    offered = {
        name: option
        for name, option in _inputs(verb).items()
        if option.right is None or rank in option.right.ranks
    }
    return {
        "type": "object",
        "properties": {name: _schema(option) for name, option in offered.items()},
        "required": [name for name, option in offered.items() if option.required],
        "additionalProperties": False,
    }


def _schema(option: Option) -> dict[str, Any]:
    one: dict[str, Any] = {"type": _TYPES[_kind(option)]}
    if option.choices:
        one["enum"] = list(option.choices)
    return ({"type": "array", "items": one} if option.many else one) | {"description": option.help}


def _value(option: Option, value: Any) -> Any:
    if not option.many:
        return _one(option, value)
    return [_one(option, item) for item in (value if isinstance(value, list) else [value])]


def _one(option: Option, value: Any) -> Any:
    kind = _kind(option)
    # JSON has one kind of number, so 30.0 is an integer and 30 a float.
    if kind in (int, float) and type(value) in (int, float) and abs(value) < 2**53:
        value = kind(value) if kind(value) == value else value
    if type(value) is not kind:
        raise UsageError(f"{_name(option)} must be of type {_TYPES[kind]}")
    if value == "":
        raise UsageError(f"{_name(option)} is empty")
    if option.choices and value not in option.choices:
        raise UsageError(f"{_name(option)} is one of {', '.join(option.choices)}")
    return value
