"""What `team settle` is advised for, and what a settlement does to later audits."""

from collections.abc import Container, Mapping

from team.audit.canon import TOO_DEEP, TOO_LONG
from team.audit.scan import EVIDENCE_ERROR, BadEvidence, Finding, Scan
from team.evidence.chain import DATABASE, LEDGER

SETTLE = "team settle"  # `conclude` adds the finding's id
KILL = f"{SETTLE} --kill"
_SHORT_ID = 12
_FIXED_CAPS = (TOO_DEEP, TOO_LONG)


def for_error(max_records: int, error: BadEvidence) -> str:
    """What passes or can be put right is not to be settled: that would hide a whole source."""
    match error.classification:
        case "source-changed":
            return "team audit"
        case "config-error":  # of git, since a multiplexer's brings its own repair
            return "run `git worktree list` in the project, and put right what git objects to"
        case "cap-exceeded" if not (error.cause in _FIXED_CAPS or error.subject.startswith(LEDGER)):
            return f"team audit --max-records {10 * max_records}"
    return SETTLE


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
    is_sagas = not advice.startswith("team ") and finding.classification != "config-error"
    if is_sagas:  # we never write to its stores
        advice, evidence = SETTLE, (*evidence, f"saga's own repair: {advice}")
    if advice in (SETTLE, KILL):
        advice = f"{SETTLE} {finding.id[:_SHORT_ID]}{advice.removeprefix(SETTLE)} --why TEXT"
    return finding._replace(evidence_refs=evidence, owner_command=advice)
