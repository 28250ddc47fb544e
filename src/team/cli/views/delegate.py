"""The answer alone, so that it can be piped."""

from typing import Any

from team.commands.delegate import Delegated


def text(result: Delegated) -> list[str]:
    answer = result.answer.decode(errors="replace").replace("\r\n", "\n")
    return [answer.removesuffix("\n")] if answer else []


def piped(result: Delegated) -> bytes:
    """A file or a pipe gets the CLI's own bytes, since they may be a patch."""
    return result.answer


def document(result: Delegated) -> dict[str, Any]:
    return result._asdict() | {"answer": result.answer.decode(errors="replace")}
