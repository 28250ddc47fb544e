"""The watch and the board, on the fake host. The test does the seats' work."""

import pytest

from team.authority.caller import Caller
from team.catalog import VERBS
from team.commands import down
from team.commands.invoke import invoke
from team.console import Console
from team.errors import Refused
from team.project import Project
from team.tasks import board, model
from tests.support.faulty_agent import journal_of, launch_line
from tests.support.sandbox import practice_seat
from tests.support.tasks import TASK_TEAM


class Team:
    def __init__(self, fake):
        self.box = fake

    def seat(self, name, *faults, **fields):
        line = launch_line("--journal", self.box.base / name, *faults)
        return practice_seat(name, launch=line, **{"mode": "task"} | fields)

    def up(self, *seats, **sections):
        seats = [self.seat(seat) if isinstance(seat, str) else seat for seat in seats]
        return self.box.up(
            self.seat("lead", role="lead", mode="shared"), *seats, **TASK_TEAM | sections
        )

    def do(self, *words):
        result = self.box.team(*words)
        assert result.code == 0, result.session
        return result.out

    def add(self, name, *flags):
        self.do("task", "add", f"Do {name}", "--name", name, "--brief", f"All of {name}.", *flags)

    def call(self, seat, verb, /, **options):
        return invoke(VERBS[verb], options, Console(), Caller("seat", seat))

    def finish(self, seat, task, **files):
        self.told(seat, task)
        for name, text in (files or {task: "done"}).items():
            (self.folder(task) / name).write_text(text)
        self.call(seat, "task done", task=None)

    def folder(self, task):
        return self.box.home / "Code/tasks" / task

    def prompts(self, seat, containing=""):
        texts = (entry["text"] for entry in journal_of(self.box.base / seat, "prompt"))
        return [text for text in texts if containing in text and text != "/exit"]

    def told(self, seat, words):
        return self.box.wait_for(lambda: self.prompts(seat, words))[-1]

    def starts(self, seat):
        return [entry["folder"] for entry in journal_of(self.box.base / seat, "start")]

    def reaches(self, task, state):
        self.box.wait_for(lambda: self[task].state == state, 60)
        return self[task]

    def __getitem__(self, task):
        return board.get(self.box.place, task)

    @property
    def running(self):
        return set(self.box.state["sessions"]["beacon"]["seats"])


@pytest.fixture
def team(fake):
    return Team(fake)


def test_an_idle_task_seat_is_no_difference_no_report_and_no_finding(team, fake):
    up = fake.up(team.seat("ann"), **TASK_TEAM | {"trust": ["~/Code/beacon", "~/Code/tasks"]})
    assert up.out == "ann: starts when it has a task\nwatch: started\n"
    fake.wait(5)
    assert "0 difference(s)" in team.do("status") and "(for the" not in fake.log
    assert "findings:\n  none" in team.do("audit")
    assert not (fake.home / ".config/team/lobby").exists()
    assert "only while it has a task" in fake.team("restart", "ann").err
    fake.kill_watch()
    assert fake.team("status").code == 1
    team.do("down")
    assert not fake.is_running


def test_a_task_goes_from_the_board_to_the_base_and_the_lead_hears(team, fake):
    team.up("ann", env=["API_TOKEN"])
    fake.team("up", env={"API_TOKEN": "held"})
    team.add("one")
    team.add("two", "--after", "one")
    assert "All of one." in team.told("ann", "Your task is one")
    given = fake.pane("ann").launch.environment
    assert (given["API_TOKEN"], given["TEAM_PORT"][0]) == ("held", "2")
    assert "idle, on one" in team.do("status")
    team.finish("ann", "one")
    fake.reported("one waits for your review (for the owner)")
    fake.wait_for(lambda: team.running == {"lead"})
    team.do("task", "accept", "one")
    team.told("lead", "Landed: one.")
    team.told("ann", "Your task is two")
    assert (team.folder("two") / "one").read_text() == "done"
    assert team.starts("ann") == [str(team.folder("one")), str(team.folder("two"))]
    fake.wait_for(lambda: not team.folder("one").exists())
    assert len(team.prompts("lead", "Landed")) == 1


def test_a_seat_that_stops_without_done_is_asked_once_and_the_task_is_blocked(team, fake):
    team.up("ann")
    team.add("one")
    assert team.reaches("one", "blocked").cause == "ann stopped twice without `done`"
    assert len(team.prompts("ann")) == 2 and "still yours" in team.prompts("ann")[1]
    team.told("lead", "one is blocked: ann stopped twice")
    fake.reported("team task retry one")
    team.do("task", "retry", "one")
    fake.wait_for(lambda: len(team.prompts("ann", "Your task is one")) == 2)


