from pathlib import Path

import pytest

from team.doctor import lobby
from team.errors import Refused
from team.host.connect import this_machine
from team.store import paths


def prepared():
    lobby.prepare(this_machine())
    return paths.lobby()


def link_in_place_of(folder):
    folder.symlink_to(folder.rename(folder.with_name("moved")))


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (lambda folder: folder.chmod(0o755), "its mode is 0755"),
        (lambda folder: (folder / "AGENTS.md").touch(), "move AGENTS.md out"),
        (lambda folder: (folder / ".claude").symlink_to("/"), "move .claude out"),
        (lambda folder: (folder / ".claude/agents").mkdir(parents=True), "move .claude/agents out"),
        (lambda folder: (folder / ".codex/rules").mkdir(parents=True), "move .codex out"),
        (lambda folder: (folder / ".git/refs").mkdir(parents=True), "inside the git repository"),
        (link_in_place_of, "lobby is a symbolic link"),
        (lambda folder: link_in_place_of(folder.parent), "~/.config/team is a symbolic link"),
        (lambda folder: (folder.rmdir(), folder.touch()), "is not a folder"),
        (
            lambda folder: (folder.parents[2] / ".git/refs").mkdir(parents=True),
            "inside the git repository at ~,",
        ),
    ],
)
def test_a_lobby_that_is_not_safe(damage, problem):
    damage(prepared())
    with pytest.raises(Refused, match=problem):
        prepared()
    assert [finding.blocks for finding in lobby.findings(this_machine())] == [True]


def test_what_a_cli_keeps_there_is_named_and_passes():
    kept = prepared() / ".claude"
    kept.mkdir()
    for name in ("scheduled_tasks.lock", "settings.local.json"):
        (kept / name).touch()
    fine, named = lobby.findings(this_machine())
    assert (fine.level, named.level) == ("ok", "note") and "settings.local.json" in named.text


def test_the_mount_points_of_a_running_sandbox_pass():
    for name in (".git", ".codex", ".aws", ".agents"):
        (prepared() / name).mkdir()
    assert [finding.level for finding in lobby.findings(this_machine())] == ["ok"]


def test_the_empty_git_folder_of_a_sandbox_above_the_lobby_is_no_repository():
    prepared()
    (Path.home() / ".git").mkdir()
    prepared()
    assert not any(finding.blocks for finding in lobby.findings(this_machine()))
