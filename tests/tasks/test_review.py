import pytest

from team.authority.caller import OWNER
from team.catalog import VERBS
from team.commands.invoke import invoke
from team.console import Console
from team.errors import Refused
from team.tasks import prompts, work
from tests.support.tasks import SIGNATURE


def test_by_default_only_the_owner_accepts_and_nothing_is_checked_before(repo):
    assert "you are not asked" not in repo.approval_text
    repo.finish("one", {"one": "1\n"})
    for seat in ("lead", "rita"):
        with pytest.raises(Refused, match="only the owner accepts"):
            repo.run("accept", "one", by=seat)
    with pytest.raises(Refused, match="only a lead or the owner rejects"):
        repo.run("reject", "one", why=["no"], by="bob")
    repo.land()
    assert repo.claim("rita") is None and repo.checked == []


def test_a_reviewer_rejects_to_the_same_seat_and_then_accepts(repo):
    repo.declare(landing={"review": "reviewer"})
    assert "An agent's code is run as you" in repo.approval_text
    repo.finish("one", {"one": "1\n"}, brief="The brief")
    assert repo["one"].head in prompts.next_for(repo.start("rita").task, is_resumed=False)
    repo.run("reject", "one", why=["Too short"], by="rita")
    task, folder = repo.start("alice")
    resumed, fresh = (prompts.next_for(task, is_resumed=each) for each in (True, False))
    assert "rejected by rita:\n\nToo short" in resumed and "The brief" not in resumed
    assert "Too short" in fresh and "The brief" in fresh
    repo.write(folder / "one", "11\n")
    repo.run("done", by="alice")
    repo.claim("rita")
    assert repo.run("accept", by="rita").task.accepted_by == "rita"


def test_no_seat_accepts_its_own_work(repo):
    repo.declare(landing={"review": "implementer"})
    repo.finish("one", {"one": "1\n"})
    assert repo.claim("alice") is None
    with pytest.raises(Refused, match="alice has worked on"):
        repo.run("accept", "one", by="alice")
    assert repo.run("accept", "one", by="bob").task.state == "queued"
    repo.declare(landing={"review": "lead"})
    repo.commit(repo.new("two"), "two")
    repo.git("commit", "-q", "--amend", "-m", f"Two\n\n{SIGNATURE}", cwd=repo.folder("two"))
    repo.add("two", branch="two", by="lead")
    with pytest.raises(Refused, match="lead has worked on"):
        repo.run("accept", "two", by="lead")


def test_an_accept_is_for_the_commit_that_was_handed_in(repo):
    repo.finish("one", {"one": "1\n"})
    with pytest.raises(Refused, match="nothing was accepted"):
        repo.run("accept", "one", commit="0123456")
    repo.commit(repo.folder("one"), "later")
    assert "later" not in repo.run("diff", "one").diff
    with pytest.raises(Refused, match="nothing was accepted"):
        repo.run("accept", "one")
    assert (repo["one"].state, repo["one"].head) == ("review", repo.tip("one"))
    repo.commit(repo.folder("one"), "last")
    assert repo.run("done", "one").task.head == repo.tip("one")
    assert repo.run("accept", "one").task.state == "queued"


def test_an_unsigned_commit_after_the_hand_in_lands_only_on_the_owners_word(repo):
    repo.declare(landing={"review": "none"})
    repo.finish("one", {"one": "1\n"})
    repo.commit(repo.folder("one"), "later")
    repo.land()
    repo.run("drop", "one")
    task = repo.run("retry", "one", by="lead").task
    assert (task.state, task.is_for_owner, repo.checked) == ("review", True, [])


def test_a_rejection_keeps_the_owners_commit_and_its_reason_until_the_work_changes(repo):
    repo.finish("one", {"one": "1\n"})
    repo.commit(repo.folder("one"), "later")
    repo.run("reject", "one", why=["Too short"])
    assert repo.start().task.cause == "rejected by owner: Too short"
    cause = repo.run("done", by="alice").task.cause
    assert cause == "unchanged since it was sent back: rejected by owner: Too short"
    repo.run("reject", "one", why=["Still"])
    repo.write(repo.start().folder / "one", "11\n")
    repo.write(repo.folder("one") / "new", "1\n")
    assert work.uncommitted(repo.project, repo["one"]) == ["one", "new"]
    assert repo.run("done", by="alice").task.cause is None


