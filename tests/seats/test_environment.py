"""A seat reaches the account that its line would by hand, or what it lacks is named."""

import json
import os

import pytest

from team.agents import profiles
from team.host.connect import this_machine
from team.seats import environment
from tests.support.sandbox import practice_seat
from tests.support.teams import team_of

GATEWAY = {"ANTHROPIC_BASE_URL": "https://gateway.example", "ANTHROPIC_AUTH_TOKEN": "t"}
AWS = {"AWS_ACCESS_KEY_ID": "i", "AWS_SECRET_ACCESS_KEY": "s"}
OWN_PROVIDER = 'model_provider = "own"\n[model_providers.own]\nenv_key = "OWN_KEY"\n'
QWEN_MODELS = {"modelProviders": {"openai": [{"id": "x", "envKey": "K"}]}}
VERTEX = '// mine\n{"security": {"auth": {"selectedType": "vertex-ai"}}}'


@pytest.fixture
def launch(scratch_home, monkeypatch):
    """What a seat is given and what it lacks, from a shell that has `variables`."""

    def launch(cli, line, variables, named=(), held=()):
        monkeypatch.setattr(os, "environ", {"HOME": str(scratch_home), "PATH": "/bin"} | variables)
        team = team_of(practice_seat("a", cli=cli, launch=line, env=list(named)))
        values = environment.owner_values(team, dict(held))
        given = environment.for_seat(team.seats["a"], values)
        return given, environment.lacking(
            this_machine(), profiles.load(cli), line, scratch_home, given, values
        )

    return launch


@pytest.mark.parametrize(
    ("cli", "name", "value"),
    [
        ("claude-code", "CLAUDE_CODE_USE_BEDROCK", "1"),
        ("claude-code", "CLAUDE_CODE_SKIP_VERTEX_AUTH", "1"),
        ("claude-code", "ANTHROPIC_BASE_URL", "https://gateway.example:8443/v1?team=a"),
        ("claude-code", "CLAUDE_CODE_MAX_OUTPUT_TOKENS", "8000"),
        ("claude-code", "DISABLE_TELEMETRY", "1"),
        ("claude-code", "CODEX_HOME", "/night"),
        ("codex", "AWS_PROFILE", "work"),
        ("gemini", "GOOGLE_GENAI_USE_VERTEXAI", "true"),
        ("opencode", "OPENCODE_CONFIG", "/own.json"),
        ("opencode", "OPENCODE_CONFIG_CONTENT", '{"apiKey": "{env:UNSET}"}'),
        ("practice", "GIT_SSH_COMMAND", "ssh -i ~/.ssh/key -o StrictHostKeyChecking=no"),
        ("claude-code", "NO_PROXY", "localhost,valkey:6379"),
        ("practice", "MISE_DATA_DIR", "/mise"),
        ("practice", "https_proxy", "http://proxy.example:3128"),
    ],
)
def test_what_only_routes_or_configures_passes(launch, cli, name, value):
    given, lacking = launch(cli, "x", {name: value})
    assert (given[name], lacking) == (value, [])


@pytest.mark.parametrize(
    ("cli", "name", "value"),
    [
        ("claude-code", "ANTHROPIC_ADMIN_KEY", "k"),
        ("claude-code", "OTEL_EXPORTER_OTLP_HEADERS", "a=b"),
        ("claude-code", "AWS_SECRET_ACCESS_KEY", "s"),
        ("claude-code", "CLAUDE_CODE_SESSION_ID", "the caller's"),
        ("codex", "OPENAI_API_KEY", "k"),
        ("codex", "ANTHROPIC_BASE_URL", "https://gateway.example"),
        ("practice", "MISE_GITHUB_TOKEN", "t"),
        ("practice", "GOPROXY", "https://me:pw@proxy.example"),
    ],
)
def test_what_a_seat_does_not_need_stays_behind(launch, cli, name, value):
    given, lacking = launch(cli, "x", {name: value})
    assert name not in given and lacking == []


