"""`libtmux_capture.py SOCKET PANE...` prints those panes' screens, as a libtmux user would."""

import sys

import libtmux

socket, *wanted = sys.argv[1:]
for pane in libtmux.Server(socket_path=socket).panes:
    if pane.pane_id in wanted:
        print("\n".join(pane.capture_pane()))
