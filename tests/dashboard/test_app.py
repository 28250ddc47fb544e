import asyncio
import os
import signal
import time

import pytest
from textual import events

from team.authority.caller import OWNER, Caller
from team.budgets.rows import BudgetRow as Budget
from team.commands.call import Call
from team.commands.top import Overview, SeatSummary
from team.dashboard import actions, styled
from team.dashboard import app as app_module
from team.dashboard.actions import Aim
from team.dashboard.app import Dashboard
from team.dashboard.feed import Feed, TeamRead
from team.host.multiplexer import Pane
from team.screens.screen import Capture
from team.seats.view import SeatView
from team.text import timestamp

HOSTILE = "[red]x[/] [@click=app.quit]y[/bold] \x1b]52;c;eA==\x07\x1b[2J\x9b"


class Viewer:
    """A person at the dashboard."""

    def __init__(self, pilot):
        self.app, self.press, self.pilot = pilot.app, pilot.press, pilot

    @property
    def text(self):
        rows = [strip.text for strip in self.app.screen._compositor.render_strips()]
        return "\n".join([*rows, *(toast.message for toast in self.app._notifications)])

    async def sees(self, words):
        deadline = time.monotonic() + 60
        while words not in self.text:
            assert time.monotonic() < deadline, f"{words!r} is not in:\n{self.text}"
            await self.pilot.pause(0.05)

    async def is_shown(self, seats, views=(), **fields):
        overview = Overview("beacon", "beacon", "tmux", True, seats, [], [], [])
        self.app.screen.post_message(TeamRead(overview._replace(**fields), dict(views)))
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
    box.up("lead", "dev")
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(box.root)
    monkeypatch.setattr(Call, "caller", OWNER)
    return box


def test_a_message_raises_a_dialog_and_its_seat_moves_to_the_top(team):
    async def scenario(viewer):
        await viewer.sees("▸ lead")
        await viewer.press("down", "s", *"ask", "enter")
        await viewer.sees("dev: delivered")
        await viewer.sees("dev is waiting at a dialog")
        await viewer.sees("Do you want to proceed?")
        await viewer.sees("▸ dev   ▲ permission")
        assert "dev" in viewer.text.splitlines()[2]
        await viewer.press("r", "y")
        await viewer.sees("blocked")

    visit(scenario)
    assert team.reading("dev") == "permission"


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
    assert actions.send(Aim(str(team.file), "night"), "dev", "hello").words == "dev: delivered"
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

    visit(scenario)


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
    assert [line.rstrip() for line in styled.budgets(rows).plain.splitlines()] == [
        "openai weekly ━┄┄┄┄┄┄┄┄┄  9% left  in reserve, stale, resets 2h",
        "api           7.50 USD left",
        "google        unknown",
    ]
