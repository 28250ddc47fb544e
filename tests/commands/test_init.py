import re
from pathlib import Path

import pytest

from team.agents import profiles
from team.roster.load import parse
from team.roster.skeleton import InstalledCli, skeleton
from tests.support.teams import place

PRIVATE = ("team.yaml", "team.state.json", "team.log*", "team.lock", "seat-locks")
PRIVATE += ("*.team-draft",)


@pytest.fixture
def box(box):
    """Whatever CLIs this machine has stay out of sight."""
    box.env["PATH"] = str(box.bin)
    return box


def test_the_first_file_is_approved_unedited_and_stays_out_of_git(box):
    exclude = box.root / ".git/info/exclude"
    exclude.write_text("*.tmp")
    result = box.team("init")
    assert result.out.startswith("Wrote .agents/team.yaml: a lead and two task seats.\n")
    assert "each seat runs the practice agent" in result.out
    box.approve()
    assert box.git("status", "--porcelain") == ""
    assert exclude.read_text().split() == ["*.tmp", *(f".agents/{name}" for name in PRIVATE)]
    text = box.file.read_text()
    assert Path(re.match(r"# yaml-language-server: \$schema=file://(.+)", text)[1]).is_file()


def test_a_cli_that_is_logged_in_is_preferred(box):
    box.program("claude", "#!/bin/sh\nexit 1\n")
    assert "log in to claude-code before `team up`" in box.team("init").out
    box.file.unlink()
    box.program("gemini", "#!/bin/sh\n")
    assert "It runs claude-code" in box.team("init", env={"ANTHROPIC_API_KEY": "fake"}).out
    box.file.unlink()
    box.program("codex", "#!/bin/sh\n")
    result = box.team("init", env={"OPENAI_API_KEY": "fake"})
    assert re.findall(
        r"(?m)^  (#?) ?- .*cli: ([\w-]+)(.*OPENAI_API_KEY)?", box.file.read_text()
    ) == [
        ("", "codex", ", env: [OPENAI_API_KEY"),
        ("", "codex", ", mode: task, count: 2, env: [OPENAI_API_KEY"),
        ("#", "gemini", ""),
    ]
    assert "fake" not in result.out + box.file.read_text()
    box.file.unlink()
    assert "`opencode` is not on the PATH" in box.team("init", "--cli", "opencode").err
    assert "It runs gemini" in box.team("init", "--cli", "gemini").out


def test_codex_with_another_provider_needs_no_login(box):
    box.program("codex", "#!/bin/sh\nexit 1\n")
    assert "log in to codex" in box.team("init").out
    box.file.unlink()
    (box.home / ".codex").mkdir()
    (box.home / ".codex/config.toml").write_text('model_provider = "local"\n')
    assert "log in" not in box.team("init").out


def test_an_existing_file_is_left_and_its_excludes_repaired(box):
    box.write("mine")
    result = box.team("init")
    assert result.err.startswith("team init: .agents/team.yaml exists already") and result.code == 1
    assert (box.file.read_text(), box.git("status", "--porcelain")) == ("mine", "")


def test_refusals(box):
    def refusal(*words, **how):
        result = box.team("init", "--json", *words, **how)
        return result.json["error"]["id"], result.code

    assert refusal(terminal=False) == ("init.not-owner", 1)
    assert refusal(cwd=box.home) == ("init.not-a-repo", 2)
    assert refusal("--restore") == ("init.nothing", 1)
    assert not box.file.exists()
    box.write("mine")
    box.git("add", "-f", box.file)
    assert refusal() == ("init.tracked", 1)


def test_restore_brings_back_only_a_verified_copy(box):
    box.declare("a")
    approved = box.file.read_text()
    box.file.unlink()
    assert box.team("init", "--restore").out.startswith("Restored .agents/team.yaml")
    assert box.file.read_text() == approved
    box.file.unlink()
    (box.home / ".config/team-key/key.json").unlink()
    assert box.team("init", "--restore").err.startswith("team init: nothing was restored: ")
    assert not box.file.exists()


def test_the_first_file_gives_worktrees_with_the_ignored_env_files(box):
    (box.root / ".gitignore").write_text(".env*\n")
    box.git("add", "-A")
    box.git("commit", "-qm", "Ignore")
    for name in (".env", ".envrc"):
        (box.root / name).write_text("A=1\n")
    box.team("init")
    box.approve()
    assert box.team("worktree", "new", "fix").session == "../worktrees/beacon/fix\nexit 0\n"
    assert [each.name for each in box.home.glob("Code/worktrees/beacon/fix/.env*")] == [".env"]


def test_no_file_is_written_that_could_never_be_approved(box):
    box.git("init", "-q", cwd=box.home)
    result = box.team("init", cwd=box.home)
    assert "would cover the whole home" in result.err and result.code == 1
    assert not (box.home / ".agents").exists()


def test_a_file_in_place_of_the_folder_is_named(box):
    box.file.parent.touch()
    assert f"{box.file.parent} is not a folder" in box.team("init").err


def test_an_odd_path_under_a_linked_home_in_the_c_locale(box):
    home = box.base / "linked home"
    home.symlink_to(box.home)
    box.env |= {"HOME": str(home), "LC_ALL": "C"}
    box.root = box.root.rename(box.root.with_name("o'brien [café] a~b"))
    assert box.team("init").code == 0
    box.approve()
    assert "ok    the file is the one the owner approved" in box.team("doctor").out


@pytest.mark.parametrize(
    "folder",
    [
        *("My App #2", "café: x", ".dot", "日本", "default", "1.10", "null", "[old] {app}"),
        *("com~apple~CloudDocs/app", "sk-learn-experiments-2024"),
    ],
)
def test_any_folder_name_gives_a_valid_file(folder):
    text = skeleton(InstalledCli(profiles.load("codex")), None, [], [], Path("/schema"))
    assert parse(text, place(folder), placed=True).warnings == ()


@pytest.mark.parametrize("cli", profiles.names())
def test_every_commented_section_is_valid_once_uncommented(cli):
    accounts = (InstalledCli(profiles.load(name)) for name in (cli, "codex"))
    text = skeleton(*accounts, [], [], Path("/schema"))
    team = parse(re.sub(r"(?m)^  # ", "  ", text), place(), placed=True)
    assert [seat.cli for seat in team.seats.values()] == [cli, cli, cli, "codex"]
    assert (team.landing.check, team.landing.reviewers) == (("make test",), "reviewer")
    assert team.warnings == ()