@pytest.mark.parametrize(
    ("line", "variables", "files", "lacks"),
    [
        ("claude", GATEWAY, {}, ["ANTHROPIC_AUTH_TOKEN"]),
        ("env -u ANTHROPIC_AUTH_TOKEN claude", GATEWAY, {}, []),
        ("ANTHROPIC_AUTH_TOKEN=$(pass ai) claude", GATEWAY, {}, []),
        ("claude", GATEWAY, {".claude/settings.json": {"env": GATEWAY}}, []),
        (
            'ANTHROPIC_AUTH_TOKEN="$WORK" claude --add-dir $PWD',
            {"WORK": "t", "PWD": "/"},
            {},
            ["WORK"],
        ),
        ("claude --name '$WORK'", {"WORK": "t"}, {}, []),
        ("claude", {"ANTHROPIC_API_KEY": ""}, {}, []),
        ("claude", {"ANTHROPIC_CUSTOM_HEADERS": "X-Auth: t"}, {}, None),
        ("claude", {"ANTHROPIC_BASE_URL": "https://me:pw@gateway.example"}, {}, None),
        ("claude", {"ANTHROPIC_BASE_URL": "https://gateway.example/?api_key=k"}, {}, None),
        ("claude", {"HTTPS_PROXY": "me:pw@proxy.example:3128"}, {}, None),
        ("CLAUDE_CODE_USE_BEDROCK=1 claude", AWS | {"ANTHROPIC_API_KEY": "k"}, {}, list(AWS)),
        ("CLAUDE_CODE_USE_BEDROCK=0 claude", AWS, {}, []),
        ("claude", AWS, {".claude/settings.json": {"env": {"CLAUDE_CODE_USE_BEDROCK": 1}}}, None),
        ("CLAUDE_CODE_USE_VERTEX=1 claude", {"GOOGLE_APPLICATION_CREDENTIALS": "/k"}, {}, None),
        ("codex", {"OWN_KEY": "k"}, {".codex/config.toml": OWN_PROVIDER}, None),
        ("codex -p night", {"OWN_KEY": "k"}, {".codex/night.config.toml": OWN_PROVIDER}, None),
        ("codex", {"OWN_KEY": "k"}, {".codex/night.config.toml": OWN_PROVIDER}, []),
        ('CODEX_HOME="$HOME/a b" codex', {"OWN_KEY": "k"}, {"a b/config.toml": OWN_PROVIDER}, None),
        ("codex -c model_provider=x -c model_providers.x.env_key=K", {"K": "k"}, {}, None),
        ("codex", {"OWN_KEY": "k"}, {".codex/config.toml": "model_providers = 3"}, []),
        ("gemini", {"GEMINI_API_KEY": "k"}, {}, None),
        ("gemini", {"GEMINI_API_KEY": "k"}, {".gemini/settings.json": VERTEX}, []),
        ("gemini", {"GOOGLE_API_KEY": "k"}, {".gemini/settings.json": VERTEX}, None),
        ("opencode -m groq/x", {"GROQ_API_KEY": "k", "OPENAI_API_KEY": "k"}, {}, ["GROQ_API_KEY"]),
        ("opencode", {"K": "k"}, {"opencode.json": {"options": {"apiKey": "{env:K}"}}}, None),
        ("opencode", {"OPENCODE_CONFIG_CONTENT": '{"apiKey": "k"}'}, {}, None),
        ("pi --model groq/x", {"GROQ_API_KEY": "k", "OPENAI_API_KEY": "k"}, {}, ["GROQ_API_KEY"]),
        ("pi --agent-dir p", {"OPENAI_API_KEY": "k"}, {"p/auth.json": {"openai": {}}}, []),
        ("pi --agent-dir p", {"K": "k"}, {"p/models.json": {"providers": {"x": ["$K"]}}}, None),
        ("qwen --auth-type openai", {"OPENAI_API_KEY": "k"}, {}, None),
        ("qwen --auth-type gemini", {"OPENAI_API_KEY": "k"}, {}, []),
        ("qwen --auth-type openai -m x", {"K": "k"}, {".qwen/settings.json": QWEN_MODELS}, None),
        ("copilot", {"GH_TOKEN": "k"}, {}, None),
        ("COPILOT_PROVIDER_BASE_URL=x copilot", {"GH_TOKEN": "k"}, {}, []),
        ("COPILOT_PROVIDER_BASE_URL=x copilot", {"COPILOT_PROVIDER_API_KEY": "k"}, {}, None),
        ("cursor-agent", {"CURSOR_API_KEY": "k"}, {}, None),
    ],
)
def test_a_secret_that_would_be_used_by_hand(launch, scratch_home, line, variables, files, lacks):
    """`lacks` is None where it is all of `variables`."""
    for name, content in files.items():
        (scratch_home / name).parent.mkdir(exist_ok=True)
        (scratch_home / name).write_text(content if type(content) is str else json.dumps(content))
    cli = next(cli for cli in profiles.names() if profiles.load(cli).binary in line.split())
    lacks = list(variables) if lacks is None else lacks
    given, lacking = launch(cli, line, variables)
    assert lacking == lacks and not given.keys() & lacks
    given, lacking = launch(cli, line, variables, named=lacks)
    assert lacking == [] and all(given[name] == variables[name] for name in lacks)


@pytest.mark.parametrize(
    ("now", "gets"),
    [
        ({}, GATEWAY),
        ({"ANTHROPIC_BASE_URL": "https://other.example"}, GATEWAY),
        ({"ANTHROPIC_AUTH_TOKEN": "new"}, {"ANTHROPIC_AUTH_TOKEN": "new"}),
    ],
)
def test_a_key_and_its_route_come_from_one_shell(launch, now, gets):
    given, _ = launch("claude-code", "claude", now, ["ANTHROPIC_AUTH_TOKEN"], held=GATEWAY)
    assert {name: given[name] for name in GATEWAY.keys() & given} == gets


def test_a_route_that_the_owner_has_unset_is_gone(launch):
    given, _ = launch("claude-code", "claude", {}, held={"CLAUDE_CODE_USE_BEDROCK": "1"})
    assert "CLAUDE_CODE_USE_BEDROCK" not in given


def test_what_leads_into_the_owners_checkout_stays_out_of_a_worktree(launch):
    shell = {"VIRTUAL_ENV": "/code/.venv", "KUBECONFIG": "/kube", "PIP_INDEX_URL": "https://own"}
    given, _ = launch("practice", "x", shell)
    assert shell.items() <= given.items()
    seat = team_of(practice_seat("a")).seats["a"]
    assert shell.keys() - environment.for_seat(seat, given, has_task=True).keys() == {"VIRTUAL_ENV"}
    assert "VIRTUAL_ENV" not in environment.for_seat(seat._replace(mode="worktree"), given)
