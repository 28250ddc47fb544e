"""`team approve`: show the owner what would run, and sign exactly that."""

import re
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import Literal, NamedTuple

from team.agents import profiles
from team.approvals import approval, changes, checks, key, overrides
from team.approvals.approval import ApprovalStatus
from team.approvals.record import ApprovalRecord, PinnedCheck
from team.commands.call import Call
from team.doctor import models
from team.errors import Refused
from team.lifecycle.invocation import preview
from team.roster import trust
from team.roster.document import BOM
from team.roster.load import InvalidFile, parse, read_text
from team.roster.model import Limits, Team
from team.seats import completion
from team.store.paths import Place, key_folder

# Variation selectors and fillers count as printable, and draw nothing.
_BLANK_GLYPHS = "[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]"


class Approval(NamedTuple):
    """The result of `team approve`."""

    status: Literal["approved", "shown"]
    file: Path
    store: Path
    generation: int
    key: str | None  # its fingerprint
    differences: list[str]
    ceilings: Limits
    seats: list[str]


class _Proposal(NamedTuple):
    """All that would be signed. Each file is read once, so what is shown is what is signed."""

    text: str
    team: Team
    checks: Mapping[str, PinnedCheck]
    overrides: str | None


def run(call: Call, *, show: bool, confirm: bool) -> Approval:
    place = call.place
    text = read_text(place)
    team = parse(text, place, placed=True)
    for warning in team.warnings:
        call.console.warn(f"warning, {warning}")
    for seat in team.seats.values():
        if mismatch := models.mismatch(seat, profiles.load(seat.cli)):
            call.console.warn(f"warning, {seat.name}: {mismatch}")
    store = _safe_store(team, place)
    proposal = _Proposal(text, team, checks.pin_all(team, place), overrides.read(place))
    status, signer = approval.read(place), key.read()
    result = Approval(
        "shown",
        place.file,
        store,
        approval.next_generation(place),
        signer.fingerprint if signer else None,
        _differences(proposal, status.record, place) if status.record else [],
        team.limits,
        list(team.seats),
    )
    for line in _summary(proposal, status, result, place):
        call.console.say(_visible(line))
    if show:
        return result
    _ask(call, len(team.seats))
    signed = approval.sign(place, *proposal)
    completion.store_names(place, team.seats)
    call.log(f"approval #{result.generation}: {'; '.join(result.differences) or 'signed'}")
    return result._replace(status="approved", key=signed.fingerprint)


def refused(call: Call, **_: object) -> None:
    """Show what would be signed to a caller who may not sign it."""
    run(call, show=True, confirm=False)
    raise call.denials[0]


def _safe_store(team: Team, place: Place) -> Path:
    store = place.approval_store(team.project)
    for folder in (place.root, *(trust.folder_of(entry, place) for entry in team.trust)):
        for name, private in (("the approval store", store), ("the signing key", key_folder())):
            if private.resolve().is_relative_to(folder.resolve()):
                raise Refused("store", f"{name} {private} is inside {folder}, where seats work")
    return store


def _ask(call: Call, seats: int) -> None:
    prompt = "to approve this file, and its commands and rules, to run"
    answer = call.console.ask(f"Type the number of seats ({seats}) {prompt}: ")
    if (answer or "").strip() != str(seats):
        raise Refused("answer", "not approved; nothing was written")


def _differences(proposal: _Proposal, record: ApprovalRecord, place: Place) -> list[str]:
    try:
        approved = proposal.team if record.file == proposal.text else parse(record.file, place)
        lines = changes.differences(proposal.team, approved)
    except InvalidFile as error:
        lines = [f"the approved copy is no longer valid ({error.first})"]
    lines += checks.differences(proposal.checks, record.checks)
    if proposal.overrides != record.overrides:
        lines.append("`overrides.yaml` changed")
    return lines


