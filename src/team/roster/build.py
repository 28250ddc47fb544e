"""A file's checked values as a `Team`, with the rules that span several keys."""

import re
from collections.abc import Mapping
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from team.host.address import Address, Kubernetes, Ssh
from team.roster import seats as seating
from team.roster.model import (
    Account,
    Budgets,
    Cap,
    Caps,
    Derived,
    Identity,
    Landing,
    Limits,
    Machine,
    Release,
    Seat,
    Signature,
    Team,
    Watch,
    Workspace,
)
from team.roster.report import FileReport
from team.roster.schema import FILE, PLACEHOLDERS
from team.roster.sections import Fields
from team.text import did_you_mean

_Part = TypeVar("_Part", bound=NamedTuple)
_PAIRS = (("linear_project", "linear_keychain_service"), ("activity_file", "activity_marker"))


def build(file: Fields, derived: Derived | None, report: FileReport) -> Team:
    """Make a `Team` from the file's values.

    The team is sound only if `report` has no errors afterwards.
    """
    hosts = _hosts(file["hosts"] or {}, report)
    seats = seating.expand(file, hosts, report)
    if operator := file["operator"]:
        seating.check_lead(file, "operator", operator, file.line_of("operator"), report)
    coordinator = seating.coordinator(file, report, first_leads=derived is not None)
    is_public = bool(file["identity"]["forbidden_public"])
    return _fill(
        Team,
        file,
        session=_session(file, report),
        derived=derived,
        coordinator=coordinator,
        operator=operator or coordinator,
        visibility=file["visibility"] or ("public" if is_public else "private"),
        trust_dialog="owner" if file["dialogs"]["trust"] == "owner" else "coordinator",
        identity=_identity(file["identity"], seats, report),
        workspace=_workspace(file, seats, report),
        landing=_landing(file["landing"], seats, report),
        releases=_releases(file["releases"] or (), report),
        hosts=hosts,
        seats=seats,
        **_tunables(file, len(seats), report),
        warnings=(),
    )


def with_default_tuning(team: Team) -> Team:
    """`team` as if its file tuned nothing, and gave no host to connect to."""
    defaults = _tunables(FILE.defaults, len(team.seats), FileReport(FILE.homes_of))
    return team._replace(trust_dialog="owner", hosts={}, **defaults)


def _fill(kind: type[_Part], values: Mapping[str, Any], /, **computed: Any) -> _Part:
    known = {**values, **computed}
    return kind._make(known[name] for name in kind._fields)


def _tunables(file: Fields, declared: int, report: FileReport) -> dict[str, Any]:
    limits, watch = file["limits"], file["watch"]
    most_seats = limits["seats"] or declared + (limits["temporary"] or 0)
    return {
        "limits": _fill(Limits, limits, seats=most_seats),
        "machine": _fill(Machine, file["machine"]),
        "watch": _fill(Watch, watch, off=frozenset(watch["checks"].nodes)),
        "budgets": _budgets(file["budgets"], watch, report),
    }


def _hosts(entries: Mapping[str, Fields], report: FileReport) -> dict[str, Address]:
    hosts: dict[str, Address] = {}
    for name, entry in entries.items():
        if entry.nodes.keys() == {"ssh"}:
            hosts[name] = Ssh(entry["ssh"])
        elif entry.nodes.keys() == {"kubernetes"}:
            hosts[name] = _fill(Kubernetes, entry["kubernetes"])
        else:
            example = f"{name}: {{ssh: dev@big.example}}"
            report.error(entry.line, f"hosts.{name} takes either ssh or kubernetes: `{example}`")
    return hosts


def _session(file: Fields, report: FileReport) -> Any:
    session = file["session"] or file["project"]
    if session == "default":
        line = file.line_of("session" if file["session"] else "project")
        report.error(line, 'the session can\'t be named "default": set `session` to another name')
    return session


def _identity(identity: Fields, seats: Mapping[str, Seat], report: FileReport) -> Identity:
    signature = identity["signature"]
    commits = signature["commits"]
    holder = commits if "template" in commits.nodes else signature
    template = holder["template"]
    if template and commits["position"] == "trailer":
        signers = set(map(attrgetter(*PLACEHOLDERS), seats.values()))
        lines = (_signed(template, values) for values in signers)
        if not all(re.match(r"[A-Za-z0-9-]+: \S", line) for line in lines):
            message = "a trailer reads `Key: value`: change the template, or commits.position"
            report.error(holder.line_of("template"), f"identity.signature: {message}")
    return _fill(
        Identity,
        identity,
        commits=_fill(Signature, commits, template=template),
        pull_requests=_fill(Signature, signature["pull_requests"], exempt=()),
    )


