"""The questions that the dashboard asks before it acts."""

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.events import Paste
from textual.screen import ModalScreen
from textual.widgets import Input, Label


class MessageInput(Input):
    """The input line of a message."""

    def _on_paste(self, event: Paste) -> None:
        """Textual would keep only the first line, and the rest of the message would be lost."""
        self.replace(" ".join(event.text.splitlines()), *self.selection)
        event.prevent_default().stop()


class Compose(ModalScreen[str | None]):
    """Asks for a message to a seat."""

    BINDINGS = [Binding("escape", "dismiss(None)", "cancel")]

    def __init__(self, seat: str, draft: str) -> None:
        super().__init__()
        self._seat = seat
        self._draft = draft

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Label(Text(f"Message to {self._seat}", "bold"))
            yield MessageInput(self._draft, select_on_focus=False)
            yield Label("enter sends · esc cancels", classes="hint")

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        self.dismiss(submitted.value if submitted.value.strip() else None)


class ConfirmRestart(ModalScreen[bool]):
    """Asks whether to restart a seat."""

    BINDINGS = [
        Binding("y", "dismiss(True)", "restart"),
        Binding("n,escape,q", "dismiss(False)", "cancel"),
    ]

    def __init__(self, seat: str) -> None:
        super().__init__()
        self._seat = seat

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Label(Text(f"Restart {self._seat}?", "bold"))
            yield Label("It starts a new conversation. A seat that is busy is left as it is.")
            yield Label("y restarts · n cancels", classes="hint")
