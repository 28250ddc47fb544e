"""The views of the verbs that start, show and stop seats."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from team.catalog.verb import NOTHING_WAS_RUN
from team.cli.views import without_nulls
from team.host.protocol import on
from team.store.paths import tilde
from team.text import columns

if TYPE_CHECKING:
    from team.commands.action import Action
    from team.commands.answer import Answered
    from team.commands.attach import Attachment
    from team.commands.list import TeamList, TeamRow
    from team.commands.log import Log
    from team.commands.peek import Peek
    from team.commands.screen import Classified
    from team.commands.status import SeatRow, Status

_STEP_FORMS = {"wait": "  wait {}", "note": "    ({})", "skip": "  skip {}", "refuse": "! {}"}
_LIST_HEADING = ("project", "session", "status", "seats", "on", "folder")


def action_text(action: Action) -> Iterator[str]:
    """The plan or the last line of `up`, `down`, `add`, `remove` and `restart`."""
    yield from (
        _STEP_FORMS.get(step.step, "+ {}").format(step.detail) for step in action.plan or ()
    )
    if action.last_line:
        yield action.last_line


def action_document(action: Action) -> dict[str, object]:
    fields: dict[str, object] = {
        "dry_run": action.plan is not None,
        "status": action.status,
        "action_summary": action.action_summary,
        "project": action.project,
        "session": action.session,
        "seat": action.seat,
        "pane": action.pane,
    }
    if action.plan is None:
        fields["outcomes"] = action.outcomes
    else:
        fields["plan"] = [without_nulls(step._asdict()) for step in action.plan]
    return without_nulls(fields)


def status_text(status: Status) -> Iterator[str]:
    yield f'team {status.project}, session "{status.session}"'
    seats = [(row.name, row.state, row.model, on(row.host, row.pane)) for row in status.rows]
    yield from columns(seats, "  ")
    if status.budgets:
        from team.budgets import rows

        yield "budgets:"
        yield from rows.text(status.budgets)
    yield from (f"note: {note}" for note in status.notes)
    for difference in status.differences:
        yield f"difference: {difference.what}"
        yield f"  repair: {difference.repair}"
    yield f"{len(status.differences)} difference(s)"


def status_document(status: Status) -> dict[str, object]:
    fields = status._asdict() | {"notice": None}
    fields["rows"] = list(map(_row_document, status.rows))
    fields["differences"] = [{"what": d.what, "repair": d.repair} for d in status.differences]
    if not status.budgets:
        del fields["budgets"]
    return fields


def _row_document(row: SeatRow) -> dict[str, object]:
    """Only a far seat has a `host`, and only one that waits a `request`, without empty parts."""
    fields = row._asdict()
    if row.host is None:
        del fields["host"]
    if request := fields.pop("request"):
        fields["request"] = {"id": request.id, "tool": request.tool, "command": request.command}
        more = {"details": request.details, "questions": request.questions}
        more["partial"] = not request.is_whole
        fields["request"] |= {name: value for name, value in more.items() if value}
    return fields


def attach_text(attachment: Attachment) -> Iterator[str]:
    yield f"left session {attachment.session}; `team status` shows its seats"


def peek_text(peek: Peek) -> Iterator[str]:
    yield peek.text
    yield f"{peek.seat}: {peek.reading} (rule {peek.rule}), in pane {peek.pane}"
    if peek.saved:
        command = ["team", "screen", "--cli", str(peek.cli), peek.saved]
        if peek.title:
            command.append(f"--title={peek.title}")
        if peek.cursor:
            command += ["--cursor", f"{peek.cursor[0]},{peek.cursor[1]}"]
        yield f"saved; read it again with: {shlex.join(command)}"


def screen_text(result: Classified) -> Iterator[str]:
    yield f"reading: {result.reading}"
    yield f"free: {'yes' if result.free else 'no'}"
    yield f"model: {result.model or 'not shown'}"
    yield f"rule: {result.rule}"
    if result.advice:
        yield result.advice


def answer_text(answer: Answered) -> Iterator[str]:
    yield answer.summary
    if answer.dry_run:
        yield NOTHING_WAS_RUN


def answer_document(answer: Answered) -> dict[str, object]:
    return without_nulls(answer._asdict())


def list_text(listing: TeamList) -> Iterator[str]:
    """A row for each session, with what is wrong under it."""
    if not listing.teams:
        yield "No team was approved on this machine yet. Run `team init` in a project."
        return
    heading, *lines = columns([_LIST_HEADING, *map(_list_cells, listing.teams)])
    yield heading
    for row, line in zip(listing.teams, lines, strict=True):
        yield line
        yield from (f"  {problem}" for problem in row.problems)
        if row.needs:
            more = f" (and {len(row.needs) - 1} more)" if row.needs[1:] else ""
            yield f"  needs you: {row.needs[0]}{more}"


def _list_cells(row: TeamRow) -> tuple[str, ...]:
    seats = "-" if row.seats_running is None else f"{row.seats_running}/{row.seats_declared}"
    folder = tilde(row.root) if row.root else "-"
    return row.project, row.session or "-", row.status, seats, row.multiplexer or "-", folder


def log_text(log: Log) -> list[str]:
    """The lines as they were written, or their fields."""
    return log.lines


def log_document(log: Log) -> dict[str, object]:
    return {"file": log.file, "seat": log.seat, "entries": log.entries}
