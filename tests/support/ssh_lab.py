"""Hosts with a real OpenSSH server, for a sandbox to reach by `ssh NAME`.

Each has its own processes, host name, home and network, which is only loopback, and can't see the
sandbox's home. All hosts share this machine's programs, clock and boot id.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import psutil

from tests.support import model_stand_in, ssh_machine
from tests.support.clis import kits
from tests.support.real_clis import Rig
from tests.support.sandbox import BIN

USER = "far"
_UNPACKED = Path(__file__).parents[2] / ".venv/sshd"
_AS_ROOT = os.getuid() == 0
_UNSHARE = ["unshare", "--net", "--pid", "--uts", "--fork", "--kill-child", "--mount-proc"]
_UNSHARE += [] if _AS_ROOT else ["--map-current-user", "--keep-caps"]
# It hands `ssh` a connection and exits, so that no further process lies on the link.
_DIAL = """import socket, sys
link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[1])
socket.send_fds(socket.socket(fileno=1), [b"0"], [link.fileno()])"""


@cache
def obstacle():
    """Why this machine can't have a lab, if so."""
    try:
        tried = subprocess.run([*_UNSHARE, "true"], capture_output=True, text=True)
    except OSError as error:
        return f"namespaces can't be made here: {error}"
    return f"namespaces can't be made here: {tried.stderr.strip()}" if tried.returncode else None


class SshLab:
    """Gives the sandbox an `ssh` that knows the lab's hosts, and no others."""

    def __init__(self, box):
        self.box, self.hosts = box, {}
        self.folder = box.base / "ssh"
        self.folder.mkdir()
        self.key = _new_key(self.folder / "key")
        self.config = self.folder / "config"  # `ssh` ignores $HOME
        self.known_hosts = self.folder / "known_hosts"
        (self.folder / "dial.py").write_text(_DIAL)
        self._describe_hosts()
        ssh = shlex.join([shutil.which("ssh"), "-F", str(self.config)])
        box.program("ssh", f'#!/bin/sh\nexec {ssh} "$@"\n')

    def add(self, name, round_trip=0.0):
        """Start a host, which is `round_trip` seconds away."""
        self.hosts[name] = SshHost(name, self, round_trip)
        self._describe_hosts()
        return self.hosts[name]

    @property
    def declared(self):
        """The team file's `hosts`."""
        return {name: {"ssh": name} for name in self.hosts}

    def _describe_hosts(self):
        dial = f"{sys.executable} -IS {self.folder}/dial.py"
        lines = [
            f"Host {name}\n ProxyCommand {dial} {host.base}/link\n ProxyUseFdpass yes"
            for name, host in self.hosts.items()
        ]
        lines += ["Host *", "ProxyCommand false", f"User {USER}", "IdentityAgent none"]
        lines += [f"IdentityFile {self.folder}/key", f"UserKnownHostsFile {self.known_hosts}"]
        self.config.write_text("\n".join([*lines, "GlobalKnownHostsFile none\n"]))
        self.known_hosts.write_text("".join(f"{h.name} {h.key}" for h in self.hosts.values()))

    def close(self):
        for host in self.hosts.values():
            host.close()


