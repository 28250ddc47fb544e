"""A row for each session, with what is wrong under it."""

from collections.abc import Iterator

from team.commands.list import Listing, Row
from team.store.paths import tilde
from team.text import columns

_HEADING = ("project", "session", "status", "seats", "on", "folder")


def text(listing: Listing) -> Iterator[str]:
    if not listing.teams:
        yield "No team was approved on this machine yet. Run `team init` in a project."
        return
    heading, *lines = columns([_HEADING, *map(_cells, listing.teams)])
    yield heading
    for row, line in zip(listing.teams, lines, strict=True):
        yield line
        yield from (f"  {problem}" for problem in row.problems)


def _cells(row: Row) -> tuple[str, ...]:
    seats = "-" if row.seats_running is None else f"{row.seats_running}/{row.seats_declared}"
    folder = tilde(row.root) if row.root else "-"
    return row.project, row.session or "-", row.status, seats, row.multiplexer or "-", folder
