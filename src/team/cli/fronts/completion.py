"""`team completion`: a shell's completion script, made from the catalog."""

import argparse
import shlex
from pathlib import Path
from typing import Any, NamedTuple

import shtab

from team.catalog import VERBS
from team.catalog.verb import Option
from team.cli.terminal import Terminal

_SEAT_FUNCTIONS = {
    "bash": '_team_seats() {{\n  compgen -W "$(sh -c {scan})" -- "$1"\n}}',
    "zsh": '_team_seats() {{\n  compadd "$@" -- $(sh -c {scan})\n}}',
    "fish": "function _team_seats\n  sh -c {scan}\nend",
}
_SEATS: Any = {"bash": "_team_seats", "zsh": "_team_seats", "fish": "(_team_seats)"}
_MOST_REPEATS = 8  # in zsh, shtab completes only the first word of `nargs="*"`
# shtab's zsh script tells only `eval` from autoloading, so `source` would fail.
_ZSH_LOADING = ("$zsh_eval_context[-1] == eval", "$zsh_eval_context[-1] != *func")


class Completion(NamedTuple):
    """The result of `team completion`."""

    shell: str
    script: str


def run(terminal: Terminal, *, shell: str) -> Completion | None:
    scan = shlex.quote(Path(__file__).with_name("seat_names.sh").read_text())
    preamble = _SEAT_FUNCTIONS[shell].format(scan=scan)
    script = shtab.complete(_parser(), shell, preamble=preamble).replace(*_ZSH_LOADING)
    if terminal.quiet:
        return Completion(shell, script)
    terminal.print(script)
    return None


def _parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser("team")
    root.add_argument("--version", action="version", help="print the version")
    branches = {"": root.add_subparsers()}
    verbs = [verb for verb in VERBS.values() if not verb.hidden]
    for verb in verbs:
        family, _, word = verb.name.rpartition(" ")
        if family not in branches:
            members = (each.name.split()[1] for each in verbs if each.name.startswith(f"{family} "))
            parent = branches[""].add_parser(family, help=", ".join(members))
            branches[family] = parent.add_subparsers()
        parser = branches[family].add_parser(word, help=_literal(verb.summary))
        for option in verb.options:
            _add(parser, option)
    return root


def _add(parser: argparse.ArgumentParser, option: Option) -> None:
    how: dict[str, Any] = {"action": "store_true"}
    if option.value:
        how = {"choices": option.choices or None}
    if option.many and not option.positional:
        how["action"] = "append"
    for _ in range(_MOST_REPEATS if option.many and option.positional else 1):
        action: Any = parser.add_argument(option.name, help=_literal(option.help), **how)
        if option.seat:
            action.complete = _SEATS
        elif option.is_path:
            action.complete = shtab.FILE


def _literal(words: str) -> str:
    """argparse takes help for a format string."""
    return words.replace("%", "%%")
