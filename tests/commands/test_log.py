import os
import signal
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from team.commands.log import Tail, naming
from team.store import log
from team.store.paths import Place
from tests.support.teams import team_text

AT = "2026-10-04T09:00:00.000Z"


@pytest.fixture
def place(box):
    box.write(team_text("a", "dev", "dev-2"))
    return Place(box.root, box.file)


@pytest.mark.parametrize(
    ("line", "is_named"),
    [
        ("up [owner] dev: ready", True),
        ("send [dev] lead: message queued", True),
        ("watch [watch] nudged dev.", True),
        ("worktree new [owner] for (dev)", True),
        ("up [owner] dev-2: ready", False),
        ("up [owner] dev.b: ready", False),
        ("up [owner] web-dev: ready", False),
        ("up [dev-2] developer: ready", False),
        ("dev [owner] lead: ready", False),
    ],
)
def test_a_seat_is_matched_by_its_whole_name(line, is_named):
    assert naming("dev")(f"{AT} {line}") == is_named


def test_the_log_is_printed_across_rotations(box, place):
    for path, seat in zip(log.generations(place), ("dev", "dev-2", "dev"), strict=True):
        path.write_text(f"{AT} up [owner] {seat}: in {path.name}\n")
    assert len(box.team("log").out.splitlines()) == 3
    assert box.team("log", "dev").session == (
        f"{AT} up [owner] dev: in team.log.2\n{AT} up [owner] dev: in team.log\nexit 0\n"
    )
    assert box.team("log", "dev-2", "--json").json["entries"] == [
        {"at": AT, "command": "up", "caller": "owner", "text": "dev-2: in team.log.1"}
    ]


def test_a_long_log_shows_its_end_unless_all_is_asked_for(box, place):
    lines = [f"{AT} up [owner] dev: line {number}" for number in range(6000)]
    parts = (lines[:2000], lines[2000:5000], lines[5000:])
    for path, part in zip(log.generations(place), parts, strict=True):
        path.write_text("\n".join(part) + "\n")
    recent = box.team("log")
    shown = recent.out.splitlines()
    assert 1000 < len(shown) < 3000 and shown == lines[-len(shown) :] and "--all" in recent.err
    assert box.team("log", "--all").out.splitlines() == lines


def test_a_damaged_log_and_file_are_still_shown_and_drive_no_terminal(box, place):
    place.log.write_bytes(b"\xff\x1b[2J dev\r\n")
    box.write("seats: [")
    assert box.team("log", "dev").session == "��[2J dev\nexit 0\n"
    assert box.team("log", "--json").json["entries"][0]["at"] is None


def test_nothing_logged_is_told_from_a_mistake(box, place):
    assert box.team("log", "dev").session == "exit 0\n"
    assert 'did you mean "dev"' in box.team("log", "dve").err
    assert box.team("log", "--follow", "--json").json["error"]["id"] == "log.invocation"
    box.file.unlink()
    assert "no team file" in box.team("log").err


def test_follow_goes_on_after_a_rotation(box, place):
    following = box.start("log", "--follow", "dev")
    log.write(place, "up", "owner", "dev: first", "a: other")
    following.expect("first")
    log.write(place, "up", "owner", "a: " + "x" * log.ROTATE_AT, "dev: second")
    log.write(place, "up", "owner", "dev: third")
    following.expect("third")
    os.kill(following.pid, signal.SIGINT)
    result = following.wait()
    assert [line.split()[-1] for line in result.out.splitlines()] == ["first", "second", "third"]
    assert (result.err, result.code) == ("", 130)


@given(st.lists(st.sampled_from(["line", "half", "rotate", "read"]), max_size=30))
def test_a_tail_gives_each_whole_line_once_and_in_order(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("log")
    paths = oldest, older, current = [folder / name for name in "210"]
    written, seen, rotations = [], [], 0
    with closing(Tail(paths)) as tail:
        for number, step in enumerate([*steps, "read"]):
            if step in ("line", "half"):
                with current.open("a", buffering=1) as file:
                    print("line", end="", file=file, flush=True)
                    seen += tail.read() if step == "half" else []
                    print(number, file=file)
                written.append(f"line{number}")
            elif step == "rotate" and current.exists() and rotations < 2:
                if older.exists():
                    older.replace(oldest)
                current.replace(older)
                rotations += 1
            elif step == "read":
                seen, rotations = [*seen, *tail.read()], 0
    assert seen == written
