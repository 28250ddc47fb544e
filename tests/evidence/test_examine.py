import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from team.audit.scan import Scan
from team.evidence.examine import examine
from team.evidence.scope import Scope
from team.host import connect
from team.host.local import LocalHost
from team.host.multiplexer import Pane, Unreachable
from team.host.tags import Tag
from team.store import ledger, state
from team.store.facts import LaunchFact
from team.store.paths import Place
from tests.support.saga import CASES, Fleet
from tests.support.teams import team_of

TESTS = Path(__file__).parents[1]
INTENT = LaunchFact("intent", "L", "beacon", "a", "practice", "tmux")
PANE = Pane("%1", "@1", "t1", "a", str(Tag("a", "practice", "L")), 7, (7,), ("agent",), "/")


@pytest.fixture
def place(tmp_path):
    root = Fleet(tmp_path).repo
    return Place(root, root / "team.yaml")


def audit(place, list_panes):
    def reach(name, place, session, multiplexer, hosts):
        mux = SimpleNamespace(panes=lambda: list_panes(session, multiplexer))
        return LocalHost(name, mux)

    with mock.patch.object(connect, "reach", reach):
        scan, *_ = examine(Scope(place, team_of(), "tmux"))
    return [(found.classification, found.owner_command) for found in scan.findings]


def test_a_launch_that_begins_during_the_observation_is_not_judged(place):
    assert audit(place, lambda *_: [PANE])[0][0] == "observed-without-spawn-fact"
    assert audit(place, lambda *_: ledger.append(place, [INTENT]) or [PANE]) == []


def test_a_server_that_fails_while_a_command_is_at_work_has_only_changed(place):
    def silent(*_):
        raise Unreachable("tmux", "server exited unexpectedly", "reinstall tmux")

    assert audit(place, silent) == [("config-error", "reinstall tmux")]
    ledger.append(place, [INTENT])
    assert audit(place, silent) == [("source-changed", "team audit")]


def test_a_seat_of_the_original_in_another_session_is_for_up_to_adopt(place):
    with state.edit(place) as stored:
        state.session_of(stored, "old")["seats"]["a"] = {"stage": "ready", "pane": "%1"}
    panes = {("old", "herdr"): [PANE._replace(tag="")]}
    assert audit(place, lambda *session: panes.get(session)) == [
        ("observed-without-spawn-fact", "team up --session old")
    ]


def test_the_source_matrix_names_every_collector_and_a_test_that_exists(place, monkeypatch):
    used, collect = {}, Scan.collect

    def spy(scan, kind, identity, collector, *arguments):
        used[kind] = f"{collector.__module__}.{collector.__name__}"
        return collect(scan, kind, identity, collector, *arguments)

    monkeypatch.setattr(Scan, "collect", spy)
    audit(place, lambda *_: None)
    page = (TESTS.parent / "docs/contributing/audit-sources.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| `(\S+)` \| .+ \| `(team\.\S+)` \| `(\S+)::(\w+)\[?([\w-]*)", page)
    assert {kind: collector for kind, collector, *_ in rows} == used
    for *_, file, test, case in rows:
        assert f"def {test}(" in (TESTS / file).read_text(encoding="utf-8")
        assert not case or (CASES / f"{case}.json").exists()


def test_the_audit_imports_no_writer_of_its_evidence():
    listing = "import sys, team.commands.audit; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    writers = ("store.ledger", "store.database", "lifecycle", "worktrees", "delegation", "seats")
    assert "team.evidence.chain" in modules
    assert not {f"team.{writer}" for writer in writers}.intersection(modules)
