from collections.abc import Iterator

from team.commands.status import Status
from team.text import columns


def text(status: Status) -> Iterator[str]:
    yield f'team {status.project}, session "{status.session}"'
    yield from columns([(row.name, row.state, row.model, row.pane) for row in status.rows], "  ")
    if status.budgets:
        from team.budgets import rows

        yield "budgets:"
        yield from rows.text(status.budgets)
    yield from (f"note: {note}" for note in status.notes)
    for difference in status.differences:
        yield f"difference: {difference.what}"
        yield f"  repair: {difference.repair}"
    yield f"{len(status.differences)} difference(s)"


def document(status: Status) -> dict[str, object]:
    fields = status._asdict() | {"notice": None}
    fields["differences"] = [{"what": d.what, "repair": d.repair} for d in status.differences]
    if not status.budgets:
        del fields["budgets"]
    return fields
