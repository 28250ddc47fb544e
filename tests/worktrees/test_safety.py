import os
import shutil
import subprocess
from types import SimpleNamespace

import psutil
import pytest

from team.errors import Refused
from team.store import state
from team.worktrees import contents, records, rescue


def refusal(repo, task="a"):
    """A dry run and a real one give the same refusal, and leave the worktree."""
    previewed = repo.call("remove", task, dry_run=True).refusal
    with pytest.raises(Refused) as caught:
        repo.call("remove", task)
    assert (previewed.reason, previewed.message) == (caught.value.reason, caught.value.message)
    assert task in repo.records
    return caught.value


def is_reachable(repo, commit):
    return commit in repo.git("rev-list", "--all").split()


def test_a_detached_commit_beside_an_ignored_file(repo):
    folder = repo.new("a")
    repo.git("switch", "-q", "--detach", cwd=folder)
    repo.commit(folder, "work")
    repo.write(folder / ".env", "KEY=1\n")
    assert refusal(repo).reason == "unpublished"
    assert (folder / ".env").exists()


def test_the_recorded_branch_counts_when_head_has_left_it(repo):
    folder = repo.new("a")
    repo.commit(folder, "work")
    repo.git("switch", "-q", "--detach", "main", cwd=folder)
    assert "Write work" in refusal(repo).message


def test_changes_count_whatever_git_was_told_to_overlook(repo):
    folder = repo.new("a")
    repo.git("config", "status.showUntrackedFiles", "no")
    repo.git("update-index", "--assume-unchanged", "README.md", cwd=folder)
    repo.git("update-index", "--skip-worktree", ".gitignore", cwd=folder)
    assert repo.call("remove", "a", dry_run=True).refusal is None
    for name in ("README.md", ".gitignore", "new é"):
        repo.write(folder / name, "mine\n")
    assert sorted(refusal(repo).message.split("\n  ")[1:]) == [".gitignore", "README.md", "new é"]


def test_lists_stop_at_twenty(repo):
    folder = repo.new("a")
    for number in range(25):
        repo.write(folder / f"file-{number:02}", "x")
    assert refusal(repo).message.endswith("\n  file-19\n  and 5 more")


def test_a_paused_rebase_and_a_lock(repo):
    folder = repo.new("a")
    repo.git("-c", "sequence.editor=echo break >", "rebase", "-q", "-i", "HEAD^", cwd=folder)
    assert refusal(repo).message == 'a rebase is in progress in "a"'
    repo.git("rebase", "--abort", cwd=folder)
    repo.git("worktree", "lock", "--reason", "on a stick", folder)
    shutil.rmtree(folder)
    assert refusal(repo).message == '"a" is locked (on a stick)'


def test_a_process_or_a_temporary_seat_in_it(repo):
    (inner := repo.new("a") / "build").mkdir()
    with subprocess.Popen(["cat"], cwd=inner, stdin=subprocess.PIPE) as process:
        assert f"cat (pid {process.pid})" in refusal(repo).message
    from_outside = ["git", "hash-object", "--stdin", "--path", repo.folder("a")]
    with subprocess.Popen(from_outside, stdin=subprocess.PIPE) as process:
        assert f"git (pid {process.pid})" in refusal(repo).message
    with state.edit(repo.project.place) as stored:
        temporary = {"like": "alice", "until": "merged:a", "task": "a"}
        state.session_of(stored, "other")["seats"]["t"] = {"stage": "ready", "temporary": temporary}
    assert refusal(repo).reason == "occupied"


def test_a_folder_that_is_no_longer_the_worktree_is_left(repo):
    shutil.rmtree(folder := repo.new("a"))
    repo.write(folder / "thesis", "mine\n")
    assert refusal(repo).reason == "foreign"
    assert (folder / "thesis").exists()


def test_without_a_remote_the_base_has_to_hold_the_commits(lone_repo):
    lone_repo.commit(lone_repo.new("a"), "work")
    assert refusal(lone_repo).reason == "unpublished"
    lone_repo.land("a")
    assert lone_repo.call("remove", "a").existed


def test_only_what_the_setup_put_in_a_tools_folder_and_nobody_changed_is_deleted(repo):
    made = "mkdir -p lib && echo made | tee lib/a lib/b c CACHEDIR.TAG && chmod 555 ."
    repo.write(repo.root / ".env", "copied\n")
    repo.declare({"setup": [f"mkdir build && cd build && {made}"], "copy": [".env"]})
    folder = repo.new("a")
    repo.write(folder / "build/lib/b", "edited\n")
    repo.write(folder / "build/lib/own/notes", "new\n")
    repo.call("remove", "a")
    expected = {".env": "copied\n", "build/lib/b": "edited\n", "build/lib/own/notes": "new\n"}
    assert repo.rescued() == expected
    assert list(folder.parent.iterdir()) == []


