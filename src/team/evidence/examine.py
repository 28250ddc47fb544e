"""One audit of a team: read the ledger, observe, then judge what did not move meanwhile.

Every command writes its intent before an effect. So whatever was changing during the observation
has either an unfinished fact of a live writer, or a fact that came after the first reading.
"""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from team.audit import runs
from team.audit.repo import WORKTREE_LIST, Repo, locate
from team.audit.saga import stores
from team.audit.scan import BadEvidence, Scan, ScanCaps, bulk_reading
from team.audit.strict import Store, changed
from team.evidence import advice, clones, landings, launches, pods, sources, worktrees
from team.evidence.chain import LEDGER, Chain
from team.evidence.history import History, Summary, collect_history
from team.evidence.scope import Scope
from team.host.protocol import HostName
from team.store import ledger_index
from team.store.state import State
from team.text import plural

DEFAULT_RECORDS = 1_000_000

_LIVE_WITNESSES = ("git-worktrees", "team-panes")


class Observed(NamedTuple):
    """What the state, git, the panes and the processes show.

    None stands for a source that failed.
    """

    state: State | None
    worktrees: list[Path] | None
    panes: sources.Panes | None
    alive: sources.Alive
    runs: list[str] | None


class Examination(NamedTuple):
    """An audit's findings, with the live processes behind them."""

    scan: Scan
    strays: launches.Strays
    unreachable: list[HostName]


def examine(
    scope: Scope, max_records: int = DEFAULT_RECORDS, summary: Summary | None = None
) -> Examination:
    """Audit the team.

    With a `summary`, the ledger is not read, and a clean result proves nothing.
    """
    scan, root = (
        Scan(ScanCaps(max_records), partial(advice.for_error, max_records)),
        scope.place.root,
    )
    ours, sagas = Store("team-store", scope.place.data_store()), stores.Stores.at()
    chain, history, strays = Chain(ours.root), None, {}
    with bulk_reading():
        if repo := _locate(scan, root, (ours, *sagas)):
            history = scan.collect("team-ledger", LEDGER, collect_history, scope, chain, summary)
            seen = _observe(scan, scope, repo, ours, history or History(scope.system_of))
            if history and _catch_up(scan, history, chain):
                strays = _judge(scan, scope, ours, history, seen)
            if history:
                sources.reject_unreachable(scan, scope, history)
            first, first_finding = len(scan.sources), len(scan.findings)
            stores.examine(scan, repo, sagas, seen.worktrees, root)
            scan.sources[first:] = [s for s in scan.sources[first:] if s.verdict != "absent"]
            scan.findings[first_finding:] = map(advice.for_saga, scan.findings[first_finding:])
    advice.conclude(scan, settled=history.settled if history else {})
    return Examination(scan, strays, list(history.unreachable) if history else [])


def _locate(scan: Scan, root: Path, known: tuple[Store, ...]) -> Repo | None:
    """A project outside git has no worktrees, and all the rest to audit."""
    if sources.is_in_git(root):
        return locate(scan, root, known, local_paths=False, or_bare=True)
    scan.repo = root.name
    return Repo(root, root / ".git", known, local_paths=False)


def _observe(scan: Scan, scope: Scope, repo: Repo, ours: Store, history: History) -> Observed:
    collect, caps = scan.collect, scan.caps
    state = collect("team-state", sources.STATE, sources.collect_state, scan, scope.place)
    return Observed(
        state,
        collect("git-worktrees", WORKTREE_LIST, sources.collect_worktrees, caps, repo),
        collect("team-panes", "every session", sources.collect_panes, scan, scope, history, state),
        collect("team-processes", "recorded pids", sources.collect_processes, history) or {},
        # A stray file is a finding of its own, so that settling it hides none of the runs.
        collect("team-runs", "team-store:runs", runs.collect_runs, caps, repo, ours, scan.reject),
    )


def _judge(
    scan: Scan, scope: Scope, ours: Store, history: History, seen: Observed
) -> launches.Strays:
    if seen.state is not None and seen.panes is not None:
        launches.check_seats(scan, scope, history, seen.state, seen.panes, seen.alive)
    if seen.state is not None and seen.worktrees is not None:
        worktrees.check_worktrees(scan, scope, history, seen.state, seen.worktrees)
    if seen.state is not None:
        pods.check_pods(scan, scope, history)
    clones.check_clones(scan, scope, history)
    if seen.runs is not None:
        _check_receipts(scan, ours, history, seen.runs)
    if history.landed:
        landings.check_landings(scan, scope, history.landed)
    strays = launches.check_runs_ended(scan, history, seen.alive)
    return strays | launches.check_survivors(scan, history, seen.alive)


def _check_receipts(scan: Scan, ours: Store, history: History, listed: list[str]) -> None:
    done = {name for (topic, name), end in history.ended.items() if (topic, end) == ("run", "done")}
    lost = (run for run in done.difference(listed) if not os.path.lexists(ours.root / "runs" / run))
    unended = history.busy | history.open.keys()
    quiet = sorted(run for run in (*listed, *lost) if ("run", run) not in unended)
    runs.check_runs(scan, ours, quiet, advice.SETTLE, claimed=done)


def _catch_up(scan: Scan, history: History, chain: Chain) -> bool:
    """Mark as busy what has had a fact since the ledger was read. False if that can't be told."""
    try:
        history.busy.update(map(ledger_index.key_of, chain.read(chain.anchors())))
    except BadEvidence:
        scan.reject(changed(LEDGER))
        return False
    if busy := sum(topic != "finding" for topic, _ in history.busy):
        items = plural(busy, "item")
        scan.warnings.append(f"team-ledger: {items} left unjudged while a command is at work")
        _excuse_live_witnesses(scan)
    return True


def _excuse_live_witnesses(scan: Scan) -> None:
    """Git can't list a half-made worktree, nor a server answer while it stops."""
    for index, source in enumerate(scan.sources):
        if source.kind in _LIVE_WITNESSES and source.verdict == "config-error":
            scan.sources[index] = source._replace(verdict="source-changed")
            scan.findings = [f for f in scan.findings if f.classification != "config-error"]
            scan.reject(changed(source.identity))
