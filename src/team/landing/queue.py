"""The queue. Each step starts from the board and from git, so it may be killed at any instant."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from team import clock
from team.console import Console
from team.errors import Refused
from team.host import git
from team.landing import checkout, pull_requests, trial
from team.project import Project
from team.store import locks, log
from team.tasks import base as bases
from team.tasks import board, commits, prompts, review, work
from team.tasks.model import Task
from team.text import one_line, some
from team.worktrees import merges
from team.worktrees.repository import Repository

BY = "queue"
MOST_IN_A_BATCH = 32
_PUSH_SECONDS = 600  # the owner's pre-push hook may run tests
# While the board stays as it is, this many seconds pass between two looks at the base.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 2.0, 30.0
_TIDY_SECONDS = 10  # between two tries at a worktree that could not be removed


class QueueStep(NamedTuple):
    """What one step of the queue did."""

    changed: list[Task]  # those that have landed, gone back, been blocked or got a pull request
    waits: str | None = None  # why what is queued can't land now, with the repair
    again: bool = False  # whether another step could get further at once


class _Rest(NamedTuple):
    tasks: list[Task]
    since: float
    pause: float
    waits: str | None


class Queue:
    """The merge queue of one project.

    Keep one between steps: it remembers enough that waiting runs no check twice.
    """

    def __init__(self, console: Console | None = None) -> None:
        self._console = console or Console()
        self._trials = trial.Trials(self._console)
        self._rest = _Rest([], 0, 0, None)
        self._next_tidy: dict[str, float] = {}

    def step(self, project: Project, *, wait: float = 0) -> QueueStep:
        """Land one batch, and tidy up after finished tasks. With neither, it runs no program.

        It takes as long as the checks do, and may run on a thread. While another process runs the
        queue, it waits for `wait` seconds and then raises `Refused` with the reason `locked`.
        """
        with _alone(project, wait):
            step = self._land(project)
            self._tidy(project)
        return step

    def tidy(self, project: Project) -> None:
        """A step that lands nothing."""
        with _alone(project, wait=0):
            self._tidy(project)

    def stop(self) -> None:
        """Call this before another thread ends a step's check, or a task gets the blame."""
        self._trials.is_stopping.set()

    def _land(self, project: Project) -> QueueStep:
        if not (tasks := board.handed_in(project.place)):
            return QueueStep([])
        if self._rest.tasks == tasks and clock.monotonic() < self._rest.since + self._rest.pause:
            return QueueStep([], self._rest.waits)
        changed: list[Task] = []
        try:
            _Pass(project, self._trials, self._console, changed).run()
            self._trials.forget()
            step = QueueStep(changed, again=bool(changed))
        except trial.Stopped:
            return QueueStep(changed)
        except Refused as error:
            is_stale = error.reason in ("moved", "changed")
            step = QueueStep(changed, None if is_stale else error.with_repair, again=is_stale)
        _show_why(project, step.waits)
        if not step.again:
            pause = _SHORTEST_PAUSE if project.team.landing.to == "local" else _LONGEST_PAUSE
            if step.waits and step.waits == self._rest.waits:
                pause = min(2 * self._rest.pause, _LONGEST_PAUSE)
            self._rest = _Rest(board.handed_in(project.place), clock.monotonic(), pause, step.waits)
        return step

    def _tidy(self, project: Project) -> None:
        for task in board.untidy(project.place):
            is_due = clock.monotonic() >= self._next_tidy.get(task.name, 0)
            if is_due and not work.tidy(project, task, BY, self._console):
                self._next_tidy[task.name] = clock.monotonic() + _TIDY_SECONDS


@contextmanager
def _alone(project: Project, wait: float) -> Iterator[None]:
    """Hold the queue's lock, and clear away any check that its last holder left."""
    with locks.hold(locks.lock_path(project.place, "queue"), "the merge queue", wait=wait):
        trial.recover(project.place)
        yield


def _show_why(project: Project, waits: str | None) -> None:
    """Put on each queued task why it does not land, for `task list` to show."""
    for task in board.in_states(project.place, "queued"):
        cause = task.pull_request and f"its pull request is open: {task.pull_request}"
        if waits:
            cause = one_line(f"the queue waits: {waits}")
        if cause != task.cause:
            with suppress(board.Changed):
                board.move(project.place, BY, task, "held", cause=cause)


