"""An `ssh` that runs the far command on this machine, with a home of its own for each host."""

import os
import shlex

from tests.support.sandbox import BIN

_PROGRAM = """#!/bin/sh
while [ "$1" != -- ]; do shift; done
host={hosts}/${{2#*@}}
if [ -e "$host/refusal" ] || [ ! -d "$host" ]; then
    cat "$host/refusal" >&2 || echo "ssh: Could not resolve hostname $2" >&2
    exit 255
fi
echo "$2" >> "$host/logins"
cd "$host/home"
# Not our child, as under sshd: it outlives this program, and sees only its streams close.
exec 3<&0
env -i HOME="$(pwd -P)" PATH={path} SHELL=/bin/sh USER=dev TERM="$TERM" /bin/sh -c "$3" <&3 3<&- &
wait $!
"""


class StandInHost:
    """One host of the sandbox, reached as `ssh: <name>`. Its profile adds `box.bin` to PATH."""

    def __init__(self, box, name, home=None):
        self.name = name
        self._folder = box.base / "hosts" / name
        self._folder.mkdir(parents=True)
        if home:
            (self._folder / "home").symlink_to(home)
        self.home = (self._folder / "home").resolve()
        self.home.mkdir(exist_ok=True)
        (self.home / ".profile").write_text(f"PATH={shlex.quote(str(box.bin))}:$PATH\n")
        path = shlex.quote(f"/usr/bin:/bin:{os.path.dirname(os.path.realpath(BIN / 'python'))}")
        text = _PROGRAM.format(hosts=shlex.quote(str(self._folder.parent)), path=path)
        box.program("ssh", text)
        box.homes.append(self.home)

    @property
    def logins(self):
        path = self._folder / "logins"
        return len(path.read_text().split()) if path.exists() else 0

    def refuse(self, words="ssh: connect to host big port 22: Connection timed out"):
        """Have each new `ssh` fail with these words. None lets it in again."""
        path = self._folder / "refusal"
        path.write_text(f"{words}\n") if words else path.unlink()

    def far_ends(self, box):
        lines = box.command_lines([self.home])
        return [process for process in lines if "team.host.far.server" in lines[process]]