def test_what_is_written_by_hand_while_the_setup_runs_is_rescued(repo):
    os.mkfifo(pipe := repo.box.base / "pipe")
    repo.declare({"setup": [f"mkdir -p build/node_modules; cat {pipe} > build/node_modules/x"]})
    running = repo.box.start("worktree", "new", "a")
    with open(pipe, "w"):
        repo.write(repo.folder("a") / ".env", "KEY=1\n")
        repo.write(repo.folder("a") / "build/notes", "mine\n")
    assert running.wait().code == 0
    repo.call("remove", "a")
    assert repo.rescued() == {".env": "KEY=1\n", "build/notes": "mine\n"}


def test_what_git_status_hides_is_rescued(repo):
    repo.commit(folder := repo.new("a"), "src/deep/code")
    repo.git("push", "-q", "origin", "a")
    repo.git("init", "-q", cwd=folder / "src")
    repo.write(folder / "cache/.gitignore", "*\n")
    repo.write(folder / "cache/results", "42\n")
    assert repo.call("remove", "a").rescued == ["cache/.gitignore", "cache/results", "src/.git"]


def test_a_stash_and_a_commit_left_behind_survive(repo):
    folder = repo.new("a")
    repo.git("switch", "-q", "--detach", cwd=folder)
    left = [repo.commit(folder, "one"), repo.commit(folder, "two")]
    repo.git("switch", "-q", "a", cwd=folder)
    repo.write(folder / "README.md", "stashed\n")
    repo.git("stash", "-q", cwd=folder)
    assert repo.call("remove", "a").refs == [f"refs/team/rescued/{left[1][:12]}"]
    assert is_reachable(repo, left[0])
    assert repo.git("show", "stash:README.md") == "stashed\n"


def test_a_deleted_folder_keeps_its_detached_commit_and_other_worktrees(repo):
    folder, other = repo.new("a"), repo.new("b")
    repo.git("switch", "-q", "--detach", cwd=folder)
    commit = repo.commit(folder, "work")
    shutil.rmtree(folder)
    other.rename(other.with_name("unmounted"))
    assert repo.call("remove", "a").summary.startswith("removed the record of a; ")
    assert is_reachable(repo, commit)
    assert [path.name for path in (repo.root / ".git/worktrees").iterdir()] == ["b"]


def test_the_decision_is_made_again_before_anything_is_deleted(repo, monkeypatch):
    folder, move = repo.new("a"), rescue.move
    repo.write(folder / ".env", "KEY=1\n")
    monkeypatch.setattr(
        rescue, "move", lambda *what: (move(*what), repo.write(folder / "late", "x"))
    )
    with pytest.raises(Refused, match=r"late\nits ignored files are in"):
        repo.call("remove", "a")
    assert (folder / "late").exists()
    assert repo.rescued() == {".env": "KEY=1\n"}


def test_a_write_during_the_last_decision_is_kept(repo, monkeypatch):
    folder, strays, drafts = repo.new("a"), contents.stray_commits, iter([None, "late\n"])

    def write_meanwhile(*what):
        if text := next(drafts):
            repo.write(folder / "README.md", text)
        return strays(*what)

    monkeypatch.setattr(contents, "stray_commits", write_meanwhile)
    with pytest.raises(Refused, match="changed while it was being removed"):
        repo.call("remove", "a")
    assert repo.git("diff", "--name-only", cwd=folder) == "README.md\n"


@pytest.mark.parametrize("ledger_too", [False, True])
def test_a_worktree_that_the_state_has_lost_gets_the_same_decision(repo, ledger_too):
    folder, place = repo.new("a"), repo.project.place
    repo.commit(folder, "work")
    place.state.unlink()
    if ledger_too:
        shutil.rmtree(place.data_store())
    with pytest.raises(Refused, match="commits on no remote branch"):
        repo.call("remove", "a")
    repo.git("push", "-q", "origin", "a")
    assert repo.call("remove", "a").summary == "removed a; the branch a is kept"
    assert records.open_in_ledger(place, "a") is None


