"""`team screen`: read a saved capture as a seat's pane would be read."""

import re
from typing import NamedTuple

from team.agents import profiles
from team.commands.call import Call
from team.errors import Repair, TeamCommand, Unreadable, UsageError
from team.screens import classify
from team.screens.reading import Reading
from team.screens.screen import Capture
from team.store.files import read_input
from team.text import did_you_mean

_LARGEST_CAPTURE = 4 * 2**20
_TALLEST_PANE = 1000


class Classified(NamedTuple):
    """The result of `team screen`."""

    reading: Reading
    free: bool
    model: str | None
    rule: str
    advice: str | None


def run(call: Call, *, cli: str, file: str, title: str | None, cursor: str | None) -> Classified:
    if cli not in (names := profiles.names()):
        hint = did_you_mean(cli, names) or f"; the CLIs are {', '.join(names)}"
        raise UsageError(f'no profile for "{cli}"{hint}')
    profile, position = profiles.load(cli), None if cursor is None else _position(cursor)
    reading, rule, model = classify.read(profile, Capture(_text_of(file), title, position))
    advice = classify.advice(profile) if reading == Reading.UNKNOWN else None
    return Classified(reading, reading == Reading.IDLE, str(model) if model else None, rule, advice)


def _position(cursor: str) -> tuple[int, int]:
    if not (numbers := re.fullmatch(r"\s*(\d{1,9})\s*,\s*(\d{1,9})\s*", cursor)):
        raise UsageError(f'--cursor takes a column and a row, such as 2,36; got "{cursor}"')
    return int(numbers[1]), int(numbers[2])


def _text_of(file: str) -> str:
    repair = Repair(
        "save the pane with `tmux capture-pane -p -e`, or with `{}`", TeamCommand("peek")
    )
    try:
        data = read_input(file, _LARGEST_CAPTURE)
        if len(data) > _LARGEST_CAPTURE:
            raise Unreadable("capture", f"{file} is over 4 MB, so it is not one screen", repair)
        text = data.decode("utf-8-sig")
    except OSError as error:
        raise Unreadable("capture", f"can't read {file}: {error.strerror}", repair) from None
    except UnicodeDecodeError:
        raise Unreadable("capture", f"{file} is not UTF-8 text", repair) from None
    if text.removesuffix("\n").count("\n") >= _TALLEST_PANE:
        problem = f"{file} has over {_TALLEST_PANE} rows, so it is not one screen"
        raise Unreadable("capture", problem, repair)
    return text
