"""A person's own terminal, for commands that draw on it."""

import subprocess

from tests.support.sandbox import wait_for


class OwnTerminal:
    def __init__(self, box, line, columns=120, rows=30):
        self._box = box
        self._tmux("new-session", "-d", "-x", str(columns), "-y", str(rows), f"{line}; cat")
        self._tmux("set", "-s", "set-clipboard", "on")

    @property
    def text(self):
        return self._tmux("capture-pane", "-p").strip()

    @property
    def styled_text(self):
        return self._tmux("capture-pane", "-p", "-e", "-N").removesuffix("\n")

    @property
    def clipboard(self):
        return self._tmux("list-buffers", "-F", "#{buffer_sample}").strip()

    def resize(self, columns, rows):
        self._tmux("resize-window", "-x", str(columns), "-y", str(rows))

    def shows(self, words):
        wait_for(lambda: words in self.text)

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def close(self):
        self._tmux("set", "-s", "exit-empty", "off")  # the next terminal would race its exit
        self._tmux("kill-session")

    def _tmux(self, *words):
        command = ["tmux", "-u", "-S", self._box.base / "own.sock", "-f", "/dev/null", *words]
        return subprocess.check_output(command, cwd=self._box.root, env=self._box.env, text=True)