def _summary(
    proposal: _Proposal, status: ApprovalStatus, result: Approval, place: Place
) -> Iterator[str]:
    record = status.record
    yield from _shown(place.file, proposal.text, record.file if record else None, status)
    approved_overrides = record.overrides if record else None
    if proposal.overrides != approved_overrides:
        text = proposal.overrides or ""
        yield from _shown(overrides.path(place), text, approved_overrides, status)
    if record and result.differences:
        yield f"Needs a new approval: {'; '.join(result.differences)}."
    elif record:
        yield "Nothing in it needs a new approval."
    if record and record.ceilings != result.ceilings:
        yield f"Ceilings approved: {_ceilings(record.ceilings)}."
    yield f"Ceilings this approval fixes: {_ceilings(result.ceilings)}."
    yield f"Seats: {len(result.seats)} ({', '.join(result.seats)})."
    yield from _commands(proposal, place)
    last = f"; the last one was on {record.approved_at[:10]}" if record else ""
    signer = result.key or "to be made by this approval"
    yield f"approval #{result.generation} for this project{last}; key {signer}."


def _commands(proposal: _Proposal, place: Place) -> Iterator[str]:
    """All that would run, beside the question: a long file or a short diff must not hide any."""
    team = proposal.team
    for seat in team.seats.values():
        profile = profiles.load(seat.cli)
        yield f"  {seat.name} runs: {preview(team, place, profile, seat)}"
        # For some CLIs, no flag shows it.
        if seat.permissions == "unattended" or not profile.asks_permission:
            yield f"  {seat.name} asks no permission for what it does"
        if seat.env:
            yield f"  {seat.name} is given your {', '.join(seat.env)}"
    yield from (f"A new worktree runs: {line}" for line in team.workspace.setup)
    yield from _landing(team)
    if team.watch.notify:
        yield f"The watch runs, for each report: {team.watch.notify}"
    for account, check in proposal.checks.items():
        yield f"The check for {account} runs {check.path} (SHA-256 {check.hash[:12]})."


def _landing(team: Team) -> Iterator[str]:
    """Says nothing of the defaults, under which nothing runs or lands but on the owner's word."""
    landing, base = team.landing, team.workspace.base or "the base"
    yield from (f"The merge queue runs: {line}" for line in landing.check)
    if landing.review != "owner":
        how = f"once a seat with the role {landing.review} accepts it"
        if not landing.reviewers:
            how = "with no review at all"
        runs = "is run as you, by the queue's setup and check, and " if landing.check else ""
        yield f"An agent's code {runs}can land on {base} {how}: you are not asked."
    if landing.to == "push":
        yield f"The merge queue pushes {base} to its remote."
    elif landing.to == "pull-request":
        yield "The merge queue pushes each accepted branch, and opens its pull request with gh."


def _visible(line: str) -> str:
    """With an escape for each character that a shell or a model reads and a terminal hides."""

    def spelled(found: re.Match[str]) -> str:
        is_hidden = not found[0].isprintable() or re.match(_BLANK_GLYPHS, found[0])
        return found[0].encode("unicode_escape").decode() if is_hidden else found[0]

    return re.sub(r"[^\t -~]", spelled, line)


def _shown(path: Path, text: str, approved: str | None, status: ApprovalStatus) -> Iterator[str]:
    """A copy that does not verify is no ground for leaving a line out."""
    if approved is None or status.record is None:
        is_new = status.kind in ("none", "verified")
        why = "never approved on this machine" if is_new else status.problem
        yield f"{path}: {why}. The whole file:"
        yield from (f"  {number}: {line}" for number, line in enumerate(_lines(text), 1))
    elif text == approved:
        yield f"{path}: the same text as the copy approved on {status.record.approved_at}."
    else:
        yield f"{path}: against the copy approved on {status.record.approved_at}:"
        yield from _diff(_lines(approved), _lines(text))


def _lines(text: str) -> list[str]:
    """Split wherever YAML would, so that no line can hide at the end of a comment."""
    return text.removeprefix(BOM).splitlines()


def _diff(old: list[str], new: list[str]) -> Iterator[str]:
    for change, old_from, old_to, new_from, new_to in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal":
            yield from (f"  - {index + 1}: {old[index]}" for index in range(old_from, old_to))
            yield from (f"  + {index + 1}: {new[index]}" for index in range(new_from, new_to))


def _ceilings(limits: Limits) -> str:
    vendors = "".join(f", {vendor} {most}" for vendor, most in limits.vendors.items())
    return f"{limits.seats} seats at most, {limits.temporary} temporary{vendors}"
