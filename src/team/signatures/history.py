"""The commits to check, read from one git process as it prints them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from team.errors import Refused, Unreadable
from team.host import git
from team.signatures.spelling import trimmed

# A message can't hold a NUL. The newline before each one lets every line be trimmed alike.
FORMAT = "%H%n%P%n%ae%n%s%n%x00%(trailers)%n%x00%B%n"
_WHATEVER_THE_CONFIG = ("--no-show-signature", "--no-notes", "--encoding=UTF-8", "--no-color")
_AS_PUSHED = {"GIT_NO_REPLACE_OBJECTS": "1"}  # `git replace` holds in this clone alone

Commit = tuple[str, str, str]  # id, parents, email and subject, one a line; trailers; message


class CommitRange(NamedTuple):
    """The commits that one check covers."""

    folder: Path
    ref: str
    revisions: list[str]  # commit ids; `^` marks those that are left out, with their ancestors
    since: str | None
    since_name: str | None  # as it was given

    def batches(self) -> Iterator[list[Commit]]:
        """The commits, newest first, with every line right-trimmed."""
        pending: list[bytes] = []
        fields: list[str] = []
        for piece in self._log():
            whole, end, rest = piece.rpartition(b"\0")
            if end:
                fields += trimmed(b"".join((*pending, whole)).decode(errors="replace")).split("\0")
                pending.clear()
                batch = list(zip(fields[0::3], fields[1::3], fields[2::3], strict=False))
                del fields[: len(batch) * 3]
                yield batch
            pending.append(rest)

    def skipped(self) -> int:
        """How many commits of the ref are `since` or its ancestors."""
        if self.since is None or not _is_range(self.ref):
            return int(self.since in self.revisions)
        return int(git.read(self.folder, "rev-list", "--count", self.since, *self._left_out, "--"))

    def cut_off_parents(self, commit: str) -> str:
        """The parents of a commit that git shows with none, as at the edge of a shallow clone."""
        header = git.read(self.folder, "cat-file", "commit", commit).partition("\n\n")[0]
        parents = [line.split()[1] for line in header.split("\n") if line.startswith("parent ")]
        unread = ("rev-list", "-1", *parents, *self._left_out, *self._skip, "--")
        if parents and _is_range(self.ref) and git.ask(self.folder, *unread) != "":
            message = f'the range "{self.ref}" can\'t be resolved: it goes on past {commit[:10]}'
            raise _unreadable(self.folder, "range", message)
        return " ".join(parents)

    @property
    def _left_out(self) -> list[str]:
        return [word for word in self.revisions if word.startswith("^")]

    @property
    def _skip(self) -> list[str]:
        return [f"^{self.since}"] if self.since else []

    def _log(self) -> Iterator[bytes]:
        words = ["log", "-z", f"--format={FORMAT}", *_WHATEVER_THE_CONFIG]
        if not _is_range(self.ref):
            words.append("--max-count=1")
        words += [*self.revisions, *self._skip, "--"]
        try:
            with git.stream(self.folder, *words, variables=_AS_PUSHED) as pieces:
                self._require_since()  # a walk as long as the log's, so the two run side by side
                yield from pieces
        except Refused as error:  # an unreadable history must not pass for a refused commit
            raise Unreadable("range", error.message) from None

    def _require_since(self) -> None:
        tips = [word for word in self.revisions if not word.startswith("^")]
        if self.since and git.has_commits(self.folder, self.since, "--not", *tips):
            cause = f'since "{self.since_name}" is not reachable from "{self.ref}"'
            raise _unreadable(self.folder, "since-unreachable", f"{cause}: it must be an ancestor")


def select(folder: Path, ref: str, since: str | None) -> CommitRange:
    """Resolve `ref` and `since`. An empty range shows only as it is read, which saves a walk."""
    if _is_range(ref):
        revisions = _range(folder, ref)
    elif commit := _commit(folder, ref):
        revisions = [commit]
    else:
        raise _unreadable(folder, "no-commit", f'"{ref}" doesn\'t name a commit')
    last_skipped = _commit(folder, since) if since else None
    if since and last_skipped is None:
        raise _unreadable(folder, "since-missing", f'since "{since}" doesn\'t name a commit')
    return CommitRange(folder, ref, revisions, last_skipped, since)


def _is_range(ref: str) -> bool:
    return ".." in ref


def _commit(folder: Path, name: str) -> str | None:
    """The commit of this name. In two steps, as `:/fix` would take a suffix for part of itself."""
    found = None if name.startswith("-") else git.ask(folder, "rev-parse", "--verify", "-q", name)
    return git.commit_of(folder, found) if found and not found.startswith("^") else None


def _range(folder: Path, ref: str) -> list[str]:
    listed = None if ref.startswith("-") else git.ask(folder, "rev-parse", ref, "--")
    revisions = (listed or "").split()[:-1]
    ids = [word.removeprefix("^") for word in revisions]  # git takes any full id on trust
    if not ids or git.ask(folder, "rev-list", "--no-walk", *ids, "--") is None:
        raise _unreadable(folder, "range", f'the range "{ref}" can\'t be resolved')
    return revisions


def _unreadable(folder: Path, reason: str, message: str) -> Unreadable:
    """The error to raise, naming a missing repository or a shallow clone if that is the cause."""
    shallow = git.run(folder, "rev-parse", "--is-shallow-repository")
    if shallow.code != 0:
        return Unreadable("outside", "not in a git repository", f"git says: {shallow.cause}")
    repair = "this clone is shallow: run `git fetch --unshallow`" if shallow.out == "true" else None
    return Unreadable(reason, message, repair)
