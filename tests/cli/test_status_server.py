"""A running watch answers a plain `team status`, and only with what the command would print."""

import os
import signal
import socket
import threading

import pytest

from team.store import sources, status_socket
from tests.support.sandbox import wait_for

VERSION = "ours"


def status(box, *words, cwd=None):
    """Its output and exit code, and whether the watch gave them."""
    result = box.team("status", *words, cwd=cwd, env={"PYTHONPROFILEIMPORTTIME": "1"})
    return result.out, result.code, "yaml" not in result.err


def by_itself(box, *words):
    result = box.team("status", *words, env={"TEAM_FILE": str(box.file)})
    return result.out, result.code


def test_the_watch_answers_afresh_and_only_for_its_own_project(box):
    box.up("a", "c")
    wait_for(lambda: status(box)[2])
    (below := box.root / "src/déjà").mkdir(parents=True)
    assert status(box, cwd=below) == (*by_itself(box), True)

    box.type_into("a", "ask")
    wait_for(lambda: "permission" in by_itself(box)[0])
    assert status(box, "--json") == (*by_itself(box, "--json"), True)

    box.git("init", "-q", cwd=below)
    assert status(box, cwd=below) == ("", 2, False)

    box.write(box.file.read_text().replace("name: c\n", "name: d\n"))
    output, code, is_from_watch = status(box)
    assert (code, is_from_watch) == (1, False)
    assert status(box) == (output, 1, True)

    box.write("seats: [")
    assert status(box) == (*by_itself(box), False)


def test_a_watch_that_was_killed_leaves_no_socket_after_down(box):
    box.up("a")
    sockets = box.home / ".local/state/team/run"
    wait_for(lambda: list(sockets.glob("status-*")))
    os.kill(box.state["sessions"]["beacon"]["watch"]["pid"], signal.SIGKILL)
    assert "a  idle" in box.team("status").out
    assert box.team("down", "--abandon").code == 0
    assert not list(sockets.glob("status-*"))


@pytest.mark.parametrize(
    ("sent", "taken"),
    [
        (f"all\n\x001\0{VERSION}", (1, "all\n")),
        (f"cut\n\x001\0{VERSION[:-1]}", None),
        (f"of other sources\n\x001\0{VERSION}0", None),
        ("of an earlier release\n\x001", None),
        ("cut sh", None),
        ("", None),
    ],
    ids=range(6),
)
def test_only_a_whole_answer_counts(box, monkeypatch, sent, taken):
    monkeypatch.setenv("HOME", str(box.home))
    monkeypatch.chdir(box.root)
    monkeypatch.setattr(sources, "version", lambda: VERSION)
    os.makedirs(os.path.dirname(path := status_socket.path_for(box.root)))
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path)
        listener.listen()

        def answer():
            with listener.accept()[0] as asker:
                asker.makefile("rb").read()
                asker.sendall(os.fsencode(sent))

        threading.Thread(target=answer).start()
        assert status_socket.ask(as_json=False) == taken