def test_retrying_a_dropped_task_lets_those_after_it_wait_again(repo):
    for name, after in (("api", []), ("db", []), ("ui", ["api"]), ("app", ["api", "db"])):
        repo.add(name, after=after)
    for verb, name in (("drop", "db"), ("drop", "api"), ("retry", "api")):
        repo.run(verb, name)
    assert repo.states == {"api": "ready", "db": "dropped", "ui": "waiting", "app": "blocked"}
    assert "after db" in repo["app"].cause
    console = Console()
    assert invoke(VERBS["task retry"], {"task": "app"}, console, OWNER).task.after == ("api",)
    assert "app no longer comes after the dropped db" in console.notes


def test_a_landing_is_still_proved_once_the_base_is_renamed(repo):
    repo.queue("one")
    repo.land()
    repo.git("branch", "-m", "main", "trunk")
    repo.declare({"base": "trunk"})
    assert repo.findings() == []


def test_what_was_queued_without_review_is_reviewed_once_the_owner_asks_for_that(repo):
    repo.declare(landing={"review": "none"})
    assert "with no review at all" in repo.approval_text
    assert repo.finish("one", {"one": "1\n"}).state == "queued"
    repo.declare()
    repo.land()
    assert repo["one"].state == "review" and repo.checked == []


def test_an_unapproved_landing_section_has_no_effect(repo):
    repo.box.write(repo.box.file.read_text().replace("landing:\n", "landing:\n  review: none\n"))
    assert repo.project.unapproved == ["`landing` changed"]
    assert repo.finish("one", {"one": "1\n"}).state == "review"


def test_a_rejected_branch_is_the_owners_to_mend(repo):
    repo.branch("one", {"one": "1\n"})
    repo.add("one", branch="one")
    assert repo.run("reject", "one", why=["no"]).task.state == "blocked"
    repo.branch("one", {"one": "2\n"}, start="one")
    task = repo.run("retry", "one").task
    assert (task.state, task.head) == ("review", repo.tip("one"))


def test_a_reviewer_that_commits_to_a_task_no_longer_accepts_it(repo):
    repo.declare(landing={"review": "reviewer"})
    repo.finish("one", {"one": "1\n"})
    repo.write((folder := repo.start("rita").folder) / "one", "better\n")
    signature = SIGNATURE.replace("implementer", "reviewer")
    repo.git("commit", "-qam", f"Improve it\n\n{signature}", cwd=folder)
    with pytest.raises(Refused, match="nothing was accepted"):
        repo.run("accept", "one", by="rita")
    with pytest.raises(Refused, match="rita has worked on"):
        repo.run("accept", "one", by="rita")


def test_a_review_that_one_seat_has_claimed_is_not_decided_by_another(repo):
    repo.declare(landing={"review": "implementer"})
    repo.finish("one", {"one": "1\n"}, "rita")
    repo.claim("alice")
    for verb, options in (("accept", {}), ("reject", {"why": ["no"]})):
        with pytest.raises(Refused, match="alice is reviewing"):
            repo.run(verb, "one", by="bob", **options)
    assert repo.run("reject", "one", why=["no"], by="lead").task.state == "ready"


def test_an_accept_ends_with_a_drop_and_with_the_reviewers_right(repo):
    repo.queue("one")
    repo.run("drop", "one")
    assert repo.run("retry", "one", by="lead").task.state == "review"
    repo.declare(landing={"review": "reviewer"})
    repo.run("accept", "one", by="rita")
    repo.declare()
    repo.land()
    assert repo["one"].state == "review" and repo.checked == []


def test_where_nobody_reviews_a_retried_task_is_queued(repo):
    repo.declare(landing={"review": "none"})
    repo.finish("one", {"one": "1\n"})
    repo.run("drop", "one")
    assert repo.run("retry", "one").task.state == "queued"


def test_only_the_owner_brings_in_unsigned_work_and_nobody_a_forbidden_message(repo):
    repo.declare(identity={"forbidden": ["codename"]})
    for name in ("plain", "codename"):
        repo.branch(name, {name: "x\n"})
    with pytest.raises(Refused, match="forbidden pattern"):
        repo.add("leak", branch="codename")
    with pytest.raises(Refused, match="no signature"):
        repo.add("plain", branch="plain", by="lead")
    repo.add("plain", branch="plain", seat="alice")
    repo.run("reject", "plain", why=["no"])
    repo.write(repo.start().folder / "more", "x\n")
    assert repo.run("done", by="alice").task.state == "review"  # with the owner's commit as it is


def test_the_owner_hands_in_work_of_their_own_unsigned(repo):
    repo.add("one")
    repo.write(repo.new("one") / "one", "1\n")
    assert repo.run("done", "one").task.state == "review"
