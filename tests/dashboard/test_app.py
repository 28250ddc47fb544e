import asyncio
import os
import re
import signal
import time

import pytest
from textual import events

from team.agents.signals import Question, Request
from team.authority.caller import OWNER, Caller
from team.budgets.rows import BudgetRow as Budget
from team.commands.call import Call
from team.commands.needs import Need
from team.commands.task_board import Diff
from team.commands.top import Overview, SeatSummary, TaskSummary
from team.console import Console
from team.dashboard import app as app_module
from team.dashboard import listing, pages, styled
from team.dashboard.actions import Aim
from team.dashboard.app import Dashboard
from team.dashboard.feed import Feed, TeamRead
from team.dashboard.sections import Row
from team.errors import Refused
from team.host.multiplexer import Pane
from team.screens.screen import Capture
from team.seats.view import SeatView
from team.text import timestamp
from tests.mail.test_owner import ask
from tests.support.seats import faulty_seat
from tests.support.tasks import Board

OWNER_UNLESS_GIVEN = property(lambda call: call._caller or OWNER)
HOSTILE = "[red]x[/] [@click=app.quit]y[/bold] \x1b]52;c;eA==\x07\x1b[2J\x9b"


class Viewer:
    """A person at the dashboard."""

    def __init__(self, pilot):
        self.app, self.pilot = pilot.app, pilot

    async def press(self, *keys):
        """Each takes effect before the next. The pilot takes a starved process for an idle one."""
        for key in keys:
            await self.pilot.press(key)

    @property
    def text(self):
        rows = [strip.text for strip in self.app.screen._compositor.render_strips()]
        return "\n".join([*rows, *(toast.message for toast in self.app._notifications)])

    async def sees(self, words):
        deadline = time.monotonic() + 60
        while words not in self.text:
            assert time.monotonic() < deadline, f"{words!r} is not in:\n{self.text}"
            await self.pilot.pause(0.05)

    async def select(self, name, state):
        """Move down to that row, once it is there."""
        await self.sees(state)
        await self.press("home")
        deadline = time.monotonic() + 60
        while not re.search(f"▸ {name} .*{state}", self.text):
            assert time.monotonic() < deadline, self.text
            before = self.text
            await self.press("down")
            if self.text == before:
                await self.press("home")

    async def is_shown(self, seats, views=(), to=None, **fields):
        overview = Overview("beacon", "beacon", "tmux", True, seats, [], [], [])
        (to or self.app.screen).post_message(TeamRead(overview._replace(**fields), dict(views)))
        await self.pilot.pause()


def visit(scenario, size=(120, 32)):
    async def run():
        async with Dashboard(Aim(None, None)).run_test(size=size) as pilot:
            await scenario(Viewer(pilot))

    asyncio.run(run())


def seat(name, reading="idle", model="Practice 1"):
    return SeatSummary(name, None, reading, reading, model, 90, reading == "permission", "%1")


def showing(text):
    pane = Pane("%1", "@1", "", "", "", 0, (), (), "", capture=Capture(text))
    return SeatView("dev", None, None, None, pane)


@pytest.fixture
def unfed(monkeypatch):
    monkeypatch.setattr(Feed, "start", lambda _: None)
    monkeypatch.setattr(app_module, "_STALE_SECONDS", 1e9)


@pytest.fixture
def team(box, monkeypatch):
    """A running team, whose owner this process is."""
    box.up("lead", faulty_seat(box, "dev"))
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(box.root)
    monkeypatch.setattr(listing, "_NOTICE_SECONDS", 0)
    monkeypatch.setattr(Call, "caller", OWNER_UNLESS_GIVEN)
    return box


