"""What the keys do: the very commands, with the rights of whoever opened the dashboard.

Each action is made for one row, and names that row's request, message or commit to its command.
So if that has changed meanwhile, the command refuses.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

from team.agents.signals import Request
from team.catalog import VERBS
from team.commands.invoke import invoke
from team.commands.needs import Need
from team.commands.top import SeatSummary, TaskSummary
from team.console import Console
from team.dashboard import pages
from team.dashboard.pages import Page
from team.dashboard.popups import InputPopup, Popup
from team.dashboard.sections import Row


class Aim(NamedTuple):
    """The options that name the team, which each of the dashboard's commands gets too."""

    team_file: str | None
    session: str | None

    def run(self, verb: str, console: Console, **options: object) -> Any:
        return invoke(VERBS[verb], options | self._asdict(), console)


class Ui(Protocol):
    """What an action needs of the dashboard."""

    async def ask(self, popup: Popup) -> str | None: ...

    async def wait_for(self, doing: str, work: Callable[[], Any]) -> Any: ...

    def hand_over(self, work: Callable[[], object]) -> None:
        """Give the terminal to `work`."""

    def tell(self, words: str, *, failed: bool = False) -> None: ...


class KeyAction(NamedTuple):
    """One thing that a key can do now."""

    label: str
    run: Callable[[], Awaitable[None]]


class _OwnTerminal(Console):
    @property
    def owns_output(self) -> bool:
        return True


class _WarningsOnly(Console):
    def say(self, line: str) -> None:
        """The command's result tells as much."""