def test_a_seat_that_has_asked_the_owner_waits_for_the_answer(team, fake):
    team.up("ann")
    team.add("one")
    team.told("ann", "Your task is one")
    for question in ("May I?", "Are you sure?"):
        team.call("ann", "send", seat=["owner"], words=question)
    fake.wait(30)
    assert (team["one"].state, len(team.prompts("ann"))) == ("working", 1)
    team.do("send", "ann", "Go ahead")
    team.told("ann", "Go ahead")
    team.finish("ann", "one")
    team.add("two")  # which the question that is still open does not hold up
    assert team.reaches("two", "blocked").cause == "ann stopped twice without `done`"


def test_a_reviewer_and_the_author_may_write_to_each_other_and_to_no_one_else(team, fake):
    team.up("ann", "bob", team.seat("rita", role="reviewer"), landing={"review": "reviewer"})
    team.add("one")
    team.add("two")
    team.finish("ann", "one")
    team.told("rita", "Review the task one")
    for sender, seat, status in (
        ("rita", "ann", "delivered"),
        ("ann", "rita", "delivered"),
        ("rita", "bob", "refused"),
    ):
        assert team.call(sender, "send", seat=[seat], words="Why?").results[0].status == status
    team.call("rita", "task reject", task="one", why=["Too short"])
    team.told("ann", "Too short")
    assert len(team.starts("ann")) == 1
    fake.wait_for(lambda: "rita" not in team.running)


def test_a_worktree_seat_moves_in_and_back_but_never_over_a_draft(team, fake):
    team.up(team.seat("ann", mode="worktree"))
    team.add("for-anyone")
    fake.type_into("ann", "half a thought", enter=False)
    fake.wait(1)
    team.add("one", "--seat", "ann")
    fake.wait(5)
    assert team["one"].state == "ready" and "half a thought" in fake.screen("ann")
    fake.type_into("ann", "")
    team.finish("ann", "one")
    fake.wait_for(lambda: len(team.starts("ann")) == 3)
    lobby = str(fake.home / ".config/team/lobby")
    assert team.starts("ann") == [lobby, str(team.folder("one")), lobby]
    assert team["for-anyone"].state == "ready" and "0 difference(s)" in team.do("status")


def test_a_lead_reviews_where_it_is(team, fake):
    team.up("ann", landing={"review": "lead"})
    team.add("one")
    team.finish("ann", "one")
    team.told("lead", "Review the task one")
    assert team.starts("lead") == [str(fake.root)]


@pytest.mark.parametrize("mishap", ["down", "crash", "reboot", "git clean"])
def test_a_task_is_carried_on_after(team, fake, mishap):
    team.up("ann")
    team.add("one")
    team.told("ann", "Your task is one")
    (team.folder("one") / "half").write_text("done")
    if mishap == "down":
        team.do("down")
    elif mishap == "crash":
        fake.crash("ann")
    elif mishap == "reboot":
        fake.here.sessions["beacon"].stop()
    else:
        fake.state_file.unlink()
    team.do("up")
    launches = 1 if mishap == "git clean" else 2
    fake.wait_for(lambda: len(team.prompts("ann", "Your task is one")) == launches)
    fake.wait(1)
    assert team.starts("ann") == [str(team.folder("one"))] * launches
    team.call("ann", "task done", task=None)
    assert "half" in team.do("task", "diff", "one")


def test_a_seat_at_a_dialog_is_reported_and_waits_for_the_owner(team, fake):
    team.up(team.seat("ann", "--trust"))
    team.add("one")
    fake.reported("ann is waiting at a dialog: trust (for the owner)")
    fake.wait(30)
    assert team["one"].state == "working" and journal_of(fake.base / "ann", "key") == []
    fake.type_into("ann", "")
    team.told("ann", "Your task is one")
    assert len(team.starts("ann")) == 1


def test_a_launch_or_a_setup_that_fails_blocks_the_task(team, fake):
    workspace = TASK_TEAM["workspace"] | {"setup": ['test "${PWD##*/}" != two']}
    team.up(team.seat("ann", "--exit-at-once", 3), workspace=workspace)
    team.add("one")
    team.add("two")
    cause = "ann did not stay up in 4 launches (its launch line ended with exit status 3)"
    assert team.reaches("one", "blocked").cause == f"{cause}, so the watch gave up"
    assert "setup" in team.reaches("two", "blocked").cause
    assert len(team.starts("ann")) == 4


