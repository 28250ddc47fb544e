"""Tasks, answers, the owner's mail, usage and far work meet a kill or a full disk at each effect.

A story is one try. It runs its command under the mishap, does what a person would do next, and
checks that nothing was lost, doubled or falsely reported.
"""

from contextlib import closing
from itertools import count

import pytest

from team.authority.caller import OWNER, Caller
from team.catalog import VERBS
from team.clones import retrieval
from team.commands.invoke import invoke
from team.console import Console
from team.errors import TeamError
from team.mail.mailbag import Mailbag
from team.tasks import board
from tests.budgets.test_caps import spend, used
from tests.support import mail
from tests.support.far_tasks import FarBoard
from tests.support.mishaps import HOWS, Mishap
from tests.support.tasks import Board
from tests.watch.test_dispatch import Team


def attempt(action, *words, **options):
    """What it returns, or the error that a front end would print."""
    try:
        return action(*words, **options)
    except (TeamError, OSError) as error:
        return error


def is_success(outcome):
    return outcome is not None and not isinstance(outcome, Exception)


# With running seats


@pytest.fixture
def pair(fake):
    fake.up(mail.recording_seat(fake, "lead"), mail.recording_seat(fake, "bob"))
    return fake


def write_to_owner(words, **options):
    options = {"seat": ["owner"], "words": words} | options
    return invoke(VERBS["send"], options, Console(), Caller("seat", "bob")).results[0]


def unanswered(box):
    return Mailbag(box.place, "beacon").unanswered()


def answer(box, cut, name):
    def request():
        return box.team("status", "--json").json["rows"][1].get("request")

    mail.make_busy(box, "bob")
    keys = len(mail.journal(box, "bob", "key"))
    words = ("answer", "bob", "--request", request()["id"], "deny", name)
    first = cut(lambda: box.team(*words, terminal=False))
    if first:
        assert ("bob: denied" in first.out) == (request() is None), first.session
    box.team(*words, terminal=False)
    box.wait(15)
    assert request() is None and box.reading("bob") == "idle"
    assert len(mail.journal(box, "bob", "key")) == keys + 1
    reasons = [body for body in mail.bodies(box, "bob") if body.endswith(name)]
    assert len(reasons) == 1 or (not reasons and (first is None or "reason" in first.err))


def send_owner(box, cut, name):
    first = cut(lambda: attempt(write_to_owner, name, wait=True, timeout=1))
    stored = unanswered(box)
    if first:
        assert len(stored) == is_success(first), first
    for message in stored:
        assert box.team("inbox", "--drop", message.id).code == 0


def reply(box, cut, name):
    words = ("send", "bob", "--reply", write_to_owner("well?").id, name)
    first = cut(lambda: box.team(*words))
    if first and first.code == 0:
        assert name in mail.bodies(box, "bob")
    again = box.team(*words)
    assert again.code == 0 or "answered or dropped already" in again.err, again.session
    box.wait(15)
    if mail.states(box)[name] == "uncertain":  # it may have been typed, so the owner decides
        assert first is None or first.code
        listed = box.team("inbox", "--json").json["messages"]
        box.team("inbox", "--release", next(m["id"] for m in listed if m["text"] == name))
        box.wait(15)
    assert not unanswered(box) and mail.bodies(box, "bob").count(name) == 1


def metering(words):
    def story(box, cut, name):
        before = used(box).get("bob", (0,))[0]
        spend(box, "bob", 1)
        spend(box, "bob", 10, id=name)
        spend(box, "bob", 100, id=name)
        cut(lambda: box.team(*words.split()))
        again = box.team(*words.split())
        box.up()
        assert used(box)["bob"][0] == before + 101, again.session

    story.__name__ = f"metering_in_{words.split()[0]}"
    return story


@pytest.fixture
def far_team(fake):
    fake.add_host("far", "ann")
    team = Team(fake)
    team.up(team.seat("ann", mode="shared"))
    return team


def give_up_a_host(team, cut, name):
    box, far = team.box, team.box.machines["far"]
    team.add(name, "--seat", "ann")
    board.claim(box.place, "ann", bool, name)
    far.answers = False
    cut(lambda: box.team("settle", "far", "--why", "lost"))
    again = box.team("settle", "far", "--why", "lost")
    assert again.code == 0 or "no finding has" in again.err, again.session
    assert (team[name].state, team[name].is_assigned) == ("ready", False)
    assert team.running == {"lead"}
    team.do("audit")
    team.do("task", "drop", name)
    far.sessions["beacon"].stop()
    far.answers = True
    box.up()


# On the board


@pytest.fixture
def near(box, monkeypatch):
    return Board(box, monkeypatch)


@pytest.fixture
def far(box, monkeypatch):
    with closing(FarBoard(box, monkeypatch)) as repo:
        yield repo


def once(repo, cut, verb, name, state, **options):
    """A failure has changed nothing, a success all, and no second run does it again."""
    before = repo.states.get(name)
    first = cut(lambda: attempt(repo.run, verb, name, **options))
    if first:
        assert repo.states.get(name) == (state if is_success(first) else before), first
    attempt(repo.run, verb, name, **options)
    assert repo[name].state == state


