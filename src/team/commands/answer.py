"""`team answer`: the one dialog that `team` may answer, and only where the owner has allowed it."""

from typing import Literal, NamedTuple

from team.commands.action import launching
from team.commands.call import Call
from team.errors import Refused
from team.lifecycle import preflight, trust_answer
from team.seats import snapshot


class Answered(NamedTuple):
    """The result of `team answer`."""

    seat: str
    dialog: str
    status: Literal["answered", "dry-run", "refused", "recovery"]
    state: str | None = None
    reason: str | None = None
    dry_run: bool = False

    @property
    def exit_code(self) -> int:
        return int(not self.dry_run and self.status != "answered")


def refused(call: Call, *, seat: str, dialog: str, dry_run: bool) -> Answered:
    return Answered(seat, dialog, "refused", reason=call.denials[0].message, dry_run=dry_run)


def run(call: Call, *, seat: str, dialog: str, dry_run: bool) -> Answered:
    answer = Answered(seat, dialog, "answered", "ready", dry_run=dry_run)
    if call.denials:
        return refused(call, seat=seat, dialog=dialog, dry_run=dry_run)
    try:
        project = call.project
        if refusals := preflight.approval_refusals(project, project.unapproved):
            raise refusals[0]
        if project.team.trust_dialog == "owner":
            why = "`dialogs.trust` leaves trust to the owner, who runs `team up` at a terminal"
            raise Refused("policy", why)
        with launching(call, [], dry_run=dry_run):
            seen = snapshot.take(project, read=[seat])
            trouble = trust_answer.give(project, seen, seat, call.console, dry_run=dry_run)
    except Refused as refusal:
        return answer._replace(status="refused", state=None, reason=refusal.message)
    if dry_run:
        return answer._replace(status="dry-run", state=None)
    call.log(f"{seat}: trust sent; {trouble or 'ready'}")
    if trouble:
        return answer._replace(status="recovery", state="trust-sent-recovery", reason=trouble)
    return answer
