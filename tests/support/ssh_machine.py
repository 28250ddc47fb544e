"""The first process of one of the SSH lab's hosts, and the link that leads to it.

Run as `ssh_machine.py FOLDER DELAY SSHD HIDDEN...` in new namespaces. Each connection to the socket
`FOLDER/link` gets an sshd, and its bytes take DELAY seconds each way. Each line of input is an
order, which is a method of `Link` with its arguments, and is answered once it holds. When the
input ends, so does the host.
"""

import asyncio
import fcntl
import os
import socket
import struct
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

_SET_INTERFACE_FLAGS, _UP = 0x8914, 1


def boot(folder, hidden):
    socket.sethostname((folder / "hostname").read_text())
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    mounts = [["--bind", folder / name, f"/etc/{name}"] for name in ("passwd", "group")]
    mounts += [["-t", "tmpfs", "-o", "mode=755", "none", path] for path in ("/run", *hidden)]
    for words in mounts:
        subprocess.run(["mount", "-n", *words], check=True)
    os.mkdir("/run/sshd", 0o755)


class Link:
    """As on a real network, a cut is silent, and what was sent into it arrives once it heals."""

    def __init__(self, delay, server):
        self._delay, self._server = delay, server
        self._inward, self._outward, self._ends = asyncio.Event(), asyncio.Event(), set()
        self._pieces = 0
        self.heal()

    def cut_after(self, pieces):
        """Let only so many more pieces through, whichever way they go."""
        self._last = self._pieces + int(pieces)

    def pieces(self):
        return self._pieces

    def is_cut(self):
        return not self._outward.is_set()

    def cut(self):
        self._inward.clear()
        self._outward.clear()

    def heal_inward(self):
        self._last = float("inf")
        self._inward.set()

    def heal(self):
        self.heal_inward()
        self._outward.set()

    def drop(self):
        for end in self._ends:
            end.transport.abort()

    async def connect(self, from_client, to_client):
        await asyncio.sleep(2 * self._delay)  # TCP's handshake
        await self._outward.wait()
        ours, theirs = socket.socketpair()
        with theirs:
            subprocess.Popen(self._server, stdin=theirs, stdout=theirs)
        from_server, to_server = await asyncio.open_unix_connection(sock=ours)
        self._ends |= {to_client, to_server}
        await asyncio.gather(
            self._carry(from_client, to_server, self._inward),
            self._carry(from_server, to_client, self._outward),
        )
        self._ends -= {to_client, to_server}

    async def _carry(self, source, sink, is_open):
        now, under_way = asyncio.get_running_loop().time, asyncio.Queue()

        async def take():
            with suppress(OSError):
                while piece := await source.read(1 << 16):
                    under_way.put_nowait((now() + self._delay, piece))
            under_way.put_nowait((now() + self._delay, b""))

        async def hand_over():
            while True:
                due, piece = await under_way.get()
                await asyncio.sleep(due - now())
                self._pieces += 1
                if self._pieces > self._last:
                    self.cut()
                await is_open.wait()
                if not piece or sink.is_closing():
                    return sink.close()
                sink.write(piece)

        await asyncio.gather(take(), hand_over())


async def serve(folder, delay, sshd):
    link = Link(delay, [sshd, "-i", "-f", folder / "sshd_config", "-E", folder / "sshd.log"])
    await asyncio.start_unix_server(link.connect, folder / "link")
    print("up", flush=True)
    while order := (await asyncio.to_thread(sys.stdin.readline)).split():
        print(getattr(link, order[0])(*order[1:]), flush=True)
    os._exit(0)


def reap_until(child):
    """A first process inherits every orphan."""
    while os.wait()[0] != child:
        pass


if __name__ == "__main__":
    folder, delay, sshd, *hidden = sys.argv[1:]
    boot(Path(folder), hidden)
    if child := os.fork():
        reap_until(child)
    else:
        asyncio.run(serve(Path(folder), float(delay), sshd))
