"""Why a seat is not free. Code compares the members, and only output uses their words."""

from enum import StrEnum

from team.screens.reading import DIALOGS, Reading


class Objection(StrEnum):
    """A reason to type nothing into a seat. Its words follow the seat's name."""

    NOT_RUNNING = "is not running"
    EXITED = "has exited"
    REPLACED = "runs a process that team did not launch"
    SUSPENDED = "is suspended"
    STARTING = "is still starting"
    WORKING = "is working"
    DIALOG = "is blocked at a prompt"
    EXIT_QUESTION = "sits at its own exit question"
    MENU = "has a menu open"
    LIMIT = "is stopped at a usage limit"
    CAPPED = "is stopped at a cap on usage"
    RETRYING = "is retrying a request that failed"
    NO_SUBMIT_KEY = (
        "has no key for sending a prompt that team can press (bind one to that: Enter, alone or"
        " with one modifier, or Ctrl with a letter)"
    )
    UNSENT = "holds unsent text in its input box"
    STASHED = "keeps a stashed draft, which an exit would lose"
    UNRECOGNISED = "shows a screen the profile does not recognise"
    SCROLLED = "is being scrolled back (copy mode; q leaves it)"
    TAKEN = "is being typed into by another team command"
    UNREACHABLE = "is on a host that does not answer"


OF_READING = {
    **dict.fromkeys(DIALOGS, Objection.DIALOG),
    Reading.EXIT_QUESTION: Objection.EXIT_QUESTION,
    Reading.STARTING: Objection.STARTING,
    Reading.UNSENT: Objection.UNSENT,
    Reading.WORKING: Objection.WORKING,
    Reading.MENU: Objection.MENU,
    Reading.LIMIT: Objection.LIMIT,
    Reading.EXITED: Objection.EXITED,
    Reading.UNKNOWN: Objection.UNRECOGNISED,
}
OF_STATUS = {"working": Objection.WORKING, "blocked": Objection.DIALOG}
OF_OCCUPANT = {
    "absent": Objection.NOT_RUNNING,
    "gone": Objection.EXITED,
    "replaced": Objection.REPLACED,
    "unreachable": Objection.UNREACHABLE,
}
