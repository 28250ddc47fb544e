"""Check commits and pull request bodies against the team's `identity`."""

import codecs
from bisect import bisect
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from team.approvals.approval import SeatIdentity
from team.errors import Unreadable
from team.roster.model import Seat, Team
from team.signatures import forbidden
from team.signatures.history import CommitRange
from team.signatures.rule import SignatureRule, Violation
from team.signatures.spelling import trimmed
from team.store.files import read_input

MAX_BODY_BYTES = 10_000_000


class Offender(NamedTuple):
    """A commit or a body that is refused."""

    commit: str | None  # None for the pull request body
    subject: str
    findings: list[Violation]

    def fields(self) -> dict[str, object]:
        return {**self._asdict(), "findings": [each._asdict() for each in self.findings]}

    def lines(self) -> list[str]:
        lines = [f"{self.commit[:10]} {self.subject}" if self.commit else self.subject]
        for _, message, number, text in self.findings:
            if number:
                lines += [f"  line {number}: {message}", f"    {text}"]
            else:
                lines.append(f"  {message}")
        return lines


class Tally(NamedTuple):
    """How the commits of one check fared."""

    checked: int
    exempt: int  # by a human or a merge
    refused: int
    skipped: int
    since: str | None


def of_commits(
    team: Team,
    seats: Sequence[Seat | SeatIdentity],
    selection: CommitRange,
    report: Callable[[list[Offender]], object],
) -> Tally:
    """Check each commit. Offenders go to `report` in batches, so that any range fits in memory."""
    rule, patterns = SignatureRule(team.identity.commits, seats), forbidden.in_messages(team)
    humans = {email.casefold() for email in team.identity.humans}
    merges_are_exempt = "merge" in team.identity.commits.exempt
    checked = exempt = refused = 0
    for batch in selection.batches():
        banned = _forbidden(patterns, [message for _, _, message in batch])
        offenders = []
        for (head, trailers, message), findings in zip(batch, banned, strict=True):
            commit, parents, email, subject = head.split("\n", 3)
            parents = parents or selection.cut_off_parents(commit)
            if email.casefold() in humans or (merges_are_exempt and " " in parents):
                exempt += 1
            elif violation := rule.violation(message, trailers):
                findings.append(violation)
            if findings:
                offenders.append(Offender(commit, subject.rstrip(), findings))
        checked += len(batch)
        refused += len(offenders)
        if offenders:
            report(offenders)
    skipped = selection.skipped()
    if checked + skipped == 0:
        raise Unreadable("empty-range", f'the range "{selection.ref}" holds no commit')
    return Tally(checked, exempt, refused, skipped, selection.since)


def of_body(team: Team, seats: Sequence[Seat | SeatIdentity], body: str) -> Offender | None:
    (findings,) = _forbidden(forbidden.in_messages(team), [body])
    if violation := SignatureRule(team.identity.pull_requests, seats).violation(body):
        findings.append(violation)
    return Offender(None, "pull request body", findings) if findings else None


def read_body(name: str) -> str:
    """The file, or stdin for `-`, with each line right-trimmed."""
    try:
        data = read_input(name, MAX_BODY_BYTES)
        if len(data) > MAX_BODY_BYTES:
            raise ValueError(f"it is larger than {MAX_BODY_BYTES:,} bytes")
        is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # PowerShell's `>`
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
        return trimmed(text.replace("\r\n", "\n").replace("\r", "\n"))
    except OSError as error:
        cause = str(error.strerror)
    except UnicodeError:
        cause = "it is not UTF-8 text: save it as UTF-8"
    except ValueError as error:
        cause = str(error)
    raise Unreadable("pr-body", f"can't read the pull request body {name}: {cause}")


def _forbidden(patterns: list[forbidden.Pattern], messages: list[str]) -> list[list[Violation]]:
    """The findings of each message. They are searched as one text, which is far quicker."""
    findings: list[list[Violation]] = [[] for _ in messages]
    messages = list(map(str.rstrip, messages))
    text = "\n".join(messages)
    if messages and (hits := forbidden.hits(patterns, text)):
        lines = text.split("\n")
        starts = list(accumulate((each.count("\n") + 1 for each in messages), initial=0))
        for index, pattern in hits:
            which = bisect(starts, index) - 1
            words, number = f"forbidden pattern {pattern.source}", index - starts[which] + 1
            findings[which].append(Violation("forbidden", words, number, lines[index]))
    return findings