@pytest.fixture
def submodule(repo):
    repo.git("config", "--global", "protocol.file.allow", "always")
    repo.git("clone", "-q", "--bare", repo.origin, library := repo.box.base / "library.git")
    repo.git("submodule", "-q", "add", library, "vendor/lib")
    repo.commit(repo.root, "uses-lib")
    repo.git("push", "-q", "origin", "main")
    repo.git("submodule", "-q", "update", "--init", cwd=repo.new("a"))
    return repo.folder("a") / "vendor/lib"


def test_a_clean_submodule_goes_and_its_ignored_files_are_rescued(repo, submodule):
    repo.write(submodule / ".env", "KEY=1\n")
    repo.call("remove", "a")
    assert repo.rescued() == {"vendor/lib/.env": "KEY=1\n"}


def test_work_in_a_submodule_is_kept(repo, submodule):
    repo.git("config", "submodule.vendor/lib.ignore", "all")
    repo.write(submodule / "README.md", "mine\n")
    assert "vendor/lib/README.md" in refusal(repo).message
    repo.git("stash", "-q", cwd=submodule)
    assert refusal(repo).message.startswith('the submodule vendor/lib of "a" has commits on no')
    repo.git("stash", "clear", cwd=submodule)
    left = repo.commit(submodule, "work")
    repo.git("switch", "-q", "--detach", "HEAD^", cwd=submodule)
    saved = repo.call("remove", "a").rescued_to / ".git-modules/vendor/lib"
    assert repo.git("--git-dir", saved, "--work-tree=.", "show", f"{left}:work") == "work\n"


def test_a_worktree_inside_an_ignored_folder_is_left(repo):
    inner = repo.new("a") / "build/helper"
    repo.git("worktree", "add", "-q", "--detach", inner)
    repo.commit(inner, "work")
    assert refusal(repo).message == f'"a" holds other worktrees:\n  {inner}'


def test_a_checkout_of_another_repository_at_its_path_is_left(repo):
    shutil.rmtree(folder := repo.new("a"))
    repo.git("clone", "-q", repo.origin, other := repo.box.base / "other")
    repo.git("worktree", "add", "-q", "--detach", folder, cwd=other)
    repo.commit(folder, "work")
    assert refusal(repo).reason == "foreign"


def test_a_repository_that_the_setup_cloned_is_rescued_whole(repo):
    repo.declare({"setup": [f"git clone -q {repo.origin} build/lib", "touch build/CACHEDIR.TAG"]})
    repo.new("untouched")
    assert repo.call("remove", "untouched").rescued == []
    commit = repo.commit(repo.new("a") / "build/lib", "work")
    done = repo.call("remove", "a")
    assert done.rescued == ["build/lib"]
    assert commit in repo.git("rev-list", "HEAD", cwd=done.rescued_to / "build/lib")


def test_a_damaged_repository_in_an_untracked_folder_is_rescued(repo):
    repo.write(repo.new("a") / "lib/.git/objects/pack/only", "copy\n")
    repo.call("remove", "a")
    assert repo.rescued() == {"lib/.git/objects/pack/only": "copy\n"}


def test_a_folder_that_git_can_not_read_is_not_clean(repo):
    repo.write(notes := repo.new("a") / "private/notes", "mine\n")
    notes.parent.chmod(0)
    if os.access(notes, os.R_OK):
        pytest.skip("root can read every folder")
    assert refusal(repo).message.endswith("files:\n  private")
    notes.parent.chmod(0o700)


def test_what_a_filter_keeps_out_of_commits_is_rescued(repo):
    repo.git("config", "filter.strip.clean", "sed /^out/d")
    repo.write((folder := repo.new("a")) / ".gitattributes", "*.nb filter=strip\n")
    repo.write(folder / "unrun.nb", "code\n")
    repo.commit(folder, "study/run.nb", "code\nout 42\n")
    repo.git("push", "-q", "origin", "a")
    repo.call("remove", "a")
    assert repo.rescued() == {"study/run.nb": "code\nout 42\n"}


def test_a_link_in_place_of_a_file_that_git_overlooks(repo):
    folder = repo.new("a")
    repo.git("update-index", "--assume-unchanged", "README.md", cwd=folder)
    (folder / "README.md").unlink()
    (folder / "README.md").symlink_to("elsewhere")
    assert refusal(repo).reason == "dirty"


def test_a_reflog_does_not_stand_in_for_a_ref_of_the_worktree(repo):
    commit = repo.commit(folder := repo.new("a"), "work")
    repo.git("update-ref", "refs/worktree/kept", commit, cwd=folder)
    repo.git("reset", "-q", "--hard", "main", cwd=folder)
    repo.call("remove", "a")
    assert is_reachable(repo, commit)


