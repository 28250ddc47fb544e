"""What the keys do: the very commands, with the rights of whoever opened the dashboard."""

from typing import Any, NamedTuple

from team.catalog import VERBS
from team.commands.invoke import invoke
from team.console import Console
from team.errors import TeamError


class Aim(NamedTuple):
    """The options that name the team, which each of the dashboard's commands gets too."""

    team_file: str | None
    session: str | None


class Feedback(NamedTuple):
    """What the dashboard tells of a command that it ran."""

    words: str
    failed: bool = False
    is_stored: bool = False  # the mail holds the message, so sending it again would double it


class _OwnTerminal(Console):
    @property
    def owns_output(self) -> bool:
        return True


def send(aim: Aim, seat: str, words: str) -> Feedback:
    try:
        (receipt,) = _run("send", aim, Console(), seat=[seat], words=words).results
    except TeamError as error:
        return _failure(error)
    said = receipt.error or f"{seat}: {receipt.status}"
    return Feedback(said, failed=bool(receipt.error), is_stored=receipt.id is not None)


def restart(aim: Aim, seat: str) -> Feedback:
    try:
        return Feedback(_run("restart", aim, Console(), seat=seat).action_summary)
    except TeamError as error:
        return _failure(error)


def attach(aim: Aim, seat: str) -> Feedback | None:
    """Run `team attach`, which takes the terminal until the person leaves the session."""
    try:
        _run("attach", aim, _OwnTerminal(), seat=seat)
    except TeamError as error:
        return _failure(error)
    return None


def _run(name: str, aim: Aim, console: Console, **options: object) -> Any:
    return invoke(VERBS[name], options | aim._asdict(), console)


def _failure(error: TeamError) -> Feedback:
    repair = f"\nrepair: {error.repair}" if error.repair else ""
    return Feedback(error.message + repair, failed=True)