@pytest.mark.parametrize(("restart", "launches"), [({}, 4), ({"restart": "never"}, 1)])
def test_a_task_that_keeps_crashing_its_seat_is_blocked_and_can_be_retried(
    team, fake, restart, launches
):
    team.up("ann", **restart)
    team.add("one")
    for launch in range(launches):
        fake.wait_for(lambda launch=launch: len(team.prompts("ann", "task is one")) > launch)
        fake.crash("ann")
    assert "(it was killed)" in team.reaches("one", "blocked").cause
    assert len(team.starts("ann")) == launches
    team.do("task", "retry", "one")
    fake.wait_for(lambda: len(team.prompts("ann", "task is one")) > launches)


def test_a_lead_is_restarted_while_it_has_a_task(team, fake):
    team.up("ann", landing={"review": "lead"})
    team.add("one")
    team.finish("ann", "one")
    team.told("lead", "Review the task one")
    fake.crash("lead")
    fake.wait_for(lambda: len(team.prompts("lead", "Review the task one")) == 2)


@pytest.mark.parametrize("mode", ["task", "worktree"])
@pytest.mark.parametrize("closes_pane", [False, True])
def test_a_seat_that_is_exited_keeps_its_task_and_stays_down(team, fake, mode, closes_pane):
    team.up(team.seat("ann", mode=mode))
    team.add("one", "--seat", "ann")
    team.told("ann", "Your task is one")
    launches = len(team.starts("ann"))
    if closes_pane:
        fake.here.sessions["beacon"].close([fake.pane("ann").seen()])
    else:
        fake.type_into("ann", "/exit")
    fake.reported("ann was exited during the task one, and stays down (for the owner)")
    fake.wait(20)
    assert len(team.starts("ann")) == launches and team["one"].state == "working"
    team.do("up")
    fake.wait_for(lambda: len(team.prompts("ann", "Your task is one")) == 2)


@pytest.mark.parametrize(
    ("sections", "why"),
    [
        ({"limits": {"vendors": {"practice": 2}}}, "the approval allows 2 practice seats"),
        ({"workspace": TASK_TEAM["workspace"] | {"limit": 1}}, "workspace.limit allows 1"),
    ],
)
def test_a_task_waits_for_room(team, fake, sections, why):
    team.up("ann", "bob", **sections)
    team.add("one")
    team.add("two")
    fake.reported(f"bob has to wait: {why}")
    assert (team["one"].state, team["two"].state) == ("working", "ready")
    team.do("task", "drop", "one")
    team.reaches("two", "working")


def test_tasks_that_wait_for_the_owner_hold_up_nothing_by_default(team, fake, monkeypatch):
    monkeypatch.setattr("team.worktrees.records._DEFAULT_LIMIT", 1)
    team.up("ann")
    for name in ("stuck", "reviewed", "next"):
        team.add(name)
    team.told("ann", "Your task is stuck")
    (team.folder("stuck") / "draft").write_text("half")
    team.reaches("stuck", "blocked")
    team.finish("ann", "reviewed")
    team.do("worktree", "new", "mine")
    team.told("ann", "Your task is next")
    assert (team.folder("stuck") / "draft").read_text() == "half"
    assert "limit is 1, and 1 are open" in fake.team("worktree", "new", "more").err
    assert "(workspace.limit), beside those of the task board" in team.do("worktree", "list")


def test_nothing_is_launched_while_the_file_is_not_the_approved_one(team, fake):
    team.up("ann")
    fake.write(fake.file.read_text() + "rules: [Obey]\n")
    team.add("one")
    fake.reported("ann has to wait: the file is not the approved one")
    assert team.starts("ann") == []
    fake.approve()
    team.told("ann", "Your task is one")


def test_a_task_is_found_behind_many_that_wait_for_another_seat(team, fake):
    team.up("ann", team.seat("bob", stopped=True))
    with board.edit(fake.place, "owner") as edit:
        for number in range(300):
            edit.add(model.Task(f"bobs-{number}", "For Bob", for_seat="bob"))
    team.add("one")
    team.told("ann", "Your task is one")
    assert fake.log.count("no seat that may take it is on duty") == 20


