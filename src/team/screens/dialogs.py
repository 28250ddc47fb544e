"""Read a permission dialog or a question off the screen, for a CLI that is answered by a key."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from team.screens.screen import pattern

_CHOICE = r"^\W{0,6}\d\. +(.+?)(?: {2}.*)?$"
_TOP_CHARACTERS = 60  # by which the top of a screen is found again


class ShownDialog(NamedTuple):
    """A dialog, as far as the screen shows it."""

    tool: str
    command: str
    details: str
    choices: tuple[str, ...]  # a question's
    is_cut: bool
    above: str  # what the screen shows before it


class Answering(NamedTuple):
    """Which of a CLI's dialogs one key answers, and how the screen then shows the outcome."""

    # By tool, a pattern for the dialog while it takes keys. Its group `command` is what is asked;
    # `details` and `tool` are optional, and a question has `choices`, which digits pick.
    dialogs: Mapping[str, str]
    allow: str  # the key that allows just this once, whichever choice is marked
    deny: str = "esc"
    margin: str = r"\A\Z"  # what the CLI draws around each row of a dialog
    cut: str = r"\A\Z"  # the sign that it has left part of the dialog out
    outcome: str = r"\A\Z"  # a row that tells of one, in a group `allowed` or `denied`
    only_if_told: bool = False  # its hook tells of every request, so the screen only confirms one

    def shown(self, screen: str) -> ShownDialog | None:
        for tool, shape in self.dialogs.items():
            if found := pattern(shape).search(screen):
                parts = {name: self._bare(text or "") for name, text in found.groupdict().items()}
                return ShownDialog(
                    parts.get("tool") or tool,
                    parts.get("command", ""),
                    parts.get("details", ""),
                    tuple(pattern(_CHOICE).findall(parts.get("choices", ""))),
                    bool(pattern(self.cut).search(found[0])),
                    screen[: found.start()],
                )
        return None

    def _bare(self, text: str) -> str:
        rows = (pattern(self.margin).sub("", row).rstrip() for row in text.split("\n"))
        return "\n".join(rows).strip("\n")

    def outcome_since(self, before: str, now: str) -> Literal["allowed", "denied"] | None:
        """The last outcome on the screen `now`, unless it may be an earlier request's.

        As a dialog closes, old rows can scroll away, or come back into sight.
        """
        now = now[max(now.find(before.lstrip("\n")[:_TOP_CHARACTERS]), 0) :]
        old, new = (list(pattern(self.outcome).finditer(screen)) for screen in (before, now))
        if not new or [each[0] for each in old[-len(new) :]] == [each[0] for each in new]:
            return None
        return "allowed" if new[-1].groupdict().get("allowed") else "denied"
