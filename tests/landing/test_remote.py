"""`push` and `pull-request`, with a bare repository for the remote and a stand-in for `gh`."""

import json
import sys

import pytest

from tests.support.tasks import Board

GH = """
import json, pathlib, sys
store = pathlib.Path(sys.argv[0]).with_name("pulls.json")
pulls = json.loads(store.read_text())
_, verb, *words = sys.argv[1:]
flags = dict(word[2:].split("=", 1) for word in words if word.startswith("--"))
if verb == "create":
    flags |= {"url": f"https://forge.example/pull/{len(pulls) + 1}", "body": sys.stdin.read()}
    pulls.append(flags | {"state": "OPEN", "mergeCommit": None, "isCrossRepository": False})
    store.write_text(json.dumps(pulls))
    print(pulls[-1]["url"])
else:
    found = [
        {field: pull[field] for field in flags["json"].split(",")}
        for pull in pulls
        if pull["url"] in words or (pull["head"], pull["state"]) == (flags.get("head"), "OPEN")
    ]
    print(json.dumps(found if verb == "list" else found[0]))
"""


class Forge(Board):
    def __init__(self, box, monkeypatch):
        super().__init__(box, monkeypatch, remote=True)
        box.program("gh", f"#!{sys.executable}\n{GH}")
        self.store = box.bin / "pulls.json"
        self.store.write_text("[]")
        self.git("clone", "-q", self.origin, box.base / "colleague")
        self.colleague = box.base / "colleague"

    @property
    def pulls(self):
        return json.loads(self.store.read_text())

    def set_pull(self, **fields):
        self.store.write_text(json.dumps([self.pulls[0] | fields]))

    def colleague_pushes(self, name, text=None):
        self.git("pull", "-q", cwd=self.colleague)
        self.commit(self.colleague, name, text)
        self.git("push", "-q", cwd=self.colleague)


@pytest.fixture
def repo(box, monkeypatch):
    return Forge(box, monkeypatch)


def test_by_default_nothing_is_pushed_and_a_later_task_has_what_landed_here(repo):
    before = repo.tip()
    repo.finish("one", {"one": "1\n"})
    repo.add("two", after=["one"])
    repo.run("accept", "one")
    repo.land()
    assert repo.git("ls-remote", "--heads", "origin") == f"{before}\trefs/heads/main\n"
    assert not repo.folder("one").exists() and (repo.start().folder / "one").exists()
    repo.run("drop", "two")
    assert not repo.folder("two").exists()


def test_a_push_is_of_the_checked_commit_on_top_of_what_the_remote_has(repo):
    repo.declare(landing={"to": "push"})
    assert "The merge queue pushes main to its remote." in repo.approval_text
    repo.queue("one")
    repo.colleague_pushes("theirs")
    repo.land()
    assert repo.checked == [repo.tip()] == [repo.tip(cwd=repo.origin)]
    assert repo.files() == {"one", "theirs"} and repo.git("status", "--porcelain") == ""
    assert repo.findings() == []


def test_a_remote_that_moves_during_the_check_is_checked_again(repo):
    race = f"cd {repo.colleague} && git push -q origin main || true"
    repo.declare(landing={"to": "push", "check": [f"git rev-parse HEAD >> {repo.check_log}", race]})
    repo.commit(repo.colleague, "theirs")
    repo.queue("one")
    repo.land()
    assert repo.files() == {"one", "theirs"} and repo.checked[1:] == [repo.tip(cwd=repo.origin)]


def test_the_queue_waits_for_a_remote_that_refuses_and_pushes_no_commit_of_the_owners(repo):
    repo.declare(landing={"to": "push"})
    repo.queue("one")
    (hook := repo.origin / "hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    assert "pre-receive hook declined" in repo.land().waits and repo["one"].landed_as is None
    hook.unlink()
    repo.commit(repo.root, "private")
    assert "main has commits that origin/main lacks" in repo.land().waits
    assert repo.files("origin/main") == set()


def test_a_pull_request_has_landed_only_when_the_base_has_it(repo):
    repo.declare(landing={"to": "pull-request"})
    head = repo.finish("one", {"one": "1\n"}, brief="Private words").head
    repo.run("accept", "one")
    repo.land()
    repo.land()
    (pull,) = repo.pulls
    assert (pull["head"], pull["base"], pull["title"]) == ("one", "main", "Do one")
    assert pull["body"] == "Do one\n\n**Agent:** Practice 1 · implementer\n"
    assert repo.tip("one", cwd=repo.origin) == head and pull["url"] in repo["one"].cause

    squash = repo.commit(repo.colleague, "one", "1\n")
    repo.set_pull(state="MERGED", mergeCommit={"oid": squash})
    repo.land()
    assert repo["one"].state == "queued"
    repo.git("push", "-q", cwd=repo.colleague)
    repo.land()
    assert (repo["one"].state, repo["one"].landed_as, repo.tip()) == ("landed", squash, squash)
    assert not repo.folder("one").exists() and repo.findings() == []


def test_a_pull_request_that_conflicts_is_reworked_and_one_that_is_closed_blocks(repo):
    repo.declare(landing={"to": "pull-request", "review": "none"})
    repo.finish("one", {"README.md": "mine\n"})
    repo.land()
    repo.colleague_pushes("README.md", "theirs\n")
    repo.land()
    repo.write(repo.start().folder / "README.md", "ours\n")
    head = repo.run("done", by="alice").task.head
    repo.land()
    assert len(repo.pulls) == 1 and repo.tip("one", cwd=repo.origin) == head
    repo.box.program("gh", "#!/bin/sh\necho 'not logged in' >&2; exit 4\n")
    assert repo.land().waits == "gh pr view failed: not logged in; gh auth status"
    repo.box.program("gh", f"#!{sys.executable}\n{GH}")
    repo.set_pull(state="CLOSED")
    repo.land()
    assert repo["one"].state == "blocked" and "was closed" in repo["one"].cause