class Actions:
    """The actions that each row offers. A `TeamError` ends one, and is the dashboard's to show."""

    def __init__(self, aim: Aim, ui: Ui) -> None:
        self._aim, self._ui = aim, ui
        self._drafts: dict[str, str] = {}  # by popup, what was typed and could not be used
        self._warnings: list[str] = []  # of the last command

    def of(self, row: Row | None) -> dict[str, KeyAction]:
        """By key."""
        found = self._of_item(row) if row else {}
        if row and row.seat:
            found["a"] = KeyAction("attach", partial(self._attach, row.seat))
        if row and (page := pages.of(row.item)):
            found["space"] = KeyAction("read", partial(self._read, page))
        return found | {"t": KeyAction("add task", self._add_task)}

    def _of_item(self, row: Row) -> dict[str, KeyAction]:
        item, page = row.item, pages.of(row.item)
        match item:
            case Need(request=Request() as request) if page:
                return self._of_request(item.subject, request, page)
            case Need(kind="mail") if page:
                return {
                    "s": KeyAction("answer", partial(self._send, item.subject, page, item.id)),
                    "x": KeyAction("drop", partial(self._drop_mail, str(item.id), page)),
                }
            case Need(task=str(name)):
                return self._of_task(name, item.kind, item.id)
            case TaskSummary():
                return self._of_task(item.name, item.state, item.commit)
            case SeatSummary(name=seat) | Need(seat=str(seat)):
                empty = pages.of_text(f"Message to {seat}")
                return {
                    "s": KeyAction("send", partial(self._send, seat, empty, None)),
                    "r": KeyAction("restart", partial(self._restart, seat)),
                }
        return {}

    def _of_request(self, seat: str, request: Request, page: Page) -> dict[str, KeyAction]:
        deny = KeyAction("deny", partial(self._deny, seat, request, page))
        if not request.is_whole:
            return {"n": deny}
        if request.questions:
            return {"s": KeyAction("answer", partial(self._choose, seat, request, page)), "n": deny}
        return {"y": KeyAction("allow", partial(self._allow, seat, request, page)), "n": deny}

    def _of_task(self, name: str, state: str, commit: str | None) -> dict[str, KeyAction]:
        if state == "review":
            return {
                "d": KeyAction("diff", partial(self._diff, name, is_review=True)),
                "y": KeyAction("accept", partial(self._accept, name, str(commit))),
                "n": KeyAction("reject", partial(self._reject, name, str(commit))),
            }
        found = {"d": KeyAction("diff", partial(self._diff, name, is_review=False))}
        if state == "blocked":
            found["r"] = KeyAction("retry", partial(self._retry, name))
        return found

    # Requests and mail

    async def _allow(self, seat: str, request: Request, page: Page) -> None:
        if await self._ui.ask(Popup(page, {"enter": "allow it once"}, must_be_read=True)):
            await self._answer(seat, request, "allow")

    async def _deny(self, seat: str, request: Request, page: Page) -> None:
        why = await self._ui.ask(InputPopup(page, "deny", "Why, if the agent should know"))
        if why is not None:
            await self._answer(seat, request, "deny", *filter(None, [why]))

    async def _choose(self, seat: str, request: Request, page: Page) -> None:
        answers = []
        for question in request.questions:
            kinds = ["Numbers, as in 1,3" if question.takes_many else "A choice's number"]
            kinds = kinds * bool(question.choices) + ["your own words"] * question.takes_text
            if len(request.questions) > 1:
                page = page._replace(title=question.text)
            if not (answer := await self._ui.ask(InputPopup(page, "answer", ", or ".join(kinds)))):
                return
            answers.append(answer)
        await self._answer(seat, request, *answers)

    async def _answer(self, seat: str, request: Request, decision: str, *words: str) -> None:
        options = {"seat": seat, "dialog": decision, "words": list(words), "request": request.id}
        answered = await self._run(f"answering {seat}", "answer", **options)
        self._tell(answered.summary, failed=bool(answered.exit_code))

    async def _send(self, seat: str, page: Page, reply: str | None) -> None:
        if words := await self._type(page, "send", "Your answer" if reply else "Your message"):
            options = {"seat": [seat], "words": words, "reply": reply}
            (receipt,) = (await self._run(f"sending to {seat}", "send", **options)).results
            if receipt.id:  # it is stored, so sending it again would double it
                del self._drafts[page.title]
            said = receipt.error or f"{seat}: {receipt.status}"
            self._tell(said, failed=bool(receipt.error))

    async def _drop_mail(self, message: str, page: Page) -> None:
        if await self._ui.ask(Popup(page, {"enter": "drop it unanswered"})):
            await self._run("dropping it", "inbox", drop=[message])
            self._tell(f"message {message} dropped")

    # Tasks

    async def _diff(self, name: str, *, is_review: bool) -> None:
        diff = await self._run(f"reading {name}", "task diff", task=name)
        keys = {"y": "accept", "n": "reject"} if is_review else {}
        if key := await self._ui.ask(Popup(pages.of_diff(diff, self._warnings), keys)):
            await (self._accept if key == "y" else self._reject)(name, diff.commit)

    async def _accept(self, name: str, commit: str) -> None:
        what = "The queue then checks that commit, and lands it."
        page = pages.of_text(f"Accept {name} at {commit[:10]}?", (what, ""))
        if await self._ui.ask(Popup(page, {"enter": "accept"})):
            await self._move(f"accepting {name}", "task accept", task=name, commit=commit)

    async def _reject(self, name: str, commit: str) -> None:
        page = pages.of_text(f"Reject {name} at {commit[:10]}")
        if why := await self._type(page, "reject", "What must change"):
            options = {"task": name, "why": [why], "commit": commit}
            await self._move(f"rejecting {name}", "task reject", **options)
            del self._drafts[page.title]

    async def _retry(self, name: str) -> None:
        page = pages.of_text(f"Retry {name}?", ("It goes on from where it stopped.", ""))
        if await self._ui.ask(Popup(page, {"y": "retry"})):
            await self._move(f"retrying {name}", "task retry", task=name)

    async def _add_task(self) -> None:
        first, second = pages.of_text("New task"), pages.of_text("Its brief")
        if not (title := await self._type(first, "go on", "What is to be done, in one line")):
            return
        brief = await self._type(second, "add the task", "All else that its seat needs to know")
        if brief is not None:
            await self._move("adding the task", "task add", title=title, brief=brief)
            del self._drafts[first.title], self._drafts[second.title]

    async def _move(self, doing: str, verb: str, **options: object) -> None:
        task = (await self._run(doing, verb, **options)).task
        self._tell(f"{task.name}: {task.state}")

    # Seats

    async def _restart(self, seat: str) -> None:
        what = "It starts a new conversation. A seat that is busy is left as it is."
        page = pages.of_text(f"Restart {seat}?", (what, ""))
        if await self._ui.ask(Popup(page, {"y": "restart"})):
            restarted = await self._run(f"restarting {seat}", "restart", seat=seat)
            self._tell(restarted.action_summary)

    async def _attach(self, seat: str) -> None:
        self._ui.hand_over(partial(self._aim.run, "attach", _OwnTerminal(), seat=seat))

    async def _read(self, page: Page) -> None:
        await self._ui.ask(Popup(page, {}))

    async def _type(self, page: Page, verb: str, hint: str) -> str | None:
        """Ask for a line. It is offered again until its action has used it."""
        words = await self._ui.ask(InputPopup(page, verb, hint, self._drafts.get(page.title, "")))
        if words is not None:
            self._drafts[page.title] = words
        return words

    async def _run(self, doing: str, verb: str, **options: object) -> Any:
        console = _WarningsOnly()
        self._warnings = console.notes
        return await self._ui.wait_for(doing, partial(self._aim.run, verb, console, **options))

    def _tell(self, outcome: str, *, failed: bool = False) -> None:
        self._ui.tell("; ".join(dict.fromkeys([outcome, *self._warnings])), failed=failed)
