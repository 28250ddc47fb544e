"""Merge a batch and check it, in a worktree of the queue's own. This moves no branch."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from threading import Event
from typing import NamedTuple

from team import clock
from team.console import Console
from team.errors import Refused
from team.host import connect
from team.host.protocol import Tree
from team.landing import bisection
from team.project import Project
from team.store import ledger
from team.store.facts import CheckFact
from team.store.files import make_private, write_atomic
from team.store.paths import QUEUE_WORKTREE, Place, scratch_folder, scratch_name
from team.tasks import commits
from team.tasks.model import Task
from team.text import duration, printable
from team.worktrees import checkouts, naming, records, rescue, safety, setup
from team.worktrees.records import Worktree
from team.worktrees.repository import Repository

_LOG_END_BYTES, _LOG_END_LINES = 8000, 60
_LOGS_KEPT = 50
_RED_BASE_SECONDS = 600  # until it is checked again: the cause may lie outside the repository


class Stopped(Exception):
    """We are exiting and may have ended the check ourselves, so its result means nothing."""


class CheckFailure(NamedTuple):
    """A check that failed, with its log."""

    what: str  # "the check `make test` fails (exit status 2)"
    log: Path
    log_end: str

    @property
    def cause(self) -> str:
        return f"{self.what}; its output is in {self.log}"


class TrialResult(NamedTuple):
    """What a trial found out about each task.

    By the tasks' names. A task that is in none of these waits for the next batch.
    """

    passed: dict[str, str]  # the base with each task and those before it; the last was checked
    conflicts: dict[str, list[str]]  # with the base itself, in these files
    unmergeable: dict[str, str]
    culprits: dict[str, CheckFailure]  # it fails on top of all that passed
    red_base: CheckFailure | None = None


class Trials:
    """Runs trials, and repeats the last one's outcome while nothing that went into it changes."""

    def __init__(self, console: Console) -> None:
        self.is_stopping = Event()
        self._console = console
        self._last: tuple[object, TrialResult] | None = None
        self._expires = math.inf

    def outcome(self, project: Project, base_tip: str, batch: Sequence[Task]) -> TrialResult:
        """Try a batch on top of the base. The caller holds the queue's lock."""
        team = project.require_approved()
        key = base_tip, [(task.name, task.head) for task in batch], team.landing, team.workspace
        if self._last is None or self._last[0] != key or clock.monotonic() >= self._expires:
            with _worktree(project, base_tip) as checkout:
                trial = _Trial(project, checkout, base_tip, self._console, self.is_stopping)
                self._last = key, (result := trial.run(batch))
            self._expires = clock.monotonic() + (_RED_BASE_SECONDS if result.red_base else math.inf)
        return self._last[1]

    def forget(self) -> None:
        self._last = None


def recover(place: Place) -> None:
    """End a killed queue's check, and remove its worktree, as the ledger knows it."""
    if worktree := records.open_in_ledger(place, QUEUE_WORKTREE):
        _end_leftovers(place)
        safety.await_vacancy(worktree)
        _remove(place, worktree)


def _remove(place: Place, worktree: Worktree) -> None:
    common = checkouts.common_folder(place.root)
    with checkouts.lock(common):
        git_folder = checkouts.git_folder_of(common, worktree.folder)
        rescue.erase(worktree.folder)
        rescue.erase(checkouts.staging_path(worktree.folder))
        if git_folder:
            rescue.erase(git_folder)
    rescue.erase(scratch_folder(_mark(place)))
    records.log_event(place, worktree, "removed")