def _signed(template: str, values: tuple[str | None, ...]) -> str:
    for name, value in zip(PLACEHOLDERS, values, strict=True):
        template = template.replace(f"{{{name}}}", value or name)
    return template


def _workspace(file: Fields, seats: Mapping[str, Seat], report: FileReport) -> Workspace:
    workspace = file["workspace"]
    if modes := {seat.mode for seat in seats.values()} & {"worktree", "task"}:
        way_out = "" if "task" in modes else "; or set workspace.mode: shared"
        for key in ("path", "base"):
            if key not in workspace.nodes and workspace[key] is None:
                message = f"workspace.{key} is required when a seat works in worktrees"
                line = workspace.line or file.line
                report.error(line, message + way_out)
    return _fill(Workspace, workspace)


def _landing(landing: Fields, seats: Mapping[str, Seat], report: FileReport) -> Landing:
    filled = _fill(Landing, landing)
    roles = sorted({seat.role for seat in seats.values() if seat.role})
    # No error, since taking the last reviewer out of the file must stay possible.
    if filled.reviewers and filled.reviewers not in roles:
        hint = did_you_mean(filled.review, ["owner", "none", *roles])
        message = f'no seat has the role "{filled.review}", so only the owner can accept{hint}'
        report.warn(landing.line_of("review"), f"landing.review: {message}")
    return filled


def _budgets(budgets: Fields, watch: Fields, report: FileReport) -> Budgets:
    marks = budgets["marks"]
    if old_marks := watch["quota_marks"]:
        report.warn(watch.line_of("quota_marks"), "watch.quota_marks is now budgets.marks")
        if "marks" not in budgets.nodes:
            marks = old_marks
    accounts = {
        name: _account(f"budgets.accounts.{name}", account, report)
        for name, account in (budgets["accounts"] or {}).items()
    }
    caps = Caps(*(_cap(budgets["caps"][scope]) for scope in Caps._fields))
    return _fill(Budgets, budgets, marks=marks, accounts=accounts, caps=caps)


def _cap(text: str | None) -> Cap | None:
    if text is None:
        return None
    tokens = cost = None
    for part in text.lower().replace(",", "").replace(" ", "").split("or"):
        if part.endswith("tokens"):
            number = part.removesuffix("tokens").replace("k", "e3").replace("m", "e6")
            tokens = max(1, round(float(number.replace("g", "e9"))))
        else:
            cost = float(part.strip("$usd"))
    return Cap(tokens, cost)


def _account(where: str, account: Fields, report: FileReport) -> Account:
    kind, written = account["kind"], account.nodes
    sources = account["sources"] or ("check" if "check" in written else "status_line",)
    needed, barred = ("floor", "reserve") if kind == "spend" else ("reserve", "floor")
    faults = [
        (needed, kind and needed not in written, f"is required for a {kind} account"),
        (barred, kind and barred in written, f"is not for a {kind} account"),
        ("sources", len(set(sources)) < len(sources), "names a source twice"),
        ("sources", kind == "spend" and "status_line" in sources, "can only be [check] for spend"),
        ("check", "check" in sources and "check" not in written, "is required by its sources"),
        ("check", "check" not in sources and "check" in written, "is not among its sources"),
    ]
    for key, is_at_fault, fault in faults:
        if is_at_fault:
            report.error(account.line_of(key), f"{where}.{key} {fault}")
    amount, _, currency = (account["floor"] or "").partition(" ")
    floor = (float(amount), currency) if amount else None
    return _fill(Account, account, floor=floor, sources=sources)


def _releases(entries: tuple[Fields, ...], report: FileReport) -> tuple[Release, ...]:
    packages = set()
    for entry in entries:
        if (package := entry["package"]) and package in packages:
            report.error(entry.line_of("package"), f'releases has "{package}" twice')
        packages.add(package)
        for first, second in _PAIRS:
            if (first in entry.nodes) != (second in entry.nodes):
                line = entry.line_of(first if first in entry.nodes else second)
                report.error(line, f"releases: {first} and {second} go together")
    return tuple(_fill(Release, entry) for entry in entries)
