"""The commits to check, read from one git process as it prints them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from team.errors import Unreadable
from team.store import git

# A message can't hold a NUL. The newline before each one lets every line be trimmed alike.
FORMAT = "%H%n%P%n%ae%n%s%n%x00%(trailers)%n%x00%B%n"
_WHATEVER_THE_CONFIG = ("--no-show-signature", "--no-notes", "--encoding=UTF-8", "--no-color")
_FIELDS = 3

Commit = tuple[str, str, str]  # id, parents, email and subject, one a line; trailers; message


class Selection(NamedTuple):
    folder: Path
    revisions: list[str]
    since: str | None

    def batches(self) -> Iterator[list[Commit]]:
        """Newest first, with every line right-trimmed."""
        skipped = [f"^{self.since}"] if self.since else []
        words = ("log", "-z", f"--format={FORMAT}", *_WHATEVER_THE_CONFIG)
        pending: list[bytes] = []
        fields: list[str] = []
        for piece in git.stream(self.folder, *words, *self.revisions, *skipped, "--"):
            whole, end, rest = piece.rpartition(b"\0")
            if end:
                fields += trimmed(b"".join((*pending, whole)).decode(errors="replace")).split("\0")
                pending.clear()
                batch = list(zip(*[iter(fields)] * _FIELDS, strict=False))
                del fields[: len(batch) * _FIELDS]
                yield batch
            pending.append(rest)

    def total(self) -> int:
        """With those that `since` skips."""
        return int(git.read(self.folder, "rev-list", "--count", *self.revisions, "--"))


def trimmed(text: str) -> str:
    return "\n".join(map(str.rstrip, text.split("\n")))


def select(folder: Path, ref: str, since: str | None) -> Selection:
    if ".." in ref:
        revisions = _range(folder, ref)
    elif commit := _commit(folder, ref):
        revisions = ["--max-count=1", commit]
    else:
        raise _unreadable(folder, "no-commit", f'"{ref}" doesn\'t name a commit')
    tips = [word for word in revisions if word[0] not in "-^"]
    return Selection(folder, revisions, since and _since(folder, since, tips, ref))


def _commit(folder: Path, name: str) -> str | None:
    """In two steps, because a name such as `:/fix` would take a suffix for part of itself."""
    found = None if name.startswith("-") else git.ask(folder, "rev-parse", "--verify", "-q", name)
    return git.commit_of(folder, found) if found and not found.startswith("^") else None


def _range(folder: Path, ref: str) -> list[str]:
    listed = None if ref.startswith("-") else git.ask(folder, "rev-parse", ref, "--")
    revisions = (listed or "").split()[:-1]
    first = git.ask(folder, "rev-list", "-1", *revisions, "--") if revisions else None
    if first is None:
        raise _unreadable(folder, "range", f'the range "{ref}" can\'t be resolved')
    if not first:
        raise Unreadable("empty-range", f'the range "{ref}" holds no commit')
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
