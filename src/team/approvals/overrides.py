"""`overrides.yaml`: the owner's own dialogs and quota figures for the shipped profiles.

It is checked by the kinds that check a team file. Only its approved text is ever in force.
"""

import re
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from team.agents import profiles
from team.errors import Unreadable
from team.roster.document import Node, NotYaml, compose
from team.roster.kinds import Boolean, Kind
from team.roster.load import InvalidFile, read_yaml
from team.roster.model import Problem
from team.roster.report import WHOLE_FILE, FileReport
from team.roster.sections import Field, Fields, ListOf, Section
from team.screens.additions import DialogRule, Overrides, ProfileAdditions, RowPattern
from team.screens.quota import QuotaRule
from team.screens.reading import Reading
from team.screens.screen import pattern
from team.store.paths import Place
from team.text import did_you_mean

_READINGS = ("unknown", "trust", "permission", "question")
_WINDOWS = ("session", "daily", "weekly")


def path(place: Place) -> Path:
    return place.approval_store() / "overrides.yaml"


def read(place: Place) -> str | None:
    """The text that is on disk now, once it is known to parse. None if there is no file."""
    try:
        if (text := read_yaml(path(place))) is not None:
            parse(text)
    except Unreadable as error:
        raise Unreadable("overrides", f"{path(place)} can't be parsed: {error}") from None
    return text


@cache
def parse(text: str) -> Overrides:
    """Check the file's text, and give the value that `profiles.load` takes."""
    try:
        root = compose(text)
    except NotYaml as error:
        raise InvalidFile([error.problem], "overrides") from None
    file = _FILE.read(root, "", _FirstFault(_FILE.homes_of))
    return tuple(_added(cli, body) for cli, body in file.get("profiles", {}).items())


def _added(cli: str, body: Fields) -> ProfileAdditions:
    dialogs = (
        DialogRule(f"overrides.{reading}[{index}]", Reading(reading), **_dialog_fields(rule))
        for reading, rules in body.get("screen", {}).items()
        for index, rule in enumerate(rules)
    )
    return ProfileAdditions(
        cli, tuple(dialogs), tuple(QuotaRule(**rule) for rule in body.get("quota", ()))
    )


def _dialog_fields(rule: Fields) -> dict[str, Any]:
    after = rule.get("none_after")
    return rule | {"none_after": after and (after["anchor"], after["patterns"])}


class _FirstFault(FileReport):
    """Ends the reading at the first fault, which it gives as `path: problem`."""

    def error(self, line: int | None, message: str) -> None:
        raise InvalidFile([Problem(line, message)], "overrides")

    def fault(self, line: int | None, where: str, problem: str) -> None:
        self.error(line, problem if where in ("", WHOLE_FILE) else f"{where}: {problem}")


class _Keys(Section):
    """A mapping of known keys. Its value holds those that were written, in their order."""

    def __init__(self, kinds: Mapping[str, Kind], required: Sequence[str] = ()) -> None:
        fields = {key: Field(kind, "", required=key in required) for key, kind in kinds.items()}
        super().__init__(fields, strict=True)
        self.defaults = Fields()
        self.expected = f"a mapping with keys from: {', '.join(kinds)}"

    def _report_missing(self, node: Node, key: str, where: str, report: FileReport) -> None:
        report.fault(node.line, where, f"{key} is required")

    def _unknown(self, key: str, where: str, report: FileReport) -> str:
        hint = did_you_mean(key, list(self._fields)) or f"; the keys are {', '.join(self._fields)}"
        return f"{key if where == WHOLE_FILE else f'{where}.{key}'}: unknown key{hint}"


class _List(ListOf):
    """A list with at least one entry, each named by its index."""

    def __init__(self, item: Kind) -> None:
        super().__init__(item, filled=True, most=sys.maxsize)

    def hint(self, node: Node) -> str:
        return ""

    def _name(self, item: Node, number: int, where: str) -> str:
        return f"{where}[{number - 1}]"


