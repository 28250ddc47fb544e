"""The `ssh` or `kubectl` through which a far tmux draws on this terminal."""

import os
import subprocess
from contextlib import suppress

_PLAIN_TERMINAL = (
    b"\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l"  # the mouse
    b"\x1b[?1004l\x1b[?2004l\x1b[?1l\x1b>\x1b[>4m"  # focus, pastes and keys
    b"\x1b[m\x1b[r\x1b[?25h\x1b[?1049l"  # colours, margins, the cursor and the second screen
)


class FarViewer(subprocess.Popen[bytes]):
    """A far tmux can't undo its modes once its link is cut or ended, so that is done here."""

    def wait(self, timeout: float | None = None) -> int:
        if (status := super().wait(timeout)) and os.isatty(1):
            with suppress(OSError):
                os.write(1, _PLAIN_TERMINAL)
        return status
