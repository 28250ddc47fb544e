import pytest

from team.agents import profiles
from team.doctor.models import launch_finding, mismatch
from tests.support.sandbox import practice_seat
from tests.support.teams import team_of

OPUS = {"cli": "claude-code", "model": "Claude Opus", "version": "5.5"}
CODEX = {"cli": "codex", "model": "GPT Codex", "version": "5"}
SONNET = "the launch starts Claude Sonnet, the file says Claude Opus 5.5"


@pytest.mark.parametrize(
    ("declared", "launch", "said"),
    [
        (CODEX, "codex --model gpt-5-codex", None),
        (CODEX, "wrapper -m gpt-5-codex", None),
        (CODEX, "codex -m o9", "the launch starts o9, which this version does not know"),
        (CODEX, "codex", "no model flag"),
        (OPUS, "claude --model opus", None),
        (OPUS, "claude --model sonnet", SONNET),
        (OPUS, "claude --model='sonnet[1m]'", SONNET),
        (OPUS, "claude --model us.anthropic.claude-sonnet-5-v1:0", SONNET),
    ],
)
def test_a_model_flag_is_compared_with_the_file(declared, launch, said):
    seat = team_of(practice_seat("a", **declared, launch=launch)).seats["a"]
    profile = profiles.load(seat.cli)
    finding = launch_finding(seat, profile)
    assert said in finding.text if said else finding is None
    assert mismatch(seat, profile) == (said if said == SONNET else None)