class _Format(Kind):
    expected = "1"

    def convert(self, node: Node) -> int | None:
        return 1 if str(node.typed) == "1" else None


class _Flag(Boolean):
    expected = "true or false"


class _ScreenText(Kind):
    """Text as a screen may show it, so none of the team file's limits on text apply."""

    expected = "text; put it in single quotes"

    def convert(self, node: Node) -> str | None:
        return text if isinstance(text := node.typed, str) and text else None


class _Regex(_ScreenText):
    def read(self, node: Node, where: str, report: FileReport) -> Any:
        try:
            pattern(source := super().read(node, where, report))
        except (re.error, OverflowError, RecursionError) as error:
            report.fault(node.line, where, f"is not a regular expression: {error}")
        return source


class _Regexes(_List):
    """One regular expression, or a list of them."""

    def read(self, node: Node, where: str, report: FileReport) -> tuple[Any, ...] | None:
        if isinstance(node.value, list):
            return super().read(node, where, report)
        return (self._item.read(node, where, report),)


class _RowPattern(_Regex):
    """A regular expression, alone or in a mapping with its exceptions."""

    _in_full = _Keys(
        {"match": _Regex(), "except": _Regexes(_Regex()), "ignore_case": _Flag()}, ["match"]
    )

    def read(self, node: Node, where: str, report: FileReport) -> RowPattern:
        if not isinstance(node.value, dict):
            return RowPattern(super().read(node, where, report))
        fields = self._in_full.read(node, where, report)
        flag = "(?i)" if fields.get("ignore_case") else ""
        exceptions = tuple(flag + source for source in fields.get("except", ()))
        return RowPattern(flag + fields["match"], exceptions)


class _Dialog(_Keys):
    def read(self, node: Node, where: str, report: FileReport) -> Fields:
        fields = super().read(node, where, report)
        if not fields.keys() - {"on_footer", "without_rule"}:
            problem = "names nothing to look for, so it would match every screen"
            report.fault(node.line, where, problem)
        return fields


class _Quota(_Keys):
    def read(self, node: Node, where: str, report: FileReport) -> Fields:
        fields = super().read(node, where, report)
        if fields["window"] not in _WINDOWS:
            problem = f"must be one of {', '.join(_WINDOWS)}"
            report.fault(fields.line_of("window"), f"{where}.window", problem)
        if ("left" in fields) == ("used" in fields):
            report.fault(node.line, where, "needs either left or used")
        for key in ("left", "used", "resets"):
            for group in pattern(r"\{(\d+)\}").findall(fields.get(key, "")):
                if float(group) > pattern(fields["match"]).groups:
                    problem = f"match has no group {group}"
                    report.fault(fields.line_of(key), f"{where}.{key}", problem)
        return fields


class _Additions(_Keys):
    def read(self, node: Node, where: str, report: FileReport) -> Fields:
        if not (fields := super().read(node, where, report)):
            report.fault(node.line, where, "needs screen, quota or both")
        return fields


class _Profiles(_Keys):
    def members(self, node: Node, where: str, report: FileReport) -> Any:
        return super().members(node, where, report) if node.typed else {}


_ROWS = _List(_RowPattern())
_DIALOG = _Dialog(
    {
        "any": _ROWS,
        "all": _ROWS,
        "footer": _ScreenText(),
        "on_footer": _Flag(),
        "without_rule": _Flag(),
        "below_last_rule": _RowPattern(),
        "none_after": _Keys({"anchor": _RowPattern(), "patterns": _ROWS}, ["anchor", "patterns"]),
    }
)
_QUOTA = _Quota(
    dict.fromkeys(QuotaRule._fields, _ScreenText()) | {"match": _Regex()},
    ["account", "window", "match"],
)
_ADDITIONS = _Additions(
    {"screen": _Keys(dict.fromkeys(_READINGS, _List(_DIALOG))), "quota": _List(_QUOTA)}
)
_FILE = _Keys(
    {"format": _Format(), "profiles": _Profiles(dict.fromkeys(profiles.names(), _ADDITIONS))},
    ["format"],
)
