"""Git, for work that a seat has made: it runs no hook, and no program that the repository names.

A seat can edit its worktree, and with some permissions the repository's config and hooks too. We
run outside its sandbox, so none of that may become a command of ours.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from team.errors import Refused
from team.host import git

_SETTINGS = {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "false",
    "submodule.recurse": "false",
    "log.showSignature": "false",
    "i18n.commitEncoding": "UTF-8",
    "i18n.logOutputEncoding": "UTF-8",
}
_PROGRAMS = r"^(filter\..*\.(clean|smudge|process|required)|merge\..*\.driver)$"
_OWNERS_SCOPES = ("system", "global")
_STAND_INS = {"required": "false", "driver": "git merge-file %A %O %B"}  # any other is emptied
_PACK_SECONDS = 600
MERGE = ("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z")


class Merge(NamedTuple):
    """The tree that a merge gave, and its conflicts."""

    tree: str  # with markers in it, if there are conflicts
    conflicts: list[str]


class Repository:
    """One checkout. With its `git_folder`, the `.git` file in it is not believed either.

    Where all that is checked out `is_accepted`, the repository's filters and merge drivers run.
    """

    def __init__(
        self, folder: Path, git_folder: Path | None = None, *, is_accepted: bool = False
    ) -> None:
        self.folder, self._is_accepted = folder, is_accepted
        self._aim = {"GIT_DIR": str(git_folder), "GIT_WORK_TREE": str(folder)} if git_folder else {}

    def run(self, *words: git.Word, stdin: str = "") -> git.GitResult:
        return git.run(self.folder, *words, stdin=stdin, variables=self.variables)

    def read(self, *words: git.Word, stdin: str = "", more: Mapping[str, str] = {}) -> str:
        return git.read(self.folder, *words, stdin=stdin, variables={**self.variables, **more})

    def names(self, *words: git.Word, stdin: str = "") -> list[str]:
        """The entries that a command prints with `-z`."""
        return [name for name in self.read(*words, stdin=stdin).split("\0") if name]

    def tip(self, branch: str | None) -> str | None:
        return git.commit_of(self.folder, f"refs/heads/{branch}") if branch else None

    def holds(self, tip: str, commit: str) -> bool:
        """Whether `commit` is `tip` or one of its ancestors."""
        return self.run("merge-base", "--is-ancestor", commit, tip).code == 0

    def tree(self, commit: str) -> str:
        return self.read("rev-parse", f"{commit}^{{tree}}")

    def merge(self, ours: str, theirs: str) -> Merge:
        """Merge without a checkout. It obeys the `.gitattributes` that lie in this folder."""
        answer = self.run(*MERGE, ours, theirs)
        tree, *conflicts = answer.out.rstrip("\0").split("\0")
        # A bad commit exits 1 as a conflict does, so only the tree shows that git has merged.
        if not re.fullmatch("[0-9a-f]{40,64}", tree) or bool(answer.code) != bool(conflicts):
            repair = f"it takes git {git.OLDEST_FOR_TASKS} or later" if answer.code == 129 else None
            raise Refused("merge", f"git can't merge {theirs[:10]}: {answer.cause}", repair)
        return Merge(tree, conflicts)

    def commit(
        self, tree: str, parents: list[str], message: str, author: Mapping[str, str] = {}
    ) -> str:
        """A new commit, on no branch yet."""
        flags = [word for parent in parents for word in ("-p", parent)]
        try:
            words = ("commit-tree", "--no-gpg-sign", *flags, tree)
            return self.read(*words, stdin=message, more=author)
        except Refused as error:
            if not git.has_identity(self.folder):
                error.repair = git.SET_IDENTITY
            raise

    def kinds_of(self, ids: Collection[str]) -> dict[str, str]:
        """Whether each is a commit, a tree or the like. Those that it lacks are left out."""
        asked = "".join(f"{each}\n" for each in ids)
        lines = self.read("cat-file", "--batch-check", stdin=asked).splitlines() if ids else []
        return {each: kind for each, kind, *size in map(str.split, lines) if size}

    def pack(self, wanted: Iterable[str], held: Collection[str], path: Path) -> None:
        """Write the objects that someone who has `held` needs, to have `wanted` too."""
        asked = [*wanted, *(f"^{each}" for each in self.kinds_of(held))]
        words = ("pack-objects", "--quiet", "--revs", "--delta-base-offset", "--stdout")
        lines = "".join(f"{line}\n" for line in asked)
        packing = git.stream(self.folder, *words, stdin=lines, variables=self.variables)
        with packing as pieces, open(path, "wb") as file:
            file.writelines(pieces)

    def take_pack(self, path: Path, most_bytes: int | None = None) -> None:
        """Move a pack into the repository. With `most_bytes` it is a stranger's, and is checked."""
        pack = path.rename(path.with_suffix(".pack"))
        checks = ("--strict",) if most_bytes else ()
        limit = {"GIT_ALLOC_LIMIT": str(most_bytes)} if most_bytes else {}
        words, variables = ("index-pack", *checks, str(pack)), self.variables | limit
        answer = git.run(self.folder, *words, timeout=_PACK_SECONDS, variables=variables)
        if answer.code:
            raise Refused("pack", answer.cause)
        packs = self.folder / self.read("rev-parse", "--git-path", "objects/pack")
        for suffix in (".pack", ".idx"):  # git sees a pack once its index is there
            arriving = shutil.move(pack.with_suffix(suffix), packs / f"tmp_{path.parent.name}")
            os.replace(arriving, packs / f"pack-{answer.out.strip()}{suffix}")
        pack.with_suffix(".rev").unlink(missing_ok=True)

    @cached_property
    def variables(self) -> dict[str, str]:
        """What makes git behave so. The owner's own filters, such as Git LFS, still run."""
        settings = _SETTINGS if self._is_accepted else _SETTINGS | self._overruled
        given = os.environ.get("GIT_CONFIG_COUNT", "")  # containers set git up this way
        first = int(given) if given.isdecimal() else 0
        variables = {"GIT_CONFIG_COUNT": str(first + len(settings)), "GIT_NO_REPLACE_OBJECTS": "1"}
        for number, (key, value) in enumerate(settings.items(), first):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return variables | self._aim

    @property
    def skipped_filters(self) -> set[str]:
        """The filters that only the repository defines, and that are therefore not run."""
        skipped = (key for key, value in self._overruled.items() if not value)
        return {key.removeprefix("filter.").rpartition(".")[0] for key in skipped}

    @cached_property
    def _overruled(self) -> dict[str, str]:
        """Each program that the repository's config names, with what is to stand for it."""
        words = ("config", "-z", "--show-scope", "--get-regexp", _PROGRAMS)
        fields = git.run(self.folder, *words, variables=self._aim).out.split("\0")
        owners, overruled = {}, {}
        for scope, entry in zip(fields[0::2], fields[1::2], strict=False):
            key, _, value = entry.partition("\n")
            if scope in _OWNERS_SCOPES:  # git lists these first
                owners[key] = value
            else:
                overruled[key] = owners.get(key, _STAND_INS.get(key.rpartition(".")[2], ""))
        return overruled
