"""What was written, and what to do next."""

from collections.abc import Iterator

from team.commands.init import Written
from team.store.paths import FILE_IN_ROOT


def text(result: Written) -> Iterator[str]:
    if result.status == "restored":
        yield f"Restored {FILE_IN_ROOT} from the copy that you last approved on this machine."
        return
    yield f"Wrote {FILE_IN_ROOT}: a skeleton with one seat."
    yield f"It runs {result.cli}, and the file is kept out of git through .git/info/exclude."
    yield from (f"note: {note}" for note in result.notes)
    yield "Next: read it, add any other seats, then run `team approve` and `team up`."
