import pytest

from team.errors import Refused
from team.tasks import prompts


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
    task, folder, _ = repo.start("alice")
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
    repo.branch("two", {"two": "2\n"})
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
    assert repo["one"].state == "blocked" and "no signature" in repo["one"].cause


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
