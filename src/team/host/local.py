"""The host that this process runs on. It reads no YAML and classifies no screen.

Importing psutil is slow, so the process table is loaded only once it is asked about: `status` and
`send` usually do without it.
"""

import os
import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from team.agents import protocol, tracking
from team.agents.protocol import Additions, Setup, Startup
from team.agents.signals import Decision, Signals
from team.agents.spending import Allowance, Spending
from team.host import programs, shell
from team.host.multiplexer import Failure, Multiplexer, Pane
from team.host.protocol import (
    Census,
    Description,
    Figures,
    HostName,
    LastWords,
    LineCheck,
    LineFault,
    Lobby,
    Observation,
    Occupancy,
    Process,
    Program,
    ProgramOutput,
    SeatCall,
    SeatObservation,
    Site,
    Target,
    Tree,
)
from team.scheduler import concurrently
from team.store.files import make_private, write_atomic
from team.store.paths import scratch_folder

if TYPE_CHECKING:
    from team.host.relay_socket import RelaySocket

_REPLY_BYTES = 4096
_UUID_LENGTH = 36


class LocalSystem:
    """This machine's processes, programs and files."""

    def identify(self, pids: Sequence[int]) -> list[Process | None]:
        from team.host import processes

        return list(map(processes.identify, pids))

    def describe(self, pids: Sequence[int]) -> list[Description | None]:
        from team.host import processes

        return list(map(processes.describe, pids))

    def trees(self, roots: Sequence[int]) -> list[list[Process]]:
        from team.host import processes

        return processes.trees(roots)

    def living(self, processes: Sequence[Process], seconds: float = 0) -> list[Process]:
        from team.host.processes import await_exit

        return await_exit(processes, seconds)

    def on_terminals(self, processes: Sequence[Process]) -> list[Process]:
        from team.host.processes import has_terminal

        return list(filter(has_terminal, processes))

    def census(self) -> Census:
        from team.host import processes

        return processes.census()

    def by_launch(self) -> dict[str, list[Process]]:
        from team.host import processes

        return processes.by_launch()

    def working_in(self, folder: str) -> list[str]:
        from team.host import processes

        return processes.working_in(Path(folder))

    def end(self, trees: Sequence[Tree]) -> list[list[Process]]:
        from team.host import termination

        return termination.end(trees)

    def kill(self, processes: Sequence[Process], seconds: float) -> list[Process]:
        from team.host import termination

        return termination.kill(processes, seconds)

    def locate(self, programs: Sequence[str], path: str) -> list[str | None]:
        return [shell.find_program(program, path) for program in programs]

    def run(self, programs: Sequence[Program]) -> list[ProgramOutput]:
        return concurrently([partial(_reply_of, program) for program in programs])

    def cores(self) -> int:
        return os.cpu_count() or 1

    def measure(self, folder: str) -> Figures:
        from team.host import resources

        return resources.measure(Path(folder).expanduser())

    def mount_points(self) -> list[str]:
        from team.host import resources

        return resources.mount_points()

    def lobby(self, allowed: Sequence[str], make: bool) -> Lobby:
        from team.host import lobby

        return lobby.check(allowed, make=make)

    def integrate(self, setup: Setup, variables: Mapping[str, str], rules: str) -> Additions:
        integration = protocol.load(setup.cli)
        return integration.prepare(setup, variables, Path(rules)) if integration else Additions()

    def check_lines(self, checks: Sequence[LineCheck]) -> list[LineFault | None]:
        from team.host import line_check

        return list(map(line_check.fault_of, checks))

    def keys_in_use(self, cli: str, startup: Startup) -> list[str]:
        integration = protocol.load(cli)
        return list(integration.keys_in_use(startup)) if integration else []

    def mentions(self, folder: str, files: str, pattern: str) -> bool:
        for file in Path(folder).glob(files):
            with suppress(OSError):
                if re.search(pattern, file.read_text(errors="replace"), re.MULTILINE):
                    return True
        return False

    def put(self, folders: Sequence[str], files: Mapping[str, str]) -> None:
        for folder in folders:
            make_private(Path(folder))
        for path, text in files.items():
            write_atomic(Path(path), text)

    def read(self, files: Sequence[str]) -> list[str | Failure]:
        return list(map(_text_of, files))

    def decide(self, launch: str, decision: Decision) -> bool:
        return tracking.decide(scratch_folder(launch), decision)

    def last_words(self, launches: Sequence[str]) -> list[LastWords]:
        return [
            LastWords(tracking.read(scratch, is_final=True), tracking.faults(scratch))
            for scratch in map(scratch_folder, launches)
        ]

    def spending(self, bookmarks: Sequence[tuple[str, str]], is_final: bool) -> list[Spending]:
        from team.agents import meter

        return [
            meter.read(scratch_folder(launch), bookmark, is_final=is_final)
            for launch, bookmark in bookmarks
        ]

    def allow(self, allowances: Sequence[Allowance]) -> list[float | None]:
        from team.agents import meter

        return [meter.allow(scratch_folder(each.launch), each) for each in allowances]

    def remove(self, launches: Sequence[str], files: Sequence[str]) -> None:
        import shutil

        for launch in launches:
            # The id comes from the state, which a seat can edit, so it must not name a path.
            if len(launch) == _UUID_LENGTH and launch.replace("-", "").isalnum():
                shutil.rmtree(scratch_folder(launch), ignore_errors=True)
        for path in files:
            Path(path).unlink(missing_ok=True)


