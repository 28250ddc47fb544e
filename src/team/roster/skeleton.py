"""The team file that `team init` writes."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from team.roster.document import compose
from team.roster.toolchains import Toolchain
from team.screens.profile import Profile

_TEXT = """\
# yaml-language-server: $schema={schema}
# After each change, run `team approve`. `team schema` describes every key.
format: 2

# The first seat leads. A task seat runs only while it has a task, in that task's worktree.
# `model:` takes the CLI's own id or alias, and `env:` the names of variables to pass to it.
seats:
{seats}
"""


class InstalledCli(NamedTuple):
    """An installed CLI, with the names of the owner's variables that it would use by hand."""

    profile: Profile
    variables: Sequence[str] = ()


def skeleton(
    main: InstalledCli,
    other: InstalledCli | None,
    toolchains: Sequence[Toolchain],
    copied: Sequence[str],
    schema: Path,
) -> str:
    """A lead and two task seats on `main`. A reviewer on `other` is a comment."""
    builders = ["mode: task", "count: 2"]
    if edits := main.profile.init.edit_flags:
        builders.append(f"launch: {_scalar(f'{main.profile.init.launch} {edits}')}")
    seats = [f"  {_seat('lead', main)}", f"  {_seat('builder', main, *builders)}"]
    if other:
        seats.append(f"  # {_seat('reviewer', other, 'mode: task')}")
    setup = [line for each in toolchains for line in each.setup]
    checks = [line for each in toolchains for line in each.check]
    workspace = [*_key("copy", copied, "into each worktree"), *_key("setup", setup, "run there")]
    landing = [
        *_key("check", checks, "must pass before the base moves"),
        *["  # check: [make test]  # must pass before the base moves"] * (not checks),
        *["  # review: reviewer  # it accepts tasks in your place"] * bool(other),
    ]
    sections = [["", "workspace:", *workspace] * bool(workspace), ["", "landing:", *landing]]
    text = _TEXT.format(schema=schema.as_uri(), seats="\n".join(seats))
    return text + "".join(f"{line}\n" for section in sections for line in section)


def _seat(name: str, account: InstalledCli, *more: str) -> str:
    env = [f"env: [{', '.join(account.variables)}]"] if account.variables else []
    return f"- {{{', '.join((f'name: {name}', f'cli: {account.profile.cli}', *more, *env))}}}"


def _key(key: str, entries: Sequence[str], comment: str) -> Iterator[str]:
    if entries:
        yield f"  {key}:  # {comment}"
        yield from (f"    - {_scalar(entry)}" for entry in entries)


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[\w/.][\w./= -]*", text) and compose(text).typed == text
    return text if is_plain else json.dumps(text, ensure_ascii=False)
