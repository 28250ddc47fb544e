"""Values as JSON, written and checked by their annotations.

Reading builds only what the annotation names, so the sender never chooses a class.
"""

import json
import math
from binascii import a2b_base64, b2a_base64
from collections.abc import Callable, Collection, Mapping
from enum import Enum
from functools import cache
from pathlib import PurePath
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

from team.host.far.wire import Garbled


class _Form(NamedTuple):
    """How values of one annotation become JSON's types, and come back."""

    write: Callable[[Any], Any]
    read: Callable[[Any], Any]  # raises ValueError for data that does not fit


def dump(value: Any, hint: Any) -> bytes:
    text = json.dumps(write(value, hint), ensure_ascii=False, allow_nan=False)
    return text.encode(errors="surrogatepass")


def load(data: bytes, hint: Any) -> Any:
    try:
        text = data.decode(errors="surrogatepass")
        return read(json.loads(text, parse_float=_finite, parse_constant=_finite), hint)
    except (ValueError, RecursionError):
        raise Garbled("something that is no JSON") from None


def write(value: Any, hint: Any) -> Any:
    return _form(hint).write(value)


def read(data: Any, hint: Any) -> Any:
    form = _form(hint)
    try:
        return form.read(data)
    except ValueError:
        raise Garbled("a value of the wrong type") from None


@cache
def _form(hint: Any) -> _Form:
    kind: Any = get_origin(hint) or hint or NoneType
    parts = get_args(hint)
    if kind in _PLAIN:
        return _PLAIN[kind]
    if kind is Literal:
        return _Form(_same, lambda data: parts[parts.index(data)])
    if kind in (Union, UnionType):
        return _union(parts)
    if hasattr(kind, "_fields"):
        return _row(tuple(get_type_hints(kind).values()), kind._make)
    if kind is tuple and parts[-1] is not ...:
        return _row(parts, tuple)
    if issubclass(kind, Enum):
        return _Form(lambda member: member.value, kind)
    if issubclass(kind, PurePath):
        return _Form(str, lambda data: kind(_a(str, data)))
    if issubclass(kind, Mapping):
        pairs = _many(tuple[parts], dict)  # type: ignore[valid-type]
        return _Form(lambda mapping: pairs.write(mapping.items()), pairs.read)
    if issubclass(kind, Collection):
        return _many(parts[0], kind if kind in (tuple, set, frozenset) else list)
    raise TypeError(f"{hint} can't be sent to a host")


def _row(hints: tuple[Any, ...], make: Callable[[Any], Any]) -> _Form:
    writers, readers = [_form(each).write for each in hints], [_form(each).read for each in hints]
    return _Form(
        lambda row: [write(each) for write, each in zip(writers, row, strict=True)],
        lambda data: make([read(each) for read, each in zip(readers, _a(list, data), strict=True)]),
    )


def _many(hint: Any, make: Callable[[Any], Any]) -> _Form:
    write, read = _form(hint)
    return _Form(lambda all: list(map(write, all)), lambda data: make(map(read, _a(list, data))))


def _union(options: tuple[Any, ...]) -> _Form:
    """None stands for itself. Where there is more to choose from, a value names its option."""
    others = [option for option in options if option is not NoneType]
    some = _form(others[0]) if len(others) == 1 else _choice(others)
    if NoneType not in options:
        return some
    return _Form(
        lambda value: None if value is None else some.write(value),
        lambda data: None if data is None else some.read(data),
    )


def _choice(options: list[Any]) -> _Form:
    forms = dict(enumerate(map(_form, options)))
    kinds = [get_origin(option) or option for option in options]
    kinds = [str if kind is Literal else kind for kind in kinds]

    def write(value: Any) -> Any:
        fitting = (index for index, kind in enumerate(kinds) if isinstance(value, kind))
        index = kinds.index(type(value)) if type(value) in kinds else next(fitting)
        return [index, forms[index].write(value)]

    def read(data: Any) -> Any:
        index, value = _a(list, data)
        return _a(_Form, forms.get(_a(int, index))).read(value)

    return _Form(write, read)


def _same(value: Any) -> Any:
    return value


def _a(kind: type, data: Any) -> Any:
    if type(data) is not kind:
        raise ValueError
    return data


def _whole(data: Any) -> Any:
    if _a(int, data).bit_length() > 63:
        raise ValueError
    return data


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


_PLAIN: dict[Any, _Form] = {
    Any: _Form(_same, _same),
    NoneType: _Form(_same, lambda data: _a(NoneType, data)),
    bool: _Form(bool, lambda data: _a(bool, data)),
    int: _Form(_same, _whole),
    float: _Form(_same, lambda data: data if type(data) is float else _whole(data)),
    str: _Form(_same, lambda data: _a(str, data)),
    bytes: _Form(
        lambda value: b2a_base64(value, newline=False).decode(),
        lambda data: a2b_base64(_a(str, data), strict_mode=True),
    ),
}
