"""What every multiplexer does alike: tmux, both herdr doubles, and a real herdr if there is one."""

import os
import signal

import psutil
import pytest

from team.host import processes
from team.host.multiplexer import Failure, format_command
from tests.support.herdr_double import VERSIONS
from tests.support.multiplexers import REAL_HERDR, Bench
from tests.support.sandbox import wait_for
from tests.support.traces import holding

REAL = pytest.param("herdr", marks=pytest.mark.skipif(not REAL_HERDR, reason="no herdr on PATH"))
SECRET = "sk-ONLY-IN-MEMORY-7f3a"


@pytest.fixture(params=["tmux", *VERSIONS, REAL])
def cold(request, box, monkeypatch):
    return Bench(box, monkeypatch, request.param)


@pytest.fixture
def bench(cold):
    return cold.start()


def test_a_session_comes_and_goes(cold):
    mux = cold.mux
    assert mux.version()[0].isdigit()
    assert (mux.presence(), mux.panes(), mux.held()) == ("absent", None, {})

    cold.start()
    assert (mux.presence(), mux.panes()) == ("running", [])
    (pane,) = cold.open("one")
    program = processes.identify(cold.report("one")["pid"])

    assert mux.stop()
    assert (mux.presence(), mux.panes(), mux.look([pane.id])) == ("absent", None, [None])
    assert mux.close([pane]) == [None]
    assert isinstance(mux.press([(pane, "x")])[0], Failure)
    assert processes.await_exit([program], 30) == []


def test_panes_open_in_order_and_are_found_again_by_their_tags(bench):
    names = ["one", "two", "three"]
    opened = bench.open(*names)

    found = bench.reconnect().panes()

    assert [pane.id for pane in found] == [pane.id for pane in opened]
    assert [(pane.label, pane.tag) for pane in found] == [(n, f"tag of {n}") for n in names]
    assert [pane.front for pane in found] == [(bench.report(name)["pid"],) for name in names]
    assert len({pane.terminal for pane in found}) == len({pane.workspace for pane in found}) == 3
    for pane in found:
        assert (pane.folder, pane.alone, pane.input_blocked) == (str(bench.box.root), True, False)
        assert (pane.exit_status, pane.capture, pane.agent) == (None, None, None)


def test_a_capture_has_plain_newlines_and_keeps_faint_text_faint(bench):
    (pane,) = bench.open("one")
    first, second = pane.capture.text.split("\n")[:2]
    assert "\x1b[2mlistening" in first
    assert second.endswith("second row")
    assert "\r" not in pane.capture.text


def test_arguments_folder_and_label_arrive_as_they_are(bench):
    folder = bench.box.root / "it's #S $HOME é"
    folder.mkdir()
    rules = "\n".join(f"- rule {n}: `id` $(id) 'a' \"b\" \\n > x; é {{}}" for n in range(1000))
    arguments = ("--rules", rules, "", "-x", "~", "*", "a;")
    launch = bench.launch("one", None, *arguments, folder=folder)._replace(label="l'é #S $x")

    (pane,) = bench.open(launch)

    report = bench.report("one")
    assert (report["arguments"], report["folder"]) == (list(arguments), str(folder))
    assert pane.label == launch.label
    assert bench.keys("one") == b""


def test_a_program_gets_its_own_environment_and_no_other_seats(bench):
    odd = "line\nbreak 'q' \"d\" $HOME \\ é " + os.fsdecode(b"\xff")
    first = bench.launch("one", KEY=SECRET, ODD=odd, EMPTY="")
    bench.mux.hold({"KEY": SECRET, "HELD": "for later"})

    bench.open(first, "two")

    assert first.environment.items() <= bench.report("one")["environment"].items()
    assert not {"KEY", "HELD", "ODD", "TMUX"} & bench.report("two")["environment"].keys()
    assert bench.report("two")["environment"]["TERM"] != "dumb"


def test_a_value_is_in_no_file_argument_list_or_screen(bench):
    bench.mux.hold({"KEY": SECRET})
    (pane,) = bench.open(bench.launch("one", KEY=SECRET))

    assert holding(bench.box.base, SECRET) == ["one.json"]
    assert not [p for p in psutil.process_iter(["cmdline"]) if SECRET in str(p.info["cmdline"])]
    assert SECRET not in pane.capture.text


def test_held_values_reach_a_later_command_and_end_with_the_session(bench):
    values = {"KEY": SECRET, "ODD": "a\nb é " + os.fsdecode(b"\xff")}
    bench.mux.hold({"OLD": "replaced"})
    bench.mux.hold(values)
    assert bench.reconnect().held() == bench.mux.held() == values

    bench.mux.stop()
    assert bench.start().mux.held() == {}


def test_a_missing_folder_fails_that_launch_alone(bench):
    lost = bench.launch("lost", folder=bench.box.root / "missing")

    first, second, third = bench.mux.open([bench.launch("one"), lost, bench.launch("two")])

    assert second == Failure(f"{lost.folder} is not a folder")
    assert [pane.id for pane in bench.mux.panes()] == [first.id, third.id]


