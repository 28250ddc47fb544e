"""Whether a squash or a rebase has put a branch's changes on the base under other commits."""

from collections import Counter
from pathlib import Path

from team.store import git

# No context, so that a change is recognised beside others. The rest overrules the user's config.
_PATCH = ("-U0", "--inter-hunk-context=0", "--binary", "--no-renames", "--no-color")
_PLAIN = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=none", "--submodule=short")
_LOG = ("log", "--stdin", "--no-show-signature", "--no-follow", "--full-history", *_PLAIN)


def was_rewritten_onto(root: Path, base_ref: str, tip: str) -> bool:
    """Whether `base_ref` has the changes of `tip`, as one commit or commit by commit."""
    fork = git.ask(root, "merge-base", base_ref, tip)
    if fork is None or not git.has_commits(root, f"{tip}..{base_ref}"):
        return False
    whole = _normalized_patch(git.read(root, "diff", *_PLAIN, *_PATCH, fork, tip, "--"))
    if not whole:  # changing nothing is no sign of having been merged
        return False
    own = f"{base_ref}..{tip}\n"
    names = git.read(root, *_LOG, "--format=", "--name-only", "--no-renames", "-z", stdin=own)
    paths = "".join(f":(literal){name}\n" for name in set(names.split("\0")) if name)
    landed = _patches(root, f"{tip}..{base_ref}\n--\n{paths}")
    return whole in landed or _patches(root, own) <= landed


def _patches(root: Path, selection: str) -> Counter[str]:
    """The change of each selected commit. A merge's is what its author added to both sides."""
    log = git.read(root, *_LOG, "--format=%x00", "--cc", *_PATCH, stdin=selection)
    return Counter(filter(None, map(_normalized_patch, log.split("\0\n"))))


def _normalized_patch(patch: str) -> str:
    """A patch without what depends on the commit below it. Unlike a patch id, it keeps spacing."""
    lines = patch.split("\n")
    return "\n".join(line for line in lines if line and not line.startswith(("index ", "@@", "\0")))
