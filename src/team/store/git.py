"""The one way that we run git: in a named folder, with no prompt and no stray variable."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from team.errors import Refused, Unreadable

Word = str | Path

OLDEST = "2.30"  # the first with `rev-parse --end-of-options`

# A hook that calls us has these set for its own checkout. They would override `folder`.
_CHECKOUT_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
# Without optional locks, a `git status` of ours never makes a seat's own git command fail.
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}


class Answer(NamedTuple):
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
) -> Answer:
    """Whatever git answers. At `timeout`, it is ended together with its helpers, such as ssh."""
    with _started(folder, words, variables, own_group=timeout is not None) as process:
        try:
            out, err = process.communicate(os.fsencode(stdin), timeout)
        except subprocess.TimeoutExpired:
            return Answer(-signal.SIGTERM, "", f"no answer within {timeout:g} s")
    return Answer(process.returncode, os.fsdecode(out).removesuffix("\n"), os.fsdecode(err))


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
    folder: Path, *words: Word, variables: Mapping[str, str] = {}
) -> Iterator[Iterator[bytes]]:
    """The output piece by piece, for when it may be too long to hold. Git starts at once."""

    def pieces() -> Iterator[bytes]:
        assert process.stdout and process.stderr
        while piece := process.stdout.read(1 << 16):
            yield piece
        complaint = os.fsdecode(process.stderr.read())
        if process.wait() != 0:
            raise _failed(folder, words, Answer(process.returncode, "", complaint))

    with _started(folder, words, {"GIT_FLUSH": "0", **variables}, own_group=False) as process:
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


def version() -> str:
    """As git gives it: `2.39.5`, on a Mac followed by Apple's own number."""
    return read(Path("/"), "version").removeprefix("git version ")


def environment() -> dict[str, str]:
    """Our own variables, less those that aim git at one checkout."""
    return {name: value for name, value in os.environ.items() if name not in _CHECKOUT_VARIABLES}


@contextmanager
def _started(
    folder: Path, words: tuple[Word, ...], variables: Mapping[str, str], *, own_group: bool
) -> Iterator["subprocess.Popen[bytes]"]:
    try:
        process = subprocess.Popen(
            ["git", "-C", folder, *words],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**environment(), **_UNATTENDED, **variables},
            start_new_session=own_group,
        )
    except FileNotFoundError:
        raise Unreadable("git", "git is not on the PATH", "install git") from None
    with process:
        try:
            yield process
        finally:
            if process.poll() is None:  # SIGTERM lets git take its lock files away
                kill = os.killpg if own_group else os.kill
                with suppress(ProcessLookupError, PermissionError):
                    kill(process.pid, signal.SIGTERM)


def _failed(folder: Path, words: tuple[Word, ...], answer: Answer) -> Refused:
    while words[0] == "-c":
        words = words[2:]
    return Refused("git", f"git {words[0]} failed in {folder}: {answer.cause}")