def test_a_pane_outlives_its_launch_and_says_how_it_ended(bench):
    lines = ["no-such-cli --x", "echo last words; sh -c 'exit 7'", "true"]
    opened = bench.mux.open([bench.launch(str(n), line) for n, line in enumerate(lines)])

    missing, failed, done = map(bench.ended, opened)

    assert [pane.exit_status for pane in (missing, failed, done)] == [127, 7, 0]
    assert "no-such-cli" in missing.capture.text
    assert "last words" in failed.capture.text
    assert (done.front, done.programs, done.tag) == ((), (), "tag of 2")


def test_a_killed_program_is_seen_to_have_ended(bench):
    (pane,) = bench.open("one")
    os.kill(bench.report("one")["pid"], signal.SIGKILL)
    assert bench.until(pane, lambda seen: seen.exit_status is not None).front == ()


def test_a_paste_is_framed_once_and_never_submitted(bench):
    one, two = bench.open("one", "two")
    text = "-x a=1;\nsecond 'line' $HOME #{pane_id} é;"

    assert bench.mux.paste([(one, text), (two, "other")]) == [None, None]

    wait_for(lambda: bench.keys("one") == b"\x1b[200~%s\x1b[201~" % text.encode())
    wait_for(lambda: bench.keys("two") == b"\x1b[200~other\x1b[201~")


def test_keys_arrive_in_order(bench):
    (pane,) = bench.open("one")
    keys = ["enter", "esc", "backspace", "ctrl+c", "ctrl+u", "1", "Y", ";", "+", " "]

    assert bench.mux.press([(pane, key) for key in keys]) == [None] * len(keys)

    wait_for(lambda: bench.keys("one") == b"\r\x1b\x7f\x03\x151Y;+ ")


def test_erasing_presses_so_many_backspaces(bench):
    (pane,) = bench.open("one")

    assert bench.mux.erase([(pane, 3)]) == [None]

    wait_for(lambda: bench.keys("one") == b"\x7f" * 3)


def test_nothing_is_typed_into_a_dialog_that_has_come_since_the_reading(bench):
    (read,) = bench.open("one")
    bench.draw("one", "\r\nProceed?")
    asking = bench.showing(read, "Proceed?")

    outcomes = bench.mux.paste([(read, "wrong")]) + bench.mux.press([(read, "enter")])

    assert [type(outcome) for outcome in outcomes] == [Failure, Failure]
    assert bench.mux.press([(asking, "x")]) == [None]
    assert wait_for(lambda: bench.keys("one")) == b"x"


def test_nothing_is_typed_once_the_program_has_left(bench):
    (pane,) = bench.open("one")
    bench.mux.press([(pane, "Q")])
    assert bench.ended(pane).exit_status == 3

    outcomes = bench.mux.paste([(pane, "touch typed")]) + bench.mux.press([(pane, "enter")])

    assert [type(outcome) for outcome in outcomes] == [Failure, Failure]
    assert "typed" not in bench.look(pane).capture.text


def test_closing_ends_that_pane_and_no_other(bench):
    one, two = bench.open("one", "two")
    program = processes.identify(bench.report("one")["pid"])

    assert bench.mux.close([one]) == [None]
    assert bench.mux.close([one]) == [None]

    gone, kept = bench.mux.look([one.id, two.id])
    assert (gone, kept.front) == (None, two.front)
    assert processes.await_exit([program], 30) == []


def test_an_id_that_has_come_back_is_not_acted_on(bench):
    (old,) = bench.open("old")
    bench.mux.stop()
    (new,) = bench.start().open("new")
    assert (new.id, new.tag) == (old.id, "tag of new")
    assert new.terminal != old.terminal

    outcomes = bench.mux.paste([(old, "wrong")]) + bench.mux.press([(old, "enter")])
    bench.mux.close([old])

    assert [type(outcome) for outcome in outcomes] == [Failure, Failure]
    assert bench.mux.press([(new, "x")]) == [None]
    assert wait_for(lambda: bench.keys("new")) == b"x"


def test_focusing_types_nothing(bench):
    _, two = bench.open("one", "two")
    bench.mux.focus(two)
    bench.mux.press([(two, "x")])
    assert wait_for(lambda: bench.keys("two")) == b"x"


def test_empty_batches_are_answered(bench):
    mux = bench.mux
    for call in (mux.open, mux.look, mux.paste, mux.press, mux.close, mux.name_agents):
        assert call([]) == []


def test_every_step_of_a_plan_can_be_spelled(cold):
    words = dict.fromkeys(["folder", "label", "command", "pane", "name", "text", "workspace"], "x")
    for action in ("start", "open", "type", "close", "stop"):
        assert format_command(cold.mux, action, **words).startswith(f"{cold.mux.name} ")
    assert format_command(cold.mux, "exited")
