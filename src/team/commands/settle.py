"""`team settle`: the owner's word on a finding that no other command repairs."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from team.audit.scan import EVIDENCE_ERROR, Finding
from team.commands import audit
from team.commands.call import Call
from team.errors import Refused, TeamCommand, UsageError
from team.evidence.advice import breaks_the_chain, can_be_settled
from team.evidence.chain import DATABASE
from team.evidence.examine import Examination, examine
from team.evidence.launches import Strays
from team.evidence.scope import Scope
from team.evidence.sources import STATE
from team.host.address import declared_name
from team.host.protocol import title_of
from team.store import database, ledger, locks
from team.store.facts import Remedy, SettlementFact
from team.text import did_you_mean

_LONGEST_WHY = 2000
_SHORTEST_ID = 6
_KILL_SECONDS = 2


class Settled(NamedTuple):
    """The result of `team settle`."""

    finding_id: str
    classification: str
    subject_id: str
    remedy: Remedy
    set_aside: list[Path]  # where the damaged files are now
    ended_pids: list[int]


def run(call: Call, *, finding: str, kill: bool, why: str) -> Settled:
    if not why.strip() or len(why) > _LONGEST_WHY:
        raise UsageError(f"--why needs a reason, of at most {_LONGEST_WHY} characters")
    with locks.hold(locks.lock_path(call.place, "settle"), "the audit's findings"):
        scan, strays, unreachable = _examine_for(call, finding)
        hosts = {title_of(host): host for host in unreachable if host}
        if finding in call.project.team.hosts and title_of(finding) not in hosts:
            message = f"the audit has no trouble looking at {finding}, so it can't be given up"
            raise Refused("finding", message, "stop its seats with `team remove` or `team down`")
        found = _choose(scan.findings, finding, hosts)
        ended = _end(audit.scope_of(call), found, strays) if kill else []
        kept: list[Path | None] = []
        if host := hosts.get(found.subject_id):
            remedy = _give_up(call, found, why, host)
        else:
            remedy, kept = _settle(call, found, why, has_killed=kill)
    call.log(f"settled {found.classification} {found.subject_id}")
    set_aside = [path for path in kept if path]
    return Settled(found.id, found.classification, found.subject_id, remedy, set_aside, ended)


def _examine_for(call: Call, word: str) -> Examination:
    """What is open explains most findings, so the whole ledger is read only for the others."""
    scope = audit.scope_of(call)
    brief = examine(scope, summary=partial(ledger.open_lines, call.place))
    findings = brief.scan.findings
    named = [found.classification for found in _named(findings, word)]
    # Only the ledger tells a pane whose launch has ended from one that never had a launch.
    is_sure = named and "observed-without-spawn-fact" not in named
    return brief if is_sure and not any(map(breaks_the_chain, findings)) else examine(scope)


def _named(findings: list[Finding], word: str) -> list[Finding]:
    is_id = len(word) >= _SHORTEST_ID
    if lost := [f for f in findings if f[1:3] == ("config-error", title_of(word))]:
        return lost[:1]
    named = {f.id: f for f in findings if f.subject_id == word or (is_id and f.id.startswith(word))}
    return list(named.values())


def _choose(findings: list[Finding], word: str, hosts: Mapping[str, str]) -> Finding:
    if len(named := _named(findings, word)) != 1:
        count = "several findings have" if named else "no finding has"
        hint = "" if named else did_you_mean(word, _names(findings, hosts, len(word)))
        message = f'{count} the id or subject "{word}"{hint}'
        raise Refused("finding", message, TeamCommand("audit", "--json"))
    (found,) = named
    if not (can_be_settled(found) or found.subject_id in hosts):
        message = f"{found.subject_id} was not read, and settling that would hide all it holds"
        raise Refused("unread", message, found.owner_command)
    if (broken := next(filter(breaks_the_chain, findings), found)) != found:
        message = "the ledger is broken, so nothing else can be settled yet"
        raise Refused("ledger", message, broken.owner_command)
    return found


def _names(findings: list[Finding], hosts: Mapping[str, str], length: int) -> list[str]:
    """What can be settled, with each id cut to the length that was typed."""
    ids = (found.id[: max(length, _SHORTEST_ID)] for found in findings)
    return [*ids, *(found.subject_id for found in findings), *hosts.values()]


def _end(scope: Scope, found: Finding, strays: Strays) -> list[int]:
    if found.subject_id not in strays:
        raise Refused("kill", f"{found.subject_id} has no process to end", found.owner_command)
    host, processes = strays[found.subject_id]
    if survivors := scope.system_of(host).kill(processes, _KILL_SECONDS):
        message = f"pid {survivors[0].pid} did not end, even on SIGKILL"
        raise Refused("survived", message, "end it yourself, or settle without --kill")
    return [process.pid for process in processes]


def _give_up(call: Call, found: Finding, why: str, host: str) -> Remedy:
    from team.lifecycle.giving_up import give_up

    fact = SettlementFact("given-up", found.id, found.subject_id, why, host=host)
    for line in give_up(call.project, fact):
        call.console.say(line)
    placed = {seat.host for seat in call.project.team.seats.values() if seat.host}
    if host in placed | set(map(declared_name, placed)):
        call.console.warn(f"the file still has seats on {host}: move them, then run `team approve`")
    return fact.event


def _settle(
    call: Call, found: Finding, why: str, *, has_killed: bool
) -> tuple[Remedy, list[Path | None]]:
    place, subject = call.place, found.subject_id
    fact = partial(SettlementFact, finding=found.id, subject=subject, why=why)
    if breaks_the_chain(found):
        kept = [ledger.set_aside(database.path_of(place))] if subject == DATABASE else []
        return "new-chain", [*kept, ledger.start_anew(place, fact("new-chain"))]
    if (found.disease, subject) == (EVIDENCE_ERROR, STATE):
        ledger.append(place, [fact("set-aside")])
        return "set-aside", [ledger.set_aside(place.state)]
    if has_killed and found.classification == "process-outlived-stop":
        ledger.append(place, [fact("killed")])
        return "killed", []
    ledger.append(place, [fact("accepted", session=call.project.session)])
    return "accepted", []
