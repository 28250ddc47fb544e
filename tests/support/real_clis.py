"""A sandbox with the real agent CLIs, each set up as a user's would be, but for a stand-in model.

They get a scratch home and a fake key. Where the system offers a network namespace, everything
that the sandbox starts runs in one that has only loopback.
"""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache

import pytest

from tests.support import model_stand_in, traces
from tests.support.clis import PACKAGES, kits
from tests.support.model_stand_in import Turn
from tests.support.sandbox import BIN, Running, Sandbox, practice_seat, wait_for

INSTALLED = PACKAGES / "node_modules/.bin"
CLIS = [pytest.param(cli, marks=[pytest.mark.slow] * kit.is_slow) for cli, kit in kits().items()]
# A new namespace's loopback is down. This is `ip link set lo up`, then the rest of the command.
_RAISE_LOOPBACK = """import fcntl, os, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))
os.execv(sys.argv[1], sys.argv[1:])"""


def real_seat(name, cli, **fields):
    return practice_seat(name, cli=cli, version="0") | kits()[cli].seat | fields


def offers(cli, feature):
    return feature not in kits()[cli].lacks


def need(cli, feature):
    if not offers(cli, feature):
        pytest.skip(f"this CLI offers no {kits()[cli].lacks[feature]}")


def answer_trust(screen, press, choice="Yes, I trust|Trust and continue"):
    """Take that choice of the dialog on `screen()`. Returns the keys that it took.

    Claude Code drops a key that comes just after its dialog, so a key without effect is pressed
    again, and counts once.
    """
    keys = []

    def next_key():
        if not re.search(choice, text := screen()):
            return None
        return "Enter" if re.search(rf"[❯›] (?:\d\. )?(?:{choice})", text) else "Down"

    def is_answered():
        if key := next_key():
            keys.append(key)
            press(key)
            with suppress(AssertionError):
                wait_for(lambda: next_key() != key, 3)
        return not key

    wait_for(is_answered)
    return list(dict.fromkeys(keys))


@cache
def _isolation():
    """The words that start a command in a new namespace, and `nsenter`'s flags for joining it."""
    own = [] if os.getuid() == 0 else ["--map-current-user", "--keep-caps"]
    start = ["unshare", "--net", *own, sys.executable, "-c", _RAISE_LOOPBACK]
    try:
        subprocess.run([*start, sys.executable, "-V"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        return [], []
    return start, ["--net", *(["--user", "--preserve-credentials"] if own else [])]


class Rig(Sandbox):
    """`clis` are on the PATH and logged in. If `trusted`, they ask about no folder of ours."""

    def __init__(self, *clis, trusted=True, parent=None):
        self._kits = [kits()[cli] for cli in clis]
        if not all((kit.packages / "node_modules").exists() for kit in self._kits):
            pytest.skip("the agent CLIs are not installed; scripts/test installs them")
        super().__init__(parent)
        (self.base / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.base / "tmp")
        self.tasks = self.home / "Code/tasks"
        self.trusted = [self.root, self.tasks, self.home / ".config/team/lobby"] * trusted
        start, joining = _isolation()
        command = [*start, sys.executable, model_stand_in.__file__, self.base]
        self._model = subprocess.Popen(command, stdout=subprocess.PIPE)
        self.url = f"http://127.0.0.1:{int(self._model.stdout.readline())}"
        self.enter = ["nsenter", f"--target={self._model.pid}", *joining] if joining else []
        for kit in self._kits:
            installed = kit.packages / "node_modules/.bin"
            for program in (kit.seat["launch"], "node"):  # its packages may bring a newer Node
                if (installed / program).exists():
                    (self.bin / program).unlink(missing_ok=True)
                    (self.bin / program).symlink_to(installed / program)
            kit.set_up(self)

    def start(self, *words, program="team", terminal=True, cwd=None, env=None):
        command = [*self.enter, str(BIN / program), *map(str, words)]
        return Running(command, cwd or self.root, self.env | (env or {}), terminal)

    def tell(self, seat, words):
        self._send(seat, words)

    def ask(self, seat, words):
        """The seat's answer."""
        return self._send(seat, words, "--wait").out.partition("\n")[2].strip()

    def _send(self, seat, words, *flags):
        result = self.team("send", seat, *flags, "--", words)
        assert result.code == 0, result.session + self.screen(seat)
        return result

    def until(self, seat, reading):
        wait_for(lambda: self.reading(seat) == reading, 60)

    def press_at_dialog(self, seat, key, *, until):
        """Again if need be, since Claude Code drops a key that comes just after its dialog."""

        def has_effect():
            self.tmux("send-keys", "-t", self.record(seat)["pane"], key)
            with suppress(AssertionError):
                return wait_for(until, 8)

        wait_for(has_effect)

    def has_saved(self, word):
        """The names of the CLIs' files of conversations that hold `word`."""
        folders = (self.home / kit.saves_in for kit in self._kits)
        return [name for folder in folders for name in traces.holding(folder, word)]

    def turns(self, containing=""):
        """The model's requests so far whose newest prompt holds `containing`."""
        turns = (Turn(*row) for row in self._logged("turns.jsonl"))
        return [turn for turn in turns if containing in turn.prompt]

    def served(self):
        """The model's replies so far. Each has counted the same tokens."""
        return self._logged("served.jsonl")

    def _logged(self, name):
        log = self.base / name
        return list(map(json.loads, log.read_bytes().split(b"\n")[:-1] if log.exists() else []))

    def turn(self, containing):
        return wait_for(lambda: self.turns(containing), 60)[0]

    def teach(self, *lessons):
        (self.base / "lessons.json").write_text(json.dumps(lessons))

    def release(self, name):
        """End the model's `hold until NAME`."""
        (self.base / name).touch()

    def configure(self, path, content):
        """Write a file under the home. A mapping is added to the JSON that is there."""
        file = self.home / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str):
            content = json.dumps((json.loads(file.read_text()) if file.exists() else {}) | content)
        file.write_text(content)

    def close(self):
        with self._model:
            self._model.kill()
        super().close()
