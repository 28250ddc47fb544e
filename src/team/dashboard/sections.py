"""The overview as sections of rows, each row with the very thing that it shows."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from team.budgets.rows import BudgetRow
from team.commands.needs import Need
from team.commands.top import TASK_ORDER, Overview, SeatSummary, TaskSummary
from team.store.watch_state import Report
from team.text import spend

Item = Need | TaskSummary | SeatSummary | BudgetRow | Report


class Row(NamedTuple):
    """One line that the pointer can be on."""

    key: tuple[object, ...]  # another request, message or commit makes it another row
    item: Item

    @property
    def seat(self) -> str | None:
        """The seat whose screen goes with it."""
        match self.item:
            case SeatSummary(name=seat) | Need(seat=seat) | TaskSummary(holder=seat):
                return seat
        return None


class RowGroup(NamedTuple):
    """Rows of one kind under a heading."""

    title: str
    remark: str
    rows: Sequence[Row]
    is_minor: bool = False  # it gets only the room that the others leave


def of(overview: Overview) -> list[RowGroup]:
    """The first is always there, since it is good to know that nothing needs you."""
    needs = [Row((n.kind, n.subject, n.id), n) for n in overview.needs]
    counts = Counter(task.state for task in overview.tasks)
    states = " · ".join(f"{counts[state]} {state}" for state in TASK_ORDER if counts[state])
    others = [
        RowGroup("Tasks", states, _of_tasks(overview.tasks)),
        RowGroup("Queue", f"{len(overview.queue)} to land", _of_tasks(overview.queue)),
        RowGroup("Seats", _spent(overview.seats), [Row((s.name,), s) for s in overview.seats]),
        RowGroup("Budgets", "", [Row(("budget", *b[:2]), b) for b in overview.budgets], True),
        RowGroup("Reports", "", [Row((r["at"], r["text"]), r) for r in overview.reports], True),
    ]
    first = RowGroup("Needs you", str(len(needs) or "nothing"), needs)
    return [first, *(section for section in others if section.rows)]


def _of_tasks(tasks: Sequence[TaskSummary]) -> list[Row]:
    return [Row(("task", task.name, task.commit), task) for task in tasks]


def _spent(seats: Sequence[SeatSummary]) -> str:
    total = spend([(seat.tokens, seat.cost_usd) for seat in seats])
    return total and f"today {total}"