def test_no_setting_lets_git_skip_a_changed_file(repo):
    readme = (folder := repo.new("a")) / "README.md"
    monitor = repo.box.program("monitor", "#!/bin/sh\nprintf 'nothing changed\\0'")
    repo.age(folder)
    for setting, value in (("fsmonitor", monitor), ("checkStat", "minimal"), ("ignoreCase", True)):
        repo.git("config", f"core.{setting}", value)
    repo.git("status", cwd=folder)
    repo.write(folder / "draft", readme.read_text().upper())
    (folder / "draft").replace(readme)
    repo.age(folder)
    assert refusal(repo).message.endswith("files:\n  README.md")
    if not (twin := folder / "readme.md").exists():
        repo.write(twin, "mine\n")
        assert "readme.md" in refusal(repo).message


def test_a_single_branch_clone_asks_the_remote_what_was_pushed(repo):
    repo.git("remote", "set-branches", "origin", "main")
    repo.commit(folder := repo.new("a"), "work")
    repo.git("push", "-q", "origin", "a")
    repo.commit(folder, "more")
    assert refusal(repo).message.count("Write") == 1
    repo.git("push", "-q", "origin", "a")
    assert repo.call("remove", "a").existed


@pytest.mark.parametrize("published_as", ["refs/tags/v1", "refs/pull/1/head"])
def test_a_submodule_pinned_off_its_branches_may_go(repo, submodule, published_as):
    pinned = repo.commit(library := repo.root / "vendor/lib", "fix")
    repo.git("push", "-q", "origin", f"{pinned}:{published_as}", cwd=library)
    repo.commit(repo.root, "uses-fix")
    repo.git("push", "-q", "origin", "main")
    repo.git("submodule", "-q", "update", "--init", cwd=repo.new("b"))
    assert repo.call("remove", "b").existed


def test_a_deleted_folder_keeps_what_was_staged_and_what_a_rebase_put_by(repo):
    repo.write((folder := repo.new("a")) / "README.md", "put by\n")
    pause = ("-c", "sequence.editor=echo break >")
    repo.git(*pause, "rebase", "-q", "--autostash", "-i", "HEAD^", cwd=folder)
    repo.write(folder / "src/new", "staged\n")
    repo.git("add", "src", cwd=folder)
    shutil.rmtree(folder)
    removal = repo.call("remove", "a")
    (ref,) = removal.refs
    assert repo.git("show", f"{ref}:README.md") == "put by\n"
    assert removal.rescue_lines[0].startswith("moved 1 staged path to ")
    assert repo.rescued() == {"src/new": "staged\n"}


def test_a_volume_mounted_in_it_is_not_emptied(repo, monkeypatch):
    (volume := repo.new("a") / "build/shared").mkdir(parents=True)
    mounts = [SimpleNamespace(mountpoint=str(path)) for path in (repo.box.home, volume)]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    assert refusal(repo).message.endswith(f"to change:\n  {volume}")


def test_read_only_folders_of_ones_own_are_no_obstacle(repo):
    repo.write((folder := repo.new("a")) / ".env", "KEY=1\n")
    repo.write(folder / "build/cache", "mine\n")
    for each in (folder / "build", folder):
        each.chmod(0o555)
    repo.call("remove", "a")
    assert repo.rescued() == {".env": "KEY=1\n", "build/cache": "mine\n"}
    repo.call("prune")
    assert (repo.rescued(), list(folder.parent.iterdir())) == ({}, [])


def test_a_submodule_with_a_worktree_of_its_own_is_left(repo, submodule):
    repo.git("worktree", "add", "-q", "--detach", side := repo.box.base / "side", cwd=submodule)
    refused = refusal(repo)
    assert (refused.reason, refused.message.split("\n  ")[1:]) == ("nested", [str(side)])
    repo.git(*refused.repair.replace("<folder>", str(side)).split()[1:])
    assert repo.call("remove", "a").existed


def test_no_other_repository_is_parted_from_its_worktree(repo):
    repo.git("clone", "-q", repo.origin, inner := repo.new("a") / "build/lib")
    repo.git("worktree", "add", "-q", "--detach", repo.box.base / "side", cwd=inner)
    assert refusal(repo).reason == "nested"
    repo.git("worktree", "add", "-q", "--detach", repo.new("b") / "build/lib", cwd=inner)
    assert refusal(repo, "b").reason == "nested"


