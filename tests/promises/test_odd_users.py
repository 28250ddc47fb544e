"""A team lives its whole life for people whose machines and names are odd."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from team.seats import rules
from team.store.paths import Place
from tests.support import herdr_double
from tests.support.sandbox import BIN, copy_package, practice_seat, wait_for

BARE = "unset SHELL TERM LANG USER; umask 077"
FISH = f"export SHELL={shutil.which('fish') or '/bin/sh'} TERM=unheard-of LC_ALL=C"
BOTH = pytest.mark.parametrize(
    "multiplexer", ["tmux", pytest.param("herdr", marks=pytest.mark.slow)]
)


def live(box, seats=("a", "b"), *, shell="", program=BIN / "team", multiplexer="tmux", **sections):
    """`shell` runs before each command, as a login script would."""

    def run(*words):
        result = box.team("-c", f'{shell}\nexec "$@"', "sh", program, *words, program="/bin/sh")
        assert (result.code, result.err) == (0, ""), f"{words}:\n{result.session}"
        return result

    if multiplexer == "herdr":
        herdr_double.install(box, "0.8.2", grace=0)
    box.declare(*seats, multiplexer=multiplexer, **sections)
    run("up")
    rows = run("status", "--json").json["rows"]
    assert [(row["name"], row["reading"]) for row in rows] == [(seat, "idle") for seat in seats]
    for seat in seats[1:]:
        assert run("send", seat, "héllo").out == f"{seat}: delivered\n"
        run("wait", seat)
    run("restart", seats[-1])
    assert run("delegate", "--like", seats[-1], "hi").out == "done\n"
    run("audit")
    run("down")
    wait_for(lambda: not box.processes())
    run("audit")


def move_home(box, name):
    home = box.base / name
    home.parent.mkdir(parents=True, exist_ok=True)
    box.home = box.home.rename(home)
    box.env["HOME"] = str(home)
    box.root = home / "Code/beacon"
    box.file = box.root / ".agents/team.yaml"


@BOTH
def test_a_home_and_a_temporary_folder_that_are_symbolic_links(box, multiplexer):
    real = box.home.rename(box.base / "real")
    box.home.symlink_to(real)
    (box.base / "tmp").symlink_to(real / "Code")
    box.env["TMPDIR"] = f"{box.base}/tmp/"
    live(box, multiplexer=multiplexer)


@BOTH
def test_a_home_with_spaces_quotes_and_accents(box, multiplexer):
    move_home(box, "Zoë O'Hara #S $x {y}")
    live(box, multiplexer=multiplexer)


@pytest.mark.slow
def test_a_home_too_long_for_a_sockets_path(box):
    move_home(box, "long" * 50)
    live(box)


@pytest.mark.slow
@BOTH
def test_an_install_under_a_path_with_spaces(box, multiplexer):
    install = box.base / "My Tools/team's env"
    install.mkdir(parents=True)
    shutil.copy(BIN.parent / "pyvenv.cfg", install)
    libraries = Path(sysconfig.get_path("purelib"))
    (packages := install / libraries.relative_to(sys.prefix)).mkdir(parents=True)
    (packages / "libraries.pth").write_text(f"{libraries}\n")
    (install / "bin").mkdir()
    python = install / "bin/python"
    python.symlink_to(os.path.realpath(sys.executable))
    copy_package(packages)
    entry = box.program("team", f'#!/bin/sh\nexec {shlex.quote(str(python))} -P -m team "$@"')
    live(box, program=entry, multiplexer=multiplexer)


@pytest.mark.parametrize(
    ("shell", "multiplexer"),
    [
        (BARE, "tmux"),
        (BARE, "herdr"),
        ("export SHELL=/no/such/fish TERM=dumb LANG=xx_XX.ISO-8859-1; umask 000", "tmux"),
        (FISH, "tmux"),
        pytest.param(FISH, "herdr", marks=pytest.mark.slow),
    ],
    ids=["bare", "bare on herdr", "wrong", "fish", "fish on herdr"],
)
def test_an_odd_login(box, shell, multiplexer):
    live(box, shell=shell, multiplexer=multiplexer)


def test_a_project_outside_git(box):
    shutil.rmtree(box.root / ".git")
    live(box)


@pytest.mark.slow
@BOTH
def test_seats_named_like_other_things(box, multiplexer):
    names = ("team", "watch", "watchdog", "owner", "all", "A.b-1", "1")
    live(box, names, multiplexer=multiplexer)


@pytest.mark.slow
@pytest.mark.parametrize("session", ["v1.2: my team", "../up #S 'é' {x}"])
def test_an_odd_session_name(box, session):
    live(box, session=session)


def test_on_macos_names_that_differ_only_in_case_share_no_rules_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    files = [rules.file_of(Place(tmp_path, tmp_path), name) for name in ("ann", "Ann", "ANN")]
    assert len({file.name.lower() for file in files}) == 3 and files[0].name == "ann.md"


@pytest.mark.parametrize("words", ["status", "init", "up", "audit", "commits check HEAD", "doctor"])
def test_a_working_folder_that_was_deleted_is_named(box, words):
    script = f'mkdir gone; cd gone; rmdir ../gone; exec "{BIN}/team" {words}'
    result = box.team("-c", script, program="/bin/sh")
    assert result.code in (1, 2) and "working folder no longer exists" in result.err, result.session


@pytest.mark.slow
def test_a_team_that_is_named_can_be_run_from_a_deleted_folder(box):
    live(box, shell=f"mkdir gone; cd gone; rmdir ../gone; export TEAM_FILE={box.file}")


# Draws the practice agent's screen and costs next to nothing to start.
TINY_AGENT = """#!/bin/bash
while printf '\\033[H\\033[2J────\\n❯ \\n────\\n  Practice 1 · ready\\033[2;3H'; read -r line; do
    [ "$line" = /exit ] && exit
done
"""


@pytest.mark.slow
def test_more_seats_than_macos_allows_open_files(box):
    seats, files = 300, 256
    box.program("tiny", TINY_AGENT)
    box.declare("a", practice_seat("b", launch="tiny", count=seats - 1), limits={"seats": seats})
    for words in ("up", "status", "send --all hello", "doctor", "audit", "down --wait"):
        result = box.team("-c", f"ulimit -Sn {files}; exec team {words}", program="/bin/sh")
        assert result.code == 0, f"{words}:\n{result.session}"
    assert "Too many open files" not in box.log


@pytest.mark.slow
@pytest.mark.parametrize(("which", "code"), [("-S", 0), ("", 1)], ids=["soft", "hard"])
def test_a_limit_on_open_files_is_raised_or_else_kept_to(box, which, code):
    box.program("tiny", TINY_AGENT)
    box.declare(practice_seat("a", launch="tiny"), practice_seat("b", launch="tiny", count=45))
    result = box.team("-c", f"ulimit {which} -n 48; exec team up", program="/bin/sh")
    assert (result.code, "ulimit -Hn" in result.out) == (code, bool(code)), result.session
    assert box.team("down").code == 0
