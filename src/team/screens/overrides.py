"""The owner's `overrides.yaml`: more dialogs and quota figures for the shipped profiles."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from team.errors import Unreadable
from team.screens.quota import QuotaRule
from team.screens.reading import Reading
from team.screens.screen import pattern
from team.text import did_you_mean

T = TypeVar("T")
Path = tuple[str | int, ...]

_READINGS = ("unknown", "trust", "permission", "question")
_WINDOWS = ("session", "daily", "weekly")
_LAST_ROWS = 20


class InvalidOverrides(Unreadable):
    """`path` holds the keys and indexes that lead to the value at fault."""

    def __init__(self, path: Path, problem: str) -> None:
        where = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)
        super().__init__("overrides", f"{where[1:]}: {problem}" if path else problem)
        self.path = path


class RowPattern(NamedTuple):
    match: str
    unless: tuple[str, ...] = ()

    def within(self, rows: Sequence[str]) -> bool:
        return any(
            pattern(self.match).search(row)
            and not any(pattern(exception).search(row) for exception in self.unless)
            for row in rows
        )


class DialogRule(NamedTuple):
    """It holds when all that it states is true of the last rows that are not blank."""

    name: str
    reading: Reading
    any: tuple[RowPattern, ...] = ()
    all: tuple[RowPattern, ...] = ()
    footer: str = ""
    on_footer: bool = False
    without_rule: bool = False
    below_last_rule: RowPattern | None = None
    none_after: tuple[RowPattern, tuple[RowPattern, ...]] | None = None

    def holds(self, text: str) -> bool:
        rows = [row for row in text.split("\n") if row][-_LAST_ROWS:]
        searched = rows[-1:] if self.on_footer else rows
        below_rule = _after(RowPattern(r"^\s*[─━]{8,}"), rows)
        if self.none_after:
            anchor, forbidden = self.none_after
            later = _after(anchor, rows)
            if later is None or any(each.within(later) for each in forbidden):
                return False
        return (
            (not self.any or any(each.within(searched) for each in self.any))
            and all(each.within(searched) for each in self.all)
            and self.footer in "".join(rows[-1:])
            and not (self.without_rule and below_rule is not None)
            and (not self.below_last_rule or self.below_last_rule.within(below_rule or ()))
        )


def _after(anchor: RowPattern, rows: list[str]) -> list[str] | None:
    """The rows under the last one that `anchor` matches."""
    places = [index for index, row in enumerate(rows) if anchor.within([row])]
    return rows[places[-1] + 1 :] if places else None


class Added(NamedTuple):
    cli: str
    dialogs: tuple[DialogRule, ...]
    quota: tuple[QuotaRule, ...]


Overrides = tuple[Added, ...]


def parse(data: object) -> Overrides:
    """Check the parsed file, and give the value that `profiles.load` takes."""
    from team.screens.profiles import names

    top = _mapping(data, (), ("format", "profiles"), required=("format",))
    if str(top["format"]) != "1":
        raise InvalidOverrides(("format",), "must be 1")
    profiles = _mapping(top.get("profiles") or {}, ("profiles",), names())
    return tuple(_added(cli, body, ("profiles", cli)) for cli, body in profiles.items())


def _added(cli: str, value: object, path: Path) -> Added:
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


def _dialog(value: object, path: Path) -> DialogRule:
    fields = _fields(value, path, _DIALOG_KEYS)
    if not fields.keys() - {"on_footer", "without_rule"}:
        raise InvalidOverrides(path, "names nothing to look for, so it would match every screen")
    *_, reading, index = path
    return DialogRule(f"overrides.{reading}[{index}]", Reading(str(reading)), **fields)


def _quota(value: object, path: Path) -> QuotaRule:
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


def _row_pattern(value: object, path: Path) -> RowPattern:
    if not isinstance(value, dict):
        return RowPattern(_regex(value, path))
    checks = {"match": _regex, "except": _regexes, "ignore_case": _boolean}
    fields = _fields(value, path, checks, required=("match",))
    flag = "(?i)" if fields.get("ignore_case") else ""
    return RowPattern(flag + fields["match"], tuple(flag + x for x in fields.get("except", ())))


def _row_patterns(value: object, path: Path) -> tuple[RowPattern, ...]:
    return _list(value, path, _row_pattern)


def _none_after(value: object, path: Path) -> tuple[RowPattern, tuple[RowPattern, ...]]:
    checks = {"anchor": _row_pattern, "patterns": _row_patterns}
    fields = _fields(value, path, checks, required=tuple(checks))
    return fields["anchor"], fields["patterns"]


def _fields(
    value: object, path: Path, checks: dict[str, Any], required: Sequence[str] = ()
) -> dict[str, Any]:
    mapping = _mapping(value, path, tuple(checks), required)
    return {key: checks[key](item, (*path, key)) for key, item in mapping.items()}


def _mapping(
    value: object, path: Path, keys: Sequence[str], required: Sequence[str] = ()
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


def _list(value: object, path: Path, check: Callable[[object, Path], T]) -> tuple[T, ...]:
    if not isinstance(value, list) or not value:
        raise InvalidOverrides(path, "must be a list with at least one entry")
    return tuple(check(item, (*path, index)) for index, item in enumerate(value))


def _text(value: object, path: Path) -> str:
    if not isinstance(value, str) or not value:
        raise InvalidOverrides(path, "must be text; put it in single quotes")
    return value


def _boolean(value: object, path: Path) -> bool:
    if not isinstance(value, bool):
        raise InvalidOverrides(path, "must be true or false")
    return value


def _regex(value: object, path: Path) -> str:
    source = _text(value, path)
    try:
        pattern(source)
    except (re.error, OverflowError, RecursionError) as error:
        raise InvalidOverrides(path, f"is not a regular expression: {error}") from None
    return source


def _regexes(value: object, path: Path) -> tuple[str, ...]:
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
