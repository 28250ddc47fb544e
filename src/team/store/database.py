"""The project's one SQLite database. Its tables are defined in `migrations`."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from team.errors import CHECK_THE_DISK, Repair, TeamCommand, Unreadable
from team.store.files import make_private, open_private
from team.store.migrations import MIGRATIONS, version_of
from team.store.paths import Place

_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
# With these the machine is at fault, and the file is sound.
_OUTSIDE_FAULTS = (
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_READONLY",
    "SQLITE_CANTOPEN",
    "SQLITE_PERM",
    "SQLITE_BUSY",
)


class _Open(threading.local):
    """The transactions that this thread is in."""

    def __init__(self) -> None:
        self.connections: dict[Place, sqlite3.Connection] = {}


_open = _Open()


def path_of(place: Place) -> Path:
    return place.data_store() / "team.db"


def in_transaction(place: Place) -> bool:
    return place in _open.connections


@contextmanager
def transaction(place: Place, *, write: bool = True) -> Iterator[sqlite3.Connection]:
    """One transaction, committed if the block succeeds. Inside another, it is part of that one.

    Reading changes nothing on disk, and finds a missing database empty.
    """
    try:
        if outer := _open.connections.get(place):
            with _savepoint(outer, write):
                yield outer
            return
        with _begun(path_of(place), write) as connection:
            _open.connections[place] = connection
            try:
                yield connection
            finally:
                del _open.connections[place]
            connection.commit()
    except sqlite3.DatabaseError as error:
        message = f"{path_of(place)} can't be used: {error}"
        raise Unreadable("database", message, _repair_for(error)) from error


def _repair_for(error: sqlite3.DatabaseError) -> Repair | str:
    """Only a damaged file may be moved aside: a sound one holds mail and conversations."""
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith(_DAMAGE):
        return Repair("move the damaged file aside, then `{}`", TeamCommand("audit"))
    if name.startswith(_OUTSIDE_FAULTS):
        return CHECK_THE_DISK
    return "keep the file and run this again; if it fails again, report it as a fault of team"


def insert(
    connection: sqlite3.Connection, table: str, row: Mapping[str, object], *, replace: bool = False
) -> int | None:
    """Add a row by its columns' names, so that a later column breaks nothing. Returns its rowid."""
    verb, marks = "REPLACE" if replace else "INSERT", ", ".join("?" * len(row))
    statement = f"{verb} INTO {table} ({', '.join(row)}) VALUES ({marks})"
    return connection.execute(statement, [*row.values()]).lastrowid


@contextmanager
def _begun(path: Path, write: bool) -> Iterator[sqlite3.Connection]:
    """A connection inside a transaction, with the tables of the current version."""
    if write and not path.exists():
        make_private(path.parent)
        os.close(open_private(path, os.O_RDWR | os.O_CREAT))  # SQLite would let others read it
    with ExitStack() as stack:
        connection = stack.enter_context(_connect(path if path.exists() else ":memory:"))
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        if (version := version_of(connection, path)) < len(MIGRATIONS):
            if not write:  # the disk may be read-only or full, so a reader migrates a copy
                stored, connection = connection, stack.enter_context(_connect(":memory:"))
                stored.backup(connection)
            for step in MIGRATIONS[version:]:
                for statement in step:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        connection.execute(f"PRAGMA query_only = {not write}")
        connection.row_factory = sqlite3.Row
        yield connection


def _connect(path: Path | str) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=10, isolation_level=None))


@contextmanager
def _savepoint(connection: sqlite3.Connection, write: bool) -> Iterator[None]:
    """A block that fails is undone, even if the outer one catches the failure and goes on."""
    if not write:
        yield
        return
    if connection.execute("PRAGMA query_only").fetchone()[0]:
        raise RuntimeError("a transaction that writes can't join one that only reads")
    connection.execute("SAVEPOINT inner")
    try:
        yield
    except BaseException:
        if connection.in_transaction:  # on a full disk, SQLite has undone all of it already
            connection.execute("ROLLBACK TO inner")
        raise
    finally:
        if connection.in_transaction:
            connection.execute("RELEASE inner")
