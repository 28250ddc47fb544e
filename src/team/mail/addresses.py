"""Where a command line's seats end and its message begins."""

from collections.abc import Collection, Sequence

from team.errors import UsageError


def split(words: Sequence[str], seats: Collection[str], *, least: int) -> tuple[list[str], str]:
    """The leading words that name seats, and the message after them.

    The first `least` words count as seats whatever they are, so that a misspelt one is refused.
    """
    end = next((at for at in range(least, len(words)) if words[at] not in seats), len(words))
    if end >= len(words):
        raise UsageError("a message is required: its words, or --file")
    return list(words[:end]), " ".join(words[end:])
