"""`team check`, `team commits check` and `team pr check`: check signatures and forbidden text."""

import io
import json
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

from team.approvals.approval import SeatIdentity, approved_identities
from team.commands.call import Call
from team.errors import Unreadable
from team.roster.find import find
from team.roster.load import InvalidFile, parse, read_text
from team.roster.model import Seat, Team
from team.signatures import history, review
from team.signatures.review import Offender, Tally


class Checked(NamedTuple):
    """The result of a check of commits or of a pull request's body."""

    verb: str
    commits: Tally | None
    body_passed: bool | None  # None if there was no body
    offenders: IO[str]  # one a line, as JSON; empty if they were printed on the way

    @property
    def exit_code(self) -> int:
        return 1 if self.body_passed is False or (self.commits and self.commits.refused) else 0


def run(
    call: Call, *, ref: str | None = None, pr: str | None = None, since: str | None = None
) -> Checked:
    team = _team(call)
    seats = _seats(call, team)
    body = None if pr is None else review.read_body(pr)
    offenders = io.StringIO() if call.console.owns_output else _spool()

    def report(batch: list[Offender]) -> None:
        if call.console.owns_output:
            call.console.say("\n".join(line for each in batch for line in each.lines()))
        else:
            offenders.write("".join(f"{json.dumps(each.fields())}\n" for each in batch))

    tally = passed = None
    if ref is not None:
        # The working folder, not the root: in a linked worktree, HEAD is that worktree's.
        selection = history.select(Path.cwd(), ref, since or team.identity.since)
        tally = review.of_commits(team, seats, selection, report)
    if body is not None:
        offender = review.of_body(team, seats, body)
        passed = offender is None
        if offender:
            report([offender])
    offenders.seek(0)
    return Checked(call.verb, tally, passed, offenders)


def _spool() -> IO[str]:
    """A later failure must still be the only document, so nothing can be printed before the end."""
    from tempfile import SpooledTemporaryFile

    return SpooledTemporaryFile(max_size=1_000_000, mode="w+")


def _team(call: Call) -> Team:
    """A CI log has no context, so each problem names the file."""
    try:
        return parse(read_text(call.place), call.place)
    except InvalidFile as error:
        path = call.team_file or call.place.file
        lines = (f"{path}{', ' if each.line else ': '}{each}" for each in error.problems)
        raise Unreadable(error.reason, "\n".join(lines)) from None


def _seats(call: Call, team: Team) -> list[Seat | SeatIdentity]:
    """Also the repository's former seats when `--file` names a tracked copy in a subfolder."""
    places = {call.place.root: call.place}
    if call.team_file:
        with suppress(Unreadable):
            if call.place.root.is_relative_to((here := find(None)).root):
                places[here.root] = here
    return [
        *team.seats.values(),
        *(seat for p in places.values() for seat in approved_identities(p)),
    ]
