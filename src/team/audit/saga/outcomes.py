"""Each outcome's folder: its registry of worktrees, and its ledger of dispatch events."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from team.audit.canon import Record, canon, digest_of
from team.audit.repo import Repo
from team.audit.saga.facts import Position
from team.audit.scan import BadEvidence, Collected, Scan, ScanCaps
from team.audit.strict import (
    Ledger,
    entries_of,
    has_folder,
    is_safe_name,
    parse_document,
    read_bytes,
)

RowKey = tuple[str, str]  # outcome and subplot
Commits = dict[Position, str]  # with the outcome that committed it

FOLDER = "saga-outcomes"
ROWS = f"{FOLDER}/*/worktrees.json"
EVENTS = f"{FOLDER}/*/ledger.jsonl"
_ROW_FIELDS = {"path", "branch", "owner", "shared_install_ref", "at", "repo_root", "outcome_id"}


def collect_rows(caps: ScanCaps, repo: Repo) -> Collected[dict[RowKey, Record]]:
    rows: dict[RowKey, Record] = {}
    if (outcomes := _outcomes(caps, repo, ROWS)) is None:
        return Collected(rows)
    for outcome in outcomes:
        path = outcome / "worktrees.json"
        for subplot, row in _rows_in(path, repo.show(path), caps):
            rows[outcome.name, subplot] = row
            caps.check_count(len(rows), ROWS)
    return Collected(rows, digest_of({"/".join(key): row for key, row in rows.items()}), len(rows))


def collect_commits(scan: Scan, repo: Repo) -> Collected[Commits]:
    commits: Commits = {}
    if (outcomes := _outcomes(scan.caps, repo, EVENTS)) is None:
        return Collected(commits)
    digests, count = [], 0
    for outcome in outcomes:
        path = outcome / "ledger.jsonl"
        subject = repo.show(path)
        if (ledger := Ledger(scan, path, subject, classification="malformed-json")).exists:
            positions, digest = _commits_in(ledger, subject)
            commits |= dict.fromkeys(positions, outcome.name)
            digests.append(digest)
            count += len(positions)
    return Collected(commits, digest_of(sorted(digests)), count)


def _outcomes(caps: ScanCaps, repo: Repo, subject: str) -> list[Path] | None:
    if not has_folder(repo.common / FOLDER, subject):
        return None
    outcomes = []
    for entry in entries_of(repo.common / FOLDER, subject):
        if entry.is_symlink():
            raise BadEvidence("unsafe-path", subject, f"{FOLDER} holds a symlink")
        if entry.is_dir():
            if not is_safe_name(entry.name):
                raise BadEvidence("traversal-identity", subject, "an outcome has an unsafe name")
            outcomes.append(Path(entry.path))
            caps.check_count(len(outcomes), subject)
    return outcomes


def _rows_in(path: Path, subject: str, caps: ScanCaps) -> Iterator[tuple[str, Record]]:
    if (data := read_bytes(path, subject, caps.size(8))) is None:
        return
    match parse_document(data, subject):
        case {"worktrees": dict(rows), **others} if not others:
            pass
        case _:
            raise BadEvidence("schema-skew", subject, 'not exactly {"worktrees": {...}}')
    for subplot, row in rows.items():
        if not is_safe_name(subplot):
            raise BadEvidence("traversal-identity", subject, "a subplot has an unsafe name")
        if not isinstance(row, dict):
            raise BadEvidence("schema-skew", subject, "a row is not an object")
        if row.keys() - {"lease"} != _ROW_FIELDS:
            raise BadEvidence("schema-skew", f"{subject}:{subplot}", "a key is missing or unknown")
        yield subplot, row


def _commits_in(ledger: Ledger, subject: str) -> tuple[list[Position], str]:
    """The positions that commits name, and the digest of the list of all records."""
    positions: list[Position] = []
    misfits = []  # raised last, because a line that can't be parsed is reported first
    sha, separator = hashlib.sha256(b"["), ""
    for event in ledger:
        sha.update((separator + canon(event)).encode())
        separator = ","
        if (event.get("kind"), event.get("phase")) != ("dispatch", "commit"):
            continue
        match event.get("settlement"):
            case {"dispatch_id": str(dispatch), "unit_id": str(unit), "attempt": attempt} if (
                type(attempt) is int
            ):
                positions.append((dispatch, unit, attempt))
            case None:
                pass
            case _:
                misfits.append(f"{subject}:{event.get('key')}")
    if misfits:
        raise BadEvidence("contradictory-identity", misfits[0], "its handle names no position")
    sha.update(b"]")
    return positions, sha.hexdigest()
