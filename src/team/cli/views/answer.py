from collections.abc import Iterator

from team.catalog.verb import NOTHING_WAS_RUN
from team.cli.json_view import without_nulls
from team.commands.answer import Answer

_LINES = {
    "answered": "trust answered; ready",
    "dry-run": "trust would be answered",
    "recovery": "trust sent; recovery required",
}


def text(answer: Answer) -> Iterator[str]:
    yield f"{answer.seat}: {_LINES.get(answer.status, answer.reason)}"
    if answer.dry_run:
        yield NOTHING_WAS_RUN


def document(answer: Answer) -> dict[str, object]:
    return without_nulls(answer._asdict())
