"""The patterns that no line of a commit, of a pull request or of a public name may match."""

import regex

from team.errors import Unreadable
from team.roster import patterns
from team.roster.model import Team
from team.signatures.spelling import composed, plain

BUILT_IN = ("^Claude-Session:", r"https?://claude\.ai/code/session")
LINE_SECONDS = 1.0
_GLANCE_SECONDS = 0.05


class Pattern:
    def __init__(self, source: str) -> None:
        self.source = source
        self._in_line = patterns.compile(composed(source))
        # Over many lines at once it finds no less, unless a lookaround sees past a line's end.
        spelled, flags = self._in_line.pattern, self._in_line.flags | regex.MULTILINE
        is_unsafe = any(mark in spelled for mark in ("(?!", "(?<!", "(?=", "(?<=", r"\\Z"))
        self._in_text = None if is_unsafe else regex.compile(spelled.replace(r"\Z", "$"), flags)

    def matches(self, line: str) -> bool:
        spellings = _spellings(line)
        try:
            return any(self._in_line.search(each, timeout=LINE_SECONDS) for each in spellings)
        except (TimeoutError, MemoryError):
            message = f"the pattern {self.source} timed out after {LINE_SECONDS:g} s on one line"
            repair = "it backtracks without end: rewrite repeats that overlap, as in (a|aa)+"
            raise Unreadable("pattern", message, repair) from None

    def may_match(self, text: str) -> bool:
        """False only if no line of `text` matches. Much quicker than asking line by line."""
        try:
            return not self._in_text or bool(self._in_text.search(text, timeout=_GLANCE_SECONDS))
        except (TimeoutError, MemoryError):
            self._in_text = None
            return True


def suspects(among: list[Pattern], text: str) -> list[Pattern]:
    """Those that may match a line of `text`."""
    spellings = _spellings(text)
    return [pattern for pattern in among if any(map(pattern.may_match, spellings))]


def _spellings(text: str) -> set[str]:
    """Both, because a pattern may be aimed at the very characters that `plain` replaces."""
    return {text, plain(text)}


def in_public(team: Team) -> list[Pattern]:
    sources = team.identity.forbidden_public if team.visibility == "public" else ()
    return list(map(Pattern, sources))


def in_messages(team: Team) -> list[Pattern]:
    found = [*map(Pattern, (*BUILT_IN, *team.identity.forbidden)), *in_public(team)]
    return list({pattern.source: pattern for pattern in found}.values())
