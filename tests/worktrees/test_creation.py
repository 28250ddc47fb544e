import os
import stat

import pytest

from team.errors import Refused
from team.host.processes import working_in
from tests.support.sandbox import wait_for


def refusal(repo, task, **options):
    with pytest.raises(Refused) as caught:
        repo.new(task, **options)
    assert repo.call("new", task, dry_run=True, **options).refusal.message == caught.value.message
    return caught.value.reason


def test_names_and_seats_are_checked(repo):
    for task in ("../up", "a b", ".hidden", "", "x\n", "é", "x" * 300):
        assert refusal(repo, task) == "task"
    assert refusal(repo, "a", kind="x/y") == "kind"
    assert refusal(repo, "a", kind="fix") == "kind-nowhere"
    assert refusal(repo, "a", seat="nobody") == "seat"
    for task in ("a..b", "a.lock", "HEAD"):
        assert refusal(repo, task) == "branch-name"
    assert repo.records == {}


@pytest.mark.parametrize(
    ("workspace", "sections", "reason"),
    [
        ({"mode": "shared"}, {}, "shared"),
        ({"branch": "{kind}/{task}"}, {}, "kind-required"),
        ({"branch": "{who}/{task}"}, {}, "placeholder"),
        ({"base": "trunk"}, {}, "base"),
        ({}, {"identity": {"forbidden_public": [r"(?<id>TIDE-\d+)"]}}, "forbidden"),
    ],
)
def test_the_file_can_forbid_it(repo, workspace, sections, reason):
    repo.declare(workspace, **sections)
    assert refusal(repo, "TIDE-7") == reason


def test_nothing_that_exists_is_taken_over(repo):
    repo.declare({"limit": 2})
    repo.git("branch", "local")
    repo.git("push", "-q", "origin", "main:pushed")
    repo.folder("there").mkdir(parents=True)
    repo.folder("link").symlink_to(repo.box.base)
    repo.new("first")
    repo.git("worktree", "add", "-q", "--detach", repo.folder("away"))
    repo.folder("away").rename(repo.box.base / "unmounted")
    tasks = ("local", "pushed", "there", "away", "link", "first")
    reasons = ["branch", "published", "exists", "exists", "symlink", "recorded"]
    assert [refusal(repo, task) for task in tasks] == reasons
    repo.new("second", session="other")
    assert refusal(repo, "third") == "limit"


def test_a_link_above_the_folder_can_not_lead_outside_trust(repo):
    repo.folder("a").parent.parent.mkdir()
    repo.folder("a").parent.symlink_to(repo.box.base)
    assert refusal(repo, "a") == "symlink"


def test_the_branch_of_a_removed_worktree_is_not_reused(repo):
    repo.new("a")
    repo.call("remove", "a")
    assert refusal(repo, "a") == "branch"


def test_it_starts_from_the_fetched_upstream_and_sees_the_remotes_branches(repo):
    ahead = repo.commit(repo.root, "ahead")
    repo.git("push", "-q", repo.origin, "main", "main:theirs")
    repo.git("reset", "-q", "--hard", "HEAD^")
    assert repo.git("rev-parse", "HEAD", cwd=repo.new("a")).strip() == ahead
    with pytest.raises(Refused, match="theirs already exists on the remote origin"):
        repo.new("theirs")


def test_a_failed_fetch_makes_nothing(repo):
    repo.origin.rename(repo.origin.with_name("away"))
    with pytest.raises(Refused, match="fetching origin/main failed"):
        repo.new("a")
    assert not repo.folder("a").exists()
    assert repo.git("branch", "--list", "a") == ""


def test_a_failed_checkout_is_undone_so_a_retry_works(lone_repo):
    hook = lone_repo.root / ".git/hooks/post-checkout"
    lone_repo.write(hook, "#!/bin/sh\necho 'error: not today' >&2; exit 1\n")
    hook.chmod(0o755)
    with pytest.raises(Refused, match="not today"):
        lone_repo.new("a")
    assert not lone_repo.folder("a").exists()
    hook.unlink()
    assert (lone_repo.new("a") / "README.md").exists()


def test_only_ignored_files_are_copied_and_before_the_setup(repo):
    repo.write(repo.root / ".env", "KEY=1\n")
    (repo.root / ".env").chmod(0o600)
    repo.write(repo.root / "build/certs/dev.pem", "pem\n")
    repo.write(repo.root / "notes.txt", "untracked\n")
    copies = [".env", "./build/certs", "notes.txt", "absent"]
    repo.declare({"copy": copies, "setup": ["test -f .env"]})
    folder = repo.new("a")
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
    assert (folder / "build/certs/dev.pem").read_text() == "pem\n"
    assert sorted(os.listdir(folder)) == [".env", ".git", ".gitignore", "README.md", "build"]


def test_a_setup_is_ended_with_its_children_at_the_time_limit(repo):
    repo.declare({"setup": ["sleep 600 & wait", "touch late"], "setup_timeout": "1s"})
    with pytest.raises(Refused, match=r"command 1 of 2 \(timed out after 1s\)"):
        repo.new("a")
    wait_for(lambda: not working_in(repo.folder("a")))
    assert repo.records["a"]["setup"] == "failed"
    assert repo.call("remove", "a").existed
