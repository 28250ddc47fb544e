"""The dashboard is this command's whole text."""

from team.commands.top import Opening, Overview


def text(opening: Opening) -> list[str]:
    from team.dashboard.app import show

    show(opening.aim)
    return []


def document(opening: Opening) -> Overview | None:
    return opening.overview