def test_a_request_comes_first_and_is_allowed_denied_or_answered(team):
    rounds = (
        ("ask", "y allow  n deny", ["y", "enter"], "allowed"),
        ("ask", "y allow  n deny", ["n", "enter"], "denied"),
        ("question", "s answer  n deny", ["s", "2", "enter"], "answered"),
    )

    async def scenario(viewer):
        await viewer.sees("▸ lead")
        for prompt, offer, keys, outcome in rounds:
            team.type_into("dev", prompt)
            await viewer.sees("Needs you 1")
            await viewer.press("home")
            await viewer.sees(offer)
            for key in keys:
                await viewer.press(key)
                await viewer.pilot.pause()
            await viewer.sees(f"dev: {outcome}")
            await viewer.sees("Needs you nothing")

    visit(scenario, (80, 24))
    assert team.screen("dev").count("denied") == 2  # its word for a no, and for the second choice


def test_mail_is_answered_and_dropped(team):
    first, second = ask("Which port?", by="dev"), ask("And which host?", by="dev")

    async def scenario(viewer):
        await viewer.sees("▸ dev  ▲ mail  Which port?")
        await viewer.press("down", "s", *"a.test", "enter")
        await viewer.sees(f"dev: delivered; this answers dev's message {second.id}")
        await viewer.sees("Needs you 1")
        await viewer.press("x")
        await viewer.sees("drop it unanswered")
        await viewer.press("enter")
        await viewer.sees(f"message {first.id} dropped")

    visit(scenario)
    assert "answered" in team.team("inbox", "--show", second.id).out.split()


def test_a_task_is_added_and_only_the_commit_that_was_shown_is_decided(box, monkeypatch):
    board = Board(box, monkeypatch)
    monkeypatch.setattr(Call, "caller", OWNER_UNLESS_GIVEN)
    monkeypatch.setattr(listing, "_NOTICE_SECONDS", 0)
    board.finish("login", {"a": "one\n"})

    def rework(text):
        board.run("reject", "login", why=["again"])
        board.write(board.start().folder / "a", text)
        board.run("done", by="alice")

    async def scenario(viewer):
        for keys, word in ((["y", "enter"], "accepted"), (["n", "!", "enter"], "rejected")):
            await viewer.sees(f"login at {board['login'].head[:10]}")
            await viewer.select("login", "▲ review")
            await viewer.press("d")
            await viewer.sees("+++ b/a")
            rework(f"not to be {word}\n")
            await viewer.press(*keys)
            await viewer.sees(f"nothing was {word}")
            assert board["login"].state == "review"
        await viewer.sees(f"login at {board['login'].head[:10]}")
        await viewer.press("y", "enter")
        await viewer.sees("Queue 1 to land")
        await viewer.press("t", *"Docs", "enter", *"All", "enter")
        await viewer.sees("docs: ready")

    visit(scenario)
    assert (board["login"].accepted_by, board["docs"].brief) == ("owner", "All")


def asking(request_id, command="make deploy", **fields):
    request = Request(request_id, "Bash", command, **fields)
    return Need("request", "dev", "dev asks to use Bash", "", request_id, request)


@pytest.fixture
def commands(unfed, monkeypatch):
    """The options of each command that a key has run."""
    ran = []

    def run(aim, verb, console, **options):
        ran.append(options)
        raise Refused("test", f"ran {verb}")

    monkeypatch.setattr(Aim, "run", run)
    return ran


def test_a_key_never_reaches_a_request_that_has_slipped_under_it(commands, monkeypatch):
    monkeypatch.setattr(listing, "_NOTICE_SECONDS", 1e9)

    async def scenario(viewer):
        home = viewer.app.screen
        await viewer.is_shown([], needs=[asking("1")])
        await viewer.is_shown([], needs=[asking("0"), asking("1")])
        await viewer.press("y")
        await viewer.sees("allow it once")
        await viewer.is_shown([], needs=[asking("2", "rm -r /")], to=home)
        await viewer.press("enter")
        await viewer.sees("ran answer")
        await viewer.press("y", "enter")
        await viewer.sees("The list has just changed")

    visit(scenario)
    assert [(each["dialog"], each["request"]) for each in commands] == [("allow", "1")]


