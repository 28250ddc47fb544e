"""What in a team file needs the owner's approval, and what applies until it is given."""

from typing import Any

from team.roster.build import with_default_tuning
from team.roster.model import Team


def sections(team: Team) -> dict[str, Any]:
    """The owner's sections, in the order that they are reported."""
    return {
        "trust": team.trust,
        "dialogs": team.trust_dialog,
        "limits": team.limits,
        "machine": team.machine,
        "rules": team.rules,
        "identity": team.identity,
        "workspace": team.workspace,
        "coordinator": team.coordinator,
        "operator": team.operator,
        "session": team.session,
        "visibility": team.visibility,
        "tools": team.tools,
        "budgets": team.budgets,
        "watch": team.watch._replace(off=frozenset()),
        "watch.checks": team.watch.off,
        "multiplexer": team.multiplexer,
        "landing": team.landing,
        "resume": team.resume,
        "hosts": team.hosts,
    }


def differences(written: Team, approved: Team) -> list[str]:
    """What `written` says that was not approved. Dropping a seat is free."""
    before = sections(approved)
    lines = [f"`{name}` changed" for name, now in sections(written).items() if now != before[name]]
    for name, seat in written.seats.items():
        if name not in approved.seats:
            lines.append(f"seat {name} is not in the approved file")
        elif seat != approved.seats[name]:
            lines.append(f"seat {name} changed")
    return lines


def in_force(written: Team, approved: Team | None) -> Team:
    """The approved team with the edits that are free; with no approval, the file's, untuned."""
    if approved is None:
        return with_default_tuning(written)
    dropped_leads = [name for name in approved.leads if name not in written.seats]
    names = [name for name in (*dropped_leads, *written.seats) if name in approved.seats]
    is_free = written.session == approved.session  # else a new `project` renames the session too
    return approved._replace(
        project=written.project if is_free else approved.project,
        releases=written.releases,
        seats={name: approved.seats[name] for name in names},
        warnings=written.warnings,
    )
