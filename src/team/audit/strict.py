"""Reading that follows no symlink, blocks on no FIFO, and notices a file changing under it.

`subject` is always the path as the report shows it.
"""

import hashlib
import os
import re
import stat
from collections.abc import Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from team.audit.canon import Malformed, Record, parse
from team.audit.scan import BadEvidence, Scan

_READ_ONLY = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
# An open file that another has replaced keeps its inode, but loses its link.
_version = attrgetter("st_size", "st_mtime_ns", "st_ino", "st_nlink")

is_safe_name = re.compile(r"(?!\.\.?\Z)[A-Za-z0-9._-]+").fullmatch


class Store(NamedTuple):
    """A folder of evidence outside the repository."""

    label: str
    root: Path
    required: bool = False  # it was named by a flag


def os_error(subject: str, error: OSError) -> BadEvidence:
    return BadEvidence("unsafe-path", subject, f"[Errno {error.errno}] {error.strerror}")


def changed(subject: str) -> BadEvidence:
    return BadEvidence("source-changed", subject, "it changed while it was being read")


def status_of(path: Path | str, subject: str) -> os.stat_result | None:
    """A path's status, without following a link. None only if nothing is there."""
    try:
        return os.lstat(path)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise os_error(subject, error) from None


def has_folder(path: Path, subject: str, *, owned: bool = False) -> bool:
    if (status := status_of(path, subject)) is None:
        return False
    if not stat.S_ISDIR(status.st_mode):
        raise BadEvidence("unsafe-path", subject, "not a real folder")
    if owned and status.st_uid != os.geteuid():
        raise BadEvidence("unsafe-path", subject, "owned by another user")
    return True


def has_store(store: Store, subject: str) -> bool:
    found = has_folder(store.root, subject, owned=True)
    if store.required and not found:
        raise BadEvidence("config-error", subject, "no such folder")
    return found


def entries_of(folder: Path | str, subject: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=attrgetter("name"))
    except OSError as error:
        raise os_error(subject, error) from None


def read_bytes(path: Path | str, subject: str, cap: int) -> bytes | None:
    """A file's content, up to `cap`. None only if nothing is there."""
    if (descriptor := _open(path, subject)) is None:
        return None
    try:
        before = _admit(os.fstat(descriptor), subject, cap)
        data = os.read(descriptor, before.st_size)
        if _version(os.fstat(descriptor)) != _version(before):
            raise changed(subject)
    except OSError as error:
        raise os_error(subject, error) from None
    finally:
        os.close(descriptor)
    return data


def parse_document(data: bytes, subject: str) -> Any:
    try:
        return parse(data)
    except Malformed as error:
        raise BadEvidence(error.classification, subject, str(error)) from None


class Ledger:
    """A file with one JSON object a line, read as a stream."""

    def __init__(self, scan: Scan, path: Path, subject: str, *, classification: str) -> None:
        """`classification` is for a line that is no object, or a record with no newline."""
        self._scan, self._path, self._subject = scan, path, subject
        self._classification = classification
        self._before = status_of(path, subject)
        self.exists = self._before is not None
        self.sha = hashlib.sha256()
        self.count = 0

    def fault(self, classification: str, cause: str) -> BadEvidence:
        """An error at the current line, unless a writer is the cause of it."""
        self._check_unchanged()
        return BadEvidence(classification, f"{self._subject}#{self.count}", cause)

    def __iter__(self) -> Iterator[Record]:
        caps, tail = self._scan.caps, b""
        for line in lines_of(self._path, self._subject, caps.size(64)):
            self.sha.update(line)
            if not line.endswith(b"\n"):
                tail = line
                break
            self.count += 1
            try:
                record = parse(line)
            except Malformed as error:
                raise self.fault(error.classification, str(error)) from None
            if type(record) is not dict:
                raise self.fault(self._classification, "not an object")
            yield record
            caps.check_count(self.count, self._subject)
        self._check_unchanged()
        if tail:
            self._judge_tail(tail)

    def _judge_tail(self, tail: bytes) -> None:
        try:
            parse(tail)
        except Malformed:
            self._scan.warnings.append(f"{self._subject}: ends in a torn write, which is ignored")
        else:
            cause = "a whole value with no newline after it"
            raise BadEvidence(self._classification, f"{self._subject}#torn-tail", cause)

    def _check_unchanged(self) -> None:
        after = status_of(self._path, self._subject)
        if not (after and self._before) or _version(after) != _version(self._before):
            raise changed(self._subject)


def lines_of(path: Path, subject: str, cap: int) -> Iterator[bytes]:
    """Each line with its newline. A missing file has none."""
    if (descriptor := _open(path, subject)) is None:
        return
    try:
        _admit(os.fstat(descriptor), subject, cap)
        with open(descriptor, "rb", buffering=1 << 16, closefd=False) as file:
            yield from file
    except OSError as error:
        raise os_error(subject, error) from None
    finally:
        os.close(descriptor)


def _open(path: Path | str, subject: str) -> int | None:
    try:
        return os.open(path, _READ_ONLY)
    except FileNotFoundError:
        return None
    except OSError as error:
        if status := status_of(path, subject):
            _admit(status, subject, status.st_size)  # a symlink or a socket is named as such
        raise os_error(subject, error) from None


def _admit(status: os.stat_result, subject: str, cap: int) -> os.stat_result:
    if not stat.S_ISREG(status.st_mode):
        if stat.S_ISLNK(status.st_mode):
            raise BadEvidence("unsafe-path", subject, "a symlink")
        raise BadEvidence("nonregular-file", subject, "not a regular file")
    if status.st_size > cap:
        raise BadEvidence("cap-exceeded", subject, f"larger than {cap} bytes")
    return status
