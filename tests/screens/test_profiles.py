import re
import sys
from types import SimpleNamespace

import pytest

from team.agents import profiles, shipped
from team.errors import Unreadable
from team.screens import classify
from team.screens.reading import Model, Reading
from tests.screens.captures import SAMPLES


@pytest.mark.parametrize("cli", profiles.names())
def test_every_rule_compiles_and_frees_nothing(cli):
    profile = profiles.load(cli)
    for rule in (*profile.with_box, *profile.without_box):
        assert rule.patterns and rule.reading != Reading.IDLE, rule.name
        for _, source in rule.patterns:
            re.compile(source)


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ({"setle": 1}, 'odd has the unknown key "setle"'),
        ({"launch": {"resmue": {}}}, 'odd.launch has the unknown key "resmue".*resume'),
        ({"launch": {"resume": {"argumnets": []}}}, 'odd.launch.resume has .* "argumnets"'),
        ({"integration": {"tools": {"variable": {}}}}, 'odd.integration.tools has .* "variable"'),
        ({"with_box": {"busy": {"reads": "working", "blow": "x"}}}, 'with_box.busy has .* "blow"'),
        ({"without_box": {"busy": {"reads": "menu", "below": "x"}}}, 'busy has .* "below"'),
        ({"with_box": {"busy": {"reads": "wroking", "below": "x"}}}, "busy needs `reads`"),
        ({"box": {"frame": "x", "chips": "y"}}, 'odd.box has the unknown key "chips"'),
        ({"quota": [{"acount": "x"}]}, 'odd.quota has the unknown key "acount"'),
        ({}, "odd lacks the key binary"),
    ],
)
def test_a_misspelt_key_is_refused_by_name(data, complaint):
    with pytest.raises(Unreadable, match=complaint):
        profiles.build("odd", data)


def test_process_names_are_those_of_every_profile():
    loaded = map(profiles.load, profiles.names())
    assert shipped.process_names() == {name for profile in loaded for name in profile.processes}


def test_an_unknown_cli_is_refused_with_the_known_ones():
    with pytest.raises(Unreadable, match="claude-code, codex"):
        profiles.load("../profiles")


@pytest.mark.parametrize(
    ("cli", "line", "model"),
    [
        ("claude-code", "claude --model claude-opus-5-5", "Claude Opus 5.5"),
        ("claude-code", "claude --model='claude-haiku-5-20261001'", "Claude Haiku 5"),
        (
            "claude-code",
            "claude --model claude-opus-5 --model claude-fable-5-2",
            "Claude Fable 5.2",
        ),
        ("claude-code", "claude --model claude-opus-5 --model opus", None),
        ("claude-code", "claude --fallback-model claude-opus-5", None),
        ("claude-code", "claude --append-system-prompt 'use --model claude-opus-5 '", None),
        ("claude-code", "claude -m claude-opus-5", None),
        ("claude-code", "claude --model", None),
        ("claude-code", "claude --model 'unclosed", None),
        ("codex", "codex -m gpt-6.3-astra", "GPT Astra 6.3"),
        ("gemini", "gemini -m gemini-3.5-flash-lite", "Gemini Flash Lite 3.5"),
        ("cursor", "cursor-agent --model cursor-grok-4.7-xhigh-fast", "Grok 4.7"),
        ("antigravity", "agy --model gemini-4-argon-high", "Gemini Argon 4"),
        ("grok", "grok --model grok-4.7-build-fast", "Grok Fast 4.7"),
        ("opencode", "opencode", None),
    ],
)
def test_the_model_of_a_launch_line(cli, line, model):
    named = profiles.load(cli).models.of_launch(line)
    assert (named and str(named)) == model


def test_which_models_a_screen_can_name():
    assert profiles.load("codex").models.can_name(Model("GPT Sol", "6.2"))
    assert not profiles.load("codex").models.can_name(Model("GPT Sol", "next"))
    assert not profiles.load("codex").models.can_name(Model("Claude Opus", "5"))


@pytest.mark.parametrize("name", ["../classify", "os", "team.errors"])
def test_a_hatch_must_lie_beside_the_profiles(name):
    with pytest.raises(Unreadable, match="hatch"):
        profiles.build("odd", {"hatch": name})


@pytest.mark.parametrize(
    ("state", "doubt", "reading"),
    [
        ("idle--fresh", lambda screen: None, "idle"),
        ("idle--fresh", lambda screen: Reading.QUESTION, "question"),
        ("idle--fresh", lambda screen: Reading.EXITED, "unknown"),
        ("idle--fresh", lambda screen: ["nonsense"], "unknown"),
        ("idle--fresh", lambda screen: 1 / 0, "unknown"),
        ("working--spinner", lambda screen: Reading.IDLE, "working"),
        ("permission--shell", lambda screen: Reading.TRUST, "permission"),
    ],
)
def test_a_hatch_can_only_add_caution(monkeypatch, state, doubt, reading):
    monkeypatch.setitem(sys.modules, "team.agents.odd.hatch", SimpleNamespace(doubt=doubt))
    sample = SAMPLES[f"codex/0.177.4/{state}--120x40"]
    assert classify.read(sample.profile._replace(hatch="odd"), sample.capture).reading == reading


def test_the_lists_that_are_read_without_a_profile_agree_with_the_profiles():
    loaded = [profiles.load(cli) for cli in profiles.names()]
    assert shipped.process_names() == {name for each in loaded for name in each.processes}
    assert profiles.config_variables() == tuple(
        each.config_folder[0] for each in loaded if each.config_folder
    )