def add(repo, cut, name):
    first = cut(lambda: attempt(repo.add, name))
    assert first is None or (name in repo.states) == is_success(first), first
    attempt(repo.add, name)
    assert repo[name].state == "ready"


def add_a_branch(repo, cut, name):
    repo.branch(name, {name: "work\n"})
    head = repo.tip(name)
    first = cut(lambda: attempt(repo.add, name, branch=name))
    assert first is None or (name in repo.states) == is_success(first), first
    attempt(repo.add, name, branch=name)
    assert (repo[name].state, repo.tip(f"refs/team/tasks/{name}")) == ("review", head)


def accept(repo, cut, name):
    repo.finish(name, {name: "work\n"})
    once(repo, cut, "accept", name, "queued")
    repo.land()
    assert name in repo.files()


def reject(repo, cut, name):
    repo.finish(name, {name: "work\n"})
    once(repo, cut, "reject", name, "ready", why=["Not yet."])
    assert repo[name].reworks == 1 and "Not yet." in repo[name].feedback
    repo.run("drop", name)


def done(repo, cut, name):
    repo.add(name, seat="alice")
    repo.write(repo.start().folder / name, "work\n")
    once(repo, cut, "done", name, "review", by="alice")
    assert repo.git("show", f"{repo[name].head}:{name}") == "work\n"
    assert repo.git("rev-list", "--count", f"main..{name}") == "1\n"


def drop(repo, cut, name):
    repo.add(name, seat="alice")
    repo.add(f"after-{name}", after=[name])
    folder = repo.start().folder
    repo.write(folder / f"build/{name}", "ignored\n")
    once(repo, cut, "drop", name, "dropped")
    repo.land()
    assert repo[f"after-{name}"].state == "blocked"
    assert repo[name].is_tidy and not folder.exists(), repo[name].cause
    assert repo.rescued()[f"build/{name}"] == "ignored\n"


def retry(repo, cut, name):
    repo.add(name)
    later = [repo.add(f"{letter}-{name}", after=[name]).name for letter in "ab"]
    repo.run("drop", name)
    once(repo, cut, "retry", name, "ready")
    assert [repo[each].state for each in later] == ["waiting", "waiting"]


def drop_far_work(repo, cut, name):
    repo.add(name, seat="alice")
    folder = repo.start().folder
    commit = repo.work(folder, {"file": "committed\n"})
    repo.write(folder / "file", f"{name}\n")
    repo.write(folder / f"build/{name}", "ignored\n")
    once(repo, cut, "drop", name, "dropped")
    repo.land()
    assert repo[name].is_tidy and not folder.exists(), repo[name].cause
    assert repo.tip(name) == commit and repo.rescued()[f"build/{name}"] == "ignored\n"
    assert repo.git("show", f"refs/team/drafts/tasks/{name}:file") == f"{name}\n"


def fetch_before_a_stop(repo, cut, name):
    if "one" not in repo.states:
        repo.add("one", seat="alice")
        repo.folder_there = repo.start().folder
    commit = repo.work(repo.folder_there, {"file": f"committed {name}\n"})
    repo.write(repo.folder_there / "file", f"{name}\n")
    cut(lambda: attempt(retrieval.before_stop, repo.project, "big"))
    retrieval.before_stop(repo.project, "big")
    assert repo.tip("one") == commit
    assert repo.git("show", "refs/team/drafts/tasks/one:file") == f"{name}\n"


STORIES = [
    *(("pair", each) for each in (answer, send_owner, reply)),
    *(("pair", metering(words)) for words in ("usage", "restart bob", "down")),
    ("far_team", give_up_a_host),
    *(("near", each) for each in (add, add_a_branch, accept, reject, done, drop, retry)),
    *(("far", each) for each in (done, drop_far_work, fetch_before_a_stop)),
]


def tell(request, setting, story, how):
    """Each effect in turn, until the command has no more."""
    world = request.getfixturevalue(setting)
    box = getattr(world, "box", world)
    for effect in count(1):
        print(f"{how} at effect {effect}")
        mishap = Mishap(box, how, effect)
        story(world, mishap.run, f"try{effect}")
        if not mishap.has_struck:
            break
    assert effect > 1
    print(f"{story.__name__}, {setting}: {how} struck {effect - 1} times")
    assert invoke(VERBS["audit"], {}, Console(), OWNER).findings == []


def named(value):
    return getattr(value, "__name__", None)


@pytest.mark.parametrize(
    ("setting", "story"), [("pair", answer), ("pair", send_owner), ("near", retry)], ids=named
)
def test_a_disk_that_fills_half_way(request, setting, story):
    tell(request, setting, story, "full-disk")


@pytest.mark.slow
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("how", HOWS)
@pytest.mark.parametrize(("setting", "story"), STORIES, ids=named)
def test_at_each_effect(request, setting, story, how):
    tell(request, setting, story, how)
