"""The messages of the commits that we make for a task, and `team check` on a task's commits."""

from contextlib import suppress

from team.approvals.approval import SeatIdentity, approved_identities
from team.errors import Refused, TeamError
from team.project import Project
from team.roster.model import ANY_VERSION, Seat, Team
from team.seats import snapshot
from team.signatures import forbidden, history, review
from team.signatures.rule import SignatureRule
from team.tasks import base as bases
from team.tasks.model import Task
from team.worktrees import merges
from team.worktrees.repository import Repository

_LINES_SHOWN = 30


def require_sound(project: Project, task: Task, head: str, *, is_vouched: bool = False) -> None:
    """Refuse commits that change nothing, or that `team check` would.

    A signature is asked only of what a seat hands in. The owner vouches for the rest, and
    with `is_vouched` for all. What the base had when the task began is no seat's, even if
    the owner has rebased it since.
    """
    team, root = project.require_approved(), Repository(project.place.root)
    base = bases.of_team(root.folder, team)
    base_tip = bases.tip(root.folder, base)
    fork = root.run("merge-base", base_tip, head).out
    if not fork:
        raise Refused("unrelated", f"the branch {task.branch} shares no history with {base.name}")
    began = root.run("merge-base", "--fork-point", base.ref, head).out or fork  # by the reflog
    if began != fork and merges.was_rewritten_onto(root.folder, base_tip, began):
        fork = began
    if root.tree(fork) == root.tree(head):
        message = f"the branch {task.branch} changes nothing that {base.name} lacks"
        raise Refused("empty", message, "make the change; or else the task is to be dropped")
    since = team.identity.since if root.holds(head, team.identity.since or head) else None
    commits = history.select(root.folder, f"{base_tip}..{head}", since)
    offenders: list[review.Offender] = []
    review.of_commits(team, _seats(project), commits, offenders.extend)
    vouched_up_to = task.head if _is_from_a_seat(team, task) and not is_vouched else head
    if offenders:
        asked = ("rev-list", "--ignore-missing", vouched_up_to or fork, fork, f"^{base_tip}", "--")
        offenders = _without_signatures_of(set(root.read(*asked).split()), offenders)
    if lines := [f"  {line}" for each in offenders for line in each.lines()][:_LINES_SHOWN]:
        is_unsigned = any(it.kind != "forbidden" for each in offenders for it in each.findings)
        signature = _signature(project, task) if is_unsigned else ""
        how = f", each signed `{signature}`" if signature else " to mend that"
        repair = f"rewrite these commits{how}, then run this again"
        if any(each.commit == began for each in offenders):
            rebase = f"git rebase --autostash --onto {base.name} {began[:12]}"
            repair = f"{base.name} has dropped or changed {began[:12]}: run `{rebase}`, then this"
        raise Refused("check", "\n".join(("`team check` refuses the commits:", *lines)), repair)


def authors_of(project: Project, task: Task, base: str, head: str) -> tuple[str, ...]:
    """The task's authors, and the seats behind any signature up to `head` that none of them has."""
    team = project.require_approved()
    rules = {
        name: SignatureRule(team.identity.commits, [seat]) for name, seat in team.seats.items()
    }
    known = [rules[name] for name in task.authors if name in rules]
    signatures = _signatures(project, base, head)
    others = [line for line in signatures if not any(rule.accepts(line) for rule in known)]
    return (*task.authors, *(name for name in rules if any(map(rules[name].accepts, others))))


def of_leftovers(project: Project, task: Task, *, is_merge: bool) -> str:
    """The message for what `done` commits, signed for the task's seat."""
    subject = f"Merge the base into {task.name}" if is_merge else task.title
    return _message(subject_for(project, task, subject), [_signature(project, task)])


def of_landing(project: Project, task: Task, base_tip: str) -> str:
    """The message for the queue's merge or squash.

    It bears each signature that the task's commits bear.
    """
    signatures = _signatures(project, base_tip, str(task.head))
    is_merge = project.require_approved().landing.method == "merge"
    subject = f"Merge {task.name}: {task.title}" if is_merge else task.title
    return _message(subject_for(project, task, subject), signatures)


def of_pull_request(project: Project, task: Task) -> str:
    """The body of the task's pull request. The brief stays private."""
    team = project.require_approved()
    seats = [team.seats[name] for name in task.authors if name in team.seats]
    signatures = [team.identity.pull_requests.lines(seat._asdict())[0] for seat in seats]
    return _message(subject_for(project, task, task.title), list(dict.fromkeys(signatures)))


def subject_for(project: Project, task: Task, wanted: str) -> str:
    """A commit's subject.

    `wanted`, unless a forbidden pattern is in it: nobody can change a task's title.
    """
    patterns = forbidden.in_messages(project.require_approved())
    allowed = (each for each in (wanted, task.name) if not forbidden.hits(patterns, each))
    return next(allowed, "Finish a task")


def _is_from_a_seat(team: Team, task: Task) -> bool:
    """A seat that is only meant for the task has done nothing yet; but a lead may name itself."""
    bystanders = {task.for_seat}.difference(team.leads)
    return task.seat is not None or not bystanders.issuperset(task.authors)


def _without_signatures_of(
    vouched: set[str], offenders: list[review.Offender]
) -> list[review.Offender]:
    """A `vouched` commit offends only by a forbidden pattern."""
    kept = []
    for each in offenders:
        is_vouched = each.commit in vouched
        if findings := [it for it in each.findings if it.kind == "forbidden" or not is_vouched]:
            kept.append(each._replace(findings=findings))
    return kept


def _signatures(project: Project, base: str, head: str) -> list[str]:
    """Those that the commits bear, oldest first."""
    rule = SignatureRule(project.require_approved().identity.commits, _seats(project))
    log = Repository(project.place.root).read(
        "log", "--reverse", "--format=%B", f"{base}..{head}", "--"
    )
    return list(dict.fromkeys(filter(rule.accepts, map(str.rstrip, log.split("\n")))))


def _message(subject: str, signatures: list[str]) -> str:
    return "\n".join((subject, "", *signatures)).rstrip() + "\n"


def _signature(project: Project, task: Task) -> str:
    team = project.require_approved()
    seat = team.seats.get(task.seat or task.for_seat or "")
    return team.identity.commits.lines(_signer(project, seat)._asdict())[0] if seat else ""


def _signer(project: Project, seat: Seat) -> Seat:
    """The seat, with the model that it runs if its file leaves that to the CLI."""
    if seat.version == ANY_VERSION:
        with suppress(TeamError):  # the file's own words are a true signature too
            return snapshot.take(project, read=[seat.name]).view_of(seat.name).signer
    return seat


def _seats(project: Project) -> list[Seat | SeatIdentity]:
    return [*project.require_approved().seats.values(), *approved_identities(project.place)]