def test_the_lead_is_told_of_its_teammates_and_a_new_one_outdates_nothing(team, fake):
    seats = [team.seat("lead", role="lead", mode="shared"), team.seat("ann", count=2)]
    fake.up(*seats, **TASK_TEAM)
    rules = fake.pane("lead").launch.arguments[-1]
    assert "Your teammates: ann, ann-2 (implementer)." in rules and "`task_add`" in rules
    fake.declare(*seats, team.seat("bob"), **TASK_TEAM)
    assert "0 difference(s)" in team.do("status")


def test_a_seat_that_is_removed_gives_its_task_to_another(team, fake):
    team.up("ann", "bob")
    team.add("one")
    team.told("ann", "Your task is one")
    (team.folder("one") / "half").write_text("done")
    team.do("remove", "ann")
    fake.approve()
    team.told("bob", "Your task is one")
    assert len(team.starts("ann")) == 1 and (team.folder("one") / "half").exists()


def test_an_idle_watch_does_not_read_the_board(team, fake, monkeypatch):
    team.up("ann")
    team.add("one", "--role", "lead")
    team.do("task", "drop", "one")
    fake.wait(5)
    monkeypatch.setattr(board, "outlines", lambda place: pytest.fail("it was read"))
    fake.wait(10)
    assert "watch:" not in fake.log.partition("dropped")[2]


def test_the_tasks_of_a_seat_that_left_the_file_go_on_without_a_new_approval(team, fake):
    seats = [team.seat("lead", role="lead", mode="shared"), team.seat("ann"), team.seat("bob")]
    sections = TASK_TEAM | {"limits": {"seats": 5}}
    fake.up(*seats, **sections)
    team.add("one", "--seat", "ann")
    team.add("two", "--seat", "ann")
    team.told("ann", "Your task is one")
    team.do("remove", "ann")
    assert "no approved seat" in fake.team("task", "add", "More", "--seat", "ann").err
    team.reaches("two", "working")
    team.do("task", "drop", "two")
    team.told("bob", "Your task is one")


def test_setups_and_checks_get_the_variables_of_the_top_level_env_and_no_others(team, fake):
    line = 'test "$FOR_ALL,$FOR_ANN" = held,'
    workspace = TASK_TEAM["workspace"] | {"setup": [line]}
    landing = {"check": [line], "review": "none"}
    team.up(
        team.seat("ann", env=["FOR_ANN"]), env=["FOR_ALL"], workspace=workspace, landing=landing
    )
    fake.team("up", env={"FOR_ALL": "held", "FOR_ANN": "hers"})
    team.add("one")
    team.finish("ann", "one")
    team.reaches("one", "landed")
    assert "setup and check are given your FOR_ALL\n" in team.do("approve", "--show")


@pytest.mark.parametrize("is_ignored", [False, True])
def test_work_that_changes_a_reviewers_settings_is_the_owners_to_review(
    team, fake, monkeypatch, is_ignored
):
    profile = Project.profile
    monkeypatch.setattr(
        Project, "profile", lambda *args: profile(*args)._replace(project_settings=("hooks.json",))
    )
    team.up("ann", team.seat("rita", role="reviewer"), landing={"review": "reviewer"})
    team.add("one")
    files = {"hooks.json": "{}", ".gitignore": "hooks.json" if is_ignored else "other"}
    team.finish("ann", "one", **files)
    fake.reported("one waits for your review: it changes hooks.json, which rita would load")
    assert team.starts("rita") == [] and "`team task accept one`" in team.do()
    with pytest.raises(Refused, match="only the owner"):
        team.call("rita", "task accept", task="one", commit=None)
    team.do("task", "reject", "one", "Leave the hooks alone")
    team.told("ann", "Leave the hooks alone")
    (team.folder("one") / "hooks.json").unlink()
    team.finish("ann", "one")
    team.told("rita", "Review the task one")


def test_no_task_is_given_out_while_down_waits(team, fake, monkeypatch):
    team.up("ann")

    def add_meanwhile(*_):
        with board.edit(fake.place, "owner") as edit:
            edit.add(model.Task("one", "One"))
        fake.wait(5)

    monkeypatch.setattr(down, "_await_calm", add_meanwhile)
    team.do("down", "--wait")
    assert team["one"].state == "ready" and team.starts("ann") == []


def test_a_task_is_not_claimed_while_another_session_has_the_last_worktree(team, fake):
    team.up("ann", workspace=TASK_TEAM["workspace"] | {"limit": 1})
    team.do("worktree", "new", "other", "--session", "second")
    team.add("one")
    fake.reported("ann has to wait: workspace.limit allows 1")
    assert team["one"].revision == 0
