import pytest

from tests.support.audits import assert_clean, follow_advice


@pytest.fixture
def leaky(box):
    box.declare("ann")
    for name in ("one", "two"):
        (box.root / ".saga-worktrees/ship" / name).mkdir(parents=True)
    return box


def test_each_settlement_covers_one_finding_and_keeps_its_reason(leaky):
    result = leaky.team("settle", "ship/one", "--why", "kept for the demo")
    assert result.session == "settled stale-worktree ship/one\nexit 0\n"
    (left,) = leaky.team("audit", "--json").json["findings"]
    settled = leaky.team("settle", left["finding_id"], "--why", "x", "--json").json
    assert (settled["subject_id"], settled["remedy"]) == ("ship/two", "accepted")
    assert_clean(leaky)
    (segment,) = leaky.home.glob(".local/state/team/*/ledger/*")
    assert '"why":"kept for the demo"' in segment.read_text()


def test_settlements_outlast_a_new_chain_which_must_come_first(leaky):
    leaky.team("settle", "ship/one", "--why", "x")
    (segment,) = leaky.home.glob(".local/state/team/*/ledger/*")
    segment.write_text("")
    assert "the ledger is broken" in leaky.team("settle", "ship/two", "--why", "x").err
    result = leaky.team("settle", "team-store:ledger/00000001.jsonl", "--why", "x")
    assert result.out.endswith("; a new chain has begun\n")
    assert [f["subject_id"] for f in leaky.team("audit", "--json").json["findings"]] == ["ship/two"]


def test_the_ledger_is_not_read_for_a_finding_that_it_has_no_part_in(leaky):
    leaky.team("settle", "ship/one", "--why", "x")
    (segment,) = leaky.home.glob(".local/state/team/*/ledger/*")
    segment.write_text(segment.read_text().replace('"why":"x"', '"why":"y"'))
    assert leaky.team("settle", "ship/two", "--why", "x").code == 0
    assert follow_advice(leaky) == [("chain-broken", "settle")]


@pytest.mark.parametrize(
    ("words", "how", "code", "message"),
    [
        (["ship/one"], {}, 2, "--why <text> is required"),
        (["ship/one", "--why", " "], {}, 2, "--why needs a reason"),
        (["abcdef", "--why", "x"], {}, 1, 'no finding has the id or subject "abcdef"'),
        (["ship/one", "--kill", "--why", "x"], {}, 1, "ship/one has no process to end"),
        (["ship/one", "--why", "x"], {"terminal": False}, 1, "only the owner settles"),
    ],
)
def test_refusals_write_nothing(leaky, words, how, code, message):
    result = leaky.team("settle", *words, **how)
    assert (result.code, message in result.err) == (code, True), result.session
    assert not list(leaky.home.glob(".local/state/team/*/ledger"))


def test_a_mistyped_id_or_subject_gets_a_hint(leaky):
    short = leaky.team("audit", "--json").json["findings"][0]["finding_id"][:12]
    for typed, meant in ((f"{short[:-1]}z", short), ("ship/onne", "ship/one")):
        assert f'did you mean "{meant}"?' in leaky.team("settle", typed, "--why", "x").err