class LocalHost(LocalSystem):
    """This machine, with one session of a multiplexer."""

    def __init__(self, name: HostName, mux: Multiplexer) -> None:
        self.name = name
        self.mux = mux

    def observe(self, targets: Sequence[Target], lists: bool = False) -> Observation:
        wanted = [t.pane for t in targets if t.pane and (t.reads_screen or not lists)]
        listed = None
        seen: Sequence[Pane | None] = ()
        if not lists:
            seen = self.mux.look(wanted)
        elif (found := self.mux.panes(wanted)) is not None:
            seen, listed = found, [pane._replace(capture=None) for pane in found]
        panes: dict[str | None, Pane] = {pane.id: pane for pane in seen if pane}
        tells_viewers = self.mux.name != "herdr"
        seats = [_observe_seat(target, panes.get(target.pane), tells_viewers) for target in targets]
        return Observation(seats, listed)

    def site(self, named: Sequence[str]) -> Site:
        from team.host import site

        return site.prepare(named, self._relay_socket.path)

    def await_calls(self, seconds: float) -> list[SeatCall]:
        return self._relay_socket.calls(seconds)

    def reply(self, call: str, text: str) -> None:
        self._relay_socket.reply(call, text)

    @cached_property
    def _relay_socket(self) -> "RelaySocket":
        from team.host.relay_socket import RelaySocket

        return RelaySocket(self.mux)


def _observe_seat(target: Target, pane: Pane | None, tells_viewers: bool) -> SeatObservation:
    occupancy = _occupancy(target, pane) if pane and pane.exit_status is None else Occupancy()
    if target.launch is None:
        return SeatObservation(pane, occupancy, Signals(now=time.time()))
    is_viewed = not tells_viewers or (pane is not None and pane.is_viewed)
    return SeatObservation(
        pane, occupancy, tracking.read(scratch_folder(target.launch), is_viewed=is_viewed)
    )


def _occupancy(target: Target, pane: Pane) -> Occupancy:
    behind = [process for process in target.cli if process.pid not in pane.front]
    shows_shell = target.has_started and not shell.SHELLS.isdisjoint(pane.programs[:1])
    if not (behind or shows_shell):
        return Occupancy()

    from team.host import processes

    is_suspended = any(processes.is_suspended(process.pid, pane.pid) for process in behind)
    runs_behind = any(map(processes.is_alive, behind))
    if runs_behind or not (shows_shell and processes.is_childless(pane.pid)):
        return Occupancy(runs_behind, is_suspended)
    described = processes.describe(pane.pid)
    return Occupancy(runs_behind, is_suspended, described.names if described else ())


def _reply_of(program: Program) -> ProgramOutput:
    command, environment, seconds = program
    status, output, _ = programs.run(
        command, seconds=seconds, folder=Path.home(), environment=environment, keep=_REPLY_BYTES
    )
    has_started = status != programs.NOT_STARTED
    return ProgramOutput(status if has_started else None, output.decode(errors="replace"))


def _text_of(path: str) -> str | Failure:
    try:
        return Path(path).read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        return Failure(str(error.strerror))
