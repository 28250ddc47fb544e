"""Keep a launch's signals in its scratch folder. All of this runs on the CLI's own machine."""

import json
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from team.agents import protocol, requests, spool
from team.agents.protocol import Integration, Setup
from team.agents.signals import Decision, Signals, Turn
from team.screens.quota import Quota
from team.store import locks
from team.store.files import open_private, write_atomic

_FILE = "signals.json"
_LOCK, _LOCKED = "signals.lock", "the seat's signals"
_FAULTS = "faults.log"
_MOST_FAULT_BYTES = 10_000
# Where a turn's end may go untold, its start counts only until the screen must have shown it.
_START_SECONDS = 3


def read(scratch: Path, *, is_final: bool = False, is_viewed: bool = False) -> Signals:
    """All that the launch's CLI has said so far, caught up with the CLI's own records.

    With `is_final`, a conversation that no hook has named is searched for, which is slow.
    `is_viewed` says that a person may be at the pane, who must then be shown its dialogs.
    """
    if (launch := protocol.launch_in(scratch)) is None:
        return stored(scratch)._replace(now=time.time())
    setup, integration = launch
    said, began_at = heard(setup, integration), time.time()
    with logging_faults(scratch):
        began_at = setup.began_at
        said = _caught_up(setup, integration, said)
        said = said._replace(submit_key=integration.submit_key(setup))
        said = requests.follow(setup, integration, said, is_viewed)
        if is_final and said.conversation is None:
            said = said._replace(conversation=integration.find_conversation(setup))
    now, turn = time.time(), said.last_turn
    is_busy = turn is not None and turn.is_open
    if turn and not integration.tells_every_end:
        is_busy &= 0 <= now - turn.at < _START_SECONDS
    is_resumed = said.is_resumed or setup.conversation != setup.launch
    return said._replace(
        now=now, age=now - began_at, is_expected=True, is_busy=is_busy, is_resumed=is_resumed
    )


def decide(scratch: Path, decision: Decision) -> bool:
    """See `requests.decide`."""
    launch = protocol.launch_in(scratch)
    return launch is not None and requests.decide(*launch, decision)


def refusal(scratch: Path, has_output: bool) -> str | None:
    """See `Integration.refusal`."""
    if launch := protocol.launch_in(scratch):
        setup, integration = launch
        with logging_faults(scratch):
            return integration.refusal(setup, has_output)
    return None


def _caught_up(setup: Setup, integration: Integration, before: Signals) -> Signals:
    if (after := _checked(integration.catch_up(setup, before))) != before:
        with suppress(OSError):  # storing only spares the next reader the work
            update(Path(setup.scratch), lambda now: after if now == before else now)
    return after


def hear(setup: Setup, integration: Integration, event: Mapping[str, Any]) -> None:
    """Take in one hook's event as it happens, after the events and records that came before it."""
    heard(setup, integration)
    update(
        Path(setup.scratch),
        lambda said: integration.hear(setup, integration.catch_up(setup, said), event),
    )


def heard(setup: Setup, integration: Integration) -> Signals:
    """The stored signals, with every event that waits in the spool taken in."""
    scratch = Path(setup.scratch)
    if spool.names(scratch):
        with logging_faults(scratch), locks.hold(scratch / _LOCK, _LOCKED):
            said = stored(scratch)
            if not (events := spool.events(scratch)):
                return said
            taken = said.notes.get("taken", ())  # by a reader that died before it removed them
            for event in (event for event in events if event.id not in taken):
                with logging_faults(scratch):
                    then = integration.catch_up(setup, said._replace(now=event.at))
                    said = _checked(integration.hear(setup, then, event.parsed()))
            said = said._replace(now=0).noting(taken=[event.id for event in events])
            with suppress(OSError):  # they wait for a reader that can write
                _store(scratch, said)
                spool.remove(events)
            return said
    return stored(scratch)


def stored(scratch: Path) -> Signals:
    try:
        said = Signals(**json.loads((scratch / _FILE).read_bytes()))
        turns = (Turn(*turn) for turn in said.turns)
        return said._replace(
            turns=tuple(turn._replace(messages=tuple(turn.messages)) for turn in turns),
            quota=tuple(Quota(*window) for window in said.quota),
        )
    except (OSError, ValueError, TypeError):
        return Signals()


def update(scratch: Path, change: Callable[[Signals], Signals]) -> None:
    """Change the stored signals under a lock.

    Hooks, the status line and readers can all run at once.
    """
    if not scratch.is_dir():  # the launch is over
        return
    with locks.hold(scratch / _LOCK, _LOCKED):
        before = stored(scratch)
        if (after := _checked(change(before))) != before:
            _store(scratch, after)


def _store(scratch: Path, said: Signals) -> None:
    write_atomic(scratch / _FILE, json.dumps(said._asdict()))


def _checked(said: Signals) -> Signals:
    """Values come from the CLI as they are, and a new version may change their kind."""
    figures = [said.cost, said.context_used, said.quota_at]
    figures += (each for quota in said.quota for each in (quota.left, quota.resets_in))
    figures += (each for turn in said.turns for each in (turn.at, turn.retry_at))
    texts = [said.conversation or "", said.model or ""]
    texts += (each for turn in said.turns for each in (turn.id, turn.text))
    if not all(math.isfinite(each) for each in figures if each is not None):
        raise ValueError("a figure is not finite")
    if not all(isinstance(each, str) for each in texts):
        raise TypeError("a text is of another kind")
    return said


@contextmanager
def logging_faults(scratch: Path) -> Iterator[None]:
    """Log an exception in the block, and carry on.

    A fault here must stop neither the CLI nor a command, since the screen can stand in.
    """
    try:
        yield
    except Exception as error:
        _log_fault(scratch, error)


def _log_fault(scratch: Path, error: Exception) -> None:
    """Note what failed and where, once. The error's own words could quote a prompt."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(__file__).parent)]
    where = [f"{Path(*Path(frame.filename).parts[-2:])}:{frame.lineno}" for frame in ours[-1:]]
    line = " at ".join([type(error).__name__, *where])
    known = faults(scratch)
    if line not in known and sum(map(len, known)) < _MOST_FAULT_BYTES:
        with suppress(OSError), open(scratch / _FAULTS, "a", opener=open_private) as file:
            file.write(line + "\n")


def faults(scratch: Path) -> list[str]:
    """How the launch's hooks, and the reading of its CLI's records, have failed."""
    with suppress(OSError):
        return (scratch / _FAULTS).read_text(errors="replace").splitlines()
    return []