def test_a_squash_whose_conflict_was_resolved_by_hand(repo):
    repo.commit(folder := repo.new("a"), "README.md", "ours\n")
    tip = repo.commit(folder, "work")
    for text in ("theirs\n", "theirs again\n"):
        repo.commit(repo.root, "README.md", text)
    repo.git("push", "-q", "origin", "main")
    assert refusal(repo).reason == "unpublished"
    with pytest.raises(subprocess.CalledProcessError):
        repo.git("merge", "-q", "--squash", "a")
    repo.commit(repo.root, "README.md", "resolved\n")
    repo.git("push", "-q", "origin", "main")
    repo.commit(folder, "work", "more\n")
    assert refusal(repo).reason == "unpublished"
    repo.git("reset", "-q", "--hard", tip, cwd=folder)
    assert repo.call("remove", "a").summary == "removed a; the branch a is kept"
    assert repo.git("rev-parse", "a").strip() == tip


def test_the_refusal_names_a_way_to_keep_commits_without_pushing_them(repo):
    tip = repo.commit(repo.new("a"), "work")
    repo.git(*refusal(repo).repair.split("`")[-2].split()[1:])
    repo.call("remove", "a")
    repo.git("branch", "-q", "-D", "a")
    assert is_reachable(repo, tip)


@pytest.mark.parametrize("top", ["build", "untracked"])
@pytest.mark.parametrize("levels", ["d/" * 1200, ("d" * 200 + "/") * 30], ids=["deep", "long"])
def test_folders_too_deep_are_refused_by_name(repo, top, levels):
    folder = repo.new("a")
    subprocess.run(["mkdir", "-p", f"{top}/{levels}"], cwd=folder, check=True)
    try:
        assert f"too deep to be saved or deleted: {top}/d" in refusal(repo).message
    finally:
        subprocess.run(["rm", "-r", top], cwd=folder, check=True)
    repo.write(folder / "build" / ("d/" * 250) / "notes", "mine\n")
    assert repo.call("remove", "a").rescued == ["build"]
    assert repo.call("prune").deleted


@pytest.mark.parametrize("closed", ["build", "build/node_modules/private"])
def test_an_ignored_folder_that_can_not_be_read_is_rescued(repo, closed):
    repo.declare({"setup": ["mkdir -p build/node_modules/private"]})
    repo.write(notes := (folder := repo.new("a")) / closed / "notes", "mine\n")
    notes.parent.chmod(0)
    if os.access(notes, os.R_OK):
        pytest.skip("root can read every folder")
    repo.call("remove", "a")
    assert not folder.exists()
    assert repo.rescued() == {f"{closed}/notes": "mine\n"}


def test_a_deleted_folder_keeps_what_a_merge_put_by(repo):
    repo.write((folder := repo.new("a")) / "README.md", "put by\n")
    repo.commit(repo.root, "other")
    repo.git("merge", "-q", "--autostash", "--no-ff", "--no-commit", "main", cwd=folder)
    shutil.rmtree(folder)
    (ref,) = repo.call("remove", "a").refs
    assert repo.git("show", f"{ref}:README.md") == "put by\n"


@pytest.mark.parametrize("move", [["mv"], ["git", "worktree", "move"]])
def test_a_moved_worktree_is_not_taken_for_gone(repo, move):
    folder = repo.new("a")
    repo.write(folder / "draft", "unsaved\n")
    subprocess.run([*move, folder, folder.with_name("new name")], check=True)
    refused = refusal(repo)
    assert refused.reason == "moved"
    subprocess.run(refused.repair.removeprefix("move it back: "), shell=True, check=True)
    assert refusal(repo).reason == "dirty"


def test_only_what_a_tool_made_and_nothing_has_touched_is_deleted(repo):
    repo.commit(repo.root, ".gitignore", ".agents/\nnode_modules\nvendor\n")
    repo.git("push", "-q")
    files = "vendor/patch node_modules/edited node_modules/same"
    linking = f"touch {repo.box.base}/stored; ln {repo.box.base}/stored node_modules/linked"
    repo.declare({"setup": [f"mkdir vendor node_modules; echo old | tee {files}; {linking}"]})
    edited = repo.new("a") / "node_modules/edited"
    before = edited.stat()
    edited.write_text("new\n")
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    os.link(repo.box.base / "stored", repo.box.base / "in another worktree")
    repo.call("remove", "a")
    assert repo.rescued() == {"vendor/patch": "old\n", "node_modules/edited": "new\n"}
