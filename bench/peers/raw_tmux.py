"""The floors: bare Python and batched tmux, with no library, no check and no record.

raw_tmux.py capture SOCKET PANE...              print their screens, from one call
raw_tmux.py start SOCKET COUNT PROMPT COMMAND   start them in one call, and wait for each prompt
"""

import subprocess
import sys
import time

END = "end-of-screen"


def tmux(socket, commands):
    command = ["tmux", "-u", "-f", "/dev/null", "-S", socket, "start", ";", "source", "-"]
    return subprocess.check_output(command, input="\n".join(commands), text=True)


def screens(socket, panes):
    printed = tmux(socket, (f"capture-pane -p -e -t {pane}\ndisplay -p {END}" for pane in panes))
    return printed.split(END)[:-1]


def start(socket, count, prompt, command):
    window = f"-d -P -F '#{{pane_id}}' 'exec {command}'"
    commands = [f"new-session -x 120 -y 40 {window}", *[f"new-window {window}"] * (count - 1)]
    waiting = tmux(socket, commands).split()
    deadline = time.monotonic() + 60
    while waiting:
        if time.monotonic() > deadline:
            sys.exit(f"no prompt on this screen:\n{screens(socket, waiting)[0]}")
        time.sleep(0.01 + len(waiting) / 2000)  # so that looking leaves the cores to the starting
        seen = zip(waiting, screens(socket, waiting), strict=True)
        waiting = [pane for pane, screen in seen if prompt not in screen]
    print(f"{count} prompts")


if __name__ == "__main__":
    job, socket, *words = sys.argv[1:]
    if job == "capture":
        print(*screens(socket, words))
    else:
        start(socket, int(words[0]), *words[1:])
