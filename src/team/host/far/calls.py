"""What the two ends say to each other: a call, its answer, and a failure as a value.

A call is named `<part>.<method>`, and the part's protocol gives its types. So a method that is
added to a protocol works on a far host with no more code.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, Protocol, get_type_hints

from team.errors import Refused, TeamError, Unreadable, as_our_fault
from team.host.clones import Clones
from team.host.multiplexer import Multiplexer, Pane, Unreachable
from team.host.protocol import Host
from team.text import excerpt


def _calls(**methods: str) -> frozenset[str]:
    return frozenset(f"{part}.{name}" for part in methods for name in methods[part].split())


LATE = "late"  # the reason of a call that was refused at its deadline, and so did nothing

# These change nothing, so they may be given up, and asked again. Any other call is an effect.
QUESTIONS = _calls(
    host="observe identify describe trees on_terminals census by_launch working_in locate"
    " cores measure mount_points read last_words check_lines keys_in_use mentions spending",
    mux="version presence held panes look",
    server="ping viewer",
)
KEYS = _calls(mux="paste press erase")
# These answer once for each item of their first argument.
ONE_EACH = KEYS | _calls(
    host="observe identify describe trees end locate run read last_words check_lines"
    " spending allow",
    mux="look open name_agents close",
)
# These answer with some of the items of their first argument.
SOME_OF = _calls(host="living on_terminals kill")


class Viewer(NamedTuple):
    """What it takes to show a session in a terminal."""

    command: list[str]  # to be run on its host
    is_attached: bool  # somebody already looks at it


class End(Protocol):
    """What the far end offers beside the host. The last two last as long as their stream."""

    def ping(self) -> None:
        """Nothing. Like every answer, this one carries the far clock."""

    def viewer(self, term: str) -> Viewer: ...

    def events(self) -> None:
        """Sends each `Events.changed` that is not empty."""

    def holding_keys(self, pane: Pane) -> None:
        """Sends an empty piece once the keys are held."""


class FarCall(NamedTuple):
    call: str
    arguments: Mapping[str, Any]
    deadline: float | None  # on the far clock


class Fault(NamedTuple):
    """An exception of the far end."""

    kind: Literal["unreachable", "unreadable", "refused", "system"]
    reason: str  # for the system's errors, the file's name
    message: str
    repair: str = ""
    number: int | None = None

    @staticmethod
    def of(error: Exception) -> "Fault":
        if isinstance(error, OSError):
            cause = error.strerror or str(error)
            return Fault("system", str(error.filename or ""), cause, number=error.errno)
        if not isinstance(error, TeamError):
            return Fault("unreachable", "host", as_our_fault(error))
        words = error.reason, error.message, str(error.repair or "")
        if isinstance(error, Unreachable):
            return Fault("unreachable", *words)
        return Fault("unreadable" if isinstance(error, Unreadable) else "refused", *words)

    def error(self, prefix: str = "") -> Exception:
        reason, message, repair = map(excerpt, (self.reason, self.message, self.repair))
        if self.kind == "system":
            return OSError(self.number, message, f"{prefix}{reason}")
        kind = {"unreachable": Unreachable, "unreadable": Unreadable, "refused": Refused}[self.kind]
        is_word = reason.replace("-", "_").isidentifier()
        return kind(reason if is_word else "host", prefix + message, repair or None)


class Answer(NamedTuple):
    value: Any = None
    fault: Fault | None = None


class MethodTypes(NamedTuple):
    parameters: Mapping[str, Any]  # their annotations, in order
    result: Any


# Any part but the host, the clones and the server is the host's attribute of that name.
PARTS: Mapping[str, type] = {"host": Host, "mux": Multiplexer, "clones": Clones, "server": End}


def declared(call: str) -> Callable[..., Any] | None:
    """The protocol's method of that name, if there is one."""
    part, _, name = call.partition(".")
    method = None if name.startswith("_") else getattr(PARTS.get(part), name, None)
    return method if callable(method) else None


@cache
def signature(call: str) -> MethodTypes:
    if (method := declared(call)) is None:
        raise Unreachable("host", f"there is no call {call}")
    parameters = get_type_hints(method)
    return MethodTypes(parameters, parameters.pop("return"))
