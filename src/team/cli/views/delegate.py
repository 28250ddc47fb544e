"""The answer alone, so that it can be piped."""

import sys
from typing import Any

from team.commands.delegate import Delegated


def text(result: Delegated) -> list[str] | bytes:
    """A file or a pipe gets the CLI's own bytes, since they may be a patch."""
    if not sys.stdout.isatty():
        return result.answer
    answer = result.answer.decode(errors="replace").replace("\r\n", "\n")
    return [answer.removesuffix("\n")] if answer else []


def document(result: Delegated) -> dict[str, Any]:
    return result._asdict() | {"answer": result.answer.decode(errors="replace")}
