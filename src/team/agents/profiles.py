"""Load each agent CLI's profile from the `profile.yaml` in its folder."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import yaml

from team.agents.shipped import FOLDER, list_in, source
from team.agents.shipped import names as names
from team.errors import Unreadable
from team.screens.additions import Overrides
from team.screens.box import BoxShape
from team.screens.dialogs import Answering
from team.screens.models import Models
from team.screens.profile import (
    PARTS,
    PARTS_WITH_BOX,
    SITUATIONS,
    Flags,
    Login,
    Profile,
    Rule,
    StarterSeat,
    TrustAnswer,
)
from team.screens.quota import QuotaRule
from team.screens.reading import Reading
from team.text import did_you_mean

T = TypeVar("T", bound=NamedTuple)

_NOT_IN_FILE = ("cli", "added_dialogs")
_RECORDS: Mapping[str, type[NamedTuple]] = {
    "init": StarterSeat,
    "login": Login,
    "trust_answer": TrustAnswer,
    "answering": Answering,
    "models": Models,
    "box": BoxShape,
}
_READINGS = tuple(each for each in Reading if each != Reading.UNREACHABLE)


@cache
def config_variables() -> tuple[str, ...]:
    """The variables that name the CLIs' configuration folders."""
    return tuple(name for cli in names() for name in list_in(cli, "config_folder")[:1])


@cache
def load(cli: str, overrides: Overrides | None = None) -> Profile:
    if cli not in names():
        raise Unreadable("cli", f'no profile for "{cli}"; the CLIs are {", ".join(names())}')
    if overrides is None:
        return build(cli, yaml.load(source(cli), yaml.CSafeLoader))
    profile = load(cli)
    for added in overrides:
        if added.cli == cli:
            return profile._replace(added_dialogs=added.dialogs, quota=profile.quota + added.quota)
    return profile


@cache
def families_meant_by(model: str) -> tuple[str, ...]:
    """That family alone. A CLI's name, or an id that we don't know, may stand for any."""
    known = dict.fromkeys(family for cli in names() for family in load(cli).models.shown)
    return (model,) if model in known else tuple(known)


def build(cli: str, data: Mapping[str, Any]) -> Profile:
    """The profile that a parsed data file describes. A key that nothing would read is refused."""
    _check_keys(data, [key for key in Profile._fields if key not in _NOT_IN_FILE], cli)
    fields = {key: _part(key, value, f"{cli}.{key}") for key, value in data.items()}
    return _record(Profile, fields | {"cli": cli}, cli)


def _part(key: str, value: Any, where: str) -> Any:
    match key:
        case "launch" | "integration":
            _check_keys(value, SITUATIONS if key == "launch" else list(value), where)
            return {name: _record(Flags, each, f"{where}.{name}") for name, each in value.items()}
        case "with_box" | "without_box":
            parts = PARTS_WITH_BOX if key == "with_box" else PARTS
            return [_rule(name, each, parts, f"{where}.{name}") for name, each in value.items()]
        case "quota":
            return [_record(QuotaRule, rule, where) for rule in value]
        case "hatch":
            return _hatch(value)
    return _record(_RECORDS[key], value, where) if key in _RECORDS else value


def _record(kind: type[T], fields: Mapping[str, Any], where: str) -> T:
    _check_keys(fields, kind._fields, where)
    for key in kind._fields:
        if key not in fields and key not in kind._field_defaults:
            raise Unreadable("profile", f"the profile {where} lacks the key {key}")
    given = {**kind._field_defaults, **fields}
    values = (given[key] for key in kind._fields)
    return kind._make(tuple(value) if isinstance(value, list) else value for value in values)


def _rule(name: str, fields: Mapping[str, str], parts: Sequence[str], where: str) -> Rule:
    _check_keys(fields, ("reads", *parts), where)
    if (reading := fields.get("reads", "")) not in _READINGS:
        raise Unreadable("profile", f"the profile {where} needs `reads`: {', '.join(_READINGS)}")
    patterns = tuple((part, source) for part, source in fields.items() if part != "reads")
    return Rule(name, Reading(reading), patterns)


def _check_keys(fields: Iterable[str], known: Sequence[str], where: str) -> None:
    for key in fields:
        if key not in known:
            hint = did_you_mean(str(key), known)
            raise Unreadable("profile", f'the profile {where} has the unknown key "{key}"{hint}')


def _hatch(name: str) -> str:
    if not (name.isidentifier() and os.path.isfile(os.path.join(FOLDER, name, "hatch.py"))):
        raise Unreadable("profile", f'the hatch "{name}" names no folder that has a hatch.py')
    return name
