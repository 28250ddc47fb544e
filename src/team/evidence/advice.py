"""What `team settle` is advised for, and what a settlement does to later audits."""

from collections.abc import Container, Mapping

from team.audit.scan import EVIDENCE_ERROR, BadEvidence, Finding, Scan
from team.evidence.chain import DATABASE, LEDGER

SETTLE = "team settle"  # `conclude` adds the finding's id
_SHORT_ID = 12
# These pass or can be put right, and accepting one would blind the audit to a whole source.
_NOT_TO_SETTLE = {
    "source-changed": "team audit",
    "cap-exceeded": "team audit --max-records N",
    "config-error": "team doctor",
}


def for_error(error: BadEvidence) -> str:
    if error.subject.startswith(LEDGER) and error.classification != "source-changed":
        return SETTLE
    return _NOT_TO_SETTLE.get(error.classification, SETTLE)


def can_be_settled(finding: Finding) -> bool:
    return finding.disease != EVIDENCE_ERROR or finding.owner_command.startswith(SETTLE)


def breaks_the_chain(finding: Finding) -> bool:
    return finding.disease == EVIDENCE_ERROR and finding.subject_id.startswith((LEDGER, DATABASE))


def conclude(scan: Scan, settled: Mapping[str, Container[str]]) -> None:
    """Give each finding a `team` command, and turn those that were settled into warnings."""
    findings, scan.findings = scan.findings, []
    for finding in findings:
        if finding.id in settled.get(finding.subject_id, ()):
            scan.warnings.append(f"settled: {finding.classification} {finding.subject_id}")
        else:
            scan.findings.append(_with_team_command(finding))
    if scan.complete:
        scan.warnings += (
            f"{source.kind}: still unread, so the rules that need it are skipped"
            for source in scan.sources
            if not (source.digest or source.verdict == "absent")
        )


def _with_team_command(finding: Finding) -> Finding:
    advice, evidence = finding.owner_command, finding.evidence_refs
    if advice.startswith("team ") and advice != SETTLE:
        return finding
    if advice != SETTLE:  # we never write to saga's stores
        evidence = (*evidence, f"saga's own repair: {advice}")
    settle = f"{SETTLE} {finding.id[:_SHORT_ID]} --why TEXT"
    return finding._replace(evidence_refs=evidence, owner_command=settle)
