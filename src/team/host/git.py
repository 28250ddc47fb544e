"""The one way that we run git: in a named folder, with no prompt and no stray variable."""

import os
import signal
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from team.errors import Refused, Unreadable
from team.host import programs, shell

Word = str | Path

OLDEST = "2.30"  # the first with `rev-parse --end-of-options`
OLDEST_FOR_TASKS = "2.39"  # whose `merge-tree` the merge queue needs

SET_IDENTITY = "run `git config --global user.name NAME`, and so for user.email"

# A hook that calls us has these set for its own checkout. They would override `folder`.
_CHECKOUT_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Without optional locks, a `git status` of ours never makes a seat's own git command fail.
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}


class GitResult(NamedTuple):
    """How one git command ended."""

    code: int
    out: str  # without its final newline; bytes that are no UTF-8 survive, as in a file name
    err: str

    @property
    def cause(self) -> str:
        """The line in which git says why it failed."""
        lines = self.err.splitlines() or [f"exit status {self.code}"]
        named = (line for line in lines if line.startswith(("fatal: ", "error: ")))
        return next(named, lines[-1]).removeprefix("fatal: ").removeprefix("error: ")


def run(
    folder: Path,
    *words: Word,
    stdin: str = "",
    timeout: float | None = None,
    variables: Mapping[str, str] = {},
) -> GitResult:
    """Run git, and return whatever it answers. At `timeout` it is ended, with its helpers."""
    ended = programs.run(
        ["git", "-C", folder, *words],
        seconds=timeout,
        environment={**environment(), **_UNATTENDED, **variables},
        stdin=os.fsencode(stdin),
        keep=None,
    )
    if ended.status is None:
        return GitResult(-signal.SIGTERM, "", f"no answer within {timeout:g} s")
    if ended.status == programs.NOT_STARTED:
        raise _not_started(os.fsdecode(ended.errors))
    out = os.fsdecode(ended.output).removesuffix("\n")
    return GitResult(ended.status, out, os.fsdecode(ended.errors))


def ask(folder: Path, *words: Word) -> str | None:
    """The output of a question to which git may say no; None if it does."""
    answer = run(folder, *words)
    return answer.out if answer.code == 0 else None


def read(folder: Path, *words: Word, stdin: str = "", variables: Mapping[str, str] = {}) -> str:
    """The output of a command that has to succeed."""
    answer = run(folder, *words, stdin=stdin, variables=variables)
    if answer.code != 0:
        raise _failed(folder, words, answer)
    return answer.out


@contextmanager
def stream(
    folder: Path, *words: Word, stdin: str = "", variables: Mapping[str, str] = {}
) -> Iterator[Iterator[bytes]]:
    """The output piece by piece, for when it may be too long to hold. Git starts at once."""

    def pieces() -> Iterator[bytes]:
        assert process.stdin and process.stdout and process.stderr
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(os.fsencode(stdin))
        while piece := process.stdout.read(1 << 16):
            yield piece
        complaint = os.fsdecode(process.stderr.read())
        if process.wait() != 0:
            raise _failed(folder, words, GitResult(process.returncode, "", complaint))

    command: list[Word] = ["git", "-C", folder, *words]
    variables = {**environment(), **_UNATTENDED, "GIT_FLUSH": "0", **variables}
    with ExitStack() as stack:
        try:
            process = stack.enter_context(
                programs.started(command, None, variables, detached=False)
            )
        except OSError as error:
            raise _not_started(str(error)) from None
        yield pieces()


def names(folder: Path, *words: Word) -> list[str]:
    """The entries that a command prints with `-z`."""
    return [name for name in read(folder, *words).split("\0") if name]


def commit_of(folder: Path, name: str) -> str | None:
    """The id of the commit that `name` stands for."""
    return ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")


def has_commits(folder: Path, *selection: str) -> bool:
    """Whether `git rev-list` selects any."""
    return bool(read(folder, "rev-list", "-1", *selection, "--"))


def has_identity(folder: Path) -> bool:
    """Whether git knows whom to name in a commit that is made there."""
    return all(ask(folder, "var", f"GIT_{who}_IDENT") for who in ("AUTHOR", "COMMITTER"))


def exclude(common: Path, patterns: Iterable[str]) -> None:
    """Ignore files in git's own list, which all worktrees share and which is never published."""
    path = common / "info/exclude"
    path.parent.mkdir(exist_ok=True)
    present = os.fsdecode(path.read_bytes()) if path.exists() else ""
    lines = [line.rstrip() for line in present.splitlines()]
    if lacking := [f"{pattern}\n" for pattern in patterns if pattern not in lines]:
        gap = "\n" if present and not present.endswith("\n") else ""
        with path.open("ab") as file:
            file.write(os.fsencode(gap + "".join(lacking)))


def version() -> str:
    """Git's version as it gives it: `2.39.5`, on a Mac followed by Apple's own number."""
    return read(Path("/"), "version").removeprefix("git version ")


def environment() -> dict[str, str]:
    """Our own variables, less those that aim git at one checkout."""
    return {name: value for name, value in os.environ.items() if name not in _CHECKOUT_VARIABLES}


def _not_started(cause: str) -> Unreadable:
    if shell.find_program("git"):
        return Unreadable("git", f"git can't be run: {cause}")
    return Unreadable("git", "git is not on the PATH", f"install git {OLDEST} or later")


def _failed(folder: Path, words: tuple[Word, ...], answer: GitResult) -> Refused:
    while words[0] == "-c":
        words = words[2:]
    return Refused("git", f"git {words[0]} failed in {folder}: {answer.cause}")


def is_checkout(folder: Path) -> bool:
    """Whether it has a `.git`. Codex's sandbox puts an empty one wherever it may write."""
    try:
        return bool(os.listdir(folder / ".git"))
    except OSError:
        return os.path.lexists(folder / ".git")
