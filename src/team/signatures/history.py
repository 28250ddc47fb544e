"""The commits to check, read from one git process as it prints them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from team.errors import Refused, Unreadable
from team.store import git

# A message can't hold a NUL. The newline before each one lets every line be trimmed alike.
FORMAT = "%H%n%P%n%ae%n%s%n%x00%(trailers)%n%x00%B%n"
_WHATEVER_THE_CONFIG = ("--no-show-signature", "--no-notes", "--encoding=UTF-8", "--no-color")
_FIELDS = 3

Commit = tuple[str, str, str]  # id, parents, email and subject, one a line; trailers; message


class Selection(NamedTuple):
    folder: Path
    ref: str
    revisions: list[str]  # commit ids; `^` marks those that are left out, with their ancestors
    since: str | None

    def batches(self) -> Iterator[list[Commit]]:
        """Newest first, with every line right-trimmed."""
        pending: list[bytes] = []
        fields: list[str] = []
        for piece in self._log():
            whole, end, rest = piece.rpartition(b"\0")
            if end:
                fields += trimmed(b"".join((*pending, whole)).decode(errors="replace")).split("\0")
                pending.clear()
                batch = list(zip(*[iter(fields)] * _FIELDS, strict=False))
                del fields[: len(batch) * _FIELDS]
                yield batch
            pending.append(rest)

    def skipped(self) -> int:
        """How many commits of the ref are `since` or its ancestors."""
        if self.since is None or not _is_range(self.ref):
            return int(self.since in self.revisions)
        left_out = [word for word in self.revisions if word.startswith("^")]
        return int(git.read(self.folder, "rev-list", "--count", self.since, *left_out, "--"))

    def _log(self) -> Iterator[bytes]:
        words = ["log", "-z", f"--format={FORMAT}", *_WHATEVER_THE_CONFIG, *self.revisions]
        words += [] if _is_range(self.ref) else ["--max-count=1"]
        words += [f"^{self.since}"] if self.since else []
        try:
            yield from git.stream(self.folder, *words, "--")
        except Refused as error:  # an unreadable history must not pass for a refused commit
            raise Unreadable("range", error.message) from None


def trimmed(text: str) -> str:
    return "\n".join(map(str.rstrip, text.split("\n")))


def select(folder: Path, ref: str, since: str | None) -> Selection:
    """Whether a range is empty shows only as it is read: to ask would walk all of it twice."""
    if _is_range(ref):
        revisions = _range(folder, ref)
    elif commit := _commit(folder, ref):
        revisions = [commit]
    else:
        raise _unreadable(folder, "no-commit", f'"{ref}" doesn\'t name a commit')
    tips = [word for word in revisions if not word.startswith("^")]
    return Selection(folder, ref, revisions, _since(folder, since, tips, ref) if since else None)


def _is_range(ref: str) -> bool:
    return ".." in ref


def _commit(folder: Path, name: str) -> str | None:
    """In two steps, because a name such as `:/fix` would take a suffix for part of itself."""
    found = None if name.startswith("-") else git.ask(folder, "rev-parse", "--verify", "-q", name)
    return git.commit_of(folder, found) if found and not found.startswith("^") else None


def _range(folder: Path, ref: str) -> list[str]:
    listed = None if ref.startswith("-") else git.ask(folder, "rev-parse", ref, "--")
    revisions = (listed or "").split()[:-1]
    ids = [word.removeprefix("^") for word in revisions]  # git takes any full id on trust
    if not ids or git.ask(folder, "rev-list", "--no-walk", *ids, "--") is None:
        raise _unreadable(folder, "range", f'the range "{ref}" can\'t be resolved')
    return revisions


def _since(folder: Path, name: str, tips: list[str], ref: str) -> str:
    if (commit := _commit(folder, name)) is None:
        raise _unreadable(folder, "since-missing", f'since "{name}" doesn\'t name a commit')
    if git.read(folder, "rev-list", "-1", commit, "--not", *tips, "--"):
        message = f'since "{name}" is not reachable from "{ref}": it must be an ancestor'
        raise _unreadable(folder, "since-unreachable", message)
    return commit


def _unreadable(folder: Path, reason: str, message: str) -> Unreadable:
    """The likelier cause, if there is one."""
    shallow = git.run(folder, "rev-parse", "--is-shallow-repository")
    if shallow.code != 0:
        return Unreadable("outside", "not in a git repository", f"git says: {shallow.cause}")
    repair = "this clone is shallow: run `git fetch --unshallow`" if shallow.out == "true" else None
    return Unreadable(reason, message, repair)
