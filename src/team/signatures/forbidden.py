"""The patterns that no line of a commit, of a pull request or of a public name may match."""

from collections.abc import Iterator

import regex

from team.errors import Unreadable
from team.roster import patterns
from team.roster.model import Team
from team.signatures.spelling import composed, plain

BUILT_IN = ("^Claude-Session:", r"https?://claude\.ai/code/session")
LINE_SECONDS = 1.0
_PREFILTER_SECONDS = 0.05
# Among other lines, a lookaround would see past its own. An empty first choice makes it hold.
_LOOSER = {"(?=": "(?=|", "(?!": "(?=|", "(?<=": "(?<=|", "(?<!": "(?<=|", r"\Z": "$"}


class Pattern:
    """One forbidden pattern, matched line by line under a time limit."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._in_line = patterns.compile(composed(source))
        self._prefilter = _prefilter_for(self._in_line)

    def matches(self, line: str) -> bool:
        try:
            return self._in_line.search(line, timeout=LINE_SECONDS) is not None
        except (TimeoutError, MemoryError):
            message = f"the pattern {self.source} timed out after {LINE_SECONDS:g} s on one line"
            repair = "it backtracks without end: rewrite repeats that overlap, as in (a|aa)+"
            raise Unreadable("pattern", message, repair) from None

    def lines_in(self, text: str) -> Iterator[int]:
        """The index of each line that matches. Much quicker than asking line by line."""
        first = counted = 0
        for start, end in self._candidate_spans(text):
            start = text.rfind("\n", 0, start) + 1
            first, counted = first + text.count("\n", counted, start), start
            for index, line in enumerate(text[start:end].split("\n"), first):
                if self.matches(line):
                    yield index

    def _candidate_spans(self, text: str) -> list[tuple[int, int]]:
        """Spans that touch every line that matches, and end where a line does."""
        if self._prefilter:
            try:
                found = self._prefilter.finditer(text, timeout=_PREFILTER_SECONDS)
                return [hit.span() for hit in found]
            except (TimeoutError, MemoryError):
                self._prefilter = None
        return [(0, len(text))]


def _prefilter_for(exact: "regex.Pattern[str]") -> "regex.Pattern[str] | None":
    """A pattern for many lines at once, which finds no less, and takes the rest of the line."""
    if regex.search(r"\\[1-9]|\(\?P=", exact.pattern):  # it may refer to a lookaround's group
        return None
    loose = regex.sub(r"\\.|\(\?<?[=!]", lambda mark: _LOOSER.get(mark[0], mark[0]), exact.pattern)
    return regex.compile(f"(?:{loose}).*", exact.flags | regex.MULTILINE)


def hits(among: list[Pattern], text: str) -> list[tuple[int, Pattern]]:
    """Each line's index with each pattern that it matches, in order."""
    spellings = {text, plain(text)}  # a pattern may be aimed at the very characters replaced
    found = {
        (index, rank)
        for rank, pattern in enumerate(among)
        for spelling in spellings
        for index in pattern.lines_in(spelling)
    }
    return [(index, among[rank]) for index, rank in sorted(found)]


def in_public(team: Team) -> list[Pattern]:
    sources = team.identity.forbidden_public if team.visibility == "public" else ()
    return list(map(Pattern, sources))


def in_messages(team: Team) -> list[Pattern]:
    found = [*map(Pattern, (*BUILT_IN, *team.identity.forbidden)), *in_public(team)]
    return list({pattern.source: pattern for pattern in found}.values())
