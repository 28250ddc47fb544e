"""`team approve`: show the owner what would run, and sign exactly that."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Literal, NamedTuple

from team.agents import profiles
from team.approvals import approval, changes, checks, key, overrides
from team.approvals.approval import ApprovalStatus
from team.approvals.record import ApprovalRecord, PinnedCheck, derived_values
from team.commands.call import Call
from team.doctor import models
from team.errors import Refused, Unreadable
from team.host import git
from team.host.address import Address, Kubernetes, Ssh, declared_name
from team.lifecycle.invocation import preview
from team.roster import derive, trust
from team.roster.document import BOM, compose
from team.roster.find import git_common_folder
from team.roster.load import InvalidFile, parse, read_text
from team.roster.model import Derived, Limits, Seat, Team
from team.seats import completion
from team.store import locks
from team.store.paths import RUNTIME_FILES, Place, key_folder, tilde
from team.text import some

# Variation selectors and fillers count as printable, and draw nothing.
_BLANK_GLYPHS = "[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]"
_START_FOLDERS = {"task": "each task's worktree", "worktree": "the lobby"}
# The top-level keys whose effect the short summary tells.
_TOLD = (
    "format",
    "project",
    "seats",
    "trust",
    "workspace",
    "landing",
    "permissions",
    "env",
    "rules",
    "hosts",
)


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
    running: bool  # whether the team is


class _Proposal(NamedTuple):
    """All that would be signed. Each file is read once, so what is shown is what is signed."""

    text: str
    team: Team
    checks: Mapping[str, PinnedCheck]
    overrides: str | None


def run(call: Call, *, show: bool, full: bool, confirm: bool) -> Approval:
    place = call.place
    text, status = read_text(place), approval.read(place)
    team = parse(text, place, _still_derived(status.record, place), placed=True)
    for warning in team.warnings:
        call.console.warn(f"warning, {warning}")
    for seat in team.seats.values():
        if mismatch := models.mismatch(seat, profiles.load(seat.cli)):
            call.console.warn(f"warning, {seat.name}: {mismatch}")
    base, common = team.workspace.base, git_common_folder(place.file.parent)
    if base and common and not derive.has_branch(place.root, base):
        call.console.warn(f'warning, workspace.base "{base}" is no local branch')
    for host in _left_behind(team, status.record, place):
        lost = f"seats were launched on {host}, and team will not look at its old address again"
        call.console.warn(f"warning, {lost}: stop them first, unless it is the same machine")
    store = _safe_store(team, place)
    proposal = _Proposal(text, team, checks.pin_all(team, place), overrides.read(place))
    signer = key.read()
    result = Approval(
        "shown",
        place.file,
        store,
        approval.next_generation(place),
        signer.fingerprint if signer else None,
        _differences(proposal, status.record, place) if status.record else [],
        team.limits,
        list(team.seats),
        locks.is_held(locks.watch_lock(place, team.session)),
    )
    for line in _summary(proposal, status, result, place, full=full):
        call.console.say(_visible(line))
    if show:
        return result
    _ask(call, len(team.seats))
    signed = approval.sign(place, *proposal)
    if common:
        _exclude_runtime_files(place, common)
    completion.store_names(place, team.seats)
    call.log(f"approval #{result.generation}: {'; '.join(result.differences) or 'signed'}")
    return result._replace(status="approved", key=signed.fingerprint)


def refused(call: Call, *, full: bool, **_: object) -> None:
    """Show what would be signed to a caller who may not sign it."""
    run(call, show=True, full=full, confirm=False)
    raise call.denials[0]


def _exclude_runtime_files(place: Place, common: Path) -> None:
    """A file that was written by hand has had no `init` to do this."""
    prefix = git.ask(place.file.parent, "rev-parse", "--show-prefix") or "/"
    folder = re.sub(r"[][*?\\#!]", r"\\\g<0>", prefix)
    with suppress(OSError):  # the approval stands, even if git's folder can't be written
        git.exclude(common, [folder + name for name in RUNTIME_FILES])


def _still_derived(record: ApprovalRecord | None, place: Place) -> Derived | None:
    """What the last approval took from the machine stands for as long as its base branch exists."""
    derived = record.derived if record else None
    return derived if derived and derive.has_branch(place.root, derived.base) else None


def _left_behind(team: Team, record: ApprovalRecord | None, place: Place) -> list[str]:
    """The hosts with open launches whose address this file changes or drops."""
    with suppress(Unreadable):  # the summary and the audit report these
        before = record.team(place).hosts if record else {}
        if moved := {
            name for name in before if _way_to(before[name]) != _way_to(team.hosts.get(name))
        }:
            from team.store import ledger

            in_use = {declared_name(each.host or "") for each in ledger.open_launches(place)}
            return sorted(moved & in_use)
    return []


def _way_to(address: Address | None) -> object:
    return (address.context, address.namespace) if isinstance(address, Kubernetes) else address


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
        is_same = (record.file, record.derived) == (proposal.text, proposal.team.derived)
        approved = record.as_signed(proposal.team) if is_same else record.team(place)
        lines = changes.differences(proposal.team, approved)
    except InvalidFile as error:
        lines = [f"the approved copy is no longer valid ({error.first})"]
    lines += checks.differences(proposal.checks, record.checks)
    if proposal.overrides != record.overrides:
        lines.append("`overrides.yaml` changed")
    return lines


def _summary(
    proposal: _Proposal, status: ApprovalStatus, result: Approval, place: Place, *, full: bool
) -> Iterator[str]:
    record, team = status.record, proposal.team
    is_full = full or team.format == 1 or status.kind not in ("none", "verified")
    if record or is_full:
        yield from _shown(place.file, proposal.text, record.file if record else None, status)
    else:
        yield f"{place.file}: never approved on this machine."
    if record and full:
        yield "The whole file:"
        yield from _numbered(proposal.text)
    approved_overrides = record.overrides if record else None
    if proposal.overrides != approved_overrides:
        text = proposal.overrides or ""
        yield from _shown(overrides.path(place), text, approved_overrides, status)
    if record and result.differences:
        yield from _moved(record, place)
        yield f"Needs a new approval: {'; '.join(result.differences)}."
    elif record:
        yield "Nothing in it needs a new approval."
    ceilings = [f"Ceilings this approval fixes: {_ceilings(result.ceilings)}."]
    if record and record.ceilings != result.ceilings:
        ceilings.insert(0, f"Ceilings approved: {_ceilings(record.ceilings)}.")
    seats = f"Seats: {len(result.seats)} ({', '.join(result.seats)})."
    if is_full:
        yield from (*ceilings, seats, *_whole_commands(team, place))
    else:
        yield from (seats, *_launches(team, place))
    yield from _hosts(team)
    if team.derived:
        yield from _places(team, place)
    yield from _other_commands(proposal)
    if not is_full:
        yield from (*_rest(proposal), *ceilings)
        yield "You sign the whole file. `team approve --full` shows it, and each whole command."
    last = f"; the last one was on {record.approved_at[:10]}" if record else ""
    signer = result.key or "to be made by this approval"
    yield f"approval #{result.generation} for this project{last}; key {signer}."


def _moved(record: ApprovalRecord, place: Place) -> Iterator[str]:
    """What has changed with `team` itself, which no diff of the file shows."""
    alike: dict[str, list[str]] = {}
    with suppress(InvalidFile):  # which is among the differences
        for name, seat in parse(record.file, place, record.derived).seats.items():
            now = derived_values(seat)
            for part, signed in record.seats.get(name, {}).items():
                if now[part] != signed:
                    change = f'{part} was "{signed}", and is now "{now[part]}"'
                    alike.setdefault(change, []).append(name)
    if alike:
        yield "This version of team works out other values than those that you signed:"
        yield from (f"  {some(names)}: {change}" for change, names in alike.items())


def _launches(team: Team, place: Place) -> Iterator[str]:
    """What each seat runs, where and with which rights. Seats that are alike share their lines."""
    alike: dict[tuple[str, ...], list[Seat]] = {}
    for seat in team.seats.values():
        where = _START_FOLDERS.get(seat.mode) or tilde(trust.from_root(place, seat.cwd))
        if seat.host:
            where = f"a folder that team makes on {declared_name(seat.host)}"
        rights = "asks permission as you have set it up"
        if _asks_nothing(seat):
            rights = "asks no permission for what it does"
        given = [f"is given your {', '.join(seat.env)}"] if seat.env else []
        lines = (seat.launch, "; ".join((f"starts in {where}", rights, *given)), _who(seat))
        alike.setdefault(lines, []).append(seat)
    for (launch, how, who), seats in alike.items():
        names = [seat.name for seat in seats]
        yield f"  {some(names)} {'each run' if names[1:] else 'runs'}: {launch}"
        yield f"    {how}"
        yield f"    {who}; label {some([seat.label for seat in seats])}"


def _who(seat: Seat) -> str:
    """What format 2 may have worked out for a seat, besides its launch line and its label."""
    model = "of its CLI's choice" if seat.display == seat.cli else seat.display
    return f"role {seat.role}; vendor {seat.vendor}; model {model}"


def _hosts(team: Team) -> Iterator[str]:
    """Where each seat runs, once any runs elsewhere, and what that machine is trusted with."""
    seats: dict[str | None, list[str]] = {name: [] for name in team.hosts}
    for seat in team.seats.values():
        seats.setdefault(seat.host and declared_name(seat.host), []).append(seat.name)
    if team.hosts and None in seats:
        yield f"On this machine: {some(seats[None])}."
    for name, address in team.hosts.items():
        if isinstance(address, Ssh):
            way = f"ssh {address.destination}"
        else:
            settings = (
                f"{key} {json.dumps(each)}" for key, each in address._asdict().items() if each
            )
            way = f"a pod each: {', '.join(settings)}"
        yield f"On {name} ({way}): {some(seats[name]) if seats[name] else 'no seat'}."
    if team.hosts:
        yield "A host gets the project's code, and its seats' messages and `env` values."


def _places(team: Team, place: Place) -> Iterator[str]:
    """All that format 2 may have worked out from the machine."""
    worktrees = tilde(trust.worktrees_folder(team, place) or "")
    yield f"Project {team.project}: tasks land on {team.workspace.base}, from {worktrees}."
    yield f"Seats may work in: {', '.join(team.trust)}."
    if team.workspace.copy:
        yield f"A new worktree gets a copy of: {', '.join(team.workspace.copy)}"


def _rest(proposal: _Proposal) -> Iterator[str]:
    """What else the file holds, so that the short form passes over nothing in silence."""
    yield from (f"Every seat is told: {rule}" for rule in proposal.team.rules)
    if not proposal.team.landing.check:
        yield "No check runs before a task lands: `landing.check` names one."
    if others := [key for key in compose(proposal.text).value if key not in _TOLD]:
        yield f"The file also sets: {', '.join(others)}."


def _asks_nothing(seat: Seat) -> bool:
    """For some CLIs, no flag shows it."""
    return seat.permissions == "unattended" or not profiles.load(seat.cli).asks_permission


def _whole_commands(team: Team, place: Place) -> Iterator[str]:
    for seat in team.seats.values():
        profile = profiles.load(seat.cli)
        yield f"  {seat.name} runs: {preview(team, place, profile, seat)}"
        if team.derived:
            yield f"  {seat.name} has {_who(seat)}; label {seat.label}"
        if _asks_nothing(seat):
            yield f"  {seat.name} asks no permission for what it does"
        if seat.env:
            yield f"  {seat.name} is given your {', '.join(seat.env)}"


def _other_commands(proposal: _Proposal) -> Iterator[str]:
    """All else that would run, beside the question: no long file or short diff may hide any."""
    team = proposal.team
    yield from (f"A new worktree runs: {line}" for line in team.workspace.setup)
    yield from _landing(team)
    if team.env and (team.workspace.setup or team.landing.check):
        yield f"A task's setup and check are given your {', '.join(team.env)}"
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
        yield from _numbered(text)
    elif text == approved:
        yield f"{path}: the same text as the copy approved on {status.record.approved_at}."
    else:
        yield f"{path}: against the copy approved on {status.record.approved_at}:"
        yield from _diff(_lines(approved), _lines(text))


def _numbered(text: str) -> Iterator[str]:
    return (f"  {number}: {line}" for number, line in enumerate(_lines(text), 1))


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
