"""A live list of the seats that are still under way, below the lines already printed."""

import time

from rich.console import Console, RenderableType
from rich.live import Live
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from team.text import duration

_MOST_ROWS = 12


class Progress:
    def __init__(self) -> None:
        self._stages: dict[str, tuple[str, float]] = {}
        self._spinner = Spinner("dots", style="cyan")
        self._console = Console()
        self._live: Live | None = None

    def update(self, seat: str, stage: str | None) -> None:
        if stage is None:
            self._stages.pop(seat, None)
        else:
            self._stages[seat] = (stage, time.monotonic())
        if self._stages and self._live is None:
            self._live = Live(
                get_renderable=self._render,
                console=self._console,
                transient=True,
                refresh_per_second=10,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()

    def hide(self) -> None:
        """Make way for a line. The next update brings the list back."""
        if self._live:
            self._live.stop()
            self._live = None

    def _render(self) -> RenderableType:
        stages = list(self._stages.items())
        table = Table.grid(padding=(0, 1))
        for seat, (stage, since) in stages[:_MOST_ROWS]:
            waited = Text(f"{stage} {duration(time.monotonic() - since)}", style="dim")
            table.add_row(self._spinner, Text(seat), waited)
        if len(stages) > _MOST_ROWS:
            table.add_row("", Text(f"and {len(stages) - _MOST_ROWS} more", style="dim"))
        return table
