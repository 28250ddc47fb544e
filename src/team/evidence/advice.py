"""What `team settle` is advised for, and what a settlement does to later audits."""

from collections.abc import Container, Mapping

from team.audit.canon import TOO_DEEP, TOO_LONG
from team.audit.scan import EVIDENCE_ERROR, BadEvidence, Finding, Scan
from team.evidence.chain import DATABASE, LEDGER


class _OurAdvice(str):
    """A finding's advice that is ours, and not saga's."""


class _Settlement(_OurAdvice):
    """The advice to run `team settle`."""


SETTLE = _Settlement("team settle")  # `conclude` adds the finding's id
KILL = _Settlement("team settle --kill")
_SHORT_ID = 12
_FIXED_CAPS = (TOO_DEEP, TOO_LONG)


def for_error(max_records: int, error: BadEvidence) -> str:
    """The command to advise for evidence that can't be read.

    What passes or can be put right is not to be settled: that would hide a whole source.
    """
    match error.classification:
        case "source-changed":
            return _OurAdvice("team audit")
        case "config-error":  # of git, since a multiplexer's brings its own repair
            look = "run `git worktree list` in the project"
            return _OurAdvice(f"{look}, and put right what git objects to")
        case "cap-exceeded" if not (error.cause in _FIXED_CAPS or error.subject.startswith(LEDGER)):
            return _OurAdvice(f"team audit --max-records {10 * max_records}")
    return SETTLE


def can_be_settled(finding: Finding) -> bool:
    return finding.disease != EVIDENCE_ERROR or isinstance(finding.owner_command, _Settlement)


def breaks_the_chain(finding: Finding) -> bool:
    return finding.disease == EVIDENCE_ERROR and finding.subject_id.startswith((LEDGER, DATABASE))


def conclude(scan: Scan, settled: Mapping[str, Container[str]]) -> None:
    """Complete each `team settle` that is advised, and turn settled findings into warnings."""
    findings, scan.findings = scan.findings, []
    for finding in findings:
        if finding.id in settled.get(finding.subject_id, ()):
            scan.warnings.append(f"settled: {finding.classification} {finding.subject_id}")
        else:
            scan.findings.append(_with_id(finding))
    if scan.complete:
        scan.warnings += (
            f"{source.kind}: still unread, so the rules that need it are skipped"
            for source in scan.sources
            if not (source.digest or source.verdict == "absent")
        )


def for_saga(finding: Finding) -> Finding:
    """Advise a settlement in place of saga's own repair, since we never write to its stores."""
    if isinstance(finding.owner_command, _OurAdvice):
        return finding
    evidence = (*finding.evidence_refs, f"saga's own repair: {finding.owner_command}")
    return finding._replace(evidence_refs=evidence, owner_command=SETTLE)


def _with_id(finding: Finding) -> Finding:
    if not isinstance(finding.owner_command, _Settlement):
        return finding
    kill = " --kill" if finding.owner_command is KILL else ""
    command = f"{SETTLE} {finding.id[:_SHORT_ID]}{kill} --why TEXT"
    return finding._replace(owner_command=_Settlement(command))
