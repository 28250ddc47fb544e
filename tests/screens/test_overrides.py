import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from team.agents import profiles
from team.approvals import overrides
from team.roster.load import InvalidFile
from team.screens import classify
from team.screens.additions import DialogRule
from team.screens.quota import Quota
from tests.screens.captures import RULE, SAMPLES, drawn

SYNC = drawn("Earlier", RULE, "Sync your settings?", "", "1. Yes", "2. No", "", "space toggles")
DAILY = {"account": "openai", "window": "daily", "match": r"Context (\d+)%", "used": "{1}%"}


def parse(data):
    return overrides.parse(json.dumps(data))


def file_with(**body):
    return {"format": 1, "profiles": {"codex": body}}


def codex_with(**body):
    return profiles.load("codex", parse(file_with(**body)))


@pytest.mark.parametrize(
    ("rule", "matches"),
    [
        ({"all": [r"Sync your settings\?", r"1\. Yes"]}, True),
        ({"all": ["Sync", "Maybe"]}, False),
        ({"any": ["Maybe", "^Sync"]}, True),
        ({"any": ["SYNC"]}, False),
        ({"any": [{"match": "SYNC", "ignore_case": True}]}, True),
        ({"any": [{"match": "Sync", "except": "settings"}]}, False),
        ({"footer": "space toggles"}, True),
        ({"footer": "Sync"}, False),
        ({"any": ["toggles"], "on_footer": True}, True),
        ({"any": ["Sync"], "on_footer": True}, False),
        ({"any": ["Sync"], "without_rule": True}, False),
        ({"below_last_rule": "Sync"}, True),
        ({"below_last_rule": "Earlier"}, False),
        ({"none_after": {"anchor": "Sync", "patterns": ["Earlier"]}}, True),
        ({"none_after": {"anchor": "Sync", "patterns": ["No"]}}, False),
        ({"none_after": {"anchor": "Absent", "patterns": ["Earlier"]}}, False),
    ],
)
def test_rule_keys(rule, matches):
    verdict = classify.read(codex_with(screen={"question": [rule]}), SYNC)
    assert verdict[:2] == (
        ("question", "overrides.question[0]") if matches else ("unknown", "no-box")
    )


def test_an_override_comes_after_the_profile_s_dialogs_and_before_its_box():
    profile = codex_with(screen={"question": [{"any": ["."]}]})
    screens = ("permission--shell", "idle--fresh")
    captures = [SAMPLES[f"codex/0.177.4/{name}--120x40"].capture for name in screens]
    assert [classify.read(profile, each).reading for each in captures] == ["permission", "question"]


def test_other_clis_keep_their_profile():
    parsed = parse(file_with(quota=[DAILY]))
    assert profiles.load("gemini", parsed) == profiles.load("gemini")


def test_quota_is_added_after_the_profile_s():
    capture = SAMPLES["codex/0.177.4/idle--custom-status-line--120x40"].capture
    assert classify.quota(codex_with(quota=[DAILY]), capture)[2:] == [Quota("openai", "daily", 5)]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "must be a mapping"),
        ({"profiles": {}}, "format is required"),
        ({"format": 2}, "format: must be 1"),
        (
            {"format": 1, "profiles": {"codx": {}}},
            'profiles.codx: unknown key; did you mean "codex"',
        ),
        (file_with(), "profiles.codex: needs screen, quota or both"),
        (file_with(screen={"idle": []}), "profiles.codex.screen.idle: unknown key"),
        (file_with(screen={"trust": [{}]}), "trust[0]: names nothing to look for"),
        (file_with(screen={"trust": [{"any": ["("]}]}), "any[0]: is not a regular expression"),
        (file_with(screen={"trust": [{"any": "x"}]}), "any: must be a list"),
        (file_with(quota=[DAILY | {"left": "{1}"}]), "needs either left or used"),
        (file_with(quota=[DAILY | {"used": "{2}"}]), "used: match has no group 2"),
        (file_with(quota=[DAILY | {"window": "yearly"}]), "window: must be one of"),
    ],
)
def test_a_fault_is_named_with_its_place(data, message):
    with pytest.raises(InvalidFile) as refusal:
        parse(data)
    assert message in refusal.value.message


KEYS = st.sampled_from([*DialogRule._fields, "match", "except", "anchor", "patterns"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("ab(?*[)i", max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
)


@given(st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_rule_is_refused_or_usable(rule):
    try:
        profile = codex_with(screen={"trust": [rule]})
    except InvalidFile as error:
        assert "profiles.codex.screen.trust[0]" in error.message
    else:
        assert classify.read(profile, SYNC).reading in ("trust", "unknown")
