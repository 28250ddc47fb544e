"""`cut_short` for code that runs in the test's own process, where a try costs far less.

Commits and calls to a fake host count as effects too. After a kill, every later effect fails as
well, so no `finally` gets to tidy up.
"""

import errno
import os
import sqlite3
import sys
import threading
from contextlib import closing, suppress
from functools import cache
from unittest import mock

from team.store import database
from tests.support.cut_short import WRITES, fail

HOWS = ("kill", "full-disk")
HOST_CALL, _COMMIT = "tests.host", "tests.commit"
_WRITES = WRITES - {"sqlite3.connect"} | {_COMMIT}  # a full disk can still be read
_under_way = []


class Killed(BaseException):
    pass


class _Connection(sqlite3.Connection):
    def commit(self):
        if self.total_changes:
            sys.audit(_COMMIT, "team.db")
        super().commit()


def _connect(path):
    return closing(sqlite3.connect(path, timeout=10, isolation_level=None, factory=_Connection))


class Mishap:
    """Goes wrong from the effect with this number on. The seats' journals are spared."""

    def __init__(self, box, how, effect):
        self._journals, self._how, self._left = str(box.base), how, effect

    @property
    def has_struck(self):
        return self._left <= 0

    def run(self, action):
        """What `action` returns, or None if it was killed."""
        _listen()
        _under_way.append(self)
        try:
            with mock.patch.object(database, "_connect", _connect), suppress(Killed):
                return action()
        finally:
            _under_way.clear()

    def watch(self, box, is_over, lasting):
        """Run a fake box's watch until it is done, or until `lasting` seconds after the strike."""

        def go_on():
            box.wait_for(lambda: self.has_struck or is_over())
            box.wait(lasting * self.has_struck)

        self.run(go_on)

    def hear(self, event, arguments):
        is_write = event in _WRITES or (event == "open" and arguments[2] & os.O_ACCMODE)
        if is_write and self._is_spared(event, arguments[0]):
            return
        if is_write or (self._how == "kill" and event in ("subprocess.Popen", HOST_CALL)):
            self._left -= 1
            if self.has_struck:
                self._strike(event)

    def _is_spared(self, event, path):
        if isinstance(path, int) or path == os.devnull or "__pycache__" in str(path):
            return True
        is_no_change = event == "os.mkdir" and os.path.isdir(path)
        return is_no_change or os.path.dirname(path) == self._journals

    def _strike(self, event):
        if self._how == "kill":
            raise Killed
        if event == _COMMIT:
            error = sqlite3.OperationalError("database or disk is full")
            error.sqlite_errorname = "SQLITE_FULL"
            raise error
        fail(errno.ENOSPC)


@cache
def _listen():
    """Once, since an audit hook can't be removed."""

    def hook(event, arguments):
        thread = threading.current_thread()
        if _under_way and (thread is threading.main_thread() or hasattr(thread, "is_inline")):
            _under_way[0].hear(event, arguments)

    sys.addaudithook(hook)