def test_a_request_is_whole_at_80_by_24_or_else_is_paged_to_its_end(commands):
    command = " ".join(f"word{number}" for number in range(100))
    tasks = [TaskSummary(f"task-{number}", "ready", "Do it") for number in range(50)]

    async def scenario(viewer):
        await viewer.is_shown([seat("dev")], needs=[asking("1", command)], tasks=tasks)
        await viewer.sees("word99")
        rows = re.findall(r"│ [│┆] (.*) │", viewer.text)
        assert "".join(rows).replace(" ", "") == command.replace(" ", "")
        assert all(title in viewer.text for title in ("Needs you 1", "Tasks 50 ready", "Seats"))
        await viewer.is_shown([], needs=[asking("1", "true\n" * 25 + "the end")])
        await viewer.sees("more lines: press space")
        await viewer.press("y")
        await viewer.sees("allow it once")
        await viewer.press("enter")
        await viewer.sees("the end")
        assert commands == []
        await viewer.press("enter")
        await viewer.sees("ran answer")

    visit(scenario, (80, 24))


def test_each_question_gets_its_answer(commands):
    questions = (Question("Which?", ("red", "blue")), Question("Why?"))

    async def scenario(viewer):
        await viewer.is_shown([], needs=[asking("7", "Which? Why?", questions=questions)])
        await viewer.press("y", "s", "2", "enter", *"quiet", "enter")
        await viewer.sees("ran answer")

    visit(scenario)
    assert commands == [{"seat": "dev", "dialog": "2", "words": ["quiet"], "request": "7"}]


