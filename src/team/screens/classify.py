"""Read a capture through a profile."""

from importlib import import_module

from team.screens.box import Box, find_box
from team.screens.profile import Profile
from team.screens.quota import Quota
from team.screens.reading import DIALOGS, Reading, Verdict
from team.screens.screen import Capture, Screen, pattern

# In these, Enter submits what the box holds, or queues it behind the turn.
_ENTER_SUBMITS = frozenset({Reading.UNSENT, Reading.WORKING})
_SHELL_PROMPT = r"^(?:\S.*)?(?:[$#]|(?<!\d)%)"
# The rule for a turn that a limit has ended. Its words stay on the screen after the limit resets.
LIMIT_ENDED_TURN = "limit-ended-turn"
RETRYING = "retrying"  # it reads `limit` too, whatever made the request fail


def read(profile: Profile, capture: Capture) -> Verdict:
    return _read(profile, capture)[0]


def read_past_limit(profile: Profile, capture: Capture) -> Verdict:
    """What the screen shows, but for a limit that ended its last turn. A retry still counts."""
    return read(profile.without(LIMIT_ENDED_TURN), capture)


def holds(profile: Profile, capture: Capture, text: str) -> bool:
    """Whether Enter would submit `text`, and do nothing else."""
    verdict, box = _read(profile, capture)
    if box is None or verdict.reading not in _ENTER_SUBMITS:
        return False
    return box.cursor != "outside" and box.shows(text)


def box_of(profile: Profile, capture: Capture) -> Box | None:
    return _read(profile, capture)[1]


def shows_failed_turn(profile: Profile, capture: Capture) -> bool:
    """Whether the last entry of the transcript is the CLI's own word of a failure."""
    screen = Screen(capture)
    latest = _Parts(profile, screen, find_box(profile.box, screen))["latest"]
    return bool(profile.failed_turn and pattern(profile.failed_turn).search(latest))


def trust_folder(profile: Profile, capture: Capture) -> str | None:
    """The folder that a trust dialog asks about, as shown: it may start with `~`."""
    if profile.trust_answer is None or read(profile, capture).reading != Reading.TRUST:
        return None
    shown = pattern(profile.trust_answer.folder).findall(Screen(capture).text)
    return "".join(row.strip(" │") for row in shown[-1].split("\n")) if shown else None


def trust_marked(profile: Profile, capture: Capture) -> bool:
    """Whether a trust dialog is up, with the choice marked that the profile's key takes."""
    if profile.trust_answer is None or read(profile, capture).reading != Reading.TRUST:
        return False
    return bool(pattern(profile.trust_answer.marked).search(Screen(capture).text))


def quota(profile: Profile, capture: Capture) -> list[Quota]:
    """The figures under the input box, where no reply can put any."""
    if not profile.quota:
        return []
    verdict, box = _read(profile, capture)
    if box is None or verdict.reading in (Reading.EXITED, Reading.UNKNOWN):
        return []
    return [figure for rule in profile.quota if (figure := rule.read(box.below))]


def advice(profile: Profile) -> str:
    """What to do about an `unknown` reading."""
    return (
        f"this is no screen that the {profile.cli} profile knows, so nothing is typed into it."
        f" Close whatever is open in the pane. If it stays unknown, {profile.binary} may have"
        " changed: `team doctor` compares its version with the tested ones, and"
        " docs/cli-profiles.md says how to report the screen"
    )


def _read(profile: Profile, capture: Capture) -> tuple[Verdict, Box | None]:
    screen = Screen(capture._replace(text=profile.box.without_noise(capture.text)))
    box = find_box(profile.box, screen)
    parts = _Parts(profile, screen, box)
    reading, rule = _by_rules(profile, parts, box) or _by_default(profile, screen, box)
    if reading not in DIALOGS and (doubt := _doubt(profile, screen)):
        reading, rule = doubt
    model = profile.models.on_screen(parts) if box else None
    return Verdict(reading, rule, model), box


class _Parts(dict[str, str]):
    """The parts of a screen that a rule may search, by name."""

    def __init__(self, profile: Profile, screen: Screen, box: Box | None) -> None:
        super().__init__(title=screen.title, screen=screen.text, above=screen.text)
        if box:
            self.update(above=box.above, below=box.below, cursor=box.cursor)
            self["input"] = "\n".join(box.rows)
        self._entry, self._box = profile.entry, box

    def __missing__(self, name: str) -> str:
        """These take some work, and many readings need none of them."""
        if name == "latest":
            starts = [entry.start() for entry in pattern(self._entry).finditer(self["above"])]
            self[name] = self["above"][starts[-1] if starts else 0 :]
        elif name == "footer":
            self[name] = " ".join(self["screen"].rpartition("\n\n")[2].split())
        elif name == "prompt" and self._box:
            self[name] = self._box.prompt
        else:
            raise KeyError(name)
        return self[name]


def _by_rules(profile: Profile, parts: _Parts, box: Box | None) -> tuple[Reading, str] | None:
    for rule in profile.with_box if box else profile.without_box:
        if rule.name == LIMIT_ENDED_TURN and box and not box.is_empty:
            continue
        if all(pattern(source).search(parts[part]) for part, source in rule.patterns):
            return rule.reading, rule.name
    return None


def _by_default(profile: Profile, screen: Screen, box: Box | None) -> tuple[Reading, str]:
    if box:
        if box.cursor == "outside":
            return Reading.UNKNOWN, "cursor-outside-box"
        return (Reading.IDLE, "empty-box") if box.is_empty else (Reading.UNSENT, "text-in-box")
    if not screen.text:
        return Reading.STARTING, "blank"
    ending = screen.text[-1000:]
    if pattern(_SHELL_PROMPT + r"\Z").search(ending):
        return Reading.EXITED, "shell-prompt"
    if pattern(rf"{_SHELL_PROMPT} .*\b{profile.binary}\b.*(?:\n.+){{0,4}}\Z").search(ending):
        return Reading.STARTING, "launch-line"
    return Reading.UNKNOWN, "no-box"


def _doubt(profile: Profile, screen: Screen) -> tuple[Reading, str] | None:
    """What the owner's overrides or the profile's hatch see. Neither can free a seat."""
    for rule in profile.added_dialogs:
        if rule.holds(screen.text):
            return rule.reading, rule.name
    if profile.hatch is None:
        return None
    try:
        reading = import_module(f"team.agents.{profile.hatch}.hatch").doubt(screen)
    except Exception:
        reading = Reading.UNKNOWN
    if reading is None or reading == Reading.IDLE:
        return None
    if isinstance(reading, Reading) and reading in DIALOGS:
        return reading, "hatch"
    return Reading.UNKNOWN, "hatch"
