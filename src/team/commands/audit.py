"""`team audit`: prove that the team left nothing behind. It changes nothing."""

from team.audit.scan import Scan
from team.commands.call import Call
from team.errors import UsageError
from team.evidence.examine import DEFAULT_RECORDS, examine
from team.evidence.scope import Scope
from team.host.mux.choose import connect, default_name


def run(call: Call, *, max_records: int | None = None) -> Scan:
    if max_records is not None and max_records < 1:
        raise UsageError("--max-records must be at least 1")
    return examine(scope_of(call), max_records or DEFAULT_RECORDS).scan


def scope_of(call: Call) -> Scope:
    place, team = call.place, call.project.team
    return Scope(
        place,
        team,
        team.multiplexer or default_name(),
        lambda session, multiplexer: connect(multiplexer, place, session).panes(),
    )