class _Pass:
    """One look at the base, and all that follows from it. `Refused` means that the queue waits."""

    def __init__(
        self, project: Project, trials: trial.Trials, console: Console, changed: list[Task]
    ) -> None:
        self._project, self._trials, self._console = project, trials, console
        self._changed = changed
        self._place, self._team = project.place, project.require_approved()
        self._root = Repository(project.place.root)
        self._base = bases.of_team(self._root.folder, self._team)
        self._branch = self._base.local.removeprefix("refs/heads/")
        self._tip = bases.fetched_tip(self._root.folder, self._base)

    def run(self) -> None:
        self._notice_landed()
        if not (batch := self._batch()):
            return
        outcome = self._trials.outcome(self._project, self._tip, list(batch.values()))
        for name, files in outcome.conflicts.items():
            self._conflicts(batch[name], files)
        for name, cause in outcome.unmergeable.items():
            self._note(board.block(self._place, BY, batch[name], cause))
        if red := outcome.red_base:
            message = f"{self._base.name} is red by itself: {red.cause}"
            raise Refused("red-base", message, "mend it, or accept a task that does")
        if passed := [(batch[name], commit) for name, commit in outcome.passed.items()]:
            if self._team.landing.to == "pull-request":
                self._propose(passed)
                return  # a culprit is tried again without these
            self._advance(passed)
        for name, failure in outcome.culprits.items():
            feedback = prompts.of_red_check(self._base.name, failure.what, failure.log_end)
            self._note(review.send_back(self._project, batch[name], BY, failure.cause, feedback))

    def _batch(self) -> dict[str, Task]:
        """The oldest queued tasks that wait for no other, and whose accept still holds."""
        batch: dict[str, Task] = {}
        for task in board.in_states(self._place, "queued"):
            if len(batch) == MOST_IN_A_BATCH:
                break
            if task.pull_request or board.unlanded(self._place, task.after):
                continue
            if (task := review.confirm(self._project, task, BY)).state == "queued":
                batch[task.name] = task
            else:
                self._note(task)
        return batch

    # What has happened since the last step

    def _notice_landed(self) -> None:
        """Mark what the base has: by a step that was killed, by hand, or by a pull request."""
        tasks = board.handed_in(self._place)
        asked = "".join(f"{task.head}\n" for task in tasks) + f"^{self._tip}\n"
        lacking = self._root.read("rev-list", "--ignore-missing", "--stdin", stdin=asked).split()
        found = []
        for task in tasks:
            if task.landed_as and self._root.holds(self._tip, task.landed_as):
                found.append((task, task.landed_as))
            elif self._was_merged(task, is_lacking=task.head in lacking):
                found.append((task, self._tip))
            elif task.state == "queued" and task.landed_as:
                board.move(self._place, BY, task, "held", landed_as=None)
            elif task.state == "queued" and task.pull_request and (commit := self._merge_of(task)):
                found.append((task, commit))
        self._mark_landed(found)

    def _was_merged(self, task: Task, *, is_lacking: bool) -> bool:
        if not is_lacking:
            return self._root.holds(self._tip, str(task.head))
        if task.landed_as is None:
            return False
        # The owner may have rebased the base after a landing that was never recorded.
        return merges.was_rewritten_onto(self._root.folder, self._tip, str(task.head))

    def _merge_of(self, task: Task) -> str | None:
        """The commit by which the base has the pull request. The forge's word is no proof."""
        state, commit = pull_requests.status_of(self._root.folder, str(task.pull_request))
        if state == "MERGED":
            return commit if commit and self._root.holds(self._tip, commit) else None
        if state == "CLOSED":
            cause = f"its pull request was closed: {task.pull_request}"
            self._note(board.block(self._place, BY, task, cause))
        elif files := self._root.merge(self._tip, str(task.head)).conflicts:
            self._conflicts(task, files)
        return None

    # Effects

    def _advance(self, passed: list[tuple[Task, str]]) -> None:
        """Move the base to the commit that passed, once the intent is on the board."""
        root, (_, new) = self._root.folder, passed[-1]
        old = self._root.tip(self._branch) if self._base.is_remote else self._tip
        if not (old and self._root.holds(new, old)):
            message = f"{self._branch} has commits that {self._base.name} lacks, so it can't follow"
            raise Refused("ahead", message, "push them, after a pull if need be")
        checkout.require_movable(root, self._branch, old, new)
        with board.edit(self._place, BY) as edit:
            intended = [edit.move(task, "landing", landed_as=commit) for task, commit in passed]
        try:
            if self._base.is_remote:
                self._push_base(new)
            else:
                checkout.move(root, self._branch, old, new)
        except Refused:
            self._tip = bases.fetched_tip(root, self._base)
            self._notice_landed()  # which takes the intent back, unless only the answer was lost
            raise
        self._tip = bases.fetched_tip(root, self._base)
        landed = [(task, str(task.landed_as)) for task in intended]
        if not self._root.holds(self._tip, new):
            raise Refused("moved", f"{self._base.name} has moved on without the landing")
        self._mark_landed(landed)

    def _push_base(self, new: str) -> None:
        """The lease refuses a remote that has moved at all, even backwards."""
        lease = f"--force-with-lease={self._base.remote_branch}:{self._tip}"
        if (answer := self._push(f"{new}:{self._base.remote_branch}", lease)).code:
            has_moved = bases.fetched_tip(self._root.folder, self._base) != self._tip
            message = f"pushing to {self._base.name} failed: {_why_not_pushed(answer)}"
            raise Refused("moved" if has_moved else "push", message)

    def _push(self, refspec: str, *flags: str) -> git.GitResult:
        alone = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no")
        words = ("push", *alone, *flags, "--", self._base.remote, refspec)
        return git.run(self._root.folder, *words, timeout=_PUSH_SECONDS)

    def _propose(self, passed: list[tuple[Task, str]]) -> None:
        """Push each accepted commit to the task's own branch, and open its pull request."""
        self._mark_landed([(task, commit) for task, commit in passed if commit == self._tip])
        for task in (task for task, commit in passed if commit != self._tip):
            task = board.move(self._place, BY, task, "landing")
            if (answer := self._push(f"{task.head}:refs/heads/{task.branch}")).code:
                cause = f"pushing {task.branch} failed: {_why_not_pushed(answer)}"
                if "\n!" not in answer.out:  # the remote did not answer, so it is not this task
                    raise Refused("push", cause)
                self._note(board.block(self._place, BY, task, cause))
                continue
            title = commits.subject_for(self._project, task, task.title)
            body = commits.of_pull_request(self._project, task)
            url = pull_requests.open_for(
                self._root.folder, self._base, str(task.branch), title, body
            )
            cause = f"its pull request is open: {url}"
            self._note(board.move(self._place, BY, task, "proposed", pull_request=url, cause=cause))

    def _mark_landed(self, found: list[tuple[Task, str]]) -> None:
        if found and self._base.is_remote:
            self._follow_remote()
        for task, commit in found:  # one by one, since each may change a later one by freeing it
            where = {"landed_as": commit, "base": self._base.ref}
            self._note(board.move(self._place, BY, task, "landed", "landed", **where))

    def _follow_remote(self) -> None:
        """The remote has the work by now, so a local branch that can't follow holds nothing up."""
        old = self._root.tip(self._branch)
        try:
            if not (old and self._root.holds(self._tip, old)):
                raise Refused("ahead", f"it has commits that {self._base.name} lacks")
            checkout.move(self._root.folder, self._branch, old, self._tip)
        except Refused as error:
            self._console.warn(f"{self._branch} is left behind {self._base.name}: {error.message}")

    def _conflicts(self, task: Task, files: list[str]) -> None:
        cause = f"it conflicts with {self._base.name} in {some(files)}"
        feedback = prompts.of_conflict(self._base.name, files)
        self._note(review.send_back(self._project, task, BY, cause, feedback))

    def _note(self, task: Task) -> None:
        self._changed.append(task)
        log.write(self._place, "land", BY, summary_of(task))


def summary_of(task: Task) -> str:
    """One line on what a step did with the task."""
    if task.state == "landed":
        return f"{task.name}: landed as {str(task.landed_as)[:10]}"
    return f"{task.name}: {'sent back' if task.state == 'ready' else task.state}: {task.cause}"


def _why_not_pushed(answer: git.GitResult) -> str:
    refused = (line.rpartition("\t")[2] for line in answer.out.split("\n") if line.startswith("!"))
    return next(refused, answer.cause)
