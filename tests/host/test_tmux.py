import psutil

from team.host.multiplexer import Failure
from tests.support.multiplexers import Bench
from tests.support.sandbox import wait_for


def test_no_key_is_sent_once_the_cursor_has_moved_since_the_reading(box, monkeypatch):
    bench = Bench(box, monkeypatch, "tmux").start()
    (pane,) = bench.mux.open([bench.launch("echo", "cat")])
    before = bench.look(pane)
    assert bench.mux.press([(before, "a")]) == [None]
    after = bench.until(pane, lambda seen: seen.capture.cursor == (1, 0))

    refused = bench.mux.press([(before, "b")]) + bench.mux.paste([(before, "c")])
    assert [type(each) for each in refused] == [Failure, Failure]
    assert bench.mux.press([(after, "d")]) == [None]
    wait_for(lambda: bench.look(pane).capture.text.strip() == "ad")


def test_last_words_are_kept_although_the_server_was_busy_as_they_came(box, monkeypatch):
    bench = Bench(box, monkeypatch, "tmux").start()
    go = box.base / "go"
    farewell = "printf %6000s; echo; echo last words"  # more than tmux reads at once
    line = f"echo waiting; until [ -e {go} ]; do sleep 0.05; done; {farewell}"
    (pane,) = bench.mux.open([bench.launch("brief", line)])
    program = psutil.Process(bench.showing(pane, "waiting").pid)
    server = program.parent()

    server.suspend()
    wait_for(lambda: server.status() == psutil.STATUS_STOPPED)
    go.touch()
    wait_for(lambda: program.status() == psutil.STATUS_ZOMBIE)
    server.resume()

    assert "last words" in bench.ended(pane).capture.text
