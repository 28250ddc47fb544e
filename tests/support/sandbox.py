"""A scratch home and project, and a way to run commands there as a person would."""

import fcntl
import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
import yaml

from team.store import sources
from team.store.paths import Place

BIN = Path(sys.executable).parent
# A busy test machine must not trip the launch gates.
ROOMY_MACHINE = {"load_start": 999, "load_max": 999, "memory_start": "1%", "memory_min": "1%"} | {
    "disk_min": "1MB",
    "swap_growth_max": "1TB",
}


def wait_for(condition, seconds=30):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def copy_package(folder):
    """Copy our package into `folder`, without the bytecode that other tests are just writing."""
    shutil.copytree(sources.PACKAGE, folder / "team", ignore=shutil.ignore_patterns("*.pyc.*"))


def practice_seat(name, **fields):
    seat = {"role": "implementer", "name": name, "label": name, "cli": "practice"}
    model = {"vendor": "practice", "model": "Practice", "version": "1"}
    return seat | model | {"launch": "team-practice"} | fields


class Result(NamedTuple):
    out: str
    err: str
    code: int

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def session(self):
        """What a terminal would show for `command; echo "exit $?"`."""
        return f"{self.out}{self.err}exit {self.code}\n"


class Running:
    """A command in progress, with a terminal of its own as stdin unless `terminal` is false."""

    def __init__(self, command, cwd, env, terminal):
        self.keyboard, tty = pty.openpty()
        self._out, self._err = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        report, reporter = os.pipe()
        subprocess.run(
            command,
            cwd=cwd,
            env=env,
            stdin=tty if terminal else subprocess.DEVNULL,
            stdout=self._out,
            stderr=self._err,
            start_new_session=True,
            preexec_fn=lambda: _leave_our_ancestry(reporter),
        )
        os.close(tty)
        os.close(reporter)
        self._report = os.fdopen(report, "rb", buffering=0)
        self.pid = int(self._report.readline())

    @property
    def out(self):
        return _written(self._out)

    @property
    def err(self):
        return _written(self._err)

    @property
    def has_ended(self):
        return bool(select.select([self._report], [], [], 0)[0])

    def type(self, text):
        os.write(self.keyboard, text.encode())

    def expect(self, text):
        wait_for(lambda: text in self.out + self.err)

    def wait(self, seconds=120):
        ended = select.select([self._report], [], [], seconds)[0]
        assert ended, f"still running after {seconds} s:\n{self.out}{self.err}"
        result = Result(self.out, self.err, int(self._report.readline()))
        for file in (self._report, self._out, self._err):
            file.close()
        os.close(self.keyboard)
        return result


def _written(file):
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0).decode(errors="replace")


