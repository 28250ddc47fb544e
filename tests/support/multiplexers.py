"""A multiplexer in the sandbox, called from the test's own process, and programs to run in it."""

import json
import os
import shutil
import sys
from pathlib import Path

from team.host.connect import reach
from team.host.multiplexer import Launch
from team.store.paths import Place
from tests.support import herdr_double
from tests.support.sandbox import wait_for

REAL_HERDR = shutil.which("herdr")

# Reports how it was started, then logs each byte that it reads until it gets a `Q`.
_WITNESS = f"""#!{sys.executable} -IS
import json, os, sys, tty
facts = {{"arguments": sys.argv[2:], "environment": dict(os.environ), "folder": os.getcwd()}}
with open(sys.argv[1] + ".json", "w") as report:
    json.dump(facts | {{"pid": os.getpid(), "terminal": os.ttyname(0)}}, report)
with open(sys.argv[1] + ".keys", "wb", buffering=0) as keys:
    tty.setraw(0, tty.TCSANOW)
    os.write(1, b"\\x1b[?2004h\\x1b[2mlistening\\x1b[0m\\r\\nsecond row")
    while (data := os.read(0, 65536)) != b"Q":
        keys.write(data)
sys.exit(3)
"""


class Bench:
    """`kind` is `tmux`, `herdr` for the real one, or the version that the double should be."""

    def __init__(self, box, monkeypatch, kind, session="beacon", **settings):
        self.box = box
        if kind == "herdr":
            (box.bin / "herdr").symlink_to(REAL_HERDR)
            config = box.home / ".config/herdr/config.toml"
            config.parent.mkdir(parents=True)
            config.write_text(
                "onboarding = false\n[update]\nversion_check = false\nmanifest_check = false\n"
            )
        elif kind != "tmux":
            herdr_double.install(box, kind, **settings)
        self.herdr = herdr_double.Handle(box, session)
        for name in [name for name in os.environ if name.startswith(("HERDR", "XDG"))]:
            monkeypatch.delenv(name)
        for name, value in box.env.items():
            monkeypatch.setenv(name, value)
        box.program("witness", _WITNESS)
        self.place = Place(box.root, box.file)
        self.mux = reach(None, self.place, session, "tmux" if kind == "tmux" else "herdr").mux

    def start(self, **variables):
        self.mux.start(self.box.env | variables)
        return self

    def reconnect(self):
        """The same session, as another command would find it."""
        return reach(None, self.place, self.mux.session, self.mux.name).mux

    def launch(self, name, line=None, *arguments, folder=None, **variables):
        line = line or f"witness {self.box.base / name}"
        environment = {key: self.box.env[key] for key in ("HOME", "PATH", "LANG")} | variables
        folder = str(folder or self.box.root)
        return Launch(f"tag of {name}", name, folder, line, arguments, environment)

    def open(self, *launches):
        """Open witnesses, given as launches or by name, and wait until they all listen."""
        launches = [self.launch(each) if isinstance(each, str) else each for each in launches]
        return [self.showing(pane, "second row") for pane in self.mux.open(launches)]

    def look(self, pane):
        return self.mux.look([pane.id])[0]

    def until(self, pane, condition):
        return wait_for(lambda: condition(seen := self.look(pane)) and seen)

    def showing(self, pane, text):
        return self.until(pane, lambda seen: text in seen.capture.text)

    def ended(self, pane):
        return self.until(pane, lambda seen: seen.exit_status not in (None, -1))

    def draw(self, name, text):
        """Put `text` on a witness's screen, as if it had written it."""
        terminal = os.open(self.report(name)["terminal"], os.O_WRONLY | os.O_NOCTTY)
        os.write(terminal, text.encode())
        os.close(terminal)

    def report(self, name):
        return json.loads(Path(f"{self.box.base / name}.json").read_text())

    def keys(self, name):
        return Path(f"{self.box.base / name}.keys").read_bytes()
