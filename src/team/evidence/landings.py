"""The rule for tasks: git's base must have each one that the ledger calls landed."""

from collections.abc import Iterator, Mapping
from functools import cache

from team.audit.canon import digest_of
from team.audit.scan import RECEIPTLESS, BadEvidence, Collected, Scan
from team.errors import TeamError
from team.evidence.advice import SETTLE
from team.evidence.scope import Scope
from team.host import git
from team.store.ledger_index import LandedClaim

SOURCE = "git rev-list"


def check_landings(scan: Scan, scope: Scope, landed: Mapping[str, LandedClaim]) -> None:
    for name in scan.collect("git-landings", SOURCE, _collect_unproved, scope, landed) or ():
        base, commit = landed[name].base, landed[name].landed_as
        evidence = f"git-landings: {base} has neither {commit[:12]} nor its changes"
        by_hand = f"`git merge {commit[:12]}` on the base brings it back; or else keep it out"
        scan.find(RECEIPTLESS, "unproved-landing", f"task:{name}", SETTLE, evidence, by_hand)


def _collect_unproved(scope: Scope, landed: Mapping[str, LandedClaim]) -> Collected[list[str]]:
    """The tasks whose landing git does not bear out."""
    try:
        unproved = sorted(_unproved(scope, landed))
    except TeamError as error:
        raise BadEvidence("config-error", SOURCE, error.message, "git fsck") from None
    return Collected(unproved, digest_of([sorted(landed), unproved]), len(landed))


def _unproved(scope: Scope, landed: Mapping[str, LandedClaim]) -> Iterator[str]:
    """The approved base counts beside the recorded one, which may have been renamed since."""
    root, approved = scope.place.root, scope.team.workspace.base

    @cache
    def history_of(base: str) -> tuple[str | None, set[str]]:
        tip = git.commit_of(root, base)
        return tip, set(git.read(root, "rev-list", tip, "--").split()) if tip else set()

    def has(base: str, fact: LandedClaim) -> bool:
        tip, history = history_of(base)
        return fact.landed_as in history or bool(tip and _was_rebased(scope, tip, fact))

    for name, fact in landed.items():
        bases = [fact.base, f"refs/heads/{approved}"] if approved else [fact.base]
        if not any(has(base, fact) for base in bases):
            yield name


def _was_rebased(scope: Scope, tip: str, fact: LandedClaim) -> bool:
    """Whether the base has the task's changes under other ids."""
    known = (each for each in (fact.head, fact.landed_as) if git.commit_of(scope.place.root, each))
    return any(scope.has_rewritten(tip, commit) for commit in known)
