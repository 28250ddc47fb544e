import pytest

from team.errors import Unreadable
from team.roster.find import find


def found_from(folder, monkeypatch, file=None):
    folder.mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(folder)
    return find(file)


def test_subfolders_and_worktrees_share_the_main_checkouts_file(box, monkeypatch):
    box.git("worktree", "add", "-q", box.home / "task")
    for folder in (box.root / "src", box.home / "task"):
        assert found_from(folder, monkeypatch) == (box.root, box.file)


def test_a_submodule_is_a_project_of_its_own(box, monkeypatch):
    box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", box.root, "part")
    assert found_from(box.root / "part", monkeypatch).root == box.root / "part"


def test_a_named_file(box, monkeypatch):
    assert found_from(box.root, monkeypatch, ".agents/team.yaml") == (box.root, box.file)
    assert found_from(box.root, monkeypatch, ".github/team.yaml").root == box.root / ".github"


def test_outside_git_only_the_folder_itself_counts_and_no_link(box, monkeypatch):
    (box.base / ".agents").mkdir()
    (box.base / ".agents/team.yaml").touch()
    assert found_from(box.base, monkeypatch).root == box.base
    with pytest.raises(Unreadable, match="not inside a git repository"):
        found_from(box.home, monkeypatch)
    (box.home / ".agents").symlink_to(box.base / ".agents")
    with pytest.raises(Unreadable, match="symbolic link"):
        find(None)


def test_a_seat_finds_the_file_that_launched_it(box, monkeypatch):
    box.write("")
    own = box.file.with_name("other.yaml")
    monkeypatch.setenv("TEAM_FILE", str(own))
    for folder in (box.root, box.home / "removed"):
        assert found_from(folder, monkeypatch).file == own
    (box.home / "removed").rmdir()
    assert find(None).file == own
