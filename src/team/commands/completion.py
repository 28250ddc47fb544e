"""`team completion`: a shell's completion script, made from the catalog."""

import argparse
import shlex
from pathlib import Path
from typing import Any, NamedTuple

import shtab

from team.commands.call import Call
from team.commands.catalog import VERBS
from team.commands.catalog.verb import Option

_SEAT_FUNCTIONS = {
    "bash": '_team_seats() {{\n  compgen -W "$(sh -c {scan})" -- "$1"\n}}',
    "zsh": '_team_seats() {{\n  compadd "$@" -- $(sh -c {scan})\n}}',
    "fish": "function _team_seats\n  sh -c {scan}\nend",
}
_SEATS: Any = {"bash": "_team_seats", "zsh": "_team_seats", "fish": "(_team_seats)"}
_PATH_VALUES = ("file", "path")


class Completion(NamedTuple):
    shell: str
    script: str


def run(call: Call, *, shell: str) -> Completion:
    scan = shlex.quote(Path(__file__).with_name("seat_names.sh").read_text())
    preamble = _SEAT_FUNCTIONS[shell].format(scan=scan)
    return Completion(shell, shtab.complete(_parser(), shell, preamble=preamble))


def _parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser("team")
    root.add_argument("--version", action="version", help="print the version")
    branches = {"": root.add_subparsers()}
    verbs = [verb for verb in VERBS.values() if not verb.hidden]
    for verb in verbs:
        family, _, word = verb.name.rpartition(" ")
        if family not in branches:
            members = (each.name.split()[1] for each in verbs if each.name.startswith(f"{family} "))
            branches[family] = (
                branches[""].add_parser(family, help=", ".join(members)).add_subparsers()
            )
        parser = branches[family].add_parser(word, help=_literal(verb.summary))
        for option in verb.options:
            _add(parser, option)
    return root


def _add(parser: argparse.ArgumentParser, option: Option) -> None:
    how: dict[str, Any] = {"choices": option.choices or None}
    if not option.value:
        how = {"action": "store_true"}
    elif option.many:
        how |= {"nargs": "*"} if option.positional else {"action": "append"}
    action: Any = parser.add_argument(option.name, help=_literal(option.help), **how)
    if option.seat:
        action.complete = _SEATS
    elif option.value in _PATH_VALUES:
        action.complete = shtab.FILE


def _literal(words: str) -> str:
    """argparse takes help for a format string."""
    return words.replace("%", "%%")
