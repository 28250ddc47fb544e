"""What a far seat needs before its launch: the session on its host, and a folder there."""

from functools import partial

from team.lifecycle import session
from team.lifecycle.plan import Start
from team.lifecycle.run import Run


async def prepare(run: Run, start: Start) -> Start:
    """A pod or a first clone can take minutes, and holds up no seat of another host."""
    return await run.aside(start.seat.host, partial(_prepare, run, start))


def _prepare(run: Run, start: Start) -> Start:
    from team.clones import lending

    project, host = run.project, str(start.seat.host)
    session.start_far(project, host)
    folder = lending.for_launch(project, start.seat, start.worktree, run.console)
    return start._replace(far_folder=folder.path, far_variables=folder.variables)
