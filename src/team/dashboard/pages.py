"""Texts that are read in full: a request, a message, a task and a diff."""

from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from rich.cells import chop_cells
from rich.console import Console
from rich.text import Text

from team.agents.signals import Request
from team.commands import request_text
from team.commands.needs import Need
from team.commands.task_board import Diff
from team.commands.top import TaskSummary
from team.dashboard.sections import Item
from team.dashboard.styled import AMBER, BLUE, BRIGHT, GREEN, GREY, RED
from team.text import printable

Line = tuple[str, str]  # its words and their style

_IN_A_HUNK = {"+": GREEN, "-": RED, "@": BLUE, "\\": GREY}


class Page(NamedTuple):
    """A title, and the lines at any width. Lines are broken, and never cut."""

    title: str
    lines: Callable[[int], list[Line]]


def of(item: Item) -> Page | None:
    """None for what its row, or its seat's screen, says in full."""
    match item:
        case Need(request=Request() as request):
            return Page(item.what, partial(_request, request))
        case Need(kind="mail"):
            words = item.text or "Only the owner reads it."
            return of_text(f"Message from {item.subject}", (words, BRIGHT))
        case Need() if item.kind != "dialog":
            parts = (item.text, BRIGHT), (item.what, AMBER), (f"→ {item.repair}", GREY)
            return of_text(_at(item.subject, item.id), *parts)
        case TaskSummary():
            after = f"It comes after {', '.join(item.after)}." if item.after else None
            title = _at(item.name, item.commit)
            return of_text(title, (item.title, BRIGHT), (item.cause, AMBER), (after, GREY))
        case dict():
            repair = item["repair"] and f"→ {item['repair']}"
            return of_text(f"Report: {item['check']}", (item["text"], ""), (repair, GREY))
    return None


def of_text(title: str, *paragraphs: tuple[str | None, str]) -> Page:
    return Page(title, partial(_wrapped, paragraphs))


def of_diff(diff: Diff, warnings: list[str]) -> Page:
    def lines(width: int) -> list[Line]:
        whole = [*((warning, AMBER) for warning in warnings), *_coloured(diff.diff)]
        return [
            (piece, style)
            for line, style in whole
            for piece in chop_cells(_inert(line), width) or [""]
        ]

    return Page(_at(diff.name, diff.commit), lines)


def _coloured(patch: str) -> Iterator[Line]:
    """Only its place tells a file's header from a removed line that starts with `--`."""
    part = "summary"
    for line in patch.rstrip("\n").split("\n"):
        if line.startswith("diff --git "):
            part = "header"
            yield line, f"bold {BRIGHT}"
            continue
        if line.startswith("@@"):
            part = "hunk"
        yield line, _IN_A_HUNK.get(line[:1], "") if part == "hunk" else GREY


@lru_cache(maxsize=2)  # the selected row's page is drawn again each second
def _request(request: Request, width: int) -> list[Line]:
    """What is not behind a bar is our own remark on it."""
    lines = request_text.lines(request, width)
    return [
        each
        for line in lines
        for each in (_wrapped(((line, AMBER),), width) if line[0].isalpha() else [(line, BRIGHT)])
    ]


@lru_cache(maxsize=8)
def _wrapped(paragraphs: tuple[tuple[str | None, str], ...], width: int) -> list[Line]:
    console = Console(width=width)
    return [
        (line.plain, style)
        for words, style in paragraphs
        if words
        for line in Text(_inert(words)).wrap(console, width)
    ]


def _inert(words: str) -> str:
    return printable(words.replace("\r", "␍")).expandtabs(4)


def _at(name: str, commit: str | None) -> str:
    return f"{name} at {commit[:10]}" if commit else name
