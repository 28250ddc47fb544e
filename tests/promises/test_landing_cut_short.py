"""`team land` and `team task done` are cut short at each effect, while the owner works on."""

import sys
from contextlib import closing
from itertools import count

import psutil
import pytest

from tests.landing.test_remote import Forge
from tests.promises.test_work_cut_short import attempt
from tests.support import cut_short
from tests.support.mishaps import Mishap
from tests.support.sandbox import Sandbox, wait_for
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
    if repo.origin.exists():
        repo.git("pull", "-q", "--rebase", "--autostash")
    repo.branch("colleague", {f"owners-{name}": "theirs\n"}, "before")
    repo.git("rebase", "-q", "--autostash", "colleague")
    repo.git("branch", "-q", "-D", "colleague")
    if repo.origin.exists():
        repo.git("push", "-q", "--force-with-lease")


OWNERS = (commits, edits, rebases, rests)


def cut(repo, how, effect, *words):
    return repo.box.start(cut_short.__file__, how, effect, *words, program=sys.executable).wait()


def has_no_git_running(repo):
    try:
        return not any("git" in each.name() or each.name() == "sh" for each in repo.box.processes())
    except psutil.NoSuchProcess:  # one was running a moment ago
        return False


def land_cut_short(repo, how, effect, owner, *, is_rough=False):
    """One round, with tasks of its own. In a rough one, a conflict and a red task come between."""
    name = f"{effect}-{owner.__name__}"
    made, brought, clash, red = (f"{it}-{name}" for it in ("made", "brought", "clash", "bad"))
    repo.git("tag", "-f", "before")
    repo.finish(made, {made: "once\n"})
    repo.run("accept", made)
    unfit = {}
    if is_rough:
        unfit["it conflicts with"] = repo.queue(clash, {made: "twice\n"}, seat="bob")
        unfit["fails with exit status 1"] = repo.queue(red, seat="bob")
    repo.queue(brought)
    repo.write(repo.root / ".env", name)
    said, has_struck = land_until(repo, how, effect)
    wait_for(lambda: has_no_git_running(repo))
    owner(repo, name)
    readme, had = (repo.root / "README.md").read_text(), repo.files()
    again = repo.land()

    story = f"{how} at effect {effect}, the owner {owner.__name__}:\n{said}\nthen {again}"
    assert "Traceback" not in said and "a fault in team" not in said, story
    for cause, task in unfit.items():
        now = repo[task.name]
        assert (now.state, now.reworks, repo.tip(task.name)) == ("ready", 1, task.head), story
        assert cause in now.cause and repo.events(task.name).count("sent-back") == 1, story
        repo.run("drop", task.name)
        repo.git("branch", "-q", "-D", task.name)
    assert repo[made].state == repo[brought].state == "landed", story
    assert repo.files() == had | {made, brought} and red not in had, story
    assert (repo.root / made).read_text() == "once\n", story
    assert (repo.root / "README.md").read_text() == readme, story
    assert (repo.root / ".env").read_text() == name, story
    assert repo.git("status", "--porcelain") in ("", " M README.md\n"), story
    for task in (made, brought):
        assert repo.events(task).count("landed") == 1, story
        changes = repo.git("log", "--format=%s", "--first-parent", "before..", "--", task)
        assert len(changes.splitlines()) == 1, story
    moves = repo.git("reflog", "-2", "--format=%H", "--grep-reflog=team land", "main").split()
    assert set(moves) <= set(repo.checked), story
    assert not repo.origin.exists() or repo.tip(cwd=repo.origin) == repo.tip(), story
    assert repo.git("branch").split() == ["*", "main"], story
    assert list(repo.folder("").iterdir()) == [] and repo.findings() == [], story
    return said, has_struck


def land_until(repo, how, effect):
    """What `team land` says, and whether it gets as far as that effect."""
    if how == "full-disk":
        mishap = Mishap(repo.box, how, effect)
        return repr(mishap.run(lambda: attempt(repo.land))), mishap.has_struck
    first = cut(repo, how, effect, "land")
    return first.out + first.err, first.code != 0


def effects_of(result):
    return int(result.err.splitlines()[-1])


def test_landing_killed_at_some_effects(box, monkeypatch):
    repo = Board(box, monkeypatch)
    said, _ = land_cut_short(repo, "kill", 0, rests)
    for share, owner in zip((0.3, 0.55, 0.7), OWNERS, strict=False):
        effect = int(int(said.split()[-1]) * share)
        assert land_cut_short(repo, "kill", effect, owner)[1]


@pytest.mark.parametrize(("how", "effect"), [("kill", 120), ("full-disk", 30)])
def test_a_rough_landing_cut_short_half_way(box, monkeypatch, how, effect):
    repo = Board(box, monkeypatch)
    assert land_cut_short(repo, how, effect, rebases, is_rough=True)[1]


@pytest.mark.slow
@pytest.mark.timeout(7200)
@pytest.mark.parametrize("shift", range(3))
@pytest.mark.parametrize(
    ("how", "method", "to", "batch"),
    [
        ("kill", "merge", "local", "rough"),
        ("kill", "squash", "local", "green"),
        ("kill", "squash", "push", "green"),
        ("ctrl-c", "merge", "local", "green"),
        ("full-disk", "merge", "local", "rough"),
        ("full-disk", "squash", "push", "green"),
    ],
)
def test_landing_cut_short_at_each_effect(monkeypatch, how, method, to, batch, shift):
    """With the three shifts, each effect meets each thing that the owner does.

    Each round has a new project. A file that had landed would be one more to remove from the
    queue's worktree, and the last effects would never be reached.
    """
    for effect in count(1):
        print(f"{how} at effect {effect}")
        with closing(Sandbox()) as box:
            repo = Board(box, monkeypatch, remote=to == "push")
            repo.declare(landing={"method": method, "to": to})
            edits(repo, "earlier")
            owner = OWNERS[(effect + shift) % 3]
            if not land_cut_short(repo, how, effect, owner, is_rough=batch == "rough")[1]:
                break
    assert effect > 20


@pytest.mark.slow
@pytest.mark.timeout(7200)
@pytest.mark.parametrize("while_it", ["proposes", "notices the merge"])
def test_a_pull_request_killed_at_each_effect(monkeypatch, while_it):
    def one_round(effect):
        with closing(Sandbox()) as box:
            return in_project(Forge(box, monkeypatch), effect)

    def in_project(repo, effect):
        def land(step):
            first = None
            if step == while_it:
                first = cut(repo, "kill", effect, "land")
                wait_for(lambda: not repo.box.processes())
            assert repo.land().waits is None
            return first

        repo.declare(landing={"to": "pull-request", "review": "none"})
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
