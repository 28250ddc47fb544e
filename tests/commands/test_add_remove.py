import pytest

from tests.support.sandbox import practice_seat
from tests.support.seats import bring_to, faulty_seat, journal, seats_of
from tests.support.teams import team_text

TEMPORARY = ("add", "--temporary", "--like", "b", "--until", "result:review.md")


def test_keep_and_add_leave_the_file_as_it_was_and_approved(box):
    box.declare("a", "b")
    text = box.file.read_text().replace("  name: b\n", "  name: b   # the builder\n") + "# end\n"
    box.write(text)
    box.up()
    assert box.team("remove", "b", "--keep").session == "b: stopped\nstopped b\nexit 0\n"
    assert "stopped: true" in box.file.read_text() and box.team("status").code == 0
    assert box.team("add", "b").session == "b: ready\nexit 0\n"
    assert box.file.read_text() == text and box.team("status").code == 0


def test_a_removed_seat_is_restored_from_the_approved_copy(box):
    box.up("a", "b")
    text = box.file.read_text()
    assert box.team("remove", "b").session == (
        "b: stopped\nremoved b\n"
        "team remove: the file now needs `team approve`: `limits` changed\nexit 0\n"
    )
    assert "name: b" not in box.file.read_text()
    assert box.team("add", "b").session == "b: ready\nexit 0\n"
    assert box.file.read_text() == text


def test_add_signs_no_other_edit(box):
    box.up("a", practice_seat("b", stopped=True), practice_seat("c", stopped=True))
    text = box.file.read_text().replace("stopped: true", "stopped: false", 1)
    box.write(text)
    assert box.team("add", "c").session == (
        "team add: the file is not the approved one (seat b changed): run `team approve`\nexit 1\n"
    )
    assert box.file.read_text() == text and seats_of(box) == ["a"]


def test_a_busy_seat_is_not_removed(box):
    box.up("a", "b")
    bring_to(box, "b", "unsent", "delete the", enter=False)
    text = box.file.read_text()
    assert box.team("remove", "b").session == (
        "team remove: b holds unsent text in its input box; left as it is\nexit 1\n"
    )
    assert "! remove would refuse: b holds" in box.team("remove", "b", "--dry-run").out
    assert box.file.read_text() == text
    assert box.team("remove", "b", "--abandon").code == 0 and seats_of(box) == ["a"]


def test_the_lead_stays_when_the_file_would_not_validate_without_it(box):
    box.up("a", "b")
    assert box.team("remove", "a").code == 2 and box.reading("a") == "idle"


def test_temporary_seats_take_the_lowest_number_up_to_the_ceiling(box):
    box.up("a", "b")
    text = box.file.read_text()
    assert [box.team(*TEMPORARY).out for _ in range(2)] == ["b-tmp-1: ready\n", "b-tmp-2: ready\n"]
    refused = box.team(*TEMPORARY)
    assert refused.code == 1 and "the approval allows 2 temporary seats; 3 would be" in refused.err
    row = box.team("status", "--json").json["rows"][2]
    assert (row["state"], row["model"]) == ("idle, temporary", "like b")
    assert box.team("remove", "b-tmp-1", "--keep").code == 1
    assert box.team("remove", "b-tmp-1").out == "b-tmp-1: stopped\nremoved temporary b-tmp-1\n"
    assert box.team(*TEMPORARY).out == "b-tmp-1: ready\n" and box.file.read_text() == text


def test_a_temporary_seat_starts_in_its_worktree(box):
    trust = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/tasks"]
    box.up(
        "a",
        faulty_seat(box, "b"),
        trust=trust,
        workspace={"path": "../tasks/{task}", "base": "main"},
    )
    assert box.team("worktree", "new", "fix").code == 0
    assert box.team(*TEMPORARY[:5], "merged:fix", "--worktree", "fix").out == "b-tmp-1: ready\n"
    assert journal(box, "b", "start")[-1]["folder"] == str(box.home / "Code/tasks/fix")


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["add"], 2, "a <name> is required"),
        (["add", "b", "--like", "a"], 2, "are for a --temporary seat"),
        (["add", "bb"], 1, 'bb is not a seat of the approved file; did you mean "b"?'),
        ([*TEMPORARY[:5], "soon"], 2, "--until is result:<path> or merged:<branch>"),
        ([*TEMPORARY[:5], "result:../out"], 1, "inside the project"),
        ([*TEMPORARY[:5], "result:.agents"], 1, "exists already"),
        ([*TEMPORARY[:5], "merged:main"], 1, "needs `workspace.base`"),
        ([*TEMPORARY, "--worktree", "fix"], 1, 'no worktree "fix" is recorded'),
        (["remove", "zed"], 1, 'there is no seat "zed"'),
    ],
)
def test_bad_requests(box, words, code, message):
    box.declare("a", "b")
    result = box.team(*words)
    assert result.code == code and message in result.err


def test_a_dry_run_prints_a_refusal_that_comes_before_its_plan(box):
    box.declare("a", "b")
    assert box.team(*TEMPORARY[:5], "result:.agents", "--dry-run").session == (
        "! add would refuse: the result .agents exists already, so it can't mark an end\n"
        "dry run: nothing was run\nexit 0\n"
    )


def test_remove_needs_an_approval_in_force(box):
    box.write(text := team_text("a", "b", multiplexer="tmux"))
    result = box.team("remove", "b")
    assert result.code == 1 and "never approved" in result.err
    assert box.file.read_text() == text
