"""The list of a team's seat names that Tab reads, so that it needs neither Python nor a parser."""

from collections.abc import Iterable
from contextlib import suppress

from team.errors import TeamError
from team.store import state
from team.store.files import write_atomic
from team.store.paths import Place, data_folder


def store_names(place: Place, declared: Iterable[str]) -> None:
    """Write the list.

    The team file's path, then a name on each line. No command fails for want of it.
    """
    path = data_folder() / "seat-names" / place.id_of(str(place.file))
    with suppress(OSError, TeamError, UnicodeError):
        sessions = state.read(place)["sessions"].values()
        seats = (seat for session in sessions for seat in state.seats_of(session).items())
        temporary = [name for name, record in seats if record.temporary]
        lines = [str(place.file), *dict.fromkeys([*declared, *temporary])]
        text = "".join(f"{line}\n" for line in lines)
        if not path.exists() or path.read_text() != text:
            write_atomic(path, text)
