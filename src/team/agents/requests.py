"""Keep the requests that a CLI has told of, and carry an answer back. This runs beside the CLI.

A request is a file in the launch's scratch folder. If its hook waits for the answer, it also has a
named pipe. Renaming the file claims the request, so it gets one answer at most.
"""

import json
import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from team.agents.protocol import Asked, Integration, Setup
from team.agents.signals import Decision, Question, Request, Signals
from team.store.files import make_private, write_atomic

_FOLDER = "requests"
_OPEN, _ANSWERED, _PIPE = ".open", ".answered", ".pipe"
_WAITER = Path(__file__).with_name("waiter.py")
_OVER = ("closed", "allowed", "denied")
_FATE_SECONDS = 60  # for which an answered request is followed
_MOST_CHARACTERS = 200_000


class _Kept(NamedTuple):
    file: Path
    asked: Asked

    @staticmethod
    def at(file: Path) -> "_Kept":
        asked = Asked(*json.loads(file.read_bytes()))
        request = Request(*asked.request)
        questions = (Question(*each) for each in request.questions)
        whole = tuple(each._replace(choices=tuple(each.choices)) for each in questions)
        return _Kept(file, asked._replace(request=request._replace(questions=whole)))

    @property
    def pipe(self) -> Path:
        return self.file.with_suffix(_PIPE)


def of_tool(tool: str, given: Mapping[str, Any]) -> Request:
    """The request to use `tool`, in which every part of its input shows."""
    rest = dict(given)
    if isinstance(command := rest.get("command"), str):
        del rest["command"]
        return _new(tool, command, details=_spelled_out(rest))
    return _new(tool, _spelled_out(rest))


def of_questions(tool: str, given: list[Mapping[str, Any]], many: str) -> Request:
    """The request to answer questions. `many` is the key that allows several choices."""
    questions, lines = [], []
    for each in given:
        options = each.get("options") or ()
        labels = tuple(str(option["label"]) for option in options)
        questions.append(Question(str(each["question"]), labels, bool(each.get(many))))
        lines.append(questions[-1].text)
        for number, option in enumerate(options, 1):
            words = filter(None, (option["label"], option.get("description")))
            lines.append(f"  {number}. {': '.join(words)}")
    return _new(tool, "\n".join(lines))._replace(questions=tuple(questions))


def _new(tool: str, command: str, details: str = "") -> Request:
    # The tool's name goes into logs and notifications.
    name = "".join(char for char in tool if char.isalnum() or char in "_-.:")[:80]
    is_whole = max(len(command), len(details)) <= _MOST_CHARACTERS
    command, details = command[:_MOST_CHARACTERS], details[:_MOST_CHARACTERS]
    return Request(os.urandom(4).hex(), name, command, details=details, is_whole=is_whole)


def _spelled_out(parts: Mapping[str, Any]) -> str:
    """A value's later lines are indented, so that none can pass for another part."""
    texts = (
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in parts.items()
    )
    return "\n".join(text.replace("\n", "\n  ") for text in texts)


def keep(scratch: Path, asked: Asked) -> None:
    """Publish a request. If a channel is to answer it, this process becomes its waiter."""
    file = make_private(scratch / _FOLDER) / (asked.request.id + _OPEN)
    if asked.request.route != "channel":
        write_atomic(file, json.dumps(asked))
        return
    os.mkfifo(path := file.with_suffix(_PIPE), 0o600)
    os.set_inheritable(pipe := os.open(path, os.O_RDWR), True)
    write_atomic(file, json.dumps(asked))
    os.execv(sys.executable, [sys.executable, "-IS", str(_WAITER), str(pipe), str(path)])


def follow(setup: Setup, integration: Integration, said: Signals, is_viewed: bool) -> Signals:
    """`said` with the requests that are open, and with what became of those that were answered.

    A request that is over is removed here, since a CLI may leave its hook waiting.
    """
    requests, fates = [], {}
    for kept in _all_kept(setup):
        request, fate = kept.asked.request, integration.fate(setup, said, kept.asked)
        if kept.file.suffix == _ANSWERED:
            fates[request.id] = fate
            if not _is_recent(kept.file):
                _remove(kept)
        elif fate.state in _OVER or (request.route == "channel" and not _is_awaited(kept.pipe)):
            _remove(kept)
        elif fate.state != "open":
            continue
        elif is_viewed and kept.asked.hides_dialog:
            requests.append(_hand_to_pane(kept))
        else:
            requests.append(request)
    return said._replace(requests=tuple(requests), fates=fates)


def decide(setup: Setup, integration: Integration, decision: Decision) -> bool:
    """Claim a request, and give its waiter the decision. False if it is no longer open."""
    for kept in _all_kept(setup):
        if kept.file.name == decision.request + _OPEN:
            with suppress(FileNotFoundError):
                os.utime(kept.file.rename(kept.file.with_suffix(_ANSWERED)))
                if kept.asked.request.route == "key":
                    return True
                return _wake(kept.pipe, json.dumps(integration.reply(kept.asked, decision)))
    return False


def _all_kept(setup: Setup) -> list[_Kept]:
    """Oldest first."""
    folder, found = os.path.join(setup.scratch, _FOLDER), []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.endswith((_OPEN, _ANSWERED)):
            with suppress(FileNotFoundError):  # another reader has removed it
                found.append(_Kept.at(Path(folder, name)))
    return sorted(found, key=lambda kept: kept.asked.at)


def _is_recent(file: Path) -> bool:
    with suppress(FileNotFoundError):
        return time.time() - file.stat().st_mtime < _FATE_SECONDS
    return False


def _hand_to_pane(kept: _Kept) -> Request:
    """End the waiter, so that a person at the pane gets the dialog. A key can still answer it."""
    request = kept.asked.request._replace(route="key")
    write_atomic(kept.file, json.dumps(kept.asked._replace(request=request, hides_dialog=False)))
    _wake(kept.pipe, "")
    return request


def _remove(kept: _Kept) -> None:
    kept.file.unlink(missing_ok=True)
    _wake(kept.pipe, "")
    kept.pipe.unlink(missing_ok=True)


def _is_awaited(pipe: Path) -> bool:
    with suppress(OSError):  # a pipe that nobody reads does not open
        os.close(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))
        return True
    return False


def _wake(pipe: Path, line: str) -> bool:
    with suppress(OSError):
        with open(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "w") as file:
            os.set_blocking(file.fileno(), True)
            file.write(line + "\n")
        return True
    return False
