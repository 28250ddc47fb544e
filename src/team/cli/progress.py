"""A live list of the seats that are still under way, below the lines already printed."""

import threading
import time
from functools import partial

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from team.text import duration

_MOST_ROWS = 12
_PAUSE_SECONDS = 0.2


class Progress:
    def __init__(self) -> None:
        self._stages: dict[str, tuple[str, float]] = {}
        self._spinner = Spinner("dots", style="cyan")
        self._live = Live(
            get_renderable=self._render,
            console=Console(),
            transient=True,
            refresh_per_second=5,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._redraw_timer: threading.Timer | None = None
        self._pause = 0.0

    def update(self, seat: str, stage: str | None) -> None:
        if stage is None:
            self._stages.pop(seat, None)
        else:
            self._stages[seat] = (stage, time.monotonic())
        if self._stages and self._redraw_timer is None:
            redraw = partial(self._live.start, refresh=True)
            self._redraw_timer = threading.Timer(self._pause, redraw)
            self._redraw_timer.start()

    def hide(self) -> None:
        """Make way for a line. Lines come in bursts, so the next update waits before it redraws."""
        if self._redraw_timer:
            self._redraw_timer.cancel()
            self._redraw_timer.join()
            self._live.stop()
            self._redraw_timer, self._pause = None, _PAUSE_SECONDS

    def _render(self) -> RenderableType:
        stages = list(self._stages.items())
        table = Table.grid(padding=(0, 1))
        for seat, (stage, since) in stages[:_MOST_ROWS]:
            waited = Text(f"{stage} {duration(time.monotonic() - since)}", style="dim")
            table.add_row(self._spinner, Text(seat), waited)
        if len(stages) > _MOST_ROWS:
            table.add_row("", Text(f"and {len(stages) - _MOST_ROWS} more", style="dim"))
        return table
