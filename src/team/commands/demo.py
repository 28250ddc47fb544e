"""`team demo`: see that the machine can run it. The show is its view's, since it is a front end."""

import shutil
from typing import NamedTuple

from team.commands.call import Call
from team.errors import Refused

_NEEDED = {"tmux": "install tmux 3.2 or later", "git": "install git"}


class Ready(NamedTuple):
    """Nothing of the caller's project or rights reaches the show."""


def run(call: Call) -> Ready:
    for program, repair in _NEEDED.items():
        if shutil.which(program) is None:
            raise Refused(program, f"{program} is not on the PATH", repair)
    return Ready()
