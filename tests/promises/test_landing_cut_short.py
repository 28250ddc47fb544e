"""`team land` and `team task done` are killed at each effect, while the owner works on."""

import sys

import psutil
import pytest

from tests.landing.test_remote import Forge
from tests.support import cut_short
from tests.support.sandbox import wait_for
from tests.support.tasks import Board


def rests(repo, name):
    pass


def commits(repo, name):
    repo.write(repo.root / f"owners-{name}", "mine\n")
    repo.git("add", f"owners-{name}")
    repo.git("commit", "-qm", f"Mine, {name}")
    if repo.origin.exists():
        repo.git("pull", "-q", "--rebase", "--autostash")
        repo.git("push", "-q")


def edits(repo, name):
    with open(repo.root / "README.md", "a") as readme:
        readme.write(f"{name}\n")


def rebases(repo, name):
    """Onto a colleague's commit, which flattens whatever has just landed."""
    if not repo.origin.exists():
        repo.branch("colleague", {f"owners-{name}": "theirs\n"}, "before")
        repo.git("rebase", "-q", "--autostash", "colleague")
        repo.git("branch", "-q", "-D", "colleague")


OWNERS = (commits, edits, rebases, rests)


def cut(repo, how, effect, *words):
    return repo.box.start(cut_short.__file__, how, effect, *words, program=sys.executable).wait()


def has_no_git_running(repo):
    try:
        return not any("git" in each.name() or each.name() == "sh" for each in repo.box.processes())
    except psutil.NoSuchProcess:  # one was running a moment ago
        return False


def land_cut_short(repo, how, effect, owner):
    """One round, with tasks of its own."""
    name = f"{effect}-{owner.__name__}"
    repo.git("tag", "-f", "before")
    repo.finish(f"made-{name}", {f"made-{name}": "once\n"})
    repo.run("accept", f"made-{name}")
    repo.queue(f"brought-{name}")
    repo.write(repo.root / ".env", name)
    first = cut(repo, how, effect, "land")
    wait_for(lambda: has_no_git_running(repo))
    owner(repo, name)
    readme, had = (repo.root / "README.md").read_text(), repo.files()
    again = repo.land()

    story = f"{how} at effect {effect}, the owner {owner.__name__}:\n{first.session}then {again}"
    assert "Traceback" not in first.err and "a fault in team" not in first.err, story
    assert set(repo.states.values()) == {"landed"}, story
    assert repo.files() == had | {f"made-{name}", f"brought-{name}"}, story
    assert (repo.root / "README.md").read_text() == readme, story
    assert (repo.root / ".env").read_text() == name, story
    assert repo.git("status", "--porcelain") in ("", " M README.md\n"), story
    for task in (f"made-{name}", f"brought-{name}"):
        assert repo.events(task).count("landed") == 1, story
        changes = repo.git("log", "--format=%s", "--first-parent", "before..", "--", task)
        assert len(changes.splitlines()) == 1, story
    moves = repo.git("reflog", "-1", "--format=%H", "--grep-reflog=team land", "main").split()
    assert set(moves) <= set(repo.checked), story
    assert repo.git("branch").split() == ["*", "main"], story
    assert list(repo.folder("").iterdir()) == [] and repo.findings() == [], story
    return first


def effects_of(result):
    return int(result.err.splitlines()[-1])


def test_landing_killed_at_some_effects(box, monkeypatch):
    repo = Board(box, monkeypatch)
    effects = effects_of(land_cut_short(repo, "kill", 0, rests))
    for share, owner in zip((0.3, 0.55, 0.7), OWNERS, strict=False):
        assert land_cut_short(repo, "kill", int(effects * share), owner).code != 0


@pytest.mark.slow
@pytest.mark.timeout(7200)
@pytest.mark.parametrize("shift", range(3))
@pytest.mark.parametrize(
    ("how", "method", "to"),
    [
        ("kill", "merge", "local"),
        ("kill", "squash", "local"),
        ("kill", "squash", "push"),
        ("ctrl-c", "merge", "local"),
    ],
)
def test_landing_cut_short_at_each_effect(box, monkeypatch, how, method, to, shift):
    """With the three shifts, each effect meets each thing that the owner does."""
    repo = Board(box, monkeypatch, remote=to == "push")
    repo.declare(landing={"method": method, "to": to})
    for effect in range(1, effects_of(land_cut_short(repo, how, 0, rests)) + 1):
        land_cut_short(repo, how, effect, OWNERS[(effect + shift) % 3])


@pytest.mark.slow
@pytest.mark.timeout(7200)
@pytest.mark.parametrize("while_it", ["proposes", "notices the merge"])
def test_a_pull_request_killed_at_each_effect(box, monkeypatch, while_it):
    repo = Forge(box, monkeypatch)
    repo.declare(landing={"to": "pull-request", "review": "none"})

    def one_round(effect):
        def land(step):
            first = None
            if step == while_it:
                first = cut(repo, "kill", effect, "land")
                wait_for(lambda: not repo.box.processes())
            assert repo.land().waits is None
            return first

        repo.store.write_text("[]")
        head = repo.finish(name := f"task{effect}", {name: "once\n"}).head
        proposing = land("proposes")
        assert [pull["head"] for pull in repo.pulls] == [name]
        assert (repo[name].state, repo.tip(name, cwd=repo.origin)) == ("queued", head)
        repo.colleague_pushes(name, "once\n")
        repo.set_pull(state="MERGED", mergeCommit={"oid": (squash := repo.tip(cwd=repo.origin))})
        noticing = land("notices the merge")
        assert (repo[name].landed_as, repo.tip()) == (squash, squash)
        assert repo.events(name).count("landed") == 1 and repo.findings() == []
        assert repo.git("status", "--porcelain") == "" and list(repo.folder("").iterdir()) == []
        return proposing or noticing

    for effect in range(1, effects_of(one_round(0)) + 1):
        one_round(effect)


@pytest.mark.parametrize("stride", [23, pytest.param(1, marks=pytest.mark.slow)])
def test_done_killed_at_its_effects(box, monkeypatch, stride):
    repo = Board(box, monkeypatch)

    def done_cut_short(effect):
        repo.add(name := f"task{effect}")
        repo.write((folder := repo.start().folder) / "work", "done\n")
        first = cut(repo, "kill", effect, "task", "done", name)
        wait_for(lambda: has_no_git_running(repo))
        assert repo.run("done", name).task.head == repo.tip(name), first.session
        assert repo.tip(f"{name}~") == repo.tip() and repo.files(name) == {"work"}
        assert repo.git("status", "--porcelain", cwd=folder) == ""
        repo.run("drop", name)
        return first

    for effect in range(stride, effects_of(done_cut_short(0)) + 1, stride):
        done_cut_short(effect)
