"""Which request a seat's screen shows, for a CLI that is answered by a key. Pure."""

from team.agents.signals import Question, Request, Signals
from team.screens.dialogs import Answering, ShownDialog
from team.screens.screen import pattern

_LETTERS_ABOVE = 400  # of the transcript, which tell a dialog from an earlier one just like it
_TIMER_OR_GAP = r"\b(?:[\d.]+[hms])+\b|\W"


def on_screen(answering: Answering, screen: str, said: Signals, launch: str) -> Request | None:
    """The request that a key would answer now.

    The CLI's own word for it is whole, so that counts where the dialog can be no other request.
    """
    if (shown := answering.shown(screen)) is None:
        return None
    told = [each for each in said.requests if each.route == "key" and _is_shown(each, shown)]
    if len({(each.command, each.details) for each in told}) == 1:
        details = filter(None, (told[-1].details, shown.details))
        return told[-1]._replace(details="\n".join(details))
    if answering.only_if_told:
        return None

    from hashlib import sha256

    turn = said.last_turn.id if said.last_turn else ""
    above = pattern(_TIMER_OR_GAP).sub("", shown.above)[-_LETTERS_ABOVE:]
    seen = (launch, turn, above, shown.tool, shown.command, shown.details, shown.choices)
    request_id = sha256(ascii(seen).encode()).hexdigest()[:8]
    is_whole = bool(shown.command) and not shown.is_cut
    request = Request(request_id, shown.tool, shown.command, (), shown.details, "key", is_whole)
    if not shown.choices:
        return request
    choices = (f"  {number}. {choice}" for number, choice in enumerate(shown.choices, 1))
    question = Question(shown.command, shown.choices, takes_text=False)
    return request._replace(command="\n".join((shown.command, *choices)), questions=(question,))


def _is_shown(told: Request, shown: ShownDialog) -> bool:
    """Rows break anywhere, so spaces don't count. A dialog may name the tool alone."""
    whole, part = "".join(told.command.split()), "".join(shown.command.split())
    is_same = whole.startswith(part) if shown.is_cut or not part else whole == part
    return told.tool == shown.tool and is_same
