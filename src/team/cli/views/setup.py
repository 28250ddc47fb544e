"""The views of the verbs that prepare a team."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from team.store.paths import FILE_IN_ROOT
from team.text import plural

if TYPE_CHECKING:
    from team.commands.approve import Approval
    from team.commands.doctor import Diagnosis
    from team.commands.init import Written
    from team.commands.schema import Schema

_LEVELS = {"ok": "ok", "warn": "warn", "miss": "MISS", "note": "--"}


def init_text(result: Written) -> Iterator[str]:
    """What was written, and what to do next."""
    if result.status == "restored":
        yield f"Restored {FILE_IN_ROOT} from the copy that you last approved on this machine."
        return
    yield f"Wrote {FILE_IN_ROOT}: a skeleton with one seat."
    yield f"It runs {result.cli}, and the file is kept out of git through .git/info/exclude."
    yield from (f"note: {note}" for note in result.notes)
    yield "Next: read it, add any other seats, then run `team approve` and `team up`."


def approve_text(result: Approval) -> Iterator[str]:
    """The outcome alone, since the summary was said before the question."""
    if result.status == "approved":
        signed = f"signed with key {result.key}"
        yield f"Approved. The record is in {result.store}; {signed}. Next: `team up`."


def doctor_text(result: Diagnosis) -> Iterator[str]:
    """One line for each finding, and a last one that counts them."""
    yield from (f"{_LEVELS[finding.level]:4}  {finding.text}" for finding in result.findings)
    counts = f"{result.missing or 'nothing'} missing, {plural(result.warnings, 'warning')}"
    blocking = f": {result.blocking} of them block `up` and `add`" if result.blocking else ""
    yield f"team doctor: {counts}{blocking}"


def schema_text(result: Schema) -> list[str]:
    """The schema alone, so that it can be redirected to a file."""
    return [json.dumps(result.json_schema, indent=2)]
