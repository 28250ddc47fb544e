"""A person's own terminal, for commands that draw on it."""

import subprocess

from tests.support.sandbox import wait_for


class OwnTerminal:
    def __init__(self, box, line):
        self._box = box
        self._tmux("new-session", "-d", "-x", "120", "-y", "30", f"{line}; cat")

    @property
    def text(self):
        return self._tmux("capture-pane", "-p").strip()

    def shows(self, words):
        wait_for(lambda: words in self.text)

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def _tmux(self, *words):
        command = ["tmux", "-u", "-S", self._box.base / "own.sock", "-f", "/dev/null", *words]
        return subprocess.check_output(command, cwd=self._box.root, env=self._box.env, text=True)