class _Trial:
    def __init__(
        self,
        project: Project,
        checkout: Repository,
        base_tip: str,
        console: Console,
        is_stopping: Event,
    ) -> None:
        self._is_stopping = is_stopping
        self._project, self._team = project, project.require_approved()
        self._checkout, self._base_tip, self._console = checkout, base_tip, console
        self._pointer = (checkout.folder / ".git").read_bytes()
        self._failures: dict[str, CheckFailure | None] = {}  # by commit

    def run(self, batch: Sequence[Task]) -> TrialResult:
        merged = self._merge(batch)
        if not merged.passed:
            return merged
        names, chain = list(merged.passed), [self._base_tip, *merged.passed.values()]
        verdict = bisection.judge(len(names), lambda at: not self._failure(chain[at]))
        outcome = merged._replace(passed=dict(islice(merged.passed.items(), verdict.passed)))
        if verdict.culprit and (failure := self._failure(chain[verdict.culprit])):
            return outcome._replace(culprits={names[verdict.culprit - 1]: failure})
        if not verdict.is_base_red:
            return outcome
        # One task may mend the base, and others in the batch have hidden that.
        for task in (task for task in batch if task.name != names[0]):
            self._reset(self._base_tip)
            if (alone := self._merge([task]).passed) and not self._failure(alone[task.name]):
                return outcome._replace(passed=alone)
        return outcome._replace(red_base=self._failure(self._base_tip))

    def _merge(self, batch: Sequence[Task]) -> TrialResult:
        """Chain the tasks onto the base. What is called `passed` here is not checked yet."""
        outcome, tip = TrialResult({}, {}, {}, {}), self._base_tip
        for task in batch:
            try:
                merge = self._checkout.merge(tip, str(task.head))
            except Refused as error:
                outcome.unmergeable[task.name] = error.with_repair
                continue
            if not merge.conflicts:
                outcome.passed[task.name] = tip = self._commit(task, tip, merge.tree)
            elif tip == self._base_tip:  # otherwise it may clash only with what won't land
                outcome.conflicts[task.name] = merge.conflicts
        return outcome

    def _commit(self, task: Task, tip: str, tree: str) -> str:
        checkout, head = self._checkout, str(task.head)
        if tree == checkout.tree(tip):  # all of it is there already, as after a squash by hand
            return tip
        message = commits.of_landing(self._project, task, tip)
        if self._team.landing.method == "merge":
            return checkout.commit(tree, [tip, head], message)
        name, email = checkout.read("log", "-1", "--format=%an%x00%ae", head, "--").split("\0")
        return checkout.commit(
            tree, [tip], message, {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email}
        )

    def _failure(self, commit: str) -> CheckFailure | None:
        if commit not in self._failures:
            failure = None if self._is_stopping.is_set() else self._check(commit)
            if self._is_stopping.is_set():
                raise Stopped
            self._failures[commit] = failure
            if self._team.landing.check:
                fact = CheckFact("failed" if failure else "done", commit)
                ledger.append(self._project.place, [fact])
        return self._failures[commit]

    def _reset(self, commit: str) -> None:
        """As good as a new worktree: what one commit's build left must not help another pass."""
        rescue.erase(pointer := self._checkout.folder / ".git")
        pointer.write_bytes(self._pointer)
        self._checkout.read("reset", "-q", "--hard", commit)
        self._checkout.read("clean", "-ffdxq")

    def _check(self, commit: str) -> CheckFailure | None:
        place, folder = self._project.place, self._checkout.folder
        log = _new_log(place, commit)
        try:
            self._reset(commit)
        except Refused as error:  # the owner's checkout would fail too, half way through
            write_atomic(log, f"{error.message}\n")
            return CheckFailure("it can't be checked out", log, _end_of(log))
        if not self._team.landing.check:
            return None
        marks = {"TMUX_TMPDIR": str(make_private(scratch_folder(_mark(place))))}
        variables = self._project.held_values() | marks
        worktree = Worktree(QUEUE_WORKTREE, folder, "", self._project.session)
        try:
            if setup.run(
                place,
                self._team.workspace,
                worktree,
                self._console,
                private=True,
                variables=variables,
            ):
                setup.log_of(place, QUEUE_WORKTREE).replace(log)
                return CheckFailure("the worktree's setup fails", log, _end_of(log))
            self._console.progress("check", commit[:10])
            landing = self._team.landing
            failed = setup.run_lines(landing.check, folder, landing.timeout, log, variables)
            if not failed:
                return None
            number, status = failed
            how = f"fails with exit status {status}"
            if status is None:
                how = f"does not end within {duration(landing.timeout)}"
            return CheckFailure(f"the check `{landing.check[number - 1]}` {how}", log, _end_of(log))
        finally:
            self._console.progress("check", None)
            _end_leftovers(place)


@contextmanager
def _worktree(project: Project, commit: str) -> Iterator[Repository]:
    """Its creation stays open in the ledger until it is gone, so a killed queue's is known."""
    place, team = project.place, project.require_approved()
    folder = naming.folder_for(
        team._replace(project=project.written.project), place, QUEUE_WORKTREE
    )
    assert folder
    naming.require_trusted(team, place, folder)
    if os.path.lexists(folder):
        raise Refused("exists", f"{folder} is in the way of the queue's worktree", "move it away")
    worktree = Worktree(QUEUE_WORKTREE, folder, "", project.session)
    records.log_event(place, worktree, "intent")
    try:
        with checkouts.lock(common := checkouts.common_folder(place.root)):
            Repository(place.root, is_accepted=True).read(
                "worktree", "add", "-q", "-f", "--detach", folder, commit
            )
        # Named outright, so that a check which deletes `.git` can't turn us on another checkout.
        git_folder = checkouts.git_folder_of(common, folder)
        assert git_folder
        yield Repository(folder, git_folder, is_accepted=True)
    finally:
        _remove(place, worktree)


def _mark(place: Place) -> str:
    """Stands for a launch's id: whatever a check starts inherits it."""
    return place.id_of("queue")


def _end_leftovers(place: Place) -> None:
    here = connect.this_machine()
    if members := here.by_launch().get(scratch_name(_mark(place))):
        here.end([Tree(members)])


def _new_log(place: Place, commit: str) -> Path:
    folder = make_private(place.data_store() / "checks")
    for old in sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime)[:-_LOGS_KEPT]:
        old.unlink()
    return folder / f"{commit[:12]}.log"


def _end_of(log: Path) -> str:
    with open(log, "rb") as file:
        file.seek(max(0, log.stat().st_size - _LOG_END_BYTES))
        text = file.read(_LOG_END_BYTES).decode(errors="replace")
    return printable("\n".join(text.splitlines()[-_LOG_END_LINES:]))
