"""One line for each finding, and a last one that counts them."""

from collections.abc import Iterator

from team.commands.doctor import Diagnosis
from team.text import plural

_LEVELS = {"ok": "ok", "warn": "warn", "miss": "MISS", "note": "--"}


def text(result: Diagnosis) -> Iterator[str]:
    yield from (f"{_LEVELS[finding.level]:4}  {finding.text}" for finding in result.findings)
    counts = f"{result.missing or 'nothing'} missing, {plural(result.warnings, 'warning')}"
    blocking = f": {result.blocking} of them block `up` and `add`" if result.blocking else ""
    yield f"team doctor: {counts}{blocking}"
