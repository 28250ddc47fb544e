"""The one reader of a seat's launch line, which is a line for `sh`. Nothing here runs it."""

import os
import re
import shlex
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
_OPENERS = ("then", "else", "do", "{")  # a command follows each
_OURS = '"$@"'
_BUILT_INS = ("cd", "export", "eval", "set", "unset", ".", "source", "ulimit", "umask")
_KEYWORDS = ("if", "for", "while", "until", "case")
_SPECIAL = frozenset("'\"\\$`*?[{")


class Command(NamedTuple):
    """One command of a line. Its words are as they were written, without redirections."""

    assignments: Sequence[str] = ()  # before it, or given to `env`
    first: str = ""  # the program, behind any `exec` or `env`
    rest: Sequence[str] = ()
    unset: Sequence[str] = ()  # by `env -u`
    end: int = 0  # where its text ends in the line

    @property
    def program(self) -> str | None:
        """What the shell makes of the first word; None if only running it would tell."""
        if quoted := re.fullmatch(r"""'([^']+)'|"([^"\\$`]+)\"""", self.first):
            return quoted[1] or quoted[2]
        is_shells = self.first in (*_BUILT_INS, *_KEYWORDS) or _SPECIAL & set(self.first)
        is_option = self.first.startswith("-")  # of a prefix, and it may take a value
        return None if is_shells or is_option else os.path.expanduser(self.first) or None

    def runs(self, binary: str) -> bool:
        return bool(binary) and os.path.basename(_expand(self.first, {})) == binary


class LaunchLine(NamedTuple):
    """A launch line, parsed into its commands."""

    commands: Sequence[Command]  # never empty
    command: Command  # the one that starts the CLI, and so gets our flags
    text: str  # the line, with `"$@"` where our flags go
    script: str  # that text, for `sh -c`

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

    def filled(self, arguments: Sequence[str]) -> str:
        """The line with our arguments, as a person would type it."""
        quoted = "".join(f" {shlex.quote(each)}" for each in arguments)
        return self.text.replace(f" {_OURS}", quoted).strip()

    def words(self, environment: Mapping[str, str]) -> list[str]:
        """The CLI's program and arguments, as it would get them."""
        words = (self.command.first, *self.command.rest)
        return [_expand(word, environment) for word in words if word != _OURS]

    def variables(self, environment: Mapping[str, str]) -> dict[str, str]:
        """`environment` as the CLI would get it. A `$(…)` is left as it stands."""
        variables = dict(environment)
        for command in self.commands[: self.commands.index(self.command) + 1]:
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
def parse(line: str, binary: str = "") -> LaunchLine:
    """The CLI's command is the last that has `"$@"`, else that runs `binary`, else the last."""
    tokens = [token for token in re.finditer(_TOKEN, line) if token.lastgroup]
    while tokens and tokens[-1][0] in (";", "\n"):
        tokens.pop()  # a `;` would run our arguments, as a last comment would swallow them
    commands = [_command(words, end) for words, end in _split(tokens) if words] or [Command()]
    text = line[: tokens[-1].end()] if tokens else ""
    if marked := [command for command in commands if _OURS in command.rest]:
        return LaunchLine(commands, marked[-1], text, _script(text, tokens))
    *earlier, last = [c for c in commands if c.runs(binary)] or commands[-1:]
    # As in `claude --continue || claude`, where either may be the one that stays.
    alternatives = [each for each in earlier if text[each.end :].lstrip().startswith("||")]
    for each in reversed([*alternatives, last]):
        text = f"{text[: each.end]} {_OURS}{text[each.end :]}"
    return LaunchLine(commands, last, text, _script(text, tokens))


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


def _split(tokens: Sequence[re.Match[str]]) -> Iterator[tuple[list[str], int]]:
    """The words of each command, and where it ends."""
    words: list[str] = []
    previous, end = None, 0
    for token in tokens:
        if token.lastgroup == "operator":
            yield words, end
            words = []
        elif token.lastgroup == "word" and previous != "redirect":
            words.append(token[0])
        previous = token.lastgroup
        end = end if previous == "redirect" else token.end()
    yield words, end


def _command(words: Sequence[str], end: int) -> Command:
    assignments, unset = [], []
    remaining = iter(words)
    for word in remaining:
        if _is_assignment(word):
            assignments.append(word)
        elif word == "-u":
            unset.append(next(remaining, ""))
        elif word.startswith("--unset="):
            unset.append(word.partition("=")[2])
        elif word not in (*_PREFIXES, *_OPENERS, "--"):
            return Command(assignments, word, list(remaining), unset, end)
    return Command(assignments, end=end)


def _script(text: str, tokens: Sequence[re.Match[str]]) -> str:
    """A lone command replaces the shell, so that no shell is left to take a keystroke."""
    tokens = tokens[len(list(takewhile(lambda token: token[0] == "\n", tokens))) :]
    first = next((token for token in tokens if not _is_assignment(token[0])), None)
    is_alone = all(token.lastgroup in ("word", "redirect") for token in tokens)
    if is_alone and first and first[0] not in ("exec", "command"):
        text = f"{text[: first.start()]}exec {text[first.start() :]}"
    return text.lstrip(" \t\n")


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
