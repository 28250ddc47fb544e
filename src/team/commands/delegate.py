"""`team delegate`: one headless run of an approved seat's CLI."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from uuid import uuid4

from team.agents import tracking
from team.agents.protocol import SETUP_FILE
from team.budgets import caps, metering
from team.budgets.metering import Metered
from team.commands.action import refuse
from team.commands.call import Call, check_timeout
from team.delegation import checkout, process, record
from team.doctor import lobby
from team.errors import Refused, TeamCommand, TeamError, UsageError
from team.host import connect
from team.host.protocol import LOCAL
from team.lifecycle import invocation, preflight, process_tree
from team.lifecycle.invocation import Invocation
from team.lifecycle.plan import Plan, SeatPlan, Start
from team.mail import body
from team.seats import snapshot
from team.seats.view import SeatView
from team.store import locks
from team.store.paths import scratch_folder
from team.store.seat_record import Temporary

_DEFAULT_SECONDS = 900
_ERROR_LINES = 10
_SETBACKS = {
    "failed": "{cli} ended with exit status {code}",
    "timeout": "{cli} had not finished after {seconds:g} s, and was ended; --timeout allows longer",
    "interrupted": "interrupted; {cli} was ended",
    "overflow": "{cli} wrote more than 16 MB, and was ended",
}


class Delegated(NamedTuple):
    """The result of `team delegate`."""

    run_id: str
    like: str
    cli: str
    status: process.RunStatus
    answer: bytes
    cli_exit_code: int
    wall_time_s: float
    folder: str  # holds the manifest, the result and the receipt

    @property
    def exit_code(self) -> int:
        return {"success": 0, "interrupted": 130}.get(self.status, 1)


def run(
    call: Call,
    *,
    like: str,
    words: Sequence[str],
    file: str | None,
    worktree: str | None,
    timeout: float | None,
) -> Delegated:
    if bool(words) == bool(file):
        raise UsageError("give the prompt either as words or with --file")
    check_timeout(timeout)
    prompt = body.of_file(file) if file else body.of_words(" ".join(words))
    project, seconds = call.project, timeout or _DEFAULT_SECONDS
    seat = preflight.approved_seat(project.require_approved(), like)
    if seat.host:
        message = f"{like} runs on another machine, and a delegation runs only on this one"
        raise Refused("far", message, TeamCommand("send", like, "--wait", "WORDS"))
    profile = project.profile(seat.cli)
    if "headless" not in profile.launch:
        message = f"{like} runs {seat.cli}, which has no headless mode that team knows"
        raise Refused("headless", message, "choose a seat with another CLI")
    job = record.Delegation(
        call.place, str(uuid4()), project.session, seat, profile, call.caller.name, worktree
    )
    if worktree is None and checkout.is_needed(seat, profile):
        _admit(call, job)  # so that no worktree is set up for a run that will be refused
        with checkout.borrow(project, job.id, call.console) as task:
            ending = _run_job(call, job._replace(task=task), prompt, seconds)
    else:
        ending = _run_job(call, job, prompt, seconds)
    call.log(f"run {job.id}, like {like}: {ending.status}")
    if ending.refusal is not None:
        cause = f": {ending.refusal}" if ending.refusal else ""
        call.console.warn(f"a hook of {seat.cli} refused the prompt, so nothing was done{cause}")
    elif setback := _SETBACKS.get(ending.status):
        for line in ending.errors.decode(errors="replace").splitlines()[-_ERROR_LINES:]:
            call.console.warn(f"{seat.cli}: {line}")
        call.console.warn(setback.format(cli=seat.cli, code=ending.exit_code, seconds=seconds))
    answer, took = ending.output, round(ending.seconds, 3)
    return Delegated(
        job.id, like, seat.cli, ending.status, answer, ending.exit_code, took, str(job.folder)
    )


def _run_job(call: Call, job: record.Delegation, prompt: str, seconds: float) -> process.RunEnding:
    with process.deferred_interrupts() as interrupts:
        # Held until the intent is written, so that two runs can't both take the last place.
        with locks.hold(locks.lock_path(call.place, "delegate"), "a delegation", wait=60):
            built = _admit(call, job)
            if interrupts:
                raise KeyboardInterrupt
            record.intend(job)
            metering.begin(call.place, [Metered(job.id, LOCAL, job.session, _name(job), None)])
        ending = _perform(job, built, prompt, seconds, interrupts)
        record.ended(job, ending)
    for survivor in ending.survivors:
        call.console.warn(process_tree.runs_on(connect.this_machine(), survivor))
    return ending


def _admit(call: Call, job: record.Delegation) -> Invocation:
    """Pass the gates as a temporary seat would, behind the runs that are under way."""
    project = call.project
    if cap := caps.holding(project, [job.id]).get(job.id):
        raise Refused("cap", cap.text, cap.repair)
    seen, approved = snapshot.take(project, read=[]), project.require_approved()
    seat = snapshot.temporary_seat(job.like, _name(job))._replace(host=LOCAL)
    folder = preflight.worktree_folder(project, job.task)
    start = Start(seat, job.id, temporary=Temporary(job.like.name), worktree=folder)
    own = SeatPlan(SeatView(seat.name, seat, None, job.profile), start=start)
    values = preflight.values_for(project, seen, is_owner=call.caller.is_owner)
    refusals = preflight.approval_refusals(project, project.unapproved)
    others = [approved.seats.get(name) for name in record.under_way(call.place, job.session)]
    plan = Plan(seen, [own], refusals, values=values)
    plan = preflight.gated_alone(project, plan, call.console, others)
    # What else runs in the multiplexer's session is no concern of a run without a pane.
    refuse(plan._replace(refusals=[each for each in plan.refusals if each.reason != "session"]))
    built = invocation.build(project, job.profile, start, values, headless=True)
    if built.starts_in_lobby:
        lobby.prepare(project.hosts.local)
    return built


def _perform(
    job: record.Delegation, built: Invocation, prompt: str, seconds: float, interrupts: list[int]
) -> process.RunEnding:
    if built.rules_by_message:
        prompt = f"{built.rules}\n{prompt}"
    try:
        setup = {str(path): text for path, text in built.files.items() if path.name == SETUP_FILE}
        connect.this_machine().put(list(map(str, built.folders)), setup)
        on_start = partial(record.started, job)
        ending = process.run(job.id, built.launch, prompt, seconds, interrupts, on_start)
        # The CLIs exit with 0 when a hook has kept the prompt from the model.
        refusal = tracking.refusal(scratch_folder(job.id), bool(ending.output.strip()))
        is_refused = ending.status == "success" and refusal is not None
        return ending._replace(status="failed", refusal=refusal) if is_refused else ending
    except OSError:
        record.never_started(job)
        raise
    finally:
        with suppress(TeamError):  # the answer counts for more, and the next reader tries again
            metering.end(job.place, connect.this_machine(), [job.id])
            connect.this_machine().remove([job.id], [])


def _name(job: record.Delegation) -> str:
    return f"{job.like.name}-delegate"