def _leave_our_ancestry(reporter):
    """Tests may be run by a coding agent, whose children are rightly never the owner."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a runner in the background has it ignored
    if os.fork():
        os._exit(0)
    if child := os.fork():
        os.closerange(0, reporter)
        os.closerange(reporter + 1, 4096)
        os.write(reporter, b"%d\n" % child)
        os.write(reporter, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        os._exit(0)


class Sandbox:
    """`~/Code/beacon`, a git repository with one commit. Programs put in `bin` are on the PATH."""

    def __init__(self, parent=None):
        # Short, because a socket's path is limited to about 100 bytes.
        self.base = Path(tempfile.mkdtemp(prefix="team-", dir=parent or "/tmp")).resolve()
        self.home = self.base / "home"
        self.homes = [self.home]  # with those of its stand-in hosts
        self.root = self.home / "Code/beacon"
        self.bin = self.base / "bin"
        self.file = self.root / ".agents/team.yaml"
        self.root.mkdir(parents=True)
        self.bin.mkdir()
        for tool in ("git", "tmux", "node"):
            if found := shutil.which(tool):
                (self.bin / tool).symlink_to(found)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{self.bin}:{BIN}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "SHELL": "/bin/sh",
            "USER": "dev",
            "TMUX_TMPDIR": str(self.base),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        (self.home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        self.git("init", "-q", "-b", "main")
        self.git("commit", "-q", "--allow-empty", "-m", "Start")

    def git(self, *words, cwd=None):
        command = ["git", *map(str, words)]
        return subprocess.check_output(command, cwd=cwd or self.root, env=self.env, text=True)

    def program(self, name, text):
        path = self.bin / name
        path.unlink(missing_ok=True)
        path.write_text(text)
        path.chmod(0o755)
        return path

    def start(self, *words, program="team", terminal=True, cwd=None, env=None):
        command = [str(BIN / program), *map(str, words)]
        return Running(command, cwd or self.root, self.env | (env or {}), terminal)

    def team(self, *words, **how):
        return self.start(*words, **how).wait()

    def write(self, text):
        self.file.parent.mkdir(exist_ok=True)
        self.file.write_text(text)

    def declare(self, *seats, **sections):
        """Write and approve a team. A seat given by name is a practice seat; the first leads."""
        seats = [practice_seat(seat) if isinstance(seat, str) else seat for seat in seats]
        team = {
            "format": 1,
            "project": "beacon",
            "multiplexer": "tmux",
            "coordinator": seats[0]["name"],
            "operator": seats[0]["name"],
            "trust": ["~/.config/team/lobby", "~/Code/beacon"],
            "workspace": {"mode": "shared"},
            "machine": ROOMY_MACHINE,
        }
        self.write(yaml.safe_dump(team | sections | {"seats": seats}, sort_keys=False))
        self.approve()

    def approve(self):
        running = self.start("approve")
        asked = wait_for(
            lambda: re.search(
                r"number of seats \((\d+)\)|^team approve: (?!warning)",
                running.out + running.err,
                re.MULTILINE,
            )
        )
        running.type(f"{asked[1]}\n")
        result = running.wait()
        assert result.code == 0, result.session

    def up(self, *seats, **sections):
        """Declare a team, if one is given, and start it."""
        if seats:
            self.declare(*seats, **sections)
        result = self.team("up")
        assert result.code == 0, result.session
        return result

    @property
    def state_file(self):
        return self.file.with_name("team.state.json")

    @property
    def state(self):
        return json.loads(self.state_file.read_text())

    def replace_state(self, text):
        """None deletes it."""
        with self.between_state_writes():
            if text is None:
                self.state_file.unlink()
            else:
                self.state_file.with_suffix(".new").write_text(text)
                self.state_file.with_suffix(".new").replace(self.state_file)

    def git_clean(self):
        """Again, if the watch adds a line to its log just as git removes the folder."""
        command = ["git", "clean", "-fdxq"]
        with self.between_state_writes():
            wait_for(lambda: subprocess.run(command, cwd=self.root, env=self.env).returncode == 0)

    def copy_to(self, folder):
        """Copy the project's folder, without the drafts that the watch renames as we copy."""
        return shutil.copytree(self.root, folder, ignore=shutil.ignore_patterns("*.team-draft"))

    def move_away(self):
        """Take the project's folder at one stroke, since the watch may be writing there."""
        with self.between_state_writes():
            self.root.rename(self.base / "moved")

    @contextmanager
    def between_state_writes(self):
        """Or the watch, having read the state before our change, would write it back after."""
        locks = self.home / ".local/state/team/run/locks"
        path = locks / Place(self.root.resolve(), self.file).id_of("state")
        with open(path if path.exists() else self.base / "no-writer", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @property
    def log(self):
        path = self.file.with_name("team.log")
        return path.read_text() if path.exists() else ""

    def record(self, seat):
        return self.state["sessions"]["beacon"]["seats"][seat]

    def reading(self, seat):
        rows = self.team("status", "--json").json["rows"]
        return next(row["reading"] for row in rows if row["name"] == seat)

    def status_at_rest(self):
        """`status --json`, once no seat works or is being typed into, as by the watch's nudge."""

        def at_rest():
            status = self.team("status", "--json")
            readings = {row["reading"] for row in status.json["rows"]}
            return not readings & {"unsent", "working"} and status

        return wait_for(at_rest)

    def tmux(self, *words):
        """A command to the team's own tmux server."""
        (socket,) = (self.home / ".local/state/team/run").glob("team-*.sock")
        command = ["tmux", "-u", "-S", socket.name, *words]
        return subprocess.check_output(command, cwd=socket.parent, env=self.env, text=True)

    def screen(self, seat):
        return self.tmux("capture-pane", "-p", "-t", self.record(seat)["pane"])

    def type_into(self, seat, text, *, enter=True):
        """Type as a person at the seat's pane would."""
        pane = self.record(seat)["pane"]
        self.tmux("send-keys", "-t", pane, "-l", "--", text)
        if enter:
            self.tmux("send-keys", "-t", pane, "Enter")

    def processes(self, homes=None):
        """Everything that was started with one of this sandbox's homes."""
        homes = set(map(str, homes or self.homes))
        return [
            process
            for process in psutil.process_iter(["environ", "status"])
            if (process.info["environ"] or {}).get("HOME") in homes
            and process.info["status"] != psutil.STATUS_ZOMBIE
            and process.pid != os.getpid()
        ]

    def command_lines(self, homes=None):
        """The words of each of those processes. A brief one may end before it is asked."""
        found = {}
        for process in self.processes(homes):
            with suppress(psutil.NoSuchProcess):
                found[process] = process.cmdline()
        return found

    def close(self):
        while leftovers := self.processes():
            for process in leftovers:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        shutil.rmtree(self.base, ignore_errors=True)
