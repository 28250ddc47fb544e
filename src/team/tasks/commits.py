"""The messages of the commits that we make for a task, and `team check` on a task's commits."""

from team.approvals.approval import SeatIdentity, approved_identities
from team.errors import Refused
from team.project import Project
from team.roster.model import Seat
from team.signatures import forbidden, history, review
from team.tasks import base as bases
from team.tasks.board import Task
from team.tasks.repository import Repository

_LINES_SHOWN = 30


def require_sound(project: Project, task: Task, head: str, *, signed: bool = True) -> None:
    """Refuse commits that change nothing or, if they must be `signed`, that `team check` would."""
    team, root = project.require_approved(), Repository(project.place.root)
    base = bases.of_team(root.folder, team)
    base_tip = bases.tip(root.folder, base)
    fork = root.run("merge-base", base_tip, head).out
    if not fork:
        raise Refused("unrelated", f"the branch {task.branch} shares no history with {base.name}")
    if root.tree(fork) == root.tree(head):
        message = f"the branch {task.branch} changes nothing that {base.name} lacks"
        raise Refused("empty", message, "make the change; or else the task is to be dropped")
    if not signed:
        return
    since = team.identity.since if root.holds(head, team.identity.since or head) else None
    commits = history.select(root.folder, f"{base_tip}..{head}", since)
    offenders: list[review.Offender] = []
    review.of_commits(team, _seats(project), commits, offenders.extend)
    if lines := [f"  {line}" for each in offenders for line in each.lines()][:_LINES_SHOWN]:
        signature = _signature(project, task)
        how = f"signed `{signature}`" if signature else "signed, or by one of identity.humans"
        repair = f"rewrite these commits, each {how}, then run this again"
        raise Refused("check", "\n".join(("`team check` refuses the commits:", *lines)), repair)


def of_leftovers(project: Project, task: Task, *, is_merge: bool) -> str:
    """For what `done` commits, signed for the task's seat."""
    subject = f"Merge the base into {task.name}" if is_merge else task.title
    return _message(subject_for(project, task, subject), [_signature(project, task)])


def of_landing(project: Project, task: Task, base_tip: str) -> str:
    """For the queue's merge or squash. It bears each signature that the task's commits bear."""
    team, root = project.require_approved(), Repository(project.place.root)
    valid = {
        line for seat in _seats(project) for line in team.identity.commits.lines(seat._asdict())
    }
    log = root.read("log", "--reverse", "--format=%B", f"{base_tip}..{task.head}", "--")
    signatures = dict.fromkeys(line for line in map(str.rstrip, log.split("\n")) if line in valid)
    is_merge = team.landing.method == "merge"
    subject = f"Merge {task.name}: {task.title}" if is_merge else task.title
    return _message(subject_for(project, task, subject), list(signatures))


def of_pull_request(project: Project, task: Task) -> str:
    """Its body. The brief stays private."""
    team = project.require_approved()
    seats = [team.seats[name] for name in task.authors if name in team.seats]
    signatures = [team.identity.pull_requests.lines(seat._asdict())[0] for seat in seats]
    return _message(subject_for(project, task, task.title), list(dict.fromkeys(signatures)))


def subject_for(project: Project, task: Task, wanted: str) -> str:
    """`wanted`, unless a forbidden pattern is in it: nobody can change a task's title."""
    patterns = forbidden.in_messages(project.require_approved())
    allowed = (each for each in (wanted, task.name) if not forbidden.hits(patterns, each))
    return next(allowed, "Finish a task")


def _message(subject: str, signatures: list[str]) -> str:
    return "\n".join((subject, "", *signatures)).rstrip() + "\n"


def _signature(project: Project, task: Task) -> str:
    team = project.require_approved()
    seat = team.seats.get(task.seat or task.for_seat or "")
    return team.identity.commits.lines(seat._asdict())[0] if seat else ""


def _seats(project: Project) -> list[Seat | SeatIdentity]:
    return [*project.require_approved().seats.values(), *approved_identities(project.place)]
