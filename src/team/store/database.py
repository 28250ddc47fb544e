"""The project's one SQLite database. Each feature brings the definition of its own tables."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from team.errors import CHECK_THE_DISK, Unreadable
from team.store.files import make_private, open_private
from team.store.paths import Place

# With these the machine is at fault, and the file is sound.
_OUTSIDE_FAULTS = (
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_READONLY",
    "SQLITE_CANTOPEN",
    "SQLITE_PERM",
    "SQLITE_BUSY",
)


def path_of(place: Place) -> Path:
    return place.data_store() / "team.db"


@contextmanager
def transaction(place: Place, schema: str, *, write: bool = True) -> Iterator[sqlite3.Connection]:
    """One transaction, committed if the block succeeds. `schema` is `CREATE … IF NOT EXISTS`."""
    path = path_of(place)
    if not path.exists():
        make_private(path.parent)
        os.close(open_private(path, os.O_RDWR | os.O_CREAT))  # SQLite would let others read it
    try:
        with closing(sqlite3.connect(path, timeout=10, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            connection.executescript(f"{schema};BEGIN {'IMMEDIATE' if write else ''}")
            yield connection
            connection.commit()
    except sqlite3.DatabaseError as error:
        # Only a damaged file may be moved aside: a sound one holds mail and conversations.
        if getattr(error, "sqlite_errorname", "").startswith(_OUTSIDE_FAULTS):
            repair = CHECK_THE_DISK
        else:
            repair = "move the damaged file aside, then `team audit`"
        raise Unreadable("database", f"{path} can't be used: {error}", repair) from error
