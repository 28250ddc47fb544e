"""Check the owner's `overrides.yaml`: more dialogs and quota figures for the shipped profiles."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from team.agents.profiles import names
from team.errors import Unreadable
from team.screens.additions import Added, DialogRule, Overrides, RowPattern
from team.screens.quota import QuotaRule
from team.screens.reading import Reading
from team.screens.screen import pattern
from team.text import did_you_mean

T = TypeVar("T")
KeyPath = tuple[str | int, ...]

_READINGS = ("unknown", "trust", "permission", "question")
_WINDOWS = ("session", "daily", "weekly")


class InvalidOverrides(Unreadable):
    """`path` holds the keys and indexes that lead to the value at fault."""

    def __init__(self, path: KeyPath, problem: str) -> None:
        where = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
        super().__init__("overrides", f"{where[1:]}: {problem}" if path else problem)
        self.path = path


def parse(data: object) -> Overrides:
    """Check the parsed file, and give the value that `profiles.load` takes."""
    top = _mapping(data, (), ("format", "profiles"), required=("format",))
    if str(top["format"]) != "1":
        raise InvalidOverrides(("format",), "must be 1")
    profiles = _mapping(top.get("profiles") or {}, ("profiles",), names())
    return tuple(_added(cli, body, ("profiles", cli)) for cli, body in profiles.items())


def _added(cli: str, value: object, path: KeyPath) -> Added:
    body = _mapping(value, path, ("screen", "quota"))
    if not body:
        raise InvalidOverrides(path, "needs screen, quota or both")
    screen = _mapping(body.get("screen", {}), (*path, "screen"), _READINGS)
    dialogs = (
        rule
        for reading, rules in screen.items()
        for rule in _list(rules, (*path, "screen", reading), _dialog)
    )
    quota = _list(body["quota"], (*path, "quota"), _quota) if "quota" in body else ()
    return Added(cli, tuple(dialogs), quota)


def _dialog(value: object, path: KeyPath) -> DialogRule:
    fields = _fields(value, path, _DIALOG_KEYS)
    if not fields.keys() - {"on_footer", "without_rule"}:
        raise InvalidOverrides(path, "names nothing to look for, so it would match every screen")
    *_, reading, index = path
    return DialogRule(f"overrides.{reading}[{index}]", Reading(str(reading)), **fields)


def _quota(value: object, path: KeyPath) -> QuotaRule:
    checks = dict.fromkeys(QuotaRule._fields, _text) | {"match": _regex}
    fields = _fields(value, path, checks, required=("account", "window", "match"))
    if fields["window"] not in _WINDOWS:
        raise InvalidOverrides((*path, "window"), f"must be one of {', '.join(_WINDOWS)}")
    if ("left" in fields) == ("used" in fields):
        raise InvalidOverrides(path, "needs either left or used")
    for key in ("left", "used", "resets"):
        for group in pattern(r"\{(\d+)\}").findall(fields.get(key, "")):
            if float(group) > pattern(fields["match"]).groups:
                raise InvalidOverrides((*path, key), f"match has no group {group}")
    return QuotaRule(**fields)


def _row_pattern(value: object, path: KeyPath) -> RowPattern:
    if not isinstance(value, dict):
        return RowPattern(_regex(value, path))
    checks = {"match": _regex, "except": _regexes, "ignore_case": _boolean}
    fields = _fields(value, path, checks, required=("match",))
    flag = "(?i)" if fields.get("ignore_case") else ""
    exceptions = tuple(flag + source for source in fields.get("except", ()))
    return RowPattern(flag + fields["match"], exceptions)


def _row_patterns(value: object, path: KeyPath) -> tuple[RowPattern, ...]:
    return _list(value, path, _row_pattern)


def _none_after(value: object, path: KeyPath) -> tuple[RowPattern, tuple[RowPattern, ...]]:
    checks = {"anchor": _row_pattern, "patterns": _row_patterns}
    fields = _fields(value, path, checks, required=tuple(checks))
    return fields["anchor"], fields["patterns"]


def _fields(
    value: object, path: KeyPath, checks: dict[str, Any], required: Sequence[str] = ()
) -> dict[str, Any]:
    mapping = _mapping(value, path, tuple(checks), required)
    return {key: checks[key](item, (*path, key)) for key, item in mapping.items()}


def _mapping(
    value: object, path: KeyPath, keys: Sequence[str], required: Sequence[str] = ()
) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InvalidOverrides(path, f"must be a mapping with keys from: {', '.join(keys)}")
    for key in map(str, value):
        if key not in keys:
            hint = did_you_mean(key, keys) or f"; the keys are {', '.join(keys)}"
            raise InvalidOverrides((*path, key), f"unknown key{hint}")
    for key in required:
        if key not in value:
            raise InvalidOverrides(path, f"{key} is required")
    return value


def _list(value: object, path: KeyPath, check: Callable[[object, KeyPath], T]) -> tuple[T, ...]:
    if not isinstance(value, list) or not value:
        raise InvalidOverrides(path, "must be a list with at least one entry")
    return tuple(check(item, (*path, index)) for index, item in enumerate(value))


def _text(value: object, path: KeyPath) -> str:
    if not isinstance(value, str) or not value:
        raise InvalidOverrides(path, "must be text; put it in single quotes")
    return value


def _boolean(value: object, path: KeyPath) -> bool:
    if not isinstance(value, bool):
        raise InvalidOverrides(path, "must be true or false")
    return value


def _regex(value: object, path: KeyPath) -> str:
    source = _text(value, path)
    try:
        pattern(source)
    except (re.error, OverflowError, RecursionError) as error:
        raise InvalidOverrides(path, f"is not a regular expression: {error}") from None
    return source


def _regexes(value: object, path: KeyPath) -> tuple[str, ...]:
    return _list(value, path, _regex) if isinstance(value, list) else (_regex(value, path),)


_DIALOG_KEYS = {
    "any": _row_patterns,
    "all": _row_patterns,
    "footer": _text,
    "on_footer": _boolean,
    "without_rule": _boolean,
    "below_last_rule": _row_pattern,
    "none_after": _none_after,
}
