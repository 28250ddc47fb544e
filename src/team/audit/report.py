"""`fleet_doctor_report.v1`, as a document and as text."""

from collections import Counter
from collections.abc import Iterator

from team.audit.canon import Record
from team.audit.scan import DISEASES, Finding, Scan

SCHEMA = "fleet_doctor_report.v1"


def document(scan: Scan) -> Record:
    diseases = Counter(finding.disease for finding in scan.findings)
    return {
        "schema": SCHEMA,
        "repo": scan.repo,
        "complete": scan.complete,
        "sources": [source._asdict() for source in sorted(scan.sources)],
        "findings": [{"finding_id": found.id, **found._asdict()} for found in _findings(scan)],
        "counts": {
            "sources": len(scan.sources),
            "findings": len(scan.findings),
            "evidence_errors": scan.evidence_errors,
            "by_disease": {disease: diseases[disease] for disease in DISEASES},
        },
        "warnings": sorted(scan.warnings),
    }


def text(scan: Scan) -> Iterator[str]:
    return map(_printable, _lines(scan))


def _findings(scan: Scan) -> list[Finding]:
    return sorted(scan.findings, key=lambda finding: finding[:3])


def _lines(scan: Scan) -> Iterator[str]:
    yield from (f"fleet doctor — {SCHEMA}", f"repo: {scan.repo}")
    yield from (f"complete: {str(scan.complete).lower()}", "", "sources:")
    for kind, identity, _, count, verdict in sorted(scan.sources):
        yield f"  {kind:<16} {verdict:<16} records={count} {identity}"
    yield from ("", "findings:")
    for finding in _findings(scan):
        yield f"  [{finding.disease}] {finding.classification} {finding.subject_id}"
        yield from (f"    evidence: {line}" for line in finding.evidence_refs)
        yield f"    owner: {finding.owner_command}"
    if not scan.findings:
        yield "  none"
    yield from ("", "warnings:")
    yield from (f"  {warning}" for warning in sorted(scan.warnings) or ["none"])
    counts = f"sources={len(scan.sources)} findings={len(scan.findings)}"
    yield from ("", f"counts: {counts} evidence_errors={scan.evidence_errors}")


def _printable(line: str) -> str:
    if line.isprintable():
        return line
    return "".join(each if each.isprintable() else "\N{REPLACEMENT CHARACTER}" for each in line)
