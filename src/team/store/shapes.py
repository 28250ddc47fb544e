"""Check parsed JSON against the TypedDict that describes it. Unknown fields are let through."""

from collections.abc import Callable
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

Validator = Callable[[Any], str | None]


@cache
def validator_for(shape: Any) -> Validator:
    """A function that gives the path of a value's first part that does not fit, else None."""
    origin, arguments = get_origin(shape), get_args(shape)
    if is_typeddict(shape):
        return _record_validator(shape)
    if origin in (dict, list):
        return _container_validator(origin, arguments[-1])
    if origin is Literal:
        return lambda value: None if value in arguments else ""
    if origin in (Union, UnionType):
        options = [validator_for(option) for option in arguments]
        return lambda value: None if any(fit(value) is None for fit in options) else ""
    accepted = (int, float) if shape is float else shape
    return lambda value: None if isinstance(value, accepted) else ""


def _container_validator(kind: Any, item_shape: Any) -> Validator:
    check_item = validator_for(item_shape)

    def check(value: Any) -> str | None:
        if type(value) is not kind:
            return ""
        for key, item in value.items() if kind is dict else enumerate(value):
            if type(item) is not item_shape and (path := check_item(item)) is not None:
                return f".{key}{path}"
        return None

    return check


def _record_validator(shape: Any) -> Validator:
    shapes, required = get_type_hints(shape), shape.__required_keys__
    fields = {name: validator_for(field) for name, field in shapes.items()}

    def check(value: Any) -> str | None:
        if not isinstance(value, dict):
            return ""
        for name, item in value.items():
            # Most fields are plain strings, and `status` checks thousands: spare them the call.
            is_plain = type(item) is shapes.get(name)
            if not is_plain and name in fields and (path := fields[name](item)) is not None:
                return f".{name}{path}"
        return None if value.keys() >= required else f".{min(required - value.keys())}"

    return check
