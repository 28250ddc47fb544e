"""How the tests set up and drive each real CLI: one module here for each, which names its `KIT`."""

import pkgutil
from functools import cache
from importlib import import_module
from pathlib import Path

FAKE_KEY = "fake-key-for-the-stand-in"
PACKAGES = Path(__file__).parents[2] / "clis"


class Kit:
    """A CLI overrides what differs."""

    seat: dict  # its vendor, model and launch line
    saves_in: str  # the folder, under the home, of its conversations
    packages = PACKAGES / "slow"  # the npm project that installs it
    is_slow = True
    clear = "/clear"
    resumes_with_new_rules = True  # else they come as a message
    lacks: dict = {}  # by feature, the words after "this CLI offers no"

    def set_up(self, rig):
        """Log it in to `rig.url`, and have it trust `rig.trusted`."""
        raise NotImplementedError

    def add_own_hook(self, rig, command):
        """Set it up, as a user would, to refuse a prompt with `forbidden`, as `command` does."""
        raise NotImplementedError


def claude_style_hooks(command, *events):
    hooks = [{"hooks": [{"type": "command", "command": command, "timeout": 15_000}]}]
    return {"hooks": dict.fromkeys(events, hooks)}


@cache
def kits():
    names = (module.name for module in pkgutil.iter_modules(__path__))
    return {name.replace("_", "-"): import_module(f"{__name__}.{name}").KIT for name in names}
