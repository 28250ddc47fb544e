"""What a sender wrote, taken from a command line or a file, as clean text of a bounded size."""

from collections.abc import Collection, Sequence

from team.errors import Refused, Unreadable, UsageError
from team.store.files import read_input
from team.text import printable

MOST_BYTES = 1024 * 1024


def of_words(words: str) -> str:
    return _clean(words.encode(errors="surrogatepass"), "the message")


def of_file(path: str) -> str:
    """Read a message from a file. `-` is standard input."""
    try:
        data = read_input(path, MOST_BYTES)
    except OSError as error:
        raise Unreadable("body", f"{path} can't be read: {error.strerror}") from None
    return _clean(data, "standard input" if path == "-" else path)


def _clean(data: bytes, source: str) -> str:
    if len(data) > MOST_BYTES:
        repair = "send its path in a short message instead"
        raise Refused("too-large", f"{source} is over the limit of 1 MB", repair)
    if b"\0" in data[:2]:  # UTF-16 without its mark would pass for UTF-8
        raise Refused("encoding", f"{source} is not UTF-8 text", "save it as UTF-8")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        message = f"{source} is not UTF-8 (at byte {error.start})"
        raise Refused("encoding", message, "save it as UTF-8") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.strip():
        raise UsageError(f"{source} is empty")
    return printable(text).rstrip().lstrip("\n")


def split_from_seats(
    words: Sequence[str], seats: Collection[str], *, least: int
) -> tuple[list[str], str]:
    """The leading words that name seats, and the message after them.

    The first `least` words count as seats whatever they are, so that a misspelt one is refused.
    """
    end = next((at for at in range(least, len(words)) if words[at] not in seats), len(words))
    if end >= len(words):
        raise UsageError("a message is required: its words, or --file")
    return list(words[:end]), " ".join(words[end:])
