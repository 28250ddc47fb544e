"""A host as it would be seen over a byte stream: every argument and result passes through JSON."""

import json
from collections.abc import Collection, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from team.host.multiplexer import Multiplexer, Unreachable
from team.host.protocol import Host

# These hand over a terminal or hold something open, so they are no single question and answer.
NOT_DATA = {"holding_keys", "shown", "events"}

hints_of = cache(get_type_hints)


class Link:
    """With a `machine`, its calls are counted, and fail while it does not answer."""

    def __init__(self, target, machine=None, protocol=Host):
        self._target, self._machine, self._protocol = target, machine, protocol

    def __getattr__(self, name):
        value = getattr(self._target, name)
        if name == "mux":
            value = Link(value, self._machine, Multiplexer)
        elif callable(value):
            value = self._carried(name, value)
        setattr(self, name, value)  # the scheduler batches the calls of one and the same function
        return value

    def _carried(self, name, method):
        hints = dict(hints_of(getattr(self._protocol, name)))
        returns = hints.pop("return")

        def call(*arguments):
            if self._machine:
                if not self._machine.answers:
                    raise Unreachable("host", "the link is cut")
                self._machine.calls.append(name)
            if name in NOT_DATA:
                return method(*arguments)
            return through_json(method(*map(through_json, arguments, hints.values())), returns)

        return call


def through_json(value, hint):
    return _decoded(json.loads(json.dumps(_encoded(value), allow_nan=False)), hint)


def _encoded(value):
    if hasattr(value, "_fields"):
        return _encoded(value._asdict())
    if isinstance(value, dict):
        return {key: _encoded(each) for key, each in value.items()}
    return list(map(_encoded, value)) if isinstance(value, list | tuple) else value


def _decoded(data, hint):
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return _decoded(data, next(part for part in parts if _fits(data, part)))
    assert _fits(data, hint), f"{data!r} is no {hint}"
    if hasattr(hint, "_fields"):
        return hint(**{name: _decoded(data[name], part) for name, part in hints_of(hint).items()})
    if origin is tuple:
        parts = parts[:1] * len(data) if parts[-1] is ... else parts
        return tuple(_decoded(each, part) for each, part in zip(data, parts, strict=True))
    if origin in (None, Literal):
        return data
    if issubclass(origin, Mapping):
        return {_decoded(key, parts[0]): _decoded(each, parts[1]) for key, each in data.items()}
    return [_decoded(each, parts[0]) for each in data]


def _fits(data, hint):
    origin = get_origin(hint)
    if hasattr(hint, "_fields"):
        return isinstance(data, dict) and tuple(data) == hint._fields
    if origin is Literal:
        return data in get_args(hint)
    if origin and issubclass(origin, Collection):
        return isinstance(data, dict if issubclass(origin, Mapping) else list)
    return hint is Any or isinstance(data, {float: int | float, None: NoneType}.get(hint, hint))
