"""The one reader of a seat's launch line, which is a line for `sh`. Nothing here runs it."""

import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import takewhile
from typing import NamedTuple

# Atomic groups, because Python before 3.11.5, as in Debian 12, matches possessive ones wrongly.
_SUBSTITUTION = r"\$\((?>(?:[^()]|\([^()]*\))*)\)|`[^`]*`|\$\{[^{}]*\}"
_QUOTED = r"""'[^']*'|"(?>(?:[^"\\]|\\[\s\S])*)\""""
_TOKEN = (
    r"(?:[ \t]|\\\n)+|#.*"
    r"|(?P<redirect>[0-9]?[<>][<>&|]?)"
    r"|(?P<operator>[;&|()\n])"
    rf"""|(?P<word>(?>(?:{_SUBSTITUTION}|{_QUOTED}|\\[\s\S]|[^ \t\n'"\\;&|<>()`])+))"""
    r"|(?P<unclosed>[\s\S]+)"
)
_VARIABLE = r"\$(?P<name>\w+)|\$\{(?P<braced>\w+)(?::?-(?P<default>[^{}]*))?\}"
_PART = (
    r"""'(?P<single>[^']*)'|"(?P<double>(?:[^"\\]|\\[\s\S])*)\""""
    rf"|\\(?P<escaped>[\s\S])|{_VARIABLE}"
)
_PART_IN_QUOTES = rf"""\\(?P<escaped>[$`"\\\n])|{_VARIABLE}"""
_PREFIXES = ("exec", "command", "env", "/usr/bin/env")  # they only run the words after them
_BUILT_INS = ("cd", "export", "eval", "set", "unset", ".", "source", "ulimit", "umask")
_KEYWORDS = ("if", "for", "while", "until", "case")
_SPECIAL = frozenset("'\"\\$`*?[{")


class Command(NamedTuple):
    """One command of a line. Its words are as they were written, without redirections."""

    assignments: Sequence[str] = ()  # before it, or given to `env`
    first: str = ""  # the program, behind any `exec` or `env`
    rest: Sequence[str] = ()
    unset: Sequence[str] = ()  # by `env -u`

    @property
    def program(self) -> str | None:
        """What the shell makes of the first word; None if only running it would tell."""
        if quoted := re.fullmatch(r"""'([^']+)'|"([^"\\$`]+)\"""", self.first):
            return quoted[1] or quoted[2]
        is_shells = self.first in (*_BUILT_INS, *_KEYWORDS) or _SPECIAL & set(self.first)
        is_option = self.first.startswith("-")  # of a prefix, and it may take a value
        return None if is_shells or is_option else os.path.expanduser(self.first) or None


class LaunchLine(NamedTuple):
    commands: Sequence[Command]  # never empty
    script: str  # for `sh -c`: the line, followed by the script's own arguments

    @property
    def command(self) -> Command:
        """The last one, which gets our flags, and so is the one that starts the CLI."""
        return self.commands[-1]

    @property
    def is_literal(self) -> bool:
        """Whether it is one command, whose words the shell takes as they stand."""
        words = (*self.command.assignments, *self.command.rest)
        return len(self.commands) == 1 and not _SPECIAL & set("".join(words))

    @property
    def reads(self) -> set[str]:
        """The variables whose values the shell puts into it."""
        words = (word for c in self.commands for word in (*c.assignments, c.first, *c.rest))
        return {name for word in words for name in _names_in(word, _PART)}

    def words(self, environment: Mapping[str, str]) -> list[str]:
        """The last command's program and arguments, as it would get them."""
        return [_expand(word, environment) for word in (self.command.first, *self.command.rest)]

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        """`environment` as the last command would get it. A `$(…)` is left as it stands."""
        variables = dict(environment)
        for command in self.commands:
            assignments, unset = command.assignments, command.unset
            if command.first == "export":
                assignments = list(filter(_is_assignment, command.rest))
            elif command.first == "unset":
                unset = command.rest
            elif command.first and command is not self.command:
                continue
            variables = {name: value for name, value in variables.items() if name not in unset}
            for name, _, value in (word.partition("=") for word in assignments):
                variables[name] = _expand(value, variables)
        return variables


@cache
def parse(line: str) -> LaunchLine:
    tokens = [token for token in re.finditer(_TOKEN, line) if token.lastgroup]
    while tokens and tokens[-1][0] in (";", "\n"):
        tokens.pop()  # a `;` would run our arguments, as a last comment would swallow them
    commands = [_command(words) for words in _split(tokens) if words] or [Command()]
    return LaunchLine(commands, _script(line, tokens))


def values_of(words: Sequence[str], flags: Collection[str]) -> list[str]:
    """What `words` give for any of `flags`: `--flag value`, `--flag=value` or `-fvalue`."""
    values = []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        name, equals, value = word.partition("=")
        if name in flags:
            values.append(value if equals else following)
        elif word[:2] in flags:
            values.append(word[2:])
    return values


def _split(tokens: Sequence[re.Match[str]]) -> Iterator[list[str]]:
    """The words of each command."""
    words: list[str] = []
    previous = None
    for token in tokens:
        if token.lastgroup == "operator":
            yield words
            words = []
        elif token.lastgroup == "word" and previous != "redirect":
            words.append(token[0])
        previous = token.lastgroup
    yield words


def _command(words: Sequence[str]) -> Command:
    assignments, unset = [], []
    remaining = iter(words)
    for word in remaining:
        if _is_assignment(word):
            assignments.append(word)
        elif word == "-u":
            unset.append(next(remaining, ""))
        elif word.startswith("--unset="):
            unset.append(word.partition("=")[2])
        elif word not in (*_PREFIXES, "--"):
            return Command(assignments, word, list(remaining), unset)
    return Command(assignments)


def _script(line: str, tokens: Sequence[re.Match[str]]) -> str:
    """A lone command replaces the shell, so that no shell is left to take a keystroke."""
    text = line[: tokens[-1].end()] if tokens else ""
    tokens = tokens[len(list(takewhile(lambda token: token[0] == "\n", tokens))) :]
    first = next((token for token in tokens if not _is_assignment(token[0])), None)
    is_alone = all(token.lastgroup in ("word", "redirect") for token in tokens)
    if is_alone and first and first[0] not in ("exec", "command"):
        text = f"{text[: first.start()]}exec {text[first.start() :]}"
    return text.lstrip(" \t\n") + ' "$@"'


def _is_assignment(word: str) -> bool:
    return bool(re.match(r"[A-Za-z_][A-Za-z0-9_]*=", word))


def _names_in(text: str, parts: str) -> Iterator[str]:
    for part in re.finditer(parts, text):
        yield from filter(None, part.group("name", "braced"))
        if quoted := part.groupdict().get("double"):
            yield from _names_in(quoted, _PART_IN_QUOTES)


def _expand(word: str, variables: Mapping[str, str]) -> str:
    """A word without its quotes, and with `~` and variables filled in."""

    def value_of(part: re.Match[str]) -> str:
        found = part.groupdict()
        if name := found["name"] or found["braced"]:
            return variables.get(name) or _expand(found["default"] or "", variables)
        if found.get("double"):
            return re.sub(_PART_IN_QUOTES, value_of, found["double"])
        return found.get("single") or (found["escaped"] or "").strip("\n")

    if word == "~" or word.startswith("~/"):
        home = variables.get("HOME") or os.path.expanduser("~")
        return home + re.sub(_PART, value_of, word[1:])
    return re.sub(_PART, value_of, word)
