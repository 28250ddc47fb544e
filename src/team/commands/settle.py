"""`team settle`: the owner's word on a finding that no command repairs."""

from pathlib import Path
from typing import Literal, NamedTuple

from team.audit.scan import EVIDENCE_ERROR, Finding
from team.commands import audit
from team.commands.call import Call
from team.errors import Refused, UsageError
from team.evidence.advice import breaks_the_chain, can_be_settled
from team.evidence.chain import DATABASE
from team.evidence.sources import STATE
from team.store import database, ledger, locks

Remedy = Literal["accepted", "new-chain", "set-aside"]

_LONGEST_WHY = 2000
_SHORTEST_ID = 6


class Settled(NamedTuple):
    finding_id: str
    classification: str
    subject_id: str
    remedy: Remedy
    set_aside: list[Path]  # where the damaged files are now


def run(call: Call, *, finding: str, why: str) -> Settled:
    if not why.strip() or len(why) > _LONGEST_WHY:
        raise UsageError(f"--why needs a reason, of at most {_LONGEST_WHY} characters")
    call.require()
    with locks.hold(locks.lock_path(call.place, "settle"), "the audit's findings"):
        findings = audit.run(call).findings
        found = _choose(findings, finding)
        if (broken := next(filter(breaks_the_chain, findings), found)) != found:
            message = "the ledger is broken, so nothing else can be settled yet"
            raise Refused("ledger", message, broken.owner_command)
        remedy, kept = _settle(call, found, why)
    call.log(f"settled {found.classification} {found.subject_id}")
    return Settled(found.id, found.classification, found.subject_id, remedy, [*filter(None, kept)])


def _settle(call: Call, found: Finding, why: str) -> tuple[Remedy, list[Path | None]]:
    """Only a fact with a session stays open, and so excuses its finding from then on."""
    place, subject = call.place, found.subject_id
    fact = {"kind": "settlement", "finding": found.id, "subject": subject, "why": why}
    if breaks_the_chain(found):
        kept = [ledger.set_aside(database.path_of(place))] if subject == DATABASE else []
        return "new-chain", [*kept, ledger.start_anew(place, fact | {"event": "new-chain"})]
    if (found.disease, subject) == (EVIDENCE_ERROR, STATE):
        ledger.append(place, [fact | {"event": "set-aside"}])
        return "set-aside", [ledger.set_aside(place.state)]
    ledger.append(place, [fact | {"event": "accepted", "session": call.project.session}])
    return "accepted", []


def _choose(findings: list[Finding], word: str) -> Finding:
    is_id = len(word) >= _SHORTEST_ID
    named = {f.id: f for f in findings if f.subject_id == word or (is_id and f.id.startswith(word))}
    if len(named) != 1:
        count = "several findings have" if named else "no finding has"
        raise Refused("finding", f'{count} the id or subject "{word}"', "team audit --json")
    (found,) = named.values()
    if not can_be_settled(found):
        message = f"{found.subject_id} was not read, and settling that would hide all it holds"
        raise Refused("unread", message, found.owner_command)
    return found