class SshHost:
    """Its `home` has the same path here as there. Only a login shell has `bin` on its PATH."""

    def __init__(self, name, lab, round_trip):
        self.name, self._box, self._round_trip = name, lab.box, round_trip
        self.base = Path(tempfile.mkdtemp(prefix="host-", dir="/tmp")).resolve()
        self.home = self.base / "home"
        self.bin = self.home / ".local/bin"
        self.bin.mkdir(parents=True)
        (self.bin / "team-practice").symlink_to(BIN / "team-practice")
        self.key = _new_key(self.base / "key")
        self._models = []
        uid, gid = os.getuid(), os.getgid()
        files = {
            "hostname": name,
            "passwd": f"{USER}:*:{uid}:{gid}::{self.home}:/bin/sh\nsshd:*:199:199::/:/bin/false\n",
            "group": f"{USER}:x:{gid}:\n",
            "authorized_keys": lab.key,
            "sshd_config": _server_settings(self.base),
            "home/.profile": 'PATH="$HOME/.local/bin:$PATH"\n',
        }
        for path, text in files.items():
            (self.base / path).write_text(text)
        self.start()

    def start(self):
        """Switch it on. After `stop`, that makes a reboot."""
        libraries = os.pathsep.join(str(each) for each in _UNPACKED.glob("**/lib/*-linux-*"))
        arguments = [self.base, str(self._round_trip / 2), _sshd(), self._box.home]
        self._machine = subprocess.Popen(
            [*_UNSHARE, sys.executable, "-IS", ssh_machine.__file__, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd="/",
            env={"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": libraries},
            text=True,
            start_new_session=True,
        )
        assert self._machine.stdout.readline() == "up\n", "the host did not start"
        (self._first,) = psutil.Process(self._machine.pid).children()

    def stop(self):
        """Switch it off, which ends all its processes. Its files stay."""
        while self._models:
            with self._models.pop() as model:
                model.kill()
        with self._machine:
            self._machine.stdin.close()

    def cut(self):
        """From now on nothing crosses the link, and neither side is told."""
        self._order("cut")

    def cut_after(self, pieces):
        """Cut once so many more pieces of data have crossed. `heal` calls that off."""
        self._order(f"cut_after {pieces}")

    @property
    def is_cut(self):
        return self._order("is_cut") == "True"

    @property
    def pieces(self):
        """How many have crossed so far."""
        return int(self._order("pieces"))

    def heal(self):
        """All that was sent into the cut arrives now."""
        self._order("heal")

    def heal_inward(self):
        """All that was sent to the host arrives now, but none of its answers gets out."""
        self._order("heal_inward")

    def drop(self):
        """Reset every connection. What was under way is lost."""
        self._order("drop")

    @contextmanager
    def cut_off(self):
        self.cut()
        try:
            yield
        finally:
            self.heal()

    def _order(self, order):
        print(order, file=self._machine.stdin, flush=True)
        answer = self._machine.stdout.readline()
        assert answer, "the host has ended"
        return answer.strip()

    def run(self, *words, cwd=None):
        """The output of a command that is run at the host's own keyboard, so also during a cut."""
        env = {"HOME": str(self.home), "PATH": f"{self.bin}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        enter = self._enter("--pid", "--mount", "--uts")
        command = [*enter, "env", "-C", cwd or self.home, *map(str, words)]
        return subprocess.check_output(command, env=env, text=True)

    def tmux(self, *words):
        """A command to the team's tmux server on this host."""
        (socket,) = (self.home / ".local/state/team/run").glob("team-*.sock")
        return self.run("tmux", "-u", "-S", socket, *words)

    def processes(self):
        """Those of its user, as this machine numbers them."""
        found = []
        for process in self._first.children(recursive=True):
            with suppress(psutil.Error):
                found += [process] * (process.environ().get("HOME") == str(self.home))
        return found

    def _enter(self, *more):
        as_user = [] if _AS_ROOT else ["--user", "--preserve-credentials"]
        return ["nsenter", f"--target={self._first.pid}", "--net", *as_user, *more]

    def install(self, *clis, trusted=()):
        """Real agent CLIs, logged in to a stand-in model that shares the `Rig`'s turns and lessons.

        They ask about no folder under those that are `trusted`.
        """
        command = [*self._enter(), sys.executable, model_stand_in.__file__, self._box.base]
        self._models.append(subprocess.Popen(command, stdout=subprocess.PIPE))
        self.url = f"http://127.0.0.1:{int(self._models[-1].stdout.readline())}"
        self.trusted, self.env = list(trusted), {}
        for kit in (kits()[cli] for cli in clis):
            path = f"{kit.packages}/node_modules/.bin:{os.environ['PATH']}"
            for program in (kit.seat["launch"], "node"):
                (self.bin / program).unlink(missing_ok=True)
                (self.bin / program).symlink_to(shutil.which(program, path=path))
            kit.set_up(self)

    configure = Rig.configure

    def close(self):
        self.stop()
        shutil.rmtree(self.base, ignore_errors=True)


def _sshd():
    found = shutil.which("sshd", path=f"{_UNPACKED}/usr/sbin:/usr/sbin:/usr/bin")
    assert found, "there is no OpenSSH server; scripts/setup-sshd unpacks one"
    return found


def _server_settings(folder):
    settings = {
        "HostKey": folder / "key",
        "AuthorizedKeysFile": folder / "authorized_keys",
        "StrictModes": "no",  # /tmp is everybody's
        "UsePAM": "no",
        "PasswordAuthentication": "no",
        "KexAlgorithms": "curve25519-sha256",  # the default takes far more work
    }
    for helper, setting in {"session": "SshdSessionPath", "auth": "SshdAuthPath"}.items():
        if (path := _UNPACKED / f"usr/lib/openssh/sshd-{helper}").exists():  # since 9.8 and 10.0
            settings[setting] = path
    return "".join(f"{name} {value}\n" for name, value in settings.items())


def _new_key(path):
    """Returns its public half."""
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True
    )
    return path.with_suffix(".pub").read_text()