def test_a_diff_is_coloured_and_stays_text():
    patch = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- old\n+\x1b[2J\r" + "y" * 20
    assert pages.of_diff(Diff("t", "abc", patch), []).lines(20)[1:] == [
        ("--- a/x", styled.GREY),
        ("+++ b/x", styled.GREY),
        ("@@ -1 +1 @@", styled.BLUE),
        ("--- old", styled.RED),
        ("+�[2J␍" + "y" * 14, styled.GREEN),
        ("y" * 6, styled.GREEN),
    ]


def test_a_restart_needs_a_yes(team):
    launch = team.record("lead")["launch"]

    async def scenario(viewer):
        await viewer.sees("▸ lead")
        await viewer.press("r")
        await viewer.sees("Restart lead?")
        await viewer.press("enter", "r", "n")
        assert "restarting" not in viewer.text
        assert team.record("lead")["launch"] == launch
        await viewer.press("r", "y")
        await viewer.sees("restarted lead")

    visit(scenario)
    assert team.record("lead")["launch"] != launch


def test_the_keys_have_their_callers_rights_and_a_refused_message_is_kept(team, monkeypatch):
    monkeypatch.setattr(Call, "caller", Caller("unplaced", why="it is a stranger"))

    async def scenario(viewer):
        await viewer.sees("▸ lead")
        await viewer.press("r", "y")
        await viewer.sees("only the owner or a `leads` seat")
        await viewer.press("s")
        viewer.app.post_message(events.Paste("first line\nsecond line"))
        await viewer.sees("first line second line")
        await viewer.press("enter")
        await viewer.sees("only the owner or a seat of this team sends")
        await viewer.press("s")
        await viewer.sees("first line second line")

    visit(scenario)


def test_it_outlives_a_silent_multiplexer_a_broken_file_and_state_and_a_stop(team, monkeypatch):
    monkeypatch.setattr(app_module, "_STALE_SECONDS", 1)
    server = int(team.tmux("display", "-p", "#{pid}"))

    async def scenario(viewer):
        await viewer.sees("▸ lead")
        os.kill(server, signal.SIGSTOP)
        await viewer.sees("Not current: no answer")
        await viewer.press("down")
        await viewer.sees("▸ dev")
        os.kill(server, signal.SIGCONT)
        team.write("seats: [")
        await viewer.sees("team.yaml is invalid")
        assert team.team("down").code == 0
        await viewer.sees("session beacon is not running")
        team.replace_state("{")
        await viewer.sees("team.state.json can't be read")

    visit(scenario)


def test_a_message_goes_to_the_session_that_the_dashboard_shows(team):
    assert team.team("up", "--session", "night").code == 0
    assert not Aim(str(team.file), "night").run("send", Console(), seat=["dev", "hello"]).exit_code
    assert "hello" in team.team("inbox", "--session", "night").out
    assert team.team("inbox").out == "No mail.\n"


def test_the_pointer_follows_its_seat_among_500(unfed):
    seats = [seat(f"dev-{number}") for number in range(500)]

    async def scenario(viewer):
        await viewer.is_shown(seats)
        await viewer.press("end", "up")
        await viewer.sees("▸ dev-498")
        await viewer.is_shown([seat("dev-499", "permission"), *seats[:-1]])
        await viewer.sees("▸ dev-498")
        await viewer.is_shown([seat("dev-498", "permission"), *seats[:-2]])
        await viewer.sees("▸ dev-498")

    visit(scenario)


def test_what_seats_and_files_say_stays_text(unfed):
    report = {"at": timestamp(), "audience": "owner", "text": HOSTILE}

    async def scenario(viewer):
        await viewer.is_shown(
            [seat("dev", model=HOSTILE)],
            {"dev": showing(HOSTILE)},
            reports=[report],
            notes=[HOSTILE],
            budgets=[Budget(HOSTILE)],
        )
        await viewer.pilot.pause()
        assert viewer.text.count("[red]x[/]") == 5
        assert not {"\x1b", "\x07", "\x9b"} & set(viewer.text)
        needs = [asking("1", HOSTILE), Need("mail", "dev", "", "", "2", text=HOSTILE)]
        await viewer.is_shown([], needs=needs, tasks=[TaskSummary("a", "ready", HOSTILE)])
        for _ in range(3):
            assert viewer.text.count("[red]x[/]") == 4
            assert not {"\x1b", "\x07", "\x9b"} & set(viewer.text)
            await viewer.press("down")

    visit(scenario, (200, 32))


@pytest.mark.parametrize("size", [(80, 24), (40, 16), (30, 8)])
def test_a_small_terminal_keeps_names_and_readings(unfed, size):
    async def scenario(viewer):
        budgets = [Budget("openai", "weekly", 40, state="fresh")]
        await viewer.is_shown([seat("dev", "permission"), seat("lead")], budgets=budgets)
        await viewer.sees("▸ dev   ▲ permission")

    visit(scenario, size)


def test_no_color_leaves_the_terminal_its_own_colours(unfed, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")

    async def scenario(viewer):
        await viewer.is_shown([seat("dev", "permission")], {"dev": showing("\x1b[31mred")})
        await viewer.sees("▸ dev")
        strips = viewer.app.screen._compositor.render_strips()
        styles = {part.style for strip in strips for part in strip if part.style}
        colours = {colour for style in styles for colour in (style.color, style.bgcolor)}
        assert {colour.name for colour in colours if colour} == {"default"}

    visit(scenario)


def test_the_preview_keeps_colours_and_the_last_rows():
    shown = styled.screen(showing("one\n\x1b[31mtwo\nthree\x1b[0m\n\n\n"), 2)
    assert shown.plain == "two\nthree"
    assert {span.style.color.number for span in shown.spans if span.style} == {1}


def test_budget_bars():
    rows = [
        Budget("openai", "weekly", 9.5, resetsIn="2h", state="stale", inside=True),
        Budget("api", balance="7.50 USD", floor="5.00 USD", state="fresh"),
        Budget("google"),
    ]
    lines = styled.table([Row((), row) for row in rows], None, 80)
    assert [line.plain.strip() for line in lines] == [
        "openai weekly  ━┄┄┄┄┄┄┄┄┄  9% left  in reserve, stale, resets 2h",
        "api            7.50 USD left",
        "google         unknown",
    ]
