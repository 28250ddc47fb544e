import json
import os
import resource
import shutil
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from team.audit.scan import BadEvidence
from team.errors import Unreadable
from team.evidence.chain import Chain
from team.store import database, ledger
from team.store.facts import NAMED_BY, LaunchFact, SettlementFact, StopFact
from team.store.ledger_index import OpenLaunch
from team.store.paths import Place
from tests.support import damage


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path, tmp_path / "team.yaml")


def intent(launch):
    return LaunchFact("intent", launch, "s", "ann", "practice", "tmux")


def launches_in(place):
    """As the audit verifies them."""
    chain = Chain(place.data_store())
    return [fact.get("launch") for fact in chain.read(chain.anchors())]


def segments(place):
    return sorted(ledger.folder_of(place).iterdir())


def in_a_child(work):
    if (child := os.fork()) == 0:
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_a_launch_is_open_until_its_stop_is_done(place):
    assert ledger.open_launches(place) == []
    assert not place.data_store().exists()
    ledger.append(place, [intent("a"), intent("b")])
    for launch, event in (("a", "done"), ("b", "intent"), ("unknown", "intent")):
        ledger.append(place, [StopFact(event, launch)])
    assert ledger.open_launches(place) == [OpenLaunch("b", "s", "ann", "tmux", stage="intent")]
    assert [
        path.stat().st_mode & 0o077 for path in (ledger.folder_of(place), *segments(place))
    ] == [0, 0]


def test_a_line_holds_only_the_fields_that_were_given(place):
    ledger.append(place, [StopFact("done", "a", "exit", {}), intent("b")._replace(host="far")])
    here, far = map(json.loads, segments(place)[0].read_text().splitlines())
    assert list(here.items())[:6] == [
        ("kind", "stop"),
        ("event", "done"),
        ("launch", "a"),
        ("how", "exit"),
        ("processes", {}),
        ("schema", "team_fact.v1"),
    ]
    assert list(here)[6:] == ["at", "writer", "prev_hash", "this_hash"]
    assert far["host"] == ledger.open_launches(place)[0].host == "far"


def test_each_kind_of_fact_is_named_by_the_field_that_stored_ledgers_use():
    assert NAMED_BY == {
        "launch": "launch",
        "stop": "launch",
        "worktree": "task",
        "delegation": "run",
        "settlement": "finding",
        "task": "task_name",
        "check": "commit",
        "answer": "request",
        "recovery": "seat",
    }


def test_concurrent_writers_make_one_chain_across_segments(place):
    script = f"""if True:
        import pathlib, sys
        from team.store import ledger, paths
        from team.store.facts import LaunchFact
        ledger.SEGMENT_BYTES = 2000
        place = paths.Place(*[pathlib.Path({str(place.root)!r})] * 2)
        for number in range(15):
            ledger.append(place, [{intent("")!r}._replace(launch=f"{{sys.argv[1]}}{{number}}")])
    """
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abcd"]
    while any(writer.poll() is None for writer in writers):
        launches_in(place)
    assert sorted(launches_in(place)) == sorted(f"{x}{n}" for x in "abcd" for n in range(15))
    assert len(segments(place)) > 3


@pytest.mark.parametrize("earlier", [pytest.param([], marks=pytest.mark.slow), ["first"]])
def test_a_writer_killed_at_any_line_adds_all_or_nothing(tmp_path, earlier):
    for lines in range(1000):
        place = Place(tmp_path / str(lines), tmp_path)
        ledger.append(place, [*map(intent, earlier)])

        def append_until_killed(place=place, left=iter(range(lines))):  # noqa: B008
            def count(frame, *_):
                if frame.f_code.co_filename not in (ledger.__file__, database.__file__):
                    return None
                if next(left, None) is None:
                    os.kill(os.getpid(), signal.SIGKILL)
                return count

            sys.settrace(count)
            ledger.append(place, [intent("x"), intent("y")])

        code = in_a_child(append_until_killed)
        ledger.append(place, [intent("last")])
        found = launches_in(place)
        assert found in ([*earlier, "last"], [*earlier, "x", "y", "last"])
        assert [each.launch for each in ledger.open_launches(place)] == found
        if code != -signal.SIGKILL:
            break
    assert (code, lines > 50) == (0, True)


def test_a_full_disk_tears_nothing_that_counts(place):
    ledger.append(place, [intent("first")])

    def append_past_the_limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        with pytest.raises(Unreadable, match="can't be written: File too large"):
            ledger.append(place, [intent(f"lost{number}") for number in range(600)])

    assert in_a_child(append_past_the_limit) == 0
    assert segments(place)[0].stat().st_size == 100_000
    ledger.append(place, [intent("last")])
    assert launches_in(place) == ["first", "last"]


def test_no_single_damage_goes_unseen_even_after_more_is_written(place, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "SEGMENT_BYTES", 500)
    for batch in "aé☃":
        ledger.append(place, [intent(batch + name) for name in "xyz"])
    whole = shutil.copytree(place.data_store(), tmp_path / "whole")

    @settings(max_examples=250)
    @given(st.integers(0, 2), damage.injuries, damage.numbers)
    def is_seen(segment, injure, number):
        shutil.rmtree(place.data_store())
        shutil.copytree(whole, place.data_store())
        assert len(launches_in(place)) == 9
        injure(segments(place)[segment], number)
        for more in ([], [intent("later")]):
            ledger.append(place, more)
            with pytest.raises(BadEvidence):
                launches_in(place)

    is_seen()


def test_a_lost_database_leaves_the_old_segments_unanchored(place):
    ledger.append(place, [intent("a")])
    database.path_of(place).unlink()
    for _ in range(2):
        with pytest.raises(BadEvidence, match="no anchor"):
            launches_in(place)
        ledger.append(place, [intent("b")])


def test_a_database_from_an_older_backup_is_seen(place):
    ledger.append(place, [intent("a")])
    backup = database.path_of(place).read_bytes()
    for name in "bc":
        assert in_a_child(lambda name=name: ledger.append(place, [intent(name)])) == 0
    database.path_of(place).write_bytes(backup)
    for _ in range(2):
        with pytest.raises(BadEvidence, match="older database"):
            launches_in(place)
        ledger.append(place, [intent("later")])


def test_a_damaged_row_of_the_index_blocks_no_writer(place):
    ledger.append(place, [intent("a"), intent("b")])
    with database.transaction(place) as connection:
        connection.execute("UPDATE ledger_matters SET facts = '{' WHERE name = 'a'")
    ledger.append(place, [StopFact("intent", "a")])
    assert [each.launch for each in ledger.open_launches(place)] == ["b"]
    assert launches_in(place) == ["a", "b", "a"]


def test_a_new_chain_keeps_the_old_one_and_what_was_open(place):
    ledger.append(place, [intent("a"), intent("b"), StopFact("done", "a")])
    segments(place)[0].write_text("damaged")
    kept = ledger.start_anew(place, SettlementFact("new-chain", "f", "ledger", "damaged"))
    assert launches_in(place) == [None, "b"]
    assert [path.read_text() for path in kept.iterdir()] == ["damaged"]
