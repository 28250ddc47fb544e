"""Load each agent CLI's profile from the `profile.yaml` in its folder."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml

from team.errors import Unreadable
from team.screens.additions import Overrides
from team.screens.box import BoxShape
from team.screens.models import Models
from team.screens.profile import Flags, Login, Profile, Rule, Starter, TrustAnswer
from team.screens.quota import QuotaRule
from team.screens.reading import Reading

_FOLDER = os.path.dirname(__file__)


@cache
def names() -> tuple[str, ...]:
    clis = (name.replace("_", "-") for name in sorted(os.listdir(_FOLDER)))
    return tuple(cli for cli in clis if os.path.isfile(_file_of(cli)))


@cache
def process_names() -> frozenset[str]:
    """Every CLI's processes. Nearly all commands ask, so only that line of each file is parsed."""
    lines = (_source(cli).partition("\nprocesses:")[2].partition("\n")[0] for cli in names())
    lists = yaml.load(f"[{','.join(lines)}]", yaml.CSafeLoader)
    return frozenset(name for processes in lists for name in processes)


@cache
def load(cli: str, overrides: Overrides | None = None) -> Profile:
    if cli not in names():
        raise Unreadable("cli", f'no profile for "{cli}"; the CLIs are {", ".join(names())}')
    if overrides is None:
        return build(cli, yaml.load(_source(cli), yaml.CSafeLoader))
    profile = load(cli)
    for added in overrides:
        if added.cli == cli:
            return profile._replace(added_dialogs=added.dialogs, quota=profile.quota + added.quota)
    return profile


def build(cli: str, data: Mapping[str, Any]) -> Profile:
    """The profile that a parsed data file describes."""
    fields = {key: _PARTS.get(key, _frozen)(value) for key, value in data.items()}
    return Profile(cli, **fields)


def _file_of(cli: str) -> str:
    return os.path.join(_FOLDER, cli.replace("-", "_"), "profile.yaml")


def _source(cli: str) -> str:
    with open(_file_of(cli), encoding="utf-8") as file:
        return file.read()


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _record(kind: Any, fields: Mapping[str, Any]) -> Any:
    return kind(**{key: _frozen(value) for key, value in fields.items()})


def _rules(rules: Mapping[str, Mapping[str, str]]) -> tuple[Rule, ...]:
    return tuple(_rule(name, fields) for name, fields in rules.items())


def _rule(name: str, fields: Mapping[str, str]) -> Rule:
    patterns = tuple((part, source) for part, source in fields.items() if part != "reads")
    return Rule(name, Reading(fields["reads"]), patterns)


def _hatch(name: str) -> str:
    if not (name.isidentifier() and os.path.isfile(os.path.join(_FOLDER, name, "hatch.py"))):
        raise Unreadable("profile", f'the hatch "{name}" names no folder that has a hatch.py')
    return name


_PARTS: Mapping[str, Any] = {
    "init": lambda fields: _record(Starter, fields),
    "login": lambda fields: _record(Login, fields),
    "launch": lambda launch: {when: _record(Flags, flags) for when, flags in launch.items()},
    "trust_answer": lambda fields: _record(TrustAnswer, fields),
    "models": lambda fields: _record(Models, fields),
    "quota": lambda rules: tuple(_record(QuotaRule, rule) for rule in rules),
    "box": lambda fields: _record(BoxShape, fields),
    "with_box": _rules,
    "without_box": _rules,
    "hatch": _hatch,
}
