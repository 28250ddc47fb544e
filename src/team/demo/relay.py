"""Run a job in a process and a session of its own, and listen to what it has to show.

No signal of the terminal reaches the job. However its listener ends, even by `kill -9`, its next
cue meets a closed pipe, so it always gets to clear up after itself.
"""

import multiprocessing
import os
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Literal, NamedTuple

from team.errors import Refused, TeamError


class Cue(NamedTuple):
    """One thing for the audience to see."""

    kind: Literal["title", "narration", "command", "output"]
    text: str


Tell = Callable[[Cue], None]


def relayed(job: Callable[[Tell], None]) -> Generator[Cue, None, None]:
    """The job's cues, then its failure if it has one. Closing this waits for the job to end."""
    listening, speaking = multiprocessing.Pipe(duplex=False)
    forking = multiprocessing.get_context("fork")
    worker = forking.Process(target=_work, args=(job, listening, speaking))
    worker.start()
    try:
        speaking.close()
        with suppress(EOFError):
            while isinstance(heard := listening.recv(), Cue):
                yield heard
            raise Refused(*heard)
    finally:
        listening.close()
        worker.join()
    if worker.exitcode:
        raise Refused("step", f"the demo ended early, with status {worker.exitcode}")


def _work(job: Callable[[Tell], None], listening: Connection, speaking: Connection) -> None:
    os.setsid()
    listening.close()
    with suppress(BrokenPipeError):
        try:
            job(speaking.send)
        except TeamError as error:
            speaking.send((error.reason, error.message, error.repair))
        except OSError as error:
            speaking.send(("system", str(error), "check that the temporary folder can be written"))
