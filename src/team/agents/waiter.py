"""What a hook becomes while its request waits: it hands one line from a pipe on to the CLI.

It may wait for hours, so it runs in a bare interpreter and imports nothing of ours. It ends with an
answer, with its CLI, or with its launch's scratch folder.
"""

import os
import select
import sys

_CHECK_MILLISECONDS = 5000


def wait(pipe: int, path: str) -> None:
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    poll.register(sys.stdout, select.POLLHUP)
    while not (ready := dict(poll.poll(_CHECK_MILLISECONDS))):
        if not os.path.exists(path):
            return
    if pipe in ready:
        with open(pipe, "rb") as lines:
            sys.stdout.buffer.write(lines.readline().strip())


if __name__ == "__main__":
    wait(int(sys.argv[1]), sys.argv[2])
