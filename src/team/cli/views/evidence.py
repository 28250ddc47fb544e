"""The views of the verbs that leave or check evidence."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from team.audit import report
from team.audit.canon import Record
from team.audit.scan import Scan

if TYPE_CHECKING:
    from team.commands.delegate import Delegated
    from team.commands.settle import Settled


def delegate_text(result: Delegated) -> list[str]:
    """The answer alone, so that it can be piped."""
    answer = result.answer.decode(errors="replace").replace("\r\n", "\n")
    return [answer.removesuffix("\n")] if answer else []


def delegate_piped(result: Delegated) -> bytes:
    """A file or a pipe gets the CLI's own bytes, since they may be a patch."""
    return result.answer


def delegate_document(result: Delegated) -> dict[str, Any]:
    return result._asdict() | {"answer": result.answer.decode(errors="replace")}


def audit_text(scan: Scan) -> Iterable[str]:
    return report.text(scan)


def audit_document(scan: Scan) -> Record:
    """The report, whose own `schema` moves aside for the one that names the command."""
    fields = report.document(scan)
    return {"report": fields.pop("schema"), **fields}


def settle_text(result: Settled) -> Iterator[str]:
    yield from (f"what was damaged is kept as {path}" for path in result.set_aside)
    yield from (f"ended pid {pid}" for pid in result.ended_pids)
    new_chain = "; a new chain has begun" if result.remedy == "new-chain" else ""
    yield f"settled {result.classification} {result.subject_id}{new_chain}"
