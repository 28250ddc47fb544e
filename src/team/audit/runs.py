"""A store of delegation runs: `runs/<id>/`, each with a manifest, a result and a receipt."""

from collections.abc import Callable, Container, Iterable

from team.audit import receipts
from team.audit.canon import Record, digest_of
from team.audit.repo import Repo
from team.audit.scan import EVIDENCE_ERROR, RECEIPTLESS, BadEvidence, Collected, Scan, ScanCaps
from team.audit.strict import (
    Store,
    entries_of,
    has_folder,
    has_store,
    is_safe_name,
    parse_document,
    read_bytes,
)

_CLAIMS = (
    "ran-as-requested",
    "substituted-engine",
    "unproven",
    "delegation-integrity",
    "proof-integrity",
    "rejected-offload",
)
_DISPOSITIONS = (*_CLAIMS, "fell-back-to-claude")


def _fail(error: BadEvidence) -> None:
    raise error


def collect_runs(
    caps: ScanCaps, repo: Repo, store: Store, on_stray: Callable[[BadEvidence], None] = _fail
) -> Collected[list[str]]:
    folder = store.root / "runs"
    subject = repo.show(folder)
    if not (has_store(store, repo.show(store.root)) and has_folder(folder, subject, owned=True)):
        return Collected([])
    runs: list[str] = []
    for entry in entries_of(folder, subject):
        caps.check_count(len(runs) + 1, subject)
        if not is_safe_name(entry.name):
            unnamed = f"{subject}:<unsafe-run-id>"
            on_stray(BadEvidence("traversal-identity", unnamed, "an unsafe name"))
        elif not entry.is_dir(follow_symlinks=False):
            on_stray(BadEvidence("nonregular-file", f"{subject}:{entry.name}", "not a real folder"))
        else:
            runs.append(entry.name)
    return Collected(runs, digest_of(runs), len(runs))


def check_runs(
    scan: Scan, store: Store, runs: Iterable[str], advice: str, claimed: Container[str] = ()
) -> None:
    """Hold each claim against its receipt. `claimed` are the runs that the ledger claims."""
    folder, cap = str(store.root / "runs"), scan.caps.size(1)
    for run in runs:
        subject = f"{store.label}:runs/{run}"
        try:
            claim, receipt = _read_run(f"{folder}/{run}/", cap, subject, scan.warnings.append)
            if run in claimed and receipt and receipt.get("run_id") != run:
                raise BadEvidence("contradictory-identity", "receipt.json", "it is another run's")
        except BadEvidence as error:
            cause = f"{error.subject}: {error.cause}"
            scan.find(EVIDENCE_ERROR, "delegation-evidence-error", subject, advice, cause)
            continue
        if run in claimed and not claim:
            claim = "team-ledger: the run has ended"
        if claim and receipt is None:
            evidence = (claim, "receipt.json: missing")
            scan.find(RECEIPTLESS, "claimed-without-receipt", subject, advice, *evidence)
        elif receipt is not None and not claim:
            scan.warnings.append(f"{subject}: has a receipt, but nothing claims that it ran")


def _read_run(
    folder: str, cap: int, subject: str, warn: Callable[[str], None]
) -> tuple[str | None, Record | None]:
    """What claims that the run was executed, and its valid receipt."""
    manifest = _artifact(folder, "manifest.json", cap) or {}
    result = _artifact(folder, "result.json", cap) or {}
    receipt = _artifact(folder, "receipt.json", cap)
    disposition = manifest.get("disposition")
    if manifest and disposition not in _DISPOSITIONS:
        warn(f"{subject}: an unknown disposition, which claims nothing")
    if receipt is not None and (flaw := receipts.flaw_in(receipt)):
        raise BadEvidence("schema-skew", "receipt.json", f"{flaw} is missing or invalid")
    if disposition in _CLAIMS:
        return f"manifest.json: disposition {disposition}", receipt
    if result.get("agy_launched") is True:
        return "result.json: launched", receipt
    return None, receipt


def _artifact(folder: str, name: str, cap: int) -> Record | None:
    if (data := read_bytes(folder + name, name, cap)) is None:
        return None
    if not isinstance(artifact := parse_document(data, name), dict):
        raise BadEvidence("schema-skew", name, "not an object")
    return artifact
