from collections.abc import Iterator

from team.commands.answer import Answer

_LINES = {
    "answered": "trust answered; ready",
    "dry-run": "trust would be answered",
    "recovery": "trust sent; recovery required",
}


def text(answer: Answer) -> Iterator[str]:
    yield f"{answer.seat}: {_LINES.get(answer.status, answer.reason)}"
    if answer.dry_run:
        yield "dry run: nothing was run"


def document(answer: Answer) -> dict[str, object]:
    return {name: value for name, value in answer._asdict().items() if value is not None}
