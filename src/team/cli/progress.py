"""A live list of the seats that are still under way, below the lines already printed."""

import threading
import time
from typing import TYPE_CHECKING

from team.text import duration

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_MOST_ROWS = 12
_FIRST_PAUSE_SECONDS = 0.5  # quicker work needs no list, and is spared the import of Rich
_PAUSE_SECONDS = 0.2


class Progress:
    """Draws the list, once the work has lasted long enough to need one."""

    def __init__(self) -> None:
        self._stages: dict[str, tuple[str, float]] = {}
        self._live: Live | None = None
        self._has_shown = False
        self._timer: threading.Timer | None = None

    def update(self, seat: str, stage: str | None) -> None:
        if stage is None:
            self._stages.pop(seat, None)
        else:
            self._stages[seat] = (stage, time.monotonic())
        if self._stages and self._timer is None:
            pause = _PAUSE_SECONDS if self._has_shown else _FIRST_PAUSE_SECONDS
            self._timer = threading.Timer(pause, self._show)
            self._timer.start()

    def hide(self) -> None:
        """Make way for a line. Lines come in bursts, so the next update waits before it redraws."""
        if self._timer:
            self._timer.cancel()
            self._timer.join()
            self._timer = None
        if self._live:
            self._live.stop()
            self._live = None  # started again, it would erase as many rows as it last drew

    def _show(self) -> None:
        from rich.console import Console
        from rich.live import Live

        self._has_shown = True
        self._live = Live(
            get_renderable=self._render,
            console=Console(),
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._live.start(refresh=True)

    def _render(self) -> "Table":
        from rich.spinner import Spinner
        from rich.table import Table
        from rich.text import Text

        stages, spinner = list(self._stages.items()), Spinner("dots", style="cyan")
        spinner.start_time = 0  # so that it turns from one drawing to the next
        table = Table.grid(padding=(0, 1))
        for seat, (stage, since) in stages[:_MOST_ROWS]:
            waited = Text(f"{stage} {duration(time.monotonic() - since)}", style="dim")
            table.add_row(spinner, Text(seat), waited)
        if len(stages) > _MOST_ROWS:
            table.add_row("", Text(f"and {len(stages) - _MOST_ROWS} more", style="dim"))
        return table
