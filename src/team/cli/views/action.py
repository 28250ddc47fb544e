"""The view of `up`, `down`, `add`, `remove` and `restart`. Their seats' lines were said already."""

from collections.abc import Iterator

from team.commands.action import Action

_FORMS = {"wait": "  wait {}", "note": "    ({})", "skip": "  skip {}", "refuse": "! {}"}


def text(action: Action) -> Iterator[str]:
    yield from (_FORMS.get(step.step, "+ {}").format(step.detail) for step in action.plan or ())
    if action.last_line:
        yield action.last_line


def document(action: Action) -> dict[str, object]:
    is_dry = action.plan is not None
    steps = [_given(step._asdict()) for step in action.plan or ()]
    return _given(
        {
            "dry_run": is_dry,
            "status": action.status,
            "action_summary": action.action_summary,
            "project": action.project,
            "session": action.session,
            "seat": action.seat,
            "pane": action.pane,
            "plan" if is_dry else "outcomes": steps if is_dry else action.outcomes,
        }
    )


def _given(fields: dict[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}
