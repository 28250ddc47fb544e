"""The view of `up`, `down`, `add`, `remove` and `restart`. Their seats' lines were said already."""

from collections.abc import Iterator

from team.cli.json_view import without_nulls
from team.commands.action import Action

_FORMS = {"wait": "  wait {}", "note": "    ({})", "skip": "  skip {}", "refuse": "! {}"}


def text(action: Action) -> Iterator[str]:
    yield from (_FORMS.get(step.step, "+ {}").format(step.detail) for step in action.plan or ())
    if action.last_line:
        yield action.last_line


def document(action: Action) -> dict[str, object]:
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
